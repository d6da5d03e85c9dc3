"""The one way into the engine: prepare a program for some factors and an output, then run it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from sepset.compiling import SMALL_TABLE_CELLS, Floats
from sepset.context import Context
from sepset.engine.arrays.executor import ArrayExecutor
from sepset.engine.evidence import CodedEvidence, Report, Result
from sepset.engine.factors import Factors
from sepset.engine.lanes.executor import LaneExecutor
from sepset.engine.lanes.structure import structure_of
from sepset.engine.outputs import Derivatives, ExpectedCounts, Output, Retractions
from sepset.engine.regimes import ONE_PATTERN, PER_ROW, SHARED_TREE, Choice, choose
from sepset.engine.rows.executor import RowExecutor
from sepset.engine.workload import Workload

_ROWS_TO_CHOOSE_BY = 512


class Executor(Protocol):
    """Evaluates one output of some factors, row by row or many rows at once."""

    def run(self, evidence: CodedEvidence, result: Result, report: Report) -> None:
        """Fill in the result. A row that needs logarithms may be left with NaN as its evidence."""


@dataclass(frozen=True)
class Program:
    """Factors and an output, with the executor chosen for them.

    It may be pickled, and then treats its share of a table in any process as the others do.
    """

    factors: Factors
    output: Output
    context: Context
    workload: Workload
    choice: Choice
    _earlier: LaneExecutor | None = field(default=None, repr=False)  # whose circuit may serve

    @property
    def regime(self) -> str:
        return SHARED_TREE if self.choice.effort else PER_ROW

    @cached_property
    def n_slots(self) -> int:
        return self.output.slots(self.factors).n_slots

    def run(
        self, evidence: CodedEvidence, report: Report = lambda done: None, out: Floats | None = None
    ) -> Result:
        """Answer for each row. The values go to `out`, if given: some columns of a larger array."""
        evidence.check(self.factors)
        if not set(self.workload.observable).issuperset(evidence.variables):
            raise ValueError("The evidence has a variable that the program was not prepared for.")
        result = Result(np.full(evidence.n_rows, np.nan), self._values(evidence.n_rows, out))
        retracts = isinstance(self.output, Retractions)
        if not evidence.n_rows or (retracts and not self.choice.effort):
            return result
        removed = None
        if evidence.log_likelihoods and not isinstance(self.output, Derivatives):
            evidence, removed = evidence.normalised()
        self._executor.run(evidence, result, report)
        if not retracts and len(rows := np.flatnonzero(np.isnan(result.log_evidence))):
            self._by_row(in_logs=True).run_rows(evidence, rows, result)
        if removed is not None:
            result.log_evidence[:] += removed
        return result

    def with_factors(self, factors: Factors) -> "Program":
        """Return the same program for other numbers in the same tables, as EM needs."""
        executor = vars(self).get("_executor")
        earlier = executor if isinstance(executor, LaneExecutor) else None
        return replace(self, factors=factors, _earlier=earlier)

    def __getstate__(self) -> dict[str, Any]:
        """Another process builds the circuit for itself."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _executor(self) -> Executor:
        if self.choice.layout:
            return ArrayExecutor(self.factors, self.output, self.choice.layout)
        if not self.choice.effort:
            return self._by_row(in_logs=False)
        structure = structure_of(self.factors, self.output, self.workload, self.choice.effort)
        return LaneExecutor(
            self.factors, self.output, structure, self.workload, self.context, self._earlier
        )

    def _by_row(self, in_logs: bool) -> RowExecutor:
        return RowExecutor(
            self.factors, self.output, self.workload, self.context, self.choice.relevant, in_logs
        )

    def _values(self, n_rows: int, out: Floats | None) -> Floats:
        if isinstance(self.output, ExpectedCounts):
            return np.zeros(self.n_slots)
        if out is None:
            return np.empty((self.n_slots, n_rows))
        n_slots, (slot_step, row_step) = self.n_slots, out.strides
        fits = out.shape == (n_slots, n_rows) and out.dtype == np.float64
        if not fits or (out.size and (row_step != 8 or slot_step < 8 * n_rows)):
            raise ValueError("out must be slots × rows of float64, with rows running fastest.")
        return out


def prepare(
    factors: Factors,
    output: Output,
    sample: CodedEvidence,
    context: Context,
    *,
    n_rows: int | None = None,
    passes: int = 1,
    regime: str | None = None,
) -> Program:
    """Choose how to compute `output` for `n_rows` rows like `sample`, each `passes` times.

    By default the rows are those of `sample`, and the regime is the one predicted to be fastest.
    """
    n_rows = sample.n_rows if n_rows is None else n_rows
    if sample.n_rows > 2 * _ROWS_TO_CHOOSE_BY:
        sample = sample.take(range(0, sample.n_rows, sample.n_rows // _ROWS_TO_CHOOSE_BY))
    sample.check(factors)
    observable = tuple(sorted(map(int, sample.variables)))
    # Single questions come in loops, so one that is too large for NumPy is compiled at once.
    may_be_small = regime != ONE_PATTERN and n_rows * len(observable) <= SMALL_TABLE_CELLS
    workload = Workload(observable, n_rows, passes, may_be_small)
    choice = choose(factors, output, sample, workload, regime, context)
    return Program(factors, output, context, workload, choice)
