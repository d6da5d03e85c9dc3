"""The circuit's forward and backward pass, for a block of LANES rows at once.

The interpreter passes many blocks at once (see `blocks`), so a test on a lane's own numbers
belongs in an `elementwise` kernel.
"""

from math import frexp, inf, ldexp, log, nan
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, elementwise, in_place, inner
from sepset.compiling.vectors import (
    LANES,
    allows,
    either,
    larger,
    least_positive,
    load,
    load_codes,
    over,
    reaches,
    smaller,
    spread,
    store,
    times,
)
from sepset.engine.evidence import KernelEvidence
from sepset.engine.lanes.addresses import sums_of
from sepset.engine.lanes.arithmetic import run_maxima, run_sums, run_tallies
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.scaling import LN_2, MAX_PRODUCT_SPAN, MAX_SPAN

# No derivative by a positive entry gets so large. That by a zero could grow without bound.
_CEILING = 2.0 ** (MAX_PRODUCT_SPAN + 1)
_LEAST_EXPONENT = -1022


class Binding(NamedTuple):
    """What a circuit needs to know of one network's numbers and one table's columns."""

    constants: Floats
    span: Floats  # by leaf; see `scaling`
    sizes: Ints  # by variable
    column: Ints  # NONE if the table has none for it
    slot: Ints  # NONE if it is not wanted
    likelihood: Ints  # by varying entry: its line among the cases' likelihoods, or NONE
    joint_slot: Ints  # by varying entry: the slot for its posterior, or NONE
    retracts: bool  # whether the derivatives by zeros are wanted too
    draws: int
    key: int


class Scratch(NamedTuple):
    """One thread's memory for a block of LANES rows."""

    memory: Floats
    span: Floats  # by tensor; those of the leaves are filled in beforehand
    rescaled: Ints  # its span before it was scaled, or 0 if it was not
    scale: Floats  # [tensor, lane]
    exponent: Floats  # by lane: the powers of two taken out so far, or NaN if it needs logs
    spare: Floats  # two vectors
    stop: Ints


@inner
def enter_evidence(
    circuit: Circuit,
    binding: Binding,
    cases: KernelEvidence,
    first: int,
    count: int,
    scratch: Scratch,
    allowed: float,
    excluded: float,
) -> None:
    """Set the indicators and the by-row factors, for `count` rows from `first`."""
    for v in range(len(binding.sizes)):
        if circuit.indicator[v] != NONE:
            codes = spread(NONE)
            if binding.column[v] != NONE:
                codes = load_codes(cases.codes, binding.column[v] * cases.n_rows + first, count)
            for state in range(binding.sizes[v]):
                at = circuit.state_at[circuit.indicator[v] + state]
                if at != NONE:
                    fits = allows(codes, spread(state))
                    store(scratch.memory, at, either(fits, spread(allowed), spread(excluded)))
    for entry in range(len(binding.likelihood)):
        if binding.likelihood[entry] != NONE:
            begin = binding.likelihood[entry] * cases.n_rows + first
            for lane in range(count):
                scratch.memory[entry * LANES + lane] = cases.likelihoods[begin + lane]


@inner
def forward_pass(circuit: Circuit, constants: Floats, scratch: Scratch) -> None:
    plan = circuit.plan
    store(scratch.exponent, 0, spread(0.0))
    for step in range(plan.unit + 1, plan.root + 1):
        left, right = plan.left[step], plan.right[step]
        each = step - plan.unit - 1
        run_sums(circuit.code, each, circuit.passes.n_constant[each], constants, scratch.memory)
        span = scratch.span[left] + scratch.span[right] + circuit.growth[step]
        if span > MAX_PRODUCT_SPAN:
            store(scratch.exponent, 0, spread(nan))
        scratch.rescaled[step] = int(min(span, MAX_PRODUCT_SPAN)) + 1 if span > MAX_SPAN else 0
        scratch.span[step] = _rescale(circuit, step, scratch) if span > MAX_SPAN else span


