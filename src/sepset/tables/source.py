"""Opening a table of cases as a source of pieces, whatever it is."""

import os
import sys
from typing import Any

from sepset.errors import DataError, listing
from sepset.files import PathLike, format_suffix
from sepset.labels import Labels
from sepset.tables import parquet
from sepset.tables.frames import PolarsFrame, wrap
from sepset.tables.pieces import FrameSource, Source

TableLike = Any  # a pandas, Polars, Arrow or Dask table, or a path

_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")


def open_table(table: TableLike, expected: Labels) -> Source:
    """`expected` are names by which a file's header can be told from a title above it."""
    if isinstance(table, str | os.PathLike):
        return _open_path(table, expected)
    if is_dask_frame(table):
        from sepset.tables.dask_frames import DaskSource

        return DaskSource(table)
    return FrameSource(wrap(table))


def is_dask_frame(table: object) -> bool:
    dataframes = sys.modules.get("dask.dataframe")
    return dataframes is not None and isinstance(table, dataframes.DataFrame)


def _open_path(path: PathLike, expected: Labels) -> Source:
    if parquet.is_several(path) or format_suffix(path) in parquet.SUFFIXES:
        return parquet.ParquetFiles(path)
    if format_suffix(path) == ".xlsx":
        from sepset.tables.workbook import read_sheet

        return FrameSource(PolarsFrame(read_sheet(path, expected)), str(path))
    if format_suffix(path) in _TEXT_SUFFIXES or str(path) == "-":
        from sepset.tables.delimited import DelimitedFile

        return DelimitedFile(path, expected)
    known = listing([*_TEXT_SUFFIXES, *parquet.SUFFIXES, ".xlsx"])
    raise DataError(
        f"{path}: a table is a folder of Parquet files, or its name must end in one of {known}."
    )
