"""Tables without gaps: each row with its best explanation, or with samples from its posterior."""

from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from sepset.compiling import Codes
from sepset.context import Context
from sepset.engine.evidence import CodedEvidence
from sepset.engine.outputs import BestStates, Samples
from sepset.engine.program import Program, prepare
from sepset.inference.explanation_search import MAX_DENSE
from sepset.inference.fillings import correct_bounds
from sepset.inference.table_scan import DistinctAnswers
from sepset.inference.variable_index import VariableIndex, index_of
from sepset.learning.parameters.regimes import Filler, completed_by_regime
from sepset.learning.parameters.sufficient_statistics import impossible_row
from sepset.model.network import Network
from sepset.tables.chunks import Chunk, concatenated
from sepset.tables.dataset import Dataset

_MAX_SLOTS = 2**22  # at a time
_SAMPLE_ROWS = 384


def with_best_fillings(net: Network, chunk: Chunk, context: Context) -> Chunk:
    """Return the chunk with each row's gaps filled by its most probable explanation."""
    index, has_gap = index_of(net, MAX_DENSE, bounded=True), chunk.is_incomplete
    if not (rows := chunk.only(has_gap)).n_rows:
        return chunk
    sample = CodedEvidence(
        index.numbers(chunk.names), rows.codes[:, :: 1 + rows.n_rows // _SAMPLE_ROWS]
    )
    program = prepare(index.factors, BestStates(), sample, context, n_rows=rows.n_rows)
    codes = chunk.codes.copy()
    codes[:, has_gap] = _fillings(net, index, program, rows, 0)[0]
    return replace(chunk, codes=codes)


def with_sampled_fillings(net: Network, data: Dataset, draws: int, key: int) -> Dataset:
    """Return the table with each row that has gaps as `draws` complete ones, sharing its weight.

    A row's samples follow from the key and its place among such rows, whatever chunk it is in.
    """
    return completed_by_regime(partial(_sampler, data, draws, key), net, data)


def _sampler(data: Dataset, draws: int, key: int, net: Network) -> Filler:
    index, n_rows = index_of(net), data.summary.n_incomplete
    sample = CodedEvidence(index.numbers(data.names), data.sample())
    program = prepare(index.factors, Samples(draws, key), sample, data.context, n_rows=n_rows)
    return partial(_sampled, net, program)


def _sampled(net: Network, program: Program, chunk: Chunk, rows_before: int) -> Chunk:
    whole, rows = chunk.complete_rows(), chunk.incomplete_rows()
    fillings = _fillings(net, index_of(net), program, rows, rows_before)
    weights = rows.row_weights / len(fillings)
    return concatenated([whole, *(replace(rows, codes=each, weights=weights) for each in fillings)])


def _fillings(
    net: Network, index: VariableIndex, program: Program, rows: Chunk, rows_before: int
) -> Codes:
    """Return fillings × variables × rows."""
    variables, step = index.numbers(rows.names), 1 + _MAX_SLOTS // program.n_slots
    filled = np.empty((program.n_slots // len(index.names), *rows.codes.shape), np.int32)
    for first in range(0, rows.n_rows, step):
        codes = rows.codes[:, first : first + step]
        found = program.run(CodedEvidence(variables, codes, first_row=rows_before + first))
        if program.output == BestStates() and index.wide:
            best = DistinctAnswers(*found, None)
            correct_bounds(net, rows.names, codes, best, None, program.context)
        if found.log_evidence.min() == -inf:
            raise impossible_row(rows.row_number(first + int(found.log_evidence.argmin())))
        states = found.values.reshape(len(filled), -1, codes.shape[1])
        filled[:, :, first : first + step] = states[:, variables]
    return filled
