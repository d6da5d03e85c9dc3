"""Rows in memory as learning sees them: variables, state codes and row weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.tables.grouping import distinct_rows
from sepset.tables.variables import Variable


@dataclass(frozen=True)
class OverVariables:
    """They are sorted by name, so that nothing learned depends on the order of the columns."""

    variables: Sequence[Variable]

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def sizes(self) -> Ints:
        return np.array([len(variable.states) for variable in self.variables], np.int64)


@dataclass(frozen=True)
class Training(OverVariables):
    codes: Codes  # variables × rows, with NONE for a gap
    weights: Floats | None = None  # all positive; None for 1 each
    shown_order: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # each column with the reason
    places: Ints | None = None  # among the rows that were read, if these are only some
    rows_before: int = 0  # the table's rows in earlier blocks

    @property
    def total_weight(self) -> float:
        return float(self.codes.shape[1] if self.weights is None else self.weights.sum())

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.codes.min(initial=0) == NONE)

    @property
    def row_weights(self) -> Floats:
        return np.ones(self.codes.shape[1]) if self.weights is None else self.weights

    @property
    def is_incomplete(self) -> NDArray[np.bool_]:
        """By row."""
        return np.asarray(self.codes.min(axis=0) == NONE)

    def __sizeof__(self) -> int:
        return sum(getattr(each, "nbytes", 0) for each in (self.codes, self.weights, self.places))

    def row_number(self, row: int) -> int:
        """In the whole table, from 0."""
        return self.rows_before + int(row if self.places is None else self.places[row])

    def packed(self) -> "Training":
        """In the fewest bytes, which are not those that kernels take."""
        return replace(self, codes=self.codes.astype(np.min_scalar_type(-int(self.sizes.max()))))

    def only(self, is_kept: NDArray[np.bool_]) -> "Training":
        rows = np.flatnonzero(is_kept)
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=None if self.weights is None else self.weights[rows],
            places=rows if self.places is None else self.places[rows],
        )

    def distinct(self) -> "Training":
        """Equal rows as one with all their weight, where enough of them are equal."""
        codes, place = distinct_rows(self.codes)
        merged = (
            self.weights if place is None else np.bincount(place, self.row_weights).astype(float)
        )
        return self.with_rows(codes, merged)

    def with_rows(self, codes: Codes, weights: Floats | None) -> "Training":
        return replace(self, codes=codes, weights=weights, places=None)
