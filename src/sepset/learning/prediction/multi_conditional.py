"""The tables around discrete targets, fitted to predict them.

The objective is Σ ln P(target | the rest of its row), plus a share of the joint
log-likelihood, less a ridge penalty: multi-conditional learning (McCallum et al., 2006). The first
term alone is logistic regression in a network's parameters. The second keeps those parameters a
model of the other columns. The penalties follow from the rows, by MacKay's (1992) updates, and
the share is the one that promises the least loss on new rows.

A discrete child's table is the softmax of its effects. A Gaussian child keeps its regressions, and
each target's state shifts their means.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from sepset.compiling import Floats, Ints
from sepset.learning.prediction.anova import OF_A_NUMBER, Contrasts, Design, Effect, Kind
from sepset.learning.prediction.conditional import Conditional, Local
from sepset.tables.chunks import Chunk

_JOINT_SHARES = (1.0, 0.3, 0.1)
_FIRST_VARIANCES = np.array([25.0, 0.7, 0.2, 0.1])  # by kind
_ROWS_FOR_AN_ADDED_ARC = 10  # with fewer, their first variance is less in proportion
_TRUST_IN_FIRST = 4.0  # as so many coefficients
_ROUNDS, _ITERATIONS = 2, 15
_LEAST_WORTH, _LEAST_WORTH_A_ROW = 0.05, 5e-4  # nats, for an added arc to stay


class Tuning(NamedTuple):
    """By family, its table or its shifts; and the added arcs that turned out to do nothing."""

    tables: list[Floats]
    idle: set[tuple[int, int]]
    joint_share: float


class _Fit(NamedTuple):
    """Some coefficients, their prior variances by kind, and the joint likelihood's weight."""

    coefficients: Floats
    variances: Floats
    share: float


def tuned(
    families: Sequence[Local],
    contrasts: Sequence[Contrasts],
    cases: Mapping[int, Chunk],
    fixed: Collection[int],
) -> Tuning:
    """Fit the families around some discrete targets by multi-conditional learning.

    `cases` are straightened complete rows for each target. Discrete families come first. The
    `fixed` children get no shift.
    """
    design = Design([_effects(family, contrasts, set(cases)) for family in families])
    objective = _Objective(design, families, cases)
    is_open = np.array([not (each.arc and each.arc[1] in fixed) for each in design.effects])
    is_free = is_open[design.owners]
    first = _first_variances(design.effects, sum(r.total_weight for r in cases.values()))
    fit = _Fit(np.zeros(len(is_free)), first, _JOINT_SHARES[0])
    fits = []
    for share in _JOINT_SHARES:
        fit = fit._replace(share=share)
        for _ in range(_ROUNDS):
            fit = objective.minimum(fit, is_free)
            known = objective.information(fit) * is_free
            fit = fit._replace(variances=_evident_variances(design.kinds, fit, known, first))
        fits.append(fit)
    fit = min(fits, key=objective.expected_loss)
    gains = objective.information(fit) * fit.coefficients**2 / 2
    least = max(_LEAST_WORTH, _LEAST_WORTH_A_ROW * objective.n_rows * objective.impurity)
    is_idle = is_open & (np.bincount(design.owners, gains, len(is_open)) < least)
    is_idle &= [effect.kind == Kind.ADDED for effect in design.effects]
    is_free &= ~is_idle[design.owners]
    found = objective.minimum(fit._replace(coefficients=fit.coefficients * is_free), is_free)[0]
    values = objective.values(found)
    values[: objective.n_logs] = np.exp(values[: objective.n_logs])
    parts = zip(families, np.split(values, design.starts[1:-1]), strict=True)
    arcs = (effect.arc for effect, idle in zip(design.effects, is_idle, strict=True) if idle)
    return Tuning(
        [own.reshape(f.counts.shape) for f, own in parts], {a for a in arcs if a}, fit.share
    )


def _effects(family: Local, contrasts: Sequence[Contrasts], targets: set[int]) -> list[Effect]:
    child, axes, found, counts, regression = family
    last = {counts.ndim - 1: OF_A_NUMBER if regression else contrasts[child]}
    parents = list(enumerate(axes[: counts.ndim - 1]))
    tuned = [(axis, v) for axis, v in parents if v in targets or child in targets]
    base = [axis for axis, v in parents if (axis, v) not in tuned]
    effects = [] if regression else [Effect.of(Kind.BASE, counts, base, last)]
    context = [axis for axis, v in parents if v in found]
    for axis, v in tuned:
        kind, both = Kind.FOUND if v in found else Kind.ADDED, {axis: contrasts[v]} | last
        effects.append(Effect.of(kind, counts, [], both, (v, child)))
        if v in found and len(context) > 1 and child not in targets:
            others = [each for each in context if each != axis]
            effects.append(Effect.of(Kind.INTERACTION, counts, others, both))
    if child in targets and len(context) > 1:
        effects.append(Effect.of(Kind.INTERACTION, counts, context, last))
    return effects


