"""Sharing rows among threads, and memory among rows."""

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.engine.factors import Factors, Wanted
from sepset.engine.loops import new_loops
from sepset.engine.planning.search import PER_ROW, THOROUGH
from sepset.engine.rows.kernel import score_rows
from sepset.engine.rows.limits import Split, fits, next_split, overhead_bytes, too_much_memory
from sepset.engine.rows.product import BLOCK, Workspace
from sepset.engine.rows.propagation import new_tape
from sepset.engine.rows.row_plan import RowPlan, Task, plan_row
from sepset.engine.sheets import Cases, Scores, one_case
from sepset.resources import Resources, run_jobs

_FIRST_TRY_BYTES = 2**24  # for each thread; most rows need less
_JOBS_PER_THREAD, _MAX_ROWS_PER_JOB = 16, 256

Report = Callable[[float], object]  # of the rows done, which conditioning makes fractional


def task_for(factors: Factors, wanted: Wanted, active: Ints | None = None) -> Task:
    active = np.ones(len(factors.scopes), np.int64) if active is None else active
    stage = np.zeros(len(factors.sizes), np.int64)
    return Task(factors.packed, factors.supports, active, wanted, stage, PER_ROW, inf)


def best_affordable(
    factors: Factors, task: Task, codes: Ints, resources: Resources
) -> tuple[Task, RowPlan]:
    """A row's plan, after a longer search if the first passes a limit, and its task."""
    plan = plan_row.compiled(task, codes)
    if not fits(factors, plan, resources) or plan.terms > resources.work:
        task = task._replace(effort=THOROUGH)
        plan = plan_row.compiled(task, codes)
    return task, plan


def row_codes(cases: Cases, row: int, n_variables: int) -> Ints:
    codes = np.full(n_variables, NONE)
    codes[cases.variables] = cases.codes[row :: cases.n_rows]
    return codes


class RowRunner:
    """Scores rows, each by its own plan."""

    def __init__(
        self, factors: Factors, task: Task, resources: Resources, in_logs: bool = False
    ) -> None:
        self._factors, self._resources = factors, resources
        self._maxima = task.wanted.best_states
        self._in_logs = in_logs or self._maxima
        if self._in_logs:
            task = task._replace(
                packed=factors.packed_ranks if self._maxima else factors.packed_logs
            )
        self._task = task._replace(max_terms=resources.work)
        self._overhead = overhead_bytes(factors)

    def score(self, cases: Cases, scores: Scores, report: Report) -> None:
        self._score(cases, np.arange(cases.n_rows), scores, report)
        self.finish(cases, scores)

    def finish(self, cases: Cases, scores: Scores) -> None:
        """Score, in logarithms, the rows that were left as NaN."""
        if len(rows := np.flatnonzero(np.isnan(scores.log_evidence))):
            careful = RowRunner(self._factors, self._task, self._resources, in_logs=True)
            careful._score(cases, rows, scores, lambda done: None)

    def _score(self, cases: Cases, rows: Ints, scores: Scores, report: Report) -> None:
        """Rows that lack memory in one round get more, and fewer threads, in the next."""
        lacking, resources = np.full(cases.n_rows, inf), self._resources

        def count_done(more: float = 0.0) -> None:
            report(int(np.count_nonzero(lacking == 0)) + more)

        room: float = _FIRST_TRY_BYTES
        if not resources.allows(resources.n_threads * (room + self._overhead)):
            room = min(room, 0.75 * resources.memory / resources.n_threads - self._overhead)
        self._run(self._task, cases, rows, scores, lacking, max(0, room) / 8, count_done)
        if len(rows := rows[lacking[rows] > 0]):
            roomy = rows[8 * lacking[rows] + self._overhead <= resources.memory]
            if len(roomy):
                self._run(
                    self._task, cases, roomy, scores, lacking, lacking[roomy].max(), count_done
                )
        for row in rows[lacking[rows] > 0]:
            codes = row_codes(cases, row, len(self._factors.sizes))
            task, plan = best_affordable(self._factors, self._task, codes, resources)
            split = next_split(self._factors, plan, resources)
            if task.wanted.draws and split[1] != NONE:  # the branches' samples cannot be mixed
                raise too_much_memory(8 * plan.needed, resources)
            task = task._replace(wanted=task.wanted._replace(key=task.wanted.key ^ int(row)))
            del plan  # its memory is not in the budget
            scores.log_evidence[row], slots = self._condition(task, codes, split, count_done)
            scores.slots[row :: scores.stride][: len(slots)], lacking[row] = slots, 0

    def _condition(
        self, task: Task, codes: Ints, split: Split, report: Report
    ) -> tuple[float, Floats]:
        """One row's log-evidence and slots, splitting on one variable after another until it fits.

        Each branch is planned anew, since a state often rules out many others.
        """
        needed, v, states = split
        if v == NONE:
            return self._score_one(task._replace(max_terms=inf), codes, needed, report)
        unlimited = self._resources.without_work_limit()  # the whole has been found affordable
        total, slots = -inf, np.full(task.wanted.n_slots, np.nan)

        def report_branch(done: int, share: float) -> None:
            report((done + share) / len(states))

        for done, state in enumerate(states):
            branch = np.where(np.arange(len(codes)) == v, state, codes)
            split = next_split(self._factors, plan_row.compiled(self._task, branch), unlimited)
            log_weight, part = self._condition(
                self._task, branch, split, partial(report_branch, done)
            )
            if np.isnan(log_weight):
                return log_weight, slots  # the whole row is redone in logarithms
            if log_weight > -inf and (total == -inf or (self._maxima and log_weight > total)):
                total, slots = log_weight, part
            elif log_weight > -inf and not self._maxima:
                before, total = total, float(np.logaddexp(total, log_weight))
                old, new = np.exp(before - total), np.exp(log_weight - total)
                slots = (old * slots + new * part) / (old + new)
        return total, slots

    def _score_one(
        self, task: Task, codes: Ints, doubles: float, report: Report
    ) -> tuple[float, Floats]:
        scores = Scores(np.empty(1), np.empty(task.wanted.n_slots), 1)
        rows, lacking = np.zeros(1, np.int64), np.ones(1)
        self._run(
            task, one_case(codes), rows, scores, lacking, doubles, lambda: report(1 - lacking[0])
        )
        return float(scores.log_evidence[0]), scores.slots

    def _run(
        self,
        task: Task,
        cases: Cases,
        rows: Ints,
        scores: Scores,
        lacking: Floats,
        doubles: float,
        tick: Callable[[], object],
    ) -> None:
        score, make_loops = score_rows.compiled, new_loops.compiled
        n_threads, each = min(self._resources.n_threads, len(rows)), 8 * doubles + self._overhead
        if not self._resources.allows(n_threads * each):
            n_threads = max(1, int(self._resources.memory // each))

        # Made here, since what a passing thread frees may stay with that thread's allocator.
        memories = [np.empty(int(doubles)) for _ in range(n_threads)]

        def start_worker(stop: Ints) -> Callable[[Ints], None]:
            loops, tape = (
                make_loops(BLOCK * max(self._factors.sizes, default=1)),
                new_tape(task.packed),
            )
            space = Workspace(memories.pop(), loops, stop, self._in_logs, self._maxima)
            return lambda job: score(task, cases, job, space, tape, scores, lacking)

        step = min(max(1, len(rows) // (n_threads * _JOBS_PER_THREAD)), _MAX_ROWS_PER_JOB)
        jobs = [rows[first : first + step] for first in range(0, len(rows), step)]
        run_jobs(jobs, start_worker, n_threads, lambda done: tick())
