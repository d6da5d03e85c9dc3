"""Learning with continuous columns, against least squares and the definitions of the scores."""

from itertools import combinations, product
from math import lgamma, log, pi

import dask.dataframe as dd
import mixed_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import sepset as ss

GROUP = ss.Node("group", ["a", "b", "c"], table=[0.5, 0.3, 0.2])
TRUTH = ss.Network([
    GROUP,
    ss.Node("side", ["l", "r"], table=[0.4, 0.6]),
    ss.GaussianNode("x", table=ss.Normal(1e6, 2)),
    ss.GaussianNode("y", ["group", "x"], {
        "a": ss.Normal(-1e6, 1, {"x": 1}),
        "b": ss.Normal(1e6, 0.5, {"x": -1}),
        "c": ss.Normal(3, 2, {"x": 0}),
    }),
    ss.GaussianNode("w", table=ss.Normal(0, 1)),
    ss.GaussianNode("z", table=ss.Normal(1, 0.7, {"y": 0.8, "w": -1, ("side", "r"): 2})),
])  # fmt: skip


def rows_of(n, gaps=0.0, seed=0, net=TRUTH):
    rows = ss.sample(net, n, seed=seed).to_pandas()
    rows = rows.astype({name: str for name in net if name not in net.continuous})
    return rows.mask(np.random.default_rng(seed).random(rows.shape) < gaps)


def least_squares(rows, child, parents):
    """Return the intercept, the sd and the weights."""
    centre = rows[parents].mean()
    design = np.column_stack([np.ones(len(rows)), rows[parents] - centre])
    (mean, *weights), *_ = np.linalg.lstsq(design, rows[child])
    residuals = rows[child] - design @ [mean, *weights]
    sd = (residuals @ residuals / (len(rows) - design.shape[1])) ** 0.5
    return [mean - centre @ np.array(weights), sd, *weights]


def as_row(normal):
    return [normal.mean, normal.sd, *normal.weights.values()]


@pytest.mark.parametrize("prior", [None, ss.BDeu(1)])
def test_fitting_is_least_squares(prior):
    rows = rows_of(600)
    net = ss.fit(TRUTH.dag, rows, prior, continuous=True)
    for state, own in rows.groupby("group"):
        np.testing.assert_allclose(
            as_row(net["y"].table[state]), least_squares(own, "y", ["x"]), 1e-8
        )
    assert as_row(net["x"].table) == pytest.approx([rows.x.mean(), rows.x.std()], rel=1e-10)
    total = ss.posteriors(net, rows, []).log_evidence.sum()
    assert net.metadata["fitting"]["log_likelihood"] == pytest.approx(total)
    additive = ss.fit(TRUTH, rows, prior)["z"].table
    expected = least_squares(rows.assign(r=1.0 * (rows.side == "r")), "z", ["y", "w", "r"])
    np.testing.assert_allclose(as_row(additive), np.insert(expected, 4, 0), 1e-9)


def test_a_weight_is_so_many_rows():
    rows = rows_of(200, 0.1)
    times = np.random.default_rng(0).integers(4, size=len(rows))
    weighted = ss.fit(TRUTH, rows, weights=times)
    repeated = ss.fit(TRUTH, rows.loc[rows.index.repeat(times)])
    assert_alike(weighted, repeated)


def assert_alike(first, second, tolerance=1e-7):
    assert first.dag == second.dag
    for name in first:
        ours, theirs = (net[name].to_frame().to_pandas() for net in (first, second))
        pd.testing.assert_frame_equal(ours, theirs, rtol=tolerance, atol=tolerance)


def bge_by_the_paper(rows, family, n_columns):
    """The marginal likelihood of some columns, under a normal-Wishart prior."""
    n, size, data = len(rows), len(family), rows[family].to_numpy()
    freedom, t = n_columns + 2 - n_columns + size, 0.5
    scatter = t * np.eye(size) + (data - data.mean(0)).T @ (data - data.mean(0))
    gammas = sum(lgamma((n + freedom - j) / 2) - lgamma((freedom - j) / 2) for j in range(size))
    total = gammas - size * (n * log(pi) + log(n + 1) - freedom * log(t)) / 2
    return total - (n + freedom) / 2 * np.linalg.slogdet(scatter)[1]


