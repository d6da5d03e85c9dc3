import warnings
from decimal import Decimal

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import REGIMES, chain, frame_of

import sepset as ss

pytestmark = pytest.mark.filterwarnings("ignore:Passed over")

NET = chain(2)


def random_table(seed):
    net, rng = oracle.random_network(seed), np.random.default_rng(seed)
    cases = [oracle.random_findings(net, rng) for _ in range(rng.integers(1, 40))]
    return net, oracle.joint(net), cases, oracle.random_likelihood(net, rng, 0.1)


@pytest.mark.filterwarnings("ignore:.*cannot occur")
@pytest.mark.parametrize("method", REGIMES)
@pytest.mark.parametrize("seed", range(50))
def test_impute_against_enumeration(seed, method):
    net, joint, cases, soft = random_table(seed)
    columns = list(net.names[seed % 2 :] or net.names)
    cases = [{name: case[name] for name in columns if name in case} for case in cases]
    frame = frame_of(net, cases).select(columns)
    filled = ss.impute(net, frame, likelihood=soft, method=method, probability=True)
    for case, row in zip(cases, filled.to_dicts(), strict=True):
        table, chance = oracle.weighted(net, joint, case, soft), row.pop("probability")
        if table.any():
            assert case.items() <= row.items()
            assert oracle.weighted(net, table, row).max() == pytest.approx(table.max())
            assert chance == pytest.approx(oracle.weighted(net, table, row).sum() / table.sum())
        else:
            assert row == dict.fromkeys(columns) | case
            assert np.isnan(chance)


@pytest.mark.filterwarnings("ignore:.*cannot occur")
@pytest.mark.parametrize("method", REGIMES)
@pytest.mark.parametrize("seed", range(30))
def test_surprise_against_enumeration(seed, method):
    net, joint, cases, soft = random_table(seed)
    found = ss.surprise(net, frame_of(net, cases), likelihood=soft, method=method)
    for case, row in zip(cases, found.to_dicts(), strict=True):
        whole = oracle.weighted(net, joint, case, soft).sum()
        for name, bits in row.items():
            rest = oracle.weighted(net, joint, {n: s for n, s in case.items() if n != name}, soft)
            with np.errstate(all="ignore"):
                expected = -np.log2(whole / rest.sum()) if name in case else np.nan
            np.testing.assert_allclose(bits, expected, atol=1e-12)


# Each column is [0, gap, gap]; x1 is 1, 1, 0, so the gaps are filled with 1 and 0.
COLUMNS = {
    "pandas float": (pd.Series([0, np.nan, np.nan], dtype="float32"), [0, 1, 0]),
    "pandas nullable": (pd.Series([0, None, None], dtype="Int8"), [0, 1, 0]),
    "pandas objects": (pd.Series([0, None, None], dtype=object), [0, 1, 0]),
    "pandas text objects": (pd.Series(["0", None, "?"], dtype=object), ["0", "1", "0"]),
    "pandas text": (pd.Series([" 0.0", None, "?"]), [" 0.0", "1", "0"]),
    "pandas python text": (pd.Series(["0", None, "NA"], dtype="string[python]"), ["0", "1", "0"]),
    "pandas arrow": (pd.Series([0, None, None], dtype="int32[pyarrow]"), [0, 1, 0]),
    "pandas category": (pd.Series([0, None, None], dtype=pd.CategoricalDtype([1, 0])), [0, 1, 0]),
    "polars int": (pl.Series([0, None, None], dtype=pl.UInt8), [0, 1, 0]),
    "polars float": (pl.Series([0.0, np.nan, None]), [0, 1, 0]),
    "polars text": (pl.Series(["0.0", "", None]), ["0.0", "1", "0"]),
    "polars categorical": (pl.Series(["0", None, None], dtype=pl.Categorical), ["0", "1", "0"]),
    "polars enum": (pl.Series(["0", None, None], dtype=pl.Enum(["1", "x", "0"])), ["0", "1", "0"]),
    "arrow int": (pa.chunked_array([[0], [None, None]], pa.int16()), [0, 1, 0]),
    "arrow view": (pa.chunked_array([["0.0", None, "?"]], pa.string_view()), ["0.0", "1", "0"]),
    "arrow dictionary": (
        pa.chunked_array([pa.array(["0", None, None]).dictionary_encode()]),
        ["0", "1", "0"],
    ),
}
BUILDERS = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}


def type_and_cells(column):
    if isinstance(column, pa.ChunkedArray):
        return column.type, column.to_pylist()
    return column.dtype, column.to_list()


