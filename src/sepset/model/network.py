"""The Bayesian network."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from sepset.errors import InvalidArgument, InvalidModel, counted
from sepset.graph.dag import DAG
from sepset.graph.equivalence import EquivalenceClass
from sepset.model.continuous.node import GaussianNode
from sepset.model.graphical import GraphicalModel
from sepset.model.node import Node
from sepset.model.node_base import NodeBase


class Network(GraphicalModel):
    """An immutable Bayesian network: a mapping from names to nodes, checked in linear time.

    Nodes may come in any order. Networks are equal when their nodes are; the order of the nodes
    and the metadata do not count.

    >>> net = Network([
    ...     Node("rain", ["yes", "no"], table=[0.2, 0.8]),
    ...     Node("wet", ["yes", "no"], ["rain"], table={"yes": [0.9, 0.1], "no": [0.1, 0.9]}),
    ... ])
    >>> net.names, net.n_parameters
    (('rain', 'wet'), 3)
    """

    def _check_kind(self, node: object) -> None:
        if not isinstance(node, Node | GaussianNode):
            advice = " It belongs in an InfluenceDiagram." if isinstance(node, NodeBase) else ""
            raise InvalidModel(
                f"A network is made of Node and GaussianNode objects, not {node!r}.{advice}"
            )

    def _like(self, nodes: Iterable[NodeBase], metadata: Mapping[str, Any]) -> Self:
        return type(self)(nodes, metadata)

    def __eq__(self, other: object) -> bool:
        return self._nodes == other._nodes if isinstance(other, Network) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self._nodes.values()))

    def __reduce__(self) -> tuple[type["Network"], tuple[object, ...]]:
        return Network, (tuple(self._nodes.values()), self._metadata)

    def __repr__(self) -> str:
        return (
            f"<Network of {counted(len(self), 'variable')}, {counted(len(self._dag.arcs), 'arc')} "
            f"and {counted(self.n_parameters, 'parameter')}>"
        )


def check_network(net: object) -> None:
    if not isinstance(net, Network):
        raise InvalidArgument(
            way_to_network(net)
            or f"Expected a Network, not {type(net).__name__}. Get one from read(), example(), "
            "learn() or from_joint()."
        )


def way_to_network(model: object) -> str | None:
    """Return why a graph or a model of another kind is no Network, and how to get one."""
    if isinstance(model, DAG):
        return "This needs a Network, and a graph has no tables. fit(dag, data) learns them."
    if isinstance(model, EquivalenceClass):
        return (
            "This needs a Network, not an equivalence class. Its to_dag() is a graph, and "
            "fit(dag, data) learns the tables."
        )
    return getattr(model, "_NO_NETWORK", None)


def check_discrete(net: Network) -> None:
    """Refuse a mixed network, for a question that has no meaning or no exact answer there."""
    check_network(net)
    if net._gaussians:
        raise InvalidArgument(
            f"This needs a discrete network, and {next(iter(net._gaussians))!r} is continuous. A "
            "mixed one answers query, posteriors, impute, sample, surprise and "
            "value_of_information. To bin its numbers, fit its graph to a sample "
            "of it: fit(net.dag, sample(net, 100_000))."
        )
