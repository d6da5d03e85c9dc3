"""What every question about a whole table shares: chunks in, each distinct row answered once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import Codes, Floats, Ints
from sepset.engine.batch import PER_ROW, SHARED_TREE, Batch
from sepset.engine.factors import Factors, Wanted
from sepset.engine.sheets import Cases, Scores
from sepset.errors import InvalidArgument, TooLarge, counted, in_bytes, listing, warn
from sepset.inference.numbering import Numbering
from sepset.model.network import Network
from sepset.progress import ProgressOption, Report, reporting
from sepset.resources import Resources, available_memory
from sepset.tables.cells import CellReader
from sepset.tables.coding import Chunk, CodedTable
from sepset.tables.frames import Frame
from sepset.tables.grouping import distinct_rows
from sepset.tables.pieces import Source

_REGIMES = {"exact": None, SHARED_TREE: SHARED_TREE, PER_ROW: PER_ROW}
_CHUNK_SHARE = 1 / 4  # of max_memory; the engine gets the rest


@dataclass(frozen=True)
class TableQuestion:
    """All that any process needs to answer some of the rows.

    `frames` gives the result chunk by chunk, at the cost of `bytes_per_row` beyond the input's.
    `fate` says what becomes of an impossible row.
    """

    net: Network
    frames: Callable[["TablePass"], Iterator[Frame]]
    bytes_per_row: int
    description: str
    fate: str
    reader: CellReader
    method: str
    resources: Resources

    def __post_init__(self) -> None:
        if self.method not in _REGIMES:
            raise InvalidArgument(
                f"For a table, method must be one of {listing(_REGIMES)}, not {self.method!r}. "
                "The approximate methods belong to query and marginals."
            )


@dataclass(frozen=True)
class Account:
    """Of the rows so far. Accounts of successive rows add up."""

    n_rows: int = 0
    n_impossible: int = 0
    first_impossible: int = 0
    method: str = PER_ROW

    def __add__(self, later: "Account") -> "Account":
        first = self.first_impossible if self.n_impossible else self.n_rows + later.first_impossible
        method = self.method if self.n_rows else later.method
        return Account(
            self.n_rows + later.n_rows, self.n_impossible + later.n_impossible, first, method
        )

    def complaint(self, fate: str) -> str:
        return (
            f"{counted(self.n_impossible, 'row')} of {self.n_rows:,} cannot occur in this "
            f"network, starting with row {self.first_impossible + 1}. {fate}"
        )


class TablePass:
    """One pass over a table, with its progress and its account."""

    def __init__(
        self,
        question: TableQuestion,
        source: Source,
        progress: ProgressOption,
        quietly: bool = False,
    ) -> None:
        self.question, self.resources, self._progress = question, question.resources, progress
        self.table = CodedTable(source, question.net, question.reader, quietly)
        self.regime = _REGIMES[question.method]
        self.account = Account(method=self.regime or PER_ROW)
        room = self.resources.memory * _CHUNK_SHARE
        self.chunk_rows = self.table.chunk_rows(room, question.bytes_per_row)  # the most in a chunk
        self._rows_before = self._current_rows = 0
        self._report: Report = lambda done, total: None

    def chunks(self) -> Iterator[Chunk]:
        """Each is to be followed by a call of `count`."""
        with reporting(self._progress, self.question.description) as self._report:
            for chunk in self.table.chunks(self.chunk_rows, self.resources.n_threads):
                self._rows_before, self._current_rows = self.account.n_rows, len(chunk.frame)
                yield chunk
            self._report(self.account.n_rows, self.account.n_rows)

    def report(self, share_of_chunk: float) -> None:
        done = self._rows_before + int(share_of_chunk * self._current_rows)
        self._report(done, self.table.source.max_rows)

    def count(self, log_evidence: Floats, engine: "Answerer") -> None:
        """Enter the current chunk in the account."""
        rows = np.flatnonzero(log_evidence == -inf)
        first = int(rows[0]) if len(rows) else 0
        self.account += Account(len(log_evidence), len(rows), first, engine.method)

    def warn_of_impossible_rows(self) -> None:
        if self.account.n_impossible:
            warn(self.account.complaint(self.question.fate))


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


def check_result_fits(size: int) -> None:
    if size > available_memory():
        raise TooLarge(
            f"The result alone takes {in_bytes(size)}, more than is available. "
            "Give `output` a path, and it streams to that file."
        )
