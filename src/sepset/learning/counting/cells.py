"""Counting a family against many other variables at once.

The rows are split into the family's *cells*, each a short list of words with a mask. One pass over
a cell's list then counts LANES columns, so the work is linear in the rows, and rare cells are
cheap.
"""

from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, in_place, inner
from sepset.compiling.vectors import (
    EMPTY_TALLY,
    LANES,
    load,
    plus,
    plus_shared_ones,
    spread,
    store,
    times,
)
from sepset.learning.counting.bits import BitSets


class Cells(NamedTuple):
    """Rows split into cells: `c` is `group[start[c] : start[c + 1]]`, each under its `mask`.

    Cells with equal `parents` differ only in the state of the family's last variable.
    """

    start: Ints
    parents: Ints
    group: Ints
    mask: Ints


class Sums(NamedTuple):
    """Counts summed over chunks: those of family `f` begin at `start[f]`, as `[cell, column]`."""

    start: Ints
    counts: Floats


NO_SUMS = Sums(np.empty(0, np.int64), np.empty(0))


class CountWorkspace(NamedTuple):
    """One thread's memory. `counts` is `[cell, column]`, for the cells that hold any row.

    Its columns are those of the `chosen` blocks, the first of which is always among them.
    """

    cells: Cells
    spare: Cells
    counts: Floats
    margin: Floats  # by column
    chosen: Ints
    first_column: Ints  # by variable that is counted
    place: Ints  # by block: where it is among the chosen
    sums: Sums  # if the rows are elsewhere, and have been counted there


