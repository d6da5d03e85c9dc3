"""The arithmetic circuit: a schedule's live terms, written out as lists of addresses.

The leaves are the factors, and one 0/1 *indicator* for each variable that may be observed or is
wanted. Evidence enters through the indicators, and each marginal is an indicator times its
derivative (Darwiche, 2003). A circuit depends on where the tables' zeros are and on which of their
numbers are equal, but not on the numbers themselves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.compiling.vectors import LANES
from sepset.engine.factors import PackedFactors
from sepset.engine.lanes.addresses import Code, Passes, count_uses, place_nodes, running_order
from sepset.engine.lanes.liveness import Entries, kill_dead_entries
from sepset.engine.lanes.sums import Sums, write_sums
from sepset.engine.offsets import new_loops
from sepset.engine.planning.schedule import Schedule
from sepset.engine.rows.plan import RowPlan


class Circuit(NamedTuple):
    """The passes that compute each step's tensor, and then the derivatives.

    Memory is `[node, lane]`. It begins with the live entries of the varying factors, which differ
    by row or whose posterior is wanted. The other factors lie apart, as plain constants. Step `s`
    is pass `s - unit - 1`.
    """

    plan: Schedule
    constant: Ints  # by tensor: 1 for a constant factor or the unit
    growth: Floats  # log2 of the terms for each of its entries
    backward: Ints  # its derivative's pass, or NONE
    passes: Passes
    code: Code
    size: int  # of the memory
    root_at: int
    root_derivative_at: int
    factor: Ints  # by leaf, but for the indicators
    constant_source: Ints  # by constant: its place among the factors' values
    varying_source: Ints  # the same, by live entry of a varying factor
    indicator: Ints  # by variable: where its states begin in `state_at`, or NONE
    state_at: Ints  # each state's address, or NONE if it can never occur
    derivative_at: Ints  # by entry of a varying leaf, which is its address / LANES


class Size(NamedTuple):
    """What a circuit costs to run."""

    n_terms: int
    n_sums: int
    n_places: int  # in memory, each of LANES numbers

    @property
    def n_operations(self) -> int:
        return self.n_terms + self.n_sums


class Leaves(NamedTuple):
    """Which variables have indicators, and by leaf, whether it varies and needs a derivative."""

    indicated: Ints
    varies: Sequence[bool]
    is_derived: Sequence[bool]


class CircuitBuilder:
    """Finds the live entries, which tell a circuit's size before it is written out."""

    def __init__(
        self, packed: PackedFactors, tree: RowPlan, leaves: Leaves, is_small: bool
    ) -> None:
        """`tree` is a plan under no evidence, whose last leaves stand for the indicators."""
        plan = self._plan = tree.schedule
        self._sizes, self._indicated, self._is_small = packed.sizes, leaves.indicated, is_small
        self._factor = tree.factor[: plan.unit - len(leaves.indicated)]
        n = plan.root + 1
        at = offsets(plan.entries[:n].astype(np.int64))
        self._entries = Entries(
            at, np.zeros(at[-1], np.int32), new_loops(int(plan.entries[:n].max()))
        )
        self._source = np.empty(at[plan.unit], np.int64)
        self._derived, self._constant, terms = np.zeros((3, n), np.int64)
        self._derived[: plan.unit] = leaves.is_derived
        self._constant[: plan.unit + 1] = np.logical_not([*leaves.varies, False])
        kill_dead_entries.for_job(is_small)(
            packed, tree, self._entries, self._source, self._derived, terms
        )
        self._entries.slot[[at[plan.unit], at[plan.root]]] = 0
        self._count = np.add.reduceat(self._entries.slot == 0, at[:-1], dtype=np.int64)
        steps = slice(plan.unit + 1, n)
        passes = 1 + self._derived[plan.left[steps]] + self._derived[plan.right[steps]]
        n_terms = int(terms[steps] @ passes)
        n_sums = int(self._count[steps].sum() + self._count[:-1] @ self._derived[:-1]) + 1
        self.size = Size(n_terms, n_sums, 2 * int(self._count @ (1 - self._constant)))

    def circuit(self, first_equal: Ints | None, keeps_steps: bool) -> Circuit:
        """Write the circuit out, which can be done only once.

        `first_equal` has, for each of the factors' values, the place of the first that equals it.
        With `keeps_steps`, each step's entries stay in memory, in the order of its sums.
        """
        plan, entries, n = self._plan, self._entries, len(self._count)
        constant_source, varying_source, n_leaves = self._number_leaves(first_equal)
        sums = Sums(
            self._constant, np.zeros(n, np.int64), self._count, np.full(n, NONE),
            np.zeros(self.size.n_sums + 2, np.int64), np.empty(2 * self.size.n_terms, np.int32),
            n_leaves,
        )  # fmt: skip
        for kind in (0, 1):
            leaves = np.flatnonzero(self._constant[: plan.unit + 1] == kind)
            sums.first[leaves] = offsets(self._count[leaves])[:-1]
        seen = np.empty(2 * self._count.max() + 1, np.int32)
        n_sums = write_sums.for_job(self._is_small)(plan, entries, self._derived, sums, seen)
        passes, backward = _passes(plan, sums, n_sums)
        derivative = np.full(n_leaves, NONE)
        for leaf in np.flatnonzero((self._derived > self._constant)[: plan.unit]).tolist():
            own = np.arange(self._count[leaf])
            derivative[sums.first[leaf] + own] = sums.derivative[leaf] + own
        ends = [sums.first[plan.root], sums.derivative[plan.root]]
        uses = np.full(n_leaves + n_sums, keeps_steps, np.int32)
        uses[:n_leaves] = uses[ends] = uses[derivative[derivative != NONE]] = 1
        address = np.arange(len(uses), dtype=np.int32) * np.int32(LANES)
        order, runs = running_order(sums, passes)
        code = Code(
            runs,
            np.zeros(n_sums + 1, np.int64),
            np.empty(n_sums, np.int32),
            np.empty(sums.start[n_sums], np.int32),
        )
        tallies = np.arange(n_sums) + (passes.tally - passes.first[:-1]).repeat(
            np.diff(passes.first)
        )
        by_node = Code(runs[:0], sums.start, tallies.astype(np.int32), sums.terms)
        count_uses.for_job(self._is_small)(by_node, passes, uses)
        size = place_nodes.for_job(self._is_small)(
            by_node, passes, order, uses, address, np.empty_like(uses), code
        )
        indicators = entries.at[len(self._factor) : plan.unit + 1]
        indicator = np.full(len(self._sizes), NONE)
        indicator[self._indicated] = indicators[:-1] - indicators[0]
        states = entries.slot[indicators[0] : indicators[-1]].astype(np.int64)
        growth = np.log2(np.maximum(plan.terms[:n] / plan.entries[:n], 1))
        return Circuit(
            plan, self._constant, growth, backward, passes, code, size, int(address[ends[0]]),
            int(address[ends[1]]), self._factor, constant_source, varying_source, indicator,
            np.where(states == NONE, NONE, states * LANES),
            np.where(derivative == NONE, NONE, address[derivative].astype(np.int64)),
        )  # fmt: skip

    def _number_leaves(self, first_equal: Ints | None) -> tuple[Ints, Ints, int]:
        """Return the sources of the constants and of the varying factors, and the leaves' nodes."""
        at, unit, slot = self._entries.at, self._plan.unit, self._entries.slot
        is_constant = self._constant[:unit].repeat(np.diff(at)[:unit]) == 1
        is_live = slot[: at[unit]] != NONE
        constants = np.flatnonzero(is_live & is_constant)
        varying = np.flatnonzero(is_live & ~is_constant)
        sources, slot[constants] = self._source[constants], np.arange(len(constants))
        if first_equal is not None:
            sources, slot[constants] = np.unique(first_equal[sources], return_inverse=True)
        slot[varying], slot[at[unit]] = np.arange(len(varying)), len(sources)
        return sources, self._source[varying[varying < at[len(self._factor)]]], len(varying)


