"""Causal questions by their definitions: truncated products, lists of paths, and printed text."""

import re
from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
from graph_oracle import is_active, subsets

import sepset as ss


def random_question(seed, most=6, conditional=False):
    """A graph, the treatment, outcome, hidden and given nodes. Some hidden ones have parents."""
    rng = np.random.default_rng(seed)
    names = list(rng.permutation(list("ABCDEFGH"))[: rng.integers(3, most + 1)].tolist())
    arcs = [arc for arc in combinations(names, 2) if rng.random() < 0.3]
    arcs += [arc for arc in pairwise(names) if rng.random() < 0.7]
    hidden = [f"U{i}" for i in range(rng.integers(1, 4))]
    for name in hidden:
        children = sorted(rng.choice(len(names), 2 + (rng.random() < 0.15), replace=False))
        arcs += [(name, names[i]) for i in children]
        if children[0] and rng.random() < 0.2:
            arcs.append((names[rng.integers(children[0])], name))
    order = list(rng.permutation(names[:-1]).tolist())
    treatment = [order.pop() for _ in range(1 + (len(order) > 2 and rng.random() < 0.3))]
    outcome = [names[-1], *([order.pop()] if len(order) > 1 and rng.random() < 0.2 else [])]
    given = order[: rng.integers(1, 3)] if conditional else []
    return ss.DAG(arcs, names), treatment, outcome, hidden, given


def random_tables(dag, seed, sizes=None):
    rng = np.random.default_rng(seed)
    sizes = {v: 2 + (rng.random() < 0.2) for v in dag} | (sizes or {})
    return {
        v: rng.dirichlet([1.0] * sizes[v], [sizes[p] for p in dag.parents(v)] or None) for v in dag
    }


def truncated(dag, tables, kept, do=()):
    """The product of all tables but those of `do`, summed down to the axes `kept`."""
    number, operands = {v: i for i, v in enumerate(dag)}, []
    for v in dag:
        operands += (
            [np.ones(tables[v].shape[-1]), [number[v]]]
            if v in do
            else [tables[v], [number[u] for u in (*dag.parents(v), v)]]
        )
    return np.einsum(*operands, [number[v] for v in kept], optimize="greedy")


def true_effect(dag, tables, treatment, outcome, given=()):
    """Axes: the treatment, what is given, the outcome."""
    found = truncated(dag, tables, [*treatment, *given, *outcome], treatment)
    return found / found.sum(axis=tuple(range(-len(outcome), 0)), keepdims=True)


def value_of(text, names, joint, free):
    """Evaluate a printed formula on the joint distribution of `names`, with axes for `free`."""
    right = text.split(" = ", 1)[1]
    tokens = re.findall(r"P\([^)]*\)|Σ_\{[^}]*\}|[\[\]/1]", right)
    assert "".join(tokens).replace(" ", "") == right.replace(" ", "")
    axes = list(dict.fromkeys([*free, *re.findall(r"\w'*(?=[,)} ])", right)]))

    def marginal(symbols):
        plain = [names.index(symbol.rstrip("'")) for symbol in symbols]
        order = np.argsort([axes.index(symbol) for symbol in symbols])
        found = np.einsum(joint, range(len(names)), [plain[i] for i in order])
        return found.reshape([joint.shape[names.index(a[0])] if a in symbols else 1 for a in axes])

    def expression():
        value = 1.0
        while tokens and tokens[0] != "]":
            token = tokens.pop(0)
            value = value / single(tokens.pop(0)) if token == "/" else value * single(token)
        return value

    def single(token):
        symbols = re.findall(r"\w'*", token[2:])
        if token == "[":
            value = expression()
            tokens.pop(0)
            return value
        if token[0] == "Σ":
            body = expression()
            assert all(body.shape[axes.index(symbol)] > 1 for symbol in symbols)
            return body.sum(axis=tuple(map(axes.index, symbols)), keepdims=True)
        if token == "1":
            return 1.0
        return marginal(symbols) / marginal(re.findall(r"\w'*", token.partition("|")[2]))

    found = expression()
    assert all(length == 1 for length in found.shape[len(free) :]), "a variable is left free"
    return found.reshape(found.shape[: len(free)])


def is_identifiable(dag, treatment, outcome, hidden):
    """By fixing (Richardson and others, 2023): each district of the outcome's ancestors must be
    reachable by removing variables that have no descendant in their own district.
    """
    graph, measured = dag.to_networkx(), [v for v in dag if v not in hidden]
    arcs, links = nx.DiGraph(), nx.Graph()
    arcs.add_nodes_from(measured)
    links.add_nodes_from(measured)

    def reaches(a, b):
        return nx.has_path(graph.subgraph([a, b, *hidden]), a, b)

    for a, b in product(measured, repeat=2):
        if a != b and reaches(a, b):
            arcs.add_edge(a, b)
        if a != b and any(reaches(u, a) and reaches(u, b) for u in hidden):
            links.add_edge(a, b)
    rest = arcs.subgraph(set(measured) - set(treatment))
    upstream = set(outcome).union(*(nx.ancestors(rest, y) for y in outcome))
    for district in nx.connected_components(links.subgraph(upstream)):
        left = set(measured)
        while fixable := [
            v
            for v in left - district
            if not nx.descendants(arcs.subgraph(left), v)
            & nx.node_connected_component(links.subgraph(left), v)
        ]:
            left.remove(fixable[0])
        if left != district:
            return False
    return True


def moves_unseen(dag, treatment, outcome, hidden, given, seed):
    """Whether some small change of the tables moves the effect, and no observed probability."""
    tables = random_tables(dag, seed, dict.fromkeys(dag, 2) | dict.fromkeys(hidden, 4))
    measured, seen, effect = [v for v in dag if v not in hidden], [], []
    for v, table in tables.items():
        for entry in np.ndindex(table.shape):
            moved = table.astype(complex)
            moved[entry] += 1e-30j
            own = tables | {v: moved / moved.sum(axis=-1, keepdims=True)}
            seen.append(truncated(dag, own, measured).imag.ravel() * 1e30)
            effect.append(true_effect(dag, own, treatment, outcome, given).imag.ravel() * 1e30)
    seen, effect = np.array(seen), np.array(effect)
    return np.abs(effect - seen @ np.linalg.lstsq(seen, effect, rcond=1e-11)[0]).max() > 1e-8


def proper_paths(dag, treatment, outcome):
    """Each path that leaves the treatment once, and whether it follows the arcs."""
    graph = dag.to_networkx().to_undirected()
    for x, y in product(treatment, outcome):
        for path in nx.all_simple_paths(graph.subgraph({*dag} - {*treatment} | {x}), x, y):
            yield path, all(arc in dag.arcs for arc in pairwise(path))


def valid_sets(dag, treatment, outcome, hidden):
    paths = list(proper_paths(dag, treatment, outcome))
    mediators = {v for path, is_causal in paths if is_causal for v in path[1:]}
    forbidden = mediators | ss.DAG([a for a in dag.arcs if a[1] not in treatment], dag).descendants(
        mediators
    )
    allowed = sorted({*dag} - {*treatment, *outcome, *hidden} - forbidden)
    return [
        set(each)
        for each in subsets(allowed)
        if not any(is_active(dag, path, set(each)) for path, is_causal in paths if not is_causal)
    ]
