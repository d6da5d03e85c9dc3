"""The main job: exact posteriors for every row of a table with gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from sepset.checks import also_named, flag, one_of, refuse_true, warn_of_no_effect, whole
from sepset.compiling import Floats, Ints
from sepset.context import Context, Scheduler
from sepset.errors import InvalidArgument
from sepset.files import PathLike
from sepset.graph.dag import Names
from sepset.inference.marginals_program import marginals_program
from sepset.inference.posteriors_result import LazyPosteriors, Posteriors, as_frame, column_names
from sepset.inference.table_runner import Written, is_lazy, open_scan, run_scan
from sepset.inference.table_scan import (
    DistinctAnswers,
    TableQuestion,
    TableScan,
    check_result_fits,
)
from sepset.inference.variable_index import target_names
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network, check_network
from sepset.model.node import Node
from sepset.progress import ProgressOption
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.frames import Frame, wrap
from sepset.tables.options import check_output
from sepset.tables.sources import TableLike

_CARRIED = "log_evidence, carried"


@overload
def posteriors(
    net: Network | InfluenceDiagram | DynamicNetwork,
    cases: TableLike,
    targets: Names | None = ...,
    *,
    sequence: str | None = ...,
    time: str | None = ...,
    filtering: bool = ...,
    output: None = ...,
    escape_formulas: bool = ...,
    log_evidence: bool = ...,
    likelihood: Likelihood | None = ...,
    unknown: Unknown = ...,
    missing: Missing = ...,
    method: str = ...,
    samples: int = ...,
    seed: int | None = ...,
    threads: int | None = ...,
    max_memory: int | None = ...,
    max_work: float | None = ...,
    scheduler: Scheduler = ...,
    progress: ProgressOption = ...,
) -> Posteriors: ...
@overload
def posteriors(
    net: Network | InfluenceDiagram | DynamicNetwork,
    cases: TableLike,
    targets: Names | None = ...,
    *,
    sequence: str | None = ...,
    time: str | None = ...,
    filtering: bool = ...,
    output: PathLike,
    escape_formulas: bool = ...,
    log_evidence: bool = ...,
    likelihood: Likelihood | None = ...,
    unknown: Unknown = ...,
    missing: Missing = ...,
    method: str = ...,
    samples: int = ...,
    seed: int | None = ...,
    threads: int | None = ...,
    max_memory: int | None = ...,
    max_work: float | None = ...,
    scheduler: Scheduler = ...,
    progress: ProgressOption = ...,
) -> Written: ...
@also_named(dbn="net")
def posteriors(
    net: Network | InfluenceDiagram | DynamicNetwork,
    cases: TableLike,
    targets: Names | None = None,
    *,
    sequence: str | None = None,
    time: str | None = None,
    filtering: bool = False,
    output: PathLike | None = None,
    escape_formulas: bool = True,
    log_evidence: bool = False,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Missing = (),
    method: str = "exact",
    samples: int = 1000,
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Posteriors | Written:
    """The exact posterior of every target (by default every variable) in every row.

    A continuous target gets its mean and sd.

    `cases` is a pandas, Polars or Arrow table, a Dask frame, a CSV, Parquet or xlsx file, or a
    folder or glob of Parquet files. Nulls, empty cells, `?` and the labels in `missing` are gaps;
    `missing={"age": [-9]}` gives them by column. A label that is no state is an error, or a gap
    under `unknown="missing"`. `likelihood` is soft evidence for all rows. An impossible row gets
    NaN and a `log_evidence` of `-inf`, and one warning counts such rows.

    With `output`, the result's frame streams to that file instead. `log_evidence` gives the frame a
    column of that name. `method` may force an exact regime, "shared-tree" or "per-row".
    `scheduler` is the address of a Dask cluster to do the work.

    For an influence diagram the targets are by default the chance nodes, and a row needs every
    decision on which they or its cells depend.

    For a dynamic network each row is a step, answered given its whole sequence or, with
    `filtering`, given the past and present. `sequence` and `time` name the columns that say where a
    row belongs. `log_evidence` is then ln P(row | the earlier rows). Where unobserved discrete
    variables switch an unobserved continuous state, only short sequences have an exact answer, and
    `method="particle-filter"` approximates it with so many `samples`, drawn by the `seed`.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"JohnCalls": ["yes", "yes"], "MaryCalls": ["yes", None]})
    >>> ss.posteriors(ss.example("burglary"), cases)["Burglary"].round(3)
    array([[0.284, 0.716],
           [0.016, 0.984]])
    """
    check_output(output, escape_formulas)
    log_evidence, filtering = flag("log_evidence", log_evidence), flag("filtering", filtering)
    context = Context(threads, max_memory, max_work, progress, seed, scheduler)
    rules = CellRules(unknown, missing)
    if isinstance(net, DynamicNetwork):
        from sepset.inference.dynamic.posteriors import PARTICLE_FILTER, SequencePosteriors
        from sepset.tables.sequences.panel import Layout

        if likelihood is not None:
            raise InvalidArgument(
                "A dynamic network takes no likelihood. Give the variable a child to observe."
            )
        if one_of("For a dynamic network, method", method, ("exact", PARTICLE_FILTER)) == "exact":
            warn_of_no_effect(posteriors, "on an exact answer", samples=samples, seed=seed)
        refuse_true(samples=samples)
        names, samples = target_names(net, targets), whole("samples", samples, 1)
        asked = SequencePosteriors(net, names, filtering, method, log_evidence, samples)
        found: Posteriors | Written = asked.answer(
            cases, Layout(sequence, time), rules, context, output, escape_formulas
        )
        return found
    diagram = None
    if isinstance(net, InfluenceDiagram):
        diagram, net = net, net.network
        targets = diagram._chance_targets(targets)
        diagram._checked_evidence(None, likelihood)
    check_network(net)
    warn_of_no_effect(
        posteriors, "on a static network", sequence=sequence, time=time, filtering=filtering
    )
    warn_of_no_effect(posteriors, "on an exact answer", samples=samples, seed=seed)
    names, soft = target_names(net, targets), Evidence.checked(net, None, likelihood)
    in_one_array = output is None and scheduler is None and not is_lazy(cases, output)
    # In a frame the log-evidence must travel as a column, whether or not one is wanted.
    column = "log_evidence" if log_evidence else _CARRIED if output is None else None
    question = _PosteriorsQuestion(net, soft, rules, method, names, column, in_one_array, diagram)
    scan, nodes = open_scan(question, cases, output, context), question.nodes
    if in_one_array:
        answers, others = question.whole(scan)
        scan.warn_of_impossible_rows()
        return Posteriors(nodes, answers, others, scan.counts.method, log_evidence)
    result = run_scan(scan, cases, output, escape_formulas)
    if isinstance(result, Written):
        return result
    if is_lazy(cases, output):
        return LazyPosteriors(nodes, result, method, log_evidence)
    answers, others = _taken_apart(wrap(result), len(scan.table.others))
    return Posteriors(nodes, answers, others, scan.counts.method, log_evidence)


@dataclass(frozen=True)
class _PosteriorsQuestion(TableQuestion):
    """The marginals of `targets` in each row."""

    ACTIVITY = "Scoring"
    IF_IMPOSSIBLE = "Their probabilities are NaN, and their log_evidence is -inf."

    targets: list[str]
    evidence_column: str | None
    in_one_array: bool
    diagram: InfluenceDiagram | None  # whose chance part the network is

    @property
    def nodes(self) -> list[Node]:
        return [self.net[name] for name in self.targets]

    def bytes_per_row(self) -> int:
        return 0 if self.in_one_array else 64 * len(column_names(self.nodes))

    def _answers(
        self, program: Any, chunk: Chunk, scan: TableScan, room: Floats | None = None
    ) -> DistinctAnswers:
        found: DistinctAnswers = program.answers(chunk, scan.report, room=room)
        if self.diagram is None:
            return found
        from sepset.inference.decisions.past_cases import log_choices

        lacking, involved = np.zeros_like(found.log_evidence), {*self.targets, *self.soft.names}
        places = slice(None) if found.place is None else found.place
        lacking[places] = log_choices(self.diagram, involved, chunk, scan.rows_before)
        return found._replace(log_evidence=found.log_evidence + lacking)

    def frames(self, scan: TableScan) -> Iterator[Frame]:
        program = marginals_program(scan, self.targets)
        added = [self.evidence_column] if self.evidence_column else []
        for rows in scan.slices():
            answers = self._answers(program, rows.chunk, scan)
            scan.count(answers.expand(answers.log_evidence), program.regime)
            yield as_frame(self.nodes, answers, rows.frame.select(scan.table.others), added)

    def whole(self, scan: TableScan) -> tuple[DistinctAnswers, Frame]:
        """Return all the answers, written straight into one array, and the other columns."""
        source = scan.table.source
        others = scan.table.others
        program = marginals_program(scan, self.targets)
        n_slots = len(column_names(self.nodes))
        check_result_fits(8 * n_slots * source.max_rows)
        values, used = np.empty((n_slots, source.max_rows)), 0
        logs, kept = [], []
        places: list[tuple[int, int, Any]] = []
        for rows in scan.slices():
            part = self._answers(program, rows.chunk, scan, values[:, used:])
            scan.count(part.expand(part.log_evidence), program.regime)
            logs.append(part.log_evidence)
            places.append((used, len(part.log_evidence), part.place))
            used += len(part.log_evidence)
            if source.whole is None:
                kept.append(rows.frame.select(others))
        place: Ints | None = None
        if used < scan.counts.n_rows:
            place = np.concatenate(
                [at + (np.arange(n) if own is None else own) for at, n, own in places]
            )
        frame = kept[0].above(kept[1:]) if source.whole is None else source.whole.select(others)
        return DistinctAnswers(np.concatenate(logs), values[:, :used], place), frame


def _taken_apart(frame: Frame, n_others: int) -> tuple[DistinctAnswers, Frame]:
    numbers = np.stack([np.asarray(frame.native[name]) for name in frame.names[n_others:]])
    return DistinctAnswers(numbers[-1], numbers[:-1], None), frame.select(range(n_others))
