"""A coded table for learning, in chunks that may lie in memory, on disk or on a cluster.

Learning sees rows only through steps that it sends to the chunks, and whose results it adds up.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, SMALL_TABLE_CELLS, Codes, Floats
from sepset.context import Context
from sepset.tables.chunks import Chunk
from sepset.tables.partitions.local import LocalPartitions, Partitioned
from sepset.tables.schema import HasSchema

R = TypeVar("R")

_GAPPIEST_KEPT, _ROWS_SAMPLED = 3, 384
_GRAINS = (1, 2, 4, 8, 16)


class Summary(NamedTuple):
    """How many rows some chunks hold, and where their gaps are."""

    n_rows: int
    total_weight: float
    grain: float  # every weight is a whole number of 1 / this; inf if there is no such
    n_incomplete: int
    has_gaps: NDArray[np.bool_]  # by discrete variable
    is_observed: NDArray[np.bool_]  # by node
    gappiest: list[NDArray[np.bool_]]  # where the gaps are, in the few rows with the most


@dataclass(frozen=True)
class Dataset(HasSchema):
    """Partitioned chunks, each of at least one row. `context` is that of one step on one chunk."""

    partitions: Partitioned[Chunk]
    summaries: Sequence[Summary]
    context: Context
    n_blank: int = 0  # further rows that were read, but have nothing observed

    @classmethod
    def of(cls, data: Chunk, context: Context) -> "Dataset":
        return cls(data.schema, LocalPartitions([data]), [_summary(data)], context)

    def with_partitions(self, partitions: Partitioned[Chunk]) -> "Dataset":
        summaries = list(partitions.each(_summary))
        kept = [place for place, each in enumerate(summaries) if each.n_rows]
        return replace(
            self, partitions=partitions.only(kept), summaries=[summaries[p] for p in kept]
        )

    @property
    def is_local(self) -> bool:
        return isinstance(self.partitions, LocalPartitions)

    @cached_property
    def summary(self) -> Summary:
        rows, weights, grains, incomplete, gaps, observed, gappiest = zip(
            *self.summaries, strict=True
        )
        worst = sorted((row for each in gappiest for row in each), key=lambda row: -row.sum())
        return Summary(
            sum(rows), sum(weights), max(grains), sum(incomplete), np.logical_or.reduce(gaps),
            np.logical_or.reduce(observed), worst[:_GAPPIEST_KEPT],
        )  # fmt: skip

    @property
    def n_rows(self) -> int:
        return self.summary.n_rows

    @property
    def n_rows_read(self) -> int:
        return self.n_rows + self.n_blank

    @property
    def total_weight(self) -> float:
        return self.summary.total_weight

    @cached_property
    def regime_weights(self) -> Floats:
        """The weight of the rows under each of the schema's regimes."""
        return self.total(_regime_weights) if self.schema.regimes else np.zeros(0)

    def weight_for(self, name: str) -> float:
        """Return the weight of the rows in which no experiment set this variable."""
        if name not in self.schema.intervened:
            return self.total_weight
        return float(self.regime_weights @ [name not in each for each in self.schema.regimes])

    @property
    def is_small(self) -> bool:
        """As `Chunk.is_small`, for all the chunks together."""
        return min(self.n_rows, self.total_weight) * len(self.schema.nodes) <= SMALL_TABLE_CELLS

    @property
    def has_gaps(self) -> bool:
        return self.summary.n_incomplete > 0

    @property
    def hidden(self) -> list[str]:
        """The variables that no row shows."""
        return [
            v
            for v, observed in zip(self.schema.nodes, self.summary.is_observed, strict=True)
            if not observed
        ]

    def before_each(self, count: Callable[[Summary], int]) -> list[int]:
        """For each chunk, the sum of `count` over those before it."""
        return [0, *accumulate(map(count, self.summaries[:-1]))]

    def sample(self) -> Codes:
        """Evenly spaced rows of those with gaps, or of all if none has. It does not depend on how
        the table is split.
        """
        counts = [each.n_incomplete if self.has_gaps else each.n_rows for each in self.summaries]
        step = partial(_every, -(-sum(counts) // _ROWS_SAMPLED), self.has_gaps)
        found = self.partitions.each(step, [0, *accumulate(counts[:-1])])
        return np.ascontiguousarray(np.hstack(list(found)), np.int32)

    @cached_property
    def distinct_incomplete(self) -> "Dataset":
        return self.map(_distinct_incomplete)

    @cached_property
    def distinct(self) -> "Dataset":
        return self.map(Chunk.distinct)

    def map(self, step: Callable[..., Chunk], extras: Sequence[Any] | None = None) -> "Dataset":
        packing = partial(_packing, len(self.partitions) > 1, partial(_unpacking, step))
        return self.with_partitions(self.partitions.map(packing, extras))

    def kept(self, step: Callable[[Chunk], R]) -> Partitioned[R]:
        """Return the results of a step, left where the chunks are."""
        return self.partitions.map(partial(_unpacking, step))

    def each(self, step: Callable[[Chunk], R]) -> Iterator[R]:
        return self.partitions.each(partial(_unpacking, step))

    def total(self, step: Callable[[Chunk], R], add: Callable[[R, R], R] = operator.add) -> R:
        return self.partitions.total(partial(_unpacking, step), add)


def _unpacking(step: Callable[..., R], chunk: Chunk, *extra: object) -> R:
    return step(chunk.unpacked(), *extra)


def _packing(packs: bool, step: Callable[..., Chunk], *arguments: object) -> Chunk:
    return step(*arguments).packed() if packs else step(*arguments)


def _summary(chunk: Chunk) -> Summary:
    codes, weights = chunk.codes, np.ones(1) if chunk.weights is None else chunk.weights
    if chunk.numbers is not None:
        codes = np.vstack([codes, np.isnan(chunk.numbers) * np.int32(NONE)])
    has_gaps = codes.min(axis=1, initial=0) == NONE
    n_gaps = (
        (codes[has_gaps] == NONE).sum(axis=0, dtype=np.int32) if has_gaps.any() else np.zeros(0)
    )
    gappiest, n_incomplete = [], int(np.count_nonzero(n_gaps))
    for _ in range(min(_GAPPIEST_KEPT, n_incomplete)):
        gappiest.append(codes[:, n_gaps.argmax()] == NONE)
        n_gaps[n_gaps.argmax()] = 0
    grain = next((each for each in _GRAINS if not np.mod(weights, 1 / each).any()), np.inf)
    is_observed = ~has_gaps & bool(codes.size)
    is_observed[has_gaps] = codes[has_gaps].max(axis=1, initial=NONE) != NONE
    has_gaps = has_gaps[: len(chunk.codes)]
    return Summary(
        codes.shape[1], chunk.total_weight, grain, n_incomplete, has_gaps, is_observed, gappiest
    )


def _regime_weights(chunk: Chunk) -> Floats:
    assert chunk.regime is not None
    return np.bincount(chunk.regime, chunk.row_weights, len(chunk.schema.regimes)).astype(float)


def _distinct_incomplete(chunk: Chunk) -> Chunk:
    rows = chunk.incomplete_rows()
    return rows.distinct() if rows.codes.size else rows


def _every(stride: int, with_gaps: bool, chunk: Chunk, rows_before: int) -> Codes:
    rows = np.flatnonzero(chunk.is_incomplete | (not with_gaps))
    return chunk.codes[:, rows[-rows_before % stride :: stride]]
