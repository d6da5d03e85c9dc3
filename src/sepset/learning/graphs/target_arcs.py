"""More arcs around the targets.

A score keeps an arc only if it pays for a whole table. So it drops the many weak predictors that
together predict well. Here they come back, to be fitted with few parameters each.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from sepset.compiling import Floats
from sepset.learning.continuous.additive_scores import AdditiveScorer
from sepset.learning.continuous.counter import MixedCounter
from sepset.learning.continuous.statistics import straightened
from sepset.learning.counting.in_parts import counter_for
from sepset.learning.graphs.constraints import Constraints, Parents
from sepset.learning.graphs.scorer import families_of
from sepset.learning.graphs.tractability import Tractability
from sepset.tables.dataset import Dataset

_MOST_ENTRIES = 2**12  # no added arc grows a table beyond this
_MOST_COMBINATIONS = 2**14  # likewise, for the discrete parents of a continuous target
_MOST_NUMBERS = 2**20  # in all its regressions
_LEAST_GAIN = 0.25  # nats for each parameter of a continuous target, half of what chance gives
_ROWS_FOR_SELECTING = 10  # for each candidate parent; with fewer, the chosen would fit by chance
_ROWS_FOR_A_CHOSEN_PARENT = 25  # in such a table
_ENOUGH_PARENTS = 6  # a number that may have fewer is better predicted with children too


def oriented(constraints: Constraints, data: Dataset, targets: Sequence[int]) -> Constraints:
    """Return the constraints under which a continuous target is a child, wherever it may be."""
    allowed, others = constraints.allowed.copy(), np.ones(len(constraints.allowed), bool)
    others[list(targets)] = False
    for v in targets:
        has_room = constraints.max_parents >= min(_ENOUGH_PARENTS, allowed[v].sum())
        if v >= len(data.names) and has_room:
            allowed[others & allowed[v], v] = False
    return replace(constraints, allowed=allowed)


def cautious(constraints: Constraints, data: Dataset, targets: Sequence[int]) -> Constraints:
    """Return the search's constraints, which are tighter if many numbers have few rows.

    Regressions chosen there fit by chance, and their small sds make a label far too sure. So they
    get few parents, and a label's arcs to them are left to be added later, with shrunken effects.
    """
    d, rows = len(data.names), data.total_weight
    if rows >= _ROWS_FOR_SELECTING * len(data.schema.continuous):
        return constraints
    allowed = constraints.allowed.copy()
    for label in (v for v in targets if v < d):
        allowed[d:, label] = [label in parents for parents in constraints.required[d:]]
    most = max(1, int(rows / _ROWS_FOR_A_CHOSEN_PARENT))
    return replace(constraints, allowed=allowed, max_parents=min(most, constraints.max_parents))


def with_target_arcs(
    graph: Parents,
    data: Dataset,
    targets: Sequence[int],
    constraints: Constraints,
    limits: Tractability,
) -> Parents:
    """Join each target to the other variables, the most telling first. `data` has no gaps."""
    growth, d = _Growth(graph, data.schema.node_sizes.tolist(), constraints), len(data.names)
    if numbers := [v for v in targets if v >= d]:
        least = np.array([data.schema.numbers[n].least_variance for n in data.schema.continuous])
        scorer = AdditiveScorer(data.map(straightened), least)
        for target in numbers:
            if _ROWS_FOR_SELECTING * constraints.allowed[target].sum() <= data.total_weight:
                _select_forward(growth, scorer, target)
            else:
                for v, gain in _ranked(scorer, (target,)):
                    growth.add(v, target, gain, _MOST_COMBINATIONS)
    if labels := [v for v in targets if v < d]:
        gains = _gains(graph, data, labels)
        for place in np.argsort(-gains, axis=None, kind="stable").tolist():
            target, other = labels[place // len(graph)], place % len(graph)
            if other not in numbers and not growth.add(target, other, gains.flat[place]):
                growth.add(other, target, gains.flat[place])
    return limits.thinned(growth.graph, growth.losses)[0]


class _Growth:
    """A graph that gains arcs within the constraints, and remembers what each was worth."""

    def __init__(self, graph: Parents, sizes: list[int], constraints: Constraints) -> None:
        self.graph, self._sizes, self._constraints = list(graph), sizes, constraints
        self._gains: dict[tuple[int, int], float] = {}

    def add(self, parent: int, child: int, gain: float, most: int = _MOST_ENTRIES) -> bool:
        """Add an arc if it may be added, and say whether it was."""
        parents = tuple(sorted({*self.graph[child], parent}))
        if (
            parent in self.graph[child]
            or not self._constraints.allowed[child, parent]
            or len(parents) > self._constraints.max_parents
            or self._sizes[child] * prod(self._sizes[v] for v in parents) > most
            or len(parents) * prod(self._sizes[v] for v in parents) > _MOST_NUMBERS
            or child in self._ancestors(parent)
        ):
            return False
        self.graph[child], self._gains[parent, child] = parents, gain
        return True

    def losses(self, families: list[tuple[int, ...]]) -> dict[tuple[int, int], float]:
        return {arc: gain for arc, gain in self._gains.items() if arc[0] in families[arc[1]]}

    def _ancestors(self, v: int) -> set[int]:
        found, waiting = set[int](), [v]
        while waiting:
            new = set(self.graph[waiting.pop()]) - found
            found |= new
            waiting += new
        return found


def _select_forward(growth: _Growth, scorer: AdditiveScorer, target: int) -> None:
    is_growing = True
    while is_growing:
        ranked = _ranked(scorer, (*growth.graph[target], target))
        is_growing = any(
            growth.add(v, target, gain, _MOST_COMBINATIONS) for v, gain in ranked if gain > 0
        )


def _ranked(scorer: AdditiveScorer, family: tuple[int, ...]) -> list[tuple[int, float]]:
    """Return each possible further parent with its gain, the best first."""
    own, *extended = scorer.scores([family], _LEAST_GAIN, True)[0].tolist()
    gains = [(v, round(score - own, 6)) for v, score in enumerate(extended) if score > -np.inf]
    return sorted(gains, key=lambda pair: -pair[1])


def _gains(graph: Parents, data: Dataset, labels: Sequence[int]) -> Floats:
    """Return labels × variables: what each adds to the other's AIC, alone or beside its parents."""
    n = len(graph)
    counter = (
        MixedCounter(data, 2 * n, True) if data.schema.continuous else counter_for(data, 2 * n)
    )
    given = [*families_of(graph), *((v,) for v in range(n))]
    scores, _ = counter.scores(counter.rule("aic"), given, [])
    gains = scores[:, 1 + np.array(labels)] - scores[:, :1]
    return np.asarray(np.maximum(gains[:n], gains[n:]).T.round(6))
