"""One greedy elimination order, and the cliques that it makes.

Each step takes the variable that scores least under a rule; ties go to the smaller clique and then
to the lower number. The cost is about linear in the edges of the triangulated graph.
"""

from math import inf
from typing import NamedTuple

from sepset.compiling import (
    NONE,
    Floats,
    Ints,
    in_place,
    inner,
    kernel,
    new_floats,
    new_ints,
    on_python_numbers,
)
from sepset.compiling.sets import Sets, count_of, members_of
from sepset.engine.planning.moral_graph import (
    STALE_HEAD,
    MoralGraph,
    empty_graph,
    join_all,
    list_neighbours,
    remove,
)

N_RULES = 4
WEIGHTED_FILL, PLAIN_FILL, FILL_PER_NEIGHBOUR, CLIQUE_SIZE = range(N_RULES)
HOPELESS_BITS = 100.0


class Problem(NamedTuple):
    """The variables to order. Those of a lower stage go first; those of size 1 are left out."""

    sizes: Ints
    stage: Ints
    scopes: Sets


class Elimination(NamedTuple):
    """An elimination order with its cliques. Clique `i` is `order[i]` with its neighbours then.

    `entries[i]` is the size of its table, or 0 if a larger clique holds it. `total` is their sum,
    or infinite, with an empty order, if the run was given up.
    """

    order: Ints
    cliques: Sets
    entries: Floats
    total: float


@kernel
def eliminate(problem: Problem, rule: int, jitter: Floats, max_bits: float) -> Elimination:
    """Run a rule, each variable's score times its jitter, until a clique passes 2**max_bits."""
    n = 0
    for size in problem.sizes:
        n += size > 1
    capacity = 2 * len(problem.scopes.members) + 16
    while True:
        graph = empty_graph(problem.sizes, rule != PLAIN_FILL, capacity)
        order, entries = new_ints(n, 0), new_floats(n, 0.0)
        cliques = Sets(new_ints(n + 1, 0), new_ints(n + capacity, 0))
        ranking = _Ranking(new_floats(len(jitter) + 1, inf), new_ints(2 * len(jitter), len(jitter)))
        done = _run(problem, graph, ranking, rule, jitter, max_bits, order, cliques)
        if done == _GAVE_UP:
            return Elimination(order[:0], cliques, entries[:0], inf)
        if done == _FINISHED:
            rank = new_ints(len(jitter), 0)
            return Elimination(order, cliques, entries, _measure(problem, cliques, rank, entries))
        capacity *= 2


_FINISHED, _GAVE_UP, _OUT_OF_ROOM = range(3)


class _Ranking(NamedTuple):
    """A tournament: `winner[1]` has the least score, and `winner[i]` wins among 2i and 2i + 1."""

    score: Floats
    winner: Ints


@on_python_numbers
@in_place
def _run(
    problem: Problem,
    graph: MoralGraph,
    ranking: _Ranking,
    rule: int,
    jitter: Floats,
    max_bits: float,
    order: Ints,
    cliques: Sets,
) -> int:
    for scope in range(count_of(problem.scopes)):
        if not join_all(graph, members_of(problem.scopes, scope)):
            return _OUT_OF_ROOM
    for step in range(len(order)):
        while graph.counters[STALE_HEAD] < len(graph.stale):
            v = graph.counters[STALE_HEAD]
            graph.counters[STALE_HEAD], graph.stale[v] = graph.stale[v], NONE
            _rescore(ranking, v, problem.stage[v] + _score(graph, v, rule, jitter[v]))
        v = order[step] = ranking.winner[1]
        if graph.clique_bits[v] > max_bits:
            return _GAVE_UP
        cliques.start[step + 1] = cliques.start[step] + 1 + graph.degree[v]
        clique = members_of(cliques, step)
        clique[0] = v
        list_neighbours(graph, v, clique[1:])
        if graph.fill[v] and not join_all(graph, clique[1:]):
            return _OUT_OF_ROOM
        remove(graph, v, clique[1:])
    return _FINISHED


@inner
def _score(graph: MoralGraph, v: int, rule: int, jitter: float) -> float:
    """A number in [0, 1). Under every rule a variable that adds no edge goes first."""
    if not graph.weight[v]:
        return inf
    score = 1.0 * graph.fill[v]
    if score > 0 and rule == FILL_PER_NEIGHBOUR:
        score /= graph.degree[v]
    elif score > 0 and rule == CLIQUE_SIZE:
        score = graph.clique_bits[v] * graph.clique_bits[v]
    score = score * jitter + 1e-6 * graph.clique_bits[v]
    return float(score / (score + 100.0))


@inner
def _rescore(ranking: _Ranking, v: int, score: float) -> None:
    ranking.score[v] = score
    match = len(ranking.winner) // 2 + v
    ranking.winner[match] = v
    while match > 1:
        match //= 2
        a, b = ranking.winner[2 * match], ranking.winner[2 * match + 1]
        best = a if ranking.score[a] <= ranking.score[b] else b
        if best == ranking.winner[match] and best != v:
            break
        ranking.winner[match] = best


@inner
def _measure(problem: Problem, cliques: Sets, rank: Ints, entries: Floats) -> float:
    for step in range(len(entries)):
        clique = members_of(cliques, step)
        rank[clique[0]] = step
        entries[step] = 1.0
        for v in clique:
            entries[step] *= problem.sizes[v]
    total = 0.0
    for step in range(len(entries)):
        total += entries[step]
        neighbours = members_of(cliques, step)[1:]
        parent = len(entries)
        for v in neighbours:
            parent = rank[v] if rank[v] < parent else parent
        if len(neighbours) and len(members_of(cliques, parent)) == len(neighbours):
            entries[parent] = 0.0
    return total
