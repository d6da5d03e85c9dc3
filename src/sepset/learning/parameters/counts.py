"""The E-step: complete rows are counted once, and the others go through the engine each time."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place
from sepset.engine.sheets import Cases
from sepset.errors import DataError
from sepset.learning.parameters.estimator import Estimate, Estimator, expected_log
from sepset.resources import Resources
from sepset.tables.grouping import distinct_rows
from sepset.tables.training import Training

if TYPE_CHECKING:
    from sepset.engine.expectations import Expectations


class ExpectedCounts:
    def __init__(self, estimator: Estimator, data: Training, resources: Resources) -> None:
        self._estimator, self._data, self._resources = estimator, data, resources
        # A noisy node's helper variables are never observed.
        self._is_open = (data.codes.min(axis=0) == NONE) | bool(estimator.numbering.wide)
        self.is_certain = not self._is_open.any()
        complete = data if self.is_certain else data.only(~self._is_open)
        self.certain = observed_counts(estimator, complete)
        self._engine: Expectations | None = None
        if not self.is_certain:
            rest = data.only(self._is_open)
            codes, self._place = distinct_rows(rest.codes)
            self._weights = merged_weights(rest.weights, self._place, rest.codes.shape[1])
            variables = np.array(estimator.numbering.numbers(data.names), np.int64)
            self._cases = Cases(variables, codes.reshape(-1), codes.shape[1])

    def __call__(self, estimate: Estimate) -> tuple[Floats, float]:
        """The expected counts, and the log-likelihood."""
        log_likelihood = expected_log(self.certain, estimate.values)
        if log_likelihood == -inf:
            raise self._impossible(self._complete_rows_ruled_out(estimate))
        if self.is_certain:
            return self.certain, log_likelihood
        from sepset.engine.expectations import Expectations

        factors = self._estimator.factors(estimate)
        self._engine = self._engine or Expectations(factors, self._cases, None, self._resources)
        each, counts = self._engine(factors, self._cases, self._weights)
        if each.min() == -inf:
            by_row = each if self._place is None else each[self._place]
            raise self._impossible(np.flatnonzero(self._is_open)[by_row == -inf])
        return self.certain + counts, log_likelihood + float(np.sum(each * self._weights))

    def _complete_rows_ruled_out(self, estimate: Estimate) -> np.ndarray:
        rows, estimator = np.flatnonzero(~self._is_open), self._estimator
        codes = dict(zip(self._data.names, self._data.codes[:, rows], strict=True))
        is_zero = np.zeros(len(rows), bool)
        for name, node in estimator.template.items():
            table = estimator.table(estimate.values, estimator.numbering.number[name])
            is_zero |= table[tuple(codes[v] for v in (*node.parents, name))] == 0
        return np.asarray(rows[is_zero])

    def _impossible(self, rows: np.ndarray) -> DataError:
        numbers = self._data.row_numbers
        return impossible_row(int(rows[0] if numbers is None else numbers[rows[0]]))


def impossible_row(row: int) -> DataError:
    return DataError(
        f"Row {row + 1} has probability zero under the tables that are held fixed. "
        "Correct the row, or let those tables be learned."
    )


def observed_counts(estimator: Estimator, data: Training) -> Floats:
    """For each table but a noisy node's, the counts of the rows that show its whole family."""
    counts, numbering = np.zeros(len(estimator.free)), estimator.numbering
    place = {name: place for place, name in enumerate(data.names)}
    nodes = [node for name, node in estimator.template.items() if name not in numbering.wide]
    families = ([place[v] for v in (*node.parents, node.name)] for node in nodes)
    for node, found in zip(nodes, family_counts(data, families), strict=True):
        estimator.table(counts, numbering.number[node.name])[...] = found
    return counts


def family_counts(data: Training, families: Iterable[Sequence[int]]) -> Iterator[Floats]:
    sizes, codes = data.sizes, data.codes.reshape(-1)
    cells = np.empty(data.codes.shape[1], np.int64)
    weights = np.ones(len(cells)) if data.weights is None else data.weights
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


def merged_weights(weights: Floats | None, place: Codes | None, n_rows: int) -> Floats:
    """The weight of each distinct row."""
    weights = np.ones(n_rows) if weights is None else weights
    return weights if place is None else np.bincount(place, weights).astype(np.float64)
