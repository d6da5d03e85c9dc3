"""The default search: annealing over orders, counting only the families that the walk asks for.

One *step* heats the best graph so far and cools it again. Where the result differs from that graph
in separate places, the better version of each place is kept. Hill climbing has the last word.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from sepset.compiling import SMALL_JOB_SECONDS, Floats
from sepset.learning.counting.counter import Family
from sepset.learning.counting.scores import Score
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget, SearchResult
from sepset.learning.graphs.candidates import CandidateCache
from sepset.learning.graphs.climbing import climb
from sepset.learning.graphs.constraints import Parents, topological_order
from sepset.learning.graphs.order_walk import new_walk, sweep_orders
from sepset.learning.graphs.scorer import Scorer, families_of, with_parent

_HEATS = (20.0, 60.0, 5.0)  # in units of ln(rows) / 2, the price of one parameter
_COOL, _FROZEN = 0.2, 1e-3
_ROUNDS, _SWEEPS = 4, 10
_MAX_FROZEN_ROUNDS, _FROZEN_SWEEPS = 8, 2
_COUNTED_PER_ROUND = 2  # families for each variable
_MUCH = 1.0  # nats for each variable
_MOVES_PER_CALL = 4000  # so that Ctrl-C is heard
_VERY_FEW_VARIABLES, _FEW_VARIABLES = 12, 40
_INTERPRETED_SECONDS_PER_PAIR = 7e-4  # of variables, in one step


class Steps(NamedTuple):
    """The effort of annealing. Past the `fewest`, a step follows only one that gained much."""

    fewest: int
    most: int

    @classmethod
    def by_default(cls, n_variables: int, score: Score) -> "Steps":
        """Steps are cheap where variables are few. The sparse score settles sooner than the others,
        but more variables give it more places to be stuck in.
        """
        most = min(12, max(4, 500 // n_variables))
        enough = max(75 // n_variables, isqrt(n_variables) // 2)
        return cls(min(most, enough) if score == "sparse" else most, most)


def anneal(
    scorer: Scorer,
    start: Parents,
    steps: Steps,
    rng: np.random.Generator,
    budget: Budget,
    has_numbers: bool,
) -> SearchResult:
    search = _Search(scorer, steps.fewest, rng, budget, has_numbers)
    if scorer.rule.surcharge:  # a family of many weak parents cannot begin at the full price
        start = climb(scorer, start, budget, scorer.rule.surcharge).graph
    best = climb(scorer, start, budget).graph
    unit = max(1.0, np.log(scorer.counter.total_weight) / 2)
    if budget.is_spent:
        return SearchResult(best, OUT_OF_TIME)
    search.try_pairs()
    stopped = f"all {steps.most} steps were taken"
    for done in range(1, steps.most + 1):
        found = search.cooled(best, unit * _HEATS[(done - 1) % len(_HEATS)], unit)
        best, gain = _best_of_both(scorer, best, found)
        if budget.is_spent:
            return SearchResult(best, OUT_OF_TIME)
        if steps.fewest <= done < steps.most and gain < _MUCH * scorer.n:
            stopped = f"step {done} gained little"
            break
        budget.report(done / steps.most)
    best, last = climb(scorer, best, budget)
    return SearchResult(best, last if last == OUT_OF_TIME else stopped)


class _Search:
    """One annealing run's random numbers and candidates."""

    def __init__(
        self,
        scorer: Scorer,
        steps: int,
        rng: np.random.Generator,
        budget: Budget,
        has_numbers: bool,
    ) -> None:
        self._scorer, self._rng, self._budget = scorer, rng, budget
        self._is_small = _INTERPRETED_SECONDS_PER_PAIR * steps * scorer.n**2 < SMALL_JOB_SECONDS
        self._cache, allowed = CandidateCache(scorer, has_numbers), scorer.constraints.allowed
        self._movable = np.flatnonzero((allowed | allowed.T).any(axis=0))

    def try_pairs(self) -> None:
        """Among few variables, try all pairs of parents, since two may tell what neither does.

        Three variables that are so tied can be found from either end of any two of them.
        """
        rules, n = self._scorer.constraints, self._scorer.n
        if n <= _FEW_VARIABLES:
            bare = families_of(rules.required)
            is_open = self._scorer.extensions(bare)[1] > -np.inf
            is_free = not any(rules.required) and (is_open == is_open.T).all()
            if is_free and n > _VERY_FEW_VARIABLES:
                is_open = np.triu(is_open)
            pairs = np.argwhere(is_open).tolist()
            self._cache.add((with_parent(bare[w], v) for w, v in pairs), in_full=True)

    def cooled(self, start: Parents, heat: float, unit: float) -> Parents:
        self._walk = new_walk(topological_order(start), self._movable, self._scorer.n**2 // 2)
        self._cache.add(families_of(start), in_full=True)
        self._count_around(families_of(start), [])
        temperatures = np.geomspace(heat, _COOL * unit, _ROUNDS * _SWEEPS).reshape(_ROUNDS, -1)
        frozen = np.full((_MAX_FROZEN_ROUNDS, _FROZEN_SWEEPS), _FROZEN)
        for place, each in enumerate([*temperatures, *frozen]):
            priorities = self._sweep(each)
            families = self._cache.families(self._walk.option)
            if self._budget.is_spent:
                break
            promising = self._cache.most_promising(
                priorities, _COUNTED_PER_ROUND * len(self._movable) if place <= _ROUNDS else 0
            )
            if not self._count_around(families, promising) and place > _ROUNDS:
                break
        return [family[:-1] for family in families]

    def _sweep(self, temperatures: Floats) -> Floats:
        candidates = self._cache.candidates
        priorities = np.full(len(candidates.score), -np.inf)
        step = 1 + _MOVES_PER_CALL // self._scorer.n
        for first in range(0, len(temperatures), step):
            key = int(self._rng.integers(2**63))
            sweep_orders.for_job(self._is_small)(
                candidates, self._walk, temperatures[first : first + step], key, priorities
            )
            if self._budget.is_spent:
                break
        return priorities

    def _count_around(self, families: list[Family], promising: list[Family]) -> int:
        self._cache.bring_near(families)
        smaller = (less for family in families for less in self._scorer.smaller(family).values())
        return self._cache.add([*families, *smaller, *promising])


def _best_of_both(scorer: Scorer, old: Parents, new: Parents) -> tuple[Parents, float]:
    """Return the graph and its gain.

    A cycle could only form within a strong component of the two graphs' union, so each such
    component may come from either graph.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    arcs = [(v, w) for w in range(scorer.n) for v in (w, *old[w], *new[w])]
    union = coo_array((np.ones(len(arcs)), np.array(arcs, np.int32).T), (scorer.n, scorer.n))
    _, component = connected_components(union, connection="strong")
    gains = np.subtract(scorer.scores(families_of(new)), scorer.scores(families_of(old)))
    is_better = np.bincount(component, gains)[component] > scorer.least_gain
    return [new[v] if is_better[v] else old[v] for v in range(scorer.n)], gains[is_better].sum()
