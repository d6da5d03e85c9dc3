"""Choosing an executor by its predicted time.

The choice rests on shapes and counts, never on a clock or on what is cached, so the same input
always takes the same path and gives the same bits.
"""

from math import ceil, inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE
from sepset.compiling.vectors import LANES
from sepset.context import Context
from sepset.engine.arrays.layout import Layout, any_layout, small_layout
from sepset.engine.evidence import CodedEvidence
from sepset.engine.factors import Factors
from sepset.engine.lanes.circuit import Size
from sepset.engine.lanes.structure import (
    KEPT_OPERATIONS,
    MAX_ENTRIES,
    RUNS_BEFORE_ROTATING,
    CircuitStructure,
    structure_of,
)
from sepset.engine.outputs import BestStates, Derivatives, Marginals, Output, Retractions
from sepset.engine.planning.rotations import count_moves
from sepset.engine.planning.search import FIRST_TRY, THOROUGH, Effort, search_work
from sepset.engine.question import Question
from sepset.engine.rows.conditioning import best_affordable, next_split
from sepset.engine.rows.plan import task_for
from sepset.engine.workload import Workload
from sepset.errors import TooLarge, in_bytes

SHARED_TREE = "shared-tree"  # one circuit for all rows
PER_ROW = "per-row"  # a plan for each row
ONE_PATTERN = "one-pattern"  # a few rows that observe the same variables: NumPy, if they are small

_MAX_SAMPLE_ROWS, _ROWS_PER_SAMPLE = 24, 64  # with fewer, the rare heavy rows are often missed

# Nanoseconds of one core, measured on the standard networks. Only their ratios matter.
_ROW_PER_MEMBER, _ROW_PER_TERM, _ROW_PER_LEAF_ENTRY = 500.0, 1.7, 3.0
_LANE_BY_BYTES = {2**21: 0.12, 12 * 2**20: 0.25, inf: 0.45}  # for each term and sum, by its memory
_SEARCH_PER_ENTRY, _LIVENESS_PER_ENTRY = 4.0, 10.0  # see `search_work` for the first one's unit
_PER_ROTATION, _BUILDING_PER_OPERATION = 110.0, 25.0

_FORWARD_SHARE = 0.5  # of a row's time
_LEAST_TIME_PER_ENTRY = 0.01  # in the lanes, were nearly all of them dead
_LEAST_DISTINCT_SHARE = 0.3  # of the terms, when equal ones are shared
_MAX_PREPARATION = 0.5  # of the time that planning for each row would take. Later calls spare it


class Choice(NamedTuple):
    """The executor that was chosen: that of `arrays`, of `lanes` or else of `rows`."""

    layout: Layout | None = None  # for NumPy: its plan
    effort: Effort | None = None  # for one circuit: the search that finds it
    relevant: list[int] | None = None  # for a plan for each row: the factors to use, if not all


def choose(
    factors: Factors,
    output: Output,
    sample: CodedEvidence,
    workload: Workload,
    regime: str | None,
    context: Context,
) -> Choice:
    """Follow `regime` or, with None, pick the one that will be fastest on rows like `sample`."""
    if regime == ONE_PATTERN or isinstance(output, Derivatives):
        return _for_one_pattern(factors, output, sample, context)
    if regime == SHARED_TREE:
        _insist(structure_of(factors, output, workload, THOROUGH), context)
        return Choice(effort=THOROUGH)
    if regime == PER_ROW:
        return Choice()
    if isinstance(output, Retractions):  # the other way is a forward pass without each finding
        n_passes = 1 + int(np.count_nonzero(sample.codes != NONE)) / sample.n_rows
        row_time = (
            _FORWARD_SHARE * n_passes * _row_time(factors, Marginals(), sample, workload, context)
        )
    else:
        row_time = _row_time(factors, output, sample, workload, context)
    return Choice(effort=_effort_of_faster_circuit(factors, output, workload, row_time, context))


