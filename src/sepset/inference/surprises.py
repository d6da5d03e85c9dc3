"""Anomaly detection: how improbable each observed cell is, given the rest of its row."""

from collections.abc import Iterable, Iterator
from math import log
from typing import Any

import numpy as np

from sepset.compiling import NONE
from sepset.engine.factors import wanting
from sepset.files import PathLike
from sepset.inference.numbering import numbering_of
from sepset.inference.table_pass import Answerer, TablePass, check_not_overwritten
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.resources import Resources
from sepset.tables.cells import Unknown
from sepset.tables.frames import Frame
from sepset.tables.source import TableLike


def surprise(
    net: Network,
    cases: TableLike,
    *,
    output: PathLike | None = None,
    escape_formulas: bool = True,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Iterable[object] | str = (),
    method: str = "exact",
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    progress: ProgressOption = False,
) -> Any:
    """−log2 P(cell | the row's other cells) for each observed cell, and NaN for each gap.

    The frame has the table's other columns, then one for each variable that has a column. In an
    impossible row, a cell whose removal would make the row possible gets infinity, and the others
    NaN. The options are those of `posteriors`.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Sinus": ["no"], "Nose": ["yes"], "Headache": ["no"]})
    >>> [round(bits, 1) for bits in surprise(ss.example("flu"), cases).row(0)]
    [0.8, 3.3, 0.2]
    """
    check_not_overwritten(cases, output)
    numbering, resources = numbering_of(net), Resources(threads, max_memory, max_work)
    factors = numbering.factors_under(Evidence.checked(net, None, likelihood))
    run = TablePass(net, cases, unknown, missing, method, resources, progress)
    table = run.table
    engine = Answerer(run, numbering, factors, wanting(factors), 1 + len(table.variables) // 2)

    def frames() -> Iterator[Frame]:
        fate = "The cells that make them so have infinite surprise."
        for chunk in run.chunks("Scoring", 48 * len(table.variables), fate):
            found = engine.answer(chunk.codes)
            run.count_impossible(whole := found.spread(found.log_evidence))
            bits = np.full(chunk.codes.shape, np.nan)
            # Each observed cell becomes a row of its own, with that cell hidden.
            all_rows, all_columns = np.nonzero(chunk.codes.T != NONE)
            step = run.chunk_rows
            for first in range(0, len(all_rows), step):
                rows, columns = all_rows[first : first + step], all_columns[first : first + step]
                codes = chunk.codes.take(rows, axis=1)
                codes[columns, np.arange(len(rows))] = NONE
                found = engine.answer(codes)
                with np.errstate(invalid="ignore"):
                    gain = found.spread(found.log_evidence) - whole[rows]
                bits[columns, rows] = np.maximum(gain, 0) / log(2)
                run.report((first + len(rows)) / len(all_rows))
            yield chunk.frame.select(table.others).beside(table.variables, bits)

    return run.deliver(frames(), output, escape_formulas, engine)
