"""What a number's card shows of a mixture: its mean, its central 95%, and its density.

`Mixture.quantile` finds every digit for one variable. A click needs a card's few digits for many,
so here all the mixtures' components lie in one array.
"""

from collections.abc import Sequence
from itertools import groupby
from statistics import NormalDist
from typing import Any

import numpy as np

import sepset as ss
from sepset.compiling import Floats
from sepset.explorer.wording import finite

_COLUMNS = 48
_SHARES = np.array([0.001, 0.025, 0.975, 0.999])  # the plot's ends, around those of the interval
_SCORES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
_CUTS = np.linspace(0, 1, 9)
_PRECISION, _MOST_ROUNDS = 1e-4, 100  # as a share of the interval's width
_COMPONENTS_AT_ONCE = 2**14

Belief = tuple[ss.GaussianNode, ss.Mixture]


def summaries(beliefs: Sequence[Belief]) -> list[dict[str, Any]]:
    """Return each one's figures, and `heights` from 0 to 1 over equal steps between two `ends`.

    A height is the probability of its step, so no narrow peak falls between two.
    """
    found = [{"mean": finite(each.mean), "sd": finite(each.sd)} for _, each in beliefs]
    spread = [place for place, each in enumerate(found) if each["sd"]]
    turns = np.cumsum([len(mixture.means) for _, mixture in beliefs]) // _COMPONENTS_AT_ONCE
    for _, group in groupby(spread, turns.__getitem__):
        places = list(group)
        for place, plot in zip(places, _plots([beliefs[i] for i in places]), strict=True):
            found[place] |= plot
    return found


@np.errstate(all="ignore")
def _plots(beliefs: Sequence[Belief]) -> list[dict[str, Any]]:
    """One that is too narrow or too wide for floats has no plot."""
    mixtures, transforms = _Mixtures([m for _, m in beliefs]), [n.transform for n, _ in beliefs]
    pairs = zip(transforms, mixtures.quantiles(), strict=True)
    first, low, high, last = np.array([t.inverse(own) if t else own for t, own in pairs]).T
    margins = np.where(last > first, (last - first) / _COLUMNS, [m.sd for _, m in beliefs])
    edges = np.linspace(first - margins, last + margins, _COLUMNS + 1, axis=1)
    points = np.array([t(own) if t else own for t, own in zip(transforms, edges, strict=True)])
    masses = np.diff(mixtures.cdf(points))
    heights = (masses / masses.max(axis=1, keepdims=True)).round(2).tolist()
    return [
        {"low": a, "high": b, "ends": [ends[0], ends[-1]], "heights": own}
        if np.isfinite([*own, ends[0], ends[-1]]).all()
        else {}
        for a, b, ends, own in zip(low, high, edges, heights, strict=True)
    ]


class _Mixtures:
    """Several mixtures, before any transform is undone. Arrays have a row for each."""

    def __init__(self, mixtures: Sequence[ss.Mixture]) -> None:
        self._sizes = np.array([len(each.means) for each in mixtures])
        self._starts = self._sizes.cumsum() - self._sizes
        parts = [np.array([each.weights, each.means, each.sds]) for each in mixtures]
        self._weights, self._means, self._sds = np.hstack(parts)[..., None]

    def cdf(self, points: Floats) -> Floats:
        from scipy.special import ndtr

        apart = points.repeat(self._sizes, axis=0) - self._means
        below, smooth = (apart >= 0).astype(float), self._sds[:, 0] > 0
        below[smooth] = ndtr(apart[smooth] / self._sds[smooth])
        return np.add.reduceat(below * self._weights, self._starts)

    def quantiles(self) -> Floats:
        """Each lies between those of the components. That stretch is cut up, again and again."""
        own = self._means + self._sds * _SCORES
        low, high = (ufunc.reduceat(own, self._starts) for ufunc in (np.minimum, np.maximum))
        for _ in range(_MOST_ROUNDS):
            width = np.maximum(low[:, 2] - high[:, 1], 0)[:, None]
            if (high - low <= _PRECISION * width + 1e-15 * np.abs(high)).all():
                break
            points = low[..., None] + (high - low)[..., None] * _CUTS
            below = self.cdf(points.reshape(len(points), -1)).reshape(points.shape)
            after = (below < _SHARES[:, None]).sum(axis=2, keepdims=True).clip(1, len(_CUTS) - 1)
            low, high = (np.take_along_axis(points, at, 2)[..., 0] for at in (after - 1, after))
        return np.asarray((low + high) / 2)
