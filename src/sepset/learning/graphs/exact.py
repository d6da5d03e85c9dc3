"""The best graph of all, by dynamic programming over subsets (Silander and Myllymäki, 2006).

The best graph on a subset has some last variable, which takes its best parents among the rest.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import TooLarge, in_bytes
from sepset.learning.counting.subsets import subset_sums
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget, SearchResult
from sepset.learning.graphs.climbing import climb
from sepset.learning.graphs.constraints import MAX_TABLE_ENTRIES, Parents
from sepset.learning.graphs.scorer import Scorer
from sepset.tables.dataset import Dataset

MAX_VARIABLES, _MAX_MIXED_VARIABLES = 22, 16


class _OutOfTime(Exception):
    """Raised from the progress report, to stop the counting."""


def best_graph(scorer: Scorer, data: Dataset, context: Context, budget: Budget) -> SearchResult:
    """Return the graph of the highest score, and why the search stopped.

    If time runs out, the result is that of hill climbing.
    """
    is_listed = bool(data.schema.continuous or data.schema.regimes)
    if scorer.n > (most := _MAX_MIXED_VARIABLES if is_listed else MAX_VARIABLES):
        raise TooLarge(
            f"Exact search takes at most {most} variables, and there are {scorer.n}. "
            "Leave method at its default, or leave out columns with `ignore`."
        )
    if not context.allows(size := 8 * (scorer.n + 12) * 2**scorer.n):
        raise TooLarge(
            f"Exact search on {scorer.n} variables needs {in_bytes(size)}, and max_memory allows "
            f"{in_bytes(context.memory)}. Raise it, or leave method at its default."
        )
    fallback = climb(scorer, scorer.constraints.required, budget).graph

    def report(share: float) -> None:
        budget.report(share)
        if budget.is_spent:
            raise _OutOfTime

    with suppress(_OutOfTime):
        local = (
            _ListedScores(scorer, report)
            if is_listed
            else _LocalScores(scorer, data, context, report)
        )
        return SearchResult(_assemble(local, scorer.n), "the best graph was found")
    return SearchResult(fallback, OUT_OF_TIME)


class _LocalScores:
    """The score of every allowed parent set of every variable."""

    def __init__(
        self,
        scorer: Scorer,
        data: Dataset,
        context: Context,
        report: Callable[[float], object],
    ) -> None:
        self._scorer, self._sizes = scorer, scorer.counter.sizes
        self.subsets, self._entries = np.arange(2**scorer.n), np.ones(1)
        for size in self._sizes:
            self._entries = np.append(self._entries, self._entries * size)
        self.members = np.bitwise_count(self.subsets)
        is_needed = np.zeros(len(self.subsets), bool)
        for child in range(scorer.n):
            is_needed[self._candidates(child) | 1 << child] = True
        for v in range(scorer.n):
            without, with_it = _halves(is_needed, v)
            without |= with_it
        self._alphas = sorted({1.0, *map(float, self._sizes)}) if scorer.rule.is_k2 else [1.0]
        self._sums = subset_sums(data, scorer.rule, self._alphas, is_needed, context, report)

    def of(self, child: int) -> Floats:
        """By subset: the score with those parents, less a trifle each, so that ties go to few."""
        rule, size, parents = self._scorer.rule, self._sizes[child], self._candidates(child)
        by_row = self._sums[self._alphas.index(size) if rule.is_k2 else 0]
        scores = np.full(len(self.subsets), -np.inf)
        scores[parents] = (
            self._sums[0][parents | 1 << child]
            - by_row[parents]
            - rule.penalty * (size - 1) * self._entries[parents]
            - (rule.arc_penalty + self._scorer.least_gain) * self.members[parents]
        )
        return scores

    def _candidates(self, child: int) -> np.ndarray:
        """The parent sets that are allowed, and whose penalty a perfect fit could pay for."""
        scorer, size = self._scorer, self._sizes[child]
        required = sum(1 << v for v in scorer.constraints.required[child])
        allowed = sum(1 << v for v in np.flatnonzero(scorer.constraints.allowed[child]).tolist())
        price = scorer.rule.penalty * (size - 1) * (self._entries - self._entries[required])
        price -= scorer.rule.cell_penalty * (size - 1) * self._entries[required]
        fits = (self.subsets & required == required) & (self.subsets & ~allowed == 0)
        fits &= (self.members <= scorer.constraints.max_parents) & (
            price <= scorer.counter.total_weight * np.log(size)
        )
        fits &= self._entries * size <= MAX_TABLE_ENTRIES
        fits[required] = True
        return np.flatnonzero(fits)


class _ListedScores:
    """The same for numbers or experiments, where each allowed family is scored by itself."""

    def __init__(self, scorer: Scorer, report: Callable[[float], object]) -> None:
        self.subsets, rules, counter = np.arange(2**scorer.n), scorer.constraints, scorer.counter
        self.members = np.bitwise_count(self.subsets)
        self._scores = np.full((scorer.n, len(self.subsets)), -np.inf)
        for child, required in enumerate(rules.required):
            free = [v for v in np.flatnonzero(rules.allowed[child]).tolist() if v not in required]
            for size in range(min(len(free), rules.max_parents - len(required)) + 1):
                families = [
                    (*sorted((*required, *more)), child) for more in combinations(free, size)
                ]
                families = [
                    f for f in families if not size or counter.entries(f) <= MAX_TABLE_ENTRIES
                ]
                found = counter.scores(scorer.rule, (), families)[1] - scorer.least_gain * size
                self._scores[child, [sum(1 << v for v in f[:-1]) for f in families]] = found
                report(child / scorer.n)

    def of(self, child: int) -> Floats:
        return np.array(self._scores[child])


def _assemble(local: _LocalScores | _ListedScores, n: int) -> Parents:
    within = []  # by child and subset: its best score with parents from that subset
    for child in range(n):
        within.append(local.of(child))
        for v in range(n):
            without, with_it = _halves(within[-1], v)
            np.maximum(with_it, without, out=with_it)
    total = np.where(local.subsets == 0, 0.0, -np.inf)
    for size in range(1, n + 1):
        layer = np.flatnonzero(local.members == size)
        for last in range(n):
            holding = layer[layer >> last & 1 == 1]
            rest = holding ^ 1 << last
            total[holding] = np.maximum(total[holding], total[rest] + within[last][rest])
    graph: Parents = [()] * n
    left = 2**n - 1
    while left:
        members = (v for v in range(n) if left >> v & 1)
        last = max(members, key=lambda v: total[left ^ 1 << v] + within[v][left ^ 1 << v])
        left ^= 1 << last
        chosen = int(np.where(local.subsets & ~left == 0, local.of(last), -np.inf).argmax())
        graph[last] = tuple(v for v in range(n) if chosen >> v & 1)
    return graph


def _halves(by_subset: np.ndarray, v: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of the subsets without `v`, and of the same with it."""
    paired = by_subset.reshape(-1, 2, 2**v)
    return paired[:, 0], paired[:, 1]
