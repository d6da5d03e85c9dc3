"""Finding a variable in a raw column: its states or bins, or the reason that it is none."""

import re
import unicodedata
from collections.abc import Iterable
from numbers import Integral
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats
from sepset.errors import DataError, InvalidArgument, listing
from sepset.labels import Labels, is_absent, number_of
from sepset.model.bins import Bins
from sepset.tables.binning import quantile_edges, with_medians
from sepset.tables.cells import CellReader
from sepset.tables.columns import Column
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


class RawColumn:
    """What a column holds, apart from its gaps. `remarks` gathers what its owner should hear."""

    def __init__(
        self, column: Column, weights: Floats | None, reader: CellReader, table: str
    ) -> None:
        self._column, self._reader, self._table = column, reader, table
        self._weights, self._numbers = column.tallies(weights), reader.numbers(column.values)
        are_rows = weights is None or not np.mod(weights, 1).any()
        self._counts = self._weights if are_rows else column.tallies(None)
        self._n_rows = weights.sum() if are_rows and weights is not None else len(column.places)
        self._is_number = (self._counts > 0) & ~np.isnan(self._numbers)
        self._texts: dict[int, str] = {}  # by place among the values
        for place in np.flatnonzero((self._counts > 0) & ~self._is_number).tolist():
            if (text := self._label(column.values[place])) is not None:
                self._texts[place] = text
        self._words = set(self._texts.values())
        # The labels that are neither numbers nor a usual way to write a gap.
        self._strays = {word for word in self._words if word.casefold() not in GAPS_UNLESS_STATES}
        found = self._numbers[self._is_number]
        self._distinct = np.unique(found) if len(found) else found
        self.remarks: list[tuple[str, str]] = []  # each a kind of doubt, and an instance

    @property
    def is_empty(self) -> bool:
        return not (self._words or len(self._distinct) or self._column.categories)

    @property
    def has_many_numbers(self) -> bool:
        return (
            self._column.categories is None
            and len(self._distinct) > MOST_NUMBERS_AS_STATES
            and len(self._strays) <= _MOST_STRAYS
        )

    def reason_to_leave_out(self) -> str | None:
        n_cells = self._counts[self._is_number].sum() + self._counts[[*self._texts]].sum()
        n_labels, numbers = len(self._words) + len(self._distinct), self._distinct
        if not n_cells:
            return "every cell is a gap"
        all_differ = _FEWEST_IDS <= n_labels == n_cells
        if self._column.categories is None and len(numbers) and not self._strays:
            is_count = numbers[-1] - numbers[0] < 1.1 * len(numbers)
            is_id = is_count or _ID_NAME.search(self._column.heading)
            if all_differ and is_id and (numbers == np.round(numbers)).all():
                return "it numbers the rows, like an ID"
        elif not self.has_many_numbers and (
            all_differ or n_labels > max(_MOST_LABELS_UNQUESTIONED, min(n_cells / 2, MOST_STATES))
        ):
            if example := self._formatted_number():
                return f"its numbers have separators or units, as in {example!r}; save them plain"
            return f"{n_labels:,} different labels in {n_cells:,.0f} cells, like an ID"
        return None

    def as_labels(self, name: str) -> tuple[Variable, Codes]:
        """The variable, and each value's code. States follow the categories, or are sorted."""
        values, labels = self._column.values, dict(self._texts)
        only_numbers = not self._strays
        for place in np.flatnonzero(self._is_number).tolist():
            labels[place] = _plain(str(values[place]).strip(), values[place], only_numbers)
        listed = [
            _plain(text, value, only_numbers)
            for value in self._column.categories or ()
            if (text := self._label(value)) is not None
        ]
        found = sorted(set(labels.values()), key=_numbers_first)
        states = Labels(dict.fromkeys([*listed, *found]))
        self._remark_on(states)
        if len(states.position) == 1 and self._counts[[*labels]].sum() < self._n_rows / 2:
            self.remarks.append(("lone", f"{listing(states.position)} in {name!r}"))
        codes = np.full(len(values), NONE, np.int32)
        codes[[*labels]] = [states.position[label] for label in labels.values()]
        return Variable(name, tuple(states.position)), codes

    def as_bins(self, name: str, binning: Binning) -> tuple[Variable, Codes]:
        assert binning is not None
        finite = self._is_number & np.isfinite(self._numbers)
        numbers, place = np.unique(self._numbers[finite], return_inverse=True)
        weights = np.bincount(place, self._weights[finite]).astype(np.float64)
        if self._strays and not len(numbers):
            raise DataError(f"In {self._table}, {name!r} holds no number, so it cannot have bins.")
        if isinstance(binning, int | Integral):
            if binning < 2:
                raise InvalidArgument(f"A number of bins must be at least 2, not {binning}.")
            binning = quantile_edges(numbers, weights, int(binning))
        bins = binning if isinstance(binning, Bins) else with_medians(binning, numbers, weights)
        codes = self._reader.codes(Labels(bins.labels), bins, self._column.values)
        self._column.check(codes, self._table, lambda v: f"{str(v)!r} is no number.")
        if gaps := sorted(self._words - self._strays):
            self.remarks.append(("gaps", f"{listing(gaps)} in {name!r}"))
        return Variable(name, bins.labels, bins), codes

    def _label(self, value: object) -> str | None:
        if isinstance(value, list | dict | set | np.ndarray):
            raise DataError(
                f"In {self._table}, the cells of column {self._column.heading!r} are no labels."
            )
        text = unicodedata.normalize("NFC", str(value)).strip()
        is_gap = is_absent(value) or text in ("", "?") or self._reader.missing.candidates(value)
        return None if is_gap else text

    def _formatted_number(self) -> str | None:
        """One of the labels, if they are many, and numbers such as 1,200 or $5 or 30%."""
        are_many = len(self._strays) + len(self._distinct) > MOST_NUMBERS_AS_STATES
        if are_many and self._strays and all(map(_FORMATTED.fullmatch, self._strays)):
            return min(self._strays)
        return None

    def _remark_on(self, states: Labels) -> None:
        heading = self._column.heading
        if gaps := sorted(self._words - self._strays):
            self.remarks.append(("states", f"{listing(gaps)} in {heading!r}"))
        if example := self._formatted_number():
            self.remarks.append(("formatted", f"{example!r} and others in {heading!r}"))
        elif len(states.position) > _MANY_STATES and self._strays and not self._column.categories:
            self.remarks.append(("many", f"{len(states.position):,} in {heading!r}"))
        if len(states._by_loose_key) < len(states.position):
            alike = max(states._by_loose_key.values(), key=len)
            self.remarks.append(("alike", f"{listing(alike)} in {heading!r}"))


def _plain(text: str, value: object, only_numbers: bool) -> str:
    """An integer column with gaps arrives as floats, and is saved as such: 1.0 then means 1."""
    is_float = text.endswith(".0") and (only_numbers or not isinstance(value, str))
    return text[:-2] if is_float and text[:-2].lstrip("-").isdigit() else text


def _numbers_first(label: str) -> tuple[bool, float, str]:
    number = number_of(label)
    return (True, 0.0, label) if np.isnan(number) else (False, number, label)
