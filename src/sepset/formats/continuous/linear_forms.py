"""The arithmetic of linear Gaussian expressions, for all states of discrete parents at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.model.local import Family


@dataclass(frozen=True)
class LinearForm:
    """`mean`, plus each weight times its continuous parent, plus Gaussian noise of `sd`.

    Each part is a number, or an array with an axis for each discrete parent, of length 1 where that
    parent makes no difference. A sum remembers its `terms`.
    """

    mean: Any
    sd: Any = 0.0
    weights: Mapping[str, Any] = field(default_factory=dict)
    terms: Sequence["LinearForm"] = ()

    @property
    def is_constant(self) -> bool:
        """Whether the discrete parents alone settle its value."""
        return not self.weights and not np.any(self.sd)

    def scaled(self, factor: Any) -> "LinearForm":
        weights = {parent: weight * factor for parent, weight in self.weights.items()}
        return LinearForm(self.mean * factor, self.sd * abs(factor), weights)

    def parts(self, family: Family) -> list[Any]:
        """Return the mean, the sd and each continuous parent's weight."""
        return [self.mean, self.sd, *(self.weights.get(p, 0.0) for p in family.continuous)]

    def parameters(self, family: Family) -> Floats:
        """Return the `parts` along a last axis, after one for each discrete parent."""
        return np.stack([np.broadcast_to(p, family.discrete_shape) for p in self.parts(family)], -1)


def sum_of(terms: Sequence[LinearForm]) -> LinearForm:
    """Each term's noise is a draw of its own, so the variances add."""
    if len(terms) == 1:
        return terms[0]
    weights: dict[str, Any] = {}
    for term in terms:
        for parent, weight in term.weights.items():
            weights[parent] = weights.get(parent, 0.0) + weight
    sd = reduce(np.hypot, (term.sd for term in terms))
    return LinearForm(sum(term.mean for term in terms), sd, weights, terms)


def chosen(condition: Any, then: LinearForm, otherwise: LinearForm) -> LinearForm:
    weights = {
        p: np.where(condition, then.weights.get(p, 0.0), otherwise.weights.get(p, 0.0))
        for p in {**then.weights, **otherwise.weights}
    }
    mean = np.where(condition, then.mean, otherwise.mean)
    return LinearForm(mean, np.where(condition, then.sd, otherwise.sd), weights)


def by_state(
    cases: Sequence[tuple[int, LinearForm]], axis: int, shape: Sequence[int]
) -> LinearForm:
    """Return the sum of forms that each count in one state of a parent, and are 0 in the others.

    `shape` is 1 everywhere but on that parent's `axis`. The time is linear in its states.
    """

    def gathered(parts: Sequence[tuple[int, Any]], add: np.ufunc) -> Floats:
        whole = np.zeros(np.broadcast_shapes(shape, *{np.shape(part) for _, part in parts}))
        for place, part in parts:
            at = (slice(None),) * axis + (slice(place, place + 1),)
            add(whole[at], np.broadcast_to(part, whole.shape)[at], out=whole[at])
        return whole

    weights: dict[str, list[tuple[int, Any]]] = {}
    for place, form in cases:
        for parent, weight in form.weights.items():
            weights.setdefault(parent, []).append((place, weight))
    return LinearForm(
        gathered([(place, form.mean) for place, form in cases], np.add),
        gathered([(place, form.sd) for place, form in cases], np.hypot),
        {parent: gathered(parts, np.add) for parent, parts in weights.items()},
    )


def additive_values(form: LinearForm, family: Family) -> Floats | None:
    """Return the values of an `AdditiveGaussian`, if the form is written as one.

    That is a sum with noise, in which discrete parents appear only in constants, one to a term.
    """
    shared, effects = [], [np.zeros(size) for size in family.discrete_shape]
    for term in form.terms:
        shape = np.broadcast_shapes(*map(np.shape, (term.mean, term.sd, *term.weights.values())))
        axes = [axis for axis, size in enumerate(shape) if size > 1]
        if not shape:
            shared.append(term)
        elif term.is_constant and len(axes) <= 1:
            effects[axes[0] if axes else 0] += np.ravel(term.mean)
        else:
            return None
    if len(shared) == len(form.terms) or not any(term.sd for term in shared):
        return None
    return np.concatenate([sum_of(shared).parts(family), *effects])
