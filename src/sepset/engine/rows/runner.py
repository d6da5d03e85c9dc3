"""Sharing rows among threads, and memory among rows."""

from collections.abc import Callable
from math import inf

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.engine.factors import Factors, Wanted
from sepset.engine.loops import new_loops
from sepset.engine.planning.search import PER_ROW, THOROUGH
from sepset.engine.rows.kernel import score_rows
from sepset.engine.rows.product import BLOCK, Workspace
from sepset.engine.rows.propagation import new_tape
from sepset.engine.rows.row_plan import RowPlan, Task, plan_row
from sepset.engine.sheets import Cases, Scores
from sepset.errors import TooLarge, in_bytes
from sepset.resources import Resources, run_jobs

_FIRST_TRY_BYTES = 2**24  # for each thread; most rows need less
_JOBS_PER_THREAD, _MAX_ROWS_PER_JOB = 16, 256


def task_for(factors: Factors, wanted: Wanted, active: Ints | None = None) -> Task:
    active = np.ones(len(factors.scopes), np.int64) if active is None else active
    return Task(factors.packed, factors.supports, active, wanted, PER_ROW)


def overhead_bytes(factors: Factors) -> int:
    """One thread's memory beside its tensors: offset tables, and the planner's arrays."""
    largest_table = max((table.size for table in factors.tables), default=1)
    offsets = largest_table + 4 * BLOCK * max(factors.sizes, default=1)
    return 8 * (offsets + 140 * sum(map(len, factors.scopes)))


def check_fits(factors: Factors, needed: float, resources: Resources) -> None:
    """Refuse a row whose tensors need `needed` doubles, if that is too many."""
    size = 8 * needed + overhead_bytes(factors)
    if not resources.allows(size):
        amount = f"about {in_bytes(size)}" if size < inf else "more than 10^30 bytes"
        raise TooLarge(
            f"An exact answer needs {amount} of memory, and max_memory allows "
            f"{in_bytes(resources.memory)}. Ask about fewer targets, observe more variables, or "
            "raise max_memory; plan() shows the cost of a question."
        )


def plan_that_fits(factors: Factors, task: Task, codes: Ints, resources: Resources) -> RowPlan:
    """A row's plan, after a longer search if the first does not fit."""
    plan = plan_row.compiled(task, codes)
    if not resources.allows(8 * plan.needed + overhead_bytes(factors)):
        plan = plan_row.compiled(task._replace(effort=THOROUGH), codes)
        check_fits(factors, plan.needed, resources)
    return plan


def row_codes(cases: Cases, row: int, n_variables: int) -> Ints:
    codes = np.full(n_variables, NONE)
    codes[cases.variables] = cases.codes[row :: cases.n_rows]
    return codes


class RowRunner:
    """Scores rows, each by its own plan."""

    def __init__(self, factors: Factors, task: Task, resources: Resources) -> None:
        self._factors, self._task, self._resources = factors, task, resources
        self._overhead = overhead_bytes(factors)

    def score(self, cases: Cases, scores: Scores, report: Callable[[int], object]) -> None:
        self._score(cases, np.arange(cases.n_rows), scores, report, in_logs=False)

    def redo_in_logs(self, cases: Cases, scores: Scores) -> None:
        """Score again the rows that no shared scale could hold."""
        rows = np.flatnonzero(np.isnan(scores.log_evidence))
        if len(rows):
            self._score(cases, rows, scores, lambda done: None, in_logs=True)

    def _score(
        self,
        cases: Cases,
        rows: Ints,
        scores: Scores,
        report: Callable[[int], object],
        in_logs: bool,
    ) -> None:
        """Rows that lack memory in one round get more, and fewer threads, in the next."""
        task = self._task._replace(packed=self._factors.packed_logs) if in_logs else self._task
        lacking = np.full(cases.n_rows, inf)

        def run_round(task: Task, rows: Ints, doubles: float) -> Ints:
            def count_done(jobs: int) -> None:
                report(int(np.count_nonzero(lacking == 0)))

            self._run(task, cases, rows, scores, lacking, int(doubles), in_logs, count_done)
            return rows[lacking[rows] > 0]

        room = _FIRST_TRY_BYTES
        if not self._resources.allows(self._resources.n_threads * (room + self._overhead)):
            room = int(0.75 * self._resources.memory / self._resources.n_threads - self._overhead)
        rows = run_round(task, rows, max(0, min(room, _FIRST_TRY_BYTES)) / 8)
        if len(rows):
            fits = 8 * lacking[rows] + self._overhead <= self._resources.memory
            if fits.any():
                run_round(task, rows[fits], lacking[rows[fits]].max())
            for row in rows[~fits]:
                codes = row_codes(cases, row, len(self._factors.sizes))
                needed = plan_that_fits(self._factors, task, codes, self._resources).needed
                run_round(task._replace(effort=THOROUGH), np.array([row]), needed)

    def _run(
        self,
        task: Task,
        cases: Cases,
        rows: Ints,
        scores: Scores,
        lacking: Floats,
        doubles: int,
        in_logs: bool,
        report: Callable[[int], object],
    ) -> None:
        score, make_loops = score_rows.compiled, new_loops.compiled
        n_threads, each = min(self._resources.n_threads, len(rows)), 8 * doubles + self._overhead
        if not self._resources.allows(n_threads * each):
            n_threads = max(1, int(self._resources.memory // each))

        def start_worker(stop: Ints) -> Callable[[Ints], None]:
            loops = make_loops(BLOCK * max(self._factors.sizes, default=1))
            space = Workspace(np.empty(doubles), loops, stop, in_logs)
            tape = new_tape(task.packed)
            return lambda job: score(task, cases, job, space, tape, scores, lacking)

        step = min(max(1, len(rows) // (n_threads * _JOBS_PER_THREAD)), _MAX_ROWS_PER_JOB)
        jobs = [rows[first : first + step] for first in range(0, len(rows), step)]
        run_jobs(jobs, start_worker, n_threads, report)
