import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pandas as pd
import pytest
from samples import BITS, chain, coin, copy_of, grid, many_causes

import sepset as ss

CAR = ss.example("car")


@pytest.fixture(params=[1, 256], ids=["unmerged", "merged"])
def cliques(request, monkeypatch):
    """Networks that are small enough to enumerate would otherwise be one clique."""
    from sepset.engine import junction_tree

    monkeypatch.setattr(junction_tree, "_MERGED_ENTRIES", request.param)
    junction_tree._small_cliques.cache_clear()
    yield
    junction_tree._small_cliques.cache_clear()


@pytest.mark.parametrize("seed", range(50))
def test_against_enumeration(seed, cliques):
    net, rng = oracle.random_network(seed), np.random.default_rng(seed)
    targets = rng.permutation(net.names)[: rng.integers(1, 4)].tolist() if seed % 2 else None
    prepared, joint = ss.prepare(net, targets), oracle.joint(net)
    assert prepared.targets == tuple(targets or net.names)
    for trial in range(6):
        given = oracle.random_findings(net, rng)
        soft = oracle.random_likelihood(net, rng) if trial == 5 else None
        if not (table := oracle.weighted(net, joint, given, soft)).any():
            with pytest.raises(ss.ImpossibleEvidence):
                prepared.marginals(given, likelihood=soft)
            with pytest.raises(ss.ImpossibleEvidence):
                ss.query(net, prepared.targets[0], given, likelihood=soft)
            continue
        found, every = (
            prepared.marginals(given, likelihood=soft),
            ss.marginals(net, given, likelihood=soft),
        )
        assert tuple(found) == prepared.targets
        assert ss.log_evidence(net, given, likelihood=soft) == pytest.approx(np.log(table.sum()))
        for name, answer in found.items():
            for each in (answer, every[name], ss.query(net, name, given, likelihood=soft)):
                np.testing.assert_allclose(each.probabilities, oracle.posterior(net, table, [name]))


def test_findings_match_as_they_do_elsewhere():
    bins = ss.Bins([18])
    age = ss.Node("age", bins.labels, table=[0.2, 0.8], bins=bins)
    prepared = ss.prepare(ss.Network([age, copy_of("minor", "age")]), "MINOR")
    for given in ({"age": 12}, {"Age": "12", "minor": None}, pd.Series({"age": 12.5})):
        assert prepared.marginals(given)["minor"][0] == pytest.approx(0.99)
    assert prepared.marginals({"minor": 1})["Minor"].probabilities.tolist() == [0, 1]
    assert prepared.marginals()["minor"][0] == pytest.approx(0.206)
    for wrong in ({"agee": 3}, {"minor": "2"}, {"minor": [0]}):
        with pytest.raises(ss.UnknownName):
            prepared.marginals(wrong)
    with pytest.raises(ss.InvalidArgument, match="mapping"):
        prepared.marginals(["age"])


def test_wrong_arguments():
    with pytest.raises(ss.InvalidArgument, match="at least one target"):
        ss.prepare(CAR, [])
    with pytest.raises(ss.InvalidArgument, match="needs a Network"):
        ss.prepare(CAR.dag)
    with pytest.raises(ss.TooLarge, match="max_work"):
        ss.prepare(CAR, max_work=10).marginals()


def test_whatever_a_request_needs_is_compiled_beforehand(monkeypatch):
    from sepset.engine.rows.propagation import answer_rows

    asked = []
    monkeypatch.setattr(answer_rows, "for_job", lambda is_small: asked.append(is_small))
    ss.prepare(CAR)
    assert asked == []
    ss.prepare(chain(300))
    assert asked == [False]
    with pytest.raises(ss.TooLarge, match="max_memory"):
        ss.prepare(CAR, max_memory=100)


def test_it_never_underflows():
    star = ss.Network([coin("class"), *(copy_of(f"c{i}", "class", 1 - 1e-9) for i in range(81))])
    given = {f"c{i}": BITS[i > 40] for i in range(81)}
    for found in (ss.prepare(star, "class").marginals(given), ss.marginals(star, given)):
        assert found["class"]["1"] == pytest.approx(1e-9, rel=1e-5)
    rare = [[1.0, 1e-300], [1.0, 3e-300]]
    net = ss.Network([coin("cause"), *(ss.Node(name, BITS, ["cause"], rare) for name in "ab")])
    assert ss.prepare(net).marginals({"a": "1", "b": "1"})["cause"]["1"] == pytest.approx(0.9)


@pytest.mark.parametrize(
    "net", [grid(14), many_causes(100), chain(3000)], ids=["wide", "noisy", "long"]
)
def test_large_networks(net):
    first, *_, last = net.names
    found = ss.prepare(net, first).marginals({last: "0"})[first]
    np.testing.assert_allclose(found.probabilities, ss.query(net, first, {last: "0"}).probabilities)


def test_threads_share_it_and_it_pickles():
    prepared = ss.prepare(CAR)
    cases = [{name: CAR[name].states[0]} for name in CAR] * 50

    def ask(given, prepared=prepared):
        return [each.probabilities.tolist() for each in prepared.marginals(given).values()]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, cases)) == [*map(ask, cases)]
    assert ask(cases[3], pickle.loads(pickle.dumps(prepared))) == ask(cases[3])
    with pytest.raises(ValueError, match="read-only"):
        prepared.marginals()["Starts"].probabilities[0] = 1
