"""From an elimination order to a tree of pairwise products.

Each step multiplies two tensors and sums out every variable that no other tensor still holds. The
last step gives a number: the probability of the evidence. Its derivative by a tensor, times that
tensor, is the posterior over the tensor's variables, and derivatives flow back through the same
steps. So all questions share one schedule, and nothing is ever divided.
"""

from math import inf
from typing import NamedTuple

from sepset.compiling import (
    NONE,
    Floats,
    Ints,
    in_place,
    inner,
    kernel,
    new_floats,
    new_ints,
    on_python_numbers,
)
from sepset.compiling.sets import Sets, count_of, members_of
from sepset.engine.planning.elimination import Elimination, Problem

_WINDOW = 16  # how many tensors are compared to choose a pair; it keeps a hub's cost linear


class Schedule(NamedTuple):
    """A tree of pairwise products.

    Tensors are numbered: the problem's scopes, then the number 1, then one for each step.

    An *axis* is a variable's place in the order. A tensor is stored with its axes ascending, the
    last one fastest.
    """

    variable: Ints  # by axis
    size: Ints
    reader: Ints  # the tensor from which its marginal is cheapest to read
    axis: Ints  # by variable; NONE if it was left out
    axes: Sets  # by tensor
    left: Ints
    right: Ints
    entries: Floats
    terms: Floats  # the multiplications in its step
    unit: int
    root: int


@kernel
def schedule(problem: Problem, elimination: Elimination) -> Schedule:
    n_axes, unit = len(elimination.order), count_of(problem.scopes)
    axis, size, widest = new_ints(len(problem.sizes), NONE), new_ints(n_axes, 0), 0
    for place in range(n_axes):
        axis[elimination.order[place]] = place
        size[place] = problem.sizes[elimination.order[place]]
        width = elimination.cliques.start[place + 1] - elimination.cliques.start[place]
        widest = width if width > widest else widest
    n = 2 * unit + n_axes + 2
    axes = Sets(new_ints(n + 1, 0), new_ints(len(problem.scopes.members) + (n - unit) * widest, 0))
    left, right = new_ints(n, NONE), new_ints(n, NONE)
    entries, terms = new_floats(n, 1.0), new_floats(n, 0.0)
    order, reader = elimination.order, new_ints(n_axes, NONE)
    draft = Schedule(order, size, reader, axis, axes, left, right, entries, terms, unit, unit)
    buckets = _Buckets(new_ints(n_axes + 1, NONE), new_ints(n, NONE), new_ints(n_axes, 0))
    root = _fill(problem, draft, buckets, new_ints(n, 0))
    _choose_readers(draft, root, new_floats(n_axes, inf))
    return Schedule(order, size, reader, axis, axes, left, right, entries, terms, unit, root)


class _Buckets(NamedTuple):
    """The buckets of bucket elimination: tensors chained by first axis, with scalars last."""

    first: Ints
    following: Ints
    holders: Ints  # by axis: how many waiting tensors have it


@on_python_numbers
@in_place
def _fill(problem: Problem, plan: Schedule, buckets: _Buckets, pool: Ints) -> int:
    for leaf in range(plan.unit):
        _add_leaf(plan, leaf, members_of(problem.scopes, leaf), buckets.holders)
        _put_in_bucket(plan, buckets, leaf)
    plan.axes.start[plan.unit + 1] = plan.axes.start[plan.unit]
    tensor = plan.unit
    for bucket in range(len(buckets.first)):
        count, waiting = 0, buckets.first[bucket]
        while waiting != NONE:
            pool[count], waiting = waiting, buckets.following[waiting]
            count += 1
        stage = problem.stage[plan.variable[bucket]] if bucket < len(plan.size) else 0
        while count:
            tensor += 1
            count = _take_pair(plan, tensor, pool, count, _WINDOW if bucket < len(plan.size) else 2)
            _add_step(problem, plan, tensor, buckets.holders, stage)
            if count:
                pool[count] = tensor
                count += 1
            else:
                _put_in_bucket(plan, buckets, tensor)
    return tensor


