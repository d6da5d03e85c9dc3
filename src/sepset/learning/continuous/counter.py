"""Batches of families in a mixed table, scored and tested as a `FamilyCounter`'s are.

The continuous variables are numbered after the discrete ones, and have a size of 1. No discrete
variable has a continuous parent, so those families are simply counted.
"""

from bisect import bisect_left
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import Floats
from sepset.learning.continuous.additive_scores import AdditiveScorer
from sepset.learning.continuous.f_tests import f_tests
from sepset.learning.continuous.pool import MomentPool
from sepset.learning.continuous.scores import (
    bge_scores,
    likelihood_scores,
    residuals,
)
from sepset.learning.continuous.statistics import straightened
from sepset.learning.counting.counter import Family
from sepset.learning.counting.in_parts import counter_for
from sepset.learning.counting.scores import Score, ScoreRule, rule_for
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

_NUMBERS_KEPT, _NUMBERS_AT_ONCE = 2**24, 2**18
_ROWS_FOR_A_PARAMETER = 10
_EXACT = 1e-9  # of a column's variance: smaller residuals are too badly rounded to rank
_HOPELESS = -1e30  # the score of a family with more coefficients than rows: gains stay numbers


class MixedCounter:
    """Scores continuous families from pooled moments, and leaves the others to a counter."""

    def __init__(self, data: Dataset, n_families: int, additive: bool) -> None:
        """With `additive`, a family takes that form wherever it scores better."""
        self.sizes: list[int] = data.schema.node_sizes.tolist()
        self.total_weight, self._n_discrete = data.total_weight, len(data.names)
        self._data = data.map(straightened)
        self._discrete = (
            counter_for(data.map(Chunk.without_numbers), n_families) if data.names else None
        )
        columns = [data.schema.numbers[name] for name in data.schema.continuous]
        self._least_variance = np.array(
            [max(c.least_variance, _EXACT * c.variance) for c in columns]
        )
        self._pools: dict[bool, MomentPool] = {}
        self._additive = (
            AdditiveScorer(self._data, self._least_variance) if additive and data.names else None
        )

    def rule(self, score: Score) -> ScoreRule:
        return self._discrete.rule(score) if self._discrete else rule_for(score, self.total_weight)

    def entries(self, family: Sequence[int]) -> int:
        return prod(self.sizes[v] for v in family)

    def n_parameters(self, rule: ScoreRule, family: Family) -> int:
        if self._discrete and family[-1] < self._n_discrete:
            return self._discrete.n_parameters(rule, family)
        if self._additive and self.is_additive(rule, family):
            return self._additive.n_parameters(family)
        return self._n_separate(family)

    def is_additive(self, rule: ScoreRule, family: Family) -> bool:
        if not (self._additive and family[0] < self._n_discrete <= family[-1]):
            return False
        return bool(
            self._additive.scores([family], rule.penalty, False)
            > self._separate(rule, [family], False)
        )

    def scores(
        self,
        rule: ScoreRule,
        extended: Sequence[Family],
        plain: Sequence[Family],
        among: NDArray[np.bool_] | None = None,
    ) -> tuple[Floats, Floats]:
        d = self._n_discrete
        wide, single = np.full((len(extended), 1 + len(self.sizes)), -np.inf), np.empty(len(plain))
        is_wide_counted = np.array([family[-1] < d for family in extended], bool)
        is_counted = np.array([family[-1] < d for family in plain], bool)
        if self._discrete:
            first, second = ([f for f in own if f[-1] < d] for own in (extended, plain))
            found = self._discrete.scores(rule, first, second)
            wide[is_wide_counted, : 1 + d], single[is_counted] = found
        wide[~is_wide_counted] = self._regressed(rule, [f for f in extended if f[-1] >= d], True)
        single[~is_counted] = self._regressed(rule, [f for f in plain if f[-1] >= d], False)[:, 0]
        if among is not None:
            wide[:, 1:][~among] = -np.inf
        return wide, single

    def p_values(
        self, families: Sequence[Family], others: Sequence[Sequence[int]], pearson: bool
    ) -> Floats:
        """Test each family's child against each of its `others`, given the parents.

        Discrete variables have only discrete ancestors, so numbers are never needed to part two.
        """
        d = self._n_discrete
        tests = [(f, w) for f, own in zip(families, others, strict=True) for w in own]
        found = np.zeros(len(tests))
        counted = [place for place, (f, w) in enumerate(tests) if max(*f, w) < d]
        if self._discrete and counted:
            own = [tests[place] for place in counted]
            found[counted] = self._discrete.p_values(
                [f for f, _ in own], [[w] for _, w in own], pearson
            )
        places = [place for place, (f, w) in enumerate(tests) if max(f[-1], w) >= d]
        pairs = (tests[place] for place in places)
        sides = [(f[:-1], min(f[-1], w), max(f[-1], w)) for f, w in pairs]
        if places:
            pool = None if self._data.has_gaps else self._pool(False)
            found[places] = f_tests(self._data, sides, pool).p_value
        return found

    def _pool(self, is_bayesian: bool) -> MomentPool:
        if is_bayesian not in self._pools or self._pools[is_bayesian].scatter.size > _NUMBERS_KEPT:
            self._pools[is_bayesian] = MomentPool(self._data, is_bayesian)
        return self._pools[is_bayesian]

    def _n_separate(self, family: Family) -> int:
        """Return the parameters of a regression for each combination."""
        return self.entries(family) * (
            1 + len(family) - bisect_left(family, self._n_discrete, hi=len(family) - 1)
        )

    def _regressed(self, rule: ScoreRule, families: Sequence[Family], extended: bool) -> Floats:
        """Return each family's score and, if `extended`, that with each further parent."""
        d, width = self._n_discrete, 1 + extended * len(self.sizes)
        if len(families) > (step := 1 + _NUMBERS_AT_ONCE // (8 * max(width, 8))):
            parts = (families[first : first + step] for first in range(0, len(families), step))
            return np.vstack([self._regressed(rule, part, extended) for part in parts])
        found = np.full((len(families), width), -np.inf)
        found[:, np.r_[0, 1 + d : width]] = self._separate(rule, families, extended)
        if extended and d:
            room = self._room / np.array([*map(self._n_separate, families)]).reshape(-1, 1)
            fitting = np.argwhere(self._data.sizes <= room).tolist()
            places = [(row, v) for row, v in fitting if v not in families[row]]
            larger = [(*sorted((*families[row][:-1], v)), families[row][-1]) for row, v in places]
            rows, columns = np.array(places, int).reshape(-1, 2).T
            found[rows, 1 + columns] = self._separate(rule, larger, False)[:, 0]
        if self._additive and families:
            found = np.maximum(found, self._additive.scores(families, rule.penalty, extended))
        found[:, 0] = np.maximum(found[:, 0], _HOPELESS)
        return found

    @property
    def _room(self) -> float:
        """The most parameters that separate regressions are tried with."""
        return self.total_weight / (_ROWS_FOR_A_PARAMETER if self._additive else 1)

    def _separate(self, rule: ScoreRule, families: Sequence[Family], extended: bool) -> Floats:
        """Score a regression for each combination and, if `extended`, with each further number."""
        scores = np.full((len(families), 1 + extended * len(self._least_variance)), -np.inf)
        sizes = np.array([*map(self._n_separate, families)])
        if not len(tried := np.flatnonzero(sizes <= self._room)):
            return scores
        pool = self._pool(rule.is_bayesian)
        rows, owner, starts, members, lengths = pool.laid_out([families[f] for f in tried.tolist()])
        found, count = residuals(pool.scatter, rows, members[owner], extended), pool.count[rows]
        n_parents = lengths[:, None] - 1.0 + (np.arange(scores.shape[1]) > 0)
        n_parameters = (sizes[tried] / (lengths + 1))[:, None] * (n_parents + 2)
        if rule.is_bayesian:
            fits = bge_scores(found, count, n_parents[owner], starts)
        else:
            least = self._least_variance[members[owner, -1]]
            fits = likelihood_scores(found.squares, count, n_parents[owner], starts, least)
        scores[tried] = np.where(
            n_parameters <= self._room, fits - rule.penalty * n_parameters, -np.inf
        )
        return scores