def test_scores_follow_their_definitions():
    rows = rows_of(300)
    net = ss.fit(TRUTH.dag, rows, None, continuous=True)
    total = sum(oracle.posterior(net, row)[0] for row in rows.to_dict("records"))
    n_parameters = 2 + 1 + 2 + 3 * 3 + 2 + 2 * 4
    for score, penalty in [("log-likelihood", 0), ("aic", 1), ("bic", log(300) / 2)]:
        found = ss.score(TRUTH.dag, rows, score, continuous=True)
        assert found == pytest.approx(total - penalty * n_parameters)
    numbers, dag = rows[["y", "w", "z"]], ss.DAG([("y", "z"), ("w", "z")])
    parts = [(1, ["y"]), (1, ["w"]), (1, ["y", "w", "z"]), (-1, ["y", "w"])]
    expected = sum(sign * bge_by_the_paper(numbers, family, 3) for sign, family in parts)
    assert ss.score(dag, numbers, "bge", continuous=True) == pytest.approx(expected)


def test_em_reaches_the_maximum_and_never_falls():
    rows = rows_of(400, 0.25)
    net = ss.fit(TRUTH, rows, None, tolerance=1e-13)
    record = net.metadata["fitting"]
    assert np.diff(record["objective_trace"]).min() > -1e-8
    assert record["log_likelihood"] == pytest.approx(
        ss.posteriors(net, rows, []).log_evidence.sum()
    )

    def objective(steps):
        moved = net.with_rows(
            "z",
            {"mean": net["z"].table.mean + steps[0], "y": net["z"].table.weights["y"] + steps[1]},
        )
        moved = moved.with_table("side", net["side"].table + np.array([1, -1]) * steps[2])
        return ss.posteriors(moved, rows, []).log_evidence.sum()

    slopes = optimize.approx_fprime(np.zeros(3), objective, 1e-7)
    np.testing.assert_allclose(slopes, 0, atol=0.01)


def test_gaps_in_a_childless_column_change_nothing():
    rows = rows_of(300)
    rows.loc[::3, "z"] = None
    found = ss.fit(TRUTH, rows, tolerance=1e-14)["z"].table
    assert as_row(found) == pytest.approx(as_row(ss.fit(TRUTH, rows.dropna())["z"].table), abs=1e-5)


def test_a_hidden_number_keeps_its_scale():
    signs = [ss.GaussianNode(name, ["f"], ss.Normal(0, 1, {"f": 1})) for name in "abc"]
    truth = ss.Network([ss.GaussianNode("f", table=ss.Normal(0, 1)), *signs])
    found = ss.fit(truth, ss.sample(truth, 200, seed=0).drop("f"))
    assert found.metadata["fitting"]["converged"]
    assert ss.query(found, "f").sd == pytest.approx(1, abs=0.3)


def test_hidden_variables_of_both_kinds():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": np.append(rng.normal(0, 1, 300), rng.normal(8, 2, 700))})
    net = ss.fit(ss.DAG([("h", "x")]), rows, states={"h": 2}, continuous=True)
    found = sorted(map(as_row, net["x"].table.values()))
    np.testing.assert_allclose(found, [[0, 1], [8, 2]], atol=0.2)
    factor = rng.normal(size=2000)
    rows = pd.DataFrame(
        {
            name: w * factor + rng.normal(size=2000)
            for name, w in zip("abc", [1, 2, -1], strict=True)
        }
    )
    net = ss.fit(
        ss.DAG(product("f", "abc")), rows, continuous=list("abcf"), restarts=0, tolerance=1e-6
    )
    np.testing.assert_allclose([net[name].table.sd for name in "abc"], 1, atol=0.1)


@pytest.mark.parametrize("prior", [None, ss.BDeu(1)])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_rare_constant_and_collinear_columns_fit_soundly(prior, gaps):
    rows = rows_of(200).assign(twin=lambda r: 2 * r.w, one=7.0)
    rows.loc[0, "group"], rows.loc[1:2, "group"] = "lone", "pair"
    rows.loc[3:, ["z", "y"]] = rows[["z", "y"]].mask(
        np.random.default_rng(0).random((200, 2)) < gaps
    )
    dag = ss.DAG([*product(["group", "w", "twin", "one"], ["z"]), ("w", "twin"), ("z", "y")])
    states = {"group": ["a", "b", "c", "lone", "pair", "never"]}
    net = ss.fit(
        dag, rows[list(dag)], prior, states=states, continuous=["w", "twin", "one", "y", "z"]
    )
    assert all(
        0.5 < each.sd < 5 and max(map(abs, each.weights.values())) < 3
        for each in net["z"].table.values()
    )
    assert (net["one"].table.mean, net["one"].table.sd > 0) == (7, prior is not None)
    assert np.isfinite(ss.posteriors(net, rows[list(dag)]).log_evidence).all()
    learned = ss.learn(rows, continuous=["x", "y", "z", "w", "twin", "one"])
    assert "twin" in ss.markov_blanket(learned, "w")
    assert not ss.markov_blanket(learned, "one")


