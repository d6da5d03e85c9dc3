import warnings

import numpy as np
import oracle
import pytest
from samples import REGIMES, frame_of

import sepset as ss


@pytest.mark.parametrize("seed", range(50))
def test_single_questions(seed, single_path):
    net, rng = oracle.random_network(seed), np.random.default_rng(seed)
    joint = oracle.joint(net)
    for _ in range(4):
        given, soft = oracle.random_findings(net, rng), oracle.random_likelihood(net, rng)
        table = oracle.weighted(net, joint, given, soft)
        targets = rng.permutation(net.names)[: rng.integers(1, 4)].tolist()
        expected = pytest.approx(oracle.log_total(table), abs=1e-12)
        assert ss.log_evidence(net, given, likelihood=soft) == expected
        if not table.any():
            with pytest.raises(ss.ImpossibleEvidence):
                ss.query(net, targets, given, likelihood=soft)
            with pytest.raises(ss.ImpossibleEvidence):
                ss.marginals(net, given, likelihood=soft)
            continue
        answer = ss.query(net, targets, given, likelihood=soft)
        np.testing.assert_allclose(answer.probabilities, oracle.posterior(net, table, targets))
        for name, answer in ss.marginals(net, given, likelihood=soft).items():
            np.testing.assert_allclose(answer.probabilities, oracle.posterior(net, table, [name]))


@pytest.mark.parametrize("method", REGIMES)
@pytest.mark.parametrize("seed", range(80))
def test_tables(seed, method):
    net, rng = oracle.random_network(seed), np.random.default_rng(seed)
    joint, soft = oracle.joint(net), oracle.random_likelihood(net, rng)
    columns = rng.permutation(net.names)[: rng.integers(1, len(net) + 1)].tolist()
    targets = (
        rng.permutation(net.names)[: rng.integers(len(net) + 1)].tolist() if seed % 2 else None
    )
    cases = [oracle.random_findings(net, rng) for _ in range(rng.integers(1, 60))]
    cases = [{name: case[name] for name in columns if name in case} for case in cases]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frame = frame_of(net, cases).select(columns)
        result = ss.posteriors(net, frame, targets, likelihood=soft, method=method)
    assert result.method == method
    assert list(result) == list(net.names if targets is None else targets)
    tables = [oracle.weighted(net, joint, case, soft) for case in cases]
    assert len(caught) == any(not table.any() for table in tables)
    for row, table in enumerate(tables):
        assert result.log_evidence[row] == pytest.approx(oracle.log_total(table), abs=1e-12)
        for name in result:
            expected = oracle.posterior(net, table, [name]) if table.any() else np.nan
            np.testing.assert_allclose(result[name][row], expected)


@pytest.mark.parametrize("seed", range(60))
def test_a_conflict_is_impossible_and_irreducible(seed):
    net, rng = oracle.random_network(seed), np.random.default_rng(seed)
    joint = oracle.joint(net)
    for _ in range(10):
        given = oracle.random_findings(net, rng, share=0.8)
        if oracle.weighted(net, joint, given).any():
            assert len(ss.marginals(net, given)) == len(net)
            continue
        with pytest.raises(ss.ImpossibleEvidence) as caught:
            ss.marginals(net, given)
        conflict = caught.value.findings
        assert conflict.items() <= given.items()
        assert not oracle.weighted(net, joint, conflict).any()
        for name in conflict:
            assert oracle.weighted(
                net, joint, {n: s for n, s in conflict.items() if n != name}
            ).any()


@pytest.mark.parametrize("method", REGIMES)
def test_variables_with_more_states_than_a_mask_has_bits(method):
    rng, states = np.random.default_rng(0), [f"s{i}" for i in range(150)]
    shift = 0.7 * np.eye(150) + 0.3 * np.roll(np.eye(150), 1, axis=1)
    net = ss.Network(
        [
            ss.Node("a", states, table=rng.dirichlet(np.ones(150))),
            ss.Node("b", states, ["a"], shift),
        ]
    )
    result = ss.posteriors(net, frame_of(net, [{"b": state} for state in states]), method=method)
    joint = oracle.joint(net)
    np.testing.assert_allclose(result["a"], (joint / joint.sum(axis=0)).T)
