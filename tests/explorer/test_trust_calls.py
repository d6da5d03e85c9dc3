"""The server's answers about trust, against the library's own. No browser is needed."""

import json
import sys
from base64 import b64decode

import polars as pl
import pytest

import sepset as ss
from sepset.explorer.calls import calls_on
from sepset.explorer.held_table import HeldTable
from sepset.explorer.scene import Finding
from sepset.explorer.temporary_files import Upload
from sepset.explorer.trust import checks
from sepset.explorer.trust.cases import case_of
from sepset.explorer.workspace import Caller, StaleRevision, Workspace

FLU = ss.example("flu")
TRAIN, TEST = (ss.sample(FLU, 120, seed=seed) for seed in (1, 2))


@pytest.fixture(scope="module")
def fitted():
    return ss.fit(FLU.dag, TRAIN)


def caller_of(net, text=None, name="cases.csv"):
    """Return a function that makes a call, and passes its answer through strict JSON."""
    calls = calls_on(Workspace(net, None))

    def call(path, caller=Caller("tab"), **arguments):  # noqa: B008
        return json.loads(json.dumps(calls[path](caller, **arguments), allow_nan=False))

    if text is not None:
        call("do/hold_table", name=name, content=text.encode())
    return call


def test_intervals_are_for_the_findings_of_every_kind(fitted):
    call = caller_of(fitted)
    assert call("ask/has_counts")
    assert not caller_of(FLU)("ask/has_counts")
    call("do/toggle", name="Nose", state=0, kind="observed")
    call("do/toggle", name="Allergy", state=1, kind="do")
    call("do/weigh", name="Headache", weights=[0.2, 1])
    [found] = call("ask/intervals", names=["Flu"])["intervals"]
    expected = ss.query(
        ss.intervene(fitted, {"Allergy": fitted["Allergy"].states[1]}),
        "Flu",
        {"Nose": fitted["Nose"].states[0]},
        likelihood={"Headache": [0.2, 1]},
        interval=0.95,
    )
    assert [lower for _, lower, _ in found["ranges"]] == pytest.approx(expected.lower)
    assert [upper for _, _, upper in found["ranges"]] == pytest.approx(expected.upper)
    assert found["restsOn"][0]["share"] == pytest.approx(expected.rests_on[0].share)
    with pytest.raises(StaleRevision):
        call("ask/intervals", Caller("tab", revision=1), names=["Flu"])


def test_intervals_say_that_an_edited_table_counts_as_exact(fitted):
    edited = fitted.with_nodes(fitted["Flu"].replace(table=[0.5, 0.5]))
    [note] = caller_of(edited)("ask/intervals", names=["Nose"])["notes"]
    assert "no counts behind 'Flu'" in note


def test_the_tornado_is_what_editing_each_entry_gives():
    call = caller_of(FLU)
    call("do/toggle", name="Nose", state=0, kind="observed")
    bars = call("ask/tornado", target="Flu", state="yes", change=0.1)
    widths = [abs(bar["beliefs"][1] - bar["beliefs"][0]) for bar in bars]
    assert len(bars) == 8  # a bar for each row of every table but Headache's
    assert widths == sorted(widths, reverse=True)
    for bar in bars:
        node = FLU[bar["name"]]
        row = tuple(FLU[parent].states.index(label) for parent, label in bar["parents"])
        for value, belief in zip(bar["values"], bar["beliefs"], strict=True):
            table = node.table.copy()
            table[row] = [value if each == bar["state"] else 1 - value for each in node.states]
            edited = FLU.with_nodes(node.replace(table=table))
            assert belief == pytest.approx(ss.query(edited, "Flu", {"Nose": "yes"})["yes"])


def test_strengths_by_the_network_and_by_a_table():
    call = caller_of(FLU, TEST.write_csv())
    for reading, measure in ((None, "bits"), ({}, "score_loss")):
        expected = ss.arc_strengths(FLU, TEST).sort(measure, descending=True)
        arcs = call("ask/strengths", reading=reading)["arcs"]
        assert [(a["parent"], a["child"]) for a in arcs] == expected["parent", "child"].rows()
        assert [arc["strength"] for arc in arcs] == pytest.approx(expected[measure].to_list())
    with pytest.raises(ss.InvalidArgument, match="Choose a table"):
        call("ask/strengths", Caller("another tab"), reading={})


def figures(found):
    return {line["measure"]: line["model"] + line["baseline"] for line in found["figures"]}


def test_validation_reads_the_table_as_the_dialog_says(fitted):
    table = TEST.with_columns(
        n=pl.int_range(120) % 3 + 1,
        Nose=pl.when(pl.int_range(120) % 7 == 0)
        .then(pl.lit("lost"))
        .otherwise(pl.col("Nose").cast(str)),
    )
    call = caller_of(fitted, table.write_csv(separator=":"))
    reading = {"task": "learn", "file": {"delimiter": ":"}, "columns": [["n", "weights", ""]]}
    with pytest.raises(ss.DataError, match=r"In cases\.csv, .*'lost' is no state"):
        call("ask/validation", reading=reading, targets=["Flu"])
    found = call("ask/validation", reading=reading | {"missing": ["lost"]}, targets=["Flu"])
    scores = ss.evaluate(fitted, table, "Flu", weights="n", missing="lost")["Flu"]
    loss = scores.log_loss
    assert figures(found)["log_loss"] == pytest.approx(
        [loss, loss.standard_error, loss.baseline, loss.baseline.standard_error]
    )
    assert found["target"]["confusion"] == scores.confusion.tolist()
    assert len(found["target"]["calibration"]) == len(scores.calibration)
    assert not found["isTraining"]


