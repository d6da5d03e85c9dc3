"""Running a plan for each row: sharing rows among threads, and memory among rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from sepset.compiling import NONE, SMALL_JOB_SECONDS, Floats, Ints
from sepset.compiling.random_streams import skipped
from sepset.context import Context
from sepset.engine.evidence import CodedEvidence, KernelEvidence, KernelResult, Report, Result
from sepset.engine.factors import Factors
from sepset.engine.offsets import new_loops
from sepset.engine.outputs import BestStates, ExpectedCounts, Output
from sepset.engine.rows.conditioning import (
    Split,
    best_affordable,
    next_split,
    overhead_bytes,
    too_much_memory,
)
from sepset.engine.rows.plan import Task, make_plan, planning_seconds, task_for
from sepset.engine.rows.product import Workspace
from sepset.engine.rows.propagation import answer_rows, new_tape
from sepset.engine.rows.runs import BLOCK
from sepset.engine.workload import Workload
from sepset.threads import run_jobs

_FIRST_TRY_BYTES = 2**24  # for each thread; most rows need less
_JOBS_PER_THREAD, _MAX_ROWS_PER_JOB = 16, 256
_MOST_PARTIAL_SUMS, _SLOTS_OF_PARTIAL_SUMS = 16, 2**22  # of expected counts
_INTERPRETED_SECONDS_PER_TERM = 4e-6


class RowExecutor:
    """The executor with a plan for each row, over the `relevant` factors or all."""

    def __init__(
        self,
        factors: Factors,
        output: Output,
        workload: Workload,
        context: Context,
        relevant: Sequence[int] | None = None,
        in_logs: bool = False,
    ) -> None:
        self._factors, self._workload, self._context = factors, workload, context
        self._maxima = isinstance(output, BestStates)
        self._sums_rows = isinstance(output, ExpectedCounts)
        self._in_logs = in_logs or self._maxima
        self._task = task_for(factors, output, relevant)._replace(max_terms=context.work)
        if self._in_logs:
            packed = factors.packed_ranks if self._maxima else factors.packed_logs
            self._task = self._task._replace(packed=packed)
        if workload.n_rows > 1 and not self._maxima:  # whose ranks differ between equal tables
            self._task = self._task._replace(source=factors.start_of_equal)

    def run(self, evidence: CodedEvidence, result: Result, report: Report) -> None:
        self.run_rows(evidence, np.arange(evidence.n_rows), result, report)

    def run_rows(
        self,
        evidence: CodedEvidence,
        rows: Ints,
        result: Result,
        report: Report = lambda done: None,
    ) -> None:
        interprets = self._interprets(evidence, rows)
        if self._sums_rows and evidence.weights is None:
            evidence = replace(evidence, weights=np.ones(evidence.n_rows))
        self._answer(evidence, rows, result, interprets, report)

    def _interprets(self, evidence: CodedEvidence, rows: Ints) -> bool:
        """Whether it would be a small job, were all the rows like the one with the most gaps."""
        n_cases = len(rows) * self._workload.n_cases / evidence.n_rows
        may_be_small = n_cases * planning_seconds(self._task, 0.0) < SMALL_JOB_SECONDS
        if not answer_rows.interprets(may_be_small and self._workload.may_be_small):
            return False
        hardest = rows[(evidence.codes[:, rows] == NONE).sum(axis=0).argmax()]
        plan = make_plan(self._task, evidence.row_codes(hardest, len(self._factors.sizes)), True)
        each = planning_seconds(self._task, plan.elimination.total)
        return n_cases * (each + _INTERPRETED_SECONDS_PER_TERM * plan.terms) < SMALL_JOB_SECONDS

    def _answer(
        self, evidence: CodedEvidence, rows: Ints, result: Result, interprets: bool, report: Report
    ) -> None:
        task, slots = self._task, self._task.slots
        if self._in_logs:
            cases = evidence.as_logs(ranked=self._maxima)
        else:
            span = task.packed.span.copy()
            cases, span[list(self._factors.by_row)], needs_logs = evidence.as_probabilities()
            task = task._replace(packed=task.packed._replace(span=span))
            rows = rows[~needs_logs[rows]]
        key = skipped(slots.key, evidence.first_row * slots.draws)
        task = task._replace(slots=slots._replace(key=key))
        if len(rows):
            rounds = _Rounds(
                self._factors, task, self._context, self._in_logs, self._maxima, interprets
            )
            results = KernelResult(*result, 0) if self._sums_rows else result.flat()
            rounds.answer(cases, rows, results, report)


@dataclass(frozen=True)
class _Rounds:
    """Answers rows in rounds: those that lack memory get more, then are conditioned to fit."""

    factors: Factors
    task: Task
    context: Context
    in_logs: bool
    maxima: bool
    interprets: bool

    def answer(
        self, cases: KernelEvidence, rows: Ints, results: KernelResult, report: Report
    ) -> None:
        needed = np.full(cases.n_rows, inf)
        context = self.context
        overhead = overhead_bytes(self.factors)

        def count_done(more: float = 0.0) -> None:
            report(int(np.count_nonzero(needed == 0)) + more)

        room: float = _FIRST_TRY_BYTES
        # A row's round decides its place in a sum, so there the room must not follow the threads.
        n_threads = min(context.n_threads if results.stride else _MOST_PARTIAL_SUMS, len(rows))
        if not context.allows(n_threads * (room + overhead)):
            room = min(room, 0.75 * context.memory / n_threads - overhead)
        self._run(self.task, cases, rows, results, needed, max(0, room) / 8, count_done)
        if len(rows := rows[needed[rows] > 0]):
            roomy = rows[8 * needed[rows] + overhead <= context.memory]
            if len(roomy):
                self._run(self.task, cases, roomy, results, needed, needed[roomy].max(), count_done)
        for row in rows[needed[rows] > 0]:
            codes = np.full(len(self.factors.sizes), NONE)
            codes[cases.variables] = cases.codes[row :: cases.n_rows]
            task, plan = best_affordable(self.factors, self.task, codes, context)
            split = next_split(self.factors, plan, context)
            if task.slots.draws and split.variable != NONE:  # the branches' samples cannot be mixed
                raise too_much_memory(8 * plan.needed, context)
            key = skipped(task.slots.key, int(row) * task.slots.draws)
            task = task._replace(slots=task.slots._replace(key=key))
            del plan  # its memory is not in the budget
            likelihoods = cases.likelihoods[row :: cases.n_rows].copy()
            results.log_evidence[row], slots = self._condition(
                task, codes, likelihoods, split, count_done
            )
            if results.stride:
                results.slots[row :: results.stride][: len(slots)] = slots
            elif results.log_evidence[row] > -inf:
                results.slots[:] += cases.weights[row] * slots
            needed[row] = 0

    def _condition(
        self, task: Task, codes: Ints, likelihoods: Floats, split: Split, report: Report
    ) -> tuple[float, Floats]:
        """One row's log-evidence and slots, splitting on one variable after another until it fits.

        Each branch is planned anew, since a state often rules out many others.
        """
        needed, v, states = split
        if v == NONE:
            return self._answer_one(
                task._replace(max_terms=inf), codes, likelihoods, needed, report
            )
        unlimited = self.context.without_work_limit()  # the whole has been found affordable
        total, slots = -inf, np.full(task.slots.n_slots, np.nan)

        def report_branch(done: int, share: float) -> None:
            report((done + share) / len(states))

        for done, state in enumerate(states):
            branch = np.where(np.arange(len(codes)) == v, state, codes)
            split = next_split(self.factors, make_plan(self.task, branch), unlimited)
            log_weight, part = self._condition(
                self.task, branch, likelihoods, split, partial(report_branch, done)
            )
            if np.isnan(log_weight):
                return log_weight, slots  # the whole row is redone in logarithms
            if log_weight > -inf and (total == -inf or (self.maxima and log_weight > total)):
                total, slots = log_weight, part
            elif log_weight > -inf and not self.maxima:
                before, total = total, float(np.logaddexp(total, log_weight))
                old, new = np.exp(before - total), np.exp(log_weight - total)
                slots = (old * slots + new * part) / (old + new)
        return total, slots

    def _answer_one(
        self, task: Task, codes: Ints, likelihoods: Floats, doubles: float, report: Report
    ) -> tuple[float, Floats]:
        results = KernelResult(np.empty(1), np.empty(task.slots.n_slots), 1)
        rows, needed = np.zeros(1, np.int64), np.ones(1)
        case = KernelEvidence(
            np.arange(len(codes)), codes.astype(np.int32), likelihoods, np.empty(0), 1
        )
        self._run(task, case, rows, results, needed, doubles, lambda: report(1 - needed[0]))
        return float(results.log_evidence[0]), results.slots

    def _run(
        self,
        task: Task,
        cases: KernelEvidence,
        rows: Ints,
        results: KernelResult,
        needed: Floats,
        doubles: float,
        tick: Callable[[], object],
    ) -> None:
        n_threads = min(self.context.n_threads, len(rows))
        each = 8 * doubles + overhead_bytes(self.factors)
        if not self.context.allows(n_threads * each):
            n_threads = max(1, int(self.context.memory // each))
        # Conditioning repeats the work, which the estimate did not allow for.
        is_small = self.interprets and task.max_terms < inf
        answer_rows.for_job(is_small)  # any compiling starts here, where Ctrl-C is heard
        n_threads = 1 if is_small else n_threads

        # Made here, since what a passing thread frees may stay with that thread's allocator.
        memories = [np.empty(int(doubles)) for _ in range(n_threads)]

        step = min(max(1, len(rows) // (n_threads * _JOBS_PER_THREAD)), _MAX_ROWS_PER_JOB)
        if not results.stride:  # fixed shares are added in order, so the threads change no bit
            n_parts = np.clip(_SLOTS_OF_PARTIAL_SUMS // len(results.slots), 2, _MOST_PARTIAL_SUMS)
            step = -(-len(rows) // int(n_parts))
        jobs = [
            (
                rows[first : first + step],
                results if results.stride else results._replace(slots=np.zeros(len(results.slots))),
            )
            for first in range(0, len(rows), step)
        ]

        def start_worker(stop: Ints) -> Callable[[tuple[Ints, KernelResult]], None]:
            loops = new_loops(BLOCK * max(self.factors.sizes, default=1))
            tape = new_tape(task.packed)
            space = Workspace(memories.pop(), loops, stop, self.in_logs, self.maxima)
            return lambda job: answer_rows.for_job(is_small)(
                task, cases, job[0], space, tape, job[1], needed
            )

        run_jobs(jobs, start_worker, n_threads, lambda done: tick())
        for _, part in () if results.stride else jobs:
            results.slots[:] += part.slots
