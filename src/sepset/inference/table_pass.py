"""What every question about a whole table shares: chunks in, each distinct row answered once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import Codes, Floats, Ints
from sepset.engine.batch import PER_ROW, SHARED_TREE, Batch
from sepset.engine.factors import Factors, Wanted
from sepset.engine.sheets import Cases, Scores
from sepset.errors import InvalidArgument, TooLarge, counted, in_bytes, listing, warn
from sepset.files import PathLike, is_same_file
from sepset.inference.numbering import Numbering
from sepset.model.network import Network
from sepset.progress import ProgressOption, Report, reporting
from sepset.resources import Resources, available_memory
from sepset.tables.cells import CellReader, Unknown
from sepset.tables.coding import Chunk, CodedTable
from sepset.tables.frames import Frame
from sepset.tables.grouping import distinct_rows
from sepset.tables.source import TableLike, open_table
from sepset.tables.writing import write_table

_REGIMES = {"exact": None, SHARED_TREE: SHARED_TREE, PER_ROW: PER_ROW}
_CHUNK_SHARE = 1 / 4  # of max_memory; the engine gets the rest


@dataclass(frozen=True)
class Written:
    """What a call with `output=` did: the rows written, how many were impossible, and the method.

    >>> import sepset as ss
    >>> ss.sample(ss.example("flu"), 100, output="flu.csv").rows
    100
    """

    rows: int
    impossible_rows: int
    ignored_columns: tuple[str, ...]
    method: str


class TablePass:
    """One pass over a table, with its progress and its count of impossible rows."""

    def __init__(
        self,
        net: Network,
        cases: TableLike,
        unknown: Unknown,
        missing: Iterable[object] | str,
        method: str,
        resources: Resources,
        progress: ProgressOption,
    ) -> None:
        if method not in _REGIMES:
            raise InvalidArgument(
                f"For a table, method must be one of {listing(_REGIMES)}, not {method!r}. "
                "The approximate methods belong to query and marginals."
            )
        self.table = CodedTable(
            open_table(cases, net.dag._labels), net, CellReader(unknown, missing)
        )
        self.regime, self.resources, self._progress = _REGIMES[method], resources, progress
        self.n_rows, self.n_impossible, self._first_impossible = 0, 0, 0
        self.chunk_rows = 0  # the most in a chunk
        self._current_rows = 0
        self._report: Report = lambda done, total: None

    def chunks(self, description: str, bytes_per_row: int, fate: str) -> Iterator[Chunk]:
        """At the end, one warning counts the impossible rows and says their `fate`."""
        self.chunk_rows = self.table.chunk_rows(self.resources.memory * _CHUNK_SHARE, bytes_per_row)
        with reporting(self._progress, description) as self._report:
            for chunk in self.table.chunks(self.chunk_rows, self.resources.n_threads):
                self._current_rows = len(chunk.frame)
                yield chunk
                self.n_rows += len(chunk.frame)
            self._report(self.n_rows, self.n_rows)
        if self.n_impossible:
            warn(
                f"{counted(self.n_impossible, 'row')} of {self.n_rows:,} cannot occur in this "
                f"network, starting with row {self._first_impossible + 1}. {fate}"
            )

    def report(self, share_of_chunk: float) -> None:
        self._report(
            self.n_rows + int(share_of_chunk * self._current_rows), self.table.source.max_rows
        )

    def count_impossible(self, log_evidence: Floats) -> None:
        """Note which rows of the current chunk are."""
        rows = np.flatnonzero(log_evidence == -inf)
        if len(rows) and not self.n_impossible:
            self._first_impossible = self.n_rows + int(rows[0])
        self.n_impossible += len(rows)

    def deliver(
        self,
        frames: Iterator[Frame],
        output: PathLike | None,
        escape_formulas: bool,
        engine: "Answerer",
    ) -> Any:
        """The chunks of a result as one frame, or written to `output`."""
        if output is None:
            first, *rest = frames
            return first.above(rest).native
        write_table((frame.for_writing() for frame in frames), output, escape_formulas)
        return Written(self.n_rows, self.n_impossible, self.table.other_names, engine.method)


class Answers(NamedTuple):
    """For the distinct rows. `place` is each row's place among them (None: its own)."""

    log_evidence: Floats
    slots: Floats
    place: Codes | Ints | None

    def spread(self, array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        """From the distinct rows, along the last axis, to all rows."""
        return array if self.place is None else array.take(self.place, axis=-1)


class Answerer:
    """The engine, set up for one question about each row of a pass."""

    def __init__(
        self,
        run: TablePass,
        numbering: Numbering,
        factors: Factors,
        wanted: Wanted,
        per_row: int = 1,
    ) -> None:
        """`per_row` is about how many cases each row of the table will become."""
        self._per_row = per_row
        self._run, self._factors, self._wanted = run, factors, wanted
        self._variables = np.array(numbering.numbers(run.table.variables), np.int64)
        self._batch: Batch | None = None

    @property
    def method(self) -> str:
        return self._batch.regime if self._batch else self._run.regime or PER_ROW

    def answer(
        self,
        codes: Codes,
        report: Callable[[float], object] = lambda share: None,
        into: tuple[Floats, int] | None = None,
    ) -> Answers:
        """`into` is an array for the slots, and the column of it from which to write."""
        distinct, place = distinct_rows(codes) if codes.size else (codes, None)
        n, run = distinct.shape[1], self._run
        slots, first = into or (np.empty((self._wanted.n_slots, n)), 0)
        cases = Cases(self._variables, distinct.reshape(-1), n)
        scores = Scores(np.empty(n), slots.reshape(-1)[first:], slots.shape[1])
        if n:
            if self._batch is None:
                to_come = self._per_row * n * run.table.source.max_rows // codes.shape[1]
                held = min(run.resources.memory * _CHUNK_SHARE, 4.0 * codes.nbytes)
                room = replace(run.resources, reserved=held)
                self._batch = Batch(self._factors, self._wanted, cases, to_come, run.regime, room)
            self._batch.score(cases, scores, lambda done: report(done / n))
        return Answers(scores.log_evidence, slots[:, first : first + n], place)


def check_not_overwritten(cases: TableLike, output: PathLike | None) -> None:
    """For results that leave the input's cells out."""
    if is_same_file(cases, output):
        raise InvalidArgument(f"The output would replace the input, {cases}. Name another file.")


def check_result_fits(size: int) -> None:
    if size > available_memory():
        raise TooLarge(
            f"The result alone takes {in_bytes(size)}, more than is available. "
            "Give `output` a path, and it streams to that file."
        )