def new_workspace(bits: BitSets, most_cells: int) -> CountWorkspace:
    n_rows = 64 * bits.n_words
    n_cells, width = min(most_cells, n_rows) if n_rows else most_cells, len(bits.totals)
    n_places = min(n_rows, n_cells * len(bits.mask))
    first, second = (
        Cells(*(np.empty(n + 2, np.int64) for n in (n_cells, n_cells, n_places, n_places)))
        for _ in range(2)
    )
    indices = (np.zeros(n, np.int64) for n in (width // LANES, len(bits.sizes), width // LANES + 1))
    chosen, first_column, place = indices
    counts, margin = np.empty(n_cells * width), np.empty(width)
    return CountWorkspace(first, second, counts, margin, chosen, first_column, place, NO_SUMS)


@in_place
def choose_columns(bits: BitSets, others: Ints, workspace: CountWorkspace) -> int:
    """Choose the blocks that hold these variables. Return the width of a cell's counts."""
    place, n_blocks, n_chosen = workspace.place, len(workspace.chosen), 1
    for block in range(1, n_blocks):
        place[block] = NONE
    for v in others:
        begin, end = bits.first_column[v], bits.first_column[v + 1]
        for block in range(begin // LANES, (end + LANES - 1) // LANES):
            place[block] = 0
    for block in range(1, n_blocks):
        if place[block] != NONE:
            workspace.chosen[n_chosen], place[block] = block, n_chosen
            n_chosen += 1
    for v in others:
        begin = bits.first_column[v]
        workspace.first_column[v] = place[begin // LANES] * LANES + begin % LANES
    return n_chosen * LANES


@in_place
def fill_counts(
    bits: BitSets, family: Ints, index: int, width: int, workspace: CountWorkspace
) -> int:
    """Put the counts of the batch's family at `index` in the workspace. Return how many cells."""
    if not len(workspace.sums.start):
        return count_cells(bits, family, width, workspace)
    n_cells, counts = (
        0,
        workspace.sums.counts[workspace.sums.start[index] : workspace.sums.start[index + 1]],
    )
    for cell in range(len(counts) // width):
        if counts[cell * width] > 0:
            for column in range(width):
                workspace.counts[n_cells * width + column] = counts[cell * width + column]
            workspace.cells.parents[n_cells] = cell // bits.sizes[family[len(family) - 1]]
            n_cells += 1
    return n_cells


@in_place
def count_cells(bits: BitSets, family: Ints, width: int, workspace: CountWorkspace) -> int:
    """Fill the chosen columns, leaving out rows with a gap in the family."""
    source, target = (
        (workspace.spare, workspace.cells)
        if len(family) % 2
        else (workspace.cells, workspace.spare)
    )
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
    heavier = target.start  # by cell: where its lightest groups end
    for cell in range(n_cells):
        place = start[cell + 1]
        while place > start[cell] and source.group[place - 1] >= bits.n_lightest:
            place -= 1
        heavier[cell] = place
    for column in range(0, width, LANES):
        first = workspace.chosen[column // LANES] * LANES
        block, rest = bits.blocks[first * bits.n_words :], load(bits.totals, first)
        for cell in range(n_cells):
            if cell != longest:  # which is what the others leave
                tally = empty = spread(EMPTY_TALLY)
                for place in range(start[cell], heavier[cell]):
                    at = bits.word[source.group[place]] * LANES
                    tally = plus_shared_ones(tally, block, at, source.mask[place])
                total = times(plus(tally, spread(-EMPTY_TALLY)), spread(bits.weight[0]))
                for place in range(heavier[cell], start[cell + 1]):
                    group = source.group[place]
                    at = bits.word[group] * LANES
                    tally = plus_shared_ones(empty, block, at, source.mask[place])
                    ones = plus(tally, spread(-EMPTY_TALLY))
                    total = plus(total, times(ones, spread(bits.weight[group])))
                store(workspace.counts, cell * width + column, total)
                rest = plus(rest, times(total, spread(-1.0)))
        if longest != NONE:
            store(workspace.counts, longest * width + column, rest)
    return n_cells


@count_cells.in_numpy
def _count_cells_in_numpy(
    bits: BitSets, family: Ints, width: int, workspace: CountWorkspace
) -> int:
    """It leaves in the workspace only the counts and each cell's `parents`."""
    planes, blocks = (
        bits.planes.reshape(-1, bits.n_words),
        bits.blocks.reshape(-1, bits.n_words, LANES),
    )
    group, mask, cell = np.arange(len(bits.mask)), bits.mask, np.zeros(len(bits.mask), np.int64)
    for v in family:
        masks = mask & planes[bits.first_plane[v] : bits.first_plane[v + 1], bits.word[group]]
        state, place = np.nonzero(masks)
        keys, cell = np.unique(cell[place] * bits.sizes[v] + state, return_inverse=True)
        group, mask, parents = group[place], masks[state, place], keys // bits.sizes[v]
    chosen, is_light = workspace.chosen[: width // LANES], group < bits.n_lightest
    shared = blocks[chosen, bits.word[group, None]].reshape(-1, width)
    ones = np.bitwise_count((shared & mask[:, None]).view(np.uint64))
    slots = cell[:, None] * width + np.arange(width)
    tallies = np.bincount(slots[is_light].ravel(), ones[is_light].ravel(), len(parents) * width)
    counts = (tallies * bits.weight[0]).reshape(-1, width)
    heavier = ones[~is_light] * bits.weight[group[~is_light], None]
    np.add.at(counts.reshape(-1), slots[~is_light].ravel(), heavier.ravel())
    if not bits.has_gaps[family].any():  # the longest is found by subtraction, and rounds so
        longest = np.bincount(cell).argmax()
        counts[longest], totals = 0, bits.totals.reshape(-1, LANES)[chosen].ravel()
        counts[longest] = np.subtract.accumulate(np.vstack([totals, counts]))[-1]
    workspace.counts[: counts.size], workspace.cells.parents[: len(parents)] = (
        counts.ravel(),
        parents,
    )
    return len(parents)


@inner
def _split(bits: BitSets, v: int, source: Cells, n_cells: int, target: Cells) -> int:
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
def sum_siblings(workspace: CountWorkspace, first: int, n_cells: int, width: int) -> int:
    """Add up, into the margin, the cells that share their parents' states. Return the next cell."""
    end = first
    while end < n_cells and workspace.cells.parents[end] == workspace.cells.parents[first]:
        end += 1
    for column in range(0, width, LANES):
        total = spread(0.0)
        for cell in range(first, end):
            total = plus(total, load(workspace.counts, cell * width + column))
        store(workspace.margin, column, total)
    return end
