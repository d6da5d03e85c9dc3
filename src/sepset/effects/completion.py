"""Filling gaps by fractional imputation (Kim, 2011).

A row with gaps becomes several complete ones that share its weight: every completion if they are
few, or else draws from its posterior. EM then moves only the shares, so a bootstrap can repeat it
quickly and without fresh noise. The joint distribution is a product of local models, so the curves
and interactions that the estimate allows for also shape the fillings.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from sepset.compiling import Codes, Floats, Ints
from sepset.effects.cases import Cases, Values
from sepset.effects.local_models import LocalModel, LocalModels
from sepset.errors import counted, warn
from sepset.inference.random_cells import chosen_states
from sepset.learning.parameters.em import Limits

Families = Mapping[str, tuple[str, ...]]  # each variable's parents, these first

_FEWEST_DRAWS, _MOST_DRAWS = 4, 16  # for each case
_USUAL_DRAWS, _ALL_DRAWS = 20_000, 400_000  # for the table
_FIRST_SWEEPS, _SWEEPS, _SWEEPS_THAT_CHOOSE = 5, 16, (8,)
_WEIGHT_OF_A_GUESS = 1e-3
_TRIALS, _MEMORIES = 5, (0.0, 0.95)  # of a number, and how much of it each kind of trial keeps
_ENOUGH_OF_THE_GAIN = 1e-3  # in a resample: the last iteration's share of all


def families_with_gaps(
    families: Families, gappy: Collection[str], wanted: Collection[str]
) -> Families:
    """Return the families that bear on the wanted variables' gaps, be it through other gaps."""
    found: dict[str, tuple[str, ...]] = {}
    reached = set(wanted).intersection(gappy)
    while new := {v: p for v, p in families.items() if v not in found and reached & {v, *p}}:
        found |= new
        reached.update(
            name for v, parents in new.items() for name in (v, *parents) if name in gappy
        )
    return {v: parents for v, parents in families.items() if v in found}


class Completion:
    """The complete `cases`, whose weights are those under the fitted joint distribution."""

    def __init__(
        self,
        shown: Cases,
        families: Families,
        models_in: Callable[[Cases], LocalModels],
        limits: Limits,
        rng: np.random.Generator,
    ) -> None:
        self.cases, self._limits = shown, limits
        self._joint: list[LocalModel] = []
        if not families:
            return
        counts, is_drawn = _numbers_of_completions(shown)
        self._owners, self._firsts = np.arange(len(shown)).repeat(counts), counts.cumsum() - counts
        copies, drawn = shown.take(self._owners), np.flatnonzero(is_drawn[self._owners])
        gaps = {name: drawn[copies.gaps(name)[drawn]] for name in families}
        _fill(copies, shown, np.arange(len(copies)) - self._firsts[self._owners], gaps, rng)
        self._shares, self._proposals = 1.0 / counts[self._owners], np.zeros(len(copies))
        for head, parents in families.items():  # at first by the rows that show each family
            is_whole = shown.shows((head, *parents))[self._owners]
            weights = copies.weights * self._shares * np.where(is_whole, 1, _WEIGHT_OF_A_GUESS)
            self._joint.append(models_in(replace(copies, weights=weights)).of(head, parents))
        for sweep in range(_SWEEPS if len(drawn) else 1):
            for _ in range(1 if sweep else _FIRST_SWEEPS):
                for name in (name for name, rows in gaps.items() if len(rows)):
                    _redraw(name, gaps[name], copies, self._joint, rng)
            logs = self._log_joint(copies.columns)
            self._shares = self._expected(np.where(is_drawn[self._owners], 0.0, logs))[0]
            models = models_in(replace(copies, weights=copies.weights * self._shares))
            self._joint = [
                models.of(*model.form[:2])
                if sweep in _SWEEPS_THAT_CHOOSE
                else models.made(model.form)
                for model in self._joint
            ]
        self._proposals[drawn] = logs[drawn]
        self._shares, self._logs = self._expected(self._log_joint() - self._proposals)
        self._shares, self._logs, converged = self._em(shown.weights, 0.0)
        if not converged:
            warn(
                f"EM has not converged after {counted(limits.max_iterations, 'iteration')}. Give a "
                "higher "
                "max_iterations, or a looser tolerance."
            )
        self.cases = replace(copies, weights=copies.weights * self._shares)

    def weights(self, row_weights: Floats) -> Floats:
        """Return the complete cases' weights, had the table's rows these."""
        if not self._joint:
            return row_weights
        return np.asarray(row_weights[self._owners] * self._em(row_weights, _ENOUGH_OF_THE_GAIN)[0])

    def _em(self, weights: Floats, enough: float) -> tuple[Floats, Floats, bool]:
        (tolerance, most), shares, logs, gained = self._limits, self._shares, self._logs, 0.0
        for _ in range(most):
            for model in self._joint:
                model.fit(weights[self._owners] * shares)
            before, (shares, logs) = logs, self._expected(self._log_joint() - self._proposals)
            gained += (gain := abs(float(weights @ (logs - before))))
            if gain <= max(tolerance * weights.sum(), enough * gained):
                return shares, logs, True
        return shares, logs, False

    def _log_joint(self, values: Values | None = None) -> Floats:
        return np.asarray(
            np.sum([model.log_density(values).clip(-1e4) for model in self._joint], axis=0)
        )

    def _expected(self, logs: Floats) -> tuple[Floats, Floats]:
        """Return each completion's share, and each row's log-likelihood but for a constant."""
        peaks = np.maximum.reduceat(logs, self._firsts)
        odds = np.exp(logs - peaks[self._owners])
        totals = np.add.reduceat(odds, self._firsts)
        return odds / totals[self._owners], peaks + np.log(totals)


