"""Encoding a long column of text with few different labels, straight from Arrow's buffers.

It takes a third of the time of Arrow's own encoder, which is as long as inference on a small
network takes. Like the encoder for Polars, it trusts that a few labels differ in a 64-bit hash.
"""

from typing import Any

import numpy as np
from numpy import int64, uint64

from sepset.compiling import NONE, Ints, from_python, in_place
from sepset.tables.frames.interface import Encoded

_MOST_LABELS, _SLOT_BITS = 250, 11
_MIXER = 0x9E3779B97F4A7C15


def encode_few_labels(array: Any, offset_type: type) -> Encoded | None:
    """Return None if the labels are many. A null is the first value."""
    is_valid, offsets, data = array.buffers()
    n, start = len(array), array.offset
    ends: Any = np.frombuffer(offsets, offset_type, n + 1, start * np.dtype(offset_type).itemsize)
    words = np.zeros((ends[-1] - ends[0]) // 8 + 2, np.int64)
    words.view(np.uint8)[: ends[-1] - ends[0]] = np.frombuffer(data or b"", np.uint8)[
        ends[0] : ends[-1]
    ]
    if not array.null_count:
        rows = np.arange(n)
    else:
        bits = np.frombuffer(is_valid, np.uint8)[start // 8 :]
        rows = np.flatnonzero(
            np.unpackbits(bits, count=n + start % 8, bitorder="little")[start % 8 :].view(bool)
        )
    places, firsts = np.zeros(n, np.int64), np.zeros(_MOST_LABELS, np.int64)
    table = np.zeros(2 << _SLOT_BITS, np.int64)
    found = _encode.compiled(
        np.subtract(ends, ends[0], dtype=np.int64), words, rows, table, firsts, places
    )
    return (
        None
        if found == NONE
        else ([None, *(array[row].as_py() for row in firsts[:found].tolist())], places)
    )


@from_python
@in_place
def _encode(ends: Ints, words: Ints, rows: Ints, table: Ints, firsts: Ints, places: Ints) -> int:
    """`table` holds pairs of a label's place and its hash. Return the number of labels."""
    n_labels = 0
    for row in rows:
        at, end = ends[row], ends[row + 1]
        mixed = uint64(end - at) * uint64(_MIXER)
        while at < end:
            shift = uint64(8 * (at & 7))
            word = (
                uint64(words[at >> 3]) >> shift
                | uint64(words[(at >> 3) + 1]) << uint64(1) << uint64(63) - shift
            )
            mixed = (mixed ^ word << uint64(64 - 8 * min(end - at, 8))) * uint64(_MIXER)
            mixed ^= mixed >> uint64(32)
            at += 8
        slot = 2 * int64(mixed >> uint64(64 - _SLOT_BITS))
        while table[slot] and table[slot + 1] != int64(mixed):
            slot = (slot + 2) % len(table)
        if not table[slot]:
            if n_labels == len(firsts):
                return NONE
            firsts[n_labels] = row
            n_labels += 1
            table[slot], table[slot + 1] = n_labels, int64(mixed)
        places[row] = table[slot]
    return n_labels
