"""Reading a raw table for learning, where the schema must be found in the data.

The table is read once, into encoded columns. Their value counts settle each variable's states or
bins, and then each partition is coded.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import DataError, InvalidArgument, listing, warn
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels, by_row_label
from sepset.tables.binning import DEFAULT_BINS, Binning, BinRule
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Coder, ColumnCoder, has_commas
from sepset.tables.columns import (
    CHUNK_CELLS,
    EncodedColumn,
    EncodedRows,
    Extent,
)
from sepset.tables.dataset import Dataset
from sepset.tables.experiments import Experiments, also_a_variable, check_shown
from sepset.tables.matching import kept_columns, match_columns, purpose_of
from sepset.tables.options import (
    binnings_by_name,
    checked_states,
    continuous_names,
    declared_variables,
    kept_as_numbers,
)
from sepset.tables.partitions import cluster_for
from sepset.tables.partitions.local import LocalPartitions, Partitioned
from sepset.tables.schema import Schema, Variable
from sepset.tables.schema_finder import SchemaFinder, nothing_known
from sepset.tables.sources import TableLike, open_table
from sepset.tables.sources.interface import Origin, Source
from sepset.tables.weights import weighted

if TYPE_CHECKING:
    from sepset.tables.partitions.cluster import Cluster

Weights = str | ArrayLike | None
BinsOption = BinRule | Mapping[str, Binning] | None
Continuous = bool | Names  # True for the columns that would be binned
StatesOption = Mapping[str, int | Sequence[Any]] | None

_BYTES_A_CELL = 128  # while a slice is read, with room to spare for the rest
_MOST_HELD = 2**25  # bytes of chunks; more go to disk


class Subset(NamedTuple):
    """A value of `weights` that leaves some rows out altogether, as a fold does."""

    is_kept: NDArray[np.bool_]
    weights: Weights


class RawTable(NamedTuple):
    """A table's encoded rows, with the heading of each variable's column and the rules for gaps."""

    label: str
    partitions: Partitioned[EncodedRows]
    extents: list[Extent]
    headings: dict[str, str]
    rules: CellRules
    context: Context  # of a step on one partition


@dataclass(frozen=True)
class TableReader:
    """The options that say how a raw table is read, and the reading itself."""

    rules: CellRules
    weights: Weights = None
    states: StatesOption = None
    bins: BinsOption = DEFAULT_BINS
    context: Context = field(default_factory=Context)
    continuous: Continuous = False
    transform: bool = False  # whether a skewed continuous column is straightened
    cluster: "Cluster | None" = None
    is_kept: NDArray[np.bool_] | None = None  # by row, if only some are
    intervened: str | None = None  # the column that names what each row's experiment set

    def __post_init__(self) -> None:
        if not isinstance(self.intervened, str | None):
            raise InvalidArgument(
                "intervened must be the name of the column that says which variables were set in "
                f"each row, not {self.intervened!r}."
            )
        if isinstance(subset := self.weights, Subset):
            object.__setattr__(self, "is_kept", subset.is_kept)
            object.__setattr__(self, "weights", subset.weights)

    @contextmanager
    def connected(self, data: TableLike) -> Iterator["TableReader"]:
        """Yield the reader for this table, on a cluster if it calls for one."""
        with cluster_for(data, self.context) as cluster:
            yield replace(self, cluster=cluster)

    def open(self, data: TableLike, names: Iterable[str], known: Mapping[str, Variable]) -> Source:
        """Open a table, telling its reader what the options say of its columns."""
        states = self.states if isinstance(self.states, Mapping) else {}
        declared = {str(n): Variable(str(n), checked_states(str(n), s)) for n, s in states.items()}
        bins = self.bins if isinstance(self.bins, Mapping) else {}
        binned = Labels(
            {str(name) for name, how in bins.items() if how is not None} | {*self._named_continuous}
        )
        purpose = purpose_of([*names, *self._named()], declared | dict(known), self.rules)
        return open_table(data, purpose._replace(binned=binned))

    def every_column(
        self, data: TableLike, ignore: Names, known: Mapping[str, Variable]
    ) -> Dataset:
        """Read each column that can be a variable. Those `known` keep their states."""
        source = self.open(data, map(str, each_of(ignore)), known)
        weight_column = self._weight_column(source)
        apart = {*weight_column, *self._uncoded_columns(source).values()}
        places = {n: c for n, c in kept_columns(source, ignore).items() if c not in apart}
        if not places:
            raise DataError(f"There is no column to learn from in {source.label}.")
        return self._with_weights_aligned(data)._read(
            source,
            places,
            list(places),
            {n: v for n, v in known.items() if n in places},
            may_leave_out=True,
        )

    def of(
        self, data: TableLike, names: Sequence[str], known: Mapping[str, Variable], quietly: bool
    ) -> Dataset:
        """Read these variables. Those `known` keep their states, and may have no column."""
        source = self.open(data, names, known)
        apart = [*self._weight_column(source), *self._uncoded_columns(source).values()]
        expected = range(len(source.names)) if quietly else apart
        places = match_columns(source, Labels(names), expected, known.values())
        return self._with_weights_aligned(data)._read(source, places, names, known)

    def raw(
        self,
        data: TableLike,
        variables: Mapping[str, Variable | None],
        others: Sequence[str] = (),
        every: bool = False,
    ) -> RawTable:
        """Read these variables' columns and some `others`, or `every` column, and code nothing."""
        known = {name: each for name, each in variables.items() if each}
        source = self.open(data, [*variables, *others], known)
        labels, apart = Labels(source.names), self._weight_column(source)
        if every:
            places = {n: c for n, c in kept_columns(source, ()).items() if c not in apart}
        else:
            further = {
                source.names[c]: c for c in (labels.index(name, "column") for name in others)
            }
            expected = [*apart, *further.values()]
            places = match_columns(source, Labels(variables), expected, known.values())
            places |= {name: c for name, c in further.items() if c not in places.values()}
        verbatim = [c for n, c in places.items() if n in known and has_commas(known[n])]
        reader = self._with_weights_aligned(data)
        headings = {n: source.names[c] for n, c in places.items()}
        rows, extents = reader._encoded(source, places, verbatim)
        rules = self.rules.matched(
            dict.fromkeys(variables) | {**headings}, source.names, source.label
        )
        return RawTable(source.label, rows, extents, headings, rules, self._for_tasks)

    def whole(
        self,
        table: str,
        columns: Mapping[str, EncodedColumn],
        weights: Floats | None,
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool,
    ) -> Chunk:
        """Code columns that are already encoded, as one chunk."""
        rows = EncodedRows(columns, Origin(table), len(next(iter(columns.values())).places))
        rows = rows if weights is None else rows.weighted(weights)
        headings = {name: column.heading for name, column in columns.items()}
        coder = self._coder(
            table, LocalPartitions([rows]), [rows.extent()], headings, names, known, may_leave_out
        )
        return _coded(coder, False, True, rows, 0)

    def _with_weights_aligned(self, data: TableLike) -> "TableReader":
        return replace(self, weights=by_row_label(self.weights, data, "The weights"))

    def _read(
        self,
        source: Source,
        places: Mapping[str, int],
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool = False,
    ) -> Dataset:
        declared = {**known, **declared_variables(self.states, names, known)}
        verbatim = [c for n, c in places.items() if n in declared and has_commas(declared[n])]
        uncoded = self._uncoded_columns(source)
        verbatim += uncoded.values()
        if self.intervened is not None and uncoded[self.intervened] in places.values():
            raise also_a_variable(self.intervened)
        raw, extents = self._encoded(source, {**places, **uncoded}, verbatim)
        before = [0, *accumulate(each.n_rows for each in extents[:-1])]
        kept = [place for place, each in enumerate(extents) if each.n_kept]
        raw, headings = raw.only(kept), {name: source.names[c] for name, c in places.items()}
        coder = self._coder(
            source.label, raw, extents, headings, names, known, may_leave_out, source.names
        )
        experiments = self._experiments(source, raw, coder.schema.nodes, headings)
        if experiments:
            coder = replace(coder, schema=replace(coder.schema, regimes=experiments.regimes))
        empty = Dataset(coder.schema, LocalPartitions([]), (), self._for_tasks)

        def coded(keeps_blank_rows: bool) -> Dataset:
            step = partial(_coded, coder, len(raw) > 1, keeps_blank_rows, experiments=experiments)
            return empty.with_partitions(raw.map(step, [before[place] for place in kept]))

        # A dataset needs a row, so blank ones stay where there is no other.
        found = found if (found := coded(False)).summaries else coded(True)
        return replace(found, n_blank=sum(each.n_kept for each in extents) - found.n_rows)

    def _experiments(
        self,
        source: Source,
        raw: Partitioned[EncodedRows],
        names: Sequence[str],
        headings: Mapping[str, str],
    ) -> Experiments | None:
        if (column := self.intervened) is None:
            return None
        heading = source.names[self._uncoded_columns(source)[column]]
        rules = self.rules.matched({column: heading}, source.names).of(column)
        found = Experiments.read(column, raw, rules, {n: headings.get(n, n) for n in names})
        if not any(found.regimes):
            warn(f"intervened={column!r} has no effect, since no row there names a variable.")
        return found if any(found.regimes) else None

    @property
    def _for_tasks(self) -> Context:
        return self.context.for_tasks() if self.cluster else self.context.for_steps()

    def _encoded(
        self, source: Source, places: Mapping[str, int], verbatim: Sequence[int]
    ) -> tuple[Partitioned[EncodedRows], list[Extent]]:
        """Read the columns at these `places`, once, and give the rows their weights."""
        memory = self.context.max_memory or inf
        n_rows = max(16, int(min(CHUNK_CELLS, memory / _BYTES_A_CELL)) // len(source.names))
        packs = self.cluster is not None or source.max_rows > n_rows
        weight_column, n_threads = self._weight_column(source), self._for_tasks.n_threads
        read = partial(EncodedRows.read, places, weight_column, packs, n_threads)
        raw: Partitioned[EncodedRows]
        if self.cluster:
            raw = self.cluster.kept(read, self.cluster.slices(source, n_rows, verbatim))
        else:
            room = min(_MOST_HELD, memory / 8)
            raw = LocalPartitions(map(read, source.slices(n_rows, verbatim)), room)
        by_row = None if isinstance(self.weights, str) else self.weights
        return weighted(raw, by_row, self.is_kept, source.label)

    def _coder(
        self,
        table: str,
        raw: Partitioned[EncodedRows],
        extents: Sequence[Extent],
        headings: Mapping[str, str],
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool,
        every_heading: Sequence[str] = (),
    ) -> Coder:
        """Find the schema that all the partitions share."""
        declared = {**known, **declared_variables(self.states, names, known)}
        binnings = binnings_by_name(self.bins, names)
        if twice := [name for name in binnings if name in declared]:
            raise InvalidArgument(f"{listing(twice)} already has states, so it cannot take bins.")
        kept = kept_as_numbers(self.continuous, names, declared, binnings)
        unknown = [name for name in sorted(names) if name not in declared]
        if absent := [name for name in unknown if name not in headings and name not in kept]:
            raise nothing_known(absent[0], False, table, every_heading)
        rules = self.rules.matched(dict.fromkeys(names) | {**headings}, every_heading, table)
        finder = SchemaFinder(table, raw, rules, self.bins, binnings)
        profiled = (name for name in sorted({*unknown, *kept}) if name in headings)
        profiles = finder.profiles({name: headings[name] for name in profiled}, extents)
        left_out = finder.left_out(profiles, kept, bool(declared)) if may_leave_out else {}
        profiles = {name: each for name, each in profiles.items() if name not in left_out}
        if self.continuous is True:
            kept |= finder.with_many_numbers(profiles, bool(kept))
        numbers = finder.numbers(sorted(kept), profiles, declared, self.transform)
        profiles = {name: each for name, each in profiles.items() if name not in kept}
        coders = {
            n: ColumnCoder(declared[n], rules.of(n))
            for n in names
            if n in declared and n not in kept
        }
        coders = finder.coders(profiles, coders)
        columns = [coders[name] for name in sorted(coders)]
        order = [name for name in names if name in coders or name in kept]
        variables = [column.variable for column in columns]
        schema = Schema(variables, list(numbers), order, left_out, numbers)
        return Coder(schema, rules, columns)

    @property
    def _named_continuous(self) -> list[str]:
        return continuous_names(self.continuous)

    def _uncoded_columns(self, source: Source) -> dict[str, int]:
        names = [] if self.intervened is None else [self.intervened]
        return {name: Labels(source.names).index(name, "column") for name in names}

    def _named(self) -> Iterable[str]:
        options = (self.states, self.bins)
        yield from self._named_continuous
        yield from (str(name) for each in options if isinstance(each, Mapping) for name in each)
        yield from [self.weights] if isinstance(self.weights, str) else ()
        yield from [] if self.intervened is None else [self.intervened]

    def _weight_column(self, source: Source) -> list[int]:
        is_name = isinstance(self.weights, str)
        return [Labels(source.names).index(self.weights, "column")] if is_name else []


def _coded(
    coder: Coder,
    packs: bool,
    keeps_blank_rows: bool,
    rows: EncodedRows,
    rows_before: int,
    experiments: Experiments | None = None,
) -> Chunk:
    """Code one partition. A blank row is no case: it would count in a score, and slow EM down."""
    chunk = coder.chunk(rows.columns.get, rows.extent().n_kept, rows.origin)
    chunk = replace(chunk, weights=rows.weights, places=rows.places, rows_before=rows_before)
    if experiments:
        chunk = replace(chunk, regime=experiments.by_row(rows))
        check_shown(chunk, rows.origin)
    if not keeps_blank_rows and (is_blank := chunk.is_blank).any():
        chunk = chunk.only(~is_blank)
    chunk.codes[chunk.sizes == 1] = 0  # with one state, a gap hides nothing
    return chunk.packed() if packs else chunk
