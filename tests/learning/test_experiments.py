"""Fitting, searching and validating on rows in which some variables were set."""

import json
from itertools import product
from math import log, prod

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from samples import assert_alike
from scipy.stats import norm

import sepset as ss

STATES = ["yes", "no"]
SET = {"intervened": "set"}


def chain(names, numbers=False):
    first, links = names[0], list(zip(names[1:], names, strict=False))
    if numbers:
        rest = (ss.GaussianNode(v, [p], ss.Normal(0, 1, {p: 0.9})) for v, p in links)
        return ss.Network([ss.GaussianNode(first, table=ss.Normal(0, 1)), *rest])
    rest = (ss.Node(v, STATES, [p], [[0.85, 0.15], [0.2, 0.8]]) for v, p in links)
    return ss.Network([ss.Node(first, STATES, table=[0.4, 0.6]), *rest])


def experiments(net, regimes, n, gaps=0.0):
    """Return `n` rows of each regime. Only cells that were not set become gaps."""
    parts, rng = [], np.random.default_rng(0)
    for seed, names in enumerate(regimes):
        do = {v: ss.Normal(1, 2) if v in net.continuous else {"yes": 0.7, "no": 0.3} for v in names}
        rows = ss.sample(ss.intervene(net, do), n, seed=seed)
        rows = rows.cast({v: pl.String for v in net if v not in net.continuous})
        kept = (
            pl.when(pl.Series(rng.random(n) >= gaps)).then(v).alias(v) for v in net if v not in do
        )
        parts.append(rows.with_columns(*kept, set=pl.lit(";".join(names) or None, pl.String)))
    return pl.concat(parts).sample(fraction=1, shuffle=True, seed=0)


def was_set(row):
    return (row["set"] or "").split(";")


ABC = chain("abc")
ROWS = experiments(ABC, ["", "b", "ab"], 60)
GAPPY = experiments(ABC, ["", "b", "ac"], 60, gaps=0.25).filter(
    pl.any_horizontal(pl.col(*"abc").is_not_null())
)


def test_tables_are_the_counts_of_the_rows_that_left_them_alone():
    rows = ROWS.with_columns(w=np.random.default_rng(0).integers(0, 4, len(ROWS)))
    net = ss.fit(ABC, rows, None, weights="w", **SET)
    for name, node in net.items():
        counts = np.zeros(node.table.shape)
        for row in (row for row in rows.to_dicts() if name not in was_set(row)):
            counts[tuple(STATES.index(row[v]) for v in (*node.parents, name))] += row["w"]
        np.testing.assert_array_equal(node.counts, counts)
        np.testing.assert_allclose(node.table, counts / counts.sum(-1, keepdims=True))
    assert net.metadata["fitting"]["intervened"]["a"] == rows.filter(set="a;b")["w"].sum()


def completions(net, row):
    """Yield each way to fill a row, with its probability under the row's experiment."""
    natural = [name for name in net if name not in was_set(row)]
    for states in product(*([STATES.index(row[v])] if row[v] else [0, 1] for v in net)):
        state = dict(zip(net, states, strict=True))
        cells = {v: tuple(state[p] for p in (*net[v].parents, v)) for v in natural}
        yield cells, prod(net[v].table[cell] for v, cell in cells.items())


def log_likelihood(net, rows):
    return sum(log(sum(p for _, p in completions(net, row))) for row in rows.to_dicts())


@pytest.mark.parametrize("method", ["em", "hard-em"])
def test_em_ends_at_a_fixed_point_of_enumeration(method):
    net = ss.fit(ABC, GAPPY, ss.Pseudocount(1), method, tolerance=1e-15, **SET)
    counts = {name: np.ones(node.table.shape) for name, node in net.items()}
    for row in GAPPY.to_dicts():
        ways = list(completions(net, row))
        ways = ways if method == "em" else [max(ways, key=lambda way: way[1])]
        for cells, p in ways:
            for name, cell in cells.items():
                counts[name][cell] += p / sum(q for _, q in ways)
    for name, own in counts.items():
        np.testing.assert_allclose(net[name].table, own / own.sum(-1, keepdims=True), atol=1e-6)
    if method == "em":
        assert net.metadata["fitting"]["log_likelihood"] == pytest.approx(
            log_likelihood(net, GAPPY)
        )


@pytest.mark.parametrize(
    "form", [ss.NoisyOr({("a", "yes"): 0.5}, "yes", 0.1), ss.Logistic({("a", "yes"): 1}, "yes")]
)
def test_compact_forms_reach_the_likelihood_of_a_table(form):
    net = ss.fit(ABC.with_table("b", form), GAPPY, None, tolerance=1e-10, **SET)
    best = ss.fit(ABC, GAPPY, None, tolerance=1e-10, **SET)
    assert type(net["b"].local) is type(form)
    assert net.metadata["fitting"]["log_likelihood"] == pytest.approx(log_likelihood(best, GAPPY))


