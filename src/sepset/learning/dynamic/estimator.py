"""The M-step for the nodes of a `Stack` that has numbers."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from sepset.learning.continuous.estimator import MixedEstimator
from sepset.learning.continuous.softmax_fit import Use
from sepset.learning.dynamic.stacking import Stack
from sepset.learning.priors import Prior
from sepset.model.continuous.moments import Moments
from sepset.model.node import Node
from sepset.tables.dataset import Dataset
from sepset.tables.schema import NumberColumn
from sepset.tables.sequences.steps import Steps


class StackEstimator(MixedEstimator):
    """An M-step that knows which nodes belong to one variable, and which steps use each."""

    def __init__(
        self, stack: Stack, steps: Steps, prior: Prior, fixed: Collection[str], data: Dataset
    ) -> None:
        self._stack, self._steps = stack, steps
        super().__init__(stack.net, prior, fixed, data)

    def _use_of(self, node: Node) -> Use:
        steps = self._steps
        weights = np.ones(steps.n_sequences) if steps.weights is None else steps.weights
        used = self._stack.steps_using(node.name, steps)
        return Use(self._stack.keys[node.name][0], float(weights.repeat(steps.lengths)[used].sum()))

    def _columns_under(self, moments: Sequence[Moments]) -> Mapping[str, NumberColumn]:
        """A hidden number takes the mean and variance that it is expected to have over all steps.

        Rare nodes, such as the first step's, lean on those. Any fixed unit would pull at its scale.
        """
        found = dict(self._columns)
        for variable in self._steps.hidden.intersection(self._stack.dbn.continuous):
            names = self._stack.names_of([variable])
            own = [m for node, m in zip(self.nodes, moments, strict=True) if node.name in names]
            counts = np.concatenate([each.count for each in own])
            if counts.any():
                means = np.concatenate([each.mean[:, -1] for each in own])
                mean = counts @ means / counts.sum()
                within = sum(each.scatter[:, -1, -1].sum() for each in own)
                variance = (within + counts @ (means - mean) ** 2) / counts.sum()
                column = found[names[0]]._replace(mean=mean, variance=variance or 1.0)
                found |= dict.fromkeys(names, column)
        return found
