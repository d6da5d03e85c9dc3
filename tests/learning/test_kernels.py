"""The compiled parts of learning, against counting by hand."""

from collections import Counter

import learning_oracle as slow
import numpy as np
import oracle
import pytest
from samples import BITS, REGIMES, coin, copy_of

import sepset as ss
from sepset.context import Context
from sepset.engine.evidence import CodedEvidence
from sepset.engine.outputs import ExpectedCounts, Samples
from sepset.engine.program import prepare
from sepset.inference.variable_index import index_of
from sepset.learning.counting.counter import FamilyCounter
from sepset.tables.coding import CellRules
from sepset.tables.reading import TableReader

SCORES = ["bic", "aic", "log-likelihood", "k2", "bdeu", ss.BDeu(7.5), "sparse"]


def problem(seed, n_rows=150, gaps=0.0, most_nodes=7):
    nets = (oracle.random_network(1000 * seed + i, most_nodes) for i in range(1000))
    net, rng = next(net for net in nets if len(net) > 2), np.random.default_rng(seed)
    weights = [np.ones(n_rows), rng.integers(1, 9, n_rows) / 4, rng.random(n_rows) + 0.1][seed % 3]
    return net, slow.random_rows(net, n_rows, seed, gaps), weights


def run(net, output, rows, regime, weights=None):
    codes = [[net[v].states.index(row[v]) if v in row else -1 for row in rows] for v in net]
    index = index_of(net)
    evidence = CodedEvidence(index.numbers(net), np.array(codes, np.int32), weights=weights)
    return prepare(index.factors, output, evidence, Context(), regime=regime).run(evidence)


@pytest.mark.parametrize("seed", range(21))
def test_scores_of_families_and_their_extensions(seed):
    net, rows, weights = problem(seed)
    score, sizes, names = SCORES[seed // 3], {v: len(net[v].states) for v in net}, sorted(net)
    table = TableReader(CellRules("error", ()), weights).of(
        slow.frame_of(net, rows), names, {}, False
    )
    counter, rng = FamilyCounter(table), np.random.default_rng(seed)
    families = [tuple(rng.permutation(len(names))[:size].tolist()) for size in (1, 2, 3, 4)]
    for family, found in zip(
        families, counter.scores(counter.rule(score), families, ())[0], strict=True
    ):
        *parents, child = (names[v] for v in family)
        for place, extra in enumerate([[], *([v] for v in names)]):
            if extra != [child]:
                expected = slow.family_score(rows, weights, sizes, child, parents + extra, score)
                assert found[place] == pytest.approx(expected, abs=1e-8)
    total = sum(slow.family_score(rows, weights, sizes, v, net[v].parents, score) for v in net)
    assert ss.score(net.dag, slow.frame_of(net, rows), score, weights=weights) == pytest.approx(
        total
    )


@pytest.mark.parametrize("seed", range(12))
def test_g2_and_chi2(seed):
    net, rows, weights = problem(seed, gaps=0.15 * (seed % 2))
    a, b, *given = sorted(net, key=lambda v: -len(net[v].states))[: 2 + seed % 3]
    rows = [row | {v: net[v].states[0] for v in net if len(net[v].states) == 1} for row in rows]
    for test, expected in zip(
        ["g2", "chi2"], slow.statistics(rows, weights, a, b, given), strict=True
    ):
        found = ss.independence_test(
            slow.frame_of(net, rows), a, b, given, test=test, weights=weights
        )
        assert found.statistic == pytest.approx(expected, abs=1e-8)
        assert found.rows == sum({a, b, *given} <= set(row) for row in rows)


@pytest.mark.parametrize("seed", range(21))
def test_exact_search_equals_brute_force_and_annealing_finds_it(seed):
    net, rows, weights = problem(seed, most_nodes=5)
    score, sizes = SCORES[seed // 3], {v: len(net[v].states) for v in net}
    a, b, c = net.names[:3]
    options = {"required": [(a, b)], "forbidden": [(c, a)], "max_parents": 2} if seed % 2 else {}

    def allows(child, parents):
        breaks = (child == b and a not in parents) or (child == a and c in parents)
        return not (options and (breaks or len(parents) > 2))

    expected = slow.best_score(rows, weights, sizes, score, allows)
    for method in ("exact", "annealing"):
        found = ss.learn(
            slow.frame_of(net, rows), method=method, score=score, weights=weights, **options
        )
        own = sum(slow.family_score(rows, weights, sizes, v, found[v].parents, score) for v in net)
        assert all(allows(v, set(found[v].parents)) for v in net)
        assert own == pytest.approx(expected, abs=1e-6)
        assert found.metadata["learning"]["score_value"] == pytest.approx(own)


def test_exact_search_beyond_one_job():
    net = ss.example("car")
    table = ss.sample(net, 300, seed=0).select(net.names[:11])
    exact, annealed = (
        ss.learn(table, method=m, score="bic").metadata["learning"] for m in ("exact", "annealing")
    )
    assert table.width > 8
    assert exact["score_value"] == pytest.approx(annealed["score_value"])


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("seed", range(25))
def test_expected_counts(seed, regime):
    net, rng = oracle.random_network(seed), np.random.default_rng(seed)
    rows, weights = [oracle.random_findings(net, rng) for _ in range(40)] + [{}], rng.random(41)
    logs, counts = run(net, ExpectedCounts(), rows, regime, weights)
    expected, expected_logs = slow.expected_counts(net, rows, weights)
    np.testing.assert_allclose(logs, expected_logs, atol=1e-10)
    flat = np.concatenate([expected[name] for name in index_of(net).names], axis=None)
    np.testing.assert_allclose(counts, flat, atol=1e-10)


def draws_of(net, rows, n_draws, regime):
    states = run(net, Samples(n_draws, 5), rows, regime).values
    return states.reshape(n_draws, len(net), -1)[:, index_of(net).numbers(net)].astype(int)


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("seed", range(12))
def test_fillings_are_drawn_from_the_posterior(seed, regime):
    net, [row], _ = problem(seed, n_rows=1, gaps=0.7, most_nodes=5)
    expected = oracle.weighted(net, oracle.joint(net), row)
    expected, seen = expected / expected.sum(), np.zeros(expected.shape)
    np.add.at(seen, tuple(draws_of(net, [row] * 100, 40, regime).transpose(1, 0, 2)), 1 / 4000)
    assert not seen[expected == 0].any()
    assert (np.abs(seen - expected) <= 5 * np.sqrt(expected / 4000) + 1e-3).all()


@pytest.mark.parametrize("regime", REGIMES)
def test_rows_that_need_logarithms(regime):
    net = ss.Network([coin("class"), *(copy_of(f"x{i:03}", "class") for i in range(401))])
    row = {f"x{i:03}": BITS[i > 200] for i in range(401)}
    _, counts = run(net, ExpectedCounts(), [row, {}], regime)
    assert counts[:2] == pytest.approx([0.99 + 0.5, 0.01 + 0.5])
    assert 1 <= Counter(draws_of(net, [row], 600, regime)[:, 0, 0])[1] < 20
