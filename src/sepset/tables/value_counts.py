"""What a raw column holds, in a size that does not grow with its rows.

Value counts add up, and their sum does not depend on how the rows were split. Past MOST_VALUES
different numbers, the last bits of each are dropped until no more remain. Each group of numbers so
merged is represented by its least, so an edge or a median found among them was really seen.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from heapq import nsmallest

import numpy as np

from sepset.compiling import Floats
from sepset.tables.coding import CellRules
from sepset.tables.columns import EncodedColumn

MOST_VALUES = 2**16

_LEADING_ZERO = re.compile(r"\s*0\d")


@dataclass(frozen=True)
class ValueCounts:
    """The labels and numbers in a column, without its gaps.

    Each has an *amount*, a pair: the weight of its rows, and their number.
    """

    words: dict[str, tuple[float, float]]  # the labels that are no numbers, with their amounts
    has_more_words: bool
    numbers: Floats  # rising
    amounts: Floats  # 2 × numbers
    dropped_bits: int
    spellings: Sequence[object] | None  # the numbers as their cells have them, unless too many
    greatest: float
    are_whole: bool
    are_codes: bool  # whether any number is written with a leading zero, as 007 is
    categories: Sequence[object] | None  # if the column's type lists them

    @classmethod
    def of(cls, column: EncodedColumn, weights: Floats | None, rules: CellRules) -> "ValueCounts":
        counts, numbers = column.counts(), rules.numbers(column.values)
        amounts = np.stack([counts if weights is None else column.counts(weights), counts])
        is_number, words = (counts > 0) & ~np.isnan(numbers), dict[str, tuple[float, float]]()
        places = np.flatnonzero((counts > 0) & ~is_number)
        for place, amount in zip(places.tolist(), amounts[:, places].T.tolist(), strict=True):
            if (word := rules.label(column.values[place])) is not None:
                _add(words, word, amount)
        numbers = numbers[is_number]
        cells = [column.values[place] for place in np.flatnonzero(is_number).tolist()]
        found = cls(
            words,
            False,
            numbers,
            amounts[:, is_number],
            0,
            None,
            numbers.max(initial=-np.inf),
            bool((numbers == np.round(numbers)).all()),
            any(isinstance(cell, str) and _LEADING_ZERO.match(cell) for cell in cells),
            column.categories,
        )._condensed()
        return found if found.dropped_bits else replace(found, spellings=_distinct(cells))

    def __add__(self, other: "ValueCounts") -> "ValueCounts":
        words, spellings = dict(self.words), None
        for word, amount in other.words.items():
            _add(words, word, amount)
        if self.spellings is not None and other.spellings is not None:
            spellings = _distinct([*self.spellings, *other.spellings])
        return ValueCounts(
            words,
            self.has_more_words or other.has_more_words,
            np.concatenate([self.numbers, other.numbers]),
            np.hstack([self.amounts, other.amounts]),
            max(self.dropped_bits, other.dropped_bits),
            spellings,
            max(self.greatest, other.greatest),
            self.are_whole and other.are_whole,
            self.are_codes or other.are_codes,
            _united(self.categories, other.categories),
        )._condensed()

    def _condensed(self) -> "ValueCounts":
        found, dropped = self, self.dropped_bits
        if len(self.words) > MOST_VALUES:
            first_words = {word: self.words[word] for word in nsmallest(MOST_VALUES, self.words)}
            found = replace(found, words=first_words, has_more_words=True)
        if not len(self.numbers):
            return found
        order = np.argsort(self.numbers, kind="stable")
        numbers = self.numbers[order] + 0.0  # -0.0 becomes 0.0
        differences = numbers[1:].view(np.uint64) ^ numbers[:-1].view(np.uint64)
        while np.count_nonzero(differences >> dropped) >= MOST_VALUES:
            dropped += 1
        first = np.append(0, 1 + np.flatnonzero(differences >> dropped))
        amounts = np.add.reduceat(self.amounts[:, order], first, axis=1)
        return replace(found, numbers=numbers[first], amounts=amounts, dropped_bits=dropped)


def _distinct(cells: Iterable[object]) -> list[object] | None:
    """Each spelling once, unless they are too many. Equal decimals can differ in their zeros."""
    found = {(type(v), str(v) if isinstance(v, Decimal) else v): v for v in cells}
    return list(found.values()) if len(found) <= MOST_VALUES else None


def _united(a: Sequence[object] | None, b: Sequence[object] | None) -> Sequence[object] | None:
    """As pandas unites the categories of partitions."""
    return None if a is None or b is None else list(dict.fromkeys([*a, *b]))


def _add(words: dict[str, tuple[float, float]], word: str, amount: Sequence[float]) -> None:
    weight, count = words.get(word, (0.0, 0.0))
    words[word] = weight + amount[0], count + amount[1]
