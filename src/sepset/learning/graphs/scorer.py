"""Cached scores of families, and of the extensions that the constraints allow."""

from collections.abc import Sequence

import numpy as np

from sepset.compiling import Floats
from sepset.learning.counting.counter import Counter, Family
from sepset.learning.counting.rules import Score
from sepset.learning.graphs.constraints import MAX_TABLE_ENTRIES, Constraints

_ROUNDING = 1e-10  # of the total weight


class Scorer:
    def __init__(self, counter: Counter, score: Score, constraints: Constraints) -> None:
        self.counter, self.constraints, self.rule = counter, constraints, counter.rule(score)
        self.n = len(counter.sizes)
        self.least_gain = _ROUNDING * counter.total_weight
        self._known: dict[Family, float] = {}
        self._sizes = np.array(counter.sizes)

    def scores(self, families: Sequence[Family]) -> list[float]:
        if new := [family for family in dict.fromkeys(families) if family not in self._known]:
            found = self.counter.scores(self.rule, new, extend=False)
            self._known.update(zip(new, found[:, 0].tolist(), strict=True))
        return [self._known[family] for family in families]

    def extensions(self, families: Sequence[Family]) -> tuple[Floats, Floats]:
        """Each family's score, and families × variables: that with one more parent, or -inf."""
        found = self.counter.scores(self.rule, families, extend=True)
        own, extended = found[:, 0], found[:, 1:]
        self._known.update(zip(families, own.tolist(), strict=True))
        most = self.constraints.max_parents
        room = [MAX_TABLE_ENTRIES // self.counter.entries(f) * (len(f) <= most) for f in families]
        is_open = self.constraints.allowed[[family[-1] for family in families]]
        is_open &= self._sizes <= np.array(room)[:, None]
        rows = [row for row, family in enumerate(families) for _ in family]
        is_open[rows, [v for family in families for v in family]] = False
        return own, np.where(is_open, extended, -np.inf)

    def smaller(self, family: Family) -> dict[int, Family]:
        """The family without each parent that it may lose."""
        required = self.constraints.required[family[-1]]
        return {v: without(family, v) for v in family[:-1] if v not in required}


def with_parent(family: Family, parent: int) -> Family:
    return (*sorted((*family[:-1], parent)), family[-1])


def without(family: Family, parent: int) -> Family:
    return tuple(v for v in family if v != parent)


def families_of(graph: Sequence[tuple[int, ...]]) -> list[Family]:
    return [(*parents, child) for child, parents in enumerate(graph)]
