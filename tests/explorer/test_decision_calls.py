"""Influence diagrams in the explorer, without a browser."""

from math import inf

import pytest
from explorer_calls import Desk, N

import sepset as ss
from sepset.explorer.wording import for_page

OIL = ss.example("oil")


def test_the_cards_and_the_panel_have_raiffas_figures():
    desk = Desk(OIL)
    found = desk.ask("beliefs")
    details = dict(found["details"])
    assert details["Test"] == {"values": {"0": 22.5, "1": 20}, "best": [0], "waits": False}
    assert details["Drill"]["waits"]
    assert [details[name]["value"] for name in OIL.utilities] == pytest.approx([-10, 32.5])
    assert dict(found["marginals"])["Drill"] == pytest.approx([0.59, 0.41])
    strategy = desk.ask("strategy")
    assert {total: p for total, _, p in strategy["risk"]} == pytest.approx(
        {-80: 0.2, -10: 0.41, 40: 0.21, 190: 0.18}
    )
    rules = [
        (*row["situation"], row["choice"], row["value"]) for row in strategy["policies"][1]["rows"]
    ]
    assert rules[::2] == [
        ("yes", "closed", "yes", pytest.approx(77.5)),
        ("yes", "diffuse", "no", pytest.approx(-10)),
    ]
    assert desk.ask("worth_knowing", decision="Drill")["gains"] == [["Oil", 32.5]]


def test_findings_interventions_and_taken_decisions():
    desk = Desk(OIL, {"Seismic": "closed"})
    assert desk.ask("beliefs")["problem"].endswith("Click the option that was taken.")
    desk.do("toggle", name="Test", state=1, kind="do")
    assert desk.workspace.given == {"Seismic": "closed", "Test": "no"}
    assert sorted(desk.ask("beliefs")["conflict"]) == ["Seismic", "Test"]
    desk.do("retract", name="Seismic")
    desk.do("toggle", name="Oil", state=1, kind="do")
    found = desk.ask("beliefs")
    assert found["expectedUtility"] == 50
    assert dict(found["details"])["Test"]["values"] == {"0": 40, "1": 50}
    assert [policy["name"] for policy in desk.ask("strategy")["policies"]] == ["Drill"]
    assert "do(Oil = wet)" in desk.picture()
    desk.do("weigh", name="Oil", weights=[1, 2, 4])
    expected = ss.solve(OIL, {"Test": "no"}, likelihood={"Oil": [1, 2, 4]}).expected_utility
    assert desk.ask("beliefs")["expectedUtility"] == pytest.approx(expected)
    with pytest.raises(ss.InvalidArgument, match="is a utility"):
        Desk(OIL, {"Cost": 1})


def test_a_diagram_is_built_from_nothing_and_says_what_it_lacks():
    desk = Desk()
    for role in ("chance", "decision"):
        desk.do("add_node", x=0, y=0, role=role)
    assert "no utility yet" in desk.ask("beliefs")["remarks"][0]
    desk.do("add_node", x=0, y=0, role="utility")
    assert "No arc leads from 'Decision2'" in desk.ask("beliefs")["remarks"][0]
    for parent in ("Node1", "Decision2"):
        desk.do("add_arc", parent=parent, child="Utility3")
    assert "needs a number" in desk.type("Utility3", 0, 0, "lots")
    for row, text in enumerate(["70", "forbidden", "80", "100"]):
        assert not desk.type("Utility3", row, 0, text)
    assert desk.net["Utility3"].table.tolist() == [[70, -inf], [80, 100]]
    assert dict(desk.ask("beliefs")["details"])["Decision2"]["values"] == {"0": 75, "1": None}
    desk.do("add_arc", parent="Node1", child="Decision2")
    desk.do("add_state", name="Decision2")
    desk.do("rename_state", name="Decision2", state=2, to="wait")
    assert desk.ask("beliefs")["expectedUtility"] == 85
    assert desk.saved("built.json") == desk.net
    for name in ("Utility3", "Decision2"):
        desk.do("delete_node", name=name)
    assert type(desk.net) is ss.Network
    assert desk.do("undo")["network"]["kind"] == "diagram"


def test_an_open_order_and_an_unknown_number_name_the_way_forward():
    coin = ss.Node("coin", ["h", "t"], table=[0.5, 0.5])
    guesses = [ss.Decision("a", ["h", "t"], ["coin"]), ss.Decision("b", ["h", "t"])]
    desk = Desk(
        ss.InfluenceDiagram([coin, *guesses, ss.Utility("u", ["coin", "b"], [[1, 0], [0, 1]])])
    )
    assert "add an arc from the earlier decision" in desk.ask("beliefs")["problem"]
    desk.do("set_recall", recall="limited")
    assert desk.ask("beliefs")["expectedUtility"] == 0.5

    gauge = ss.GaussianNode("gauge", ["coin"], {"h": N(0, 1), "t": N(2, 1)})
    nodes = [coin, gauge, ss.Decision("b", ["h", "t"], ["gauge"]), desk.net["u"]]
    desk = Desk(diagram := ss.InfluenceDiagram(nodes))
    assert desk.ask("beliefs")["problem"].endswith("Type that number on its card.")
    desk.do("enter_number", name="gauge", text="1.5", kind="observed")
    assert (
        desk.ask("beliefs")["expectedUtility"] == ss.solve(diagram, {"gauge": 1.5}).expected_utility
    )


def test_many_totals_are_gathered_into_ranges():
    die = ss.Node("die", range(25), table=[0.04] * 25)
    desk = Desk(ss.InfluenceDiagram([die, ss.Utility("u", ["die"], [-inf, *range(24)])]))
    ranges = desk.ask("strategy")["risk"]
    assert [each[:2] for each in ranges] == [[None, None], *([n, n + 1] for n in range(0, 24, 2))]
    assert [each[2] for each in ranges] == pytest.approx([0.04, *[0.08] * 12])


def test_a_format_that_cannot_hold_it_says_so():
    assert Desk(OIL).saved("oil.xdsl") == OIL
    with pytest.raises(ss.InvalidModel) as refused:
        Desk(OIL).saved("oil.bif")
    assert for_page(str(refused.value)).endswith(
        "Save it as .json, .xlsx, .xdsl, .dne, .net or .xmlbif."
    )