def test_regressions_and_a_softmax_leave_out_their_own_experiments():
    truth = chain("ab", True).with_nodes(
        ss.Node("c", STATES, table=ss.Softmax({"yes": (0, {"b": 1})}))
    )
    rows = experiments(truth, ["", "b", "c"], 100)
    net = ss.fit(truth.dag, rows, continuous=True, **SET)
    for name in "abc":
        own = rows.filter(pl.col("set").ne_missing(name)).drop("set")
        alone = ss.fit(truth.dag, own, continuous=True)
        ours, theirs = (n[name]._local._grid(n[name]._family).numbers for n in (net, alone))
        np.testing.assert_allclose(ours, theirs, rtol=1e-3)
    few = rows.head(45)  # below a softmax, the baseline is a sum over many samples for each row
    net = ss.fit(truth.dag, few, continuous=True, **SET)
    found = ss.evaluate(net, few, **SET).log_likelihood
    assert found * len(few) == pytest.approx(net.metadata["fitting"]["log_likelihood"])


def test_gaps_in_numbers_are_filled_under_each_experiment():
    truth = chain("ab", True)
    rows = experiments(truth, ["", "b"], 1500, gaps=0.3)
    net = ss.fit(truth, rows, **SET)
    a, b = net["a"].table, net["b"].table
    assert (a.mean, a.sd, b.weights["a"], b.sd) == pytest.approx((0, 1, 0.9, 1), abs=0.08)
    x, y, slope = rows["a"].to_numpy(), rows["b"].to_numpy(), b.weights["a"]
    alone = norm.logpdf(y, b.mean + slope * a.mean, np.hypot(b.sd, slope * a.sd))
    of_b = np.where(np.isnan(x), alone, norm.logpdf(y, b.mean + slope * x, b.sd))
    total = np.nansum(norm.logpdf(x, a.mean, a.sd)) + np.nansum(of_b[rows["set"].is_null()])
    assert net.metadata["fitting"]["log_likelihood"] == pytest.approx(total)


@pytest.mark.parametrize("order", ["abc", "cba"])
@pytest.mark.parametrize(
    ("numbers", "gaps", "options"),
    [
        (False, 0, {}),
        (False, 0, {"method": "exact", "score": "bdeu"}),
        (False, 0.1, {"method": "hill-climbing"}),
        (True, 0, {"continuous": True}),
        (True, 0.1, {"continuous": True, "score": "bge"}),
    ],
)
def test_experiments_direct_a_chain(order, numbers, gaps, options):
    truth = chain(order, numbers)
    net = ss.learn(experiments(truth, ["", "b"], 400, gaps), **SET, **options)
    assert set(net.dag.arcs) == set(truth.dag.arcs)
    assert net.metadata["learning"]["reversible"] == []


def test_arcs_that_no_experiment_directs_are_marked():
    rows = experiments(chain("abcd"), ["", "c"], 600)
    net = ss.learn(rows, bootstrap=3, **SET)
    assert [sorted(arc) for arc in net.metadata["learning"]["reversible"]] == [["a", "b"]]
    record = net.metadata["learning"]
    directions = {
        "".join(sorted(r["parent"] + r["child"])): r["direction"] for r in record["bootstrap"]
    }
    assert [directions[pair] for pair in ("ab", "bc", "cd")] == [0.5, 1, 1]
    scores = [
        ss.score(ss.DAG([first, ("b", "c"), ("c", "d")]), rows, **SET)
        for first in (("a", "b"), ("b", "a"))
    ]
    assert scores == pytest.approx([record["score_value"]] * 2)


@pytest.mark.parametrize("numbers", [False, True])
def test_a_variable_that_is_always_set_gets_no_causes(numbers):
    rows = experiments(chain("abc", numbers), ["b"], 300)
    with pytest.warns(ss.SepsetWarning, match="Every row has 'b' set"):
        net = ss.learn(rows, continuous=numbers, **SET)
    assert net.dag.arcs == (("b", "c"),)
    with pytest.warns(ss.SepsetWarning, match="Every row has 'b' set"):
        assert ss.fit(chain("abc", numbers), rows, **SET)["b"] == chain("abc", numbers)["b"]


def test_files_partitions_and_slices_give_the_same():
    rows = GAPPY.with_columns(pl.col("set").str.replace(";", ", "))
    rows.with_columns(pl.col("set").fill_null("NA")).write_csv("rows.csv")
    rows.write_parquet("rows.parquet")
    expected = ss.learn(GAPPY, method="hill-climbing", **SET)
    dask_frame = dd.from_pandas(rows.to_pandas(), npartitions=2)
    assert_alike(ss.learn(dask_frame, method="hill-climbing", **SET), expected)
    fitted = ss.fit(ABC, GAPPY, **SET)
    for path in ("rows.csv", "rows.parquet"):
        assert_alike(ss.fit(ABC, path, **SET), fitted)


