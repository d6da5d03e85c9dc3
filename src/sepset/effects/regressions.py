"""Regressions on terms: linear for a number, and multinomial logistic for a label.

A *term* is a product of variables, in which a label stands for a flag for each state but its first.
A `Spline` of a number may stand in it too.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from sepset.compiling import Floats
from sepset.effects.cases import Cases, Values
from sepset.model.continuous.softmax import Softmax, cross_entropy, log_probabilities
from sepset.model.support import softmax_information

_JITTER = 1e-11  # for each row: it keeps equal columns apart
_MOST_STEPS, _SLIGHT_GAIN = 100, 1e-6  # nats


@dataclass(frozen=True)
class Spline:
    """The quadratic B-splines of a number, but for the two at the ends: a line takes their place.

    Unlike powers they are bounded and local, so far-out rows do not bend the curve elsewhere.
    """

    name: str
    knots: tuple[float, ...]

    def columns(self, numbers: Floats) -> Floats:
        from scipy.interpolate import BSpline

        low, high = self.knots[0], self.knots[-1]
        inner = np.eye(len(self.knots) + 1)[:, 1:-1]
        basis = BSpline([low, low, *self.knots, high, high], inner, 2)
        return np.moveaxis(np.asarray(basis(numbers.clip(low, high))), -1, 0)


Term = tuple[str | Spline, ...]


def width_of(term: Term, cases: Cases) -> int:
    """Return the number of a term's columns."""
    return prod(
        len(part.knots) - 1 if isinstance(part, Spline) else (cases.sizes[part] or 2) - 1
        for part in term
    )


def columns_of(term: Term, cases: Cases, values: Values) -> Floats:
    """Return the term's columns along a new first axis."""
    found = np.ones([1] * (1 + max(map(np.ndim, values.values()))))
    for part in term:
        if isinstance(part, Spline):
            own = part.columns(values[part.name])
        elif size := cases.sizes[part]:
            own = np.equal.outer(range(1, size), values[part])
        else:
            own = values[part][None]
        found = found[:, None] * own
        found = found.reshape(found.shape[0] * found.shape[1], *found.shape[2:])
    return found


def design_of(terms: Iterable[Term], cases: Cases) -> Floats:
    """Return the terms' columns × rows."""
    blocks = (columns_of(term, cases, cases.columns) for term in terms)
    return np.vstack([np.broadcast_to(block, (len(block), len(cases))) for block in blocks])


class Regression:
    """One variable's regression in complete rows, which `fit` repeats under any weights.

    A *prediction* has a first axis: of one mean, or of each state's log-probability.
    """

    def __init__(self, head: str, terms: Sequence[Term], cases: Cases) -> None:
        self.head, self.terms, self._cases = head, terms, cases
        self.design, self._size = design_of(terms, cases), cases.sizes[head]
        self._coefficients = np.zeros((len(self.design), self._size or 1))
        self._curvature: Any = None

    def fit(self, weights: Floats) -> None:
        column = self._cases.columns[self.head]
        if not self._size:
            weighted = self.design * weights
            squares = weighted @ self.design.T + _JITTER * weights.sum() * np.eye(len(weighted))
            self._coefficients = np.linalg.solve(squares, weighted @ column)[:, None]
        elif self._size > 1:
            self._newton(np.equal.outer(range(self._size), column) * weights)

    def on_rows(self) -> Floats:
        """Return the predictions for the rows that it is fitted to."""
        return self._predictions(self._coefficients.T @ self.design)

    def at(self, values: Values) -> Floats:
        blocks, first = [], 0
        for term in self.terms:
            columns = columns_of(term, self._cases, values)
            own, first = self._coefficients[first : first + len(columns)], first + len(columns)
            blocks.append(np.tensordot(own, columns, (0, 0)))
        return self._predictions(_added(blocks))

    def _predictions(self, scores: Floats) -> Floats:
        if not self._size:
            return scores
        return log_probabilities(scores.reshape(len(scores), -1)).reshape(scores.shape)

    def _newton(self, counts: Floats) -> None:
        """A weak prior keeps the weights finite. The curvature is kept while it serves."""
        precision, weights = Softmax._PRIOR_SD**-2, counts.sum(axis=0)

        def loss(matrix: Floats) -> tuple[float, Floats]:
            value, slopes = cross_entropy(matrix, self.design, counts)
            return value + precision * np.sum(matrix**2) / 2, slopes + precision * matrix

        (value, slopes), last = loss(self._coefficients), inf
        for _ in range(_MOST_STEPS):
            if self._curvature is None:
                found = softmax_information(self.design, np.exp(self.on_rows()), weights)
                ridge = precision + _JITTER * found.diagonal().max()
                self._curvature = cho_factor(found + ridge * np.eye(len(found)))
            step = cho_solve(self._curvature, slopes.ravel(), check_finite=False)
            if (gain := step @ slopes.ravel()) < _SLIGHT_GAIN + 1e-13 * value:
                return
            for length in 0.5 ** np.arange(40):
                trial = self._coefficients - length * step.reshape(slopes.shape)
                if (reached := loss(trial))[0] < value:
                    self._coefficients, (value, slopes) = trial, reached
                    break
            if length < 1 or gain > last / 8:
                self._curvature = None
            last = gain


def _added(blocks: list[Floats]) -> Floats:
    """Add up arrays of equal shapes first, since their broadcast sum may be far larger."""
    by_shape: dict[tuple[int, ...], NDArray[Any]] = {}
    for block in blocks:
        by_shape[block.shape] = by_shape.get(block.shape, 0.0) + block
    first, *rest = sorted(by_shape.values(), key=np.size)
    return sum(rest, first)
