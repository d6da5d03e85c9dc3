"""A fitted network with more arcs around its targets, and the parameters that predict them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.learning.continuous.statistics import straightened
from sepset.learning.parameters.estimator import Estimator
from sepset.learning.parameters.sufficient_statistics import flat_counts
from sepset.learning.prediction.anova import Contrasts
from sepset.learning.prediction.cases import completed, gathered, showing
from sepset.learning.prediction.conditional import Local, Regression
from sepset.learning.prediction.multi_conditional import tuned
from sepset.learning.prediction.ridge import Parents, Term, ridge
from sepset.model.continuous.additive import AdditiveGaussian
from sepset.model.continuous.linear_gaussian import LinearGaussian
from sepset.model.continuous.node import GaussianNode
from sepset.model.local import Family
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.tables.dataset import Dataset

_ROUNDING = 1e-12
_MOST_ROWS, _MOST_CELLS = 20_000, 4_000_000  # cells are rows × families × states


@dataclass(frozen=True)
class Refitting:
    """The fitting of a network's parameters anew, to predict some targets.

    `net` is what `estimator` fitted to `data`, and `filled` is that table without gaps. Variables
    are numbered as the schema's nodes are. With `additive`, a Gaussian node may take that form.
    """

    net: Network
    estimator: Estimator
    data: Dataset
    filled: Dataset
    additive: bool
    key: int

    def run(
        self, graph: Sequence[tuple[int, ...]], targets: Sequence[int]
    ) -> tuple[Network, dict[str, dict[str, Any]]]:
        """Return the network on `graph`, less any idle arcs, and how each target was fitted."""
        names, d = self.data.schema.nodes, len(self.data.names)
        nodes: dict[str, Any] = dict(self.net)
        for v, parents in enumerate(graph[d:], d):
            if v in targets or len(parents) > len(self._found(v)):
                nodes[names[v]] = self._widened(v, parents)
        record: dict[str, dict[str, Any]] = {}
        for v in (v for v in targets if v >= d):
            nodes[names[v]], record[names[v]] = self._regressed(v, graph[v])
        if labels := [v for v in targets if v < d]:
            record |= self._tune(nodes, graph, labels, targets)
        return Network(nodes.values(), self.net.metadata), record

    def _found(self, v: int) -> tuple[int, ...]:
        schema = self.data.schema
        return tuple(schema.labels.position[p] for p in self.net[schema.nodes[v]].parents)

    def _family(self, v: int, parents: Sequence[int]) -> Family:
        names = self.data.schema.nodes
        return Family(names[v], (), {names[p]: self.net[names[p]]._states for p in parents})

    def _gaussian(self, v: int, parents: Sequence[int], parameters: Floats) -> GaussianNode:
        """It takes the additive form if that holds its parameters."""
        family = self._family(v, parents)
        old, local = self.net._gaussians[family.name], LinearGaussian(family, parameters)
        if self.additive and family.discrete:
            width = 2 + len(family.continuous) + sum(family.discrete_shape)
            short = AdditiveGaussian(family, np.zeros(width))._with_parameters(local.parameters)
            sizes = np.abs(parameters).reshape(-1, parameters.shape[-1]).max(axis=0)
            if (np.abs(short.parameters - local.parameters) <= _ROUNDING * sizes).all():
                local = short
        return GaussianNode(old.name, list(family.parents), local, transform=old.transform)

    def _widened(self, v: int, parents: Sequence[int]) -> GaussianNode:
        old = self.net._gaussians[self.data.schema.nodes[v]]
        local = old._local._with_parents(old._family, self._family(v, parents))
        return self._gaussian(v, parents, local.parameters)

    def _regressed(self, v: int, parents: Sequence[int]) -> tuple[GaussianNode, dict[str, Any]]:
        schema, d = self.data.schema, len(self.data.names)
        old, found = self.net._gaussians[schema.nodes[v]], self._found(v)
        discrete, continuous = [p for p in parents if p < d], [p for p in (*parents, v) if p >= d]
        columns = [schema.numbers[schema.nodes[p]] for p in continuous]
        own = Parents(
            discrete,
            schema.sizes[discrete].tolist(),
            [p - d for p in continuous],
            np.array([column.mean for column in columns[:-1]]),
            np.array([column.unit for column in columns[:-1]]),
        )
        searched = Term(
            tuple(discrete.index(p) for p in found if p < d),
            tuple(continuous.index(p) for p in found if p >= d),
        )
        rows, is_separate = completed(self.net, showing(self.data, v), self.key), _is_separate(old)
        parameters, penalty, interactions = ridge(
            rows.map(straightened), own, searched if is_separate else None
        )
        if is_separate:  # its combinations keep the ratios of their sds
            sds = self._widened(v, parents)._local.parameters[..., 1]
            parameters[..., 1] *= sds / (self._typical_sd(v) or 1.0)
        parameters[..., 1] = parameters[..., 1].clip(columns[-1].least_variance ** 0.5)
        named = [
            [schema.nodes[discrete[p]] for p in term.switches]
            + [schema.nodes[continuous[p]] for p in term.numbers]
            for term in interactions
        ]
        record = {"fit": "ridge regression", "rows": rows.total_weight, "penalty": penalty}
        return self._gaussian(v, parents, parameters), record | {"interactions": named}

    def _typical_sd(self, v: int) -> float:
        sds = self.net._gaussians[self.data.schema.nodes[v]]._local.parameters[..., 1]
        [counts] = self._counts([[p for p in self._found(v) if p < len(self.data.names)]])
        return float(np.average(sds**2, weights=counts) ** 0.5)

    def _counts(self, families: Sequence[Sequence[int]]) -> list[Floats]:
        shapes = [self.data.sizes[list(family)] for family in families]
        flat = self.filled.total(partial(flat_counts, [f for f in families if f], False))
        parts = iter(np.split(flat, np.cumsum([own.prod() for own in shapes if len(own)])))
        total = np.array(self.filled.total_weight)
        return [next(parts).reshape(own) if len(own) else total for own in shapes]

    def _tune(
        self,
        nodes: dict[str, Any],
        graph: Sequence[tuple[int, ...]],
        labels: Sequence[int],
        targets: Sequence[int],
    ) -> dict[str, dict[str, Any]]:
        """Replace those `nodes` whose family holds one of the `labels`."""
        names, d = self.data.schema.nodes, len(self.data.names)
        children = [v for v, own in enumerate(graph) if not {v, *own}.isdisjoint(labels)]
        axes = [
            (*graph[v], v) if v < d else tuple(p for p in graph[v] if p in labels) for v in children
        ]
        counts = self._counts([*axes, *((v,) for v in range(d))])
        families = [
            self._table(v, own, n) if v < d else self._shifts(nodes[names[v]], v, own, n)
            for v, own, n in zip(children, axes, counts, strict=False)
        ]
        contrasts = [*map(Contrasts.of, self.data.variables, counts[len(axes) :])]
        most = min(_MOST_ROWS, _MOST_CELLS // (len(families) * self.data.sizes[labels].max()))
        cases = {v: gathered(self.net, showing(self.data, v), most, self.key) for v in labels}
        tables, idle, share = tuned(families, contrasts, cases, set(targets).difference(labels))
        for (v, own, _, _, regression), table in zip(families, tables, strict=True):
            every, node = graph[v], nodes[names[v]]
            if regression:
                shifts = table.reshape(
                    [self.data.sizes[p] if p in own else 1 for p in every if p < d]
                )
                table = regression.parameters.copy()
                table[..., 0] += regression.unit * shifts
            kept = [p for p in every if (p, v) not in idle]
            table = table[tuple(slice(None) if p in kept else 0 for p in every if p < d)]
            nodes[names[v]] = (
                self._gaussian(v, kept, table)
                if regression
                else Node(node.name, node.states, [names[p] for p in kept], table, bins=node.bins)
            )
        return {
            names[v]: {
                "fit": "conditional likelihood",
                "rows": rows.total_weight,
                "joint_share": share,
            }
            for v, rows in cases.items()
        }

    def _table(self, v: int, axes: tuple[int, ...], counts: Floats) -> Local:
        """The prior's imaginary rows are spread evenly over the added parents."""
        estimator, found = self.estimator, self._found(v)
        prior = estimator.table(estimator.pseudocounts, estimator.index.number[self.data.names[v]])
        shape = [n if p in (*found, v) else 1 for p, n in zip(axes, counts.shape, strict=True)]
        return Local(v, axes, found, counts + prior.reshape(shape) * prior.size / counts.size)

    def _shifts(self, node: GaussianNode, v: int, axes: tuple[int, ...], counts: Floats) -> Local:
        schema, family = self.data.schema, node._local._for
        least = schema.numbers[node.name].least_variance ** 0.5
        parameters = node._local.parameters.copy()
        parameters[..., 1] = parameters[..., 1].clip(least)
        regression = Regression(
            [schema.labels.position[name] for name in family.discrete],
            [schema.continuous.index(name) for name in (*family.continuous, node.name)],
            parameters,
            float(np.median(parameters[..., 1])),
        )
        return Local(v, axes, self._found(v), counts[..., None], regression)


def _is_separate(node: GaussianNode) -> bool:
    return bool(node._family.discrete) and not isinstance(node._local, AdditiveGaussian)
