"""The cache of circuits, by structure: new numbers in the same tables never mean a new plan."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, SMALL_JOB_SECONDS, Ints
from sepset.compiling.vectors import LANES
from sepset.engine.factors import Factors, Scope
from sepset.engine.lanes.circuit import Circuit, CircuitBuilder, Leaves, Size
from sepset.engine.outputs import BestStates, ExpectedCounts, Marginals, Output, Samples
from sepset.engine.planning.rotations import rotated
from sepset.engine.planning.schedule import mark_paths
from sepset.engine.planning.search import FIRST_TRY, Effort
from sepset.engine.rows.plan import RowPlan, Task, make_plan, task_for
from sepset.engine.workload import Workload

MAX_ENTRIES = 2**30 // LANES  # addresses have 32 bits
KEPT_OPERATIONS = 4_000_000  # terms and sums, in the one large circuit that is kept: about 40 MB
RUNS_BEFORE_ROTATING = (1, 40, 200)  # rotations do the rest of a search's work

_SMALL_OPERATIONS = 400_000  # each structure keeps a circuit of that many
_MOST_COMPARED_ENTRIES = 2**24
_INTERPRETED_SECONDS_PER_TERM = 1.5e-5  # to size a circuit and write it out


class Built(NamedTuple):
    """A circuit, with the structure and the pattern of equal numbers for which it holds."""

    structure: "CircuitStructure"
    first_equal: Any
    circuit: Any  # None if only its size was kept
    size: Size

    def fits(self, structure: "CircuitStructure", first_equal: Any) -> bool:
        own = self.first_equal
        return self.structure == structure and (
            own is first_equal or np.array_equal(own, first_equal)
        )


_last_large: deque[Built] = deque(maxlen=1)


@dataclass(frozen=True)
class CircuitStructure:
    """What a circuit depends on, but for its equal numbers, and the plan and size that follow."""

    sizes: tuple[int, ...]
    scopes: tuple[Scope, ...]
    zeros: bytes
    observable: tuple[int, ...]
    targets: tuple[int, ...]
    joints: tuple[int, ...]
    by_row: tuple[int, ...]
    kind: type[Output]
    effort: Effort
    may_be_small: bool
    factors: Factors = field(compare=False)
    _last: deque[Built] = field(compare=False, default_factory=lambda: deque(maxlen=1))

    @cached_property
    def _indicated(self) -> Ints:
        return np.array(sorted({*self.observable, *self.targets}), np.int64)

    @cached_property
    def _task(self) -> Task:
        ones = [((v,), np.ones(self.sizes[v])) for v in self._indicated.tolist()]
        return task_for(self.factors.with_weights(ones), Marginals(joints=self.joints))

    @cached_property
    def first_try(self) -> RowPlan:
        """A plan under no evidence, whose last leaves are the indicators."""
        return self._searched(FIRST_TRY)

    @property
    def rotates(self) -> bool:
        """Whether its schedule is improved by rotations, for which the interpreter is too slow."""
        return not self._is_small(self.first_try)

    @cached_property
    def plan(self) -> RowPlan:
        """The best plan that the effort finds."""
        if not self.rotates or self.first_try.needed >= MAX_ENTRIES:
            return self.first_try if self.effort == FIRST_TRY else self._searched(self.effort)
        efforts = [
            self.effort._replace(max_runs=n)
            for n in RUNS_BEFORE_ROTATING
            if n <= self.effort.max_runs
        ]
        plans = sorted(
            (self._rotated(self._searched(each)) for each in efforts), key=lambda plan: plan.terms
        )
        if len(plans) == 1 or max(plan.needed for plan in plans) > _MOST_COMPARED_ENTRIES:
            return plans[0]
        return min(plans, key=lambda plan: self._builder(plan).size.n_operations)

    @cached_property
    def size(self) -> Size:
        """The size if no two numbers were equal."""
        return self._builder(self.plan).size

    def built(
        self, factors: Factors, at_hand: Iterable[Built] = (), size_alone: bool = False
    ) -> Built:
        """Return the circuit for these numbers. With `size_alone`, it need not hold the circuit."""
        first_equal = None  # equal numbers need counts of their own
        if self.kind is not ExpectedCounts:
            first_equal = (
                factors.first_equal_rank if self.kind is BestStates else factors.first_equal
            )
        for known in (*at_hand, *_last_large.copy(), *self._last.copy()):
            if (known.circuit or size_alone) and known.fits(self, first_equal):
                return known
        circuit: Circuit = self._builder(self.plan).circuit(first_equal, self.kind is Samples)
        size = Size(len(circuit.code.terms) // 2, len(circuit.code.out), circuit.size // LANES)
        found = Built(self, first_equal, circuit, size)
        self._last.append(
            found if size.n_operations <= _SMALL_OPERATIONS else found._replace(circuit=None)
        )
        if _SMALL_OPERATIONS < size.n_operations <= KEPT_OPERATIONS:
            _last_large.append(found)
        return found

    @property
    def liveness_bytes(self) -> float:
        schedule = self.plan.schedule
        leaves, largest = schedule.entries[: schedule.unit].sum(), schedule.entries.max()
        return float(5 * self.plan.needed + 32 * largest + 32 * leaves)

    @property
    def circuit_bytes(self) -> float:
        return self.liveness_bytes + 16 * self.size.n_terms + 32 * self.size.n_sums

    def thread_bytes(self, size: Size) -> int:
        return 8 * LANES * (size.n_places + self.plan.schedule.root + 1)

    def _is_small(self, plan: RowPlan) -> bool:
        return self.may_be_small and _INTERPRETED_SECONDS_PER_TERM * plan.terms < SMALL_JOB_SECONDS

    def _searched(self, effort: Effort) -> RowPlan:
        codes = np.full(len(self.sizes), NONE)
        return make_plan(self._task._replace(effort=effort), codes, self.may_be_small)

    def _rotated(self, plan: RowPlan) -> RowPlan:
        derived = np.zeros(plan.schedule.root + 1, np.int64)
        derived[: plan.schedule.unit] = self._leaves(plan).is_derived
        mark_paths(plan.schedule, derived)
        steps = rotated(plan.schedule, derived)
        return plan._replace(
            schedule=steps, needed=2 * steps.entries.sum(), terms=steps.terms.sum()
        )

    def _leaves(self, plan: RowPlan) -> Leaves:
        factors = plan.factor[: plan.schedule.unit - len(self._indicated)]
        is_joint, is_by_row = np.isin(factors, self.joints), np.isin(factors, self.by_row)
        varies = is_by_row if self.kind is ExpectedCounts else is_by_row | is_joint
        is_target = np.isin(self._indicated, self.targets) & (self.kind is not Samples)
        return Leaves(self._indicated, [*varies, *[True] * len(is_target)], [*is_joint, *is_target])

    def _builder(self, plan: RowPlan) -> CircuitBuilder:
        return CircuitBuilder(self._task.packed, plan, self._leaves(plan), self._is_small(plan))


def structure_of(
    factors: Factors, output: Output, workload: Workload, effort: Effort
) -> CircuitStructure:
    """Return the cached structure for these factors, this output and these columns."""
    slots = output.slots(factors)
    targets, joints = (
        tuple(np.flatnonzero(each != NONE).tolist())
        for each in (slots.variable_slot, slots.factor_slot)
    )
    return _cached(
        CircuitStructure(
            factors.sizes, factors.scopes, factors.zeros, workload.observable, targets, joints,
            factors.by_row, type(output), effort, workload.may_be_small, factors,
        )
    )  # fmt: skip


@lru_cache(maxsize=12)
def _cached(structure: CircuitStructure) -> CircuitStructure:
    return structure
