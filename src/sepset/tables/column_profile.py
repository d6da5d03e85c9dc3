"""Finding a variable in a raw column: its states or bins, or the reason that it is none."""

import re
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from sepset.errors import DataError, InvalidArgument, TooLarge, counted, listing, warn
from sepset.labels import GAPS_UNLESS_STATES, Labels, number_of
from sepset.model.bins import Bins
from sepset.tables.binning import (
    CANDIDATE_BINS,
    DEFAULT_BINS,
    Binning,
    EqualWidthBins,
    TargetBins,
    even_edges,
    quantile_edges,
    with_medians,
)
from sepset.tables.coding import CellRules, ColumnCoder
from sepset.tables.schema import Variable
from sepset.tables.value_counts import MOST_VALUES, ValueCounts

MOST_NUMBERS_AS_STATES = 12
MOST_STATES = 1000
_FEWEST_IDS, _MOST_LABELS_UNQUESTIONED, _MOST_STRAYS = 10, 20, 5
_FORMATTED = re.compile(r"[-+(]?[$€£¥]?\s?[-+]?\d[\d.,'\s]*[$€£¥%]?\)?")
_MANY_STATES = 60
# How statistics packages, databases and people mark a gap, beyond GAPS_UNLESS_STATES.
_GAP_MARK = re.compile(
    r"[.*_?\-–—…]+|\.[a-z]|n\. ?[ad]\.?|n/[ad]\.?|na[.t]|\\n|#null!|[(<]?missing[)>]?|\(null\)"
)
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|no|nr|number|index|key)\.?$)|[a-z]I[dD]$")
_REMARKS = {
    "states": "Read as a state, though it may mean a gap: {}. If it does, list it under `missing`.",
    "gaps": "Read as a gap among numbers: {}. Listing it under `missing` says so.",
    "formatted": "Read as labels what may be numbers: {}. Save them as plain numbers to get bins.",
    "many": "Made a state of each label: {}. Group them, or confirm them under `states`.",
    "lone": "Read as a constant, with gaps: {}. If an empty cell means no, write that in it.",
    "fine": "Gave nearly every number a bin of its own, as `bins` asks for so many: {}.",
    "alike": "Kept apart labels that differ only in letter case or spelling: {}.",
}


