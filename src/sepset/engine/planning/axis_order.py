"""Renumbering a schedule's axes so that the longest come last, where vectors run along them."""

from sepset.compiling import Ints, in_place, kernel, new_ints
from sepset.compiling.sets import members_of
from sepset.engine.planning.schedule import Schedule

_LONG = 64  # longer axes are no better


@kernel
def put_long_axes_last(plan: Schedule) -> None:
    """Afterwards the axes are no longer in the order of their elimination."""
    n = len(plan.size)
    _renumber(plan, new_ints(_LONG + 2, 0), new_ints(n, 0), new_ints(n, 0))


@in_place
def _renumber(plan: Schedule, starts: Ints, number: Ints, spare: Ints) -> None:
    for size in plan.size:
        starts[min(size, _LONG) + 1] += 1
    for size in range(_LONG):
        starts[size + 1] += starts[size]
    for axis in range(len(number)):
        size = min(plan.size[axis], _LONG)
        number[axis] = plan.axis[plan.variable[axis]] = starts[size]
        starts[size] += 1
    for by_axis in (plan.variable, plan.size, plan.reader):
        for axis in range(len(number)):
            spare[number[axis]] = by_axis[axis]
        for axis in range(len(number)):
            by_axis[axis] = spare[axis]
    for tensor in range(plan.root + 1):
        axes = members_of(plan.axes, tensor)
        for end in range(len(axes)):
            axis, place = number[axes[end]], end
            while place and axes[place - 1] > axis:
                axes[place] = axes[place - 1]
                place -= 1
            axes[place] = axis
