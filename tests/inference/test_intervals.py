"""Counts, and credible intervals: against closed forms, numerical Hessians and simulation."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats

import sepset as ss

YES_NO = ["yes", "no"]
CHAIN = ss.Network(
    [
        ss.Node("a", YES_NO, table=[0.4, 0.6]),
        ss.Node("b", YES_NO, ["a"], [[0.8, 0.2], [0.25, 0.75]]),
        ss.Node("c", ["x", "y", "z"], ["b"], [[0.6, 0.3, 0.1], [0.2, 0.2, 0.6]]),
    ]
)
MIXED = ss.Network(
    [
        CHAIN["a"],
        ss.GaussianNode("x", ["a"], {"yes": ss.Normal(1, 1), "no": ss.Normal(-1, 1.5)}),
        ss.GaussianNode("y", ["a", "x"], ss.Normal(2, 1, {"x": 0.7, ("a", "no"): 1.0})),
    ]
)
ROOTS = [CHAIN["a"], ss.Node("b", YES_NO, table=[0.5, 0.5])]
CAUSES = {("a", "yes"): 0.7, ("b", "yes"): 0.4}
NOISY = ss.Network([*ROOTS, ss.Node("c", YES_NO, table=ss.NoisyOr(CAUSES, "yes", leak=0.2))])
LOGISTIC = ss.Network([*ROOTS, ss.Node("c", YES_NO, table=ss.Logistic(CAUSES, "yes", bias=-0.5))])
SCORES = {"no": (0.5, {"x": -1.0, ("a", "no"): 0.5})}
SOFTMAX = MIXED.with_nodes(ss.Node("c", YES_NO, table=ss.Softmax(SCORES)))


def cases(net, n, share=0.0, seed=0):
    frame, rng = ss.sample(net, n, seed=seed), np.random.default_rng(seed)
    return frame.with_columns(
        pl.when(pl.Series(rng.random(n) >= share)).then(pl.col(name)).alias(name) for name in net
    )


def value_of(answer):
    return answer.mean if isinstance(answer, ss.Mixture) else answer.probabilities[0]


def width_of(answer):
    return np.ravel(answer.upper)[0] - np.ravel(answer.lower)[0]


def test_counts_are_the_rows_that_show_the_family_and_the_priors():
    data = cases(CHAIN, 200, 0.3).with_columns(w=pl.int_range(200) % 3)
    counts = ss.fit(CHAIN, data, ss.BDeu(6), weights="w")["c"].counts
    expected = [[data.filter(b=b, c=c)["w"].sum() + 1 for c in "xyz"] for b in YES_NO]
    assert counts.tolist() == expected
    assert not counts.flags.writeable
    assert CHAIN["c"].counts is None
    assert ss.learn(cases(CHAIN, 200).select("a"))["a"].counts.sum() == 201
    assert ss.fit(CHAIN, data.drop("w"), fixed="a")["a"].counts is None


def test_one_entry_has_its_beta_interval():
    net = ss.fit(CHAIN, cases(CHAIN, 40))
    found, counts = ss.query(net, "c", {"b": "no"}, interval=0.9), net["c"].counts[1]
    expected = stats.beta(counts, counts.sum() - counts).interval(0.9)
    np.testing.assert_allclose([found.lower, found.upper], expected, rtol=1e-9)
    assert [(r.node, r.parent_states, r.share) for r in found.rests_on] == [("c", ("no",), 1)]


def test_a_joint_under_soft_evidence_agrees_with_draws_from_the_posterior():
    net, rng = ss.fit(CHAIN, cases(CHAIN, 400)), np.random.default_rng(0)
    draws = [rng.gamma(net[v].counts, size=(50_000, *net[v].counts.shape)) for v in "abc"]
    a, b, c = (each / each.sum(axis=-1, keepdims=True) for each in draws)
    joint = np.einsum("na,nab,nbc,c->nba", a, b, c, [0.1, 0.5, 1.0])
    expected = np.quantile(joint / joint.sum(axis=(1, 2), keepdims=True), [0.025, 0.975], axis=0)
    found = ss.query(net, ["b", "a"], likelihood={"c": [0.1, 0.5, 1.0]}, interval=0.95)
    np.testing.assert_allclose([found.lower, found.upper], expected, atol=0.002)


def test_a_mean_has_the_interval_of_its_regression():
    data = cases(MIXED, 300).select(pl.col("x") + 1e6, "y")
    line = stats.linregress(data["x"], data["y"])
    net = ss.fit(ss.DAG([("x", "y")]), data, continuous=True)
    found = ss.query(net, "y", {"x": 1e6 + 3}, interval=0.95)
    x = data["x"].to_numpy()
    error = line.stderr * np.sqrt(x.var() + (1e6 + 3 - x.mean()) ** 2)
    assert width_of(found) == pytest.approx(2 * stats.t(298).ppf(0.975) * error, rel=0.005)


def with_parameters(net, flat):
    """Each node's grid is moved by some of the numbers."""
    nodes, flat = [], iter(flat)
    for node in net.values():
        grid = node._local._grid(node._family).numbers.copy()
        if node._local._STORES_TABLE:
            grid[:, 1:] *= np.exp([[next(flat) for _ in row[1:]] for row in grid])
            grid /= grid.sum(axis=1, keepdims=True)
        else:
            grid[grid != 0] += [next(flat) for _ in grid[grid != 0]]
        nodes.append(node.replace(table=node._local._with_grid(node._family, grid)))
    return ss.Network(nodes)