def _for_one_pattern(
    factors: Factors, output: Output, sample: CodedEvidence, context: Context
) -> Choice:
    observed = sample.observed(0)
    match output:
        case Marginals(variables, joints, needs_total):
            # Without the total, what may be pruned depends on the states that are observed.
            question = Question(
                factors, observed, variables, joints, needs_total or sample.n_rows > 1
            )
        case BestStates():
            question = Question(factors, observed, range(len(factors.sizes)))
        case Derivatives(by):
            layout = any_layout(Question(factors, observed, joints=by), context, narrow=False)
            return Choice(layout)
        case _:
            return Choice()
    layout = small_layout(question, context)
    return Choice(layout) if layout else Choice(relevant=question.relevant)


def _row_time(
    factors: Factors, output: Output, sample: CodedEvidence, workload: Workload, context: Context
) -> float:
    n_tried = min(_MAX_SAMPLE_ROWS, 1 + sample.n_rows // _ROWS_PER_SAMPLE)
    task, times = task_for(factors, output), []
    for row in range(0, sample.n_rows, -(-sample.n_rows // n_tried)):
        codes = sample.row_codes(row, len(factors.sizes))
        _, plan = best_affordable(factors, task, codes, context, workload.may_be_small)
        next_split(factors, plan, context)  # refuses a hopeless table before more is planned
        copied = plan.schedule.entries[: plan.schedule.unit].sum()
        times.append(_ROW_PER_TERM * plan.terms + _ROW_PER_LEAF_ENTRY * copied)
    return _ROW_PER_MEMBER * factors.n_members + float(np.mean(times))


def _effort_of_faster_circuit(
    factors: Factors, output: Output, workload: Workload, row_time: float, context: Context
) -> Effort | None:
    """None if no circuit beats `row_time`. Each estimate is made only while there is hope."""
    structure = structure_of(factors, output, workload, FIRST_TRY)
    entries = structure.first_try.elimination.total
    each_plan = _LIVENESS_PER_ENTRY * entries
    each_plan += _PER_ROTATION * count_moves(structure.first_try.schedule) * structure.rotates
    spare_time = _MAX_PREPARATION * workload.n_cases * row_time - each_plan
    if spare_time < 0 or _LEAST_TIME_PER_ENTRY * entries > row_time:
        return None
    search, n_more = THOROUGH, 0
    if structure.rotates:
        search = THOROUGH._replace(max_runs=sum(RUNS_BEFORE_ROTATING))
        n_more = len(RUNS_BEFORE_ROTATING) - 1
    if (
        _SEARCH_PER_ENTRY * search_work(factors.n_members, entries, search) + n_more * each_plan
        < spare_time
    ):
        structure = structure_of(factors, output, workload, THOROUGH)
    if not context.allows(_least_bytes(structure, context)) or structure.plan.terms > context.work:
        return None
    lane_time = _lane_time(structure, structure.size, workload)
    building = _BUILDING_PER_OPERATION * structure.size.n_operations
    if _LEAST_DISTINCT_SHARE * lane_time < row_time <= lane_time and building < spare_time:
        lane_time = _lane_time(structure, structure.built(factors, size_alone=True).size, workload)
    return structure.effort if lane_time < row_time else None


def _lane_time(structure: CircuitStructure, size: Size, workload: Workload) -> float:
    """For each row, with its share of building a circuit that is too large to be kept."""
    each = next(
        time for most, time in _LANE_BY_BYTES.items() if structure.thread_bytes(size) <= most
    )
    each *= LANES * ceil(workload.n_rows / LANES) / max(workload.n_rows, 1)
    if size.n_operations > KEPT_OPERATIONS:
        each += _BUILDING_PER_OPERATION / workload.n_cases
    return each * size.n_operations


def _least_bytes(structure: CircuitStructure, context: Context) -> float:
    """The memory for a circuit on one thread, as far as it can be known within the limit."""
    if not context.allows(structure.liveness_bytes):
        return structure.liveness_bytes
    if structure.size.n_places >= 2 * MAX_ENTRIES:
        return inf
    return structure.circuit_bytes + structure.thread_bytes(structure.size)


def _insist(structure: CircuitStructure, context: Context) -> None:
    if not context.allows(size := _least_bytes(structure, context)):
        amount = f"at least {in_bytes(size)}" if size < inf else "more than it can address"
        raise TooLarge(
            f"One tree for all rows needs {amount}, and max_memory allows "
            f"{in_bytes(context.memory)}. Leave method at its default, which plans for each row."
        )
