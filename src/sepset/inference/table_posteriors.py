"""The main job: exact posteriors for every row of a table with gaps."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, overload

import numpy as np

from sepset.compiling import Ints
from sepset.engine.factors import wanting
from sepset.files import PathLike
from sepset.graph.dag import Names
from sepset.inference.delivery import Destination, Written, delivered, is_lazy, start
from sepset.inference.numbering import check_network, numbering_of, target_names
from sepset.inference.posterior_tables import LazyPosteriors, Posteriors, as_frame, column_names
from sepset.inference.table_pass import (
    Answerer,
    Answers,
    TablePass,
    TableQuestion,
    check_result_fits,
)
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.resources import Resources
from sepset.tables.cells import CellReader, Unknown
from sepset.tables.frames import Frame, wrap
from sepset.tables.scheduling import Scheduler
from sepset.tables.source import TableLike

_CARRIED = "log_evidence, carried"


@overload
def posteriors(
    net: Network,
    cases: TableLike,
    targets: Names | None = ...,
    *,
    output: None = ...,
    escape_formulas: bool = ...,
    log_evidence: bool = ...,
    likelihood: Likelihood | None = ...,
    unknown: Unknown = ...,
    missing: Iterable[object] | str = ...,
    method: str = ...,
    threads: int | None = ...,
    max_memory: int | None = ...,
    max_work: float | None = ...,
    scheduler: Scheduler = ...,
    progress: ProgressOption = ...,
) -> Posteriors: ...
@overload
def posteriors(
    net: Network,
    cases: TableLike,
    targets: Names | None = ...,
    *,
    output: PathLike,
    escape_formulas: bool = ...,
    log_evidence: bool = ...,
    likelihood: Likelihood | None = ...,
    unknown: Unknown = ...,
    missing: Iterable[object] | str = ...,
    method: str = ...,
    threads: int | None = ...,
    max_memory: int | None = ...,
    max_work: float | None = ...,
    scheduler: Scheduler = ...,
    progress: ProgressOption = ...,
) -> Written: ...
def posteriors(
    net: Network,
    cases: TableLike,
    targets: Names | None = None,
    *,
    output: PathLike | None = None,
    escape_formulas: bool = True,
    log_evidence: bool = False,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Iterable[object] | str = (),
    method: str = "exact",
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Posteriors | Written:
    """The exact posterior of every target (by default every variable) in every row.

    `cases` is a pandas, Polars or Arrow table, a Dask frame, a CSV, Parquet or xlsx file, or a
    folder or glob of Parquet files. Nulls, empty cells, `?` and the labels in `missing` are gaps. A
    label that is no state is an error, or a gap under `unknown="missing"`. `likelihood` is soft
    evidence for all rows. An impossible row gets NaN and a `log_evidence` of `-inf`, and one
    warning counts such rows.

    With `output`, the result's frame streams to that file instead. `log_evidence` gives the frame a
    column of that name. `method` may force an exact regime, "shared-tree" or "per-row".
    `scheduler` is the address of a Dask cluster to do the work.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"JohnCalls": ["yes", "yes"], "MaryCalls": ["yes", None]})
    >>> ss.posteriors(ss.example("burglary"), cases)["Burglary"].round(3)
    array([[0.284, 0.716],
           [0.016, 0.984]])
    """
    check_network(net)
    nodes = [net[name] for name in target_names(net, targets)]
    soft, to = (
        Evidence.checked(net, None, likelihood),
        Destination(output, escape_formulas, scheduler, progress),
    )
    is_here = output is None and scheduler is None and not is_lazy(cases, to)
    # Elsewhere the log-evidence must travel as a column, whether or not one is wanted.
    evidence = ["log_evidence"] if log_evidence else [_CARRIED] * (output is None)
    question = TableQuestion(
        net,
        partial(_frames, [node.name for node in nodes], soft, evidence),
        0 if is_here else 64 * len(column_names(nodes)),
        "Scoring",
        "Their probabilities are NaN, and their log_evidence is -inf.",
        CellReader(unknown, missing),
        method,
        Resources(threads, max_memory, max_work),
    )
    run = start(question, cases, to, in_place=False)
    if is_here:
        answers, others = _whole(
            run, _engine([node.name for node in nodes], soft, run), len(column_names(nodes))
        )
        run.warn_of_impossible_rows()
        return Posteriors(nodes, answers, others, run.account.method, log_evidence)
    result = delivered(run, cases, to)
    if isinstance(result, Written):
        return result
    if is_lazy(cases, to):
        return LazyPosteriors(nodes, result, method, log_evidence)
    return Posteriors(
        nodes, *_taken_apart(wrap(result), len(run.table.others)), run.account.method, log_evidence
    )


def _engine(names: list[str], soft: Evidence, run: TablePass) -> Answerer:
    numbering = numbering_of(run.question.net)
    factors = numbering.factors_under(soft)
    return Answerer(run, numbering, factors, wanting(factors, numbering.numbers(names)))


def _frames(
    names: list[str], soft: Evidence, evidence: list[str], run: TablePass
) -> Iterator[Frame]:
    engine, nodes = _engine(names, soft, run), [run.question.net[name] for name in names]
    for chunk in run.chunks():
        answers = engine.answer(chunk.codes, run.report)
        run.count(answers.spread(answers.log_evidence), engine)
        yield as_frame(nodes, answers, chunk.frame.select(run.table.others), evidence)


def _taken_apart(frame: Frame, n_others: int) -> tuple[Answers, Frame]:
    numbers = np.stack([np.asarray(frame.native[name]) for name in frame.names[n_others:]])
    return Answers(numbers[-1], numbers[:-1], None), frame.select(range(n_others))


def _whole(run: TablePass, engine: Answerer, n_slots: int) -> tuple[Answers, Frame]:
    """Every chunk's answers, written straight into one array, and the table's other columns."""
    source, others = run.table.source, run.table.others
    check_result_fits(8 * n_slots * source.max_rows)
    slots, used = np.empty((n_slots, source.max_rows)), 0
    logs, kept = [], []
    places: list[tuple[int, int, Any]] = []
    for chunk in run.chunks():
        part = engine.answer(chunk.codes, run.report, into=(slots, used))
        run.count(part.spread(part.log_evidence), engine)
        logs.append(part.log_evidence)
        places.append((used, len(part.log_evidence), part.place))
        used += len(part.log_evidence)
        if source.whole is None:
            kept.append(chunk.frame.select(others))
    place: Ints | None = None
    if used < run.account.n_rows:
        place = np.concatenate(
            [at + (np.arange(n) if own is None else own) for at, n, own in places]
        )
    frame = kept[0].above(kept[1:]) if source.whole is None else source.whole.select(others)
    return Answers(np.concatenate(logs), slots[:, :used], place), frame
