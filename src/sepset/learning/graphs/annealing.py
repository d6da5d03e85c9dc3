"""The default search: annealing over orders, counting only the families that the walk asks for.

One *step* heats the best graph so far and cools it again. Where the result differs from that graph
in separate places, the better version of each place is kept. Hill climbing has the last word.
"""

from itertools import product

import numpy as np

from sepset.compiling import Floats
from sepset.learning.counting.counter import Family
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget, Found
from sepset.learning.graphs.catalogue import Catalogue
from sepset.learning.graphs.climbing import climb
from sepset.learning.graphs.constraints import Parents, topological_order
from sepset.learning.graphs.scorer import Scorer, families_of, with_parent
from sepset.learning.graphs.walk import new_walk, wander

_HEATS = (20.0, 60.0, 5.0)  # in units of ln(rows) / 2, the price of one parameter
_COOL, _FROZEN = 0.2, 1e-3
_ROUNDS, _SWEEPS, _MAX_FROZEN_ROUNDS = 4, 10, 8
_COUNTED_PER_ROUND = 2  # families for each variable
_MOVES_PER_CALL = 4000  # so that Ctrl-C is heard
_FEW_VARIABLES = 40


def default_steps(n_variables: int) -> int:
    """Steps are cheap where variables are few."""
    return min(12, max(4, 500 // n_variables))


def anneal(
    scorer: Scorer, start: Parents, steps: int, rng: np.random.Generator, budget: Budget
) -> Found:
    best = climb(scorer, start, budget).graph
    if budget.is_spent:
        return Found(best, OUT_OF_TIME)
    search, unit = _Search(scorer, rng, budget), max(1.0, np.log(scorer.counter.total_weight) / 2)
    for step in range(steps):
        found = search.cooled(best, unit * _HEATS[step % len(_HEATS)], unit)
        best = _best_of_both(scorer, best, found)
        if budget.is_spent:
            return Found(best, OUT_OF_TIME)
        budget.report((step + 1) / steps)
    best, stopped = climb(scorer, best, budget)
    return Found(best, stopped if stopped == OUT_OF_TIME else f"all {steps} steps were taken")


class _Search:
    def __init__(self, scorer: Scorer, rng: np.random.Generator, budget: Budget) -> None:
        self._scorer, self._rng, self._budget = scorer, rng, budget
        self._catalogue = Catalogue(scorer)
        if scorer.n <= _FEW_VARIABLES:  # then try all pairs, since two may tell what neither does
            bare = families_of(scorer.constraints.required)
            is_open = scorer.extensions(bare)[1] > -np.inf
            pairs = product(range(scorer.n), repeat=2)
            self._catalogue.add(with_parent(bare[w], v) for w, v in pairs if is_open[w, v])

    def cooled(self, start: Parents, heat: float, unit: float) -> Parents:
        self._walk = new_walk(topological_order(start), self._scorer.n**2 // 2)
        self._count_around(families_of(start), [])
        temperatures = np.geomspace(heat, _COOL * unit, _ROUNDS * _SWEEPS).reshape(_ROUNDS, -1)
        frozen = np.full((_MAX_FROZEN_ROUNDS, _SWEEPS // 2), _FROZEN)
        for place, each in enumerate([*temperatures, *frozen]):
            wishes = self._wander(each)
            families = self._catalogue.families(self._walk.option)
            if self._budget.is_spent:
                break
            wanted = self._catalogue.most_wanted(
                wishes, _COUNTED_PER_ROUND * self._scorer.n * (place <= _ROUNDS)
            )
            if not self._count_around(families, wanted) and place > _ROUNDS:
                break
        return [family[:-1] for family in families]

    def _wander(self, temperatures: Floats) -> Floats:
        known = self._catalogue.known
        wishes, step = np.full(len(known.score), -np.inf), 1 + _MOVES_PER_CALL // self._scorer.n
        for first in range(0, len(temperatures), step):
            key = int(self._rng.integers(2**63))
            wander.compiled(known, self._walk, temperatures[first : first + step], key, wishes)
            if self._budget.is_spent:
                break
        return wishes

    def _count_around(self, families: list[Family], wanted: list[Family]) -> int:
        smaller = (less for family in families for less in self._scorer.smaller(family).values())
        return self._catalogue.add([*families, *smaller, *wanted])


def _best_of_both(scorer: Scorer, old: Parents, new: Parents) -> Parents:
    """A cycle could only form within a strong component of the two graphs' union, so each such
    component may come from either graph.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    arcs = [(v, w) for w in range(scorer.n) for v in (w, *old[w], *new[w])]
    union = coo_array((np.ones(len(arcs)), np.array(arcs, np.int32).T), (scorer.n, scorer.n))
    _, component = connected_components(union, connection="strong")
    gains = np.subtract(scorer.scores(families_of(new)), scorer.scores(families_of(old)))
    is_better = np.bincount(component, gains)[component] > scorer.least_gain
    return [new[v] if is_better[v] else old[v] for v in range(scorer.n)]
