"""One dense pairwise product, in plain numbers or in logarithms."""

from math import exp, inf, log1p
from typing import NamedTuple

from sepset.compiling import NONE, Floats, Ints, in_place, inner
from sepset.engine.offsets import Loops, advance, axis_at, lay_out
from sepset.engine.rows.runs import BLOCK, Tensor, fill, multiply_in_runs


class Workspace(NamedTuple):
    """One thread's memory, and the arithmetic that it works in."""

    memory: Floats
    loops: Loops
    stop: Ints  # another thread sets this to end the work at once
    in_logs: bool
    maxima: bool  # in logs, take the largest term instead of the sum


@in_place
def multiply(space: Workspace, sizes: Ints, out: Tensor, a: Tensor, b: Tensor) -> None:
    """Set `out` to the product of `a` and `b`, summed over the axes that it lacks."""
    if not (len(out.axes) or len(a.axes) or len(b.axes) or space.in_logs):  # as findings leave many
        space.memory[out.at] = space.memory[a.at] * space.memory[b.at]
        return
    if not space.in_logs:
        last_a, last_b = axis_at(a.axes, len(a.axes) - 1), axis_at(b.axes, len(b.axes) - 1)
        first, second = (b, a) if last_b > last_a else (a, b)
        if multiply_in_runs(space.memory, space.loops, space.stop, sizes, out, first, second):
            return
    fill(space.memory, sizes, out, -inf if space.in_logs else 0.0)
    n_kept, n_summed, n_outer = lay_out(
        space.loops, sizes, out.axes, a.axes, b.axes, BLOCK, 1, 1, 1, NONE
    )
    more, at_out, at_a, at_b = True, out.at, a.at, b.at
    while more and not space.stop[0]:
        if space.maxima:
            _max_block(space.memory, space.loops, n_kept, n_summed, at_out, at_a, at_b)
        elif space.in_logs:
            _add_block_of_logs(space.memory, space.loops, n_kept, n_summed, at_out, at_a, at_b)
        else:
            _add_block(space.memory, space.loops, n_kept, n_summed, at_out, at_a, at_b)
        more, at_out, at_a, at_b = advance(space.loops, n_outer, at_out, at_a, at_b)


@inner
def _add_block(
    memory: Floats, loops: Loops, n_kept: int, n_summed: int, out: int, a: int, b: int
) -> None:
    """Four sums run side by side, so that none waits for its own last addition."""
    kept_a, kept_b, entry = loops.kept_a, loops.kept_b, 0
    while entry + 4 <= n_kept:
        e0, e1, e2, e3 = entry, entry + 1, entry + 2, entry + 3
        a0, a1, a2, a3 = a + kept_a[e0], a + kept_a[e1], a + kept_a[e2], a + kept_a[e3]
        b0, b1, b2, b3 = b + kept_b[e0], b + kept_b[e1], b + kept_b[e2], b + kept_b[e3]
        sum0 = sum1 = sum2 = sum3 = 0.0
        for term in range(n_summed):
            i, j = loops.summed_a[term], loops.summed_b[term]
            sum0 += memory[a0 + i] * memory[b0 + j]
            sum1 += memory[a1 + i] * memory[b1 + j]
            sum2 += memory[a2 + i] * memory[b2 + j]
            sum3 += memory[a3 + i] * memory[b3 + j]
        memory[out + entry] += sum0
        memory[out + entry + 1] += sum1
        memory[out + entry + 2] += sum2
        memory[out + entry + 3] += sum3
        entry += 4
    while entry < n_kept:
        a0, b0, sum0 = a + kept_a[entry], b + kept_b[entry], 0.0
        for term in range(n_summed):
            i, j = loops.summed_a[term], loops.summed_b[term]
            sum0 += memory[a0 + i] * memory[b0 + j]
        memory[out + entry] += sum0
        entry += 1


@inner
def _add_block_of_logs(
    memory: Floats, loops: Loops, n_kept: int, n_summed: int, out: int, a: int, b: int
) -> None:
    for entry in range(n_kept):
        at_a, at_b, found = a + loops.kept_a[entry], b + loops.kept_b[entry], memory[out + entry]
        for term in range(n_summed):
            product = memory[at_a + loops.summed_a[term]] + memory[at_b + loops.summed_b[term]]
            high, low = (found, product) if found > product else (product, found)
            found = high + log1p(exp(low - high)) if low > high - 40.0 else high
        memory[out + entry] = found


@inner
def _max_block(
    memory: Floats, loops: Loops, n_kept: int, n_summed: int, out: int, a: int, b: int
) -> None:
    for entry in range(n_kept):
        at_a, at_b, best = a + loops.kept_a[entry], b + loops.kept_b[entry], memory[out + entry]
        for term in range(n_summed):
            product = memory[at_a + loops.summed_a[term]] + memory[at_b + loops.summed_b[term]]
            best = product if product > best else best
        memory[out + entry] = best
