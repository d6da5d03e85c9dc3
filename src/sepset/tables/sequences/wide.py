"""Turning a table with a column for each time, such as bp_1 and bp_2, into long form."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sepset.compiling import NONE, Ints
from sepset.errors import DataError, InvalidArgument, listing, warn
from sepset.files import PathLike, is_same_file
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels
from sepset.tables.coding import CellRules
from sepset.tables.columns import column_reader
from sepset.tables.frames import Frame, PolarsFrame, check_new_names, wrap
from sepset.tables.frames.of_polars import concatenated
from sepset.tables.options import check_output
from sepset.tables.sources import TableLike, is_dask_frame, open_table
from sepset.tables.sources.interface import FrameSlice, Origin, Purpose, whole_frame
from sepset.tables.writing import write_table

_TIMED = re.compile(r"(.+?)(?:[_. ](-?\d{1,15})|-?(\d{1,15}))", re.DOTALL)

Waves = Mapping[str, Mapping[int, int]]  # each variable's column at each of its times


class _Plan(NamedTuple):
    """The output: the `counters`, and columns of the input that are repeated or stacked."""

    names: Sequence[str]
    counters: Mapping[str, Ints]
    repeated: Sequence[int]
    waves: Waves
    times: Sequence[int]

    def picks(self, variable: str, n_rows: int) -> Ints:
        """Return each new row's place in the variable's columns laid end to end, or NONE."""
        order = {time: place for place, time in enumerate(self.waves[variable])}
        wave = np.array([order.get(time, NONE) for time in self.times])
        return np.where(wave == NONE, NONE, wave * n_rows + np.arange(n_rows)[:, None]).ravel()


def long_form(
    data: TableLike,
    variables: Names | None = None,
    *,
    sequence: str | None = None,
    time: str = "time",
    output: PathLike | None = None,
    escape_formulas: bool = True,
) -> Any:
    """A table with a row for each time, from one with a column for each, also written to `output`.

    Columns such as `bp_1`, `bp1`, `bp.1` or `bp_2019` become one column `bp`, and their numbers a
    new one named by `time`. `variables` lists the stems to take, by default all that have several
    columns. The other columns are repeated, as static variables are. `sequence` names the column
    that tells the rows apart. Without it, a new column `sequence` numbers them from 0.

    >>> wide = {"id": ["ann", "bob"], "sex": ["f", "m"], "bp_1": [120, 135], "bp_2": [118, None]}
    >>> long_form(wide, sequence="id").rows()
    [('ann', 1, 'f', 120), ('ann', 2, 'f', 118), ('bob', 1, 'm', 135), ('bob', 2, 'm', None)]
    """
    check_output(output, escape_formulas)
    if not (isinstance(time, str) and time.strip()):
        raise InvalidArgument(f"time must be the name of a new column, not {time!r}.")
    if not (sequence is None or isinstance(sequence, str | int)):
        raise InvalidArgument(f"sequence must name a column, not {sequence!r}.")
    if is_same_file(path := getattr(data, "path", data), output):
        raise InvalidArgument(f"The output would replace the input, {path}. Name another file.")
    expected = Labels([] if sequence is None else [str(sequence)])
    source = open_table(data, Purpose(expected, row_by_row=True))
    wide = whole_frame(source)
    if (is_pandas := hasattr(wide.native, "iloc")) and any(wide.native.index.names):
        wide = wrap(wide.native.reset_index(allow_duplicates=True))
    plan = _plan(wide, source.label, variables, sequence, time)
    found = _in_pandas(wide.native, plan) if is_pandas else _in_polars(wide.for_writing(), plan)
    if output is not None:
        write_table(iter([wrap(found).for_writing()]), output, escape_formulas)
    if is_dask_frame(data):
        from dask.dataframe import from_pandas

        return from_pandas(found, npartitions=data.npartitions)
    return found if is_pandas or isinstance(wide, PolarsFrame) else found.to_arrow()


def _plan(
    wide: Frame, label: str, variables: Names | None, sequence: str | None, time: str
) -> _Plan:
    key = None if sequence is None else Labels(wide.names).index(sequence, "column")
    if key is not None:
        _check_distinct(wide, key, label)
    waves = _waves(wide.names, key, variables, label)
    times = sorted({time for own in waves.values() for time in own})
    stacked = {column for own in waves.values() for column in own.values()}
    repeated = [column for column in range(len(wide.names)) if column not in stacked]
    counters = {time: np.tile(np.array(times, np.int64), len(wide))}
    first = "sequence" if key is None else wide.names[key]
    if key is None:
        counters[first] = np.arange(len(wide)).repeat(len(times))
    names = [first, time, *(wide.names[column] for column in repeated if column != key), *waves]
    try:
        check_new_names((), names)
    except DataError as error:
        raise DataError(f"{error} Or choose with `variables`, `sequence` and `time`.") from None
    return _Plan(names, counters, repeated, waves, times)


def _check_distinct(wide: Frame, column: int, label: str) -> None:
    cells = column_reader(FrameSlice(wide, Origin(label)), [column])(column)
    rules = CellRules("error", ())
    keys = [*(rules.state_label(value, only_numbers=False) for value in cells.values), None]
    seen: set[str | None] = {None}
    for row, key in enumerate(map(keys.__getitem__, cells.places.tolist())):
        if key in seen:
            fault = (
                "the sequence has no name" if key is None else f"the sequence {key!r} comes again"
            )
            raise DataError(
                f"In {Origin(label).row(row)}: {fault}, and a wide table has one row for each. "
                "Leave `sequence` out to number the rows."
            )
        seen.add(key)


def _waves(names: Sequence[str], key: int | None, variables: Names | None, label: str) -> Waves:
    timed: dict[str, list[tuple[int, int]]] = {}
    for column, name in enumerate(names):
        if column != key and (found := _TIMED.fullmatch(name)) and not found[1].isdecimal():
            timed.setdefault(found[1], []).append((int(found[2] or found[3]), column))
    stems = [stem for stem, own in timed.items() if len(own) > 1]
    if variables is not None and timed:
        known, labels = list(timed), Labels(timed)
        stems = [
            known[labels.index(name, "stem of numbered columns")] for name in each_of(variables)
        ]
    if not stems:
        raise DataError(
            f"There are no columns such as bp_1 and bp_2 to stack in {label}, which has "
            f"{listing(names)}. Each needs a variable's name and then a whole number."
        )
    waves: dict[str, dict[int, int]] = {stem: {} for stem in stems}
    for stem, own in waves.items():
        for time, column in sorted(timed[stem]):
            if own.setdefault(time, column) != column:
                raise DataError(
                    f"In {label}, {names[own[time]]!r} and {names[column]!r} are both {stem!r} at "
                    f"the time {time}. Rename or remove one."
                )
    longest = max(waves, key=lambda stem: len(waves[stem]))
    apart = [stem for stem, own in waves.items() if own.keys().isdisjoint(waves[longest])]
    if apart and variables is None:
        warn(
            f"The columns of {listing(apart)} share no time with those of {longest!r}. If some "
            "numbers are no times, list the stems to stack under `variables`."
        )
    return waves


def _in_polars(wide: pl.DataFrame, plan: _Plan) -> pl.DataFrame:
    rows = np.arange(len(wide)).repeat(len(plan.times))
    columns = {name: pl.Series(numbers) for name, numbers in plan.counters.items()}
    columns |= {wide.columns[c]: wide.to_series(c).gather(rows) for c in plan.repeated}
    for variable, own in plan.waves.items():
        parts = [wide.to_series(column).alias(variable) for column in own.values()]
        # A wave with no values has whatever type its reader guessed.
        parts = [
            part if part.count() else pl.Series(variable, [None] * len(part)) for part in parts
        ]
        try:
            stacked = concatenated([part.to_frame().lazy() for part in parts]).collect().to_series()
        except pl.exceptions.PolarsError:
            raise DataError(
                f"The columns of {variable!r} have types that do not mix: "
                f"{listing(dict.fromkeys(str(part.dtype) for part in parts))}. Give them one."
            ) from None
        columns[variable] = stacked.gather(
            pl.Series(plan.picks(variable, len(wide))).replace(NONE, None)
        )
    return pl.DataFrame({name: columns[name] for name in plan.names})


def _in_pandas(wide: Any, plan: _Plan) -> Any:
    import pandas as pd

    rows, names = np.arange(len(wide)).repeat(len(plan.times)), wrap(wide).names
    columns: dict[str, Any] = {names[c]: wide.iloc[:, c].array.take(rows) for c in plan.repeated}
    columns |= plan.counters
    for variable, own in plan.waves.items():
        parts = [wide.iloc[:, column] for column in own.values()]
        if all(isinstance(part.dtype, pd.CategoricalDtype) for part in parts):
            every = [*dict.fromkeys(each for part in parts for each in part.cat.categories)]
            parts = [part.cat.set_categories(every) for part in parts]
        stacked = pd.concat(parts, ignore_index=True)
        columns[variable] = stacked.reindex(plan.picks(variable, len(wide))).array
    return pd.DataFrame({name: columns[name] for name in plan.names})
