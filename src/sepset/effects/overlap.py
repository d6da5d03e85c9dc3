"""Finding the strata that never get some level of the treatment, where an estimate is a guess."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sepset.effects.cases import Cases
from sepset.effects.local_models import LocalModels
from sepset.graph.causal.estimand import Estimand
from sepset.graph.causal.formulas import probabilities_in
from sepset.graph.causal.question import in_words

Naming = Callable[[Mapping[str, int]], str]  # writes some variables' states

_ROWS_EXPECTED = 5  # in a cell of a sparse table, for its being empty to mean something
_RARE, _RARER_THAN_USUAL, _MANY_ROWS = 0.01, 0.1, 0.02
_LEAST_FREE_SD = 0.1  # of a standardised dose, given its covariates


class Unsupported(NamedTuple):
    """A level of the treatment, and a stratum of so many rows that lacks it."""

    treatment: str
    stratum: str
    rows: float


def unsupported(
    estimand: Estimand, models: LocalModels, given: Mapping[str, int], naming: Naming
) -> list[Unsupported]:
    """Return the levels that some stratum lacks, the largest stratum first."""
    shown, treatment = models.shown, estimand.treatment
    rows, covariates = shown.subgroup(given), [*estimand.adjusted, *estimand.mediators]
    if not shown.n_cells(treatment):
        return [*_fixed_dose(treatment[0], covariates, models.apart(), given)]
    found, members = [*_empty_cells(rows, treatment, [], (), True)], set[str]()
    for factor in probabilities_in(estimand._formula):
        if not factor.variables.isdisjoint(treatment):
            members |= factor.variables
            labels = sorted(v for v in factor.given.difference(treatment, given) if shown.sizes[v])
            for name in labels:
                found += _empty_cells(rows, treatment, [name], factor.head, True)
            if len(labels) > 1:
                is_dense = models.fills_table(treatment, sorted(factor.given.difference(treatment)))
                found += _empty_cells(rows, treatment, labels, factor.head, is_dense)
    firsts: dict[tuple[int, frozenset[tuple[str, int]]], float] = {}
    for level, stratum, weight in found:  # not those that a wider stratum already tells of
        wider = [frozenset(), *(frozenset([pair]) for pair in stratum.items())]
        if not any((level, each) in firsts for each in wider):
            firsts[level, frozenset(stratum.items())] = weight

    def named(level: int) -> str:
        states = shown.states_of(treatment, np.array(level))
        return naming({name: int(states[name]) for name in treatment})

    told = [
        Unsupported(named(level), naming(dict(sorted(s)) or given) or "all rows", w)
        for (level, s), w in firsts.items()
    ]
    known = {level for level, _ in firsts}
    for name in sorted(members.difference(treatment)):
        for level, _, weight in _empty_cells(rows.showing([name]), treatment, [], (), True):
            if level not in known:
                told.append(Unsupported(named(level), f"rows that show {name}", weight))
    if covariates and not models.fills_table(treatment, [*covariates, *given]):
        told += [
            Unsupported(named(level), f"rows with a chance of it under {_RARE:.0%}", weight)
            for level, weight in _rarely_given(treatment, covariates, models.apart(), given)
            if level not in known
        ]
    return sorted(told, key=lambda each: -each.rows)


def _empty_cells(
    cases: Cases,
    treatment: Sequence[str],
    names: Sequence[str],
    heads: Iterable[str],
    is_dense: bool,
) -> Iterator[tuple[int, dict[str, int], float]]:
    """Yield each level, stratum of `names` and its rows, where no row shows the `heads`."""
    rows, n_levels = cases.showing([*treatment, *names]), cases.n_cells(treatment)
    firsts, place = rows.distinct(names)
    cells = place * n_levels + rows.cells(treatment, rows.columns)
    counts, useful = (
        np.bincount(cells, weights, len(firsts) * n_levels).reshape(-1, n_levels)
        for weights in (rows.weights, rows.weights * rows.shows(heads))
    )
    totals = counts.sum(axis=1)
    is_telling = is_dense or np.outer(totals, counts.sum(axis=0)) >= _ROWS_EXPECTED * counts.sum()
    for stratum, level in np.argwhere((useful == 0) & is_telling).tolist():
        yield level, {v: int(rows.columns[v][firsts[stratum]]) for v in names}, totals[stratum]


def _fixed_dose(
    name: str, covariates: Sequence[str], models: LocalModels, given: Mapping[str, int]
) -> Iterator[Unsupported]:
    """Where the covariates all but settle a dose, its effect cannot be told from theirs."""
    if covariates and models.of(name, [*covariates, *given]).sds.max() < _LEAST_FREE_SD:
        rows = float(models.shown.subgroup(given).weights.sum())
        yield Unsupported(f"different {name}", f"rows of equal {in_words(covariates)}", rows)


def _rarely_given(
    treatment: Sequence[str],
    covariates: Sequence[str],
    models: LocalModels,
    given: Mapping[str, int],
) -> Iterator[tuple[int, float]]:
    """Numbers make no strata, so these go by the treatment's model."""
    cases = models.cases
    values = {name: column[None] for name, column in cases.columns.items()}
    values |= cases.states_of(treatment, np.arange(cases.n_cells(treatment))[:, None])
    chain = models.chain(treatment, [*covariates, *given])
    chances = np.exp(sum(model.log_density(values) for model in chain))
    weights = cases.weights * cases.matching(given)
    for level, own in enumerate(np.broadcast_to(chances, (len(chances), len(cases)))):
        bar = min(_RARE, _RARER_THAN_USUAL * np.average(own, weights=weights))
        if (weight := weights[own < bar].sum()) >= _MANY_ROWS * weights.sum():
            yield level, float(weight)
