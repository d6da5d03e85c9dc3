"""Filling the gaps of a table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sepset.checks import also_named, flag, one_of, warn_of_no_effect
from sepset.compiling import Codes, Floats
from sepset.context import Context, Scheduler
from sepset.files import PathLike
from sepset.inference.dynamic.options import check_static_options
from sepset.inference.fillings import DrawnFill, EachFill, Fill, JointFill, MixedJointFill
from sepset.inference.marginals_program import marginals_program
from sepset.inference.slots import count_slots
from sepset.inference.table_runner import is_lazy, open_scan, run_scan
from sepset.inference.table_scan import (
    TableQuestion,
    TableScan,
)
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network, check_network
from sepset.progress import ProgressOption
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.filling import Filler, numbers_for_bins
from sepset.tables.frames import Frame, check_new_names, wrap
from sepset.tables.matching import CodedSlice
from sepset.tables.options import check_output
from sepset.tables.sources import TableLike, is_dask_frame


@also_named(dbn="net")
def impute(
    net: Network | DynamicNetwork,
    cases: TableLike,
    *,
    sequence: str | None = None,
    time: str | None = None,
    fill: str = "joint",
    probability: bool | str = False,
    output: PathLike | None = None,
    escape_formulas: bool = True,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Missing = (),
    method: str = "exact",
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Any:
    """The table with each row's gaps filled in.

    With `fill="joint"` they get the row's `mpe`, and continuous ones their means given that. With
    "each" a cell gets its own mode or, if it is a number, its mean. With "draw" the row gets a
    sample from its posterior, by `seed`.

    Observed cells and other columns stay as they are, and an impossible row keeps its gaps. A
    binned variable's column of numbers gets the bin's representative, or under "each" their mean.
    Column types stay too, except that integers become floats to hold a mean.

    `probability` adds a column, of that name or the one given, with P(the states filled in | the
    observed cells). The other options are those of `posteriors`.

    For a dynamic network each row is a step, and all this is given its whole sequence: "joint" is
    the most probable path. The probability is still that of one row's states.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Sinus": [None, None], "Nose": ["yes", "no"], "Flu": ["yes", None]})
    >>> impute(ss.example("flu"), cases).rows()
    [('yes', 'yes', 'yes'), ('no', 'no', 'no')]
    """
    check_output(output, escape_formulas)
    if not isinstance(probability, str):
        wanted = flag("probability", probability, "True, False or a name for the column")
        probability = "probability" if wanted else ""
    added = [probability] if probability else []
    context = Context(threads, max_memory, max_work, progress, seed, scheduler)
    fill, key = one_of("fill", fill, ("joint", "each", "draw")), context.random_key()
    if fill != "draw":
        warn_of_no_effect(impute, "unless fill='draw'", seed=seed)
    if isinstance(net, DynamicNetwork):
        from sepset.inference.dynamic.imputation import SequenceImputation
        from sepset.tables.sequences.panel import Layout

        check_static_options(impute, likelihood, method)
        asked = SequenceImputation(net, fill, key, added, context)
        rules = CellRules(unknown, missing)
        return asked.answer(cases, Layout(sequence, time), rules, output, escape_formulas)
    check_network(net)
    warn_of_no_effect(impute, "on a static network", sequence=sequence, time=time)
    soft = Evidence.checked(net, None, likelihood)
    question = _ImputeQuestion(net, soft, CellRules(unknown, missing), method, fill, key, added)
    scan = open_scan(question, cases, output, context)
    check_new_names(scan.table.source.names, added)
    types = wrap(cases._meta) if is_dask_frame(cases) else None
    scan.question = question = replace(
        question,
        representatives=numbers_for_bins(scan.table, scan.chunk_rows, types),
        first_rows=_first_rows(scan) if fill == "draw" and (types is not None or scheduler) else {},
    )
    if is_lazy(cases, output):
        from sepset.tables.sources.dask_frames import with_floats, with_room_for

        columns, means = scan.table.columns, question.representatives if fill == "each" else ()
        cases = with_floats(
            cases, [c for v, c in columns.items() if v in means or v in net._gaussians]
        )
        labelled = (v for v in scan.table.schema.variables if not v.bins)
        cases = with_room_for(cases, {columns[v.name]: v.states for v in labelled})
    return run_scan(scan, cases, output, escape_formulas)


class _Imputed(NamedTuple):
    """Some rows with what each cell is to get, and the probability of each row's filling."""

    frame: Frame
    codes: Codes
    states: Codes
    numbers: Mapping[str, Floats]
    are_verbatim: list[bool]
    probabilities: Floats


