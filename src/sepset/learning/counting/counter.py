"""Batches of families, counted on threads. No search looks at the rows in any other way."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.compiling.vectors import LANES
from sepset.engine.planning.sets import Sets, pack
from sepset.learning.counting.bits import Bits, as_bits, joined
from sepset.learning.counting.cells import Sheet, new_sheet
from sepset.learning.counting.extensions import measure_dependence, score_families
from sepset.learning.counting.rules import Rule, Score, rule_for
from sepset.resources import run_jobs
from sepset.tables.blocks import Blocks

Family = tuple[int, ...]  # the parents in rising order, then the child

_WORK_PER_JOB = 2**21  # words × columns × cells: about half a millisecond
_FEW_JOBS = 3  # these end sooner than threads could start


class Counter:
    """It holds the bit sets of all the blocks."""

    def __init__(self, data: Blocks) -> None:
        self.sizes: list[int] = data.sizes.tolist()
        self.total_weight, self._grain = data.total_weight, data.summary.grain
        self._bits, self._resources = self._bits_of(data), data.resources
        self._room, self._sheet = 1, new_sheet(self._bits, 1)  # for the calling thread

    def _bits_of(self, data: Blocks) -> Bits:
        return joined(list(data.each(partial(as_bits, data.summary.has_gaps))))

    def rule(self, score: Score) -> Rule:
        return rule_for(score, self.total_weight, self._grain)

    def entries(self, family: Sequence[int]) -> int:
        return prod(self.sizes[v] for v in family)

    def scores(
        self, rule: Rule, extended: Sequence[Family], plain: Sequence[Family]
    ) -> tuple[Floats, Floats]:
        """For each of the `extended` a row: its score, then that with each variable as one more
        parent. For each of the `plain`, its score.
        """
        score, n, width = score_families.compiled, len(extended), 1 + len(self.sizes)
        out = np.empty(n * width + len(plain))
        self._run(
            [*extended, *plain],
            len(extended),
            lambda sets, span, sheet: score(self._bits, rule, sets, span, n, sheet, out),
        )
        return out[: n * width].reshape(n, width), out[n * width :]

    def statistics(self, families: Sequence[Family], pearson: bool) -> Floats:
        """For each family, G² or χ² of its child and each variable, given its parents."""
        out = np.zeros((len(families), len(self.sizes)))
        measure, flat = measure_dependence.compiled, out.reshape(-1)
        self._run(
            families,
            len(families),
            lambda sets, span, sheet: measure(self._bits, sets, span, pearson, sheet, flat),
        )
        return out.clip(0)

    def _run(
        self, families: Sequence[Family], n_wide: int, work: Callable[[Sets, Ints, Sheet], None]
    ) -> None:
        if not families:
            return
        sets, entries = pack(families), [self.entries(family) for family in families]
        n, most = len(families), max(entries)
        words = len(self._bits.blocks) * n_wide // n + LANES * self._bits.n_words
        step = 1 + _WORK_PER_JOB // (words * min(32, sum(entries) // n))
        jobs = [np.array([first, min(first + step, n)]) for first in range(0, n, step)]

        def start_worker(stop: Ints) -> Callable[[Ints], None]:
            sheet = new_sheet(self._bits, most)
            return lambda span: work(sets, span, sheet)

        if len(jobs) > _FEW_JOBS:
            run_jobs(jobs, start_worker, self._resources.n_threads, lambda done: None)
            return
        if most > self._room:
            self._room, self._sheet = 2 * most, new_sheet(self._bits, 2 * most)
        for span in jobs:
            work(sets, span, self._sheet)
