"""What a cell means, once its variable's states are known: a state, a gap, or neither."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from sepset.compiling import NONE, Codes, Floats
from sepset.errors import DataError, InvalidArgument
from sepset.labels import Labels, is_absent, loose_key, number_of
from sepset.model.bins import Bins
from sepset.tables.pieces import Origin
from sepset.tables.text_cells import GAPS_UNLESS_STATES

Unknown = Literal["error", "missing"]
Missing = Iterable[object] | str

NO_STATE = -2


class CellReader:
    """The options `unknown` and `missing`."""

    def __init__(self, unknown: Unknown, missing: Missing) -> None:
        if unknown not in ("error", "missing"):
            raise InvalidArgument(f"unknown must be 'error' or 'missing', not {unknown!r}.")
        listed = isinstance(missing, Iterable) and not isinstance(missing, str)
        self.missing = Labels(map(str, missing if listed else [missing]))
        self.forgives = unknown == "missing"

    def codes(self, states: Labels, bins: Bins | None, values: Sequence[object]) -> Codes:
        """Each value's state, NONE for a gap, or NO_STATE."""
        if bins is None:
            return np.array([self._code_of(states, value) for value in values], np.int32)
        numbers = self.numbers(values)
        codes = np.searchsorted(bins.edges, numbers, side="right").astype(np.int32)
        for place in np.flatnonzero(np.isnan(numbers)).tolist():
            codes[place] = self._code_of(states, values[place])
        return codes

    def numbers(self, values: Sequence[object]) -> Floats:
        """NaN for what is no number, or is one that means a gap."""
        numbers = np.fromiter(map(number_of, values), np.float64, len(values))
        for label in self.missing.position:
            numbers[numbers == number_of(label)] = np.nan
        return numbers

    def _code_of(self, states: Labels, value: object) -> int:
        if is_absent(value) or str(value) in self.missing.position:
            return NONE
        if (state := states.position.get(str(value))) is not None:
            return state
        if self.missing.candidates(value):
            return NONE
        if (state := states.find(value)) is not None:
            return state
        if states.candidates(value):
            return NO_STATE  # it is one of several states, so calling it a gap would lose it
        is_gap = self.forgives or loose_key(str(value)) in GAPS_UNLESS_STATES
        return NONE if is_gap else NO_STATE


def has_commas(states: Sequence[str], bins: Bins | None) -> bool:
    """Whether a comma in this variable's column is part of a label, and no decimal mark."""
    return bins is None and "," in "".join(states)


def bad_cell(origin: Origin, row: int, heading: str, complaint: str) -> DataError:
    return DataError(
        f"In {origin.row(row)}, column {heading!r}: {complaint} "
        "To read it as a gap, list it under `missing`, or set `unknown` to 'missing'."
    )
