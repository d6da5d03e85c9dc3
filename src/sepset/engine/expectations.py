"""Expected counts of every table entry over many rows, again and again as the numbers change."""

from math import inf

import numpy as np

from sepset.compiling import Floats
from sepset.engine.batch import Regime, choose_tree, settled_regime
from sepset.engine.factors import Factors, Wanted, wanting
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.runner import LaneRunner, Shape
from sepset.engine.rows.runner import RowRunner, task_for
from sepset.engine.sheets import Cases, Scores
from sepset.resources import Resources

_PASSES_EXPECTED = 20
_MAX_SLOTS = 2**21  # for the rows that are planned one by one, at a time


class Expectations:
    """The regime is chosen once, for `factors` and `n_rows` rows like `sample`."""

    def __init__(
        self,
        factors: Factors,
        sample: Cases,
        n_rows: int,
        resources: Resources,
        regime: Regime = None,
    ) -> None:
        wanted, self._resources = _all_tables(factors), resources
        self._regime = regime or settled_regime(
            factors, wanted, sample, _PASSES_EXPECTED * n_rows, resources
        )
        self._built: tuple[Shape, Circuit] | None = None

    def __getstate__(self) -> dict[str, object]:
        """Another process builds the circuit for itself."""
        return {**self.__dict__, "_built": None}

    def __call__(self, factors: Factors, cases: Cases, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's ln P, and the counts, laid out as `factors.packed.values`."""
        wanted = _all_tables(factors)
        log_evidence, counts = np.full(cases.n_rows, np.nan), np.zeros(wanted.n_slots)
        if shape := choose_tree(
            factors, wanted, cases, cases.n_rows, self._regime, self._resources
        ):
            if not self._built or self._built[0] != shape:  # the zeros have moved
                self._built = shape, shape.circuit
            runner = LaneRunner(shape, factors, wanted, self._resources, self._built[1])
            runner.tally(cases, weights, log_evidence, counts)
        if len(left := np.flatnonzero(np.isnan(log_evidence))):
            by_row = RowRunner(factors, task_for(factors, wanted), self._resources)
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


def _all_tables(factors: Factors) -> Wanted:
    return wanting(factors, joints=range(len(factors.scopes)))
