from math import log

import numpy as np
import pytest
from samples import BITS, REGIMES, chain, coin, copy_of, frame_of

import sepset as ss

ORDERS = {
    "grouped": "0" * 201 + "1" * 200,
    "reversed": "1" * 200 + "0" * 201,
    "interleaved": "01" * 200 + "0",
}
STAR = ss.Network([coin("class"), *(copy_of(f"c{i:03}", "class") for i in range(401))])
LOG_EVIDENCE = log(0.5) + 200 * log(0.99 * 0.01)


def findings(order):
    return {f"c{i:03}": state for i, state in enumerate(order)}


@pytest.mark.parametrize("order", ORDERS)
def test_later_findings_bring_a_class_back(order, single_path):
    given = findings(ORDERS[order])
    assert ss.query(STAR, "class", given)["0"] == pytest.approx(0.99, abs=1e-10)
    assert ss.marginals(STAR, given)["class"]["0"] == pytest.approx(0.99, abs=1e-10)
    assert ss.log_evidence(STAR, given) == pytest.approx(LOG_EVIDENCE, abs=1e-9)


@pytest.mark.parametrize("method", REGIMES)
def test_rows_that_need_logs_sit_beside_rows_that_do_not(method):
    cases = [*map(findings, ORDERS.values()), {"c000": "0"}, findings("0" * 100)]
    result = ss.posteriors(STAR, frame_of(STAR, cases), method=method)
    np.testing.assert_allclose(result["class"][:4, 0], 0.99, atol=1e-10)
    np.testing.assert_allclose(result["class"][4, 1], 99.0**-100, rtol=1e-9)
    np.testing.assert_allclose(result.log_evidence[:4], [LOG_EVIDENCE] * 3 + [log(0.5)], atol=1e-9)


@pytest.mark.parametrize("method", REGIMES)
def test_very_unlikely_is_not_impossible(method):
    net = STAR.with_nodes(copy_of("proof", "class", fidelity=1.0))
    given = findings("0" * 400) | {"proof": "1"}
    result = ss.posteriors(net, frame_of(net, [given]), method=method)
    assert result["class"][0].tolist() == [0, 1]
    assert result.log_evidence[0] == pytest.approx(log(0.5) + 400 * log(0.01))
    assert ss.query(net, "class", given)["1"] == 1


@pytest.mark.parametrize("method", REGIMES)
def test_a_long_unlikely_sequence(method):
    net = chain(3001)
    given = {f"x{i}": BITS[i // 2 % 2] for i in range(0, 3001, 2)}
    result = ss.posteriors(net, frame_of(net, [given]), method=method)
    assert result.log_evidence[0] == pytest.approx(log(0.5) + 1500 * log(0.18))
    np.testing.assert_allclose([result[f"x{i}"][0, 0] for i in range(1, 3001, 2)], 0.5)


@pytest.mark.parametrize("scale", [1e-320, 1e-200, 1e200, 1e308])
def test_likelihoods_of_any_magnitude(scale, single_path):
    net, soft = chain(4), {f"x{i}": [scale, scale] for i in range(4)}
    assert ss.query(net, "x1", {"x0": "0"}, likelihood=soft)["0"] == pytest.approx(0.9)
    assert ss.log_evidence(net, {}, likelihood=soft) == pytest.approx(4 * log(scale))
    for method in REGIMES:
        result = ss.posteriors(net, frame_of(net, [{"x0": "0"}]), likelihood=soft, method=method)
        assert result["x1"][0, 0] == pytest.approx(0.9)


def test_table_entries_near_the_smallest_double(single_path):
    rare = [[1.0, 1e-300], [1.0, 3e-300]]
    net = ss.Network([coin("cause"), *(ss.Node(name, BITS, ["cause"], rare) for name in "ab")])
    given = {"a": "1", "b": "1"}
    assert ss.query(net, "cause", given)["1"] == pytest.approx(0.9)
    for method in REGIMES:
        result = ss.posteriors(net, frame_of(net, [given]), method=method)
        assert result["cause"][0, 1] == pytest.approx(0.9)
