"""The loop over rows: plan each, and run its plan if it fits."""

from math import inf, nan

from sepset.compiling import NONE, Floats, Ints, from_python, kernel, new_floats, new_ints
from sepset.engine.rows.product import Workspace
from sepset.engine.rows.propagation import Tape, propagate
from sepset.engine.rows.row_plan import Task, plan_row
from sepset.engine.sampling.dice import roll
from sepset.engine.sheets import Cases, Scores


@from_python
@kernel
def score_rows(
    task: Task,
    cases: Cases,
    rows: Ints,
    space: Workspace,
    tape: Tape,
    scores: Scores,
    lacking: Floats,
) -> None:
    """Score `rows`. One that needs more memory is skipped, and `lacking` says how much it needs."""
    codes = new_ints(len(task.packed.sizes), NONE)
    out = new_floats(task.wanted.n_slots, 0.0)
    for row in rows:
        if space.stop[0]:
            return
        for column in range(len(cases.variables)):
            codes[cases.variables[column]] = cases.codes[column * cases.n_rows + row]
        plan = plan_row(task, codes)
        too_long = plan.needed > 0 and plan.terms > task.max_terms
        if too_long or plan.needed > len(space.memory):
            lacking[row] = inf if too_long else plan.needed
            continue
        key = roll(task.wanted.key, row * task.wanted.draws)
        log_evidence = propagate(task, plan, space, tape, key, out) if plan.needed else -inf
        scores.log_evidence[row], lacking[row] = log_evidence, 0.0
        for slot in range(len(out)):
            scores.slots[slot * scores.stride + row] = out[slot] if log_evidence > -inf else nan
