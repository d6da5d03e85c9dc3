"""Counting in parts: the families go out to each part of the rows, and their counts are summed.

The parts are a cluster's chunks, or segments of a long table that fit the processor's cache. The
same kernels then score the sums, cell by cell in the same order as if the rows were in one piece.
So with whole-number weights every score has the same bits, and every search takes the same path.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from sepset.compiling import Floats, Ints, from_python, in_place
from sepset.compiling.sets import Sets, members_of
from sepset.learning.counting.bits import BitSets, as_bits, joined, without_rows
from sepset.learning.counting.cells import (
    CountWorkspace,
    Sums,
    choose_columns,
    count_cells,
    new_workspace,
)
from sepset.learning.counting.counter import FamilyCounter, Work
from sepset.tables.dataset import Dataset
from sepset.threads import run_jobs

_COUNTS_AT_ONCE, _COUNTS_IN_CACHE = 2**22, 2**16
_MOST_ROWS_IN_ONE_PIECE, _WORDS_IN_A_SEGMENT = 2**18, 2**9


def counter_for(data: Dataset, n_families: int) -> FamilyCounter:
    if not data.is_local:
        return _ClusterCounter(data)
    is_long = data.n_rows > _MOST_ROWS_IN_ONE_PIECE and len(data.partitions) > 1
    return _SegmentCounter(data) if is_long else FamilyCounter(data, n_families)


class _ClusterCounter(FamilyCounter):
    """A counter whose bit sets stay on the workers."""

    def _bits_of(self, data: Dataset) -> BitSets:
        self._partitions = data.kept(partial(as_bits, data.summary.has_gaps))
        return without_rows(data.sizes, data.summary.has_gaps)._replace(
            totals=self._partitions.total(_totals)
        )

    def _count(self, sets: Sets, others: Sets, entries: Floats, work: Work) -> None:
        start = _layout(self._bits, others, entries)
        for span in _spans(start, _COUNTS_AT_ONCE):
            own, most = start - start[span[0]], int(entries[slice(*span)].max())
            parts = _part(sets, *span), _part(others, *span)
            step = partial(_counts, *parts, own[span[0] : span[1] + 1], most)
            sums = Sums(own, self._partitions.total(step))
            work(sets, span, new_workspace(self._bits, most)._replace(sums=sums))


class _SegmentCounter(FamilyCounter):
    """A counter that takes several families through one segment of the rows before the next."""

    def _bits_of(self, data: Dataset) -> BitSets:
        self._segments = list(_segments(data.each(partial(as_bits, data.summary.has_gaps))))
        totals = np.sum([each.totals for each in self._segments], axis=0)
        return without_rows(data.sizes, data.summary.has_gaps)._replace(totals=totals)

    def _count(self, sets: Sets, others: Sets, entries: Floats, work: Work) -> None:
        start, most = _layout(self._bits, others, entries), int(entries.max())
        largest = self._bits._replace(
            n_words=max(each.n_words for each in self._segments),
            mask=max((each.mask for each in self._segments), key=len),
        )

        def start_worker(stop: Ints) -> Callable[[Ints], None]:
            counting, scoring = new_workspace(largest, most), new_workspace(self._bits, most)

            def run(span: Ints) -> None:
                own = start - start[span[0]]
                sums = Sums(own, np.zeros(own[span[1]]))
                for segment in self._segments:
                    if not stop[0]:
                        _tabulate.compiled(segment, sets, others, span, counting, sums)
                work(sets, span, scoring._replace(sums=sums))

            return run

        run_jobs(_spans(start, _COUNTS_IN_CACHE), start_worker, self._context.n_threads)


def _segments(chunks: Iterable[BitSets]) -> Iterator[BitSets]:
    """Join chunks until they are long enough to be worth a pass."""
    parts = []
    for chunk in chunks:
        parts.append(chunk)
        if sum(each.n_words for each in parts) >= _WORDS_IN_A_SEGMENT:
            yield joined(parts)
            parts = []
    if parts:
        yield joined(parts)


def _layout(bits: BitSets, others: Sets, entries: Floats) -> Ints:
    """Return where each family's sums start, and where the last one's end."""
    widths = np.empty(len(entries), np.int64)
    _find_widths.compiled(bits, others, new_workspace(bits, 1), widths)
    return np.append(0, np.cumsum(entries.astype(np.int64) * widths))


def _spans(start: Ints, most_counts: int) -> list[Ints]:
    cuts = [0]
    while cuts[-1] < len(start) - 1:
        cuts.append(max(cuts[-1] + 1, int(start.searchsorted(start[cuts[-1]] + most_counts)) - 1))
    return [np.array(span) for span in pairwise(cuts)]


def _part(sets: Sets, first: int, end: int) -> Sets:
    start = sets.start[first : end + 1]
    return Sets(start - start[0], sets.members[start[0] : start[-1]])


def _totals(bits: BitSets) -> Floats:
    return bits.totals


def _counts(families: Sets, others: Sets, start: Ints, most_cells: int, bits: BitSets) -> Floats:
    sums, span = Sums(start, np.zeros(start[-1])), np.array([0, len(start) - 1])
    _tabulate.compiled(bits, families, others, span, new_workspace(bits, most_cells), sums)
    return sums.counts


@from_python
@in_place
def _find_widths(bits: BitSets, others: Sets, workspace: CountWorkspace, widths: Ints) -> None:
    for index in range(len(widths)):
        widths[index] = choose_columns(bits, members_of(others, index), workspace)


@from_python
@in_place
def _tabulate(
    bits: BitSets, families: Sets, others: Sets, span: Ints, workspace: CountWorkspace, sums: Sums
) -> None:
    """Add these rows' counts to the sums."""
    for index in range(span[0], span[1]):
        family = members_of(families, index)
        width = choose_columns(bits, members_of(others, index), workspace)
        for cell in range(count_cells(bits, family, width, workspace)):
            place, number = workspace.cells.start[cell], 0
            word, mask = bits.word[workspace.cells.group[place]], workspace.cells.mask[place]
            for v in family:  # any of the cell's rows tells its states
                state = 0
                while not bits.planes[(bits.first_plane[v] + state) * bits.n_words + word] & mask:
                    state += 1
                number = number * bits.sizes[v] + state
            at = sums.start[index] + number * width
            for column in range(width):
                sums.counts[at + column] += workspace.counts[cell * width + column]
