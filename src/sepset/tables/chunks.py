"""Some rows of a table in memory, as inference and learning see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, SMALL_TABLE_CELLS, Codes, Floats, Ints, check_range
from sepset.tables.distinct import distinct_rows
from sepset.tables.schema import HasSchema

_BY_ROW = ("codes", "weights", "numbers", "regime")


@dataclass(frozen=True)
class Chunk(HasSchema):
    """Rows as arrays, each with the rows along its last axis."""

    codes: Codes  # variables × rows, with NONE for a gap
    weights: Floats | None = None  # all positive; None for 1 each
    numbers: Floats | None = None  # continuous columns × rows, with NaN for a gap
    places: Ints | None = None  # among the rows that were read, if these are only some
    rows_before: int = 0  # the table's rows in earlier chunks
    regime: Codes | None = None  # each row's place among the schema's `regimes`, if it has any

    @property
    def n_rows(self) -> int:
        return int(self.codes.shape[1])

    @property
    def total_weight(self) -> float:
        return float(self.n_rows if self.weights is None else self.weights.sum())

    @property
    def row_weights(self) -> Floats:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    @property
    def is_small(self) -> bool:
        """Whether NumPy will do for it. Samples that share a row's weight count as that one row."""
        return min(self.n_rows, self.total_weight) * len(self.codes) <= SMALL_TABLE_CELLS

    @cached_property
    def has_gaps(self) -> bool:
        if self.numbers is None:
            return bool(self.codes.min(initial=0) == NONE)
        return bool(self.is_incomplete.any())

    @property
    def gaps(self) -> NDArray[np.bool_]:
        """Columns × rows, the numbers after the codes: whether each cell is a gap."""
        found = np.asarray(self.codes == NONE)
        return found if self.numbers is None else np.vstack([found, np.isnan(self.numbers)])

    @property
    def is_incomplete(self) -> NDArray[np.bool_]:
        """By row: whether it has a gap."""
        found = np.asarray(self.codes.min(axis=0, initial=0) == NONE)
        return found if self.numbers is None else found | np.isnan(self.numbers).any(axis=0)

    @property
    def is_blank(self) -> NDArray[np.bool_]:
        """By row: whether it has nothing but gaps."""
        found = np.asarray(self.codes.max(axis=0, initial=NONE) == NONE)
        return found if self.numbers is None else found & np.isnan(self.numbers).all(axis=0)

    def is_set(self, name: str) -> NDArray[np.bool_]:
        """By row: whether an experiment set this variable."""
        if self.regime is None:
            return np.zeros(self.n_rows, bool)
        return np.asarray(np.array([name in each for each in self.schema.regimes])[self.regime])

    def weights_for(self, name: str) -> Floats:
        """The rows' weights in a variable's own family, where a row that set it has none."""
        if name not in self.schema.intervened:
            return self.row_weights
        return np.where(self.is_set(name), 0.0, self.row_weights)

    @cached_property
    def kernel_codes(self) -> Codes:
        """The codes as one flat array, checked to be states or gaps."""
        check_range("A state code", self.codes, NONE, self.sizes)
        if len(self.codes) != len(self.variables) or len(self.row_weights) != self.n_rows:
            raise ValueError("The chunk's arrays do not fit its schema.")
        return np.require(self.codes, np.int32, ["C", "W"]).reshape(-1)

    def __sizeof__(self) -> int:
        return sum(getattr(getattr(self, name), "nbytes", 0) for name in (*_BY_ROW, "places"))

    def row_number(self, row: int) -> int:
        """Return a row's place in the whole table, from 0."""
        return self.rows_before + int(row if self.places is None else self.places[row])

    def packed(self) -> "Chunk":
        """Return it in the fewest bytes, for keeping. `unpacked` makes it fit for work again."""
        smallest = np.min_scalar_type(-int(self.sizes.max(initial=1)))
        return replace(self, codes=self.codes.astype(smallest))

    def unpacked(self) -> "Chunk":
        if self.codes.dtype == np.int32:
            return self
        return replace(self, codes=self.codes.astype(np.int32))

    def take(self, rows: Ints) -> "Chunk":
        arrays = {name: array.take(rows, axis=-1) for name, array in self._arrays().items()}
        return replace(self, **arrays, places=rows if self.places is None else self.places[rows])

    def only(self, is_kept: NDArray[np.bool_]) -> "Chunk":
        return self.take(np.flatnonzero(is_kept))

    def complete_rows(self) -> "Chunk":
        return self.only(~self.is_incomplete)

    def incomplete_rows(self) -> "Chunk":
        return self.only(self.is_incomplete)

    def showing(self, columns: Sequence[int]) -> "Chunk":
        """Return the rows with no gap in these columns, numbered as the schema's nodes are."""
        return self.take(np.flatnonzero(~self.gaps[list(columns)].any(axis=0)))

    def without_numbers(self) -> "Chunk":
        return replace(self, numbers=None)

    def distinct(self) -> "Chunk":
        """Return equal rows as one with all their weight, where enough of them are equal.

        Rows with numbers are seldom equal, so they stay as they are.
        """
        if self.numbers is not None:
            return self
        lines = self.codes if self.regime is None else np.vstack([self.codes, self.regime])
        codes, place = distinct_rows(lines, self.is_small)
        weights = (
            self.weights if place is None else np.bincount(place, self.row_weights).astype(float)
        )
        codes, regime = (codes, None) if self.regime is None else (codes[:-1], codes[-1])
        return replace(self, codes=codes, weights=weights, places=None, regime=regime)

    def _arrays(self) -> dict[str, Any]:
        return {name: array for name in _BY_ROW if (array := getattr(self, name)) is not None}


def concatenated(chunks: Sequence[Chunk]) -> Chunk:
    """Return the rows of chunks under one schema, one after another."""
    first, *rest = chunks
    if not rest:
        return first
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(chunk, name) for chunk in chunks], axis=-1)
        for name in first._arrays()
        if name != "weights"
    }
    is_weighted = any(chunk.weights is not None for chunk in chunks)
    weights = np.concatenate([chunk.row_weights for chunk in chunks]) if is_weighted else None
    return replace(first, **arrays, weights=weights, places=None)
