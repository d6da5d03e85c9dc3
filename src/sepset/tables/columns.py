"""Dictionary-encoded columns: rows that have been read, before their cells have a meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sepset.compiling import NONE, Floats, Ints
from sepset.errors import DataError, InvalidArgument
from sepset.labels import is_absent, number_of
from sepset.tables.frames.cell_types import decoded, no_labels
from sepset.tables.sources.interface import FrameSlice, Origin, Source
from sepset.threads import for_each_column

CHUNK_CELLS = 2**22

_BYTES_A_VALUE = 64
_MANY_ROWS, _SMALL_INTEGER = 2**14, 64
_FEW_VALUES = 12  # comparing bytes with each of so many is faster than one count


class EncodedColumn(NamedTuple):
    """A column as its distinct values: row `r` holds `values[places[r]]`, or a null for NONE."""

    heading: str
    values: Sequence[object]  # one may come more than once
    places: NDArray[np.integer[Any]]
    categories: Sequence[object] | None = None  # if its type lists them
    row_numbers: Ints | None = None  # in the table, if it holds only some rows

    def only(self, rows: Ints) -> "EncodedColumn":
        return self._replace(
            places=self.places[rows],
            row_numbers=rows if self.row_numbers is None else self.row_numbers[rows],
        )

    def packed(self) -> "EncodedColumn":
        """Return it in the fewest bytes."""
        return self._replace(places=self.places.astype(np.min_scalar_type(-1 - len(self.values))))

    def counts(self, weights: Floats | None = None) -> Floats:
        """Return the weight of the rows that hold each value."""
        if weights is None and len(self.values) <= _FEW_VALUES and self.places.itemsize == 1:
            found = [np.count_nonzero(self.places == place) for place in range(len(self.values))]
            return np.array(found, np.float64)
        bins = np.add(self.places, 1, dtype=np.intp)
        return np.bincount(bins, weights, 1 + len(self.values))[1:].astype(np.float64)

    def by_row(self, by_value: NDArray[Any], if_null: object, out: Any = None) -> NDArray[Any]:
        """Return for each row what `by_value` has for its value."""
        choices = np.empty(len(by_value) + 1, by_value.dtype)
        choices[:-1], choices[-1] = by_value, if_null
        return np.asarray(choices.take(self.places, out=out, mode="wrap"))


def column_reader(rows: FrameSlice, chosen: Sequence[int]) -> Callable[[int], EncodedColumn]:
    """Return a thread-safe function that encodes any of the `chosen` columns."""
    frame, names = rows.frame, rows.frame.names
    if not len(frame):
        return lambda column: EncodedColumn(names[column], [], np.empty(0, np.int32))
    encode = frame.encoder(chosen)

    def read(column: int) -> EncodedColumn:
        try:
            values, places = encode(column)
        except (TypeError, NotImplementedError):  # pandas' and Arrow's words for a list
            raise no_labels(names[column]) from None
        return EncodedColumn(names[column], decoded(values), places)

    return read


def small_integers(rows: FrameSlice, column: int) -> EncodedColumn | None:
    """Many small whole numbers are their own places, which spares the hashing."""
    cells = rows.frame.integers(column) if len(rows.frame) >= _MANY_ROWS else None
    if cells is None or (largest := int(cells.view(np.uint64).max())) >= _SMALL_INTEGER:
        return None
    return EncodedColumn(rows.frame.names[column], list(range(largest + 1)), cells)


def read_numbers(rows: FrameSlice, column: int) -> EncodedColumn:
    """Plain numbers come as an array with a value for each row, which spares the hashing."""
    if (numbers := rows.frame.numbers(column)) is None:
        return column_reader(rows, [column])(column)
    return EncodedColumn(rows.frame.names[column], cast(Any, numbers), _in_order(len(numbers)))


@lru_cache(2)
def _in_order(n_rows: int) -> Ints:
    return np.arange(n_rows)


def encoded_columns(rows: FrameSlice, chosen: Sequence[int], n_threads: int) -> list[EncodedColumn]:
    """Encode the `chosen` columns, each with the categories that its type lists."""
    read, found = column_reader(rows, chosen), {}
    categories = rows.frame.categories(chosen) if len(rows.frame) else [None] * len(chosen)

    def keep(index: int) -> None:
        listed = categories[index]
        found[index] = read(chosen[index])._replace(categories=listed and decoded(listed))

    workers = 1 if all(categories) else n_threads  # then there is nothing to hash
    for_each_column(keep, (len(chosen), len(rows.frame)), workers)
    return [found[index] for index in range(len(chosen))]


def whole_columns(source: Source, chosen: Sequence[int], n_threads: int) -> list[EncodedColumn]:
    """Encode all the rows at once."""
    slices = source.slices(max(16, CHUNK_CELLS // len(source.names)))
    parts = [encoded_columns(rows, chosen, n_threads) for rows in slices if len(rows.frame)]
    if not parts:
        raise no_rows(source.label)
    return [*map(_joined, zip(*parts, strict=True))]


def _joined(parts: Sequence[EncodedColumn]) -> EncodedColumn:
    if len(parts) == 1:
        return parts[0]
    values: list[object] = []
    places = []
    for part in parts:
        places.append(
            np.where(part.places == NONE, NONE, part.places.astype(np.int32) + len(values))
        )
        values += part.values
    return parts[0]._replace(values=values, places=np.concatenate(places))


class Extent(NamedTuple):
    """How many rows there are, and what they weigh."""

    n_rows: int
    n_kept: int  # the rows whose weight is not zero
    total_weight: float
    are_whole: bool  # the weights


@dataclass(frozen=True)
class EncodedRows:
    """Encoded columns with their rows' weights, kept until the states have been agreed.

    Rows of no weight are gone from the columns. `places` are those of the others.
    """

    columns: Mapping[str, EncodedColumn]
    origin: Origin
    n_rows: int
    weights: Floats | None = None
    places: Ints | None = None

    @classmethod
    def read(
        cls,
        places: Mapping[str, int],
        weight_column: Sequence[int],
        packs: bool,
        n_threads: int,
        rows: FrameSlice,
    ) -> "EncodedRows":
        """Encode the columns at some `places` of a slice, and take its weights.

        `weight_column` is empty if there is none.
        """
        read = encoded_columns(rows, [*places.values(), *weight_column], n_threads)
        columns = {n: c.packed() if packs else c for n, c in zip(places, read, strict=False)}
        found = cls(columns, rows.origin, len(rows.frame))
        if not weight_column:
            return found
        by_value = np.array([*map(number_of, read[-1].values)], np.float64)
        return found.weighted(read[-1].by_row(by_value, np.nan))

    def __sizeof__(self) -> int:
        sizes = (c.places.nbytes + _BYTES_A_VALUE * len(c.values) for c in self.columns.values())
        return sum(sizes) + getattr(self.weights, "nbytes", 0)

    def weighted(self, weights: Floats) -> "EncodedRows":
        if len(rows := np.flatnonzero(np.isnan(weights))):
            weights = weights.copy()
            weights[self._empty_among(rows)] = 0  # a row that is no case needs no weight
        _check_each(weights, self.origin)
        if weights.all():
            return replace(self, weights=weights)
        kept = np.flatnonzero(weights)
        columns = {name: column.only(kept) for name, column in self.columns.items()}
        return replace(self, columns=columns, weights=weights[kept], places=kept)

    def only(self, is_kept: NDArray[np.bool_]) -> "EncodedRows":
        """Return the rows that are kept.

        `is_kept` has an entry for every row, also for those of no weight.
        """
        places = np.arange(self.n_rows) if self.places is None else self.places
        kept = np.flatnonzero(is_kept[places])
        columns = {name: column.only(kept) for name, column in self.columns.items()}
        weights = np.ones(len(kept)) if self.weights is None else self.weights[kept]
        return replace(self, columns=columns, weights=weights, places=places[kept])

    def _empty_among(self, rows: Ints) -> Ints:
        for column in self.columns.values():
            is_empty = [is_absent(value) or not str(value).strip() for value in column.values]
            rows = rows[column.only(rows).by_row(np.array(is_empty, bool), True)]
        return rows

    def extent(self) -> Extent:
        if self.weights is None:
            return Extent(self.n_rows, self.n_rows, self.n_rows, True)
        are_whole = not np.mod(self.weights, 1).any()
        return Extent(self.n_rows, len(self.weights), float(self.weights.sum()), are_whole)


def no_rows(table: str) -> DataError:
    return DataError(f"There are no rows in {table}. Give a table with at least one case.")


def row_weights(given: ArrayLike, n_rows: int) -> Floats:
    """Return one number for each row, whatever their values."""
    try:
        listed = np.asarray(given)
        weights = np.empty(()) if listed.dtype.kind in "cM" else listed.astype(np.float64)
    except (TypeError, ValueError):
        weights = np.empty(())
    if weights.shape != (n_rows,):
        raise InvalidArgument(f"The weights must be {n_rows:,} numbers, one for each row.")
    return weights


def checked_weights(given: ArrayLike, n_rows: int, table: str) -> Floats:
    weights = row_weights(given, n_rows)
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