def test_a_prior_network_counts_as_rows_and_fixed_nodes_stay():
    rows = rows_of(100).assign(w=lambda r: r.w + 5)
    net = ss.fit(
        TRUTH, rows, ss.NetworkPrior(TRUTH, 1e-9, rows_by_node={"w": 300, "y": 1e9}), fixed="z"
    )
    assert net["w"].table.mean == pytest.approx(rows.w.mean() / 4)
    assert as_row(net["y"].table["b"]) == pytest.approx([1e6, 0.5, -1], rel=1e-5)
    assert net["z"] == TRUTH["z"]


def test_a_discrete_child_of_numbers_is_a_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    rows = rows_of(500)[["y", "side", "group"]]
    net = ss.fit(ss.DAG([("y", "group"), ("side", "group")]), rows, None, continuous=True)
    design = np.column_stack([rows.y, rows.side == "r"])
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit(design, rows.group).predict_proba(design)
    np.testing.assert_allclose(
        ss.posteriors(net, rows[["y", "side"]])["group"], expected, atol=1e-5
    )
    total = ss.posteriors(net, rows).log_evidence.sum()
    assert net.metadata["fitting"]["log_likelihood"] == pytest.approx(total)
    rows.loc[:9, "y"] = None
    with pytest.warns(ss.SepsetWarning, match="10 rows lack 'group' or one of its parents"):
        ss.fit(net, rows)


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"score": "bge"},
        {"method": "exact"},
        {"method": "pc", "alpha": 0.001},
        {"additive": False},
    ],
    ids=str,
)
def test_the_searches_find_the_graph(options, gaps):
    rows = rows_of(3000, gaps).assign(x=lambda r: r.x - 1e6)
    net = ss.learn(rows, continuous=True, **options)
    assert ss.compare(net, TRUTH).shd == 0
    assert not any(net[name].transform for name in net.continuous)
    assert isinstance(net["y"].table, dict)
    assert isinstance(net["z"].table, ss.Normal) == (options in ({}, {"method": "exact"}))


@pytest.mark.parametrize("score", ["bic", "bge"])
@pytest.mark.parametrize("seed", range(3))
def test_exact_search_is_the_best_of_all_graphs(seed, score):
    rows = rows_of(400, seed=seed)[["side", "y", "w", "z"]]
    options = {"score": score, "continuous": True}
    best, children = -np.inf, ["y", "w", "z"]
    for turns in product([0, 1, 2], repeat=3):
        arcs = [
            pair[:: 3 - 2 * t]
            for pair, t in zip(combinations(children, 2), turns, strict=True)
            if t
        ]
        if turns not in ((1, 2, 1), (2, 1, 2)):
            best = max(
                best, ss.score(ss.DAG([*arcs, ("side", "z")], rows.columns), rows, **options)
            )
    net = ss.learn(rows, method="exact", additive=False, transform=False, **options)
    assert net.metadata["learning"]["score_value"] >= best - 1e-6
    assert net.metadata["learning"]["score_value"] == pytest.approx(
        ss.score(net.dag, rows, **options)
    )


def test_trees_constraints_and_the_bootstrap():
    rows = rows_of(1000)
    tree = ss.learn(rows, continuous=True, method="chow-liu")
    assert max(len(node.parents) for node in tree.values()) == 1
    net = ss.learn(
        rows, continuous=True, required=[("z", "x")], forbidden=[("side", "z")], bootstrap=4
    )
    assert ("z", "x") in net.dag.arcs
    assert ("side", "z") not in net.dag.arcs
    arcs = net.metadata["learning"]["bootstrap"]
    assert [a["confidence"] for a in arcs if {a["parent"], a["child"]} == {"w", "z"}] == [1]
    with pytest.warns(ss.SepsetWarning, match="no arc can join the two"):
        ss.learn(rows, continuous=True, tiers=["x", "group"])


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_the_test_of_numbers_is_that_of_partial_correlation(gaps):
    rows = rows_of(120, gaps)
    whole = rows[["y", "z", "w", "x"]].dropna()
    inverse = np.linalg.inv(whole.corr())
    r, left = inverse[0, 2] / (inverse[0, 0] * inverse[2, 2]) ** 0.5, len(whole) - 4
    found = ss.independence_test(rows, "y", "w", ["z", "x"], continuous=True)
    assert found.p_value == pytest.approx(
        2 * stats.t.sf(abs(r) * (left / (1 - r * r)) ** 0.5, left)
    )
    assert (found.rows, found.degrees_of_freedom) == (len(whole), 1)
    groups = [own.w.dropna() for _, own in rows.groupby("group")]
    found = ss.independence_test(rows, "w", "group", continuous=True)
    assert (found.statistic, found.p_value) == pytest.approx(tuple(stats.f_oneway(*groups)))


