"""Choosing a structure by cross-validation, in which those that fall behind drop out early.

It is a race (Maron and Moore, 1993). The held-out rows are predicted as they are, and then once
more with some cells hidden, since a classifier that takes gaps should be good with them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sepset.classify.folds import Fold, enough
from sepset.classify.model import Classifier
from sepset.classify.readings import Readings
from sepset.classify.structures import Structure
from sepset.classify.validation import losses_by_row
from sepset.compiling import NONE, Floats
from sepset.learning.continuous.statistics import straightened
from sepset.learning.prediction.regression_path import Scores
from sepset.tables.chunks import Chunk

_BEHIND = 2.25  # standard errors
_HEAD_START, _ROWS_FOR_IT = 2.0, 150  # the same; beyond so many rows it falls with their root
_SLIGHT = 1e-3  # a loss by which nothing falls behind
_HIDDEN_SHARE, _HIDDEN_WEIGHT = 0.3, 0.5
_WORST_LOG_LOSS = 35.0  # for one row: a chance as small as rounding error

Losses = dict[Structure, Floats]  # for each held-out row so far


def winner(
    readings: Readings, structures: Sequence[Structure], n_folds: int, loss: Floats | None
) -> tuple[Structure, Readings]:
    """Return the one of least held-out loss, and readings that keep the work done for it.

    A logistic regression has a head start, since on few rows one of the others is often lucky.
    """
    dealt = enough(readings.folds(n_folds), readings.first.data, readings.first.target)
    readings, rng = readings.judged_on(dealt), readings.first.context.generator()
    shown: Losses = dict.fromkeys(structures, np.empty(0))
    total, weights = dict(shown), np.empty(0)
    for place, fold in enumerate(dealt):
        heat = _Heat(readings, place, fold, loss)
        weights = np.append(weights, heat.weights)
        for each in total:
            if place or not _is_too_deep(each, shown, weights):
                shown[each] = np.append(shown[each], heat.as_shown(each))
        shown = _in_reach({s: shown[s] for s in total if len(shown[s])}, weights, 1.0)
        if len(shown) == 1:
            return next(iter(shown)), readings
        is_hidden = heat.hidden_cells(rng)
        for each, own in shown.items():
            both = own[len(total[each]) :] + _HIDDEN_WEIGHT * heat.with_gaps(each, is_hidden)
            total[each] = np.append(total[each], both)
        total = _in_reach({s: total[s] for s in shown}, weights, 1 - (place + 1) / len(dealt))
        if len(total) == 1:
            break
    best = _leader(total, weights)
    steady = {each: own for each, own in total.items() if _is_favoured(each)}
    if steady and dealt:
        other = _leader(steady, weights)
        start = _HEAD_START * min(1, _ROWS_FOR_IT / weights.sum()) ** 0.5
        best = best if _is_behind(total[other] - total[best], weights, start) else other
    return best, readings


class _Heat:
    """One fold, in which each structure is fitted once."""

    def __init__(self, readings: Readings, place: int, fold: Fold, loss: Floats | None) -> None:
        self._whole, self._place, self._loss = readings, place, loss
        self._own, self._tests = readings.split(*fold, is_rough=True)
        self._models: dict[Structure, Classifier] = {}
        self.weights = self._tests[0].row_weights

    def as_shown(self, structure: Structure) -> Floats:
        """Return each held-out row's loss. A regression needs no network for it."""
        trainer, rows = self._own.trainer(structure), self._tests[self._own.place(structure)]
        if structure.kind == "logistic":
            found = self._scores(structure).posteriors(straightened(rows), trainer.target)
        else:
            self._models[structure] = trainer.fit(structure)
            found = self._models[structure].posteriors(rows, trainer.context)
        return self._losses(found, rows.codes[trainer.target])

    def hidden_cells(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        rows = self._tests[0]
        return {name: rng.random(rows.n_rows) < _HIDDEN_SHARE for name in rows.schema.nodes}

    def with_gaps(self, structure: Structure, is_hidden: dict[str, np.ndarray]) -> Floats:
        trainer, rows = self._own.trainer(structure), self._tests[self._own.place(structure)]
        model = self._models.pop(structure, None) or trainer.logistic(self._scores(structure))
        found = model.posteriors(_blanked(rows, is_hidden), trainer.context)
        return self._losses(found, rows.codes[trainer.target])

    def _scores(self, structure: Structure) -> Scores:
        """One path serves all folds, unless each cuts its own bins."""
        if self._whole.binning.bins:
            return self._own.trainer(structure).regressions[-1]
        return self._whole.trainer(structure).regressions[self._place]

    def _losses(self, posteriors: Floats, classes: np.ndarray) -> Floats:
        """The Brier score follows the error, and the log loss punishes being too sure."""
        error, log_loss, brier = losses_by_row(posteriors, classes, self._loss)
        both = brier + log_loss.clip(max=_WORST_LOG_LOSS) / 2
        return np.asarray(both if self._loss is None else error / (np.ptp(self._loss) or 1.0))


def _blanked(rows: Chunk, is_hidden: dict[str, np.ndarray]) -> Chunk:
    gaps, d = np.array([is_hidden[name] for name in rows.schema.nodes]), len(rows.codes)
    numbers = None if rows.numbers is None else np.where(gaps[d:], np.nan, rows.numbers)
    return replace(rows, codes=np.where(gaps[:d], np.int32(NONE), rows.codes), numbers=numbers)


def _leader(losses: Losses, weights: Floats) -> Structure:
    """Ties, up to rounding, go to the first."""
    shares = weights / (weights.sum() or 1.0)
    return min(losses, key=lambda each: round(float(losses[each] @ shares), 9))


def _in_reach(losses: Losses, weights: Floats, share_left: float) -> Losses:
    """Return those that may yet win. The less of the race is left, the nearer they must be."""
    best = losses[_leader(losses, weights)]
    return {
        each: own
        for each, own in losses.items()
        if not _is_behind(own - best, weights, _BEHIND * (1 if _is_favoured(each) else share_left))
    }


def _is_favoured(structure: Structure) -> bool:
    return structure.kind == "logistic"


def _is_behind(excess: Floats, weights: Floats, n_errors: float) -> bool:
    mean = np.average(excess, weights=weights)
    variance = np.average((excess - mean) ** 2, weights=weights) / weights.sum()
    return bool(mean > max(n_errors * variance**0.5, _SLIGHT))


def _is_too_deep(structure: Structure, losses: Losses, weights: Floats) -> bool:
    """Whether it is a kdb, and one parent fewer did worse than a single one or none."""
    last = losses.get(structure._replace(k=structure.k - 1))
    if last is None:  # k is 2 at most, or it was asked for
        return False
    simple = (structure._replace(kind=kind, k=0) for kind in ("naive", "tan"))
    return not len(last) or any(_is_behind(last - losses[s], weights, 0) for s in simple)
