"""The logistic local distribution."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from sepset.compiling import Floats
from sepset.model.compact import Cause, Compact, States, finite_parameter


class Logistic(Compact[float]):
    """A two-state node whose log-odds of being `on` are `bias` plus its active causes' weights.

    Inference uses its dense table, so it cannot have more than about 25 parents.

    >>> import sepset as ss
    >>> local = Logistic({("smoker", "yes"): 2.0}, on="yes", bias=-2.0)
    >>> cough = ss.Node("cough", ["yes", "no"], ["smoker"], local)
    >>> ss.Network([cough, ss.Node("smoker", ["yes", "no"], table=[0.2, 0.8])])["cough"].table[0]
    array([0.5, 0.5])
    """

    def __init__(self, weights: Mapping[Any, float], on: object, bias: float = 0.0) -> None:
        super().__init__(
            weights, finite_parameter, on=str(on), bias=finite_parameter("the bias", bias)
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

    def _for_child(self, name: str, states: States) -> Self:
        return self._switched_on(name, states)

    def _dense(self, states: States, parents: Mapping[str, States]) -> Floats:
        log_odds = np.array(self.bias)
        for name, labels in parents.items():
            log_odds = np.add.outer(log_odds, [self._causes.get((name, s), 0.0) for s in labels])
        against = np.multiply.outer(log_odds, [-1 if state == self.on else 1 for state in states])
        return np.asarray(np.exp(-np.logaddexp(0, against)))
