"""What every kind of model is: an immutable mapping from names to nodes, with its edits."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import deepcopy
from types import MappingProxyType
from typing import Any, ClassVar, Self, TypeVar, cast

from sepset.checks import text
from sepset.errors import InvalidArgument, InvalidModel, listing
from sepset.graph.d_separation import d_separated
from sepset.graph.dag import DAG
from sepset.graph.notebooks import ShownInJupyter
from sepset.labels import Labels
from sepset.model import edits
from sepset.model.continuous.node import GaussianNode
from sepset.model.joints import HasJoints
from sepset.model.node import Node, TableOption
from sepset.model.node_base import NodeBase, distinct_labels
from sepset.tabular import Rows, by_fields

T = TypeVar("T")

_BOOTSTRAP_LAYOUT = by_fields(
    parent=str, child=str, confidence=float, direction=float, in_graph=bool
)


class GraphicalModel(Mapping[str, Node], ShownInJupyter, HasJoints):
    """Nodes on a DAG, checked against one another in linear time. An edit gives a copy."""

    _NO_NETWORK: ClassVar[str]  # for a question that needs a Network: the way forward

    def __init__(
        self, nodes: Iterable[NodeBase], metadata: Mapping[str, Any] | None = None
    ) -> None:
        if not isinstance(nodes, Iterable):
            raise InvalidModel(f"A network takes a list of Node objects, not {nodes!r}.")
        if not (metadata is None or isinstance(metadata, Mapping)):
            raise InvalidModel(f"metadata must be a mapping, not {metadata!r}.")
        given: dict[str, NodeBase] = {}
        for node in nodes.values() if isinstance(nodes, Mapping) else nodes:
            self._check_kind(node)
            if node.name in given:
                raise InvalidModel(f"Two nodes are named {node.name!r}.")
            given[node.name] = node
        for node in given.values():
            for parent in node.parents:
                if parent not in given:
                    nearest = Labels(given).nearest(parent)
                    advice = f" Did you mean {nearest!r}?" if nearest else ""
                    if parent.partition("[t-")[0] in given:
                        advice = " A parent in the past belongs in a DynamicNetwork."
                    raise InvalidModel(
                        f"{node.name!r} has the parent {parent!r}, which is no node of the network."
                        + advice
                    )
                given[parent]._check_child(node.name)
        self._dag = DAG(((p, name) for name, node in given.items() for p in node.parents), given)
        # Typed as discrete: code that reads states has either refused a mixed network or asked.
        self._nodes: dict[str, Node] = {
            name: cast(Node, node._bound([given[parent]._states for parent in node.parents]))
            for name, node in given.items()
        }
        self._gaussians: dict[str, GaussianNode] = {
            name: cast(GaussianNode, self._nodes[name])
            for name, node in given.items()
            if isinstance(node, GaussianNode)
        }
        self._metadata = _own_copy(metadata or {})
        self._derived: dict[Hashable, Any] = {}

    @abstractmethod
    def _check_kind(self, node: object) -> None:
        """Raise `InvalidModel` unless this kind of model holds such a node."""

    @abstractmethod
    def _like(self, nodes: Iterable[NodeBase], metadata: Mapping[str, Any]) -> Self:
        """Return a model of this kind with other nodes."""

    @property
    def names(self) -> tuple[str, ...]:
        """The variables' names, in the order given."""
        return self._dag.nodes

    @property
    def continuous(self) -> tuple[str, ...]:
        """The names of its `GaussianNode`s. A network that has any is *mixed*."""
        return tuple(self._gaussians)

    @property
    def dag(self) -> DAG:
        """The graph."""
        return self._dag

    @property
    def n_parameters(self) -> int:
        """The number of free parameters in all the tables."""
        return sum(node.n_parameters for node in self._nodes.values())

    @property
    def metadata(self) -> Mapping[str, Any]:
        """Read-only notes that do not change the distribution, such as the network's `name`."""
        return MappingProxyType(deepcopy(self._metadata))

    def with_nodes(self, *nodes: NodeBase) -> Self:
        """A copy with these nodes added, each replacing any node of its name."""
        if strangers := [node for node in nodes if not isinstance(node, NodeBase)]:
            raise InvalidModel(f"with_nodes takes Node objects, not {strangers[0]!r}.")
        return self._like({**self._nodes, **{n.name: n for n in nodes}}.values(), self._metadata)

    def without(self, *names: str) -> Self:
        """A copy without these nodes. Their children must go with them."""
        gone = {self[name].name for name in names}
        for name in sorted(gone):
            if orphans := [child for child in self._dag.children(name) if child not in gone]:
                raise InvalidModel(
                    f"{name!r} cannot be removed while it is a parent of {listing(orphans)}. "
                    "Remove those too, or first remove those arcs, by without_arc."
                )
        return self._like((n for n in self._nodes.values() if n.name not in gone), self._metadata)

    def rename(self, mapping: Mapping[str, str]) -> Self:
        """A copy with variables renamed from each key to its value."""
        if not hasattr(mapping, "items"):
            raise InvalidArgument(f"rename takes a mapping from old names to new, not {mapping!r}.")
        names = {
            self[old].name: text(f"The new name of {old!r}", new) for old, new in mapping.items()
        }
        if len(names) < len(mapping):
            raise InvalidArgument(f"rename names one variable twice, among {listing(mapping)}.")
        metadata = dict(self._metadata)
        if isinstance(values := metadata.get("state_values"), Mapping):  # from a network file
            metadata["state_values"] = {names.get(old, old): each for old, each in values.items()}
        return self._like((node._renamed(names) for node in self._nodes.values()), metadata)

    def with_table(self, name: str, table: TableOption) -> Self:
        """A copy in which a node has another table, in any form that `Node` takes.

        >>> import sepset as ss
        >>> ss.example("burglary").with_table("Burglary", [0.5, 0.5])["Burglary"].table
        array([0.5, 0.5])
        """
        return self.with_nodes(edits.with_table(self[name], table))

    def with_rows(self, name: str, rows: Any) -> Self:
        """A copy in which some rows of a table are replaced, each named by its parents' states.

        `rows` is a mapping, or some rows of the node's frame. A noisy or logistic node keeps its
        form: its rows are its parameters, named by their cause `(parent, state)`, "leak" or "bias".

        >>> import sepset as ss
        >>> net = ss.example("burglary").with_rows("JohnCalls", {"no": [0.2, 0.8]})
        >>> net["JohnCalls"].table.tolist()
        [[0.9, 0.1], [0.2, 0.8]]
        """
        return self.with_nodes(edits.with_rows(self[name], rows))

    def with_arc(self, parent: str, child: str) -> Self:
        """A copy with one more arc. It makes no difference yet, so no belief changes.

        >>> import sepset as ss
        >>> ss.example("flu").with_arc("Flu", "Headache")["Headache"].parents
        ('Sinus', 'Flu')
        """
        tail, head = self[parent], self[child]
        tail._check_child(head.name)
        if tail is head:
            raise InvalidModel(f"{head.name!r} cannot be its own parent.")
        if tail.name in head.parents:
            raise InvalidModel(f"{tail.name!r} is a parent of {head.name!r} already.")
        return self.with_nodes(edits.with_parents(head, [*self._parents_of(head), tail]))

    def without_arc(self, parent: str, child: str) -> Self:
        """A copy without an arc, in which the child's marginal is the same.

        The child's rows are averaged by P(parent | the child's other parents). A continuous
        child becomes its regression on the other parents, which keeps its mean and variance.

        >>> import sepset as ss
        >>> ss.example("flu").without_arc("Allergy", "Sinus")["Sinus"].parents
        ('Flu',)
        """
        parent, head = self[parent].name, self[child]
        if parent not in head.parents:
            raise InvalidModel(f"{parent!r} is no parent of {head.name!r}.")
        others = [each for each in head.parents if each != parent]
        is_apart = not others or d_separated(self._dag, parent, others)
        shares = edits.ParentShares(self, head, parent, is_apart)
        return self.with_nodes(edits.without_parent(head, parent, shares))

    def with_parents(self, name: str, parents: Iterable[str]) -> Self:
        """A copy in which a node has these parents, in this order.

        Arcs go as by `without_arc`, and come as by `with_arc`.

        >>> import sepset as ss
        >>> ss.example("flu").with_parents("Nose", ["Allergy", "Sinus"])["Nose"].parents
        ('Allergy', 'Sinus')
        """
        net, name = self, self[name].name
        listed = distinct_labels(name, "parent", [parents] if isinstance(parents, str) else parents)
        wanted = [self[each] for each in listed]
        distinct_labels(name, "parent", [each.name for each in wanted])
        for gone in [each for each in self[name].parents if self[each] not in wanted]:
            net = net.without_arc(gone, name)
        return net.with_nodes(edits.with_parents(net[name], wanted))

    def with_states(self, name: str, states: Iterable[object]) -> Self:
        """A copy in which a node has these states, in this order. Its children follow.

        A new state has probability 0. Its children's rows for it are uniform, and on a noisy or
        logistic child it has no effect. Where a state is dropped, each row is scaled to sum to 1.

        >>> import sepset as ss
        >>> ss.example("flu").with_states("Flu", ["no", "yes", "mild"])["Flu"].table.tolist()
        [0.95, 0.05, 0.0]
        """
        node = edits.with_states(self[name], states)
        children = (
            edits.with_parents(c, [node if p == node.name else self[p] for p in c.parents])
            for c in map(self.__getitem__, self._dag.children(node.name))
        )
        return self.with_nodes(node, *children)

    def rename_states(self, name: str, mapping: Mapping[Any, object]) -> Self:
        """A copy with a node's states renamed from each key to its value. No number changes.

        >>> import sepset as ss
        >>> ss.example("flu").rename_states("Nose", {"yes": "runny"})["Nose"].states
        ('runny', 'no')
        """
        node, metadata = self[name], dict(self.metadata)
        new = edits.renamed_states(node, mapping)
        states = {each: self[each]._states for each in self} | {node.name: new}
        values = metadata.get("state_values")  # from a network file
        if isinstance(values, dict) and isinstance(own := values.get(node.name), Mapping):
            pairs = zip(node.states, new, strict=True)
            values[node.name] = {label: own[old] for old, label in pairs if old in own}
        changed = (node.name, *self._dag.children(node.name))
        nodes = self._nodes | {each: self[each]._restated(states) for each in changed}
        return self._like(nodes.values(), metadata)

    def _parents_of(self, node: Node) -> list[Node]:
        return [self._nodes[parent] for parent in node.parents]

    def _cached(self, derive: Callable[..., T], *options: Hashable) -> T:
        """Return `derive(self, *options)`, which is kept for as long as the network lives."""
        if (key := (derive, options)) not in self._derived:
            self._derived[key] = derive(self, *options)
        return cast(T, self._derived[key])

    def __getitem__(self, name: str) -> Node:
        return self._nodes[
            name if type(name) is str and name in self._nodes else self._dag._resolve(name)
        ]

    def __contains__(self, name: object) -> bool:
        return name in self._dag

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)


def _own_copy(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Return a deep copy, in which a bootstrap's arcs have `to_frame`, even if read from a file."""
    copy = deepcopy(dict(metadata))
    learning = copy.get("learning")
    if isinstance(learning, dict) and isinstance(learning.get("bootstrap"), list):
        learning["bootstrap"] = Rows(learning["bootstrap"], _BOOTSTRAP_LAYOUT)
    return copy
