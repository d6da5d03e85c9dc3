"""Running one circuit over many rows: compiled on threads, or interpreted for a small job."""

from collections.abc import Callable, Iterator
from math import ceil, frexp

import numpy as np

from sepset.compiling import NONE, SMALL_JOB_SECONDS, Floats, Ints
from sepset.compiling.arrays import aligned, offsets
from sepset.compiling.random_streams import skipped
from sepset.compiling.vectors import LANES
from sepset.context import Context
from sepset.engine.evidence import CodedEvidence, KernelEvidence, KernelResult, Report, Result
from sepset.engine.factors import Factors
from sepset.engine.lanes import kernels
from sepset.engine.lanes.blocks import as_rows, in_blocks
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.passes import Binding, Scratch
from sepset.engine.lanes.row_groups import Group, groups_of_rows, in_order, undo_order
from sepset.engine.lanes.sampling import sample_rows
from sepset.engine.lanes.slices import KEPT_BYTES, Slices
from sepset.engine.lanes.structure import Built, CircuitStructure
from sepset.engine.outputs import (
    BestStates,
    ExpectedCounts,
    Marginals,
    Output,
    Retractions,
    Samples,
)
from sepset.engine.scaling import MAX_SPAN
from sepset.engine.workload import Workload
from sepset.threads import run_jobs

_KERNELS = {
    Marginals: kernels.marginals_of_rows,
    Retractions: kernels.marginals_of_rows,
    BestStates: kernels.best_states_of_rows,
    Samples: sample_rows,
    ExpectedCounts: kernels.count_rows,
}

_TERMS_PER_JOB = 2_000_000  # some milliseconds
_JOBS_OF_GROUPS = 16  # few, since each writes its own slices
_MAX_PARTIAL_SUMS = 16
_SLICING_BYTES_PER_OPERATION = 24
_LARGEST_EXPONENT = 1023
_INTERPRETED_BYTES = 2**25
_INTERPRETED_SECONDS_PER_TERM, _INTERPRETED_SECONDS_PER_PRODUCT = 2e-6, 2e-9

_Job = tuple[int, int, KernelResult]  # the first row, the end, and where their results go


