"""A whole table read column by column, before anything is known of its variables."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place
from sepset.errors import DataError
from sepset.tables.cells import NO_STATE, bad_cell
from sepset.tables.coding import for_each_column, labels_in
from sepset.tables.frames import Encoded
from sepset.tables.source import Source

_CHUNK_CELLS = 2**23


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

    def check(self, codes: Codes, table: str, complaint: Callable[[object], str]) -> None:
        """Refuse the first row whose value has the code NO_STATE."""
        if NO_STATE not in codes:
            return
        if len(rows := np.flatnonzero(self.recoded(codes, self.places.copy()) == NO_STATE)):
            number = rows[0] if self.row_numbers is None else self.row_numbers[rows[0]]
            value = self.values[self.places[rows[0]]]
            raise bad_cell(table, int(number), self.heading, complaint(value))

    def tallies(self, weights: Floats | None) -> Floats:
        """The weight of the rows that hold each value."""
        found = np.zeros(1 + len(self.values))
        _tally.compiled(self.places, np.empty(0) if weights is None else weights, found)
        return found[1:]

    def recoded(self, by_value: Codes, out: Codes) -> Codes:
        _recode.compiled(self.places, by_value, out)
        return out


def read_columns(
    source: Source, chosen: Sequence[int], verbatim: Sequence[int], n_threads: int
) -> list[Column]:
    parts: list[list[Encoded]] = [[] for _ in chosen]
    categories: list[Sequence[object] | None] = []

    def read(encode: Callable[[int], Encoded], index: int) -> None:
        parts[index].append(labels_in(source, encode, chosen[index]))

    for frame in source.chunks(max(16, _CHUNK_CELLS // len(source.names)), verbatim):
        if len(frame):
            categories = categories or frame.categories(chosen)
            workers = 1 if all(categories) else n_threads  # then there is nothing to hash
            for_each_column(
                partial(read, frame.encoder(chosen)), (len(chosen), len(frame)), workers
            )
    if not categories:
        raise DataError(f"There are no rows in {source.label}, so there is nothing to learn from.")
    return [
        Column(source.names[column], *_joined(parts.pop(0)), listed)
        for column, listed in zip(chosen, categories, strict=True)
    ]


def _joined(parts: list[Encoded]) -> tuple[Sequence[object], Codes]:
    if len(parts) == 1:
        return parts[0][0], np.require(parts[0][1], np.int32, ["C", "W"])
    values: list[object] = []
    places = []
    for more, own in parts:
        places.append(np.where(own == NONE, NONE, own.astype(np.int32) + len(values)))
        values += more
    return values, np.concatenate(places, dtype=np.int32)


@from_python
@in_place
def _tally(places: Codes, weights: Floats, found: Floats) -> None:
    """With no weights, each row has 1."""
    for row in range(len(places)):
        found[1 + places[row]] += weights[row] if len(weights) else 1.0


@from_python
@in_place
def _recode(places: Codes, by_value: Codes, out: Codes) -> None:
    for row in range(len(places)):
        out[row] = NONE if places[row] == NONE else by_value[places[row]]
