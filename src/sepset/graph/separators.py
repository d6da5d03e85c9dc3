"""Sets of variables whose observation d-separates two others.

An *irreducible* separator has no member to spare; a *minimum* one has the fewest members of all.
Both lie among the ancestors of the two sides, so both are cuts of one moral graph (Tian, Paz and
Pearl, 1998).
"""

from collections import deque
from collections.abc import Collection, Iterator

from sepset.graph.dag import Graph, Names, dag_of
from sepset.graph.moral import Moralised
from sepset.graph.statements import parts_in


def minimum_separator(
    dag: Graph, a: Names, b: Names, *, among: Names | None = None
) -> set[str] | None:
    """A smallest set that d-separates `a` from `b`, or None if nothing does.

    `among` limits it to the variables that can be observed. Of equally small sets, it is the one
    nearest to `a`.

    >>> import sepset as ss
    >>> dag = ss.DAG([("P", "X"), ("P", "Q"), ("Q", "X"), ("R", "Q"), ("R", "Y")])
    >>> minimum_separator(dag, "X", "Y")
    {'R'}
    """
    import networkx as nx

    moral, near, far, allowed = _problem(dag, a, b, among)
    if nearest_cut(moral, near, far, allowed) is None:
        return None
    # Only the pipe through an allowed node has a capacity, so only such pipes are cut.
    pipes = nx.DiGraph()
    pipes.add_nodes_from(["source", "sink"])
    for node in moral.nodes:
        pipes.add_edge((node, "in"), (node, "out"), **({"capacity": 1} if node in allowed else {}))
        for member in (node, *moral.dag._parents[node]):
            nx.add_path(pipes, [(member, "out"), (node, "family"), (member, "in")])
    pipes.add_edges_from(("source", (node, "in")) for node in far)
    pipes.add_edges_from(((node, "out"), "sink") for node in near)
    _, (_, by_sink) = nx.minimum_cut(pipes, "source", "sink", flow_func=nx.flow.edmonds_karp)
    return {node for node in allowed if (node, "out") in by_sink and (node, "in") not in by_sink}


def irreducible_separators(
    dag: Graph, a: Names, b: Names, *, among: Names | None = None
) -> Iterator[set[str]]:
    """Lazily, every set that d-separates `a` from `b` and would not with a member less.

    The first is the nearest to `a`, and takes linear time. `among` is as in `minimum_separator`.

    >>> import sepset as ss
    >>> dag = ss.DAG([("P", "X"), ("P", "Q"), ("Q", "X"), ("R", "Q"), ("R", "Y")])
    >>> [sorted(each) for each in irreducible_separators(dag, "X", "Y")]
    [['P', 'Q'], ['R']]
    """
    return _every_cut(*_problem(dag, a, b, among))


def nearest_cut(
    moral: Moralised, near: Collection[str], far: Collection[str], allowed: set[str]
) -> frozenset[str] | None:
    """Wall `near` in as closely as allowed, and keep the walls that `far` can touch."""
    border = moral.flood(near, allowed.union(far)).border
    return frozenset(moral.flood(far, border).border) if border.isdisjoint(far) else None


def _every_cut(
    moral: Moralised, near: list[str], far: list[str], allowed: set[str]
) -> Iterator[set[str]]:
    """Every cut comes from an earlier one by moving one of its members to the near side."""
    seen: set[frozenset[str]] = set()
    waiting: deque[frozenset[str]] = deque()

    def sides() -> Iterator[Collection[str]]:
        yield near
        while waiting:
            earlier = waiting.popleft()
            inside = moral.flood(near, earlier).inside
            yield from (inside | {member} for member in sorted(earlier))

    for side in sides():
        if (cut := nearest_cut(moral, side, far, allowed)) is not None and cut not in seen:
            seen.add(cut)
            waiting.append(cut)
            yield set(cut)


def _problem(
    graph: Graph, a: Names, b: Names, among: Names | None
) -> tuple[Moralised, list[str], list[str], set[str]]:
    dag = dag_of(graph)
    near, far, _ = parts_in(dag, a, b, ())
    moral = Moralised(dag, near + far)
    allowed = moral.nodes if among is None else moral.nodes.intersection(dag._resolve_all(among))
    return moral, near, far, allowed.difference(near, far)
