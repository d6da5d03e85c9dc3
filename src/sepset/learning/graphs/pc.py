"""PC-stable (Colombo and Maathuis, 2014): remove the edges that a test finds idle, then orient.

A level's tests all use the neighbours from before that level, and a pair keeps the separating set
with the highest p-value, so the skeleton and colliders do not depend on the order of the variables.
"""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from sepset.compiling.sets import pack
from sepset.graph.dag import reached
from sepset.graph.orienting import PartlyDirected
from sepset.learning.counting.counter import Family
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget, SearchResult
from sepset.learning.graphs.constraints import MAX_TABLE_ENTRIES, Constraints, Parents
from sepset.learning.graphs.scorer import Counter

_BATCH = 1024
_ROWS_PER_DEGREE = 10  # with fewer, a conditional test has too little power, and is not made
_PARENTS_IF_CUT_SHORT = 2

Separators = dict[tuple[int, int], tuple[float, Family]]  # by rising pair: a p-value, and the set


def pc_stable(
    counter: Counter, constraints: Constraints, test: str, alpha: float, budget: Budget
) -> SearchResult:
    adjacent = constraints.allowed | constraints.allowed.T
    separators: Separators = {}
    weakness = np.full(adjacent.shape, -1.0)  # the highest p-value that an edge has survived
    for level in range(len(adjacent)):
        tests = _tests_of_level(counter, adjacent.copy(), level)
        while not budget.is_spent and (batch := list(islice(tests, _BATCH))):
            families, others = zip(*batch, strict=True)
            p_values = counter.p_values(families, others, test == "chi2")
            owner = np.arange(len(batch)).repeat([*map(len, others)])
            tested = np.array([family[-1] for family in families])[owner], pack(others).members
            np.fmax.at(weakness, tested, p_values)
            made = (each[p_values > alpha].tolist() for each in (owner, *tested, p_values))
            for place, v, w, p in zip(*made, strict=True):
                pair, given = (min(v, w), max(v, w)), families[place][:-1]
                is_required = v in constraints.required[w] or w in constraints.required[v]
                if p > separators.get(pair, (alpha,))[0] and not is_required:
                    separators[pair], adjacent[v, w], adjacent[w, v] = (p, given), 0, 0
        if budget.is_spent or adjacent.sum(axis=1).max() <= level + 1:
            break
    weakness, most = np.maximum(weakness, weakness.T), constraints.max_parents
    if is_cut_short := budget.is_spent:  # then many edges stand only for want of a test
        adjacent, most = adjacent & (weakness >= 0), min(most, _PARENTS_IF_CUT_SHORT)
    graph = _oriented(adjacent, separators, constraints)
    graph = _trimmed(graph, weakness, counter, constraints, most)
    return SearchResult(graph, OUT_OF_TIME if is_cut_short else "no test was left to make")


def _tests_of_level(
    counter: Counter, adjacent: NDArray[np.bool_], level: int
) -> Iterator[tuple[Family, list[int]]]:
    """Each variable given each set of its neighbours, and the others to test it against."""
    sizes, neighbours = counter.sizes, [set(np.flatnonzero(row).tolist()) for row in adjacent]
    for v, own in enumerate(map(sorted, neighbours)):
        for given in combinations(own, level) if len(own) > level else ():
            rows = _ROWS_PER_DEGREE * counter.entries(given) * (sizes[v] - 1)
            others = [
                w
                for w in own
                if w not in given
                and (not level or rows * (sizes[w] - 1) <= counter.total_weight)
                and (w > v or not neighbours[w].issuperset(given))  # or `w` has made this test
            ]
            if others:
                yield (*given, v), others


def _oriented(
    adjacent: NDArray[np.bool_], separators: Separators, constraints: Constraints
) -> Parents:
    """Knowledge first, then the surest colliders. A direction that would make a cycle gives way."""
    n = len(adjacent)
    names = [f"{v:0{len(str(n))}}" for v in range(n)]
    edges = [(names[v], names[w]) for v, w in np.argwhere(np.triu(adjacent))]
    required = [(names[v], names[w]) for w, own in enumerate(constraints.required) for v in own]
    graph = PartlyDirected(names, required, edges)

    def makes_no_cycle(tail: str, head: str) -> bool:
        return tail not in reached(graph.children, [head])

    for head, tail in np.argwhere(adjacent & ~constraints.allowed.T):
        graph.undirected[names[head]].discard(names[tail])
        graph.undirected[names[tail]].discard(names[head])
        if makes_no_cycle(names[tail], names[head]):
            graph.orient(names[tail], names[head])
    for (v, w), (_, given) in sorted(separators.items(), key=lambda item: -item[1][0]):
        for middle in (
            names[m] for m in np.flatnonzero(adjacent[v] & adjacent[w]) if m not in given
        ):
            tails = names[v], names[w]
            if all(graph.adjacent(t, middle) and makes_no_cycle(t, middle) for t in tails):
                for tail in tails:
                    graph.orient(tail, middle)
    graph.apply_meek_rules(makes_no_cycle)
    arcs = graph.take_apart()
    while graph.parents:  # tests can disagree with every DAG, and then a new collider is the price
        sink = min(v for v, children in graph.children.items() if not children)
        arcs += [(other, sink) for other in graph.remove(sink)] + graph.take_apart()
    parents: list[list[int]] = [[] for _ in names]
    for tail, head in sorted(arcs):
        parents[int(head)].append(int(tail))
    return [*map(tuple, parents)]


def _trimmed(
    graph: Parents,
    weakness: np.ndarray,
    counter: Counter,
    constraints: Constraints,
    most: int,
) -> Parents:
    """Within the limits on parents and tables, by leaving out the least certain arcs."""
    trimmed, room = [], min(MAX_TABLE_ENTRIES, counter.total_weight)
    for child, own in enumerate(graph):
        kept = list(constraints.required[child])
        for v in sorted(set(own) - set(kept), key=lambda v: (weakness[child, v], v)):
            if len(kept) < most and (not kept or counter.entries([*kept, v, child]) <= room):
                kept.append(v)
        trimmed.append(tuple(sorted(kept)))
    return trimmed
