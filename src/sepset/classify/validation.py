"""Stratified cross-validation of several structures on the same folds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sepset.classify.model import Classifier
from sepset.classify.readings import Readings
from sepset.classify.structures import Structure
from sepset.compiling import Floats
from sepset.context import Context
from sepset.tables.chunks import Chunk


class Measures(NamedTuple):
    """A classifier's mean losses over some rows."""

    error: float  # or, with a loss matrix, the loss
    log_loss: float
    brier: float


def measured(model: Classifier, data: Chunk, loss: Floats | None, context: Context) -> Measures:
    by_row = losses_by_row(model.posteriors(data, context), data.codes[model.target], loss)
    return Measures(*np.average(by_row, axis=1, weights=data.weights).tolist())


def losses_by_row(found: Floats, truth: np.ndarray, loss: Floats | None) -> Floats:
    """Return the fields of `Measures` × rows, from the posteriors and the true classes."""
    found = np.where(np.isnan(found), 1 / found.shape[1], found)
    chosen, right = decided(found, loss), found[np.arange(len(found)), truth]
    with np.errstate(divide="ignore"):
        return np.array([
            chosen != truth if loss is None else loss[truth, chosen],
            -np.log(right),
            np.sum(found**2, axis=1) - 2 * right + 1,
        ])  # fmt: skip


def decided(posteriors: Floats, loss: Floats | None) -> np.ndarray:
    """Each row's class of least expected loss. Ties, up to rounding, go to the first."""
    cost = -posteriors if loss is None else posteriors @ loss / max(np.abs(loss).max(), 1e-300)
    return np.asarray((cost <= cost.min(axis=1, keepdims=True) + 1e-12).argmax(axis=1))


def cross_validated(
    readings: Readings,
    structures: Sequence[Structure],
    n_folds: int,
    loss: Floats | None,
    report: Callable[[float], object] = lambda share: None,
) -> Floats:
    """Folds × structures × the fields of `Measures`. There may be fewer folds than asked for."""
    found, context = [], readings.first.context
    for train, test in readings.folds(n_folds):
        own, tests = readings.split(train, test)
        found.append([measured(own.fit(s), tests[own.place(s)], loss, context) for s in structures])
        report(len(found) / n_folds)
    return np.array(found).reshape(-1, len(structures), len(Measures._fields))
