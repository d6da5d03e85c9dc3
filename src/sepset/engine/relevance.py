"""Which factors can matter to one question."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sepset.compiling import Floats
from sepset.engine.factors import Factors


def under_evidence(factors: Factors, factor: int, observed: Mapping[int, int]) -> Floats:
    """A factor's table with each observed variable's axis cut down to its state."""
    return factors.tables[factor][index_under(factors.scopes[factor], observed)]


def index_under(scope: Iterable[int], observed: Mapping[int, int]) -> tuple[slice, ...]:
    return tuple(
        slice(observed[v], observed[v] + 1) if v in observed else slice(None) for v in scope
    )


def with_ancestors(factors: Factors, seeds: Iterable[int]) -> set[int]:
    """These factors, and the tables of all their variables and of those variables' ancestors.

    Any other table belongs to a barren variable, and sums to 1.
    """
    found = set(seeds)
    waiting = list(found)
    while waiting:
        for v in factors.scopes[waiting.pop()]:
            if v not in found:
                found.add(v)
                waiting.append(v)
    return found


def evidence_factors(factors: Factors, observed: Collection[int]) -> set[int]:
    """The observed variables' own tables, and all further weights."""
    return {*observed, *range(len(factors.sizes), len(factors.scopes))}


def for_posteriors(
    factors: Factors, observed: Mapping[int, int], targets: Iterable[int]
) -> set[int]:
    """The factors that shape the posteriors of the factors `targets`, or could forbid the evidence.

    Factors that the evidence separates from the targets only multiply the answer by a constant. It
    is enough to know that the constant is not zero, and only factors with a zero can make it so.
    """
    targets = list(targets)
    findings = evidence_factors(factors, observed)
    ancestral = with_ancestors(factors, [*targets, *findings])
    connected = connected_to(factors, ancestral, observed, targets)

    def has_zero(factor: int) -> bool:
        return not under_evidence(factors, factor, observed).all()

    suspects = with_ancestors(factors, filter(has_zero, findings - connected))
    return connected | set(filter(has_zero, suspects - connected))


def connected_to(
    factors: Factors, among: set[int], observed: Collection[int], seeds: list[int]
) -> set[int]:
    holders = defaultdict(list)
    for factor in among:
        for v in factors.scopes[factor]:
            if v not in observed:
                holders[v].append(factor)
    found, waiting = set(seeds), list(seeds)
    while waiting:
        for v in factors.scopes[waiting.pop()]:
            reached = [factor for factor in holders.pop(v, ()) if factor not in found]
            found.update(reached)
            waiting += reached
    return found
