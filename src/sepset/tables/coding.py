"""From a table's columns and labels to variables and state codes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from math import ceil, floor
from numbers import Integral
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes
from sepset.errors import DataError, counted, listing, warn
from sepset.labels import Labels, spelled
from sepset.model.bins import Bins
from sepset.model.evidence import state_kind
from sepset.model.network import Network
from sepset.resources import run_jobs
from sepset.tables.cells import NO_STATE, CellReader, bad_cell, has_commas
from sepset.tables.frames import Encoded, Frame
from sepset.tables.heading import is_unnamed
from sepset.tables.pieces import Origin, Source

_MAX_CHUNK_CELLS, _MIN_CHUNK_ROWS = 2**22, 16
_MAX_FILE_CELLS = 2**21  # fewer, since these take memory that a frame has already
_BYTES_PER_CELL = 64  # at the worst, while a chunk is parsed and coded
_ROWS_WORTH_THREADS = 4096


class Chunk(NamedTuple):
    frame: Frame
    codes: Codes  # variables × rows, with NONE for a gap
    respelled: set[str]  # the variables with a cell that is not its state's very text
    stand_ins: dict[str, list[str]]  # for a binned variable's column of numbers: one for each state


class CodedTable:
    """A table matched to a network: `variables` have a column each, and `others` are the rest."""

    def __init__(
        self, source: Source, net: Network, reader: CellReader, quietly: bool = False
    ) -> None:
        self.source, self._net, self._reader = source, net, reader
        self.columns = match_columns(source, net.dag._labels, range(len(source.names) * quietly))
        self.variables = list(self.columns)
        self.others = sorted(set(range(len(source.names))) - set(self.columns.values()))
        self.other_names = tuple(source.names[column] for column in self.others)

    def chunk_rows(self, room: float, extra_bytes_per_row: int = 0) -> int:
        """How many rows to take at a time, with `room` bytes to hold them."""
        width = len(self.source.names)
        fitting = room // (_BYTES_PER_CELL * (width + 1) + extra_bytes_per_row)
        most = _MAX_FILE_CELLS if self.source.whole is None else _MAX_CHUNK_CELLS
        return int(max(_MIN_CHUNK_ROWS, min(most // width, fitting)))

    @property
    def verbatim(self) -> list[int]:
        """The columns in which a comma is no decimal mark."""
        nodes = {column: self._net[name] for name, column in self.columns.items()}
        return [c for c, node in nodes.items() if has_commas(node.states, node.bins)] + self.others

    def chunks(self, n_rows: int, n_threads: int) -> Iterator[Chunk]:
        for frame, origin in self.source.pieces(n_rows, self.verbatim):
            yield self._code(frame, origin, n_threads)

    def _code(self, frame: Frame, origin: Origin, n_threads: int) -> Chunk:
        codes = np.empty((len(self.variables), len(frame)), np.int32)
        chunk = Chunk(frame, codes, set(), {})
        if not len(frame):
            return chunk
        encode = frame.encoder(list(self.columns.values()))
        strangers: list[tuple[int, str, object]] = []

        def code_column(index: int) -> None:
            name = self.variables[index]
            values, places = labels_in(origin, self.source.names, encode, self.columns[name])
            node = self._net[name]
            by_place = self._reader.codes(node._labels, node.bins, values)
            np.append(by_place, np.int32(NONE)).take(places, out=codes[index], mode="wrap")
            if node.bins and not any(node._labels.candidates(v) for v in values[:100]):
                chunk.stand_ins[name] = _stand_ins(node.bins, values)
            if name in chunk.stand_ins or any(
                code >= 0 and not (isinstance(v, str) and v == node.states[code])
                for v, code in zip(values, by_place.tolist(), strict=True)
            ):
                chunk.respelled.add(name)
            if NO_STATE in by_place and (rows := np.flatnonzero(codes[index] == NO_STATE)).size:
                strangers.append((int(rows[0]), name, values[places[rows[0]]]))

        for_each_column(code_column, codes.shape, n_threads)
        if strangers:
            row, name, value = min(strangers)
            node, heading = self._net[name], self.source.names[self.columns[name]]
            complaint = node._labels.complaint(value, state_kind(name, node.bins))
            raise bad_cell(origin, row, heading, complaint)
        return chunk


def labels_in(
    origin: Origin, names: Sequence[str], encode: Callable[[int], Encoded], column: int
) -> Encoded:
    """Arrow refuses cells such as lists as not implemented, and pandas as unhashable."""
    try:
        return encode(column)
    except (TypeError, NotImplementedError) as error:
        raise DataError(
            f"In {origin.label}, the cells of column {names[column]!r} are no labels ({error})."
        ) from None


def _stand_ins(bins: Bins, values: Sequence[object]) -> list[str]:
    """The representatives as text: whole numbers, where they can be, for a column of integers."""
    numbers = list(bins.representatives)
    if any(isinstance(v, Integral) for v in values) and not any(type(v) is float for v in values):
        for place, number in enumerate(numbers):
            whole = (
                n for n in (round(number), floor(number), ceil(number)) if bins.index(n) == place
            )
            numbers[place] = float(next(whole, number))
    return [*map(spelled, numbers)]


def for_each_column(work: Callable[[int], None], shape: tuple[int, ...], n_threads: int) -> None:
    """Call `work` with each index of columns × rows, on threads if the columns are long."""
    if shape[1] >= _ROWS_WORTH_THREADS and n_threads > 1:
        run_jobs(range(shape[0]), lambda stop: work, n_threads, lambda done: None)
    else:
        for index in range(shape[0]):
            work(index)


def match_columns(
    source: Source, variables: Labels, expected: Collection[int] = ()
) -> dict[str, int]:
    """Each variable's column, in their order. Other columns are reported, unless `expected`."""
    names, exact = variables.position, set(source.names)
    columns: dict[str, int] = {}
    others: list[str] = []
    for column, heading in enumerate(source.names):
        found = [
            name for name in variables.candidates(heading) if name == heading or name not in exact
        ]
        if len(found) > 1:
            raise DataError(
                f"In {source.label}, the column {variables.complaint(heading, 'variable')}"
            )
        if not found:
            others += [heading] * (not is_unnamed(heading, column) and column not in expected)
        elif columns.setdefault(found[0], column) != column:
            raise DataError(
                f"In {source.label}, the columns {source.names[columns[found[0]]]!r} and "
                f"{heading!r} both stand for the variable {found[0]!r}. Rename or remove one."
            )
    if not columns:
        raise DataError(
            f"No column of {source.label} is a variable of the network. The columns are "
            f"{listing(source.names) or 'none'}; the variables are {listing(names)}."
        )
    if others:
        warn(_passed_over(others, Labels(name for name in names if name not in columns)))
    return {name: columns[name] for name in names if name in columns}


def _passed_over(headings: list[str], unmatched: Labels) -> str:
    guesses = [(heading, unmatched.nearest(heading)) for heading in headings[:8]]
    return (
        f"Passed over {counted(len(headings), 'column')} matching no variable: {listing(headings)}."
        + "".join(f" Is {heading!r} meant to be {name!r}?" for heading, name in guesses if name)
    )
