"""pandas frames."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from sepset.compiling import Codes, Floats
from sepset.labels import Labels, is_absent
from sepset.tables.frames.interface import (
    Encoded,
    Fill,
    Frame,
    Kind,
    Mask,
    check_new_names,
    lacking,
    typed,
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
}


class PandasFrame(Frame):
    @property
    def names(self) -> list[str]:
        return [str(name) for name in self.native.columns]

    def rows(self, begin: int, end: int) -> Self:
        return type(self)(self.native.iloc[begin:end])

    def select(self, columns: Sequence[int]) -> Self:
        return type(self)(self.native.iloc[:, list(columns)])

    @cached_property
    def _arrays(self) -> list[Any]:
        return [series.array for _, series in self.native.items()]

    def encoder(self, columns: Sequence[int]) -> Callable[[int], Encoded]:
        arrays = self._arrays
        return lambda column: _encode(arrays[column])

    def filler(self) -> Fill:
        arrays = self._arrays
        return lambda column, *how: _fill(arrays[column], *how)

    def replacing(self, columns: Mapping[int, Any]) -> Self:
        frame = self.native.copy(deep=False)
        for place, array in columns.items():
            is_object = array.dtype == object  # which pandas would turn into its own text type
            frame.isetitem(place, pd.Series(array, frame.index, object) if is_object else array)
        return type(self)(frame)

    def beside(self, names: Sequence[str], numbers: Floats) -> Self:
        added = pd.DataFrame(numbers.T, self.native.index, list(names), copy=False)
        return type(self)(
            pd.concat([self.native, added], axis=1) if self.native.shape[1] else added
        )

    def above(self, rest: Sequence[Self]) -> Self:
        return type(self)(pd.concat([each.native for each in (self, *rest)])) if rest else self

    def for_writing(self) -> pl.DataFrame:
        """An index that is more than a count becomes a column, and objects become text."""
        index = self.native.index
        counting = isinstance(index, pd.RangeIndex) and index.name is None
        frame = self if counting else type(self)(self.native.reset_index(allow_duplicates=True))
        check_new_names((), frame.names)
        return pl.DataFrame([*map(_to_polars, frame.names, frame._arrays)])


def _to_polars(name: str, array: Any) -> pl.Series:
    series = pd.Series(array)
    if series.dtype.kind == "O":
        return pl.Series(name, [None if is_absent(v) else str(v) for v in series], pl.String)
    return pl.Series(name, series)


def _encode(array: Any) -> Encoded:
    if isinstance(array, pd.Categorical):
        return list(array.categories.to_numpy()), array.codes
    if getattr(array.dtype, "storage", "") == "pyarrow":
        from sepset.tables.frames.of_arrow import encode_arrow

        return encode_arrow(array.__arrow_array__())
    places, values = array.factorize()
    return list(values), places


def _fill(old: Any, labels: Sequence[str], states: Codes, only: Mask | None) -> tuple[Any, bool]:
    if isinstance(old, pd.Categorical):
        return _fill_categories(old, labels, states, only), True
    if isinstance(old.dtype, pd.StringDtype) and old.dtype.storage == "pyarrow":
        from sepset.tables.frames.of_arrow import fill_with

        return old.dtype.__from_arrow__(
            fill_with(old.__arrow_array__(), labels, states, only)
        ), True
    if isinstance(old, pd.arrays.NumpyExtensionArray) and not isinstance(old.dtype, pd.StringDtype):
        old = np.asarray(old)
    choices = _choices(old, labels, states, only)
    kept_type = choices is not None or old.dtype == object
    if choices is None:
        old, choices = np.array(old, object), np.array(labels, object)
    if only is None:
        return choices.take(states), kept_type
    new = old.copy()
    new[only] = choices.take(states[only])
    return new, kept_type


def _choices(old: Any, labels: Sequence[str], states: Codes, only: Mask | None) -> Any:
    """The labels in the column's own type, or None if it cannot hold one that is needed."""
    values = typed(labels, _KINDS.get(pd.api.types.infer_dtype(old), "other"))
    if lacking(values, states, only):
        return None
    stand_in = next(value for value in values if value is not None)
    make = np.array if isinstance(old, np.ndarray) else pd.array
    try:
        return make([stand_in if value is None else value for value in values], old.dtype)
    except (TypeError, ValueError, OverflowError):
        return None


def _fill_categories(old: Any, labels: Sequence[str], states: Codes, only: Mask | None) -> Any:
    named = Labels(labels)
    by_state = {named.find(category): code for code, category in enumerate(old.categories)}
    codes = [by_state.get(state) for state in range(len(labels))]
    values = typed(labels, _KINDS.get(pd.api.types.infer_dtype(old.categories), "other"))
    for state in lacking(codes, states, only):
        codes[state] = len(old.categories)
        old = old.add_categories([labels[state] if values[state] is None else values[state]])
    new = np.array([code or 0 for code in codes], old.codes.dtype).take(states)
    new = new if only is None else np.where(only, new, old.codes)
    return pd.Categorical.from_codes(new, dtype=old.dtype, validate=False)
