"""A table as bit sets: for each state of each variable, one bit a row."""

from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place, inner
from sepset.compiling.vectors import LANES
from sepset.learning.parameters.counts import merged_weights
from sepset.tables.grouping import distinct_rows
from sepset.tables.training import Training

_WORD = 64


class Bits(NamedTuple):
    """`planes` is `[state, word]`, for splitting rows into cells.

    `blocks` is `[block, word, lane]`, for counting LANES *columns* at once. Column 0 holds every
    row. Then come, for each variable, its gaps if it has any, and all its states but the last.

    Rows start out as *groups*: a mask within one word, for rows of one weight.
    """

    sizes: Ints  # by variable
    has_gaps: Ints
    first_plane: Ints
    first_column: Ints  # with one more at the end
    planes: Ints
    blocks: Ints
    totals: Floats  # by column
    n_words: int
    word: Ints  # by group
    mask: Ints
    weight: Floats


def as_bits(data: Training) -> Bits:
    codes, place = distinct_rows(data.codes)
    weights = merged_weights(data.weights, place, data.codes.shape[1])
    order = np.argsort(weights, kind="stable")
    weights = weights[order]
    sizes, has_gaps = data.sizes, (codes.min(axis=1) == NONE).astype(np.int64)
    first_plane = np.cumsum([0, *sizes])
    first_column = np.cumsum([1, *(sizes - 1 + has_gaps)])
    n_words, width = -(-len(weights) // _WORD), -(-first_column[-1] // LANES) * LANES
    planes, blocks = (np.zeros(n * n_words, np.int64) for n in (first_plane[-1], width))
    rows = np.arange(len(weights))
    begin = np.flatnonzero((rows % _WORD == 0) | (weights != np.roll(weights, 1)))
    masks = np.bitwise_or.reduceat(np.int64(1) << rows % _WORD, begin)
    bits = Bits(
        sizes, has_gaps, first_plane, first_column, planes, blocks, np.zeros(width), n_words,
        begin // _WORD, masks, weights[begin],
    )  # fmt: skip
    _fill.compiled(bits, codes.reshape(-1), order, weights, np.empty(sizes.max() + 1))
    return bits


@from_python
@in_place
def _fill(bits: Bits, codes: Codes, order: Ints, weights: Floats, totals: Floats) -> None:
    for weight in weights:
        bits.totals[0] += weight
    for word in range(bits.n_words):
        bits.blocks[word * LANES] = ~0
    for v in range(len(bits.sizes)):
        column, planes = codes[v * len(order) :], bits.planes[bits.first_plane[v] * bits.n_words :]
        first_state = bits.first_column[v] + bits.has_gaps[v]
        for state in range(len(totals)):
            totals[state] = 0.0
        for row in range(len(order)):
            state, word, bit = column[order[row]], row >> 6, 1 << (row & 63)
            totals[1 + state] += weights[row]
            if state == NONE:
                bits.blocks[_address(bits, first_state + NONE, word)] |= bit
            else:
                planes[state * bits.n_words + word] |= bit
        for state in range(-bits.has_gaps[v], bits.sizes[v] - 1):
            bits.totals[first_state + state] = totals[1 + state]
            for word in range(0 if state == NONE else bits.n_words):
                at = _address(bits, first_state + state, word)
                bits.blocks[at] = planes[state * bits.n_words + word]


@inner
def _address(bits: Bits, column: int, word: int) -> int:
    return (column // LANES * bits.n_words + word) * LANES + column % LANES
