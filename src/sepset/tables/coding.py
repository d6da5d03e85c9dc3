"""Where cells become codes. A cell is a state, a gap, or neither, which is an error."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import isnan
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes, Floats
from sepset.errors import DataError, InvalidArgument
from sepset.labels import GAPS_UNLESS_STATES, Labels, is_absent, loose_key, number_of
from sepset.model.bins import Bins
from sepset.model.continuous.normal import LARGEST
from sepset.model.evidence import state_kind
from sepset.tables.chunks import Chunk
from sepset.tables.columns import EncodedColumn
from sepset.tables.gaps import GapLabels
from sepset.tables.schema import Schema, Variable
from sepset.tables.sources.interface import Origin
from sepset.threads import for_each_column

Unknown = Literal["error", "missing"]
Missing = Iterable[object] | Mapping[Any, object] | str

NO_STATE = -2


class CellRules:
    """The options `unknown` and `missing`, which say what counts as a gap.

    Its methods apply the labels for all columns. `matched` and then `of` give one column's rules.
    """

    def __init__(self, unknown: Unknown, missing: Missing) -> None:
        if not (isinstance(unknown, str) and unknown in ("error", "missing")):
            raise InvalidArgument(f"unknown must be 'error' or 'missing', not {unknown!r}.")
        self.gaps = GapLabels.checked(missing)
        self.missing = Labels(self.gaps.everywhere)
        self.forgives = unknown == "missing"

    def matched(
        self,
        headings: Mapping[str, str | None],
        others: Iterable[str] = (),
        table: str | None = None,
    ) -> "CellRules":
        """Return the rules for one table, as in `GapLabels.matched`."""
        return self._with(self.gaps.matched(headings, others, table))

    def of(self, name: str) -> "CellRules":
        """Return the rules for the column of this variable."""
        own = self.gaps.of(name)
        return self._with(GapLabels([*self.gaps.everywhere, *own])) if own else self

    def unforgiving(self) -> "CellRules":
        rules = copy(self)
        rules.forgives = False
        return rules

    def _with(self, gaps: GapLabels) -> "CellRules":
        rules = copy(self)
        rules.gaps, rules.missing = gaps, Labels(gaps.everywhere)
        return rules

    def codes(self, states: Labels, bins: Bins | None, values: Sequence[object]) -> Codes:
        """Return each value's state, NONE for a gap, or NO_STATE."""
        if bins is None:
            return np.array([self._code_of(states, value) for value in values], np.int32)
        numbers = self.numbers(values)
        codes = np.searchsorted(bins.edges, numbers, side="right").astype(np.int32)
        for place in np.flatnonzero(np.isnan(numbers)).tolist():
            codes[place] = self._code_of(states, values[place])
        return codes

    def numbers(self, values: Sequence[object]) -> Floats:
        """Return each value as a number: NaN for what is none, or is one that means a gap."""
        if isinstance(values, np.ndarray):
            numbers = values.copy() if self.missing.position else values
        elif set(map(type, values)) <= {float, type(None)}:
            numbers = np.array(values, np.float64)
        else:
            numbers = np.fromiter(map(number_of, values), np.float64, len(values))
        for label in self.missing.position:
            numbers[numbers == number_of(label)] = np.nan
        return numbers

    def label(self, value: object) -> str | None:
        """Return a value as text, when its variable's states are not yet known; None for a gap."""
        text = unicodedata.normalize("NFC", str(value)).strip()
        is_listed = self.missing.position and self.missing.candidates(value)
        is_gap = is_listed or text in ("", "?") or (type(value) is not str and is_absent(value))
        return None if is_gap else text

    def state_label(self, value: object, only_numbers: bool) -> str | None:
        """Like `label`, but 1.0 means 1: an integer column with gaps arrives as floats."""
        if (text := self.label(value)) is None:
            return None
        is_float = text.endswith(".0") and (only_numbers or not isinstance(value, str))
        if is_float and text == "-0.0":  # it equals 0.0, so the first row would name them both
            return "0"
        return text[:-2] if is_float and text[:-2].lstrip("-").isdigit() else text

    def _code_of(self, states: Labels, value: object) -> int:
        if type(value) is str and value in states.position and not self.missing.position:
            return states.position[value]  # the usual case, of which a wide table has thousands
        if is_absent(value) or str(value) in self.missing.position:
            return NONE
        listed = self.missing.candidates(value)
        if (state := states.position.get(str(value))) is not None:
            # Listing "na" spares the state "Na", but listing 9.0 does not spare the state "9".
            is_gap = any(not (isnan(number_of(x)) or x in states.position) for x in listed)
            return NONE if is_gap else state
        if listed:
            return NONE
        if (state := states.find(value)) is not None:
            return state
        if isinstance(value, date) and (state := states.find(_same_day(value))) is not None:
            return state
        if states.candidates(value):
            return NO_STATE  # it is one of several states, so calling it a gap would lose it
        is_gap = self.forgives or loose_key(str(value)) in GAPS_UNLESS_STATES
        return NONE if is_gap else NO_STATE


def _same_day(value: date) -> str:
    """A date as its midnight, and a midnight as its date: pandas has one type for both."""
    text = str(value)
    return text.removesuffix(" 00:00:00") if " " in text else f"{text} 00:00:00"


