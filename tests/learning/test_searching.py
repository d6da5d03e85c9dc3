import os
from itertools import combinations

import networkx as nx
import numpy as np
import polars as pl
import pytest
from samples import SHARED, coin, copy_of, needs_shared, run_python, standard

import sepset as ss

METHODS = ["annealing", "hill-climbing", "chow-liu", "pc", "exact"]
FLU, CAR = ss.example("flu"), ss.example("car")


def with_gaps(table, share, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        [c.clone().scatter(np.flatnonzero(rng.random(len(c)) < share), None) for c in table]
    )


def arithmetic_table():
    i = np.arange(500)
    a, b = i * i % 7 % 3, i * i * i % 11 % 2
    return pl.DataFrame(
        {"A": a, "B": b, "C": (a + b + (i % 5 == 0)) % 4, "D": (a * b + i % 13 // 9) % 3}
    )


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ("bic", -1581.569109735453),
        ("aic", -1486.7404275209535),
        ("log-likelihood", -1441.7404275209535),
        ("k2", -1542.4442305326102),
        ("bdeu", -1535.6040426192699),
    ],
)
def test_scores_equal_those_of_bnlearn_5_1(score, expected):
    dag = ss.DAG([("A", "C"), ("B", "C"), ("A", "D"), ("C", "D")])
    assert ss.score(dag, arithmetic_table(), score) == pytest.approx(expected, abs=1e-9)


def test_statistics_equal_those_of_bnlearn_5_1():
    g2, chi2 = (
        ss.independence_test(arithmetic_table(), "B", "D", "C", test=t) for t in ("g2", "chi2")
    )
    assert (g2.statistic, g2.degrees_of_freedom, chi2.statistic) == pytest.approx(
        (189.75144207071, 8, 157.496699110027), rel=1e-9, abs=0
    )


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("method", ["annealing", "exact", "pc"])
def test_the_true_class_is_found(method, gaps):
    options = {"alpha": 0.001} if method == "pc" else {}
    learned = ss.learn(with_gaps(ss.sample(FLU, 6000, seed=3), gaps), method=method, **options)
    assert ss.equivalent(learned, FLU)
    assert learned.names == FLU.names
    assert ss.kl_divergence(FLU, learned) < 0.005
    assert learned.metadata["learning"]["rows"] == 6000


def test_hill_climbing_ends_where_no_arc_gains():
    table = ss.sample(ss.example("asia"), 1000, seed=0).drop("asia", "xray")
    net = ss.learn(table, method="hill-climbing")
    arcs, reached = set(net.dag.arcs), net.metadata["learning"]["score_value"]
    for pair in combinations(net, 2):
        for new in ([], [pair], [pair[::-1]]):
            other = [*(arcs - {pair, pair[::-1]}), *new]
            if nx.is_directed_acyclic_graph(nx.DiGraph(other)):
                assert ss.score(ss.DAG(other, net), table) <= reached + 1e-6


def test_chow_liu_is_the_most_likely_tree():
    table = ss.sample(FLU, 300, seed=0).drop("Nose")
    exact = ss.learn(table, method="exact", score="log-likelihood", max_parents=1)
    tree = ss.learn(table, method="chow-liu", score="log-likelihood")
    assert nx.is_arborescence(tree.dag.to_networkx())
    assert tree.metadata["learning"]["score_value"] == pytest.approx(
        exact.metadata["learning"]["score_value"]
    )


def test_two_parents_that_tell_nothing_alone():
    a, b, c = np.random.default_rng(0).integers(0, 2, (3, 500))
    learned = ss.learn(pl.DataFrame({"a": a, "b": b, "c": c, "xor": a ^ b}))
    assert len(learned.dag.arcs) == 2
    assert not ss.markov_blanket(learned, "c")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_constraints_hold(method, seed):
    rng = np.random.default_rng(seed)
    names = [str(name) for name in rng.permutation(CAR.names)[:10]]
    table = with_gaps(ss.sample(CAR, 1500, seed=seed).select(names), 0.05 * (seed == 0))
    tiers, required = [names[:3], names[3:6]], [(names[0], names[4]), (names[4], names[9])]
    free = ss.learn(table, method="hill-climbing").dag.arcs
    forbidden = [arc for arc in free[::2] if arc not in required]
    most = None if method == "chow-liu" else 2
    net = ss.learn(
        table, method=method, tiers=tiers, required=required, forbidden=forbidden, max_parents=most
    )
    assert set(required) < set(net.dag.arcs)
    assert not set(forbidden) & set(net.dag.arcs)
    assert not any(v in tiers[1] and w in tiers[0] for v, w in net.dag.arcs)
    assert max(len(node.parents) for node in net.values()) <= 2


def test_one_graph_under_any_hash_seed_column_order_and_threads():
    with_gaps(ss.sample(CAR, 400, seed=0), 0.05).write_parquet("cars.parquet")
    code = """
import polars as pl, sepset as ss
table = pl.read_parquet("cars.parquet")
for method in ("annealing", "pc", "chow-liu"):
    net = ss.learn(table.select(table.columns[::{step}]), method=method, threads={threads})
    print([(name, net[name].parents, net[name].table.tobytes()) for name in sorted(net)])
"""
    printed = {
        run_python(code.format(step=step, threads=n), env=os.environ | {"PYTHONHASHSEED": str(n)})
        for n, step in [(1, 1), (2, -1)]
    }
    assert len(printed) == 1


