"""Showing a resulting frame, or saying where it was written."""

import dataclasses
import json
import shutil
import sys
from itertools import accumulate
from math import isfinite, isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import sepset as ss
from sepset.cli.display import print_json, print_table, printable

if TYPE_CHECKING:
    import polars as pl

_SHOWN_ROWS = 20

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .parquet or .xlsx file."),
]


EscapeFormulas = Annotated[
    bool, typer.Option(help="In CSV, keep labels from running as formulas in a spreadsheet.")
]


def destination(output: Path | None, as_json: bool) -> Path | None:
    """A pipe gets the whole table, as CSV."""
    if str(output) == "-" or (output is None and not sys.stdout.isatty()):
        return None if as_json else Path("-")
    return output


def deliver(
    result: "pl.DataFrame | ss.Written", verb: str, output: Path | None, as_json: bool
) -> None:
    if not isinstance(result, ss.Written):
        _print_frame(result, as_json)
    elif output is None or str(output) == "-":
        pass  # the table itself went to standard output
    elif as_json:
        print_json({"output": str(output), **dataclasses.asdict(result)})
    else:
        print(printable(f"{verb} {result.rows:,} row{'s' * (result.rows != 1)} into {output}."))


def _print_frame(frame: "pl.DataFrame", as_json: bool) -> None:
    """A terminal gets the corner that fits on it."""
    if as_json:
        records = (
            {name: _for_json(v) for name, v in row.items()} for row in frame.iter_rows(named=True)
        )
        print("[" + ",\n".join(json.dumps(row, default=str) for row in records) + "]")
    else:
        rows = [frame.columns, *([*map(_cell, row)] for row in frame.head(_SHOWN_ROWS).iter_rows())]
        ends = accumulate(2 + max(map(len, column)) for column in zip(*rows, strict=True))
        width = max(1, sum(end - 2 <= shutil.get_terminal_size().columns for end in ends))
        numeric = {place for place, dtype in enumerate(frame.dtypes) if dtype.is_numeric()}
        print_table((row[:width] for row in rows), right=numeric)
        if len(frame) > _SHOWN_ROWS or width < frame.width:
            print(
                f"\nShowing {len(rows) - 1} of {len(frame):,} rows and {width} of {frame.width:,} "
                "columns. Use -o FILE to keep them all."
            )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return (
            "NaN" if isnan(value) else f"{value:.2e}" if 0 < abs(value) < 1e-3 else f"{value:.4f}"
        )
    return "" if value is None else str(value)


def _for_json(value: object) -> object:
    if not isinstance(value, float) or isfinite(value):
        return value
    return None if isnan(value) else "Infinity" if value > 0 else "-Infinity"
