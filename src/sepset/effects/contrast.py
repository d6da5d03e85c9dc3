"""The difference between two levels of a treatment, with its interval and its E-value."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, inf, log, log10, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.compiling import Floats
from sepset.tabular import by_fields

if TYPE_CHECKING:
    import polars as pl

_LOG_RATIO_FOR_AN_SD = 0.91  # VanderWeele and Ding, 2017
_ROUNDING = 1e-14
_FIGURES = ("value", "lower", "upper", "standard_error", "crude", "e_value", "e_value_of_interval")


@dataclass(frozen=True, repr=False)
class Contrast:
    """The effect of one level of a treatment against another, as `Effect.difference` gives it.

    `value` is the change in the `measure`, a probability or a mean, when the `treatment` is set to
    `state` instead of `baseline`. `interval` is the level of `lower` and `upper`.

    `lower`, `upper` and `standard_error` are from the bootstrap, and None without one. `crude` is
    the plain difference between the rows with those levels, or along a straight line for doses. To
    explain the effect away, a confounder that the graph lacks would need a risk ratio of `e_value`
    with both the treatment and the outcome; to bring the interval to 0, one of
    `e_value_of_interval`.

    >>> import sepset as ss
    >>> cases = ss.sample(flu := ss.example("flu"), 5000, seed=1)
    >>> found = ss.causal_effect(flu, cases, "Flu", "Nose").difference("yes", "no", "yes")
    >>> round(found.value, 1), found.lower < found.value < found.upper
    (0.5, True)
    """

    state: str
    baseline: str
    measure: str
    value: float
    lower: float | None
    upper: float | None
    standard_error: float | None
    crude: float
    e_value: float
    e_value_of_interval: float | None
    interval: float
    treatment: str

    def __float__(self) -> float:
        return self.value

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame of one row: `state`, `baseline`, `measure` and the figures."""
        return by_fields(state=str, baseline=str, measure=str, **dict.fromkeys(_FIGURES, float))(
            [self]
        )

    def __repr__(self) -> str:
        change = f"{self.treatment} from {self.baseline} to {self.state}"
        first = f"Setting {change} changes {self.measure} by {figure(self.value, sign='+')}"
        last = f"To explain it away, a confounder would need risk ratios of {ratio(self.e_value)}"
        if self.lower is not None and self.upper is not None:
            digits = digits_for([self.lower, self.upper], 3)
            low, high = figure(self.lower, digits), figure(self.upper, digits)
            first += f", {100 * self.interval:g}% from {low} to {high}"
        if self.e_value_of_interval not in (None, 1):
            last += f" ({ratio(self.e_value_of_interval or 1)} for the interval)"
        return f"{first}\nThe crude difference is {figure(self.crude, sign='+')}.\n{last}."


def figure(value: float, digits: int = 4, sign: str = "") -> str:
    """Write so many significant digits, but keep a whole part of up to 15 as it is."""
    return f"{value:{sign}.{max(digits, min(len(f'{abs(value):.0f}'), 15))}g}"


def digits_for(values: Sequence[float], fewest: int) -> int:
    """Return enough significant digits to show how numbers differ, however far from 0 they lie."""
    spread, largest = max(values) - min(values), max(map(abs, values))
    return min(max(fewest, fewest - 1 + int(log10(largest / spread))), 12) if spread else fewest


def ratio(e_value: float) -> str:
    """Write an E-value. Where a level has no events, its size is an accident of the fit."""
    return figure(e_value, 3) if e_value < 1000 else "over 1,000"


def figures_of(pair: Floats, sd: float | None, interval: float) -> dict[str, Any]:
    """Return a `Contrast`'s difference, interval and E-values.

    `pair` is two levels × the estimate and each resample's. Probabilities have no `sd`.
    """
    differences = pair[0] - pair[1]
    differences[abs(differences) <= _ROUNDING * abs(pair).max()] = 0
    if sd is None:
        log_ratios = np.subtract(*np.log(pair.clip(1e-300)))
    else:
        log_ratios = _LOG_RATIO_FOR_AN_SD * differences / (sd or 1)
    found: dict[str, Any] = dict.fromkeys(_FIGURES)
    found |= {"value": float(differences[0]), "e_value": _e_value(abs(log_ratios[0]))}
    if len(differences) > 1:
        lower, upper = interval_of(differences, interval, (-1, 1) if sd is None else (-inf, inf))
        low, high = interval_of(log_ratios, interval)
        found |= {
            "lower": lower,
            "upper": upper,
            "standard_error": float(differences[1:].std(ddof=1)),
        }
        found["e_value_of_interval"] = _e_value(0 if lower <= 0 <= upper else max(low, -high, 0))
    return found


def interval_of(
    estimates: Floats, interval: float, bounds: tuple[float, float] = (-inf, inf)
) -> tuple[float, float]:
    """Return the first ± so many sds of the rest. Their percentiles would need far more of them."""
    from scipy.special import stdtrit

    reach = stdtrit(len(estimates) - 2, (1 + interval) / 2) * estimates[1:].std(ddof=1)
    return float(max(estimates[0] - reach, bounds[0])), float(min(estimates[0] + reach, bounds[1]))


def _e_value(log_ratio: float) -> float:
    risk_ratio = exp(log_ratio) if log_ratio < log(1e100) else inf
    return risk_ratio + sqrt(risk_ratio * (risk_ratio - 1))
