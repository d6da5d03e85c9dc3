"""Opening a table of cases as a `Source`, whatever it is: a frame, a file, or lists and dicts."""

import os
import sys
from collections.abc import Iterator
from typing import Any

from sepset.forks import check_polars_runs
from sepset.labels import Labels
from sepset.tables.frames import PolarsFrame, wrap
from sepset.tables.sources.interface import FrameSource, Purpose, Source, whole_frame
from sepset.tables.sources.plain import is_plain, plain_frame
from sepset.tables.sources.table_file import TableFile

TableLike = Any  # a pandas, Polars, Arrow or Dask table, a path or `read_table`, lists and dicts


def open_table(table: TableLike, purpose: Purpose) -> Source:
    """Open any table."""
    if isinstance(table, str | os.PathLike):
        table = TableFile(table)
    if isinstance(table, TableFile):
        return table._open(purpose)
    if is_dask_frame(table):
        from sepset.tables.sources.dask_frames import DaskSource

        return DaskSource(table)
    if is_plain(table):
        check_polars_runs()
        return FrameSource(PolarsFrame(plain_frame(table)))
    return FrameSource(wrap(table))


def rereadable(table: TableLike) -> TableLike:
    """Return a table that can be opened twice, as an iterator of rows cannot."""
    return list(table) if isinstance(table, Iterator) else table


def in_memory(table: TableLike) -> Any:
    """Return any table as a pandas, Polars or Arrow one."""
    if is_dask_frame(table):
        return table.compute()
    return whole_frame(open_table(table, Purpose(Labels([]), row_by_row=True))).native


def is_dask_frame(table: object) -> bool:
    dataframes = sys.modules.get("dask.dataframe")
    return dataframes is not None and isinstance(table, dataframes.DataFrame)
