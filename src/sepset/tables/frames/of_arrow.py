"""Arrow tables."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from sepset.compiling import NONE, SMALL_TABLE_CELLS, Codes, Floats, Ints
from sepset.tables.frames.cell_types import Kind, as_text, typed
from sepset.tables.frames.few_labels import encode_few_labels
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

_KINDS: list[tuple[Callable[[Any], bool], Kind]] = [
    (pa.types.is_string, "text"),
    (pa.types.is_large_string, "text"),
    (pa.types.is_binary, "bytes"),
    (pa.types.is_large_binary, "bytes"),
    (pa.types.is_integer, "integer"),
    (pa.types.is_floating, "float"),
    (pa.types.is_decimal, "decimal"),
    (pa.types.is_boolean, "boolean"),
    (pa.types.is_date, "date"),
    (pa.types.is_timestamp, "datetime"),
    (pa.types.is_time, "time"),
    (pa.types.is_duration, "duration"),
]
_OFFSETS_OF_TEXT = {pa.string(): np.int32, pa.large_string(): np.int64}
_MANY_ROWS = 4000


class ArrowFrame(Frame):
    """An Arrow table."""

    @property
    def names(self) -> list[str]:
        return list(self.native.column_names)

    def rows(self, begin: int, end: int) -> Self:
        return type(self)(self.native.slice(begin, end - begin))

    def take(self, rows: Ints) -> Self:
        columns = [_cast(_selectable(column).take(rows), column.type) for column in self.native]
        return type(self)(pa.table(columns, names=self.names))

    def select(self, columns: Sequence[int]) -> Self:
        return type(self)(self.native.select(list(columns)))

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        is_large = len(self) * len(columns) > SMALL_TABLE_CELLS
        return lambda column: encode_arrow(self.native.column(column), is_large)

    def categories(self, columns: Sequence[int]) -> list[Sequence[object] | None]:
        return [
            chunks.unify_dictionaries().chunk(0).dictionary.to_pylist()
            if pa.types.is_dictionary(chunks.type)
            else None
            for chunks in map(self.native.column, columns)
        ]

    def kind(self, column: int) -> Kind:
        return _kind(self.native.field(column).type)

    def numbers(self, column: int) -> Floats | None:
        is_plain = self.kind(column) in ("integer", "float", "text")
        is_plain |= pa.types.is_null(self.native.field(column).type)
        return numbers_in(pl.Series(self.native.column(column))) if is_plain else None

    def of_numbers(self, column: int, numbers: Floats) -> Any:
        new = pa.array(numbers, from_pandas=True)
        return new.cast(self.native.field(column).type) if self.kind(column) == "float" else new

    def filler(self) -> Fill:
        return lambda column, *how: fill_arrow(self.native.column(column), *how)

    def replacing(self, columns: Mapping[int, Any]) -> Self:
        table = self.native
        for index, column in columns.items():
            table = table.set_column(index, table.field(index).with_type(column.type), column)
        same_types = table.schema.types == self.native.schema.types
        return type(self)(table if same_types else table.replace_schema_metadata())

    def beside(self, names: Sequence[str], numbers: Floats) -> Self:
        table = pa.table([*self.native.columns, *numbers], names=[*self.names, *names])
        return type(self)(table.replace_schema_metadata(self.native.schema.metadata))

    def beside_labels(self, name: str, labels: Sequence[str], codes: Codes) -> Self:
        column = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes == NONE), list(labels))
        table = pa.table([*self.native.columns, column], names=[*self.names, name])
        return type(self)(table.replace_schema_metadata(self.native.schema.metadata))

    def beside_values(
        self, name: str, values: Sequence[object], places: Ints, like: Self | None = None
    ) -> Self:
        column = pa.array(values).take(places)
        if like is not None:
            with suppress(pa.ArrowException):
                column = _cast(column, like.native.field(0).type)
        return type(self)(pa.table([*self.native.columns, column], names=[*self.names, name]))

    def above(self, rest: Sequence[Self]) -> Self:
        return type(self)(pa.concat_tables([each.native for each in (self, *rest)]))

    def for_writing(self) -> pl.DataFrame:
        table = self.native
        for index, field in enumerate(table.schema):
            stored = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            if getattr(stored, "extension_name", "") in ("pandas.period", "pandas.interval"):
                column = _plain(table.column(index))  # Arrow itself knows only how they are stored
                cells = map(str, column.drop_null().to_pandas())
                texts = [next(cells) if own else None for own in column.is_valid().to_pylist()]
                table = table.set_column(index, field.name, pa.array(texts, pa.string()))
        return pl.DataFrame(table)


def encode_arrow(chunks: Any, is_large: bool) -> Encoded:
    """`is_large` says that the table is worth compiling a kernel for."""
    offset_type = (
        _OFFSETS_OF_TEXT.get(chunks.type) if is_large and len(chunks) >= _MANY_ROWS else None
    )
    if (
        offset_type
        and chunks.num_chunks == 1
        and (few := encode_few_labels(chunks.chunk(0), offset_type))
    ):
        return few
    if chunks.num_chunks != 1:
        encoded = _plain(chunks).dictionary_encode(null_encoding="encode").combine_chunks()
        indices = encoded.indices
    elif pa.types.is_dictionary(chunks.type):
        encoded = chunks.chunk(0)
        indices = encoded.indices.cast("int32").fill_null(NONE)
    else:
        encoded = chunks.chunk(0).dictionary_encode(null_encoding="encode")
        indices = encoded.indices
    values = encoded.dictionary
    if pa.types.is_float32(values.type):  # as text, 0.1 stays 0.1
        return list(values.to_numpy(zero_copy_only=False)), indices.to_numpy()
    return values.to_pylist(), indices.to_numpy()


def _plain(chunks: Any) -> Any:
    if not pa.types.is_dictionary(chunks.type):
        return chunks
    parts = [part.dictionary_decode() for part in chunks.chunks]
    return pa.chunked_array(parts, chunks.type.value_type)


def _selectable(column: Any) -> Any:
    """Arrow cannot select from a view."""
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column


def _cast(column: Any, arrow_type: Any) -> Any:
    """Polars makes the views, since some versions of Arrow crash in exporting their own."""
    if arrow_type != pa.string_view():
        return column.cast(arrow_type)
    return pl.Series(column.cast(pa.large_string())).to_arrow(compat_level=pl.CompatLevel.newest())


def fill_arrow(
    column: Any, labels: Sequence[str], states: Codes, only: Mask | None
) -> tuple[Any, str]:
    if pa.types.is_dictionary(column.type):
        return _fill_dictionary(column, labels, states, only)
    old = _selectable(column)
    values = [_held(value, old.type) for value in typed(labels, _kind(old.type))]
    if lacking(values, states, only):
        return fill_with(_as_text(old), labels, states, only), BECAME_TEXT
    return _cast(fill_with(old, values, states, only), column.type), ""


def _fill_dictionary(
    column: Any, labels: Sequence[str], states: Codes, only: Mask | None
) -> tuple[Any, str]:
    old, kind = column.combine_chunks(), column.type
    known = old.dictionary.to_pylist()
    codes, added = category_codes(known, _kind(kind.value_type), labels, states, only)
    try:
        indices = pa.array(codes).cast(kind.index_type)
        values = pa.array(known + added, kind.value_type)
    except pa.ArrowException:
        return fill_with(column.cast(pa.string()), labels, states, only), BECAME_TEXT
    indices = indices if only is None else pc.if_else(only, indices, old.indices)
    new = pa.DictionaryArray.from_arrays(indices, values, ordered=kind.ordered)
    return new, GAINED_LAST if added and kind.ordered else ""


def fill_with(old: Any, values: Sequence[object], states: Codes, only: Mask | None) -> Any:
    choices = pa.array(values, old.type)
    if only is None:
        return choices.take(states)
    return pc.if_else(only, choices.take(np.maximum(states, 0)), old)


def _held(value: object, arrow_type: Any) -> object:
    try:
        return pa.scalar(value, arrow_type).as_py()
    except (pa.ArrowException, OverflowError):
        return None


def _as_text(column: Any) -> Any:
    """Each cell as the label that it was read as."""
    if not (pa.types.is_temporal(column.type) or _kind(column.type) == "bytes"):
        return column.cast(pa.string())
    return pa.array([v if v is None else as_text(v) for v in column.to_pylist()], pa.string())


def _kind(arrow_type: Any) -> Kind:
    return next((kind for fits, kind in _KINDS if fits(arrow_type)), "other")