@inner
def _add_leaf(plan: Schedule, leaf: int, scope: Ints, holders: Ints) -> None:
    members, begin = plan.axes.members, plan.axes.start[leaf]
    end = begin
    for v in scope:
        if plan.axis[v] != NONE:
            place = end
            while place > begin and members[place - 1] > plan.axis[v]:
                members[place] = members[place - 1]
                place -= 1
            members[place] = plan.axis[v]
            end += 1
            holders[plan.axis[v]] += 1
            plan.entries[leaf] *= plan.size[plan.axis[v]]
    plan.axes.start[leaf + 1] = end


@inner
def _put_in_bucket(plan: Schedule, buckets: _Buckets, tensor: int) -> None:
    axes = members_of(plan.axes, tensor)
    bucket = axes[0] if len(axes) else len(plan.size)
    buckets.following[tensor], buckets.first[bucket] = buckets.first[bucket], tensor


@inner
def _take_pair(plan: Schedule, step: int, pool: Ints, count: int, window: int) -> int:
    """Give the step a small tensor and its cheapest partner. Return how many are left."""
    low = count - window if count > window else 0
    best = count - 1
    for place in range(low, count):
        if plan.entries[pool[place]] < plan.entries[pool[best]]:
            best = place
    left = plan.left[step] = pool[best]
    count -= 1
    pool[best] = pool[count]
    plan.right[step], plan.terms[step] = plan.unit, plan.entries[left]
    if count == 0:
        return 0
    for place in range(low, count):
        terms = _union_entries(plan, left, pool[place])
        if place == low or terms < plan.terms[step]:
            best, plan.terms[step] = place, terms
    plan.right[step] = pool[best]
    pool[best] = pool[count - 1]
    return count - 1


@inner
def _union_entries(plan: Schedule, left: int, right: int) -> float:
    entries, others, place = plan.entries[right], members_of(plan.axes, right), 0
    for axis in members_of(plan.axes, left):
        while place < len(others) and others[place] < axis:
            place += 1
        if place == len(others) or others[place] != axis:
            entries *= plan.size[axis]
    return float(entries)


@inner
def _add_step(problem: Problem, plan: Schedule, step: int, holders: Ints, stage: int) -> None:
    left, right = members_of(plan.axes, plan.left[step]), members_of(plan.axes, plan.right[step])
    i, j, end = 0, 0, plan.axes.start[step]
    while i < len(left) or j < len(right):
        in_left = j == len(right) or (i < len(left) and left[i] <= right[j])
        in_right = i == len(left) or (j < len(right) and right[j] <= left[i])
        axis = left[i] if in_left else right[j]
        i, j = i + in_left, j + in_right
        holders[axis] -= in_left and in_right
        if holders[axis] > 1 or problem.stage[plan.variable[axis]] != stage:
            plan.axes.members[end] = axis
            plan.entries[step] *= plan.size[axis]
            end += 1
    plan.axes.start[step + 1] = end


@on_python_numbers
@inner
def _choose_readers(plan: Schedule, root: int, cost: Floats) -> None:
    for step in range(plan.unit + 1, root + 1):
        for tensor in (plan.left[step], plan.right[step]):
            # A step's derivative is needed anyway, on the way to others; a leaf's is extra work.
            price = plan.entries[tensor] + (plan.terms[step] if tensor < plan.unit else 0.0)
            for axis in members_of(plan.axes, tensor):
                if price < cost[axis]:
                    cost[axis], plan.reader[axis] = price, tensor


@in_place
def mark_paths(plan: Schedule, derived: Ints) -> None:
    """Given the tensors whose derivatives are wanted, mark those on the way from the root."""
    for step in range(plan.unit + 1, plan.root + 1):
        derived[step] |= derived[plan.left[step]] | derived[plan.right[step]]