@pytest.mark.parametrize(
    ("truth", "share", "target", "given"),
    [
        (CHAIN, 0.5, "c", {}),
        (CHAIN, 0.5, "a", {"c": "z"}),
        (MIXED, 0.0, "a", {"y": 3.5}),
        (MIXED, 0.5, "a", {"y": 3.5}),
        (MIXED, 0.5, "x", {"y": 0.5}),
        (NOISY, 0.0, "a", {"c": "yes"}),
        (NOISY, 0.4, "c", {"a": "yes", "b": "no"}),
        (LOGISTIC, 0.0, "c", {"a": "yes", "b": "no"}),
        (LOGISTIC, 0.4, "a", {"c": "yes"}),
        (SOFTMAX, 0.0, "c", {"x": 1.5}),
    ],
)
def test_the_width_is_that_of_the_numerical_information(truth, share, target, given):
    data = cases(truth, 4000, share)
    net = ss.fit(truth, data)
    steps = 1e-5 * np.eye(net.n_parameters)
    moved = [with_parameters(net, step) for step in steps]
    logs = [ss.posteriors(each, data, "a").log_evidence for each in (net, *moved)]
    scores = (np.array(logs[1:]) - logs[0]) / 1e-5
    found = ss.query(net, target, given, interval=0.95)
    slopes = (
        np.array([value_of(ss.query(m, target, given)) - value_of(found) for m in moved]) / 1e-5
    )
    # A fitted Softmax weighs all of a parent's states beside its bias, so one direction is idle.
    sd = np.linalg.norm(np.linalg.pinv(scores, rtol=1e-4) @ slopes)
    assert width_of(found) == pytest.approx(2 * 1.96 * sd, rel=0.06)


def test_gaps_that_follow_a_state_leave_its_row_unknown_and_are_traced():
    data = cases(CHAIN, 2000).select("a", b=pl.when(pl.col("a") == "no").then("b"))
    net = ss.fit(CHAIN.without("c"), data)
    unknown, known = (ss.query(net, "b", {"a": state}, interval=0.9) for state in YES_NO)
    assert width_of(unknown) > 0.99
    assert width_of(known) == pytest.approx(np.diff(stats.beta(*net["b"].counts[1]).interval(0.9)))
    assert "100% of the doubt is about P(b | a=yes), from 0.5 rows." in repr(unknown)
    assert "doubt" not in repr(known)
    assert ss.query(net, "b", interval=0.9).rests_on.to_frame().row(0)[:3] == ("b", "a", "yes")


def test_a_hidden_variable_leaves_what_the_data_settles_as_sure_as_it_is():
    data = cases(CHAIN, 3000).drop("b")
    with_hidden, plain = ss.fit(CHAIN, data), ss.fit(ss.DAG([("a", "c")]), data)
    ours, theirs = (ss.query(net, "c", {"a": "no"}, interval=0.95) for net in (with_hidden, plain))
    assert width_of(ours) == pytest.approx(width_of(theirs), rel=0.05)
    assert width_of(ss.query(with_hidden, "b", interval=0.95)) > 0.3


@pytest.mark.parametrize("share", [0.0, 0.5])
def test_intervals_cover_at_their_rate(share):
    truth, hits = ss.query(CHAIN, "a", {"c": "z"})["yes"], 0
    for seed in range(60):
        net = ss.fit(CHAIN, cases(CHAIN, 300, share, seed))
        found = ss.query(net, "a", {"c": "z"}, interval=0.8)
        hits += found.lower[0] <= truth <= found.upper[0]
    assert 41 <= hits <= 55


