import io
import json
from pathlib import Path

import pytest

import sepset as ss

CALLS = "-g JohnCalls=yes -g MaryCalls=yes"


def test_explanations(sepset):
    best = json.loads(sepset(f"mpe burglary {CALLS} --json").out)
    assert best["assignment"] == {"Burglary": "no", "Earthquake": "no", "Alarm": "yes"}
    assert "2     0.2836  Burglary=yes" in sepset(f"top_explanations burglary -k 2 {CALLS}").out
    assert "Posterior 0.7158" in sepset(f"marginal-map burglary Burglary {CALLS}").out


def test_value_of_information_with_costs(sepset):
    items = json.loads(sepset("value-of-information burglary Burglary --cost Alarm=9 --json").out)
    assert [item["variable"] for item in items][:3] == ["MaryCalls", "JohnCalls", "Alarm"]


def test_sensitivity_and_its_curve(sepset):
    assert "P(Sinus=yes | Flu=no, Allergy=no)" in sepset("sensitivity flu Sinus=yes").out
    curve = json.loads(sepset("sensitivity flu Flu=yes --curve 1 --json").out)["curve"]
    assert [p for _, p in curve] == pytest.approx([x for x, _ in curve])


def test_intervene(sepset):
    found = json.loads(sepset("intervene burglary Alarm=yes -t Burglary --json").out)
    assert found["yes"] == pytest.approx(0.001)
    assert sepset("intervene burglary Alarm=yes -o rung.bif").status == 0
    assert ss.read("rung.bif")["Alarm"].parents == ()


def test_approximate_answers_say_so(sepset):
    run = sepset(f"query burglary Burglary {CALLS} --method importance-sampling")
    assert "±" in run.out
    assert "Approximate" in run.out
    found = json.loads(sepset("query flu --method loopy --json").out)
    assert (found["approximate"], found["converged"]) == (True, True)


def test_sample_impute_and_surprise(sepset):
    assert (
        sepset("sample flu 50 --seed 1 -g Flu=yes -o rows.csv").out
        == "Sampled 50 rows into rows.csv.\n"
    )
    assert sepset("sample flu 50 --seed 1 -g Flu=yes").out == Path("rows.csv").read_text()
    Path("gaps.csv").write_text("id,Sinus,Nose,Flu\n01,?,yes,yes\n")
    assert sepset("impute flu gaps.csv").out == "id,Sinus,Nose,Flu\n01,yes,yes,yes\n"
    [row] = json.loads(sepset("surprise flu gaps.csv --json").out)
    assert row["Sinus"] is None
    assert row["Flu"] > row["Nose"] > 0
    Path("odd.csv").write_text("either,lung\nno,yes\n")
    assert json.loads(sepset("surprise asia odd.csv --json").out)[0]["lung"] == "Infinity"


@pytest.mark.parametrize(
    ("options", "typed", "asked", "ending"),
    [
        ("", "n\n", "A", "That is confident enough. Most probable: Burglary=no"),
        ("", "maybe\ndon't know\nYES\nq\n", "AAMJ", "Stopped."),
        ("", "", "A", "Stopped."),
        ("--ask JohnCalls", "yes\n", "J", "No question that is left would tell more."),
    ],
)
def test_diagnose(sepset, monkeypatch, options, typed, asked, ending):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    run = sepset(f"diagnose burglary --target Burglary --confidence 0.9999 {options}")
    assert "".join(line[0] for line in run.out.splitlines() if "? [" in line) == asked
    assert run.out.splitlines()[-1].startswith(ending)