def test_the_rows_of_the_fit_are_known_and_cross_validated(fitted):
    call = caller_of(fitted, TRAIN.write_csv())
    assert call("ask/validation", reading={}, targets=[])["isTraining"]
    found = call("ask/validation", reading={}, targets=["Flu"], out_of_fold=True)
    expected = ss.cross_validate(TRAIN, FLU.dag, "Flu")["Flu"].log_loss
    assert figures(found)["log_loss"][0] == pytest.approx(expected)
    assert "10 folds" in found["method"]


def test_an_impossible_row_has_an_infinite_figure():
    call = caller_of(ss.Network([ss.Node("a", ["x", "y"], table=[1, 0])]), "a\nx\ny\n")
    found = call("ask/validation", reading={}, targets=[])
    assert figures(found)["log_likelihood"][:2] == ["-Infinity", None]


def test_a_row_becomes_the_findings():
    bins = ss.Bins([18, 65])
    net = ss.Network(
        [
            ss.Node("age", bins.labels, table=[0.2, 0.6, 0.2], bins=bins),
            ss.Node("s", ["yes", "no"], table=[1, 0], title="Smokes"),
            ss.Node("ill", ["yes", "no"], ["s"], [[0.5, 0.5], [0.1, 0.9]]),
        ]
    )
    call = caller_of(net, "id;age;Smokes;ill\nA;70,5;no;yes\nB;?;yes;\nC;old;maybe;no\n")

    def show(row, **reading):
        view = call("do/show_case", reading=reading, row=row, held_out="ill")
        found = call("ask/case", reading=reading, row=row, held_out="ill")
        assert (found["isShown"], found["rows"]) == (True, 3)
        return {name: finding["state"] for name, finding in view["findings"]}, found

    findings, found = show(1)
    assert findings == {"age": 2, "s": 1}  # though that state has probability 0
    assert (found["truth"]["state"], found["others"], found["strays"]) == (0, [["id", "A"]], [])
    findings, found = show(3)
    assert (findings, found["truth"]["state"]) == ({}, 1)
    assert found["strays"][0].startswith("Column 'age': 'old' is no")
    assert (
        found["strays"][1]
        == "Column 'Smokes': 'maybe' is no state of 's'. Choose from 'yes', 'no'."
    )
    assert len(show(3, missing=["old"])[1]["strays"]) == 1
    findings, found = show(2)
    assert (findings, found["truth"]) == ({"s": 0}, None)
    assert not call("ask/case", reading={}, row=1)["isShown"]
    with pytest.raises(ss.InvalidArgument, match="has 3 rows, so there is no row 4"):
        show(4)
    assert not call("do/undo")["canUndo"]  # all the rows were one step
    with pytest.raises(ss.DataError, match="No column of"):
        caller_of(net, "p,q\n1,2\n")("do/show_case", reading={}, row=1)


def test_numbers_stay_numbers_in_a_mixed_network():
    net = ss.Network(
        [
            ss.GaussianNode("x", table=ss.Normal(1, 2)),
            ss.GaussianNode("y", parents=["x"], table=ss.Normal(0, 1, {"x": 3})),
            ss.Node("a", ["yes", "no"], table=[0.5, 0.5]),
        ]
    )
    table = HeldTable(Upload("t.csv", b"x,y,a\n0,0.5,no\n,7.25,yes\n2,5,no\n"), {})
    case = case_of(net, table, 1, "y")
    assert case.findings == {"x": Finding("observed", value=0.0), "a": Finding("observed", 1)}
    assert case.truth.value == 0.5
    assert list(case_of(net, table, 2, None).findings) == ["y", "a"]
    found, expected = (
        checks.validation(net, table, ["y"], False),
        ss.evaluate(net, table.opened(), "y"),
    )
    assert figures(found).keys() == {"log_loss", "rmse", "coverage", "log_likelihood"}
    assert figures(found)["rmse"][0] == expected["y"].rmse
    assert (found["target"]["name"], found["target"]["confusion"]) == ("y", [])


def test_the_report_names_the_table_and_no_path(fitted, monkeypatch):
    text = TEST.with_row_index("id").write_csv()
    call = caller_of(fitted, text, "../my <ward>.csv")
    page = b64decode(call("ask/report", reading={}, targets=[])).decode()
    assert f"{ss.evaluate(fitted, TEST).log_likelihood:.4g}" in page
    assert "my _ward_.csv" in page
    assert "sepset-" not in page
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(ss.MissingExtra, match=r"sepset\[report\].*pip install .*jinja2"):
        call("ask/report", reading=None, targets=[])
