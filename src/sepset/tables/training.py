"""A table as learning sees it: variables, state codes and row weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.tables.variables import Variable


@dataclass(frozen=True)
class Training:
    """Variables are sorted by name, so that nothing learned depends on the order of the columns."""

    variables: Sequence[Variable]
    codes: Codes  # variables × rows, with NONE for a gap
    weights: Floats | None = None  # all positive; None for 1 each
    shown_order: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # each column with the reason
    row_numbers: Ints | None = None  # in the table, if some rows had no weight

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def sizes(self) -> Ints:
        return np.array([len(variable.states) for variable in self.variables], np.int64)

    @property
    def total_weight(self) -> float:
        return float(self.codes.shape[1] if self.weights is None else self.weights.sum())

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.codes.min(initial=0) == NONE)

    @property
    def hidden(self) -> list[str]:
        """The variables that no row shows."""
        return [
            v.name
            for v, top in zip(self.variables, self.codes.max(axis=1), strict=True)
            if top == NONE
        ]

    def only(self, is_kept: NDArray[np.bool_]) -> "Training":
        rows = np.flatnonzero(is_kept)
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=None if self.weights is None else self.weights[rows],
            row_numbers=rows if self.row_numbers is None else self.row_numbers[rows],
        )

    def with_rows(self, codes: Codes, weights: Floats | None) -> "Training":
        return replace(self, codes=codes, weights=weights, row_numbers=None)
