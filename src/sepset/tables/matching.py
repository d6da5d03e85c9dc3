"""A table matched to a known network: its columns found by name, and its rows coded in slices."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes
from sepset.errors import DataError, InvalidArgument, counted, listing, warn
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels, number_of
from sepset.model.evidence import by_node
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Coder, has_commas
from sepset.tables.columns import EncodedColumn, column_reader, read_numbers, small_integers
from sepset.tables.frames import Frame
from sepset.tables.frames.cell_types import decoded
from sepset.tables.schema import Schema, Variable, variables_of
from sepset.tables.sources import open_table
from sepset.tables.sources.header import is_stored_index, is_unnamed
from sepset.tables.sources.interface import FrameSlice, Origin, Purpose, Source

_MAX_CHUNK_CELLS, _MIN_CHUNK_ROWS = 2**22, 16
_MAX_FILE_CELLS = 2**21  # fewer, since these take memory that a frame has already
_BYTES_PER_CELL = 64  # at the worst, while a chunk is parsed and coded
_NO_HEADER = " These look like a case. The first row must be a header that names the variables."


class CodedSlice(NamedTuple):
    """A chunk beside the rows that it was coded from, and each column's distinct `values`."""

    frame: Frame
    chunk: Chunk
    values: dict[str, Sequence[object]]


