"""The engine's inner loop: one sum of products for each entry, in all lanes at once."""

from math import inf

from sepset.compiling import NONE, Codes, Floats, Ints, in_place, inner
from sepset.compiling.vectors import LANES, larger, load, plus, spread, store, times
from sepset.engine.lanes.circuit import Circuit


@in_place
def _run_pass(
    start: Ints,
    terms: Codes,
    constants: Floats,
    n_constant: int,
    maxima: bool,
    memory: Floats,
    out: int,
) -> None:
    """Each product has `n_constant` constants. Spelled out, no case tests inside its loop."""
    if n_constant == 2:
        _add_up(start, terms, constants, 2, maxima, memory, out)
    elif maxima and n_constant:
        _add_up(start, terms, constants, 1, True, memory, out)
    elif maxima:
        _add_up(start, terms, constants, 0, True, memory, out)
    elif n_constant:
        _add_up(start, terms, constants, 1, False, memory, out)
    else:
        _add_up(start, terms, constants, 0, False, memory, out)


@inner
def _add_up(
    start: Ints,
    terms: Codes,
    constants: Floats,
    n_constant: int,
    maxima: bool,
    memory: Floats,
    out: int,
) -> None:
    term = start[0]
    for end in start[1:]:
        total = spread(-inf if maxima else 0.0)
        while term < end:
            i, j = terms[term], terms[term + 1]
            a = spread(constants[i]) if n_constant == 2 else load(memory, i)
            b = spread(constants[j]) if n_constant else load(memory, j)
            total = larger(plus(a, b), total) if maxima else plus(total, times(a, b))
            term += 2
        store(memory, out, total)
        out += LANES


@inner
def run_forward(
    circuit: Circuit, constants: Floats, maxima: bool, memory: Floats, step: int
) -> None:
    """Compute one step's tensor."""
    plan, first = circuit.plan, circuit.forward[step]
    start = circuit.start[first : first + circuit.live[step] + 1]
    n_constant = circuit.constant[plan.left[step]] + circuit.constant[plan.right[step]]
    _run_pass(start, circuit.terms, constants, n_constant, maxima, memory, circuit.at[step])


@inner
def run_backward(
    circuit: Circuit, constants: Floats, maxima: bool, memory: Floats, step: int
) -> None:
    """Pass one step's derivative on to those of its operands that need one."""
    left, right = circuit.plan.left[step], circuit.plan.right[step]
    for operand, other in ((left, right), (right, left)):
        first, out = circuit.backward[operand], circuit.shift + circuit.at[operand]
        if first != NONE:
            start = circuit.start[first : first + circuit.live[operand] + 1]
            _run_pass(start, circuit.terms, constants, circuit.constant[other], maxima, memory, out)
