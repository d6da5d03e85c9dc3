"""The dynamic Bayesian network (Dean and Kanazawa, 1989)."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from sepset.checks import refuse_true, whole
from sepset.errors import InvalidModel, counted, listing
from sepset.graph.dag import DAG, Names, each_of
from sepset.graph.notebooks import ShownInJupyter
from sepset.labels import Labels
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.normal import Normal
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.node_base import NodeBase

FLAT_SD = 1e50  # of a number that is only conditioned on: its density is the same everywhere


class DynamicNetwork(Mapping[str, Node], ShownInJupyter):
    """A network whose variables take a value at each step. A parent may lie in the `past`.

    A variable may have several nodes, and a step uses the one with the deepest lag that does not
    reach before the start. So each needs a node with no lag, for the first step. `static` variables
    hold one value for a whole sequence. As a mapping it gives each variable's deepest node.

    >>> import sepset as ss
    >>> weather = DynamicNetwork([
    ...     Node("rain", ["yes", "no"], table=[0.5, 0.5]),
    ...     Node("rain", ["yes", "no"], [ss.past("rain")], table=[[0.7, 0.3], [0.3, 0.7]]),
    ...     Node("umbrella", ["yes", "no"], ["rain"], table=[[0.9, 0.1], [0.2, 0.8]]),
    ... ])
    >>> weather.unroll(2).names
    ('rain[0]', 'umbrella[0]', 'rain[1]', 'umbrella[1]')
    """

    _NO_NETWORK = (
        "This needs a Network, not a dynamic one. dbn.unroll(steps) gives that, with variables "
        "such "
        "as x[0] and x[1]. A dynamic network itself takes a table of sequences in posteriors, "
        "impute, "
        "surprise, forecast, fit and evaluate, and one step at a time in a Tracker."
    )

    def __init__(
        self,
        nodes: Iterable[NodeBase],
        static: Names = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(nodes, Iterable):
            raise InvalidModel(f"A dynamic network takes a list of Node objects, not {nodes!r}.")
        if not (metadata is None or isinstance(metadata, Mapping)):
            raise InvalidModel(f"metadata must be a mapping, not {metadata!r}.")
        listed = nodes.nodes if isinstance(nodes, DynamicNetwork) else nodes
        given = _by_depth(listed.values() if isinstance(listed, Mapping) else listed)
        self._labels, self._metadata = Labels(given), deepcopy(dict(metadata or {}))
        chosen = {
            self._labels.index(name, "variable")
            for name in each_of(() if static is None else static)
        }
        self._static = tuple(name for place, name in enumerate(given) if place in chosen)
        self._static_set = frozenset(self._static)
        for name, own in given.items():
            for node in own.values():
                self._check_parents(node, given)
            _check_alike(name, own)
        self._nodes = {
            name: {
                depth: cast(
                    Node, node._bound([given[lagged(p).variable][0]._states for p in node.parents])
                )
                for depth, node in sorted(own.items())
            }
            for name, own in given.items()
        }
        self._gaussians = {
            name: cast(GaussianNode, node) for name, node in self.items() if not node._states
        }
        self._phases = sorted({depth for own in given.values() for depth in own} | {0, 1})
        for step in self._phases:
            self._dag_at(step)  # which refuses a cycle

    def _check_parents(self, node: NodeBase, given: Collection[str]) -> None:
        for variable, lag in map(lagged, node.parents):
            if variable not in given:
                nearest = self._labels.nearest(variable)
                raise InvalidModel(
                    f"{node.name!r} has a parent {variable!r}, which is no node of the network."
                    + (f" Did you mean {nearest!r}?" if nearest else "")
                )
            if lag and variable in self._static_set:
                raise InvalidModel(
                    f"{variable!r} is static, so it has no past. Name it plainly, as a parent of "
                    f"{node.name!r}."
                )
            if node.name in self._static_set and variable not in self._static_set:
                raise InvalidModel(
                    f"{node.name!r} is static, so its parent {variable!r} must be static too."
                )

    @property
    def names(self) -> tuple[str, ...]:
        """The variables' names, in the order given."""
        return tuple(self._nodes)

    @property
    def nodes(self) -> tuple[Node, ...]:
        """All the nodes. Of a variable's several, the one for the first step comes first."""
        return tuple(node for own in self._nodes.values() for node in own.values())

    @property
    def static(self) -> tuple[str, ...]:
        """The names of the variables that hold one value for a whole sequence."""
        return self._static

    @property
    def continuous(self) -> tuple[str, ...]:
        """The names of its continuous variables."""
        return tuple(self._gaussians)

    @cached_property
    def lags(self) -> int:
        """The deepest lag of any parent."""
        return max((depth for own in self._nodes.values() for depth in own), default=0)

    @property
    def dag(self) -> DAG:
        """The graph of a late step, in which each lagged parent is a root such as `rain[t-1]`."""
        return self._dag_at(self.lags)

    @property
    def n_parameters(self) -> int:
        """The number of free parameters in all the nodes."""
        return sum(node.n_parameters for node in self.nodes)

    @property
    def metadata(self) -> Mapping[str, Any]:
        """Read-only notes that do not change the distribution."""
        return MappingProxyType(deepcopy(self._metadata))

    def node(self, name: str, step: int) -> Node:
        """The node that a variable has at a step, counted from 0.

        >>> import sepset as ss
        >>> ["rain[t-1]" in ss.example("weather").node("rain", step).parents for step in (0, 1)]
        [False, True]
        """
        own, step = self._nodes[self[name].name], whole("step", step, 0)
        return own[max(depth for depth in own if depth <= step)]

    def with_nodes(self, *nodes: NodeBase) -> "DynamicNetwork":
        """A copy with these nodes added, each replacing any of its name and deepest lag."""
        merged: dict[str, dict[int, NodeBase]] = {
            name: {**own} for name, own in self._nodes.items()
        }
        for name, own in _by_depth(nodes).items():
            merged.setdefault(name, {}).update(own)
        every = (node for own in merged.values() for node in own.values())
        return DynamicNetwork(every, self._static, self._metadata)

    def unroll(self, steps: int) -> Network:
        """The `Network` of so many steps, with names such as `rain[0]`. Static names stay."""
        refuse_true(steps=steps)
        nodes = [self[name] for name in self._static]
        for step in range(whole("steps", steps, 1)):
            for node in (self.node(name, step) for name in self if name not in self._static_set):
                names = {
                    own: self._unrolled(lagged(own), step) for own in (node.name, *node.parents)
                }
                nodes.append(
                    node._renamed(names).replace(position=None, title=None)._with_support(None)
                )
        return Network(
            nodes, {key: value for key, value in self._metadata.items() if key == "name"}
        )

    def _unrolled(self, member: Lagged, step: int) -> str:
        is_static = member.variable in self._static_set
        return member.variable if is_static else f"{member.variable}[{step - member.lag}]"

    def _nodes_at(self, step: int) -> list[Node]:
        """Return the nodes whose distributions apply at a step. Static ones do at the first."""
        return [self.node(name, step) for name in self if not (step and name in self._static_set)]

    def _dag_at(self, step: int) -> DAG:
        nodes = [self.node(name, step) for name in self]
        return DAG(((parent, node.name) for node in nodes for parent in node.parents), self)

    def _conditional(self, nodes: Collection[Node], also: Iterable[str] = ()) -> Network:
        """Return some nodes as a network, with flat roots for their other parents and `also`."""
        own = {node.name for node in nodes}
        others = {*also, *(parent for node in nodes for parent in node.parents)} - own
        return Network([*map(self._flat_root, sorted(others)), *nodes])

    def _flat_root(self, name: str) -> NodeBase:
        variable = lagged(name).variable
        if gaussian := self._gaussians.get(variable):
            return GaussianNode(name, table=Normal(0, FLAT_SD), transform=gaussian.transform)
        node = self[variable]
        return Node(
            name, node.states, table=np.full(len(node.states), 1 / len(node.states)), bins=node.bins
        )

    def __getitem__(self, name: str) -> Node:
        if not (type(name) is str and name in self._nodes):
            name = self.names[self._labels.index(name, "variable")]
        return next(reversed(self._nodes[name].values()))

    def __contains__(self, name: object) -> bool:
        return self._labels.find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DynamicNetwork):
            return NotImplemented
        return (self._nodes, set(self._static)) == (other._nodes, set(other._static))

    def __hash__(self) -> int:
        return hash(frozenset(self.nodes))

    def __reduce__(self) -> tuple[type["DynamicNetwork"], tuple[object, ...]]:
        return DynamicNetwork, (self.nodes, self._static, self._metadata)

    def __repr__(self) -> str:
        static = f" ({len(self._static):,} static)" * bool(self._static)
        return (
            f"<DynamicNetwork of {counted(len(self), 'variable')}{static}, "
            f"{counted(self.lags, 'lag')} and {counted(self.n_parameters, 'parameter')}>"
        )


