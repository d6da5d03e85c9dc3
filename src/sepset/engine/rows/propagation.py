"""The kernel that plans each row and runs its plan: forward for the evidence, then backward.

Memory holds every tensor in turn, and after them, laid out alike, the derivative by each.
"""

from math import exp, frexp, inf, ldexp, log, log2, nan
from typing import NamedTuple

import numpy as np

from sepset.compiling import (
    NONE,
    Floats,
    Ints,
    from_python,
    in_place,
    inner,
    kernel,
    new_floats,
    new_ints,
)
from sepset.compiling.random_streams import random_at
from sepset.compiling.sets import members_of
from sepset.engine.evidence import KernelEvidence, KernelResult
from sepset.engine.factors import PackedFactors
from sepset.engine.offsets import list_entries
from sepset.engine.planning.axis_order import put_long_axes_last
from sepset.engine.planning.schedule import Schedule, mark_paths
from sepset.engine.rows.plan import RowPlan, Task, plan_row
from sepset.engine.rows.product import Workspace, multiply
from sepset.engine.rows.runs import Tensor
from sepset.engine.rows.traceback import trace_back
from sepset.engine.scaling import LN_2, MAX_PRODUCT_SPAN, MAX_SPAN

_TERMS_WORTH_VECTORS = 100  # for each factor


class Tape(NamedTuple):
    """One thread's record of a forward pass, which the backward pass reads."""

    at: Ints  # by tensor: where it begins; at[root + 1] is the distance to its derivative
    span: Floats
    scale: Floats  # what it was multiplied by, or 0 if it was left alone
    derived: Ints  # 1 if its derivative is needed
    offsets: Ints  # for one leaf
    likelihoods: Floats  # the row's own


def new_tape(packed: PackedFactors) -> Tape:
    n = 2 * len(packed.span) + len(packed.sizes) + 3
    offsets = np.empty(np.diff(packed.start).max(initial=1), np.int64)
    likelihoods = np.empty(np.diff(packed.start)[packed.row_start != NONE].sum())
    return Tape(
        np.zeros(n, np.int64), np.zeros(n), np.zeros(n), np.zeros(n, np.int64), offsets, likelihoods
    )


@from_python
@kernel
def answer_rows(
    task: Task,
    cases: KernelEvidence,
    rows: Ints,
    space: Workspace,
    tape: Tape,
    results: KernelResult,
    memory_needed: Floats,
) -> None:
    """Answer `rows`. One that does not fit is skipped, with its doubles in `memory_needed`.

    If the results have a stride of 0, each row's slots are added to them, times its weight.
    """
    codes = new_ints(len(task.packed.sizes), NONE)
    out = new_floats(task.slots.n_slots if results.stride else 0, 0.0)
    for row in rows:
        if space.stop[0]:
            return
        for column in range(len(cases.variables)):
            codes[cases.variables[column]] = cases.codes[column * cases.n_rows + row]
        for entry in range(len(tape.likelihoods)):
            tape.likelihoods[entry] = cases.likelihoods[entry * cases.n_rows + row]
        plan = plan_row(task, codes)
        too_long = plan.needed > 0 and plan.terms > task.max_terms
        if too_long or plan.needed > len(space.memory):
            memory_needed[row] = inf if too_long else plan.needed
            continue
        if not space.in_logs and plan.terms > _TERMS_WORTH_VECTORS * len(plan.factor):
            put_long_axes_last(plan.schedule)
        key = random_at(task.slots.key, row * task.slots.draws)
        log_evidence = _propagate(task, plan, space, tape, key, out) if plan.needed else -inf
        if log_evidence > -inf and not results.stride:
            is_finite = _tally(task, plan, space, tape, cases.weights[row], results.slots)
            log_evidence = log_evidence if is_finite else nan
        results.log_evidence[row], memory_needed[row] = log_evidence, 0.0
        for slot in range(len(out)):
            results.slots[slot * results.stride + row] = out[slot] if log_evidence > -inf else nan


