"""Running one row's plan: forward for the evidence, backward for the posteriors.

Memory holds every tensor in turn, and after them, laid out alike, the derivative by each.
"""

from math import exp, frexp, inf, ldexp, log, log2, nan
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, in_place, inner
from sepset.engine.factors import Packed
from sepset.engine.leaves import list_entries
from sepset.engine.planning.schedule import Schedule, mark_paths
from sepset.engine.planning.sets import members_of
from sepset.engine.rows.product import Tensor, Workspace, multiply
from sepset.engine.rows.row_plan import RowPlan, Task
from sepset.engine.rows.traceback import trace_back
from sepset.engine.sampling.dice import roll
from sepset.engine.scaling import LN_2, MAX_PRODUCT_SPAN, MAX_SPAN


class Tape(NamedTuple):
    """Scratch space that one thread uses for row after row."""

    at: Ints  # by tensor: where it begins; at[root + 1] is the distance to its derivative
    span: Floats
    scale: Floats  # what it was multiplied by, or 0 if it was left alone
    derived: Ints  # 1 if its derivative is needed
    offsets: Ints  # for one leaf


def new_tape(packed: Packed) -> Tape:
    n = 2 * len(packed.span) + len(packed.sizes) + 3
    offsets = np.empty(np.diff(packed.start).max(initial=1), np.int64)
    return Tape(np.zeros(n, np.int64), np.zeros(n), np.zeros(n), np.zeros(n, np.int64), offsets)


@in_place
def propagate(
    task: Task, row: RowPlan, space: Workspace, tape: Tape, key: int, out: Floats
) -> float:
    """Fill `out` and return ln P(evidence): -inf if it is impossible, NaN if logs are needed."""
    plan = row.schedule
    _load(task, row, space, tape)
    log_evidence = _forward(plan, space, tape)
    if log_evidence > -inf and (space.maxima or task.wanted.draws):
        n = len(task.packed.sizes)
        for first in range(0, len(out), n):
            trace_back(row, space, tape.at, tape.derived, roll(key, first), out[first : first + n])
    elif log_evidence > -inf and len(out):
        _mark_wanted(task, row, tape.derived)
        _backward(plan, space, tape)
        if not _read(task, row, space, tape, out):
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
        table, copy = packed.values[packed.start[factor] :], space.memory[tape.at[leaf] :]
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
            span = tape.span[left] + tape.span[right] + log2(plan.terms[step] / plan.entries[step])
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
        derived[plan.reader[axis]] |= task.wanted.variable_slot[plan.variable[axis]] != NONE
    for leaf in range(plan.unit):
        derived[leaf] |= task.wanted.factor_slot[row.factor[leaf]] != NONE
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
    plan, domains, wanted, memory = row.schedule, row.domains, task.wanted, space.memory
    shift, finite = tape.at[plan.root + 1], True
    spare = memory[2 * shift :]
    for slot in range(len(out)):
        out[slot] = 0.0
    for v in range(len(wanted.variable_slot)):
        if wanted.variable_slot[v] == NONE:
            continue
        axis, slots = plan.axis[v], out[wanted.variable_slot[v] :]
        spare[0] = 1.0
        if axis != NONE:
            axes, at = members_of(plan.axes, plan.reader[axis]), tape.at[plan.reader[axis]]
            place = 0
            while axes[place] != axis:
                place += 1
            marginal = Tensor(axes[place : place + 1], 2 * shift)
            multiply(space, plan.size, marginal, Tensor(axes, at), Tensor(axes, shift + at))
        states = domains.states[domains.start[v] :]
        finite &= _scatter(spare[: domains.size[v]], space.in_logs, states, slots)
    for leaf in range(plan.unit):
        factor, at = row.factor[leaf], tape.at[leaf]
        if wanted.factor_slot[factor] != NONE:
            length = list_entries(task.packed, factor, plan, leaf, domains, tape.offsets)
            joint, table = memory[shift + at : shift + at + length], memory[at:]
            for i in range(length):
                joint[i] = joint[i] + table[i] if space.in_logs else joint[i] * table[i]
            finite &= _scatter(
                joint, space.in_logs, tape.offsets, out[wanted.factor_slot[factor] :]
            )
    return finite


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
