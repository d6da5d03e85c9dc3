"""A table's rows as cases: the findings that a row's cells make."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import sepset as ss
from sepset.checks import whole
from sepset.errors import collecting_warnings, counted, warn
from sepset.explorer.blank_nodes import blank, finding_in
from sepset.explorer.held_table import HeldTable
from sepset.explorer.scene import Finding
from sepset.explorer.temporary_files import Upload
from sepset.validation.cells import cells_for

if TYPE_CHECKING:
    import polars as pl

# Each upload's rows, between what they were read for and the warnings that this gave.
_frames = WeakKeyDictionary[Upload, tuple[object, "pl.DataFrame", list[str]]]()


class Case(NamedTuple):
    """One of a table's `n_rows`: its findings, and the cells that are no part of them."""

    n_rows: int
    findings: dict[str, Finding]
    truth: Finding | None  # of the variable that is held out
    strays: list[str]  # for each cell that means nothing, why
    others: list[tuple[str, str]]  # the cells of columns that are no variable


def case_of(net: ss.Network, table: HeldTable, row: int, held_out: str | None) -> Case:
    """Read a row, counted from 1."""
    rules = table.gap_options(net)
    frame = _frame_of(net, table, rules.get("missing", ()))
    if whole("row", row, 1) > len(frame):
        raise ss.InvalidArgument(
            f"{table.upload.name} has {counted(len(frame), 'row')}, so there is no row {row:,}."
        )
    reader, cells = ss.Network(map(blank, net.values())), frame.slice(row - 1, 1)

    def read(columns: list[str]) -> Any:
        """Read these columns, with gaps in the others."""
        kept = cells.clear(1).with_columns(cells[name] for name in columns)
        with collecting_warnings():  # of the other columns, which are listed instead
            return ss.posteriors(reader, kept, **rules)

    strays: dict[str, str] = {}
    try:
        found = read(cells.columns)
    except ss.DataError:
        for column in cells.columns:
            try:
                read([column])
            except ss.DataError as error:
                strays[column] = _about_the_cell(str(error))
        found = read([column for column in cells.columns if column not in strays])
    findings = {name: each for name in net if (each := finding_in(net[name], found[name][0]))}
    truth = None if held_out is None else findings.pop(net[held_out].name, None)
    others = ((name, cells[name][0]) for name in found.ignored_columns)
    shown = [(name, str(cell)) for name, cell in others if cell not in (None, "")]
    return Case(len(frame), findings, truth, list(strays.values()), shown)


def _frame_of(net: ss.Network, table: HeldTable, missing: Any) -> "pl.DataFrame":
    known, purpose = _frames.get(table.upload), (net, table.file_options, missing)
    if not known or known[0] != purpose:
        with collecting_warnings() as warnings:
            frame = cells_for(net, table.opened(), missing)
        known = _frames[table.upload] = purpose, frame, warnings
    for message in known[2]:
        warn(message)
    return known[1]


def _about_the_cell(message: str) -> str:
    """Drop the place, which is that in a table of one row, and the advice on options."""
    return re.sub(r"^In the table, row 1, c(.*?)(?: To read it as a gap, .*)?$", r"C\1", message)
