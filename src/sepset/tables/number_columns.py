"""A column that stays numbers: its spread, its precision, and any transform that straightens it."""

from collections.abc import Iterator
from math import log

import numpy as np

from sepset.compiling import Floats
from sepset.model.continuous.normal import LARGEST
from sepset.model.continuous.transform import Asinh
from sepset.tables.schema import NumberColumn
from sepset.tables.value_counts import ValueCounts

_LEAST_GAIN = 0.02  # nats a row, for which a transform is worth its reader's trouble
_SCALES = (2.0, 1.0, 0.5, 0.25, 0.125)  # of the distance from the shift to the median
_MOST_SPREAD = 1.3  # the variance that a transform implies, over the column's own
_MOST_NUMBERS = 1024  # that a transform is judged by
_ROUNDING = 1e-7  # of the sd: what sums of squares can tell from 0


def number_column(
    counts: ValueCounts, transform: Asinh | None, may_transform: bool
) -> NumberColumn:
    """Summarise a continuous column from its value counts.

    With `may_transform`, it gets the transform under which it is most nearly Gaussian.
    """
    is_finite = np.abs(counts.numbers) < LARGEST  # the coder will refuse any other
    numbers, weights = counts.numbers[is_finite], counts.amounts[0, is_finite]
    if not len(numbers):
        return NumberColumn(transform, is_hidden=True)
    if may_transform and len(numbers) > 2:
        transform = _straightening(numbers, weights)
    own = transform(numbers) if transform else numbers
    mean, variance = _mean_and_variance(own, weights)
    if len(own) == 1:
        return NumberColumn(transform, mean, 0.0, (_ROUNDING * (abs(mean) or 1.0)) ** 2)
    rounding = float(np.diff(own).min()) ** 2 / 12
    least = max(min(rounding, variance / 100), _ROUNDING**2 * variance)
    return NumberColumn(transform, mean, variance, least)


def _straightening(numbers: Floats, weights: Floats) -> Asinh | None:
    total, running = weights.sum(), weights.cumsum()
    median = float(numbers[np.searchsorted(running, total / 2 * (1 - 1e-10))])
    candidates = list(_candidates(float(numbers[0]), median, float(numbers[-1])))
    if len(numbers) > _MOST_NUMBERS:
        places = np.searchsorted(running, total * (np.arange(_MOST_NUMBERS) + 0.5) / _MOST_NUMBERS)
        numbers, weights = numbers[places], np.ones(_MOST_NUMBERS)
    plain = _mean_and_variance(numbers, weights)[1]
    best, best_gain = None, max(_LEAST_GAIN, 2 * log(max(total, 1)) / total)
    for transform in candidates if plain else ():
        mean, variance = _mean_and_variance(transform(numbers), weights)
        if transform._moments(np.array(mean), np.array(variance))[1] > _MOST_SPREAD * plain:
            continue  # its tail is heavier than the column's, and would inflate every mean
        gain = (
            np.average(transform._log_slope(numbers), weights=weights) + log(plain / variance) / 2
        )
        if gain > best_gain + 1e-9:
            best, best_gain = transform, gain
    return best


def _candidates(least: float, median: float, most: float) -> Iterator[Asinh]:
    """A logarithm from 0 is the most readable, so it comes first. Then come the two ends."""
    for shift in dict.fromkeys([*[0.0] * (least >= 0), least, most]):
        for share in _SCALES:
            if scale := float(f"{share * abs(median - shift):.2g}"):
                yield Asinh(scale, shift)


def _mean_and_variance(numbers: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(numbers[0] + np.average(numbers - numbers[0], weights=weights))
    return mean, float(np.average((numbers - mean) ** 2, weights=weights))
