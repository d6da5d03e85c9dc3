"""Giving exact answers their credible intervals, from their gradients and the covariance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats
from sepset.context import Context
from sepset.errors import listing, warn
from sepset.inference.continuous.mixture import Mixture
from sepset.inference.continuous.model import MixedRows
from sepset.inference.credible.covariance import covariance_of
from sepset.inference.credible.scores import Scorer
from sepset.inference.distribution import Distribution
from sepset.inference.interval import LAYOUT, Interval, VarianceShare
from sepset.model.evidence import Evidence
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.tabular import Rows

Answer = Distribution | Mixture

_NORMAL_SCORES = np.linspace(-5, 5, 101)  # where a number's posterior is integrated
_LEAST_SHARE, _MOST_LISTED = 1e-4, 20
_LEAST_ROWS = 1e-3


class _Outcomes(NamedTuple):
    """Values of some variables, each with the weight by which its score enters a gradient."""

    values: dict[str, np.ndarray]
    weights: Floats


def add_intervals(
    net: Network, evidence: Evidence, answers: Sequence[Answer], level: float, context: Context
) -> None:
    asked = {name for answer in answers for name in _variables(answer)}.union(evidence.names)
    relevant = sorted(asked | net.dag.ancestors(asked))
    covariance = covariance_of(net, context)
    _warn_of_doubts(net, relevant, covariance.shortfall)
    tied = set(covariance.names)
    names = [*covariance.names, *(n for n in relevant if net[n]._is_fitted and n not in tied)]
    scorer = Scorer(net, names, evidence, context)
    case, n_tied = _case(scorer, evidence), len(covariance.matrix)
    base = scorer(case)
    rows = [
        each.rows_by_block.repeat(each.size // len(each.rows_by_block))
        for each in scorer.parameters
    ]
    weighings = np.array([np.ones(len(base)), 1 / (1 + np.concatenate([[], *rows]))])
    for answer in answers:
        terms, variances = np.zeros(len(base)), []
        for gradients in _gradients(scorer, case, base, answer, evidence):
            own = gradients * gradients
            own[:n_tied] = gradients[:n_tied] * (covariance.matrix @ gradients[:n_tied])
            terms += own.sum(axis=1)
            variances.append(weighings @ own)
        answer._interval = _interval(
            answer, np.hstack(variances).clip(0), level, _rests_on(scorer, terms)
        )
    if any(_is_sure_by_chance(net, answer, evidence) for answer in answers):
        warn(
            "Some probability is 0 because the data had no such row, and so its interval has no "
            "width. Fit with a prior to allow for what has not been seen."
        )


def _variables(answer: Answer) -> tuple[str, ...]:
    return (answer.variable,) if isinstance(answer, Mixture) else answer.variables


def _case(scorer: Scorer, evidence: Evidence) -> MixedRows:
    """Return the findings as a row with a line for every variable, so that one plan serves all."""
    model, discrete = scorer.model, list(scorer.model.discrete)
    codes = np.array([evidence.hard.get(name, NONE) for name in discrete], np.int32)
    return replace(
        model.one_case(evidence), variables=model.index.numbers(discrete), codes=codes[:, None]
    )


def _gradients(
    scorer: Scorer, case: MixedRows, base: Floats, answer: Answer, evidence: Evidence
) -> Iterator[Floats]:
    """Yield parameters × some of the answer's probabilities, or × its mean.

    The slope of P(value | evidence) is that probability times what the value adds to the score.
    """
    (values, weights), model, total = _outcomes(answer), scorer.model, np.zeros_like(base)
    for first in range(0, len(weights), scorer.rows_at_once):
        part = slice(first, first + scorer.rows_at_once)
        rows = case.take(np.zeros(len(weights[part]), np.int64))
        for name in values.keys() - evidence.hard.keys() - evidence.numbers.keys():
            if name in model.number:
                rows.numbers[model.number[name]] = values[name][part]
            else:
                rows.codes[rows.variables.index(model.index.number[name])] = values[name][part]
        slopes = (scorer(rows) - base) * weights[part]
        if isinstance(answer, Distribution):
            yield slopes
        else:
            total += slopes.sum(axis=1, keepdims=True)
    if isinstance(answer, Mixture):
        yield total


def _outcomes(answer: Answer) -> _Outcomes:
    if isinstance(answer, Distribution):
        shape = answer.probabilities.shape
        codes = np.indices(shape).reshape(len(shape), -1)
        return _Outcomes(
            dict(zip(answer.variables, codes, strict=True)), answer.probabilities.ravel()
        )
    from scipy.special import ndtr

    points, density = answer.quantile(ndtr(_NORMAL_SCORES)), np.exp(-(_NORMAL_SCORES**2) / 2)
    weights = density / density.sum() * (points - answer.mean)
    return _Outcomes({answer.variable: answer._node._transformed(points)}, weights)


def _interval(
    answer: Answer, variances: Floats, level: float, rests_on: Rows[VarianceShare]
) -> Interval:
    """A probability is taken to be Beta distributed, and a mean Student's, with that variance.

    `variances` has a second line, in which each table row's part is divided by its rows plus 1.
    """
    from scipy.special import betaincinv, stdtrit

    tails, (variances, thin_parts) = np.array([1 - level, 1 + level]) / 2, variances
    if isinstance(answer, Mixture):
        freedom = 1 / (
            sum(r.share**2 / max(r.rows - 1, 1) for r in rests_on) or 1
        )  # Satterthwaite's
        lower, upper = (answer.mean + stdtrit(freedom, tails) * np.sqrt(variances)).tolist()
        return Interval(level, lower, upper, rests_on)
    p = answer.probabilities.ravel()
    is_open = (variances > 0) & (p > 0) & (p < 1)
    bounds, own = np.array([p, p]), p[is_open]
    rows = own * (1 - own) / variances[is_open]
    # Matching moments takes 1 off. That is too much for a ratio, whose slope overstates its
    # variance, and which loses only what its table rows would. For one entry, both are exact.
    rows = (rows - np.minimum(1, rows * thin_parts[is_open] / variances[is_open])).clip(
        _LEAST_ROWS, 1e15
    )
    bounds[:, is_open] = betaincinv(own * rows, (1 - own) * rows, tails[:, None])
    # So skewed a Beta may have its mean in a tail, but an interval should hold its own answer.
    ends = np.array([np.fmin(bounds[0], p), np.fmax(bounds[1], p)])
    ends.setflags(write=False)
    lower, upper = ends.reshape(2, *answer.probabilities.shape)
    return Interval(level, lower, upper, rests_on)


def _rests_on(scorer: Scorer, terms: Floats) -> Rows[VarianceShare]:
    """Return the blocks of parameters with the largest parts of the variances."""
    parts = [
        terms[begin:end].reshape(len(each.rows_by_block), -1).sum(axis=1).clip(0)
        for each, (begin, end) in zip(scorer.parameters, pairwise(scorer.starts), strict=True)
    ]
    total = sum(part.sum() for part in parts)
    found = [
        each.variance_share(int(block), float(part[block] / total))
        for each, part in zip(scorer.parameters, parts, strict=True)
        for block in np.flatnonzero(part > max(_LEAST_SHARE * total, 1e-30))
    ]
    return Rows(sorted(found, key=lambda each: -round(each.share, 12))[:_MOST_LISTED], LAYOUT)


def _warn_of_doubts(net: Network, relevant: Sequence[str], shortfall: str) -> None:
    if given := [n for n in relevant if not net[n]._support and not _is_set(net, net[n])]:
        warn(
            f"There are no counts behind {listing(given)}, so the intervals take the numbers there "
            "as exact. An edit of a table clears its counts."
        )
    if shortfall:
        warn(
            "The intervals count only the rows that show a table's whole family, since "
            f"{shortfall}. They are wider than they need be."
        )


def _is_set(net: Network, node: Node) -> bool:
    """Whether it has one sure value, as after an intervention."""
    if node.parents:
        return False
    gaussian = net._gaussians.get(node.name)
    return not gaussian._local.parameters[1] if gaussian else bool(node.table.max() == 1)


def _is_sure_by_chance(net: Network, answer: Answer, evidence: Evidence) -> bool:
    if isinstance(answer, Mixture) or answer.probabilities.all():
        return False
    names = {*answer.variables, *evidence.names}
    counts = (net[name].counts for name in names | net.dag.ancestors(names) if net[name]._states)
    is_open = set(answer.variables).isdisjoint(evidence.names)
    return is_open and any(own is not None and not own.all() for own in counts)
