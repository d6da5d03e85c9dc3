import re
from itertools import product
from pathlib import Path

import pytest
from gestures import (
    box,
    build,
    button,
    card,
    download,
    drag,
    drop,
    in_both_browsers,
    middle,
    select,
    shows,
    state,
    tab,
)
from playwright.sync_api import expect
from samples import needs_shared, standard

import sepset as ss

BURGLARY = ss.example("burglary")


@in_both_browsers
def test_explaining_away(visit):
    page = visit(BURGLARY)
    shows(page, "Burglary", "0.1%")
    state(page, "Alarm").click()
    shows(page, "Burglary", "37.4%")  # 0.373551228
    state(page, "Earthquake").click()
    shows(page, "Burglary", "0.3%")  # 0.003268424
    expect(state(page, "Burglary").locator(".change")).to_have_text("▼37.0")
    expect(card(page, "Earthquake")).to_contain_text("observed")
    assert page.explorer.given == {"Alarm": "yes", "Earthquake": "yes"}
    state(page, "Earthquake").click()
    shows(page, "Burglary", "37.4%")


def test_do_and_soft_evidence(visit):
    page = visit(BURGLARY)
    state(page, "Alarm").click(modifiers=["Shift"])
    shows(page, "JohnCalls", "90.0%")
    shows(page, "Burglary", "0.1%")
    expect(page.locator(".arc.cut")).to_have_count(2)
    button(page, "Retract all").click()
    select(page, "Alarm")
    page.get_by_text("Soft evidence", exact=True).click()
    page.get_by_label("Weight of no").fill("1/100")
    button(page, "Apply").click()
    # P(Alarm) is 0.002516442, so its odds become 0.2516442 to 0.997483558.
    shows(page, "Alarm", "20.1%")


def test_the_panels(visit):
    page = visit(BURGLARY)
    select(page, "Burglary")
    ranking = tab(page, "Observe next").locator("li")
    expect(ranking).to_have_text(
        ["Alarm0.00808 bits", "MaryCalls0.00333 bits", "JohnCalls0.00303 bits"]
    )
    state(page, "JohnCalls").click()
    state(page, "MaryCalls").click()
    expect(page.locator("#probability")).to_have_text("0.002084")
    figures = tab(page, "Explain").locator("li .line > :last-child")
    expect(figures).to_contain_text(["30.1%", "28.4%", "23.9%", "17.5%"])
    # The odds are proportional to the prior's, so the slope is p(1 − p) / (0.001 · 0.999).
    expect(tab(page, "Sensitivity").locator("li").first).to_contain_text("Burglary = yes+204")


def test_trails(visit):
    page = visit(BURGLARY)
    panel = tab(page, "Trail")
    select(page, "Burglary")
    select(page, "Earthquake")
    expect(panel).to_contain_text("Independent")
    expect(card(page, "Alarm")).to_contain_text("blocks")
    state(page, "MaryCalls").click()
    expect(panel).to_contain_text("Burglary → Alarm ← Earthquake")
    expect(panel).to_contain_text("its descendant MaryCalls is observed")
    expect(page.locator(".arc.active")).to_have_count(2)
    picture = Path(download(page, "Picture…", ".svg", "Export")).read_text(encoding="utf-8")
    assert picture.count('stroke-width="3.5"') == 4  # two arcs, and their heads


def test_impossible_evidence_is_marked_and_kept(visit):
    page = visit(ss.example("asia"))
    for name, place in [("smoke", 0), ("lung", 0), ("either", 1)]:
        state(page, name, place).click()
    expect(page.locator("#evidence")).to_contain_text("cannot hold together")
    expect(page.locator(".card.conflict")).to_have_text(
        [re.compile("lung.*conflict"), re.compile("either.*conflict")]
    )
    assert len(page.explorer.given) == 3
    button(page, "Retract either").click()
    shows(page, "xray", "98.0%")
    expect(page.locator(".conflict")).to_have_count(0)