@in_place
def _propagate(
    task: Task, row: RowPlan, space: Workspace, tape: Tape, key: int, out: Floats
) -> float:
    """Fill `out` and return ln P(evidence): -inf if it is impossible, NaN if logs are needed."""
    plan = row.schedule
    _load(task, row, space, tape)
    log_evidence = _forward(plan, space, tape)
    if log_evidence > -inf and (space.maxima or task.slots.draws):
        n = len(task.packed.sizes)
        for first in range(0, len(out), n):
            trace_back(
                row, space, tape.at, tape.derived, random_at(key, first), out[first : first + n]
            )
    elif log_evidence > -inf and task.slots.n_slots:
        _mark_wanted(task, row, tape.derived)
        _backward(plan, space, tape)
        if len(out) and not _read(task, row, space, tape, out):
            return nan
    return log_evidence


@in_place
def _load(task: Task, row: RowPlan, space: Workspace, tape: Tape) -> None:
    plan, packed = row.schedule, task.packed
    for tensor in range(plan.root + 1):
        tape.at[tensor + 1] = tape.at[tensor] + int(plan.entries[tensor])
        tape.span[tensor], tape.scale[tensor], tape.derived[tensor] = 0.0, 0.0, 0
    for leaf in range(plan.unit):
        factor = row.factor[leaf]
        table, copy = packed.values[task.source[factor] :], space.memory[tape.at[leaf] :]
        if packed.row_start[factor] != NONE:
            table = tape.likelihoods[packed.row_start[factor] :]
        for entry in range(list_entries(packed, factor, plan, leaf, row.domains, tape.offsets)):
            copy[entry] = table[tape.offsets[entry]]
        tape.span[leaf] = packed.span[factor]
    space.memory[tape.at[plan.unit]] = 0.0 if space.in_logs else 1.0


@in_place
def _forward(plan: Schedule, space: Workspace, tape: Tape) -> float:
    exponent = 0
    for step in range(plan.unit + 1, plan.root + 1):
        left, right = plan.left[step], plan.right[step]
        multiply(
            space,
            plan.size,
            Tensor(members_of(plan.axes, step), tape.at[step]),
            Tensor(members_of(plan.axes, left), tape.at[left]),
            Tensor(members_of(plan.axes, right), tape.at[right]),
        )
        if not space.in_logs:
            span, n_terms = (
                tape.span[left] + tape.span[right],
                plan.terms[step] / plan.entries[step],
            )
            span += log2(n_terms) if n_terms > 1 else 0.0
            if MAX_SPAN < span <= MAX_PRODUCT_SPAN:
                span, shift = _rescale(space.memory[tape.at[step] : tape.at[step + 1]])
                tape.scale[step] = ldexp(1.0, -shift)
                exponent += shift
            if span > MAX_SPAN:
                return nan
            tape.span[step] = span
    root = space.memory[tape.at[plan.root]]
    if space.in_logs:
        return float(root)
    mantissa, shift = frexp(root)
    return log(2 * mantissa) + (exponent + shift - 1) * LN_2 if root > 0 else -inf


@inner
def _rescale(values: Floats) -> tuple[float, int]:
    """Bring the largest entry just under 1. Return the new span, and the power of two taken out."""
    most, least = 0.0, inf
    for value in values:
        most = value if value > most else most
        least = value if 0 < value < least else least
    if most == 0:
        return 0.0, 0
    shift = frexp(most)[1]
    scale = ldexp(1.0, -shift)
    for index in range(len(values)):
        values[index] *= scale
    return shift - log2(least), shift


@inner
def _mark_wanted(task: Task, row: RowPlan, derived: Ints) -> None:
    plan = row.schedule
    for axis in range(len(plan.size)):
        derived[plan.reader[axis]] |= task.slots.variable_slot[plan.variable[axis]] != NONE
    for leaf in range(plan.unit):
        derived[leaf] |= task.slots.factor_slot[row.factor[leaf]] != NONE
    mark_paths(plan, derived)


