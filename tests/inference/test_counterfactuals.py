"""Soft interventions, and counterfactuals against enumeration over the noise."""

import json
from collections import defaultdict
from itertools import pairwise, product
from math import exp, prod, sqrt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import birds, coin, copy_of

import sepset as ss

YES_NO = ["yes", "no"]


def intervals(cuts):
    """A uniform number, as the middle and the length of each piece between the cuts."""
    ends = sorted({0.0, 1.0, *(min(1.0, round(float(cut), 14)) for cut in cuts)})
    return [((a + b) / 2, b - a) for a, b in pairwise(ends)]


def table_mechanism(rows, rng):
    """One of the many mechanisms that have this table: each row deals out the noise its own way."""
    orders = {key: rng.permutation(len(row)) for key, row in rows.items()}
    ends = {key: np.cumsum(row[orders[key]]) for key, row in rows.items()}
    noise = intervals(np.concatenate(list(ends.values())))
    return noise, lambda key, u: int(orders[key][np.searchsorted(ends[key], u)])


def random_model(seed):
    """Return a network, and twice its mechanisms: the noise with its chances, and a function."""
    rng, nodes, sizes, mechanisms = np.random.default_rng(seed), [], {}, [{}, {}]
    for name in "abcde":
        parents = [p for p in sizes if rng.random() < 0.6][-2:]
        kind = rng.choice(["table", "function", "or", "max", "logistic"]) if parents else "table"
        size = sizes[name] = 2 if kind in ("or", "logistic") else int(rng.integers(2, 4))
        keys = list(product(*(range(sizes[p]) for p in parents)))
        causes = [(i, s) for i, p in enumerate(parents) for s in range(sizes[p])]
        causes = [cause for cause in causes if rng.random() < 0.7][:3]
        labels = [(parents[i], str(s)) for i, s in causes]
        if kind in ("or", "max"):
            leak, *effects = rng.dirichlet(np.ones(size), 1 + len(causes))
            local = ss.NoisyMax(dict(zip(labels, effects, strict=True)), leak)
            if kind == "or":
                local = ss.NoisyOr({c: row[1] for c, row in local.rows.items()}, "1", leak[1])
            draws = product(range(size), repeat=1 + len(causes))
            noise = [
                (u, prod(r[s] for r, s in zip([leak, *effects], u, strict=True))) for u in draws
            ]

            def most_severe(key, u, causes=causes):
                return max(
                    [u[0], *(e for (i, s), e in zip(causes, u[1:], strict=True) if key[i] == s)]
                )

            own = [(noise, most_severe)] * 2
        elif kind == "logistic":
            bias, *weights = rng.normal(size=1 + len(causes))
            local = ss.Logistic(dict(zip(labels, weights, strict=True)), "1", bias)
            terms = list(zip(causes, weights, strict=True))
            on = {
                k: 1 / (1 + exp(-bias - sum(w for (i, s), w in terms if k[i] == s))) for k in keys
            }
            own = [(intervals(on.values()), lambda key, u, on=on: int(u < on[key]))] * 2
        else:
            share = 1 if kind == "function" else 0.4 * bool(parents)
            rows = {
                key: np.eye(size)[rng.integers(size)]
                if rng.random() < share
                else rng.dirichlet(np.ones(size))
                for key in keys
            }
            local = np.reshape(list(rows.values()), [*map(sizes.get, parents), size])
            own = [table_mechanism(rows, rng) for _ in mechanisms]
        nodes.append(ss.Node(name, range(size), parents, local))
        for each, mechanism in zip(mechanisms, own, strict=True):
            each[name] = mechanism
    return ss.Network(nodes), mechanisms


def enumerated(net, mechanisms, targets, given, do):
    """Run both worlds on every value of the noise. `do` has a distribution for each variable."""
    worlds, place = {((), ()): 1.0}, {name: i for i, name in enumerate(net)}
    for name, node in net.items():
        (noise, function), later = mechanisms[name], defaultdict(float)
        for (actual, other), chance in worlds.items():
            keys = [tuple(world[place[p]] for p in node.parents) for world in (actual, other)]
            for u, p in noise:
                if given.get(name, state := function(keys[0], u)) == state:
                    for changed, q in do.get(name, {function(keys[1], u): 1}).items():
                        later[(*actual, state), (*other, changed)] += chance * p * q
        worlds = later
    found = np.zeros([len(net[name].states) for name in targets])
    for (_, other), chance in worlds.items():
        found[tuple(other[place[name]] for name in targets)] += chance
    return found / found.sum() if found.any() else None


