"""A list of dicts, or a dict of lists, as a frame."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np
import polars as pl

from sepset.errors import DataError, counted
from sepset.labels import is_absent, spelled
from sepset.tables.frames.cell_types import no_labels

_KEPT_TYPES = ({str}, {bool}, {float}, {datetime.date}, {datetime.datetime})
_EXACT_AS_FLOAT = 2**53


def is_plain(table: object) -> bool:
    return isinstance(table, Mapping | Sequence | Iterator) and not isinstance(table, bytes)


def plain_frame(table: Mapping[Any, Any] | Iterable[Any]) -> pl.DataFrame:
    columns = _of_columns(table) if isinstance(table, Mapping) else _of_rows(list(table))
    if not columns:
        raise DataError("The table is empty. It needs at least one column.")
    names = [*map(str, columns)]
    if len(set(names)) < len(names):
        raise DataError(f"Two columns are named {max(names, key=names.count)!r}. Rename one.")
    return pl.DataFrame([*map(_series, names, columns.values())])


def _of_rows(rows: Sequence[Any]) -> dict[Any, list[Any]]:
    """A key that a row lacks is a gap."""
    for number, row in enumerate(rows, 1):
        if not hasattr(row, "keys") or hasattr(row, "columns"):
            raise DataError(
                f"In a list of cases, each is a dict from names to values, but row {number} is "
                f"of type {type(row).__name__}."
            )
    cases = [*map(dict, rows)]
    names = dict.fromkeys(name for case in cases for name in case)
    return {name: [case.get(name) for case in cases] for name in names}


def _of_columns(table: Mapping[Any, Any]) -> dict[Any, list[Any]]:
    for name, cells in table.items():
        if isinstance(cells, str | bytes | Set) or not isinstance(cells, Iterable):
            raise DataError(
                f"In a dict of columns, each is a list, but {name!r} is of type "
                f"{type(cells).__name__}. For a single case, put the dict in a list."
            )
    table = {n: c.to_pylist() if hasattr(c, "to_pylist") else c for n, c in table.items()}  # Arrow
    labelled = {name: cells for name, cells in table.items() if hasattr(cells, "keys")}
    columns = {name: list(cells) for name, cells in table.items() if name not in labelled}
    columns |= _aligned(labelled)
    if len({*map(len, columns.values())}) > 1:
        short, long = (pick(columns, key=lambda name: len(columns[name])) for pick in (min, max))
        raise DataError(
            f"The column {short!r} has {counted(len(columns[short]), 'cell')} but {long!r} has "
            f"{len(columns[long]):,}. Write None for a gap."
        )
    return {name: columns[name] for name in table}


def _aligned(columns: Mapping[Any, Any]) -> dict[Any, list[Any]]:
    """Columns that label their rows, as dicts and Series do, matched by those labels."""
    keys = [list(cells.keys()) for cells in columns.values()]
    if all(own == keys[0] for own in keys):
        return {name: [cell for _, cell in cells.items()] for name, cells in columns.items()}
    if any(len(set(own)) < len(own) for own in keys):
        raise DataError("The columns label their rows differently, and some labels come twice.")
    rows = dict.fromkeys(key for own in keys for key in own)
    return {name: [*map(dict(cells.items()).get, rows)] for name, cells in columns.items()}


def _series(name: str, given: Sequence[Any]) -> pl.Series:
    """A column keeps its type if it has one. Mixed cells become text."""
    cells = [_builtin(cell, name) for cell in given]
    types = {type(cell) for cell in cells if cell is not None}
    if types in _KEPT_TYPES or (cells and not types):
        return pl.Series(name, cells)
    if types and types <= {int, float}:
        largest = max(abs(cell) for cell in cells if type(cell) is int)
        if largest < (_EXACT_AS_FLOAT if float in types else 2**63):
            return pl.Series(name, cells, pl.Float64 if float in types else pl.Int64)
    texts = [c if c is None else spelled(c) if type(c) is float else str(c) for c in cells]
    return pl.Series(name, texts, pl.String)


def _builtin(cell: Any, column: str) -> Any:
    if type(cell) is str or type(cell) is int:
        return cell
    if is_absent(cell):
        return None
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, np.floating):
        return float(str(cell))  # so that a float32's 0.1 stays 0.1
    if isinstance(cell, np.integer | np.bool_):
        return cell.item()
    if isinstance(cell, Collection) and not isinstance(cell, str):
        raise no_labels(column)
    return cell
