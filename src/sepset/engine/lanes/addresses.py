"""Placing a circuit's nodes in memory, and putting its sums in the order in which they are run.

A node gives up its place at its last use, and a new one takes the place that was given up last. So
the memory is under half of what all the nodes would take, and most stores hit the cache.
"""

from typing import NamedTuple

import numpy as np

from sepset.compiling import Codes, Ints, from_python, in_place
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
def place_nodes(
    sums: Sums, passes: Passes, order: Ints, uses: Codes, address: Codes, free: Codes, code: Code
) -> int:
    """Return the size of the memory. A node keeps its place if `uses` begins at 1, and not at 0."""
    for each in range(len(passes.tally)):
        for term in range(sums.start[passes.first[each]], sums.start[passes.first[each + 1]], 2):
            for side in range(2 - passes.n_constant[each]):
                uses[sums.terms[term + side]] += 1
    size, n_free, end = sums.n_leaves * LANES, 0, 0
    for each in range(len(passes.tally)):
        for placed in range(passes.first[each], passes.first[each + 1]):
            own = order[placed]
            for term in range(sums.start[own], sums.start[own + 1]):
                node = code.terms[end] = sums.terms[term]
                if term % 2 < 2 - passes.n_constant[each]:
                    code.terms[end] = address[node]
                    uses[node] -= 1
                    if not uses[node]:
                        free[n_free] = address[node]
                        n_free += 1
                end += 1
            if passes.tally[each] >= 0:
                at = passes.tally[each] + own - passes.first[each]
            elif n_free:
                n_free -= 1
                at = free[n_free]
            else:
                at, size = size, size + LANES
            address[sums.n_leaves + own] = code.out[placed] = at
            code.start[placed + 1] = end
    return size
