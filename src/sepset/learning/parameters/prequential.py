"""Prequential evaluation: an online learner predicts each row of a stream, then learns from it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from sepset.checks import flag, positive, warn_of_no_effect
from sepset.compiling import NONE, Ints
from sepset.context import Context
from sepset.errors import ImpossibleEvidence, InvalidArgument
from sepset.graph.dag import Names
from sepset.inference.explanations import marginal_map
from sepset.inference.variable_index import index_of, target_names
from sepset.learning.parameters.online import OnlineLearner
from sepset.model.evidence import Given
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.matching import coded_rows
from sepset.tables.sources import TableLike
from sepset.tabular import frame_of

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Rewards:
    """The result of `predict_then_learn`: the reward so far, after each row.

    `cumulative` is the learner's, and `true_cumulative` the true network's, if that was given.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> rows = ss.sample(flu, 20, seed=1)
    >>> predict_then_learn(ss.OnlineLearner(flu), rows, "Sinus").cumulative.shape
    (20,)
    """

    cumulative: Ints
    true_cumulative: Ints | None = None

    @property
    def regret(self) -> int | None:
        """How many more rows the learner got wrong than the true network did."""
        if self.true_cumulative is None:
            return None
        return int(self.true_cumulative[-1] - self.cumulative[-1])

    def to_frame(self) -> "pl.DataFrame":
        """Return `row`, counted from 1, with `cumulative` and any `true_cumulative` after it."""
        columns = {"row": np.arange(1, len(self.cumulative) + 1), "cumulative": self.cumulative}
        if self.true_cumulative is not None:
            columns["true_cumulative"] = self.true_cumulative
        return frame_of(dict.fromkeys(columns, int), np.column_stack([*columns.values()]).tolist())

    def __repr__(self) -> str:
        true = self.true_cumulative
        beside = "" if true is None else f", beside {true[-1]:,} for the true network"
        return f"<A reward of {self.cumulative[-1]:,} in {len(self.cumulative):,} rows{beside}>"


def predict_then_learn(
    learner: OnlineLearner,
    rows: Iterable[Given] | TableLike,
    hide: Names | float,
    *,
    reveal: bool = True,
    noise: float = 0.0,
    true_network: Network | None = None,
    unknown: Unknown = "error",
    missing: Missing = (),
    seed: int | None = 0,
    progress: ProgressOption = False,
) -> Rewards:
    """For each row: hide cells, have `learner` predict them, score that, and let it learn the row.

    `hide` names the variables, or is the chance of each cell. The prediction is their most probable
    joint state, with the row's own gaps summed out. It earns 0 if all are right, and otherwise −1.
    `noise` is the chance that a hidden cell is changed to another state first. Without `reveal`,
    the learner never sees the hidden cells.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> learner = ss.OnlineLearner(flu.dag, states={name: ["yes", "no"] for name in flu})
    >>> rows = ss.sample(flu, 300, seed=1)
    >>> predict_then_learn(learner, rows, "Sinus", noise=0.1, true_network=flu).regret < 15
    True
    """
    if not isinstance(learner, OnlineLearner):
        raise InvalidArgument(f"Expected an OnlineLearner, not {type(learner).__name__}.")
    reveal, noise = flag("reveal", reveal), positive("noise", noise, 1, or_zero=True)
    context = Context(progress=progress, seed=seed)
    net, rng = learner.network, context.generator()
    names, codes = sorted(net), coded_rows(net, rows, CellRules(unknown, missing))
    if not codes.size:
        raise InvalidArgument("There are no rows.")
    if isinstance(hide, Real | float):
        is_hidden = rng.random(codes.shape) < positive("The share to hide", hide, below=1)
    else:
        is_hidden = np.isin(names, target_names(net, hide))[:, None]
        if not noise:
            warn_of_no_effect(predict_then_learn, "when nothing is left to chance", seed=seed)
    is_hidden = is_hidden & (codes != NONE)
    if not is_hidden.any():
        raise InvalidArgument("There is nothing to predict: no row has a cell that `hide` picks.")
    sizes = np.array([[len(net[name].states)] for name in names])
    is_changed = is_hidden & (rng.random(codes.shape) < noise)
    shift = rng.integers(1, np.maximum(sizes, 2), codes.shape)
    codes = np.where(is_changed, (codes + shift) % sizes, codes)
    known = [] if true_network is None else [true_network]
    for each in known:
        index_of(each)
    rewards = np.zeros((1 + len(known), codes.shape[1]), np.int64)
    with context.reporting("Predicting") as report:
        for place, (row, hidden) in enumerate(zip(codes.T.tolist(), is_hidden.T, strict=True)):
            cells = {v: net[v].states[s] for v, s in zip(names, row, strict=True) if s != NONE}
            answers = {
                v: cells.pop(v) for v, is_asked in zip(names, hidden, strict=True) if is_asked
            }
            rewards[:, place] = [
                _reward(each, cells, answers) for each in (learner.network, *known)
            ]
            learner.update(cells | answers if reveal else cells)
            report(place + 1, codes.shape[1])
    return Rewards(*rewards.cumsum(axis=1))


def _reward(net: Network, given: dict[str, str], answers: dict[str, str]) -> int:
    with suppress(ImpossibleEvidence):  # then it has no prediction
        guess = marginal_map(net, list(answers), given).assignment if answers else {}
        return -any(
            net[v]._labels.candidates(s) != [guess[net[v].name]] for v, s in answers.items()
        )
    return -1
