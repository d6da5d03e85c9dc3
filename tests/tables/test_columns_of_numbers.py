"""A chunk carries columns of numbers, through every holder and both doors."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import sepset as ss
from sepset.context import Context
from sepset.tables.chunks import concatenated
from sepset.tables.coding import CellRules
from sepset.tables.matching import MatchedTable
from sepset.tables.reading import TableReader
from sepset.tables.schema import Schema, Variable
from sepset.tables.sources import open_table
from sepset.tables.sources.interface import Purpose

N = 90
FRAME = pd.DataFrame({
    "sex": ["f", "m", None] * (N // 3),
    "mass": [np.nan if i % 7 == 0 else -9 if i == 1 else i / 8 for i in range(N)],
    "weight": [0 if i == 5 else 1 + i % 3 for i in range(N)],
})  # fmt: skip
RULES = CellRules("error", [-9])
SCHEMA = Schema([Variable("sex", ("f", "m"))], ["mass"])


def assert_holds(chunk, frame):
    assert chunk.codes.tolist() == [frame["sex"].map({"f": 0, "m": 1}).fillna(-1).tolist()]
    np.testing.assert_array_equal(chunk.numbers, [frame["mass"].replace(-9, np.nan)])
    gaps = frame[["sex", "mass"]].replace(-9, np.nan).isna().any(axis=1)
    assert chunk.is_incomplete.tolist() == gaps.tolist()


def matched(table):
    table = MatchedTable(
        open_table(table, Purpose(ss.DAG(nodes="sex")._labels)), SCHEMA, RULES, quietly=True
    )
    return concatenated([rows.chunk for rows in table.slices(16, 1)])


def test_matched_to_a_known_schema():
    FRAME.to_csv("rows.csv", index=False, na_rep="NA")
    for table in (FRAME, "rows.csv"):
        assert_holds(matched(table), FRAME)


@pytest.mark.parametrize("holder", ["memory", "spill file", "dask"])
def test_read_for_learning(holder):
    table = dd.from_pandas(FRAME, npartitions=4) if holder == "dask" else FRAME
    context = Context(max_memory=2000 if holder == "spill file" else None)
    reader = TableReader(RULES, "weight", context=context, continuous=["mass"])
    with reader.connected(table) as reader:
        data = reader.every_column(table, (), {})
        chunks = list(data.distinct.each(lambda chunk: chunk))
    assert (data.names, len(chunks) > 1) == (["sex"], holder != "memory")
    is_blank = FRAME["sex"].isna() & FRAME["mass"].isna()
    assert data.n_blank == is_blank.sum() > 0
    kept = FRAME[(FRAME["weight"] > 0) & ~is_blank]
    assert_holds(whole := concatenated(chunks), kept)
    assert whole.weights.tolist() == kept["weight"].tolist()
    assert data.summary.n_incomplete == whole.is_incomplete.sum()
    assert_holds(whole.take(np.array([7, 2])), kept.iloc[[7, 2]])


@pytest.mark.parametrize(
    ("column", "cell", "complaint"),
    [
        ("mass", "heavy", "'heavy' is no number"),
        ("mass", np.inf, "'inf' is no number"),
    ],
)
def test_a_cell_that_means_nothing(column, cell, complaint):
    frame = FRAME.astype(object)
    frame.loc[40, column] = cell
    with pytest.raises(ss.DataError, match=f"row 41, column '{column}': {complaint}"):
        matched(frame)