def test_by_keyboard_alone(visit):
    page = visit(BURGLARY)
    page.keyboard.press("/")
    page.keyboard.type("alar")
    for key in ("Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    shows(page, "Burglary", "37.4%")
    for key in ("ArrowLeft", "ArrowDown", "Space"):
        page.keyboard.press(key)
    shows(page, "Burglary", "0.3%")
    button(page, "Build").press("Enter")
    page.keyboard.press("/")
    page.keyboard.type("mary")
    for key in ("Enter", "Delete"):
        page.keyboard.press(key)
    expect(page.locator(".card")).to_have_count(4)
    page.keyboard.press("Control+z")
    expect(page.locator(".card")).to_have_count(5)


def test_positions_dragging_panning_and_zooming(visit):
    net = ss.Network(
        ss.Node(name, ["yes", "no"], table=[0.5, 0.5], position=place)
        for name, place in {"a": (10, 500), "b": (700, 20)}.items()
    )
    page = visit(net)
    build(page)
    assert [node.position for node in page.explorer.network.values()] == [(10, 500), (700, 20)]
    (x, y), (far, _) = middle(card(page, "a")), middle(card(page, "b"))
    scale = (far - x) / 690
    drag(page, (x, y), (x + 100 * scale, y - 50 * scale))
    expect(page.locator("#unsaved")).to_be_visible()
    assert page.explorer.network["a"].position == pytest.approx((110, 450), abs=1.5)
    assert not page.explorer.given  # a drag is no click
    drag(page, (20, 100), (50, 100))
    assert middle(card(page, "b"))[0] == pytest.approx(far + 30, abs=1)
    width = card(page, "b").bounding_box()["width"]
    button(page, "Zoom out").click()
    assert card(page, "b").bounding_box()["width"] == pytest.approx(width / 1.3, abs=1)


@pytest.mark.parametrize(
    "name",
    ["burglary", "car", *(pytest.param(n, marks=needs_shared) for n in ("alarm", "hailfinder"))],
)
def test_nothing_overlaps_or_is_clipped(visit, name):
    net = ss.example(name) if name in ("burglary", "car") else standard(name)
    page = visit(net)
    page.get_by_label("Find a node").fill(net.names[2])
    page.keyboard.press("Enter")
    state(page, net.names[2]).click()
    shows(page, net.names[2], "100%")
    clipped, overlapping = page.evaluate("""() => {
        for (const part of document.querySelectorAll(".card"))
            part.style.contentVisibility = "visible";
        const labels = [...document.querySelectorAll(".card .label")];
        const boxes = [...document.querySelectorAll(".card")].map((c) => c.getBoundingClientRect());
        const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right
            && a.top < b.bottom && b.top < a.bottom;
        return [
            labels.filter((l) => l.scrollWidth > l.clientWidth).map((l) => l.textContent),
            boxes.filter((a) => boxes.some((b) => meet(a, b))).length,
        ];
    }""")
    assert (clipped, overlapping) == ([], 0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(visit, scheme):
    page = visit(BURGLARY, color_scheme=scheme)

    def luminance(colour):
        text = page.evaluate(
            "(name) => { const probe = document.querySelector('h1');"
            " probe.style.color = `var(--${name})`; return getComputedStyle(probe).color }",
            colour,
        )
        red, green, blue = (
            ((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", text)
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    assert (luminance("paper") > luminance("ink")) == (scheme == "light")
    pairs = [("ink", ground) for ground in ("paper", "tint", "bar", "danger-tint")]
    pairs += [(ink, "paper") for ink in ("muted", "accent", "mark", "danger")]
    for pair in pairs:
        dark, light = sorted(map(luminance, pair))
        assert light / dark >= 4.5, pair  # WCAG's level AA


def test_soft_evidence_stays_as_it_was_typed(visit):
    page = visit(ss.Network([ss.Node("coin", ["yes", "no"], table=[0.5, 0.5])]))
    select(page, "coin")
    page.get_by_text("Soft evidence", exact=True).click()
    weights = [box(page, f"Weight of {label}") for label in ("yes", "no")]

    def apply(*texts):
        for each, text in zip(weights, texts, strict=False):
            each.fill(text)
        button(page, "Apply").click()

    apply("4", "1")
    shows(page, "coin", "80.0%")
    assert [each.input_value() for each in weights] == ["4", "1"]
    apply()
    apply("0", "0")
    expect(page.get_by_role("alert")).to_contain_text("At least one weight must be above 0")
    shows(page, "coin", "80.0%")
    button(page, "Undo").click()  # the second Apply was no step
    shows(page, "coin", "50.0%")
    expect(weights[0]).to_have_value("1")


def test_weights_that_are_not_applied_yet_outlive_leaving_the_node_and_a_reload(visit):
    page = visit(ss.example("flu"))
    select(page, "Flu")
    page.get_by_text("Soft evidence", exact=True).click()
    box(page, "Weight of yes").fill("19")
    select(page, "Allergy")
    expect(box(page, "Weight of yes")).to_have_value("1")
    page.reload()
    select(page, "Flu")
    button(page, "Apply").click()
    shows(page, "Flu", "50.0%")


def test_asking_never_edits(visit):
    page = visit(BURGLARY)
    before = {name: node.position for name, node in page.explorer.network.items()}
    state(page, "Alarm").click()
    for key in ("Backspace", "Delete", "n", "Shift+ArrowLeft", "/", *"mary", "Enter"):
        page.keyboard.press(key)
    for key in ("Backspace", "Delete"):
        page.keyboard.press(key)
    x, y = middle(state(page, "Earthquake"))
    edge = state(page, "Earthquake").bounding_box()["height"] / 2 - 1
    drag(page, (x, y + edge), (x + 3, y + edge + 4))  # a click that slips into the next row
    shows(page, "Burglary", "0.3%")
    drag(page, (x, y), (x + 60, y + 30))
    page.mouse.dblclick(20, 100)
    select(page, "Burglary")
    button(page, "Show its table").click()
    expect(box(page, "yes")).not_to_be_editable()
    assert page.explorer.given == {"Alarm": "yes", "Earthquake": "yes"}
    assert {name: node.position for name, node in page.explorer.network.items()} == before
    assert not page.explorer.unsaved


def test_undo_while_asking_stops_at_the_last_edit(visit):
    page = visit(BURGLARY)
    build(page, "MaryCalls")
    button(page, "Delete the node").click()
    button(page, "Ask").click()
    state(page, "Alarm").click()
    for _ in range(2):
        page.keyboard.press("Control+z")
    expect(page.get_by_role("alert")).to_contain_text("would undo an edit")
    assert (len(page.explorer.network), page.explorer.given) == (4, {})
    button(page, "Undo it anyway").click()
    expect(card(page, "MaryCalls")).to_be_visible()


def test_fit_shows_the_arcs_that_go_round_the_cards(visit):
    names = [f"v{i}" for i in range(6)]
    nodes = [ss.Node(v, ["a", "b"], names[:i], lambda *_: "a") for i, v in enumerate(names)]
    page = visit(ss.Network(nodes), size=(1440, 420))
    button(page, "Fit").click()
    canvas = page.locator("#canvas").bounding_box()
    for line in page.locator(".arc .line").all():
        own = line.bounding_box()
        assert canvas["y"] <= own["y"] <= canvas["y"] + canvas["height"] - own["height"]


def test_a_double_click_from_far_out_only_zooms(visit):
    page = visit(ss.example("car"))
    for mode, name in product(["Ask", "Build"], ["Battery", "Alternator", None]):
        for each in (mode, "Fit"):
            button(page, each).press("Enter")
        button(page, "Zoom out").click(click_count=5)
        expect(page.locator("#world.far")).to_have_count(1)
        page.mouse.dblclick(*(middle(card(page, name)) if name else (30, 100)), delay=30)
        expect(page.locator("#world.far")).to_have_count(0)
    page.reload()
    page.wait_for_selector("#evidence[aria-busy=false]")
    expect(button(page, "Undo")).to_be_disabled()


def test_clicking_and_searching_keep_the_pair_and_the_target(visit):
    page = visit(BURGLARY)

    def look_around():
        select(page, "JohnCalls")
        box(page, "Find a node").fill("mary")
        page.keyboard.press("Enter")
        expect(card(page, "MaryCalls")).to_have_class(re.compile("selected"))

    panel = tab(page, "Trail")
    select(page, "Burglary")
    select(page, "Earthquake")
    look_around()
    expect(panel.locator("option:checked")).to_have_text(["Burglary", "Earthquake"])
    button(page, "Clear").click()
    select(page, "Alarm")
    expect(panel.locator("option:checked")).to_have_text(["Alarm", "Choose a node…"])
    tab(page, "Observe next")
    look_around()
    expect(panel.locator("option:checked")).to_have_text("Alarm")
    button(page, "Make MaryCalls the target").click()
    expect(panel.locator("li").first).to_contain_text("Alarm")


def test_a_conflict_is_told_in_the_cards_words_and_can_be_retracted_at_once(visit):
    asia = ss.example("asia")
    page = visit(asia.with_nodes(asia["lung"].replace(title="Lung cancer")))
    state(page, "lung").click(modifiers=["Shift"])
    state(page, "either", 1).click()
    for part in (page.locator("#evidence"), tab(page, "Explain")):
        expect(part).to_contain_text("either = no and do(Lung cancer = yes) cannot hold together")
    expect(page.locator("#cards")).to_have_attribute("data-freshness", "stale")
    button(page, "Retract all").click()
    shows(page, "lung", "5.5%")


def test_explain_shows_the_faults_first_and_in_one_unit(visit):
    page = visit(ss.example("car"))
    for name, place in {"Starts": 1, "Headlights": 0, "FuelGauge": 0, "Cranks": 2}.items():
        state(page, name, place).click()
    first = tab(page, "Explain").locator("li").first
    expect(first.locator(".assignment").first).to_have_text("Starterfaulty")
    expect(first.locator(".unusual")).to_be_in_viewport(ratio=1)

    odds = ss.Network([ss.Node("a", ["x", "y", "z"], table=[0.95, 0.04998, 0.00002])])
    expect(tab(visit(odds), "Explain").locator(".score")).to_have_text(["95.0%", "5%", "0.002%"])


@pytest.mark.parametrize("size", [(1280, 720), (600, 800)])
def test_car_is_readable_at_once_and_nothing_covers_it(visit, size):
    page = visit(ss.example("car"), size=size)
    assert state(page, "Battery").bounding_box()["height"] / 20 * 13 >= 11  # the text's pixels
    expect(page.locator("#in-view")).to_have_text("" if size[0] > 1000 else re.compile("of 18"))
    build(page, "Battery")
    drop(page, "bad.bif", "no network")
    expect(page.get_by_role("alert")).to_be_visible()
    graph = page.locator("#canvas").bounding_box()
    assert graph["height"] > size[1] * 0.4
    for part in ("header", "aside", "#table", "#notices"):
        other = page.locator(part).bounding_box()
        assert any(
            min(graph[at] + graph[by], other[at] + other[by]) <= max(graph[at], other[at]) + 0.5
            for at, by in (("x", "width"), ("y", "height"))
        ), part
    expect(card(page, "Battery")).to_be_in_viewport(ratio=0.99)
