"""The search for a good elimination order.

It tries each greedy rule, then repeats one move: forget the cliques around a heavy one, keep the
rest, and triangulate the hole again with a noisy rule. Its effort is counted in runs and its
random numbers are its own, so the same problem always gives the same order.
"""

from math import exp, log2, sqrt
from typing import NamedTuple

from sepset.compiling import (
    Floats,
    Ints,
    from_python,
    in_place,
    inner,
    kernel,
    new_floats,
    new_ints,
)
from sepset.compiling.sets import Sets, count_of, members_of
from sepset.engine.planning.elimination import (
    HOPELESS_BITS,
    N_RULES,
    WEIGHTED_FILL,
    Elimination,
    Problem,
    eliminate,
)

_ENTRIES_PER_MEMBER = 80.0  # a run costs as much as this many table entries for each scope member
_BEYOND_HELP = 2.0**48  # no search will bring so many entries within reach
_MAX_WORK = 1.2e8  # in the same unit: under a second


class Effort(NamedTuple):
    """How hard to search: for `share` times one propagation's time, in at most `max_runs`."""

    share: float
    max_runs: int


FIRST_TRY, PER_ROW, THOROUGH = Effort(0.0, 1), Effort(0.05, 200), Effort(500.0, 1500)


def search_work(n_members: int, total_entries: float, effort: Effort) -> float:
    """The most that a search may cost, as a number of table entries to propagate."""
    return min(
        effort.share * total_entries, effort.max_runs * n_members * _ENTRIES_PER_MEMBER, _MAX_WORK
    )


def count_runs(n_members: int, total_entries: float, effort: Effort) -> int:
    """The most greedy runs that a search makes, if the first finds `total_entries`."""
    run_cost = _ENTRIES_PER_MEMBER * (n_members + 1)
    wanted = effort.share * total_entries / run_cost if effort.share else 0.0
    return 1 + int(min(wanted, effort.max_runs - 1, N_RULES + _MAX_WORK / run_cost))


@from_python
@kernel
def search(problem: Problem, effort: Effort) -> Elimination:
    jitter = new_floats(len(problem.sizes), 1.0)
    random_state = new_ints(1, 1)
    run_cost = _ENTRIES_PER_MEMBER * (len(problem.scopes.members) + 1)
    best = current = eliminate(problem, WEIGHTED_FILL, jitter, HOPELESS_BITS)
    run = 1
    while run < effort.max_runs and run * run_cost < effort.share * best.total:
        if run < N_RULES:
            found = eliminate(problem, run, jitter, _bits(best.total))
            allowance = best.total
        elif best.total > _BEYOND_HELP or run * run_cost > _MAX_WORK:
            break
        else:
            noise = 2.0 * _uniform(random_state)
            for v in range(len(jitter)):
                jitter[v] = exp(noise * _uniform(random_state))
            allowance = best.total * (1.0 + 0.2 * _uniform(random_state) ** 4)
            allowance = current.total if current.total > allowance else allowance
            rule = int(N_RULES * _uniform(random_state))
            found = eliminate(
                _with_hole(problem, current, random_state), rule, jitter, _bits(allowance)
            )
        if found.total <= allowance:
            current = found
        if found.total < best.total:
            best = found
        run += 1
    return best


@inner
def _bits(total: float) -> float:
    return log2(total) + 1e-6 if total < 2.0**HOPELESS_BITS else HOPELESS_BITS


@inner
def _uniform(random_state: Ints) -> float:
    """Return a number in (0, 1) by Lehmer's generator, which never overflows."""
    random_state[0] = random_state[0] * 48271 % 2147483647
    return float(random_state[0] / 2147483647)


@kernel
def _with_hole(problem: Problem, current: Elimination, random_state: Ints) -> Problem:
    """The problem with the current cliques as extra scopes, except those near a chosen one."""
    cliques, scopes = current.cliques, problem.scopes
    centre = members_of(cliques, _heavy_clique(current.entries, random_state))
    in_centre = new_ints(len(problem.sizes), 0)
    for v in centre:
        in_centre[v] = 1
    least_overlap = int(len(centre) * _uniform(random_state))
    kept = Sets(
        new_ints(count_of(scopes) + count_of(cliques) + 1, 0),
        new_ints(len(scopes.members) + cliques.start[-1], 0),
    )
    _copy_scopes(scopes, current, in_centre, least_overlap, kept)
    return Problem(problem.sizes, problem.stage, kept)


@in_place
def _copy_scopes(
    scopes: Sets, current: Elimination, in_centre: Ints, least_overlap: int, kept: Sets
) -> None:
    end = 0
    for index in range(count_of(kept)):
        clique = index - count_of(scopes)
        members = members_of(scopes, index) if clique < 0 else members_of(current.cliques, clique)
        overlap = 0
        for v in members:
            overlap += in_centre[v]
        if clique < 0 or (current.entries[clique] > 0 and overlap < least_overlap):
            for v in members:
                kept.members[end] = v
                end += 1
        kept.start[index + 1] = end


@inner
def _heavy_clique(entries: Floats, random_state: Ints) -> int:
    """A random clique, with odds that grow with its size."""
    left = 0.0
    for size in entries:
        left += sqrt(size)
    left *= _uniform(random_state)
    chosen = 0
    while chosen < len(entries) - 1 and left >= sqrt(entries[chosen]):
        left -= sqrt(entries[chosen])
        chosen += 1
    return chosen
