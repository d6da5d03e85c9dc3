"""Tables of offsets: the loops of one pairwise product, and where a leaf lies in its factor.

`out[kept] = Σ a[kept, summed] · b[kept, summed]`. The fastest axes that `out` has are unrolled into
one table of offsets, and the fastest that it lacks into another, so the inner loops are long
however few states each variable has. The remaining axes are counted by an odometer.
"""

from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Ints, in_place, inner
from sepset.compiling.sets import members_of
from sepset.engine.domains import Domains
from sepset.engine.factors import PackedFactors
from sepset.engine.planning.schedule import Schedule

_MAX_AXES = 128
ASIDE = _MAX_AXES - 1  # where the odometer has the strides of an axis that it does not count


class Loops(NamedTuple):
    """The offset tables and the odometer of one product."""

    kept_out: Ints  # offsets for some entries of out; made only if the entries are runs
    kept_a: Ints  # with no axis aside, those entries follow one another
    kept_b: Ints
    summed_a: Ints  # further offsets, for the terms of one entry
    summed_b: Ints
    size: Ints  # by outer axis, fastest first
    digit: Ints
    stride_out: Ints
    stride_a: Ints
    stride_b: Ints


def new_loops(length: int) -> Loops:
    """Return scratch space for tables of up to `length` offsets."""
    return Loops(*(np.zeros(n, np.int64) for n in [length] * 5 + [_MAX_AXES] * 5))


@in_place
def lay_out(
    loops: Loops,
    sizes: Ints,
    out: Ints,
    a: Ints,
    b: Ints,
    enough: int,
    next_out: int,
    next_a: int,
    next_b: int,
    aside: int,
) -> tuple[int, int, int]:
    """Fill `loops` for tensors with these axes. A table grows until it has `enough` offsets.

    The three `next` are the strides of the tensors' last axes, and the axis `aside` is left to the
    caller. Returns the lengths of the kept table, the summed table and the odometer.
    """
    n_kept, n_summed, n_outer, has_runs = 1, 1, 0, next_a > 1
    i, j, k = len(out) - 1, len(a) - 1, len(b) - 1
    while True:
        axis_out, axis_a, axis_b = axis_at(out, i), axis_at(a, j), axis_at(b, k)
        axis = axis_a if axis_a > axis_b else axis_b
        axis = axis_out if axis_out > axis else axis
        if axis < 0:
            return n_kept, n_summed, n_outer
        size, stride_out, stride_a, stride_b = sizes[axis], 0, 0, 0
        if axis == axis_out:
            i, stride_out, next_out = i - 1, next_out, next_out * size
        if axis == axis_a:
            j, stride_a, next_a = j - 1, next_a, next_a * size
        if axis == axis_b:
            k, stride_b, next_b = k - 1, next_b, next_b * size
        if axis == aside:
            loops.stride_out[ASIDE], loops.stride_b[ASIDE] = stride_out, stride_b
        elif stride_out and n_kept < enough:
            for index in range(n_kept, n_kept * size if has_runs else 0):
                loops.kept_out[index] = loops.kept_out[index - n_kept] + stride_out
            n_kept = _unroll(loops.kept_a, loops.kept_b, n_kept, size, stride_a, stride_b)
        elif not stride_out and n_summed < enough:
            n_summed = _unroll(loops.summed_a, loops.summed_b, n_summed, size, stride_a, stride_b)
        else:
            loops.size[n_outer], loops.digit[n_outer] = size, 0
            loops.stride_out[n_outer] = stride_out
            loops.stride_a[n_outer], loops.stride_b[n_outer] = stride_a, stride_b
            n_outer += 1


@inner
def axis_at(axes: Ints, place: int) -> int:
    return int(axes[place]) if place >= 0 else -1


@inner
def _unroll(
    into_a: Ints, into_b: Ints, length: int, size: int, stride_a: int, stride_b: int
) -> int:
    for index in range(length, length * size):
        into_a[index] = into_a[index - length] + stride_a
        into_b[index] = into_b[index - length] + stride_b
    return length * size


@inner
def advance(loops: Loops, n_outer: int, out: int, a: int, b: int) -> tuple[bool, int, int, int]:
    """Turn the odometer, and move the three positions with it. False once it has come round."""
    for axis in range(n_outer):
        steps = 1 if loops.digit[axis] + 1 < loops.size[axis] else -loops.digit[axis]
        loops.digit[axis] += steps
        out += steps * loops.stride_out[axis]
        a += steps * loops.stride_a[axis]
        b += steps * loops.stride_b[axis]
        if steps == 1:
            return True, out, a, b
    return False, out, a, b


@in_place
def list_entries(
    packed: PackedFactors, factor: int, plan: Schedule, leaf: int, domains: Domains, offsets: Ints
) -> int:
    """Write where each entry of the leaf lies in its factor's table, and return their number."""
    scope, axes = members_of(packed.scopes, factor), members_of(plan.axes, leaf)
    corner = 0
    for v in scope:
        corner = corner * packed.sizes[v] + domains.states[domains.start[v]]
    offsets[0], length = corner, 1
    for place in range(len(axes) - 1, -1, -1):
        variable, stride = plan.variable[axes[place]], NONE
        for v in scope:
            stride = 1 if v == variable else stride * packed.sizes[v]
        states = domains.states[domains.start[variable] :]
        for index in range(1, domains.size[variable]):
            shift, copy = (states[index] - states[0]) * stride, offsets[index * length :]
            for entry in range(length):
                copy[entry] = offsets[entry] + shift
        length *= domains.size[variable]
    return length
