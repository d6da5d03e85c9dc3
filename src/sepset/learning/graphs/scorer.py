"""Cached scores of families, and of the extensions that the constraints allow."""

from collections.abc import Sequence

import numpy as np

from sepset.compiling import Floats
from sepset.learning.continuous.counter import MixedCounter
from sepset.learning.counting.counter import Family, FamilyCounter
from sepset.learning.counting.scores import Score
from sepset.learning.experiments.counter import ExperimentalCounter
from sepset.learning.graphs.constraints import MAX_TABLE_ENTRIES, Constraints

Counter = FamilyCounter | MixedCounter | ExperimentalCounter

_ROUNDING = 1e-10  # of the total weight


class Scorer:
    """A score under some constraints, which remembers each family that it has scored."""

    def __init__(self, counter: Counter, score: Score, constraints: Constraints) -> None:
        self.counter, self.constraints, self.rule = counter, constraints, counter.rule(score)
        self.n = len(counter.sizes)
        self.least_gain = _ROUNDING * counter.total_weight
        self._known: dict[Family, float] = {}
        self._sizes, self._largest = np.array(counter.sizes), max(counter.sizes)

    def scores(self, families: Sequence[Family]) -> list[float]:
        if new := self._unknown(families):
            _, found = self.counter.scores(self.rule, (), new)
            self._known.update(zip(new, found.tolist(), strict=True))
        return [self._known[family] for family in families]

    def extensions(
        self, families: Sequence[Family], soon_needed: Sequence[Family] = ()
    ) -> tuple[Floats, Floats]:
        """Each family's score, and families × variables: that with one more parent, or -inf.

        The scores of `soon_needed` are counted in the same batch.
        """
        found, plain = self.counter.scores(self.rule, families, new := self._unknown(soon_needed))
        own, extended = found[:, 0], found[:, 1:]
        self._known.update(zip([*families, *new], own.tolist() + plain.tolist(), strict=True))
        allowed, most = self.constraints.allowed, self.constraints.max_parents
        for family, scores in zip(families, extended, strict=True):
            room = MAX_TABLE_ENTRIES // self.counter.entries(family) if len(family) <= most else 0
            scores[~allowed[family[-1]]] = -np.inf
            if room < self._largest:
                scores[self._sizes > room] = -np.inf
            for v in family:
                scores[v] = -np.inf
        return own, extended

    def smaller(self, family: Family) -> dict[int, Family]:
        """The family without each parent that it may lose."""
        required = self.constraints.required[family[-1]]
        return {v: without(family, v) for v in family[:-1] if v not in required}

    def losses(self, families: Sequence[Family]) -> dict[tuple[int, int], float]:
        """What the score would lose with each (parent, child) that is not required."""
        arcs = [(v, f, less) for f in families for v, less in self.smaller(f).items()]
        before, after = self.scores([arc[1] for arc in arcs]), self.scores([arc[2] for arc in arcs])
        return {(v, f[-1]): a - b for (v, f, _), a, b in zip(arcs, before, after, strict=True)}

    def _unknown(self, families: Sequence[Family]) -> list[Family]:
        return [family for family in dict.fromkeys(families) if family not in self._known]


def with_parent(family: Family, parent: int) -> Family:
    return (*sorted((*family[:-1], parent)), family[-1])


def without(family: Family, parent: int) -> Family:
    return tuple(v for v in family if v != parent)


def families_of(graph: Sequence[tuple[int, ...]]) -> list[Family]:
    return [(*parents, child) for child, parents in enumerate(graph)]
