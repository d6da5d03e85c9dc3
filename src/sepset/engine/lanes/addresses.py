"""Placing a circuit's nodes in memory, and putting its sums in the order in which they are run.

A node gives up its place at its last use, and a new one takes the place that was given up last. So
the memory is about a third of what all the nodes would take, and most stores hit the cache.
"""

from typing import NamedTuple

from sepset.compiling import Codes, Ints, from_python, in_place, inner
from sepset.compiling.vectors import LANES
from sepset.engine.lanes.sums import Sums

UNROLLED = 4  # the most terms for which a sum has a loop of its own


class Passes(NamedTuple):
    """The tensors and derivatives, in the order of their sums."""

    first: Ints  # each one's first sum, and then the end
    n_constant: Ints  # in each of its pairs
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


@from_python
@in_place
def place_nodes(
    sums: Sums, passes: Passes, uses: Codes, address: Codes, free: Codes, code: Code
) -> int:
    """Return the size of the memory. A node keeps its place if `uses` begins at 1, and not at 0."""
    for each in range(len(passes.tally)):
        for term in range(sums.start[passes.first[each]], sums.start[passes.first[each + 1]], 2):
            for side in range(2 - passes.n_constant[each]):
                uses[sums.terms[term + side]] += 1
    size, n_free, placed, end = sums.n_leaves * LANES, 0, 0, 0
    for each in range(len(passes.tally)):
        n_varying = 2 - passes.n_constant[each]
        for kind in range(UNROLLED + 1):
            code.runs[each * (UNROLLED + 1) + kind] = placed
            for own in range(passes.first[each], passes.first[each + 1]):
                if _kind(sums, own) != kind:
                    continue
                for term in range(sums.start[own], sums.start[own + 1]):
                    node = code.terms[end] = sums.terms[term]
                    if term % 2 < n_varying:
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
                placed += 1
                code.start[placed] = end
    code.runs[len(passes.tally) * (UNROLLED + 1)] = placed
    return size


@inner
def _kind(sums: Sums, own: int) -> int:
    n_terms = (sums.start[own + 1] - sums.start[own]) // 2
    return int(n_terms - 1) if 0 < n_terms <= UNROLLED else UNROLLED