def test_what_a_cell_may_hold():
    net = ABC.rename({"a": "a,b"})
    rows = ROWS.rename({"a": "a,b"}).with_columns(
        pl.col("set").replace({"a;b": "a,b,B ;"}).fill_null("obs")
    )
    found = ss.fit(net, rows, missing={"set": ["obs"]}, **SET)
    assert found.rename({"a,b": "a"}) == ss.fit(ABC, ROWS, **SET)
    with pytest.raises(ss.DataError, match=r"row \d+, column 'set': 'obs' is no variable"):
        ss.fit(net, rows, unknown="missing", **SET)
    with pytest.raises(ss.DataError, match="row 1, an experiment set 'b', but its cell is a gap"):
        ss.fit(ABC, {"a": ["yes"], "b": [None], "c": ["no"], "set": ["b"]}, **SET)
    with pytest.warns(ss.SepsetWarning, match="no row there names a variable"):
        ss.fit(ABC, ROWS.filter(pl.col("set").is_null()), **SET)
    with pytest.raises(ss.InvalidArgument, match="cannot be one itself"):
        ss.fit(ABC, ROWS.drop("set"), intervened="a")


def test_a_gap_is_not_taken_for_sodium_nor_sodium_for_a_gap():
    net = ABC.rename({"b": "Na"})
    rows = ROWS.rename({"b": "Na"}).with_columns(
        pl.col("set").str.replace("b", "Na").fill_null("NA")
    )
    with pytest.raises(ss.DataError, match="'NA' could mean the variable 'Na', or that none"):
        ss.fit(net, rows, **SET)
    found = ss.fit(net, rows, missing={"set": ["NA"]}, **SET)
    assert found.rename({"Na": "b"}) == ss.fit(ABC, ROWS, **SET)


@pytest.mark.parametrize("cell", ["a b", "a+b", "b=yes", "do(b)", "b;none", "control"])
def test_only_a_cell_without_names_is_offered_as_a_gap(cell):
    with pytest.raises(ss.DataError, match="with ';' or ',' between") as caught:
        ss.fit(ABC, ROWS.with_columns(set=pl.lit(cell)), **SET)
    assert ("list it under `missing`" in str(caught.value)) == (cell == "control")


@pytest.mark.parametrize(
    "options", [{"method": "pc"}, {"method": "chow-liu"}, {"lags": 1}, {"targets": "a"}]
)
def test_searches_that_cannot_use_experiments_say_so(options):
    with pytest.raises(ss.InvalidArgument, match="intervened"):
        ss.learn(ROWS, **SET, **options)


def test_a_row_that_a_fixed_table_rules_out_is_named_unless_it_was_set():
    net = ABC.with_table("b", [[1, 0], [0, 1]])
    rows = {"a": ["yes", "yes"], "b": ["no", "yes"], "c": ["no", "no"]}
    assert ss.fit(net, rows | {"set": ["b", None]}, fixed="b", **SET)["b"] == net["b"]
    with pytest.raises(ss.DataError, match="Row 1 has probability zero"):
        ss.fit(net, rows | {"set": [None, "b"]}, fixed="b", **SET)


def test_held_out_rows_are_predicted_under_their_own_experiment():
    rows = GAPPY.with_columns(fold=pl.int_range(pl.len()) % 2)
    found = ss.cross_validate(rows, ABC, "b", "fold", **SET)
    nets = [ss.fit(ABC, rows.filter(fold=1 - fold).drop("fold"), **SET) for fold in (0, 1)]
    total = sum(log_likelihood(net, rows.filter(fold=fold)) for fold, net in enumerate(nets))
    assert found.log_likelihood * len(rows) == pytest.approx(total)
    assert found["b"].rows == sum(bool(r["b"]) and "b" not in was_set(r) for r in rows.to_dicts())
    assert ss.cross_validate(ROWS, None, "c", 2, method="hill-climbing", **SET)["c"].accuracy > 0.7


def test_an_arc_is_judged_by_the_rows_that_left_its_child_alone():
    found = ss.arc_strengths(ABC, ROWS, **SET).filter(child="b")
    alone = ss.arc_strengths(ABC, ROWS.filter(pl.col("set").is_null()).drop("set")).filter(
        child="b"
    )
    assert found.row(0) == (*alone.row(0), 60)


def test_commands(sepset):
    experiments(ABC, ["", "c"], 300).write_csv("rows.csv")
    shown = sepset("learn rows.csv --intervened set -o net.json").out
    assert "c in 300 rows" in shown
    assert "could point either way" in shown
    fitting = json.loads(sepset("fit net.json rows.csv --intervened set --json").out)["fitting"]
    found = json.loads(sepset("evaluate net.json rows.csv --intervened set --json").out)
    assert found["log_likelihood"]["value"] * 600 == pytest.approx(fitting["log_likelihood"])
    assert sepset("cross-validate rows.csv --folds 2 --graph net.json --intervened set").status == 0
