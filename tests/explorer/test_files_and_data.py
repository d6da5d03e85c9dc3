"""Saving, opening and learning in the page."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest
from gestures import (
    box,
    build,
    button,
    card,
    download,
    downloaded,
    drop,
    enter,
    eventually,
    in_both_browsers,
)
from playwright.sync_api import expect

import sepset as ss
from sepset.explorer.child_process import ChildProcess
from sepset.explorer.learning_jobs import LearningJob
from sepset.explorer.learning_plans import LearningPlan
from sepset.explorer.wording import for_page
from sepset.formats.network_files import _FORMATS

FLU = ss.example("flu")
PATIENTS = ss.sample(FLU, 2000, seed=1)
SLOW = 240_000  # milliseconds, in case the kernels must compile
PYTHON = re.compile(r"`|read_table|--[a-z]|\w=|max_[a-z]+")


def offer(page, name, text):
    drop(page, name, text)
    expect(page.locator("#data-heading")).to_contain_text(name)
    page.wait_for_selector("#columns[aria-busy=false] table", timeout=SLOW)


def open_file(page, name):
    with page.expect_file_chooser() as choosing:
        button(page, "Open…").click()
    choosing.value.set_files(name)


def column(page, name):
    return page.locator("#columns tr", has=page.get_by_role("rowheader", name=name, exact=True))


@pytest.fixture
def start_and_pause(monkeypatch):
    """Starts learning, and holds its process still from its birth for as long as the test likes."""
    paused, create = [], ChildProcess.__init__

    def create_paused(child, folder):
        create(child, folder)
        process = psutil.Process(child._process.pid)
        process.suspend()
        paused.append(process)

    def start(page):
        with monkeypatch.context() as patched:
            patched.setattr(ChildProcess, "__init__", create_paused)
            button(page, "Start").click()
            eventually(page, lambda: paused)
        return paused.pop()

    return start


def test_every_format_saves_and_one_opens(visit):
    page = visit(FLU)
    offered = page.locator("#save-dialog option").evaluate_all("os => os.map(o => o.value)")
    assert {_FORMATS[extension] for extension in offered} == {*_FORMATS.values()}
    assert offered.pop() == ".dagitty"
    open_file(page, graph := download(page, "Save…", ".dagitty", "Save"))
    assert set(ss.read(graph).arcs) == set(FLU.dag.arcs)
    expect(page.locator("#messages")).to_contain_text("`sepset fit` makes a network of it")
    for extension in offered:
        saved = ss.read(name := download(page, "Save…", extension, "Save"))
        assert saved == FLU or (extension == ".uai" and saved.n_parameters == FLU.n_parameters)
    expect(page.locator("#notices")).to_contain_text("UAI has no names")
    open_file(page, name)
    expect(card(page, "Flu")).to_have_count(0)
    assert page.explorer.network == saved


def test_a_workbook_opens_as_the_network_or_the_table_that_it_holds(visit):
    page = visit()
    Path("damaged.xlsx").write_bytes(b"PK, and no more")
    open_file(page, "damaged.xlsx")
    expect(page.locator("#messages")).to_contain_text("damaged.xlsx")
    ss.write(FLU, "flu.xlsx")
    open_file(page, "flu.xlsx")
    expect(card(page, "Flu")).to_be_visible()
    assert page.explorer.network == FLU
    PATIENTS.head(50).write_excel("patients.xlsx")
    open_file(page, "patients.xlsx")
    expect(column(page, "Flu")).to_contain_text("2 states", timeout=SLOW)


@in_both_browsers
def test_a_typed_extension_chooses_the_format_and_renaming_keeps_names_as_titles(visit):
    nodes = [ss.Node(name, ["yes", "no"], table=[0.5, 0.5]) for name in ("Sore throat?", "Flu")]
    page = visit(ss.Network(nodes))
    button(page, "Save…").click()
    page.locator("#save-dialog [name=stem]").fill("model.xdsl")
    button(page, "Save").click()
    expect(page.locator("#save-dialog .problem")).to_contain_text("Tick “Rename labels”")
    page.get_by_label("Rename labels").check()
    assert downloaded(page, "Save") == "model.xdsl"
    titles = {name: node.title for name, node in ss.read("model.xdsl").items()}
    assert titles == {"Sore_throat": "Sore throat?", "Flu": None}


def test_an_empty_network_saves_and_reopens(visit):
    page = visit()
    button(page, "Save…").click()
    page.get_by_label("Rename labels").check()
    page.locator("#save-dialog select").select_option(".net")
    page.locator("#save-dialog [name=stem]").fill("blank")
    open_file(page, downloaded(page, "Save"))
    expect(page.locator("#name")).to_have_text("blank")


def test_each_column_is_shown_as_it_is_read_and_that_can_be_changed(visit):
    page, n = visit(), len(PATIENTS)
    table = PATIENTS.with_columns(
        day=pl.Series([f"2024-{row % 290:03}" for row in range(n)]),
        id=pl.arange(0, n),
        age=pl.Series([str(row % 80) if row % 50 else "refused" for row in range(n)]),
    )
    offer(page, "patients.csv", table.write_csv())
    expect(page.locator("#columns .problem")).to_contain_text("list it under “Gap labels”")
    page.get_by_role("textbox", name="Gap labels").fill("refused")
    expect(column(page, "age")).to_contain_text("5 bins")
    expect(column(page, "day")).to_contain_text("Left out: 290 different labels")
    expect(column(page, "id")).to_contain_text("like an ID")
    box(page, "Read day as").select_option("labels")
    expect(column(page, "day")).to_contain_text("290 states")
    box(page, "Read day as").select_option("automatic")
    box(page, "Read Headache as").select_option("nothing")
    box(page, "Read age as").select_option("edges")
    box(page, "Bins of age").fill("18; 65")
    button(page, "Start").click()
    expect(page.locator("#notices")).to_contain_text("2,000 rows of patients.csv", timeout=SLOW)
    assert not PYTHON.search(page.locator("#notices").inner_text())
    options = {"ignore": ["day", "id", "Headache"], "bins": {"age": [18, 65]}, "missing": "refused"}
    assert page.explorer.network == ss.learn(table.cast(pl.String), **options)


def test_a_failed_fit_returns_to_the_dialog(visit):
    page = visit(FLU)
    offer(page, "bad.csv", PATIENTS.head(50).write_csv() + "perhaps,no,no,no,no\n")
    page.get_by_label("Fit the tables").check()
    button(page, "Start").click()
    problem = page.locator("dialog[open] form > .problem")
    expect(problem).to_contain_text("bad.csv, row 51, column 'Flu'", timeout=SLOW)
    assert not PYTHON.search(problem.inner_text())
    page.get_by_role("checkbox", name="Read any other stray value as a gap").check()
    button(page, "Start").click()
    expect(page.locator("#notices")).to_contain_text("51 rows", timeout=SLOW)
    last = pl.DataFrame([{name: None if name == "Flu" else "no" for name in FLU}])
    expected = ss.fit(FLU, pl.concat([PATIENTS.head(50).cast(pl.String), last.cast(pl.String)]))
    for name, node in expected.items():
        np.testing.assert_allclose(page.explorer.network[name].table, node.table)


def test_a_fit_with_new_states_keeps_the_networks_notes(visit):
    notes = {"name": "Winter", "description": "From the clinic"}
    page = visit(ss.Network((node.replace(title="Seen") for node in FLU.values()), notes))
    offer(page, "patients.csv", PATIENTS.write_csv())
    page.get_by_label("with the states found in the data").check()
    button(page, "Start").click()
    expect(page.locator("#notices")).to_contain_text("Fitted the tables", timeout=SLOW)
    fitted = page.explorer.network
    assert {key: fitted.metadata[key] for key in notes} == notes
    assert (fitted["Flu"].states, fitted["Flu"].title) == (("no", "yes"), "Seen")


def test_learning_outlives_a_reload_is_cancelled_at_once_and_spares_later_edits(
    visit, start_and_pause
):
    page = visit(FLU)
    offer(page, "patients.csv", PATIENTS.write_csv())
    box(page, "Read Headache as").select_option("nothing")
    process = start_and_pause(page)
    page.reload()
    expect(page.locator("progress")).to_be_visible()
    button(page, "Cancel").click()
    expect(page.locator("#notices")).to_contain_text("Cancelled")
    eventually(page, lambda: not process.is_running())  # which, held still, polls no flag

    button(page, "Learn again…").click()
    process = start_and_pause(page)
    build(page, "Flu")
    enter(page, "Name", "Grippe")
    expect(card(page, "Grippe")).to_be_visible()
    process.resume()
    expect(page.get_by_role("alert")).to_contain_text("edited meanwhile", timeout=SLOW)
    assert "Grippe" in page.explorer.network
    button(page, "Use the result instead").click()
    expect(page.locator(".card")).to_have_count(4)
    button(page, "Undo").click()
    expect(card(page, "Grippe")).to_be_visible()


def test_a_learner_that_dies_is_reported(visit, start_and_pause):
    page = visit(FLU)
    offer(page, "patients.csv", PATIENTS.write_csv())
    start_and_pause(page).kill()
    expect(page.locator("dialog[open]")).to_contain_text("The work ended early")
    assert page.explorer.network == FLU


def test_a_learner_that_dies_before_its_start_is_confirmed_is_reported(visit, monkeypatch):
    monkeypatch.setattr(
        LearningJob, "start", lambda job, done: (job._process.kill(), job._run(done))
    )
    page = visit(FLU)
    offer(page, "patients.csv", PATIENTS.write_csv())
    with page.expect_response(lambda response: response.url.endswith("dismiss")):
        button(page, "Start").click()
    expect(page.locator("dialog[open]")).to_contain_text("The work ended early")


@pytest.mark.parametrize(
    ("name", "content", "task", "expected"),
    [
        ("a.csv", "a,b\nNA,x\nyes,y\n", "learn", "list it under “Gap labels”"),
        ("a.csv", "a,b\n1,2\n".encode("utf-16-le"), "learn", "under “How the file is read”."),
        ("a.dat", "a;b\nx;y\n", "learn", "under “How the file is read”."),
        ("a.csv", "Flu,Nose\nyes,no\n", "fit-states", "choose “Fit the tables of this network”."),
    ],
)
def test_advice_names_the_pages_controls(tmp_path, name, content, task, expected):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    found = LearningPlan(task).preview(path, FLU)
    text = for_page(" ".join([found["problem"] or "", *found["remarks"]]).replace(str(path), name))
    assert expected in text
    assert not PYTHON.search(text)


def test_advice_on_a_networks_workbook_and_on_bins_names_no_option():
    ss.write(FLU, workbook := Path("flu.xlsx"))
    assert "Choose “Open…”" in for_page(LearningPlan("learn").preview(workbook, FLU)["problem"])
    (table := Path("a.csv")).write_text("a\n1\n2\n3\n", encoding="utf-8")
    plan = LearningPlan("learn", columns=[("a", "bins", "100000")])
    [remark] = map(for_page, plan.preview(table, FLU)["remarks"])
    assert "a bin of its own" in remark
    assert not PYTHON.search(remark)


def test_advice_on_limits_names_no_option():
    with pytest.raises(ss.TooLarge) as refused:
        ss.marginals(ss.example("car"), max_work=1)
    assert for_page(str(refused.value)).endswith("the explorer allows 1. Observe more variables.")
