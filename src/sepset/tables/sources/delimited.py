"""Reading CSV and its kin in slices. Every cell is text, so "01" and "1" stay apart."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, islice, repeat
from typing import IO

import polars as pl

from sepset.errors import DataError, collecting_warnings, counted, listing, warn
from sepset.tables.formula_escaping import unguard, unguarded_names
from sepset.tables.frames import Frame, PolarsFrame
from sepset.tables.sources.decimals import (
    CommaEvidence,
    may_have_decimal_commas,
    with_points,
    without_thousands,
)
from sepset.tables.sources.delimiters import SPACES, records
from sepset.tables.sources.header import column_names, find_header, warn_of_totals
from sepset.tables.sources.interface import FrameSlice, Origin, Purpose
from sepset.tables.sources.text import TextFile

_CODE_FENCE = "```"  # below a table that was copied from Markdown
_SAMPLE_ROWS = 1000
_BLOCK = 2**20  # characters
_SURVEYED_CELLS = 2**20  # at a time


class DelimitedFile:
    """A text file with a header. Without a `decimal` mark, each column's cells decide its own."""

    whole: Frame | None = None

    def __init__(
        self, file: TextFile, delimiter: str, decimal: str | None, purpose: Purpose
    ) -> None:
        self._file, self.label, self._purpose = file, file.label, purpose
        self._delimiter, self._decimal = delimiter, decimal
        with file.opened() as text:
            first = list(islice(records(text, delimiter, self.label), _SAMPLE_ROWS))
        place = find_header([record for record, _ in first], self.label, purpose.expected)
        header, self._header_lines = first[place]
        self._sample = [record for record, _ in first[place + 1 :] if any(record)]
        self.names = unguarded_names(column_names(self._widened(header), self.label))
        self._gaps = purpose.gaps(self.names)
        self.max_rows, self._may_have_commas, last = 1, False, ""
        with file.opened() as text:
            while block := text.read(_BLOCK) + text.readline():
                self.max_rows += block.count("\n")
                self._may_have_commas = self._may_have_commas or may_have_decimal_commas(
                    block, delimiter
                )
                last = block.rstrip(f" \n{delimiter}").rpartition("\n")[2] or last
        if self._sample:
            warn_of_totals(self._loose_cells(last), self._sample, self.label)

    def slices(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[FrameSlice]:
        decimal_commas, origin = self._decimal_commas - set(verbatim), Origin(self.label)
        points = set(range(len(self.names)) if self._decimal == "." else ()) - set(verbatim)
        for rows, text in self._blocks(n_rows):
            rows = with_points(_tidied(rows, text), decimal_commas, self._gaps)
            yield FrameSlice(PolarsFrame(without_thousands(rows, points, self._gaps)), origin)
            origin = origin.after(len(rows))

    def _widened(self, header: list[str]) -> list[str]:
        """The header, with an empty cell for R's row names or a delimiter that ends each row."""
        if not self._sample or any(len(row) != len(header) + 1 for row in self._sample):
            return header
        firsts = {row[0] for row in self._sample}
        if not any(row[-1].strip() for row in self._sample):
            return [*header, ""]
        if len(firsts) < len(self._sample):
            return header
        if self._delimiter == ",":  # the extra cell may be half a number, unless R's quotes show
            with self._file.opened() as text:
                if not re.match(r'"[0-9]+",', next(islice(text, self._header_lines, None))):
                    return header
        return ["", *header]

    def _loose_cells(self, line: str) -> list[str]:
        """Roughly the cells of a line, which may be the end of a longer record."""
        return line.replace('"', "").split(None if self._delimiter == SPACES else self._delimiter)

    @cached_property
    def _decimal_commas(self) -> set[int]:
        """The columns whose commas are decimal marks."""
        if self._decimal is not None:
            return set(range(len(self.names)) if self._decimal == "," else ())
        if not self._may_have_commas:
            return set()
        columns = {
            place: CommaEvidence(self._purpose.variable(name) is not None, self._gaps[place])
            for place, name in enumerate(self.names)
        }
        with collecting_warnings():  # they come again when the rows are read
            for rows, _ in self._blocks(max(16, _SURVEYED_CELLS // len(self.names))):
                for place, evidence in columns.items():
                    evidence.add(rows.to_series(place))
                if not (columns := {c: e for c, e in columns.items() if not e.is_settled}):
                    break
        found = {c for c, evidence in columns.items() if evidence.is_decimal(self._delimiter)}
        if found and (unclear := [self.names[c] for c, e in columns.items() if e.has_point]):
            warn(
                f"In {self.label}, {self.names[min(found)]!r} has decimal commas, so the points in "
                f"{listing(unclear)} may mark thousands. They were read as decimal points. If they "
                "do mark thousands, say so with read_table(decimal=',')."
            )
        return found

    def _blocks(self, n_rows: int) -> Iterator[tuple[pl.DataFrame, str]]:
        """The cells as they are written, each time with the text that they came from."""
        with self._file.opened() as text:
            line = len(list(islice(text, self._header_lines)))
            lines = list(islice(text, n_rows))
            while True:
                block = "".join(lines)
                rows, n_lines = self._plain_rows(lines, block), len(lines)
                if rows is None:
                    rows, n_lines = self._any_rows(lines, text, line)
                    block += "' "  # its last row may run on into unseen text
                yield rows, block
                line += n_lines
                if not (lines := list(islice(text, n_rows))):
                    return

    def _plain_rows(self, lines: list[str], block: str) -> pl.DataFrame | None:
        """Polars is ten times as fast as `csv`, but pads a short row, so it gets only even ones."""
        width = len(self.names)
        if self._delimiter == SPACES or not self._delimiter.isascii():
            return None
        if '"' in block and self._has_stray_quote(block):
            return None
        if set(map(str.count, lines, repeat(self._delimiter))) != {width - 1}:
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

    def _has_stray_quote(self, block: str) -> bool:
        """A quotation mark inside a cell, which Polars reads more loosely than `csv` does."""
        inner = rf"[^\x{ord(self._delimiter):02x}\n]"
        return bool(pl.Series([block]).str.contains(f'{inner}"{inner}').item())

    def _any_rows(self, lines: list[str], rest: IO[str], line: int) -> tuple[pl.DataFrame, int]:
        """The rows that begin in `lines`, and the number of lines that they take."""
        rows, width, n_lines = [], len(self.names), 0
        for record, n_lines in records(chain(lines, rest), self._delimiter, self.label, line):
            if any(cell.count(self._delimiter) >= width > 1 and "\n" in cell for cell in record):
                warn(
                    f"In {self.label}, a quoted cell that ends on line {line + n_lines} seems to "
                    "hold whole rows. Is a quotation mark astray?"
                )
            if len(record) == width or (width == 1 and not record):
                rows.append([cell or None for cell in record] or [None])
            elif len(record) > 1 or "".join(record).strip() not in ("", _CODE_FENCE):
                raise DataError(
                    f"{self.label}, line {line + n_lines}: the row has "
                    f"{counted(len(record), 'cell')} but the header has {width}. Leave a gap as an "
                    f"empty cell, and put quotation marks around a value with {self._delimiter!r}."
                )
            if n_lines >= len(lines):
                break
        return pl.DataFrame(rows, dict.fromkeys(self.names, pl.String), orient="row"), n_lines


def _tidied(rows: pl.DataFrame, text: str) -> pl.DataFrame:
    """Remove padding and guards against formulas, where the `text` has any."""
    padded, guarded = any(space in text for space in ' \t"\xa0'), "'" in text
    if not (padded or guarded):
        return rows
    columns = []
    for place, name in enumerate(rows.columns):
        cell = pl.nth(place).str.strip_chars().replace("", None) if padded else pl.nth(place)
        columns.append((unguard(cell) if guarded else cell).alias(name))
    return rows.select(columns)