class LaneExecutor:
    """The executor with one circuit for all rows. It leaves to logarithms a row with a tie."""

    def __init__(
        self,
        factors: Factors,
        output: Output,
        structure: CircuitStructure,
        workload: Workload,
        context: Context,
        earlier: "LaneExecutor | None" = None,
    ) -> None:
        """The circuit of an `earlier` executor serves again, if its zeros and ties still hold."""
        self._factors, self._slots, self._structure = factors, output.slots(factors), structure
        self._kernel, self._maxima = _KERNELS[type(output)], isinstance(output, BestStates)
        self._sums_rows = isinstance(output, ExpectedCounts)
        self._retracts = isinstance(output, Retractions)
        self._built: Built = structure.built(factors, [earlier._built] if earlier else [])
        self._circuit: Circuit = self._built.circuit
        self._numbers = (factors.packed_ranks if self._maxima else factors.packed).values
        size, room = self._built.size, context.memory - structure.circuit_bytes
        each = structure.thread_bytes(size)
        with_slice = each + _SLICING_BYTES_PER_OPERATION * size.n_operations
        # A sample follows from its row's place, which must not change.
        self._may_slice = not isinstance(output, Samples) and room > KEPT_BYTES + 4 * with_slice
        n_fitting = (room - KEPT_BYTES) // with_slice if self._may_slice else room // each
        self._n_threads = max(1, int(min(context.n_threads, n_fitting)))
        self._n_cases = workload.n_cases
        block_bytes = each + 8 * (1 if self._sums_rows else LANES) * self._slots.n_slots
        self._blocks_at_once = max(1, int(min(room / 2, _INTERPRETED_BYTES) // block_bytes))
        sweeps = workload.passes * ceil(workload.n_rows / (LANES * self._blocks_at_once))
        seconds = size.n_operations * (
            _INTERPRETED_SECONDS_PER_TERM * sweeps
            + _INTERPRETED_SECONDS_PER_PRODUCT * workload.n_cases
        )
        self._is_small = workload.may_be_small and seconds < SMALL_JOB_SECONDS

    def run(self, evidence: CodedEvidence, result: Result, report: Report) -> None:
        groups = self._groups(evidence)
        if not groups:
            self._run(evidence, [], result, report)
            return
        order = np.concatenate([group.rows for group in groups])
        self._run(in_order(evidence, order, self._n_threads), groups, result, report)
        by_row = [result.log_evidence, *([] if self._sums_rows else result.values)]
        undo_order(order, by_row, self._n_threads)

    def _groups(self, evidence: CodedEvidence) -> list[Group]:
        if self._is_small or not self._may_slice:
            return []
        return groups_of_rows(
            self._circuit, self._factors.packed.sizes, np.asarray(evidence.variables, np.int64),
            evidence.codes, 0 if self._sums_rows else self._slots.n_slots,
            self._n_cases / evidence.n_rows,
        )  # fmt: skip

    def _run(
        self, evidence: CodedEvidence, groups: list[Group], result: Result, report: Report
    ) -> None:
        """Run the circuit. The rows of the `groups`, if there are any, follow one another."""
        span, needs_logs = self._factors.packed.span.copy(), np.zeros(evidence.n_rows, bool)
        if self._maxima:
            cases = evidence.as_logs(ranked=True)
        else:
            cases, span[list(self._factors.by_row)], needs_logs = evidence.as_probabilities()
        binding = self._binding(cases, span, evidence.first_row)
        if self._sums_rows:
            weights = np.where(
                needs_logs, 0.0, 1.0 if evidence.weights is None else evidence.weights
            )
            # The scale keeps derivatives from overflowing. Those of a far lighter row would vanish.
            scale = 2.0 ** min(frexp(weights.max())[1], _LARGEST_EXPONENT)
            needs_logs = needs_logs | (weights > 0) & (weights < scale * 2.0**-MAX_SPAN)
            weights = np.where(needs_logs, 0.0, weights / scale)
            tallies = self._count(binding, cases._replace(weights=weights), groups, result)
            tallies[: len(binding.constants) - 1] *= binding.constants[:-1]
            sources = np.append(self._circuit.constant_source, self._circuit.varying_source)
            result.values[sources] += scale * tallies
        else:
            self._answer(binding, cases, groups, result, report)
        result.log_evidence[needs_logs] = np.nan

    def _answer(
        self,
        binding: Binding,
        cases: KernelEvidence,
        groups: list[Group],
        result: Result,
        report: Report,
    ) -> None:
        if self._structure.joints:
            result.values[:] = 0.0  # for the entries that can never occur
        if self._kernel.interprets(self._is_small):
            for rows, blocks in self._interpreted(
                binding, cases, result, LANES * self._slots.n_slots
            ):
                result.values[:, rows] = as_rows(blocks, rows)
                report(rows.stop)
        else:
            n, results = cases.n_rows, result.flat()
            step = max(self._rows_per_job(), n // _JOBS_OF_GROUPS if groups else 0)
            jobs = [(first, min(first + step, n), results) for first in range(0, n, step)]
            self._run_compiled(
                binding, cases, groups, jobs, lambda done: report(min(done * step, n))
            )
        if self._structure.joints:
            result.values[:, result.log_evidence == -np.inf] = np.nan

    def _count(
        self, binding: Binding, cases: KernelEvidence, groups: list[Group], result: Result
    ) -> Floats:
        """Return the tallies of all the rows.

        Fixed shares of the rows are added in order, so the threads change no bit.
        """
        n_entries = len(self._circuit.constant_source) + len(self._circuit.varying_source)
        n_jobs = min(_MAX_PARTIAL_SUMS, 2 + cases.n_rows // self._rows_per_job() // 2 * 2)
        blocks = np.linspace(0, ceil(cases.n_rows / LANES), n_jobs + 1, dtype=int)
        ends = np.minimum(LANES * blocks, cases.n_rows)
        parts = [aligned(n_entries) for _ in range(n_jobs)]
        if self._kernel.interprets(self._is_small):
            for rows, tallies in self._interpreted(binding, cases, result, n_entries):
                jobs = np.searchsorted(ends, range(rows.start, rows.stop, LANES), "right") - 1
                for job, block in zip(jobs, tallies.T, strict=True):
                    with np.errstate(all="ignore"):
                        parts[job] += block
        else:
            results = [KernelResult(result.log_evidence, part, 1) for part in parts]
            self._run_compiled(
                binding, cases, groups, [*zip(ends, ends[1:], results, strict=False)]
            )
        for job, part in enumerate(parts):
            if not np.isfinite(part).all():
                part[:], result.log_evidence[ends[job] : ends[job + 1]] = 0.0, np.nan
        return np.asarray(sum(parts))

    def _run_compiled(
        self,
        binding: Binding,
        cases: KernelEvidence,
        groups: list[Group],
        jobs: list[_Job],
        report: Callable[[int], object] = lambda done: None,
    ) -> None:
        kernel, ends = self._kernel.compiled, offsets([len(group.rows) for group in groups])
        slices = Slices(self._circuit, self._retracts, [group.is_out for group in groups])

        def start_worker(stop: Ints) -> Callable[[_Job], None]:
            scratch = self._scratch(binding, stop)

            def run(job: _Job) -> None:
                first, end, results = job
                while first < end and not stop[0]:
                    circuit, last = self._circuit, end
                    if groups:
                        group = int(np.searchsorted(ends, first, "right")) - 1
                        circuit = slices.without(groups[group].is_out)
                        last = min(end, ends[group + 1])
                    kernel(circuit, binding, cases, np.array([first, last]), scratch, results)
                    first = last

            return run

        run_jobs(jobs, start_worker, self._n_threads, report)

    def _interpreted(
        self, binding: Binding, cases: KernelEvidence, result: Result, n_lines: int
    ) -> Iterator[tuple[slice, Floats]]:
        """Fill in the log-evidence, and yield some rows at a time with their results, in blocks."""
        for first in range(0, cases.n_rows, LANES * self._blocks_at_once):
            rows = slice(first, min(first + LANES * self._blocks_at_once, cases.n_rows))
            n_blocks = ceil((rows.stop - first) / LANES)
            results = KernelResult(
                np.zeros((LANES, n_blocks)), np.zeros((n_lines, n_blocks)), LANES
            )
            scratch = self._scratch(binding, np.zeros(1, np.int64), n_blocks)
            own = binding._replace(key=skipped(binding.key, first * binding.draws))
            self._kernel.interpreted(
                self._circuit, own, in_blocks(cases, rows), np.array([0, LANES]), scratch, results
            )
            result.log_evidence[rows] = as_rows(results.log_evidence, rows)[0]
            yield rows, results.slots

    def _binding(self, cases: KernelEvidence, span: Floats, first_row: int) -> Binding:
        packed, circuit, slots = self._factors.packed, self._circuit, self._slots
        column = np.full(len(packed.sizes), NONE)
        column[cases.variables] = np.arange(len(cases.variables))
        factor = np.searchsorted(packed.start, circuit.varying_source, "right") - 1
        entry = circuit.varying_source - packed.start[factor]
        inputs, outputs = (
            np.where(start[factor] == NONE, NONE, start[factor] + entry)
            for start in (packed.row_start, slots.factor_slot)
        )
        return Binding(
            np.append(self._numbers[circuit.constant_source], 0.0 if self._maxima else 1.0),
            span[circuit.factor], packed.sizes, column, slots.variable_slot,
            inputs if self._factors.by_row else inputs[:0], outputs, self._retracts,
            slots.draws, skipped(slots.key, first_row * slots.draws),
        )  # fmt: skip

    def _rows_per_job(self) -> int:
        return LANES * (1 + _TERMS_PER_JOB // (len(self._circuit.code.terms) + 1000))

    def _scratch(self, binding: Binding, stop: Ints, n_blocks: int = 0) -> Scratch:
        circuit, n = self._circuit, len(self._circuit.constant)
        memory, scale, exponent, spare = (
            np.zeros((length, n_blocks)) if n_blocks else aligned(length)
            for length in (circuit.size, n * LANES, LANES, 2 * LANES)
        )
        tables = self._numbers[circuit.varying_source].repeat(LANES)
        memory[: len(tables)].T[...] = tables
        span = np.zeros(n)
        span[: len(binding.span)] = binding.span
        return Scratch(memory, span, np.zeros(n, np.int64), scale, exponent, spare, stop)
