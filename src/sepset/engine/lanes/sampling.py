"""Exact posterior samples for each row: from the root down, each sum picks one of its terms."""

from math import inf

import numpy as np

from sepset.compiling import NONE, Floats, Ints, from_python, in_place, inner
from sepset.compiling.random_streams import RANDOM_RANGE, random_at, randoms_at
from sepset.compiling.vectors import LANES, spread, store
from sepset.engine.evidence import KernelEvidence, KernelResult
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.passes import (
    Binding,
    Scratch,
    enter_evidence,
    forward_pass,
    log_evidence_in,
)
from sepset.engine.lanes.sums import operands


@from_python
@in_place
def sample_rows(
    circuit: Circuit,
    binding: Binding,
    cases: KernelEvidence,
    rows: Ints,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """Slot `draw × variables + v` gets a state of `v`. Rows that need logs get NaN."""
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 1.0, 0.0)
        forward_pass(circuit, binding.constants, scratch)
        store(scratch.spare, LANES, spread(0.0))
        for lane in range(count):
            results.log_evidence[first + lane] = log_evidence_in(circuit, scratch, lane)
        _draw_block(circuit, binding, first, count, scratch, results)


@inner
def _draw_block(
    circuit: Circuit,
    binding: Binding,
    first: int,
    count: int,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    n, chosen = len(binding.sizes), scratch.rescaled  # free, since there is no backward pass
    for row in range(first, first + count):
        for draw in range(binding.draws if results.log_evidence[row] > -inf else 0):
            key = random_at(binding.key, row * binding.draws + draw)
            _descend(circuit, binding.constants, scratch.memory[row - first :], key, chosen)
            for v in range(n):
                state, states = 0, circuit.state_at[circuit.indicator[v] :]
                while states[state] != chosen[len(circuit.factor) + v]:
                    state += 1
                results.slots[(draw * n + v) * results.stride + row] = state


@inner
def _descend(circuit: Circuit, constants: Floats, lane: Floats, key: int, chosen: Ints) -> None:
    """Give each tensor the address of one of its entries."""
    plan, terms, start = circuit.plan, circuit.code.terms, circuit.code.start
    chosen[plan.root] = circuit.root_at
    for step in range(plan.root, plan.unit, -1):
        a, b = operands(plan, circuit.constant, step)
        of_a = constants if circuit.constant[a] else lane
        of_b = constants if circuit.constant[b] else lane
        place = chosen[step] // LANES - len(circuit.derivative_at)
        begin, end, picked, total = start[place], start[place + 1], NONE, 0.0
        for term in range(begin, end, 2):
            total += of_a[terms[term]] * of_b[terms[term + 1]]
        total *= random_at(key, step) / RANDOM_RANGE
        for term in range(begin, end, 2):
            weight = of_a[terms[term]] * of_b[terms[term + 1]]
            picked = term if weight > 0 and total >= 0 else picked
            total -= weight
        chosen[a], chosen[b] = terms[picked], terms[picked + 1]


@_draw_block.in_numpy
def _draw_blocks(
    circuit: Circuit,
    binding: Binding,
    first: int,
    count: int,
    scratch: Scratch,
    results: KernelResult,
) -> None:
    """Descend for every draw of every row of the interpreter's blocks at once."""
    plan, terms, start, n = circuit.plan, circuit.code.terms, circuit.code.start, len(binding.sizes)
    lane, block = (each.repeat(binding.draws) for each in np.nonzero(results.log_evidence > -inf))
    draw = np.arange(len(lane)) % binding.draws
    keys = randoms_at(binding.key, (block * LANES + lane) * binding.draws + draw)

    def values(tensor: int, addresses: Ints) -> Floats:
        if circuit.constant[tensor]:
            return binding.constants[addresses]
        return np.asarray(scratch.memory[addresses + lane, block])

    chosen = {plan.root: np.full(len(lane), circuit.root_at)}
    for step in range(plan.root, plan.unit, -1):
        a, b = operands(plan, circuit.constant, step)
        place = chosen.pop(step) // LANES - len(circuit.derivative_at)
        begin, end = start[place], start[place + 1]
        term = begin + np.arange(0, (end - begin).max(initial=2), 2)[:, None]  # [term, draw]
        is_own, term = term < end, np.minimum(term, end - 2)
        weights = np.where(is_own, values(a, terms[term]) * values(b, terms[term + 1]), 0.0)
        total, picked = sum(weights) * (randoms_at(keys, step) / RANDOM_RANGE), begin
        for each, weight in zip(term, weights, strict=True):
            picked, total = np.where((weight > 0) & (total >= 0), each, picked), total - weight
        chosen[a], chosen[b] = terms[picked], terms[picked + 1]
    for v, size in enumerate(binding.sizes):
        states = circuit.state_at[circuit.indicator[v] :][:size, None]
        found = (states == chosen[len(circuit.factor) + v]).argmax(axis=0)
        results.slots[(draw * n + v) * LANES + lane, block] = found
