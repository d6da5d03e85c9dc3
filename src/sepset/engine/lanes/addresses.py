"""Placing a circuit's nodes in memory, and putting its sums in the order in which they are run.

A node gives up its place at its last use, and a new one takes the place that was given up last. So
the memory is under half of what all the nodes would take, and most stores hit the cache.
"""

from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Ints, from_python, in_place, inner
from sepset.compiling.vectors import LANES
from sepset.engine.lanes.sums import Sums

UNROLLED = 4  # the most terms for which a sum has a loop of its own


class Passes(NamedTuple):
    """The tensors and derivatives, in the order of their sums."""

    first: Ints  # each one's first sum, and then the end
    n_constant: Ints  # in each of its pairs
    larger: Ints  # the side of its pairs that has more nodes
    tally: Ints  # for the derivative of a constant factor: that factor's first constant; else NONE


class Code(NamedTuple):
    """What the kernels run. Sum `s` goes to `out[s]`, and has its pairs' addresses in `terms`.

    Within a pass, the sums of one term come first, then those of two, and so on: those of pass `p`
    with `n` terms begin at `runs[p * (UNROLLED + 1) + n - 1]`, and the longer ones after them.
    """

    runs: Ints
    start: Ints
    out: Codes
    terms: Codes


@inner
def sums_of(code: Code, each: int) -> tuple[int, int]:
    """Return a pass's first sum, and the end."""
    return code.runs[each * (UNROLLED + 1)], code.runs[(each + 1) * (UNROLLED + 1)]


def running_order(sums: Sums, passes: Passes) -> tuple[Ints, Ints]:
    """Return the sums in the order in which they are run, and the `runs` of a `Code`.

    Sums that begin with the same node of the larger operand come together, while it is in the
    cache.
    """
    starts, n_passes = sums.start[: passes.first[-1] + 1], len(passes.tally)
    owner, n_terms = np.arange(n_passes).repeat(np.diff(passes.first)), np.diff(starts) // 2
    runs = owner * (UNROLLED + 1) + np.where(n_terms, np.minimum(n_terms - 1, UNROLLED), UNROLLED)
    nodes = (
        sums.terms.take(starts[:-1] + passes.larger[owner], mode="clip") if len(sums.terms) else 0
    )
    order = np.argsort(runs << 32 | np.where(n_terms, nodes, 0), kind="stable")
    return order, np.searchsorted(runs[order], range(n_passes * (UNROLLED + 1) + 1))


@from_python
@in_place
def count_uses(by_node: Code, passes: Passes, uses: Codes) -> None:
    for each in range(len(passes.tally)):
        for term in range(
            by_node.start[passes.first[each]], by_node.start[passes.first[each + 1]], 2
        ):
            for side in range(2 - passes.n_constant[each]):
                uses[by_node.terms[term + side]] += 1


@from_python
@in_place
def place_nodes(
    by_node: Code, passes: Passes, order: Ints, uses: Codes, address: Codes, free: Codes, code: Code
) -> int:
    """Write `code` in this order, and return the size of its memory.

    `by_node` has nodes in the place of addresses, and an `out` only for tallies. A node keeps its
    place if `uses` counts one more than it has.
    """
    # In a kernel of its own, which gets lighter arrays than Python passes.
    return _place(by_node, passes, order, uses, address, free, code)


@in_place
def _place(
    by_node: Code, passes: Passes, order: Ints, uses: Codes, address: Codes, free: Codes, code: Code
) -> int:
    n_leaves = len(uses) - len(by_node.out)
    size, n_free, end = n_leaves * LANES, 0, 0
    for each in range(len(passes.tally)):
        n_varying = 2 - passes.n_constant[each]
        first, last = sums_of(code, each)
        for placed in range(first, last):
            own = order[placed]
            for term in range(by_node.start[own], by_node.start[own + 1]):
                node = code.terms[end] = by_node.terms[term]
                if term & 1 < n_varying:
                    code.terms[end] = free[n_free] = address[node]
                    uses[node] -= 1
                    n_free += uses[node] == 0
                end += 1
            if passes.tally[each] != NONE:
                at = by_node.out[own]
            elif n_free:
                n_free -= 1
                at = free[n_free]
            else:
                at, size = size, size + LANES
            address[n_leaves + own] = code.out[placed] = at
            code.start[placed + 1] = end
    return size
