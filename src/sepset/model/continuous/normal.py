"""One linear regression with Gaussian noise."""

from collections.abc import Mapping
from numbers import Real
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel
from sepset.model.continuous.terms import Term, as_term

LARGEST = 1e100  # so that squares and their products stay finite


class Normal:
    """A number that is `mean`, plus each weight times its continuous parent, plus noise of `sd`.

    With an `sd` of 0 it is a function of its parents. If it is a node's only Normal, a weight's
    key may also be `(discrete parent, state)`, and that state then adds the weight.

    >>> Normal(-5400, sd=390, weights={"flipper": 47})
    Normal(-5400.0, sd=390.0, weights={'flipper': 47.0})
    """

    def __init__(self, mean: float, sd: float, weights: Mapping[Any, float] | None = None) -> None:
        self._mean, self._sd = checked_number("A Normal's mean", mean), checked_number("sd", sd)
        if self._sd < 0:
            raise InvalidModel(f"A Normal's sd cannot be negative, and is {sd!r}.")
        if not (weights is None or hasattr(weights, "items")):
            raise InvalidModel(f"weights must be a mapping from parents' names, not {weights!r}.")
        self._weights = {
            as_term(parent): checked_number(f"The weight of {parent!r}", weight)
            for parent, weight in (() if weights is None else weights.items())
        }

    @property
    def mean(self) -> float:
        """The mean when every continuous parent is 0: the intercept."""
        return self._mean

    @property
    def sd(self) -> float:
        """The standard deviation of the noise."""
        return self._sd

    @property
    def weights(self) -> Mapping[Term, float]:
        """What each parent's unit, or state, adds. One that is left out adds nothing."""
        return MappingProxyType(self._weights)

    def _comparable(self) -> tuple[object, ...]:
        return self._mean, self._sd, frozenset((p, w) for p, w in self._weights.items() if w)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Normal) and self._comparable() == other._comparable()

    def __hash__(self) -> int:
        return hash(self._comparable())

    def __repr__(self) -> str:
        weights = f", weights={self._weights!r}" if self._weights else ""
        return f"Normal({self._mean!r}, sd={self._sd!r}{weights})"


def checked_number(role: str, value: Any) -> float:
    if isinstance(value, bool) or not (
        isinstance(value, Real) and -LARGEST < cast(float, value) < LARGEST
    ):
        raise InvalidModel(f"{role} must be a finite number below {LARGEST:g}, not {value!r}.")
    return float(value) + 0.0


def mean_squares(means: Floats, variances: Floats, about: Floats | float) -> Floats:
    """Return each variable's mean square about a point. A mean may have overflowed."""
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.where(np.isinf(means), np.inf, (means - about) ** 2)  # not inf − inf
        return np.asarray(variances + squares)
