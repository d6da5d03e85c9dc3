"""Running a question over a whole table, here or on a cluster, and handing over the result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from sepset.errors import InvalidArgument, SepsetWarning, collecting_warnings, warn
from sepset.files import PathLike, is_same_file
from sepset.inference.table_pass import Account, TablePass, TableQuestion
from sepset.progress import ProgressOption, reporting
from sepset.tables.frames import Frame
from sepset.tables.parquet import ParquetFiles
from sepset.tables.pieces import FrameSource, Piece
from sepset.tables.scheduling import Scheduler, cluster_for
from sepset.tables.source import TableLike, is_dask_frame, open_table
from sepset.tables.writing import write_table

if TYPE_CHECKING:
    from sepset.tables.cluster import Cluster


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


class Destination(NamedTuple):
    """The options that say where the work is done, and where its result goes."""

    output: PathLike | None
    escape_formulas: bool
    scheduler: Scheduler
    progress: ProgressOption


def start(question: TableQuestion, cases: TableLike, to: Destination, in_place: bool) -> TablePass:
    """`in_place` says whether the result holds all of the input, and so may replace it."""
    if not in_place and is_same_file(cases, to.output):
        raise InvalidArgument(f"The output would replace the input, {cases}. Name another file.")
    if is_lazy(cases, to) and to.scheduler is not None:
        raise InvalidArgument(
            "A Dask frame's result is lazy, and runs where you compute it. Leave `scheduler` out."
        )
    source = open_table(cases, question.net.dag._labels)
    if to.output is not None and isinstance(source, ParquetFiles) and source.takes_in(to.output):
        raise InvalidArgument(
            f"The output, {to.output}, would be a part of the input. Name another."
        )
    return TablePass(question, source, to.progress)


def is_lazy(cases: TableLike, to: Destination) -> bool:
    return is_dask_frame(cases) and to.output is None


def delivered(run: TablePass, cases: TableLike, to: Destination) -> Any:
    """The result as one frame, as a lazy Dask frame, or written to `output`."""
    if is_lazy(cases, to):
        return _lazily(run, cases)
    with cluster_for(cases, to.scheduler) as cluster:
        frames = _from_cluster(run, cluster, to) if cluster else run.question.frames(run)
        if to.output is None:
            first, *rest = frames
            result = first.above(rest).native
        else:
            write_table((frame.for_writing() for frame in frames), to.output, to.escape_formulas)
            account, others = run.account, run.table.other_names
            result = Written(account.n_rows, account.n_impossible, others, account.method)
    run.warn_of_impossible_rows()
    return result


class _Answered(NamedTuple):
    frame: Frame
    account: Account
    warnings: list[str]


def _answered(question: TableQuestion, piece: Piece) -> _Answered:
    run = TablePass(question, FrameSource(piece.frame, *piece.origin), False, quietly=True)
    with collecting_warnings() as warnings:
        first, *rest = question.frames(run)
    return _Answered(first.above(rest), run.account, warnings)


def _from_cluster(run: TablePass, cluster: "Cluster", to: Destination) -> Iterator[Frame]:
    question, said = replace(run.question, resources=run.resources.for_tasks()), set[str]()
    table, step = run.table, partial(_answered, question)
    with reporting(to.progress, question.description) as report:
        for part in cluster.answers(step, table.source, run.chunk_rows, table.verbatim, report):
            run.account += part.account
            for message in sorted(set(part.warnings) - said):
                warn(message)
            said.update(part.warnings)
            yield part.frame


def _lazily(run: TablePass, cases: Any) -> Any:
    from sepset.tables.dask_frames import mapped

    question = replace(run.question, resources=run.resources.for_tasks())
    return mapped(cases, partial(_partition_answered, question))


def _partition_answered(question: TableQuestion, piece: Piece) -> Any:
    from distributed import warn as warn_the_client

    frame, account, warnings = _answered(question, piece)
    if account.n_impossible:
        warnings.append(f"In {piece.origin.label}, {account.complaint(question.fate)}")
    for message in warnings:
        warn_the_client(message, SepsetWarning)
    return frame.native
