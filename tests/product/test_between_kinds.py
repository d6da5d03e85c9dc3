"""Where one kind of model meets a verb that was made for another: single answers and messages."""

import re

import numpy as np
import polars as pl
import pytest
from product.kinds import MODELS, rows_of

import sepset as ss
from sepset.cli.app import app
from sepset.cli.wording import in_shell_words


def test_a_diagram_answers_each_row_as_it_does_one_case():
    oil = ss.example("oil")
    cases = [{"Test": "yes", "Seismic": "open"}, {"Oil": "wet"}, {"Test": "no", "Drill": "no"}] * 2
    found = ss.posteriors(oil, cases, "Oil")
    assert found["Oil"] == pytest.approx(
        np.array([ss.query(oil, "Oil", case).probabilities for case in cases])
    )
    assert np.exp(found.log_evidence) == pytest.approx([0.35, 0.3, 1] * 2)
    assert found.log_evidence == pytest.approx([ss.log_evidence(oil, case) for case in cases])
    ss.posteriors(oil, cases, "Oil", log_evidence=True, output="scored.parquet")
    assert pl.read_parquet("scored.parquet")["log_evidence"].to_list() == list(found.log_evidence)


def test_a_diagram_refuses_what_depends_on_an_open_decision():
    oil, refusal = ss.example("oil"), r"Row 2 leaves the decision 'Test' open, and 'Seismic'"
    for targets, last in ((None, {"Oil": "wet"}), ("Oil", {"Seismic": "open"})):
        with pytest.raises(ss.DataError, match=refusal):
            ss.posteriors(oil, [{"Test": "yes"}, last], targets)
    with pytest.raises(ss.InvalidArgument, match="'Test', which is still open"):
        ss.log_evidence(oil, {"Seismic": "open"})
    for verb in (ss.value_of_information, ss.sensitivity):
        with pytest.raises(ss.InvalidArgument, match=r"'Oil' is no decision.*solve\(diagram\)"):
            verb(oil, "Oil")


def test_a_softmax_is_worth_observing_once_its_parents_are_known():
    net = MODELS["softmax"]
    with pytest.warns(ss.SepsetWarning, match="Left out 's'"):
        assert [each.variable for each in ss.value_of_information(net, "a")] == ["b", "x", "c"]
    assert "s" in [each.variable for each in ss.value_of_information(net, "a", {"x": 1})]
    assert ss.marginals(net, {"x": 1})["s"]["yes"] == pytest.approx(0.5)
    assert ss.impute(net, [{"x": 3, "s": None}])["s"].item() == "yes"


def test_a_mixed_network_may_be_the_prior_of_learning():
    net = MODELS["mixed"]
    assert ss.learn(rows_of(net, 120), prior=ss.NetworkPrior(net, 10), steps=5).continuous == ("x",)


@pytest.mark.filterwarnings("ignore:A prior's rows do not reach a Softmax")
@pytest.mark.parametrize(
    "below",
    [
        ss.Node("z", ["0", "1"], ["s"], np.eye(2)),
        ss.GaussianNode("z", table=ss.Normal(0, 1, {("s", "yes"): 1})),
    ],
)
def test_a_prior_serves_above_a_softmax_and_not_below(below):
    net = MODELS["softmax"].with_nodes(below)
    rows, prior = rows_of(net, 120), ss.NetworkPrior(net, 120)
    with pytest.raises(ss.InvalidArgument, match=r"below 's', which is a Softmax.*BDeu"):
        ss.fit(net, rows, prior)
    above = ss.fit(ss.DAG([("a", "b")]), rows.select("a", "b"), prior)
    assert above["a"].table[0] == pytest.approx((0.3 + (rows["a"] == "yes").mean()) / 2)


def test_a_mixture_is_no_joint_table():
    with pytest.raises(ss.InvalidArgument):
        ss.from_joint(ss.query(MODELS["mixed"], "x"))


def test_a_past_needs_a_dynamic_network():
    with pytest.raises(ss.InvalidModel, match="belongs in a DynamicNetwork"):
        ss.Network(MODELS["dynamic"])


def test_the_commands_name_their_own_ways_forward(sepset):
    ss.write(MODELS["mixed"], "net.json")
    steps = re.findall(r"`sepset ([^`]*)`", sepset("mpe net.json").err)
    for step in steps:
        step = step.replace("NET", "net.json").replace("OUT", "binned.json")
        assert sepset(step.replace("100000", "500")).status == 0
    assert sepset("mpe binned.json").status == 0
    assert "separated" in sepset("independent graph.dagitty a c --given b --json").out
    assert '"shd": 0' in sepset("compare graph.dagitty net.json --json").out


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        (
            "Raise max_memory, or list it under `fixed`.",
            "Raise --max-memory, or list it under --fixed.",
        ),
        ("Ask with filtering=True or lags=2.", "Ask with --filtering or --lags 2."),
        ("escape_formulas=False has no effect.", "--no-escape-formulas has no effect."),
        ("Use read_table(path, sheet=NAME) or --sheet NAME.", "Use --sheet NAME."),
        (
            "In max_work.csv, 'max_memory' is no state where time=5. Their log_evidence is -inf.",
            None,
        ),
    ],
)
def test_options_are_spelled_as_on_the_command_line_and_the_users_text_is_kept(python, shell):
    assert in_shell_words(app, python) == (shell or python)
