"""A Gaussian node's parameters from its moments: least squares for each discrete combination.

The variance is the residual sum of squares over rows less coefficients, as in bnlearn. A rare
combination is topped up with imaginary rows around its own means, which vary as all combinations do
within themselves. So it borrows their slopes and variance, and a common one is left as it is.
"""

from collections.abc import Sequence
from math import log, pi

import numpy as np

from sepset.compiling import Floats
from sepset.model.continuous.additive import AdditiveGaussian
from sepset.model.continuous.linear_gaussian import LinearGaussian
from sepset.model.continuous.moments import Moments
from sepset.model.support import whitening_of
from sepset.tables.schema import NumberColumn

_ROWS_FOR_A_PARAMETER = 10  # a combination with fewer is rare
_LEAST_PRIOR = 1e-9  # rows
_LOG_TWO_PI = log(2 * pi)
_MATCHING = 1e-7  # of the spread: residuals this small fit an sd of 0


def imaginary_rows(count: Floats, n_coefficients: Floats | int, has_prior: bool = True) -> Floats:
    """Return the imaginary rows that top up each combination.

    Without a prior it gets only as many as a variance needs.
    """
    n_parameters = n_coefficients + 1
    if not has_prior:
        return np.asarray(np.maximum(n_parameters - count, 0))
    return np.asarray(np.maximum(n_parameters - count / _ROWS_FOR_A_PARAMETER, 0))


def regression(columns: Sequence[NumberColumn], has_prior: bool, moments: Moments) -> Floats:
    """Return a row of mean, sd and weights for each combination.

    `columns` end with the child's. Any variables before them are flags of states.
    """
    n_coefficients = moments.mean.shape[1]
    columns = _after_flags(columns, moments)
    extra = imaginary_rows(moments.count, n_coefficients, has_prior)
    whole = moments + _like_the_others(moments, columns).scaled(extra) if extra.any() else moments
    means, weights, squares = whole.least_squares()
    # Nothing holds a hidden number's scale, so EM would inflate it by this correction without end.
    n_spent = 0 if columns[-1].is_hidden else n_coefficients
    variances = squares / (np.maximum(moments.count - n_spent, 0) + extra)
    least = columns[-1].least_variance if has_prior else 0.0
    return np.column_stack([means, np.sqrt(np.maximum(variances, least)), weights])


def coefficient_whitening(
    local: LinearGaussian, columns: Sequence[NumberColumn], moments: Moments
) -> Floats:
    """Return the `whitening` of a Gaussian node's `Support`.

    A weak prior keeps each effect within about the child's own spread.
    """
    variances = local.parameters[..., 1].ravel() ** 2
    if (flags := local._flags()) is not None:
        moments, variances = moments.with_flags(flags), variances[:1]
    *spreads, own = (column.variance or 1.0 for column in _after_flags(columns, moments))
    prior, n = (variances / own).clip(_LEAST_PRIOR, 1), len(spreads)
    overall = np.array([column.mean for column in _after_flags(columns, moments)])
    means = np.where(moments.count[:, None] > 0, moments.mean, overall)[:, :n]
    found = np.zeros((len(prior), n + 1, n + 1))
    found[:, 0, 0] = (moments.count + prior) ** -0.5
    found[:, 1:, 1:] = whitening_of(
        moments.scatter[:, :n, :n] + prior[:, None, None] * np.diag(spreads)
    )
    found[:, 1:, 0] = -np.einsum("cij,cj->ci", found[:, 1:, 1:], means)
    return found


def _after_flags(columns: Sequence[NumberColumn], moments: Moments) -> list[NumberColumn]:
    n_flags = moments.mean.shape[1] - len(columns)
    return [NumberColumn(mean=0.5, variance=0.25)] * n_flags + [*columns]


def _like_the_others(moments: Moments, columns: Sequence[NumberColumn]) -> Moments:
    """Return one row for each combination. One row of independent columns keeps it regular."""
    freedom = np.maximum(moments.count - 1, 0).sum()
    independent = np.diag([column.variance for column in columns])
    covariance = (moments.scatter.sum(axis=0) + independent) / (freedom + 1)
    overall = np.array([column.mean for column in columns])
    share = np.minimum(moments.count, 1)[:, None]
    means = np.where(share == 1, moments.mean, overall + share * (moments.mean - overall))
    return Moments(np.ones(len(means)), means, np.broadcast_to(covariance, moments.scatter.shape))


def log_likelihood(moments: Moments, parameters: Floats) -> float:
    """Return the log density of the rows. Under an sd of 0, rows that fit count as certain."""
    rows = parameters.reshape(len(moments.count), -1)
    squares, variances = moments.squares_under(rows), rows[:, 1] ** 2
    size = moments.scatter[:, -1, -1] + _MATCHING * moments.count * moments.mean[:, -1] ** 2
    if (squares > _MATCHING**2 * size)[variances == 0].any():
        return -np.inf
    count, squares, variances = (a[variances > 0] for a in (moments.count, squares, variances))
    return float(-0.5 * np.sum(count * (_LOG_TWO_PI + np.log(variances)) + squares / variances))


def log_prior(local: LinearGaussian, moments: Moments, parameters: Floats) -> float:
    """Return the term under which dividing by rows less coefficients is what maximises."""
    sds, count = parameters[..., 1].ravel(), moments.count
    if isinstance(local, AdditiveGaussian):
        sds, count = sds[:1], count.sum(keepdims=True)
    return float(np.minimum(count, local._n_coefficients)[sds > 0] @ np.log(sds[sds > 0]))
