"""Exact posterior samples for each row: from the root down, each sum picks one of its terms."""

from math import inf

from sepset.compiling import NONE, Floats, Ints, from_python, in_place, inner
from sepset.compiling.vectors import LANES, spread, store
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.kernel import Binding, Scratch, enter_evidence, go_forward, log_evidence_in
from sepset.engine.sampling.dice import SIDES, roll
from sepset.engine.sheets import Cases, Scores


@from_python
@in_place
def draw_lanes(
    circuit: Circuit, binding: Binding, cases: Cases, rows: Ints, scratch: Scratch, scores: Scores
) -> None:
    """Slot `draw × variables + v` gets a state of `v`. Rows that need logs get NaN."""
    n, chosen = len(binding.sizes), scratch.rescaled  # free, since there is no backward pass
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 1.0, 0.0)
        go_forward(circuit, binding.constants, scratch)
        store(scratch.spare, LANES, spread(0.0))
        for row in range(first, first + count):
            scores.log_evidence[row] = log_evidence_in(circuit, scratch, row - first)
            for draw in range(binding.draws if scores.log_evidence[row] > -inf else 0):
                key = roll(binding.key, row * binding.draws + draw)
                _descend(circuit, binding.constants, scratch.memory[row - first :], key, chosen)
                for v in range(n):
                    state, states = 0, circuit.state_at[circuit.indicator[v] :]
                    while states[state] != chosen[len(circuit.factor) + v]:
                        state += 1
                    scores.slots[(draw * n + v) * scores.stride + row] = state


@inner
def _descend(circuit: Circuit, constants: Floats, lane: Floats, key: int, chosen: Ints) -> None:
    """Give each tensor the address of one of its entries."""
    plan, terms = circuit.plan, circuit.terms
    chosen[plan.root] = circuit.at[plan.root]
    for step in range(plan.root, plan.unit, -1):
        left, right = plan.left[step], plan.right[step]
        a, b = (right, left) if circuit.constant[left] else (left, right)
        of_a = constants if circuit.constant[a] else lane
        of_b = constants if circuit.constant[b] else lane
        place = circuit.forward[step] + (chosen[step] - circuit.at[step]) // LANES
        begin, end, picked, total = circuit.start[place], circuit.start[place + 1], NONE, 0.0
        for term in range(begin, end, 2):
            total += of_a[terms[term]] * of_b[terms[term + 1]]
        total *= roll(key, step) / SIDES
        for term in range(begin, end, 2):
            weight = of_a[terms[term]] * of_b[terms[term + 1]]
            picked = term if weight > 0 and total >= 0 else picked
            total -= weight
        chosen[a], chosen[b] = terms[picked], terms[picked + 1]
