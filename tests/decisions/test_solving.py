"""Strategies against every other strategy, and against the published pigs."""

import pickle
from math import inf

import decision_oracle as oracle
import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import sepset as ss
from sepset.inference.decisions import branching, joints, risk_profile, undominated

OIL = ss.example("oil")
RECALLS = ["perfect", "limited"]

pytestmark = pytest.mark.filterwarnings("ignore:Every strategy may reach")


def order_of(diagram):
    return sorted(diagram.decisions) if diagram.recall == "perfect" else None


def check_against_every_strategy(seed, recall):
    diagram, rng = (
        oracle.random_diagram(seed, recall, forbids=seed % 4 == 3),
        np.random.default_rng(seed),
    )
    given = oracle.random_findings(diagram, rng) if seed % 2 else {}
    tolerance = [None, None, 3.0, None, -2.0][seed % 5]
    found = ss.solve(diagram, given, order=order_of(diagram), risk_tolerance=tolerance)
    assert found.optimal
    assert found.expected_utility == approx(oracle.best_value(diagram, given, tolerance), abs=1e-10)
    paths, known = oracle.Paths(diagram, given), oracle.knowledge(diagram)
    is_followed = paths.following(found)
    assert paths.worth(is_followed, tolerance) == approx(found.expected_utility, abs=1e-10)
    assert all(set(policy.parents) <= set(known[name]) for name, policy in found.items())
    weights = is_followed * paths.chances / (is_followed @ paths.chances)
    profile = {
        total: weights[paths.totals == total].sum() for total in set(paths.totals[weights > 0])
    }
    assert found.risk_profile() == approx(profile)
    if tolerance is None and found.expected_utility > -inf:
        earned = 0
        for node in map(diagram.__getitem__, diagram.utilities):
            joint = (
                ss.query(found.network, node.parents, given).probabilities if node.parents else 1
            )
            earned += np.sum(np.where(joint, node.table, 0) * joint)
        assert earned == approx(found.expected_utility, abs=1e-10)


@pytest.mark.parametrize("recall", RECALLS)
@pytest.mark.parametrize("seed", range(40))
def test_no_strategy_is_better(seed, recall):
    check_against_every_strategy(seed, recall)


@pytest.mark.parametrize("seed", range(40, 70))
def test_nor_by_branch_and_bound_in_halves_and_with_running_totals(seed, monkeypatch):
    monkeypatch.setattr(undominated, "_MOST_NUMBERS", 0)
    monkeypatch.setattr(joints, "_WORTH_SPLITTING", 0)
    monkeypatch.setattr(risk_profile, "_MOST_AT_ONCE", 0)
    check_against_every_strategy(seed, "limited")


@pytest.mark.parametrize(
    ("months", "perfect", "limited"),
    [(4, 729.225, 726.8121), (8, 668.90919952, 665.39032021), (12, 654.64476236, 651.43110761)],
)
def test_the_pigs(months, perfect, limited):
    for recall, value in zip(RECALLS, (perfect, limited), strict=True):
        found = ss.solve(oracle.pigs(months, recall))
        assert (found.expected_utility, found.optimal) == (approx(value, abs=1e-8), True)


def test_an_unfinished_search_says_so(monkeypatch):
    monkeypatch.setattr(undominated, "_MOST_NUMBERS", 0)
    assert ss.solve(oracle.pigs(4, "limited")).optimal
    monkeypatch.setattr(branching, "_MOST_BRANCHES", 1)
    with pytest.warns(ss.SepsetWarning, match="best that was found"):
        found = ss.solve(oracle.pigs(4, "limited"))
    assert not found.optimal
    assert "not proven optimal" in repr(found)


def test_what_a_policy_does_not_need_is_never_allocated():
    seen = oracle.pigs(40)
    seen = seen.with_nodes(*(seen[f"d{k}"].replace(parents=[f"h{k}"]) for k in range(1, 40)))
    assert ss.solve(seen, max_memory=10**7)["d39"].parents == ("h39",)
    with pytest.raises(ss.TooLarge, match="policy of 'd39' is too large"):
        ss.solve(oracle.pigs(40))


def test_an_open_order_is_asked_for_only_where_it_matters():
    coin = ss.Node("coin", ["h", "t"], table=[0.5, 0.5])
    calls = [ss.Decision("a", ["h", "t"], ["coin"]), ss.Decision("b", ["h", "t"])]
    right = ss.Utility("u", ["b", "coin"], np.eye(2))
    diagram = ss.InfluenceDiagram([coin, *calls, right])
    with pytest.raises(ss.InvalidArgument, match="order of the decisions open, and it matters"):
        ss.solve(diagram)
    assert [ss.solve(diagram, order=[*o]).expected_utility for o in ("ab", "ba")] == [1, 0.5]
    assert (
        ss.solve(
            diagram.with_nodes(right.replace(parents=["a", "coin"], table=np.eye(2)))
        ).expected_utility
        == 1
    )
    many = diagram.with_nodes(*(ss.Decision(f"idle {k}", ["x", "y"]) for k in range(8)))
    with pytest.raises(ss.InvalidArgument, match="it matters"):
        ss.solve(many)
    with pytest.raises(ss.InvalidArgument, match="arcs lead the other way"):
        ss.solve(OIL, order=["Drill", "Test"])


