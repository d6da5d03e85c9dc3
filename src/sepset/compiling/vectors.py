"""SIMD instructions for kernels. A vector is LANES doubles, held in the host's vector registers.

Numba's own vectoriser guards every loop with overlap tests and remainders, which cost more than a
loop over sixteen lanes does. These instructions keep a running sum in registers instead.

The definitions here are the interpreter's; `numba_backend` has the machine code of each.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from sepset.compiling.arrays import LANES, NONE, Codes, Floats, Ints

__all__ = [
    "EMPTY_TALLY", "LANES", "Vector", "allows", "either", "larger", "least_positive", "load",
    "load_codes", "load_some", "only_where", "over", "plus", "plus_shared_ones", "prefetch",
    "reaches", "smaller", "spread", "store", "store_some", "times", "total",
]  # fmt: skip

Vector = Any

EMPTY_TALLY = 2.0**52


class _Instruction(partial[Vector]):
    """A function that the compiler replaces by the machine code of the same name."""

    fingerprint: str

    @property
    def _numba_type_(self) -> Any:
        from sepset.compiling.numba_backend.instructions import instruction_type

        return instruction_type(self.fingerprint)


def _instruction(function: Callable[..., Vector], name: str = "") -> _Instruction:
    marked = _Instruction(function)
    marked.fingerprint = name or function.__name__
    return marked


plus = _instruction(np.add, "plus")
times = _instruction(np.multiply, "times")
over = _instruction(np.divide, "over")


@_instruction
def load(memory: Floats, at: int) -> Vector:
    return memory[at : at + LANES].copy()


@_instruction
def store(memory: Floats, at: int, vector: Vector) -> None:
    memory[at : at + LANES] = vector


@_instruction
def load_some(memory: Floats, at: int, n: int) -> Vector:
    """As `load` in the first `n` lanes, and 0 in any others."""
    found = np.zeros(LANES)
    found[:n] = memory[at : at + min(n, LANES)]
    return found


@_instruction
def load_codes(codes: Codes, at: int, n: int) -> Vector:
    """Codes as doubles in the first `n` lanes, and NONE in any others."""
    found = np.full((LANES, *codes.shape[1:]), float(NONE))
    found[:n] = codes[at : at + min(n, LANES)]
    return found


@_instruction
def store_some(memory: Floats, at: int, n: int, vector: Vector) -> None:
    """As `store`, for the first `n` lanes."""
    memory[at : at + min(n, LANES)] = vector[:n] if np.ndim(vector) else vector


@_instruction
def prefetch(memory: Floats, at: int) -> None:
    """Start to fetch a vector's place into the cache. It may lie beyond the array."""


@_instruction
def total(vector: Vector) -> float:
    """The sum of the lanes, by adding one half to the other again and again."""
    while len(vector) > 1:
        vector = vector[: len(vector) // 2] + vector[len(vector) // 2 :]
    return cast(float, vector[0])


@_instruction
def spread(number: float) -> Vector:
    """The same number in every lane."""
    return float(number)


@_instruction
def larger(a: Vector, b: Vector) -> Vector:
    return np.where(a > b, a, b)


@_instruction
def smaller(a: Vector, b: Vector) -> Vector:
    """`a` where it is NaN."""
    return np.where(a > b, b, a)


@_instruction
def least_positive(least: Vector, value: Vector) -> Vector:
    """`value` in the lanes where it is positive and below `least`, and `least` in the others."""
    return np.where((value > 0) & (value < least), value, least)


@_instruction
def either(guard: Vector, yes: Vector, no: Vector) -> Vector:
    """`yes` in the lanes where `guard` is positive, and `no` in the others."""
    return np.where(guard > 0, yes, no)


@_instruction
def only_where(value: Vector, guard: Vector) -> Vector:
    """`value` in the lanes where `guard` is positive, and 0 in the others."""
    return np.where(guard > 0, value, 0.0)


@_instruction
def allows(code: Vector, state: Vector) -> Vector:
    """1 in the lanes where `code` is that state or a gap, and 0 in the others."""
    return np.where((code < 0) | (code == state), 1.0, 0.0)


@_instruction
def reaches(value: Vector, threshold: Vector) -> Vector:
    """1 in the lanes where `value` is at least `threshold`, and 0 in the others."""
    return np.where(value >= threshold, 1.0, 0.0)


@_instruction
def plus_shared_ones(tally: Vector, words: Ints, at: int, mask: int) -> Vector:
    """`tally` plus how many set bits each of `words[at : at + LANES]` shares with `mask`.

    A tally starts at EMPTY_TALLY, from where a double's bits count as an integer's do.
    """
    return tally + np.bitwise_count((words[at : at + LANES] & mask).view(np.uint64)).astype(float)