@pytest.mark.parametrize(
    ("score", "gaps"), [("bic", 0), ("bic", 0.1), ("k2", 0), ("log-likelihood", 0)]
)
def test_few_rows_of_many_columns_give_a_network_that_answers(score, gaps):
    cells = np.random.default_rng(0).integers(0, 3, (500, 50))
    table = with_gaps(pl.DataFrame(cells), gaps)
    if score in ("bic", "k2"):
        net = ss.learn(table, score=score, steps=2)
    else:
        with pytest.warns(ss.SepsetWarning, match="weak arcs"):
            net = ss.learn(table, score=score, method="hill-climbing", max_entries=10**6)
        assert ss.plan(net).total_entries <= 10**6
    assert len(ss.marginals(ss.fit(net, table), {"column_0": 1})) == 50


@pytest.mark.parametrize("method", ["annealing", "hill-climbing", "pc", "exact"])
def test_a_time_limit_gives_the_best_so_far(method):
    net = ss.learn(
        ss.sample(FLU, 500, seed=0), method=method, time_limit=1e-9, required=[("Flu", "Nose")]
    )
    assert net.metadata["learning"]["stopped"] == "the time limit was reached"
    assert ("Flu", "Nose") in net.dag.arcs


def test_bootstrap_tells_sure_arcs_from_doubtful_ones():
    table = ss.sample(FLU, 3000, seed=0).with_columns(
        noise=np.random.default_rng(0).integers(0, 2, 3000)
    )
    net = ss.learn(table, score="aic", bootstrap=30, steps=1)
    arcs = {(arc["parent"], arc["child"]): arc for arc in net.metadata["learning"]["bootstrap"]}
    assert {pair for pair, arc in arcs.items() if arc["in_graph"]} == set(net.dag.arcs)
    assert all(arcs[pair]["confidence"] == 1 for pair in FLU.dag.arcs)
    assert 0 < max(arc["confidence"] for pair, arc in arcs.items() if "noise" in pair) < 1
    assert net == ss.learn(table, score="aic", steps=1)
    [arc] = ss.learn(table.select("Sinus", "Nose"), bootstrap=3).metadata["learning"]["bootstrap"]
    assert (arc["confidence"], arc["direction"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": [("Flu", "Nose")], "forbidden": [("Flu", "Nose")]}, "forbidden too"),
        ({"required": [("Flu", "Nose"), ("Nose", "Flu")]}, "cycle"),
        ({"required": [("Flu", "Nose")], "tiers": ["Nose", "Flu"]}, "against the tiers"),
        ({"required": [("Flu", "Nose")], "max_parents": 0}, "max_parents is 0"),
        ({"required": [("Flu", "Nose"), ("Sinus", "Nose")], "method": "chow-liu"}, "two parents"),
        ({"tiers": ["Flu", ["flu"]]}, "'Flu' twice"),
        ({"forbidden": [("Flu", "Noze")]}, "Did you mean 'Nose'"),
        ({"score": "mdl"}, "score must be"),
        ({"alpha": 5}, "alpha must be"),
        ({"ignore": FLU.names}, "no column to learn from"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ss.SepsetError, match=message):
        ss.learn(ss.sample(FLU, 20, seed=0), **options)


def test_exact_search_states_its_limit():
    with pytest.raises(ss.TooLarge, match="at most 22 variables"):
        ss.learn(pl.DataFrame(np.eye(23, dtype=int)), method="exact")


@needs_shared
def test_alarm_and_nltcs_reach_the_best_known_graphs():
    alarm = standard("alarm")
    table = ss.sample(alarm, 20_000, seed=5)
    learned = ss.learn(table, score="bic")
    assert learned.metadata["learning"]["score_value"] >= ss.score(alarm, table)
    assert ss.compare(learned, alarm).shd <= 8
    assert ss.compare(ss.learn(table), alarm).shd <= 4
    nltcs = ss.learn(SHARED / "data" / "nltcs.csv.gz", score="bic")
    assert nltcs.metadata["learning"]["score_value"] > -98_520


def test_a_prior_network_lends_its_states():
    net = ss.learn(ss.sample(FLU, 3, seed=0).cast(pl.String), prior=ss.NetworkPrior(FLU, 1e6))
    assert ss.query(net, "Flu")["yes"] == pytest.approx(0.05, abs=1e-4)


def test_shares_as_weights_are_questioned():
    with pytest.warns(ss.SepsetWarning, match="add up to 1, so the 100 rows"):
        ss.learn(ss.sample(FLU, 100, seed=0), weights=np.full(100, 0.01))


def test_a_small_limit_leaves_a_small_graph_whole_despite_gaps():
    assert ss.equivalent(
        ss.learn(with_gaps(ss.sample(FLU, 4000, seed=3), 0.2), max_entries=100), FLU
    )


def test_pc_makes_no_test_that_would_pass_anything():
    rng = np.random.default_rng(0)
    a = rng.integers(0, 10, 600)
    table = pl.DataFrame({k: np.where(rng.random(600) < 0.9, a, rng.permutation(a)) for k in "abc"})
    assert len(ss.learn(table, method="pc").dag.arcs) >= 2
    assert not ss.learn(table, method="pc", time_limit=1e-9).dag.arcs


@pytest.mark.parametrize("score", ["bic", None])
def test_chance_arcs_among_many_columns_are_pruned(score):
    causes = [coin(f"c{i}") for i in range(100)]
    cases = ss.sample(ss.Network([*causes, copy_of("weak", "c0", 0.6)]), 1000, seed=1)
    kept = ss.learn(cases, score=score, prune=False, required=[("c1", "c2")])
    net = ss.learn(cases, score=score, required=[("c1", "c2")])
    assert len(net.dag.arcs) < 12 < 30 < len(kept.dag.arcs)
    n_dropped = len(kept.dag.arcs) - len(net.dag.arcs) if score else 0  # or they were never taken
    assert net.metadata["learning"]["arcs_pruned"] == n_dropped
    assert {frozenset(("c0", "weak")), frozenset(("c1", "c2"))} <= {*map(frozenset, net.dag.arcs)}
