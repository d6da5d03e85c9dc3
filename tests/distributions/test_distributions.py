from itertools import combinations

import graph_oracle as slow
import numpy as np
import oracle
import pytest
from samples import BITS, chain, coin, copy_of, many_causes

import sepset as ss

BURGLARY = ss.example("burglary")
XOR = ss.from_joint(np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]]]) / 4, dict.fromkeys("ABC", BITS))


def joint_along(net, names):
    return oracle.posterior(net, oracle.joint(net), names)


def holds(net, table, *statement):
    return slow.departure(net.names, table, *map(set, statement)) < 1e-14


@pytest.mark.parametrize(("order", "count"), [("BEAJM", 10), ("MJABE", 13), ("MJEBA", 31)])
def test_the_burglary_orders(order, count):
    names = [name for letter in order for name in BURGLARY if name[0] == letter]
    net = ss.minimal_imap(BURGLARY, names)
    assert net.n_parameters == count
    assert (net == BURGLARY) == (count == 10)
    np.testing.assert_allclose(joint_along(net, BURGLARY), oracle.joint(BURGLARY), rtol=1e-12)
    assert ss.kl_divergence(BURGLARY, net) < 1e-14
    assert ss.is_imap(net, BURGLARY)


def test_two_coins_and_their_xor():
    assert all(ss.numerically_independent(XOR, a, b) for a, b in combinations("ABC", 2))
    assert not ss.d_separated(XOR, "A", "C")
    assert ss.numerically_independent(XOR, "A", "B", given="C").bits == pytest.approx(1)
    verdict = ss.is_imap(ss.DAG(nodes=list("ABC")), XOR)
    assert not verdict
    assert verdict.statement == ss.Independence("C", ["A", "B"])
    assert ss.minimal_imap(XOR, list("CAB")).dag == ss.DAG([("C", "B"), ("A", "B")])


def test_a_strong_link_between_rare_events_counts():
    net = ss.Network([coin("A", 1e-30), ss.Node("B", BITS, ["A"], [[0.5, 0.5], [1e-20, 1]])])
    assert not ss.numerically_independent(net, "A", "B")
    assert not ss.numerically_independent(net, "B", "A")
    assert ss.minimal_imap(net, ["B", "A"]).dag.arcs == (("B", "A"),)


def test_independence_in_one_context():
    table = [[[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 1]]]
    net = ss.Network([coin("on"), coin("A"), ss.Node("B", BITS, ["on", "A"], table)])
    assert ss.numerically_independent(net, "A", "B", {"on": "0"})
    assert ss.numerically_independent(net, "A", "B", {"on": "1"}).bits == pytest.approx(1)
    assert ss.numerically_independent(net, "A", "B", "on").bits == pytest.approx(0.5)
    with pytest.raises(ss.ImpossibleEvidence):
        ss.numerically_independent(net.with_nodes(coin("C", 1)), "A", "on", {"C": "1"})


@pytest.mark.parametrize("seed", range(60))
def test_against_the_full_joint(seed):
    net, rng = oracle.random_network(seed, 6), np.random.default_rng(seed)
    table = oracle.joint(net)
    for a, b, given in (slow.random_statement(net, rng) for _ in range(6 * (len(net) > 1))):
        verdict = ss.numerically_independent(net, a, b, given)
        assert bool(verdict) == holds(net, table, a, b, given)
        bits = oracle.mutual_information(net, table, [*a], [*b, *given])
        bits -= oracle.mutual_information(net, table, [*a], [*given]) if given else 0
        assert verdict.bits == pytest.approx(bits, abs=1e-12)

    order = [str(name) for name in rng.permutation(net.names)]
    states = {name: net[name].states for name in order}
    for other in (ss.minimal_imap(net, order), ss.from_joint(joint_along(net, order), states)):
        np.testing.assert_allclose(joint_along(other, net), table, atol=1e-14)
        assert ss.is_imap(other, net)
        for parent, child in other.dag.arcs:
            assert order.index(parent) < order.index(child)
            thinner = ss.DAG(set(other.dag.arcs) - {(parent, child)}, order)
            verdict = ss.is_imap(thinner, net)
            assert not verdict
            assert ss.d_separated(thinner, *verdict.statement)
            assert not holds(net, table, *verdict.statement)

    for arc in net.dag.arcs:
        if arc[1] in slow.spread([arc[0]], set(net.dag.arcs) - {arc}):
            with pytest.raises(ss.InvalidModel, match="cycle"):
                ss.reverse_arc(net, *arc)
        else:
            turned = ss.reverse_arc(net, *arc)
            assert arc[::-1] in turned.dag.arcs
            np.testing.assert_allclose(oracle.joint(turned), table, atol=1e-14)


