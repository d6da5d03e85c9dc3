"""Anomaly detection: how improbable each observed cell is, given the rest of its row."""

from collections.abc import Iterable, Iterator
from functools import partial
from math import log
from typing import Any

import numpy as np

from sepset.compiling import NONE
from sepset.engine.factors import wanting
from sepset.files import PathLike
from sepset.inference.delivery import Destination, delivered, start
from sepset.inference.numbering import check_network, numbering_of
from sepset.inference.table_pass import Answerer, TablePass, TableQuestion
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.resources import Resources
from sepset.tables.cells import CellReader, Unknown
from sepset.tables.frames import Frame
from sepset.tables.scheduling import Scheduler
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
    scheduler: Scheduler = None,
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
    check_network(net)
    question = TableQuestion(
        net,
        partial(_frames, Evidence.checked(net, None, likelihood)),
        48 * len(net),
        "Scoring",
        "The cells that make them so have infinite surprise.",
        CellReader(unknown, missing),
        method,
        Resources(threads, max_memory, max_work),
    )
    to = Destination(output, escape_formulas, scheduler, progress)
    return delivered(start(question, cases, to, in_place=False), cases, to)


def _frames(soft: Evidence, run: TablePass) -> Iterator[Frame]:
    numbering, table = numbering_of(run.question.net), run.table
    factors = numbering.factors_under(soft)
    engine = Answerer(run, numbering, factors, wanting(factors), 1 + len(table.variables) // 2)
    for chunk in run.chunks():
        found = engine.answer(chunk.codes)
        run.count(whole := found.spread(found.log_evidence), engine)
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
