"""A Dask data frame as a source, with a piece for each partition."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any
from uuid import uuid4

import dask
from dask.dataframe.utils import clear_known_categories

from sepset.tables.frames import Frame, wrap
from sepset.tables.pieces import Origin, Piece


class DaskSource:
    label = "the table"
    whole: Frame | None = None

    def __init__(self, frame: Any) -> None:
        self._frame, self.names, self.n_partitions = (
            frame,
            wrap(frame._meta).names,
            frame.npartitions,
        )

    @cached_property
    def max_rows(self) -> int:
        return len(self._frame)

    def partitions(self) -> list[Any]:
        """Delayed pieces."""
        return [dask.delayed(_piece)(each, n) for n, each in enumerate(self._frame.to_delayed())]

    def pieces(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[Piece]:
        return (partition.compute() for partition in self.partitions())


def _piece(partition: Any, number: int) -> Piece:
    """Partitions are numbered from 0, as `get_partition` takes them."""
    return Piece(wrap(partition), Origin(f"partition {number} of the table"))


def mapped(frame: Any, step: Callable[[Piece], Frame]) -> Any:
    """A lazy frame of the step's results, which may give a column further categories."""
    meta = clear_known_categories(step(_piece(frame._meta, 0)).native, index=False)
    return frame.map_partitions(_Mapper(step), meta=meta, enforce_metadata=False)


class _Mapper:
    def __init__(self, step: Callable[[Piece], Frame]) -> None:
        self._step, self._token = step, uuid4().hex

    def __call__(self, partition: Any, partition_info: dict[str, int] | None = None) -> Any:
        return self._step(_piece(partition, (partition_info or {}).get("number", 0))).native

    def __dask_tokenize__(self) -> str:
        return self._token