def test_against_enumeration_over_the_noise():
    outcomes = defaultdict(int)
    for seed in range(120):
        (net, mechanisms), rng = random_model(seed), np.random.default_rng([seed, 1])
        given = {n: int(rng.integers(len(net[n].states))) for n in net if rng.random() < 0.45}
        do = {
            str(name): {int(rng.integers(2)): 1.0} if rng.random() < 0.7 else {0: 0.3, 1: 0.7}
            for name in rng.choice(list("aabc"), rng.integers(1, 3))
        }
        targets = [["e"], ["d"], ["e", "c"]][seed % 3]
        first, second = (enumerated(net, each, targets, given, do) for each in mechanisms)
        try:
            found = ss.counterfactual(net, targets, given, do).probabilities
        except ss.ImpossibleEvidence:
            assert first is None
            outcomes["impossible"] += 1
        except ss.InvalidArgument:
            outcomes["refused"] += 1
            outcomes["shown to be open"] += not np.allclose(first, second)
        else:
            np.testing.assert_allclose([found, found], [first, second], atol=1e-12, err_msg=seed)
            outcomes["answered"] += 1
    assert outcomes["answered"] > 80
    assert outcomes["impossible"]
    assert outcomes["shown to be open"] > outcomes["refused"] / 2


def test_tables_answer_where_they_settle_it():
    net = ss.Network([coin("x"), copy_of("m", "x", 0.8), copy_of("y", "m", 0.7), copy_of("z", "x")])
    yes, no = net["x"].states
    do = {"x": no}
    with pytest.raises(ss.InvalidArgument, match=r"Tables alone.*'m', 'y'.*NoisyOr"):
        ss.counterfactual(net, "y", {"y": yes}, do)
    with pytest.raises(ss.InvalidArgument, match=r"parents of 'm', with"):
        ss.counterfactual(net, "y", {"m": yes}, do)
    plain = ss.query(ss.intervene(net, do), "y")[yes]
    assert ss.counterfactual(net, "y", {"x": yes, "z": yes}, do)[yes] == pytest.approx(plain)
    assert ss.counterfactual(net, "y", {"x": no, "y": yes}, do)[yes] == 1
    assert ss.counterfactual(net, "x", {"y": yes}, {"m": no})[yes] == pytest.approx(0.62)
    told = net.with_table("z", [[1, 0], [0, 1]])  # so that x is known without being observed
    assert ss.counterfactual(told, "y", {"z": no, "y": yes}, do)[yes] == 1


def test_impossible_findings_raise_though_the_target_is_set():
    net = ss.Network([coin("x"), copy_of("y", "x", 1.0)])
    yes, no = net["x"].states
    with pytest.raises(ss.ImpossibleEvidence) as caught:
        ss.counterfactual(net, "y", {"x": yes, "y": no}, {"y": yes})
    assert set(caught.value.findings) == {"x", "y"}


def test_a_wide_noisy_node_whose_every_parent_may_change():
    n, on, strength, leak = 50, 0.3, 0.02, 0.1
    middle = [
        ss.Node(f"m{i}", YES_NO, table=ss.NoisyOr({("x", "yes"): on}, "yes")) for i in range(n)
    ]
    effect = ss.NoisyOr({(node.name, "yes"): strength for node in middle}, "yes", leak)
    net = ss.Network(
        [ss.Node("x", YES_NO, table=[0.5, 0.5]), *middle, ss.Node("y", YES_NO, table=effect)]
    )
    found = ss.counterfactual(net, "y", {"x": "yes", "y": "yes"}, {"x": "no"})["yes"]
    assert found == pytest.approx(leak / (1 - (1 - leak) * (1 - on * strength) ** n))


