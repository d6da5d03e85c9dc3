"""Checks of arguments: of those of the wrong type, and of those that have no effect."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import wraps
from inspect import signature
from math import inf
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from sepset.errors import InvalidArgument, InvalidModel, listing, warn

F = TypeVar("F", bound=Callable[..., Any])


def also_named(**arguments: str) -> Callable[[F], F]:
    """Let a function take some arguments under other names, which suit another kind of model."""

    def decorate(function: F) -> F:
        @wraps(function)
        def renaming(*args: Any, **kwargs: Any) -> Any:
            for other, own in arguments.items():
                if other in kwargs and own not in kwargs:
                    kwargs[own] = kwargs.pop(other)
            return function(*args, **kwargs)

        return cast(F, renaming)

    return decorate


def whole(option: str, value: object, least: int, most: float = inf) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        end = "up" if most == inf else f"to {most:,}"
        raise InvalidArgument(f"{option} must be a whole number from {least} {end}, not {value!r}.")
    return int(value)


def positive(option: str, value: object, below: float = inf, or_zero: bool = False) -> float:
    if not (isinstance(value, Real) and (0 < float(value) < below or (or_zero and value == 0))):
        limit = f" and below {below:g}" if below < inf else ""
        least = "at least 0" if or_zero else "above 0"
        raise InvalidArgument(f"{option} must be a number {least}{limit}, not {value!r}.")
    return float(value)


def one_of(option: str, value: object, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise InvalidArgument(f"{option} must be one of {listing(choices)}, not {value!r}.")
    return value


def flag(option: str, value: object, wanted: str = "True or False") -> bool:
    """Return a yes-or-no option. Text such as "no" is refused, since it would count as yes."""
    if value is None or (isinstance(value, Integral | float | np.bool_) and value in (0, 1)):
        return bool(value)
    complaint = f"{option} must be {wanted}, not {value!r}."
    if not (isinstance(value, str) and value.lower() in ("true", "yes", "1")):
        raise InvalidArgument(complaint)
    warn(f"{complaint} It is taken for True.")
    return True


def text(role: str, value: object) -> str:
    """Return a name or label as text. A collection, a function or a node is a mistake."""
    if type(value) is str:
        return value
    is_collection = isinstance(value, Mapping | list | set) or getattr(value, "shape", None)
    if is_collection or callable(value) or hasattr(value, "states"):
        raise InvalidModel(f"{role} must be text, not {value!r}.")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def several(option: str, values: object) -> Iterable[Any]:
    if not isinstance(values, Iterable):
        raise InvalidModel(f"{option} must be a list, not {values!r}.")
    return values


def file_path(option: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        shown = f"a {type(value).__name__}" if "\n" in repr(value) else repr(value)
        raise InvalidArgument(f"{option} must be the path of a file, not {shown}.")
    return Path(value)


def refuse_true(**amounts: object) -> None:
    """Refuse True for an amount, where Python would take it for 1."""
    for name, value in amounts.items():
        if value is True:
            raise InvalidArgument(f"{name} must be a number, not True.")


def warn_of_no_effect(function: Callable[..., object], why: str, **options: object) -> None:
    """Warn once of each of these options that is not at its default in `function`."""
    for name, value in options.items():
        if value != signature(function).parameters[name].default:
            warn(f"The option `{name}` has no effect {why}. Leave it out.", topic=name)
