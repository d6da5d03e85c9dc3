"""Reading a table in long form: its rows sorted into sequences, and skipped steps filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.context import Context
from sepset.errors import DataError, InvalidArgument
from sepset.labels import Labels
from sepset.tables.chunks import concatenated
from sepset.tables.coding import CellRules
from sepset.tables.columns import column_reader
from sepset.tables.frames import Frame
from sepset.tables.matching import CodedSlice, MatchedTable, purpose_of
from sepset.tables.schema import Schema, Variable
from sepset.tables.sequences.clock import Clock
from sepset.tables.sequences.steps import Steps
from sepset.tables.sources import TableLike, open_table
from sepset.tables.sources.interface import FrameSlice, Origin

_LONGEST_JUMP = 10_000  # steps
_TWICE = (
    "has the time {now} twice. Each step has one row, and `sequence` names the column that tells "
    "sequences apart"
)
_IRREGULAR = "has the date {now} after {before}, which is off the table's usual step"
_JUMP = "jumps from the time {before} to {now}. Times count steps, and skipped ones are filled in"


class Layout(NamedTuple):
    """The columns that say which sequence a row belongs to, when it was, and what that weighs."""

    sequence: str | None = None
    time: str | None = None
    weights: str | None = None


@dataclass(frozen=True)
class Panel:
    """A table's `steps`, and its rows as they were read: row `r` is step `places[r]`, or `r`.

    `rows` has the row of each step that is no skipped one, in order, and `clock` their times, of
    which `period` make a step. `columns` has the place of each column that `layout` names.
    """

    steps: Steps
    places: Ints | None
    rows: Ints | None
    clock: Clock
    period: int
    table: MatchedTable
    slices: Sequence[CodedSlice]
    columns: Mapping[str, int]
    keys: Sequence[object]

    @property
    def n_rows(self) -> int:
        return len(self.clock.ticks)

    def frame(self, columns: Sequence[int]) -> Frame:
        """Return some of the table's columns, in its own library."""
        if (whole := self.table.source.whole) is not None:
            return whole.select(columns)
        first, *rest = (each.frame.select(columns) for each in self.slices)
        return first.above(rest)

    def named(self, sequence: int) -> str:
        return _named(self.keys, sequence)


