"""Dynamic networks in the explorer, without a browser. The unrolled network is the oracle."""

from pathlib import Path

import numpy as np
import pytest
from explorer_calls import TANK, Desk

import sepset as ss
from sepset.explorer.learning_plans import LearningPlan

WEATHER = ss.example("weather")
VISITS = b"""town,day,umbrella,climate
B,2024-03-04,NO,
A,2024-03-01,yes,dry
B,2024-03-01,yes,wet
B,2024-03-02,,
"""


def series(desk, name):
    return np.array(dict(desk.ask("beliefs")["series"])[name])


def test_smoothing_filtering_and_do():
    desk = Desk(WEATHER, {"umbrella": "yes", "ground[11]": "dry", "climate": "wet"})
    desk.do("toggle_at", name="umbrella", state=1, kind="observed", step=3)
    given = {"umbrella[0]": "yes", "umbrella[3]": "no", "ground[11]": "dry", "climate": "wet"}
    assert desk.workspace.given == given
    net = WEATHER.unroll(12)
    assert series(desk, "rain")[2] == pytest.approx(ss.query(net, "rain[2]", given).probabilities)
    assert desk.ask("beliefs")["logEvidence"] == pytest.approx(ss.log_evidence(net, given))
    desk.do("set_filtering", filtering=True)
    so_far = {"umbrella[0]": "yes", "climate": "wet"}
    assert series(desk, "rain")[2] == pytest.approx(ss.query(net, "rain[2]", so_far).probabilities)
    with pytest.warns(ss.SepsetWarning, match="later findings on 'ground' are gone"):
        desk.do("set_steps", steps=4)
    desk.do("toggle_at", name="umbrella", state=1, kind="observed", step=3)
    assert desk.workspace.given == so_far
    desk.do("toggle_at", name="rain", state=1, kind="do", step=2)
    assert series(desk, "rain").tolist() == [[0, 1]] * 4
    assert "do(rain = no)" in desk.picture()


def test_a_network_that_is_wider_than_long_has_the_same_answers():
    desk = Desk(WEATHER, {"umbrella[1]": "yes", "climate": "dry"})
    desk.do("set_steps", steps=3)
    expected = ss.posteriors(WEATHER, {"umbrella": [None, "yes", None], "climate": ["dry"] * 3})
    for name in WEATHER:
        np.testing.assert_allclose(series(desk, name), expected[name])
    assert desk.ask("beliefs")["logEvidence"] == pytest.approx(expected.log_evidence.sum())


def test_numbers_over_time():
    desk = Desk(TANK, {"gauge[0]": 48})
    desk.do("enter_number_at", name="gauge", text="52.5", kind="observed", step=4)
    level = ss.query(TANK.unroll(10), "level[2]", {"gauge[0]": 48, "gauge[4]": 52.5})
    assert series(desk, "level")[2] == pytest.approx([level.mean, level.sd])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"rain[1000]": "yes"}, "1,000 steps"),
        ({"rain": "yes", "rain[0]": "no"}, "twice"),
        ({"rian[2]": "yes"}, "Did you mean 'rain'"),
        ({"rain[2]": "perhaps"}, "state of 'rain'"),
    ],
)
def test_wrong_findings_are_refused(given, cause):
    with pytest.raises(ss.SepsetError, match=cause):
        Desk(WEATHER, given)


def test_an_impossible_sequence_names_its_step():
    stuck = WEATHER.with_nodes(ss.Node("rain", ["yes", "no"], [ss.past("rain")], np.eye(2)))
    found = Desk(stuck, {"rain[1]": "yes", "rain[4]": "no", "ground[2]": "dry"}).ask("beliefs")
    assert ("from step 4 on" in found["problem"], found["conflict"]) == (True, ["rain"])


def read_with(missing=(), file=None, **columns):
    """The page's choices about a table, where each keyword is a column's purpose."""
    decided = [[name, purpose, ""] for purpose, name in columns.items()]
    return {"missing": missing, "file": file or {}, "columns": decided}


