"""Polars frames, which files are also read into."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from sepset.compiling import SMALL_TABLE_CELLS, Codes, Floats, Ints
from sepset.errors import DataError
from sepset.forks import check_polars_runs
from sepset.tables.distinct import group
from sepset.tables.frames.cell_types import Kind, as_text, no_labels, typed
from sepset.tables.frames.interface import (
    BECAME_TEXT,
    GAINED_LAST,
    Encoded,
    Fill,
    Frame,
    Mask,
    category_codes,
    lacking,
    numbers_in,
)

_KINDS: dict[object, Kind] = {
    pl.Boolean: "boolean",
    pl.String: "text",
    pl.Categorical: "text",
    pl.Binary: "bytes",
    pl.Date: "date",
    pl.Datetime: "datetime",
    pl.Time: "time",
    pl.Duration: "duration",
}


class PolarsFrame(Frame):
    """A Polars data frame."""

    @staticmethod
    def fits(table: object) -> bool:
        return isinstance(table, pl.DataFrame | pl.LazyFrame)

    @classmethod
    def collected(cls, table: Any) -> Self:
        check_polars_runs()
        return cls(table.collect() if isinstance(table, pl.LazyFrame) else table)

    @property
    def names(self) -> list[str]:
        return list(self.native.columns)

    def rows(self, begin: int, end: int) -> Self:
        return type(self)(self.native.slice(begin, end - begin))

    def take(self, rows: Ints) -> Self:
        return type(self)(self.native[rows])

    def select(self, columns: Sequence[int]) -> Self:
        return type(self)(pl.DataFrame([self.native.to_series(column) for column in columns]))

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        # Hashing is five times as fast as casting to an Enum. That two of a column's few labels
        # share 64 bits is less likely than a fault of the hardware.
        chosen = self.select(columns).native
        hashed = chosen.select(pl.all().hash().reinterpret(signed=True)).get_columns()
        pairs = dict(zip(columns, zip(chosen.get_columns(), hashed, strict=True), strict=True))
        is_small = len(self) * len(columns) <= SMALL_TABLE_CELLS

        def encode(column: int) -> Encoded:
            series, hashes = pairs[column]
            if series.dtype.is_nested():
                raise no_labels(series.name)
            first, places = group(np.require(hashes.to_numpy(), requirements="W"), is_small)
            is_short = len(first) < 100  # then a gather would cost more than it saves
            values = [*map(series.item, first.tolist())] if is_short else series[first].to_list()
            if series.dtype == pl.Float32:  # as text, 0.1 stays 0.1
                return list(np.array(values, np.float32)), places
            return values, places

        return encode

    def categories(self, columns: Sequence[int]) -> list[Sequence[object] | None]:
        types = map(self.native.dtypes.__getitem__, columns)
        return [each.categories.to_list() if isinstance(each, pl.Enum) else None for each in types]

    def kind(self, column: int) -> Kind:
        return _kind(self.native.dtypes[column])

    def numbers(self, column: int) -> Floats | None:
        return numbers_in(self.native.to_series(column))

    def integers(self, column: int) -> Ints | None:
        series = self.native.to_series(column)
        is_plain = (
            series.dtype in (pl.Int8, pl.Int16, pl.Int32, pl.Int64) and not series.null_count()
        )
        return np.asarray(series.to_numpy(), np.int64) if is_plain else None

    def of_numbers(self, column: int, numbers: Floats) -> Any:
        old = self.native.to_series(column)
        new = pl.Series(old.name, numbers, nan_to_null=True)
        return new.cast(old.dtype) if old.dtype.is_float() else new

    def filler(self) -> Fill:
        columns = self.native.get_columns()
        return lambda column, *how: _fill(columns[column], *how)

    def replacing(self, columns: Mapping[int, Any]) -> Self:
        return type(self)(pl.DataFrame([columns.get(i, old) for i, old in enumerate(self.native)]))

    def beside(self, names: Sequence[str], numbers: Floats) -> Self:
        return type(self)(pl.DataFrame([*self.native, *map(pl.Series, names, numbers)]))

    def beside_labels(self, name: str, labels: Sequence[str], codes: Codes) -> Self:
        column = pl.Series(name, [*labels, None], pl.Enum(labels)).gather(codes)  # NONE is the last
        return type(self)(pl.DataFrame([*self.native, column]))

    def beside_values(
        self, name: str, values: Sequence[object], places: Ints, like: Self | None = None
    ) -> Self:
        column = pl.Series(name, values)
        if like is not None and not isinstance(dtype := like.native.dtypes[0], pl.Enum):
            cast = column.cast(dtype, strict=False)
            column = column if cast.null_count() else cast
        return type(self)(pl.DataFrame([*self.native, column.gather(places)]))

    def above(self, rest: Sequence[Self]) -> Self:
        parts = [each.native.lazy() for each in (self, *rest)]
        try:
            return type(self)(concatenated(parts).collect()) if rest and self.names else self
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise DataError(
                f"The parts of the table differ in a column's type ({cause})."
            ) from None

    def for_writing(self) -> pl.DataFrame:
        return pl.DataFrame(self.native)


def concatenated(parts: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """Chunks in one type, though filling may have widened a column, or an Enum, in some."""
    categories: dict[str, dict[str, None]] = {}
    for part in parts:
        for name, dtype in part.collect_schema().items():
            if isinstance(dtype, pl.Enum):
                categories.setdefault(name, {}).update(dict.fromkeys(dtype.categories))
    enums = {name: pl.Enum(list(each)) for name, each in categories.items()}
    return pl.concat([part.cast(pl.Schema(enums)) for part in parts], how="vertical_relaxed")


def _fill(
    old: pl.Series, labels: Sequence[str], states: Codes, only: Mask | None
) -> tuple[Any, str]:
    change = ""
    if old.dtype == pl.Object:
        cells = zip(old, states, np.ones(len(old), bool) if only is None else only, strict=True)
        return pl.Series(old.name, [labels[s] if gap else v for v, s, gap in cells], pl.Object), ""
    if isinstance(old.dtype, pl.Enum):
        known = old.dtype.categories.to_list()
        states, added = category_codes(known, "text", labels, states, only)
        choices = pl.Series(old.name, known + added, pl.Enum(known + added))
        old, change = (old.cast(pl.String).cast(choices.dtype), GAINED_LAST) if added else (old, "")
    else:
        values = typed(labels, _kind(old.dtype))
        choices = pl.Series(old.name, values, old.dtype, strict=False)
        held = choices.to_list()
        if old.dtype.is_decimal():  # which rounds what it cannot hold
            held = [
                h if h is not None and float(h) == v else None
                for h, v in zip(held, values, strict=True)
            ]
        if lacking(held, states, only):
            old, choices, change = _as_text(old), pl.Series(old.name, labels), BECAME_TEXT
    if only is None:
        return choices.gather(states), change
    return choices.gather(np.maximum(states, 0)).zip_with(pl.Series(only), old), change


def _as_text(column: pl.Series) -> pl.Series:
    """Each cell as the label that it was read as."""
    if not (column.dtype.is_temporal() or column.dtype == pl.Binary):
        return column.cast(pl.String)
    return pl.Series(column.name, [v if v is None else as_text(v) for v in column], pl.String)


def _kind(dtype: pl.DataType) -> Kind:
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "float"
    return _KINDS.get(dtype.base_type(), "other")
