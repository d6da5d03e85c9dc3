"""What the user brings to learning: a starting graph, weights for a prior, and rules for bins."""

import pickle
from collections import Counter
from math import log2

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import sepset as ss

FLU = ss.example("flu")


def parity(n=2000):
    a, b = np.random.default_rng(0).integers(2, size=(2, n))
    return pl.DataFrame({"a": a, "b": b, "c": a ^ b})


@pytest.mark.parametrize("as_start", [list, ss.DAG])
def test_a_search_keeps_a_start_that_it_could_not_reach(as_start):
    arcs = [("a", "c"), ("b", "c")]
    assert not ss.learn(parity(), method="hill-climbing").dag.arcs
    found = ss.learn(parity(), method="hill-climbing", start=as_start(arcs))
    assert sorted(found.dag.arcs) == arcs


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_search_mends_a_wrong_start(missing):
    cases = ss.sample(FLU, 4000, seed=1).to_pandas()
    cases = cases.mask(np.random.default_rng(0).random(cases.shape) < missing)
    found = ss.learn(cases, start=FLU.with_arc("Flu", "Allergy").without_arc("Sinus", "Nose"))
    assert ss.compare(found, FLU).shd == 0


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"forbidden": [("a", "c")]}, "starting arc a -> c is forbidden"),
        ({"required": [("c", "a")]}, "starting arc a -> c"),
        ({"start": [("a", "b"), ("b", "c")], "required": [("c", "a")]}, "cannot all hold"),
        ({"max_parents": 1}, "give 'c' 2 parents"),
        ({"start": [("a", "d")]}, "'d' is no variable"),
        ({"start": "a"}, "start must be a list"),
    ],
)
def test_a_start_must_keep_to_the_constraints(options, complaint):
    with pytest.raises(ss.SepsetError, match=complaint):
        ss.learn(parity(50), **{"start": [("a", "c"), ("b", "c")]} | options)


def test_a_start_that_is_not_used_is_warned_of():
    with pytest.warns(ss.SepsetWarning, match="`start` has no effect"):
        ss.learn(parity(50), method="pc", start=[("a", "c")])


def test_each_table_has_its_own_weight_in_a_prior():
    cases = ss.sample(FLU.with_table("Flu", [0.9, 0.1]), 100, seed=1)
    prior = ss.NetworkPrior(FLU, 10, rows_by_node={"flu": 900})
    found = ss.fit(FLU, cases, pickle.loads(pickle.dumps(prior)))
    seen = (cases["Flu"] == "yes").sum()
    assert found["Flu"].table[0] == pytest.approx((seen + 900 * FLU["Flu"].table[0]) / 1000)
    assert found["Sinus"] == ss.fit(FLU, cases, ss.NetworkPrior(FLU, 10))["Sinus"]
    assert found.metadata["fitting"]["prior"] == "a network worth 10 rows, 900 for Flu"
    for wrong, complaint in [({"Flue": 1}, "Did you mean 'Flu'"), ({"Flu": 0}, "above 0")]:
        with pytest.raises(ss.SepsetError, match=complaint):
            ss.NetworkPrior(FLU, 10, rows_by_node=wrong)


@pytest.mark.parametrize(
    ("cells", "count", "edges"),
    [
        ([0, 0.1, 0.5], 5, (0.1, 0.2, 0.3, 0.4)),
        ([-1e308, 1e308], 2, (0.0,)),
        ([-2, 0, 3], 5, (-1.0, 0.0, 1.0, 2.0)),
        ([-0.3, 0.6], 3, (0.0, 0.3)),
        ([1.7e15, 1.7e15 + 40], 4, (1.7e15 + 10, 1.7e15 + 20, 1.7e15 + 30)),
        ([2, 2], 3, ()),
        ([-np.inf, 0, 4, np.inf, None], 2, (2.0,)),
    ],
)
def test_bins_of_equal_width(cells, count, edges):
    table = pl.DataFrame({"x": pl.Series(cells, dtype=pl.Float64, strict=False)})
    net = ss.fit(ss.DAG(nodes="x"), table, bins={"x": ss.EqualWidthBins(count)})
    assert net["x"].bins.edges == edges


def entropy(rows):
    return -sum(n / len(rows) * log2(n / len(rows)) for n in Counter(y for _, y in rows).values())


def cuts_by_the_paper(rows, is_first=True):
    def parted(edge):
        return [r for r in rows if r[0] < edge], [r for r in rows if r[0] >= edge]

    def gain(edge):
        return entropy(rows) - sum(len(part) / len(rows) * entropy(part) for part in parted(edge))

    if not (edges := sorted({x for x, _ in rows})[1:]):
        return []
    best = max(edges, key=lambda edge: round(gain(edge), 10))
    k, spread = (
        len({y for _, y in rows}),
        [len({y for _, y in part}) * entropy(part) for part in (rows, *parted(best))],
    )
    cost = log2(len(rows) - 1) + log2(3**k - 2) - spread[0] + spread[1] + spread[2]
    if not is_first and gain(best) <= cost / len(rows):
        return []
    return sorted([best, *(cut for part in parted(best) for cut in cuts_by_the_paper(part, False))])


def banded(seed, n=300):
    rng = np.random.default_rng(seed)
    x = rng.integers(60, size=n) / 4
    y = np.where(rng.random(n) < 0.15, rng.integers(3, size=n), x // (2 + seed) % 3)
    return pl.DataFrame({"x": x, "y": y.astype(int)})


@pytest.mark.parametrize("seed", range(6))
def test_bins_for_a_target_follow_fayyad_and_irani(seed):
    table, graph = banded(seed), ss.DAG([("y", "x")])
    expected = tuple(cuts_by_the_paper(table.rows()))
    assert ss.fit(graph, table, bins=ss.TargetBins("Y", at_most=99))["x"].bins.edges == expected
    weighted = table.group_by("x", "y").len()
    found = ss.fit(graph, weighted, bins={"x": ss.TargetBins("y", at_most=99)}, weights="len")
    assert found["x"].bins.edges == expected
    [edge] = ss.fit(graph, table, bins=ss.TargetBins("y", at_most=2))["x"].bins.edges
    assert edge in expected


def test_bins_for_a_target_do_not_depend_on_partitions_and_take_a_target_of_numbers():
    table = banded(1).with_columns(z=pl.col("x") * 2 + pl.col("y"))
    net = ss.learn(table, bins=ss.TargetBins("z"))
    assert len(net["z"].states) == 5
    assert ss.learn(dd.from_pandas(table.to_pandas(), 3), bins=ss.TargetBins("z")) == net
    with pytest.raises(ss.UnknownName, match="'w' is no variable"):
        ss.learn(table, bins=ss.TargetBins("w"))


def test_the_commands_take_all_three(sepset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    banded(3).write_csv("banded.csv")
    for how, rule in [("target:y", ss.TargetBins("y")), ("x=width:3", ss.EqualWidthBins(3))]:
        assert sepset(f"learn banded.csv --bins {how} -o net.json").status == 0
        assert ss.read("net.json") == ss.learn("banded.csv", bins=rule)
    found = sepset("fit net.json banded.csv --prior network:5 --rows-by-node y=50").out
    assert "a network worth 5 rows, 50 for y" in found
    parity().write_csv("parity.csv")
    ss.write(ss.fit(ss.DAG([("a", "c"), ("b", "c")]), parity()), "start.json")
    assert "a, b" in sepset("learn parity.csv --method hill-climbing --start start.json").out
