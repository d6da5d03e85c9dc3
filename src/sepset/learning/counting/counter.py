"""Batches of families, counted on threads. No search looks at the rows in any other way."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.engine.planning.sets import Sets, pack
from sepset.learning.counting.bits import as_bits
from sepset.learning.counting.cells import Sheet, new_sheet
from sepset.learning.counting.extensions import measure_dependence, score_families
from sepset.learning.counting.rules import Rule, Score, rule_for
from sepset.resources import Resources, run_jobs
from sepset.tables.training import Training

Family = tuple[int, ...]  # the parents in rising order, then the child

_WORK_PER_JOB = 2**21  # words × columns × cells: about half a millisecond


class Counter:
    def __init__(self, data: Training, resources: Resources) -> None:
        self.sizes: list[int] = data.sizes.tolist()
        self.total_weight = data.total_weight
        self._bits, self._resources = as_bits(data), resources

    def rule(self, score: Score) -> Rule:
        return rule_for(score, self.total_weight, self._bits.weight)

    def entries(self, family: Sequence[int]) -> int:
        return prod(self.sizes[v] for v in family)

    def scores(self, rule: Rule, families: Sequence[Family], extend: bool) -> Floats:
        """Each family's score and, if `extend`, that with each variable as one more parent."""
        out = np.empty((len(families), 1 + extend * len(self.sizes)))
        score, flat = score_families.compiled, out.reshape(-1)
        self._run(
            families,
            lambda sets, span, sheet: score(self._bits, rule, sets, span, extend, sheet, flat),
        )
        return out

    def statistics(self, families: Sequence[Family], pearson: bool) -> Floats:
        """For each family, G² or χ² of its child and each variable, given its parents."""
        out = np.zeros((len(families), len(self.sizes)))
        measure, flat = measure_dependence.compiled, out.reshape(-1)
        self._run(
            families,
            lambda sets, span, sheet: measure(self._bits, sets, span, pearson, sheet, flat),
        )
        return out.clip(0)

    def _run(self, families: Sequence[Family], work: Callable[[Sets, Ints, Sheet], None]) -> None:
        if not families:
            return
        sets, entries = pack(families), [self.entries(family) for family in families]
        typical = len(self._bits.blocks) * min(32, sum(entries) // len(entries))
        step, n = 1 + _WORK_PER_JOB // typical, len(families)
        jobs = [np.array([first, min(first + step, n)]) for first in range(0, n, step)]

        def start_worker(stop: Ints | None) -> Callable[[Ints], None]:
            sheet = new_sheet(self._bits, max(entries))
            return lambda span: work(sets, span, sheet)

        if len(jobs) == 1:
            start_worker(None)(jobs[0])
        else:
            run_jobs(jobs, start_worker, self._resources.n_threads, lambda done: None)
