"""A table as bit sets: for each state of each variable, one bit a row."""

from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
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
    if weights.min() < weights.max():
        order = np.argsort(weights, kind="stable")
        codes, weights = codes.take(order, axis=1), weights[order]
    sizes, has_gaps = data.sizes, (codes.min(axis=1) == NONE).astype(np.int64)
    first_plane = np.cumsum([0, *sizes])
    first_column = np.cumsum([1, *(sizes - 1 + has_gaps)])
    n_words, width = -(-len(weights) // _WORD), -(-first_column[-1] // LANES) * LANES
    planes, columns = (np.zeros((n, 8 * n_words), np.uint8) for n in (first_plane[-1], width))
    totals, n_bytes = np.zeros(width), -(-len(weights) // 8)
    columns[0], totals[0] = 255, weights.sum()
    for v, size in enumerate(sizes.tolist()):
        is_state = codes[v] == np.arange(NONE, size, dtype=np.int32)[:, None]
        packed = np.packbits(is_state, axis=1, bitorder="little")
        kept, own = slice(1 - has_gaps[v], size), slice(first_column[v], first_column[v + 1])
        planes[first_plane[v] : first_plane[v + 1], :n_bytes] = packed[1:]
        columns[own, :n_bytes] = packed[kept]
        totals[own] = np.bincount(codes[v] - NONE, weights, size + 1)[kept]
    blocks = columns.view("<i8").reshape(-1, LANES, n_words).transpose(0, 2, 1)
    rows = np.arange(len(weights))
    begin = np.flatnonzero((rows % _WORD == 0) | (weights != np.roll(weights, 1)))
    masks = np.bitwise_or.reduceat(np.int64(1) << rows % _WORD, begin)
    return Bits(
        sizes, has_gaps, first_plane, first_column, planes.view("<i8").ravel(), blocks.flatten(),
        totals, n_words, begin // _WORD, masks, weights[begin],
    )  # fmt: skip
