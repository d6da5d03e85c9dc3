"""Slicing a circuit by evidence: leaving out all that is zero, or unused, once some states are out.

Only terms that are exactly zero go, and the others keep their order. So a slice gives the same bits
as the whole circuit, for any row that has none of those states.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes, Ints, from_python, in_place, inner
from sepset.compiling.vectors import LANES
from sepset.engine.lanes.addresses import UNROLLED, Code, Passes, place_nodes
from sepset.engine.lanes.circuit import Circuit

States = NDArray[np.bool_]  # some of those in a circuit's `state_at`

_LANE_BITS = LANES.bit_length() - 1

KEPT_BYTES = 2**25  # of the slices of the last run, for the next


class _Kept(NamedTuple):
    """The slices of the last run. They do not keep their circuit alive."""

    terms: ref[Codes]
    retracts: bool
    slices: dict[bytes, Circuit]


_last: deque[_Kept] = deque(maxlen=1)


class Slices:
    """One circuit's slices for one run, each written when a thread first needs it."""

    def __init__(self, circuit: Circuit, retracts: bool, needed: Sequence[States]) -> None:
        """With `retracts`, a slice keeps the derivatives by the states that are out."""
        self._whole, self._retracts = circuit, retracts
        self._kept = {
            key: last.slices[key]
            for last in _last.copy()
            if last.terms() is circuit.code.terms and last.retracts == retracts
            for is_out in needed
            if (key := is_out.tobytes()) in last.slices
        }
        self._room = KEPT_BYTES - sum(map(_bytes_of, self._kept.values()))
        if needed:
            _last.append(_Kept(ref(circuit.code.terms), retracts, self._kept))

    def without(self, is_out: States) -> Circuit:
        if not is_out.any():
            return self._whole
        if not (found := self._kept.get(key := is_out.tobytes())):
            found = slice_of(self._whole, is_out, self._retracts)
            if found is not self._whole and _bytes_of(found) <= self._room:
                self._kept[key], self._room = found, self._room - _bytes_of(found)
        return found


def _bytes_of(circuit: Circuit) -> int:
    return sum(each.nbytes for each in circuit.code)


def slice_of(whole: Circuit, is_out: States, retracts: bool) -> Circuit:
    code, passes, n_leaves = whole.code, whole.passes, len(whole.derivative_at)
    zeros = whole.state_at[is_out & (whole.state_at != NONE)] // LANES
    node_at = np.arange(whole.size // LANES, dtype=np.int32)
    node_at[zeros] = ~zeros
    by_node = code._replace(start=np.zeros_like(code.start), terms=np.empty_like(code.terms))
    _drop_zeros.compiled(code, passes, whole.backward[whole.plan.root], n_leaves, node_at, by_node)

    kept_at = np.append(whole.derivative_at, [whole.root_at, whole.root_derivative_at])
    if not retracts:
        kept_at[zeros] = zeros * LANES  # any number will do, to be multiplied by a zero
    kept = node_at[kept_at[kept_at != NONE] // LANES]
    kept = np.maximum(kept, ~kept)
    uses = np.zeros(n_leaves + len(code.out), np.int32)
    uses[:n_leaves] = uses[kept] = 1
    order, runs = np.empty(len(code.out), np.int64), np.zeros_like(code.runs)
    n_terms = _order_used.compiled(by_node, passes, uses, order, runs)

    starts, outs = np.zeros(runs[-1] + 1, np.int64), np.empty(runs[-1], np.int32)
    code = Code(runs, starts, outs, np.empty(2 * n_terms, np.int32))
    address = np.arange(0, len(uses) * LANES, LANES, dtype=np.int32)
    size = place_nodes.compiled(by_node, passes, order, uses, address, np.empty_like(uses), code)
    if size > whole.size:  # which the threads' memory would not hold
        return whole
    kept_at[kept_at != NONE] = address[kept]
    root_at, root_derivative_at = kept_at[-2:].tolist()
    return whole._replace(
        code=code,
        root_at=root_at,
        root_derivative_at=root_derivative_at,
        derivative_at=kept_at[:-2],
    )


@from_python
@in_place
def _drop_zeros(
    code: Code, passes: Passes, seed: int, n_leaves: int, node_at: Codes, by_node: Code
) -> None:
    """Copy the terms that have no zero, with nodes in the place of addresses.

    `node_at` follows which node each place holds, as `~node` if it is zero.
    """
    for each in range(len(passes.tally)):
        _drop_zeros_of_pass(code, passes, each, each == seed, n_leaves, node_at, by_node)


@in_place
def _drop_zeros_of_pass(
    code: Code,
    passes: Passes,
    each: int,
    is_seed: bool,
    n_leaves: int,
    node_at: Codes,
    by_node: Code,
) -> None:
    n_constant, first = passes.n_constant[each], passes.first[each]
    term, end, is_tally = code.start[first], by_node.start[first], passes.tally[each] != NONE
    for own in range(first, passes.first[each + 1]):
        begin, last = end, code.start[own + 1]
        while term < last:
            i, j = code.terms[term], code.terms[term + 1]
            i = i if n_constant == 2 else node_at[i >> _LANE_BITS]
            j = j if n_constant else node_at[j >> _LANE_BITS]
            by_node.terms[end], by_node.terms[end + 1] = i, j
            term, end = term + 2, end + (2 if i | j >= 0 else 0)
        by_node.start[own + 1] = end
        if not is_tally:
            node = n_leaves + own
            node_at[code.out[own] >> _LANE_BITS] = node if end > begin or is_seed else ~node


@from_python
@in_place
def _order_used(by_node: Code, passes: Passes, uses: Codes, order: Ints, runs: Ints) -> int:
    """Order the sums that the kept nodes or a tally need, and return the number of their terms."""
    n_leaves, n_terms = len(uses) - len(order), 0
    for each in range(len(passes.tally) - 1, -1, -1):
        _count_uses(by_node, passes, each, n_leaves, uses)
    for each in range(len(passes.tally)):
        first, end, ends = passes.first[each], passes.first[each + 1], runs[each * (UNROLLED + 1) :]
        n_terms += _order_pass(by_node, first, end, uses[n_leaves:], order, ends)
    return n_terms


@in_place
def _count_uses(by_node: Code, passes: Passes, each: int, n_leaves: int, uses: Codes) -> None:
    n_constant = passes.n_constant[each]
    for own in range(passes.first[each], passes.first[each + 1]):
        term, end = by_node.start[own], by_node.start[own + 1]
        if passes.tally[each] != NONE:
            uses[n_leaves + own] = term < end
        if uses[n_leaves + own] and n_constant < 2:
            while term < end:
                uses[by_node.terms[term]] += 1
                term += 1 + n_constant


@in_place
def _order_pass(by_node: Code, first: int, end: int, uses: Codes, order: Ints, ends: Ints) -> int:
    """A counting sort by the number of terms, which leaves the runs of a `Code` in `ends`."""
    length = 0
    for own in range(first, end):
        ends[1 + _run_of(by_node, own)] += uses[own] > 0
    place = ends[0]
    for run in range(1, UNROLLED + 2):  # each begins as its start, and moves on to its end
        ends[run], place = place, place + ends[run]
    for own in range(first, end):
        if uses[own]:
            run = 1 + _run_of(by_node, own)
            order[ends[run]] = own
            ends[run] += 1
            length += by_node.start[own + 1] - by_node.start[own]
    return length // 2


@inner
def _run_of(by_node: Code, own: int) -> int:
    n_terms = (by_node.start[own + 1] - by_node.start[own]) >> 1
    return n_terms - 1 if 0 < n_terms <= UNROLLED else UNROLLED
