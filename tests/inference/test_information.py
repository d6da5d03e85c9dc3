import numpy as np
import oracle
import pytest

import sepset as ss

BURGLARY = ss.example("burglary")


@pytest.mark.parametrize("seed", range(50))
def test_against_enumeration(seed, single_path):
    net, given, soft, table = oracle.possible_question(seed)
    targets = np.random.default_rng(seed).permutation(net.names)[: 1 + seed % 3].tolist()
    items = ss.value_of_information(net, targets, given, likelihood=soft)
    expected = {
        name: oracle.mutual_information(net, table, targets, [name])
        for name in net
        if name not in targets and name not in given
    }
    assert {item.variable: item.bits for item in items} == pytest.approx(expected, abs=1e-12)
    assert [item.bits for item in items] == pytest.approx(sorted(expected.values())[::-1], abs=1e-9)


def test_bits_about_burglary():
    items = ss.value_of_information(BURGLARY, "Burglary")
    assert [item.variable for item in items] == ["Alarm", "MaryCalls", "JohnCalls", "Earthquake"]
    expected = [0.008081142, 0.003329820, 0.003026773, 0]
    assert [item.bits for item in items] == pytest.approx(expected, abs=1e-9)


def test_costs_change_the_ranking():
    costs = {"alarm": 10, "JohnCalls": 0, "Earthquake": 0}
    items = ss.value_of_information(BURGLARY, "Burglary", costs=costs)
    ranking = [("JohnCalls", 0), ("MaryCalls", 1), ("Alarm", 10), ("Earthquake", 0)]
    assert [(item.variable, item.cost) for item in items] == ranking
    with pytest.raises(ss.InvalidArgument, match="cost of 'Alarm'"):
        ss.value_of_information(BURGLARY, "Burglary", costs={"Alarm": -1})
