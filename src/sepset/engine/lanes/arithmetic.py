"""One pass of a circuit over a block of LANES rows: sums of products, or maxima of sums.

The functions differ in constants that they hand to one inlined loop, so each loop has no test
inside.
"""

from math import inf

from sepset.compiling import Floats, in_place, inner
from sepset.compiling.vectors import Vector, larger, load, plus, spread, store, times, total
from sepset.engine.lanes.addresses import UNROLLED, Code, sums_of

_ANY = 0  # number of terms
_SUMS, _MAXIMA, _TALLIES = range(3)


@in_place
def run_sums(code: Code, each: int, n_constant: int, constants: Floats, memory: Floats) -> None:
    """Each product has `n_constant` constants."""
    if n_constant == 2:
        _whole_pass(code, each, 2, _SUMS, constants, memory, memory)
    elif n_constant:
        _run_by_run(code, each, 1, _SUMS, constants, memory)
    else:
        _run_by_run(code, each, 0, _SUMS, constants, memory)


@in_place
def run_maxima(code: Code, each: int, n_constant: int, constants: Floats, memory: Floats) -> None:
    if n_constant == 2:
        _whole_pass(code, each, 2, _MAXIMA, constants, memory, memory)
    elif n_constant:
        _whole_pass(code, each, 1, _MAXIMA, constants, memory, memory)
    else:
        _whole_pass(code, each, 0, _MAXIMA, constants, memory, memory)


@in_place
def run_tallies(
    code: Code, each: int, n_constant: int, constants: Floats, memory: Floats, tallies: Floats
) -> None:
    """Add up the lanes of each sum, and add that to its tally."""
    if n_constant:
        _whole_pass(code, each, 1, _TALLIES, constants, memory, tallies)
    else:
        _whole_pass(code, each, 0, _TALLIES, constants, memory, tallies)


@inner
def _whole_pass(
    code: Code,
    each: int,
    n_constant: int,
    kind: int,
    constants: Floats,
    memory: Floats,
    out: Floats,
) -> None:
    first, end = sums_of(code, each)
    _run(code, first, end, _ANY, n_constant, kind, constants, memory, out)


@inner
def _run_by_run(
    code: Code, each: int, n_constant: int, kind: int, constants: Floats, memory: Floats
) -> None:
    runs = code.runs[each * (UNROLLED + 1) :]
    _run(code, runs[0], runs[1], 1, n_constant, kind, constants, memory, memory)
    _run(code, runs[1], runs[2], 2, n_constant, kind, constants, memory, memory)
    _run(code, runs[2], runs[3], 3, n_constant, kind, constants, memory, memory)
    _run(code, runs[3], runs[4], 4, n_constant, kind, constants, memory, memory)
    _run(code, runs[4], runs[5], _ANY, n_constant, kind, constants, memory, memory)


@inner
def _run(
    code: Code,
    first: int,
    end: int,
    n_terms: int,
    n_constant: int,
    kind: int,
    constants: Floats,
    memory: Floats,
    out: Floats,
) -> None:
    term = code.start[first]
    for own in range(first, end):
        length = 2 * n_terms if n_terms else code.start[own + 1] - term
        found: Vector = spread(-inf if kind == _MAXIMA else 0.0)
        for place in range(0, length, 2):
            i, j = code.terms[term + place], code.terms[term + place + 1]
            a = spread(constants[i]) if n_constant == 2 else load(memory, i)
            b = spread(constants[j]) if n_constant else load(memory, j)
            if kind == _MAXIMA:
                found = larger(plus(a, b), found)
            else:
                found = times(a, b) if n_terms and not place else plus(found, times(a, b))
        if kind == _TALLIES:
            out[code.out[own]] += total(found)
        else:
            store(out, code.out[own], found)
        term += length
