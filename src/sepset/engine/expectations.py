"""Expected counts of every table entry over many rows, again and again as the numbers change."""

from math import inf

import numpy as np

from sepset.compiling import Floats
from sepset.engine.batch import choose_tree
from sepset.engine.factors import Factors, wanting
from sepset.engine.lanes.runner import LaneRunner, shape_of
from sepset.engine.rows.runner import RowRunner, task_for
from sepset.engine.sheets import Cases, Scores
from sepset.resources import Resources

_PASSES_EXPECTED = 20
_MAX_SLOTS = 2**21  # for the rows that are planned one by one, at a time


class Expectations:
    """The regime is chosen once, for `factors` and rows like `sample`."""

    def __init__(
        self, factors: Factors, sample: Cases, regime: str | None, resources: Resources
    ) -> None:
        self._wanted = wanting(factors, joints=range(len(factors.scopes)))
        self._resources, n_rows = resources, _PASSES_EXPECTED * sample.n_rows
        self._shape = choose_tree(factors, self._wanted, sample, n_rows, regime, resources)
        self._circuit = self._shape.circuit if self._shape else None

    def __call__(self, factors: Factors, cases: Cases, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's ln P, and the counts, laid out as `factors.packed.values`."""
        log_evidence, counts = np.full(cases.n_rows, np.nan), np.zeros(self._wanted.n_slots)
        if self._shape:
            shape = shape_of(factors, cases.variables, self._wanted, self._shape.effort)
            if shape != self._shape:  # the zeros have moved
                self._shape, self._circuit = shape, shape.circuit
            runner = LaneRunner(shape, factors, self._wanted, self._resources, self._circuit)
            runner.tally(cases, weights, log_evidence, counts)
        if len(left := np.flatnonzero(np.isnan(log_evidence))):
            by_row = RowRunner(factors, task_for(factors, self._wanted), self._resources)
            codes = cases.codes.reshape(-1, cases.n_rows)
            for rows in np.array_split(
                left, min(len(left), 1 + len(left) * len(counts) // _MAX_SLOTS)
            ):
                slots, n = np.empty((len(counts), len(rows))), len(rows)
                scores = Scores(np.empty(n), slots.reshape(-1), n)
                part = Cases(cases.variables, codes.take(rows, axis=1).reshape(-1), n)
                by_row.score(part, scores, lambda done: None)
                slots[:, scores.log_evidence == -inf] = 0
                log_evidence[rows] = scores.log_evidence
                counts += np.einsum("sr,r->s", slots, weights[rows])
        return log_evidence, counts
