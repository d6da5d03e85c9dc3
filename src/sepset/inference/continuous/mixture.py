"""A continuous variable's posterior: a mixture of Gaussians."""

from collections.abc import Callable
from functools import cached_property
from html import escape
from math import floor, inf, log, log10, pi, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.compiling import Floats
from sepset.errors import InvalidArgument, InvalidModel, counted
from sepset.files import PathLike
from sepset.inference.interval import MayHaveInterval
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.normal import mean_squares
from sepset.plotting import new_axes, saved

if TYPE_CHECKING:
    import polars as pl

_AT_ONCE = 2**20  # points × components
_BISECTIONS = 64  # the bits of a double
_LEAST_SAMPLED_POINT = 1e-3  # rarer repeats may be due to rounding
_SHOWN_POINTS, _LABELLED_POINTS = 100, 8
_SHOWN_QUANTILES = (0.025, 0.5, 0.975)


class Mixture(MayHaveInterval):
    """The distribution of a continuous variable: Gaussians with `weights`, `means` and `sds`.

    One with an sd of 0 is a point mass. If the node has a transform, they describe the transformed
    variable; everything else is in the variable's own units.

    A sampler's answer has such a component for each sample, the `standard_error` of its mean, and
    an `effective_sample_size`. Those are None for an exact one.

    `method` says how it was found.

    >>> import sepset as ss
    >>> net = ss.Network([
    ...     ss.Node("sex", ["f", "m"], table=[0.5, 0.5]),
    ...     ss.GaussianNode("height", ["sex"], {"f": ss.Normal(165, 6), "m": ss.Normal(178, 7)}),
    ... ])
    >>> height = ss.query(net, "height")
    >>> height
    height  mean 171.5, sd 9.20598
            median 171, 95% from 155.1 to 189.515
            a mixture of 2 Gaussians
    >>> round(1 - height.cdf(190), 3)
    0.022
    """

    def __init__(
        self,
        node: GaussianNode,
        weights: Floats,
        means: Floats,
        sds: Floats,
        method: str = "exact",
        effective_sample_size: float | None = None,
        observed: float | None = None,
    ) -> None:
        self._node, self._observed = node, observed
        self.method, self.effective_sample_size = method, effective_sample_size
        self._samples = (weights, means) if self.approximate else None
        kept = weights > 0
        if not (np.isfinite(means[kept]).all() and np.isfinite(sds[kept]).all()):
            raise InvalidModel(
                f"The mean or variance of {node.name!r} is too large for a float. Check the "
                "weights on the way to it, or use larger units."
            )
        pairs, place = np.unique(means[kept] + 1j * sds[kept], return_inverse=True)
        totals = np.bincount(place, weights[kept])
        self.weights: Floats = totals / totals.sum()
        self._is_point = pairs.imag == 0
        if self.approximate and len(pairs) > 1:  # a point mass gives the same number again
            self._is_point = (np.bincount(place) > 1) & (self.weights > _LEAST_SAMPLED_POINT)
        self.means: Floats = pairs.real.copy()
        self.sds: Floats = pairs.imag.copy()
        for array in (self.weights, self.means, self.sds):
            array.flags.writeable = False

    @property
    def variable(self) -> str:
        """The variable's name."""
        return self._node.name

    @property
    def approximate(self) -> bool:
        """Whether an approximate method was asked for."""
        return self.method != "exact"

    @property
    def caveat(self) -> str:
        """In words, how an approximate answer was found; empty for an exact one."""
        if not self.approximate:
            return ""
        size = f"{self.effective_sample_size:,.0f}"
        return f"Approximate, by {self.method}, with an effective sample size of {size}."

    @property
    def mean(self) -> float:
        """The mean of the whole mixture."""
        return float(self.weights @ self._own_moments[0])

    @property
    def sd(self) -> float:
        """The standard deviation of the whole mixture."""
        means, variances = self._own_moments
        return sqrt(self.weights @ mean_squares(means, variances, self.mean))

    @property
    def standard_error(self) -> float | None:
        """The standard error of a sampler's `mean`; None for an exact answer."""
        if self._samples is None:
            return None
        weights, values = self._samples
        return float(np.linalg.norm(weights / weights.sum() * (self._restored(values) - self.mean)))

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of at most `x`, which is a number or an array."""
        return _like(x, self._below(self._node._transformed(_as_numbers("x", x))))

    def pdf(self, x: ArrayLike) -> Any:
        """The density at `x`. It is infinite at a point mass, and else smoothed for a sampler."""
        numbers = _as_numbers("x", x)
        density = self._density(self._node._transformed(numbers))
        if self._node.transform:
            density = density * np.exp(self._node.transform._log_slope(numbers))
        return _like(x, density)

    def quantile(self, q: ArrayLike) -> Any:
        """The least number at or below which lies the probability `q`, a number or an array."""
        from scipy.special import ndtri

        shares = _as_numbers("q", q)
        if not ((shares >= 0) & (shares <= 1)).all():
            raise InvalidArgument(f"q must be a probability from 0 to 1, not {q!r}.")
        if not self.sds.any():
            places = np.searchsorted(self.weights.cumsum(), shares * (1 - 1e-14))
            return _like(q, self._restored(self.means[places.clip(max=len(self.means) - 1)]))
        own = self.means + self.sds * np.where(self.sds > 0, ndtri(shares)[:, None], 0)
        low, high = _as_ranks(own.min(axis=1)) - 1, _as_ranks(own.max(axis=1))
        for _ in range(_BISECTIONS if len(self.means) > 1 else 0):
            middle = (low >> 1) + (high >> 1) + ((low | high) & 1)
            points = _as_ranks(middle).view(float)
            # The upper tail has its own digits, which 1 − that would lose.
            is_enough = np.where(
                shares > 0.5, self._above(points) <= 1 - shares, self._below(points) >= shares
            )
            low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
        found = np.where(shares == 1, inf, _as_ranks(high).view(float))  # the tail underflows
        return _like(q, self._restored(found))

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame of the components: `weight`, `mean` and `sd`, in the variable's units."""
        import polars as pl

        means, variances = self._own_moments
        return pl.DataFrame({"weight": self.weights, "mean": means, "sd": np.sqrt(variances)})

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw the density with its central 95% shaded, and return the Matplotlib figure."""
        axes = new_axes(self._node.title or self.variable, "density")
        points, density = self._curve(400)
        low, high = self.quantile([0.025, 0.975])
        [line] = axes.plot(points, density)
        axes.fill_between(points, density, where=(low <= points) & (points <= high), alpha=0.2)
        for rank, (point, weight) in enumerate(self._heaviest_point_masses()):
            axes.axvline(point, color=line.get_color(), linestyle="--")
            if rank < _LABELLED_POINTS:
                place = point, 0.9 - 0.05 * rank
                axes.annotate(f" P = {weight:.3g}", place, xycoords=("data", "axes fraction"))
        if not density.any():
            axes.set_yticks([])
        axes.set_ylim(bottom=0)
        return saved(axes.figure, path)

    def _log_density(self, numbers: Floats) -> Floats:
        """Return ln of the density, with no underflow, or of a point mass's probability."""
        points, masses = self._node._transformed(numbers), np.zeros(len(numbers))
        for mean, weight in zip(
            self.means[self._is_point], self.weights[self._is_point], strict=True
        ):
            masses[points == mean] += weight
        total = self._smooth_log_density(points)
        if self._node.transform:
            total += self._node.transform._log_slope(numbers)
        return np.log(masses, out=total, where=masses > 0)

    def _smooth_log_density(self, points: Floats) -> Floats:
        """Return that of the transformed variable, without its point masses."""
        every = self.weights, self.means, self.sds + self._bandwidth
        weights, means, sds = (each[~self._is_point] for each in every)
        total = np.full(len(points), -inf)
        for part in np.array_split(np.arange(len(sds)), 1 + len(sds) * len(points) // _AT_ONCE):
            apart = (points[:, None] - means[part]) / sds[part]
            logs = np.log(weights[part] / sds[part]) - apart**2 / 2
            total = np.logaddexp(total, np.logaddexp.reduce(logs, axis=1))
        return np.asarray(total - log(2 * pi) / 2)

    def _curve(self, n_points: int) -> tuple[Floats, Floats]:
        """Return rising points over most of the distribution, and the finite density there."""
        low, high = self.quantile([0.001, 0.999])
        margin = (high - low) / 20 or max(abs(high) / 10, 1.0)
        points = np.linspace(low - margin, high + margin, n_points)
        if not self.approximate and len(self.means) < n_points:  # so that no narrow peak is missed
            peaks = self._restored(self.means + np.outer([-3, -1, 0, 1, 3], self.sds))
            points = np.union1d(points, peaks[(low < peaks) & (peaks < high)])
        density = self.pdf(points)
        return points[density < np.inf], density[density < np.inf]

    def _point_masses(self) -> list[tuple[float, float]]:
        points = self._restored(self.means[self._is_point])
        return list(zip(points.tolist(), self.weights[self._is_point].tolist(), strict=True))

    def _heaviest_point_masses(self) -> list[tuple[float, float]]:
        return sorted(self._point_masses(), key=lambda each: -each[1])[:_SHOWN_POINTS]

    @cached_property
    def _own_moments(self) -> tuple[Floats, Floats]:
        if self._node.transform and self._observed is None:
            return self._node.transform._moments(self.means, self.sds**2)
        return self._restored(self.means), self.sds**2

    def _restored(self, transformed: Floats) -> Floats:
        if self._observed is not None:
            return np.full(transformed.shape, self._observed)
        return self._node._restored(transformed)

    @cached_property
    def _bandwidth(self) -> float:
        """Silverman's rule of thumb, for a sampler's points that are no point masses."""
        if not self.effective_sample_size or self._is_point.all():
            return 0.0
        weights, values = self.weights[~self._is_point], self.means[~self._is_point]
        deviations = values - np.average(values, weights=weights)
        spread = sqrt(np.average(deviations**2, weights=weights))
        return float(0.9 * spread * max(self.effective_sample_size * weights.sum(), 1) ** -0.2)

    def _weighed(self, points: Floats, of: Callable[[Floats], Floats]) -> Floats:
        """Return the weighted sum of a function of each point's distance above each mean."""
        parts = np.array_split(points, 1 + len(points) * len(self.means) // _AT_ONCE)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.concatenate([of(part[:, None] - self.means) @ self.weights for part in parts])

    def _below(self, points: Floats) -> Floats:
        from scipy.special import ndtr

        return self._weighed(
            points, lambda d: np.where(self.sds > 0, ndtr(d / self.sds), d >= 0)
        ).clip(max=1)

    def _above(self, points: Floats) -> Floats:
        from scipy.special import ndtr

        return self._weighed(points, lambda d: np.where(self.sds > 0, ndtr(-d / self.sds), d < 0))

    def _density(self, points: Floats) -> Floats:
        sds = np.where(self._is_point, 0, self.sds + self._bandwidth)

        def each(distance: Floats) -> Floats:
            smooth = np.exp(-0.5 * (distance / sds) ** 2) / (sds * sqrt(2 * pi))
            return np.where(sds > 0, smooth, np.where(distance == 0, np.inf, 0.0))

        return self._weighed(points, each)

    def _text(self, number: float) -> str:
        """Write six digits of a place on its axis, or as many as reach the sd's third."""
        if not self.sd:
            return f"{number:.12g}"
        ratio = abs(number) / self.sd
        digits = floor(log10(ratio)) + 4 if 0 < ratio < inf else 0
        return f"{number:.{min(max(digits, 6), 17)}g}"

    def _lines(self) -> list[str]:
        if self._observed is not None or (len(self.means) == 1 and not self.sds[0]):
            return [f"= {self._text(self.mean)}"]
        error = f" ± {self.standard_error:.2g}" if self.approximate else ""
        low, median, high = map(self._text, self.quantile(_SHOWN_QUANTILES))
        lines = [
            f"mean {self._text(self.mean)}{error}, sd {self.sd:.6g}",
            f"median {median}, 95% from {low} to {high}",
        ]
        if self.approximate:
            return [*lines, self.caveat]
        if len(self.means) > 1:
            kinds = {"Gaussian": np.sum(~self._is_point), "point": np.sum(self._is_point)}
            parts = (counted(int(n), kind) for kind, n in kinds.items() if n)
            lines.append(f"a mixture of {' and '.join(parts)}")
        if self._interval:
            ends = f"from {self._text(self.lower)} to {self._text(self.upper)}"
            lines.append(f"the mean itself: {100 * self._interval.level:g}% {ends}")
        return lines + self._interval_notes()

    def __repr__(self) -> str:
        return f"{self.variable}  " + f"\n{'':{len(self.variable)}}  ".join(self._lines())

    def _repr_html_(self) -> str:
        picture = [self._sparkline()] if self.sd else []
        rows = "".join(
            f"<tr><td>{row}</td></tr>" for row in [*picture, *map(escape, self._lines())]
        )
        head = f"<tr><th>{escape(self.variable)}</th></tr>"
        return f'<table class="tex2jax_ignore mathjax_ignore">{head}{rows}</table>'

    def _sparkline(self) -> str:
        """Return the density as a small SVG, with a spike as high as each point's probability."""
        points, density = self._curve(80)
        low, width = points[0], points[-1] - points[0]
        xs, ys = 200 * (points - low) / width, 40 - 39 * density / (density.max() or 1)
        outline = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        spikes = "".join(
            f'<path stroke="#e07b39" stroke-width="2" '
            f'd="M{200 * (point - low) / width:.1f} 40v-{1 + 39 * weight:.1f}"/>'
            for point, weight in self._heaviest_point_masses()
        )
        shape = f'<polygon fill="#3574c4" points="0,40 {outline} 200,40"/>'
        return f'<svg width="200" height="40">{shape}{spikes}</svg>'


def _as_numbers(role: str, given: ArrayLike) -> Floats:
    try:
        numbers = np.asarray(given, float).ravel()
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if np.isnan(numbers).any():
        raise InvalidArgument(f"{role} must be a number or an array of them, not {given!r}.")
    return numbers


def _like(given: ArrayLike, found: Floats) -> Any:
    return found.reshape(np.shape(given)) if np.ndim(given) else float(found[0])


def _as_ranks(numbers: np.ndarray) -> np.ndarray:
    """Map doubles to integers in the same order, or back to their bits, for exact bisection."""
    bits = numbers.view(np.int64)
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)
