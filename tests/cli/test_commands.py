import json
import sys
from pathlib import Path

import polars as pl
import pytest
from samples import grid

import sepset as ss


def test_query_shows_bars(sepset):
    run = sepset("query burglary Burglary --given JohnCalls=yes -g marycalls=YES")
    assert run.out.splitlines()[1].split() == ["yes", "0.2842", "██████▉"]


def test_query_as_json(sepset):
    joint = json.loads(sepset("query flu Flu Allergy --json").out)
    assert joint["yes"]["no"] == pytest.approx(0.04)
    each = json.loads(sepset("query flu --likelihood Flu=19,1 --json").out)
    assert list(each) == list(ss.example("flu"))
    assert each["Flu"]["yes"] == pytest.approx(0.5)


def test_a_finding_splits_at_the_first_sign_that_ends_a_name(sepset):
    ss.write(ss.Network([ss.Node("a=b", ["<=5", "[red]x"], table=[0.5, 0.5])]), "odd.bif")
    assert json.loads(sepset("query odd.bif a=b --given a=b=<=5 --json").out)["<=5"] == 1
    assert "[red]x" in sepset("query odd.bif").out


def test_info(sepset):
    facts = json.loads(sepset("info asia --json").out)
    assert (facts["variables"], facts["parameters"], facts["plan"]["total_entries"]) == (8, 18, 40)
    assert "bronc, either" in sepset("info asia --nodes").out
    ss.write(grid(40), "grid.bif")
    assert "1,600" in sepset("info grid.bif").out


def test_posteriors_keeps_the_other_columns(sepset):
    Path("cases.csv").write_text("id,JohnCalls,MaryCalls\n007,yes,yes\n008,,?\n")
    run = sepset("posteriors burglary cases.csv -o out.csv -t Burglary")
    assert run.out == "Scored 2 rows into out.csv.\n"
    assert run.err.endswith("warning: Passed over 1 column matching no variable: 'id'.\n")
    out = pl.read_csv("out.csv", schema_overrides={"id": pl.String})
    assert out.columns == ["id", "Burglary=yes", "Burglary=no"]
    assert out.row(0)[:2] == ("007", pytest.approx(0.284171835))
    assert sepset("posteriors burglary cases.csv -t Burglary").out == Path("out.csv").read_text()
    assert json.loads(sepset("posteriors burglary cases.csv --json").out)[1]["id"] == "008"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("query burglery", "Did you mean 'burglary'"),
        ("query nothing.bif", "nothing.bif: there is no such file"),
        ("query asia -g smoke", "NAME=VALUE"),
        ("query asia -g smok=yes", "Did you mean 'smoke'"),
        ("query asia -g smoke=yes -g smoke=no", "given twice"),
        ("query asia -g lung=yes -g either=no", "either=no and lung=yes cannot hold together"),
        ("query asia --likelihood smoke=high", "must be numbers"),
        ("query asia --max-memory 10", "--max-memory allows 10 bytes"),
        ("query asia --max-memory lots", "is no size"),
        ("query ./", "Is a directory"),
        ("posteriors asia nothing.csv", "no such file"),
    ],
)
def test_mistakes_end_in_a_short_message(sepset, arguments, message):
    run = sepset(arguments)
    assert run.status != 0
    assert message in run.err
    assert not run.out


def test_the_list_of_commands_cuts_no_summary_off(sepset):
    assert "...\n" not in sepset("--help").out.partition("Commands:")[2]


@pytest.mark.parametrize(
    ("pip", "installer"), [("here", "{} -m pip install"), (None, "uv pip install --python {}")]
)
def test_a_missing_extra_names_its_packages_and_this_python(sepset, monkeypatch, pip, installer):
    needs = ["numpy>=2", "jinja2>=3; extra == 'report'", 'a[b]; extra == "report"']
    monkeypatch.setattr("importlib.metadata.requires", lambda _: [*needs, "c; extra == 'all'"])
    monkeypatch.setattr("importlib.util.find_spec", lambda _: pip)
    monkeypatch.setattr("sys.executable", "/my env/max_work/python")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    command = installer.format('"/my env/max_work/python"')
    assert sepset("report flu").err.endswith(f'with: {command} "jinja2>=3" "a[b]"\n')
