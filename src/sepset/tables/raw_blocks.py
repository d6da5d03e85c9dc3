"""Rows that have been read but not yet coded, since states must first be agreed across blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sepset.compiling import NONE, Floats, Ints
from sepset.errors import DataError, InvalidArgument
from sepset.labels import number_of
from sepset.tables.cells import CellReader
from sepset.tables.columns import Column, columns_in
from sepset.tables.pieces import Origin, Piece
from sepset.tables.tallies import Tally
from sepset.tables.training import Training
from sepset.tables.variables import Coder

_BYTES_A_VALUE = 64


class Extent(NamedTuple):
    n_rows: int
    n_weighty: int  # the rows whose weight is not zero
    total_weight: float
    are_whole: bool  # the weights


@dataclass(frozen=True)
class RawBlock:
    """Rows of no weight are gone from its columns. `places` are those of the others."""

    columns: Mapping[str, Column]
    origin: Origin
    n_rows: int
    weights: Floats | None = None
    places: Ints | None = None

    @classmethod
    def read(
        cls,
        places: Mapping[str, int],
        weighing: Sequence[int],
        packs: bool,
        n_threads: int,
        piece: Piece,
    ) -> "RawBlock":
        """`weighing` holds the column of the weights, if there is one."""
        read = columns_in(piece, [*places.values(), *weighing], n_threads)
        columns = {n: c.packed() if packs else c for n, c in zip(places, read, strict=False)}
        block = cls(columns, piece.origin, len(piece.frame))
        if not weighing:
            return block
        return block.weighed(np.array([*map(number_of, read[-1].values), np.nan])[read[-1].places])

    def __sizeof__(self) -> int:
        sizes = (c.places.nbytes + _BYTES_A_VALUE * len(c.values) for c in self.columns.values())
        return sum(sizes) + getattr(self.weights, "nbytes", 0)

    def weighed(self, weights: Floats) -> "RawBlock":
        _check_each(weights, self.origin)
        if weights.all():
            return replace(self, weights=weights)
        kept = np.flatnonzero(weights)
        columns = {name: column.only(kept) for name, column in self.columns.items()}
        return replace(self, columns=columns, weights=weights[kept], places=kept)

    def extent(self) -> Extent:
        if self.weights is None:
            return Extent(self.n_rows, self.n_rows, self.n_rows, True)
        are_whole = not np.mod(self.weights, 1).any()
        return Extent(self.n_rows, len(self.weights), float(self.weights.sum()), are_whole)

    def tallies(self, names: Sequence[str], reader: CellReader) -> list[Tally]:
        return [Tally.of(self.columns[name].unpacked(), self.weights, reader) for name in names]

    def coded(self, rows_before: int, coders: Sequence[Coder], packs: bool) -> Training:
        codes = np.full((len(coders), self.extent().n_weighty), NONE, np.int32)
        for coder, own in zip(coders, codes, strict=True):
            if (column := self.columns.get(coder.variable.name)) is not None:
                column = column.unpacked()
                column.recoded(coder.by_value(column, self.origin), own)
            if len(coder.variable.states) == 1:  # then a gap hides nothing
                own[:] = 0
        variables = [coder.variable for coder in coders]
        block = Training(
            variables, codes, self.weights, places=self.places, rows_before=rows_before
        )
        return block.packed() if packs else block


def added_tallies(first: list[Tally], second: list[Tally]) -> list[Tally]:
    return [a + b for a, b in zip(first, second, strict=True)]


def checked_weights(given: ArrayLike, n_rows: int, table: str) -> Floats:
    try:
        weights = np.asarray(given).astype(np.float64)
    except (TypeError, ValueError):
        weights = np.empty(())
    if weights.shape != (n_rows,):
        raise InvalidArgument(f"The weights must be {n_rows:,} numbers, one for each row.")
    _check_each(weights, Origin(table))
    if not weights.any():
        raise no_weight(table)
    return weights


def no_weight(table: str) -> DataError:
    return DataError(f"In {table}, every row has a weight of zero.")


def _check_each(weights: Floats, origin: Origin) -> None:
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        row = origin.rows_before + bad[0] + 1
        raise DataError(f"In {origin.label}, the weight of row {row} is no number from 0 up.")
