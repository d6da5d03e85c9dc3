"""Measured figures with their standard errors.

Each keeps every row's influence on it. That gives the error of any figure, and of the difference
between two on the same rows, by one formula; for the AUC it is DeLong's (1988).
"""

from dataclasses import dataclass
from math import isfinite, nan, sqrt
from typing import Self

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.errors import warn

_DIGITS = 12  # probabilities that differ by rounding alone are tied


@dataclass(frozen=True)
class Sample:
    """Some rows of a table: their `places` there, their weights, and any group that each is in.

    `reading` is how the measured columns were read. Figures compare only where it is equal.
    """

    places: Ints
    weights: Floats
    groups: Ints | None = None
    reading: frozenset[object] = frozenset()

    def only(self, is_kept: np.ndarray) -> "Sample":
        groups = None if self.groups is None else self.groups[is_kept]
        return Sample(self.places[is_kept], self.weights[is_kept], groups, self.reading)

    def mean(self, values: Floats) -> float:
        return float(values @ self.weights / self.weights.sum()) if len(values) else nan

    def standard_error(self, influence: Floats) -> float:
        """Return a figure's standard error, from each row's influence on it.

        A weight counts as so many rows. The rows of a group count as one.
        """
        total = self.weights.sum()
        if self.groups is None:
            n, squares = total, self.weights @ influence**2
        else:
            sums = np.bincount(
                np.unique(self.groups, return_inverse=True)[1], self.weights * influence
            )
            n, squares = len(sums), np.asarray(sums @ sums, float)
        return float(sqrt(squares * n / (n - 1)) / total) if n > 1 else nan


class Measurement(float):
    """A float that a validation measured, such as an accuracy, with its `standard_error`.

    `baseline` is the same measure for the network's own marginals, which ignore the row's other
    cells. A difference has none.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Sinus": ["yes", "no"] * 2, "Nose": ["yes", "no", "no", "no"]})
    >>> accuracy = ss.evaluate(ss.example("flu"), cases, "Nose")["Nose"].accuracy
    >>> accuracy, accuracy.standard_error
    (0.75, 0.25)
    """

    baseline: "Measurement | None"

    def __new__(
        cls, value: float, influence: Floats, sample: Sample, baseline: "Measurement | None" = None
    ) -> Self:
        return super().__new__(cls, value)

    def __init__(
        self, value: float, influence: Floats, sample: Sample, baseline: "Measurement | None" = None
    ) -> None:
        self._influence, self._sample, self.baseline = influence, sample, baseline
        self.standard_error = sample.standard_error(influence) if isfinite(value) else nan

    def _minus(self, other: "Measurement") -> "Measurement":
        if self._sample.reading != other._sample.reading:
            warn(
                "Some differences are NaN, since the two models have other columns or other bins. "
                "Give both the same `bins` and `continuous`, or compare a number by its rmse."
            )
            return Measurement(nan, self._influence, self._sample)
        with np.errstate(invalid="ignore"):
            return Measurement(self - other, self._influence - other._influence, self._sample)

    def _shown(self) -> str:
        error = f" ± {self.standard_error:.2g}" if isfinite(self.standard_error) else ""
        return f"{self:.4g}{error}"

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (float(self), self._influence, self._sample, self.baseline)


def mean_of(values: Floats, sample: Sample, baseline: Measurement | None = None) -> Measurement:
    with np.errstate(invalid="ignore"):
        mean = sample.mean(values)
        return Measurement(mean, values - mean, sample, baseline)


def root_mean_of(
    squares: Floats, sample: Sample, baseline: Measurement | None = None
) -> Measurement:
    root = sqrt(mean := sample.mean(squares))
    return Measurement(root, (squares - mean) / (2 * root or 1), sample, baseline)


def area_under_curve(probabilities: Floats, truth: Ints, sample: Sample) -> Measurement:
    """Return the mean over the states that occur of each one's AUC against the rest."""
    areas, influence, total = [], np.zeros(len(truth)), sample.weights.sum()
    for state, scores in enumerate(probabilities):
        is_it = truth == state
        if is_it.all() or not is_it.any():
            continue
        ranks = np.unique(scores.round(_DIGITS), return_inverse=True)[1]
        own, rest = (np.bincount(ranks, sample.weights * side) for side in (is_it, ~is_it))
        beaten = (rest.cumsum() - rest / 2) / rest.sum()  # by rank, with ties counting half
        beaten_by = 1 - (own.cumsum() - own / 2) / own.sum()
        areas.append(area := own @ beaten / own.sum())
        by_own = (beaten - area) * total / own.sum()
        by_rest = (beaten_by - area) * total / rest.sum()
        influence += np.where(is_it, by_own[ranks], by_rest[ranks])
    chance = Measurement(0.5, 0 * influence, sample)
    return Measurement(
        float(np.mean(areas)) if areas else nan, influence / max(1, len(areas)), sample, chance
    )
