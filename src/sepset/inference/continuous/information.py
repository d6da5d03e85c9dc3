"""Mutual information in a mixed network, by quadrature over the mixtures.

I(T; X) is the mean, over the targets T, of the divergence of X given T from X alone. A continuous
target is taken at the nodes of a quadrature rule, as a discrete one is at its states.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, log

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import InvalidArgument
from sepset.inference.continuous.likelihoods import inexact_rows
from sepset.inference.continuous.mixture import Mixture
from sepset.inference.continuous.model import MixedRows, mixed_model
from sepset.inference.continuous.one_case import case_joint, case_marginals
from sepset.inference.continuous.solver import Solver
from sepset.inference.distribution import Distribution
from sepset.model.evidence import Evidence
from sepset.model.network import Network

_REACH = np.array([-8, -5.5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5.5, 8])  # in sds
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_ROUNDING = 1e-9


def inexact_among(net: Network, evidence: Evidence, names: Sequence[str]) -> list[str]:
    """Return the names at or below a softmax node whose continuous parents are not known."""
    model = mixed_model(net)
    rows = model.one_case(evidence)
    return [name for name in names if inexact_rows(model, rows, [name]).any()]


def mixed_bits(
    net: Network,
    evidence: Evidence,
    targets: Sequence[str],
    candidates: Sequence[str],
    context: Context,
) -> list[float]:
    """Return each candidate's mutual information with the targets."""
    model = mixed_model(net)
    findings = {name for name in targets if name in evidence.numbers}  # of these, all is known
    targets = [name for name in targets if name not in findings]
    if len(continuous := [name for name in targets if name in model.number]) > 1:
        raise InvalidArgument(
            f"Only one target may be continuous, and {continuous[0]!r} and {continuous[1]!r} are. "
            "Ask about each in turn."
        )
    overall = case_marginals(net, evidence, [*candidates, *targets], context)
    weights, rows = _target_rows(net, evidence, targets, context)
    solver = Solver(model, model.index.factors_under(evidence), context)
    discrete = [name for name in candidates if name not in model.number]
    wanted = model.numbers(name for name in candidates if name in model.number)
    variables, nats = model.index.numbers(discrete), dict.fromkeys(candidates, 0.0)
    for batch in solver.conditioned(rows, wanted):
        found, shares = batch.weighed(variables), weights[batch.places]
        for row in np.flatnonzero(found.log_evidence > -inf):
            given = solver.factors.split(found.values[:, row], variables, ())
            for name, own in zip(discrete, given, strict=True):
                alone = overall[name]
                assert isinstance(alone, Distribution)
                nats[name] += shares[row] * _between_states(own, alone.probabilities)
            for cases, by_case, numbers, means, variances in batch.components(found, wanted):
                at = np.flatnonzero(cases.row == row)
                mix = np.ones(1) if by_case is None else by_case[at]
                for v, mean, variance in zip(numbers, means[:, at], variances[:, at], strict=True):
                    alone = overall[model.names[v]]
                    mixture = Mixture(model.nodes[v], mix, mean, variance**0.5)
                    assert isinstance(alone, Mixture)
                    nats[model.names[v]] += shares[row] * _between_mixtures(mixture, alone)
    return [float(nats[name]) / log(2) for name in candidates]


def _target_rows(
    net: Network, evidence: Evidence, targets: Sequence[str], context: Context
) -> tuple[Floats, MixedRows]:
    """Return weighted rows that stand for the targets' posterior, each with the findings."""
    model, weights, rows = mixed_model(net), [], []
    for share, case in _joint_states(net, evidence, targets, context):
        one, shares = model.one_case(case), np.ones(1)
        for name in (name for name in targets if name in model.number):
            mixture = case_joint(net, case, [name], context)
            assert isinstance(mixture, Mixture)
            points, shares = _quadrature(mixture, mixture)
            is_point = mixture.sds == 0
            shares = np.append(shares, mixture.weights[is_point])
            one = one.take(np.zeros(len(shares), np.int64))
            one.numbers[model.number[name]] = np.append(points, mixture.means[is_point])
        weights.append(share * shares)
        rows.append(one)
    codes, numbers = np.hstack([r.codes for r in rows]), np.hstack([r.numbers for r in rows])
    return np.concatenate(weights), MixedRows(
        rows[0].variables, codes, numbers, np.zeros(codes.shape[1])
    )


def _joint_states(
    net: Network, evidence: Evidence, targets: Sequence[str], context: Context
) -> Iterator[tuple[float, Evidence]]:
    if not (discrete := [name for name in targets if name not in net._gaussians]):
        yield 1.0, evidence
        return
    joint = case_joint(net, evidence, discrete, context)
    assert isinstance(joint, Distribution)
    for states in np.argwhere(joint.probabilities > 0).tolist():
        hard = {**evidence.hard, **dict(zip(discrete, states, strict=True))}
        yield float(joint.probabilities[tuple(states)]), replace(evidence, hard=hard)


def _between_states(p: Floats, q: Floats) -> float:
    both = (p > 0) & (q > 0)
    return float(p[both] @ np.log(p[both] / q[both]))


def _between_mixtures(p: Mixture, q: Mixture) -> float:
    """Return KL(p ‖ q) in nats. It is infinite if `p` has a point mass that `q` has not."""
    total = 0.0
    for point in p.means[p.sds == 0]:
        ours, theirs = (
            each.weights[(each.sds == 0) & np.isclose(each.means, point, _ROUNDING, 0)].sum()
            for each in (p, q)
        )
        total += (
            p.weights[(p.sds == 0) & (p.means == point)].sum() * log(ours / theirs)
            if theirs
            else inf
        )
    points, shares = _quadrature(p, q)
    return total + float(shares @ (p._smooth_log_density(points) - q._smooth_log_density(points)))


def _quadrature(p: Mixture, q: Mixture) -> tuple[Floats, Floats]:
    """Return points, and weights that integrate against the density of `p`.

    It is Gauss-Legendre between marks around every component. Each mark is rounded to a power of
    two near its sd, so that many similar components share theirs.
    """
    if not p.sds.any():
        return np.empty(0), np.empty(0)
    own = p.means[p.sds > 0, None] + p.sds[p.sds > 0, None] * _REACH
    means, sds = np.append(p.means, q.means), np.append(p.sds, q.sds)
    means, sds = means[sds > 0, None], sds[sds > 0, None]
    step = 2 ** np.floor(np.log2(sds))
    marks = np.unique((np.round((means + sds * _REACH) / step) * step).clip(own.min(), own.max()))
    middles, halves = (marks[1:, None] + marks[:-1, None]) / 2, np.diff(marks)[:, None] / 2
    points = (middles + halves * _NODES).ravel()
    weights = (halves * _WEIGHTS).ravel() * np.exp(p._smooth_log_density(points))
    return points[weights > 0], weights[weights > 0] * p.weights[p.sds > 0].sum() / weights.sum()
