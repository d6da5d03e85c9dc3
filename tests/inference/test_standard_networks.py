import gzip
import json

import numpy as np
import pytest
from samples import REGIMES, SHARED, frame_of, needs_shared, standard

import sepset as ss

pytestmark = needs_shared

NAMES = sorted(path.name.split(".")[0] for path in SHARED.glob("networks/*.bif.gz"))
TOO_LARGE_FOR_ONE_TREE = {"link", "munin1"}
PROVEN_LEAST = {
    "alarm": 996, "insurance": 23_880, "hailfinder": 9_406, "hepar2": 2_617, "win95pts": 2_684,
    "pathfinder": 182_641, "water": 3_028_305, "mildew": 3_400_464, "barley": 17_140_796,
}  # fmt: skip
GREEDY_THOUSANDS = {
    "andes": 265, "pigs": 709, "diabetes": 10_628, "munin1": 139_317, "munin2": 4_002,
    "munin4": 14_270, "link": 37_853,
}  # fmt: skip


def answers(name):
    return json.loads(
        gzip.decompress((SHARED / "networks" / f"{name}.answers.json.gz").read_bytes())
    )


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_single_questions(name):
    net = standard(name)
    for case in answers(name):
        assert_close(ss.log_evidence(net, case["given"]), case["log_evidence"])
        best = ss.mpe(net, case["given"])
        assert_close(best.log_probability, case["mpe_log_probability"])
        assert ss.top_explanations(net, 2, case["given"])[0].assignment == best.assignment
        found = ss.marginals(net, case["given"])
        for place, (variable, expected) in enumerate(case["marginals"].items()):
            assert_close(found[variable].probabilities, expected)
            if place % (1 + len(net) // 8) == 0:
                assert_close(ss.query(net, variable, case["given"]).probabilities, expected)


@pytest.mark.parametrize("method", REGIMES)
@pytest.mark.parametrize("name", NAMES)
def test_tables(name, method):
    net, cases = standard(name), answers(name)
    frame = frame_of(net, [case["given"] for case in cases])
    if method == "shared-tree" and name in TOO_LARGE_FOR_ONE_TREE:
        with pytest.raises(ss.TooLarge, match="One tree for all rows"):
            ss.posteriors(net, frame, method=method, max_memory=10**9)
        return
    result = ss.posteriors(net, frame, method=method, max_memory=3 * 10**9)
    filled = ss.impute(net, frame, method=method, max_memory=3 * 10**9).to_dicts()
    for row, case in enumerate(cases):
        assert_close(ss.log_evidence(net, filled[row]), case["mpe_log_probability"])
        assert_close(result.log_evidence[row], case["log_evidence"])
        for variable, expected in case["marginals"].items():
            assert_close(result[variable][row], expected)


@pytest.mark.parametrize(("name", "least"), PROVEN_LEAST.items())
def test_plans_are_near_the_proven_least(name, least):
    assert least <= ss.plan(standard(name)).total_entries <= 1.1 * least


@pytest.mark.parametrize(("name", "thousands"), GREEDY_THOUSANDS.items())
def test_plans_beat_greedy_orders(name, thousands):
    assert ss.plan(standard(name)).total_entries <= 1000 * thousands
