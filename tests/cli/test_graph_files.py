import json
from pathlib import Path

import polars as pl
import pytest

import sepset as ss


@pytest.fixture(autouse=True)
def _files(tmp_path):
    (tmp_path / "g.dagitty").write_text("dag { x [exposure] u [latent] u -> x -> y  u -> y }")
    pl.DataFrame({"x": range(40), "y": ["a", "b"] * 20}).write_csv(tmp_path / "d.csv")


def test_info(sepset):
    facts = json.loads(sepset("info g.dagitty --json").out)
    assert (facts["arcs"], facts["treatment"], facts["hidden"]) == (3, ["x"], ["u"])
    assert sorted(facts["nodes"]["y"]["parents"]) == ["u", "x"]
    assert "P(x | u)" in sepset("info g.dagitty --nodes --factorisation").out


def test_fit_takes_states_and_bins(sepset):
    sepset("fit g.dagitty d.csv --states u=2 --states y=b,a --bins x=10,20 -o n.json")
    net = ss.read("n.json")
    assert (len(net["u"].states), len(net["x"].states), net["y"].states) == (2, 3, ("b", "a"))
    assert "--bins 3 has no effect, since no variable" in sepset("fit n.json d.csv --bins 3").err
    assert "keeps its states and bins" in sepset("fit n.json d.csv --bins 3 --continuous").err


def test_learn_takes_a_short_target(sepset):
    assert list(json.loads(sepset("learn d.csv -t y --json").out)["learning"]["targets"]) == ["y"]


def test_learn_records_only_the_options_that_were_given(sepset):
    assert json.loads(sepset("learn d.csv --json").out)["fitting"]["call"]["options"] == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("draw g.dagitty -g u=yes", "Write 'u=yes' as 'u'"),
        ("independent g.dagitty x y -g u=yes", "Write 'u=yes' as 'u'"),
        ("info g.dagitty --node x", "`sepset fit` learns them"),
        ("evaluate d.csv g.dagitty", "The network comes before the table"),
        ("effect d.csv x y", "the causal graph comes first"),
    ],
)
def test_slips(sepset, arguments, message):
    run = sepset(arguments)
    assert run.status == 1
    assert message in run.err


def test_the_graph_that_the_error_shows_can_be_read(sepset):
    Path("own.dagitty").write_text(sepset("identify d.csv").err.partition("as in: ")[2])
    assert "{age}" in sepset("identify own.dagitty drug cure").out