@pytest.mark.parametrize("seed", range(40))
def test_kl_divergence_against_the_full_joint(seed):
    p, rng, nodes = oracle.random_network(seed, 6), np.random.default_rng(seed), []
    for name in map(str, rng.permutation(p.names)):
        parents = [node for node in nodes if rng.random() < 0.4]
        shape = [len(node.states) for node in (*parents, p[name])]
        table = rng.random(shape) * (rng.random(shape) > 0.1 * (seed % 2))
        table[..., 0] += 0.01
        table /= table.sum(-1, keepdims=True)
        nodes.append(ss.Node(name, p[name].states[::-1], [node.name for node in parents], table))
    q = ss.Network(nodes)
    first, second = oracle.joint(p), np.flip(joint_along(q, p))
    with np.errstate(divide="ignore"):
        expected = np.sum(first[first > 0] * np.log2(first[first > 0] / second[first > 0]))
    assert ss.kl_divergence(p, q) == pytest.approx(expected, abs=1e-12)
    assert ss.kl_divergence(p, p) == 0


def test_networks_far_too_large_to_enumerate():
    net = chain(60)
    backwards = ss.minimal_imap(net, net.names[::-1])
    assert ss.equivalent(backwards, net)
    assert ss.is_imap(backwards, net)
    step = 0.9 * np.log2(0.9 / 0.8) + 0.1 * np.log2(0.1 / 0.2)
    assert ss.kl_divergence(backwards, chain(60, 0.8)) == pytest.approx(59 * step)
    assert ss.kl_divergence(many_causes(60), many_causes(60, prior=0.2)) == pytest.approx(60 * step)
    with pytest.raises(ss.TooLarge, match="joint distribution of"):
        ss.minimal_imap(many_causes(60), many_causes(60).names)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ss.minimal_imap(XOR, ["A", "B"]), "lacks 'C'"),
        (lambda: ss.minimal_imap(XOR, ["A", "B", "C", "a"]), "'A' twice"),
        (lambda: ss.reverse_arc(XOR, "C", "A"), "no arc from 'C' to 'A'"),
        (lambda: ss.from_joint([0.5, 0.4], {"A": BITS}), "sums to 0.9"),
        (lambda: ss.from_joint([0.5, 0.5], {"A": BITS, "B": BITS}), r"call for \(2, 2\)"),
        (lambda: ss.kl_divergence(XOR, XOR.with_nodes(copy_of("D", "C"))), "only one has 'D'"),
        (lambda: ss.numerically_independent(XOR, "A", "B", tolerance=-1), "tolerance"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ss.SepsetError, match=message):
        call()


def test_a_verdict_keeps_its_states_and_its_bits():
    asia = ss.example("asia")
    assert "given either=no" in str(
        ss.numerically_independent(asia, "tub", "smoke", {"either": "no"})
    )
    loose, strict = (
        ss.numerically_independent(asia, "smoke", "bronc", tolerance=t) for t in (0.5, 0)
    )
    assert (loose.holds, strict.holds) == (True, False)
    assert loose.bits == strict.bits > 0.06
    with pytest.raises(ss.InvalidArgument, match="its own states"):
        ss.from_joint(ss.query(asia, "tub"), {"tub": ["no", "yes"]})


def test_the_arc_to_reverse_first_can_be_reversed():
    net = slow.with_random_tables(ss.DAG([*combinations("ABCD", 2)]), 0)
    with pytest.raises(ss.InvalidModel, match="Reverse C -> D first"):
        ss.reverse_arc(net, "A", "D")