def test_a_policy_marks_ties_and_what_cannot_arise():
    policy = ss.solve(OIL, {"Test": "yes"})["Drill"]
    frame = policy.to_frame()
    assert frame["probability"].to_list() == approx([0.24, 0.35, 0.41, 0])
    assert frame["Drill=no"].to_list() == [-10, -10, -10, None]
    assert "cannot arise" in repr(policy).splitlines()[-1]
    even = ss.solve(OIL.with_rows("Profit", {("yes", "soaking"): 100}), {"Test": "no"})["Drill"]
    assert even.to_frame()["tied"].to_list() == [None, None, None, "no"]
    assert "tied with no" in even._repr_html_()
    with pytest.raises(ss.InvalidArgument, match="also depends on 'Seismic'"):
        policy.choice()
    with pytest.raises(ss.InvalidArgument, match="Solve again"):
        policy.choice({"Test": "no", "Seismic": "untested"})


def test_an_own_policy_stands_beside_the_best():
    rule = {
        (t, s): "yes" if s == "closed" else "no"
        for t in OIL["Test"].states
        for s in OIL["Seismic"].states
    }
    frame = pl.DataFrame({"seismic": OIL["Seismic"].states, "Drill": ["yes", "no", "no", "no"]})
    for own in (rule, lambda *key: rule[key], frame, frame.to_pandas()):
        found = ss.solve(OIL, policies={"Drill": own})
        assert (found.expected_utility, found.optimal) == (approx(0.24 * 87.5 - 10), False)
        assert found.best.expected_utility == approx(22.5)
    assert ss.solve(OIL, policies={"Test": "no"})["Test"].to_frame()["Test=yes"][0] == approx(22.5)
    assert ss.solve(OIL, policies={"Drill": ss.solve(OIL)["Drill"]}).optimal
    with pytest.raises(ss.InvalidArgument, match="'Oil', which is not known then"):
        ss.solve(OIL, policies={"Drill": pl.DataFrame({"Oil": OIL["Oil"].states, "Drill": "no"})})
    with pytest.raises(ss.InvalidModel, match="lacks the row for Test=yes, Seismic=open"):
        ss.solve(OIL, policies={"Drill": {("yes", "closed"): "yes"}})


def test_no_size_of_risk_or_utility_loses_the_answer():
    untested = {"Test": "no"}
    values = [
        ss.expected_utilities(OIL, "Drill", untested, risk_tolerance=t)["yes"]
        for t in (1e-9, -1e-9, 1e15, inf)
    ]
    assert values == approx([-70, 200, 20, 20])
    assert ss.solve(
        OIL.with_nodes(ss.Utility("ban", ["Seismic"], [0, 0, 0, -1e100]))
    ).expected_utility == approx(22.5)


def test_forbidden_combinations_are_avoided_or_warned_of():
    wary = OIL.with_rows("Profit", {("yes", "dry"): -inf})
    assert ss.expected_utilities(wary, "Drill", {"Test": "no"}) == {"yes": -inf, "no": 0}
    with pytest.warns(ss.SepsetWarning, match="forbidden"):
        assert ss.solve(wary.with_rows("Profit", {("no", "dry"): -inf})).expected_utility == -inf


@pytest.mark.parametrize(
    ("options", "error", "complaint"),
    [
        (
            {"given": {"Seismic": "open"}},
            ss.InvalidArgument,
            "'Seismic'.*'Test', which is still open",
        ),
        ({"likelihood": {"Seismic": [1, 2, 1, 1]}}, ss.InvalidArgument, "still open"),
        (
            {"given": {"Test": "no", "Seismic": "open"}},
            ss.ImpossibleEvidence,
            "Seismic=open and Test=no",
        ),
        ({"given": {"Cost": 3}}, ss.InvalidArgument, "is a utility"),
        ({"risk_tolerance": 0}, ss.InvalidArgument, "other than 0"),
        ({"policies": {"Oil": "dry"}}, ss.InvalidArgument, "'Oil' is no decision"),
    ],
)
def test_a_wrong_question_is_refused_with_its_cause(options, error, complaint):
    with pytest.raises(error, match=complaint):
        ss.solve(OIL, **options)


def test_diagrams_without_decisions_or_utilities_and_pickles():
    lottery = ss.InfluenceDiagram(
        [OIL["Oil"], ss.Utility("u", ["Oil"], [-1, 0, 1]), ss.Utility("v", [], -2)]
    )
    assert (ss.solve(lottery).expected_utility, len(ss.solve(lottery))) == (approx(-2.3), 0)
    assert ss.solve(OIL.without("Cost", "Profit")).expected_utility == 0
    assert repr(pickle.loads(pickle.dumps(ss.solve(OIL)))) == repr(ss.solve(OIL))


def test_many_situations_that_cannot_arise_are_only_counted():
    sign = ss.Node("sign", [*"abcdefghij"], table=[0.5, 0.5] + [0] * 8)
    act = ss.Decision("act", ["go", "stop"], ["sign"])
    gain = ss.Utility("gain", ["sign", "act"], [[1, 0], [0, 1]] * 5)
    lines = repr(ss.solve(ss.InfluenceDiagram([sign, act, gain]))["act"]).splitlines()
    assert lines[3:] == ["and 8 situations that cannot arise"]
