"""How well one target was predicted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sepset.compiling import NONE, Floats
from sepset.tabular import frame_of
from sepset.validation.figures import Measurement, Sample, area_under_curve, mean_of, root_mean_of
from sepset.validation.guesses import Guesses
from sepset.validation.predictions import TargetPredictions

if TYPE_CHECKING:
    import polars as pl

MEASURES = ("log_loss", "accuracy", "brier", "auc", "rmse", "coverage")

_CALIBRATION_BINS = 10
_TIED = 1e-12


class TargetScores:
    """One target's figures, over the `rows` that show it. One that does not apply is None.

    A target with `states` has `log_loss` (in nats), `accuracy`, `brier`, `auc`, `confusion` and
    `calibration`, as scikit-learn defines them. A number has `log_loss`, `rmse` and the `coverage`
    of its 95% interval. A binned number has them all.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> scores = ss.evaluate(flu, ss.sample(flu, 1000, seed=1), "Sinus")["Sinus"]
    >>> scores.rows, scores.log_loss < scores.log_loss.baseline, scores.confusion.shape
    (1000, True, (2, 2))
    """

    def __init__(
        self, target: str, states: Sequence[str], found: TargetPredictions, sample: Sample
    ) -> None:
        self.target, self.states, self.rows = target, tuple(states), len(sample.places)
        self._found, self._sample = found, sample
        ours, theirs = (self._by_row(guesses) for guesses in (found.model, found.baseline))

        def figure(measure: str) -> Measurement | None:
            if measure not in ours:
                return None
            kept = ~np.isnan(ours[measure])
            of, own = root_mean_of if measure == "rmse" else mean_of, sample.only(kept)
            if measure in ("rmse", "coverage"):  # these are of the number, whatever its bins
                own = replace(own, reading=frozenset())
            return of(ours[measure][kept], own, of(theirs[measure][kept], own))

        self.log_loss, self.accuracy, self.brier = map(figure, MEASURES[:3])
        self.rmse, self.coverage = map(figure, MEASURES[4:])
        self.auc = area_under_curve(self._probabilities, found.states, sample) if states else None

    @property
    def confusion(self) -> Floats | None:
        """The rows' weight by true state × most probable state."""
        if not self.states:
            return None
        counts, is_known = np.zeros((len(self.states),) * 2), self._found.states != NONE
        cells = self._found.states[is_known], _best(self._probabilities)[is_known]
        np.add.at(counts, cells, self._sample.weights[is_known])
        return counts

    @property
    def calibration(self) -> "pl.DataFrame | None":
        """A frame with a row for each `state` and each tenth of probability.

        It has the mean that was `predicted`, the share `observed`, and the `rows`.
        """
        if not self.states:
            return None
        rows, weights = [], self._sample.weights
        edges = np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1]
        for code, (state, own) in enumerate(zip(self.states, self._probabilities, strict=True)):
            tenth, hits = np.searchsorted(edges, own), self._found.states == code
            totals, predicted, observed = (np.bincount(tenth, weights * x) for x in (1, own, hits))
            rows += [
                (state, p / n, o / n, n)
                for n, p, o in zip(totals, predicted, observed, strict=True)
                if n
            ]
        return frame_of({"state": str, "predicted": float, "observed": float, "rows": float}, rows)

    def to_frame(self) -> "pl.DataFrame":
        """Each `row` from 0, its `truth`, and each state's probability or the predicted `mean`."""
        import polars as pl

        found, labels = self._found, np.array([*self.states, None], object)
        truth = labels[found.states].tolist() if self.states else found.numbers
        columns = {"row": found.places, "truth": truth}
        columns |= {
            f"{self.target}={s}": p
            for s, p in zip(self.states, found.model.probabilities, strict=True)
        }
        return pl.DataFrame(columns | ({} if self.rmse is None else {"mean": found.model.means}))

    @property
    def _figures(self) -> dict[str, Measurement]:
        return {name: figure for name in MEASURES if (figure := getattr(self, name)) is not None}

    @property
    def _probabilities(self) -> Floats:
        """Where the other cells cannot occur, there is no prediction but the baseline's."""
        model, baseline = self._found.model.probabilities, self._found.baseline.probabilities
        return np.where(np.isnan(model), baseline, model)

    def _by_row(self, guesses: Guesses) -> dict[str, Floats]:
        truth, numbers, baseline = self._found.states, self._found.numbers, self._found.baseline
        is_open = np.isnan(guesses.log_loss)
        guesses = Guesses(
            *(np.where(is_open, *pair) for pair in zip(baseline, guesses, strict=True))
        )
        # A label that training never saw has no probability, and is counted in a warning instead.
        found = {
            "log_loss": np.where((truth == NONE) & bool(self.states), np.nan, guesses.log_loss)
        }
        if self.states:
            is_true = np.equal.outer(np.arange(len(self.states)), truth)
            squares = ((guesses.probabilities - is_true) ** 2).sum(axis=0) + (truth == NONE)
            found["accuracy"] = 1.0 * (_best(guesses.probabilities) == truth)
            found["brier"] = squares / 2 if len(self.states) == 2 else squares
        if not np.isnan(numbers).all():
            found["rmse"] = (guesses.means - numbers) ** 2
            found["coverage"] = np.where(np.isnan(numbers), np.nan, guesses.is_covered)
        return found

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {figure._shown()}" for name, figure in self._figures.items())
        return f"<TargetScores of {self.target!r} in {self.rows:,} rows: {figures}>"


def _best(probabilities: Floats) -> np.ndarray:
    """The first state wins a tie."""
    return np.asarray((probabilities >= probabilities.max(axis=0) - _TIED).argmax(axis=0))
