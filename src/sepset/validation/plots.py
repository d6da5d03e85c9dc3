"""The plots of a validation: two for each target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sepset.errors import InvalidArgument
from sepset.files import PathLike
from sepset.plotting import labelled, new_figure, saved
from sepset.validation.target_scores import TargetScores

_MOST_STATES, _MOST_POINTS = 8, 2000


def plot_validation(targets: Sequence[TargetScores], path: PathLike | None) -> Any:
    if not targets:
        raise InvalidArgument("There is nothing to plot without targets. Name some.")
    figure = new_figure((9.0, 3.6 * len(targets)))
    for scores, (left, right) in zip(
        targets, figure.subplots(len(targets), 2, squeeze=False), strict=True
    ):
        (_states if scores.rmse is None else _numbers)(scores, left, right)
        left.set_title(scores.target, loc="left", parse_math=False)
    return saved(figure, path)


def _states(scores: TargetScores, left: Any, right: Any) -> None:
    calibration, truth, weights = scores.calibration, scores._found.states, scores._sample.weights
    assert calibration is not None
    totals = np.bincount(truth + 1, weights, 1 + len(scores.states))[1:]
    commonest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    for state in commonest[-1:] if len(scores.states) == 2 else commonest[:_MOST_STATES]:
        own = calibration.filter(state=scores.states[state])
        errors = (own["predicted"] * (1 - own["predicted"]) / own["rows"]).sqrt()
        left.errorbar(own["predicted"], own["observed"], errors, fmt="o-", markersize=4)
        ranks = np.unique(-scores._probabilities[state], return_inverse=True)[1]
        sums = (
            np.append(0, np.bincount(ranks, weights * side).cumsum())
            for side in (truth != state, truth == state)
        )
        right.plot(*(each / (each[-1] or 1) for each in sums), label=" " + scores.states[state])
    for axes in (left, right):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    labelled(left, "predicted probability", "share observed")
    labelled(right, "false positive rate", "true positive rate")
    for text in right.legend(frameon=False, loc="lower right").get_texts():
        text.set_parse_math(False)


def _numbers(scores: TargetScores, left: Any, right: Any) -> None:
    is_shown = np.isfinite(scores._found.numbers + scores._found.model.means)
    truth, means = scores._found.numbers[is_shown], scores._found.model.means[is_shown]
    step = 1 + len(truth) // _MOST_POINTS
    left.plot(means[::step], truth[::step], ".", alpha=0.4, markersize=4)
    left.axline((float(means.mean()),) * 2, slope=1, linestyle=":", color="grey")
    right.hist(truth - means, bins=30, weights=scores._sample.weights[is_shown])
    labelled(left, "predicted mean", "truth")
    labelled(right, "truth − predicted mean", "rows")
