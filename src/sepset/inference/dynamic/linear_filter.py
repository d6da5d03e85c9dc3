"""A tracker's step where unobserved numbers link the steps: a Kalman filter beside the labels'."""

from collections.abc import Sequence
from copy import copy
from math import inf, sqrt

import numpy as np

from sepset.context import Context
from sepset.errors import InvalidArgument
from sepset.inference.continuous.mixture import Mixture
from sepset.inference.continuous.one_case import observed_points
from sepset.inference.dynamic.forward_message import DiscreteFilter, Filtered, Findings, Message
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.kalman import KalmanFilter
from sepset.inference.dynamic.linear import linked_numbers
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Evidence
from sepset.model.network import Network


class LinearFilter:
    """A Kalman filter for the numbers `names`, beside a discrete filter for the other variables.

    Every step must show those numbers' discrete parents.
    """

    def __init__(
        self, dbn: DynamicNetwork, names: Sequence[str], targets: Sequence[str], context: Context
    ) -> None:
        self._dbn, self._targets, self._start = dbn, targets, KalmanFilter(dbn, names)
        self._first, self._rest = Network(dbn._nodes_at(0)), None
        if nodes := [node for node in dbn.nodes if node.name not in names]:
            rest = DynamicNetwork(nodes, set(dbn.static).difference(names))
            self._rest = DiscreteFilter(rest, [name for name in targets if name in rest], context)

    @classmethod
    def of(
        cls, dbn: DynamicNetwork, targets: Sequence[str], context: Context
    ) -> "LinearFilter | None":
        """Return None if no number links the steps, or if a label depends on one that does."""
        names = linked_numbers(Interface(dbn, frozenset(dbn), dbn.static))
        parents = {lagged(p).variable for node in dbn.nodes if node._states for p in node.parents}
        return cls(dbn, names, targets, context) if names and parents.isdisjoint(names) else None

    def advance(
        self, message: tuple[KalmanFilter, Message | None] | None, step: int, findings: Findings
    ) -> Filtered:
        kalman, earlier = message or (self._start, None)
        numbers = {name: findings[name] for name in kalman.names if name in findings}
        if late := kalman.late(numbers):
            raise InvalidArgument(
                f"The static number {late[0]!r} can be given at the first step only, since it "
                "stands beside unobserved ones. Start a new Tracker with it."
            )
        log_density, moments = (kalman := copy(kalman)).update(findings)
        rest = Filtered(0.0, {}, None)
        if self._rest:
            others = {name: value for name, value in findings.items() if name not in numbers}
            rest = self._rest.advance(earlier, step, others)
        if log_density + rest.log_evidence == -inf:
            return Filtered(-inf, {}, None)
        found = rest.marginals | observed_points(self._first, Evidence({}, {}, numbers))
        for name in moments.keys() - numbers.keys():
            mean, variance = moments[name]
            weights, means, sds = (np.array([x]) for x in (1.0, mean, sqrt(variance)))
            found[name] = Mixture(self._dbn._gaussians[name], weights, means, sds)
        marginals = {name: found[name] for name in self._targets}
        return Filtered(log_density + rest.log_evidence, marginals, (kalman, rest.message))
