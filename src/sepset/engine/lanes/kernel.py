"""Running a circuit for LANES rows at a time."""

from math import frexp, inf, ldexp, log, log2, nan
from typing import NamedTuple

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place, inner
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.vectors import (
    LANES,
    allows,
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
from sepset.engine.scaling import LN_2, MAX_PRODUCT_SPAN, MAX_SPAN
from sepset.engine.sheets import Cases, Scores


class Binding(NamedTuple):
    """What a circuit needs to know of one network's numbers and one table's columns."""

    constants: Floats
    sizes: Ints  # by variable
    column: Ints  # NONE if the table has none for it
    slot: Ints  # NONE if it is not wanted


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
        _enter_evidence(circuit, binding, cases, first, count, scratch)
        _forward(circuit, binding.constants, scratch)
        _backward(circuit, binding.constants, scratch)
        _read_marginals(circuit, binding, first, count, scratch, scores)
        for lane in range(count):
            root = scratch.memory[circuit.at[circuit.plan.root] + lane]
            mantissa, shift = frexp(root)
            exponent = scratch.exponent[lane] + (shift - 1)
            finite = root == 0 or scratch.spare[LANES + lane] < inf
            scores.log_evidence[first + lane] = (
                log(2 * mantissa) + exponent * LN_2 if finite else nan
            )


@inner
def _enter_evidence(
    circuit: Circuit, binding: Binding, cases: Cases, first: int, count: int, scratch: Scratch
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
                    store(scratch.memory, at, allows(codes, spread(state)))


@inner
def _add_up(
    start: Ints, terms: Codes, constants: Floats, n_constant: int, memory: Floats, out: int
) -> None:
    """The engine's inner loop: one sum of products for each entry, in all lanes at once."""
    term = start[0]
    for end in start[1:]:
        total = spread(0.0)
        while term < end:
            i, j = terms[term], terms[term + 1]
            a = spread(constants[i]) if n_constant == 2 else load(memory, i)
            b = spread(constants[j]) if n_constant else load(memory, j)
            total = plus(total, times(a, b))
            term += 2
        store(memory, out, total)
        out += LANES


@in_place
def _run_pass(
    start: Ints, terms: Codes, constants: Floats, n_constant: int, memory: Floats, out: int
) -> None:
    """Spelling the three cases out gives each an inner loop with no test in it."""
    if n_constant == 0:
        _add_up(start, terms, constants, 0, memory, out)
    elif n_constant == 1:
        _add_up(start, terms, constants, 1, memory, out)
    else:
        _add_up(start, terms, constants, 2, memory, out)


@inner
def _forward(circuit: Circuit, constants: Floats, scratch: Scratch) -> None:
    plan = circuit.plan
    store(scratch.exponent, 0, spread(0.0))
    for step in range(plan.unit + 1, plan.root + 1):
        left, right, first = plan.left[step], plan.right[step], circuit.forward[step]
        start = circuit.start[first : first + circuit.live[step] + 1]
        n_constant = circuit.constant[left] + circuit.constant[right]
        _run_pass(start, circuit.terms, constants, n_constant, scratch.memory, circuit.at[step])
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
def _backward(circuit: Circuit, constants: Floats, scratch: Scratch) -> None:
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
        left, right = plan.left[step], plan.right[step]
        for operand, other in ((left, right), (right, left)):
            first, out = circuit.backward[operand], shift + circuit.at[operand]
            if first != NONE:
                start = circuit.start[first : first + circuit.live[operand] + 1]
                _run_pass(start, circuit.terms, constants, circuit.constant[other], memory, out)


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
            posterior = over(spread(0.0) if at == NONE else load(memory, at), total)
            if count == LANES:
                store(scores.slots, out, posterior)
            else:
                store(scratch.spare, 0, posterior)
                for lane in range(count):
                    scores.slots[out + lane] = scratch.spare[lane]
            out += scores.stride
    store(scratch.spare, LANES, all_totals)
