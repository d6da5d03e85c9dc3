"""What a number's card shows of a mixture: its mean, its central 95%, and its density."""

from statistics import NormalDist
from typing import Any

import numpy as np

import sepset as ss
from sepset.compiling import Floats
from sepset.explorer.wording import finite

_COLUMNS = 48
_SHARES = np.array([0.001, 0.025, 0.975, 0.999])  # the plot's ends, around those of the interval
_SCORES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
_CUTS = np.linspace(0, 1, 33)
_PRECISION, _MOST_ROUNDS = 1e-3, 70  # before interpolating, as a share of the interval's width


def summary(node: ss.GaussianNode, belief: ss.Mixture) -> dict[str, Any]:
    """Return the figures, and `heights` from 0 to 1 over equal steps between the two `ends`.

    A height is the probability of its step, so no narrow peak falls between two.
    """
    mean, sd = belief.mean, belief.sd
    found = {"mean": finite(mean), "sd": finite(sd)}
    if not sd:
        return found
    first, low, high, last = quantiles = _quantiles(node, belief).tolist()
    if not np.isfinite(quantiles).all():
        return found
    margin = (last - first) / _COLUMNS or sd
    edges = np.linspace(first - margin, last + margin, _COLUMNS + 1)
    if belief.sds.any():
        masses = np.diff(belief.cdf(edges))
    else:  # a sampler's many points, for which cdf is slow
        masses, _ = np.histogram(_restored(node, belief.means), edges, weights=belief.weights)
    heights = (masses / (masses.max() or 1)).round(2).tolist()
    return found | {"low": low, "high": high, "ends": [edges[0], edges[-1]], "heights": heights}


def _quantiles(node: ss.GaussianNode, belief: ss.Mixture) -> Floats:
    """Return them to the digits that a card shows. `quantile` finds all, and takes far longer."""
    if not belief.sds.any():
        return np.asarray(belief.quantile(_SHARES))
    own = belief.means + np.outer(_SCORES, belief.sds)
    low, high, rows = own.min(axis=1), own.max(axis=1), np.arange(len(_SHARES))
    found = low
    for _ in range(_MOST_ROUNDS if len(belief.means) > 1 else 0):
        points = low[:, None] + np.outer(high - low, _CUTS)
        below = belief.cdf(_restored(node, points))
        after = (below < _SHARES[:, None]).sum(axis=1).clip(1, len(_CUTS) - 1)
        low, high = points[rows, after - 1], points[rows, after]
        start, rise = below[rows, after - 1], below[rows, after] - below[rows, after - 1]
        found = low + (high - low) * ((_SHARES - start) / np.maximum(rise, 1e-300)).clip(0, 1)
        if (high - low).max() <= _PRECISION * (found[2] - found[1]):
            break
    return _restored(node, found)


def _restored(node: ss.GaussianNode, transformed: Floats) -> Floats:
    return node.transform.inverse(transformed) if node.transform else transformed
