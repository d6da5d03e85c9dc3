"""Continuous variables in the explorer, without a browser."""

from pathlib import Path

import numpy as np
import pytest
from explorer_calls import BIRDS, Desk, N

import sepset as ss
from sepset.explorer.consent import NeedsConsent
from sepset.explorer.continuous.densities import summaries
from sepset.explorer.learning_plans import LearningPlan

BREEDS = ss.Node("breeds", ["yes", "no"], table=ss.Softmax({"yes": (-8, {"mass": 0.002})}))


def test_cards_have_the_librarys_answers_under_observing_and_setting():
    desk = Desk(BIRDS, {"dive": 90})
    desk.do("enter_number", name="flipper", text="200,5", kind="do")
    found, forced = desk.ask("beliefs"), ss.intervene(BIRDS, {"flipper": 200.5})
    expected, details = ss.marginals(forced, {"dive": 90}), dict(found["details"])
    assert dict(found["marginals"])["species"] == pytest.approx(expected["species"].probabilities)
    assert details["flipper"] == {"mean": 200.5, "sd": 0}
    assert details["mass"]["mean"] == pytest.approx(expected["mass"].mean)
    assert found["logEvidence"] == pytest.approx(ss.log_evidence(forced, {"dive": 90}))
    assert desk.workspace.given == {"dive": 90}
    assert "do(flipper = 200.5)" in desk.picture()
    assert desk.ask("trail", a="sex", b="dive")["separated"]
    assert desk.ask("information", target="mass")[0]["name"] == "sex"
    desk.do("enter_number", name="dive", text=" ", kind="observed")
    assert desk.workspace.given == {}


@pytest.mark.parametrize("transform", [None, ss.Asinh(3)])
@pytest.mark.parametrize(
    "normals",
    [
        [(0, 1), (0, 1)],
        [(0, 1), (5, 0.01)],
        [(1, 0), (2, 0)],
        [(1, 0), (3, 1)],
        [(0, 1e-6), (0, 4)],
    ],
)
def test_the_interval_and_the_density_are_the_mixtures(normals, transform):
    node = ss.GaussianNode(
        "x", ["a"], {"p": N(*normals[0]), "q": N(*normals[1])}, transform=transform
    )
    belief = ss.query(ss.Network([ss.Node("a", ["p", "q"], table=[0.97, 0.03]), node]), "x")
    other = BIRDS["dive"], ss.query(BIRDS, "dive")
    [_, found], (low, high) = summaries([other, (node, belief)]), belief.quantile([0.025, 0.975])
    assert [found["low"], found["high"]] == pytest.approx([low, high], abs=1e-4 * (high - low))
    masses = np.diff(belief.cdf(np.linspace(*found["ends"], len(found["heights"]) + 1)))
    assert found["heights"] == pytest.approx(masses / masses.max(), abs=0.006)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,000", "comma in 1,000 is ambiguous. Write 1000 or 1."),
        ("-12,500", "Write 12500 or 12.5."),
        ("1,000.5", "nothing between its thousands"),
        ("1 000", "nothing between its thousands"),
        ("25%", "without the %"),
        ("heavy", "is no number"),
        ("1e200", "below 1e"),
    ],
)
def test_a_number_that_cannot_be_read_is_refused_with_the_cause(text, cause):
    with pytest.raises(ss.InvalidArgument, match=cause):
        Desk(BIRDS).do("enter_number", name="mass", text=text, kind="observed")


def test_an_ambiguous_comma_is_named_wherever_numbers_are_typed():
    desk = Desk(BIRDS)
    assert "ambiguous" in desk.type("sex", 0, 0, "1,000")
    with pytest.raises(ss.InvalidArgument, match="ambiguous"):
        desk.do("weigh", name="sex", weights=["1,000", "1"])
    (path := Path("a.csv")).write_text("a\n1\n2\n", encoding="utf-8")
    plan = LearningPlan("learn", columns=[("a", "edges", "1,500; 2000")])
    assert "ambiguous" in plan.preview(path, BIRDS)["problem"]
    assert not desk.type("mass", 0, 2, "0,125")


def test_a_binned_node_takes_a_number():
    bins = ss.Bins([18, 65])
    desk = Desk(ss.Network([ss.Node("age", bins.labels, table=[0.2, 0.6, 0.2], bins=bins)]))
    [(_, finding)] = desk.do("enter_number", name="age", text="65", kind="observed")["findings"]
    assert (finding["state"], finding["value"]) == (2, 65)
    assert desk.workspace.given == {"age": "[65, inf)"}
    assert not desk.do("toggle", name="age", state=2, kind="observed")["findings"]
    with pytest.raises(ss.InvalidArgument, match="has no bins"):
        Desk(BIRDS).do("enter_number", name="sex", text="1", kind="observed")


