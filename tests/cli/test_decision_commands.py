import json
from pathlib import Path

import polars as pl
import pytest

import sepset as ss

OIL = ss.example("oil")


@pytest.fixture(autouse=True)
def _files(tmp_path):
    ss.sample(OIL, 200, seed=0).write_csv(tmp_path / "past.csv")
    (tmp_path / "sites.csv").write_text("Test,Seismic\nyes,diffuse\nno,\n")


def answer(run):
    assert run.status == 0, run.err
    return json.loads(run.out)


def test_solve_prints_what_the_function_gives(sepset):
    best = ss.solve(OIL, {"Test": "yes"}, likelihood={"Oil": [1, 2, 3]}, risk_tolerance=300)
    command = "solve oil -g Test=yes --likelihood Oil=1,2,3 --risk-tolerance 300"
    command += " --tree --risk-profile"
    assert sepset(command).out == f"{best}\n\n{best.risk_profile()}\n\n{best.tree()}\n"
    found = answer(sepset(f"{command} --json"))
    assert (found["expected_utility"], found["optimal"]) == (best.expected_utility, True)
    assert found["policies"]["Drill"] == best["Drill"].to_frame().to_dicts()
    assert found["tree"] == best.tree().to_frame().to_dicts()
    assert found["risk_profile"] == best.risk_profile().to_frame().to_dicts()


def test_a_policy_is_an_option_or_a_file(sepset):
    found = answer(sepset("solve oil --policy Test=no --json"))
    assert [found["expected_utility"], found["best_expected_utility"]] == pytest.approx([20, 22.5])
    Path("rule.csv").write_text("Seismic,Drill\nclosed,yes\nopen,no\ndiffuse,no\nuntested,no\n")
    found = answer(sepset("solve oil --policy Drill=rule.csv --json"))
    assert found["expected_utility"] == pytest.approx(0.24 * 87.5 - 10)
    ss.solve(OIL)["Drill"].to_frame().write_csv("best.csv")
    assert answer(sepset("solve oil --policy Drill=best.csv --json"))["optimal"]


def test_the_options_of_one_decision(sepset):
    found = answer(sepset("solve oil --decision Test --order Test,Drill --json"))
    assert found["best"] == "yes"
    assert found["expected_utilities"] == pytest.approx({"yes": 22.5, "no": 20})


def test_recall_is_passed_on(sepset):
    assert "no effect under limited recall" in sepset("solve oil --recall limited --order Test").err
    assert "no effect without decisions" in sepset("sensitivity flu Flu=yes --recall limited").err


def test_solve_saves_a_plot_and_the_network(sepset):
    assert sepset("solve oil --tree --plot tree.svg -o follows.json").status == 0
    assert "<svg" in Path("tree.svg").read_text()
    assert answer(sepset("query follows.json Drill --json"))["yes"] == pytest.approx(0.59)


def test_decide(sepset):
    assert answer(sepset("decide oil sites.csv --json")) == ss.decide(OIL, "sites.csv").to_dicts()
    run = sepset("decide oil sites.csv --decision Drill --risk-tolerance 50 -o out.csv")
    assert run.out == "Decided 2 rows into out.csv.\n"
    assert pl.read_csv("out.csv")["Drill"].to_list() == ["no", "no"]


def test_the_questions_that_a_network_takes_too(sepset):
    first = answer(sepset("value-of-information oil Drill --cost Oil=30 --json"))[0]
    assert first == {"variable": "Oil", "gain": 32.5, "cost": 30, "net_gain": 2.5}
    [first] = answer(sepset("sensitivity oil Test --top 1 --json"))
    assert (first["node"], first["threshold"], first["choice"]) == ("Cost", -12.5, "no")
    assert list(answer(sepset("query oil -g Test=yes -g Drill=no --json"))) == [*OIL.network]
    found = answer(sepset("intervene oil Test=yes Oil=wet -t Seismic --json"))
    assert found["open"] == pytest.approx(0.4)
    assert answer(sepset("sample oil 3 --seed 1 --json")) == ss.sample(OIL, 3, seed=1).to_dicts()
    assert answer(sepset("fit oil past.csv --prior network:10 --json"))["fitting"]["rows"] == 200
    assert "Certainty equivalent" in sepset("draw oil --risk-tolerance 100 --trail Oil Drill").out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve flu", "needs an influence diagram"),
        ("decide flu sites.csv", "needs an influence diagram"),
        ("solve oil --decision Test --tree", "gives no strategy"),
        ("solve oil --plot x.png", "either --tree or --risk-profile"),
        ("solve oil --tree --max-leaves 3", "more leaves"),
        ("solve oil --policy Drill=maybe", "no option"),
        ("solve oil --policy Drill=absent.csv", "no such file"),
        ("solve oil -g Test=yes,Cost=3", "no state"),
        ("sensitivity oil Test=yes", "a decision alone"),
        ("sensitivity oil Test --curve 1", "for a posterior"),
        ("query oil", "depends on the decision"),
        ("fit oil past.csv --continuous", "keep their kinds"),
        ("surprise oil sites.csv", "`sepset solve NET -o OUT` saves"),
        ("impute oil sites.csv", "not an influence diagram"),
        ("surprise oil sites.csv", "not an influence diagram"),
        ("mpe oil", "not an influence diagram"),
        ("top-explanations oil", "not an influence diagram"),
        ("marginal-map oil Oil", "not an influence diagram"),
        ("diagnose oil -t Oil", "not an influence diagram"),
    ],
)
def test_refusals(sepset, command, message):
    run = sepset(command)
    assert run.status == 1
    assert message in run.err
