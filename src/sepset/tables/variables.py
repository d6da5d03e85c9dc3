"""Finding a variable in a raw column: its states or bins, or the reason that it is none."""

import re
from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes
from sepset.errors import DataError, InvalidArgument, listing
from sepset.labels import Labels, number_of
from sepset.model.bins import Bins
from sepset.model.evidence import state_kind
from sepset.tables.binning import quantile_edges, with_medians
from sepset.tables.cells import CellReader
from sepset.tables.columns import Column
from sepset.tables.pieces import Origin
from sepset.tables.tallies import MOST_VALUES, Tally, label_of
from sepset.tables.text_cells import GAPS_UNLESS_STATES

Binning = int | Iterable[float] | Bins | None  # None keeps each number as a state

DEFAULT_BINS = 5
MOST_NUMBERS_AS_STATES = 12
MOST_STATES = 1000
_FEWEST_IDS, _MOST_LABELS_UNQUESTIONED, _MOST_STRAYS = 10, 20, 5
_FORMATTED = re.compile(r"[-+(]?[$€£¥]?\s?[-+]?\d[\d.,'\s]*[$€£¥%]?\)?")
_MANY_STATES = 60
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|no|nr|number|index|key)\.?$)|[a-z]I[dD]$")


class Variable(NamedTuple):
    name: str
    states: tuple[str, ...]
    bins: Bins | None = None


class Coder(NamedTuple):
    """Gives cells their codes. A variable that was found among labels has `only_numbers`."""

    variable: Variable
    reader: CellReader
    only_numbers: bool | None = None
    is_declared: bool = True

    def by_value(self, column: Column, origin: Origin) -> Codes:
        name, states, bins = self.variable
        labels = Labels(states)
        if self.only_numbers is not None:
            found = (_state_of(value, self.reader, self.only_numbers) for value in column.values)
            return np.array(
                [NONE if s is None else labels.position.get(s, NONE) for s in found], np.int32
            )
        codes = self.reader.codes(labels, bins, column.values)
        if self.is_declared:
            column.check(codes, origin, partial(labels.complaint, kind=state_kind(name, bins)))
        else:
            column.check(codes, origin, lambda value: f"{str(value)!r} is no number.")
        return codes


