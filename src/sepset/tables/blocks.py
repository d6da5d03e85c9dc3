"""A table for learning, in blocks that may lie in memory, on disk or on a cluster.

Learning sees rows only through steps that it sends to the blocks, and whose results it adds up.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes
from sepset.resources import Resources
from sepset.tables.parts import LocalParts, Parts
from sepset.tables.training import OverVariables, Training

R = TypeVar("R")

_GAPPIEST_KEPT, _ROWS_SAMPLED = 3, 384
_GRAINS = (1, 2, 4, 8, 16)


class Summary(NamedTuple):
    n_rows: int
    total_weight: float
    grain: float  # every weight is a whole number of 1 / this; inf if there is no such
    n_incomplete: int
    has_gaps: NDArray[np.bool_]  # by variable
    is_shown: NDArray[np.bool_]
    gappiest: list[NDArray[np.bool_]]  # for a few rows, where their gaps are


@dataclass(frozen=True)
class Blocks(OverVariables):
    """Each block is a `Training` of at least one row. `resources` are those of one step."""

    parts: Parts[Training]
    summaries: Sequence[Summary]
    resources: Resources
    shown_order: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # each column with the reason

    @classmethod
    def of(cls, data: Training, resources: Resources) -> "Blocks":
        blocks = cls(data.variables, LocalParts([data]), (), resources, data.shown_order)
        return replace(blocks, summaries=[_summary(data)])

    def with_parts(self, parts: Parts[Training]) -> "Blocks":
        summaries = list(parts.each(_summary))
        kept = [place for place, each in enumerate(summaries) if each.n_rows]
        return replace(self, parts=parts.only(kept), summaries=[summaries[p] for p in kept])

    @property
    def is_local(self) -> bool:
        return isinstance(self.parts, LocalParts)

    @cached_property
    def summary(self) -> Summary:
        rows, weights, grains, incomplete, gaps, shown, gappiest = zip(*self.summaries, strict=True)
        worst = sorted((row for each in gappiest for row in each), key=lambda row: -row.sum())
        return Summary(
            sum(rows), sum(weights), max(grains), sum(incomplete), np.logical_or.reduce(gaps),
            np.logical_or.reduce(shown), worst[:_GAPPIEST_KEPT],
        )  # fmt: skip

    @property
    def n_rows(self) -> int:
        return self.summary.n_rows

    @property
    def total_weight(self) -> float:
        return self.summary.total_weight

    @property
    def has_gaps(self) -> bool:
        return self.summary.n_incomplete > 0

    @property
    def hidden(self) -> list[str]:
        """The variables that no row shows."""
        return [v for v, shown in zip(self.names, self.summary.is_shown, strict=True) if not shown]

    def before_each(self, count: Callable[[Summary], int]) -> list[int]:
        """For each block, the sum of `count` over those before it."""
        return [0, *accumulate(map(count, self.summaries[:-1]))]

    def sample(self) -> Codes:
        """Evenly spaced rows of those with gaps, or of all if none has. It does not depend on how
        the table is split.
        """
        counts = [each.n_incomplete if self.has_gaps else each.n_rows for each in self.summaries]
        step = partial(_every, -(-sum(counts) // _ROWS_SAMPLED), self.has_gaps)
        found = self.parts.each(step, [0, *accumulate(counts[:-1])])
        return np.ascontiguousarray(np.hstack(list(found)), np.int32)

    @cached_property
    def distinct_incomplete(self) -> "Blocks":
        return self.map(_distinct_incomplete)

    @cached_property
    def distinct(self) -> "Blocks":
        return self.map(Training.distinct)

    def map(self, step: Callable[..., Training], extras: Sequence[Any] | None = None) -> "Blocks":
        at_rest = partial(_at_rest, len(self.parts) > 1, partial(_at_work, step))
        return self.with_parts(self.parts.map(at_rest, extras))

    def kept(self, step: Callable[[Training], R]) -> Parts[R]:
        return self.parts.map(partial(_at_work, step))

    def each(self, step: Callable[[Training], R]) -> Iterator[R]:
        return self.parts.each(partial(_at_work, step))

    def total(self, step: Callable[[Training], R]) -> R:
        return self.parts.total(partial(_at_work, step))


def _at_work(step: Callable[..., R], block: Training, *extra: object) -> R:
    return step(replace(block, codes=block.codes.astype(np.int32, copy=False)), *extra)


def _at_rest(packs: bool, step: Callable[..., Training], *arguments: object) -> Training:
    return step(*arguments).packed() if packs else step(*arguments)


def _summary(block: Training) -> Summary:
    codes, weights = block.codes, np.ones(1) if block.weights is None else block.weights
    has_gaps = codes.min(axis=1, initial=0) == NONE
    n_gaps = (
        (codes[has_gaps] == NONE).sum(axis=0, dtype=np.int32) if has_gaps.any() else np.zeros(0)
    )
    gappiest = []
    for _ in range(min(_GAPPIEST_KEPT, n_incomplete := int(np.count_nonzero(n_gaps)))):
        gappiest.append(codes[:, n_gaps.argmax()] == NONE)
        n_gaps[n_gaps.argmax()] = 0
    grain = next((each for each in _GRAINS if not np.mod(weights, 1 / each).any()), np.inf)
    is_shown = ~has_gaps & bool(codes.size)
    is_shown[has_gaps] = codes[has_gaps].max(axis=1, initial=NONE) != NONE
    return Summary(
        codes.shape[1], block.total_weight, grain, n_incomplete, has_gaps, is_shown, gappiest
    )


def _distinct_incomplete(block: Training) -> Training:
    rows = block.only(block.is_incomplete)
    return rows.distinct() if rows.codes.size else rows


def _every(stride: int, with_gaps: bool, block: Training, rows_before: int) -> Codes:
    rows = np.flatnonzero(block.is_incomplete | (not with_gaps))
    return block.codes[:, rows[-rows_before % stride :: stride]]
