import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import ROOT

import sepset as ss

WEATHER, WHERE = ss.example("weather"), {"sequence": "town", "time": "day"}
CASES, DAYS = "w.csv --sequence town --time day", "days.csv --sequence sequence --time time"


@pytest.fixture(autouse=True)
def _files(tmp_path):
    shutil.copy(ROOT / "examples" / "weather.csv", tmp_path / "w.csv")


def answer(run):
    assert (run.status, run.err) == (0, "")
    return json.loads(run.out)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("posteriors", {}),
        ("posteriors --filtering -t rain", {"filtering": True, "targets": ["rain"]}),
        ("impute", {}),
        ("surprise --filtering", {"filtering": True}),
        ("forecast --steps 2 -t rain", {"steps": 2, "targets": ["rain"]}),
    ],
)
def test_tables_are_those_of_the_functions(sepset, command, options):
    getattr(ss, command.split()[0])(WEATHER, "w.csv", output="a.csv", **WHERE, **options)
    assert sepset(f"{command} weather {CASES}").out == Path("a.csv").read_text()
    assert len(answer(sepset(f"{command} weather {CASES} --json"))) == len(pl.read_csv("a.csv"))


def test_a_plot_beside_the_table(sepset):
    run = sepset(f"posteriors weather {CASES} -t rain -o a.csv --plot a.svg --plot-sequence Colne")
    assert run.out == "Scored 35 rows into a.csv.\n"
    assert [town in Path("a.svg").read_text() for town in ("Ashby", "Colne")] == [False, True]
    assert "needs a dynamic network" in sepset("posteriors flu w.csv --plot a.svg").err


def test_sample_learn_fit_and_validate(sepset):
    assert sepset("sample weather 40 --steps 8 --seed 1 -o days.csv").status == 0
    drawn = ss.sample(WEATHER, 40, steps=8, seed=1).cast(pl.String)
    assert_frame_equal(pl.read_csv("days.csv", infer_schema=False), drawn)
    where = {"sequence": "sequence", "time": "time"}
    found = answer(sepset(f"learn {DAYS} --lags 2 --static climate -o a.json --json"))
    assert ss.read("a.json") == ss.learn("days.csv", lags=2, static="climate", **where)
    assert found["static"] == ["climate"]
    assert ["ground[t-1]", "ground"] in found["arcs"]
    assert "sequences  40" in sepset(f"learn {DAYS} --static ''").out
    assert "Save as .json or .xdsl" in sepset(f"learn {DAYS} -o a.bif").err
    assert "climate" in sepset(f"fit weather {DAYS} -o b.xdsl").out
    assert ss.read("b.xdsl") == ss.fit(WEATHER, "days.csv", **where)
    found = answer(sepset(f"evaluate weather {DAYS} -t rain --json"))
    expected = ss.evaluate(WEATHER, "days.csv", "rain", **where)
    assert found["log_likelihood"]["value"] == expected.log_likelihood
    for extra, options in [("--lags 1", {"lags": 1}), ("--graph weather", {"dag": WEATHER})]:
        found = answer(sepset(f"cross-validate {DAYS} --folds 2 {extra} --json"))
        expected = ss.cross_validate("days.csv", folds=2, **where, **options)
        assert found["log_likelihood"]["value"] == expected.log_likelihood


def test_info_convert_and_draw(sepset):
    found = answer(sepset("info weather --json"))
    assert (found["static"], found["lags"], found["parameters"]) == (1, 1, WEATHER.n_parameters)
    assert found["nodes"]["rain"]["by_step"][0] == {"from_step": 0, "parents": ["climate"]}
    assert "from step 1" in sepset("info weather --nodes").out
    assert "from step 1: rain given climate, rain[t-1]" in sepset("info weather --node rain").out
    later = answer(sepset("info weather --node rain --json"))["rain"][1]
    assert later["rows"][1] == ["wet", "no", 0.3, 0.7]
    assert "--unroll" in sepset("convert weather a.bif").err
    assert sepset("convert weather a.bif --unroll 2").status == 0
    assert ss.read("a.bif") == WEATHER.unroll(2)
    names = {f"{v}[{t}]": v + "0t"[t] for v in WEATHER if v != "climate" for t in (0, 1)}
    ss.write(WEATHER.unroll(2).rename(names), "b.bif")
    assert "--two-slice" in sepset("convert b.bif b.json --unroll 2").err
    assert sepset("convert b.bif b.json --two-slice").status == 0
    assert ss.read("b.json") == WEATHER
    assert sepset("draw weather").out == ss.draw(WEATHER).svg


def test_long_form(sepset):
    Path("wide.csv").write_text("id,bp_1,bp_2\n=a,120,\n")
    assert sepset("long-form wide.csv --sequence id").out == "id,time,bp\n'=a,1,120\n'=a,2,\n"
    assert sepset("long-form wide.csv bp -o a.csv").out == "Stacked 2 rows into a.csv.\n"
    assert answer(sepset("long-form wide.csv --time t --json"))[1]["t"] == 2


@pytest.mark.parametrize(
    "command",
    [
        "query weather", "mpe weather", "top-explanations weather",
        "marginal-map weather rain", "value-of-information weather rain", "solve weather",
        "diagnose weather -t rain", "sensitivity weather rain=yes", "intervene weather rain=yes",
        "decide weather w.csv", "report weather", "independent weather rain ground",
        "compare flu weather", "arc-strengths weather", "check-graph weather w.csv",
        "class-profiles weather", "bound --network weather --target rain --rows 9",
        "draw weather --trail rain ground", "draw weather -g rain=yes", "info weather -t rain",
    ],
)  # fmt: skip
def test_what_needs_a_static_network_says_so(sepset, command):
    run = sepset(command)
    assert run.status == 1
    assert "unroll" in run.err


def test_the_particle_filter(sepset):
    how = {"method": "particle-filter", "samples": 3, "seed": 4}
    level = ss.past("level")
    moves = {"a": ss.Normal(0, 1, {level: 1}), "b": ss.Normal(2, 1, {level: 1})}
    nodes = [
        ss.Node("valve", ["a", "b"], table=[0.5, 0.5]),
        ss.GaussianNode("level", table=ss.Normal(0, 1)),
        ss.GaussianNode("level", ["valve", level], moves),
        ss.GaussianNode("gauge", ["level"], ss.Normal(0, 1, {"level": 1})),
    ]
    ss.write(tank := ss.DynamicNetwork(nodes), "tank.json")
    pl.DataFrame({"gauge": [0.5, 1, 3, 4, 4.5, 6]}).write_csv("g.csv")
    ss.posteriors(tank, "g.csv", output="a.csv", **how)
    command = "posteriors tank.json g.csv --method particle-filter --samples 3"
    assert sepset(f"{command} --seed 4").out == Path("a.csv").read_text()
    assert sepset(f"{command} --seed 5").out != Path("a.csv").read_text()
    assert "--samples" in sepset("posteriors tank.json g.csv --samples 3").err


def test_samples_name_their_columns_and_fit_a_graph(sepset):
    where = "--sequence town --time day"
    assert not sepset(f"sample weather 20 --steps 3 --seed 1 {where} -o s.csv").err
    assert pl.read_csv("s.csv").columns[:2] == ["town", "day"]
    ss.write(WEATHER.dag, "g.dagitty")
    assert answer(sepset(f"fit g.dagitty s.csv {where} --json"))["static"] == ["climate"]
    assert answer(sepset(f"fit g.dagitty s.csv {where} --static '' --json"))["static"] == []