@dataclass(frozen=True)
class _ImputeQuestion(TableQuestion):
    """Each row's filling. `added` names any column for its probability."""

    ACTIVITY = "Imputing"
    IF_IMPOSSIBLE = "Their gaps were left."
    KEEPS_INPUT = True

    fill: str
    key: int
    added: list[str]
    representatives: Mapping[str, list[str]] = field(default_factory=dict)  # to write for bins
    first_rows: Mapping[str, int] = field(default_factory=dict)  # of parts answered elsewhere

    def bytes_per_row(self) -> int:
        n_slots = count_slots(self.net, self.net)
        return 16 * len(self.net) if self.fill == "joint" else 32 * n_slots

    def frames(self, scan: TableScan) -> Iterator[Frame]:
        fill, sums = self._fill(scan), marginals_program(scan, ())
        filler, source = Filler(scan.table, self.representatives), scan.table.source
        first_row = self.first_rows.get(source.label, 0) + getattr(source, "rows_before", 0)

        def explain(rows: CodedSlice) -> _Imputed:
            chunk = rows.chunk
            scores, states, numbers = fill(chunk, first_row + scan.rows_before)
            scan.count(scores, fill.regime)
            logs = np.empty((len(self.added), len(rows.frame)))
            if self.added:
                after = sums.answers(replace(chunk, codes=np.maximum(states, chunk.codes)))
                before = sums.answers(chunk)
                with np.errstate(invalid="ignore"):
                    logs[0] = after.expand(after.log_evidence) - before.expand(before.log_evidence)
            is_gap = (
                dict(zip([*chunk.names, *chunk.schema.continuous], chunk.gaps, strict=True))
                if numbers
                else {}
            )
            written = {
                name: np.where(is_gap[name] & (scores > -inf), own, np.nan)
                for name, own in numbers.items()
                if name in self.representatives or name in self.net._gaussians
            }
            probabilities = np.minimum(np.exp(logs), 1)
            are_verbatim = filler.are_verbatim(rows)
            return _Imputed(rows.frame, chunk.codes, states, written, are_verbatim, probabilities)

        def write(part: _Imputed) -> Frame:
            frame = filler.fill(*part[:-1], scan.context.n_threads)
            return frame.beside(self.added, part.probabilities) if self.added else frame

        parts = map(explain, scan.slices())
        if source.whole is not None:
            # A column's type can depend on what is written, so a frame is filled in one piece.
            parts = map(_joined, [source.whole], [list(parts)])
        return map(write, parts)

    def _fill(self, scan: TableScan) -> Fill:
        if self.fill == "joint":
            return MixedJointFill(scan) if self.net.continuous else JointFill(scan)
        return EachFill(scan) if self.fill == "each" else DrawnFill(scan, self.key)


def _joined(whole: Frame, parts: list[_Imputed]) -> _Imputed:
    if len(parts) == 1:
        return parts[0]
    _, codes, states, numbers, are_verbatim, probabilities = zip(*parts, strict=True)
    return _Imputed(
        whole,
        np.hstack(codes),
        np.hstack(states),
        {name: np.concatenate([each[name] for each in numbers]) for name in numbers[0]},
        [all(each) for each in zip(*are_verbatim, strict=True)],
        np.hstack(probabilities),
    )


def _first_rows(scan: TableScan) -> dict[str, int]:
    """Return how many rows precede each part of the table. That takes a pass over it."""
    found, n_rows = dict[str, int](), 0
    for frame, origin in scan.table.source.slices(scan.chunk_rows, scan.table.verbatim):
        found.setdefault(origin.label, n_rows - origin.rows_before)
        n_rows += len(frame)
    return found
