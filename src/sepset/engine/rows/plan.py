"""The plan for one row: drop what cannot matter, cut out what is known, and order the rest."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, SMALL_JOB_SECONDS, Ints, from_python, in_place, kernel, new_ints
from sepset.compiling.sets import Sets, count_of, members_of
from sepset.engine.domains import Domains, possible_states
from sepset.engine.factors import Factors, PackedFactors
from sepset.engine.outputs import Marginals, Output, Slots
from sepset.engine.planning.elimination import Elimination, Problem
from sepset.engine.planning.schedule import Schedule, schedule
from sepset.engine.planning.search import FIRST_TRY, PER_ROW, Effort, count_runs, search
from sepset.engine.question import Question

_INTERPRETED_SECONDS_PER_MEMBER = 1e-4  # for one greedy run, or the rest of a plan


class Task(NamedTuple):
    """What the planner needs to know of all the rows: the factors, the output and the limits."""

    packed: PackedFactors
    source: Ints  # by factor: where its numbers are read
    supports: Sets
    active: Ints  # by factor: 0 for those that the caller has already ruled out
    slots: Slots
    stage: Ints  # by variable: those of a lower stage are eliminated first
    effort: Effort
    max_terms: float


class RowPlan(NamedTuple):
    """One row's possible states, elimination order and schedule.

    `needed` counts doubles of memory: 0 for an impossible row, infinite for a hopeless one.
    """

    domains: Domains
    factor: Ints  # by leaf
    elimination: Elimination
    schedule: Schedule
    needed: float
    terms: float


def task_for(factors: Factors, output: Output, relevant: Sequence[int] | None = None) -> Task:
    active = np.zeros(len(factors.scopes), np.int64)
    active[slice(None) if relevant is None else list(relevant)] = 1
    stage = np.zeros(len(factors.sizes), np.int64)
    return Task(
        factors.packed,
        factors.packed.start,
        factors.supports,
        active,
        output.slots(factors),
        stage,
        PER_ROW,
        inf,
    )


def task_of(question: Question) -> Task:
    output = Marginals(question.variables, question.joints)
    task = task_for(question.factors, output, question.relevant)
    task.stage[list(question.last)] = 1
    return task


def make_plan(task: Task, codes: Ints, may_be_small: bool = False) -> RowPlan:
    """Plan one row: in the interpreter, if a first try shows that the search will be short."""
    share = SMALL_JOB_SECONDS / 4  # a job makes several plans, and then runs one
    if plan_row.interprets(may_be_small and planning_seconds(task, 0.0) < share):
        first = plan_row.interpreted(task._replace(effort=FIRST_TRY), codes)
        entries = first.elimination.total
        if count_runs(len(task.packed.scopes.members), entries, task.effort) == 1:
            return first
        return plan_row.for_job(planning_seconds(task, entries) < share)(task, codes)
    return plan_row.compiled(task, codes)


def planning_seconds(task: Task, entries: float) -> float:
    """Estimate the interpreter's time for a plan whose first try has so many entries."""
    n_members = len(task.packed.scopes.members)
    return (
        _INTERPRETED_SECONDS_PER_MEMBER
        * n_members
        * (1 + count_runs(n_members, entries, task.effort))
    )


@from_python
@kernel
def plan_row(task: Task, codes: Ints) -> RowPlan:
    """`codes` holds each variable's observed state, or NONE."""
    packed, n = task.packed, len(codes)
    active, relevant = new_ints(len(task.active), 0), new_ints(n, 0)
    n_leaves = _drop_barren(packed.scopes, task.active, task.slots, codes, active, relevant)
    domains = possible_states(packed.sizes, packed.scopes, task.supports, active, codes)
    sizes, possible = new_ints(n, 1), True
    for v in range(n):
        sizes[v] = domains.size[v] if relevant[v] else 1
        possible &= domains.size[v] > 0
    factor = new_ints(n_leaves, 0)
    leaves = Sets(new_ints(n_leaves + 1, 0), new_ints(len(packed.scopes.members), 0))
    _list_leaves(packed.scopes, active, factor, leaves)
    problem = Problem(sizes, task.stage, leaves)
    elimination = search(
        problem, Effort(task.effort.share if possible else 0.0, task.effort.max_runs)
    )
    steps = schedule(problem, elimination)
    needed = terms = 0.0 if elimination.total < inf else inf
    largest = 1  # room to read one marginal into
    for size in steps.size:
        largest = size if size > largest else largest
    needed += largest
    for tensor in range(steps.root + 1):
        needed += 2 * steps.entries[tensor]
        terms += steps.terms[tensor]
    return RowPlan(domains, factor, elimination, steps, needed if possible else 0.0, terms)


@in_place
def _drop_barren(
    scopes: Sets, allowed: Ints, slots: Slots, codes: Ints, active: Ints, relevant: Ints
) -> int:
    """A table sums to 1 unless its variable, or a descendant, is asked about or has evidence."""
    count = 0
    for factor in range(count_of(scopes) - 1, -1, -1):
        if allowed[factor] and (
            factor >= len(codes)
            or relevant[factor]
            or codes[factor] != NONE
            or slots.variable_slot[factor] != NONE
            or slots.factor_slot[factor] != NONE
        ):
            active[factor] = 1
            count += 1
            for v in members_of(scopes, factor):
                relevant[v] = 1
    return count


@in_place
def _list_leaves(scopes: Sets, active: Ints, factor: Ints, leaves: Sets) -> None:
    leaf = end = 0
    for index in range(len(active)):
        if active[index]:
            for v in members_of(scopes, index):
                leaves.members[end] = v
                end += 1
            factor[leaf], leaves.start[leaf + 1] = index, end
            leaf += 1
