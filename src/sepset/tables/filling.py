"""Writing states and numbers into a table's gaps, in each column's own type."""

from collections.abc import Mapping, Sequence
from itertools import chain
from math import ceil, floor, isnan
from numbers import Integral

import numpy as np

from sepset.compiling import NONE, Codes, Floats
from sepset.errors import warn
from sepset.labels import Labels, is_absent, number_of, spelled
from sepset.model.bins import Bins
from sepset.tables.coding import ColumnCoder
from sepset.tables.columns import encoded_columns
from sepset.tables.frames import Frame
from sepset.tables.matching import CodedSlice, MatchedTable
from sepset.tables.sources.interface import FrameSlice, Origin
from sepset.threads import for_each_column


def numbers_for_bins(
    table: MatchedTable, n_rows: int, types: Frame | None = None
) -> dict[str, list[str]]:
    """Return a number for each state of the binned variables whose whole column holds no state.

    A numeric type settles that, which `types`, a frame with no rows, may tell. Any other column is
    read until a state turns up.
    """
    bins = {v.name: v.bins for v in table.schema.variables if v.bins}
    if not bins:
        return {}
    states = {coder.variable.name: coder.labels for coder in table.coder.columns}
    unsettled, kinds = {n: table.columns[n] for n in bins}, {n: set[str]() for n in bins}
    first = [] if types is None else [FrameSlice(types, Origin(table.source.label))]
    for rows in chain(first, table.source.slices(n_rows, table.verbatim)):
        for name, column in list(unsettled.items()):
            if (kind := rows.frame.kind(column)) in ("integer", "float"):
                kinds[name].add(kind)
                del unsettled[name]
            elif len(rows.frame):
                [cells] = encoded_columns(rows, [column], 1)
                listed = chain(cells.values, cells.categories or ())
                kinds[name].update(_kind_of(value, states[name]) for value in listed)
                if "state" in kinds[name]:
                    del unsettled[name]
        if not unsettled:
            break
    return {
        name: _representatives(bins[name], "integer" in own and "float" not in own)
        for name, own in kinds.items()
        if "state" not in own
    }


def _kind_of(value: object, states: Labels) -> str:
    if isnan(number_of(value)):
        return "state" if not is_absent(value) and states.candidates(value) else "gap"
    return "integer" if isinstance(value, Integral) else "text" if type(value) is str else "float"


class Filler:
    """Fills the slices of one table, and warns once of each column whose type had to change."""

    def __init__(self, table: MatchedTable, numbers: Mapping[str, list[str]]) -> None:
        """`numbers` are those of `numbers_for_bins`."""
        self._table, self._numbers = table, numbers
        self._widened: set[tuple[str, str]] = set()

    def are_verbatim(self, rows: CodedSlice) -> list[bool]:
        """Return for each of the table's variables whether each cell is its state's very text."""

        def is_verbatim(coder: ColumnCoder) -> bool:
            values, states = rows.values[coder.variable.name], coder.variable.states
            pairs = zip(values, coder.by_value(values).tolist(), strict=True)
            return all(c < 0 or (isinstance(v, str) and v == states[c]) for v, c in pairs)

        coders = self._table.coder.columns
        return [each.variable.name not in self._numbers and is_verbatim(each) for each in coders]

    def fill(
        self,
        frame: Frame,
        codes: Codes,
        states: Codes,
        numbers: Mapping[str, Floats],
        are_verbatim: Sequence[bool],
        n_threads: int,
    ) -> Frame:
        """Return the frame with its gaps filled.

        `states` is variables × rows: each cell's state, or NONE in a row that is to stay. The
        columns named in `numbers` get those instead, wherever they are not NaN.
        """
        table, columns, widened = self._table, {}, set()
        fill = frame.filler()
        every_row = not states.size or states[0].min() != NONE

        def fill_column(index: int) -> None:
            (name, labels, _), gaps = table.schema.variables[index], codes[index] == NONE
            if not every_row:
                gaps &= states[index] != NONE
            if gaps.any() and name not in numbers:
                is_verbatim, texts = are_verbatim[index], self._numbers.get(name)
                only = None if every_row and is_verbatim else gaps  # None writes every cell anew
                column = table.columns[name]
                columns[column], change = fill(column, texts or labels, states[index], only)
                if change and not gaps.all():
                    widened.add((name, change))

        for_each_column(fill_column, states.shape, n_threads)
        for name, own in numbers.items():
            if not np.isnan(own).all():
                columns[table.columns[name]] = _with_numbers(frame, table.columns[name], own)
        for name, change in sorted(widened - self._widened):
            warn(f"The column {name!r} {change}, to hold a state that it could not.")
        self._widened |= widened
        return frame.replacing(dict(sorted(columns.items())))


def _with_numbers(frame: Frame, column: int, numbers: Floats) -> object:
    is_written = ~np.isnan(numbers)
    if frame.kind(column) != "text" and (old := frame.numbers(column)) is not None:
        return frame.of_numbers(column, np.where(is_written, numbers, old))
    distinct, places = np.unique(np.nan_to_num(numbers), return_inverse=True)
    texts = [*map(spelled, distinct.tolist())]
    return frame.filler()(column, texts, places.astype(np.int32), is_written)[0]


def _representatives(bins: Bins, are_integers: bool) -> list[str]:
    """Return them as text: whole numbers, where they can be, for a column of integers."""
    numbers = list(bins.representatives)
    if are_integers:
        for place, number in enumerate(numbers):
            whole = (
                n for n in (round(number), floor(number), ceil(number)) if bins.index(n) == place
            )
            numbers[place] = float(next(whole, number))
    return [*map(spelled, numbers)]
