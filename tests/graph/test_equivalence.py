import pickle
from collections import defaultdict
from itertools import combinations, product

import graph_oracle as slow
import networkx as nx
import numpy as np
import pytest

import sepset as ss
from sepset.graph.orienting import PartlyDirected


def colliders(arcs, links):
    return {
        (v, child, w)
        for v, child in arcs
        for w, other in arcs
        if child == other and v < w and (v, w) not in links and (w, v) not in links
    }


def extensions(arcs, edges):
    """Every DAG that directs the edges with no new collider."""
    for choice in product(*((edge, edge[::-1]) for edge in edges)):
        full = {*arcs, *choice}
        acyclic = nx.is_directed_acyclic_graph(nx.DiGraph(list(full)))
        if acyclic and colliders(full, full) == colliders(arcs, full):
            yield full


def members_of(dag):
    kept = colliders(dag.arcs, dag.arcs)
    fixed = {(v, child) for first, child, second in kept for v in (first, second)}
    return list(extensions(fixed, [arc for arc in dag.arcs if arc not in fixed]))


def test_classes_are_the_dags_with_the_same_independences():
    groups = defaultdict(list)
    statements = [s for s in slow.every_statement("abcd") if len(s[0] | s[1]) == 2]
    for dag in slow.every_dag(4):
        groups[tuple(slow.separated(dag, *s) for s in statements)].append(dag)
    assert len(groups) == len({ss.equivalence_class(dag) for dag in slow.every_dag(4)}) == 185
    for dags in groups.values():
        found = ss.equivalence_class(dags[0])
        assert set(found.arcs) == set.intersection(*(set(dag.arcs) for dag in dags))
        assert found.to_dag() in dags
        assert all(dag in found and ss.equivalent(dag, dags[0]) for dag in dags)


@pytest.mark.parametrize("seed", range(40))
def test_larger_classes(seed):
    dag = slow.random_dag(seed, 5, 7)
    found, members = ss.equivalence_class(dag), members_of(dag)
    assert set(found.arcs) == set.intersection(*members)
    assert len(found.arcs) + len(found.edges) == len(dag.arcs)
    assert set(found.to_dag().arcs) in members
    assert ss.EquivalenceClass.from_networkx(found.to_networkx()) == found
    assert ss.DAG.from_networkx(dag.to_networkx()) == dag
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize("seed", range(30))
def test_meeks_rules_use_all_outside_knowledge(seed):
    rng = np.random.default_rng(seed)
    chordal, _ = nx.complete_to_chordal_graph(nx.gnp_random_graph(6, 0.5, seed))
    found = ss.EquivalenceClass.from_networkx(chordal)
    members = list(extensions((), found.edges))
    known = {arc for arc in sorted(members[rng.integers(len(members))]) if rng.random() < 0.3}
    graph = PartlyDirected(found.nodes, known, found.edges)
    graph.apply_meek_rules()
    assert set(graph.arcs) == set.intersection(*(each for each in members if known <= each))


@pytest.mark.parametrize("seed", range(60))
def test_a_partly_directed_graph_is_refused_only_if_no_dag_fits(seed):
    dag, rng = slow.random_dag(seed, 4, 6), np.random.default_rng(seed)
    edges = [arc for arc in dag.arcs if rng.random() < 0.7]
    arcs = [arc for arc in dag.arcs if arc not in edges]
    if fitting := list(extensions(arcs, edges)):
        assert ss.DAG(fitting[0], dag) in ss.EquivalenceClass(arcs, edges, dag)
    else:
        with pytest.raises(ss.InvalidModel, match="No DAG fits"):
            ss.EquivalenceClass(arcs, edges, dag)


@pytest.mark.parametrize("seed", range(20))
def test_the_distance_counts_pairs_that_differ(seed):
    a, b = slow.random_dag(seed, 6, 6), slow.random_dag(100 + seed, 6, 6)
    in_a, in_b = (set.union(*members_of(dag)) for dag in (a, b))
    differing = {
        frozenset(pair)
        for pair in combinations(a, 2)
        if {pair, pair[::-1]} & in_a != {pair, pair[::-1]} & in_b
    }
    found = ss.compare(a, b)
    assert found.shd == ss.compare(b, a).shd == len(differing) == str(found).count("\n")
    assert {*map(frozenset, found.only_a + found.only_b + found.reoriented)} == differing


def test_bad_graphs():
    with pytest.raises(ss.InvalidArgument, match="only one has 'C'"):
        ss.compare(ss.DAG([("A", "B")]), ss.DAG([("A", "B"), ("B", "C")]))
    with pytest.raises(ss.InvalidModel, match="both be named '1'"):
        ss.DAG.from_networkx(nx.DiGraph([(1, "1")]))
    with pytest.raises(ss.InvalidModel, match="directed graph"):
        ss.DAG.from_networkx(nx.Graph([(1, 2)]))
    with pytest.raises(ss.InvalidModel, match="both an arc and an edge"):
        ss.EquivalenceClass([("A", "B")], [("B", "A")])
