"""Estimates against exact distributions, and against models whose effect is known."""

import itertools
import json
import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from causal_oracle import random_question, random_tables, true_effect, truncated
from samples import ROOT, SHARED, needs_shared, with_gaps
from scipy.special import expit

import sepset as ss

CONFOUNDED = ss.from_dagitty("X [e] Y [o]  Z -> {X Y}  X -> Y")
FRONT_DOOR = ss.from_dagitty("X [e] Y [o]  X -> M -> Y  X <-> Y")
NAPKIN = ss.from_dagitty("X [e] Y [o]  W -> Z -> X -> Y  W <-> X  W <-> Y")


def exact_table(dag, tables, hidden, n=1e6):
    names = [v for v in dag if v not in hidden]
    joint = truncated(dag, tables, names)
    return pl.DataFrame([*np.ndindex(joint.shape)], names, orient="row").with_columns(
        n=n * joint.ravel()
    )


def confounded(n, seed=0):
    """X adds 2 on average, and Z confounds it along a curve."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    x = rng.random(n) < expit(z)
    return pl.DataFrame(
        {"Z": z, "X": x.astype(int), "Y": x * (2 + z) + z + z**2 + rng.normal(size=n)}
    )


def test_the_exact_distribution_gives_the_true_effect():
    methods = set()
    for seed in range(90):
        dag, x, y, hidden, given = random_question(seed, conditional=seed % 3 == 0)
        tables = random_tables(dag, seed)
        try:
            found = ss.causal_effect(
                dag, exact_table(dag, tables, hidden), x, y, hidden, 0,
                given=dict.fromkeys(given, 1), weights="n", prior=None,
            )  # fmt: skip
        except ss.NotIdentifiable:
            continue
        methods.add(found.estimand.method)
        truth = true_effect(dag, tables, x, y, given)
        for level in np.ndindex(truth.shape[: len(x)]):
            assert found[level].probabilities == pytest.approx(
                truth[*level, *[1] * len(given)], abs=1e-9
            )
    assert methods >= {"back-door", "do-calculus", "no effect"}


@pytest.mark.parametrize("dag", [CONFOUNDED, FRONT_DOOR, NAPKIN], ids=["back", "front", "napkin"])
def test_gaps_that_depend_on_the_outcome_leave_the_effect_exact(dag):
    tables = random_tables(dag, 3)
    whole = exact_table(dag, tables, dag.hidden)
    share = 0.05 + 0.1 * pl.col("Y")
    others = [v for v in whole.columns if v not in ("Y", "n")]
    parts = [whole.with_columns(pl.lit(None, int).alias(v), n=pl.col("n") * share) for v in others]
    table = pl.concat([*parts, whole.with_columns(n=pl.col("n") * (1 - len(others) * share))])
    found = ss.causal_effect(dag, table, bootstrap=0, weights="n", prior=None, tolerance=1e-15)
    assert found[1].probabilities == pytest.approx(true_effect(dag, tables, "X", "Y")[1], abs=1e-6)


def test_numbers_with_gaps_that_depend_on_the_outcome():
    table, rng = confounded(4000), np.random.default_rng(1)
    is_gap = rng.random(4000) < expit(table["Y"].to_numpy() - 3)
    table = table.with_columns(Z=pl.when(pl.Series(~is_gap)).then("Z"))
    found = ss.causal_effect(CONFOUNDED, table, bootstrap=2)
    change = found.difference(1, 0)
    assert (found.rows, change.value) == (4000, pytest.approx(2, abs=0.12))
    assert change.crude > 3
    assert (
        ss.causal_effect(CONFOUNDED, table.drop_nulls(), bootstrap=0).difference(1, 0).value < 1.7
    )
    assert found[1].mean - found[0].mean == pytest.approx(change.value)
    assert [found[0].sd, found[1].sd] == pytest.approx([2, 7**0.5], rel=0.1)


def test_a_right_treatment_model_makes_up_for_a_wrong_outcome_model():
    rng = np.random.default_rng(0)
    z = rng.uniform(-2, 2, 40_000)
    x = rng.random(len(z)) < expit(z)
    table = pl.DataFrame({"Z": z, "X": x, "Y": x * (1 + 4 * (z < -1.5)) + rng.normal(size=len(z))})
    assert ss.causal_effect(CONFOUNDED, table, bootstrap=0).difference(
        True, False
    ).value == pytest.approx(1.5, abs=0.05)


def test_thirty_confounders_leave_no_empty_cells():
    rng, names = np.random.default_rng(0), [f"z{i}" for i in range(30)]
    z = rng.integers(0, 2, (3000, 30))
    score = 0.35 * (z.sum(axis=1) - 15)
    x = rng.random(3000) < expit(score)
    table = pl.DataFrame(z, names).with_columns(X=x, Y=rng.random(3000) < expit(score + x))
    dag = ss.DAG([("X", "Y"), *itertools.product(names, "XY")])
    found = ss.causal_effect(dag, table, "X", "Y", bootstrap=20).difference(True, False, True)
    assert found.lower < np.mean(expit(score + 1) - expit(score)) < found.upper < found.crude


@pytest.mark.parametrize(
    "dag",
    [
        CONFOUNDED,
        FRONT_DOOR,
        NAPKIN,
        ss.from_dagitty("X [e] Y [o] X -> M -> Y  X <-> Y  C -> {X M Y}"),
    ],
)
def test_a_dose_in_a_linear_model(dag):
    rng, columns = np.random.default_rng(0), {}
    for v in dag.topological_order:
        columns[v] = 0.8 * sum(columns[p] for p in dag.parents(v)) + rng.normal(size=3000)
    found = ss.causal_effect(dag, pl.DataFrame(columns), bootstrap=0)
    slope = 0.64 if "M" in dag else 0.8
    assert found.difference(1, -1).value == pytest.approx(2 * slope, abs=0.12)
    assert found[0.5].mean == pytest.approx(slope / 2, abs=0.12)
    with pytest.warns(ss.SepsetWarning, match="so 50 is a guess"):
        found[50]


@pytest.mark.parametrize("share", [0, 0.2], ids=["whole", "gaps"])
def test_the_bootstrap_measures_how_the_estimate_varies(share):
    """benchmarks/causes.py has the coverage itself, which takes many more repeats."""
    tables = random_tables(CONFOUNDED, 8, dict.fromkeys("XYZ", 2))
    cells = exact_table(CONFOUNDED, tables, (), 1)
    truth, errors = true_effect(CONFOUNDED, tables, "X", "Y")[:, 1], []
    for seed in range(40):
        rows = cells[np.random.default_rng(seed).choice(8, 1500, p=cells["n"])].drop("n")
        found = ss.causal_effect(
            CONFOUNDED, with_gaps(rows, share, 100 + seed), bootstrap=16, seed=seed
        )
        change = found.difference(1, 0, 1)
        errors.append((change.value - truth[1] + truth[0]) / change.standard_error)
    assert 0.75 < np.sqrt(np.mean(np.square(errors))) < 1.35


def test_levels_that_a_stratum_never_gets_are_reported():
    table = confounded(600).with_columns(Z=(pl.col("Z") > 0).cast(int) + (pl.col("Z") > 1))
    table = table.filter((pl.col("Z") < 2) | (pl.col("X") == 1))
    with pytest.warns(ss.SepsetWarning, match="lacks X=0 in Z=2"):
        found = ss.causal_effect(CONFOUNDED, table, bootstrap=5)
    assert found.unsupported.rows() == [("X=0", "Z=2", (table["Z"] == 2).sum())]
    assert "X=0 in Z=2" in str(found)
    with pytest.warns(ss.SepsetWarning, match="chance of it under 1%"):
        ss.causal_effect(CONFOUNDED, confounded(600).with_columns(X=pl.col("Z") > 0), bootstrap=0)
    with pytest.warns(ss.SepsetWarning, match="lacks X=2 in all rows"):
        found = ss.causal_effect(CONFOUNDED, confounded(300), bootstrap=0, states={"X": 3})
    with pytest.raises(ss.DataError, match="No row has the treatment 2"):
        found[2]


def test_the_e_value_is_that_of_the_risk_ratio():
    table = pl.DataFrame({"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [900, 100, 610, 390]})
    found = ss.causal_effect(ss.DAG([("X", "Y")]), table, "X", "Y", weights="n", prior=None)
    change, reverse = found.difference(1, 0, 1), found.difference(0, 1, 1)
    assert change.e_value == pytest.approx(3.9 + (3.9 * 2.9) ** 0.5) == reverse.e_value
    assert 5 < change.e_value_of_interval < 6.2
    assert change.standard_error == pytest.approx((0.09e-3 + 0.39 * 0.61e-3) ** 0.5, rel=0.15)
    assert found.difference(1, 0).value == pytest.approx(0.29)
    assert found.difference(1, 0).e_value == change.e_value


def test_every_kind_of_table_gives_the_same_answer():
    import dask.dataframe as dd

    table = with_gaps(confounded(200), 0.1)
    table.write_csv("t.csv")
    kinds = [
        table.reverse(),
        table.select("Y", "X", "Z").to_pandas(),
        "t.csv",
        dd.from_pandas(table.to_pandas(), npartitions=3),
    ]
    first, *rest = (
        ss.causal_effect(CONFOUNDED, each, bootstrap=3).to_frame() for each in [table, *kinds]
    )
    assert all(first.equals(each) for each in rest)


def test_it_is_shown_saved_and_keeps_text_as_text():
    table = confounded(300).with_columns(X=pl.col("X").replace_strict({0: "<b>", 1: "$a$"}))
    found = pickle.loads(pickle.dumps(ss.causal_effect(CONFOUNDED, table, bootstrap=5)))
    assert "<b>" not in found._repr_html_()
    assert "Adjusting for Z leaves no confounding" in str(found)
    assert found.to_frame().columns == ["X", "mean", "lower", "upper", "crude"]
    assert {text.get_text() for text in found.plot("e.png").axes[0].get_yticklabels()} == {
        "<b>",
        "$a$",
    }
    learned = ss.learn(table, continuous=True, required=[("X", "Y")])
    assert (
        "does not make it causal"
        in ss.causal_effect(learned, table, "X", "Y", bootstrap=0).assumptions[0]
    )


@pytest.mark.parametrize(
    ("change", "options", "complaint"),
    [
        (lambda t: t.rename({"Z": "z1"}), {}, "no column 'Z'. Is it 'z1'\\? .* `hidden`"),
        (lambda t: t.with_columns(Z=None), {}, "every cell of 'Z' is a gap. What .* `hidden`.$"),
        (lambda t: t.with_columns(Z=None), {"states": {"Z": 2}}, "gap. What .* `hidden`.$"),
        (lambda t: t.with_columns(X=1), {}, "one level of 'X'"),
        (lambda t: t.with_columns(Y=pl.when(X=0).then("Y")), {}, "show 'Y' have one level of 'X'"),
        (
            lambda t: t.with_columns(X=pl.when(X=0).then("Z"), Y=pl.when(X=1).then("Y")),
            {},
            "no lev",
        ),
        (lambda t: t.with_columns(Z="X"), {"given": {"Z": 1}}, "rows with Z=1 .* one level"),
        (lambda t: t, {"states": {"X": 1000}, "max_memory": 10**7}, "Group the 1,000 states"),
        (lambda t: t, {"hidden": "Z"}, "No formula"),
        (lambda t: t, {"adjust": []}, "X <- Z -> Y"),
        (lambda t: t, {"given": {"Z": 1}}, "Give it bins"),
        (lambda t: t, {"outcome": ["Y", "Z"]}, "must all be labels"),
        (lambda t: t, {"bootstrap": 1}, "One resample"),
        (lambda t: t, {"max_work": 10}, "The formula needs an array"),
    ],
)
def test_what_cannot_be_estimated(change, options, complaint):
    with pytest.raises(ss.SepsetError, match=complaint):
        ss.causal_effect(CONFOUNDED, change(confounded(100)), **options)


def test_the_commands(sepset):
    ss.write(CONFOUNDED, "g.dagitty")
    confounded(400).write_csv("t.csv")
    found = json.loads(sepset("effect g.dagitty t.csv --bootstrap 5 --compare 0 1 --json").out)
    own = ss.causal_effect(CONFOUNDED, "t.csv", bootstrap=5).difference(0, 1)
    assert found["differences"] == own.to_frame().to_dicts()
    found = json.loads(sepset("identify g.dagitty --hidden Z --adjust '' --json").out)
    assert (found["identifiable"], found["hidden"], found["check"]["path"]) == (
        False,
        ["Z"],
        list("XZY"),
    )
    assert "graph with no tables" in sepset("query g.dagitty X").err
    assert sepset("fit g.dagitty t.csv --continuous -o n.json").status == 0
    assert ss.read("n.json").dag == CONFOUNDED
    assert sepset("draw g.dagitty -g Z -o g.svg").status == 0
    assert "No biasing path" in Path("g.svg").read_text()


@needs_shared
def test_quitting_smoking():
    dag, path = ss.read(ROOT / "examples/quitting.dagitty"), SHARED / "continuous/data/nhefs.csv"
    found = ss.causal_effect(dag, path).difference("yes", "no")
    assert 3.2 < found.value < 3.7
    assert found.crude == pytest.approx(2.5406, abs=1e-4)
    assert 0.7 < found.upper - found.value < 1.3
    page = (ROOT / "docs/causes.md").read_text(encoding="utf-8")
    assert all(line in page for line in str(found).splitlines())


def test_curves_that_no_cubic_follows():
    rng = np.random.default_rng(0)
    z, own, noise = rng.normal(size=(3, 3000))
    table = pl.DataFrame({"Z": z, "X": np.exp(z + own), "Y": 2 * z + own + noise})
    found = ss.causal_effect(CONFOUNDED, table, bootstrap=0)
    assert found.difference(2, 0.5).value == pytest.approx(np.log(4), abs=0.2)
    assert found.difference(12, 1).value == pytest.approx(np.log(12), abs=0.3)
    x = rng.random(3000) < expit(1.5 * z)
    table = pl.DataFrame({"Z": np.exp(1.5 * z), "X": x, "Y": x + 1.5 * z + noise})
    found = ss.causal_effect(CONFOUNDED, table, bootstrap=0)
    assert found.difference(True, False).value == pytest.approx(1, abs=0.15)


def test_the_marked_set_serves_its_own_question(sepset):
    arcs, table = "X [e] Y [o]  Z -> {X Y}  {X W} -> Y", confounded(100)
    table = table.with_columns(W=pl.col("Z").reverse())
    marked = ss.from_dagitty(arcs + "  {W Z} [adjusted]")
    assert ss.causal_effect(marked, table, bootstrap=0).estimand.adjusted == ("W", "Z")
    with pytest.warns(ss.SepsetWarning, match="passed over. Adjusting for W does not give"):
        found = ss.causal_effect(ss.from_dagitty(arcs + "  W [a]"), table, bootstrap=0)
    assert found.estimand.adjusted == ("Z",)
    assert ss.causal_effect(marked, table, "Z", bootstrap=0).estimand.adjusted == ()
    ss.write(marked, "g.dagitty")
    assert "check" in json.loads(sepset("identify g.dagitty --json").out)
    assert "check" not in json.loads(sepset("identify g.dagitty Z Y --json").out)
    assert "No biasing path" in ss.draw(marked, treatment="Z").svg
    assert "an open biasing path" in ss.draw(marked, hidden="Z").svg


def test_a_confounder_is_binned_only_on_request_and_the_result_says_so():
    table = confounded(300).with_columns(Y=pl.col("Y").clip(0, 3).round())
    named, both = (
        ss.causal_effect(CONFOUNDED, table, bootstrap=0, continuous=names)
        for names in ("Y", ["Y", "Z"])
    )
    assert str(named) == str(both)
    assert "a bin" not in str(named)
    binned = ss.causal_effect(ss.fit(CONFOUNDED, table), table, "X", "Y", bootstrap=0)
    assert "within a bin of Z" in str(binned)


@pytest.mark.parametrize(
    ("dag", "columns", "lack"),
    [
        (
            CONFOUNDED,
            {"Z": pl.col("Z") > 0, "Y": pl.when((pl.col("Z") < 0) | (pl.col("X") == 0)).then("X")},
            "X=1 in Z=[Tt]rue",
        ),
        (CONFOUNDED, {"Z": pl.when(X=0).then("Z")}, "X=1 in rows that show Z"),
        (CONFOUNDED, {"X": 2 * pl.col("Z")}, "different X in rows of equal Z"),
        (FRONT_DOOR, {"M": 50 * pl.col("X") + pl.col("Z")}, "X=. in rows with a chance"),
    ],
)
def test_other_ways_to_lack_a_comparison(dag, columns, lack):
    with pytest.warns(ss.SepsetWarning, match=f"lacks {lack}"):
        ss.causal_effect(dag, confounded(600).with_columns(**columns), bootstrap=0)


def test_few_rows_do_not_pass_for_certainty():
    table = pl.DataFrame({"X": [0, 1, 1], "Y": [0, 0, 1], "n": [20, 10, 10]})
    found = ss.causal_effect(ss.DAG([("X", "Y")]), table, "X", "Y", weights="n")
    probability, lower, upper, _ = found.to_frame().row(1)[2:]
    assert (probability, lower) == pytest.approx((0, 0), abs=1e-9)
    assert 0.08 < upper < 0.2  # Clopper and Pearson's is 0.17
    table = confounded(100).with_columns(X=pl.col("X").shift(fill_value=2))
    with pytest.warns(ss.SepsetWarning, match=r"'2' has too few rows for a bootstrap \(1\)"):
        ss.causal_effect(CONFOUNDED, table, bootstrap=2)


def test_figures_and_labels_print_legibly(sepset):
    table = confounded(300)
    text = str(ss.causal_effect(CONFOUNDED, table.with_columns(pl.col("Y") + 1e6), bootstrap=5))
    assert "e+0" not in text
    assert "1000001." in text
    text = str(ss.causal_effect(CONFOUNDED, table, bootstrap=0, bins={"Y": 2}))
    assert re.search(r"changes P\(Y = \[\d\.\d{3,4}, inf\)\)", text)
    assert not re.search(r"\d{8}", text)
    text = str(ss.causal_effect(CONFOUNDED, table, "Y", "X", bootstrap=5))
    assert "by +0, 95% from 0 to 0" in text
    table = table.with_columns(Z=pl.col("Z") > 0, Y=pl.col("X").replace_strict({0: "a", 1: "b"}))
    table.write_csv("t.csv")
    ss.write(CONFOUNDED, "g.dagitty")
    text = sepset("effect g.dagitty t.csv -g Z=true --bootstrap 0 --compare 0 1").out
    assert all(part in text for part in ("given Z=true", "P(Y = b) by -1", "of over 1,000"))


def test_a_dose_keeps_probabilities_between_0_and_1():
    table = confounded(300).with_columns(X="Y", Y=pl.col("Y") > 5)
    frame = ss.causal_effect(CONFOUNDED, table, bootstrap=0).to_frame()
    assert all(frame[column].is_between(0, 1).all() for column in ("probability", "crude"))


def test_gaps_in_a_skewed_confounder_call_for_a_transform():
    table = with_gaps(confounded(150).with_columns(Z=(2 * pl.col("Z")).exp()), 0.03)
    with pytest.warns(ss.SepsetWarning) as said:
        ss.causal_effect(CONFOUNDED, table, bootstrap=0)
    assert "gaps in 'Z' are filled with Gaussian noise" in str(said[0].message)


def test_a_graph_is_checked_without_its_hidden_nodes():
    graph = ss.from_dagitty("Z -> X -> Y  X <-> Y  W -> Z")
    table = confounded(200).with_columns(W=pl.col("Z") > 0)
    assert {frozenset(row[:2]) for row in ss.check_graph(graph, table).rows()} == {
        frozenset("WX"),
        frozenset("WY"),
    }
