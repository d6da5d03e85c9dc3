"""The directed acyclic graph."""

from collections.abc import Iterable, Iterator

from sepset.errors import InvalidModel
from sepset.labels import Labels


class DAG:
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
        self._arcs = tuple(dict.fromkeys(_as_arc(arc) for arc in arcs))
        named = [nodes] if isinstance(nodes, str) else [str(node) for node in nodes]
        self._nodes = tuple(dict.fromkeys(named + [end for arc in self._arcs for end in arc]))
        parents: dict[str, list[str]] = {node: [] for node in self._nodes}
        children: dict[str, list[str]] = {node: [] for node in self._nodes}
        for parent, child in self._arcs:
            parents[child].append(parent)
            children[parent].append(child)
        self._parents = {node: tuple(found) for node, found in parents.items()}
        self._children = {node: tuple(found) for node, found in children.items()}
        self._labels = Labels(self._nodes)
        self._order = self._sort()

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

    def _resolve(self, name: object) -> str:
        return self._nodes[self._labels.index(name, "variable")]

    def _sort(self) -> tuple[str, ...]:
        waiting = {node: len(parents) for node, parents in self._parents.items()}
        order: list[str] = []
        level = [node for node, count in waiting.items() if count == 0]
        while level:
            order += sorted(level)
            reached = [child for node in level for child in self._children[node]]
            level = []
            for child in reached:
                waiting[child] -= 1
                if waiting[child] == 0:
                    level.append(child)
        if len(order) < len(self._nodes):
            cycle = " -> ".join(self._cycle({node for node in waiting if waiting[node]}))
            raise InvalidModel(f"The arcs form a cycle: {cycle}. Remove or reverse one of them.")
        return tuple(order)

    def _cycle(self, stuck: set[str]) -> list[str]:
        """Every stuck node has a stuck parent, so climbing must come round."""
        climbed: dict[str, int] = {}
        node = min(stuck)
        while node not in climbed:
            climbed[node] = len(climbed)
            node = next(parent for parent in self._parents[node] if parent in stuck)
        return [node, *reversed(list(climbed)[climbed[node] :])]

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


def _as_arc(arc: object) -> tuple[str, str]:
    match arc:
        case (parent, child):
            return str(parent), str(child)
    raise InvalidModel(f"An arc is a pair (parent, child), not {arc!r}.")