def _passes(plan: Schedule, sums: Sums, n_sums: int) -> tuple[Passes, Ints]:
    """Also return the pass of each tensor's derivative."""
    steps, n = np.arange(plan.unit + 1, plan.root + 1), plan.root + 1
    left, right, (sibling, above) = plan.left[steps], plan.right[steps], np.full((2, n), plan.root)
    sibling[left], sibling[right], above[left], above[right] = right, left, steps, steps
    derived = np.flatnonzero(sums.derivative != NONE)
    # One with no live entry begins where the next does, and must come before it.
    derived = derived[np.lexsort((sums.n_nodes[derived], sums.derivative[derived]))]
    backward = np.full(n, NONE)
    backward[derived] = len(steps) + np.arange(len(derived))
    firsts = np.concatenate([sums.first[steps], sums.derivative[derived]]) - sums.n_leaves
    a = np.append(np.where(sums.constant[left], right, left), above[derived])
    b = np.append(np.where(sums.constant[left], left, right), sibling[derived])
    return Passes(
        np.append(firsts, n_sums),
        sums.constant[a] + sums.constant[b],
        (sums.n_nodes[b] > sums.n_nodes[a]) * (1 - sums.constant[b]),
        np.append(np.full(len(steps), NONE), np.where(sums.constant, sums.first, NONE)[derived]),
    ), backward
