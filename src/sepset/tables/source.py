"""A table of cases as a source of chunks, whether it is a frame or a file."""

import os
from collections.abc import Collection, Iterator
from typing import Any, Protocol

from sepset.errors import DataError, listing
from sepset.files import PathLike, format_suffix
from sepset.labels import Labels
from sepset.tables.frames import Frame, PolarsFrame, wrap

TableLike = Any  # a pandas, Polars or Arrow table, or a path

_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_PARQUET_SUFFIXES = (".parquet", ".pq")


class Source(Protocol):
    label: str  # what messages call it
    names: list[str]
    max_rows: int  # for a text file, the number of lines
    whole: Frame | None  # if it is in memory

    def chunks(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[Frame]:
        """The rows in order, about `n_rows` at a time; one empty chunk if there are none.

        In the columns `verbatim`, a comma is never taken for a decimal one.
        """


class FrameSource:
    def __init__(self, frame: Frame, label: str = "the table") -> None:
        self._frame = frame
        self.whole: Frame | None = frame
        self.label, self.names, self.max_rows = label, frame.names, len(frame)

    def chunks(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[Frame]:
        if self.max_rows <= n_rows:
            yield self._frame
            return
        for begin in range(0, self.max_rows, n_rows):
            yield self._frame.rows(begin, min(begin + n_rows, self.max_rows))


def open_table(table: TableLike, expected: Labels) -> Source:
    """`expected` are names by which a file's header can be told from a title above it."""
    return (
        _open_file(table, expected)
        if isinstance(table, str | os.PathLike)
        else FrameSource(wrap(table))
    )


def _open_file(path: PathLike, expected: Labels) -> Source:
    from sepset.tables.delimited import DelimitedFile
    from sepset.tables.parquet import ParquetFile

    if format_suffix(path) == ".xlsx":
        from sepset.tables.workbook import read_sheet

        return FrameSource(PolarsFrame(read_sheet(path, expected)), str(path))
    if format_suffix(path) in _TEXT_SUFFIXES or str(path) == "-":
        return DelimitedFile(path, expected)
    if format_suffix(path) in _PARQUET_SUFFIXES:
        return ParquetFile(path)
    known = listing([*_TEXT_SUFFIXES, *_PARQUET_SUFFIXES, ".xlsx"])
    raise DataError(f"{path}: a table's file name must end in one of {known}.")
