"""Expected counts, for LANES rows at a time.

Here the tables are varying leaves too, so each entry has a derivative. An entry times its
derivative is the posterior probability of that combination of a variable and its parents.
"""

from math import inf

from sepset.compiling import Floats, Ints, from_python, in_place
from sepset.compiling.vectors import LANES, load, only_where, plus, spread, store, times
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.kernel import (
    Binding,
    Scratch,
    enter_evidence,
    go_backward,
    go_forward,
    log_evidence_in,
)
from sepset.engine.sheets import Cases


@from_python
@in_place
def tally_lanes(
    circuit: Circuit,
    binding: Binding,
    cases: Cases,
    rows: Ints,
    weights: Floats,
    scratch: Scratch,
    log_evidence: Floats,
    tallies: Floats,
) -> None:
    """Add to `tallies`, which is `[live table entry, lane]`. A row that needs logs gets NaN."""
    memory, spare = scratch.memory, scratch.spare
    for first in range(rows[0], rows[1], LANES):
        if scratch.stop[0]:
            return
        count = LANES if first + LANES <= rows[1] else rows[1] - first
        enter_evidence(circuit, binding, cases, first, count, scratch, 1.0, 0.0)
        go_forward(circuit, binding.constants, scratch)
        go_backward(circuit, binding.constants, scratch)
        total = spread(0.0)
        for at in range(0, len(tallies), LANES):
            total = plus(total, load(memory, circuit.shift + at))
        store(spare, LANES, total)
        store(spare, 0, spread(0.0))
        for lane in range(count):
            log_evidence[first + lane] = log_evidence_in(circuit, scratch, lane)
            spare[lane] = weights[first + lane] if log_evidence[first + lane] > -inf else 0.0
        weight = load(spare, 0)
        for at in range(0, len(tallies), LANES):
            posterior = only_where(
                times(load(memory, at), load(memory, circuit.shift + at)), weight
            )
            store(tallies, at, plus(load(tallies, at), times(posterior, weight)))
