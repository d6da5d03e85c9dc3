"""A schedule's live entries as sums of products of numbered nodes, with their derivatives.

Equal numbers in the tables are one constant. Entries of a tensor that add up the same products are
then one node, and so on upward, which spares most of the work on a network whose tables repeat
themselves (Chavira and Darwiche, 2005). The derivatives are those of what is left.
"""

from typing import NamedTuple

from sepset.compiling import NONE, Codes, Ints, from_python, in_place, inner
from sepset.engine.lanes.liveness import Entries, unroll_all
from sepset.engine.planning.schedule import Schedule

_MOST_SORTED = 16  # terms; a longer sum equals another only in the same order
_PRIME, _MIXER = 2**31 - 1, 1_000_003


class Sums(NamedTuple):
    """Sum `s` adds the products of the pairs `terms[start[s] : start[s + 1]]`.

    In a pair, a constant comes second. The nodes that are not constants are the entries of the
    varying leaves, then the sums: first the steps', then the root's derivative, which has no terms,
    and then the other derivatives'. A tensor's nodes, and its derivative's, follow one another.
    """

    constant: Ints  # by tensor: 1 for a constant factor or the unit
    first: Ints  # its first node, or constant
    n_nodes: Ints
    derivative: Ints  # the first node of its derivative, or NONE
    start: Ints
    terms: Codes
    n_leaves: int  # the nodes before the first sum


@from_python
@in_place
def write_sums(plan: Schedule, entries: Entries, derived: Ints, sums: Sums, seen: Codes) -> int:
    """Return their number. The leaves' slots must hold their nodes. `seen` is for a hash table."""
    n_sums = 0
    for step in range(plan.unit + 1, plan.root + 1):
        n_sums = _write_step(plan, entries, sums, step, n_sums, seen)
    sums.derivative[plan.root] = sums.n_leaves + n_sums
    sums.start[n_sums + 1] = sums.start[n_sums]
    n_sums += 1
    for step in range(plan.root, plan.unit, -1):
        a, b = operands(plan, sums.constant, step)
        # The larger one comes last, so that its derivative can take the place of its values.
        for turn in range(2):
            side = turn if sums.n_nodes[a] <= sums.n_nodes[b] else 1 - turn
            if derived[b if side else a]:
                n_sums = _write_derivative(sums, step, b if side else a, side, n_sums)
    return n_sums


@inner
def operands(plan: Schedule, constant: Ints, step: int) -> tuple[int, int]:
    """Return them in the order of a pair."""
    left, right = plan.left[step], plan.right[step]
    return (right, left) if constant[left] else (left, right)


@inner
def _write_step(
    plan: Schedule, entries: Entries, sums: Sums, step: int, n_sums: int, seen: Codes
) -> int:
    a, b = operands(plan, sums.constant, step)
    n_kept, n_summed = unroll_all(plan, entries.loops, step, a, b)
    loops, slot, terms, first = entries.loops, entries.slot, sums.terms, n_sums
    table = seen[: 2 * sums.n_nodes[step] + 1]
    for place in range(len(table)):
        table[place] = NONE
    for entry in range(n_kept):
        if slot[entries.at[step] + entry] == NONE:
            continue
        at_a, at_b = entries.at[a] + loops.kept_a[entry], entries.at[b] + loops.kept_b[entry]
        begin = end = sums.start[n_sums]
        for term in range(n_summed):
            i, j = slot[at_a + loops.summed_a[term]], slot[at_b + loops.summed_b[term]]
            if i != NONE and j != NONE:
                _insert(terms, begin if end - begin < 2 * _MOST_SORTED else end, end, i, j)
                end += 2
        sums.start[n_sums + 1], code = end, 0
        for term in range(begin, end):
            code = (code + int(terms[term]) + 1) * _MIXER % _PRIME
        place = code % len(table)
        while table[place] != NONE and not _are_equal(sums, table[place], n_sums):
            place = (place + 1) % len(table)
        if table[place] == NONE:
            table[place] = n_sums
            n_sums += 1
        slot[entries.at[step] + entry] = sums.n_leaves + table[place]
    sums.first[step], sums.n_nodes[step] = sums.n_leaves + first, n_sums - first
    return n_sums


@inner
def _insert(terms: Codes, begin: int, end: int, i: int, j: int) -> None:
    while end > begin and (terms[end - 2] > i or (terms[end - 2] == i and terms[end - 1] > j)):
        terms[end], terms[end + 1] = terms[end - 2], terms[end - 1]
        end -= 2
    terms[end], terms[end + 1] = i, j


@inner
def _are_equal(sums: Sums, one: int, other: int) -> bool:
    begin, other_begin, same = sums.start[one], sums.start[other], 0
    length = sums.start[one + 1] - begin
    if length != sums.start[other + 1] - other_begin:
        return False
    while same < length and sums.terms[begin + same] == sums.terms[other_begin + same]:
        same += 1
    return bool(same == length)


@inner
def _write_derivative(sums: Sums, step: int, operand: int, side: int, n_sums: int) -> int:
    """Each of the step's terms gives one to the derivative of its node on this `side`."""
    terms, first, count = sums.terms, sums.first[operand], sums.n_nodes[operand]
    own = sums.start[sums.first[step] - sums.n_leaves :][: sums.n_nodes[step] + 1]
    ends, end = sums.start[n_sums + 1 : n_sums + 1 + count], sums.start[n_sums]
    for node in range(count):
        ends[node] = 0
    for term in range(own[0], own[sums.n_nodes[step]], 2):
        ends[terms[term + side] - first] += 2
    for node in range(count):  # each begins as its start, and moves on to its end
        ends[node], end = end, end + ends[node]
    for entry in range(sums.n_nodes[step]):
        for term in range(own[entry], own[entry + 1], 2):
            node = terms[term + side] - first
            terms[ends[node]], terms[ends[node] + 1] = (
                sums.derivative[step] + entry,
                terms[term + 1 - side],
            )
            ends[node] += 2
    sums.derivative[operand] = sums.n_leaves + n_sums
    return int(n_sums + count)
