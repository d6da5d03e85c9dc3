"""Values too many to hold at once, with two operations: map and sum.

`LocalParts` keeps them in memory or on disk. `cluster.ClusterParts` keeps them on Dask's workers.
"""

import operator
import pickle
import sys
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property, reduce
from tempfile import TemporaryFile
from typing import IO, Any, Generic, TypeVar

from sepset.files import writing_temporary

T = TypeVar("T")
R = TypeVar("R")


class Parts(ABC, Generic[T]):
    """A step takes a part and, where there are `extras`, that part's own one of them."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def map(self, step: Callable[..., R], extras: Sequence[Any] | None = None) -> "Parts[R]":
        """The results, kept where the parts are."""

    @abstractmethod
    def each(self, step: Callable[..., R], extras: Sequence[Any] | None = None) -> Iterator[R]:
        """The results, brought here in order."""

    @abstractmethod
    def total(self, step: Callable[[T], R], add: Callable[[R, R], R] = operator.add) -> R:
        """The results, added up in a fixed order."""

    @abstractmethod
    def only(self, places: Sequence[int]) -> "Parts[T]": ...


class LocalParts(Parts[T]):
    """Parts stay in memory while they fit in `room`. The rest go to a temporary file."""

    def __init__(self, parts: Iterable[T], room: float = 0) -> None:
        self._room, self._spool, held = room, _Spool(), 0
        self._parts: list[T | _Spooled] = []
        for part in parts:
            held += sys.getsizeof(part)
            fits = held <= room or not self._parts
            self._parts.append(part if fits else self._spool.put(part))

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[T]:
        return (self._spool.get(p) if isinstance(p, _Spooled) else p for p in self._parts)

    def map(self, step: Callable[..., R], extras: Sequence[Any] | None = None) -> "LocalParts[R]":
        return LocalParts(self.each(step, extras), self._room)

    def each(self, step: Callable[..., R], extras: Sequence[Any] | None = None) -> Iterator[R]:
        return map(step, self) if extras is None else map(step, self, extras)

    def total(self, step: Callable[[T], R], add: Callable[[R, R], R] = operator.add) -> R:
        return reduce(add, map(step, self))

    def only(self, places: Sequence[int]) -> "LocalParts[T]":
        fewer = copy(self)
        fewer._parts = [self._parts[place] for place in places]
        return fewer


class _Spooled(int):
    """A place in the spool."""


class _Spool:
    """A file with no name, so that nothing is left of it however the program ends."""

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile(prefix="sepset-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, part: object) -> _Spooled:
        place, data = self._file.seek(0, 2), memoryview(pickle.dumps(part, 5))
        with writing_temporary():
            while data:
                data = data[self._file.write(data) :]
        return _Spooled(place)

    def get(self, place: _Spooled) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)
