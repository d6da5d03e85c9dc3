"""A validation's figures, and the paired differences between two."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.compiling import Ints
from sepset.errors import InvalidArgument, counted
from sepset.files import PathLike
from sepset.inference.distribution import ByVariable
from sepset.tabular import aligned, frame_of, html_table
from sepset.validation.figures import Measurement
from sepset.validation.target_scores import TargetScores

if TYPE_CHECKING:
    import polars as pl

_Line = tuple[str | None, str, Measurement]  # a target, a measure, and its figure


class _Figures(ABC):
    """What prints as a line for each figure."""

    _HEADINGS: tuple[str, ...]

    @abstractmethod
    def _lines(self) -> list[_Line]: ...

    @abstractmethod
    def _caption(self) -> str: ...

    def _cells(self) -> list[list[str]]:
        lines = [
            [
                target or "",
                measure.replace("_", " "),
                *(f._shown() for f in (figure, figure.baseline) if f is not None),
            ]
            for target, measure, figure in self._lines()
        ]
        return [["target", "measure", *self._HEADINGS], *lines]

    def __repr__(self) -> str:
        return f"{self._caption()}\n{aligned(self._cells())}"

    def _repr_html_(self) -> str:
        return html_table(self._cells(), self._caption())


class Validation(_Figures, Mapping[str, TargetScores]):
    """How well a model did on some `rows`: a mapping from each target to its scores.

    `log_likelihood` is the mean for a row. After cross-validation, `folds` has each row's fold. One
    validation minus another, on the same rows and folds, gives their paired differences.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> found = ss.evaluate(flu, ss.sample(flu, 1000, seed=1), "Flu")
    >>> list(found), found.log_likelihood > found.log_likelihood.baseline
    (['Flu'], True)
    """

    _HEADINGS = ("model", "baseline")

    def __init__(
        self,
        log_likelihood: Measurement,
        targets: Mapping[str, TargetScores],
        folds: Ints | None = None,
    ) -> None:
        self.log_likelihood, self._targets, self.folds = log_likelihood, ByVariable(targets), folds
        self.rows = len(log_likelihood._sample.places)

    def __getitem__(self, name: str) -> TargetScores:
        return self._targets[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._targets)

    def __len__(self) -> int:
        return len(self._targets)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return self is other

    def __sub__(self, other: "Validation") -> "ValidationDifference":
        if not isinstance(other, Validation):
            return NotImplemented
        if not np.array_equal(np.asarray(self.folds), np.asarray(other.folds)):
            raise InvalidArgument(
                "These validations have other folds. Give both the same folds and seed."
            )
        theirs = {(target, measure): figure for target, measure, figure in other._lines()}
        pairs = [(t, m, f, theirs[t, m]) for t, m, f in self._lines() if (t, m) in theirs]
        for target, _, ours, their in pairs:
            if not all(
                np.array_equal(*(getattr(f._sample, x) for f in (ours, their)))
                for x in ("places", "weights")
            ):
                raise InvalidArgument(
                    f"These validations measured {target or 'the likelihood'} on other rows."
                )
        return ValidationDifference([(t, m, ours._minus(their)) for t, m, ours, their in pairs])

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame of `target`, `measure`, `value`, `standard_error` and `baseline`."""
        rows = (
            (t, m, float(f), f.standard_error, float(f.baseline or 0)) for t, m, f in self._lines()
        )
        numbers = dict.fromkeys(("value", "standard_error", "baseline"), float)
        return frame_of({"target": str, "measure": str, **numbers}, rows)

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw each target's calibration and ROC curves, or its predictions against the truth."""
        from sepset.validation.plots import plot_validation

        return plot_validation(list(self.values()), path)

    def _lines(self) -> list[_Line]:
        own = [(t, m, f) for t, scores in self.items() for m, f in scores._figures.items()]
        return [(None, "log_likelihood", self.log_likelihood), *own]

    def _caption(self) -> str:
        folds = "" if self.folds is None else f", out of {self.folds.max() + 1} folds"
        return f"{counted(self.rows, 'row')}{folds}; ± one standard error"


class ValidationDifference(_Figures):
    """One validation's figures minus another's, with standard errors from their paired rows.

    It has `log_likelihood`, and for each target an object with that target's measures.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> cases = ss.sample(flu, 1000, seed=1)
    >>> plainer = flu.without_arc("Sinus", "Nose")
    >>> gain = ss.evaluate(flu, cases, "Nose") - ss.evaluate(plainer, cases, "Nose")
    >>> gain["Nose"].log_loss < -3 * gain["Nose"].log_loss.standard_error
    True
    """

    _HEADINGS = ("difference",)

    def __init__(self, lines: list[_Line]) -> None:
        self._listed, self.log_likelihood = lines, lines[0][2]

    def __getitem__(self, name: str) -> Any:
        own = ByVariable({target: target for target, _, _ in self._listed if target})[name]
        return SimpleNamespace(
            **{measure: f for target, measure, f in self._listed if target == own}
        )

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame of `target`, `measure`, `difference` and `standard_error`."""
        rows = (
            (target, measure, float(f), f.standard_error) for target, measure, f in self._listed
        )
        return frame_of(
            {"target": str, "measure": str, "difference": float, "standard_error": float}, rows
        )

    def _lines(self) -> list[_Line]:
        return self._listed

    def _caption(self) -> str:
        return "The first minus the second; ± one standard error"