def depth_of(node: NodeBase) -> int:
    """Return the deepest lag among a node's parents."""
    return max((lagged(parent).lag for parent in node.parents), default=0)


def _by_depth(nodes: Iterable[NodeBase]) -> dict[str, dict[int, NodeBase]]:
    found: dict[str, dict[int, NodeBase]] = {}
    for node in nodes:
        if not isinstance(node, Node | GaussianNode):
            raise InvalidModel(
                f"A dynamic network is made of Node and GaussianNode objects, not {node!r}."
            )
        if lagged(node.name).lag:
            raise InvalidModel(f"{node.name!r} names a parent in the past, so it cannot be a node.")
        own, depth = found.setdefault(node.name, {}), depth_of(node)
        if depth in own:
            raise InvalidModel(
                f"{node.name!r} has two nodes whose deepest lag is {depth}. A step can use only "
                "one."
            )
        own[depth] = node
    return found


def _check_alike(name: str, by_depth: Mapping[int, NodeBase]) -> None:
    if 0 not in by_depth:
        raise InvalidModel(
            f"{name!r} has only nodes with parents in the past. Add one with none, for the first "
            "step."
        )
    for what in ("_states", "bins", "transform"):
        if len(kinds := {getattr(node, what, None) for node in by_depth.values()}) > 1:
            raise InvalidModel(
                f"The nodes of {name!r} need the same {what.strip('_')}, not "
                f"{listing(sorted(kinds, key=str))}."
            )
