"""The expected moments of continuous families: in some rows' gaps, or in a network as a whole."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.context import Context
from sepset.engine.gaussian.conditioning import GaussianSystem
from sepset.engine.gaussian.system import family_pairs
from sepset.inference.continuous.likelihoods import GroupCases, check_exact
from sepset.inference.continuous.model import MixedModel
from sepset.inference.continuous.one_case import solver_for
from sepset.model.continuous.moments import Moments, combinations
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.normal import Normal
from sepset.model.evidence import Evidence
from sepset.model.network import Network


def pairs_in_families(system: GaussianSystem) -> list[tuple[int, int]]:
    return family_pairs(system.shape)


class FamilyCases(NamedTuple):
    """A Gaussian family in some cases: the combination that each has, and members × cases of means.

    The node is the last member. `covariances` are by pair of members, in both orders.
    """

    entry: Ints
    n_entries: int
    values: Floats
    covariances: list[tuple[int, int, Floats]]


def families_in(cases: GroupCases, numbers: Floats) -> Iterator[tuple[int, FamilyCases]]:
    """Yield each variable of a group, whose cases have `pairs_in_families`, with its family."""
    system, posterior = cases.group.system, cases.posterior
    slot = {v: place for place, v in enumerate(system.variables)}
    pair = {own: place for place, own in enumerate(pairs_in_families(system))}
    pair |= {(b, a): place for (a, b), place in pair.items()}
    seen = {v: numbers[v, cases.row] for v in system.shape.column.tolist()}
    values = seen | {
        v: np.where(np.isnan(seen[v]), posterior.means[slot[v]], seen[v]) for v in slot
    }
    line = {v: i for i, v in enumerate(system.switches)}
    for regression in system.regressions:
        members = [*regression.parents, regression.variable]
        sizes = regression.parameters.shape[:-1]
        entry = combinations(cases.states[[line[v] for v in regression.switches]], sizes)
        slots = [(i, slot[v]) for i, v in enumerate(members) if v in slot]
        covariances = [
            (i, j, posterior.covariances[pair[a, b]])
            for (i, a), (j, b) in product(slots, slots)
            if (a, b) in pair
        ]
        means = np.array([values[v] for v in members])
        yield regression.variable, FamilyCases(entry, prod(sizes), means, covariances)


def expected_moments(cases: GroupCases, numbers: Floats, weights: Floats) -> dict[int, Moments]:
    """Return the expected moments of each family in a group, for cases with these weights."""
    found = {}
    for v, (entry, size, values, covariances) in families_in(cases, numbers):
        found[v] = Moments.of(values, weights, entry, size)
        for i, j, covariance in covariances:
            if i <= j:
                total = np.bincount(entry, covariance * weights, size)
                found[v].scatter[:, i, j] += total
                found[v].scatter[:, j, i] += total if i != j else 0
    return found


def moments_in(
    net: Network, discrete: Sequence[str], continuous: Sequence[str], context: Context
) -> Moments:
    """Return the moments of one row drawn from the network, as those of a new child's family."""
    name, nothing = "+" + max(net, key=len), Evidence({}, {})
    keys = product(*(net[parent].states for parent in discrete))
    child = GaussianNode(name, [*discrete, *continuous], dict.fromkeys(keys, Normal(0, 1)))
    model = MixedModel(net.with_nodes(child))
    rows, v = model.one_case(nothing), model.number[name]
    check_exact(model, rows, [name])
    [batch] = solver_for(model, nothing, context).conditioned(rows, [v], pairs_in_families)
    [cases], [shares] = batch.cases, batch.weighed().weights
    found = expected_moments(cases, rows.numbers, np.ones(1) if shares is None else shares)
    return found[v].only(range(len(continuous)))
