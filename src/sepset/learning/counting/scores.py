"""The scores, as one formula: Σ term(cell) − Σ term(parent combination) − penalty × parameters.

For the likelihood scores a count's term is n ln n. For the Bayesian ones it is
ln Γ(α + n) − ln Γ(α), with the pseudocount α of that cell or combination. Higher is better.

BIC charges ln(rows) / 2 for every parameter. That is too much for an arc into a large table, whose
G² by chance grows by only 1 for each, and by nothing for a cell that no row falls in. So the
"sparse" score charges that price once for each arc, a constant for each parameter that the rows
use, and little for the rest. Equivalent graphs still have equal scores.
"""

from math import inf, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from sepset.checks import one_of
from sepset.compiling import Floats, inner
from sepset.errors import InvalidArgument
from sepset.learning.priors import BDeu

Score = str | BDeu

SCORES = ("bic", "aic", "bdeu", "bge", "k2", "log-likelihood", "sparse")
_MAX_TABULATED = 2**21
_HALF_LOG_TWO_PI = log(2 * pi) / 2

# The sparse score's prices, in nats. With few rows, an empty cell may well be empty by chance.
_FOR_A_USED_CELL = 1.0
_FOR_ANY_CELL, _LEAST_FOR_ANY_CELL = 20.0, 0.5  # the first is divided by √rows
_BELOW_LOG_PAIRS = 1.0


class ScoreRule(NamedTuple):
    """A score as kernels see it: the constants of the formula above."""

    penalty: float  # for each parameter
    cell_penalty: float  # for each cell that holds a row, or in proportion for less
    arc_penalty: float
    surcharge: float  # the part of that which is against chance
    imaginary_rows: float  # for BDeu, and else 0
    is_k2: bool
    steps: float  # if not 0, every count is a whole number of steps of 1 / this
    terms: Floats  # by the number of steps

    @property
    def is_bayesian(self) -> bool:
        return self.is_k2 or self.imaginary_rows > 0


def score_name(score: Score) -> str:
    return f"bdeu({score.rows:g})" if isinstance(score, BDeu) else one_of("score", score, SCORES)


def check_score(score: Score, has_numbers: bool) -> None:
    """Under BGe, discrete variables are scored by BDeu."""
    name = score_name(score)
    if has_numbers and name.startswith(("bdeu", "k2", "sparse")):
        other = "'bic'" if name == "sparse" else "'bge'"
        raise InvalidArgument(f"{name} scores counts alone. With continuous columns use {other}.")


def rule_for(score: Score, total_weight: float, grain: float = inf) -> ScoreRule:
    """If every weight is a whole number of 1 / `grain`, logarithms may be tabulated."""
    name = score_name(score)
    rule = ScoreRule(
        *_penalties(name, max(1.0, total_weight)),
        0.0,
        getattr(score, "rows", float(name in ("bdeu", "bge"))),
        name == "k2",
        0.0,
        np.zeros(1),
    )
    if rule.is_bayesian or grain * total_weight > _MAX_TABULATED:
        return rule
    counts = np.arange(1, grain * total_weight + 1) / grain
    terms = counts * np.log(counts) - rule.cell_penalty * np.minimum(counts, 1)
    return rule._replace(steps=float(grain), terms=np.append(0.0, terms))


def _penalties(name: str, rows: float) -> tuple[float, float, float]:
    """For a parameter, a used cell and an arc. One between two coins costs what BIC charges."""
    price = log(rows) / 2
    if name != "sparse":
        return {"bic": price, "aic": 1.0}.get(name, 0.0), 0.0, 0.0
    for_any = min(price / 2, max(_LEAST_FOR_ANY_CELL, _FOR_ANY_CELL / sqrt(rows)))
    for_used = min(price / 2, _FOR_A_USED_CELL)
    return for_any, for_used, price - for_any - for_used


def against_chance(rule: ScoreRule, n_pairs: int) -> ScoreRule:
    """Return a sparse rule with arcs so dear that about one of so many pairs passes by chance."""
    least = log(max(1, n_pairs)) - _BELOW_LOG_PAIRS - rule.penalty - rule.cell_penalty
    surcharge = max(0.0, least - rule.arc_penalty)
    return rule._replace(arc_penalty=rule.arc_penalty + surcharge, surcharge=surcharge)


@inner
def term(rule: ScoreRule, count: float, alpha: float) -> float:
    """`alpha` is 0 for the likelihood scores."""
    if rule.steps:
        return float(rule.terms[int(count * rule.steps)])
    if count <= 0:
        return 0.0
    if alpha:
        return log_gamma(alpha + count) - log_gamma(alpha)
    return count * log(count) - rule.cell_penalty * (count if count < 1 else 1.0)


@inner
def log_gamma(x: float) -> float:
    """ln Γ(x) by Stirling's series. Python's `lgamma` and C's differ in their last bits."""
    product = 1.0
    while x < 12:
        product, x = product * x, x + 1
    r = 1 / (x * x)
    series = 1 / 12 - r * (
        1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r * (1 / 1188 - r * 691 / 360360)))
    )
    return (x - 0.5) * log(x) - x + _HALF_LOG_TWO_PI + series / x - log(product)


def table_score(rule: ScoreRule, counts: Floats, n_parameters: int) -> float:
    """One family's score, from its counts with the child's axis last."""
    cells, rows = counts[counts > 0], counts.sum(axis=-1).reshape(-1)
    n_states, rows = counts.shape[-1], rows[rows > 0]
    if not rule.is_bayesian:
        fit = np.sum(cells * np.log(cells)) - np.sum(rows * np.log(rows))
        used = np.sum(np.minimum(cells, 1)) - np.sum(np.minimum(rows, 1))
        price = rule.cell_penalty * used + rule.arc_penalty * (counts.ndim - 1)
        return float(fit - rule.penalty * n_parameters - price)
    from scipy.special import gammaln

    alpha = 1.0 if rule.is_k2 else rule.imaginary_rows / counts.size
    by_cell = np.sum(gammaln(alpha + cells) - gammaln(alpha))
    return float(by_cell - np.sum(gammaln(n_states * alpha + rows) - gammaln(n_states * alpha)))
