"""Mixed networks, influence diagrams and dynamic networks in the page, against the library."""

import re
from pathlib import Path

from explorer_calls import BIRDS, TANK, N
from gestures import (
    box,
    build,
    button,
    card,
    download,
    drop,
    enter,
    eventually,
    select,
    shows,
    state,
    tab,
)
from playwright.sync_api import expect

import sepset as ss
from sepset.explorer import questions

MARKUP = "<img src=x onerror=alert(1)>"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def find(page, name):
    """Go to a card by the keys."""
    enter(page, "Find a node", name)


def start_from(page, example):
    button(page, "New…").click()
    page.locator(f"#new-dialog [value={example}]").click()


def test_numbers_are_shown_typed_and_built(visit):
    page = visit(BIRDS.with_nodes(BIRDS["dive"].replace(title=MARKUP)))
    expect(page.get_by_role("tab")).not_to_contain_text(["Explain"])
    find(page, "flipper")
    press(page, "ArrowDown", *"2,100", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("The comma in 2,100 is ambiguous")
    box(page, "Value of flipper").fill("210")
    page.reload()
    box(page, "Value of flipper").press("Enter")
    expected = ss.marginals(BIRDS, {"flipper": 210})
    shows(page, "sex", f"{expected['sex']['female']:.1%}")
    low, high = expected["mass"].quantile([0.025, 0.975])
    expect(card(page, "mass").locator(".percent")).to_have_text(
        [f"{expected['mass'].mean:.0f}", f"{low:.0f} to {high:.0f}"]
    )
    expect(card(page, "flipper").locator(".face")).to_be_focused()
    assert page.explorer.given == {"flipper": 210}
    press(page, "Enter", "Shift+Enter")
    shows(page, "sex", "50.0%")
    select(page, "dive")
    enter(page, "A number", "90")
    expect(page.locator(".chips li")).to_contain_text(["do(flipper = 210)", f"{MARKUP} = 90"])

    build(page, "mass")
    enter(page, "weight of flipper given sex = male", "49")
    expect(card(page, "mass").locator(".mean")).to_have_text("4880")  # (4470 + 5290) / 2
    find(page, "mass")
    press(page, "c")
    expect(page.locator("#node-name")).to_have_value("Number6")
    enter(page, "sd", "2")
    expect(card(page, "Number6").locator(".spread")).to_have_text("-3.92 to 3.92")
    assert page.explorer.network["Number6"].table == N(0, 2)

    find(page, "mass")
    press(page, "n")
    expect(page.locator("#node-name")).to_have_value("Node7")
    box(page, "New parent").select_option(label="Number6")
    button(page, "Add the arc").click()
    expect(card(page, "Node7")).to_have_class(re.compile("sampled"))
    page.locator(".grid input").first.fill("40")
    press(page, "Enter")
    expect(card(page, "Node7").locator(".percent")).to_have_text(["100%", "0%"])  # each after ≈

    drop(page, "birds.csv", ss.sample(BIRDS, 50, seed=1).write_csv())
    page.get_by_label("Keep numbers as numbers").check()
    expect(page.locator("#columns tr", has_text="A number.")).to_have_count(3)
    assert page.locator("img").count() == 1  # the logo


def test_a_diagram_is_solved_and_built(visit, monkeypatch):
    monkeypatch.setattr(questions, "_MOST_NODES_AT_ONCE", 2)  # so that oil counts as large
    page, oil = visit(), ss.example("oil")
    button(page, "Add other…").click()
    page.get_by_role("button", name="A decision").click()
    expect(page.locator("#evidence")).to_contain_text("no utility yet")
    enter(page, "Option 2", MARKUP)
    find(page, "Decision1")
    press(page, "u")
    expect(page.locator("#node-name")).to_have_value("Utility2")
    box(page, "New parent").select_option(label="Decision1")
    button(page, "Add the arc").click()
    enter(page, f"utility given Decision1 = {MARKUP}", "12.5")
    expect(card(page, "Decision1").locator(".best")).to_have_text([f"{MARKUP}★ best12.5"])
    button(page, "Ask").click()
    expect(tab(page, "Strategy").locator(".policy")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 1

    start_from(page, "oil")
    expect(card(page, "Test").locator(".state")).to_have_text(["yes★ best22.5", "no20"])
    expect(card(page, "Drill")).to_contain_text("if taken now")
    expect(page.locator(".policy tbody tr").nth(1)).to_have_text("closedyes24.0%77.5")
    risk = [f"{total:g}{p:.1%}" for total, p in ss.solve(oil).risk_profile().items()]
    expect(page.locator(".risk tr")).to_have_text(risk)
    expect(page.locator(".gains li")).to_have_text(["Oil+32.5"])
    find(page, "Test")
    press(page, "ArrowDown", "Enter")
    state(page, "Seismic", 2).click()
    given = {"Test": "yes", "Seismic": "diffuse"}
    values = [f"{value:.5g}" for value in ss.expected_utilities(oil, "Drill", given).values()]
    expect(card(page, "Drill").locator(".percent")).to_have_text(values)
    expect(card(page, "Drill").locator(".best")).to_contain_text("no")
    shows(page, "Oil", f"{ss.query(oil, 'Oil', given)['dry']:.1%}")
    expect(page.locator("#expected-utility")).to_have_text("-10")
    assert ss.read(download(page, "Save…", ".net", "Save")) == oil


def test_beliefs_over_time(visit):
    page, weather = visit(TANK, given={"gauge": 48}), ss.example("weather")
    box(page, "Step on show").press("ArrowRight")
    enter(page, "gauge at step 1", "52")
    mean, sd = ss.posteriors(TANK, {"gauge": [48.0, 52.0]})["level"][1]
    expect(card(page, "level").locator(".percent")).to_have_text([f"{mean:.2f}", f"{sd:.2f}"])
    expect(page.locator(".seen span")).to_have_text(["48", "52"])

    start_from(page, "weather")
    expect(page.locator(".arc .lag")).to_have_text(["t−1", "t−1"])
    find(page, "umbrella")
    press(page, ".", ".", "ArrowDown", "Enter", ",")
    eventually(page, lambda: page.explorer.given == {"umbrella[2]": "yes"})
    days = {"umbrella": [None, None, "yes"]}
    shows(page, "rain", f"{ss.posteriors(weather, days)['rain'][1, 0]:.1%}")
    expect(card(page, "umbrella")).not_to_contain_text("observed")
    page.locator("[data-name=rain] .course").click(position={"x": 3, "y": 9})
    expect(page.locator("#timeline h2")).to_have_text("Step 0")
    button(page, "Later step").click()
    box(page, "Given").select_option("filtering")
    shows(page, "rain", f"{ss.posteriors(weather, days, filtering=True)['rain'][1, 0]:.1%}")
    box(page, "ground at step 1").select_option("dry")
    enter(page, "Steps", "20")
    expect(box(page, "Step on show")).to_have_attribute("max", "19")
    assert page.explorer.given == {"umbrella[2]": "yes", "ground[1]": "dry"}
    box(page, "Step on show").press(".")
    box(page, "ground at step 2").press(".")
    press(page, "s")  # the step's key is no part of the list's search for an option
    eventually(page, lambda: page.explorer.given.get("ground[3]") == "soaked")
    box(page, "climate, at every step").select_option("wet")
    expect(page.locator("[data-name=climate] .seen")).to_have_text("wet")
    press(page, ",", ",")

    drop(page, "days.csv", f"town!day!umbrella\nA!1!no\n{MARKUP}!7!yes\n{MARKUP}!8!no\n")
    box(page, "Sequences").select_option("town!day!umbrella")
    page.locator("dialog[open] summary").click()
    page.locator("dialog[open] [name=delimiter]").fill("!")
    box(page, "Times").select_option("day")
    box(page, "Sequences").select_option("town")
    box(page, "The sequence to load").select_option(MARKUP)
    button(page, "Load").click()
    expect(page.locator("#timeline h2")).to_have_text("Step 1, time 8")
    drop(page, "days.csv", "town!day!umbrella\nA!1!no\n")  # both dialogs have the last choices
    expect(box(page, "Times")).to_have_value("day")
    button(page, "Learn from it instead…").click()
    expect(box(page, "Read town as")).to_have_value("sequence")
    press(page, "Escape")
    page.reload()
    shows(page, "rain", f"{ss.posteriors(weather, {'umbrella': ['yes', 'no']})['rain'][1, 0]:.1%}")
    assert page.locator("img").count() == 1
    assert "t−1" in Path(download(page, "Picture…", ".dot", "Export")).read_text(encoding="utf-8")

    build(page, "umbrella")
    box(page, "At step").select_option("2")
    box(page, "New parent").select_option(label="umbrella")
    button(page, "Add the arc").click()
    expect(page.locator(".grid thead")).to_contain_text("umbrella (t−2)")
    button(page, "Steps 0 to 1").click()
    expect(page.locator(".grid thead")).not_to_have_text(re.compile("t−2"))
    assert page.explorer.network["umbrella"].parents == ("rain", "umbrella[t-2]")
