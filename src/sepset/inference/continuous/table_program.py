"""A mixed network's answers for the chunks of a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sepset.compiling import NONE, Codes, Floats
from sepset.errors import TooLarge
from sepset.inference.continuous.likelihoods import check_exact, inexact_rows
from sepset.inference.continuous.model import MixedRows, mixed_model
from sepset.inference.continuous.solver import Solver, completed
from sepset.inference.continuous.summaries import summarise
from sepset.inference.explanation_search import MAX_DENSE
from sepset.inference.slots import count_slots
from sepset.inference.table_scan import DistinctAnswers, TableScan
from sepset.inference.variable_index import index_of
from sepset.tables.chunks import Chunk


class MixedTableProgram:
    """The posteriors of `targets` in each row, as a `TableProgram` gives them for a discrete one.

    With `lenient`, a row that has no exact answer gets NaN as its evidence, in place of an error.
    """

    def __init__(
        self, scan: TableScan, targets: Sequence[str], cases_per_row: int = 1, lenient: bool = False
    ) -> None:
        self._scan, self._targets, self._lenient = scan, targets, lenient
        self._model = model = mixed_model(scan.question.net)
        factors, n_rows = model.index.factors_under(scan.question.soft), scan.table.source.max_rows
        context = scan.context.with_memory_share(3 / 4)
        self._solver = Solver(model, factors, context, scan.regime, cases_per_row * n_rows)

    @property
    def regime(self) -> str:
        return self._solver.used_regime

    def answers(
        self,
        chunk: Chunk,
        report: Callable[[float], object] = lambda share: None,
        room: Floats | None = None,
    ) -> DistinctAnswers:
        assert chunk.numbers is not None
        net, rows = self._model.net, self._rows(chunk)
        asked = [*self._targets, *self._scan.question.soft.names]
        if not self._lenient:
            check_exact(self._model, rows, asked)
        n_slots = count_slots(net, self._targets)
        out = np.empty((n_slots, chunk.n_rows)) if room is None else room[:, : chunk.n_rows]
        log_evidence = summarise(self._solver, rows, chunk.numbers, self._targets, out, report)
        if self._lenient:
            log_evidence[inexact_rows(self._model, rows, asked)] = np.nan
        return DistinctAnswers(log_evidence, out, None)

    def best_states(self, chunk: Chunk, names: Sequence[str]) -> tuple[Floats, Codes]:
        """Return each row's score, and the states of `names` in its most probable explanation.

        That is over the discrete variables, with the unobserved numbers integrated out.
        """
        model, rows = self._model, self._rows(chunk)
        check_exact(model, rows, list(model.net))
        solver = replace(self._solver, _programs={})
        if model.index.wide:  # its chain of helper variables holds for sums alone
            index = index_of(model.discrete, MAX_DENSE)
            if index.wide:
                raise TooLarge(
                    f"{next(iter(index.wide))!r} has too many parents for the most probable "
                    "explanation in a mixed network. Use fill='each' or fill='draw'."
                )
            model = type(model)(model.net, index)
            solver = replace(
                solver, model=model, factors=index.factors_under(self._scan.question.soft)
            )
            rows = replace(rows, variables=index.numbers(chunk.names))
        scores, states = np.empty(chunk.n_rows), np.empty((len(names), chunk.n_rows), np.int32)
        for batch in solver.conditioned(rows):
            score, every = batch.best_states()
            scores[batch.places], own = score, every[model.index.numbers(names)]
            states[:, batch.places] = np.where(score > -np.inf, own, NONE)
        return scores, states

    def completed(self, chunk: Chunk, noise: Floats | None) -> Floats:
        """Return the numbers with their gaps filled, for a chunk with their discrete ancestors."""
        found = completed(self._model, self._rows(chunk), self._scan.context.n_threads, noise)
        pairs = zip(self._model.nodes, found, strict=True)
        return np.array([node._restored(own) for node, own in pairs])

    def _rows(self, chunk: Chunk) -> MixedRows:
        assert chunk.numbers is not None
        first = self._scan.rows_before + 1
        return self._model.rows(
            chunk.names,
            chunk.codes,
            chunk.numbers,
            lambda row: f"row {first + chunk.row_number(row)}",
        )
