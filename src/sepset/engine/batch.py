"""Scoring many rows: choosing the regime by its predicted time, and running it.

The choice rests on shapes and counts, never on a clock or on what is cached, so the same input
always takes the same path and gives the same bits.
"""

from math import inf

import numpy as np

from sepset.compiling import Ints
from sepset.engine.factors import Factors, Wanted
from sepset.engine.lanes.runner import MAX_ENTRIES, LaneRunner, Shape, shape_of
from sepset.engine.planning.search import FIRST_TRY, THOROUGH, Effort, search_work
from sepset.engine.rows.limits import next_split
from sepset.engine.rows.row_plan import Task
from sepset.engine.rows.runner import Report, RowRunner, best_affordable, row_codes, task_for
from sepset.engine.sheets import Cases, Scores
from sepset.errors import TooLarge, in_bytes
from sepset.resources import Resources

SHARED_TREE, PER_ROW = "shared-tree", "per-row"
Regime = (
    str | Effort | None
)  # an effort stands for the very tree that it finds; None leaves the choice

_MAX_SAMPLE_ROWS, _ROWS_PER_SAMPLE = 6, 64

# Nanoseconds of one core, measured on the standard networks. Only their ratios matter.
_ROW_PER_MEMBER, _ROW_PER_TERM = 500.0, 2.5
_LANE_PER_TERM_IN_CACHE, _LANE_PER_TERM_IN_MEMORY = 0.2, 0.4
_SEARCH_PER_ENTRY, _SURVEY_PER_ENTRY = 4.0, 20.0  # see `search_work` for the first one's unit

_CACHE_BYTES = 2**24
_LEAST_LIVE_SHARE = 0.05  # the fewest live terms for each entry that one may hope for
_MAX_PREPARATION = 0.25  # of the time that planning for each row would take


class Batch:
    """Scores the chunks of one table."""

    def __init__(
        self,
        factors: Factors,
        wanted: Wanted,
        sample: Cases,
        n_rows: int,
        regime: Regime,
        resources: Resources,
    ) -> None:
        """`sample` stands for the `n_rows` distinct rows to come."""
        self._rows = RowRunner(factors, task_for(factors, wanted), resources)
        shape = choose_tree(factors, wanted, sample, n_rows, regime, resources)
        self._lanes = LaneRunner(shape, factors, wanted, resources) if shape else None
        self.regime = SHARED_TREE if shape else PER_ROW

    def score(self, cases: Cases, scores: Scores, report: Report) -> None:
        (self._lanes or self._rows).score(cases, scores, report)
        self._rows.finish(cases, scores)


def choose_tree(
    factors: Factors,
    wanted: Wanted,
    sample: Cases,
    n_rows: int,
    regime: Regime,
    resources: Resources,
) -> Shape | None:
    """The one tree for all rows, or None if each row is to have its own plan."""
    if isinstance(regime, Effort):
        return shape_of(factors, sample.variables, wanted, regime)
    if regime == SHARED_TREE:
        _insist(shape := shape_of(factors, sample.variables, wanted, THOROUGH), resources)
        return shape
    if regime == PER_ROW:
        return None
    row_time = _row_time(factors, task_for(factors, wanted), sample, resources)
    return _faster_tree(factors, sample.variables, wanted, row_time, n_rows, resources)


def settled_regime(
    factors: Factors, wanted: Wanted, sample: Cases, n_rows: int, resources: Resources
) -> str | Effort:
    """A choice that any process can follow, to treat its share of the rows as the others do."""
    shape = choose_tree(factors, wanted, sample, n_rows, None, resources)
    return shape.effort if shape else PER_ROW


def _row_time(factors: Factors, task: Task, sample: Cases, resources: Resources) -> float:
    n_tried = min(_MAX_SAMPLE_ROWS, 1 + sample.n_rows // _ROWS_PER_SAMPLE)
    rows = range(0, sample.n_rows, -(-sample.n_rows // n_tried))
    codes = [row_codes(sample, row, len(factors.sizes)) for row in rows]
    terms = []
    for each in codes:
        _, plan = best_affordable(factors, task, each, resources)
        next_split(
            factors, plan, resources
        )  # refuses a hopeless table before all its rows are planned
        terms.append(plan.terms)
    return _ROW_PER_MEMBER * len(task.packed.scopes.members) + _ROW_PER_TERM * float(np.mean(terms))


def _faster_tree(
    factors: Factors,
    columns: Ints,
    wanted: Wanted,
    row_time: float,
    n_rows: int,
    resources: Resources,
) -> Shape | None:
    """One tree for all rows, if that is faster. Each estimate is made only while there is hope."""
    shape = shape_of(factors, columns, wanted, FIRST_TRY)
    entries = shape.tree.elimination.total
    spare_time = _MAX_PREPARATION * n_rows * row_time - _SURVEY_PER_ENTRY * entries
    if spare_time < 0 or _LEAST_LIVE_SHARE * entries * _LANE_PER_TERM_IN_CACHE > row_time:
        return None
    n_members = len(factors.packed.scopes.members)
    if _SEARCH_PER_ENTRY * search_work(n_members, entries, THOROUGH) < spare_time:
        shape = shape_of(factors, columns, wanted, THOROUGH)
    if not resources.allows(_least_bytes(shape, resources)) or shape.tree.terms > resources.work:
        return None
    in_cache = shape.thread_bytes <= _CACHE_BYTES
    per_term = _LANE_PER_TERM_IN_CACHE if in_cache else _LANE_PER_TERM_IN_MEMORY
    return shape if per_term * (shape.size.n_terms + shape.size.n_sums) < row_time else None


def _least_bytes(shape: Shape, resources: Resources) -> float:
    """The memory for a circuit on one thread, as far as it can be known within the limit."""
    if not resources.allows(shape.survey_bytes):
        return shape.survey_bytes
    return shape.circuit_bytes + shape.thread_bytes if shape.size.n_varying < MAX_ENTRIES else inf


def _insist(shape: Shape, resources: Resources) -> None:
    if not resources.allows(size := _least_bytes(shape, resources)):
        amount = f"at least {in_bytes(size)}" if size < inf else "more than it can address"
        raise TooLarge(
            f"One tree for all rows needs {amount}, and max_memory allows "
            f"{in_bytes(resources.memory)}. Leave method at its default, which plans for each row."
        )