def test_only_what_lies_below_an_open_softmax_is_sampled():
    net = BIRDS.with_nodes(BREEDS)
    desk, points = Desk(net), np.linspace(1000, 8000, 2001)
    joint = ss.query(BIRDS, "mass").pdf(points) / (1 + np.exp(8 - 0.002 * points))
    found = desk.ask("beliefs")
    assert (found["sampled"], found["remarks"][0][0]) == (["breeds"], "≈")
    assert dict(found["marginals"])["breeds"][0] == pytest.approx(joint.sum() * 3.5, abs=0.015)
    desk.do("toggle", name="breeds", state=0, kind="observed")
    found = desk.ask("beliefs")
    assert (len(found["sampled"]), found["logEvidence"]) == (6, None)
    assert dict(found["details"])["mass"]["mean"] == pytest.approx(
        points @ joint / joint.sum(), 0.01
    )
    desk.do("enter_number", name="mass", text="4000", kind="observed")
    assert not desk.ask("beliefs")["sampled"]


def test_a_number_that_cannot_be_is_a_conflict():
    net = ss.Network(
        [ss.GaussianNode("x", table=N(0, 1)), ss.GaussianNode("y", table=N(0, 0, {"x": 2}))]
    )
    desk = Desk(net, {"y": 3})
    desk.do("enter_number", name="x", text="1", kind="do")
    assert "do(x = 1) cannot hold together" in desk.ask("beliefs")["problem"]


def test_a_mixed_network_is_built_from_nothing():
    desk = Desk()
    for role in ("chance", "number", "number", "chance"):
        desk.do("add_node", x=0, y=0, role=role)
    desk.type("Node4", 0, 0, "0.2"), desk.type("Node4", 0, 1, "0.8")
    for parent, child in [("Node1", "Number3"), ("Number2", "Number3"), ("Number3", "Node4")]:
        desk.do("add_arc", parent=parent, child=child)
    assert ss.query(desk.net, "Node4", {"Number3": 7})["yes"] == pytest.approx(0.2)
    assert desk.type("Number3", 1, 1, "-2") == "An sd cannot be negative."
    desk.do("move_parent", parent="Number2", child="Number3", by=-1)
    desk.do("rename_node", name="Number2", to="x")
    assert desk.type("Number3", 1, 2, "3")  # the draft has stayed with its row
    assert not desk.type("Number3", 1, 1, "2")
    assert not desk.type("Node4", 1, 0, "-1.5")
    assert desk.net["Number3"].table == {"yes": N(0, 1), "no": N(0, 2, {"x": 3})}
    assert desk.net["Node4"].local.scores["yes"] == (pytest.approx(np.log(0.25)), {"Number3": -1.5})
    assert desk.saved("built.json") == desk.net


def test_a_softmax_of_numbers_alone_has_no_column_of_states():
    desk = Desk(BIRDS.with_nodes(BREEDS))
    grid = desk.ask("table", name="breeds", page=0)
    assert [*grid["headings"], *(row["labels"] for row in grid["rows"])] == [
        "term",
        ["bias"],
        ["mass"],
    ]
    assert not desk.type("breeds", 1, 0, "0.5")
    assert desk.net["breeds"].local.scores["yes"] == (-8, {"mass": 0.5})


def test_learned_forms_are_edited_as_they_are_and_a_table_is_given_up_only_on_request():
    desk = Desk(BIRDS)
    grid = desk.ask("table", name="flipper", page=0)
    assert [row["labels"][0] for row in grid["rows"]] == [
        "mean",
        "sd",
        *["sex"] * 2,
        *["species"] * 2,
    ]
    assert "asinh(dive / 20)" in desk.ask("table", name="dive", page=0)["meaning"]
    assert desk.saved("same.json") == BIRDS
    assert desk.type("flipper", 1, 0, "-1") == "An sd cannot be negative."
    desk.type("flipper", 3, 0, "-7"), desk.type("dive", 0, 0, "1")
    assert desk.net["flipper"].table == N(188, 5, {("sex", "male"): -7, ("species", "Gentoo"): 26})
    assert desk.net["dive"].transform == ss.Asinh(20)

    desk = Desk(ss.example("burglary").with_nodes(ss.GaussianNode("x", table=N(0, 1))))
    with pytest.raises(NeedsConsent, match="can only come near"):
        desk.do("add_arc", parent="x", child="Alarm")
    desk.do("add_arc", confirmed=True, parent="x", child="Alarm")
    assert isinstance(desk.net["Alarm"].local, ss.Softmax)


def test_learning_keeps_numbers_as_numbers():
    cases = ss.sample(BIRDS, 200, seed=1)
    cases.with_columns(eggs=cases["mass"] // 2000).write_csv(path := Path("birds.csv"))
    plan = LearningPlan(
        "learn", numbers=True, columns=[("dive", "bins", "3"), ("eggs", "number", "")]
    )
    described = [each["description"][:6] for each in plan.preview(path, BIRDS)["columns"]]
    assert described == ["2 stat", "2 stat", "A numb", "A numb", "3 bins", "A numb"]
    expected = ss.learn(path, continuous=["flipper", "mass", "eggs"], bins={"dive": 3})
    assert plan.run(path, BIRDS, False) == expected


def test_saving_the_graph_alone_leaves_the_work_unsaved():
    desk = Desk(BIRDS)
    desk.do("retitle_node", name="mass", to="Mass")
    with pytest.warns(ss.SepsetWarning) as told:
        assert set(desk.saved("birds.dagitty").arcs) == set(BIRDS.dag.arcs)
    assert "no place for states or tables" in str(told[-1].message)
    assert desk.workspace.unsaved
