"""One question: choosing between NumPy and the compiled kernels, and asking it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.engine import relevance
from sepset.engine.arrays import ArrayPlan, interpreted_plan
from sepset.engine.factors import Factors, wanting
from sepset.engine.planning.elimination import Elimination
from sepset.engine.planning.search import THOROUGH
from sepset.engine.planning.sets import pack
from sepset.engine.rows.limits import overhead_bytes, too_much_memory, too_much_work
from sepset.engine.rows.row_plan import Task, plan_row
from sepset.engine.rows.runner import Report, RowRunner, best_affordable, task_for
from sepset.engine.sheets import Scores, one_case
from sepset.resources import Resources

# Within these limits the interpreter plans, and NumPy answers, sooner than Numba could be loaded.
_SMALL_NETWORK_MEMBERS = 400  # nodes plus arcs
_SMALL_PART_VARIABLES, _SMALL_PART_FACTORS = 64, 2000
_SMALL_PART_SHARE = 0.5  # of the network's variables
_SMALL_TERMS = 2**20
_PLAINLY_CHEAP_ENTRIES = 2**14  # no better order is worth looking for


@dataclass(frozen=True)
class Question:
    """Posteriors of `variables`, and over the scopes of the factors `joints`, under evidence.

    Without `needs_total`, the total that comes back tells only whether the evidence is possible.
    """

    factors: Factors
    observed: Mapping[int, int]
    variables: Sequence[int] = ()
    joints: Sequence[int] = ()
    needs_total: bool = True
    last: tuple[int, ...] = ()  # variables to eliminate after all others
    only: Sequence[int] | None = None  # the factors to use, where the caller has chosen them

    @cached_property
    def relevant(self) -> list[int]:
        targets = [*self.variables, *self.joints]
        if self.only is not None:
            return list(self.only)
        if len(self.variables) == len(self.factors.sizes):
            return list(range(len(self.factors.scopes)))
        if self.needs_total:
            findings = relevance.evidence_factors(self.factors, self.observed)
            return sorted(relevance.with_ancestors(self.factors, [*targets, *findings]))
        return sorted(relevance.for_posteriors(self.factors, self.observed, targets))

    @cached_property
    def codes(self) -> Ints:
        codes = np.full(len(self.factors.sizes), NONE)
        codes[list(self.observed)] = list(self.observed.values())
        return codes


class Answer(NamedTuple):
    log_total: float
    posteriors: list[Floats]  # none if the total is zero


class Cost(NamedTuple):
    elimination: Elimination
    terms: float
    peak_bytes: float


class Laid(NamedTuple):
    """A question laid out for NumPy. A variable in `states` keeps only those along its axes."""

    plan: ArrayPlan
    leaves: Sequence[int]
    states: Mapping[int, Sequence[int]]
    tables: list[Floats]


def answer(question: Question, resources: Resources, report: Report = lambda done: None) -> Answer:
    if small := small_plan(question, resources):
        return _with_numpy(question, *small)
    return _with_kernels(question, resources, report)


def small_plan(question: Question, resources: Resources) -> tuple[ArrayPlan, Sequence[int]] | None:
    """A plan and its leaves, if the question is small enough to do without Numba."""
    factors = question.factors

    def is_small(plan: ArrayPlan) -> bool:
        return plan.terms <= min(_SMALL_TERMS, resources.work) and resources.allows(plan.peak_bytes)

    if question.only is not None:
        part = _interpreted_plan(question)
        return (part, question.relevant) if part and is_small(part) else None
    # One cached plan for every question is quicker here than pruning and planning again.
    if sum(map(len, factors.scopes)) <= _SMALL_NETWORK_MEMBERS and is_small(
        whole := interpreted_plan(factors.sizes, factors.scopes, question.last)
    ):
        return whole, range(len(factors.scopes))
    if len(_unknowns(question)) <= _SMALL_PART_SHARE * len(factors.sizes):
        part = _interpreted_plan(question)
        if part and is_small(part):
            return part, question.relevant
    return None


def lay_out(
    question: Question, numbers: Sequence[Floats], resources: Resources, narrow: bool
) -> Laid | None:
    """Prepare to keep every tensor, however large the question. None means that it is impossible.

    `numbers` stand in for the factors' tables. `narrow` lets states that cannot occur be dropped.
    """
    factors = question.factors
    states = {v: [state] for v, state in question.observed.items()}
    if small := small_plan(question, resources):
        plan, leaves = small
    else:
        task = task_of(question)
        if not narrow:
            task = task._replace(supports=pack([()] * len(factors.sizes)))
        _, row = best_affordable(factors, task, question.codes, resources)
        if not row.needed:
            return None
        leaves = row.factor.tolist()
        plan = ArrayPlan(row.elimination, row.schedule, [factors.scopes[f] for f in leaves])
        if plan.terms > resources.work:
            raise too_much_work(plan.terms, plan.peak_bytes, resources)
        if not resources.allows(plan.peak_bytes):
            raise too_much_memory(plan.peak_bytes, resources)
        start, size, possible = row.domains
        for v in np.flatnonzero(size < factors.sizes).tolist():
            states[v] = possible[start[v] :][: size[v]].tolist()
    tables = []
    for factor in leaves:
        table = numbers[factor]
        for axis, v in enumerate(factors.scopes[factor]):
            table = table.take(states[v], axis) if v in states else table
        tables.append(table)
    return Laid(plan, leaves, states, tables)


def cost(question: Question) -> Cost:
    """The best plan that a long search finds. `answer` succeeds within its `peak_bytes`."""
    overhead = overhead_bytes(question.factors)
    small = _interpreted_plan(question)
    if small and small.elimination.total <= _PLAINLY_CHEAP_ENTRIES:
        return Cost(small.elimination, small.terms, small.peak_bytes + overhead)
    plan = plan_row.compiled(task_of(question)._replace(effort=THOROUGH), question.codes)
    return Cost(plan.elimination, plan.terms, 8 * plan.needed + overhead)


def _unknowns(question: Question) -> set[int]:
    scopes = question.factors.scopes
    return {v for factor in question.relevant for v in scopes[factor]} - question.observed.keys()


def _interpreted_plan(question: Question) -> ArrayPlan | None:
    factors, unknowns = question.factors, _unknowns(question)
    scopes = tuple(factors.scopes[factor] for factor in question.relevant)
    few_unknowns = len(unknowns) <= _SMALL_PART_VARIABLES and len(scopes) <= _SMALL_PART_FACTORS
    if not few_unknowns and sum(map(len, scopes)) > _SMALL_NETWORK_MEMBERS:
        return None
    sizes = tuple(n if v in unknowns else 1 for v, n in enumerate(factors.sizes))
    return interpreted_plan(sizes, scopes, question.last)


def _with_numpy(question: Question, plan: ArrayPlan, leaves: Sequence[int]) -> Answer:
    factors, observed = question.factors, question.observed
    tables = [relevance.under_evidence(factors, factor, observed) for factor in leaves]
    joint_leaves = [leaves.index(factor) for factor in question.joints]
    log_total, parts = plan.posteriors(tables, question.variables, joint_leaves)
    scopes = [(v,) for v in question.variables] + [factors.scopes[f] for f in question.joints]
    posteriors = []
    for scope, part in zip(scopes, parts, strict=False):
        posteriors.append(np.zeros([factors.sizes[v] for v in scope]))
        posteriors[-1][relevance.index_under(scope, observed)] = part
    return Answer(log_total, posteriors)


def task_of(question: Question) -> Task:
    active = np.zeros(len(question.factors.scopes), np.int64)
    active[question.relevant] = 1
    wanted = wanting(question.factors, question.variables, question.joints)
    task = task_for(question.factors, wanted, active)
    task.stage[list(question.last)] = 1
    return task


def _with_kernels(question: Question, resources: Resources, report: Report) -> Answer:
    factors, task = question.factors, task_of(question)
    scores = Scores(np.empty(1), np.empty(task.wanted.n_slots), 1)
    RowRunner(factors, task, resources).score(one_case(question.codes), scores, report)
    if scores.log_evidence[0] == -inf:
        return Answer(-inf, [])
    slots, posteriors = scores.slots, []
    for v in question.variables:
        posteriors.append(slots[: factors.sizes[v]])
        slots = slots[factors.sizes[v] :]
    for table in (factors.tables[factor] for factor in question.joints):
        posteriors.append(slots[: table.size].reshape(table.shape))
        slots = slots[table.size :]
    return Answer(float(scores.log_evidence[0]), posteriors)