@in_place
def _backward(plan: Schedule, space: Workspace, tape: Tape) -> None:
    memory, shift, root = space.memory, tape.at[plan.root + 1], tape.at[plan.root]
    memory[shift + root] = -memory[root] if space.in_logs else 1.0 / memory[root]
    for step in range(plan.root, plan.unit, -1):
        if tape.derived[step] and tape.scale[step]:
            for at in range(tape.at[step], tape.at[step + 1]):
                # The derivative by a zero is of no use, and could grow without bound.
                memory[shift + at] = memory[shift + at] * tape.scale[step] if memory[at] else 0.0
        left, right = plan.left[step], plan.right[step]
        for operand, other in ((left, right), (right, left)):
            if tape.derived[operand]:
                multiply(
                    space,
                    plan.size,
                    Tensor(members_of(plan.axes, operand), shift + tape.at[operand]),
                    Tensor(members_of(plan.axes, step), shift + tape.at[step]),
                    Tensor(members_of(plan.axes, other), tape.at[other]),
                )


@in_place
def _read(task: Task, row: RowPlan, space: Workspace, tape: Tape, out: Floats) -> bool:
    """Write each posterior: a tensor times its derivative. False if one is not finite."""
    plan, domains, slots, memory = row.schedule, row.domains, task.slots, space.memory
    shift, finite = tape.at[plan.root + 1], True
    spare = memory[2 * shift :]
    for slot in range(len(out)):
        out[slot] = 0.0
    for v in range(len(slots.variable_slot)):
        if slots.variable_slot[v] == NONE:
            continue
        axis, own = plan.axis[v], out[slots.variable_slot[v] :]
        spare[0] = 1.0
        if axis != NONE:
            axes, at = members_of(plan.axes, plan.reader[axis]), tape.at[plan.reader[axis]]
            place = 0
            while axes[place] != axis:
                place += 1
            marginal = Tensor(axes[place : place + 1], 2 * shift)
            multiply(space, plan.size, marginal, Tensor(axes, at), Tensor(axes, shift + at))
        states = domains.states[domains.start[v] :]
        finite &= _scatter(spare[: domains.size[v]], space.in_logs, states, own)
    for leaf in range(plan.unit):
        factor, at = row.factor[leaf], tape.at[leaf]
        if slots.factor_slot[factor] != NONE:
            length = list_entries(task.packed, factor, plan, leaf, domains, tape.offsets)
            joint, table = memory[shift + at : shift + at + length], memory[at:]
            for i in range(length):
                joint[i] = joint[i] + table[i] if space.in_logs else joint[i] * table[i]
            finite &= _scatter(joint, space.in_logs, tape.offsets, out[slots.factor_slot[factor] :])
    return finite


@in_place
def _tally(
    task: Task, row: RowPlan, space: Workspace, tape: Tape, weight: float, counts: Floats
) -> bool:
    """Add each leaf's posterior to its factor's counts, unless one is not finite."""
    plan, values = row.schedule, space.memory
    posteriors, is_finite = values[tape.at[plan.root + 1] :], True
    for at in range(tape.at[plan.unit]):
        value, derivative = values[at], posteriors[at]
        posteriors[at] = exp(value + derivative) if space.in_logs else value * derivative
        is_finite &= posteriors[at] < inf
    for leaf in range(plan.unit if is_finite else 0):
        factor, own = row.factor[leaf], posteriors[tape.at[leaf] :]
        table = counts[task.slots.factor_slot[factor] :]
        for entry in range(
            list_entries(task.packed, factor, plan, leaf, row.domains, tape.offsets)
        ):
            table[tape.offsets[entry]] += weight * own[entry]
    return is_finite


@in_place
def _scatter(weights: Floats, in_logs: bool, places: Ints, out: Floats) -> bool:
    total = 0.0
    for index in range(len(weights)):
        if in_logs:
            weights[index] = exp(weights[index])
        total += weights[index]
    for index in range(len(weights)):
        out[places[index]] = weights[index] / total
    return 0 < total < inf
