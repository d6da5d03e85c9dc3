"""The Poisson bootstrap, and its blind spot: a resample varies only in what the rows show."""

import numpy as np

from sepset.compiling import Floats
from sepset.effects.levels import States
from sepset.errors import warn

_LEFT_IN = 1e-9  # the share of its weight that a row keeps when a resample leaves it out
_MOST_COUNTED = 1e15  # NumPy draws no Poisson number of a far larger mean
_RARE_OUTCOME, _SCARCE_LEVEL, _IMAGINARY_ROWS = 5, 10, 2.0  # all in rows


def resampled(weights: Floats, rng: np.random.Generator) -> Floats:
    """Draw each row a Poisson number of times. None vanishes, so no level or cell ever does."""
    counted = weights.clip(max=_MOST_COUNTED)
    return np.asarray(rng.poisson(counted) * (weights / counted) + _LEFT_IN * weights)


def with_rare_outcomes(chances: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
    """Add a random few imaginary rows to each level's rare outcomes, in one resample's estimate.

    Otherwise 0 events in 20 rows would have the interval from 0 to 0. Agresti and Coull (1998) add
    two rows likewise. Both arrays are levels × outcomes.
    """
    if not (is_rare := counts < _RARE_OUTCOME).any():
        return chances
    added = rng.gamma(_IMAGINARY_ROWS * is_rare / is_rare.sum(axis=1, keepdims=True).clip(1))
    rows = counts.sum(axis=1, keepdims=True)
    return np.asarray((rows * chances + added) / (rows + added.sum(axis=1, keepdims=True)))


def warn_of_scarce_level(levels: States, rows: Floats) -> None:
    if rows.min() < _SCARCE_LEVEL:
        warn(
            f"The treatment {levels.keys[rows.argmin()]!r} has too few rows for a bootstrap "
            f"({rows.min():.3g}), so its intervals are too narrow. Merge it with another level."
        )
