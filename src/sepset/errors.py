"""Everything sepset raises or warns of. A message names the culprit and what to do."""

import re
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from inspect import currentframe
from itertools import islice


class SepsetError(Exception):
    """The base of every error that sepset raises on purpose.

    >>> import sepset as ss
    >>> try:
    ...     ss.example("flue")
    ... except ss.SepsetError as error:
    ...     print(error)
    'flue' is no example. Did you mean 'flu'?
    """


class InvalidModel(SepsetError, ValueError):
    """A node, graph or network breaks a rule, such as a cycle or a row that sums to 0.9.

    >>> import sepset as ss
    >>> ss.DAG([("a", "b"), ("b", "a")])
    Traceback (most recent call last):
    sepset.errors.InvalidModel: The arcs form a cycle: a -> b -> a. ...
    """


class InvalidArgument(SepsetError, ValueError):
    """An argument or option has a value that it cannot take.

    >>> import sepset as ss
    >>> ss.marginals(ss.example("flu"), threads=0)
    Traceback (most recent call last):
    sepset.errors.InvalidArgument: threads must be a positive whole number, not 0.
    """


class UnknownName(SepsetError, KeyError):
    """A name is no variable, state or example.

    >>> import sepset as ss
    >>> ss.example("flu")["Noze"]
    Traceback (most recent call last):
    sepset.errors.UnknownName: 'Noze' is no variable. Did you mean 'Nose'?
    """

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put quotes around the sentence


class ImpossibleEvidence(SepsetError, ValueError):
    """The evidence has probability zero.

    `findings` holds a conflicting part of it from which nothing can be left out: each variable
    with its state, or with its weights where the evidence is soft.

    >>> import sepset as ss
    >>> try:
    ...     ss.mpe(ss.example("asia"), {"smoke": "no", "lung": "yes", "either": "no"})
    ... except ss.ImpossibleEvidence as error:
    ...     print(error.findings)
    {'either': 'no', 'lung': 'yes'}
    """

    def __init__(self, message: str, findings: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.findings = copy(findings) if isinstance(findings, dict) else dict(findings or {})


class NotIdentifiable(SepsetError):
    """No formula in the measured variables gives a causal effect.

    `variables` are the measured ones that are confounded, and `hidden` their common causes.

    >>> import sepset as ss
    >>> try:
    ...     ss.identify(ss.DAG([("U", "X"), ("U", "Y"), ("X", "Y")]), "X", "Y", hidden="U")
    ... except ss.NotIdentifiable as error:
    ...     print(error.variables, error.hidden)
    ('X', 'Y') ('U',)
    """

    def __init__(
        self, message: str, variables: Iterable[str] = (), hidden: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.variables, self.hidden = tuple(variables), tuple(hidden)


class TooLarge(SepsetError):
    """The work or its result would pass a limit. Nothing large was allocated.

    >>> import sepset as ss
    >>> ss.query(car := ss.example("car"), car.names, max_memory=10**6)
    Traceback (most recent call last):
    sepset.errors.TooLarge: The joint distribution of these 18 variables alone takes ...
    """


class ParseError(SepsetError, ValueError):
    """A network file cannot be read.

    >>> import pathlib, sepset as ss
    >>> _ = pathlib.Path("cut.bif").write_text("network cut {")
    >>> ss.read("cut.bif")
    Traceback (most recent call last):
    sepset.errors.ParseError: cut.bif, line 1: ...
    """


class InvalidModelInFile(ParseError, InvalidModel):
    """A network file follows its grammar, but the network in it breaks a rule."""


class DataError(SepsetError, ValueError):
    """A table of cases cannot be read, or does not fit the network.

    >>> import polars as pl, sepset as ss
    >>> ss.impute(ss.example("flu"), pl.DataFrame({"Flu": ["yes", "maybe"]}))
    Traceback (most recent call last):
    sepset.errors.DataError: In the table, row 2, column 'Flu': 'maybe' is no state ...
    """


class ClusterError(SepsetError):
    """A Dask cluster cannot be reached, lacks sepset, or failed in the middle.

    >>> import sepset as ss
    >>> ss.sample(ss.example("flu"), 10, scheduler="no://address")
    Traceback (most recent call last):
    sepset.errors.ClusterError: No Dask scheduler answers at 'no://address' ...
    """


class MissingFile(SepsetError, FileNotFoundError):
    """There is no file at a path.

    >>> import sepset as ss
    >>> ss.read("absent.bif")
    Traceback (most recent call last):
    sepset.errors.MissingFile: absent.bif: there is no such file.
    """


class MissingExtra(SepsetError, ImportError):
    """A feature needs packages that are not installed.

    >>> import sepset as ss
    >>> try:
    ...     picture = ss.draw(ss.example("flu"))
    ... except ss.MissingExtra as error:
    ...     print(error)  # it ends in the command that installs them
    """


class SepsetWarning(UserWarning):
    """The answer stands, but something about the input deserves a look.

    >>> import warnings, sepset as ss
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     node = ss.Node("coin", ["heads", "tails"], table=[0.5, 0.49])
    >>> print(caught[0].message)
    In the table of 'coin', the row sums to 0.99. The rows were scaled to sum to 1.
    """


_collected: ContextVar[tuple[list[str], Collection[str]] | None] = ContextVar(
    "collected", default=None
)


@contextmanager
def collecting_warnings(ignoring: Collection[str] = ()) -> Iterator[list[str]]:
    """Gather this thread's warnings instead of issuing them, as `catch_warnings` cannot.

    `ignoring` lists the topics of any that are to be dropped, here and by collectors further in.
    """
    messages: list[str] = []
    outer = _collected.get()
    token = _collected.set((messages, {*ignoring, *(outer[1] if outer else ())}))
    try:
        yield messages
    finally:
        _collected.reset(token)


def distinct_warnings(messages: Iterable[str]) -> list[str]:
    """Return the first of each kind. Those that differ only in their figures are of one kind."""
    found: dict[str, str] = {}
    for message in messages:
        found.setdefault(re.sub(r"('[^']*')|[\d.,]+", r"\1", message), message)
    return list(found.values())


def warn(message: str, topic: str = "") -> None:
    """Issue a `SepsetWarning` that points at the caller's own code."""
    if collector := _collected.get():
        messages, ignoring = collector
        if topic not in ignoring:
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
            f"{feature} needs the extra sepset[{extra}], since {error.name} is missing. "
            f"Install it with: {_install_command(extra)}"
        ) from None


def _install_command(extra: str) -> str:
    """Return the command that adds an extra's packages to the running Python.

    It names them, and not sepset, which may have come from a folder, a wheel or a git URL.
    """
    from importlib import metadata, util

    try:
        requirements = metadata.requires("sepset") or ()
    except metadata.PackageNotFoundError:
        requirements = ()
    parts = (requirement.partition(";") for requirement in requirements)
    packages = " ".join(
        f'"{package.strip()}"'
        for package, _, marker in parts
        if re.search(f"extra == .{extra}.$", marker)
    )
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # The environments that uv makes have no pip.
    has_pip = util.find_spec("pip") is not None
    installer = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
    return f"{installer} {packages}" if packages else f'{installer} ".[{extra}]" (in a clone)'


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
