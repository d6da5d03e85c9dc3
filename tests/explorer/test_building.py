import itertools
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
from gestures import button, card, download, drag, drop, middle, select, shows, state, tab
from playwright.sync_api import expect

import sepset as ss

FLU = ss.example("flu")
SLOW = 240_000  # milliseconds, in case the kernels must compile


def cell(page, label):
    return page.get_by_label(label, exact=True)


def test_build_flu_from_nothing_save_it_and_read_it_back(visit):
    page = visit()
    for name in FLU:
        button(page, "Add node").click()
        expect(page.locator("#node-name")).to_be_focused()
        page.keyboard.type(name)
        page.keyboard.press("Enter")
        expect(card(page, name)).to_be_visible()
    for node in FLU.values():
        select(page, node.name)
        for parent in node.parents:
            page.get_by_label("New parent").select_option(parent)
            button(page, "Add the arc").click()
            expect(button(page, f"Delete the arc from {parent}")).to_be_visible()
        page.wait_for_selector("#panel[aria-busy=false]")
        combinations = itertools.product(["yes", "no"], repeat=len(node.parents))
        for labels, row in zip(combinations, node.table.reshape(-1, 2), strict=True):
            condition = ", ".join(map(" = ".join, zip(node.parents, labels, strict=True)))
            for own, p in zip(node.states, row, strict=True):
                cell(page, f"{own} given {condition}" if condition else own).fill(str(p))
    assert ss.read(download(page, "Save…", ".bif", "Save")) == FLU
    assert not page.explorer.unsaved

    other = visit()
    with other.expect_file_chooser() as choosing:
        button(other, "Open…").click()
    choosing.value.set_files("network.bif")
    shows(other, "Sinus", f"{ss.query(FLU, 'Sinus')['yes']:.1%}")
    assert other.explorer.network == FLU


def test_every_format_saves(visit):
    page = visit(FLU)
    for extension in page.locator("#save-dialog option").evaluate_all("os => os.map(o => o.value)"):
        saved = ss.read(download(page, "Save…", extension, "Save"))
        assert saved == FLU or (extension == ".uai" and saved.n_parameters == FLU.n_parameters)
    expect(page.locator("#notices")).to_contain_text("UAI has no names")


def test_rows_are_checked_as_they_are_typed_and_survive_a_reload(visit):
    page = visit(FLU)
    state(page, "Nose").click()
    select(page, "Allergy")
    cell(page, "State 1").fill("pollen")
    page.keyboard.press("Enter")
    for text, complaint in [
        ("x", "needs a number"),
        ("2", "between 0 and 1"),
        ("0,8", "sums to 1.6"),
    ]:
        cell(page, "pollen").fill(text)
        expect(page.locator(".check")).to_contain_text(complaint)
    page.reload()
    expect(cell(page, "pollen")).to_have_value("0,8")
    expect(card(page, "Nose")).to_contain_text("observed")
    assert page.explorer.network["Allergy"].table.tolist() == [0.2, 0.8]
    button(page, "Scale it to 1").click()
    expect(cell(page, "no")).to_have_value("0.5")
    expect(button(page, "Undo")).to_be_enabled()
    button(page, "Retract all").click()
    shows(page, "Allergy", "50.0%")
    for _ in range(3):
        button(page, "Undo").click()
    expect(state(page, "Allergy")).to_contain_text("yes")
    assert page.explorer.network == FLU
    button(page, "Redo").click()
    expect(state(page, "Allergy")).to_contain_text("pollen")


def test_arcs_are_drawn_and_a_cycle_is_refused(visit):
    page = visit(FLU)
    for child in ("Headache", "Flu"):
        card(page, "Nose").hover()
        drag(page, middle(card(page, "Nose").locator(".handle")), middle(card(page, child)))
        expect(page.locator(".arc")).to_have_count(5)
    expect(page.get_by_role("alert")).to_contain_text("cycle: Flu -> Sinus -> Nose -> Flu")
    assert page.explorer.network["Headache"].parents == ("Sinus", "Nose")


def test_learn_and_fit_from_a_csv(visit):
    page = visit()
    table = ss.sample(FLU, 5000, seed=1)
    drop(page, "patients.csv", table.write_csv())
    button(page, "Start").click()
    expect(page.locator("#notices")).to_contain_text("5,000 rows of patients.csv", timeout=SLOW)
    expect(page.locator(".arc")).to_have_count(4)
    assert ss.compare(page.explorer.network, FLU).shd == 0

    learned = page.explorer.network
    drop(page, "bad.csv", "Flu,Nose\nyes,no\nperhaps,no\n")
    page.get_by_label("Fit the tables").check()
    button(page, "Start").click()
    expect(page.locator("dialog[open]")).to_contain_text("bad.csv, row 2, column 'Flu'")
    button(page, "Cancel").click()
    drop(page, "few.csv", table.head(50).write_csv())
    page.get_by_label("Fit the tables").check()
    button(page, "Start").click()
    expect(page.locator("#notices")).to_contain_text("50 rows", timeout=SLOW)
    assert page.explorer.network == ss.fit(learned, table.head(50))


