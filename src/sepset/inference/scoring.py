"""Feeding a table's chunks to the engine, each distinct row once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import inf

import numpy as np

from sepset.compiling import Codes, Floats
from sepset.engine.batch import PER_ROW, SHARED_TREE, Batch
from sepset.engine.factors import wanting
from sepset.engine.sheets import Cases, Scores
from sepset.errors import InvalidArgument, counted, listing, warn
from sepset.inference.numbering import Names, numbering_of, target_names
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption, Report, reporting
from sepset.resources import Resources
from sepset.tables.coding import Chunk, CodedTable, Unknown
from sepset.tables.grouping import distinct_rows
from sepset.tables.source import TableLike, open_table

_REGIMES = {"exact": None, SHARED_TREE: SHARED_TREE, PER_ROW: PER_ROW}
_CHUNK_SHARE = 1 / 8  # of max_memory; the engine gets the rest


class Scoring:
    """One pass over a table. A row's answer is `n_slots` numbers: each target's states in turn."""

    def __init__(
        self,
        net: Network,
        cases: TableLike,
        targets: Names | None,
        likelihood: Likelihood | None,
        method: str,
        unknown: Unknown,
        missing: Iterable[object] | str,
        resources: Resources,
    ) -> None:
        if method not in _REGIMES:
            raise InvalidArgument(f"method must be one of {listing(_REGIMES)}, not {method!r}.")
        numbering, names = numbering_of(net), target_names(net, targets)
        self._factors = numbering.factors_under(Evidence.checked(net, None, likelihood))
        self._wanted = wanting(self._factors, numbering.numbers(names))
        self.states = {name: net[name].states for name in names}
        self.n_slots = self._wanted.n_slots
        self.table = CodedTable(open_table(cases), net, unknown, missing)
        self._variables = np.array(numbering.numbers(self.table.variables), np.int64)
        self._resources, self._regime = resources, _REGIMES[method]
        self._batch: Batch | None = None
        self._report: Report = lambda done, total: None
        self.n_rows, self.n_impossible, self._first_impossible = 0, 0, 0

    @property
    def method(self) -> str:
        return self._batch.regime if self._batch else self._regime or PER_ROW

    @contextmanager
    def running(self, progress: ProgressOption, bytes_per_row: int) -> Iterator[Iterator[Chunk]]:
        """The chunks to pass to `score`. At the end, one warning counts the impossible rows."""
        n_rows = self.table.chunk_rows(self._resources.memory * _CHUNK_SHARE, bytes_per_row)
        with reporting(progress, "Scoring") as self._report:
            yield self.table.chunks(n_rows, self._resources.n_threads)
            self._report(self.n_rows, self.n_rows)
        if self.n_impossible:
            warn(
                f"{counted(self.n_impossible, 'row')} of {self.n_rows:,} cannot occur in this "
                f"network, starting with row {self._first_impossible + 1}. "
                "Their probabilities are NaN, and their log_evidence is -inf."
            )

    def score(self, chunk: Chunk, slots: Floats, first: int) -> tuple[Floats, Codes | None]:
        """Answer the distinct rows into the columns of `slots` from `first` on.

        Returns their log-evidence, and each row's place among them (None: its own).
        """
        n_rows, total = len(chunk.frame), self.table.source.max_rows
        if not n_rows:
            return np.empty(0), None
        distinct, place = distinct_rows(chunk.codes)
        cases = Cases(self._variables, distinct.reshape(-1), distinct.shape[1])
        scores = Scores(np.empty(cases.n_rows), slots.reshape(-1)[first:], slots.shape[1])
        if self._batch is None:
            to_come = total * cases.n_rows // n_rows
            held = min(self._resources.memory * _CHUNK_SHARE, 4.0 * chunk.codes.nbytes)
            room = replace(self._resources, reserved=held)
            self._batch = Batch(self._factors, self._wanted, cases, to_come, self._regime, room)
        self._batch.score(
            cases,
            scores,
            lambda done: self._report(self.n_rows + done * n_rows // cases.n_rows, total),
        )
        impossible = scores.log_evidence == -inf
        rows = np.flatnonzero(impossible if place is None else impossible[place])
        if len(rows) and not self.n_impossible:
            self._first_impossible = self.n_rows + int(rows[0])
        self.n_impossible += len(rows)
        self.n_rows += n_rows
        return scores.log_evidence, place
