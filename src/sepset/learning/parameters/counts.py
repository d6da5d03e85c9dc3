"""The E-step: complete rows are counted once, and the others go through the engine each time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place
from sepset.engine.factors import Factors
from sepset.engine.sheets import Cases
from sepset.errors import DataError
from sepset.learning.parameters.estimator import Estimate, Estimator, expected_log
from sepset.tables.blocks import Blocks
from sepset.tables.training import Training

if TYPE_CHECKING:
    from sepset.engine.expectations import Expectations


class ExpectedCounts:
    def __init__(self, estimator: Estimator, data: Blocks) -> None:
        self._estimator, self._data = estimator, data
        self._has_helpers = has_helpers = bool(
            estimator.numbering.wide
        )  # a noisy node's, which are never observed
        self.is_certain = not (has_helpers or data.has_gaps)
        self.certain = np.zeros(len(estimator.free))
        if not has_helpers and data.summary.n_incomplete < data.n_rows:
            self.certain = observed_counts(estimator, data, complete_only=data.has_gaps)
        self._engine: Expectations | None = None

    def __call__(self, estimate: Estimate) -> tuple[Floats, float]:
        """The expected counts, and the log-likelihood."""
        counts, log_likelihood = self.certain, expected_log(self.certain, estimate.values)
        if not self.is_certain:
            found = self._open.total(self._step(estimate))
            counts, log_likelihood = counts + found[:-1], log_likelihood + float(found[-1])
        if log_likelihood == -inf:
            rows = self._data.each(self._step(estimate).first_impossible)
            raise impossible_row(next(row for row in rows if row is not None))
        return counts, log_likelihood

    @property
    def _open(self) -> Blocks:
        """The rows that need the engine."""
        data = self._data
        return (
            data.distinct_incomplete if data.has_gaps and not self._has_helpers else data.distinct
        )

    def _step(self, estimate: Estimate) -> "_Step":
        from sepset.engine.expectations import Expectations

        factors, data = self._estimator.factors(estimate), self._open
        variables = np.array(self._estimator.numbering.numbers(data.names), np.int64)
        if self._engine is None:
            sample = as_cases(variables, data.sample())
            self._engine = Expectations(factors, sample, data.n_rows, data.resources)
        return _Step(self._engine, factors, variables)


@dataclass(frozen=True)
class _Step:
    """All that a block needs of the model."""

    engine: "Expectations"
    factors: Factors
    variables: Ints

    def __call__(self, block: Training) -> Floats:
        """The block's expected counts, and then its log-likelihood."""
        weights = block.row_weights
        each, counts = self.engine(self.factors, as_cases(self.variables, block.codes), weights)
        return np.append(counts, np.sum(each * weights))

    def first_impossible(self, block: Training) -> int | None:
        cases = as_cases(self.variables, block.codes)
        each, _ = self.engine(self.factors, cases, np.ones(cases.n_rows))
        return block.row_number(int(each.argmin())) if each.min() == -inf else None


def as_cases(variables: Ints, codes: Codes) -> Cases:
    return Cases(variables, codes.reshape(-1), codes.shape[1])


def impossible_row(row: int) -> DataError:
    return DataError(
        f"Row {row + 1} has probability zero under the tables that are held fixed. "
        "Correct the row, or let those tables be learned."
    )


def observed_counts(estimator: Estimator, data: Blocks, complete_only: bool = False) -> Floats:
    """For each table but a noisy node's, the counts of the rows that show its whole family."""
    counts, numbering = np.zeros(len(estimator.free)), estimator.numbering
    place = {name: place for place, name in enumerate(data.names)}
    nodes = [node for name, node in estimator.template.items() if name not in numbering.wide]
    families = [[place[v] for v in (*node.parents, node.name)] for node in nodes]
    found, first = data.total(partial(_flat_counts, families, complete_only)), 0
    for node in nodes:
        table = estimator.table(counts, numbering.number[node.name])
        table[...], first = (
            found[first : first + table.size].reshape(table.shape),
            first + table.size,
        )
    return counts


def _flat_counts(families: Sequence[Sequence[int]], complete_only: bool, block: Training) -> Floats:
    rows = block.only(~block.is_incomplete) if complete_only else block
    return np.concatenate([[], *family_counts(rows, families)], axis=None)


def family_counts(data: Training, families: Iterable[Sequence[int]]) -> Iterator[Floats]:
    sizes, codes = data.sizes, data.codes.reshape(-1)
    cells = np.empty(data.codes.shape[1], np.int64)
    weights = data.row_weights
    for family in map(np.array, families):
        table = np.zeros(sizes[family])
        _count_family.compiled(codes, sizes, family, weights, cells, table.reshape(-1))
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
