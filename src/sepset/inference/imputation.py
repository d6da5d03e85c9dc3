"""Filling each row's gaps with its most probable explanation."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats
from sepset.engine.factors import wanting, wanting_best_states
from sepset.errors import ImpossibleEvidence, TooLarge
from sepset.files import PathLike
from sepset.inference.delivery import Destination, delivered, is_lazy, start
from sepset.inference.explainer import MAX_DENSE, Explainer
from sepset.inference.noisy_forms import absent_state
from sepset.inference.numbering import check_network, numbering_of
from sepset.inference.table_pass import Answerer, Answers, TablePass, TableQuestion
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.resources import Resources
from sepset.tables.cells import CellReader, Unknown
from sepset.tables.coding import Chunk
from sepset.tables.filling import Filler
from sepset.tables.frames import Frame, check_new_names
from sepset.tables.grouping import distinct_rows
from sepset.tables.scheduling import Scheduler
from sepset.tables.source import TableLike


def impute(
    net: Network,
    cases: TableLike,
    *,
    probability: bool | str = False,
    output: PathLike | None = None,
    escape_formulas: bool = True,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Iterable[object] | str = (),
    method: str = "exact",
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Any:
    """The table with each row's gaps filled by that row's `mpe`.

    Observed cells, other columns and column types stay as they are, and an impossible row keeps its
    gaps. A binned variable's column of numbers gets the bin's representative.

    `probability` adds a column, of that name or the one given, with P(the row's filling | its
    observed cells). The other options are those of `posteriors`.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Sinus": [None, None], "Nose": ["yes", "no"], "Flu": ["yes", None]})
    >>> impute(ss.example("flu"), cases).rows()
    [('yes', 'yes', 'yes'), ('no', 'no', 'no')]
    """
    check_network(net)
    added = [probability if isinstance(probability, str) else "probability"] if probability else []
    question = TableQuestion(
        net,
        partial(_frames, Evidence.checked(net, None, likelihood), added),
        16 * len(net),
        "Imputing",
        "Their gaps were left.",
        CellReader(unknown, missing),
        method,
        Resources(threads, max_memory, max_work),
    )
    to = Destination(output, escape_formulas, scheduler, progress)
    run = start(question, cases, to, in_place=True)
    check_new_names(run.table.source.names, added)
    if is_lazy(cases, to):
        from sepset.tables.dask_frames import with_room_for

        columns = run.table.columns.items()
        cases = with_room_for(cases, {c: net[v].states for v, c in columns if not net[v].bins})
    return delivered(run, cases, to)


def _frames(soft: Evidence, added: list[str], run: TablePass) -> Iterator[Frame]:
    net, resources = run.question.net, run.resources
    for_sums, for_maxima = numbering_of(net), numbering_of(net, MAX_DENSE, bounded=True)
    factors = for_maxima.factors_under(soft)
    maxima = Answerer(run, for_maxima, factors, wanting_best_states(factors))
    factors = for_sums.factors_under(soft)
    sums, filler = Answerer(run, for_sums, factors, wanting(factors)), Filler(run.table, net)
    columns = for_maxima.numbers(run.table.variables)

    def explain(chunk: Chunk) -> _Explained:
        best = maxima.answer(chunk.codes, run.report)
        if for_maxima.wide:
            rows = distinct_rows(chunk.codes)[0] if chunk.codes.size else chunk.codes
            correct_bounds(
                net, run.table.variables, rows, best, soft.soft, resources, run.account.n_rows
            )
        run.count(best.spread(best.log_evidence), maxima)
        best.slots[:, best.log_evidence == -inf] = NONE
        states = best.spread(
            np.stack([best.slots[v] for v in columns], dtype=np.int32, casting="unsafe")
        )
        chances = np.empty((len(added), len(chunk.frame)))
        if added:
            after, before = (
                sums.answer(codes) for codes in (np.maximum(states, chunk.codes), chunk.codes)
            )
            with np.errstate(invalid="ignore"):
                chances[0] = np.exp(
                    after.spread(after.log_evidence) - before.spread(before.log_evidence)
                )
        return _Explained(chunk, states, np.minimum(chances, 1))

    def fill(part: _Explained) -> Frame:
        frame = filler.fill(part.chunk, part.states, resources.n_threads)
        return frame.beside(added, part.chances) if added else frame

    parts = map(explain, run.chunks())
    if (whole := run.table.source.whole) is not None:
        # A column's type can depend on what is written, so a frame is filled in one piece.
        parts = map(_joined, [whole], [list(parts)])
    return map(fill, parts)


class _Explained(NamedTuple):
    chunk: Chunk
    states: Codes
    chances: Floats


def _joined(whole: Frame, parts: list[_Explained]) -> _Explained:
    if len(parts) == 1:
        return parts[0]
    chunks, states, chances = zip(*parts, strict=True)
    respelled = {name for chunk in chunks for name in chunk.respelled}
    stand_ins = {
        n: s for n, s in chunks[0].stand_ins.items() if all(n in c.stand_ins for c in chunks)
    }
    chunk = Chunk(whole, np.hstack([chunk.codes for chunk in chunks]), respelled, stand_ins)
    return _Explained(chunk, np.hstack(states), np.hstack(chances))


def correct_bounds(
    net: Network,
    variables: Sequence[str],
    distinct: Codes,
    best: Answers,
    likelihood: Likelihood | None,
    resources: Resources,
    rows_before: int = 0,
) -> None:
    """A wide noisy node's bound is exact only where it is absent. Other rows are redone."""
    numbering = numbering_of(net, MAX_DENSE, bounded=True)
    inexact = [
        best.slots[numbering.number[name]] != absent_state(net[name]) for name in numbering.wide
    ]
    for row in np.flatnonzero(np.any(inexact, axis=0) & (best.log_evidence > -inf)):
        cells = zip(variables, distinct[:, row].tolist(), strict=True)
        given = {name: net[name].states[code] for name, code in cells if code != NONE}
        explainer = Explainer(net, given, likelihood, resources)
        try:
            explainer.log_evidence(False)
            best.log_evidence[row], best.slots[:, row] = explainer.best(False)
        except ImpossibleEvidence:
            best.log_evidence[row] = -inf
        except TooLarge as error:
            first = row if best.place is None else np.argmax(best.place == row)
            raise TooLarge(f"In row {rows_before + first + 1}: {error}") from None
