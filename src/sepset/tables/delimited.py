"""Reading CSV and its kin in chunks. Every cell is text, so "01" and "1" stay apart."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO

import polars as pl
from clevercsv import Sniffer

from sepset.errors import DataError, counted
from sepset.files import DAMAGED_GZIP, PathLike, encoding_of, format_suffix, open_bytes
from sepset.tables.frames import Frame, PolarsFrame

_ENCODING_SAMPLE_BYTES = 2**24
_DIALECT_SAMPLE_LINES = 20
_DELIMITERS = [",", ";", "\t", "|"]


class DelimitedFile:
    whole: Frame | None = None

    def __init__(self, path: PathLike) -> None:
        self._path, self.label = path, str(path)
        with self._reading(), open_bytes(path) as file:
            encoding = encoding_of(_whole_characters(file))
        if encoding is None:
            raise DataError(f"{path}: this is no text in UTF-8, UTF-16 or Windows-1252.")
        self._encoding = encoding
        with self._text() as text:
            sample = "".join(islice(filter(str.strip, text), _DIALECT_SAMPLE_LINES))
            allowed = ["\t"] if format_suffix(path) in (".tsv", ".tab") else _DELIMITERS
            dialect = Sniffer().sniff(sample, delimiters=allowed) if sample else None
            self._delimiter = (dialect and dialect.delimiter) or allowed[0]
        with self._text() as text:
            self.names, _ = self._header(text)
            self.max_rows = 1 + sum(part.count("\n") for part in iter(lambda: text.read(2**20), ""))

    def chunks(self, n_rows: int) -> Iterator[PolarsFrame]:
        with self._text() as text:
            _, line = self._header(text)
            lines = list(islice(text, n_rows))
            while True:
                chunk, n_lines = self._plain_rows(lines), len(lines)
                if chunk is None:
                    chunk, n_lines = self._any_rows(lines, text, line)
                yield PolarsFrame(chunk)
                line += n_lines
                if not (lines := list(islice(text, n_rows))):
                    return

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except DAMAGED_GZIP as error:
            raise DataError(
                f"{self.label}: the gzip data is damaged or cut short ({error})."
            ) from None
        except UnicodeError as error:
            raise DataError(f"{self.label}: the text changes its encoding ({error}).") from None

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self._reading(), io.TextIOWrapper(open_bytes(self._path), self._encoding) as text:
            yield text

    def _records(self, lines: Iterator[str], line: int) -> Iterator[tuple[list[str], int]]:
        """Each record, with the number of lines read so far."""
        reader = csv.reader(lines, delimiter=self._delimiter, strict=True)
        before = 0
        try:
            for record in reader:
                before = reader.line_num
                yield record, before
        except csv.Error as error:
            raise DataError(
                f"{self.label}, line {line + before + 1}: {error}. Is a quotation mark unmatched?"
            ) from None

    def _header(self, text: IO[str]) -> tuple[list[str], int]:
        for names, line in self._records(iter(text), 0):
            if any(name.strip() for name in names):
                names = [name if name.strip() else f"column {i}" for i, name in enumerate(names, 1)]
                [(commonest, times)] = Counter(names).most_common(1)
                if times > 1:
                    raise DataError(
                        f"{self.label}, line {line}: {times} columns are named {commonest!r}. "
                        "Give each a name of its own."
                    )
                return names, line
        raise DataError(
            f"{self.label}: the file is empty. It needs a header that names the columns."
        )

    def _plain_rows(self, lines: list[str]) -> pl.DataFrame | None:
        """Polars is ten times as fast as `csv`, but pads a short row, so it gets only even ones."""
        block, width = "".join(lines), len(self.names)
        if not lines or any(line.count(self._delimiter) != width - 1 for line in lines):
            return None
        try:
            rows = pl.read_csv(
                block.encode(),
                has_header=False,
                separator=self._delimiter,
                schema=dict.fromkeys(self.names, pl.String),
            )
        except pl.exceptions.PolarsError:
            return None
        if len(rows) != len(lines):
            return None
        if '"' in block:
            quoted_delimiter = pl.all().str.contains(self._delimiter, literal=True).any()
            if any(rows.select(quoted_delimiter).row(0)):
                return None
        return rows

    def _any_rows(self, lines: list[str], rest: IO[str], line: int) -> tuple[pl.DataFrame, int]:
        """The rows that begin in `lines`, and the number of lines that they take."""
        rows, width, n_lines = [], len(self.names), 0
        for record, n_lines in self._records(chain(lines, rest), line):
            if len(record) == width or (width == 1 and not record):
                rows.append([cell or None for cell in record] or [None])
            elif len(record) > 1 or "".join(record).strip():
                raise DataError(
                    f"{self.label}, line {line + n_lines}: the row has "
                    f"{counted(len(record), 'cell')} but the header has {width}. Leave a gap as an "
                    f"empty cell, and put quotation marks around a value with {self._delimiter!r}."
                )
            if n_lines >= len(lines):
                break
        return pl.DataFrame(rows, dict.fromkeys(self.names, pl.String), orient="row"), n_lines


def _whole_characters(file: IO[bytes]) -> bytes:
    """The start of a file, cut after an ASCII byte at an even offset, so no character is split."""
    start = bytearray(file.read(_ENCODING_SAMPLE_BYTES))
    while start and start[-1] >= 0x80 and (more := file.read(2)):
        start += more
    return bytes(start)
