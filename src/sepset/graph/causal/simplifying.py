"""Summing and dividing formulas, with every simplification that the graph's independences allow.

The rules are that a distribution sums to 1, the chain rule, and that a sum need only cover the
factors that mention its variables. The result is short, but not always the shortest.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sepset.graph.causal.formulas import (
    Factor,
    Formula,
    Probability,
    Sum,
    factors_of,
    free_variables,
    inverse,
    probability,
    product,
    sum_of,
)
from sepset.graph.causal.projection import Projection
from sepset.graph.d_separation import d_separated, requisite

Powers = list[tuple[Factor, int]]


@dataclass(frozen=True)
class Algebra:
    """The operations on formulas that hold for one graph."""

    graph: Projection

    def summed(self, formula: Formula, names: Iterable[str]) -> Formula:
        """Return the sum over some variables, each of which the formula must mention."""
        left = set(names)
        formula = _opened(formula, left)
        while left and (shorter := self._one_pass(formula, left)) != formula:
            formula = shorter
        parts = []
        for group in _linked(factors_of(formula), left):
            over = left & free_variables(group)
            joint = self.joined(group) if over else None
            if joint and over <= joint.head:
                parts.append(self._pruned(joint.head - over, joint.given))
            else:
                parts.append(sum_of(over, frozenset(group)))
        return product(*parts)

    def divided(self, top: Formula, bottom: Formula) -> Formula:
        """Return the ratio, in which P(a, b | c) / P(b | c) is P(a | b, c)."""
        ratio = product(top, inverse(bottom))
        above = self.joined([pair for pair in ratio if pair[1] > 0])
        below = above and self.joined([(factor, -power) for factor, power in ratio if power < 0])
        if above and below and below.head < above.head:
            given = above.given | below.head
            if self._same(below, above.given):
                return self._pruned(above.head - below.head, given)
        return ratio

    def joined(self, factors: Powers) -> Probability | None:
        """Return the one probability that some factors multiply to, if the chain rule gives one."""
        parts = [f for f, power in factors if isinstance(f, Probability) and power == 1]
        if not parts or len(parts) < len(factors):
            return None
        head = frozenset[str]().union(*(part.head for part in parts))
        earlier = given = free_variables(factors) - head
        for part in sorted(
            parts, key=lambda part: max(map(self.graph.rank.__getitem__, part.head))
        ):
            if part.head & earlier or not self._same(part, earlier):
                return None
            earlier |= part.head
        return Probability(head, given)

    def _same(self, part: Probability, given: frozenset[str]) -> bool:
        """Whether it stays the same under this wider condition."""
        more = given - part.given
        return part.given <= given and (
            not more or d_separated(self.graph.dag, part.head, more, part.given)
        )

    def _pruned(self, head: frozenset[str], given: frozenset[str]) -> Formula:
        return probability(head, requisite(self.graph.dag, head, set(given)))

    def _one_pass(self, formula: Formula, left: set[str]) -> Formula:
        """Sum out each variable that leaves one probability, of no more variables than before."""
        for name in reversed(self.graph.in_order(left)):
            own = [pair for pair in formula if name in pair[0].variables]
            widths = [len(factor.head) for factor, _ in own if isinstance(factor, Probability)]
            is_narrow = len(widths) == len(own) and sum(widths) - 1 <= max(widths)
            if is_narrow and (joint := self.joined(own)) and name in joint.head:
                rest = probability(joint.head - {name}, joint.given)
                formula = product(formula.difference(own), rest)
                left.remove(name)
        return formula


def _opened(formula: Formula, left: set[str]) -> Formula:
    """Merge inner sums into that over `left`, which gains their variables, where none clashes."""
    for factor, power in factors_of(formula):
        if isinstance(factor, Sum) and power == 1 and factor.variables & left:
            rest = formula - {(factor, power)}
            if factor.over.isdisjoint(free_variables(rest)):
                formula = product(rest, factor.body)
                left |= factor.over
    return formula


def _linked(factors: Powers, names: Collection[str]) -> list[Powers]:
    """Group the factors that are connected through these variables."""
    groups: list[tuple[set[str], Powers]] = []
    for pair in factors:
        shared, members = set(pair[0].variables.intersection(names)), [pair]
        for group in [group for group in groups if group[0] & shared]:
            groups.remove(group)
            shared |= group[0]
            members += group[1]
        groups.append((shared, members))
    return [members for _, members in groups]
