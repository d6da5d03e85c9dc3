"""One small interface over the frames of pandas, Polars and Arrow.

Each library encodes a column in its own fastest way. On a small network that step takes longer than
the inference does, and no common layer offers it.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Floats
from sepset.errors import DataError
from sepset.tables.grouping import group

Encoded = tuple[Sequence[object], NDArray[np.integer[Any]]]


class Frame(Protocol):
    native: Any

    @property
    def names(self) -> list[str]: ...

    def __len__(self) -> int: ...

    def rows(self, begin: int, end: int) -> Self: ...

    def select(self, columns: Sequence[int]) -> Self: ...

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        """A thread-safe function from one of `columns` to its distinct values, and each row's
        place among them. A null is either such a value or the place NONE.
        """

    def beside(self, names: Sequence[str], numbers: Floats) -> Any:
        """The native frame with more columns: `numbers` is columns × rows, and is given away."""


class PandasFrame:
    def __init__(self, native: Any) -> None:
        self.native = native

    @property
    def names(self) -> list[str]:
        return [str(name) for name in self.native.columns]

    def __len__(self) -> int:
        return len(self.native)

    def rows(self, begin: int, end: int) -> Self:
        return type(self)(self.native.iloc[begin:end])

    def select(self, columns: Sequence[int]) -> Self:
        return type(self)(self.native.iloc[:, list(columns)])

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        arrays = [series.array for _, series in self.native.items()]
        return lambda column: self._encode(arrays[column])

    @staticmethod
    def _encode(array: Any) -> Encoded:
        if hasattr(array, "categories"):
            return list(array.categories.to_numpy()), array.codes
        if hasattr(array, "__arrow_array__") and getattr(array.dtype, "storage", "") == "pyarrow":
            return _encode_arrow(array.__arrow_array__())
        places, values = array.factorize()
        return list(values), places

    def beside(self, names: Sequence[str], numbers: Floats) -> Any:
        import pandas as pd

        added = pd.DataFrame(numbers.T, self.native.index, list(names), copy=False)
        return pd.concat([self.native, added], axis=1) if self.native.shape[1] else added


class ArrowFrame:
    def __init__(self, native: Any) -> None:
        self.native = native

    @property
    def names(self) -> list[str]:
        return list(self.native.column_names)

    def __len__(self) -> int:
        return len(self.native)

    def rows(self, begin: int, end: int) -> Self:
        return type(self)(self.native.slice(begin, end - begin))

    def select(self, columns: Sequence[int]) -> Self:
        return type(self)(self.native.select(list(columns)))

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        return lambda column: _encode_arrow(self.native.column(column))

    def beside(self, names: Sequence[str], numbers: Floats) -> Any:
        import pyarrow as pa

        return pa.table([*self.native.columns, *numbers], names=[*self.names, *names])


def _encode_arrow(chunks: Any) -> Encoded:
    if hasattr(chunks.type, "index_type"):
        encoded = chunks.combine_chunks()
        indices = encoded.indices.cast("int32").fill_null(NONE)
    else:
        encoded = chunks.dictionary_encode(null_encoding="encode").combine_chunks()
        indices = encoded.indices
    values = encoded.dictionary
    if values.type == "float32":  # as text, 0.1 stays 0.1
        values = values.to_numpy(zero_copy_only=False)
        return list(values), indices.to_numpy()
    return values.to_pylist(), indices.to_numpy()


class PolarsFrame:
    def __init__(self, native: Any) -> None:
        self.native = native

    @property
    def names(self) -> list[str]:
        return list(self.native.columns)

    def __len__(self) -> int:
        return len(self.native)

    def rows(self, begin: int, end: int) -> Self:
        return type(self)(self.native.slice(begin, end - begin))

    def select(self, columns: Sequence[int]) -> Self:
        import polars as pl

        return type(self)(pl.DataFrame([self.native.to_series(column) for column in columns]))

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        import polars as pl

        # Hashing is five times as fast as casting to an Enum. That two of a column's few labels
        # share 64 bits is less likely than a fault of the hardware.
        chosen = self.select(columns).native
        hashed = chosen.select(pl.all().hash().reinterpret(signed=True)).get_columns()
        pairs = dict(zip(columns, zip(chosen.get_columns(), hashed, strict=True), strict=True))

        def encode(column: int) -> Encoded:
            series, hashes = pairs[column]
            first, places = group(np.require(hashes.to_numpy(), requirements="W"))
            values = [series.item(row) for row in first.tolist()]
            return list(
                np.array(values, np.float32)
            ) if series.dtype == pl.Float32 else values, places

        return encode

    def beside(self, names: Sequence[str], numbers: Floats) -> Any:
        import polars as pl

        return pl.DataFrame([*self.native.get_columns(), *map(pl.Series, names, numbers)])


def wrap(table: object) -> Frame:
    """Recognise a frame without importing any library that the caller has not."""
    if (pandas := sys.modules.get("pandas")) and isinstance(table, pandas.DataFrame):
        return PandasFrame(table)
    if (arrow := sys.modules.get("pyarrow")) and isinstance(table, arrow.Table | arrow.RecordBatch):
        return ArrowFrame(arrow.table(table))
    import polars as pl

    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return PolarsFrame(table.collect() if isinstance(table, pl.LazyFrame) else table)
    hint = " Wrap it in a data frame." if isinstance(table, Mapping | Sequence | np.ndarray) else ""
    raise DataError(
        f"A table is a pandas, Polars or Arrow table, or a path, not {type(table).__name__}.{hint}"
    )
