"""The causal question: the server's answers, and one visit to the page by keyboard."""

from itertools import product

import pytest
from gestures import box, button, card, tab
from playwright.sync_api import expect

import sepset as ss
from sepset.explorer.causes.question import causes
from sepset.explorer.document import Document
from sepset.explorer.scene import Scene

MARKUP = "<img src=x>"
# A confounder U, a mediator M, and a collider C whose adjustment opens a path.
ARCS = [(arc[0], arc[1]) for arc in ("UX", "UY", "XM", "MY", "AX", "AC", "BC", "BY")]


def network(**titles):
    net = ss.Network(
        ss.Node(v, ["yes", "no"], table=[0.5, 0.5], title=titles.get(v)) for v in "UABXCMY"
    )
    for arc in ARCS:
        net = net.with_arc(*arc)
    return net


def test_every_choice_agrees_with_the_library():
    scene = Scene(Document.opened(net := network(), "net"))
    for roles in product(["free", "hidden", "adjusted"], repeat=4):
        hidden, adjusted = (
            [v for v, role in zip("UACM", roles, strict=True) if role == wanted]
            for wanted in ("hidden", "adjusted")
        )
        found = causes(scene, "X", "Y", hidden, adjusted)
        check = ss.check_adjustment(net, "X", "Y", adjust=adjusted, hidden=hidden)
        assert (found["isValid"], found["forbidden"]) == (check.valid, check.forbidden)
        assert bool(found["paths"]) == bool(found["biasingArcs"]) == bool(check.path)
        assert [*map(set, found["sets"])] == list(ss.adjustment_sets(net, "X", "Y", hidden))
        if {"U", "M"} <= set(hidden):
            assert (found["formula"], found["obstacle"][:10]) == (None, "No formula")
        else:
            assert found["formula"] == repr(ss.identify(net, "X", "Y", hidden))
    with pytest.raises(ss.InvalidArgument, match="cannot be both"):
        causes(scene, "X", "X")


def test_a_formula_has_titles_unless_two_are_alike():
    for titles, name in (({"U": "Age"}, "Age"), ({"U": "Age", "A": "Age"}, "U")):
        found = causes(Scene(Document.opened(network(**titles), "net")), "X", "Y")
        assert found["formula"].endswith(f"P({name})")


def test_causes(visit):
    page = visit(net := network(U=MARKUP), size=(360, 740))

    def marked(kind):
        flags = page.locator(".arc").evaluate_all(
            "(arcs, kind) => arcs.map((arc) => arc.classList.contains(kind))", kind
        )
        return {a + b for (a, b), flag in zip(net.dag.arcs, flags, strict=True) if flag}

    # A plain network gains one tab, on the same line, and nothing on the graph.
    tabs = [each.bounding_box() for each in page.get_by_role("tab").all()]
    assert len(tabs) == 6
    assert all(each["height"] < 40 and each["x"] + each["width"] <= 360 for each in tabs)
    expect(page.locator(".graph-key:visible, .whiskers, .weighed, .part")).to_have_count(0)

    panel = tab(page, "Trail")
    button(page, "Cause and effect").press("Enter")
    for name in "XY":
        card(page, name).locator(".heading").press("Enter")
    verdict = panel.get_by_role("status")
    expect(verdict).to_have_text(f"A biasing path is openX ← {MARKUP} → Y")
    assert (marked("causal"), marked("biasing")) == ({"XM", "MY"}, {"UX", "UY"})
    expect(page.locator(".biasing .line").first).to_have_css("stroke-dasharray", "8px, 6px")
    expect(panel.locator(".sets button")).to_have_text([MARKUP])

    panel.locator(".sets button").press("Enter")
    expect(verdict).to_have_text(f"Adjusting for {MARKUP} gives the effect")
    assert marked("biasing") == set()
    button(page, "Clear").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(verdict).to_contain_text("X ← A → C ← B → Y")
    assert marked("biasing") == {"AX", "AC", "BC", "BY"}
    expect(box(page, "Adjust for C")).to_be_focused()

    box(page, f"{MARKUP} is unmeasured").press("Space")
    formula = repr(ss.identify(net, "X", "Y", "U")).replace("_{", "").replace("}", "")
    expect(panel.locator(".formula")).to_have_text(formula)
    expect(page.locator(".part")).to_have_text(["unmeasured", "treatment", "adjusted", "outcome"])
    box(page, "M is unmeasured").press("Space")
    expect(panel).to_contain_text(f"Hidden common causes ({MARKUP}) link X and Y")
    assert page.locator("img").count() == 1  # the logo

    tab(page, "Node")
    expect(page.locator(".part, .arc.causal, .arc.biasing")).to_have_count(0)
