"""The scores of continuous families, many at once, from their moments.

BIC and its kin use the fitted variance. BGe is that of Geiger and Heckerman (2002), as corrected by
Kuipers, Moffa and Heckerman (2014), with bnlearn's prior: one imaginary row at the columns' means.
Each combination of discrete parents has its own regression, and their scores add.
"""

from math import log, pi
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.learning.continuous.regressions import imaginary_rows
from sepset.model.continuous.moments import Moments

COLLINEAR = 1e-11  # a parent with less than this share of its scatter left adds nothing
_PRIOR_SCATTER, _PRIOR_FREEDOM = 0.5, 3.0  # BGe's t, and its degrees of freedom for one variable


class Residuals(NamedTuple):
    """Combinations × options: the child's residual squares, and ln det of the parents' scatter.

    Option 0 is the family as it is. Any others have one more continuous parent each.
    """

    squares: Floats
    log_determinant: Floats


def swept(scatter: Floats, rows: Ints, members: Ints, extended: bool) -> tuple[Floats, Floats]:
    """Sweep out the parents, by Cholesky's method. Also return ln det of their scatter.

    `members` lists for each of the `rows` of `scatter` its parents, and then the child. The last
    column of `scatter` is all zeros, and pads the parents. The result has a line for each member:
    a parent's of the Cholesky factor, and what is left of the child's. Its columns are the members
    and, if `extended`, then all.
    """
    width = members.shape[1]
    lines = scatter[rows[:, None, None], members[:, :, None], members[:, None, :]]
    first, log_determinant = np.einsum("cii->ci", lines).copy(), np.zeros(len(rows))
    if extended:
        lines = np.concatenate([lines, scatter[rows[:, None], members, :-1]], axis=2)
    for place in range(width):
        line = lines[:, place]
        line -= (lines[:, None, :place, place] @ lines[:, :place])[:, 0]
        if place < width - 1:
            is_new = line[:, place] > COLLINEAR * first[:, place]
            pivot = np.where(is_new, line[:, place], 1)
            log_determinant += np.log(pivot)
            line *= (is_new / np.sqrt(pivot))[:, None]
    return lines, log_determinant


def residuals(scatter: Floats, rows: Ints, members: Ints, extended: bool) -> Residuals:
    """Return what each regression leaves unexplained. The arguments are those of `swept`."""
    lines, log_determinant = swept(scatter, rows, members, extended)
    n, width = members.shape
    parents, child = lines[:, :-1, width:], lines[:, -1, width:]
    spread = np.einsum("cii->ci", scatter)[rows, : child.shape[1]]
    left = spread - np.einsum("cpx,cpx->cx", parents, parents)
    is_new = left > COLLINEAR * spread
    left = np.where(is_new, left, 1)
    gains = is_new * child / left * child  # the square of a scatter could overflow
    squares = lines[:, -1, width - 1, None] - np.column_stack([np.zeros(n), gains])
    logs = np.column_stack([np.zeros(n), np.log(left)])
    return Residuals(squares.clip(0), log_determinant[:, None] + logs)


def likelihood_scores(
    squares: Floats, count: Floats, n_parents: Floats, starts: Ints, least_variance: Floats
) -> Floats:
    """Return the log-likelihood by family and option. A family's combinations begin at its start.

    A rare combination's variance is drawn toward the others', much as it will be when fitted.
    """
    count, n_coefficients = count[:, None], n_parents + 1
    freedom, extra = np.maximum(count - n_coefficients, 0), imaginary_rows(count, n_coefficients)
    owner = np.arange(len(starts)).repeat(np.diff(starts, append=len(count)))
    all_freedom = np.add.reduceat(freedom, starts)
    pooled = np.add.reduceat(squares, starts) / np.where(all_freedom > 0, all_freedom, 1)
    variance = np.maximum(
        (squares + extra * pooled[owner]) / (freedom + extra), least_variance[:, None]
    )
    logs = -0.5 * (count * np.log(2 * pi * variance) + squares / variance)
    return np.where(all_freedom > 0, np.add.reduceat(logs, starts), -np.inf)


def with_bge_prior(count: Floats, mean: Floats, scatter: Floats, prior_mean: Floats) -> Floats:
    """Return the posterior's scatter matrices."""
    apart = mean - prior_mean
    shift = (count / (count + 1))[:, None, None] * apart[:, :, None] * apart[:, None, :]
    return np.asarray(scatter + shift + _PRIOR_SCATTER * np.eye(mean.shape[1]))


def bge_scores(found: Residuals, count: Floats, n_parents: Floats, starts: Ints) -> Floats:
    """Return the log marginal likelihood by family and option, after `with_bge_prior`."""
    from scipy.special import gammaln

    count, freedom = count[:, None], _PRIOR_FREEDOM + n_parents
    logs = (
        gammaln((freedom + count) / 2)
        - gammaln(freedom / 2)
        - (count * log(pi) + np.log1p(count)) / 2
        + (freedom + n_parents) / 2 * log(_PRIOR_SCATTER)
        - (freedom + count) / 2 * np.log(np.maximum(found.squares, _PRIOR_SCATTER))
        - found.log_determinant / 2
    )
    return np.asarray(np.add.reduceat(logs, starts))


def bge_score(moments: Moments) -> float:
    """Return the BGe score of one family, whose child is last."""
    n, width = moments.mean.shape
    scatter = with_bge_prior(moments.count, moments.mean, moments.scatter, moments.merged().mean[0])
    found = residuals(scatter, np.arange(n), np.tile(np.arange(width), (n, 1)), False)
    return float(
        bge_scores(found, moments.count, np.array(width - 1.0), np.zeros(1, np.int64))[0, 0]
    )
