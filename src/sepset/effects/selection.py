"""Choosing a regression's terms: every parent, and the curves and interactions that the rows show.

They are added one at a time, the strongest by a score test first, while one passes it.
"""

from collections.abc import Collection, Sequence
from itertools import accumulate, combinations, pairwise

import numpy as np
from scipy.special import chdtri

from sepset.compiling import Floats
from sepset.effects.cases import Cases
from sepset.effects.regressions import Regression, Spline, Term, design_of, width_of

_LEVEL = 0.01
_MOST_ADDED, _MOST_COLUMNS_TRIED, _MOST_ROWS, _MOST_STATES = 12, 500, 20_000, 4
_ROWS_FOR_A_COEFFICIENT = 10
_FEW_KNOTS = (0, 0.1, 0.35, 0.65, 0.9, 1)  # as quantiles
_MANY_KNOTS = (0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1)  # for a dose


def main_terms(parents: Sequence[str]) -> list[Term]:
    return [(), *((parent,) for parent in parents)]


def chosen_terms(
    head: str, parents: Sequence[str], cases: Cases, favoured: Collection[str]
) -> list[Term]:
    """Return a regression's terms, by forward selection.

    Where there are too many interactions to try, those of `favoured` variables come first.
    """
    if len(cases) > _MOST_ROWS:
        cases = cases.take(np.random.default_rng(0).choice(len(cases), _MOST_ROWS, replace=False))
    terms, candidates = main_terms(parents), _candidates(parents, cases, favoured)
    room = cases.weights.sum() / _ROWS_FOR_A_COEFFICIENT
    for _ in range(_MOST_ADDED):
        left = room - sum(width_of(term, cases) for term in terms)
        if not (tried := [t for t in candidates if t not in terms and width_of(t, cases) <= left]):
            break
        (model := Regression(head, terms, cases)).fit(cases.weights)
        if (evidence := _evidence(model, tried, cases)).max() <= 1:
            break
        terms = [*terms, tried[int(evidence.argmax())]]
    return terms


def _candidates(parents: Sequence[str], cases: Cases, favoured: Collection[str]) -> list[Term]:
    numbers = [name for name in parents if not cases.sizes[name]]
    curves: list[Term] = [(name, name) for name in numbers]
    for name in sorted(numbers, key=lambda name: name not in favoured):
        for shares in (_FEW_KNOTS, _MANY_KNOTS) if name in favoured else (_FEW_KNOTS,):
            knots = tuple(cases.quantiles(name, shares).tolist())
            curves += [(Spline(name, knots),)] if len(knots) > 2 else []
    pairs = sorted(combinations(parents, 2), key=lambda pair: set(pair).isdisjoint(favoured))
    found, room = [], _MOST_COLUMNS_TRIED + sum(width_of(term, cases) for term in curves)
    for term in (*curves, *pairs):
        if 0 < width_of(term, cases) <= room:
            found.append(term)
            room -= width_of(term, cases)
    return found


def _evidence(model: Regression, tried: Sequence[Term], cases: Cases) -> Floats:
    """Return each term's test statistic over its critical value. Each state is tested by itself."""
    column, fitted = cases.columns[model.head], model.on_rows()
    if size := cases.sizes[model.head]:
        commonest = np.argsort(-np.bincount(column, cases.weights, size), kind="stable")
        states = commonest[: 1 if size == 2 else _MOST_STATES]
        chances = np.exp(fitted[states])
        residuals, variances = np.equal.outer(states, column) - chances, chances * (1 - chances)
    else:
        residuals = column - fitted
        variances = np.full_like(fitted, np.average(residuals[0] ** 2, weights=cases.weights))
    variances, found = variances.clip(1e-9), np.zeros(len(tried))
    scales = np.sqrt(cases.weights * variances) if size else np.sqrt(cases.weights / variances)
    working = residuals / variances if size else residuals
    extra = design_of(tried, cases)
    spans = [*pairwise(accumulate((width_of(term, cases) for term in tried), initial=0))]
    for scale, residual in zip(scales, working, strict=True):
        known, new = model.design * scale, extra * scale
        sizes = np.einsum("ij,ij->i", new, new)
        new -= new @ known.T @ np.linalg.pinv(known @ known.T, hermitian=True) @ known
        slopes = new @ (residual * scale)
        for place, (begin, end) in enumerate(spans):
            values, vectors = np.linalg.eigh(new[begin:end] @ new[begin:end].T)
            if (is_new := values > 1e-8 * sizes[begin:end].max()).any():
                statistic = np.sum((slopes[begin:end] @ vectors[:, is_new]) ** 2 / values[is_new])
                found[place] = max(
                    found[place], statistic / chdtri(is_new.sum(), _LEVEL / len(scales))
                )
    return found
