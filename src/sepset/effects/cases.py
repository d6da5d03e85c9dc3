"""The rows from which an effect is estimated, as named columns in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.errors import TooLarge, in_bytes
from sepset.tables.chunks import Chunk, concatenated
from sepset.tables.dataset import Dataset

Values = Mapping[str, NDArray[Any]]  # codes or numbers, in arrays that broadcast together

_COPIES = 16  # of the cells, with designs and completed rows


@dataclass(frozen=True)
class Cases:
    """Columns of codes, with NONE for a gap, and of standardised numbers, with NaN."""

    columns: Values
    weights: Floats
    sizes: Mapping[str, int]  # of states, and 0 for a number
    units: Mapping[str, tuple[float, float]]  # each number's mean and sd

    @classmethod
    def of(cls, table: Dataset, context: Context) -> Self:
        schema = table.schema
        if not context.allows(size := 8 * _COPIES * table.distinct.n_rows * len(schema.nodes)):
            raise TooLarge(
                f"An effect is estimated in memory, and these rows need about {in_bytes(size)}. "
                "Take a sample of them, or raise max_memory."
            )
        rows = concatenated(list(table.distinct.each(_itself)))
        columns: dict[str, Any] = dict(zip(schema.names, rows.codes, strict=True))
        if rows.numbers is not None:
            columns |= dict(zip(schema.continuous, rows.numbers, strict=True))
        sizes = dict.fromkeys(schema.continuous, 0) | dict(
            zip(schema.names, schema.sizes.tolist(), strict=True)
        )
        return cls(columns, rows.row_weights, sizes, {})

    def only(self, names: Iterable[str]) -> Self:
        """Return some columns. Equal rows become one, and are sorted to forget their order."""
        fewer = replace(self, columns={name: self.columns[name] for name in sorted(names)})
        firsts, place = fewer.distinct(list(fewer.columns))
        return replace(fewer.take(firsts), weights=np.bincount(place, self.weights).astype(float))

    def __len__(self) -> int:
        return len(self.weights)

    def standardised(self) -> Self:
        columns, units = dict(self.columns), {}
        for name in (name for name in columns if not self.sizes[name]):
            shown = self.showing([name])
            mean = np.average(shown.columns[name], weights=shown.weights)
            sd = np.average((shown.columns[name] - mean) ** 2, weights=shown.weights) ** 0.5 or 1.0
            columns[name], units[name] = (columns[name] - mean) / sd, (float(mean), float(sd))
        return replace(self, columns=columns, units=units)

    def quantiles(self, name: str, shares: ArrayLike) -> Floats:
        """Return the different quantiles of a number that has no gaps."""
        column = self.columns[name]
        shares = np.asarray(shares, float)
        return np.unique(np.quantile(column, shares, weights=self.weights, method="inverted_cdf"))

    def take(self, rows: Ints) -> Self:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, weights=self.weights[rows])

    def gaps(self, name: str) -> NDArray[np.bool_]:
        column = self.columns[name]
        return np.asarray(column == NONE if self.sizes[name] else np.isnan(column))

    def shows(self, names: Iterable[str]) -> NDArray[np.bool_]:
        """Return whether each row is without a gap in these columns."""
        return np.asarray(~np.any([np.zeros(len(self), bool), *map(self.gaps, names)], axis=0))

    def showing(self, names: Iterable[str]) -> Self:
        return self.take(np.flatnonzero(self.shows(names)))

    def matching(self, codes: Mapping[str, int]) -> NDArray[np.bool_]:
        tests = (self.columns[name] == code for name, code in codes.items())
        return np.asarray(np.all([np.ones(len(self), bool), *tests], axis=0))

    def subgroup(self, codes: Mapping[str, int]) -> Self:
        return self.take(np.flatnonzero(self.matching(codes)))

    def responses(self, outcome: Sequence[str]) -> NDArray[Any]:
        """Return a flag for each combination of states × rows, or a number's one line of rows."""
        if n_cells := self.n_cells(outcome):
            return np.asarray(np.equal.outer(range(n_cells), self.cells(outcome, self.columns)))
        return self.columns[outcome[0]][None]

    def distinct(self, names: Sequence[str]) -> tuple[Ints, Ints]:
        """Return a row for each combination of these columns, and each row's place among those."""
        keys = np.nan_to_num(
            [np.zeros(len(self)), *map(self.columns.__getitem__, names)], nan=np.inf, posinf=np.inf
        )
        order = np.lexsort(keys[::-1])
        is_new = np.ones(len(self), bool)
        is_new[1:] = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
        place = np.empty(len(self), np.int64)
        place[order] = is_new.cumsum() - 1
        return order[is_new], place

    def n_cells(self, names: Iterable[str]) -> int:
        """Return the number of combinations of some variables' states; 0 if one is a number."""
        return prod(map(self.sizes.__getitem__, names))

    def cells(self, names: Iterable[str], values: Values) -> NDArray[Any]:
        """Return the number of each combination of states, the last variable's changing fastest."""
        found = np.zeros(np.ones(max(map(np.ndim, values.values())), int), np.int64)
        for name in names:
            found = found * self.sizes[name] + values[name]
        return found

    def states_of(self, names: Sequence[str], cells: Ints) -> dict[str, Ints]:
        """The reverse of `cells`."""
        found = {}
        for name in reversed(names):
            cells, found[name] = np.divmod(cells, self.sizes[name])
        return found


def _itself(chunk: Chunk) -> Chunk:
    return chunk
