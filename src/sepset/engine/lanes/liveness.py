"""Which entries of a schedule can ever matter.

An entry is dead if it is zero whatever the evidence, or if every product that it enters is. Real
networks are full of zeros, so on some of them nine entries in ten are dead.
"""

from typing import NamedTuple

from sepset.compiling import NONE, Codes, Ints, from_python, in_place, inner
from sepset.compiling.sets import members_of
from sepset.engine.factors import PackedFactors
from sepset.engine.offsets import Loops, lay_out, list_entries
from sepset.engine.planning.schedule import Schedule, mark_paths
from sepset.engine.rows.plan import RowPlan

_WHOLE = 2**62  # unroll every axis


class Entries(NamedTuple):
    """The entries of all tensors: entry `i` of `t` is dead if `slot[at[t] + i]` is NONE."""

    at: Ints
    slot: Codes
    loops: Loops


@from_python
@in_place
def kill_dead_entries(
    packed: PackedFactors, row: RowPlan, entries: Entries, source: Ints, derived: Ints, terms: Ints
) -> None:
    """Mark the dead entries, starting from the tables' zeros.

    Also fills in where each leaf entry's number comes from, which derivatives lie on the way to
    those that are marked, and each step's number of live terms.
    """
    plan = row.schedule
    for leaf in range(plan.unit):
        factor, at = row.factor[leaf], entries.at[leaf]
        for entry in range(list_entries(packed, factor, plan, leaf, row.domains, source[at:])):
            source[at + entry] += packed.start[factor]
            if packed.values[source[at + entry]] == 0:
                entries.slot[at + entry] = NONE
    mark_paths(plan, derived)
    for step in range(plan.unit + 1, plan.root + 1):
        _kill(plan, entries, step, plan.left[step], plan.right[step])
    for step in range(plan.root, plan.unit, -1):
        terms[step] = _kill(plan, entries, plan.left[step], step, plan.right[step])
        if plan.right[step] != plan.unit:
            _kill(plan, entries, plan.right[step], step, plan.left[step])


@in_place
def _kill(plan: Schedule, entries: Entries, out: int, a: int, b: int) -> int:
    """Kill the entries of `out` that have no live term with `a` and `b`, and count the terms."""
    n_kept, n_summed = unroll_all(plan, entries.loops, out, a, b)
    loops, slot, total = entries.loops, entries.slot, 0
    for entry in range(n_kept):
        if slot[entries.at[out] + entry] != NONE:
            at_a, at_b = entries.at[a] + loops.kept_a[entry], entries.at[b] + loops.kept_b[entry]
            live = 0
            for term in range(n_summed):
                i, j = at_a + loops.summed_a[term], at_b + loops.summed_b[term]
                live += (slot[i] | slot[j]) >= 0
            total += live
            if not live:
                slot[entries.at[out] + entry] = NONE
    return total


@inner
def unroll_all(plan: Schedule, loops: Loops, out: int, a: int, b: int) -> tuple[int, int]:
    axes_out, axes_a = members_of(plan.axes, out), members_of(plan.axes, a)
    n_kept, n_summed, _ = lay_out(
        loops, plan.size, axes_out, axes_a, members_of(plan.axes, b), _WHOLE, 1, 1, 1, NONE
    )
    return n_kept, n_summed
