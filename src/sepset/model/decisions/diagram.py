"""The influence diagram (Howard and Matheson, 1981)."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from sepset.checks import one_of
from sepset.errors import InvalidArgument, InvalidModel, counted, listing
from sepset.graph.dag import DAG, each_of
from sepset.model.decisions.decision import Decision
from sepset.model.decisions.utility import Utility
from sepset.model.evidence import Evidence, Given, Likelihood, by_node
from sepset.model.graphical import GraphicalModel
from sepset.model.network import Network
from sepset.model.node_base import NodeBase

RECALLS = ("perfect", "limited")

_MOST_HABITS = 2**16  # entries in the table of how a decision was taken in some data


class InfluenceDiagram(GraphicalModel):
    """Chance nodes, `Decision`s and `Utility`s by name, edited as a network is.

    Under `recall="perfect"` a decision also knows all that earlier decisions knew and chose. Under
    `"limited"` it knows its parents alone.

    >>> import sepset as ss
    >>> diagram = InfluenceDiagram([
    ...     ss.Node("rain", ["yes", "no"], table=[0.3, 0.7]),
    ...     Decision("umbrella", ["take", "leave"]),
    ...     Utility("comfort", ["rain", "umbrella"], [[70, 0], [80, 100]]),
    ... ])
    >>> diagram
    <InfluenceDiagram of 1 chance node, 1 decision and 1 utility, with perfect recall>
    >>> round(ss.solve(diagram).expected_utility, 9)
    77.0
    """

    _NO_NETWORK = (
        "This needs a Network, not an influence diagram. solve(diagram).network is the one that "
        "follows the best strategy, and in diagram.network each decision is taken at random."
    )

    def __init__(
        self,
        nodes: Iterable[NodeBase],
        recall: str = "perfect",
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self._recall = one_of("recall", recall, RECALLS)
        super().__init__(nodes, metadata)
        ordered: list[NodeBase] = [self._nodes[name] for name in self._dag.topological_order]
        self._decisions = {node.name: node for node in ordered if isinstance(node, Decision)}
        self._utilities = {node.name: node for node in ordered if isinstance(node, Utility)}

    @property
    def recall(self) -> str:
        """Either "perfect" or "limited"."""
        return self._recall

    @property
    def decisions(self) -> tuple[str, ...]:
        """The names of the decisions, in an order that the arcs allow."""
        return tuple(self._decisions)

    @property
    def utilities(self) -> tuple[str, ...]:
        """The names of the utilities."""
        return tuple(self._utilities)

    @cached_property
    def network(self) -> Network:
        """The chance part. Each decision is a root there, whose options are equally likely."""
        return self._network_with(*(node._as_chance() for node in self._decisions.values()))

    def with_recall(self, recall: str) -> "InfluenceDiagram":
        """A copy with "perfect" or "limited" recall."""
        return InfluenceDiagram(self._nodes.values(), recall, self._metadata)

    def _network_with(self, *decisions: NodeBase) -> Network:
        nodes = self._nodes | {node.name: node for node in decisions}
        return Network((n for n in nodes.values() if n.name not in self._utilities), self._metadata)

    def _as_observed(self) -> Network:
        """Return the network of past cases, in which a choice also hints at what was known."""
        habits = []
        for node in self._decisions.values():
            known = node._family.discrete
            if np.prod([*map(len, known.values())], dtype=float) > _MOST_HABITS:
                known = {}
            shape = (*map(len, known.values()), len(node.options))
            habits.append(node._as_chance(list(known), np.full(shape, 1 / shape[-1])))
        return self._network_with(*habits)

    def _with_chance(self, net: Network) -> Self:
        """Return a copy with the chance nodes and the metadata of a network."""
        own = {name: node for name, node in net.items() if name not in self._decisions}
        return self._like((self._nodes | own).values(), net._metadata)

    def _settled(self, nodes: Sequence[NodeBase]) -> Self:
        """Return it with nodes replaced by roots. Later decisions keep their order and memory."""
        settled, told = {node.name for node in nodes}, []
        for name, node in self._decisions.items() if self._recall == "perfect" else ():
            ancestors = self._dag.ancestors(name)
            if name not in settled and settled & ancestors:
                earlier = (each for each in self._decisions if each in ancestors)
                known = (parent for each in earlier for parent in (*self[each].parents, each))
                told.append(node.replace(parents=list(dict.fromkeys([*node.parents, *known]))))
        return self.with_nodes(*nodes, *told)

    def _decision(self, name: object) -> Decision:
        if (found := self[cast(str, name)].name) not in self._decisions:
            others = f"Those are {listing(self._decisions)}" if self._decisions else "There is none"
            raise InvalidArgument(f"{found!r} is no decision. {others}.")
        return self._decisions[found]

    def _check_target(self, targets: object) -> None:
        """Refuse a chance node as the target of a question that a diagram answers for decisions."""
        for name in (self[cast(str, each)].name for each in each_of(targets)):
            if name not in self._decisions and self._decisions:
                raise InvalidArgument(
                    f"{name!r} is no decision. Those are {listing(self._decisions)}. About a "
                    "chance "
                    "node, ask solve(diagram).network, which follows the best strategy."
                )

    def _checked_evidence(self, given: Given | None, likelihood: Likelihood | None) -> Evidence:
        for node, _ in [*by_node(self, given, "given"), *by_node(self, likelihood, "likelihood")]:
            if node.name in self._utilities:
                raise InvalidArgument(
                    f"{node.name!r} is a utility, which cannot be observed. Give its parents."
                )
        found = Evidence.checked(self.network, given, likelihood)
        if soft := [name for name in found.soft if name in self._decisions]:
            raise InvalidArgument(
                f"{soft[0]!r} is a decision, so it takes an option and no likelihood."
            )
        return found

    def _check_unaffected(
        self, net: Network, open_decisions: Iterable[str], observed: Collection[str]
    ) -> None:
        for name in open_decisions:
            if affected := sorted(net.dag.descendants(name).intersection(observed)):
                raise InvalidArgument(
                    f"{affected[0]!r} cannot have been observed yet, since it depends on the "
                    f"decision {name!r}, which is still open. Give the option that was taken too."
                )

    def _chance_targets(self, asked: object) -> list[str]:
        """Return the names that are asked about, by default the chance nodes', and no utility's."""
        if asked is None:
            return [name for name in self.network if name not in self._decisions]
        names = [self[cast(str, name)].name for name in each_of(asked)]
        if utilities := [name for name in names if name in self._utilities]:
            raise InvalidArgument(
                f"{utilities[0]!r} is a utility. Ask solve(diagram).risk_profile() instead."
            )
        return names

    def _network_for(
        self, asked: Iterable[Any], given: Given | None, likelihood: Likelihood | None
    ) -> Network:
        """Return the chance part, for a question whose answer no open decision can change."""
        evidence, net = self._checked_evidence(given, likelihood), self.network
        open_decisions = [name for name in self._decisions if name not in evidence.hard]
        self._check_unaffected(net, open_decisions, evidence.names)
        names = self._chance_targets(list(asked))
        involved = {*names, *net.dag.ancestors(names)}
        if causes := [name for name in open_decisions if name in involved]:
            raise InvalidArgument(
                f"The answer depends on the decision {causes[0]!r}. Give the option that is taken, "
                "or ask solve(diagram).network, which follows the best strategy."
            )
        return net

    def _joint(self, names: Sequence[str]) -> Any:
        return self.network._joint(names)

    def _moments(self, discrete: Sequence[str], continuous: Sequence[str]) -> Any:
        return self.network._moments(discrete, continuous)

    def _check_kind(self, node: object) -> None:
        if not isinstance(node, NodeBase):
            raise InvalidModel(
                "An influence diagram is made of Node, GaussianNode, Decision and Utility objects, "
                f"not {node!r}."
            )

    def _like(self, nodes: Iterable[NodeBase], metadata: Mapping[str, Any]) -> Self:
        return type(self)(nodes, self._recall, metadata)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, InfluenceDiagram):
            return NotImplemented
        return (self._nodes, self._recall) == (other._nodes, other._recall)

    def __hash__(self) -> int:
        return hash((frozenset(self._nodes.values()), self._recall))

    def __reduce__(self) -> tuple[type["InfluenceDiagram"], tuple[object, ...]]:
        return InfluenceDiagram, (tuple(self._nodes.values()), self._recall, self._metadata)

    def __repr__(self) -> str:
        n_chance, n = len(self) - len(self._decisions) - len(self._utilities), len(self._utilities)
        return (
            f"<InfluenceDiagram of {counted(n_chance, 'chance node')}, "
            f"{counted(len(self._decisions), 'decision')} and {n:,} "
            f"{'utility' if n == 1 else 'utilities'}, with {self._recall} recall>"
        )


def check_diagram(diagram: object) -> None:
    if not isinstance(diagram, InfluenceDiagram):
        first = "fit(dag, data)" if isinstance(diagram, DAG) else None
        first = "dbn.unroll(steps)" if hasattr(diagram, "unroll") else first
        raise InvalidArgument(
            f"Expected an InfluenceDiagram, not {type(diagram).__name__}. Get one from read(), or "
            "build one from a network's nodes: "
            "InfluenceDiagram([*net.values(), Decision(...), Utility(...)])."
            + (f" {first} gives such a network." if first else "")
        )
