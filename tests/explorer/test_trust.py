"""Trust in the page: one visit, mostly by keyboard, checked against the library."""

import re
from pathlib import Path

import polars as pl
import pytest
from gestures import box, button, card, downloaded, drop, enter, eventually, select, state, tab
from playwright.sync_api import expect

import sepset as ss

MARKUP = "<img src=x>"


def whisker(page, name):
    """The ends of the first state's, as probabilities."""
    path = card(page, name).locator(".whiskers path").get_attribute("d")
    return [float(end) / 100 for end in re.search(r"M([^ M]+) \d+H([^M]+)", path).groups()]


def check_whiskers(page, net):
    def expected(given):
        belief = ss.query(net, "Flu", given, interval=0.95)
        return pytest.approx([belief.lower[0], belief.upper[0]])

    assert whisker(page, "Flu") == expected({})
    held = []
    page.route("**/ask/intervals", lambda route: held.append(route))
    state(page, "Nose").press("Enter")
    eventually(page, lambda: held)
    expect(page.locator("#probability")).to_be_visible()  # the bars did not wait
    assert page.locator(".whiskers").count() == 0
    late = held[0].fetch()
    state(page, "Headache").press("Enter")
    expect(page.locator(".chips li")).to_have_count(2)
    held[0].fulfill(response=late)
    eventually(page, lambda: len(held) > 1)
    assert page.locator(".whiskers").count() == 0  # that answer was for other findings
    held[1].continue_()
    page.unroute("**/ask/intervals")
    assert whisker(page, "Flu") == expected(page.explorer.given)

    panel = tab(page, "Trust")
    box(page, "In numbers, for").select_option(label="Flu")
    lower, upper = whisker(page, "Flu")
    expect(panel).to_contain_text(f"{lower:.1%} to {upper:.1%}")
    box(page, "Whiskers on the bars").press("Space")
    expect(page.locator(".whiskers")).to_have_count(0)


def check_widths(page, strengths):
    """`strengths` are by arc, in the network's order."""
    expected = [0.75 + 6.25 * max(each, 0) / max(strengths) for each in strengths]
    expect(page.locator(".arc.weighed")).to_have_count(len(strengths))
    widths = page.locator(".arc .line").evaluate_all(
        "(lines) => lines.map((line) => parseFloat(getComputedStyle(line).strokeWidth))"
    )
    assert widths == pytest.approx(expected, abs=1e-3)


def test_cards_that_a_closed_table_uncovers_get_their_whiskers(visit):
    column = [
        ss.Node(f"v{i}", ["a", "b"], table=[0.5, 0.5], position=(0, 75 * i)) for i in range(20)
    ]
    page = visit(ss.fit(net := ss.Network(column), ss.sample(net, 50, seed=0)))
    select(page, "v0")
    button(page, "Fit").click()
    button(page, "Show its table").click()
    expect(page.locator("#in-view")).to_contain_text("of 20 in view")
    state(page, "v0").click()
    expect(page.locator("#probability")).to_be_visible()
    expect(card(page, "v1").locator(".whiskers")).to_have_count(1)
    assert card(page, "v19").locator(".whiskers").count() == 0
    button(page, "Hide its table").click()
    expect(card(page, "v19").locator(".whiskers")).to_have_count(1)


def test_trust(visit):
    flu = ss.example("flu")
    rows = ss.sample(flu, 80, seed=1).cast(pl.String).with_columns(note=pl.lit(MARKUP))
    net = ss.fit(flu, rows.drop("note"))
    page = visit(net)
    check_whiskers(page, net)

    panel = tab(page, "Sensitivity")
    button(page, "Tornado").press("Enter")
    entries = ss.sensitivity(net, "Flu", "yes", page.explorer.given)
    ends = [sorted(e.curve([max(e.value - 0.05, 0), min(e.value + 0.05, 1)])) for e in entries]
    widest = max(ends, key=lambda pair: pair[1] - pair[0])
    shown = panel.locator(".swing").first
    expect(shown).to_be_visible()
    percentages = [float(text[:-1]) for text in shown.locator(".score").all_inner_texts()]
    assert percentages == pytest.approx([100 * end for end in widest], abs=0.051)

    drop(page, "ward.csv", rows.write_csv())
    button(page, "Validate it").press("Enter")
    scores = ss.evaluate(net, rows.drop("note"), "Flu")["Flu"]
    expect(panel).to_contain_text("the rows that the network was fitted to")
    accuracy = f"Accuracy{scores.accuracy:.3f} ± {scores.accuracy.standard_error:.3f}"
    expect(panel).to_contain_text(f"{accuracy}{scores.accuracy.baseline:.3f}")
    expect(panel.locator(".confusion td")).to_have_text([f"{n:g}" for n in scores.confusion.flat])
    expect(panel.locator(".dot")).to_have_count(len(scores.calibration.filter(state="yes")))

    button(page, "Arcs").press("Enter")
    box(page, "Show as width in the graph").press("Space")
    by_arc = ss.arc_strengths(net, rows.drop("note")).rows_by_key(["parent", "child"], named=True)
    check_widths(page, [by_arc[arc][0]["bits"] for arc in net.dag.arcs])
    box(page, "Judge each arc by").press("ArrowDown")
    expect(page.locator(".of-widths")).to_have_text("support in the table")
    check_widths(page, [by_arc[arc][0]["score_loss"] for arc in net.dag.arcs])

    rows[1, "Nose"] = MARKUP
    drop(page, "ward.csv", rows.write_csv())
    button(page, "Step through the rows").press("Enter")
    eventually(page, lambda: page.explorer.given == rows.drop("note").row(0, named=True))
    box(page, "Hold out, and compare with the truth").select_option(label="Flu")
    page.keyboard.press("]")
    expect(panel.locator(".problem")).to_contain_text(f"'{MARKUP}' is no state of 'Nose'")
    assert page.explorer.given == rows.drop("note", "Flu", "Nose").row(1, named=True)
    enter(page, "Row", "999")
    given, truth = rows.drop("note", "Flu").row(79, named=True), rows[79, "Flu"]
    eventually(page, lambda: page.explorer.given == given)
    chance = ss.query(net, "Flu", given)[truth]
    expect(panel).to_contain_text(f"Flu is really {truth}. The network gives that {chance:.1%}")
    expect(card(page, "Flu").locator(".true .label")).to_have_text(truth)
    expect(panel.locator("dd")).to_have_text(MARKUP)
    assert page.locator("img").count() == 1  # the logo
    button(page, "Retract all").press("Enter")
    expect(button(page, "Show row 80")).to_be_visible()
    expect(page.locator(".state.true")).to_have_count(0)

    button(page, "Report").press("Enter")
    button(page, "Download the report").press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("In ward.csv")
    drop(page, "first.csv", rows.head(1).write_csv())
    button(page, "Cancel").press("Enter")
    expect(panel.get_by_role("alert")).to_have_count(0)  # that was about another table
    box(page, "Validate on this table").press("Space")
    assert "Sinus given" in Path(downloaded(page, "Download the report")).read_text("utf-8")
