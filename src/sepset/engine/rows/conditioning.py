"""Whether a row's plan fits the limits, and if it does not, which variables to condition on.

Cutset conditioning answers once for each state of a variable, with that variable cut out. It
divides the tensors that hold it by its size, and repeats the work on those that do not.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Ints
from sepset.context import Context
from sepset.engine.factors import Factors
from sepset.engine.planning.search import THOROUGH
from sepset.engine.rows.plan import RowPlan, Task, make_plan
from sepset.engine.rows.runs import BLOCK
from sepset.errors import TooLarge, in_bytes

_BRANCH_TERMS = 1e5  # what setting up one more branch costs, beside planning it
_PLANNING_TERMS_PER_MEMBER = 500.0

_ADVICE = (
    "Observe more variables, raise the limit, or query fewer targets. query and marginals can "
    "also approximate, with method 'importance-sampling', 'likelihood-weighting' or 'loopy'."
)


def overhead_bytes(factors: Factors) -> int:
    """One thread's memory beside its tensors: offset tables, and the planner's arrays."""
    offsets = factors.most_entries + 5 * BLOCK * int(factors.size_array.max(initial=1))
    return 8 * (offsets + 220 * factors.n_members)


def fits(factors: Factors, plan: RowPlan, context: Context) -> bool:
    return context.allows(8 * plan.needed + overhead_bytes(factors))


def best_affordable(
    factors: Factors, task: Task, codes: Ints, context: Context, may_be_small: bool = False
) -> tuple[Task, RowPlan]:
    """Return a row's plan with its task, after a longer search if the first passes a limit."""
    plan = make_plan(task, codes, may_be_small)
    if not fits(factors, plan, context) or plan.terms > context.work:
        task = task._replace(effort=THOROUGH)
        plan = make_plan(task, codes, may_be_small)
    return task, plan


class Split(NamedTuple):
    """The variable to condition on next, with its possible states; NONE if the plan fits."""

    needed: float
    variable: int
    states: list[int]


def next_split(factors: Factors, plan: RowPlan, context: Context) -> Split:
    if not (chosen := _cutset(factors, plan, context)):
        return Split(plan.needed, NONE, [])
    start, size, states = plan.domains
    return Split(plan.needed, chosen[0], states[start[chosen[0]] :][: size[chosen[0]]].tolist())


def _cutset(factors: Factors, plan: RowPlan, context: Context) -> list[int]:
    """Variables whose removal makes the plan fit, the most useful first.

    Raises `TooLarge` if there are none, or if the work would then pass the limit.
    """
    steps, n = plan.schedule, plan.schedule.root + 1
    overhead = overhead_bytes(factors)
    entries, terms = steps.entries[:n].copy(), steps.terms[:n].copy()
    holder = np.repeat(np.arange(n), np.diff(steps.axes.start[: n + 1]))
    axis, share = steps.axes.members[: len(holder)], 1 - 1 / steps.size
    chosen: list[int] = []
    branches, work = 1.0, plan.terms if plan.needed else 0.0
    while work <= context.work and not context.allows(
        8 * (plan.needed - 2 * (steps.entries[:n] - entries).sum()) + overhead
    ):
        saving = np.bincount(axis, entries[holder], len(share)) * share / np.log(steps.size)
        if not saving.any() or not context.allows(overhead):
            raise too_much_memory(16 * n + overhead, context)
        best = int(saving.argmax())
        holds = np.zeros(n + 1, bool)  # the extra place answers for a leaf's missing operands
        holds[holder[axis == best]] = True
        entries[holds[:n]] /= steps.size[best]
        terms[holds[steps.left[:n]] | holds[steps.right[:n]]] /= steps.size[best]
        share[best] = 0
        chosen.append(int(steps.variable[best]))
        branches *= steps.size[best]
        work = branches * (terms.sum() + _BRANCH_TERMS + _PLANNING_TERMS_PER_MEMBER * n)
    if work > context.work:
        raise too_much_work(work, 8 * plan.needed + overhead, context)
    return chosen


def too_much_memory(size: float, context: Context) -> TooLarge:
    amount = f"about {in_bytes(size)}" if size < inf else "more than 10^30 bytes"
    return TooLarge(
        f"An exact answer needs {amount} of memory, and max_memory allows "
        f"{in_bytes(context.memory)}. {_ADVICE}"
    )


def too_much_work(work: float, size: float, context: Context) -> TooLarge:
    amount = f"at least {work:.2g}" if work < inf else "more than 10^30"
    memory = ""
    if size < inf and not context.allows(size):
        memory = f" Its plan needs about {in_bytes(size)} of memory at once."
    return TooLarge(
        f"An exact answer takes {amount} multiplications, and max_work allows "
        f"{context.work:.2g}.{memory} {_ADVICE}"
    )
