"""Checks of numeric and named options."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real

from sepset.errors import InvalidArgument, listing


def whole(option: str, value: object, least: int) -> int:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InvalidArgument(f"{option} must be a whole number from {least} up, not {value!r}.")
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
