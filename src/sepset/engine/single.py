"""Shorthands for one case: its posteriors, its best explanation, and what it will cost."""

from math import inf
from typing import NamedTuple

from sepset.compiling import Floats
from sepset.context import Context
from sepset.engine.arrays.layout import is_small, is_small_network, pruned_plan, whole_plan
from sepset.engine.evidence import CodedEvidence, Report, Result
from sepset.engine.factors import Factors
from sepset.engine.junction_tree import small_tree
from sepset.engine.outputs import BestStates, Marginals, Output
from sepset.engine.planning.elimination import Elimination
from sepset.engine.planning.search import THOROUGH
from sepset.engine.program import prepare
from sepset.engine.question import Question
from sepset.engine.regimes import ONE_PATTERN
from sepset.engine.rows.conditioning import overhead_bytes, too_much_memory
from sepset.engine.rows.plan import make_plan, plan_row, task_of
from sepset.engine.rows.propagation import answer_rows

_PLAINLY_CHEAP_ENTRIES = 2**14  # no better order is worth looking for


class Answer(NamedTuple):
    """ln P(evidence), and the posteriors asked for: none if the evidence is impossible."""

    log_total: float
    posteriors: list[Floats]


class Cost(NamedTuple):
    """A question's elimination order, its multiplications, and the memory to do it in one piece."""

    elimination: Elimination
    terms: float
    peak_bytes: float


def answer(question: Question, context: Context, report: Report = lambda done: None) -> Answer:
    factors, variables, joints = question.factors, question.variables, question.joints
    if not joints and (tree := small_tree(factors, context)):
        observed = question.observed
        needed = observed if question.needs_total else tree.relevant(observed, variables)
        if found := tree.posteriors(needed, variables):
            return Answer(*found)
    output = Marginals(variables, joints, question.needs_total)
    [log_total], values = run_one_case(question, output, context, report)
    if log_total == -inf:
        return Answer(-inf, [])
    return Answer(float(log_total), factors.split(values[:, 0], variables, joints))


def best_states(question: Question, context: Context, report: Report) -> list[int] | None:
    """Return the best state of every variable, or None if the evidence is impossible."""
    [score], states = run_one_case(question, BestStates(), context, report)
    return None if score == -inf else states[:, 0].astype(int).tolist()


def run_one_case(
    question: Question, output: Output, context: Context, report: Report = lambda done: None
) -> Result:
    """Compute any output under the question's findings."""
    case = CodedEvidence.of_one_case(question.observed)
    return prepare(question.factors, output, case, context, regime=ONE_PATTERN).run(case, report)


def cost(question: Question) -> Cost:
    """Return the best plan that a long search finds. `answer` succeeds within its `peak_bytes`."""
    overhead = overhead_bytes(question.factors)
    small = pruned_plan(question)
    if small and small.elimination.total <= _PLAINLY_CHEAP_ENTRIES:
        return Cost(small.elimination, small.terms, small.peak_bytes + overhead)
    plan = make_plan(task_of(question)._replace(effort=THOROUGH), question.codes)
    return Cost(plan.elimination, plan.terms, 8 * plan.needed + overhead)


def compile_for_any_case(factors: Factors, context: Context) -> None:
    """Compile now what some findings might need, so that no later question has to wait."""
    most_members = factors.n_members + len(factors.sizes)  # with soft evidence everywhere
    if is_small_network(most_members) and (plan := whole_plan(factors)) and is_small(plan, context):
        return
    if not context.allows(overhead := overhead_bytes(factors)):
        raise too_much_memory(overhead, context)
    for kernel in (plan_row, answer_rows):
        kernel.for_job(is_small=False)
