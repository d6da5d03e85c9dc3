"""The classifier's stratified folds, in which a weight counts as so many rows.

Equal rows are merged, and a row's weight may be shared among folds. The public `cross_validate`
must give each row one fold, and so has its own way, in `validation/folds.py`.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sepset.compiling import Codes, Floats, Ints
from sepset.context import Context
from sepset.tables.chunks import Chunk
from sepset.tables.distinct import canonical_rows

N_FOLDS = 5  # where the classifier chooses by itself

_MOST_UNITS = 10**6
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 400, 2000  # distinct rows that are enough
_HELD_OUT_CELLS = 250_000  # between those: rows × columns × classes


class Rows(NamedTuple):
    """Some of a table's rows, with weights of their own."""

    places: Ints
    weights: Floats | None

    def of(self, data: Chunk) -> Chunk:
        numbers = None if data.numbers is None else data.numbers.take(self.places, axis=1)
        return Chunk(data.schema, data.codes.take(self.places, axis=1), self.weights, numbers)


class Fold(NamedTuple):
    """The rows to learn from, and those to judge by."""

    train: Rows
    test: Rows


def with_ranks(codes: Codes, numbers: Collection[Floats]) -> Codes:
    """Return the codes, and below them each column of numbers as its ranks."""
    ranks = [np.unique(own, return_inverse=True)[1] for own in numbers]
    return np.vstack([codes, *ranks], dtype=np.int32) if ranks else codes


def keys_of(data: Chunk) -> Codes:
    """Return lines of codes that tell unlike rows apart."""
    return with_ranks(data.codes, () if data.numbers is None else data.numbers)


def distinct(keys: Codes, weights: Floats | None) -> tuple[Rows, Ints]:
    """Return equal rows as one, in an order of their own, and each row's place among those."""
    first, place = canonical_rows(keys)
    return Rows(first, np.bincount(place, weights).astype(np.float64)), place


def folds(keys: Codes, data: Chunk, target: int, n_folds: int, context: Context) -> Iterator[Fold]:
    """A row of weight 3 is dealt out as three rows would be, and the rows' order does not count."""
    (first, weights), _ = distinct(keys, data.weights)
    assert weights is not None
    n_units = np.maximum(1, np.round(weights * min(1, _MOST_UNITS / weights.sum()))).astype(int)
    row = context.generator().permutation(np.arange(len(first)).repeat(n_units))
    row = row[np.argsort(data.codes[target, first][row], kind="stable")]
    for fold in range(min(n_folds, len(row)) if len(row) > 1 else 0):
        held = np.bincount(row[fold::n_folds], minlength=len(first))
        yield Fold(*(
            Rows(first[units > 0], (weights / n_units * units)[units > 0])
            for units in (n_units - held, held)
        ))  # fmt: skip


def enough(every: Iterable[Fold], data: Chunk, target: int) -> list[Fold]:
    """Return the first folds, until they hold out so many rows that more are not worth the work."""
    cost = len(data.schema.nodes) * data.sizes[target]
    found, wanted = [], np.clip(_HELD_OUT_CELLS // cost, _FEWEST_HELD_OUT, _MOST_HELD_OUT)
    for fold in every:
        found.append(fold)
        if sum(len(each.test.places) for each in found) >= wanted:
            break
    return found
