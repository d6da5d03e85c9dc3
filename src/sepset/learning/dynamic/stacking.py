"""A dynamic network as a static one with each of its nodes once, so that static learning serves.

Each node hangs on flat roots that stand for its parents. In the table that goes with it, a step is
a row, and a node's column has gaps at the steps that use another.
"""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from sepset.compiling import NONE
from sepset.context import Context
from sepset.inference.dynamic.pieces import NodeKey
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset
from sepset.tables.schema import NumberColumn, Schema, variables_of
from sepset.tables.sequences.steps import Steps


class Stack:
    """A dynamic network's nodes, side by side in the static network `net`.

    `keys` has the name in `net` of each node of `dbn`.
    """

    def __init__(self, dbn: DynamicNetwork) -> None:
        self.dbn, self.keys = dbn, dict[str, NodeKey]()
        nodes = []
        for node in dbn.nodes:
            name = f"{node.name} (from step {depth_of(node)})"
            self.keys[name] = node.name, depth_of(node)
            nodes.append(node._renamed({node.name: name}))
        self.net = dbn._conditional(nodes)

    @cached_property
    def roots(self) -> list[str]:
        return [name for name in self.net if name not in self.keys]

    def names_of(self, variables: Collection[str]) -> list[str]:
        """Return the nodes and the roots that stand for some variables."""
        return [name for name in self.net if self._variable(name) in variables]

    def unstacked(self, net: Network, metadata: Mapping[str, Any] | None = None) -> DynamicNetwork:
        nodes = (net[name]._renamed({name: variable}) for name, (variable, _) in self.keys.items())
        return DynamicNetwork(nodes, self.dbn.static, metadata)

    def dataset(self, steps: Steps, context: Context) -> Dataset:
        variables = sorted(variables_of(self.net).values())
        continuous = [v.name for v in variables if not v.states]
        columns = {name: self._column(steps, name) for name in {*map(self._variable, continuous)}}
        schema = Schema(
            [v for v in variables if v.states],
            continuous,
            numbers={name: columns[self._variable(name)] for name in continuous},
        )
        codes = np.full((len(schema.names), steps.n_steps), NONE, np.int32)
        numbers = np.full((len(continuous), steps.n_steps), np.nan)
        for name, line in zip(schema.nodes, [*codes, *numbers], strict=True):
            if self._variable(name) not in steps.hidden:
                self._fill(steps, name, line)
        weights = None if steps.weights is None else steps.weights.repeat(steps.lengths)
        return Dataset.of(Chunk(schema, codes, weights, numbers if continuous else None), context)

    def steps_using(self, name: str, steps: Steps) -> np.ndarray:
        """Return an index of the steps at which a node applies. A static one does at the first."""
        variable, first = self.keys[name]
        later = [depth for depth in self.dbn._nodes[variable] if depth > first]
        if end := 1 if variable in self.dbn.static else min(later, default=0):
            return steps.early(first, end)
        return steps.times >= first

    def _fill(self, steps: Steps, name: str, line: np.ndarray) -> None:
        """Write a node's or a root's cells into a `line` of gaps."""
        own = steps.line(self._variable(name))
        if name in self.keys:
            used = self.steps_using(name, steps)
            line[used] = own[used]
        else:
            lag = lagged(name).lag
            gap, line[lag:] = line[0], own[: max(0, len(own) - lag)]
            line[steps.early(0, lag)] = gap

    def _variable(self, name: str) -> str:
        return self.keys[name][0] if name in self.keys else lagged(name).variable

    def _column(self, steps: Steps, variable: str) -> NumberColumn:
        node = self.dbn._gaussians[variable]
        found = NumberColumn(node.transform)
        if (
            len(shown := node._transformed(steps.line(variable)[~steps.gaps(variable)]))
            and shown.var()
        ):
            return NumberColumn(
                node.transform, shown.mean(), shown.var(), found.least_variance * shown.var()
            )
        return found._replace(mean=shown.mean()) if len(shown) else found._replace(is_hidden=True)
