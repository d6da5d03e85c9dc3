import pickle
from itertools import product
from math import exp, prod

import numpy as np
import oracle
import pytest
from samples import BITS, REGIMES, coin, frame_of, many_causes

import sepset as ss
from sepset.inference import explanation_search, fillings


def noisy_network(seed):
    """Two noisy nodes over shared causes, each wide enough to be decomposed, and a child."""
    rng = np.random.default_rng(seed)
    causes = [
        ss.Node(f"c{i}", range(size), table=rng.dirichlet(np.ones(size)))
        for i, size in enumerate([2, 3, 2, 2, 2, 2])
    ]
    rows = {(c.name, s): rng.dirichlet(np.ones(3)) for c in causes for s in c.states[1:]}
    graded = ss.NoisyMax(
        rows, rng.dirichlet(np.ones(3)) if seed % 2 else None, order=rng.permutation(list("xyz"))
    )
    either = ss.NoisyOr(
        {(c.name, 1): rng.choice([rng.random(), 1]) for c in causes},
        on=seed % 2,
        leak=0.1 * (seed % 3),
    )
    return ss.Network([
        *causes,
        ss.Node("graded", list("xyz"), table=graded),
        ss.Node("either", BITS, table=either),
        ss.Node("sign", BITS, table=ss.Logistic({("graded", "y"): 1.5, ("either", 0): -1}, on=0)),
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_max_table_is_the_distribution_of_the_most_severe_effect(seed):
    net = noisy_network(seed)
    node = net["graded"]
    local, states = node.local, ("1", "2", "0", "1", "0", "1")
    rows = [
        local.leak,
        *(local.rows[c] for c in zip(node.parents, states, strict=True) if c in local.rows),
    ]
    expected = dict.fromkeys(node.states, 0)
    for effects in product(range(3), repeat=len(rows)):
        worst = max((node.states[e] for e in effects), key=local.order.index)
        expected[worst] += prod(row[e] for row, e in zip(rows, effects, strict=True))
    np.testing.assert_allclose(node.table[tuple(map(int, states))], list(expected.values()))


def test_noisy_or_and_logistic_tables():
    causes = {("a", "1"): 0.8, ("b", "0"): 0.5}
    for local, expected in [
        (ss.NoisyOr(causes, on=1, leak=0.1), 1 - 0.9 * 0.2 * 0.5),
        (ss.Logistic(causes, on=1, bias=-2), 1 / (1 + exp(0.7))),
    ]:
        net = ss.Network([coin("a"), coin("b"), ss.Node("c", BITS, ["b", "a"], local)])
        assert net["c"].table[0, 1, 1] == pytest.approx(expected)
        assert net["c"].n_parameters == 3
    assert many_causes(2, strength=1e-20)["effect"].table[0, 0, 0] == pytest.approx(2e-20, abs=0)


@pytest.mark.filterwarnings("ignore:.*cannot occur")
@pytest.mark.parametrize("seed", range(5))
def test_decomposed_and_bounded_nodes_against_enumeration(seed, monkeypatch, single_path):
    monkeypatch.setattr(explanation_search, "MAX_DENSE", 1)
    monkeypatch.setattr(fillings, "MAX_DENSE", 1)
    net, rng = noisy_network(seed), np.random.default_rng(seed)
    assert any("part" in name for name in ss.plan(net).order)
    joint, cases = oracle.joint(net), [oracle.random_findings(net, rng) for _ in range(5)]
    filled = [ss.impute(net, frame_of(net, cases), method=m).to_dicts() for m in REGIMES]
    for place, given in enumerate(cases):
        if not (table := oracle.weighted(net, joint, given)).any():
            assert None in filled[0][place].values() or len(given) == len(net)
            continue
        for name, answer in ss.marginals(net, given).items():
            np.testing.assert_allclose(answer.probabilities, oracle.posterior(net, table, [name]))
        expected = [np.log(p) for _, p in oracle.ranked(net, table, net.names)[:10]]
        assert [e.log_probability for e in ss.top_explanations(net, 10, given)] == pytest.approx(
            expected
        )
        assert filled[0][place] == filled[1][place] == given | ss.mpe(net, given).assignment
        assert oracle.weighted(net, table, filled[0][place]).sum() == pytest.approx(table.max())
        _, best = oracle.ranked(net, table, ["c1", "either"])[0]
        assert ss.marginal_map(net, ["c1", "either"], given).log_probability == pytest.approx(
            np.log(best)
        )


def test_forty_causes():
    assert ss.query(many_causes(40), "effect")["0"] == pytest.approx(0.871487843, abs=1e-9)


def test_a_hundred_causes_are_cheap_for_every_question():
    net, on = many_causes(100), {"effect": "0"}
    p_on = 1 - 0.95**100
    assert ss.query(net, "cause7", on)["0"] == pytest.approx(0.1 * (1 - 0.5 * 0.95**99) / p_on)
    assert ss.plan(net).total_entries < 2000
    best = ss.mpe(net, on)
    assert list(best.assignment.values()).count("0") == 1
    assert best.posterior == pytest.approx(0.1 * 0.9**99 * 0.5 / p_on)
    assert ss.sample(net, 5000, on, seed=0)["effect"].unique().to_list() == ["0"]
    [leak] = [
        i
        for i in ss.sensitivity(net, "effect", 0)
        if (i.node, i.parents, i.state) == ("effect", (), "0")
    ]
    assert leak.derivative == pytest.approx(0.95**100)
    with pytest.raises(ss.TooLarge, match="100 parents"):
        net["effect"].table  # noqa: B018


def test_an_explanation_that_the_bound_cannot_settle_is_refused():
    with pytest.raises(ss.TooLarge, match="many parents of 'effect'"):
        ss.mpe(many_causes(60, prior=0.45, strength=0.01), {"effect": "0"}, max_work=1e9)


def test_compact_forms_stay_compact():
    net = noisy_network(0)
    assert pickle.loads(pickle.dumps(net)) == net != noisy_network(1)
    renamed = net.rename({"c0": "first"})
    assert ("first", "1") in renamed["either"].local.strengths
    assert renamed.rename({"first": "c0"}) == net
    assert isinstance(ss.intervene(net, {"c1": 2})["graded"].local, ss.NoisyMax)
    ss.write(net, "dense.bif")
    assert np.array_equal(ss.read("dense.bif")["graded"].table, net["graded"].table)


@pytest.mark.parametrize(
    ("states", "local", "complaint"),
    [
        (BITS, lambda: ss.NoisyOr({"a": 0.5}, on=0), r"pair \(parent, state\)"),
        (BITS, lambda: ss.NoisyOr({("a", 0): 1.5}, on=0), "between 0 and 1"),
        (BITS, lambda: ss.NoisyOr({("a", 0): 0.5}, on="yes"), "on='yes' is no state"),
        (BITS, lambda: ss.NoisyOr({("a", 2): 0.5}, on=0), "'2' is no state of 'a'"),
        (BITS, lambda: ss.NoisyOr({("b", 0): 0.5}, on=0), "'b' is no parent"),
        (BITS, lambda: ss.NoisyOr({("a", 0): 0.5, ("A", 0): 0.1}, on=0), "twice"),
        (range(3), lambda: ss.NoisyOr({}, on=0), "two states"),
        (BITS, lambda: ss.Logistic({("a", 0): np.inf}, on=0), "finite"),
        (BITS, lambda: ss.NoisyMax({("a", 0): [0.5, 0.4]}), "sums to 0.9"),
        (range(3), lambda: ss.NoisyMax({("a", 0): [0.5, 0.5]}), "needs 3 numbers"),
        (BITS, lambda: ss.NoisyMax({}, order=[0, 0]), "must list each"),
    ],
)
def test_bad_parameters_are_named(states, local, complaint):
    with pytest.raises(ss.InvalidModel, match=complaint):
        ss.Network([coin("a"), ss.Node("n", states, ["a"], local())])


@pytest.mark.parametrize("seed", range(20))
def test_intervening_truncates_the_product(seed):
    net = oracle.random_network(seed)
    name, state = net.names[0], net[net.names[0]].states[-1]
    flat = np.full(net[name].table.shape, 1 / len(net[name].states))
    cut = net.with_nodes(ss.Node(name, net[name].states, net[name].parents, flat))
    expected = oracle.weighted(net, oracle.joint(cut), {name: state})
    changed = ss.intervene(net, {name: state})
    np.testing.assert_allclose(oracle.joint(changed), expected / expected.sum())
    assert changed[name].parents == ()


def test_the_order_of_the_causes_does_not_change_the_cost():
    rng, names = np.random.default_rng(0), [f"cause{i}" for i in range(100)]
    signs = [
        ss.Node(sign, BITS, table=ss.NoisyOr({(n, 0): 0.1 for n in rng.permutation(names)}, on=0))
        for sign in "abc"
    ]
    assert ss.plan(many_causes(100).with_nodes(*signs)).total_entries < 100_000


def test_wide_nodes_report_each_cause_under_its_own_name():
    strengths = {(f"cause{i}", "0"): (i + 1) / 50 for i in reversed(range(20))}
    net = many_causes(20).with_nodes(ss.Node("effect", BITS, table=ss.NoisyOr(strengths, on=0)))
    items = [i for i in ss.sensitivity(net, "effect", 0) if i.parent_states == ("0",) == (i.state,)]
    assert {(item.parents[0], "0"): item.value for item in items} == strengths


def test_a_hundred_weak_causes_are_explained():
    strengths = {(f"cause{i}", "0"): s for i, s in enumerate(np.linspace(0.01, 0.05, 100))}
    local = ss.NoisyOr(strengths, on=0, leak=0.001)
    net = many_causes(100, prior=0.3).with_nodes(ss.Node("effect", BITS, table=local))
    best = ss.mpe(net, {"effect": 0}, max_work=1e10)
    assert [name for name, state in best.assignment.items() if state == "0"] == ["cause99"]
