"""Finding the strata that never get some level of the treatment, where an estimate is a guess."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sepset.effects.cases import Cases
from sepset.effects.local_models import LocalModels
from sepset.graph.causal.estimand import Estimand
from sepset.graph.causal.formulas import probabilities_in

Naming = Callable[[Mapping[str, int]], str]  # writes some variables' states

_ROWS_EXPECTED = 5  # in a cell of a sparse table, for its being empty to mean something
_RARE, _RARER_THAN_USUAL, _MANY_ROWS = 0.01, 0.1, 0.02


class Unsupported(NamedTuple):
    """A level of the treatment, and a stratum of so many rows that lacks it."""

    treatment: str
    stratum: str
    rows: float


def unsupported(
    estimand: Estimand, models: LocalModels, given: Mapping[str, int], naming: Naming
) -> list[Unsupported]:
    """Return them, the largest stratum first."""
    shown, treatment = models.shown, estimand.treatment
    rows = shown.take(np.flatnonzero(shown.matching(given)))
    found = [*_empty_cells(rows, treatment, [], True)]
    for factor in probabilities_in(estimand._formula):
        if not factor.variables.isdisjoint(treatment):
            labels = sorted(v for v in factor.given.difference(treatment, given) if shown.sizes[v])
            for name in labels:
                found += _empty_cells(rows, treatment, [name], True)
            if len(labels) > 1:
                is_dense = models.fills_table(treatment, sorted(factor.given.difference(treatment)))
                found += _empty_cells(rows, treatment, labels, is_dense)
    firsts: dict[tuple[int, frozenset[tuple[str, int]]], float] = {}
    for level, stratum, weight in found:  # not those that a wider stratum already tells of
        wider = [frozenset(), *(frozenset([pair]) for pair in stratum.items())]
        if not any((level, each) in firsts for each in wider):
            firsts[level, frozenset(stratum.items())] = weight

    def named(level: int) -> str:
        states = shown.states_of(treatment, np.array(level))
        return naming({name: int(states[name]) for name in treatment})

    told = [
        Unsupported(named(level), naming(dict(sorted(s))) or "all rows", w)
        for (level, s), w in firsts.items()
    ]
    if estimand.adjusted:
        known = {level for level, _ in firsts}
        told += [
            Unsupported(named(level), f"rows with a chance of it under {_RARE:.0%}", weight)
            for level, weight in _rarely_given(estimand, models, given)
            if level not in known
        ]
    return sorted(told, key=lambda each: -each.rows)


def _empty_cells(
    cases: Cases, treatment: Sequence[str], names: Sequence[str], is_dense: bool
) -> Iterator[tuple[int, dict[str, int], float]]:
    rows, n_levels = cases.showing([*treatment, *names]), cases.n_cells(treatment)
    firsts, place = rows.distinct(names)
    cells = place * n_levels + rows.cells(treatment, rows.columns)
    counts = np.bincount(cells, rows.weights, len(firsts) * n_levels).reshape(-1, n_levels)
    totals = counts.sum(axis=1)
    is_telling = is_dense or np.outer(totals, counts.sum(axis=0)) >= _ROWS_EXPECTED * counts.sum()
    for stratum, level in np.argwhere((counts == 0) & is_telling).tolist():
        yield level, {v: int(rows.columns[v][firsts[stratum]]) for v in names}, totals[stratum]


def _rarely_given(
    estimand: Estimand, models: LocalModels, given: Mapping[str, int]
) -> Iterator[tuple[int, float]]:
    """Numbers make no strata, so these go by the treatment's model."""
    cases, treatment = models.cases, estimand.treatment
    values = {name: column[None] for name, column in cases.columns.items()}
    values |= cases.states_of(treatment, np.arange(cases.n_cells(treatment))[:, None])
    chain = models.chain(treatment, [*estimand.adjusted, *given])
    chances = np.exp(sum(model.log_density(values) for model in chain))
    weights = cases.weights * cases.matching(given)
    for level, own in enumerate(np.broadcast_to(chances, (len(chances), len(cases)))):
        bar = min(_RARE, _RARER_THAN_USUAL * np.average(own, weights=weights))
        if (weight := weights[own < bar].sum()) >= _MANY_ROWS * weights.sum():
            yield level, float(weight)