def _first_variances(effects: Sequence[Effect], rows: float) -> Floats:
    """Few rows cannot correct a variance, and many arcs' chance effects would then add up."""
    n_added, first = sum(each.kind == Kind.ADDED for each in effects), _FIRST_VARIANCES.copy()
    if rows < _ROWS_FOR_AN_ADDED_ARC * n_added:
        first[Kind.ADDED] *= rows / (_ROWS_FOR_AN_ADDED_ARC * n_added)
    return first


def _evident_variances(kinds: Ints, fit: _Fit, known: Floats, first: Floats) -> Floats:
    """Each kind's sum of squares, over the number of its coefficients that the rows determine."""
    found, variances, _ = fit
    determined = np.bincount(kinds, known / (known + 1 / variances[kinds]), len(Kind))
    squares = np.bincount(kinds, found**2, len(Kind))
    updated = (squares + _TRUST_IN_FIRST * first) / (determined + _TRUST_IN_FIRST)
    return np.where(np.arange(len(Kind)) == Kind.BASE, variances, updated)


class _Objective:
    """The loss and its slopes by coefficient. `values` are log-probabilities, and then shifts."""

    def __init__(self, design: Design, families: Sequence[Local], cases: Mapping[int, Chunk]):
        self._design = design
        self._counts = np.concatenate([family.counts for family in families], axis=None)
        self.n_rows = self._counts.sum() / len(families)
        tables = [family.counts for family in families if not family.regression]
        self._widths = np.concatenate([np.full(t[..., 0].size, t.shape[-1]) for t in tables])
        self._firsts, self.n_logs = self._widths.cumsum() - self._widths, int(self._widths.sum())
        self._conditionals = [
            Conditional(target, rows, families, design.starts) for target, rows in cases.items()
        ]
        self.impurity = min(each.impurity for each in self._conditionals)

    def values(self, coefficients: Floats) -> Floats:
        values = self._design.entries(coefficients)
        logs = values[: self.n_logs]
        logs -= np.maximum.reduceat(logs, self._firsts).repeat(self._widths)
        logs -= np.log(np.add.reduceat(np.exp(logs), self._firsts)).repeat(self._widths)
        return values

    def information(self, fit: _Fit) -> Floats:
        """Return about the likelihoods' curvature, by coefficient."""
        return self._conditional_information(fit) + fit.share * self._design.information

    def expected_loss(self, fit: _Fit) -> float:
        """Estimate the targets' loss on as many new rows, by Takeuchi's (1976) criterion."""
        values, own = self.values(fit.coefficients), self._conditional_information(fit)
        curvature = self.information(fit) + 1 / fit.variances[self._design.kinds]
        optimism = (1 + fit.share) * np.sum(own / curvature)
        return float(optimism - sum(each(values)[0] for each in self._conditionals))

    def minimum(self, start: _Fit, is_free: np.ndarray) -> _Fit:
        precisions = 1 / start.variances[self._design.kinds]
        scales = is_free / np.sqrt(self.information(start) + precisions)

        def loss(steps: Floats) -> tuple[float, Floats]:
            found = start.coefficients + scales * steps
            value, slopes = self._likelihood(found, start.share)
            return precisions @ found**2 / 2 - value, scales * (precisions * found - slopes)

        limits = {"maxiter": _ITERATIONS, "ftol": 0.0, "gtol": 0.01}
        steps = minimize(loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B", options=limits).x
        return start._replace(coefficients=start.coefficients + scales * steps)

    def _conditional_information(self, fit: _Fit) -> Floats:
        """A row tells less, the surer its target is."""
        values, design = self.values(fit.coefficients), self._design
        doubt = np.mean([each.doubt(values) for each in self._conditionals]) / self.n_rows
        return np.asarray(doubt * design.information * (design.kinds != Kind.BASE))

    def _likelihood(self, coefficients: Floats, share: float) -> tuple[float, Floats]:
        values, n, slopes = self.values(coefficients), self.n_logs, share * self._counts
        slopes[n:] *= -values[n:]  # the regressions were the likeliest, so any shift loses
        total = slopes[:n] @ values[:n] + slopes[n:] @ values[n:] / 2
        for conditional in self._conditionals:
            value, own = conditional(values)
            total, slopes = total + value, slopes + own
        by_row = np.add.reduceat(slopes[:n], self._firsts).repeat(self._widths)
        slopes[:n] -= np.exp(values[:n]) * by_row
        return float(total), self._design.slopes(slopes)
