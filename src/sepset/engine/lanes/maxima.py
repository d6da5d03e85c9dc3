"""Running a circuit with maxima of logarithms, for the best explanation of LANES rows at a time.

The backward pass then gives, for each state, the best explanation that has it. Where one state of
each variable stands clear, those states are the best explanation. A row with a tie is left as NaN.
"""

from math import inf, nan

from sepset.compiling import NONE, Ints, from_python, in_place, inner
from sepset.compiling.vectors import LANES, larger, load, plus, reaches, spread, store, times
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.kernel import Binding, Scratch, enter_evidence, write_lanes
from sepset.engine.lanes.passes import run_backward, run_forward
from sepset.engine.sheets import Cases, Scores
from sepset.engine.ties import GRID

_EXACT_DOWN_TO = -500.0
_ROUNDING = 2.0**-46  # relative, once sums are no longer exact


@from_python
@in_place
def explain_lanes(
    circuit: Circuit, binding: Binding, cases: Cases, rows: Ints, scratch: Scratch, scores: Scores
) -> None:
    """Like `score_lanes`, but each variable has one slot, which gets its best state."""
    plan, memory = circuit.plan, scratch.memory
    root = circuit.at[plan.root]
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 0.0, -inf)
        for step in range(plan.unit + 1, plan.root + 1):
            run_forward(circuit, binding.constants, True, memory, step)
        store(memory, circuit.shift + root, spread(0.0))
        for step in range(plan.root, plan.unit, -1):
            run_backward(circuit, binding.constants, True, memory, step)
        for lane in range(LANES):
            best = memory[root + lane]
            scratch.exponent[lane] = best - (
                GRID / 2 if best > _EXACT_DOWN_TO else -best * _ROUNDING
            )
        _read_states(circuit, binding, first, count, scratch, scores)
        for lane in range(count):
            clear = scratch.spare[LANES + lane] == len(binding.sizes) or memory[root + lane] == -inf
            scores.log_evidence[first + lane] = memory[root + lane] if clear else nan


@inner
def _read_states(
    circuit: Circuit, binding: Binding, first: int, count: int, scratch: Scratch, scores: Scores
) -> None:
    """Also leaves the number of states that reached the best score in the second spare vector."""
    memory, threshold, n_best = scratch.memory, load(scratch.exponent, 0), spread(0.0)
    for v in range(len(binding.sizes)):
        chosen = spread(0.0)
        for state in range(binding.sizes[v]):
            at = circuit.state_at[circuit.indicator[v] + state]
            if at != NONE:
                is_best = reaches(
                    plus(load(memory, at), load(memory, circuit.shift + at)), threshold
                )
                chosen, n_best = (
                    larger(chosen, times(is_best, spread(state))),
                    plus(n_best, is_best),
                )
        store(scratch.spare, 0, chosen)
        write_lanes(scratch.spare, count, scores.slots[v * scores.stride + first :])
    store(scratch.spare, LANES, n_best)
