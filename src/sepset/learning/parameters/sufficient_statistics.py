"""The counts that tables are fitted to: observed in complete rows, and expected in the others."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import inf

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, check_range, from_python, in_place
from sepset.engine.evidence import CodedEvidence
from sepset.engine.outputs import ExpectedCounts
from sepset.engine.program import Program, prepare
from sepset.errors import DataError
from sepset.learning.parameters.estimator import Estimate, Estimator, expected_log
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

_PASSES_EXPECTED = 20


class EStep:
    """The E-step. Complete rows are counted once, and the others by the engine each time."""

    def __init__(self, estimator: Estimator, data: Dataset) -> None:
        self._estimator, self._data = estimator, data
        self._has_helpers = bool(estimator.index.wide)  # a noisy node's, which are never observed
        self.is_certain = not (self._has_helpers or data.has_gaps)
        self.certain = np.zeros(len(estimator.free))
        if not self._has_helpers and data.summary.n_incomplete < data.n_rows:
            self.certain = observed_counts(estimator, data, complete_only=data.has_gaps)
        self._variables = estimator.index.numbers(data.names)
        self._program: Program | None = None

    def __call__(self, estimate: Estimate) -> tuple[Floats, float]:
        """Return the expected counts, and the log-likelihood."""
        counts, log_likelihood = self.certain, expected_log(self.certain, estimate.values)
        if not self.is_certain:
            step = partial(_expected_counts, self._program_for(estimate), self._variables)
            found = self._uncertain.total(step)
            counts, log_likelihood = counts + found[:-1], log_likelihood + float(found[-1])
        if log_likelihood == -inf:
            rows = self._data.each(
                partial(_first_impossible, self._program_for(estimate), self._variables)
            )
            raise impossible_row(next(row for row in rows if row is not None))
        return counts, log_likelihood

    @property
    def _uncertain(self) -> Dataset:
        """The rows that need the engine."""
        data = self._data
        return (
            data.distinct_incomplete if data.has_gaps and not self._has_helpers else data.distinct
        )

    def _program_for(self, estimate: Estimate) -> Program:
        factors, data = self._estimator.factors(estimate), self._uncertain
        if self._program:
            self._program = self._program.with_factors(factors)
        else:
            sample = CodedEvidence(self._variables, data.sample())
            self._program = prepare(
                factors,
                ExpectedCounts(),
                sample,
                data.context,
                n_rows=data.n_rows,
                passes=_PASSES_EXPECTED,
            )
        return self._program


def _expected_counts(program: Program, variables: Sequence[int], chunk: Chunk) -> Floats:
    """Return a chunk's expected counts, and then its log-likelihood."""
    weights = chunk.row_weights
    log_evidence, counts = program.run(CodedEvidence(variables, chunk.codes, weights=weights))
    return np.append(counts, np.sum(log_evidence * weights))


def _first_impossible(program: Program, variables: Sequence[int], chunk: Chunk) -> int | None:
    logs = program.run(CodedEvidence(variables, chunk.codes)).log_evidence
    return chunk.row_number(int(logs.argmin())) if logs.min() == -inf else None


def impossible_row(row: int) -> DataError:
    return DataError(
        f"Row {row + 1} has probability zero under the tables that are held fixed. "
        "Correct the row, or let those tables be learned."
    )


def observed_counts(estimator: Estimator, data: Dataset, complete_only: bool = False) -> Floats:
    """For each table but a noisy node's, the counts of the rows that show its whole family."""
    counts, index = np.zeros(len(estimator.free)), estimator.index
    place = {name: place for place, name in enumerate(data.names)}
    nodes = [node for name, node in estimator.template.items() if name not in index.wide]
    families = [[place[v] for v in (*node.parents, node.name)] for node in nodes]
    found, first = data.total(partial(flat_counts, families, complete_only)), 0
    for node in nodes:
        table = estimator.table(counts, index.number[node.name])
        table[...], first = (
            found[first : first + table.size].reshape(table.shape),
            first + table.size,
        )
    return counts


def flat_counts(families: Sequence[Sequence[int]], complete_only: bool, chunk: Chunk) -> Floats:
    """Return the families' counts in one chunk, as one flat array."""
    rows = chunk.complete_rows() if complete_only else chunk
    return np.concatenate([[], *family_counts(rows, families)], axis=None)


def family_counts(data: Chunk, families: Iterable[Sequence[int]]) -> Iterator[Floats]:
    """Yield each family's table of counts, from the rows that show all of it."""
    sizes, codes = data.sizes, data.kernel_codes
    cells = np.empty(data.codes.shape[1], np.int64)
    count = _count_family.for_job(data.is_small)
    for family in map(np.array, families):
        check_range("A variable", family, 0, len(sizes))
        table, weights = np.zeros(sizes[family]), data.weights_for(data.names[family[-1]])
        count(codes, sizes, family, weights, cells, table.reshape(-1))
        yield table


@from_python
@in_place
def _count_family(
    codes: Codes, sizes: Ints, family: Ints, weights: Floats, cells: Ints, table: Floats
) -> None:
    for row in range(len(cells)):
        cells[row] = 0
    for v in family:
        column, size = codes[v * len(cells) :], sizes[v]
        for row in range(len(cells)):
            cells[row] = NONE if (cells[row] | column[row]) < 0 else cells[row] * size + column[row]
    for row in range(len(cells)):
        if cells[row] != NONE:
            table[cells[row]] += weights[row]


@_count_family.in_numpy
def _count_family_in_numpy(
    codes: Codes, sizes: Ints, family: Ints, weights: Floats, cells: Ints, table: Floats
) -> None:
    columns = codes.reshape(len(sizes), -1)[family]
    is_whole = columns.min(axis=0) != NONE
    strides = len(table) // np.cumprod(sizes[family])  # ravel_multi_index takes too few axes
    entries = strides @ columns[:, is_whole]
    table[:] = np.bincount(entries, weights[is_whole], len(table))
