"""Reading sequences for learning, where the variables must be found in the data."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats
from sepset.context import Context
from sepset.errors import DataError, InvalidArgument
from sepset.graph.dag import Names, each_of
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.tables.chunks import Chunk
from sepset.tables.columns import EncodedColumn, column_reader
from sepset.tables.dataset import Dataset
from sepset.tables.reading import TableReader
from sepset.tables.schema import Schema, Variable
from sepset.tables.sequences.panel import Layout, Panel, read_panel
from sepset.tables.sources import TableLike
from sepset.tables.sources.interface import FrameSlice, Origin


class Sequences(NamedTuple):
    """A panel, with the `schema` that was found in its cells, and its `static` variables."""

    panel: Panel
    schema: Schema
    static: list[str]

    def copies(self, lags: int) -> list[Lagged]:
        """Return every variable, and then those with a past at each lag."""
        names = self.schema.column_order
        earlier = (Lagged(v, lag) for lag in range(1, lags + 1) for v in names)
        return [*map(Lagged, names), *(v for v in earlier if v.variable not in self.static)]

    def schema_of(self, members: Iterable[Lagged]) -> Schema:
        """A variable's copies share its states, its bins or its transform."""
        whole, of = self.schema, {member.name: member.variable for member in members}
        known = {variable.name: variable for variable in whole.variables}
        variables = [known[of[n]]._replace(name=n) for n in sorted(of) if of[n] in known]
        numbers = {n: whole.numbers[of[n]] for n in sorted(of) if of[n] not in known}
        timeless = {Lagged(v, 1).name: f"{v!r} is static, so it has no past" for v in self.static}
        return Schema(variables, list(numbers), list(of), {**whole.left_out, **timeless}, numbers)

    def table(self, members: Iterable[Lagged], is_row: np.ndarray, context: Context) -> Dataset:
        """Return a column for each member, and a row for each of some steps."""
        steps, schema, rows = self.panel.steps, self.schema_of(members), np.flatnonzero(is_row)
        codes = steps.at([*map(lagged, schema.names)], rows)
        codes[schema.sizes == 1] = 0  # with one state, a gap hides nothing
        numbers = steps.at([*map(lagged, schema.continuous)], rows, float)
        weights = None if steps.weights is None else steps.weights.repeat(steps.lengths)[rows]
        chunk = Chunk(schema, codes, weights, numbers if schema.continuous else None)
        return Dataset.of(chunk, context)


def layout_of(reader: TableReader, sequence: str | None, time: str | None) -> Layout:
    if not (reader.weights is None or isinstance(reader.weights, str)):
        raise InvalidArgument(
            "For sequences, weights must name a column, with one weight for all the rows of each."
        )
    for option, name in (("sequence", sequence), ("time", time)):
        if not isinstance(name, str | int | None):
            raise InvalidArgument(f"{option} must name a column, not {name!r}.")
    return Layout(sequence, time, reader.weights)


def read_sequences(
    reader: TableReader,
    data: TableLike,
    schema: Schema,
    layout: Layout,
    static: Names | None,
    quietly: bool,
) -> Sequences:
    """Read a table as sequences, and settle which of its variables are static.

    `schema` is what the reader found. Unless given, `static` is what no sequence changes.
    """
    if odd := [name for name in schema.nodes if lagged(name).lag]:
        raise DataError(
            f"The column {odd[0]!r} is named as a variable's past, which is taken from the earlier "
            "rows. Rename it, or list it under `ignore`."
        )
    if isinstance(static, bool):
        raise InvalidArgument(f"static must be the names of columns, not {static}.")
    named = {
        schema.nodes[schema.labels.index(name, "variable")]
        for name in each_of(static)
        if str(name) not in schema.left_out
    }
    variables = {variable.name: variable for variable in schema.variables}
    variables |= {name: Variable(name, ()) for name in schema.continuous}
    rules = copy(reader.rules)
    # The reader has checked the rows that count. Those that do not may have other labels.
    rules.forgives |= layout.weights is not None or reader.is_kept is not None
    panel = read_panel(data, variables, sorted(named), layout, rules, reader.context, quietly)
    if static is None:
        named = {name for name in schema.nodes if _settled(panel, name)}
    order = [name for name in schema.column_order if name in named]
    return Sequences(only_kept(panel, reader.is_kept), schema, order)


def only_kept(panel: Panel, is_kept: np.ndarray | None) -> Panel:
    """Take the weight from the sequences whose rows are not kept, as in a fold."""
    if is_kept is None:
        return panel
    steps = panel.steps
    weights = 1.0 * is_kept[first_rows(panel)] * (1.0 if steps.weights is None else steps.weights)
    return replace(panel, steps=replace(steps, weights=weights))


def first_rows(panel: Panel) -> np.ndarray:
    """By sequence: the row of its first step."""
    return by_step(panel, np.arange(panel.n_rows), NONE)[panel.steps.starts[:-1]]


def by_step(panel: Panel, by_row: np.ndarray, if_skipped: object) -> np.ndarray:
    found = np.full(panel.steps.n_steps, if_skipped, by_row.dtype)
    found[slice(None) if panel.places is None else panel.places] = by_row
    return found


def cells_of(panel: Panel, name: str) -> EncodedColumn:
    """Return a variable's column as it was written."""
    frame = panel.frame([panel.table.columns[name]])
    return column_reader(FrameSlice(frame, Origin(panel.table.source.label)), [0])(0)


def numbers_behind(panel: Panel, name: str) -> Floats:
    """By step: the number that a binned variable's cell holds."""
    cells, rules = cells_of(panel, name), panel.table.coder.rules.of(name)
    return by_step(panel, cells.by_row(rules.numbers(cells.values), np.nan), np.nan)


def _settled(panel: Panel, name: str) -> bool:
    """Whether no sequence changes it. If so, each sequence's value is written at all its steps."""
    steps = panel.steps

    def is_constant(line: Floats) -> bool:
        low, high = (each.reduceat(line, steps.starts[:-1]) for each in (np.fmin, np.fmax))
        return not (low < high).any()

    line, gaps = steps.line(name), steps.gaps(name)
    if gaps.all() or not is_constant(np.where(gaps, np.nan, line)):
        return False
    is_binned = any(v.bins for v in steps.variables if v.name == name)
    if is_binned and not is_constant(numbers_behind(panel, name)):
        return False
    line[:] = np.fmax.reduceat(line, steps.starts[:-1]).repeat(steps.lengths)
    return True
