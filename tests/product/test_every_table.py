"""Every verb gives one answer for every kind of table, in the caller's library."""

import dataclasses
import inspect
import json
import re
import warnings
from functools import cache
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from product.kinds import CHAIN, IN_TIME, MODELS, rows_of

import sepset as ss
from sepset.classify import BayesNetClassifier, select

N_ROWS = 48
BINNED, MIXED, SOFTMAX = (MODELS[kind] for kind in ("noisy and binned", "mixed", "softmax"))
DIAGRAM, DYNAMIC, KALMAN = (MODELS[kind] for kind in ("mixed diagram", "dynamic", "mixed dynamic"))


def with_gaps(frame, **every):
    """Round the numbers, so that every format holds them, and blank every nth cell of a column."""
    place, frame = pl.int_range(pl.len()), frame.with_columns(pl.col(pl.Float64).round(2))
    frame = frame.with_columns(pl.col(pl.Enum, pl.Categorical).cast(pl.String))
    return frame.with_columns(pl.when(place % n != 3).then(name) for name, n in every.items())


_CASES = with_gaps(rows_of(SOFTMAX, N_ROWS), b=7)
_PLACE = pl.int_range(N_ROWS)
ROWS = {
    "cases": with_gaps(_CASES.drop("s"), x=5),
    "softmax": _CASES,
    "few": _CASES.select("a", "b", "c")[:5],
    "trial": _CASES.select("a", "c", n=_PLACE % 3 + 1, set=pl.when(_PLACE < 9).then(pl.lit("a"))),
    "survey": _CASES.select("a", "c", n=pl.when(_PLACE % 5 > 0).then(_PLACE % 3 + 1)),
    "past decisions": with_gaps(rows_of(DIAGRAM, N_ROWS), b=7),
    "whole steps": with_gaps(rows_of(DYNAMIC, N_ROWS)).drop("b").reverse(),
    "whole cases": _CASES.drop("b", "c"),
    "steps": with_gaps(rows_of(DYNAMIC, N_ROWS), b=7).reverse(),
    "numbers in steps": with_gaps(rows_of(KALMAN, N_ROWS), x=5).reverse(),
    "wide": _CASES.select("a", x_1="x", x_2=-pl.col("x"), b_1="b", b_2="c"),
    "rule": pl.DataFrame({"c": ["no", "yes"], "d": ["act", "wait"]}),
    "utilities": DIAGRAM["u"].to_frame(),
    "probabilities": pl.DataFrame({"a": ["no", "yes"], "no": [0.6, 0.3], "yes": [0.4, 0.7]}),
}


def written(write, suffix):
    def table(frame, path):
        write(frame, path := path.with_suffix(suffix))
        return path

    return table