@pytest.mark.filterwarnings("ignore:.*Softmax goes by the other rows")
@pytest.mark.parametrize("truth", [CHAIN, MIXED, NOISY, LOGISTIC, SOFTMAX])
def test_saving_renaming_and_pickling_keep_the_intervals(truth):
    net = ss.fit(truth, cases(truth, 200, 0.2))
    given = {"x": 0.3} if net.continuous else {"c": net["c"].states[0]}
    expected = ss.marginals(net, given, interval=0.9).to_frame()
    ss.write(net, "net.json")
    renamed = net.rename({"a": "q"}).rename_states("q", {"no": "n"}).rename({"q": "a"})
    for other in (ss.read("net.json"), pickle.loads(pickle.dumps(net)), renamed):
        found = ss.marginals(other, given, interval=0.9).to_frame()
        np.testing.assert_allclose(found["lower", "upper"], expected["lower", "upper"])
    assert (expected["lower"] < expected["upper"]).sum() >= 3
    assert net == ss.Network(node.replace(table=node.local) for node in net.values())


def test_reordering_keeps_counts_and_other_edits_clear_them():
    net = ss.fit(CHAIN, cases(CHAIN, 100))
    turned = net.with_states("b", ["no", "yes"])
    assert turned["b"].counts.tolist() == net["b"].counts[:, ::-1].tolist()
    assert turned["c"].counts.tolist() == net["c"].counts[::-1].tolist()
    assert net["c"].replace(title="C").counts is not None
    assert net.with_arc("a", "c")["c"].counts is None
    assert net.with_nodes(net["b"].replace(states=["p", "q"]))["c"].counts is None
    with pytest.warns(ss.SepsetWarning, match="no counts behind 'a'"):
        found = ss.query(net.with_table("a", [0.5, 0.5]), "b", interval=0.9)
    assert {each.node for each in found.rests_on} == {"b"}


def test_an_intervention_has_an_interval():
    net = ss.fit(CHAIN, cases(CHAIN, 100))
    done = ss.query(ss.intervene(net, {"b": "no"}), "c", interval=0.9)
    np.testing.assert_allclose(done.lower, ss.query(net, "c", {"b": "no"}, interval=0.9).lower)
    gappy = ss.fit(CHAIN, cases(CHAIN, 100, 0.2))
    with pytest.warns(ss.SepsetWarning, match="edited after it was fitted"):
        ss.query(ss.intervene(gappy, {"b": "no"}), "c", interval=0.9)


def test_marginals_agree_with_query_and_a_finding_has_no_doubt():
    net = ss.fit(MIXED, cases(MIXED, 200, 0.2))
    found = ss.marginals(net, {"y": 1.0}, interval=0.9)
    for name in "ax":
        np.testing.assert_allclose(
            found[name].upper, ss.query(net, name, {"y": 1}, interval=0.9).upper
        )
    assert (found["y"].lower, found["y"].upper) == (1, 1)
    seen = ss.marginals(net, {"a": "no"}, interval=0.9)["a"]
    assert [seen.lower.tolist(), seen.upper.tolist(), seen.rests_on] == [[0, 1], [0, 1], []]
    assert ss.query(net, "a").lower is None


def test_what_gives_no_interval_says_why():
    net = ss.fit(CHAIN, cases(CHAIN, 50))
    with pytest.raises(ss.InvalidArgument, match="no counts"):
        ss.query(CHAIN, "a", interval=0.9)
    with pytest.raises(ss.InvalidArgument, match="exact method"):
        ss.query(net, "a", interval=0.9, method="loopy")
    for wrong in (95, 0, True, "wide"):
        with pytest.raises(ss.InvalidArgument, match="interval"):
            ss.marginals(net, interval=wrong)
    unseen = ss.fit(CHAIN, cases(CHAIN, 50).filter(a="no"), prior=None)
    with pytest.warns(ss.SepsetWarning, match="Fit with a prior"):
        ss.query(unseen, "a", interval=0.9)


@pytest.mark.parametrize(
    ("field", "value"), [("counts", [1, 2, 3]), ("counts", [-1, 2]), ("gaps", "ff"), ("rows", "x")]
)
def test_damaged_counts_in_a_file_are_refused(field, value, tmp_path):
    ss.write(ss.fit(CHAIN, cases(CHAIN, 50)), path := tmp_path / "net.json")
    document = json.loads(path.read_text())
    document["nodes"][0]["support"][field] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ss.ParseError, match=r"counts|gaps|support"):
        ss.read(path)
