"""Walking a factor's table in the order in which a schedule stores it."""

from sepset.compiling import NONE, Ints, in_place
from sepset.engine.domains import Domains
from sepset.engine.factors import Packed
from sepset.engine.planning.schedule import Schedule
from sepset.engine.planning.sets import members_of


@in_place
def list_entries(
    packed: Packed, factor: int, plan: Schedule, leaf: int, domains: Domains, offsets: Ints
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
