"""Slow, obvious answers about graphs, straight from the definitions."""

from functools import cache
from itertools import combinations, pairwise, permutations, product

import numpy as np

import sepset as ss


@cache
def every_dag(n):
    names, found = "abcde"[:n], set()
    for order in permutations(names):
        pairs = list(combinations(order, 2))
        for chosen in product([False, True], repeat=len(pairs)):
            found.add(tuple(sorted(p for p, keep in zip(pairs, chosen, strict=True) if keep)))
    return [ss.DAG(arcs, list(names)) for arcs in sorted(found)]


def random_dag(seed, least=5, most=9):
    rng = np.random.default_rng(seed)
    names = [f"v{i}" for i in rng.permutation(rng.integers(least, most + 1))]
    density = rng.choice([0.2, 0.35, 0.5])
    return ss.DAG([p for p in combinations(names, 2) if rng.random() < density], sorted(names))


def subsets(names):
    names = sorted(names)
    return [set(each) for size in range(len(names) + 1) for each in combinations(names, size)]


def every_statement(names):
    for roles in product("abc-", repeat=len(names)):
        a, b, given = ({v for v, r in zip(names, roles, strict=True) if r == k} for k in "abc")
        if a and b:
            yield a, b, given


def random_statement(names, rng):
    first, second, *rest = map(str, rng.permutation(list(names)))
    roles = dict(zip(rest, rng.choice(list("abccc-----"), len(rest)), strict=True))
    roles |= {first: "a", second: "b"}
    return [{v for v in roles if roles[v] == role} for role in "abc"]


def spread(start, links):
    found = set(start)
    while more := {w for v, w in links if v in found} - found:
        found |= more
    return found


def moral_links(arcs):
    married = {(v, w) for v, child in arcs for w, other in arcs if child == other and v != w}
    return married | set(arcs) | {(w, v) for v, w in arcs}


def ancestral_links(dag, names):
    kept = spread(names, [(w, v) for v, w in dag.arcs])
    return kept, moral_links([arc for arc in dag.arcs if arc[1] in kept])


def separated(dag, a, b, given):
    _, links = ancestral_links(dag, a | b | given)
    return not spread(a, [link for link in links if given.isdisjoint(link)]) & b


def is_active(dag, trail, given):
    arcs = set(dag.arcs)
    if len(set(trail)) < len(trail):
        return False
    if not all((v, w) in arcs or (w, v) in arcs for v, w in pairwise(trail)):
        return False
    return all(
        spread([node], arcs) & given
        if (before, node) in arcs and (after, node) in arcs
        else node not in given
        for before, node, after in zip(trail, trail[1:], trail[2:], strict=False)
    )


def with_random_tables(dag, seed):
    rng = np.random.default_rng(seed)
    return ss.Network(
        ss.Node(v, ["0", "1"], dag.parents(v), rng.dirichlet([1, 1], [2] * len(dag.parents(v))))
        for v in dag
    )


def departure(names, table, a, b, given):
    """The largest |P(a, b, z) P(z) − P(a, z) P(b, z)|."""

    def marginal(kept):
        return table.sum(tuple(i for i, v in enumerate(names) if v not in kept), keepdims=True)

    apart = marginal(a | given) * marginal(b | given)
    return np.abs(marginal(a | b | given) * marginal(given) - apart).max()
