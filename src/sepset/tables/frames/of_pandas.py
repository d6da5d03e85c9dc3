"""pandas frames."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from sepset.compiling import SMALL_TABLE_CELLS, Codes, Floats, Ints
from sepset.labels import is_absent, is_numbered
from sepset.tables.frames.cell_types import Kind, as_text, typed
from sepset.tables.frames.interface import (
    BECAME_TEXT,
    GAINED_LAST,
    Encoded,
    Fill,
    Frame,
    Mask,
    category_codes,
    check_new_names,
    lacking,
    numbers_in,
)

_KINDS: dict[str, Kind] = {
    "integer": "integer",
    "floating": "float",
    "mixed-integer-float": "float",
    "boolean": "boolean",
    "string": "text",
    "mixed": "text",
    "mixed-integer": "text",
    "empty": "text",
    "bytes": "bytes",
    "decimal": "decimal",
    "date": "date",
    "datetime": "datetime",
    "datetime64": "datetime",
    "time": "time",
    "timedelta": "duration",
    "timedelta64": "duration",
}
_INTERVAL = re.compile(r"[(\[](.+), (.+)[)\]]")

_PLAIN_CELLS = {int, float, np.int64, np.float64, type(None), type(pd.NA)}


class PandasFrame(Frame):
    """A pandas data frame, whose index is carried along.

    `is_counted` says that the index of the whole table, of which this may be a slice, only counts.
    """

    def __init__(self, native: Any, is_counted: bool | None = None) -> None:
        super().__init__(native)
        self._is_counted = is_numbered(native.index) if is_counted is None else is_counted

    def _like(self, native: Any) -> Self:
        return type(self)(native, self._is_counted)

    @property
    def names(self) -> list[str]:
        return list(self._names)

    @cached_property
    def _names(self) -> list[str]:
        return [*map(as_text, self.native.columns)]

    def rows(self, begin: int, end: int) -> Self:
        return self._like(self.native.iloc[begin:end])

    def take(self, rows: Ints) -> Self:
        return type(self)(self.native.iloc[rows].reset_index(drop=True))

    def select(self, columns: Sequence[int]) -> Self:
        return self._like(self.native.iloc[:, list(columns)])

    @cached_property
    def _arrays(self) -> list[Any]:
        return [series.array for _, series in self.native.items()]

    @cached_property
    def _categories(self) -> list[Sequence[object] | None]:
        return [
            list(a.categories.to_numpy()) if isinstance(a, pd.Categorical) else None
            for a in self._arrays
        ]

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        arrays, listed = self._arrays, self._categories
        is_large = len(self) * len(columns) > SMALL_TABLE_CELLS
        return lambda c: (
            _encode(arrays[c], is_large) if (own := listed[c]) is None else (own, arrays[c].codes)
        )

    def categories(self, columns: Sequence[int]) -> list[Sequence[object] | None]:
        return [self._categories[column] for column in columns]

    def kind(self, column: int) -> Kind:
        by_letter: dict[str, Kind] = {"i": "integer", "u": "integer", "f": "float"}
        return by_letter.get(self._arrays[column].dtype.kind, "other")

    def numbers(self, column: int) -> Floats | None:
        if (array := self._arrays[column]).dtype.kind not in "iuf":
            return _untyped_numbers(array)
        if isinstance(array, pd.arrays.NumpyExtensionArray) and array.dtype.name == "float64":
            return np.asarray(array)  # with no copy
        is_single = getattr(array.dtype, "itemsize", 8) == 4 and array.dtype.kind == "f"
        found: Floats = array.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan)
        return numbers_in(pl.Series(found)) if is_single else found

    def integers(self, column: int) -> Ints | None:
        array = self._arrays[column]
        is_plain = isinstance(array, pd.arrays.NumpyExtensionArray) and array.dtype.kind == "i"
        return np.asarray(array, np.int64) if is_plain else None

    def of_numbers(self, column: int, numbers: Floats) -> Any:
        dtype = self._arrays[column].dtype
        return pd.array(numbers, dtype) if dtype.kind == "f" else numbers

    def filler(self) -> Fill:
        arrays = self._arrays
        return lambda column, *how: _fill(arrays[column], *how)

    def replacing(self, columns: Mapping[int, Any]) -> Self:
        frame = self.native.copy(deep=False)
        for place, array in columns.items():
            is_object = array.dtype == object  # which pandas would turn into its own text type
            frame.isetitem(place, pd.Series(array, frame.index, object) if is_object else array)
        return self._like(frame)

    def beside(self, names: Sequence[str], numbers: Floats) -> Self:
        added = pd.DataFrame(numbers.T, self.native.index, list(names), copy=False)
        return self._like(
            pd.concat([self.native, added], axis=1) if self.native.shape[1] else added
        )

    def beside_labels(self, name: str, labels: Sequence[str], codes: Codes) -> Self:
        added = pd.DataFrame({name: pd.Categorical.from_codes(codes, labels)}, self.native.index)
        return self._like(
            pd.concat([self.native, added], axis=1) if self.native.shape[1] else added
        )

    def beside_values(
        self, name: str, values: Sequence[object], places: Ints, like: Self | None = None
    ) -> Self:
        column = pd.Series(values)
        if like is not None and like._categories[0] is None:
            with suppress(TypeError, ValueError, OverflowError):
                column = pd.Series(values, dtype=like.native.dtypes.iloc[0])
        added = column.iloc[places].set_axis(self.native.index).rename(name)
        return self._like(pd.concat([self.native, added], axis=1))

    def above(self, rest: Sequence[Self]) -> Self:
        return self._like(pd.concat([each.native for each in (self, *rest)])) if rest else self

    def for_writing(self) -> pl.DataFrame:
        """An index that is more than a count becomes a column, and mixed objects become text."""
        frame = self
        if not self._is_counted:
            frame = self._like(self.native.reset_index(allow_duplicates=True))
        check_new_names((), frame.names)
        return pl.DataFrame([*map(_to_polars, frame.names, frame._arrays)])


def _to_polars(name: str, array: Any) -> pl.Series:
    if isinstance(array, pd.Categorical) and array.categories.inferred_type != "string":
        choices = _to_polars(name, array.categories.array)
        return choices.gather(pl.Series(array.codes).replace(-1, None))
    # Polars would see only how these are stored: a month as a count of months.
    if pd.api.types.infer_dtype(pd.Series(array).dropna()) not in ("period", "interval"):
        failures = (ImportError, TypeError, ValueError, NotImplementedError, OverflowError)
        with suppress(*failures, pl.exceptions.PolarsError):
            if (series := pl.Series(name, pd.Series(array))).dtype != pl.Object:
                return series
    return pl.Series(name, _texts(array), pl.String)


def _texts(array: Any) -> list[str | None]:
    return [None if is_absent(value) else as_text(value) for value in array]


def _encode(array: Any, is_large: bool) -> Encoded:
    if getattr(array.dtype, "storage", "") == "pyarrow":
        from sepset.tables.frames.of_arrow import encode_arrow

        return encode_arrow(array.__arrow_array__(), is_large)
    places, values = array.factorize()
    if _may_hide_spellings(array, values):
        # 1 equals True, and 1.5 equals Decimal("1.50"): the first row would name them all.
        cells = np.asarray(array)
        places, _ = pd.factorize(np.array([f"{type(v)}{v}" for v in cells], object))
        values = cells[np.unique(places, return_index=True)[1]]
    return list(values), places


def _may_hide_spellings(array: Any, values: Any) -> bool:
    if not pd.api.types.is_object_dtype(array.dtype) or all(isinstance(v, str) for v in values):
        return False
    return str(pd.api.types.infer_dtype(np.asarray(array))).startswith(("mixed", "decimal"))


def can_hold(column: pd.Series, labels: Sequence[str]) -> bool:
    """Whether any of the labels could be written into it with no change of type."""
    return (
        isinstance(column.dtype, pd.CategoricalDtype)
        or not _fill(
            column.array.take([-1] * len(labels), allow_fill=True),
            labels,
            np.arange(len(labels), dtype=np.int32),
            None,
        )[1]
    )


def _fill(old: Any, labels: Sequence[str], states: Codes, only: Mask | None) -> tuple[Any, str]:
    if isinstance(old, pd.Categorical):
        kind = _KINDS.get(pd.api.types.infer_dtype(old.categories), "other")
        codes, added = category_codes(list(old.categories.to_numpy()), kind, labels, states, only)
        codes, dtype = codes if only is None else np.where(only, codes, old.codes), old.dtype
        if added:
            categories = old.add_categories(added).categories
            if isinstance(old.categories.dtype, pd.StringDtype):  # which adding may have changed
                categories = categories.astype(old.categories.dtype)
            dtype = pd.CategoricalDtype(categories, old.ordered)
        change = GAINED_LAST if added and old.ordered else ""
        return pd.Categorical.from_codes(codes, dtype=dtype), change
    if getattr(old.dtype, "storage", "") == "pyarrow":
        from sepset.tables.frames.of_arrow import fill_arrow, fill_with

        if isinstance(old.dtype, pd.StringDtype):
            return old.dtype.__from_arrow__(
                fill_with(old.__arrow_array__(), labels, states, only)
            ), ""
        new, change = fill_arrow(old.__arrow_array__(), labels, states, only)
        return pd.arrays.ArrowExtensionArray(new), change
    if isinstance(old, pd.arrays.SparseArray):
        new, change = _fill(np.asarray(old), labels, states, only)
        return new if change else pd.array(new, old.dtype), change
    if isinstance(old, pd.arrays.NumpyExtensionArray) and not isinstance(old.dtype, pd.StringDtype):
        old = np.asarray(old)
        old = old.astype(object) if old.dtype.kind == "S" else old  # or a long state would be cut
    choices, change = _choices(old, labels, states, only), ""
    if choices is None and old.dtype != object:
        old, change = np.array(_texts(old), object), BECAME_TEXT
    choices = np.array(labels, object) if choices is None else choices
    if only is None:
        return choices.take(states), change
    new = old.copy()
    new[only] = choices.take(states[only])
    return new, change


def _choices(old: Any, labels: Sequence[str], states: Codes, only: Mask | None) -> Any:
    """The labels in the column's own type, or None if it cannot hold one that is needed."""
    observed = old[~only] if old.dtype == object and only is not None else old
    if isinstance(old.dtype, pd.PeriodDtype | pd.IntervalDtype):
        values = [_span(label, old.dtype) for label in labels]
    else:
        values = typed(labels, _KINDS.get(pd.api.types.infer_dtype(observed), "other"))
    if lacking(values, states, only):
        return None
    stand_in = next(value for value in values if value is not None)
    make = np.array if isinstance(old, np.ndarray) else pd.array
    try:
        return make([stand_in if value is None else value for value in values], old.dtype)
    except (TypeError, ValueError, OverflowError):
        return None


def _span(label: str, dtype: Any) -> Any:
    """The period or interval that is printed as this label, if there is one."""
    found = None
    with suppress(TypeError, ValueError):
        if isinstance(dtype, pd.PeriodDtype):
            found = pd.Period(label, dtype.freq)
        elif ends := _INTERVAL.fullmatch(label):
            found = pd.Interval(*pd.Index(ends.groups()).astype(dtype.subtype), dtype.closed)
    return found if str(found) == label else None


def _untyped_numbers(array: Any) -> Floats | None:
    """Return a column of objects, or of Arrow's null type, if it holds only numbers and gaps."""
    if array.dtype.name not in ("object", "null[pyarrow]"):
        return None
    cells = np.asarray(array, object)
    if all(type(cell) in _PLAIN_CELLS for cell in cells):
        with suppress(OverflowError):
            return np.where(pd.isna(cells), np.nan, cells).astype(float)
    return None