def in_two_files(frame, path):
    path.mkdir()
    for number, part in enumerate(frame.iter_slices(N_ROWS // 2 + 1)):
        part.write_parquet(path / f"{number}.parquet")
    return path


def as_in_europe(frame, path):
    frame.write_csv(path, separator="|", decimal_comma=True)
    return ss.read_table(path, delimiter="|", decimal=",")


def write_arff(frame, path):
    types = {name: "string" if kind == pl.String else "real" for name, kind in frame.schema.items()}
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in types.items())
    cells = frame.write_csv(include_header=False, null_value="?")
    path.write_text(f"@relation rows\n{head}@data\n{cells}")


def as_categories(frame, _):
    labels = frame.select(pl.col(pl.String)).columns
    return frame.to_pandas().convert_dtypes().astype(dict.fromkeys(labels, "category"))


# How each kind is made, and the class of the frames that come back.
TABLES = {
    "lazy polars": (lambda frame, _: frame.lazy(), pl.DataFrame),
    "pandas": (lambda frame, _: frame.to_pandas(), pd.DataFrame),
    "arrow": (lambda frame, _: frame.to_arrow(), pa.Table),
    "dask": (lambda frame, _: dd.from_pandas(frame.to_pandas(), npartitions=2), dd.DataFrame),
    "columns": (lambda frame, _: frame.to_dict(as_series=False), pl.DataFrame),
    "iterator of rows": (lambda frame, _: frame.to_dicts(), pl.DataFrame),
    "csv": (written(pl.DataFrame.write_csv, ".csv"), pl.DataFrame),
    "parquet": (written(pl.DataFrame.write_parquet, ".parquet"), pl.DataFrame),
    "workbook": (written(pl.DataFrame.write_excel, ".xlsx"), pl.DataFrame),
    "read_table": (as_in_europe, pl.DataFrame),
}
# These only vary one of those above, so they are tried once a verb.
OTHER_TABLES = {
    "rows": (lambda frame, _: frame.to_dicts(), pl.DataFrame),
    "nullable pandas": (as_categories, pd.DataFrame),
    "arrow columns": (lambda frame, _: {c.name: c.to_arrow() for c in frame}, pl.DataFrame),
    "folder": (in_two_files, pl.DataFrame),
    "spss": (written(lambda f, to: pyreadstat.write_sav(f.to_pandas(), to), ".sav"), pl.DataFrame),
    "stata": (written(lambda f, to: pyreadstat.write_dta(f.to_pandas(), to), ".dta"), pl.DataFrame),
    "arff": (written(write_arff, ".arff"), pl.DataFrame),
    "netica": (written(lambda f, to: f.write_csv(to, null_value="*"), ".cas"), pl.DataFrame),
}


def posteriors(net, table, **options):
    return ss.posteriors(net, table, log_evidence=True, **options).to_frame()


def report(net, table):
    ss.report(net, "report.html", table)
    return re.sub(r"data = .*", "", Path("report.html").read_text(encoding="utf-8"))


def updated(table):
    (learner := ss.OnlineLearner(CHAIN)).update(table)
    return learner.network


def classified(training, new):
    return BayesNetClassifier("naive").fit(training, _CASES["s"].to_numpy()).predict_proba(new)


FEW = {"max_iterations": 2, "tolerance": 0}
PAIR = ss.DAG([("a", "c")])
TRIAL = {"weights": "n", "intervened": "set"}
# The verb and what sets this call apart: the rows, and the call. These answer in the rows' library.
BY_ROW = {
    "posteriors": ("cases", lambda t: posteriors(BINNED, t)),
    "posteriors, mixed": ("cases", lambda t: posteriors(MIXED, t)),
    "posteriors, softmax": ("softmax", lambda t: posteriors(SOFTMAX, t)),
    "posteriors, diagram": ("past decisions", lambda t: posteriors(DIAGRAM, t)),
    "posteriors, dynamic": ("steps", lambda t: posteriors(DYNAMIC, t, **IN_TIME)),
    "posteriors, kalman": ("numbers in steps", lambda t: posteriors(KALMAN, t, **IN_TIME)),
    "impute": ("cases", lambda t: ss.impute(BINNED, t)),
    "impute, mixed": ("cases", lambda t: ss.impute(MIXED, t, fill="draw")),
    "impute, dynamic": ("steps", lambda t: ss.impute(DYNAMIC, t, **IN_TIME)),
    "impute, kalman": ("numbers in steps", lambda t: ss.impute(KALMAN, t, **IN_TIME)),
    "surprise": ("cases", lambda t: ss.surprise(BINNED, t)),
    "surprise, mixed": ("cases", lambda t: ss.surprise(MIXED, t)),
    "surprise, dynamic": ("steps", lambda t: ss.surprise(DYNAMIC, t, **IN_TIME)),
    "decide": ("cases", lambda t: ss.decide(DIAGRAM, t)),
    "forecast": ("steps", lambda t: ss.forecast(DYNAMIC, t, 2, **IN_TIME)),
    "forecast, kalman": ("numbers in steps", lambda t: ss.forecast(KALMAN, t, 2, **IN_TIME)),
    "long_form": ("wide", ss.long_form),
}
OTHERS = {
    "fit": ("cases", lambda t: ss.fit(BINNED, t, **FEW)),
    "fit, graph": ("cases", lambda t: ss.fit(MIXED.dag, t, continuous=True, **FEW)),
    "fit, softmax": (
        "whole cases",
        lambda t: ss.fit(ss.DAG([("a", "x"), ("x", "s")]), t, continuous=True),
    ),
    "fit, diagram": ("past decisions", lambda t: ss.fit(DIAGRAM, t, **FEW)),
    "fit, dynamic": ("steps", lambda t: ss.fit(DYNAMIC, t, **IN_TIME, **FEW)),
    "fit, kalman": ("numbers in steps", lambda t: ss.fit(KALMAN, t, **IN_TIME, **FEW)),
    "learn": ("survey", lambda t: ss.learn(t, method="pc")),
    "learn, experiments": ("trial", lambda t: ss.learn(t, method="hill-climbing", **TRIAL)),
    "learn, mixed": ("whole cases", lambda t: ss.learn(t, method="chow-liu", continuous=True)),
    "learn, dynamic": ("whole steps", lambda t: ss.learn(t, method="chow-liu", **IN_TIME)),
    "score": ("trial", lambda t: ss.score(PAIR, t, **TRIAL)),
    "score, mixed": ("cases", lambda t: ss.score(MIXED, t)),
    "independence_test": ("cases", lambda t: ss.independence_test(t, "a", "x", "b")),
    "evaluate": ("cases", lambda t: ss.evaluate(MIXED, t, ["a", "x"])),
    "evaluate, dynamic": ("steps", lambda t: ss.evaluate(DYNAMIC, t, "a", **IN_TIME)),
    "cross_validate": ("trial", lambda t: ss.cross_validate(t, PAIR, "c", 2, **TRIAL)),
    "cross_validate, dynamic": (
        "whole steps",
        lambda t: ss.cross_validate(
            t, ss.DAG([(ss.past("a"), "a"), ("a", "c")]), "a", 2, **IN_TIME
        ),
    ),
    "arc_strengths": ("cases", lambda t: ss.arc_strengths(MIXED, t)),
    "check_graph": ("cases", lambda t: ss.check_graph(MIXED, t)),
    "latent_classes": ("survey", lambda t: ss.latent_classes(t, 2, restarts=1, **FEW)),
    "report": ("few", lambda t: report(CHAIN, t)),
    "causal_effect": ("cases", lambda t: ss.causal_effect(MIXED, t, "a", "x", bootstrap=2)),
    "OnlineLearner.update": ("few", updated),
    "predict_then_learn": ("few", lambda t: ss.predict_then_learn(ss.OnlineLearner(CHAIN), t, "c")),
    "select": ("survey", lambda t: select(t, "a", structures=["naive"], folds=2)),
    "BayesNetClassifier.fit": ("cases", lambda t: classified(t, ROWS["cases"])),
    "BayesNetClassifier.predict": ("cases", lambda t: classified(ROWS["cases"], t)),
    "solve": ("rule", lambda t: ss.solve(DIAGRAM, policies={"d": t}).expected_utility),
}
CALLS = BY_ROW | OTHERS


def cells(result):
    """A result as one flat list of labels and numbers. A number in a text file is text."""
    if isinstance(result, dd.DataFrame):
        return cells(result.compute())
    if isinstance(result, pd.DataFrame):
        return cells([[*result], result.astype(object).to_numpy()])
    if isinstance(result, pl.DataFrame | pa.Table):
        return cells([pl.DataFrame(result).columns, pl.DataFrame(result).rows()])
    if isinstance(result, ss.Network | ss.InfluenceDiagram | ss.DynamicNetwork):
        ss.write(result, "model.json")
        return cells(json.loads(Path("model.json").read_text())["nodes"])
    if isinstance(result, dict):
        return cells([*result.items()])
    if isinstance(result, list | tuple | np.ndarray):
        return [cell for part in result for cell in cells(part)]
    if hasattr(result, "to_frame"):
        return cells(result.to_frame())
    if dataclasses.is_dataclass(result):
        return cells(dataclasses.astuple(result))
    try:
        return [None if pd.isna(result) or result == "" else float(result)]
    except ValueError:
        return [result]


@pytest.fixture(scope="module")
def table_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    with dask.config.set(scheduler="synchronous"):
        makers = TABLES | OTHER_TABLES
        yield cache(lambda kind, rows: makers[kind][0](ROWS[rows], folder / f"{rows} as {kind}"))


def outcome(verb, table):
    """The result, its cells, and how its warnings start."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ss.SepsetWarning)
        result = CALLS[verb][1](table)
        found = cells(result)
    return result, found, {str(w.message)[:16] for w in caught if w.category is ss.SepsetWarning}


@pytest.mark.parametrize("verb", CALLS)
def test_the_answer_is_that_for_a_polars_frame(verb, table_of):
    rows = CALLS[verb][0]
    reference, expected, expected_warnings = outcome(verb, ROWS[rows])
    expected = [x if isinstance(x, str | None) else pytest.approx(x, abs=1e-9) for x in expected]
    for kind, (_, library) in (TABLES if "," in verb else TABLES | OTHER_TABLES).items():
        table = table_of(kind, rows)
        result, found, warned = outcome(verb, iter(table) if kind == "iterator of rows" else table)
        assert (found, warned) == (expected, expected_warnings), kind
        assert type(result) is (library if verb in BY_ROW else type(reference)), kind


@pytest.mark.parametrize("kind", ["lazy polars", "pandas", "arrow", "dask", "read_table"])
def test_a_frame_of_any_library_is_a_nodes_table(kind, table_of):
    assert CHAIN.with_table("b", table_of(kind, "probabilities"))["b"].table[0, 0] == 0.7
    assert DIAGRAM.with_table("u", table_of(kind, "utilities")) == DIAGRAM


@pytest.mark.parametrize("kind", ["lazy polars", "pandas", "arrow", "rows", "parquet"])
@pytest.mark.parametrize("nested", [pl.concat_list, pl.struct])
def test_lists_and_records_are_no_cells(kind, nested, tmp_path):
    for column in ("a", "n", "set"):
        make, _ = (TABLES | OTHER_TABLES)[kind]
        table = make(ROWS["trial"].with_columns(nested(column)), tmp_path / column)
        with pytest.raises(ss.DataError, match=f"column '{column}' are no labels.*';' between"):
            ss.fit(PAIR, table, **TRIAL)


def test_every_verb_that_takes_a_table_is_tried():
    public = {name: getattr(m, name) for m in (ss, ss.classify) for name in m.__all__}
    verbs = {name: each for name, each in public.items() if inspect.isfunction(each)}
    for name, each in public.items():
        if inspect.isclass(each):
            verbs |= {f"{name}.{n}": f for n, f in vars(each).items() if inspect.isfunction(f)}
    wanted = {
        name
        for name, each in verbs.items()
        if "._" not in name
        and inspect.signature(each).parameters.keys() & {"data", "cases", "rows", "table"}
    }
    assert wanted - {verb.partition(",")[0] for verb in CALLS} == set()
