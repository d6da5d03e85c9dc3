"""A table read column by column, before anything is known of its variables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place
from sepset.errors import DataError
from sepset.tables.cells import NO_STATE, bad_cell
from sepset.tables.coding import for_each_column, labels_in
from sepset.tables.pieces import Origin, Piece, Source

PIECE_CELLS = 2**22
_TURNS = 4  # counters for each value, so that a run of one value does not wait on one of them


class Column(NamedTuple):
    """Row `r` holds `values[places[r]]`, or a null where that place is NONE."""

    heading: str
    values: Sequence[object]  # one may come more than once
    places: Codes
    categories: Sequence[object] | None  # if its type lists them
    row_numbers: Ints | None = None  # in the table, if it holds only some rows

    def only(self, rows: Ints) -> "Column":
        return self._replace(
            places=self.places[rows],
            row_numbers=rows if self.row_numbers is None else self.row_numbers[rows],
        )

    def packed(self) -> "Column":
        """In the fewest bytes, until `unpacked`."""
        return self._replace(places=self.places.astype(np.min_scalar_type(-1 - len(self.values))))

    def unpacked(self) -> "Column":
        return self._replace(places=self.places.astype(np.int32, copy=False))

    def check(self, codes: Codes, origin: Origin, complaint: Callable[[object], str]) -> None:
        """Refuse the first row whose value has the code NO_STATE."""
        if NO_STATE not in codes:
            return
        if len(rows := np.flatnonzero(self.recoded(codes, self.places.copy()) == NO_STATE)):
            number = rows[0] if self.row_numbers is None else self.row_numbers[rows[0]]
            value = self.values[self.places[rows[0]]]
            raise bad_cell(origin, int(number), self.heading, complaint(value))

    def tallies(self, weights: Floats | None) -> Floats:
        """The weight of the rows that hold each value."""
        found = np.zeros((1 + len(self.values), _TURNS))
        _tally.compiled(self.places, np.empty(0) if weights is None else weights, found.reshape(-1))
        return np.asarray(found[1:].sum(axis=1))

    def recoded(self, by_value: Codes, out: Codes) -> Codes:
        _recode.compiled(self.places, by_value, out)
        return out


def columns_in(piece: Piece, chosen: Sequence[int], n_threads: int) -> list[Column]:
    (frame, origin), names = piece, piece.frame.names
    if not len(frame):
        return [Column(names[column], [], np.empty(0, np.int32), None) for column in chosen]
    categories, encode, found = frame.categories(chosen), frame.encoder(chosen), {}

    def read(index: int) -> None:
        values, places = labels_in(origin, names, encode, chosen[index])
        codes: Codes = np.require(places, np.int32, ["C", "W"])
        found[index] = Column(names[chosen[index]], values, codes, categories[index])

    workers = 1 if all(categories) else n_threads  # then there is nothing to hash
    for_each_column(read, (len(chosen), len(frame)), workers)
    return [found[index] for index in range(len(chosen))]


def read_columns(source: Source, chosen: Sequence[int], n_threads: int) -> list[Column]:
    """All the rows at once."""
    pieces = source.pieces(max(16, PIECE_CELLS // len(source.names)))
    parts = [columns_in(piece, chosen, n_threads) for piece in pieces if len(piece.frame)]
    if not parts:
        raise no_rows(source.label)
    return [*map(_joined, zip(*parts, strict=True))]


def no_rows(table: str) -> DataError:
    return DataError(f"There are no rows in {table}, so there is nothing to learn from.")


def _joined(parts: Sequence[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    values: list[object] = []
    places = []
    for part in parts:
        places.append(np.where(part.places == NONE, NONE, part.places + len(values)))
        values += part.values
    return parts[0]._replace(values=values, places=np.concatenate(places, dtype=np.int32))


@from_python
@in_place
def _tally(places: Codes, weights: Floats, found: Floats) -> None:
    """With no weights, each row has 1."""
    for row in range(len(places)):
        found[(1 + places[row]) * _TURNS + row % _TURNS] += weights[row] if len(weights) else 1.0


@from_python
@in_place
def _recode(places: Codes, by_value: Codes, out: Codes) -> None:
    for row in range(len(places)):
        out[row] = NONE if places[row] == NONE else by_value[places[row]]