def read_panel(
    data: TableLike,
    variables: Mapping[str, Variable],
    static: Sequence[str],
    layout: Layout,
    rules: CellRules,
    context: Context,
    quietly: bool = False,
) -> Panel:
    """The whole table is held in memory, since any row may belong anywhere."""
    given = {option: name for option, name in layout._asdict().items() if name is not None}
    if wrong := [option for option, name in given.items() if not isinstance(name, str | int)]:
        raise InvalidArgument(f"{wrong[0]} must name a column, not {given[wrong[0]]!r}.")
    purpose = purpose_of([*variables, *map(str, given.values())], variables, rules)
    source = open_table(data, purpose._replace(row_by_row=True))
    columns = {option: Labels(source.names).index(name, "column") for option, name in given.items()}
    if len(set(columns.values())) < len(columns):
        raise InvalidArgument(f"{' and '.join(columns)} must name different columns.")
    schema = Schema(
        [v for v in variables.values() if v.states],
        sorted(n for n, v in variables.items() if not v.states),
    )
    table = MatchedTable(source, schema, rules, quietly, variables.values(), columns.values())
    slices = list(table.slices(table.chunk_rows(context.memory / 4), context.n_threads))
    chunk = concatenated([each.chunk for each in slices])
    keys, runs = _sequences(slices, columns.get("sequence"), chunk.n_rows, source.label)
    complaint = partial(_complaint, source.label, keys, runs)
    clock = _clock(slices, columns.get("time"), complaint)
    gaps, rows = _gaps(clock, runs.starts), None
    if len(runs.sequences) > max(1, len(keys)) or gaps.min(initial=0) < 0:
        rows = np.lexsort((clock.ticks, runs.sequences.repeat(np.diff(runs.starts))))
        runs = _Runs(
            offsets(np.bincount(runs.sequences, np.diff(runs.starts)).astype(int)),
            np.arange(max(1, len(keys))),
        )
        chunk, clock = chunk.take(rows), clock.take(rows)
        gaps = _gaps(clock, runs.starts)
        complaint = partial(_complaint, source.label, keys, runs, rows=rows)
    codes = np.empty((len(schema.names), chunk.n_rows), np.int32)
    lines = dict(zip(chunk.names, chunk.codes, strict=True))
    for name, line in zip(schema.names, codes, strict=True):
        line[:] = lines.get(name, NONE)
    numbers = np.empty((0, chunk.n_rows)) if chunk.numbers is None else chunk.numbers
    steps = Steps(schema, codes, numbers, runs.starts)
    for name in static:
        steps.line(name)[:] = _constant(name, steps.line(name), steps, complaint).repeat(
            steps.lengths
        )
    if "weights" in columns:
        weights = _weights(slices, columns["weights"], rows, complaint)
        steps = replace(steps, weights=_constant(str(layout.weights), weights, steps, complaint))
    period, places = 1, None
    if "time" in columns and (clock.unit != "number" or not (gaps == 1).all()):
        is_first = np.isin(np.arange(chunk.n_rows), runs.starts, kind="table")
        clock = clock.in_months(is_first, complaint)
        period, places = _places(clock, is_first, complaint)
    if places is not None:
        steps = steps.spread(places, np.append(places[runs.starts[:-1]], places[-1] + 1), static)
    if rows is not None:
        by_row = np.empty_like(rows)
        by_row[rows] = np.arange(len(rows)) if places is None else places
        places = by_row
    return Panel(steps, places, rows, clock, period, table, slices, columns, keys)


def _named(keys: Sequence[object], sequence: int) -> str:
    return f"the sequence {str(keys[sequence])!r}" if keys else "the sequence"


def _complaint(
    label: str,
    keys: Sequence[object],
    runs: "_Runs",
    row: int,
    fault: str,
    rows: Ints | None = None,
) -> DataError:
    where = Origin(label).row(row if rows is None else int(rows[row]))
    sequence = runs.sequences[np.searchsorted(runs.starts, row, "right") - 1]
    return DataError(f"In {where}: {_named(keys, int(sequence))} {fault}.")


def _encoded(slices: Sequence[CodedSlice], column: int, label: str) -> tuple[list[object], Ints]:
    """Return a column's values, some perhaps twice, and each row's place among them or NONE."""
    values, places = list[object](), []
    for each in slices:
        own = column_reader(FrameSlice(each.frame, Origin(label)), [column])(column)
        places.append(
            np.where(own.places == NONE, NONE, own.places + np.int64(len(values)))
            if values
            else own.places
        )
        values += own.values
    return values, np.concatenate(places)


class _Runs(NamedTuple):
    """Successive rows that have one key: where each run starts, and its sequence."""

    starts: Ints
    sequences: Ints


def _joined(parts: Sequence[np.ndarray | None]) -> np.ndarray | None:
    found = [each for each in parts if each is not None]
    return (
        None if len(found) < len(parts) else found[0] if len(found) == 1 else np.concatenate(found)
    )


