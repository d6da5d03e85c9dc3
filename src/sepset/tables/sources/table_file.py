"""`read_table`: a file of cases with the options for reading it, and the choice of its reader."""

import os
import shutil
import sys
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from sepset.errors import (
    DataError,
    InvalidArgument,
    MissingFile,
    collecting_warnings,
    listing,
    warn,
)
from sepset.files import PathLike, format_suffix, writing_temporary
from sepset.forks import check_polars_runs
from sepset.labels import Labels
from sepset.tables.frames import PolarsFrame
from sepset.tables.sources.interface import FrameSource, Purpose, Source, whole_frame
from sepset.tables.sources.parquet import SUFFIXES as PARQUET_SUFFIXES
from sepset.tables.sources.parquet import ParquetFiles, is_several

_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), "delimited text"),
    **dict.fromkeys(PARQUET_SUFFIXES, "Parquet"),
    ".xlsx": "a workbook",
    **dict.fromkeys((".sav", ".zsav", ".dta"), "SPSS or Stata data"),
    ".arff": "ARFF",
    **dict.fromkeys((".cas", ".dat"), "a case file"),
}
_EVERY_OPTION = ("encoding", "delimiter", "decimal", "sheet")
_OPTIONS = {
    "delimited text": ("encoding", "delimiter", "decimal"),
    "Parquet": (),
    "a workbook": ("sheet",),
    "SPSS or Stata data": ("encoding",),
    "ARFF": ("encoding",),
    "a case file": ("encoding",),
}
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class _CopiedInput:
    """The path of a copy of standard input, which lasts as long as anything refers to it."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="sepset-")
        with writing_temporary(), Path(self).open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)

    def __fspath__(self) -> str:
        return str(Path(self._folder.name, "input"))


@dataclass(frozen=True, repr=False)
class TableFile:
    """A table in a file, which is read only when it is used. `read_table` makes one."""

    path: PathLike
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None

    def __repr__(self) -> str:
        options = "".join(f", {name}={getattr(self, name)!r}" for name in self._given)
        return f"read_table({os.fspath(self.path)!r}{options})"

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        with collecting_warnings():  # they come when the rows are read
            return list(self._open(Purpose(Labels([]), row_by_row=True)).names)

    def to_frame(self) -> pl.DataFrame:
        """Read it all into a Polars frame. The cells of a text file or a workbook stay text."""
        source = self._open(Purpose(Labels([]), row_by_row=True))
        return whole_frame(source).for_writing()

    @property
    def _given(self) -> list[str]:
        return [name for name in _EVERY_OPTION if getattr(self, name) is not None]

    @property
    def _kind(self) -> str:
        suffix = format_suffix(self.path)
        if is_several(self.path):
            return "Parquet"
        # Many programs call their delimited text .dat, .data or the like.
        may_be_text = _KINDS.get(suffix) in (None, "a case file")
        if str(self.path) == "-" or (may_be_text and (self.delimiter or self.decimal)):
            return "delimited text"
        if suffix not in _KINDS:
            raise DataError(
                f"{self.path}: a table is a folder of Parquet files, or its name must end in one "
                f"of {listing(_KINDS, len(_KINDS))}. Under another name, delimited text needs its "
                "delimiter, in read_table or --delimiter."
            )
        return _KINDS[suffix]

    @cached_property
    def _standard_input(self) -> PathLike:
        return _CopiedInput()

    def _open(self, purpose: Purpose) -> Source:
        """Each reader is imported only when it is needed, with the libraries that it uses."""
        check_polars_runs()
        if (kind := self._kind) == "Parquet":
            return ParquetFiles(self.path)
        if kind == "a workbook":
            from sepset.tables.sources.workbook import Sheet

            return Sheet(self.path, self.sheet, purpose)
        if kind == "SPSS or Stata data":
            from sepset.tables.sources.packages import read_labelled

            return self._in_memory(read_labelled(self.path, self.encoding, purpose))
        return self._open_text(kind, purpose)

    def _open_text(self, kind: str, purpose: Purpose) -> Source:
        from sepset.tables.sources import case_files, delimited, delimiters, packages, text

        suffix = format_suffix(self.path)
        if str(self.path) == "-":
            file = text.TextFile(self._standard_input, "standard input", self.encoding)
        else:
            file = text.TextFile(self.path, str(self.path), self.encoding)
        if kind == "ARFF":
            return self._in_memory(packages.read_arff(file))
        if kind == "a case file":
            dialect = case_files.NETICA if suffix == ".cas" else case_files.HUGIN
            return case_files.CaseFile(file, dialect, purpose)
        delimiter = self.delimiter or delimiters.find_delimiter(
            file, suffix, self.decimal, purpose.expected
        )
        return delimited.DelimitedFile(file, delimiter, self.decimal, purpose)

    def _in_memory(self, frame: pl.DataFrame) -> Source:
        return FrameSource(PolarsFrame(frame), str(self.path))


def read_table(
    path: PathLike,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
) -> TableFile:
    """Return a lazy table, which every function takes in place of the path.

    `encoding` is a name that Python knows. `delimiter` is one character, where " " stands for any
    run of spaces and tabs. `decimal` is "." or ",". `sheet` is a name, or a position from 0.
    What is left out is found from the file.

    >>> from pathlib import Path
    >>> _ = Path("rain.csv").write_bytes("天气:mm\\n雨:1,5\\n".encode("gbk"))
    >>> table = read_table("rain.csv", encoding="gbk", delimiter=":")
    >>> table.to_frame().to_dicts()
    [{'天气': '雨', 'mm': '1.5'}]
    """
    if not isinstance(path, str | os.PathLike):
        raise InvalidArgument(
            f"read_table takes a path, not {type(path).__name__}. A frame needs no reading."
        )
    _check_encoding(encoding)
    if not (decimal is None or (isinstance(decimal, str) and decimal in (".", ","))):
        raise InvalidArgument(f"decimal must be '.' or ',', not {decimal!r}.")
    is_position = isinstance(sheet, Integral) and not isinstance(sheet, bool) and int(sheet) >= 0
    if not (sheet is None or is_position or (isinstance(sheet, str) and sheet)):
        raise InvalidArgument(f"sheet must be a name, or a position from 0, not {sheet!r}.")
    table = TableFile(path, encoding, _checked_delimiter(delimiter), decimal, sheet)
    kind = table._kind
    if not (str(path) == "-" or is_several(path) or Path(path).exists()):
        raise MissingFile(f"{path}: there is no such file.")
    if idle := [name for name in table._given if name not in _OPTIONS[kind]]:
        verb = "has" if len(idle) == 1 else "have"
        warn(f"{listing(idle)} {verb} no effect on {path}, which is {kind}.")
    return table


def _check_encoding(encoding: str | None) -> None:
    try:
        if encoding is not None:
            "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InvalidArgument(
            f"encoding must be a name such as 'utf-8', 'cp1252' or 'gbk', not {encoding!r}."
        ) from None


def _checked_delimiter(delimiter: object) -> str | None:
    if delimiter is None:
        return None
    mark = _DELIMITER_NAMES.get(delimiter, delimiter) if isinstance(delimiter, str) else ""
    if len(mark) != 1 or mark in '"\r\n\0' or mark.isalnum():
        raise InvalidArgument(
            f"delimiter must be one character, such as ';', or 'tab' or 'space', not {delimiter!r}."
        )
    return mark
