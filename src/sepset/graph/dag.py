"""The directed acyclic graph, and the reading of arguments that name graphs, nodes or arcs."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from sepset.checks import several, text
from sepset.errors import InvalidArgument, InvalidModel
from sepset.graph.networkx_conversion import names_and_arcs, to_digraph
from sepset.graph.notebooks import ShownInJupyter
from sepset.labels import Labels, is_absent

Arc = tuple[str, str]
Names = str | Iterable[str]


class DAG(ShownInJupyter):
    """An immutable directed acyclic graph over names, checked in linear time.

    `arcs` are (parent, child) pairs. `nodes` adds nodes with no arcs, and fixes the order of
    those that it names. Graphs are equal when their nodes and arcs are, in any order.

    >>> dag = DAG([("rain", "wet"), ("sprinkler", "wet")], nodes=["moon"])
    >>> dag.nodes
    ('moon', 'rain', 'wet', 'sprinkler')
    >>> dag.parents("wet")
    ('rain', 'sprinkler')
    """

    def __init__(self, arcs: Iterable[tuple[str, str]] = (), nodes: Iterable[str] = ()) -> None:
        self._arcs = tuple(dict.fromkeys(as_arc(arc) for arc in several("arcs", arcs)))
        listed = [nodes] if isinstance(nodes, str) else several("nodes", nodes)
        named = [text("A node's name", node) for node in listed]
        self._nodes = tuple(dict.fromkeys(named + [end for arc in self._arcs for end in arc]))
        parents: dict[str, list[str]] = {node: [] for node in self._nodes}
        children: dict[str, list[str]] = {node: [] for node in self._nodes}
        for parent, child in self._arcs:
            parents[child].append(parent)
            children[parent].append(child)
        self._parents = {node: tuple(found) for node, found in parents.items()}
        self._children = {node: tuple(found) for node, found in children.items()}
        self._labels = Labels(self._nodes)
        self._order = self._topological_sort()

    @property
    def nodes(self) -> tuple[str, ...]:
        """The names, in the order given."""
        return self._nodes

    @property
    def arcs(self) -> tuple[tuple[str, str], ...]:
        """The (parent, child) pairs, in the order given."""
        return self._arcs

    @property
    def topological_order(self) -> tuple[str, ...]:
        """Parents before children: by depth, then by name, so that equal graphs agree."""
        return self._order

    def parents(self, v: str) -> tuple[str, ...]:
        """The nodes with an arc into `v`."""
        return self._parents[self._resolve(v)]

    def children(self, v: str) -> tuple[str, ...]:
        """The nodes with an arc from `v`."""
        return self._children[self._resolve(v)]

    def ancestors(self, v: Names) -> set[str]:
        """The other nodes from which arcs lead to `v`, which is a name or several."""
        named = self._resolve_all(v)
        return reached(self._parents, named) - set(named)

    def descendants(self, v: Names) -> set[str]:
        """The other nodes to which arcs lead from `v`, which is a name or several."""
        named = self._resolve_all(v)
        return reached(self._children, named) - set(named)

    def to_networkx(self) -> Any:
        """The same graph as a `networkx.DiGraph`."""
        return to_digraph(self._nodes, self._arcs)

    @classmethod
    def from_networkx(cls, graph: Any) -> "DAG":
        """The same graph as a `networkx.DiGraph`, with its nodes named by their text."""
        nodes, arcs = names_and_arcs(graph)
        if not graph.is_directed():
            raise InvalidModel("A DAG needs a directed graph, such as a networkx.DiGraph.")
        return cls(arcs, nodes)

    def _resolve(self, name: object) -> str:
        """Return the node's name as the graph spells it, or raise `UnknownName`."""
        if type(name) is str and name in self._parents:
            return name
        return self._nodes[self._labels.index(name, "variable")]

    def _resolve_all(self, names: object) -> list[str]:
        """Resolve a name or several, sorted so that no result depends on the order of a set."""
        return sorted({self._resolve(name) for name in each_of(names)})

    def _topological_sort(self) -> tuple[str, ...]:
        """Sort by Kahn's algorithm, a level at a time. A cycle raises `InvalidModel`."""
        in_degree = {node: len(parents) for node, parents in self._parents.items()}
        order: list[str] = []
        level = [node for node, count in in_degree.items() if count == 0]
        while level:
            order += sorted(level)
            children = [child for node in level for child in self._children[node]]
            level = []
            for child in children:
                in_degree[child] -= 1
                if in_degree[child] == 0:
                    level.append(child)
        if len(order) < len(self._nodes):
            cycle = " -> ".join(self._find_cycle({node for node in in_degree if in_degree[node]}))
            raise InvalidModel(f"The arcs form a cycle: {cycle}. Remove or reverse one of them.")
        return tuple(order)

    def _find_cycle(self, unsorted: set[str]) -> list[str]:
        """Return a cycle. Each unsorted node has an unsorted parent, so going up finds one."""
        path: dict[str, int] = {}
        node = min(unsorted)
        while node not in path:
            path[node] = len(path)
            node = next(parent for parent in self._parents[node] if parent in unsorted)
        return [node, *reversed(list(path)[path[node] :])]

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __contains__(self, name: object) -> bool:
        return self._labels.find(name) is not None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DAG):
            return NotImplemented
        return self._order == other._order and set(self._arcs) == set(other._arcs)

    def __hash__(self) -> int:
        return hash((self._order, frozenset(self._arcs)))

    def __reduce__(self) -> tuple[type["DAG"], tuple[object, ...]]:
        return DAG, (self._arcs, self._nodes)

    def __repr__(self) -> str:
        return f"<DAG of {len(self._nodes)} nodes and {len(self._arcs)} arcs>"


