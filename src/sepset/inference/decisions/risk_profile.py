"""The distribution of the total utility under a strategy."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.compiling import Floats
from sepset.files import PathLike
from sepset.inference.decisions.joints import CaseJoints
from sepset.inference.decisions.policy import utility_in_words
from sepset.inference.decisions.potentials import ZERO, Axis, Potential, joined, size_of
from sepset.inference.decisions.problem import Problem, free_name
from sepset.model.node import Node
from sepset.model.rows import check_table_size
from sepset.plotting import labelled, new_figure, saved
from sepset.tabular import aligned, frame_of, html_table

if TYPE_CHECKING:
    import polars as pl

_MOST_AT_ONCE = 2**14  # combinations of the utilities' parents
_DIGITS = 14  # totals that differ by rounding alone are one
_CANCELLED = 1e-14  # of a utility: a total that is nearer to 0 after it is 0
_SHOWN = 24


class RiskProfile(dict[float, float]):
    """A dict from each total utility that can come about, in rising order, to its probability.

    >>> import sepset as ss
    >>> ss.solve(ss.example("oil"), policies={"Test": "no"}).risk_profile()
    utility  probability
    -70      0.5
    50       0.3
    200      0.2
    """

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame of `utility` and `probability`."""
        return frame_of({"utility": float, "probability": float}, self.items())

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw each total's probability, and the probability of at most that total."""
        figure = new_figure((8.0, 3.2))
        left, right = figure.subplots(1, 2, sharex=True)
        totals, chances = np.array([*self.items()]).T
        is_allowed = np.isfinite(totals)
        left.vlines(totals[is_allowed], 0, chances[is_allowed], linewidth=3)
        if is_allowed.any():  # the steps rise from the chance of what is forbidden
            edges = np.append(totals[is_allowed][0], totals[is_allowed])
            levels = np.append(chances[~is_allowed].sum(), chances.cumsum()[is_allowed])
            right.step(edges, levels, where="post")
        labelled(left, "total utility", "probability").set_ylim(bottom=0)
        labelled(right, "total utility", "probability of at most that").set_ylim(0, 1.02)
        return saved(figure, path)

    def _cells(self) -> list[list[str]]:
        lines = [[utility_in_words(total), f"{p:.6g}"] for total, p in self.items()]
        if len(lines) > _SHOWN:
            lines[_SHOWN // 2 : -_SHOWN // 2] = [[f"({len(lines) - _SHOWN:,} more)", ""]]
        return [["utility", "probability"], *lines]

    def __repr__(self) -> str:
        return aligned(self._cells())

    def _repr_html_(self) -> str:
        return html_table(self._cells())


def risk_profile(problem: Problem) -> RiskProfile:
    """Return the distribution of the total utility.

    Where the utilities have many parents, helper variables carry their running total.
    """
    net, total = problem.net, ZERO
    earliest_first = sorted(problem.utilities, key=lambda each: each.axes[:1], reverse=True)
    for place, each in enumerate(earliest_first):
        if size_of(joined(total.axes, each.axes)) > _MOST_AT_ONCE and len(total.axes) > 1:
            helper, sums = _as_variable(f"{free_name(problem.net)}total {place}", total)
            latest = Axis(-len(problem.diagram) - place, helper.name, len(sums))
            net, total = net.with_nodes(helper), Potential.of([latest], sums)
        total = _plus(total, each)
    joint = CaseJoints(net, problem.evidence, problem.axes, problem.context).of(total.axes)
    sums, codes = _distinct(total.values)
    chances = np.bincount(codes.ravel(), joint.values.ravel())
    return RiskProfile(zip(sums[chances > 0].tolist(), chances[chances > 0].tolist(), strict=True))


def _plus(total: Potential, utility: Potential) -> Potential:
    both = total + utility
    is_noise = np.abs(both.values) < _CANCELLED * np.abs(utility.over(both.axes))
    return both.mapped(np.where(is_noise, 0.0, both.values))


def _as_variable(name: str, total: Potential) -> tuple[Node, Floats]:
    """Return a node with a state for each different total, and those totals."""
    sums, codes = _distinct(total.values[..., 0])
    check_table_size("the total utility", (*codes.shape, len(sums)))
    states = range(len(sums))
    return Node(name, states, total.names, np.equal.outer(codes, states)), sums


def _distinct(totals: Floats) -> tuple[Floats, np.ndarray]:
    """Return the different totals, and each one's place among them."""
    exact, places = np.unique(totals, return_inverse=True)
    rounded = [float(f"{total:.{_DIGITS}g}") for total in exact.tolist()]
    sums, merged = np.unique(rounded, return_inverse=True)
    return sums, merged[places].reshape(totals.shape)
