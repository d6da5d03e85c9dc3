"""Anomaly detection: how improbable each observed cell is, given the rest of its row."""

from collections.abc import Iterator
from math import log
from typing import Any

import numpy as np

from sepset.checks import also_named, flag, warn_of_no_effect
from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context, Scheduler
from sepset.engine.outputs import Retractions
from sepset.errors import counted, warn
from sepset.files import PathLike
from sepset.inference.continuous.table_program import MixedTableProgram
from sepset.inference.dynamic.options import check_static_options
from sepset.inference.marginals_program import marginals_program
from sepset.inference.table_runner import open_scan, run_scan
from sepset.inference.table_scan import (
    DistinctAnswers,
    TableProgram,
    TableQuestion,
    TableScan,
)
from sepset.inference.variable_index import index_of
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network, check_network
from sepset.progress import ProgressOption
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.frames import Frame
from sepset.tables.options import check_output
from sepset.tables.sources import TableLike


@also_named(dbn="net")
def surprise(
    net: Network | DynamicNetwork,
    cases: TableLike,
    *,
    sequence: str | None = None,
    time: str | None = None,
    filtering: bool = False,
    output: PathLike | None = None,
    escape_formulas: bool = True,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Missing = (),
    method: str = "exact",
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Any:
    """−log2 P(cell | the row's other cells) for each observed cell, and NaN for each gap.

    For a number that is a density, so it depends on the units, and may be negative.

    The frame has the table's other columns, then one for each variable that has a column. In an
    impossible row, a cell whose removal would make the row possible gets infinity, and the others
    NaN. The options are those of `posteriors`.

    For a dynamic network each row is a step, and a cell is judged given all the rest of its
    sequence or, with `filtering`, given the past and the rest of its row.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Sinus": ["no"], "Nose": ["yes"], "Headache": ["no"]})
    >>> [round(bits, 1) for bits in surprise(ss.example("flu"), cases).row(0)]
    [0.8, 3.3, 0.2]
    """
    check_output(output, escape_formulas)
    context = Context(threads, max_memory, max_work, progress, scheduler=scheduler)
    filtering, rules = flag("filtering", filtering), CellRules(unknown, missing)
    if isinstance(net, DynamicNetwork):
        from sepset.inference.dynamic.surprises import surprise_in_sequences
        from sepset.tables.sequences.panel import Layout

        check_static_options(surprise, likelihood, method)
        found, n_inexact = surprise_in_sequences(
            net, cases, Layout(sequence, time), filtering, rules, context, output, escape_formulas
        )
        _warn_of_inexact(n_inexact, "sequence")
        return found
    check_network(net)
    warn_of_no_effect(
        surprise, "on a static network", sequence=sequence, time=time, filtering=filtering
    )
    question = _SurpriseQuestion(net, Evidence.checked(net, None, likelihood), rules, method)
    return run_scan(open_scan(question, cases, output, context), cases, output, escape_formulas)


class _SurpriseQuestion(TableQuestion):
    """A circuit's derivatives give all of a row's surprises in one pass (Darwiche, 2003).

    Where they do not, each observed cell becomes a row of its own with that cell hidden.
    """

    ACTIVITY = "Scoring"
    IF_IMPOSSIBLE = "The cells that make them so have infinite surprise."

    def bytes_per_row(self) -> int:
        return 48 * len(self.net)

    def frames(self, scan: TableScan) -> Iterator[Frame]:
        schema, n_inexact, at_once = scan.table.schema, 0, None
        every = [*schema.names, *schema.continuous]
        shown = [every.index(name) for name in self.net if name in scan.table.columns]
        program = marginals_program(scan, (), 1 + len(scan.table.columns) // 2, lenient=True)
        if not self.net.continuous:
            index = index_of(self.net)
            at_once = TableProgram(scan, index, Retractions(index.numbers(every)), targets=())
        for frame, chunk, _ in scan.slices():
            if at_once:
                bits, whole = _from_derivatives(at_once.answers(chunk), chunk)
            else:
                bits, whole = np.empty((len(every), chunk.n_rows)), np.full(chunk.n_rows, np.nan)
            regime = at_once.regime if at_once else ""
            if len(rest := np.flatnonzero(~np.isfinite(whole))) or not at_once:
                bits[:, rest], whole[rest], n = _cell_by_cell(program, chunk.take(rest), scan)
                n_inexact, regime = n_inexact + n, program.regime
            scan.count(whole, regime)
            yield frame.select(scan.table.others).beside([every[c] for c in shown], bits[shown])
        _warn_of_inexact(n_inexact, "row")


def _from_derivatives(odds: DistinctAnswers, chunk: Chunk) -> tuple[Floats, Floats]:
    """Return columns × rows of surprises, and the rows' log-evidence."""
    is_known = (chunk.codes != NONE) & np.isfinite(whole := odds.expand(odds.log_evidence))
    cells, bits = np.flatnonzero(is_known), np.full(is_known.shape, np.nan)
    bits.put(cells, np.log1p(odds.expand(odds.values).take(cells)) / log(2))
    return bits, whole


def _cell_by_cell(
    program: TableProgram | MixedTableProgram, chunk: Chunk, scan: TableScan
) -> tuple[Floats, Floats, int]:
    """Also return how many cells have no exact answer."""
    found, step, n_inexact = program.answers(chunk), scan.chunk_rows, 0
    whole, bits = found.expand(found.log_evidence), np.full(chunk.gaps.shape, np.nan)
    all_rows, all_columns = np.nonzero(~chunk.gaps.T)
    for first in range(0, len(all_rows), step):
        rows, columns = all_rows[first : first + step], all_columns[first : first + step]
        found = program.answers(_hiding(chunk.take(rows), columns))
        rest = found.expand(found.log_evidence)
        n_inexact += int(np.isnan(rest).sum())
        with np.errstate(invalid="ignore"):
            bits[columns, rows] = (rest - whole[rows]) / log(2)
        scan.report((first + len(rows)) / len(all_rows))
    np.maximum(bits[: len(chunk.codes)], 0, out=bits[: len(chunk.codes)])
    return bits, whole, n_inexact


def _warn_of_inexact(n_cells: int, whole: str) -> None:
    if n_cells:
        warn(
            f"{counted(n_cells, 'cell')} got NaN for want of an exact answer: the rest "
            f"of the {whole} leaves a continuous parent of a Softmax unobserved."
        )


def _hiding(chunk: Chunk, columns: Ints) -> Chunk:
    """Make a gap of one cell in each row, in place. The numbers' columns follow the codes'."""
    is_code = columns < len(chunk.codes)
    chunk.codes[columns[is_code], np.flatnonzero(is_code)] = NONE
    if chunk.numbers is not None:
        chunk.numbers[columns[~is_code] - len(chunk.codes), np.flatnonzero(~is_code)] = np.nan
    return chunk
