"""The joint distributions that an induction needs, for many rows in one pass of the engine."""

from collections.abc import Callable, Mapping

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.inference.continuous.likelihoods import check_exact
from sepset.inference.continuous.model import MixedRows, mixed_model
from sepset.inference.continuous.solver import Solver
from sepset.inference.decisions.joints import Joints, ones_over
from sepset.inference.decisions.potentials import Axes, Potential, shape_of, size_of
from sepset.inference.decisions.problem import Problem, free_name
from sepset.inference.table_scan import TableScan
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.decisions.utility import FORBIDDEN, Utility
from sepset.model.node import Node
from sepset.tables.chunks import Chunk

_NUMBERS_AT_ONCE = 2**21
_FEW_ENTRIES = 16  # of a utility that is left as it is


class _Listed(Joints):
    """Some joint distributions, and those within them. Any other is noted, and taken as uniform."""

    def __init__(self, context: Context, found: Mapping[Axes, Potential]) -> None:
        super().__init__(context)
        self._found |= found
        self.lacking: list[Axes] = []

    def _inferred(self, axes: Axes) -> Potential:
        self.lacking.append(axes)
        return Potential(axes, np.full((*shape_of(axes), 1), 1 / size_of(axes)))


class RowSolver:
    """The engine for the rows of one scan."""

    def __init__(self, problem: Problem, scan: TableScan) -> None:
        self._problem, self._scan, self._model = problem, scan, mixed_model(problem.net)
        self._solvers: dict[tuple[Axes, ...], Solver] = {}
        self.regime = scan.counts.method

    def log_evidence(self, chunk: Chunk) -> Floats:
        return self._solver(()).log_evidence(self._rows(chunk, ()))

    def induced(self, induction: Callable[[Joints], Floats | None], chunk: Chunk) -> Floats | None:
        """Return a line of log-evidence above the induction's. A dry run shows what that needs."""
        context = self._scan.context
        if (trial := induction(dry := _Listed(context, {}))) is None:
            return None
        scopes = tuple(a for a in dry.lacking if not any(set(a) < set(b) for b in dry.lacking))
        solver, rows = self._solver(scopes), self._rows(chunk, scopes)
        joints = range(len(solver.factors.scopes) - len(scopes), len(solver.factors.scopes))
        n_numbers = min(_NUMBERS_AT_ONCE, context.memory / 64)
        step = 1 + int(n_numbers // (1 + sum(map(size_of, scopes))))
        found = np.empty((1 + len(trial), rows.n_rows))
        for first in range(0, rows.n_rows, step):
            some = slice(first, first + step)
            part = found[:, some]
            for batch in solver.conditioned(rows if step >= rows.n_rows else rows.take(some)):
                weighed = batch.weighed(joints=joints, with_cases=False)
                is_impossible = weighed.log_evidence == -np.inf
                weighed.values[:, is_impossible] = 0
                values = induction(_Listed(context, _unstacked(weighed.values, scopes)))
                part[0, batch.places] = weighed.log_evidence
                part[1:, batch.places] = np.where(is_impossible, np.nan, np.asarray(values))
            self._scan.report(min(1, (first + step) / rows.n_rows))
        self.regime = solver.used_regime
        return found

    def _solver(self, scopes: tuple[Axes, ...]) -> Solver:
        if scopes not in self._solvers:
            index, scan = self._model.index, self._scan
            ones = [ones_over(index, axes) for axes in scopes]
            factors = index.factors_under(self._problem.evidence).with_weights(ones)
            context = scan.context.with_memory_share(1 / 2)
            self._solvers[scopes] = Solver(
                self._model, factors, context, scan.regime, scan.table.source.max_rows
            )
        return self._solvers[scopes]

    def _rows(self, chunk: Chunk, scopes: tuple[Axes, ...]) -> MixedRows:
        numbers = np.empty((0, chunk.n_rows)) if chunk.numbers is None else chunk.numbers
        first = self._scan.rows_before + 1
        rows = self._model.rows(
            chunk.names, chunk.codes, numbers, lambda row: f"row {first + chunk.row_number(row)}"
        )
        check_exact(
            self._model,
            rows,
            [*self._problem.evidence.soft, *(a.name for axes in scopes for a in axes)],
        )
        return rows


def _unstacked(values: Floats, scopes: tuple[Axes, ...]) -> dict[Axes, Potential]:
    """Return the joint distributions that lie one under another, in entries × rows."""
    parts = np.split(values, np.cumsum([*map(size_of, scopes)], dtype=int))[:-1]
    return {
        axes: Potential(axes, part.reshape(*shape_of(axes), -1))
        for axes, part in zip(scopes, parts, strict=True)
    }


def with_lotteries(diagram: InfluenceDiagram, risk_tolerance: float | None) -> InfluenceDiagram:
    """Return the diagram with each wide utility as a lottery of the same mean (Cooper, 1988).

    The engine then sums over its parents, and gives a row only the chances of a few prizes. Gains
    and losses are apart, so that neither costs the other its digits.
    """
    wide = [node for node in diagram._utilities.values() if node.table.size > _FEW_ENTRIES]
    if risk_tolerance is not None or not wide:  # to one who minds risk, it is not the same
        return diagram
    mark = free_name(diagram)
    return diagram.with_nodes(*(node for u in wide for node in _lottery(u, f"{mark}{u.name}")))


def _lottery(utility: Utility, name: str) -> tuple[Node, Utility]:
    """Return a variable for the prize that is won, and the utility over that."""
    is_forbidden = utility.table == FORBIDDEN
    values = np.where(is_forbidden, 0, utility.table)
    scale = np.abs(values).max() or 1.0
    chances = {
        scale: values.clip(min=0) / scale,
        -scale: -values.clip(max=0) / scale,
        0.0: 1 - np.abs(values) / scale - is_forbidden,
    }
    if is_forbidden.any():
        chances[FORBIDDEN] = is_forbidden
    table = np.stack([*chances.values()], axis=-1)
    prize = Node(name, range(len(chances)), utility.parents, table)
    return prize, Utility(utility.name, [name], [*chances])
