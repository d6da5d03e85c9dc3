"""The doubly robust correction of an adjustment (Robins, Rotnitzky and Zhao, 1994).

To the plug-in estimate at each level it adds the mean residual of the rows that got that level,
each weighted by the inverse of its chance of getting it. The sum is right in large samples if
either the outcome's model or the treatment's is.
"""

from collections.abc import Mapping

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.effects.local_models import LocalModels
from sepset.graph.causal.estimand import Estimand


def doubly_robust_correction(
    estimand: Estimand, models: LocalModels, levels: Ints, given: Mapping[str, int]
) -> Floats:
    """Return what to add to a plug-in estimate. `levels` are cells of the treatment."""
    cases, covariates = models.cases, [*estimand.adjusted, *given]
    responses = models.chain(estimand.outcome, [*estimand.treatment, *covariates])
    if n_outcomes := cases.n_cells(estimand.outcome):
        values = {name: column[None] for name, column in cases.columns.items()}
        values |= cases.states_of(estimand.outcome, np.arange(n_outcomes)[:, None])
        fitted = np.exp(sum(model.log_density(values) for model in responses))
    else:
        fitted = responses[0].predictions()
    residuals = cases.responses(estimand.outcome) - fitted
    chances = np.exp(sum(m.log_density() for m in models.chain(estimand.treatment, covariates)))
    weights = models.weights * cases.matching(given)
    arms = cases.cells(estimand.treatment, cases.columns)
    n_arms = cases.n_cells(estimand.treatment)
    shares = np.bincount(arms, weights, n_arms) / weights.sum()
    weights = weights / np.maximum(chances, shares[arms] * _least_chance(weights.sum())).clip(
        1e-300
    )
    sums = np.array([np.bincount(arms, weights * own, n_arms) for own in residuals])
    return np.asarray((sums / np.bincount(arms, weights, n_arms).clip(1e-300)).T[levels])


def _least_chance(n_rows: float) -> float:
    """As a multiple of the level's share. For two equal arms it is Gruber and others' (2022)."""
    n_rows = max(n_rows, 30)
    return float(10 / (np.sqrt(n_rows) * np.log(n_rows)))


def borrow_terms(estimand: Estimand, models: LocalModels, given: Mapping[str, int]) -> None:
    """For a dose, give the outcome's model the terms of the dose's too.

    A straight line's slope is then right if either model is (Robins, Mark and Newey, 1992).
    """
    covariates = [*estimand.adjusted, *given]
    [dose] = models.chain(estimand.treatment, covariates)
    for model in models.chain(estimand.outcome, [*estimand.treatment, *covariates]):
        terms = [*dict.fromkeys([*model.form.terms, *dose.form.terms])]
        models.made(model.form._replace(terms=terms))
