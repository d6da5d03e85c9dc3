"""From a table's columns and labels to variables and state codes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes
from sepset.errors import DataError, InvalidArgument, counted, listing, warn
from sepset.labels import Labels, is_absent, loose_key
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.resources import run_jobs
from sepset.tables.frames import Encoded, Frame
from sepset.tables.heading import is_unnamed
from sepset.tables.source import Source
from sepset.tables.text_cells import GAPS_UNLESS_STATES

Unknown = Literal["error", "missing"]

_NO_STATE = -2
_MAX_CHUNK_CELLS, _MIN_CHUNK_ROWS = 2**22, 16
_BYTES_PER_CELL = 64  # at the worst, while a chunk is parsed and coded
_ROWS_WORTH_THREADS = 4096


class Chunk(NamedTuple):
    frame: Frame
    codes: Codes  # variables × rows, with NONE for a gap
    respelled: set[str]  # the variables with a cell that is not its state's very text


class CodedTable:
    """A table matched to a network: `variables` have a column each, and `others` are the rest."""

    def __init__(
        self, source: Source, net: Network, unknown: Unknown, missing: Iterable[object] | str
    ) -> None:
        if unknown not in ("error", "missing"):
            raise InvalidArgument(f"unknown must be 'error' or 'missing', not {unknown!r}.")
        self.source, self._net, self._unknown = source, net, unknown
        listed = isinstance(missing, Iterable) and not isinstance(missing, str)
        self._missing = Labels(map(str, missing if listed else [missing]))
        self.columns = _match_columns(source, net)
        self.variables = list(self.columns)
        self.others = sorted(set(range(len(source.names))) - set(self.columns.values()))
        self.other_names = tuple(source.names[column] for column in self.others)

    def chunk_rows(self, room: float, extra_bytes_per_row: int = 0) -> int:
        """How many rows to take at a time, with `room` bytes to hold them."""
        width = len(self.source.names)
        fitting = room // (_BYTES_PER_CELL * (width + 1) + extra_bytes_per_row)
        return int(max(_MIN_CHUNK_ROWS, min(_MAX_CHUNK_CELLS // width, fitting)))

    def chunks(self, n_rows: int, n_threads: int) -> Iterator[Chunk]:
        first_row = 0
        with_commas = [
            c for name, c in self.columns.items() if "," in "".join(self._net[name].states)
        ]
        for frame in self.source.chunks(n_rows, [*with_commas, *self.others]):
            yield self._code(frame, first_row, n_threads)
            first_row += len(frame)

    def _code(self, frame: Frame, first_row: int, n_threads: int) -> Chunk:
        codes = np.empty((len(self.variables), len(frame)), np.int32)
        chunk = Chunk(frame, codes, set())
        if not len(frame):
            return chunk
        encode = frame.encoder(list(self.columns.values()))
        strangers: list[tuple[int, str, object]] = []

        def code_column(index: int) -> None:
            name = self.variables[index]
            values, places = self._encode(encode, name)
            by_place = [self._code_of(self._net[name], value) for value in values]
            np.array([*by_place, NONE], np.int32).take(places, out=codes[index], mode="wrap")
            states = self._net[name].states
            if any(
                code >= 0 and not (isinstance(v, str) and v == states[code])
                for v, code in zip(values, by_place, strict=True)
            ):
                chunk.respelled.add(name)
            if _NO_STATE in by_place and (rows := np.flatnonzero(codes[index] == _NO_STATE)).size:
                strangers.append((int(rows[0]), name, values[places[rows[0]]]))

        for_each_column(code_column, codes.shape, n_threads)
        if strangers:
            row, name, value = min(strangers)
            raise DataError(
                f"In {self.source.label}, row {first_row + row + 1}, column "
                f"{self.source.names[self.columns[name]]!r}: "
                f"{self._net[name]._labels.complaint(value, f'state of {name!r}')} "
                "To read it as a gap, list it under `missing`, or set `unknown` to 'missing'."
            )
        return chunk

    def _encode(self, encode: Callable[[int], Encoded], name: str) -> Encoded:
        try:
            return encode(self.columns[name])
        except (TypeError, NotImplementedError) as error:
            raise DataError(
                f"In {self.source.label}, the cells of column {name!r} are no labels ({error})."
            ) from None

    def _code_of(self, node: Node, value: object) -> int:
        if is_absent(value) or str(value) in self._missing.position:
            return NONE
        if (state := node._labels.position.get(str(value))) is not None:
            return state
        if self._missing.candidates(value):
            return NONE
        if (state := node._labels.find(value)) is not None:
            return state
        if node._labels.candidates(value):
            return _NO_STATE  # it is one of several states, so calling it a gap would lose it
        is_gap = self._unknown == "missing" or loose_key(str(value)) in GAPS_UNLESS_STATES
        return NONE if is_gap else _NO_STATE


def for_each_column(work: Callable[[int], None], shape: tuple[int, ...], n_threads: int) -> None:
    """Call `work` with each index of columns × rows, on threads if the columns are long."""
    if shape[1] >= _ROWS_WORTH_THREADS:
        run_jobs(range(shape[0]), lambda stop: work, n_threads, lambda done: None)
    else:
        for index in range(shape[0]):
            work(index)


def _match_columns(source: Source, net: Network) -> dict[str, int]:
    """Each variable's column, in the network's order. Columns of no variable are reported."""
    variables, exact = net.dag._labels, set(source.names)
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
            others += [heading] * (not is_unnamed(heading, column))
        elif columns.setdefault(found[0], column) != column:
            raise DataError(
                f"In {source.label}, the columns {source.names[columns[found[0]]]!r} and "
                f"{heading!r} both stand for the variable {found[0]!r}. Rename or remove one."
            )
    if not columns:
        raise DataError(
            f"No column of {source.label} is a variable of the network. The columns are "
            f"{listing(source.names) or 'none'}; the variables are {listing(net.names)}."
        )
    if others:
        warn(_passed_over(others, Labels(name for name in net if name not in columns)))
    return {name: columns[name] for name in net if name in columns}


def _passed_over(headings: list[str], unmatched: Labels) -> str:
    guesses = [(heading, unmatched.nearest(heading)) for heading in headings[:8]]
    return (
        f"Passed over {counted(len(headings), 'column')} matching no variable: {listing(headings)}."
        + "".join(f" Is {heading!r} meant to be {name!r}?" for heading, name in guesses if name)
    )
