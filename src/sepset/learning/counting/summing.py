"""Counting on a cluster: the families go out to each block, and the sums of their counts come back.

The same kernels then score those sums, cell by cell in the same order as if the rows were here. So
with whole-number weights every score has the same bits, and every search takes the same path.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sepset.compiling import Floats, Ints, from_python, in_place
from sepset.compiling.vectors import LANES
from sepset.engine.planning.sets import Sets, members_of, pack
from sepset.learning.counting.bits import Bits, as_bits, without_rows
from sepset.learning.counting.cells import Sheet, Sums, count_cells, new_sheet
from sepset.learning.counting.counter import Counter, Family
from sepset.tables.blocks import Blocks

_COUNTS_AT_ONCE = 2**22


def counter_for(data: Blocks) -> Counter:
    return Counter(data) if data.is_local else _SummingCounter(data)


class _SummingCounter(Counter):
    def _bits_of(self, data: Blocks) -> Bits:
        self._parts = data.kept(partial(as_bits, data.summary.has_gaps))
        return without_rows(data.sizes, data.summary.has_gaps)._replace(
            totals=self._parts.total(_totals)
        )

    def _run(
        self, families: Sequence[Family], n_wide: int, work: Callable[[Sets, Ints, Sheet], None]
    ) -> None:
        sets, entries = pack(families), np.array([*map(self.entries, families)], np.int64)
        widths = np.where(np.arange(len(families)) < n_wide, len(self._bits.totals), LANES)
        start, first = np.append(0, np.cumsum(entries * widths)), 0
        while first < len(families):
            end = max(first + 1, int(np.searchsorted(start, start[first] + _COUNTS_AT_ONCE)) - 1)
            own, most = start - start[first], int(entries[first:end].max())
            step = partial(
                _counts, pack(families[first:end]), widths[first:end], own[first : end + 1], most
            )
            sheet = new_sheet(self._bits, most)._replace(sums=Sums(own, self._parts.total(step)))
            work(sets, np.array([first, end]), sheet)
            first = end


def _totals(bits: Bits) -> Floats:
    return bits.totals


def _counts(families: Sets, widths: Ints, start: Ints, most_cells: int, bits: Bits) -> Floats:
    sums = Sums(start, np.zeros(start[-1]))
    _tabulate.compiled(bits, families, widths, new_sheet(bits, most_cells), sums)
    return sums.counts


@from_python
@in_place
def _tabulate(bits: Bits, families: Sets, widths: Ints, sheet: Sheet, sums: Sums) -> None:
    for index in range(len(widths)):
        family, width = members_of(families, index), widths[index]
        for cell in range(count_cells(bits, family, width, sheet)):
            place, number = sheet.cells.start[cell], 0
            word, mask = bits.word[sheet.cells.group[place]], sheet.cells.mask[place]
            for v in family:  # any of the cell's rows tells its states
                state = 0
                while not bits.planes[(bits.first_plane[v] + state) * bits.n_words + word] & mask:
                    state += 1
                number = number * bits.sizes[v] + state
            at = sums.start[index] + number * width
            for column in range(width):
                sums.counts[at + column] = sheet.counts[cell * width + column]
