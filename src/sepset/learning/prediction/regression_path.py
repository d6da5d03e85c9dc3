"""Multinomial logistic regression along a path of penalties, for all folds of a table at once.

A discrete feature adds one effect for each state, and a gap adds the mean effect. Ordered states
get like effects, and those of labels are drawn toward a multiple of naive Bayes's. The penalty
falls step by step while the held-out loss does. After each step the features that did more are
penalised less, as in the adaptive group lasso (Wang and Leng, 2008). The result is a mean of the
steps, weighted by how well they predict.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from sepset.compiling import Floats
from sepset.learning.parameters.sufficient_statistics import family_counts
from sepset.learning.prediction.anova import Contrasts, is_ordered
from sepset.learning.prediction.cases import state_flags
from sepset.tables.chunks import Chunk

_VARIANCES = 0.02 * 5.0 ** np.arange(7)  # of an effect under its prior, along the path
_FEW_FEATURES = 100  # with more, the path starts lower
_BIAS_VARIANCE = 100.0
_ADAPTED = 0.7  # the share of a feature's variance that follows its effect
_FORGIVEN = 0.85  # the share of the penalty that is waived along naive Bayes's effects
_NAIVE_SMOOTHING, _NAIVE_RIDGE = 0.2, 0.03  # rows for each state; a variance
_LEAST_GAIN = 3e-3  # of the held-out loss, for the path to go on
_TEMPERATURE = 2.0  # nats of held-out loss, for which a step weighs e times less in the result
_LIMITS = {"maxiter": 15, "maxcor": 5, "ftol": 1e-5, "gtol": 0.01}


class Scores(NamedTuple):
    """The coefficients of a multinomial logistic regression.

    A class's score is its bias, plus the effects of a row's states, plus slopes × numbers.
    """

    bias: Floats
    effects: list[Floats]  # by variable, classes × states; the target's are 0
    slopes: Floats  # classes × numbers

    def posteriors(self, rows: Chunk, target: int) -> Floats:
        """Return rows × classes, for straightened rows. A gap adds the mean effect."""
        scores = self.bias + state_flags(rows, target) @ np.hstack(self.effects).T
        numbers, means, sds = standardised(rows)
        return np.asarray(softmax(scores + (means + sds * numbers) @ self.slopes.T, axis=1))


def regression_path(rows: Chunk, target: int, held_out: Sequence[Floats]) -> list[Scores]:
    """Return the fit without each fold, and last that to all the `rows`, which are straightened.

    Each of `held_out` is the weight that a fold takes from each row.
    """
    design, held = _Design(rows, target), np.array([*held_out, np.zeros(rows.n_rows)])
    fits = _Fits(design, rows, target, (rows.row_weights - held).clip(0))
    found = fits.without_features()
    posteriors, _ = fits.posteriors(found)
    path, totals, shares = [], [np.inf], np.ones((len(found), 1, len(held)))
    for variance in _VARIANCES * min(1, _FEW_FEATURES / design.features[-1]):
        precisions = 1 / (variance * shares)
        precisions[-1] = 1 / _BIAS_VARIANCE
        found = fits.minimum(found, posteriors, precisions)
        posteriors, losses = fits.posteriors(found)
        path.append(found)
        totals.append(np.sum(losses * held))
        if totals[-2] - totals[-1] <= _LEAST_GAIN * totals[-1]:
            break
        shares = _adapted(design, found)
    best = np.average(path, axis=0, weights=softmax(-np.array(totals[1:]) / _TEMPERATURE))
    return [design.in_own_units(best[..., fit]) for fit in range(len(held))]


def standardised(rows: Chunk) -> tuple[Floats, Floats, Floats]:
    """Return rows × numbers, in sds from their means and with 0 for a gap; the means; the sds."""
    columns = [rows.schema.numbers[name] for name in rows.schema.continuous]
    means = np.array([column.mean for column in columns])
    sds = np.array([max(column.variance, column.least_variance) ** 0.5 for column in columns])
    numbers = np.empty((0, rows.n_rows)) if rows.numbers is None else rows.numbers
    return np.nan_to_num((numbers.T - means) / sds), means, sds


class _Design:
    """The linear map from coefficients to the rows' scores. The last coefficient is the bias.

    Coefficients are laid out as coefficients × classes × fits, and scores as classes × fits × rows.
    """

    def __init__(self, rows: Chunk, target: int) -> None:
        counts = family_counts(rows, [(v,) for v in range(len(rows.codes))])
        contrasts = [*map(Contrasts.by_value, rows.variables, counts)]
        contrasts[target] = Contrasts(np.zeros((rows.sizes[target], 0)), np.zeros(0))
        numbers, self._means, self._sds = standardised(rows)
        rest = sparse.csr_array(np.column_stack([numbers, np.ones(rows.n_rows)]))
        self._cells = sparse.csr_array(sparse.hstack([state_flags(rows, target), rest]))
        bases = [*(sparse.coo_array(own.basis) for own in contrasts), sparse.eye(rest.shape[1])]
        self._basis = sparse.csr_array(sparse.block_diag(bases))
        self._backward = self._cells.T, self._basis.T
        self._sizes, self._firsts = rows.sizes, np.cumsum([0, *rows.sizes])
        self._is_label = [len(v.states) <= 2 or not is_ordered(v) for v in rows.variables]
        variances = [*(own.variances for own in contrasts), *np.ones((rest.shape[1], 1))]
        self.variances = np.concatenate(variances).clip(0)  # of each coefficient's column
        self.features = np.arange(len(variances)).repeat([*map(len, variances)])

    def scores(self, coefficients: Floats) -> Floats:
        found = self._cells @ (self._basis @ coefficients.reshape(len(coefficients), -1))
        return np.ascontiguousarray(found.T).reshape(*coefficients.shape[1:], -1)

    def slopes(self, by_score: Floats) -> Floats:
        """Return the slopes by coefficient, from those by score."""
        return self._by_coefficient(self._by_cell(by_score))

    def naive(self, counts: Floats) -> Floats:
        """Return the coefficients nearest to naive Bayes on the features that are labels."""
        by_cell, sizes = self._by_cell(counts), self._sizes
        by_state = by_cell[: self._firsts[-1]].copy()

        def shares(own: Floats) -> Floats:
            return np.asarray(own / np.add.reduceat(own, self._firsts[:-1]).repeat(sizes, axis=0))

        overall = shares(by_state.sum(axis=1, keepdims=True) + _NAIVE_SMOOTHING)
        imaginary = _NAIVE_SMOOTHING * sizes.repeat(sizes)[:, None, None] * overall
        logs = np.log(shares(by_state + imaginary))
        logs[~np.repeat(self._is_label, sizes)], by_cell[:] = 0, 0
        by_cell[: len(logs)] = overall * (logs - logs.mean(axis=1, keepdims=True))
        spreads: Floats = self.variances[:, None, None] + _NAIVE_RIDGE
        return self._by_coefficient(by_cell) / spreads

    def in_own_units(self, coefficients: Floats) -> Scores:
        *effects, rest = np.split((self._basis @ coefficients).T, self._firsts[1:], axis=1)
        slopes = rest[:, :-1] / self._sds
        return Scores(rest[:, -1] - slopes @ self._means, effects, slopes)

    def _by_cell(self, by_score: Floats) -> Floats:
        found = self._backward[0] @ by_score.reshape(-1, by_score.shape[-1]).T
        return np.asarray(found).reshape(-1, *by_score.shape[:2])

    def _by_coefficient(self, by_cell: Floats) -> Floats:
        found = self._backward[1] @ by_cell.reshape(len(by_cell), -1)
        return np.asarray(found).reshape(-1, *by_cell.shape[1:])


class _Fits:
    """Several regressions on one design, each with its own weights for the rows."""

    def __init__(self, design: _Design, rows: Chunk, target: int, weights: Floats) -> None:
        self._design, self._classes, self._weights = design, rows.codes[target], weights
        self._counts = np.equal.outer(range(rows.sizes[target]), self._classes)[:, None] * weights
        self._naive = design.naive(self._counts)

    def without_features(self) -> Floats:
        found = np.zeros(self._naive.shape)
        found[-1] = np.log(self._counts.sum(axis=-1) + 0.5)
        found[-1] -= found[-1].mean(axis=0)
        return found

    def posteriors(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """Return classes × fits × rows, and fits × rows: the log loss."""
        scores = self._design.scores(coefficients)
        scores -= scores.max(axis=0)
        right = np.take_along_axis(scores, self._classes[None, None], axis=0)[0]
        sums = np.exp(scores, out=scores).sum(axis=0)
        scores /= sums
        return scores, np.log(sums) - right

    def loss(self, coefficients: Floats, precisions: Floats) -> tuple[float, Floats]:
        """Return the penalised log loss of all fits together, and its slopes."""
        errors, losses = self.posteriors(coefficients)
        errors *= self._weights
        errors -= self._counts
        along = precisions * self._naive
        length = (along * self._naive).sum(axis=(0, 1)).clip(1e-12)
        multiple = _FORGIVEN * (along * coefficients).sum(axis=(0, 1)) / length
        pull = precisions * coefficients - multiple * along
        total = np.sum(losses * self._weights) + np.sum(pull * coefficients) / 2
        return float(total), self._design.slopes(errors) + pull

    def minimum(self, start: Floats, posteriors: Floats, precisions: Floats) -> Floats:
        """Return the coefficients of least penalised loss, by L-BFGS.

        `posteriors` are those at the `start`. Steps are counted in about posterior sds.
        """
        doubt = (posteriors * (1 - posteriors) * self._weights).sum(axis=-1)
        scales = (self._design.variances[:, None, None] * doubt + precisions) ** -0.5

        def loss(steps: Floats) -> tuple[float, Floats]:
            total, slopes = self.loss(start + scales * steps.reshape(start.shape), precisions)
            return total, (scales * slopes).ravel()

        steps = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=_LIMITS).x
        return np.asarray(start + scales * steps.reshape(start.shape))


def _adapted(design: _Design, coefficients: Floats) -> Floats:
    """Return each coefficient's prior variance in each fit, as a multiple of the usual one."""
    features, variances = design.features[:-1], design.variances[:-1]
    squares = (coefficients[:-1] ** 2).sum(axis=1).T * variances
    sizes = np.array([np.bincount(features, own, design.features[-1]) for own in squares])
    spreads = np.bincount(features, variances, design.features[-1])
    sizes = np.sqrt(sizes / spreads.clip(1e-9))
    usual = sizes.sum(axis=1, keepdims=True) / max(1, np.count_nonzero(spreads))
    shares = 1 - _ADAPTED + _ADAPTED * sizes / usual.clip(1e-9)
    return np.asarray(np.vstack([shares.T[features], np.ones(len(shares))])[:, None])
