"""The explorer's actions, without a browser."""

import numpy as np
import pytest

import sepset as ss
from sepset.explorer import actions, questions
from sepset.explorer.document import Document
from sepset.explorer.scene import Scene

CAUSES = [
    ss.Node("a", ["x", "y", "z"], table=[0.2, 0.3, 0.5]),
    ss.Node("b", ["x", "y"], table=[0.4, 0.6]),
]
FORMS = {
    "table": np.random.default_rng(0).dirichlet([1, 1], (3, 2)),
    "noisy-or": ss.NoisyOr({("a", "x"): 0.8, ("a", "z"): 0.1, ("b", "y"): 0.5}, on="yes", leak=0.1),
    "noisy-max": ss.NoisyMax({("a", "z"): [0.7, 0.3], ("b", "y"): [0.4, 0.6]}, order=["no", "yes"]),
    "logistic": ss.Logistic({("a", "x"): 2.0, ("b", "y"): -1.0}, on="yes", bias=0.3),
}


@pytest.fixture(params=FORMS)
def scene(request):
    effect = ss.Node("c", ["yes", "no"], ["a", "b"], FORMS[request.param])
    return Scene(Document.opened(ss.Network([*CAUSES, effect]), "test"))


def test_a_new_arc_or_a_new_name_changes_no_belief(scene):
    after = actions.add_arc(actions.add_node(scene, 0, 0), "Node4", "c")
    after = actions.add_state(actions.add_arc(after, "a", "b"), "a")
    after = actions.rename_state(actions.rename_node(after, "a", "first"), "first", 0, "w")
    after = actions.rename_state(after, "c", 0, "on")
    assert ss.query(after.net, "c", {"first": "w"})["on"] == pytest.approx(
        ss.query(scene.net, "c", {"a": "x"})["yes"]
    )
    assert type(after.net["c"].local) is type(scene.net["c"].local)


def test_deleting_a_state_keeps_the_other_rows_and_findings(scene):
    after = actions.delete_state(actions.toggle(scene, "a", 2, "observed"), "a", 0)
    np.testing.assert_allclose(after.net["a"].table, [0.375, 0.625])
    np.testing.assert_allclose(after.net["c"].table, scene.net["c"].table[1:])
    assert after.states_of("observed") == {"a": "z"}
    assert not actions.delete_state(after, "a", 1).findings
    weighed = actions.delete_state(actions.weigh(scene, "a", [1, 2, 4]), "a", 1)
    assert weighed.findings["a"].weights == (0.25, 1)
    assert not actions.delete_state(actions.weigh(scene, "b", [1, 0]), "b", 0).findings


def test_deleting_a_parent(scene):
    after, table = (
        actions.delete_node(actions.toggle(scene, "b", 0, "do"), "b"),
        scene.net["c"].table,
    )
    is_dense = isinstance(scene.net["c"].local, np.ndarray)
    np.testing.assert_allclose(
        after.net["c"].table, table.mean(axis=1) if is_dense else table[:, 0]
    )
    assert not after.findings


def test_a_grid_gives_back_the_same_node_and_takes_new_numbers(scene):
    rows = [(row["index"], row["values"]) for row in questions.table(scene, "c", 0)["rows"]]
    assert actions.set_rows(scene, "c", rows) is scene
    values = [0.25, 0.75][: len(rows[2][1])]
    after = actions.set_rows(scene, "c", [(2, values)])
    assert questions.table(after, "c", 0)["rows"][2]["values"] == values
    assert not np.allclose(after.net["c"].table, scene.net["c"].table)


def test_a_long_table_comes_in_pages():
    parents = [ss.Node(f"p{i}", ["x", "y"], table=[0.5, 0.5]) for i in range(8)]
    table = np.random.default_rng(0).dirichlet([1, 1], [2] * 8)
    net = ss.Network([*parents, ss.Node("c", ["x", "y"], [p.name for p in parents], table)])
    scene = Scene(Document.opened(net, "test"))
    pages = range(questions.table(scene, "c", 0)["pages"])
    rows = [row for page in pages for row in questions.table(scene, "c", page)["rows"]]
    assert len(pages) > 1
    assert [row["values"] for row in rows] == table.reshape(-1, 2).tolist()
    assert rows[130]["labels"] == tuple("yxxxxxyx")


def test_soft_evidence_opens_a_common_effect_and_do_cuts_it(scene):
    assert questions.trail(scene, "a", "b")["separated"]
    assert questions.trail(actions.weigh(scene, "c", [1, 2]), "a", "b")["trail"] == ["a", "c", "b"]
    assert questions.trail(actions.toggle(scene, "c", 0, "do"), "a", "b")["trail"] == []


def test_a_conflict_names_the_do_that_it_needs():
    scene = actions.toggle(actions.fresh("asia"), "either", 1, "observed")
    for name in ("smoke", "tub"):
        scene = actions.toggle(scene, name, 0, "do")
    assert questions.beliefs(scene)["conflict"] == ["either", "tub"]