def test_learning_shows_progress_outlives_a_reload_and_is_cancelled(visit, monkeypatch):
    stopped = threading.Event()

    def endless(path, progress, **options):
        try:
            while not stopped.wait(0.02):
                progress(2, 5)
        finally:
            stopped.set()

    monkeypatch.setattr(ss, "learn", endless)
    page = visit(FLU)
    drop(page, "a.csv", "a\n1\n")
    button(page, "Start").click()
    expect(page.locator("progress")).to_have_attribute("value", "0.4")
    page.reload()
    expect(page.locator("progress")).to_have_attribute("value", "0.4")
    button(page, "Cancel").click()
    expect(page.locator("#notices")).to_contain_text("Cancelled")
    assert stopped.wait(30)
    assert page.explorer.network == FLU


@pytest.mark.parametrize("label", ["<img src=x onerror=alert(1)>", "__proto__"])
def test_labels_are_text_everywhere(visit, label):
    page = visit(
        ss.Network(
            [
                ss.Node(label, [label, "no"], table=[0.3, 0.7]),
                ss.Node("b", [label, "no"], [label], [[0.9, 0.1], [0.2, 0.8]], title=f"{label}!"),
            ],
            {"name": label},
        )
    )
    expect(card(page, label).locator(".label")).to_have_text([label, label, "no"])
    select(page, "b")
    for title in ("Node", "Explain", "Observe next", "Sensitivity", "Trail"):
        expect(tab(page, title)).to_contain_text(label)
        page.wait_for_selector("#panel[aria-busy=false]")
        assert page.locator("img").count() == 1  # the logo
    state(page, label).click()
    expect(page.locator("#evidence")).to_contain_text(f"{label} = {label}")
    drop(page, f"{label}.bif", "no network")
    expect(page.get_by_role("alert")).to_contain_text(f"{label}.bif, line 1")
    assert page.locator("img").count() == 1
    picture = ElementTree.fromstring(
        Path(download(page, "Picture…", ".svg", "Export")).read_bytes()
    )
    assert label in picture.itertext()


def test_drafts_stay_with_their_row_and_none_is_lost_in_silence(visit):
    page = visit(FLU)
    select(page, "Flu")
    cell(page, "yes").fill("0.5")
    cell(page, "no").fill("0.5")
    page.reload()
    shows(page, "Flu", "50.0%")
    cell(page, "yes").fill("0.7")
    cell(page, "Name").fill("Grippe")
    cell(page, "State 1").fill("ja")
    page.keyboard.press("Enter")
    expect(cell(page, "ja")).to_have_value("0.7")
    download(page, "Save…", ".uai", "Save")
    expect(page.get_by_role("alert")).to_contain_text("Unfinished rows of Grippe")
    button(page, "New…").click()
    page.get_by_role("button", name="Flu symptoms").click()
    select(page, "Flu")
    expect(cell(page, "yes")).to_have_value("0.05")
    assert page.explorer.unsaved  # the edited one, in the history


def test_a_pasted_block_fits_or_is_refused(visit):
    page = visit(FLU, permissions=["clipboard-read", "clipboard-write"])
    select(page, "Nose")
    for text in ("1\t0\r\n1\t0\r\n1\t0", "30%\t70%\r\n30%\t70%\r\n"):
        page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        cell(page, "yes given Sinus = yes").press("Control+v")
        expect(page.get_by_role("alert")).to_have_count(int("%" not in text))
    shows(page, "Nose", "30.0%")
    page.keyboard.press("Control+z")
    expect(cell(page, "yes given Sinus = no")).to_have_value("0.1")


def test_quick_hands_delete_nothing_by_accident(visit):
    page = visit(ss.example("car"))
    select(page, "FanBelt")
    button(page, "Delete the state ok").dblclick(delay=60)
    button(page, "Delete the state broken").click()
    expect(card(page, "FanBelt").locator(".state")).to_have_count(1)
    page.keyboard.press("Backspace")
    select(page, "FanBelt")
    page.keyboard.type("nEngine noon")
    expect(page.locator("#node-name")).to_have_value("Engine noon")
    page.keyboard.press("Enter")
    expect(card(page, "Engine noon")).to_have_count(1)
    assert page.explorer.network["FanBelt"].states == ("slipping",)
    assert len(page.explorer.network) == 19
