import pickle
from itertools import product
from math import exp, inf, log, prod

import numpy as np
import polars as pl
import pytest

import sepset as ss

OIL = ss.example("oil")


def random_diagram(rng, recall):
    """It has zeros, ties and forbidden combinations. Its decisions come in the order of names."""
    nodes = []
    for place, kind in enumerate("cc" + "".join(rng.permutation([*"dcdc"]))):
        parents = [nodes[i] for i in rng.permutation(place)[:2]]
        names, states = [p.name for p in parents], [*"abc"[: rng.choice([2, 2, 3])]]
        weights = rng.integers(0, 4, [len(p.states) for p in parents] + [len(states)])
        weights[..., 0] += weights.sum(axis=-1) == 0
        table = weights / weights.sum(axis=-1, keepdims=True)
        name = f"{kind}{place}"
        nodes.append(
            ss.Decision(name, states, names) if kind == "d" else ss.Node(name, states, names, table)
        )
    for place in range(2):
        parents = [nodes[i] for i in 1 + rng.permutation(5)[:2]]
        table = 1.0 * rng.integers(-4, 5, [len(p.states) for p in parents])
        table[rng.random(table.shape) < 0.03] = -inf
        nodes.append(ss.Utility(f"u{place}", [p.name for p in parents], table))
    return ss.InfluenceDiagram(nodes, recall)


def outcomes(diagram, likelihood):
    """Every possible combination of states, with its weight and its total utility."""
    names = [name for name in diagram if name not in diagram.utilities]
    for codes in product(*(range(len(diagram[name].states)) for name in names)):
        at = dict(zip(names, codes, strict=True))
        chance = [n for n in names if n not in diagram.decisions]
        weight = prod(diagram[n].table[*(at[v] for v in (*diagram[n].parents, n))] for n in chance)
        weight *= prod(weights[at[name]] for name, weights in likelihood.items())
        total = sum(
            diagram[u].table[*(at[p] for p in diagram[u].parents)] for u in diagram.utilities
        )
        if weight:
            yield {name: diagram[name].states[at[name]] for name in names}, weight, total


@pytest.mark.filterwarnings("ignore:Every strategy may reach")
@pytest.mark.parametrize("recall", ["perfect", "limited"])
@pytest.mark.parametrize("seed", range(24))
def test_a_tree_agrees_with_enumeration(seed, recall):
    rng = np.random.default_rng(seed)
    diagram = random_diagram(rng, recall)
    order, tolerance = sorted(diagram.decisions), [None, 3.0, -5.0][seed % 3]
    likelihood = {"c1": rng.random(len(diagram["c1"].states))} if seed % 2 else {}
    every = [*outcomes(diagram, likelihood)]
    given = {name: every[-1][0][name] for name in ("c0", order[0]) if rng.random() < 0.3}
    policies = {name: "b" for name in order if name not in given and rng.random() < 0.3}
    strategy = ss.solve(
        diagram, given, policies=policies, risk_tolerance=tolerance, likelihood=likelihood,
        order=order if recall == "perfect" else None,
    )  # fmt: skip
    frame = strategy.tree().to_frame()
    assert frame["value"][0] == pytest.approx(strategy.expected_utility, abs=1e-9)

    def on(way):
        return [(weight, total) for states, weight, total in every if way.items() <= states.items()]

    ways = {0: given}
    for row in frame.iter_rows(named=True):
        if row["node"]:
            ways[row["node"]] = ways[row["parent"]] | {row["variable"]: row["state"]}
        way, below = ways[row["node"]], frame.filter(pl.col("parent") == row["node"])
        if row["kind"] == "chance":
            here, before = (sum(w for w, _ in on(each)) for each in (way, ways[row["parent"]]))
            assert row["probability"] == pytest.approx(here / before)
        if row["chosen"] and row["followed"]:
            assert strategy[row["variable"]].choice(ways[row["parent"]]) == row["state"]
        if row["leaf"]:
            assert {total for _, total in on(way)} == {row["value"]}
        elif below["kind"][0] == "decision":
            assert below.filter("chosen")["value"].to_list() == [row["value"]]
            assert (
                policies
                or recall == "limited"
                or row["value"] == pytest.approx(below["value"].max())
            )
        else:
            pairs = below.select("probability", "value").rows()
            assert sum(p for p, _ in pairs) == pytest.approx(1)
            mean = sum(p * value for p, value in pairs)
            if tolerance and mean > -inf:
                mean = -tolerance * log(sum(p * exp(-value / tolerance) for p, value in pairs))
            assert row["value"] == pytest.approx(mean, abs=1e-9)


def test_the_wildcatters_tree():
    tree = ss.solve(OIL).tree()
    frame = tree.to_frame()
    assert (tree.value, frame["leaf"].sum()) == (pytest.approx(22.5), 16)
    assert frame.filter(variable="Seismic")["state"].to_list() == [*OIL["Seismic"].states]
    assert repr(tree).count("chosen") == 5
    assert repr(tree).count("would be chosen") == 1
    assert pickle.loads(pickle.dumps(tree)).to_frame().equals(frame)


def test_an_option_that_a_policy_rules_out_is_worth_what_could_be_made_of_it():
    options = ss.solve(OIL, policies={"Test": "no"}).tree().to_frame().filter(variable="Test")
    assert options["value"].to_list() == pytest.approx([22.5, 20])
    assert options["chosen"].to_list() == [False, True]
    options = ss.solve(OIL, policies={"Drill": "yes"}).tree().to_frame().filter(variable="Test")
    assert options["value"].to_list() == pytest.approx([10, 20])


def test_too_many_leaves_or_forks():
    assert ss.solve(OIL).tree(max_leaves=16).value == pytest.approx(22.5)
    with pytest.raises(ss.TooLarge, match=r"which is 15.*under `given`"):
        ss.solve(OIL).tree(max_leaves=15)
    with pytest.raises(ss.InvalidArgument, match="max_leaves"):
        ss.solve(OIL).tree(max_leaves=0)
    chain = [ss.Decision(f"d{k}", ["go"]) for k in range(101)]
    with pytest.raises(ss.TooLarge, match="deep"):
        ss.solve(ss.InfluenceDiagram(chain, "limited")).tree()


def test_a_tree_with_no_fork():
    tree = ss.solve(ss.InfluenceDiagram([ss.Utility("u", [], 7)])).tree()
    assert tree.to_frame().select("value", "leaf").rows() == [(7, True)]
    assert [text.get_text() for text in tree.plot().axes[0].texts] == ["7"]


def test_the_plot_and_the_page_keep_labels_as_text(tmp_path):
    tree = ss.solve(OIL.rename({"Oil": "$<i>^$"})).tree()
    axes = tree.plot(tmp_path / "tree.svg").axes[0]
    assert {"$<i>^$ = dry", "0.24", "22.5", "-80"} <= {text.get_text() for text in axes.texts}
    markers = [line.get_marker() for line in axes.lines]
    assert [*map(markers.count, "so<")] == [5, 6, 16]
    assert "<svg" in (tmp_path / "tree.svg").read_text()
    assert "<i>" not in tree._repr_html_()
    assert tree._repr_html_().count("<b>") == tree.to_frame()["followed"].sum()
