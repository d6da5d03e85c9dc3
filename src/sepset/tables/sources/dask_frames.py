"""A Dask data frame as a source, with a slice for each partition."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any
from uuid import uuid4

import dask
import numpy as np
from dask.dataframe import from_delayed, from_pandas
from dask.dataframe.utils import clear_known_categories

from sepset.errors import listing, warn
from sepset.tables.frames import Frame, wrap
from sepset.tables.frames.of_pandas import can_hold
from sepset.tables.sources.interface import FrameSlice, Origin


class DaskSource:
    """A Dask data frame."""

    label = "the table"
    whole: Frame | None = None

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = wrap(frame._meta).names
        self.n_partitions = frame.npartitions

    @cached_property
    def max_rows(self) -> int:
        return len(self._frame)

    def partitions(self) -> list[Any]:
        """Delayed slices. An index with no name only counts within a partition, and is dropped."""
        is_named = any(name is not None for name in self._frame._meta.index.names)
        frame = self._frame if is_named else self._frame.reset_index(drop=True)
        return [dask.delayed(_slice)(each, n) for n, each in enumerate(frame.to_delayed())]

    def slices(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[FrameSlice]:
        return (partition.compute() for partition in self.partitions())


def mapped(frame: Any, step: Callable[[FrameSlice], Any]) -> Any:
    """A lazy frame of the step's results, which may give a column further categories."""
    meta = clear_known_categories(step(_slice(frame._meta, 0)), index=False)
    return frame.map_partitions(_Mapper(step), meta=meta, enforce_metadata=False)


def split_like(frame: Any, whole: Any, same_rows: bool) -> Any:
    """Make a pandas frame lazy: with `same_rows`, under the index and partitions of `frame`."""
    if not same_rows:
        return from_pandas(whole, npartitions=frame.npartitions, sort=False)
    indexes = dask.compute(*(each.index for each in frame.to_delayed()))
    ends = np.cumsum([len(index) for index in indexes])
    parts = [
        whole.iloc[end - len(index) : end].set_axis(index)
        for index, end in zip(indexes, ends, strict=True)
    ]
    return from_delayed([*map(dask.delayed, parts)], parts[0].iloc[:0], frame.divisions)


class _Mapper:
    """A step for `map_partitions`, which is told each partition's number."""

    def __init__(self, step: Callable[[FrameSlice], Any]) -> None:
        self._step, self._token = step, uuid4().hex

    def __call__(self, partition: Any, partition_info: dict[str, int] | None = None) -> Any:
        return self._step(_slice(partition, (partition_info or {}).get("number", 0)))

    def __dask_tokenize__(self) -> str:
        """Or Dask would hash the whole network."""
        return self._token


def with_room_for(frame: Any, states: Mapping[int, Sequence[str]]) -> Any:
    """Columns whose type cannot hold their states become text, in every partition alike."""
    meta = frame._meta
    narrow = [meta.columns[c] for c, own in states.items() if not can_hold(meta.iloc[:, c], own)]
    if narrow:
        warn(f"Made text of {listing(narrow)}, to hold states that the column's type could not.")
    return frame.astype(dict.fromkeys(narrow, "string")) if narrow else frame


def with_floats(frame: Any, columns: Sequence[int]) -> Any:
    """Those of the columns that hold integers become floats, in every partition alike."""
    meta = frame._meta
    whole = [meta.columns[c] for c in columns if wrap(meta).kind(c) == "integer"]
    return frame.astype(dict.fromkeys(whole, "float64")) if whole else frame


def _slice(partition: Any, number: int) -> FrameSlice:
    return FrameSlice(wrap(partition), Origin(f"partition {number} of the table"))
