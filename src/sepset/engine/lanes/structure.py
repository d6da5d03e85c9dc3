"""The cache of circuits, by structure: new numbers in the same tables never mean a new plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, SMALL_JOB_SECONDS, Ints
from sepset.compiling.vectors import LANES
from sepset.engine.factors import Factors, Scope
from sepset.engine.lanes.circuit import Circuit, CircuitBuilder, Leaves, Size
from sepset.engine.outputs import ExpectedCounts, Marginals, Output, Samples
from sepset.engine.planning.rotations import rotated
from sepset.engine.planning.schedule import mark_paths
from sepset.engine.planning.search import THOROUGH, Effort
from sepset.engine.rows.plan import RowPlan, Task, make_plan, task_for
from sepset.engine.workload import Workload

MAX_ENTRIES = 2**30 // LANES  # addresses have 32 bits

_KEPT_TERMS = 500_000
_INTERPRETED_SECONDS_PER_TERM = 1.5e-5  # to size a circuit and write it out


class Built(NamedTuple):
    """A circuit, with the pattern of equal numbers for which it holds."""

    first_equal: Any
    circuit: Circuit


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
    rotates: bool
    factors: Factors = field(compare=False)
    may_be_small: bool = field(compare=False)
    _kept: list[Built] = field(compare=False, default_factory=list)

    @cached_property
    def _indicated(self) -> Ints:
        return np.array(sorted({*self.observable, *self.targets}), np.int64)

    @cached_property
    def _task(self) -> Task:
        ones = [((v,), np.ones(self.sizes[v])) for v in self._indicated.tolist()]
        return task_for(self.factors.with_weights(ones), Marginals(joints=self.joints))

    @cached_property
    def plan(self) -> RowPlan:
        """The plan under no evidence, whose last leaves are the indicators."""
        task, codes = self._task._replace(effort=self.effort), np.full(len(self.sizes), NONE)
        found = make_plan(task, codes, self.may_be_small)
        if not (self.rotates and found.needed < MAX_ENTRIES):
            return found
        derived = np.zeros(found.schedule.root + 1, np.int64)
        derived[: found.schedule.unit] = self._leaves(found).is_derived
        mark_paths(found.schedule, derived)
        steps = rotated(found.schedule, derived)
        return found._replace(
            schedule=steps, needed=2 * steps.entries.sum(), terms=steps.terms.sum()
        )

    def _leaves(self, plan: RowPlan) -> Leaves:
        factors = plan.factor[: plan.schedule.unit - len(self._indicated)]
        is_joint, is_by_row = np.isin(factors, self.joints), np.isin(factors, self.by_row)
        varies = is_by_row if self.kind is ExpectedCounts else is_by_row | is_joint
        is_target = np.isin(self._indicated, self.targets) & (self.kind is not Samples)
        return Leaves(self._indicated, [*varies, *[True] * len(is_target)], [*is_joint, *is_target])

    def _builder(self) -> CircuitBuilder:
        seconds = _INTERPRETED_SECONDS_PER_TERM * self.plan.terms
        is_small = self.may_be_small and seconds < SMALL_JOB_SECONDS
        return CircuitBuilder(self._task.packed, self.plan, self._leaves(self.plan), is_small)

    @cached_property
    def size(self) -> Size:
        return self._builder().size

    def circuit(self, first_equal: Any, earlier: Sequence[Built] = ()) -> Built:
        """A large one is not kept, so that no call leaves much memory behind."""
        for built in (*self._kept, *earlier):
            if built.first_equal is first_equal or np.array_equal(built.first_equal, first_equal):
                return built
        built = Built(first_equal, self._builder().circuit(first_equal, self.kind is Samples))
        if self.size.n_terms <= _KEPT_TERMS:
            self._kept[:] = [built]
        return built

    @property
    def liveness_bytes(self) -> float:
        schedule = self.plan.schedule
        leaves, largest = schedule.entries[: schedule.unit].sum(), schedule.entries.max()
        return float(5 * self.plan.needed + 32 * largest + 32 * leaves)

    @property
    def circuit_bytes(self) -> float:
        return self.liveness_bytes + 16 * self.size.n_terms + 32 * self.size.n_sums

    @property
    def thread_bytes(self) -> int:
        return 8 * LANES * (2 * self.size.n_varying + self.plan.schedule.root + 1)


def structure_of(
    factors: Factors, output: Output, workload: Workload, effort: Effort
) -> CircuitStructure:
    """Return the cached structure for these factors, this output and these columns."""
    slots = output.slots(factors)
    targets, joints = (
        tuple(np.flatnonzero(each != NONE).tolist())
        for each in (slots.variable_slot, slots.factor_slot)
    )
    rotates = effort == THOROUGH and not workload.may_be_small  # which is never interpreted
    return _cached(
        CircuitStructure(
            factors.sizes, factors.scopes, factors.zeros, workload.observable, targets, joints,
            factors.by_row, type(output), effort, rotates, factors, workload.may_be_small,
        )
    )  # fmt: skip


@lru_cache(maxsize=12)
def _cached(structure: CircuitStructure) -> CircuitStructure:
    return structure
