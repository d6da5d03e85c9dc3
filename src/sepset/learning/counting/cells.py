"""Counting a family against every other variable at once.

The rows are split into the family's *cells*, each a short list of words with a mask. One pass over
a cell's list then counts LANES columns, so the work is linear in the rows, and rare cells are
cheap.
"""

from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, in_place, inner
from sepset.compiling.vectors import LANES, load, plus, shared_ones, spread, store, times
from sepset.learning.counting.bits import Bits


class Cells(NamedTuple):
    """Cell `c` is the groups `group[start[c] : start[c + 1]]`, each narrowed to its `mask`.

    Cells with equal `parents` differ only in the state of the family's last variable.
    """

    start: Ints
    parents: Ints
    group: Ints
    mask: Ints


class Sums(NamedTuple):
    """Family `f` has `counts[start[f] : start[f + 1]]`, as `[cell, column]` for every cell."""

    start: Ints
    counts: Floats


NO_SUMS = Sums(np.empty(0, np.int64), np.empty(0))


class Sheet(NamedTuple):
    """One thread's memory. `counts` is `[cell, column]`, for the cells that hold any row."""

    cells: Cells
    spare: Cells
    counts: Floats
    margin: Floats  # by column
    sums: Sums  # if the rows are elsewhere, and have been counted there


def new_sheet(bits: Bits, most_cells: int) -> Sheet:
    n_rows = 64 * bits.n_words
    n_cells, width = min(most_cells, n_rows) if n_rows else most_cells, len(bits.totals)
    n_places = min(n_rows, n_cells * len(bits.mask))
    first, second = (
        Cells(*(np.empty(n + 2, np.int64) for n in (n_cells, n_cells, n_places, n_places)))
        for _ in range(2)
    )
    return Sheet(first, second, np.empty(n_cells * width), np.empty(width), NO_SUMS)


@in_place
def fill_sheet(bits: Bits, family: Ints, index: int, width: int, sheet: Sheet) -> int:
    """With the counts of the batch's family at `index`. Return the number of cells."""
    if not len(sheet.sums.start):
        return count_cells(bits, family, width, sheet)
    n_cells, counts = 0, sheet.sums.counts[sheet.sums.start[index] : sheet.sums.start[index + 1]]
    for cell in range(len(counts) // width):
        if counts[cell * width] > 0:
            for column in range(width):
                sheet.counts[n_cells * width + column] = counts[cell * width + column]
            sheet.cells.parents[n_cells] = cell // bits.sizes[family[len(family) - 1]]
            n_cells += 1
    return n_cells


@in_place
def count_cells(bits: Bits, family: Ints, width: int, sheet: Sheet) -> int:
    """Fill the first `width` columns, leaving out rows with a gap in the family."""
    source, target = (sheet.spare, sheet.cells) if len(family) % 2 else (sheet.cells, sheet.spare)
    for group in range(len(bits.mask)):
        source.group[group], source.mask[group] = group, bits.mask[group]
    source.start[0], source.start[1], n_cells, has_all_rows = 0, len(bits.mask), 1, True
    for v in family:
        n_cells = _split(bits, v, source, n_cells, target)
        source, target, has_all_rows = target, source, has_all_rows and not bits.has_gaps[v]
    start, longest = source.start, 0 if has_all_rows else NONE
    for cell in range(n_cells if has_all_rows else 0):
        if start[cell + 1] - start[cell] > start[longest + 1] - start[longest]:
            longest = cell
    for column in range(0, width, LANES):
        block, rest = bits.blocks[column * bits.n_words :], load(bits.totals, column)
        for cell in range(n_cells):
            if cell != longest:  # which is what the others leave
                total = spread(0.0)
                for place in range(start[cell], start[cell + 1]):
                    group = source.group[place]
                    ones = shared_ones(block, bits.word[group] * LANES, source.mask[place])
                    total = plus(total, times(ones, spread(bits.weight[group])))
                store(sheet.counts, cell * width + column, total)
                rest = plus(rest, times(total, spread(-1.0)))
        if longest != NONE:
            store(sheet.counts, longest * width + column, rest)
    return n_cells


@inner
def _split(bits: Bits, v: int, source: Cells, n_cells: int, target: Cells) -> int:
    n_new = end = target.start[0] = 0
    for cell in range(n_cells):
        for state in range(bits.sizes[v]):
            plane = bits.planes[(bits.first_plane[v] + state) * bits.n_words :]
            for place in range(source.start[cell], source.start[cell + 1]):
                group = source.group[place]
                mask = source.mask[place] & plane[bits.word[group]]
                target.group[end], target.mask[end] = group, mask
                end += mask != 0
            if end > target.start[n_new]:
                target.parents[n_new], target.start[n_new + 1] = cell, end
                n_new += 1
    return n_new


@inner
def sum_siblings(sheet: Sheet, first: int, n_cells: int, width: int) -> int:
    """Add up, into the margin, the cells that share their parents' states. Return the next cell."""
    end = first
    while end < n_cells and sheet.cells.parents[end] == sheet.cells.parents[first]:
        end += 1
    for column in range(0, width, LANES):
        total = spread(0.0)
        for cell in range(first, end):
            total = plus(total, load(sheet.counts, cell * width + column))
        store(sheet.margin, column, total)
    return end
