"""Cached scores of families, and of the extensions that the constraints allow."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import Floats
from sepset.compiling.sets import pack
from sepset.learning.continuous.counter import MixedCounter
from sepset.learning.counting.counter import Family, FamilyCounter
from sepset.learning.counting.scores import ScoreRule
from sepset.learning.experiments.counter import ExperimentalCounter
from sepset.learning.graphs.constraints import MAX_TABLE_ENTRIES, Constraints

Counter = FamilyCounter | MixedCounter | ExperimentalCounter

_ROUNDING = 1e-10  # of the total weight


class Scorer:
    """A score under some constraints, which remembers each family that it has scored."""

    def __init__(self, counter: Counter, rule: ScoreRule, constraints: Constraints) -> None:
        self.counter, self.constraints, self.rule = counter, constraints, rule
        self.n = len(counter.sizes)
        self.least_gain = _ROUNDING * counter.total_weight
        self._known: dict[Family, float] = {}
        # By child: the last family that was counted against every variable, and its extensions.
        self._latest: list[Family] = [()] * self.n
        self._latest_extended = np.empty((self.n, self.n))
        self._sizes = np.array(counter.sizes, float)

    def scores(self, families: Sequence[Family]) -> list[float]:
        if new := self._unknown(families):
            _, found = self.counter.scores(self.rule, (), new)
            self._known.update(zip(new, found.tolist(), strict=True))
        return [self._known[family] for family in families]

    def extensions(
        self,
        families: Sequence[Family],
        soon_needed: Sequence[Family] = (),
        among: NDArray[np.bool_] | None = None,
    ) -> tuple[Floats, Floats]:
        """Each family's score, and families × variables: that with one more parent, or -inf.

        The scores of `soon_needed` are counted in the same batch. `among` is families × variables,
        and limits the extensions further than the constraints do.
        """
        if among is not None:
            return self._counted(families, soon_needed, among)
        new = [row for row, family in enumerate(families) if self._latest[family[-1]] != family]
        if len(new) == len(families):
            found = self._counted(families, soon_needed, None)[1]
        else:
            found = self._latest_extended[[family[-1] for family in families]]
            if new:
                found[new] = self._counted([families[row] for row in new], soon_needed, None)[1]
        for child, row in {family[-1]: row for row, family in enumerate(families)}.items():
            self._latest[child], self._latest_extended[child] = families[row], found[row]
        return np.array(self.scores(families)), found

    def _counted(
        self,
        families: Sequence[Family],
        soon_needed: Sequence[Family],
        among: NDArray[np.bool_] | None,
    ) -> tuple[Floats, Floats]:
        is_open = self.constraints.allowed[[family[-1] for family in families]]
        if among is not None:
            is_open &= among
        members, most = pack(families), self.constraints.max_parents
        lengths = members.start[1:] - members.start[:-1]
        is_open[np.arange(len(families)).repeat(lengths), members.members] = False
        entries = np.multiply.reduceat(self._sizes[members.members], members.start[:-1])
        is_open &= self._sizes <= np.where(lengths <= most, MAX_TABLE_ENTRIES / entries, 0)[:, None]
        new = self._unknown(soon_needed)
        found, plain = self.counter.scores(self.rule, families, new, is_open)
        own, extended = found[:, 0], found[:, 1:]
        self._known.update(zip([*families, *new], own.tolist() + plain.tolist(), strict=True))
        return own, extended

    def smaller(self, family: Family) -> dict[int, Family]:
        """The family without each parent that it may lose."""
        required = self.constraints.required[family[-1]]
        parents = enumerate(family[:-1])
        return {v: family[:at] + family[at + 1 :] for at, v in parents if v not in required}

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
