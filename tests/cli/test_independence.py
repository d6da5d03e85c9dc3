import json

import pytest
from samples import coin, copy_of

import sepset as ss


def test_sets_states_and_numbers(sepset):
    found = json.loads(sepset("independent asia tub,asia smoke -g dysp=yes --numbers --json").out)
    assert (found["a"], found["given"], found["separated"]) == (["asia", "tub"], ["dysp"], False)
    assert found["steps"][0]["opened_by"] == "dysp"
    expected = ss.numerically_independent(
        ss.example("asia"), ["tub", "asia"], "smoke", {"dysp": "yes"}
    )
    assert found["bits"] == expected.bits > 0


def test_names_that_hold_commas_and_signs(sepset):
    ss.write(ss.Network([coin("a,b"), copy_of("c=d", "a,b"), copy_of("e", "c=d")]), "odd.json")
    assert json.loads(sepset("independent odd.json a,b e -g c=d --json").out)["cut"] == ["c=d"]


def test_the_working_for_programs(sepset):
    found = json.loads(sepset("query burglary Burglary -g Alarm=yes --explain --json").out)
    assert found["probabilities"]["yes"] == pytest.approx(0.373551228)
    assert sorted(found["dropped"]) == ["JohnCalls", "MaryCalls"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("independent asia tub smok", "Did you mean 'smoke'"),
        ("independent asia tub smoke -g dysp=maybe", "no state of 'dysp'"),
        ("query asia tub -g dysp=yes,xray=no", "Repeat the option"),
        ("query asia --explain", "at least one target"),
        ("query asia tub --explain --method loopy", "exact method"),
        ("compare asia flu", "same nodes"),
    ],
)
def test_mistakes(sepset, arguments, message):
    run = sepset(arguments)
    assert run.status == 1
    assert message in run.err
