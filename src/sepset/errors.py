"""Everything sepset raises or warns of. A message names the culprit and what to do."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe
from itertools import islice


class SepsetError(Exception):
    """The base of every error that sepset raises on purpose."""


class InvalidModel(SepsetError, ValueError):
    """A node, graph or network breaks a rule, such as a cycle or a row that sums to 0.9."""


class InvalidArgument(SepsetError, ValueError):
    """An argument or option has a value that it cannot take."""


class UnknownName(SepsetError, KeyError):
    """A name is no variable, state or example."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put quotes around the sentence


class ImpossibleEvidence(SepsetError, ValueError):
    """The evidence has probability zero.

    `findings` holds a conflicting part of it from which nothing can be left out: each variable
    with its state, or with its weights where the evidence is soft.
    """

    def __init__(self, message: str, findings: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.findings = dict(findings or {})


class TooLarge(SepsetError):
    """The work or its result would pass a limit. Nothing large was allocated."""


class ParseError(SepsetError, ValueError):
    """A network file cannot be read."""


class InvalidModelInFile(ParseError, InvalidModel):
    """A network file follows its grammar, but the network in it breaks a rule."""


class DataError(SepsetError, ValueError):
    """A table of cases cannot be read, or does not fit the network."""


class ClusterError(SepsetError):
    """A Dask cluster cannot be reached, lacks sepset, or failed in the middle."""


class MissingFile(SepsetError, FileNotFoundError):
    """There is no file at a path."""


class MissingExtra(SepsetError, ImportError):
    """A feature needs packages that are not installed."""


class SepsetWarning(UserWarning):
    """The answer stands, but something about the input deserves a look."""


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Gather this thread's warnings instead of issuing them, as `catch_warnings` cannot."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def warn(message: str) -> None:
    """Issue a `SepsetWarning` that points at the caller's own code."""
    if (messages := _collected.get()) is not None:
        messages.append(message)
        return
    level, frame = 1, currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("sepset."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SepsetWarning, stacklevel=level)


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Around the imports that an extra brings."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"{feature} needs {error.name}. Install it with: pip install 'sepset[{extra}]'"
        ) from None


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message, and count the rest."""
    rest = iter(names)
    shown = ", ".join(repr(name) for name in islice(rest, most))
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown


def counted(number: int, noun: str) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_bytes(size: float) -> str:
    """Write a size in the largest decimal unit that suits it."""
    for power, unit in enumerate(("bytes", "kB", "MB", "GB", "TB", "PB")):
        if size < 999.5 * 1000**power:
            return f"{size / 1000**power:.3g} {unit}"
    return f"{size:.2g} bytes"
