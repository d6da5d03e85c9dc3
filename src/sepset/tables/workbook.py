"""Excel workbooks. The first sheet is read as text, and text is never written as a formula."""

from collections.abc import Iterator
from io import BytesIO
from math import isfinite, isnan
from tempfile import TemporaryDirectory
from typing import IO

import fastexcel
import polars as pl
import xlsxwriter

from sepset.errors import DataError, counted, listing, warn
from sepset.files import DAMAGED_GZIP, PathLike, open_bytes
from sepset.labels import Labels
from sepset.tables.heading import ROWS_SEARCHED, find_header


def read_sheet(path: PathLike, expected: Labels) -> pl.DataFrame:
    try:
        with open_bytes(path) as file:
            book = fastexcel.read_excel(file.read())
        texts = book.load_sheet(0, header_row=None, dtypes="string").to_polars()
        numbers = book.load_sheet(0, header_row=None, dtypes="float").to_polars()
    except (fastexcel.FastExcelError, *DAMAGED_GZIP) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(f"{path}: this cannot be read as a workbook ({cause}).") from None
    if len(book.sheet_names) > 1:
        warn(f"In {path}, read the first sheet and passed over {listing(book.sheet_names[1:])}.")
    sheet = pl.DataFrame([*map(_with_every_digit, texts, numbers)])
    sheet = sheet.select(pl.all().str.strip_chars().replace("", None))
    place, names = find_header(sheet.head(ROWS_SEARCHED).fill_null("").rows(), str(path), expected)
    below = sheet.slice(place + 1)
    rows = below.filter(pl.any_horizontal(pl.all().is_not_null()))
    if len(rows) < len(below):
        warn(f"In {path}, passed over {counted(len(below) - len(rows), 'blank row')}.")
    rows.columns = names
    return rows


def _with_every_digit(text: pl.Series, number: pl.Series) -> pl.Series:
    """As text, the library rounds a numeric cell to nine decimals."""
    unchanged = (text.cast(pl.Float64, strict=False) == number).fill_null(True)
    return text.zip_with(unchanged, number.cast(pl.String))


def write_sheet(chunks: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    with TemporaryDirectory(prefix="sepset-") as folder:
        # Packed in memory, since after a failed write the library's archive complains at exit.
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        book = xlsxwriter.Workbook(packed := BytesIO(), options)
        sheet, row = book.add_worksheet(), 0
        for chunk in chunks:
            for cells in [chunk.columns] * (row == 0) + chunk.rows():
                for column, cell in enumerate(cells):
                    if _write_cell(sheet, row, column, cell):
                        raise DataError(
                            "A sheet holds 1,048,576 rows of 16,384 cells of 32,767 characters, "
                            f"and row {row + 1:,} passes that. Write .csv or .parquet instead."
                        )
                row += 1
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError
    file.write(packed.getbuffer())


def _write_cell(
    sheet: "xlsxwriter.worksheet.Worksheet", row: int, column: int, cell: object
) -> int:
    """0 if the cell fits."""
    if cell is None or (isinstance(cell, float) and isnan(cell)):
        return int(sheet.write_blank(row, column, None))
    if isinstance(cell, bool):
        return int(sheet.write_boolean(row, column, cell))
    # A spreadsheet would round a long integer, such as an ID.
    if (isinstance(cell, int) and abs(cell) < 10**15) or (
        isinstance(cell, float) and isfinite(cell)
    ):
        return int(sheet.write_number(row, column, cell))
    return int(sheet.write_string(row, column, str(cell)))
