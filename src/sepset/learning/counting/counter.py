"""Batches of families, counted on threads. No search looks at the rows in any other way."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import SMALL_JOB_SECONDS, Floats, Ints, check_range
from sepset.compiling.sets import Sets, pack
from sepset.compiling.vectors import LANES
from sepset.learning.counting.bits import BitSets, as_bits, joined
from sepset.learning.counting.cells import CountWorkspace, new_workspace
from sepset.learning.counting.extensions import measure_dependence, score_families
from sepset.learning.counting.independence import sum_strata, upper_tails
from sepset.learning.counting.null_moments import N_SUMS, new_stratum
from sepset.learning.counting.scores import Score, ScoreRule, rule_for
from sepset.tables.dataset import Dataset
from sepset.threads import run_jobs

Family = tuple[int, ...]  # the parents in rising order, then the child
Work = Callable[[Sets, Ints, CountWorkspace], None]  # on a span of the families

_WORK_PER_JOB = 2**22  # words × columns × cells: about half a millisecond
_MOST_CELLS_IN_A_WORD = 32
_FEW_JOBS = 3  # these end sooner than threads could start
_INTERPRETED_SECONDS_PER_COLUMN = 2e-5  # of one family
_INTERPRETED_SECONDS_PER_CELL = 1e-4  # of one test


class FamilyCounter:
    """Counts families in the bit sets of a whole table, and scores or tests them."""

    def __init__(self, data: Dataset, n_families: int = 0) -> None:
        """`n_families` is about how many will be counted: by default one for each variable."""
        self.sizes: list[int] = data.sizes.tolist()
        self.total_weight, self._grain = data.total_weight, data.summary.grain
        self._bits, self._context = self._bits_of(data), data.context
        self._room, self._workspace = 1, new_workspace(self._bits, 1)  # for the calling thread
        n_counts = (n_families or len(self.sizes)) * int(self._bits.first_column[-1])
        seconds = n_counts * (1 + len(self._bits.mask) / 500) * _INTERPRETED_SECONDS_PER_COLUMN
        self._is_small = data.is_small and seconds < SMALL_JOB_SECONDS

    def _bits_of(self, data: Dataset) -> BitSets:
        return joined(list(data.each(partial(as_bits, data.summary.has_gaps))))

    def rule(self, score: Score) -> ScoreRule:
        return rule_for(score, self.total_weight, self._grain)

    def entries(self, family: Sequence[int]) -> int:
        return prod([self.sizes[v] for v in family])

    def n_parameters(self, rule: ScoreRule, family: Family) -> int:
        return self.entries(family[:-1]) * (self.sizes[family[-1]] - 1)

    def scores(
        self,
        rule: ScoreRule,
        extended: Sequence[Family],
        plain: Sequence[Family],
        among: NDArray[np.bool_] | None = None,
    ) -> tuple[Floats, Floats]:
        """For each of the `extended` a row: its score, then that with each variable as one more
        parent. For each of the `plain`, its score.

        `among` is extended families × variables: the extensions to count. The others get -inf.
        """
        is_counted = np.ones((len(extended), 1 + len(self.sizes)), bool)
        if among is not None:
            is_counted[:, 1:] = among
        others = _sets_of(is_counted[:, 1:], len(plain))
        score = score_families.for_job(self._is_small)
        out = np.empty(len(extended) + len(others.members) + len(plain))
        self._run(
            [*extended, *plain],
            others,
            lambda sets, span, workspace: score(
                self._bits, rule, sets, others, span, workspace, out
            ),
        )
        found, n_found = np.full(is_counted.shape, -np.inf), len(out) - len(plain)
        found[is_counted] = out[:n_found]
        return found, out[n_found:]

    def statistics(self, families: Sequence[Family], pearson: bool) -> Floats:
        """For each family, G² or χ² of its child and each variable, given its parents."""
        out = np.zeros((len(families), len(self.sizes)))
        measure, flat = measure_dependence.for_job(self._is_small), out.reshape(-1)
        every = _sets_of(np.ones(out.shape, bool), 0)
        self._run(
            families,
            every,
            lambda sets, span, room: measure(self._bits, sets, every, span, pearson, room, flat),
        )
        return out.clip(0)

    def p_values(
        self, families: Sequence[Family], others: Sequence[Sequence[int]], pearson: bool
    ) -> Floats:
        """Test each family's child against each of its `others`, given the parents."""
        return upper_tails(self.null_moments(families, others, pearson))

    def null_moments(
        self, families: Sequence[Family], others: Sequence[Sequence[int]], pearson: bool
    ) -> Floats:
        """A row for each family and each of its `others`: G² or χ² of that and the child, given the
        parents, and then its first three cumulants if they are independent.
        """
        tested = pack(others)
        check_range("A variable", tested.members, 0, len(self.sizes))
        out = np.zeros((len(tested.members), N_SUMS))
        if not len(out):
            return out
        height = max(self.sizes[family[-1]] for family in families)
        width = int(self._bits.sizes[tested.members].max())
        n_cells = len(out) * width * min(max(map(self.entries, families)), self.total_weight)
        add = sum_strata.for_job(
            self._is_small and n_cells * _INTERPRETED_SECONDS_PER_CELL < SMALL_JOB_SECONDS
        )

        def work(sets: Sets, span: Ints, workspace: CountWorkspace) -> None:
            table = new_stratum(height, width)
            add(self._bits, sets, tested, span, pearson, workspace, table, out.reshape(-1))

        self._run(families, tested, work)
        return out

    def _run(self, families: Sequence[Family], others: Sets, work: Work) -> None:
        if not families:
            return
        sets = pack(families)
        check_range("A variable", sets.members, 0, len(self.sizes))
        entries = np.multiply.reduceat(self._bits.sizes[sets.members], sets.start[:-1], dtype=float)
        self._count(sets, others, entries, work)

    def _count(self, sets: Sets, others: Sets, entries: Floats, work: Work) -> None:
        n, most = len(entries), int(min(entries.max(), 2.0**62))
        columns = LANES + min(len(self._bits.totals), LANES * len(others.members) // n)
        cells = int(min(_MOST_CELLS_IN_A_WORD, entries.sum() / n))
        step = 1 + _WORK_PER_JOB // (self._bits.n_words * columns * cells)
        jobs = [np.array([first, min(first + step, n)]) for first in range(0, n, step)]

        def start_worker(stop: Ints) -> Callable[[Ints], None]:
            workspace = new_workspace(self._bits, most)
            return lambda span: work(sets, span, workspace)

        if len(jobs) > _FEW_JOBS:
            run_jobs(jobs, start_worker, self._context.n_threads)
            return
        if most > self._room:
            self._room, self._workspace = 2 * most, new_workspace(self._bits, 2 * most)
        for span in jobs:
            work(sets, span, self._workspace)


def _sets_of(is_member: NDArray[np.bool_], n_empty: int) -> Sets:
    """Return a set for each row, and then some empty ones."""
    places, (n_rows, width) = np.flatnonzero(is_member), is_member.shape
    return Sets(places.searchsorted(np.arange(n_rows + n_empty + 1) * width), places % width)