@pytest.mark.parametrize("kind", COLUMNS)
def test_impute_keeps_types_and_observed_cells(kind):
    column, expected = COLUMNS[kind]
    frame = BUILDERS[kind.split()[0]]({"id": ["a", None, "c"], "x0": column, "x1": [1, 1, 0]})
    before = repr(frame)
    filled = ss.impute(NET, frame)
    assert type(filled) is type(frame)
    assert type_and_cells(filled["x0"]) == (type_and_cells(column)[0], expected)
    assert str(type_and_cells(filled["id"])) == str(type_and_cells(frame["id"]))
    assert repr(frame) == before


@pytest.mark.parametrize("build", BUILDERS.values())
def test_impute_fills_booleans_and_empty_columns(build):
    net = ss.Network(
        [
            ss.Node("a", ["true", "false"], table=[0.2, 0.8]),
            ss.Node("b", ["x", "y"], table=[0.2, 0.8]),
        ]
    )
    filled = ss.impute(net, build({"a": [True, None], "b": [np.nan, np.nan]}))
    assert [type_and_cells(filled[name])[1] for name in "ab"] == [[True, False], ["y", "y"]]


@pytest.mark.parametrize("build", BUILDERS.values())
def test_a_column_that_cannot_hold_a_state_becomes_text_with_a_warning(build):
    net = ss.Network([ss.Node("doors", ["2", "5+"], table=[0.2, 0.8])])
    with pytest.warns(ss.SepsetWarning, match="'doors' became text"):
        cells = type_and_cells(ss.impute(net, build({"doors": [2, None]}))["doors"])[1]
    assert (float(cells[0]), cells[1]) == (2, "5+")


def test_impute_adds_a_category_that_it_needs_and_keeps_the_index():
    frame = pd.DataFrame(
        {"x0": pd.Categorical([0] * 99 + [None]), "x1": [0] * 99 + [1]}, range(200, 100, -1)
    )
    filled = ss.impute(NET, frame, max_memory=60_000)
    assert (list(filled["x0"].cat.categories), filled.loc[101, "x0"]) == ([0, 1], 1)


def test_files_are_imputed_in_place_and_in_chunks():
    frame = pl.DataFrame({"id": range(300), "x0": [1, None, None] * 100, "x1": [None, 1, 0] * 100})
    frame.write_parquet("cases.parquet")
    with warnings.catch_warnings(record=True):
        written = ss.impute(NET, "cases.parquet", output="cases.parquet", max_memory=60_000)
    assert written.rows == 300
    assert pl.read_parquet("cases.parquet").equals(ss.impute(NET, frame))
    with pytest.raises(ss.InvalidArgument, match="would replace the input"):
        ss.surprise(NET, "cases.parquet", output="./cases.parquet")


@pytest.mark.parametrize("ask", [ss.impute, ss.surprise])
def test_a_table_with_no_rows(ask):
    assert ask(NET, frame_of(NET, [])).shape == (0, 2)


def one_variable(*states):
    """Its last state is the most probable."""
    return ss.Network(
        [ss.Node("a", states, table=[0.1] * (len(states) - 1) + [1.1 - 0.1 * len(states)])]
    )


def test_a_decimal_column_never_rounds_a_state():
    frame = pl.DataFrame({"a": [Decimal("0.5"), None]})
    assert ss.impute(one_variable("0.5", "2"), frame)["a"].to_list() == [Decimal("0.5"), 2]
    with pytest.warns(ss.SepsetWarning, match="became text"):
        assert ss.impute(one_variable("0.5", "0.25"), frame)["a"].to_list() == ["0.5", "0.25"]


def test_numbers_among_objects_and_sparse_columns_stay_numbers():
    for column in (pd.Series([2, "?"], dtype=object), pd.Series([2, None], dtype="Sparse[float]")):
        filled = ss.impute(one_variable(2, 3), pd.DataFrame({"a": column}))["a"]
        assert (filled.dtype, filled.tolist()) == (column.dtype, [2, 3])


def test_ordered_categories_keep_their_order():
    column = pd.Categorical(["high", None, "low"], ["low", "mid", "high"], ordered=True)
    table = pa.Table.from_pandas(pd.DataFrame({"a": column}, index=list("xyz")))
    filled = ss.impute(one_variable("low", "high", "mid"), table, probability=True).to_pandas()
    assert (filled["a"].dtype, filled.loc["y", "a"]) == (column.dtype, "mid")


@pytest.mark.parametrize("output", [None, "out.parquet"])
def test_an_enum_that_gains_a_category_in_a_late_chunk(output):
    pl.DataFrame({"a": ["low"] * 500 + [None]}, {"a": pl.Enum(["low"])}).write_parquet("in.parquet")
    with pytest.warns(ss.SepsetWarning, match="gained a last category"):
        result = ss.impute(
            one_variable("low", "mid"), "in.parquet", output=output, max_memory=60_000
        )
    assert (pl.read_parquet(output) if output else result)["a"].tail(2).to_list() == ["low", "mid"]
