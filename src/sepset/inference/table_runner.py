"""Running a question over a whole table, here or on a cluster, to a frame or into a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from sepset.context import Context
from sepset.errors import InvalidArgument, SepsetWarning, collecting_warnings, warn
from sepset.files import PathLike, is_same_file
from sepset.inference.table_scan import RowCounts, TableQuestion, TableScan
from sepset.tables.frames import Frame
from sepset.tables.matching import purpose_of
from sepset.tables.partitions import cluster_for
from sepset.tables.schema import variables_of
from sepset.tables.sources import TableLike, is_dask_frame, open_table
from sepset.tables.sources.interface import FrameSlice, FrameSource
from sepset.tables.sources.parquet import ParquetFiles
from sepset.tables.sources.table_file import TableFile
from sepset.tables.writing import write_table

if TYPE_CHECKING:
    from sepset.tables.partitions.cluster import Cluster


@dataclass(frozen=True)
class Written:
    """The summary of a call with `output=`.

    `rows` were written, and `impossible_rows` of them have probability 0. `ignored_columns` and
    `method` are as in `Posteriors`.

    >>> import sepset as ss
    >>> ss.sample(ss.example("flu"), 100, output="flu.csv").rows
    100
    """

    rows: int
    impossible_rows: int
    ignored_columns: tuple[str, ...]
    method: str


def open_scan(
    question: TableQuestion, cases: TableLike, output: PathLike | None, context: Context
) -> TableScan:
    """Open the table and match its columns, having checked that the output can go where it says."""
    path = cases.path if isinstance(cases, TableFile) else cases
    if not question.KEEPS_INPUT and is_same_file(path, output):
        raise InvalidArgument(f"The output would replace the input, {path}. Name another file.")
    if is_lazy(cases, output) and context.scheduler is not None:
        raise InvalidArgument(
            "A Dask frame's result is lazy, and runs where you compute it. Leave `scheduler` out."
        )
    purpose = purpose_of(question.net, variables_of(question.net), question.rules)
    source = open_table(cases, purpose._replace(row_by_row=True))
    if output is not None and isinstance(source, ParquetFiles) and source.takes_in(output):
        raise InvalidArgument(f"The output, {output}, would be a part of the input. Name another.")
    return TableScan(question, source, context)


def is_lazy(cases: TableLike, output: PathLike | None) -> bool:
    return is_dask_frame(cases) and output is None


def run_scan(
    scan: TableScan, cases: TableLike, output: PathLike | None, escape_formulas: bool
) -> Any:
    """Return the result as one frame or as a lazy Dask frame, or write it to `output`."""
    if is_lazy(cases, output):
        from sepset.tables.sources.dask_frames import mapped

        return mapped(cases, partial(_answer_partition, scan.question, scan.context.for_tasks()))
    with cluster_for(cases, scan.context) as cluster:
        frames = _frames_from_cluster(scan, cluster) if cluster else scan.question.frames(scan)
        if output is None:
            first, *rest = frames
            result = first.above(rest).native
        else:
            write_table((frame.for_writing() for frame in frames), output, escape_formulas)
            counts, others = scan.counts, scan.table.other_names
            result = Written(counts.n_rows, counts.n_impossible, others, counts.method)
    scan.warn_of_impossible_rows()
    return result


class _TaskResult(NamedTuple):
    """What a worker sends back for one slice."""

    frame: Frame
    counts: RowCounts
    warnings: list[str]


def _answer_slice(question: TableQuestion, context: Context, rows: FrameSlice) -> _TaskResult:
    scan = TableScan(question, FrameSource(rows.frame, *rows.origin), context, quietly=True)
    with collecting_warnings() as warnings:
        first, *rest = question.frames(scan)
    return _TaskResult(first.above(rest), scan.counts, warnings)


def _frames_from_cluster(scan: TableScan, cluster: "Cluster") -> Iterator[Frame]:
    step = partial(_answer_slice, scan.question, scan.context.for_tasks())
    table, warned = scan.table, set[str]()
    with scan.context.reporting(scan.question.ACTIVITY) as report:
        for part in cluster.answers(step, table.source, scan.chunk_rows, table.verbatim, report):
            scan.counts += part.counts
            for message in sorted(set(part.warnings) - warned):
                warn(message)
            warned.update(part.warnings)
            yield part.frame


def _answer_partition(question: TableQuestion, context: Context, rows: FrameSlice) -> Any:
    from distributed import warn as warn_the_client

    frame, counts, warnings = _answer_slice(question, context, rows)
    if counts.n_impossible:
        warnings.append(f"In {rows.origin.label}, {counts.complaint(question)}")
    for message in warnings:
        warn_the_client(message, SepsetWarning)
    return frame.native
