"""Building and editing Gaussian and softmax nodes."""

import pickle

import mixed_oracle as oracle
import numpy as np
import pytest
from samples import coin

import sepset as ss

X = ss.GaussianNode("x", table=ss.Normal(1, 2))
BY_COIN = {"0": ss.Normal(0, 1), "1": ss.Normal(1, 1)}


def every_form():
    terms = {"x": 0.5, ("a", "1"): 2, ("b", "0"): -1}
    return ss.Network([
        coin("a", 0.3), coin("b"), X.replace(transform=ss.Asinh(2)),
        ss.GaussianNode("y", ["x", "a"], {0: ss.Normal(0, 1, {"X": 1}), 1: ss.Normal(2, 3)}),
        ss.GaussianNode("z", table=ss.Normal(1, 2, terms)),
        ss.Node("s", ["no", "yes"], table=ss.Softmax({"YES": (1, terms)})),
    ])  # fmt: skip


def moments(net, name, given=None):
    found = ss.query(net, name, given)
    return [found.mean, found.sd]


def test_labels_are_matched_and_forms_come_back():
    net = every_form()
    assert (net.continuous, net["z"].parents) == (("x", "y", "z"), ("x", "a", "b"))
    assert net["y"].table == {"0": ss.Normal(0, 1, {"x": 1}), "1": ss.Normal(2, 3)}
    assert [node.n_parameters for node in net.values()] == [1, 1, 2, 6, 5, 4]
    assert moments(net, "z", {"x": 0, "a": 1, "b": 0}) == [2, 2]
    assert not isinstance(net["x"], ss.Node)
    assert pickle.loads(pickle.dumps(net)) == net
    for name in net.continuous:
        assert net.with_table(name, net[name].to_frame().reverse()) == net
        assert net.with_table(name, net[name].table) == net
    renamed = net.rename({"x": "w", "a": "c"}).rename_states("c", {"1": "on"})
    assert (
        renamed["z"].table.weights["c", "on"] == renamed["s"].local.scores["yes"][1]["c", "on"] == 2
    )
    assert renamed.rename_states("c", {"on": "1"}).rename({"w": "x", "c": "a"}) == net


def test_a_softmax_of_numbers_lists_its_scores():
    frame = every_form()["s"].to_frame()
    assert frame.columns == ["term", "state", "no", "yes"]
    assert frame.rows() == [
        ("bias", "", 0, 1), ("x", "", 0, 0.5), ("a", "0", 0, 0), ("a", "1", 0, 2),
        ("b", "0", 0, -1), ("b", "1", 0, 0),
    ]  # fmt: skip
    with pytest.raises(ss.InvalidModel):  # rather than take scores for probabilities
        every_form().with_table("s", frame)
    school = ss.Node("school", ["state", "private"], table=ss.Softmax({"state": (1, {"x": 2})}))
    columns = ss.Network([X, school])["school"].to_frame().columns
    assert columns == ["term", "state_", "state", "private"]


def test_rows_and_states_are_edited():
    net = (
        every_form()
        .with_rows("y", {"1": ss.Normal(5, 1, {"x": 2})})
        .with_rows("z", {"sd": 9, ("a", 0): 1})
    )
    assert net["y"].table["1"].weights == {"x": 2}
    assert moments(net, "z", {"x": 0, "a": 0, "b": 1}) == [2, 9]
    assert net.with_rows("s", {"x": {"yes": 4}})["s"].local.scores["yes"][1]["x"] == 4
    turned, given = (
        net.with_states("a", ["new", "1", "0"]),
        {"x": 1.0, "y": 2.0, "z": 0.5, "s": "no"},
    )
    assert ss.log_evidence(turned, given) == pytest.approx(ss.log_evidence(net, given))


@pytest.mark.parametrize("seed", range(20))
def test_arcs_come_and_go(seed):
    net = oracle.random_network(seed, 6)
    order, given = net.dag.topological_order, oracle.random_case(net, np.random.default_rng(seed))
    for child in net.continuous:
        for parent in order[: order.index(child)][:3]:
            if parent in net[child].parents:
                assert moments(net.without_arc(parent, child), child) == pytest.approx(
                    moments(net, child)
                )
            else:
                edited = net.with_arc(parent, child)
                assert ss.log_evidence(edited, given) == pytest.approx(ss.log_evidence(net, given))
                assert edited.without_arc(parent, child) == net


def test_an_additive_node_and_a_softmax_lose_a_parent():
    net = every_form()
    for parent in "xa":
        assert moments(net.without_arc(parent, "z"), "z") == pytest.approx(moments(net, "z"))
    with pytest.warns(ss.SepsetWarning, match="may have moved"):
        bare = net.without_arc("x", "s")
    assert bare["s"].table[0, 1, 1] == pytest.approx(1 / (1 + np.exp(-1.5)))


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: ss.Normal(0, -1), "cannot be negative"),
        (lambda: ss.Normal(float("nan"), 1), "finite number"),
        (lambda: ss.Normal(0, 1, [1]), "mapping"),
        (lambda: ss.Asinh(0), "above 0"),
        (lambda: ss.GaussianNode("y", table=[0.5, 0.5]), "must be a Normal"),
        (lambda: ss.Node("y", ["a"], table=ss.Normal(0, 1)), "use a GaussianNode"),
        (lambda: [X, ss.Node("y", ["a"], ["x"], [[1]])], "needs a Softmax"),
        (lambda: [coin("a"), ss.GaussianNode("y", ["a"], ss.Normal(0, 1))], "1 discrete parent"),
        (lambda: [coin("a"), ss.GaussianNode("y", ["a"], {"0": ss.Normal(0, 1)})], "lacks the row"),
        (lambda: [coin("a"), ss.GaussianNode("y", table=ss.Normal(0, 1, {"a": 1}))], "discrete"),
        (lambda: [X, ss.GaussianNode("y", ["x"], BY_COIN)], "takes one Normal"),
        (lambda: [X, ss.GaussianNode("y", ["x"], ss.Normal(0, 1, {"xx": 1}))], "Did you mean 'x'"),
        (lambda: [X, ss.Node("y", ["a"], table=ss.Softmax({"c": (0, {})}))], "no state"),
        (
            lambda: [X, ss.Node("y", ["a"], table=ss.Softmax({"a": (0, {("x", 1): 1})}))],
            "continuous",
        ),
        (lambda: ss.Softmax({"a": 1}), r"\(bias, "),
        (lambda: ss.Network([X, coin("a")]).with_arc("x", "a"), "needs a Softmax"),
        (lambda: ss.Network([X]).with_states("x", ["a"]), "has no states"),
        (lambda: every_form().with_rows("y", {"0": [0, -1, 0]}), "a=0 needs finite numbers"),
        (lambda: every_form()["s"].table, "no table of probabilities"),
    ],
)
def test_a_wrong_node_is_refused_with_its_cause(build, complaint):
    with pytest.raises(ss.InvalidModel, match=complaint):
        ss.Network(build())
