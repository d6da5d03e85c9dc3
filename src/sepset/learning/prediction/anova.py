"""A table's logarithms as a sum of effects, as in an analysis of variance.

Each effect has a basis in which its coefficients are independent under their prior, and nearly so
under the likelihood. So one number for each says how much the rows know of it.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sepset.compiling import Floats, Ints
from sepset.labels import number_of
from sepset.tables.schema import Variable

_MOST_ROTATED = 24  # states; with more, a dense basis costs more than it saves
_TREND, _CURVE, _ROUGH = 2.0, 1.0, 0.1  # an effect's prior variances, across ordered states
_MOST_BY_VALUE, _CURVE_BY_VALUE, _ROUGH_BY_VALUE = 128, 0.1, 0.02  # the same, beside a trend of 1


class Kind(IntEnum):
    """The effects of one kind share a prior variance."""

    BASE = 0  # no target is in it
    FOUND = 1  # of an arc that the search found
    ADDED = 2  # of an arc that was added for a target
    INTERACTION = 3


def is_ordered(variable: Variable) -> bool:
    """Whether its states are bins, or rising numbers."""
    return bool(variable.bins or (np.diff([*map(number_of, variable.states)]) > 0).all())


class Contrasts(NamedTuple):
    """A basis of states × coefficients, and the variance of each of its columns over the rows."""

    basis: Floats
    variances: Floats

    @classmethod
    def of(cls, variable: Variable, counts: Floats) -> "Contrasts":
        """Neighbouring bins, or numbers, are expected to have like effects."""
        n, shares = len(counts), (counts + 1 / len(counts)) / (counts.sum() + 1)
        if n > _MOST_ROTATED:
            return cls(np.eye(n), shares * (1 - shares))
        prior = np.eye(n)
        if n > 2 and is_ordered(variable):
            place = np.linspace(-1, 1, n)
            curve = np.exp(-(np.subtract.outer(place, place) ** 2))
            prior = _TREND * np.outer(place, place) + _CURVE * curve + _ROUGH * prior
        return cls._under(prior, shares)

    @classmethod
    def by_value(cls, variable: Variable, counts: Floats) -> "Contrasts":
        """Bins, or numbers, are expected to have effects nearly in line with their values."""
        n, shares = len(counts), (counts + 1 / len(counts)) / (counts.sum() + 1)
        if not (2 < n <= _MOST_BY_VALUE and is_ordered(variable)):
            return cls.of(variable, counts)
        bins = variable.bins
        values = np.array(bins.representatives if bins else [*map(number_of, variable.states)])
        values = np.nan_to_num(values, posinf=values[-2], neginf=values[1])
        values = values / (np.abs(values).max() or 1.0)  # so that their squares are finite
        values -= shares @ values
        values /= np.sqrt(shares @ values**2) or 1.0
        curve = np.exp(-(np.subtract.outer(values, values) ** 2) / 2)
        prior = np.outer(values, values) + _CURVE_BY_VALUE * curve + _ROUGH_BY_VALUE * np.eye(n)
        return cls._under(prior, shares)

    @classmethod
    def _under(cls, prior: Floats, shares: Floats) -> "Contrasts":
        root = np.linalg.cholesky(prior)
        root -= shares @ root
        variances, turn = np.linalg.eigh(root.T * shares @ root)
        return cls(root @ turn[:, 1:], variances[1:])  # the first is the constant


OF_A_NUMBER = Contrasts(np.ones((1, 1)), np.ones(1))  # which is counted in residual sds


class Effect(NamedTuple):
    """One term of a table. It has a value for each combination of some of the table's axes.

    `cells` is that combination for each entry of the table, and `basis` is cells × coefficients.
    `arc` is the (parent, child) that it belongs to, if just one.
    """

    kind: Kind
    cells: Ints
    basis: sparse.coo_array
    information: Floats  # Fisher's, in the joint likelihood, by coefficient
    arc: tuple[int, int] | None = None

    @classmethod
    def of(
        cls,
        kind: Kind,
        counts: Floats,
        context: Sequence[int],
        contrasted: dict[int, Contrasts],
        arc: tuple[int, int] | None = None,
    ) -> "Effect":
        """The product of contrasts along some axes, anew for each combination of the `context`."""
        axes = [*context, *contrasted]
        shape = [counts.shape[axis] for axis in axes]
        cells = np.arange(prod(shape)).reshape(shape + [1] * (counts.ndim - len(axes)))
        cells = np.broadcast_to(np.moveaxis(cells, range(len(axes)), axes), counts.shape).ravel()
        n_contexts = prod(shape[: len(context)])
        rows = np.bincount(cells, counts.ravel()).reshape(n_contexts, -1).sum(axis=1)
        variances = (own.variances for own in contrasted.values())
        information = reduce(np.multiply.outer, variances, rows).ravel()
        return cls(kind, cells, _kronecker(n_contexts, contrasted), information, arc)


def _kronecker(n_contexts: int, contrasted: dict[int, Contrasts]) -> sparse.coo_array:
    """SciPy's own takes a millisecond, and there are hundreds."""
    rows = columns = np.arange(n_contexts)
    values, shape = np.ones(n_contexts), (n_contexts, n_contexts)
    for basis, _ in contrasted.values():
        i, j = np.nonzero(basis)
        rows = np.add.outer(rows * basis.shape[0], i).ravel()
        columns = np.add.outer(columns * basis.shape[1], j).ravel()
        values = np.outer(values, basis[i, j]).ravel()
        shape = shape[0] * basis.shape[0], shape[1] * basis.shape[1]
    return sparse.coo_array((values, (rows, columns)), shape)


class Design:
    """The linear map from the coefficients of some tables' effects to all their entries."""

    def __init__(self, tables: Sequence[Sequence[Effect]]) -> None:
        self.effects = effects = [effect for own in tables for effect in own]
        self.starts = np.cumsum([0, *(len(own[0].cells) for own in tables)])
        first_cells = iter(np.cumsum([0, *(each.basis.shape[0] for each in effects)]))
        cells = [np.column_stack([e.cells + next(first_cells) for e in own]) for own in tables]
        ends = np.concatenate([[0], *(np.full(len(own), own.shape[1]) for own in cells)]).cumsum()
        self._spread = sparse.csr_array((np.ones(ends[-1]), np.concatenate(cells, axis=None), ends))
        self._basis = sparse.csr_array(sparse.block_diag([each.basis for each in effects]))
        self._backward = self._spread.T, self._basis.T
        self.owners = np.arange(len(effects)).repeat([len(each.information) for each in effects])
        self.kinds = np.array([each.kind for each in effects])[self.owners]
        self.information = np.concatenate([each.information for each in effects])

    def entries(self, coefficients: Floats) -> Floats:
        return np.asarray(self._spread @ (self._basis @ coefficients))

    def slopes(self, by_entry: Floats) -> Floats:
        """Return the slopes by coefficient, from those by entry."""
        return np.asarray(self._backward[1] @ (self._backward[0] @ by_entry))
