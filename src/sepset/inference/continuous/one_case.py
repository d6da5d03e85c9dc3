"""Exact answers about one case of a mixed network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from sepset.context import Context
from sepset.engine.question import Question
from sepset.engine.regimes import ONE_PATTERN
from sepset.errors import ImpossibleEvidence, InvalidArgument
from sepset.inference.conflicts import impossible
from sepset.inference.continuous.groups import MixtureTooLarge
from sepset.inference.continuous.likelihoods import check_exact
from sepset.inference.continuous.mixture import Mixture
from sepset.inference.continuous.model import MixedModel, mixed_model
from sepset.inference.continuous.solver import Solver
from sepset.inference.distribution import Distribution
from sepset.model.evidence import Evidence
from sepset.model.network import Network


def solver_for(model: MixedModel, evidence: Evidence, context: Context) -> Solver:
    return Solver(model, model.index.factors_under(evidence), context, ONE_PATTERN)


def case_log_evidence(net: Network, evidence: Evidence, context: Context) -> float:
    model = mixed_model(net)
    check_exact(model, model.one_case(evidence), evidence.soft)
    return _log_evidence(model, context, evidence)


def case_marginals(
    net: Network, evidence: Evidence, targets: Sequence[str], context: Context
) -> dict[str, Distribution | Mixture]:
    model = mixed_model(net)
    solver, rows = solver_for(model, evidence, context), model.one_case(evidence)
    check_exact(model, rows, [*targets, *evidence.soft])
    discrete = [name for name in targets if name not in model.number]
    wanted = model.numbers(n for n in targets if n in model.number and n not in evidence.numbers)
    try:
        [batch] = solver.conditioned(rows, wanted)
    except MixtureTooLarge:
        if not wanted or len(targets) == 1:
            raise
        return {name: case_marginals(net, evidence, [name], context)[name] for name in targets}
    weighed = batch.weighed(variables := model.index.numbers(discrete))
    if weighed.log_evidence[0] == -inf:
        raise impossible_case(model, evidence, context)
    found: dict[str, Distribution | Mixture] = {**observed_points(net, evidence)}
    for name, own in zip(
        discrete, solver.factors.split(weighed.values[:, 0], variables, ()), strict=True
    ):
        found[name] = Distribution([net[name]], own)
    for _, weights, numbers, means, variances in batch.components(weighed, wanted):
        for v, own, sds in zip(numbers, means, np.sqrt(variances), strict=True):
            shares = np.ones(1) if weights is None else weights
            found[model.names[v]] = Mixture(model.nodes[v], shares, own, sds)
    return {name: found[name] for name in targets}


def case_joint(
    net: Network, evidence: Evidence, targets: Sequence[str], context: Context
) -> Distribution | Mixture:
    if len(targets) == 1:
        return case_marginals(net, evidence, targets, context)[targets[0]]
    check_joint(net, targets)
    model = mixed_model(net)
    rows = model.one_case(evidence)
    check_exact(model, rows, [*targets, *evidence.soft])
    question = model.index.joint_question(replace(evidence, numbers={}), targets, context)
    [batch] = Solver(model, question.factors, context, ONE_PATTERN).conditioned(rows)
    weighed = batch.weighed(joints=question.joints)
    if weighed.log_evidence[0] == -inf:
        raise impossible_case(model, evidence, context)
    [joint] = question.factors.split(weighed.values[:, 0], (), question.joints)
    return Distribution([net[name] for name in targets], joint)


def discrete_question(model: MixedModel, evidence: Evidence, context: Context) -> Question:
    """Return the case with its numbers as plain weights, under which the posterior is the same.

    What the posterior rules out gets no weight, so that scaling loses none of the rest.
    """
    solver = solver_for(model, evidence, context)
    [batch] = solver.conditioned(model.one_case(evidence))
    factors, likelihoods = solver.factors, batch.likelihoods
    own = range(len(factors.scopes), len(factors.scopes) + len(likelihoods.scopes))
    weighed = batch.weighed(joints=own[len(likelihoods.tabled) :])
    if weighed.log_evidence[0] == -inf:
        raise impossible_case(model, evidence, context)
    shares = [w for w in weighed.weights if w is not None]
    possible = [c.table(w)[..., 0] > 0 for c, w in zip(likelihoods.tabled, shares, strict=True)]
    with_rows = factors.with_likelihoods_by_row(likelihoods.scopes)
    possible += [p > 0 for p in with_rows.split(weighed.values[:, 0], (), own[len(possible) :])]
    logs = [
        np.where(p, each[..., 0], -inf) for p, each in zip(possible, likelihoods.logs, strict=True)
    ]
    weights = zip(likelihoods.scopes, (np.exp(each - each.max()) for each in logs), strict=True)
    observed = {model.index.number[name]: state for name, state in evidence.hard.items()}
    return Question(factors.with_weights(list(weights)), observed)


def observed_points(net: Network, evidence: Evidence) -> dict[str, Mixture]:
    nodes = net._gaussians
    return {
        name: Mixture(
            nodes[name],
            np.ones(1),
            nodes[name]._transformed(np.array([x])),
            np.zeros(1),
            observed=x,
        )
        for name, x in evidence.numbers.items()
    }


def check_joint(net: Network, targets: Sequence[str]) -> None:
    if len(targets) > 1 and (continuous := [name for name in targets if name in net._gaussians]):
        raise InvalidArgument(
            f"{continuous[0]!r} is continuous, so it can be a target only by itself. Use "
            "marginals() for each one's own answer, or sample() for their joint distribution."
        )


def impossible_case(model: MixedModel, evidence: Evidence, context: Context) -> ImpossibleEvidence:
    """Return the error that names the findings in conflict.

    A softmax rules nothing out, so an open one makes no difference here.
    """
    return impossible(model.net, evidence, context, partial(_log_evidence, model, context))


def _log_evidence(model: MixedModel, context: Context, evidence: Evidence) -> float:
    return float(solver_for(model, evidence, context).log_evidence(model.one_case(evidence))[0])
