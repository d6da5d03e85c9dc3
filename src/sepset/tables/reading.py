"""Reading a raw table for learning, under the options that say how.

The table is read once, into raw blocks. Their tallies settle each variable's states or bins, and
then each block is coded.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from math import inf
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.checks import whole
from sepset.compiling import Floats
from sepset.errors import DataError, InvalidArgument, listing, warn
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels
from sepset.model.node import distinct_labels
from sepset.resources import Resources
from sepset.tables.blocks import Blocks
from sepset.tables.cells import CellReader, has_commas
from sepset.tables.coding import match_columns
from sepset.tables.columns import PIECE_CELLS, Column, no_rows
from sepset.tables.heading import is_stored_index
from sepset.tables.parts import LocalParts, Parts
from sepset.tables.pieces import Origin, Source
from sepset.tables.raw_blocks import Extent, RawBlock, added_tallies, checked_weights, no_weight
from sepset.tables.remarks import nothing_known, pass_on, report_left_out
from sepset.tables.source import TableLike, open_table
from sepset.tables.training import Training
from sepset.tables.variables import DEFAULT_BINS, Binning, Coder, RawColumn, Variable

if TYPE_CHECKING:
    from sepset.tables.cluster import Cluster

Weights = str | ArrayLike | None
BinsOption = int | Mapping[str, Binning] | None
StatesOption = Mapping[str, int | Sequence[Any]] | None

_BYTES_A_CELL = 128  # while a piece is read, with room to spare for the rest
_MOST_HELD = 2**25  # bytes of blocks; more go to disk


@dataclass(frozen=True)
class Reading:
    """The options that say how a table is read."""

    reader: CellReader
    weights: Weights = None
    states: StatesOption = None
    bins: BinsOption = DEFAULT_BINS
    resources: Resources = field(default_factory=Resources)
    cluster: "Cluster | None" = None

    def every_column(self, data: TableLike, ignore: Names, known: Mapping[str, Variable]) -> Blocks:
        """Each column that can be a variable is one. Those `known` keep their states."""
        source = open_table(data, Labels([*map(str, each_of(ignore)), *self._named()]))
        weighing = self._weight_column(source)
        places = {n: c for n, c in kept_columns(source, ignore).items() if c not in weighing}
        if not places:
            raise DataError(f"There is no column to learn from in {source.label}.")
        return self._read(
            source,
            places,
            list(places),
            {n: v for n, v in known.items() if n in places},
            may_leave_out=True,
        )

    def of(
        self, data: TableLike, names: Sequence[str], known: Mapping[str, Variable], quietly: bool
    ) -> Blocks:
        """These variables, of which those `known` keep their states, and may have no column."""
        source = open_table(data, Labels(names))
        expected = range(len(source.names)) if quietly else self._weight_column(source)
        return self._read(source, match_columns(source, Labels(names), expected), names, known)

    def whole(
        self,
        table: str,
        columns: Mapping[str, Column],
        weights: Floats | None,
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool,
    ) -> Training:
        """From columns already read, to rows in memory."""
        block = RawBlock(columns, Origin(table), len(next(iter(columns.values())).places))
        raw = LocalParts([block if weights is None else block.weighed(weights)])
        headings = {name: column.heading for name, column in columns.items()}
        extents = list(raw.each(RawBlock.extent))
        coders, left_out = self._coders(table, raw, extents, headings, names, known, may_leave_out)
        [data] = raw.each(partial(RawBlock.coded, rows_before=0, coders=coders, packs=False))
        return replace(data, shown_order=[n for n in names if n not in left_out], left_out=left_out)

    def _read(
        self,
        source: Source,
        places: Mapping[str, int],
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool = False,
    ) -> Blocks:
        declared = {**known, **declared_variables(self.states, names, known)}
        verbatim = [c for n, c in places.items() if n in declared and has_commas(*declared[n][1:])]
        raw, extents = self._weighed(self._raw_blocks(source, places, verbatim), source.label)
        before = [0, *accumulate(each.n_rows for each in extents[:-1])]
        kept = [place for place, each in enumerate(extents) if each.n_weighty]
        raw, headings = raw.only(kept), {name: source.names[c] for name, c in places.items()}
        coders, left_out = self._coders(
            source.label, raw, extents, headings, names, known, may_leave_out, source.names
        )
        code = partial(RawBlock.coded, coders=coders, packs=len(raw) > 1)
        parts, shown = (
            raw.map(code, [before[p] for p in kept]),
            [n for n in names if n not in left_out],
        )
        variables = [coder.variable for coder in coders]
        return Blocks(variables, parts, (), self._for_tasks, shown, left_out).with_parts(parts)

    @property
    def _for_tasks(self) -> Resources:
        return self.resources.for_tasks() if self.cluster else self.resources

    def _raw_blocks(
        self, source: Source, places: Mapping[str, int], verbatim: Sequence[int]
    ) -> Parts[RawBlock]:
        memory = self.resources.max_memory or inf
        n_rows = max(16, int(min(PIECE_CELLS, memory / _BYTES_A_CELL)) // len(source.names))
        packs = self.cluster is not None or source.max_rows > n_rows
        weighing, n_threads = self._weight_column(source), self._for_tasks.n_threads
        read = partial(RawBlock.read, places, weighing, packs, n_threads)
        if self.cluster:
            return self.cluster.kept(read, self.cluster.pieces(source, n_rows, verbatim))
        return LocalParts(map(read, source.pieces(n_rows, verbatim)), min(_MOST_HELD, memory / 8))

    def _weighed(self, raw: Parts[RawBlock], table: str) -> tuple[Parts[RawBlock], list[Extent]]:
        extents = list(raw.each(RawBlock.extent))
        ends = [*accumulate(each.n_rows for each in extents)]
        if not ends[-1]:
            raise no_rows(table)
        if not (self.weights is None or isinstance(self.weights, str)):
            weights = np.split(checked_weights(self.weights, ends[-1], table), ends[:-1])
            extents = list((raw := raw.map(RawBlock.weighed, weights)).each(RawBlock.extent))
        if not (total := sum(each.total_weight for each in extents)):
            raise no_weight(table)
        if total < sum(each.n_weighty for each in extents) / 10:
            warn(
                f"The weights add up to {total:.3g}, so the {ends[-1]:,} rows count as "
                "only that many. If they are shares, multiply them by the number of rows."
            )
        return raw, extents

    def _coders(
        self,
        table: str,
        raw: Parts[RawBlock],
        extents: Sequence[Extent],
        headings: Mapping[str, str],
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool,
        every_heading: Sequence[str] = (),
    ) -> tuple[list[Coder], dict[str, str]]:
        """States and bins for all the blocks, and the columns left out, each with its reason."""
        declared = {**known, **declared_variables(self.states, names, known)}
        binnings = _by_name(self.bins, names, "bins") if isinstance(self.bins, Mapping) else {}
        if twice := [name for name in binnings if name in declared]:
            raise InvalidArgument(f"{listing(twice)} already has states, so it cannot take bins.")
        unknown = [name for name in sorted(names) if name not in declared]
        if absent := [name for name in unknown if name not in headings]:
            raise nothing_known(absent[0], False, table, every_heading)
        survey = partial(RawBlock.tallies, names=unknown, reader=self.reader)
        tallies = raw.total(survey, added_tallies) if unknown else []
        are_rows = all(each.are_whole for each in extents)
        n_rows = sum(each.total_weight if are_rows else each.n_weighty for each in extents)
        coders = {name: Coder(declared[name], self.reader) for name in names if name in declared}
        left_out, remarks = {}, list[tuple[str, str]]()
        for name, tally in zip(unknown, tallies, strict=True):
            column = RawColumn(headings[name], tally, self.reader, table, n_rows, are_rows)
            if may_leave_out and name not in binnings and (why := column.reason_to_leave_out()):
                left_out[name] = why
                continue
            if column.is_empty:
                raise nothing_known(name, True, table, every_heading)
            binning = binnings.get(name, self._default_bins() if column.has_many_numbers else None)
            coders[name] = (
                column.as_labels(name) if binning is None else column.as_bins(name, binning)
            )
            remarks += column.remarks
        report_left_out(left_out, bool(coders), table)
        pass_on(remarks)
        return [coders[name] for name in sorted(coders)], left_out

    def _named(self) -> Iterable[str]:
        options = (self.states, self.bins)
        yield from (str(name) for each in options if isinstance(each, Mapping) for name in each)
        yield from [self.weights] if isinstance(self.weights, str) else ()

    def _default_bins(self) -> int | None:
        if not (self.bins is None or isinstance(self.bins, Mapping | Integral)):
            raise InvalidArgument(
                f"bins must be a number, or a mapping from column names, not {self.bins!r}."
            )
        if isinstance(self.bins, Mapping):
            return DEFAULT_BINS
        return None if self.bins is None else whole("bins", self.bins, 2)

    def _weight_column(self, source: Source) -> list[int]:
        is_name = isinstance(self.weights, str)
        return [Labels(source.names).index(self.weights, "column")] if is_name else []


def kept_columns(source: Source, ignore: Names) -> dict[str, int]:
    """Each column's place, by its name."""
    if len(set(source.names)) < len(source.names):
        repeated = max(source.names, key=source.names.count)
        raise DataError(f"In {source.label}, two columns are named {repeated!r}. Rename one.")
    headings = Labels(source.names)
    skipped = {headings.index(name, "column") for name in each_of(ignore)}
    places = headings.position.items()
    return {name: c for name, c in places if c not in skipped and not is_stored_index(name)}


def _by_name(option: Any, names: Sequence[str], role: str) -> dict[str, Any]:
    if not isinstance(option, Mapping):
        raise InvalidArgument(f"{role} must be a mapping from names, not {option!r}.")
    labels = Labels(names)
    return {names[labels.index(name, "variable")]: value for name, value in option.items()}


def declared_variables(
    states: StatesOption, names: Sequence[str], known: Mapping[str, Variable]
) -> dict[str, Variable]:
    """A number `n` stands for the states 0 to n − 1."""
    found = {}
    for name, given in _by_name({} if states is None else states, names, "states").items():
        if name in known:
            raise InvalidArgument(f"{name!r} has its states from the network. Leave `states` out.")
        listed = range(int(given)) if isinstance(given, Integral) else given
        found[name] = Variable(name, distinct_labels(name, "state", listed))
        if not found[name].states:
            raise InvalidArgument(f"{name!r} needs at least one state.")
    return found
