"""The kernels for marginals, best states and expected counts.

Each answers the rows from `rows[0]` up to `rows[1]`, a block at a time, and leaves NaN as the
log-evidence of a row that needs logarithms.
"""

from math import inf, nan

from sepset.compiling import NONE, Floats, Ints, elementwise, from_python, in_place, inner
from sepset.compiling.vectors import (
    LANES,
    Vector,
    either,
    larger,
    load,
    only_where,
    over,
    plus,
    prefetch,
    reaches,
    spread,
    store,
    store_some,
    times,
    total,
)
from sepset.engine.evidence import KernelEvidence, KernelResult
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.passes import (
    Binding,
    Scratch,
    backward_pass,
    enter_evidence,
    forward_pass,
    log_evidence_in,
    maximising_passes,
    seed_with_inverse,
)
from sepset.engine.ties import GRID

_EXACT_DOWN_TO = -500.0
_ROUNDING = 2.0**-46  # relative, once sums are no longer exact


@from_python
@in_place
def marginals_of_rows(
    circuit: Circuit,
    binding: Binding,
    cases: KernelEvidence,
    rows: Ints,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """Each posterior is a leaf times its derivative."""
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 1.0, 0.0)
        forward_pass(circuit, binding.constants, scratch)
        seed_with_inverse(circuit, scratch.memory)
        backward_pass(circuit, binding, scratch, results.slots)
        if binding.retracts:
            _read_retractions(circuit, binding, first, count, scratch, results)
        else:
            _read_marginals(circuit, binding, first, count, scratch, results)
        _read_joints(circuit, binding, first, count, scratch, results)
        for lane in range(count):
            results.log_evidence[first + lane] = log_evidence_in(circuit, scratch, lane)