def test_a_wide_logistic_node_with_observed_parents():
    roots = [ss.Node(f"x{i}", YES_NO, table=[0.5, 0.5]) for i in range(60)]
    local = ss.Logistic({(node.name, "yes"): 0.5 for node in roots}, "yes", -30)
    net = ss.Network([*roots, ss.Node("y", YES_NO, table=local)])
    given, lower = {node.name: "yes" for node in roots}, 1 / (1 + exp(0.5))
    assert ss.counterfactual(net, "y", given, {"x0": "no"})["yes"] == pytest.approx(lower)
    found = ss.counterfactual(net, "y", given | {"y": "yes"}, {"x0": "no"})
    assert found["yes"] == pytest.approx(lower / 0.5)


@pytest.mark.parametrize("seed", range(15))
def test_linear_gaussians_against_conditioning_their_noise(seed):
    rng, names = np.random.default_rng(seed), list("abcde")
    weights = np.tril(rng.normal(size=(5, 5)) * (rng.random((5, 5)) < 0.7), -1)
    means, sds = rng.normal(size=5), rng.uniform(0.5, 2, 5) * (np.arange(5) != 2)
    net = ss.Network(
        ss.GaussianNode(
            n,
            names[:v],
            ss.Normal(means[v], sds[v], dict(zip(names[:v], weights[v], strict=False))),
        )
        for v, n in enumerate(names)
    )
    spread = np.linalg.inv(np.eye(5) - weights)
    values, seen = spread @ (means + sds * rng.normal(size=5)), np.flatnonzero(rng.random(5) < 0.6)
    inverse = np.linalg.pinv(loadings := (spread * sds)[seen], 1e-10)
    noise, left = inverse @ (values - spread @ means)[seen], np.eye(5) - inverse @ loadings
    v, own_sd = seed % 3, seed % 2
    weights[v], means[v], sds[v] = 0, 1.5, 0
    last = np.linalg.inv(np.eye(5) - weights)[4]
    given = {names[i]: values[i] for i in seen}
    found = ss.counterfactual(net, "e", given, {names[v]: ss.Normal(1.5, 1) if own_sd else 1.5})
    assert found.variable == "e"
    assert found.mean == pytest.approx(last @ (means + sds * noise))
    variance = (last * sds) @ left @ (last * sds) + (own_sd * last[v]) ** 2
    assert found.sd**2 == pytest.approx(variance, abs=1e-9)


def test_the_residual_is_scaled_where_a_discrete_parent_changes():
    normals = {"a": ss.Normal(10, 2), "b": ss.Normal(20, 6), "c": ss.Normal(5, 0)}
    net = ss.Network(
        [ss.Node("x", list("abc"), table=[0.5, 0.3, 0.2]), ss.GaussianNode("y", ["x"], normals)]
    )
    found = ss.counterfactual(net, "y", {"x": "a", "y": 13}, {"x": "b"})
    assert (found.mean, found.sd) == (pytest.approx(29), 0)
    found = ss.counterfactual(net, "y", {"x": "c", "y": 5}, {"x": "b"})
    assert (found.mean, found.sd) == pytest.approx((20, 6))
    found = ss.counterfactual(net, "y", {"y": 13}, {"x": "b"})
    odds = (0.3 / 6 * exp(-((7 / 6) ** 2) / 2)) / (0.5 / 2 * exp(-(1.5**2) / 2))
    assert [*found.means, *found.sds] == pytest.approx([13, 29, 0, 0])
    assert found.weights[0] == pytest.approx(odds / (1 + odds))
    skewed = net.with_nodes(net["y"].replace(transform=ss.Asinh(1)))
    found = ss.counterfactual(skewed, "y", {"x": "a", "y": np.sinh(9)}, {"x": "b"})
    assert found.mean == pytest.approx(np.sinh(17))


def test_a_softmax_below_numbers():
    net = ss.Network(
        [
            ss.GaussianNode("cost", table=ss.Normal(3, 1)),
            ss.GaussianNode("price", ["cost"], ss.Normal(1, 1, {"cost": 1})),
            ss.Node("buys", YES_NO, table=ss.Softmax({"yes": (5, {"price": -1})})),
        ]
    )
    given = {"cost": 3, "price": 5, "buys": "yes"}
    assert ss.counterfactual(net, "buys", given, {"cost": 2})["yes"] == 1
    assert ss.counterfactual(net, "buys", given, {"cost": 4})["yes"] == pytest.approx(
        2 / (1 + exp(1))
    )
    with pytest.raises(ss.InvalidArgument, match="'buys' is a Softmax and its parent 'price'"):
        ss.counterfactual(net, "buys", {"price": 5}, {"cost": 4})
    with pytest.raises(ss.InvalidArgument, match=r"'price' is not observed\. Add the value"):
        ss.counterfactual(net, "buys", {"buys": "yes"}, {"price": 4})
    three = net.with_nodes(net["buys"].replace(states=[*YES_NO, "later"]))
    with pytest.raises(ss.InvalidArgument, match="Tables alone"):
        ss.counterfactual(three, "buys", given, {"cost": 4})