class ColumnProfile:
    """A raw column's value counts, and what they suggest. `remarks` gathers doubts to warn of.

    `n_rows` is the table's. Whole-number weights count as rows, and then it is their total.
    """

    def __init__(
        self,
        heading: str,
        counts: ValueCounts,
        rules: CellRules,
        table: str,
        n_rows: float,
        weights_are_rows: bool = True,
    ) -> None:
        self._heading, self._counts, self._rules, self._table = heading, counts, rules, table
        self._words, self._distinct, self._n_rows = set(counts.words), counts.numbers, n_rows
        side = 0 if weights_are_rows else 1
        self._n_cells = counts.amounts[side].sum() + sum(a[side] for a in counts.words.values())
        # The labels that are neither numbers nor a usual way to write a gap.
        self._strays = {word for word in self._words if word.casefold() not in GAPS_UNLESS_STATES}
        self._has_labels = bool(self._strays) or counts.are_codes
        self.remarks: list[tuple[str, str]] = []  # each a kind of doubt, and an instance

    @property
    def is_empty(self) -> bool:
        return not (self._words or len(self._distinct) or self._counts.categories)

    @property
    def has_many_numbers(self) -> bool:
        return (
            self._counts.categories is None
            and not self._counts.are_codes
            and len(self._distinct) > MOST_NUMBERS_AS_STATES
            and len(self._strays) <= _MOST_STRAYS
        )

    def reason_to_leave_out(self) -> str | None:
        counts, n_cells = self._counts, self._n_cells
        n_labels, numbers = len(self._words) + len(self._distinct), self._distinct
        if not n_cells:
            return "every cell is a gap"
        all_differ = _FEWEST_IDS <= n_labels == n_cells
        if counts.categories is None and len(numbers) and not self._has_labels:
            span = counts.greatest - float(numbers[0]) if np.isfinite(numbers[0]) else np.inf
            if counts.dropped_bits:  # too many to tell whether all differ, but they could
                n_labels, all_differ = n_cells, n_cells <= span + 1
            is_id = span < 1.1 * n_labels or _ID_NAME.search(self._heading)
            if all_differ and is_id and counts.are_whole:
                return "it numbers the rows, like an ID"
        elif not self.has_many_numbers and (
            all_differ or n_labels > max(_MOST_LABELS_UNQUESTIONED, min(n_cells / 2, MOST_STATES))
        ):
            if example := self._formatted_number():
                return (
                    f"its numbers have separators or units, as in {example!r}; save them plain, "
                    "or name the decimal mark with read_table(decimal=...)"
                )
            if counts.are_codes and not self._strays:
                return "leading zeros mark its numbers as labels, which are many, like an ID"
            if counts.has_more_words or counts.dropped_bits:
                return f"over {MOST_VALUES:,} different labels, like an ID"
            return f"{n_labels:,} different labels in {n_cells:,.0f} cells, like an ID"
        return None

    def as_labels(self, name: str) -> ColumnCoder:
        """States follow the categories, or are sorted."""
        counts, only_numbers = self._counts, not self._has_labels
        if counts.spellings is None or counts.has_more_words:
            raise DataError(
                f"In {self._table}, {name!r} has over {MOST_VALUES:,} different labels, too many "
                "to be states. Give it bins, or leave it out."
            )
        listed, spelled = (
            [s for value in values if (s := self._rules.state_label(value, only_numbers))]
            for values in (counts.categories or (), counts.spellings)
        )
        found = sorted({*self._words, *spelled}, key=_numbers_first)
        states = Labels(dict.fromkeys([*listed, *found]))
        self._remark_on(states)
        if len(states.position) == 1 and self._n_cells < self._n_rows / 2:
            self.remarks.append(("lone", f"{listing(states.position)} in {name!r}"))
        return ColumnCoder(Variable(name, tuple(states.position)), self._rules, False, only_numbers)

    def as_bins(self, name: str, binning: Binning) -> ColumnCoder:
        """Return the coder that bins the column.

        For a target these are the fine bins, among whose edges it is yet to choose.
        """
        assert binning is not None
        finite = np.isfinite(self._distinct)
        numbers, weights = self._distinct[finite], self._counts.amounts[0, finite]
        if self._strays and not len(numbers):
            raise DataError(f"In {self._table}, {name!r} holds no number, so it cannot have bins.")
        if isinstance(binning, TargetBins):
            binning = quantile_edges(numbers, weights, CANDIDATE_BINS)
        elif isinstance(binning, EqualWidthBins):
            most = self._counts.greatest if finite[-1:].all() else numbers.max(initial=-np.inf)
            binning = even_edges(numbers[0], most, binning.count) if len(numbers) else []
        elif isinstance(binning, int | Integral):
            if binning < 2:
                raise InvalidArgument(f"A number of bins must be at least 2, not {binning}.")
            if int(binning) > MOST_VALUES:
                if len(numbers) > MOST_STATES:
                    raise TooLarge(
                        f"So many bins would make a state of each of the {len(numbers):,} numbers "
                        f"in {name!r}. Ask for fewer, such as {DEFAULT_BINS}."
                    )
                self.remarks.append(("fine", f"{len(numbers):,} in {name!r}"))
            binning = quantile_edges(numbers, weights, min(int(binning), 2**62))
        bins = binning if isinstance(binning, Bins) else with_medians(binning, numbers, weights)
        self._remark_on_gaps(name)
        return ColumnCoder(Variable(name, bins.labels, bins), self._rules, is_declared=False)

    def as_numbers(self, name: str) -> ValueCounts:
        self._remark_on_gaps(name)
        return self._counts

    def _remark_on_gaps(self, name: str) -> None:
        if gaps := sorted(self._words - self._strays):
            self.remarks.append(("gaps", f"{listing(gaps)} in {name!r}"))

    def _formatted_number(self) -> str | None:
        """One of the labels, if they are many, and numbers such as 1,200 or $5 or 30%."""
        are_many = len(self._strays) + len(self._distinct) > MOST_NUMBERS_AS_STATES
        if are_many and self._strays and all(map(_FORMATTED.fullmatch, self._strays)):
            return min(self._strays)
        return None

    def _remark_on(self, states: Labels) -> None:
        heading = self._heading
        if gaps := sorted((self._words - self._strays) | _gap_marks(self._strays)):
            self.remarks.append(("states", f"{listing(gaps)} in {heading!r}"))
        if example := self._formatted_number():
            self.remarks.append(("formatted", f"{example!r} and others in {heading!r}"))
        elif (
            len(states.position) > _MANY_STATES and self._has_labels and not self._counts.categories
        ):
            self.remarks.append(("many", f"{len(states.position):,} in {heading!r}"))
        if len(states._by_loose_key) < len(states.position):
            alike = max(states._by_loose_key.values(), key=len)
            self.remarks.append(("alike", f"{listing(alike)} in {heading!r}"))


def _gap_marks(words: set[str]) -> set[str]:
    """Return those that look like a gap. Minus beside plus, or a row of stars, is a scale."""
    marks = {word for word in words if _GAP_MARK.fullmatch(word.casefold())}
    if any(set(word) == {"+"} for word in words):
        marks = {mark for mark in marks if mark.strip("-–")}
    stars = {mark for mark in marks if set(mark) == {"*"}}
    return marks - stars if len(stars) > 1 else marks


def _numbers_first(label: str) -> tuple[bool, float, str]:
    number = number_of(label)
    return (True, 0.0, label) if np.isnan(number) else (False, number, label)


def warn_of_remarks(remarks: Sequence[tuple[str, str]]) -> None:
    for kind, sentence in _REMARKS.items():
        if found := [instance for each, instance in remarks if each == kind]:
            warn(sentence.format(first_columns(found)))


def first_columns(found: Sequence[str]) -> str:
    """Join what was found in the first few columns, and count the rest."""
    shown = "; ".join(found[:5])
    return shown if len(found) <= 5 else f"{shown}; and in {counted(len(found) - 5, 'more column')}"
