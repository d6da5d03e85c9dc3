"""Tidying the cells of a text file: padding, decimal commas, and guards against formulas."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from sepset.labels import loose_key
from sepset.tables.formulas import unguard

GAPS_UNLESS_STATES = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}

_NUMBER = r"^[+-]?[0-9]+(,[0-9]+)?([eE][+-]?[0-9]+)?$"
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


def decimal_comma_columns(rows: Sequence[Sequence[str]], delimiter: str) -> set[int]:
    """The columns of a sample that hold numbers alone, whose commas must be decimal ones.

    Semicolons go with decimal commas. Elsewhere 1,234 could be a thousand, and settles nothing.
    """
    found = set()
    for place, column in enumerate(zip(*rows, strict=True)):
        cells = {cell.strip() for cell in column}
        cells = {cell for cell in cells if loose_key(cell) not in GAPS_UNLESS_STATES}
        if all(re.match(_NUMBER, cell) for cell in cells) and (
            delimiter == ";" or any("," in c and not _MAYBE_THOUSANDS.fullmatch(c) for c in cells)
        ):
            found.add(place)
    return found


def tidied(rows: pl.DataFrame, text: str, decimal_commas: Collection[int]) -> pl.DataFrame:
    """`text` is what the rows were read from. It shows which steps would change nothing."""
    padded, guarded = any(space in text for space in ' \t"\xa0'), "'" in text
    with_commas = decimal_commas if decimal_commas and "," in text else ()
    if not (padded or guarded or with_commas):
        return rows
    columns = []
    for place, name in enumerate(rows.columns):
        cell = pl.nth(place).str.strip_chars().replace("", None) if padded else pl.nth(place)
        if place in with_commas:
            point = cell.str.replace(",", ".", literal=True)
            cell = pl.when(cell.str.contains(_NUMBER)).then(point).otherwise(cell)
        columns.append((unguard(cell) if guarded else cell).alias(name))
    return rows.select(columns)