class MatchedTable:
    """A source with a column for some of the names in a schema. `others` are its other columns.

    Its own `schema` keeps only the variables that have a column. Columns that are `expected` are
    passed over without a word.
    """

    def __init__(
        self,
        source: Source,
        wanted: Schema,
        rules: CellRules,
        quietly: bool = False,
        known: Collection[Variable] = (),
        expected: Collection[int] = (),
    ) -> None:
        names = [*wanted.names, *wanted.continuous]
        self.source = source
        self.columns = match_columns(
            source,
            Labels(names),
            range(len(source.names)) if quietly else expected,
            known or wanted.variables,
        )
        variables = [variable for variable in wanted.variables if variable.name in self.columns]
        self.schema = Schema(variables, wanted.continuous)
        headings = dict.fromkeys(names) | {n: source.names[c] for n, c in self.columns.items()}
        rules = rules.matched(headings, source.names, None if quietly else source.label)
        self.coder = Coder.declared(self.schema, rules)
        self.others = sorted(set(range(len(source.names))) - set(self.columns.values()))
        self.other_names = tuple(source.names[column] for column in self.others)

    def chunk_rows(self, room: float, extra_bytes_per_row: int = 0) -> int:
        """Return how many rows to take at a time, with `room` bytes to hold them."""
        width = len(self.source.names)
        fitting = room // (_BYTES_PER_CELL * (width + 1) + extra_bytes_per_row)
        most = _MAX_FILE_CELLS if self.source.whole is None else _MAX_CHUNK_CELLS
        return int(max(_MIN_CHUNK_ROWS, min(most // width, fitting)))

    @property
    def verbatim(self) -> list[int]:
        """The columns in which a comma is no decimal mark."""
        with_commas = (v.name for v in self.schema.variables if has_commas(v))
        return [self.columns[name] for name in with_commas] + self.others

    def slices(self, n_rows: int, n_threads: int) -> Iterator[CodedSlice]:
        for rows in self.source.slices(n_rows, self.verbatim):
            yield self._coded(rows, n_threads)

    def _coded(self, rows: FrameSlice, n_threads: int) -> CodedSlice:
        continuous, values = set(self.schema.continuous), {}
        small = {c: small_integers(rows, c) for n, c in self.columns.items() if n not in continuous}
        read = column_reader(rows, [c for c, own in small.items() if own is None])

        def column_of(name: str) -> EncodedColumn | None:
            if name not in self.columns:
                return None
            place = self.columns[name]  # read only now, so that it is coded while it is in cache
            column = (
                read_numbers(rows, place) if name in continuous else small[place] or read(place)
            )
            values[name] = column.values
            return column

        chunk = self.coder.chunk(column_of, len(rows.frame), rows.origin, n_threads)
        return CodedSlice(rows.frame, chunk, values)


def schema_of(net: Network) -> Schema:
    return Schema([v for v in variables_of(net).values() if v.states], sorted(net.continuous))


def purpose_of(names: Iterable[str], known: Mapping[str, Variable], rules: CellRules) -> Purpose:
    """Return what a source is told of the columns to expect.

    For a table whose header may hold these names, or the titles of the `known` variables.
    """
    by_heading = {each.title: each for each in known.values() if each.title} | dict(known)
    return Purpose(Labels(dict.fromkeys([*names, *by_heading])), by_heading, missing=rules.gaps)


def coded_rows(net: Network, rows: Any, rules: CellRules) -> Codes:
    """Return variables, sorted by name, × rows, for a mapping, a list of them, or a small table.

    One mapping is read as evidence is, so a key that is no variable is an error. A list is a table,
    whose other columns are passed over with a warning.
    """
    is_mapping = hasattr(rows, "items") and not hasattr(rows, "columns")
    if is_mapping and not (len(rows) and all(np.ndim(cells) for _, cells in rows.items())):
        return _coded_mappings(net, [rows], rules)
    if isinstance(rows, list | tuple | Iterator):
        rows = list(rows)
        keys = {key for row in rows if hasattr(row, "items") for key, _ in row.items()}
        if all(map(net.dag._labels.candidates, keys)):
            return _coded_mappings(net, rows, rules)
    source = open_table(rows, purpose_of(net, variables_of(net), rules))
    table, names = MatchedTable(source, schema_of(net), rules), sorted(net)
    found = np.hstack([each.chunk.codes for each in table.slices(table.chunk_rows(2**28), 1)])
    codes = np.full((len(net), found.shape[1]), NONE, np.int32)
    codes[[names.index(name) for name in table.schema.names]] = found
    return codes


def _coded_mappings(net: Network, rows: Sequence[Any], rules: CellRules) -> Codes:
    """Code rows whose keys are all variables, without the cost of building a frame."""
    cells: dict[str, list[object]] = {name: [None] * len(rows) for name in net}
    for place, row in enumerate(rows):
        for node, value in by_node(net, row, "A row"):
            cells[node.name][place] = value
    rules = rules.matched({name: name for name in net}, (), "the rows given")
    coder = Coder.declared(Schema(sorted(variables_of(net).values())), rules)
    places = np.arange(len(rows))
    columns = {name: EncodedColumn(name, decoded(values), places) for name, values in cells.items()}
    return coder.chunk(columns.get, len(rows), Origin("the rows given")).codes


def kept_columns(source: Source, ignore: Names) -> dict[str, int]:
    """Return each column's place, by its name."""
    if len(set(source.names)) < len(source.names):
        repeated = max(source.names, key=source.names.count)
        raise DataError(f"In {source.label}, two columns are named {repeated!r}. Rename one.")
    headings = Labels(source.names)
    ignored = list(each_of(ignore))
    for name in ignored:
        is_name = isinstance(name, str | Integral) and not isinstance(name, bool)
        if not (is_name or headings.candidates(name)):
            raise InvalidArgument(f"ignore takes the names of columns, not {name!r}.")
    skipped = {headings.index(name, "column") for name in ignored}
    places = headings.position.items()
    return {name: c for name, c in places if c not in skipped and not is_stored_index(name)}


def match_columns(
    source: Source,
    variables: Labels,
    expected: Collection[int] = (),
    known: Collection[Variable] = (),
) -> dict[str, int]:
    """Return each variable's column, in their order. Others are reported, unless `expected`.

    A variable that is `known`, and has no column of its name, may have one headed by its title.
    """
    names, exact = variables.position, set(source.names)
    columns: dict[str, int] = {}
    for column, heading in enumerate(source.names):
        found = [
            name for name in variables.candidates(heading) if name == heading or name not in exact
        ]
        if len(found) > 1:
            raise DataError(
                f"In {source.label}, the column {variables.complaint(heading, 'variable')}"
            )
        if found and columns.setdefault(found[0], column) != column:
            raise DataError(
                f"In {source.label}, the columns {source.names[columns[found[0]]]!r} and "
                f"{heading!r} both stand for the variable {found[0]!r}. Rename or remove one."
            )
    if len(columns) < len(source.names):
        columns |= _by_title(source.names, columns, known)
    if not columns:
        raise DataError(
            f"No column of {source.label} is a variable of the network. The columns are "
            f"{listing(source.names) or 'none'}; the variables are {listing(names)}."
            + (_NO_HEADER if _look_like_cells(source.names, known) else "")
        )
    taken = {*columns.values(), *expected}
    others = [h for c, h in enumerate(source.names) if not (c in taken or is_unnamed(h, c))]
    if others:
        unmatched = Labels(name for name in names if name not in columns)
        warn(_passed_over(others, unmatched), topic="unmatched columns")
    return {name: columns[name] for name in names if name in columns}


def _by_title(
    headings: Sequence[str], by_name: dict[str, int], known: Collection[Variable]
) -> dict[str, int]:
    """Return the further columns whose heading is one variable's title, and no other column's."""
    owners: dict[str, list[str]] = {}
    for variable in known:
        if variable.title:
            owners.setdefault(variable.title, []).append(variable.name)
    titles, taken, pairs = Labels(owners), set(by_name.values()), []
    for column, heading in enumerate(headings):
        names = [name for title in titles.candidates(heading) for name in owners[title]]
        if len(names) == 1 and column not in taken and names[0] not in by_name:
            pairs.append((names[0], column))
    times = Counter(name for name, _ in pairs)
    return {name: column for name, column in pairs if times[name] == 1}


def _look_like_cells(headings: Sequence[str], known: Collection[Variable]) -> bool:
    states = Labels({state for variable in known for state in variable.states})
    n_cells = sum(bool(states.candidates(h)) or not np.isnan(number_of(h)) for h in headings)
    return n_cells > len(headings) / 2


def _passed_over(headings: list[str], unmatched: Labels) -> str:
    guesses = [(heading, unmatched.nearest(heading)) for heading in headings[:8]]
    return (
        f"Passed over {counted(len(headings), 'column')} matching no variable: {listing(headings)}."
        + "".join(f" Is {heading!r} meant to be {name!r}?" for heading, name in guesses if name)
    )