def _sequences(
    slices: Sequence[CodedSlice], column: int | None, n_rows: int, label: str
) -> tuple[list[object], _Runs]:
    """Return the keys in the order in which they first come, which numbers the sequences."""
    if column is None or not n_rows:
        return [], _Runs(np.unique([0, n_rows]), np.zeros(min(1, n_rows), np.int64))
    values, places = None, _joined([each.frame.integers(column) for each in slices])
    if places is None:
        values, places = _encoded(slices, column, label)
    starts = np.concatenate([[0], 1 + np.flatnonzero(places[1:] != places[:-1]), [n_rows]])
    by_run = places[starts[:-1]]
    if values is not None:  # those that are spelled alike are one
        rules, numbers = CellRules("error", ()), dict[str | None, int]({None: NONE})
        texts = [*(rules.state_label(value, only_numbers=False) for value in values), None]
        by_run = np.array([numbers.setdefault(text, place) for place, text in enumerate(texts)])[
            by_run
        ]
        if (by_run == NONE).any():
            where = Origin(label).row(int(starts[(by_run == NONE).argmax()]))
            raise DataError(f"In {where}: the cell that names the sequence is empty.")
    used, first, numbered = np.unique(by_run, return_index=True, return_inverse=True)
    keys = used[order := np.argsort(first)].tolist()
    return keys if values is None else [values[key] for key in keys], _Runs(
        starts, np.argsort(order)[numbered]
    )


def _clock(
    slices: Sequence[CodedSlice], column: int | None, complaint: partial[DataError]
) -> Clock:
    if column is None:
        return Clock(np.arange(sum(len(each.frame) for each in slices)))
    if (ticks := _joined([each.frame.integers(column) for each in slices])) is not None:
        return Clock(ticks)
    if (numbers := _joined([each.frame.numbers(column) for each in slices])) is not None:
        return Clock.of_numbers(numbers, complaint)
    return Clock.of_values(*_encoded(slices, column, "the table"), complaint)


def _gaps(clock: Clock, starts: Ints) -> Ints:
    """Return the ticks since each row's forerunner, and 1 for the first of a run."""
    found = np.empty_like(clock.ticks)
    np.subtract(clock.ticks[1:], clock.ticks[:-1], out=found[1:])
    found[starts[:-1]] = 1
    return found


def _constant(
    name: str, line: np.ndarray, steps: Steps, complaint: partial[DataError]
) -> np.ndarray:
    """Return each sequence's one value, which any of its rows may give."""
    if not steps.n_sequences:
        return line
    found: np.ndarray = np.fmax.reduceat(line, steps.starts[:-1])
    is_given = ~np.isnan(line) if line.dtype == float else line != NONE
    if (differs := is_given & (line != found.repeat(steps.lengths))).any():
        fault = f"has several values of {name!r}, which must be the same at all its steps"
        if steps.n_sequences == 1:
            fault += ". If there are several sequences, `sequence` names the column that says so"
        raise complaint(int(differs.argmax()), fault)
    return found


def _weights(
    slices: Sequence[CodedSlice], column: int, rows: Ints | None, complaint: partial[DataError]
) -> Floats:
    values, places = _encoded(slices, column, "the table")
    found = np.append(CellRules("error", ()).numbers(values), np.nan)[
        places if rows is None else places[rows]
    ]
    if (is_wrong := ~((found >= 0) & (found < np.inf))).any():
        raise complaint(int(is_wrong.argmax()), "has a weight that is no number from 0 up")
    return np.asarray(found)


def _places(
    clock: Clock, is_first: np.ndarray, complaint: partial[DataError]
) -> tuple[int, Ints | None]:
    """Return the ticks in a step, and each sorted row's step unless none is skipped.

    For dates, a step is the commonest distance between two rows.
    """
    gaps, period = np.diff(clock.ticks, prepend=clock.ticks[:1]), 1
    if clock.unit != "number" and len(within := gaps[~is_first & (gaps > 0)]):
        distances, counts = np.unique(within, return_counts=True)
        period = int(distances[counts.argmax()])
    gaps[is_first] = period
    if (gaps == period).all():
        return period, None
    faults = gaps == 0, gaps % period != 0, gaps > _LONGEST_JUMP * period
    for is_wrong, fault in zip(faults, (_TWICE, _IRREGULAR, _JUMP), strict=True):
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise complaint(row, fault.format(now=clock.shown(row), before=clock.shown(row - 1)))
    return period, offsets(gaps // period)[1:] - 1
