"""A dense product in vectors along a *run*: the last axes of `a`, as far as the other operand and
the result each end in them too or lack them all.

One axis that `a` lacks goes *abreast*: each vector of `a` is loaded once for several of its states.
"""

from typing import NamedTuple

from sepset.compiling import NONE, Floats, Ints, in_place, inner
from sepset.compiling.vectors import (
    LANES,
    Vector,
    load_some,
    plus,
    spread,
    store_some,
    times,
    total,
)
from sepset.engine.offsets import ASIDE, Loops, advance, axis_at, lay_out

BLOCK = 32
_SHORTEST_RUN = 4  # for which a vector, partly empty, beats single numbers


class Tensor(NamedTuple):
    """A dense table in the workspace's memory."""

    axes: Ints
    at: int  # where it begins in memory


class _Block(NamedTuple):
    """The part of a product that its tables of offsets cover."""

    n_kept: int
    n_summed: int
    run: int
    n_abreast: int
    step_out: int  # from one state abreast to the next
    step_b: int
    adds: bool  # whether other blocks have terms of the same entries


@in_place
def multiply_in_runs(
    memory: Floats, loops: Loops, stop: Ints, sizes: Ints, out: Tensor, a: Tensor, b: Tensor
) -> bool:
    """Set `out` to the product, unless the run is too short."""
    i, j, k, run = len(out.axes), len(a.axes), len(b.axes), 1
    axis = axis_at(a.axes, j - 1)
    in_out, in_b = axis_at(out.axes, i - 1) == axis, axis_at(b.axes, k - 1) == axis
    while j:
        axis, of_out, of_b = a.axes[j - 1], axis_at(out.axes, i - 1), axis_at(b.axes, k - 1)
        if of_out > axis or of_b > axis or (of_out == axis) != in_out or (of_b == axis) != in_b:
            break
        i, j, k, run = i - in_out, j - 1, k - in_b, run * sizes[axis]
    if run < _SHORTEST_RUN:
        return False
    abreast = _last_of_only(out.axes[:i], a.axes[:j])
    n_kept, n_summed, n_outer = lay_out(
        loops, sizes, out.axes[:i], a.axes[:j], b.axes[:k], BLOCK,
        run if in_out else 1, run, run if in_b else 1, abreast,
    )  # fmt: skip
    n_abreast, adds = 1 if abreast == NONE else sizes[abreast], False
    for outer in range(n_outer):
        adds |= loops.stride_out[outer] == 0
    if adds:
        fill(memory, sizes, out, 0.0)
    block = _Block(
        n_kept, n_summed, run, n_abreast, loops.stride_out[ASIDE], loops.stride_b[ASIDE], adds
    )
    more, at_out, at_a, at_b = True, out.at, a.at, b.at
    while more and not stop[0]:
        if not in_b and in_out:
            _add_block(memory, loops, block, at_out, at_a, at_b, True, False)
        elif in_out:
            _add_block(memory, loops, block, at_out, at_a, at_b, True, True)
        elif in_b:
            _add_block(memory, loops, block, at_out, at_a, at_b, False, True)
        else:
            _add_block(memory, loops, block, at_out, at_a, at_b, False, False)
        more, at_out, at_a, at_b = advance(loops, n_outer, at_out, at_a, at_b)
    return True


@inner
def fill(memory: Floats, sizes: Ints, tensor: Tensor, value: float) -> None:
    entries = 1
    for axis in tensor.axes:
        entries *= sizes[axis]
    for index in range(entries):
        memory[tensor.at + index] = value


@inner
def _last_of_only(axes: Ints, others: Ints) -> int:
    """Return the last of the `axes` that is not among the `others`, or NONE."""
    other = len(others) - 1
    for place in range(len(axes) - 1, -1, -1):
        while axis_at(others, other) > axes[place]:
            other -= 1
        if axis_at(others, other) != axes[place]:
            return int(axes[place])
    return NONE


@inner
def _add_block(
    memory: Floats, loops: Loops, block: _Block, out: int, a: int, b: int, in_out: bool, in_b: bool
) -> None:
    for entry in range(block.n_kept):
        at_out, at_a, at_b = (
            out + loops.kept_out[entry],
            a + loops.kept_a[entry],
            b + loops.kept_b[entry],
        )
        left = block.n_abreast
        while left:
            n = 4 if left >= 4 else 2 if left >= 2 else 1
            if n == 4:
                _add_abreast(memory, loops, block, at_out, at_a, at_b, in_out, in_b, 4)
            elif n == 2:
                _add_abreast(memory, loops, block, at_out, at_a, at_b, in_out, in_b, 2)
            else:
                _add_abreast(memory, loops, block, at_out, at_a, at_b, in_out, in_b, 1)
            left, at_out, at_b = left - n, at_out + n * block.step_out, at_b + n * block.step_b


@inner
def _add_abreast(
    memory: Floats,
    loops: Loops,
    block: _Block,
    out: int,
    a: int,
    b: int,
    in_out: bool,
    in_b: bool,
    width: int,
) -> None:
    """The last three arguments are constants, so the loops that are compiled have no tests."""
    first, step = 0, block.step_b
    sum0 = sum1 = sum2 = sum3 = spread(0.0)
    while first < block.run:
        n = block.run - first
        for term in range(block.n_summed):
            own = load_some(memory, a + first + loops.summed_a[term], n)
            at = b + (first if in_b else 0) + loops.summed_b[term]
            sum0 = plus(sum0, times(own, _operand(memory, at, n, in_b)))
            if width > 1:
                sum1 = plus(sum1, times(own, _operand(memory, at + step, n, in_b)))
            if width > 2:
                sum2 = plus(sum2, times(own, _operand(memory, at + 2 * step, n, in_b)))
                sum3 = plus(sum3, times(own, _operand(memory, at + 3 * step, n, in_b)))
        if in_out or n <= LANES:
            at = out + (first if in_out else 0)
            _put(memory, at, n, in_out, block.adds, sum0)
            if width > 1:
                _put(memory, at + block.step_out, n, in_out, block.adds, sum1)
            if width > 2:
                _put(memory, at + 2 * block.step_out, n, in_out, block.adds, sum2)
                _put(memory, at + 3 * block.step_out, n, in_out, block.adds, sum3)
            sum0 = sum1 = sum2 = sum3 = spread(0.0)
        first += LANES


@inner
def _operand(memory: Floats, at: int, n: int, has_run: bool) -> Vector:
    return load_some(memory, at, n) if has_run else spread(memory[at])


@inner
def _put(memory: Floats, at: int, n: int, has_run: bool, adds: bool, sums: Vector) -> None:
    if has_run:
        store_some(memory, at, n, plus(load_some(memory, at, n), sums) if adds else sums)
    else:
        memory[at] = memory[at] + total(sums) if adds else total(sums)
