"""Logistic regression on a table of counts."""

from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.model.logistic import Logistic
from sepset.model.node import Node


def best_logistic(node: Node, start: Logistic, counts: Floats) -> Logistic:
    """The weights of the same causes, and the bias, that fit `counts` best."""
    from scipy.optimize import minimize
    from scipy.special import expit

    if not (total := counts.sum()):
        return start
    trials, on = counts.sum(axis=-1) / total, counts[..., node.states.index(start.on)] / total
    causes = [
        (*[slice(None)] * node.parents.index(parent), node._parent_states[parent].index(state))
        for parent, state in start.weights
    ]
    places: list[Any] = [*causes, (...,)]  # the rows on which each parameter acts

    def loss(parameters: Floats) -> tuple[float, Floats]:
        log_odds = np.zeros(trials.shape)
        for place, parameter in zip(places, parameters, strict=True):
            log_odds[place] += parameter
        excess = np.asarray(trials * expit(log_odds) - on)
        slopes = np.array([excess[place].sum() for place in places])
        return float(np.sum(trials * np.logaddexp(0, log_odds) - on * log_odds)), slopes

    first, precise = [*start.weights.values(), start.bias], {"ftol": 1e-15, "gtol": 1e-10}
    *weights, bias = minimize(loss, first, jac=True, method="L-BFGS-B", options=precise).x.tolist()
    return Logistic(dict(zip(start.weights, weights, strict=True)), start.on, bias)
