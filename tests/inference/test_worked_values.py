from math import exp, inf

import numpy as np
import pytest
from samples import BITS, chain, coin, copy_of

import sepset as ss

BURGLARY = ss.example("burglary")
BOTH_CALL = {"JohnCalls": "yes", "MaryCalls": "yes"}


def near(value):
    return pytest.approx(value, abs=1e-9)


def test_burglary():
    assert ss.query(BURGLARY, "Burglary", BOTH_CALL)["yes"] == near(0.284171835)
    assert exp(ss.log_evidence(BURGLARY, BOTH_CALL)) == pytest.approx(0.002084100239, abs=1e-12)
    calls = ss.query(BURGLARY, ["JohnCalls", "MaryCalls"], {"Burglary": "yes", "Earthquake": "no"})
    assert calls["no", "no"] == near(0.08463)
    assert BURGLARY.n_parameters == 10


def test_explaining_away():
    assert ss.query(BURGLARY, "Burglary", {"Alarm": "yes"})["yes"] == near(0.373551228)
    both = {"Alarm": "yes", "Earthquake": "yes"}
    assert ss.query(BURGLARY, "Burglary", both)["yes"] == near(0.003268424)


def test_asia():
    given = {"xray": "yes", "dysp": "yes"}
    assert ss.query(ss.example("asia"), "lung", given)["yes"] == near(0.621252797)


def test_a_loop(single_path):
    wet = {
        ("0", "0"): [0.99, 0.01],
        ("0", "1"): [0.9, 0.1],
        ("1", "0"): [0.9, 0.1],
        ("1", "1"): [0, 1],
    }
    net = ss.Network([
        coin("cloudy"),
        ss.Node("sprinkler", BITS, ["cloudy"], [[0.1, 0.9], [0.5, 0.5]]),
        ss.Node("rain", BITS, ["cloudy"], [[0.8, 0.2], [0.2, 0.8]]),
        ss.Node("wet", BITS, ["sprinkler", "rain"], wet),
    ])  # fmt: skip
    assert ss.query(net, "wet")["0"] == near(0.6471)


def test_a_loose_part(single_path):
    net = ss.Network([coin("A"), copy_of("B", "A"), coin("C", 0.6)])
    np.testing.assert_allclose(ss.query(net, "C", {"B": "0"}).probabilities, [0.6, 0.4])


def test_impossible_evidence_is_named_even_where_pruning_would_hide_it(single_path):
    net = ss.Network([coin("A"), copy_of("B", "A", 1.0), copy_of("C", "B"), coin("D")])
    given = {"A": 0, "B": 1, "D": 0}
    with pytest.raises(ss.ImpossibleEvidence, match="A=0 and B=1 cannot") as caught:
        ss.query(net, "C", given)
    assert caught.value.findings == {"A": "0", "B": "1"}
    assert ss.log_evidence(net, given) == -inf


def test_soft_evidence():
    net = ss.Network([coin("A", 0.3)])
    assert ss.query(net, "A", likelihood={"A": [0.8, 0.2]})["0"] == near(0.631578947)
    assert ss.query(net, "A", likelihood={"a": {1: 2, 0: 8}})["0"] == near(0.631578947)
    with pytest.raises(ss.ImpossibleEvidence, match="A=0 and the likelihood"):
        ss.query(net, "A", {"A": 0}, likelihood={"A": [0, 1]})


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [1, inf], "high", {0: 1}, 0.5])
def test_bad_likelihoods(weights):
    with pytest.raises(ss.InvalidArgument, match="one finite, non-negative weight"):
        ss.query(chain(2), "x0", likelihood={"x1": weights})


def test_labels_are_never_positions():
    net = ss.Network([ss.Node("size", [10, 20, 30], table=[0.2, 0.3, 0.5])])
    with pytest.raises(ss.UnknownName, match="1 is no state of 'size'"):
        ss.query(net, "size", {"size": 1})
    with pytest.raises(ss.UnknownName):
        ss.query(net, "size")[0]
    assert ss.query(net, "size", {"size": 20.0})[20] == 1


def test_a_misspelling_gets_the_nearest_name():
    with pytest.raises(ss.UnknownName, match="Did you mean 'Burglary'"):
        ss.query(BURGLARY, "Burglery")
    with pytest.raises(ss.UnknownName, match="Did you mean 'JohnCalls'"):
        ss.marginals(BURGLARY, {"JonCalls": "yes"})


def test_none_means_not_observed():
    assert ss.log_evidence(BURGLARY, {"Alarm": None, "JohnCalls": float("nan")}) == 0


def test_a_distribution_is_labelled():
    answer = ss.query(ss.example("flu"), ["Allergy", "Flu"])
    assert answer.variables == ("Allergy", "Flu")
    assert dict(answer)["yes", "no"] == near(0.19)
    assert answer.to_frame().row(1) == ("yes", "no", near(0.19))
    with pytest.raises(ss.UnknownName, match="one state for each"):
        answer["yes"]
    with pytest.raises(ValueError, match="read-only"):
        answer.probabilities[0] = 1


def test_targets_must_be_distinct_and_present():
    with pytest.raises(ss.InvalidArgument, match="'Alarm' twice"):
        ss.query(BURGLARY, ["Alarm", "alarm"])
    with pytest.raises(ss.InvalidArgument, match="at least one target"):
        ss.query(BURGLARY, [])
