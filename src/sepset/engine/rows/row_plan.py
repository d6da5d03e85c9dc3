"""The plan for one row: drop what cannot matter, cut out what is known, and order the rest."""

from math import inf
from typing import NamedTuple

from sepset.compiling import NONE, Ints, from_python, in_place, kernel, new_ints
from sepset.engine.domains import Domains, possible_states
from sepset.engine.factors import Packed, Wanted
from sepset.engine.planning.elimination import Elimination, Problem
from sepset.engine.planning.schedule import Schedule, schedule
from sepset.engine.planning.search import Effort, search
from sepset.engine.planning.sets import Sets, count_of, members_of


class Task(NamedTuple):
    """What all the rows of a batch share."""

    packed: Packed
    supports: Sets
    active: Ints  # by factor: 0 for those that the caller has already ruled out
    wanted: Wanted
    stage: Ints  # by variable: those of a lower stage are eliminated first
    effort: Effort
    max_terms: float


class RowPlan(NamedTuple):
    """`needed` counts doubles of memory: 0 for an impossible row, infinite for a hopeless one."""

    domains: Domains
    factor: Ints  # by leaf
    elimination: Elimination
    schedule: Schedule
    needed: float
    terms: float


@from_python
@kernel
def plan_row(task: Task, codes: Ints) -> RowPlan:
    """`codes` holds each variable's observed state, or NONE."""
    packed, n = task.packed, len(codes)
    active, relevant = new_ints(len(task.active), 0), new_ints(n, 0)
    n_leaves = _drop_barren(packed.scopes, task.active, task.wanted, codes, active, relevant)
    domains = possible_states(packed.sizes, packed.scopes, task.supports, active, codes)
    sizes, possible = new_ints(n, 1), True
    for v in range(n):
        sizes[v] = domains.size[v] if relevant[v] else 1
        possible &= domains.size[v] > 0
    factor = new_ints(n_leaves, 0)
    leaves = Sets(new_ints(n_leaves + 1, 0), new_ints(len(packed.scopes.members), 0))
    _list_leaves(packed.scopes, active, factor, leaves)
    problem = Problem(sizes, task.stage, leaves)
    elimination = search(problem, Effort(task.effort.share * possible, task.effort.max_runs))
    steps = schedule(problem, elimination)
    needed = terms = 0.0 if elimination.total < inf else inf
    largest = 1  # room to read one marginal into
    for size in steps.size:
        largest = size if size > largest else largest
    needed += largest
    for tensor in range(steps.root + 1):
        needed += 2 * steps.entries[tensor]
        terms += steps.terms[tensor]
    return RowPlan(domains, factor, elimination, steps, needed if possible else 0.0, terms)


@in_place
def _drop_barren(
    scopes: Sets, allowed: Ints, wanted: Wanted, codes: Ints, active: Ints, relevant: Ints
) -> int:
    """A table sums to 1 unless its variable, or a descendant, is asked about or has evidence."""
    count = 0
    for factor in range(count_of(scopes) - 1, -1, -1):
        if allowed[factor] and (
            factor >= len(codes)
            or relevant[factor]
            or codes[factor] != NONE
            or wanted.variable_slot[factor] != NONE
            or wanted.factor_slot[factor] != NONE
        ):
            active[factor] = 1
            count += 1
            for v in members_of(scopes, factor):
                relevant[v] = 1
    return count


@in_place
def _list_leaves(scopes: Sets, active: Ints, factor: Ints, leaves: Sets) -> None:
    leaf = end = 0
    for index in range(len(active)):
        if active[index]:
            for v in members_of(scopes, index):
                leaves.members[end] = v
                end += 1
            factor[leaf], leaves.start[leaf + 1] = index, end
            leaf += 1