@in_place
def _rescale(circuit: Circuit, step: int, scratch: Scratch) -> float:
    """Bring each lane's largest entry just under 1, and return the widest span that is left."""
    entries = _addresses(circuit, step - circuit.plan.unit - 1)
    most, least = spread(0.0), spread(inf)
    for at in entries:
        value = load(scratch.memory, at)
        most, least = larger(value, most), least_positive(least, value)
    store(scratch.spare, 0, most)
    store(scratch.spare, LANES, least)
    widest = 0.0
    for lane in range(LANES):
        factor, shift, span = _scaling(scratch.spare[lane], scratch.spare[LANES + lane])
        scratch.scale[step * LANES + lane] = factor
        scratch.exponent[lane] += shift
        widest = _wider(widest, span)
    scale = load(scratch.scale, step * LANES)
    for at in entries:
        store(scratch.memory, at, times(load(scratch.memory, at), scale))
    return widest


@inner
def _addresses(circuit: Circuit, each: int) -> Codes:
    first, end = sums_of(circuit.code, each)
    return circuit.code.out[first:end]


@elementwise
def _scaling(most: float, least: float) -> tuple[float, float, float]:
    """Return a lane's scale, its exponent and its span. The exponent is NaN if no scale will do."""
    shift = frexp(most)[1]
    span = shift - frexp(least)[1] + 1.0 if most else 0.0
    if span > MAX_SPAN or shift < -MAX_PRODUCT_SPAN:
        return 1.0, nan, 0.0
    return ldexp(1.0, -shift), float(shift), span


@inner
def _wider(a: float, b: float) -> float:
    return a if a > b else b


_wider.in_numpy(lambda a, b: max(a, np.max(b)))


@inner
def log_evidence_in(circuit: Circuit, scratch: Scratch, lane: int) -> float:
    """NaN if the lane needs logs, or if the second spare vector shows an overflow."""
    root = scratch.memory[circuit.root_at + lane]
    return _unscaled_log(root, scratch.exponent[lane], scratch.spare[LANES + lane])


@elementwise
def _unscaled_log(root: float, exponent: float, check: float) -> float:
    if root == 0:
        return exponent - inf
    mantissa, shift = frexp(root)
    return log(2 * mantissa) + (exponent + (shift - 1)) * LN_2 if check < inf else nan


@inner
def backward_pass(circuit: Circuit, binding: Binding, scratch: Scratch, tallies: Floats) -> None:
    """The root's derivative must be in place. Those by constants are added to `tallies`."""
    plan, passes, memory = circuit.plan, circuit.passes, scratch.memory
    each = circuit.backward[plan.root]
    for step in range(plan.root, plan.unit, -1):
        if scratch.rescaled[step] and circuit.backward[step] != NONE:
            _rescale_derivative(circuit, step, binding.retracts, scratch)
        for operand in (plan.left[step], plan.right[step]):
            if circuit.backward[operand] != NONE:
                each += 1
                if passes.tally[each] == NONE:
                    run_sums(circuit.code, each, passes.n_constant[each], binding.constants, memory)
                else:
                    run_tallies(
                        circuit.code,
                        each,
                        passes.n_constant[each],
                        binding.constants,
                        memory,
                        tallies,
                    )


@inner
def seed_with_inverse(circuit: Circuit, memory: Floats) -> None:
    """Make the derivatives those of the logarithm, so that they give posteriors."""
    store(memory, circuit.root_derivative_at, over(spread(1.0), load(memory, circuit.root_at)))


@in_place
def _rescale_derivative(circuit: Circuit, step: int, retracts: bool, scratch: Scratch) -> None:
    scale, least = load(scratch.scale, step * LANES), spread(inf)
    for at in _addresses(circuit, circuit.backward[step]):
        derivative = load(scratch.memory, at)
        least = least_positive(least, derivative)
        scaled = smaller(times(derivative, scale), spread(inf if retracts else _CEILING))
        store(scratch.memory, at, scaled)
    if retracts:  # a derivative that underflowed further down might have grown again
        is_safe = reaches(
            times(least, scale), spread(ldexp(1.0, scratch.rescaled[step] + _LEAST_EXPONENT))
        )
        store(scratch.exponent, 0, either(is_safe, load(scratch.exponent, 0), spread(nan)))


@inner
def maximising_passes(circuit: Circuit, constants: Floats, memory: Floats) -> None:
    """Both passes, over logarithms, which need no scaling."""
    for each in range(len(circuit.passes.tally)):
        run_maxima(circuit.code, each, circuit.passes.n_constant[each], constants, memory)
        if each == circuit.backward[circuit.plan.root]:
            store(memory, circuit.root_derivative_at, spread(0.0))