def test_a_sequence_is_loaded_with_its_skipped_days_in_any_order():
    desk = Desk(WEATHER, {"ground[7]": "dry"})
    desk.do("hold_table", name="visits.csv", content=VISITS)
    assert desk.ask("sequences", reading=read_with(sequence="town"))["keys"] == [["B", 3], ["A", 1]]
    view = desk.do("load_sequence", reading=read_with(sequence="town", time="day"), key="B")
    assert desk.workspace.given == {"climate": "wet", "umbrella[0]": "yes", "umbrella[3]": "no"}
    assert view["timeline"]["labels"] == ["2024-03-01", "2024-03-02", "", "2024-03-04"]
    with pytest.raises(ss.DataError, match=r"visits\.csv, row 3.* several values"):
        desk.do("load_sequence", reading=read_with(time="day"), key=None)
    assert desk.do("undo")["timeline"]["steps"] == 10

    desk = Desk(TANK)
    desk.do("hold_table", name="tank.csv", content=b"gauge;note\n0,1;a\nlost;b\n-3e7;c\n")
    with pytest.warns(ss.SepsetWarning, match="matching no variable: 'note'"):
        desk.do("load_sequence", reading=read_with(["lost"]), key=None)
    assert desk.workspace.given == {"gauge[0]": 0.1, "gauge[2]": -3e7}

    desk.do("hold_table", name="tank.csv", content=b"gauge;level\n1,250;\n")
    for mark, number in ((",", 1.25), (".", 1250)):
        desk.do("load_sequence", reading=read_with(file={"decimal": mark}), key=None)
        assert desk.workspace.given == {"gauge[0]": number}
    desk.do("hold_table", name="other.csv", content=b"a,b\n1,2\n")
    with pytest.raises(ss.DataError, match=r"the variables are 'gauge', 'level'\."):
        desk.do("load_sequence", reading=read_with(), key=None)


def test_edits_reach_every_lag_and_keep_beliefs_findings_and_drafts():
    desk = Desk(WEATHER, {"rain[2]": "yes", "ground[3]": "dry"})
    before = series(desk, "umbrella")
    assert desk.type("rain", 0, 0, "0.9", step=0)
    assert desk.type("rain", 3, 1, "?")
    desk.do("add_arc", parent="rain", child="umbrella", lag=2)
    desk.do("add_arc", parent="umbrella", child="ground")
    desk.do("move_parent", parent="rain", child="umbrella", by=-1, lag=2)
    desk.do("move_state", name="rain", state=0, by=1)
    desk.do("rename_state", name="rain", state=1, to="pours")
    desk.do("add_state", name="ground")
    desk.do("retitle_node", name="rain", to="Rain")
    arcs = desk.do("rename_node", name="rain", to="sky")["network"]["arcs"]
    assert {(a["parent"], a["child"], a["lag"]) for a in arcs if a["lag"]} == {
        ("sky", "sky", 1), ("sky", "umbrella", 2), ("ground", "ground", 1)
    }  # fmt: skip
    assert desk.workspace.given == {"sky[2]": "pours", "ground[3]": "dry"}
    np.testing.assert_allclose(series(desk, "umbrella"), before)
    assert desk.ask("table", name="umbrella", page=0)["headings"] == ["Rain (t−2)", "Rain"]
    assert not desk.type("sky", 0, 0, "0.1", step=0)
    assert desk.net.node("sky", 0).table[0].tolist() == [0.1, 0.9]
    assert desk.ask("table", name="sky", page=0)["rows"][2]["draft"]["texts"] == ["?", None]
    assert desk.saved("edited.json") == desk.net


def test_deleting_a_lagged_arc_keeps_the_belief_at_its_first_step():
    desk = Desk(WEATHER)
    before = series(desk, "ground")[1]
    with pytest.warns(ss.SepsetWarning, match="first steps of 'ground'"):
        desk.do("delete_arc", parent="ground", child="ground", lag=1)
    assert series(desk, "ground")[1] == pytest.approx(before)
    desk.do("delete_node", name="rain")
    assert (desk.net.names, desk.net.lags) == (("climate", "umbrella", "ground"), 0)


def test_a_network_is_given_steps():
    desk = Desk(ss.example("flu"), {"Nose": "yes", "Allergy": "no"})
    desk.do("make_dynamic")
    with pytest.warns(ss.SepsetWarning, match="'Allergy' has no place"):
        desk.do("set_static", name="Allergy", static=True)
    desk.do("add_arc", parent="Flu", child="Flu", lag=1)
    assert (desk.net.static, desk.net.lags, desk.workspace.given) == (
        ("Allergy",),
        1,
        {"Nose[0]": "yes"},
    )
    with pytest.raises(ss.InvalidModel, match="cannot hold a decision"):
        desk.do("add_node", x=0, y=0, role="decision")


def test_learning_and_fitting_with_lags():
    ss.sample(WEATHER, 30, seed=1, steps=6).write_csv(path := Path("days.csv"))
    columns = [("sequence", "sequence", ""), ("time", "time", "")]
    how = {"sequence": "sequence", "time": "time"}
    assert not LearningPlan("learn", columns=columns).preview(path, WEATHER)["problem"]
    assert LearningPlan("learn", columns=columns, lags=2).run(path, WEATHER, False) == ss.learn(
        path, lags=2, **how
    )
    assert LearningPlan("fit", columns=columns).run(path, WEATHER, False) == ss.fit(
        WEATHER, path, **how
    )