@inner
def _read_marginals(
    circuit: Circuit,
    binding: Binding,
    first: int,
    count: int,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """Also leaves the sum of all the totals in the second spare vector, to show an overflow."""
    memory, all_totals = scratch.memory, spread(0.0)
    possible = load(memory, circuit.root_at)
    for v in range(len(binding.sizes)):
        if binding.slot[v] == NONE:
            continue
        states, mass = _states_of(circuit, binding, v), spread(0.0)
        for at in states:
            if at != NONE:
                weight = only_where(_derivative(circuit, memory, at), load(memory, at))
                store(memory, at, weight)
                mass = plus(mass, weight)
        all_totals = plus(all_totals, mass)
        mass = either(possible, mass, spread(nan))
        inverse = over(spread(1.0), mass)
        out = binding.slot[v] * results.stride + first
        for at in states:
            weight = spread(0.0) if at == NONE else load(memory, at)
            # A division is slow, but a product might leave a certain state just short of 1.
            _write(
                results,
                out,
                count,
                either(reaches(weight, mass), spread(1.0), times(weight, inverse)),
            )
            out += results.stride
    store(scratch.spare, LANES, all_totals)


@inner
def _read_retractions(
    circuit: Circuit,
    binding: Binding,
    first: int,
    count: int,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """An indicator's derivative is the evidence with that state in place of the one observed."""
    memory, all_totals = scratch.memory, spread(0.0)
    for v in range(len(binding.sizes)):
        if binding.slot[v] != NONE:
            allowed = others = spread(0.0)
            for at in _states_of(circuit, binding, v):
                if at != NONE:
                    derivative, fits = _derivative(circuit, memory, at), load(memory, at)
                    allowed = plus(allowed, only_where(derivative, fits))
                    others = plus(others, either(fits, spread(0.0), derivative))
            all_totals = plus(all_totals, plus(allowed, others))
            _write(
                results,
                binding.slot[v] * results.stride + first,
                count,
                over(others, allowed),
            )
    store(scratch.spare, LANES, all_totals)


@inner
def _states_of(circuit: Circuit, binding: Binding, v: int) -> Ints:
    return circuit.state_at[circuit.indicator[v] : circuit.indicator[v] + binding.sizes[v]]


@inner
def _derivative(circuit: Circuit, memory: Floats, at: int) -> Vector:
    """Return that by the entry of a leaf at this address."""
    return load(memory, circuit.derivative_at[at // LANES])


@inner
def _read_joints(
    circuit: Circuit,
    binding: Binding,
    first: int,
    count: int,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """Also adds them to the second spare vector."""
    for entry in range(len(binding.joint_slot)):
        if binding.joint_slot[entry] != NONE:
            value = load(scratch.memory, entry * LANES)
            posterior = times(value, _derivative(circuit, scratch.memory, entry * LANES))
            store(scratch.spare, LANES, plus(load(scratch.spare, LANES), posterior))
            out = binding.joint_slot[entry] * results.stride + first
            _write(results, out, count, posterior)


@from_python
@in_place
def best_states_of_rows(
    circuit: Circuit,
    binding: Binding,
    cases: KernelEvidence,
    rows: Ints,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """The passes take maxima of logarithms, and give each state the best explanation that has it.

    Where one state of each variable stands clear, those are the answer. A tie is left as NaN.
    """
    memory, root = scratch.memory, circuit.root_at
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 0.0, -inf)
        maximising_passes(circuit, binding.constants, memory)
        for lane in range(LANES):
            scratch.exponent[lane] = _tie_threshold(memory[root + lane])
        _read_states(circuit, binding, first, count, scratch, results)
        for lane in range(count):
            n_tied = scratch.spare[LANES + lane] - len(binding.sizes)
            results.log_evidence[first + lane] = _unless_tied(memory[root + lane], n_tied)


@elementwise
def _tie_threshold(best: float) -> float:
    return best - (GRID / 2 if best > _EXACT_DOWN_TO else -best * _ROUNDING)


@elementwise
def _unless_tied(best: float, n_tied: float) -> float:
    return best if n_tied == 0 or best == -inf else nan


@inner
def _read_states(
    circuit: Circuit,
    binding: Binding,
    first: int,
    count: int,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """Also leaves the number of states that reached the best score in the second spare vector."""
    memory, threshold, n_best = scratch.memory, load(scratch.exponent, 0), spread(0.0)
    for v in range(len(binding.sizes)):
        chosen = spread(0.0)
        for state in range(binding.sizes[v]):
            at = circuit.state_at[circuit.indicator[v] + state]
            if at != NONE:
                is_best = reaches(
                    plus(load(memory, at), _derivative(circuit, memory, at)), threshold
                )
                chosen, n_best = (
                    larger(chosen, times(is_best, spread(state))),
                    plus(n_best, is_best),
                )
        _write(results, v * results.stride + first, count, chosen)
    store(scratch.spare, LANES, n_best)


@from_python
@in_place
def count_rows(
    circuit: Circuit,
    binding: Binding,
    cases: KernelEvidence,
    rows: Ints,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """Add up the rows' weighted derivatives by the constants, then their varying posteriors.

    A count is such a sum times its constant. An overflow spoils the sums, and marks no row.
    """
    memory, spare, n_constants = scratch.memory, scratch.spare, len(circuit.constant_source)
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 1.0, 0.0)
        forward_pass(circuit, binding.constants, scratch)
        store(spare, 0, spread(0.0))
        store(spare, LANES, spread(0.0))
        for lane in range(count):
            log_evidence = results.log_evidence[first + lane] = log_evidence_in(
                circuit, scratch, lane
            )
            spare[lane] = _if_answered(cases.weights[first + lane], log_evidence)
        weight = load(spare, 0)
        store(
            memory,
            circuit.root_derivative_at,
            only_where(over(weight, load(memory, circuit.root_at)), weight),
        )
        backward_pass(circuit, binding, scratch, results.slots)
        for entry in range(len(circuit.varying_source)):
            posterior = times(
                load(memory, entry * LANES), _derivative(circuit, memory, entry * LANES)
            )
            results.slots[n_constants + entry] += total(posterior)


@elementwise
def _if_answered(weight: float, log_evidence: float) -> float:
    return weight if log_evidence > -inf else 0.0


@inner
def _write(results: KernelResult, at: int, count: int, values: Vector) -> None:
    """There are more lines of results than the processor would fetch ahead by itself."""
    store_some(results.slots, at, count, values)
    prefetch(results.slots, at + LANES)
