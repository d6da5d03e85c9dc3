"""Arrays whose axes are named by variables, with a last axis for several cases at once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

NOISE = 1e-13  # the share of a value that rounding may have changed


class Axis(NamedTuple):
    """A discrete variable. Later ones sort first, so that what is summed out leads an array."""

    rank: int
    name: str
    size: int


Axes = tuple[Axis, ...]


def joined(*some: Iterable[Axis]) -> Axes:
    return tuple(sorted({axis for axes in some for axis in axes}))


def shape_of(axes: Iterable[Axis]) -> tuple[int, ...]:
    return tuple(axis.size for axis in axes)


def size_of(axes: Iterable[Axis]) -> int:
    return prod(axis.size for axis in axes)


def largest(values: ArrayLike) -> float:
    """Return the greatest size among the finite values, or 0."""
    return float(np.abs(values).max(where=np.isfinite(values), initial=0))


def beats(value: ArrayLike, other: ArrayLike) -> Any:
    """Whether a value is above another by more than rounding could explain."""
    return np.less(other, least_tied_with(value))


def least_tied_with(value: ArrayLike) -> Any:
    least = np.abs(value, dtype=float)  # in place from here, since it may be large
    least *= -NOISE
    least += value
    return least


@dataclass(frozen=True, eq=False)
class Potential:
    """`values` has the sorted `axes`, and then one for the cases: of length 1 if all are alike."""

    axes: Axes
    values: np.ndarray[Any, Any]

    @classmethod
    def of(cls, axes: Sequence[Axis], values: np.ndarray[Any, Any]) -> "Potential":
        """From axes in any order, with or without that of the cases."""
        values = values if values.ndim > len(axes) else values[..., None]
        order = sorted(range(len(axes)), key=axes.__getitem__)
        return cls(tuple(sorted(axes)), np.ascontiguousarray(values.transpose(*order, -1)))

    @property
    def names(self) -> list[str]:
        return [axis.name for axis in self.axes]

    @property
    def n_cases(self) -> int:
        return int(self.values.shape[-1])

    def spread_over(self, axes: Axes) -> "Potential":
        """Return it with more axes, along which it does not vary. Nothing is copied."""
        return Potential(axes, np.broadcast_to(self.over(axes), (*shape_of(axes), self.n_cases)))

    def by_state_of(self, axis: Axis) -> np.ndarray[Any, Any]:
        """Return a view of the values with that axis first."""
        return np.moveaxis(self.values, self.axes.index(axis), 0)

    def over(self, axes: Axes) -> np.ndarray[Any, Any]:
        """Return the values, ready to broadcast over more axes."""
        return self.values.reshape(*(a.size if a in self.axes else 1 for a in axes), -1)

    def reduced_to(self, kept: Collection[Axis], operation: np.ufunc = np.add) -> "Potential":
        others = tuple(place for place, axis in enumerate(self.axes) if axis not in kept)
        values = operation.reduce(self.values, others) if others else self.values
        return Potential(tuple(axis for axis in self.axes if axis in kept), values)

    def at(self, states: Mapping[str, int]) -> "Potential":
        """Return the part in which some variables are in these states."""
        index = tuple(states.get(axis.name, slice(None)) for axis in self.axes)
        return Potential(tuple(a for a in self.axes if a.name not in states), self.values[index])

    def mapped(self, values: np.ndarray[Any, Any]) -> "Potential":
        """Return other values over the same axes."""
        return Potential(self.axes, values)

    def combined(self, operation: np.ufunc, other: "Potential") -> "Potential":
        axes = joined(self.axes, other.axes)
        return Potential(axes, operation(self.over(axes), other.over(axes)))

    def __add__(self, other: "Potential") -> "Potential":
        return self.combined(np.add, other)

    def __mul__(self, other: "Potential") -> "Potential":
        return self.combined(np.multiply, other)

    def per(self, totals: "Potential", in_place: bool = False) -> "Potential":
        """Divide by probabilities over some of its axes. Where those are 0, so are its values."""
        divisors = totals.over(self.axes)
        divisors = divisors if divisors.min(initial=1) > 0 else np.where(divisors > 0, divisors, 1)
        return self.mapped(np.divide(self.values, divisors, out=self.values if in_place else None))


ZERO, ONE = Potential((), np.zeros(1)), Potential((), np.ones(1))


def total_of(potentials: Iterable[Potential]) -> Potential:
    """Return their sum. Small ones are added first, so that a large one is passed over once."""
    rising = sorted(potentials, key=lambda each: each.values.size)
    return reduce(add, rising) if rising else ZERO


def matrix_product(left: Potential, right: Potential) -> Potential:
    """Multiply two potentials of one case, and sum over the axes that they share."""
    shared = [axis for axis in left.axes if axis in right.axes]
    ours, theirs = ([a for a in each.axes if a not in shared] for each in (left, right))
    first = left.values.transpose(*map(left.axes.index, [*ours, *shared]), -1)
    second = right.values.transpose(*map(right.axes.index, [*shared, *theirs]), -1)
    product = first.reshape(size_of(ours), -1) @ second.reshape(-1, size_of(theirs))
    return Potential.of([*ours, *theirs], product.reshape(shape_of([*ours, *theirs])))