def _numbers_of_completions(shown: Cases) -> tuple[Ints, np.ndarray]:
    """Return each row's, and whether they are drawn. A row that counts for many cases gets more."""
    possible = np.ones(len(shown))
    for name in shown.columns:
        with np.errstate(over="ignore"):
            possible[shown.gaps(name)] *= shown.sizes[name] or np.inf
    cases = np.ceil(shown.weights) * (possible > 1)
    each = np.clip(_USUAL_DRAWS / max(cases.sum(), 1), _FEWEST_DRAWS, _MOST_DRAWS)
    draws = np.ceil(cases * min(each, _ALL_DRAWS / max(cases.sum(), 1))).clip(_FEWEST_DRAWS)
    is_drawn = possible > 2 * draws
    return np.where(is_drawn, draws, possible).astype(np.int64), is_drawn


def _fill(
    copies: Cases, shown: Cases, numbers: Ints, drawn: Mapping[str, Ints], rng: np.random.Generator
) -> None:
    """Give each copy the completion of its number or, where it is drawn, other rows' cells."""
    for name, rows in drawn.items():
        column, known = copies.columns[name], shown.showing([name])
        column[rows] = rng.choice(
            known.columns[name], len(rows), p=known.weights / known.weights.sum()
        )
        if len(listed := np.flatnonzero(copies.gaps(name))):
            numbers[listed], column[listed] = np.divmod(numbers[listed], copies.sizes[name])


def _redraw(
    name: str, rows: Ints, copies: Cases, joint: list[LocalModel], rng: np.random.Generator
) -> None:
    """Take a Gibbs step. A number's children choose it or one of some trials (Tjelmeland, 2004)."""
    [own] = [model for model in joint if model.form.head == name]
    children = [model for model in joint if name in model.form.parents]
    members = {v for model in (own, *children) for v in (model.form.head, *model.form.parents)}
    values, column = {v: copies.columns[v][None, rows] for v in members}, copies.columns[name]

    def log_density(models: list[LocalModel], trials: np.ndarray) -> Floats:
        logs = (model.log_density(values | {name: trials}).clip(-1e4) for model in models)
        return sum(logs, np.zeros((len(trials), len(rows))))

    def chosen(logs: Floats) -> Codes:
        return chosen_states(np.exp(logs - logs.max(axis=0)), rng.random(len(rows)))

    if size := copies.sizes[name]:
        column[rows] = chosen(log_density([own, *children], np.arange(size)[:, None]))
        return
    mean, sd = own.predictions(values)[0, 0], own.sd(values)[0]
    for memory in _MEMORIES:  # the number and its trials lie alike about one random centre
        noise = np.sqrt(1 - memory**2) * rng.standard_normal((1 + _TRIALS, len(rows)))
        centre = memory * (column[rows] - mean) / sd + noise[0]
        trials = np.vstack([column[rows], mean + sd * (memory * centre + noise[1:])])
        column[rows] = trials[chosen(log_density(children, trials)), np.arange(len(rows))]