class RawColumn:
    """What a column holds, apart from its gaps. `remarks` gathers what its owner should hear.

    `n_rows` is the table's. Whole-number weights count as rows, and then it is their total.
    """

    def __init__(
        self,
        heading: str,
        tally: Tally,
        reader: CellReader,
        table: str,
        n_rows: float,
        weights_are_rows: bool = True,
    ) -> None:
        self._heading, self._tally, self._reader, self._table = heading, tally, reader, table
        self._words, self._distinct, self._n_rows = set(tally.words), tally.numbers, n_rows
        side = 0 if weights_are_rows else 1
        self._n_cells = tally.amounts[side].sum() + sum(a[side] for a in tally.words.values())
        # The labels that are neither numbers nor a usual way to write a gap.
        self._strays = {word for word in self._words if word.casefold() not in GAPS_UNLESS_STATES}
        self.remarks: list[tuple[str, str]] = []  # each a kind of doubt, and an instance

    @property
    def is_empty(self) -> bool:
        return not (self._words or len(self._distinct) or self._tally.categories)

    @property
    def has_many_numbers(self) -> bool:
        return (
            self._tally.categories is None
            and len(self._distinct) > MOST_NUMBERS_AS_STATES
            and len(self._strays) <= _MOST_STRAYS
        )

    def reason_to_leave_out(self) -> str | None:
        tally, n_cells = self._tally, self._n_cells
        n_labels, numbers = len(self._words) + len(self._distinct), self._distinct
        if not n_cells:
            return "every cell is a gap"
        all_differ = _FEWEST_IDS <= n_labels == n_cells
        if tally.categories is None and len(numbers) and not self._strays:
            span = tally.greatest - float(numbers[0]) if np.isfinite(numbers[0]) else np.inf
            if tally.dropped_bits:  # too many to tell whether all differ, but they could
                n_labels, all_differ = n_cells, n_cells <= span + 1
            is_id = span < 1.1 * n_labels or _ID_NAME.search(self._heading)
            if all_differ and is_id and tally.are_whole:
                return "it numbers the rows, like an ID"
        elif not self.has_many_numbers and (
            all_differ or n_labels > max(_MOST_LABELS_UNQUESTIONED, min(n_cells / 2, MOST_STATES))
        ):
            if example := self._formatted_number():
                return f"its numbers have separators or units, as in {example!r}; save them plain"
            if tally.has_more_words or tally.dropped_bits:
                return f"over {MOST_VALUES:,} different labels, like an ID"
            return f"{n_labels:,} different labels in {n_cells:,.0f} cells, like an ID"
        return None

    def as_labels(self, name: str) -> Coder:
        """States follow the categories, or are sorted."""
        tally, only_numbers = self._tally, not self._strays
        if tally.spellings is None or tally.has_more_words:
            raise DataError(
                f"In {self._table}, {name!r} has over {MOST_VALUES:,} different labels, too many "
                "to be states. Give it bins, or leave it out."
            )
        listed, spelled = (
            [s for value in values if (s := _state_of(value, self._reader, only_numbers))]
            for values in (tally.categories or (), tally.spellings)
        )
        found = sorted({*self._words, *spelled}, key=_numbers_first)
        states = Labels(dict.fromkeys([*listed, *found]))
        self._remark_on(states)
        if len(states.position) == 1 and self._n_cells < self._n_rows / 2:
            self.remarks.append(("lone", f"{listing(states.position)} in {name!r}"))
        return Coder(Variable(name, tuple(states.position)), self._reader, only_numbers)

    def as_bins(self, name: str, binning: Binning) -> Coder:
        assert binning is not None
        finite = np.isfinite(self._distinct)
        numbers, weights = self._distinct[finite], self._tally.amounts[0, finite]
        if self._strays and not len(numbers):
            raise DataError(f"In {self._table}, {name!r} holds no number, so it cannot have bins.")
        if isinstance(binning, int | Integral):
            if binning < 2:
                raise InvalidArgument(f"A number of bins must be at least 2, not {binning}.")
            binning = quantile_edges(numbers, weights, int(binning))
        bins = binning if isinstance(binning, Bins) else with_medians(binning, numbers, weights)
        if gaps := sorted(self._words - self._strays):
            self.remarks.append(("gaps", f"{listing(gaps)} in {name!r}"))
        return Coder(Variable(name, bins.labels, bins), self._reader, is_declared=False)

    def _formatted_number(self) -> str | None:
        """One of the labels, if they are many, and numbers such as 1,200 or $5 or 30%."""
        are_many = len(self._strays) + len(self._distinct) > MOST_NUMBERS_AS_STATES
        if are_many and self._strays and all(map(_FORMATTED.fullmatch, self._strays)):
            return min(self._strays)
        return None

    def _remark_on(self, states: Labels) -> None:
        heading = self._heading
        if gaps := sorted(self._words - self._strays):
            self.remarks.append(("states", f"{listing(gaps)} in {heading!r}"))
        if example := self._formatted_number():
            self.remarks.append(("formatted", f"{example!r} and others in {heading!r}"))
        elif len(states.position) > _MANY_STATES and self._strays and not self._tally.categories:
            self.remarks.append(("many", f"{len(states.position):,} in {heading!r}"))
        if len(states._by_loose_key) < len(states.position):
            alike = max(states._by_loose_key.values(), key=len)
            self.remarks.append(("alike", f"{listing(alike)} in {heading!r}"))


def _state_of(value: object, reader: CellReader, only_numbers: bool) -> str | None:
    """An integer column with gaps arrives as floats, and is saved as such: 1.0 then means 1."""
    if (text := label_of(value, reader)) is None:
        return None
    is_float = text.endswith(".0") and (only_numbers or not isinstance(value, str))
    return text[:-2] if is_float and text[:-2].lstrip("-").isdigit() else text


def _numbers_first(label: str) -> tuple[bool, float, str]:
    number = number_of(label)
    return (True, 0.0, label) if np.isnan(number) else (False, number, label)
