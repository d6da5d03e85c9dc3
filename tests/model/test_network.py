import pickle

import numpy as np
import pytest
from samples import BITS, chain, coin, copy_of

import sepset as ss


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ([0.5, 0.4], "sums to 0.9"),
        ([1.2, -0.2], "negative"),
        ([np.nan, 1], "NaN"),
        ([np.inf, 1], "infinite"),
        ([0, 0], "sums to 0"),
    ],
)
def test_a_bad_row_is_named(row, fault):
    with pytest.raises(ss.InvalidModel, match=f"'B', the row for A=1 .*{fault}"):
        ss.Node("B", BITS, ["A"], {"0": [0.5, 0.5], "1": row})
    with pytest.raises(ss.InvalidModel, match=rf"'B', row \[1\] .*{fault}"):
        ss.Node("B", BITS, ["A"], [[0.5, 0.5], row])


def test_a_cycle_is_named():
    nodes = [copy_of("A", "C"), copy_of("B", "A"), copy_of("C", "B"), copy_of("0", "C")]
    with pytest.raises(ss.InvalidModel, match="cycle: C -> A -> B -> C"):
        ss.Network(nodes)
    with pytest.raises(ss.InvalidModel, match="cycle: A -> A"):
        ss.DAG([("A", "A")])


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: ss.Node("A", [], table=[]), "at least one state"),
        (lambda: ss.Node("A", "ab", table=[0.5, 0.5]), "must be a list"),
        (lambda: ss.Node("A", [1, "1"], table=[0.5, 0.5]), "state '1' more than once"),
        (lambda: ss.Node("A", BITS), "needs a table"),
        (lambda: ss.Node("A", BITS, table=[0.2, 0.3, 0.5]), "has shape"),
        (lambda: ss.Node("A", BITS, table=["x", "y"]), "real numbers"),
        (lambda: ss.Node("A", BITS, ["B"], [[1, 0], [1]]), "equal length"),
        (lambda: ss.Node("A", BITS, ["B", "C"], {"0": [1, 0]}), "one state of each parent"),
        (lambda: ss.Network([coin("A"), coin("A")]), "Two nodes"),
        (lambda: ss.Network([coin("rain"), copy_of("B", "rian")]), "Did you mean 'rain'"),
        (
            lambda: ss.Network([coin("A"), ss.Node("B", BITS, ["A"], [[1, 0]])]),
            r"call for \(2, 2\)",
        ),
        (lambda: ss.Network([coin("A"), ss.Node("B", BITS, ["A"], {0: [1, 0]})]), "lacks .* A=1"),
        (lambda: ss.Network([coin("A"), ss.Node("B", BITS, ["A"], {2: [1, 0]})]), "2 is no state"),
        (
            lambda: ss.Network([coin("A"), ss.Node("B", BITS, "A", {0: [1, 0], "0": [0, 1]})]),
            "twice",
        ),
        (lambda: chain(2).without("x0"), "parent of 'x1'"),
        (lambda: chain(2).rename({"x0": "x1"}), "Two nodes"),
    ],
)
def test_an_invalid_model_cannot_be_built(build, complaint):
    with pytest.raises(ss.InvalidModel, match=complaint):
        build()


def test_labelled_rows_are_placed_by_their_labels():
    rows = {("1", "0"): [0.4, 0.6], ("0", "1"): [0.7, 0.3], (1, 1): [0.2, 0.8], (0, 0): [0.9, 0.1]}
    net = ss.Network([ss.Node("C", BITS, ["Z", "A"], rows), coin("A"), coin("Z")])
    assert net["C"].table[..., 0].tolist() == [[0.9, 0.7], [0.4, 0.2]]
    assert net.names == ("C", "A", "Z")


def test_rows_near_one_are_normalised_and_stay_so():
    with pytest.warns(ss.SepsetWarning, match="sums to 0.99"):
        assert ss.Node("A", range(3), table=[0.33] * 3).table.sum() == pytest.approx(1, abs=1e-15)
    for seed in range(50):
        rows = np.random.default_rng(seed).dirichlet(np.ones(seed + 2), 20) * (1 + 5e-5)
        once = ss.Node("A", range(seed + 2), ["B"], rows)
        assert ss.Node("A", once.states, ["B"], once.table).table.tobytes() == once.table.tobytes()


def test_a_network_cannot_be_changed():
    numbers = np.array([0.5, 0.5])
    net = ss.Network([ss.Node("A", BITS, table=numbers)], {"tags": ["x"]})
    numbers[0] = 9
    net.metadata["tags"].append("y")
    assert (net["A"].table[0], net.metadata["tags"]) == (0.5, ["x"])
    with pytest.raises(ValueError, match="read-only"):
        pickle.loads(pickle.dumps(net))["A"].table[0] = 1
    with pytest.raises(AttributeError):
        net["A"].states = ("a", "b")


def test_equality_ignores_node_order_and_metadata():
    net = ss.example("car")
    twin = ss.Network(reversed(list(net.values())))
    assert (twin, hash(twin), twin.dag) == (net, hash(net), net.dag)
    assert pickle.loads(pickle.dumps(net)) == net
    assert net.with_nodes(ss.Node("Starter", ["ok", "faulty"], table=[0.9, 0.1])) != net


def test_edits_give_new_networks():
    net = chain(3)
    assert net.without("x2") == chain(2)
    assert chain(2).with_nodes(net["x2"]) == net
    assert net.rename({"x0": "x2", "x2": "x0"}).dag.arcs == (("x2", "x1"), ("x1", "x0"))


def test_a_network_is_a_mapping():
    net = chain(2)
    assert (len(net), list(net), "x0" in net, net.get("y")) == (2, ["x0", "x1"], True, None)
    assert net.dag.children("x0") == ("x1",)


@pytest.mark.parametrize(
    ("states", "value", "meant"),
    [
        (["true", "false"], False, "false"),
        (["0", "1"], 1.0, "1"),
        (["0.5", "1.0"], np.int8(1), "1.0"),
        (["01", "1"], 1.0, "1"),
        (["01", "1"], "01", "01"),
        (["Low", "low"], "low", "low"),
        (["very high", "é"], " E\u0301 ", "é"),
        (["9007199254740992", "9007199254740993"], "9007199254740993.0", "9007199254740993"),
    ],
)
def test_how_values_match_states(states, value, meant):
    net = ss.Network([ss.Node("A", states, table=[0.5, 0.5])])
    assert ss.query(net, "A", {" a": value})[meant] == 1


@pytest.mark.parametrize(
    ("states", "value"), [(["Low", "low"], "LOW"), (["1_0", "x"], 10), (BITS, True)]
)
def test_what_matches_no_single_state(states, value):
    with pytest.raises(ss.UnknownName):
        ss.marginals(ss.Network([ss.Node("A", states, table=[0.5, 0.5])]), {"A": value})