class HasDag(Protocol):
    """Anything that holds a DAG as `dag`, such as a network."""

    @property
    def dag(self) -> DAG: ...


Graph = DAG | HasDag


def dag_of(graph: Graph) -> DAG:
    """Return the DAG of an argument that is a DAG or a network."""
    dag = getattr(graph, "dag", graph)
    if isinstance(dag, DAG):
        return dag
    ways = {"EquivalenceClass": "its to_dag()", "DiGraph": "DAG.from_networkx(graph)"}
    ways |= dict.fromkeys(("str", "PosixPath", "WindowsPath"), "read(path) or DAG(arcs)")
    kind = type(graph).__name__
    raise InvalidArgument(
        f"Expected a DAG or a Network, not {kind}. Get one from {ways.get(kind, 'DAG(arcs)')}."
    )


def independence_dag(graph: Graph) -> DAG:
    """Return the DAG of a model whose arcs state its independences.

    An influence diagram's do not: a decision may remember more than its parents.
    """
    if way_forward := getattr(graph, "_NO_NETWORK", None):
        raise InvalidArgument(f"{way_forward} Its arcs alone are in its `dag`.")
    return dag_of(graph)


def each_of(names: object) -> Iterable[object]:
    """Return the names in an argument: one, several, None, or the observed ones of findings."""
    if names is None:
        return ()
    if hasattr(names, "items"):
        return [name for name, state in names.items() if not is_absent(state)]
    return names if isinstance(names, Iterable) and not isinstance(names, str) else (names,)


def reached(links: Mapping[str, Iterable[str]], start: Iterable[str]) -> set[str]:
    """Return `start` and every node that is reachable from it along `links`."""
    found = set(start)
    waiting = list(found)
    while waiting:
        for node in links[waiting.pop()]:
            if node not in found:
                found.add(node)
                waiting.append(node)
    return found


def as_arc(arc: object) -> tuple[str, str]:
    """Check that an argument is a (parent, child) pair, and return it as two strings."""
    match arc:
        case (parent, child):
            return text("A node's name", parent), text("A node's name", child)
    raise InvalidModel(f"An arc is a pair (parent, child), not {arc!r}.")
