"""Running a circuit for LANES rows at a time."""

from math import frexp, inf, ldexp, log, log2, nan
from typing import NamedTuple

from sepset.compiling import NONE, Floats, Ints, from_python, in_place, inner
from sepset.compiling.vectors import (
    LANES,
    allows,
    either,
    larger,
    least_positive,
    load,
    only_where,
    over,
    plus,
    spread,
    store,
    times,
)
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.passes import run_backward, run_forward
from sepset.engine.scaling import LN_2, MAX_PRODUCT_SPAN, MAX_SPAN
from sepset.engine.sheets import Cases, Scores


class Binding(NamedTuple):
    """What a circuit needs to know of one network's numbers and one table's columns."""

    constants: Floats
    sizes: Ints  # by variable
    column: Ints  # NONE if the table has none for it
    slot: Ints  # NONE if it is not wanted
    draws: int
    key: int


class Scratch(NamedTuple):
    """One thread's memory."""

    memory: Floats
    span: Floats  # by tensor; those of the leaves are filled in beforehand
    rescaled: Ints
    scale: Floats  # [tensor, lane]
    exponent: Floats  # by lane: the powers of two taken out so far, or NaN if it needs logs
    spare: Floats  # two vectors
    stop: Ints


@from_python
@in_place
def score_lanes(
    circuit: Circuit, binding: Binding, cases: Cases, rows: Ints, scratch: Scratch, scores: Scores
) -> None:
    """Score the rows from `rows[0]` up to `rows[1]`. Those that need logs get NaN."""
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 1.0, 0.0)
        go_forward(circuit, binding.constants, scratch)
        go_backward(circuit, binding.constants, scratch)
        _read_marginals(circuit, binding, first, count, scratch, scores)
        for lane in range(count):
            scores.log_evidence[first + lane] = log_evidence_in(circuit, scratch, lane)


@inner
def log_evidence_in(circuit: Circuit, scratch: Scratch, lane: int) -> float:
    """NaN if the lane needs logs, or the second spare vector shows an overflow."""
    root = scratch.memory[circuit.at[circuit.plan.root] + lane]
    mantissa, shift = frexp(root)
    exponent = scratch.exponent[lane] + (shift - 1)
    finite = root == 0 or scratch.spare[LANES + lane] < inf
    return float(log(2 * mantissa) + exponent * LN_2) if finite else nan


@inner
def enter_evidence(
    circuit: Circuit,
    binding: Binding,
    cases: Cases,
    first: int,
    count: int,
    scratch: Scratch,
    allowed: float,
    excluded: float,
) -> None:
    for v in range(len(binding.sizes)):
        if circuit.indicator[v] != NONE:
            store(scratch.spare, 0, spread(NONE))
            if binding.column[v] != NONE:
                begin = binding.column[v] * cases.n_rows + first
                for lane in range(count):
                    scratch.spare[lane] = cases.codes[begin + lane]
            codes = load(scratch.spare, 0)
            for state in range(binding.sizes[v]):
                at = circuit.state_at[circuit.indicator[v] + state]
                if at != NONE:
                    fits = allows(codes, spread(state))
                    store(scratch.memory, at, either(fits, spread(allowed), spread(excluded)))


@inner
def write_lanes(lanes: Floats, count: int, out: Floats) -> None:
    if count == LANES:
        store(out, 0, load(lanes, 0))
    else:
        for lane in range(count):
            out[lane] = lanes[lane]


@inner
def go_forward(circuit: Circuit, constants: Floats, scratch: Scratch) -> None:
    plan = circuit.plan
    store(scratch.exponent, 0, spread(0.0))
    for step in range(plan.unit + 1, plan.root + 1):
        left, right = plan.left[step], plan.right[step]
        run_forward(circuit, constants, False, scratch.memory, step)
        span = (
            scratch.span[left] + scratch.span[right] + log2(plan.terms[step] / plan.entries[step])
        )
        if span > MAX_PRODUCT_SPAN:
            store(scratch.exponent, 0, spread(nan))
        scratch.rescaled[step] = span > MAX_SPAN
        scratch.span[step] = _rescale(circuit, step, scratch) if span > MAX_SPAN else span


@in_place
def _rescale(circuit: Circuit, step: int, scratch: Scratch) -> float:
    """Bring each lane's largest entry just under 1, and return the widest span that is left."""
    entries = range(circuit.at[step], circuit.at[step] + circuit.live[step] * LANES, LANES)
    most, least = spread(0.0), spread(inf)
    for at in entries:
        value = load(scratch.memory, at)
        most, least = larger(value, most), least_positive(least, value)
    store(scratch.spare, 0, most)
    store(scratch.spare, LANES, least)
    widest = 0.0
    for lane in range(LANES):
        shift = frexp(scratch.spare[lane])[1]
        span = shift - frexp(scratch.spare[LANES + lane])[1] + 1.0 if scratch.spare[lane] else 0.0
        scratch.scale[step * LANES + lane] = ldexp(1.0, -shift)
        scratch.exponent[lane] += shift if span <= MAX_SPAN else nan
        widest = span if widest < span <= MAX_SPAN else widest
    scale = load(scratch.scale, step * LANES)
    for at in entries:
        store(scratch.memory, at, times(load(scratch.memory, at), scale))
    return widest


@inner
def go_backward(circuit: Circuit, constants: Floats, scratch: Scratch) -> None:
    plan, memory, shift = circuit.plan, scratch.memory, circuit.shift
    root = circuit.at[plan.root]
    store(memory, shift + root, over(spread(1.0), load(memory, root)))
    for step in range(plan.root, plan.unit, -1):
        if scratch.rescaled[step]:
            scale = load(scratch.scale, step * LANES)
            for at in range(circuit.at[step], circuit.at[step] + circuit.live[step] * LANES, LANES):
                # The derivative by a zero is of no use, and could grow without bound.
                derivative = times(load(memory, shift + at), scale)
                store(memory, shift + at, only_where(derivative, load(memory, at)))
        run_backward(circuit, constants, False, memory, step)


@inner
def _read_marginals(
    circuit: Circuit, binding: Binding, first: int, count: int, scratch: Scratch, scores: Scores
) -> None:
    """Also leaves the sum of all the totals in the second spare vector, to show an overflow."""
    memory, all_totals = scratch.memory, spread(0.0)
    possible = load(memory, circuit.at[circuit.plan.root])
    for v in range(len(binding.sizes)):
        if binding.slot[v] == NONE:
            continue
        states = circuit.state_at[circuit.indicator[v] : circuit.indicator[v] + binding.sizes[v]]
        total = spread(0.0)
        for at in states:
            if at != NONE:
                weight = only_where(load(memory, circuit.shift + at), load(memory, at))
                store(memory, at, weight)
                total = plus(total, weight)
        all_totals = plus(all_totals, total)
        total = over(only_where(total, possible), only_where(spread(1.0), possible))  # or NaN
        out = binding.slot[v] * scores.stride + first
        for at in states:
            store(scratch.spare, 0, over(spread(0.0) if at == NONE else load(memory, at), total))
            write_lanes(scratch.spare, count, scores.slots[out:])
            out += scores.stride
    store(scratch.spare, LANES, all_totals)
