"""Building a circuit for a network and a table's columns, and running it on threads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.compiling.vectors import LANES
from sepset.engine.factors import Factors, Scope, Wanted, wanting
from sepset.engine.lanes.circuit import Circuit, Size, Survey
from sepset.engine.lanes.draws import draw_lanes
from sepset.engine.lanes.kernel import Binding, Scratch, score_lanes
from sepset.engine.lanes.maxima import explain_lanes
from sepset.engine.lanes.tallies import tally_lanes
from sepset.engine.planning.search import Effort
from sepset.engine.rows.row_plan import RowPlan, Task, plan_row
from sepset.engine.rows.runner import task_for
from sepset.engine.sheets import Cases, Scores
from sepset.resources import Resources, run_jobs

_TERMS_PER_JOB = 2_000_000  # some milliseconds
_KEPT_TERMS = 500_000
_MAX_TALLIES = 16
MAX_ENTRIES = 2**30 // LANES  # addresses have 32 bits


@dataclass(frozen=True)
class Shape:
    """All that a circuit depends on. Equal shapes share one, whatever their numbers."""

    sizes: tuple[int, ...]
    scopes: tuple[Scope, ...]
    zeros: bytes
    observable: tuple[int, ...]
    wanted: tuple[int, ...]
    tallied: bool
    effort: Effort
    factors: Factors = field(compare=False)

    @cached_property
    def _indicated(self) -> Ints:
        return np.array(sorted({*self.observable, *self.wanted}), np.int64)

    @cached_property
    def _task(self) -> Task:
        ones = [((v,), np.ones(self.sizes[v])) for v in self._indicated.tolist()]
        with_indicators = self.factors.with_weights(ones)
        return task_for(with_indicators, wanting(with_indicators))

    @cached_property
    def tree(self) -> RowPlan:
        task = self._task._replace(effort=self.effort)
        return plan_row.compiled(task, np.full(len(self.sizes), NONE))

    def _survey(self) -> Survey:
        return Survey(
            self._task.packed, self.tree, self._indicated, np.array(self.wanted), self.tallied
        )

    @cached_property
    def size(self) -> Size:
        return self._survey().size

    @cached_property
    def _kept_circuit(self) -> Circuit:
        return self._survey().circuit()

    @property
    def circuit(self) -> Circuit:
        """A large one is built for each call, so that no call leaves much memory behind."""
        return self._kept_circuit if self.size.n_terms <= _KEPT_TERMS else self._survey().circuit()

    @property
    def survey_bytes(self) -> float:
        plan = self.tree.schedule
        leaves, largest = plan.entries[: plan.unit].sum(), plan.entries.max()
        return float(5 * self.tree.needed + 32 * largest + 32 * leaves)

    @property
    def circuit_bytes(self) -> float:
        return self.survey_bytes + 8 * (self.size.n_terms + self.size.n_sums)

    @property
    def thread_bytes(self) -> int:
        return 8 * LANES * (2 * self.size.n_varying + self.tree.schedule.root + 1)


def shape_of(factors: Factors, observable: Ints, wanted: Wanted, effort: Effort) -> Shape:
    zeros = np.packbits(factors.packed.values == 0).tobytes()
    targets = tuple(np.flatnonzero(wanted.variable_slot != NONE).tolist())
    tallied = bool((wanted.factor_slot != NONE).any())
    # An indicator keeps a variable from being dropped as barren.
    columns = tuple(range(len(factors.sizes)) if tallied else sorted(observable.tolist()))
    return _known(
        Shape(factors.sizes, factors.scopes, zeros, columns, targets, tallied, effort, factors)
    )


@lru_cache(maxsize=12)
def _known(shape: Shape) -> Shape:
    """The first equal shape that was seen, with all that it has worked out since."""
    return shape


class LaneRunner:
    """Scores rows with one circuit. Those that need logarithms, or have a tie, are left as NaN."""

    def __init__(
        self,
        shape: Shape,
        factors: Factors,
        wanted: Wanted,
        resources: Resources,
        circuit: Circuit | None = None,
    ) -> None:
        self._circuit, self._packed, self._wanted = circuit or shape.circuit, factors.packed, wanted
        numbers, one = (factors.packed_ranks, 0.0) if wanted.best_states else (factors.packed, 1.0)
        self._constants = np.append(numbers.values[self._circuit.source], one)
        room = (resources.memory - shape.circuit_bytes) // shape.thread_bytes
        self._n_threads = max(1, int(min(resources.n_threads, room)))

    def score(self, cases: Cases, scores: Scores, report: Callable[[int], object]) -> None:
        circuit, wanted, binding = self._circuit, self._wanted, self._binding(cases)
        kind = explain_lanes if wanted.best_states else draw_lanes if wanted.draws else score_lanes
        score = kind.compiled

        def start_worker(stop: Ints) -> Callable[[Ints], None]:
            scratch = self._scratch(stop)
            return lambda rows: score(circuit, binding, cases, rows, scratch, scores)

        step = self._rows_per_job()
        jobs = [np.array([n, min(n + step, cases.n_rows)]) for n in range(0, cases.n_rows, step)]
        run_jobs(jobs, start_worker, self._n_threads, lambda n: report(min(n * step, cases.n_rows)))

    def tally(self, cases: Cases, weights: Floats, log_evidence: Floats, counts: Floats) -> None:
        """Expected counts. Fixed shares of the rows are added in order, whatever the threads."""
        circuit, tally, tables = self._circuit, tally_lanes.compiled, self._constants[:-1]
        binding = self._binding(cases)._replace(constants=np.ones(1))
        n_jobs = min(_MAX_TALLIES, 2 + cases.n_rows // self._rows_per_job() // 2 * 2)
        ends, parts = np.linspace(0, cases.n_rows, n_jobs + 1, dtype=int), [np.empty(0)] * n_jobs

        def start_worker(stop: Ints) -> Callable[[int], None]:
            scratch = self._scratch(stop)
            scratch.memory[: len(tables) * LANES] = tables.repeat(LANES)

            def run(job: int) -> None:
                rows, lanes = ends[job : job + 2], _aligned(len(tables) * LANES)
                tally(circuit, binding, cases, rows, weights, scratch, log_evidence, lanes)
                parts[job] = lanes.reshape(-1, LANES).sum(axis=1)

            return run

        run_jobs(range(n_jobs), start_worker, self._n_threads, lambda done: None)
        counts[circuit.source] += sum(parts)

    def _binding(self, cases: Cases) -> Binding:
        sizes, wanted = self._packed.sizes, self._wanted
        column = np.full(len(sizes), NONE)
        column[cases.variables] = np.arange(len(cases.variables))
        return Binding(
            self._constants, sizes, column, wanted.variable_slot, wanted.draws, wanted.key
        )

    def _rows_per_job(self) -> int:
        return LANES * (1 + _TERMS_PER_JOB // (len(self._circuit.terms) + 1000))

    def _scratch(self, stop: Ints) -> Scratch:
        circuit, n = self._circuit, len(self._circuit.at)
        span = np.zeros(n)
        span[: len(circuit.factor)] = self._packed.span[circuit.factor]
        memory, scale, rescaled = _aligned(2 * circuit.shift), _aligned(n * LANES), np.zeros(n, int)
        return Scratch(memory, span, rescaled, scale, _aligned(LANES), _aligned(2 * LANES), stop)


def _aligned(length: int) -> Floats:
    """Zeros that begin on a cache line and share none with another thread."""
    padded = np.zeros(length + 16)
    begin = -padded.ctypes.data % 64 // 8
    return padded[begin : begin + length]
