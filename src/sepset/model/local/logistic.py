"""The logistic local distribution."""

from collections.abc import Mapping, Sequence
from math import fsum, log
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from sepset.checks import text
from sepset.compiling import Floats
from sepset.model.local.compact import Cause, Compact, finite_parameter
from sepset.model.local.interface import Family, LocalDistribution, Shares, States
from sepset.model.local.table import Table


class Logistic(Compact[float]):
    """A two-state node whose log-odds of being `on` are `bias` plus its active causes' weights.

    A question that it matters to needs its table over the unobserved parents: at most about 25.

    >>> import sepset as ss
    >>> local = Logistic({("smoker", "yes"): 2.0}, on="yes", bias=-2.0)
    >>> cough = ss.Node("cough", ["yes", "no"], ["smoker"], local)
    >>> ss.Network([cough, ss.Node("smoker", ["yes", "no"], table=[0.2, 0.8])])["cough"].table[0]
    array([0.5, 0.5])
    """

    _FITS_BY_COUNTING = False
    _BASELINE, _CELLS, _HEADING = "bias", "number", "weight"

    def __init__(self, weights: Mapping[Any, float], on: object, bias: float = 0.0) -> None:
        super().__init__(
            weights, finite_parameter, on=text("on", on), bias=finite_parameter("the bias", bias)
        )

    @property
    def weights(self) -> Mapping[Cause, float]:
        """What each cause adds to the log-odds."""
        return MappingProxyType(self._causes)

    @property
    def on(self) -> str:
        """The node's active state."""
        return str(self._rest["on"])

    @property
    def bias(self) -> float:
        """The log-odds with no active cause."""
        return float(self._rest["bias"])

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Self:
        return self._switched_on(name, states)

    def _table(self, family: Family) -> Floats:
        _, states, parents = family
        log_odds = np.array(self.bias)
        for name, labels in parents.items():
            log_odds = np.add.outer(log_odds, [self._causes.get((name, s), 0.0) for s in labels])
        against = np.multiply.outer(log_odds, [-1 if state == self.on else 1 for state in states])
        return np.asarray(np.exp(-np.logaddexp(0, against)))

    def _grid_legend(self) -> str:
        return f"Logistic: the log-odds of {self.on!r} are the bias plus the active weights."

    def _with_effect(self, states: States, effect: Any) -> Self:
        return type(self)(self._causes, self.on, self.bias + effect)

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> LocalDistribution:
        if family.parents.keys() != {parent}:
            return super()._without_parent(family, parent, shares)
        row, on = shares.overall @ self._dense(family), family.states.index(self.on)
        if not row.all():
            return Table(row)
        return type(self)(
            {}, self.on, log(row[on]) - log(row[1 - on]) if self._causes else self.bias
        )

    def _dense_given(self, family: Family, observed: Mapping[str, int]) -> Floats:
        active = [self._causes.get((p, family.parents[p][s]), 0.0) for p, s in observed.items()]
        unknown = {p: states for p, states in family.parents.items() if p not in observed}
        smaller = type(self)(self._causes, self.on, fsum([self.bias, *active]))
        return smaller._dense(family._replace(parents=unknown))

    def _free_terms(self, family: Family) -> Any:
        return [0, *(self._row_number(family, cause) for cause in self._causes)]

    def _refit(self, family: Family, counts: Sequence[Floats]) -> Self:
        """Logistic regression on the counts, for the same causes, starting from these weights."""
        from scipy.optimize import minimize
        from scipy.special import expit

        if not (total := counts[0].sum()):
            return self
        trials = counts[0].sum(axis=-1) / total
        on = counts[0][..., family.states.index(self.on)] / total
        causes = [
            (
                *[slice(None)] * list(family.parents).index(parent),
                family.parents[parent].index(state),
            )
            for parent, state in self.weights
        ]
        places: list[Any] = [*causes, (...,)]  # the rows on which each parameter acts

        def loss(parameters: Floats) -> tuple[float, Floats]:
            log_odds = np.zeros(trials.shape)
            for place, parameter in zip(places, parameters, strict=True):
                log_odds[place] += parameter
            excess = np.asarray(trials * expit(log_odds) - on)
            slopes = np.array([excess[place].sum() for place in places])
            return float(np.sum(trials * np.logaddexp(0, log_odds) - on * log_odds)), slopes

        first, precise = [*self.weights.values(), self.bias], {"ftol": 1e-15, "gtol": 1e-10}
        *weights, bias = minimize(
            loss, first, jac=True, method="L-BFGS-B", options=precise
        ).x.tolist()
        return type(self)(dict(zip(self.weights, weights, strict=True)), self.on, bias)
