"""Formulas in the observed distribution: products of probabilities and of sums, with powers.

A ratio is a negative power, so equal factors cancel by themselves. A sum binds its variables, which
hides any of the same name outside it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Probability:
    """P(head | given)."""

    head: frozenset[str]
    given: frozenset[str]

    @property
    def variables(self) -> frozenset[str]:
        return self.head | self.given

    @property
    def key(self) -> tuple[Any, ...]:
        """Something to sort by that does not depend on hashes."""
        return 0, sorted(self.head), sorted(self.given)


@dataclass(frozen=True)
class Sum:
    """The sum of `body` over all the values of some variables. The other `variables` are free."""

    over: frozenset[str]
    body: "Formula"
    variables: frozenset[str] = field(compare=False)
    key: tuple[Any, ...] = field(compare=False)


Factor = Probability | Sum
Formula = frozenset[tuple[Factor, int]]  # each factor with its power


def probability(head: Iterable[str], given: Iterable[str] = ()) -> Formula:
    names = frozenset(head)
    return frozenset([(Probability(names, frozenset(given)), 1)] if names else [])


def sum_of(over: Iterable[str], body: Formula) -> Formula:
    if not (names := frozenset(over)):
        return body
    key = (1, sorted(names), [(factor.key, power) for factor, power in factors_of(body)])
    return frozenset([(Sum(names, body, free_variables(body) - names, key), 1)])


def product(*formulas: Iterable[tuple[Factor, int]]) -> Formula:
    powers = Counter[Factor]()
    for formula in formulas:
        for factor, power in formula:
            powers[factor] += power
    return frozenset(pair for pair in powers.items() if pair[1])


def inverse(formula: Formula) -> Formula:
    return frozenset((factor, -power) for factor, power in formula)


def factors_of(formula: Iterable[tuple[Factor, int]]) -> list[tuple[Factor, int]]:
    """Return them in an order that is the same in every run."""
    return sorted(formula, key=lambda pair: pair[0].key)


def free_variables(formula: Iterable[tuple[Factor, int]]) -> frozenset[str]:
    return frozenset[str]().union(*(factor.variables for factor, _ in formula))


def probabilities_in(formula: Formula) -> Iterator[Probability]:
    """Yield each probability once, at any depth."""
    seen: set[Factor] = set()
    for body in (waiting := [formula]):
        for factor, _ in factors_of(body):
            if factor not in seen:
                seen.add(factor)
                if isinstance(factor, Sum):
                    waiting.append(factor.body)
                else:
                    yield factor