def test_a_skewed_column_is_straightened_and_answers_in_its_own_units():
    logs = np.random.default_rng(0).multivariate_normal([3, 0], [[0.5, 0.6], [0.6, 1]], 3000)
    rows = pd.DataFrame({"pay": np.exp(logs[:, 0]), "skill": logs[:, 1]})
    net, plain = (ss.learn(rows, continuous=True, transform=t) for t in (True, False))
    assert net["pay"].transform
    assert [net["skill"].transform, plain["pay"].transform] == [None, None]
    assert ss.query(net, "pay", {"skill": 2}).mean == pytest.approx(np.exp(4.2 + 0.07), rel=0.05)
    total = net.metadata["fitting"]["log_likelihood"]
    assert total == pytest.approx(ss.posteriors(net, rows, []).log_evidence.sum())
    assert total > plain.metadata["fitting"]["log_likelihood"] + 1000
    assert ss.fit(net, rows)["pay"].transform == net["pay"].transform


def test_partitions_threads_and_the_order_of_columns_change_nothing():
    rows = rows_of(500, 0.15)
    net = ss.learn(rows, continuous=True)
    assert_alike(ss.learn(dd.from_pandas(rows, 3), continuous=True), net)
    assert_alike(ss.learn(rows[rows.columns[::-1]], continuous=True, threads=1), net)


@pytest.mark.parametrize(
    ("learn", "complaint"),
    [
        (lambda r: ss.learn(r, continuous=["group"]), "'[abc]' is no number"),
        (lambda r: ss.learn(r, continuous=["xx"]), "Did you mean 'x'"),
        (lambda r: ss.learn(r, continuous="x", bins={"x": 3}), "cannot be continuous"),
        (lambda r: ss.learn(r, continuous=3), "True, False or names"),
        (lambda r: ss.learn(r, continuous=True, score="bdeu"), "use 'bge'"),
        (lambda r: ss.learn(r, continuous=True, required=[("x", "side")]), "Turn the arc round"),
        (lambda r: ss.learn(r.assign(x=r.x / (r.index > 3)), continuous=True), "row 1, column 'x'"),
        (lambda r: ss.fit(TRUTH, r, method="hard-em"), "shrink every sd"),
        (
            lambda r: ss.fit(TRUTH.with_table("w", ss.Normal(0, 0)), r, fixed="w"),
            "Row 1 has probability zero",
        ),
        (lambda r: ss.OnlineLearner(TRUTH), "needs a discrete network"),
        (
            lambda r: ss.independence_test(r, "side", "group", "x", continuous=True),
            "Leave that binned",
        ),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(learn, complaint):
    with pytest.raises(ss.SepsetError, match=complaint):
        learn(rows_of(60))


def test_options_that_do_nothing_are_warned_of():
    with pytest.warns(ss.SepsetWarning, match="continuous=True has no effect"):
        ss.learn(rows_of(60)[["side", "group"]], continuous=True)
    with pytest.warns(ss.SepsetWarning, match="`transform` has no effect"):
        ss.learn(rows_of(60), transform=False)


def test_more_columns_than_rows_get_a_warning():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 10)), columns=[*"abcdefghij"])
    options = {"continuous": [*table], "method": "hill-climbing"}
    with pytest.warns(ss.SepsetWarning, match="8 rows are too few .* max_parents to 2"):
        ss.learn(table, **options)
    assert max(len(n.parents) for n in ss.learn(table, max_parents=2, **options).values()) == 2


def test_a_column_with_no_number_gets_a_warning():
    table = pd.DataFrame({"x": np.arange(20.0), "y": np.nan})
    with pytest.warns(ss.SepsetWarning, match="no number for 'y'"):
        ss.learn(table, continuous=["x", "y"])


def test_numbers_too_small_for_a_variance_are_refused():
    table = pd.DataFrame({"x": np.append(np.arange(20) * 1e-200, np.nan)})
    with pytest.raises(ss.DataError, match="every number in 'x' is below 1e-100"):
        ss.learn(table, continuous=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_extreme_units_change_no_graph(unit):
    chain = np.random.default_rng(0).normal(size=(4, 300)).cumsum(axis=0)
    usual, scaled = (
        ss.learn(
            dict(zip("abcd", each, strict=True)),
            continuous=True,
            transform=False,
            method="hill-climbing",
        )
        for each in (chain, unit * chain)
    )
    assert len(usual.dag.arcs) == 3
    assert ss.compare(scaled, usual).shd == 0