def test_a_soft_intervention_goes_by_label():
    net = ss.example("burglary")
    labelled = {"no": 0.75, "YES": 0.25}
    in_order = (kind([0.25, 0.75]) for kind in (list, tuple, np.array, pl.Series))
    for shares in (labelled, pd.Series(labelled), *in_order):
        changed = ss.intervene(net, {"Alarm": shares, "Burglary": "yes"})
        assert ss.query(changed, "JohnCalls")["yes"] == pytest.approx(0.25 * 0.9 + 0.75 * 0.05)
    assert ss.intervene(net, {"Alarm": {"no": 1}}) == ss.intervene(net, {"Alarm": "no"})
    for wrong in ({"yes": 0.5}, {"yes": 2, "no": -1}, {"yes": "half"}, {}, ss.Normal(0, 1), [1]):
        with pytest.raises(ss.InvalidArgument, match="sum to 1"):
            ss.intervene(net, {"Alarm": wrong})
    with pytest.raises(ss.UnknownName, match="maybe"):
        ss.intervene(net, {"Alarm": {"maybe": 1}})
    corner = ss.Network([ss.Node("at", ["(0, 1)", "(1, 0)"], table=[0.5, 0.5])])
    assert ss.intervene(corner, {"at": (0, 1)})["at"].table.tolist() == [1, 0]


def test_every_kind_of_model_takes_one():
    mass = ss.query(ss.intervene(birds(transform=False), {"mass": ss.Normal(4000, 10)}), "mass")
    assert (mass.mean, mass.sd) == pytest.approx((4000, 10))
    with pytest.raises(ss.InvalidArgument, match="number or to a Normal"):
        ss.intervene(birds(), {"mass": {"heavy": 1}})
    skewed = ss.Network([ss.GaussianNode("x", table=ss.Normal(0, 1), transform=ss.Asinh(1))])
    with pytest.raises(ss.InvalidArgument, match="has a transform"):
        ss.intervene(skewed, {"x": ss.Normal(1, sqrt(2))})
    oil = ss.example("oil")
    tossed = ss.solve(ss.intervene(oil, {"Test": {"yes": 0.5, "no": 0.5}}))
    assert tossed.expected_utility == pytest.approx((22.5 + 20) / 2)
    days = ss.intervene(ss.example("weather"), {"rain": {"yes": 0.25, "no": 0.75}})
    assert ss.query(days.unroll(3), "rain[2]", {"rain[1]": "yes"})["yes"] == pytest.approx(0.25)
    assert len(ss.sample(days, 2, steps=3)) == 6


def test_commands(sepset):
    found = sepset("intervene burglary Alarm=no:0.75,yes:.25 -t JohnCalls --json")
    assert json.loads(found.out)["yes"] == pytest.approx(0.2625)
    assert sepset("intervene weather rain=yes -o wet.json").status == 0
    assert ss.read("wet.json")["rain"].parents == ()
    assert "each label once" in sepset("intervene burglary Alarm=yes:0.5,no").err
    line = ss.GaussianNode("y", ["x"], ss.Normal(0, 1, {"x": 2}))
    ss.write(ss.Network([ss.GaussianNode("x", table=ss.Normal(0, 1)), line]), "line.json")
    found = json.loads(
        sepset("counterfactual line.json y -g x=1 -g y=3 --do x=mean:2,sd:1 --json").out
    )
    assert (found["mean"], found["sd"]) == pytest.approx((5, 2))
    assert "0.9" in sepset("counterfactual burglary JohnCalls -g MaryCalls=no --do Alarm=yes").out
    assert (
        "Tables alone"
        in sepset("counterfactual burglary JohnCalls -g JohnCalls=no --do Alarm=yes").err
    )
