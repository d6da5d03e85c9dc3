"""A table as bit sets: for each state of each variable, one bit a row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place, inner
from sepset.compiling.vectors import LANES
from sepset.tables.chunks import Chunk

_WORD = 64  # bits
_LINE = 64  # bytes


class BitSets(NamedTuple):
    """A table's rows as bits, in two layouts.

    `planes` is `[state, word]`, for splitting rows into cells. `blocks` is `[block, word, lane]`,
    for counting LANES *columns* at once. Column 0 holds every row. Then come, for each variable,
    its gaps if it has any, and all its states but the last.

    Rows start out as *groups*: a mask within one word, for rows of one weight. The
    lightest come first.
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
    n_lightest: int  # the groups that weigh as little as the first


def as_bits(has_gaps: NDArray[np.bool_], chunk: Chunk) -> BitSets:
    """`has_gaps` is that of the whole table, so that all its chunks have the same columns."""
    distinct = chunk.distinct()
    order = _alike_together(distinct)
    order = order[np.argsort(distinct.row_weights[order], kind="stable")]
    weights, empty = distinct.row_weights[order], without_rows(chunk.sizes, has_gaps)
    n_words = -(-len(weights) // _WORD)
    planes, blocks = (_words(n * n_words) for n in (empty.first_plane[-1], len(empty.totals)))
    rows = np.arange(len(weights))
    begin = np.flatnonzero((rows % _WORD == 0) | (weights != np.roll(weights, 1)))
    masks = np.bitwise_or.reduceat(np.int64(1) << rows % _WORD, begin)
    bits = empty._replace(
        planes=planes, blocks=blocks, n_words=n_words, word=begin // _WORD, mask=masks,
        weight=weights[begin], n_lightest=int(np.sum(weights[begin] == weights[:1])),
    )  # fmt: skip
    _fill.for_job(chunk.is_small)(
        bits, distinct.kernel_codes, order, weights, np.empty(chunk.sizes.max() + 1)
    )
    return bits


def _alike_together(chunk: Chunk) -> Ints:
    """Sort the rows by their largest variables. A cell then lies in about half as many words."""
    keys, room = np.zeros(chunk.n_rows, np.int64), 2**62 // max(1, chunk.n_rows)
    for v in np.argsort(-chunk.sizes, kind="stable").tolist():
        if not (room := room // (int(chunk.sizes[v]) + 1)):
            break
        keys *= chunk.sizes[v] + 1
        keys += chunk.codes[v]
    return np.sort(keys * chunk.n_rows + np.arange(chunk.n_rows)) % chunk.n_rows


def without_rows(sizes: Ints, has_gaps: NDArray[np.bool_]) -> BitSets:
    first_column, none = np.cumsum([1, *(sizes - 1 + has_gaps)]), np.empty(0, np.int64)
    totals = np.zeros(-(-first_column[-1] // LANES) * LANES)
    return BitSets(
        sizes, has_gaps.astype(np.int64), np.cumsum([0, *sizes]), first_column, none, none, totals,
        0, none, none, np.empty(0), 0,
    )  # fmt: skip


def joined(parts: Sequence[BitSets]) -> BitSets:
    if len(parts) == 1:
        return parts[0]
    before = np.cumsum([0, *(each.n_words for each in parts)])
    blocks = _words(sum(len(each.blocks) for each in parts))
    by_block = [each.blocks.reshape(-1, each.n_words * LANES) for each in parts]
    np.concatenate(by_block, axis=1, out=blocks.reshape(len(by_block[0]), -1))
    weight = np.concatenate([each.weight for each in parts])
    order = np.argsort(weight, kind="stable")
    return parts[0]._replace(
        planes=np.hstack([each.planes.reshape(-1, each.n_words) for each in parts]).ravel(),
        blocks=blocks,
        totals=np.sum([each.totals for each in parts], axis=0),
        n_words=int(before[-1]),
        word=np.concatenate([each.word + n for each, n in zip(parts, before, strict=False)])[order],
        mask=np.concatenate([each.mask for each in parts])[order],
        weight=weight[order],
        n_lightest=int(np.sum(weight == weight.min())),
    )


def _words(n: int) -> Ints:
    """Zeros that start on a cache line, since a vector across two lines costs two loads."""
    words = np.zeros(n + _LINE // 8, np.int64)
    return words[-words.ctypes.data % _LINE // 8 :][:n]


@from_python
@in_place
def _fill(bits: BitSets, codes: Codes, order: Ints, weights: Floats, totals: Floats) -> None:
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


@_fill.in_numpy
def _fill_in_numpy(
    bits: BitSets, codes: Codes, order: Ints, weights: Floats, totals: Floats
) -> None:
    planes, blocks = (
        bits.planes.reshape(-1, bits.n_words),
        bits.blocks.reshape(-1, bits.n_words, LANES),
    )
    bits.totals[0], blocks[0, :, 0] = weights.cumsum()[-1], ~0
    for v, column in enumerate(codes.reshape(len(bits.sizes), -1)[:, order]):
        size, first_state = bits.sizes[v], bits.first_column[v] + bits.has_gaps[v]
        words = np.zeros((1 + size, bits.n_words), np.int64)  # the gaps, then each state
        rows = np.arange(len(order))
        np.bitwise_or.at(words, (column + 1, rows // _WORD), 1 << rows % _WORD)
        planes[bits.first_plane[v] :][:size] = words[1:]
        states = np.arange(-bits.has_gaps[v], size - 1)
        bits.totals[first_state + states] = np.bincount(column + 1, weights, 1 + size)[1 + states]
        blocks[(first_state + states) // LANES, :, (first_state + states) % LANES] = words[
            1 + states
        ]


@inner
def _address(bits: BitSets, column: int, word: int) -> int:
    return (column // LANES * bits.n_words + word) * LANES + column % LANES
