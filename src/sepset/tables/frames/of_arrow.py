"""Arrow tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from sepset.compiling import NONE, Codes, Floats
from sepset.tables.frames.interface import Encoded, Fill, Frame, Kind, Mask, lacking, typed


class ArrowFrame(Frame):
    @property
    def names(self) -> list[str]:
        return list(self.native.column_names)

    def rows(self, begin: int, end: int) -> Self:
        return type(self)(self.native.slice(begin, end - begin))

    def select(self, columns: Sequence[int]) -> Self:
        return type(self)(self.native.select(list(columns)))

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        return lambda column: encode_arrow(self.native.column(column))

    def filler(self) -> Fill:
        return lambda column, *how: _fill(self.native.column(column), *how)

    def replacing(self, columns: Mapping[int, Any]) -> Self:
        table = self.native
        for index, column in columns.items():
            table = table.set_column(index, table.field(index).with_type(column.type), column)
        return type(self)(table)

    def beside(self, names: Sequence[str], numbers: Floats) -> Self:
        return type(self)(pa.table([*self.native.columns, *numbers], names=[*self.names, *names]))

    def above(self, rest: Sequence[Self]) -> Self:
        return type(self)(pa.concat_tables([each.native for each in (self, *rest)]))

    def for_writing(self) -> pl.DataFrame:
        return pl.DataFrame(self.native)


def encode_arrow(chunks: Any) -> Encoded:
    if pa.types.is_dictionary(chunks.type) and chunks.num_chunks == 1:
        encoded = chunks.chunk(0)
        indices = encoded.indices.cast("int32").fill_null(NONE)
    else:
        encoded = _plain(chunks).dictionary_encode(null_encoding="encode").combine_chunks()
        indices = encoded.indices
    values = encoded.dictionary
    if values.type == "float32":  # as text, 0.1 stays 0.1
        return list(values.to_numpy(zero_copy_only=False)), indices.to_numpy()
    return values.to_pylist(), indices.to_numpy()


def _plain(chunks: Any) -> Any:
    return chunks.cast(chunks.type.value_type) if pa.types.is_dictionary(chunks.type) else chunks


def _fill(column: Any, labels: Sequence[str], states: Codes, only: Mask | None) -> tuple[Any, bool]:
    # Arrow can select from neither a dictionary nor a view, so those go by way of plain columns.
    old = column.cast(pa.large_string()) if column.type == pa.string_view() else _plain(column)
    values = [_held(value, old.type) for value in typed(labels, _kind(old.type))]
    kept_type = not lacking(values, states, only)
    if not kept_type:
        old, values = old.cast(pa.string()), list(labels)
    new = fill_with(old, values, states, only)
    if kept_type and pa.types.is_dictionary(column.type):
        new = new.dictionary_encode()
    return new.cast(column.type) if kept_type else new, kept_type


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


def _kind(arrow_type: Any) -> Kind:
    if pa.types.is_string(arrow_type) or pa.types.is_large_string(arrow_type):
        return "text"
    if pa.types.is_integer(arrow_type):
        return "integer"
    return (
        "float"
        if pa.types.is_floating(arrow_type)
        else "boolean"
        if arrow_type == "bool"
        else "other"
    )