def has_commas(variable: Variable) -> bool:
    """Whether a comma in this variable's column is part of a label, and no decimal mark."""
    return variable.bins is None and "," in "".join(variable.states)


@dataclass(frozen=True)
class ColumnCoder:
    """The rule from one column's values to its variable's codes.

    Declared states are matched as labels are everywhere. States that were found in the column
    itself are matched by the text that they were made from.
    """

    variable: Variable
    rules: CellRules
    is_declared: bool = True
    only_numbers: bool = False  # whether the states that were found are all numbers

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.variable.states)

    def by_value(self, values: Sequence[object]) -> Codes:
        if self.is_declared or self.variable.bins:
            return self.rules.codes(self.labels, self.variable.bins, values)
        found = (self.rules.state_label(value, self.only_numbers) for value in values)
        position = self.labels.position
        return np.array([NONE if s is None else position.get(s, NONE) for s in found], np.int32)

    def complaint(self, value: object) -> str:
        if self.is_declared:
            return self.labels.complaint(value, state_kind(self.variable.name, self.variable.bins))
        return _no_number(value)


@dataclass(frozen=True)
class Coder:
    """Turns encoded columns into a chunk of `schema`. It has a rule for each variable."""

    schema: Schema
    rules: CellRules
    columns: Sequence[ColumnCoder]

    @classmethod
    def declared(cls, schema: Schema, rules: CellRules) -> "Coder":
        return cls(schema, rules, [ColumnCoder(v, rules.of(v.name)) for v in schema.variables])

    def chunk(
        self,
        column_of: Callable[[str], EncodedColumn | None],
        n_rows: int,
        origin: Origin,
        n_threads: int = 1,
        new_labels: dict[str, list[object]] | None = None,
    ) -> Chunk:
        """Code the columns, or raise for the first row with a cell that means nothing.

        A variable with no column is all gaps. With `new_labels`, a label that is no state becomes a
        gap instead, and is entered there under its variable.
        """
        codes, faults = np.empty((len(self.columns), n_rows), np.int32), list[_Fault]()

        def code_column(index: int) -> None:
            coder, name = self.columns[index], self.schema.names[index]
            if (column := column_of(name)) is None:
                codes[index] = NONE
                return
            by_value = coder.by_value(column.values)
            if NO_STATE in by_value:
                is_bad = by_value == NO_STATE
                if new_labels is None:
                    faults.extend(_first_fault(column, is_bad, coder.complaint))
                elif used := np.flatnonzero(is_bad & (column.counts() > 0)).tolist():
                    new_labels[name] = [column.values[place] for place in used]
                by_value[is_bad] = NONE
            column.by_row(by_value, NONE, out=codes[index])

        for_each_column(code_column, codes.shape, n_threads)
        numbers: Any = None
        if self.schema.continuous:
            numbers = np.empty((len(self.schema.continuous), n_rows))

            def read_numbers(index: int) -> None:
                name = self.schema.continuous[index]
                numbers[index] = self._numbers(name, column_of(name), faults, new_labels)

            for_each_column(read_numbers, numbers.shape, n_threads)
        if faults:
            row, heading, complaint = min(faults)
            raise DataError(f"In {origin.row(row)}, column {heading!r}: {complaint}")
        return Chunk(self.schema, codes, numbers=numbers)

    def _numbers(
        self,
        name: str,
        column: EncodedColumn | None,
        faults: list["_Fault"],
        new_labels: dict[str, list[object]] | None,
    ) -> Floats | float:
        if column is None:
            return np.nan
        rules = self.rules.of(name)
        by_value = rules.numbers(column.values)
        is_bad = (by_value >= LARGEST) | (by_value <= -LARGEST)
        if not isinstance(column.values, np.ndarray):
            others = np.flatnonzero(np.isnan(by_value))
            words = [column.values[place] for place in others.tolist()]
            strays = others[rules.codes(Labels(()), None, words) == NO_STATE]
            if new_labels is None:
                is_bad[strays] = True
            elif len(strays) and (used := strays[column.counts()[strays] > 0].tolist()):
                new_labels[name] = [column.values[place] for place in used]
        faults.extend(_first_fault(column, is_bad, _no_number))
        is_by_row = isinstance(column.values, np.ndarray) and column.row_numbers is None
        return by_value if is_by_row else column.by_row(by_value, np.nan)


_Fault = tuple[int, str, str]  # a row, a column's heading, and what is wrong there


def _first_fault(
    column: EncodedColumn, is_bad: NDArray[np.bool_], complaint: Callable[[object], str]
) -> list[_Fault]:
    """Return the first row, if any, whose value `is_bad`."""
    if not (is_bad.any() and len(rows := np.flatnonzero(column.by_row(is_bad, False)))):
        return []
    advice = "To read it as a gap, list it under `missing`, or set `unknown` to 'missing'."
    value = column.values[column.places[rows[0]]]
    row = rows[0] if column.row_numbers is None else column.row_numbers[rows[0]]
    return [(int(row), column.heading, f"{complaint(value)} {advice}")]


def _no_number(value: object) -> str:
    is_huge = abs(number_of(value)) >= LARGEST
    return f"{str(value)!r} is no number{f' below {LARGEST:g}' if is_huge else ''}."
