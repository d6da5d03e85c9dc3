"""The information that each parent gives about its child, given the other parents.

For a table it is a sum over the parents' joint. A family with numbers is a mixture of Gaussians,
with a component K for each combination of its discrete parents and of the discrete variables that
act on its numbers. For the parent X, the child Y and the other parents Z, the chain rule gives

    I(X; Y | Z) = I(X; Y | Z, K) + I(K; Y | Z).

For a Gaussian child the first term has a closed form. The second, and all of it for a softmax, is a
mean over Sobol points.
"""

from collections.abc import Iterator, Sequence
from math import inf, log, prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.context import Context
from sepset.distributions.joints import bits_between, joint_of, row_divergences
from sepset.errors import warn
from sepset.inference.continuous.family_moments import moments_in
from sepset.model.continuous.moments import Moments, combinations
from sepset.model.continuous.softmax import Softmax
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.rows import check_table_size

_MOST_COMPONENTS, _MOST_FURTHER = 4096, 64  # in all, and for one combination of the parents
_SAMPLES = 200_000
_MOST_POINTS, _FEWEST_POINTS, _WORK, _AT_ONCE = 2**15, 2**10, 2**19, 2**20
_RIDGE = 1e-12  # of a variance: it gives a point mass a density
_GRID = np.linspace(-5, 5, 81)  # in sds
_ROUNDING = 1e-12


class Components(NamedTuple):
    """Gaussians over a family's numbers, with its discrete parents' `states` × components."""

    weights: Floats
    means: Floats
    covariances: Floats
    states: Ints


def bits_by_parent(net: Network, node: Node, context: Context) -> list[float]:
    if _follows_softmax(net, node):
        warn(
            f"The bits of the arcs into {node.name!r} come from {_SAMPLES:,} samples, since a "
            "Softmax above it leaves no exact answer."
        )
    return net._cached(_bits, node.name, context.for_steps())


def _bits(net: Network, name: str, context: Context) -> list[float]:
    node, family = net[name], net[name]._family
    if node._states and not family.continuous:
        table = node.table
        joint = _parents_joint(net, node, context)[..., None] * table
        found = [bits_between(joint, (axis,)) for axis in range(len(node.parents))]
    else:
        mixture = _components(net, node, context)
        bits = _softmax_bits if node._states else _gaussian_bits
        found = [bits(node, parent, mixture) for parent in node.parents]
    return [each if each > _ROUNDING else 0.0 for each in found]


def _parents_joint(net: Network, node: Node, context: Context) -> Floats:
    if _follows_softmax(net, node):
        return _sampled(net, node, node.parents, []).count.reshape(node._family.discrete_shape)
    return joint_of(net, node.parents, context)


def _follows_softmax(net: Network, node: Node) -> bool:
    above = (net[name] for name in net.dag.ancestors(node.name)) if net.continuous else ()
    return any(each._is_softmax_of_numbers for each in above)


def _sampled(net: Network, node: Node, discrete: Sequence[str], numbers: Sequence[str]) -> Moments:
    from sepset.inference.samples import sample

    above = net.dag.ancestors(node.name) | {node.name}
    rows = sample(Network(net[name] for name in net if name in above), _SAMPLES, seed=0)
    sizes = [len(net[name].states) for name in discrete]
    codes = np.array([rows[name].to_physical() for name in discrete], np.int64)
    values = np.array([net._gaussians[n]._transformed(rows[n].to_numpy()) for n in numbers])
    entries = combinations(codes.reshape(-1, _SAMPLES), sizes)
    weights = np.full(_SAMPLES, 1 / _SAMPLES)
    return Moments.of(values.reshape(-1, _SAMPLES), weights, entries, prod(sizes))


def _components(net: Network, node: Node, context: Context) -> Components:
    """The numbers are the continuous parents, and then a Gaussian child."""
    family = node._family
    check_table_size(node.name, family.discrete_shape)
    discrete = [*family.discrete, *_switches(net, node)]
    numbers = [*family.continuous, *([] if node._states else [node.name])]
    if _follows_softmax(net, node):
        found = _sampled(net, node, discrete, numbers)
    else:
        found = moments_in(net, discrete, numbers, context)
    sizes, kept = [len(net[name].states) for name in discrete], found.count > 0
    states = np.indices(sizes).reshape(len(sizes), len(kept))[: len(family.discrete), kept]
    spread = np.diagonal(found.merged().scatter[0])
    ridge = _RIDGE * np.diag(np.where(spread > 0, spread, 1.0))
    covariances = found.scatter[kept] / found.count[kept, None, None] + ridge
    return Components(found.count[kept], found.mean[kept], covariances, states)


def _switches(net: Network, node: Node) -> list[str]:
    """Return the other discrete variables that act on the continuous parents, nearest first.

    Any beyond the limits are left out, which merges their components into one Gaussian.
    """
    room = min(_MOST_FURTHER, _MOST_COMPONENTS // prod(node._family.discrete_shape))
    found, seen, level = [], set(node.parents), list(node._family.continuous)
    while above := sorted({p for name in level for p in net[name].parents} - seen):
        seen.update(above)
        level = [name for name in above if not net[name]._states]
        for name in above:
            if 0 < (size := len(net[name]._states)) <= room:
                found.append(name)
                room //= size
    return found


def _gaussian_bits(node: Node, parent: str, mixture: Components) -> float:
    n = len(node._family.continuous)
    others = [v for v, name in enumerate(node._family.continuous) if name != parent]
    rest = _Rest(node, parent, mixture, [*others, n])
    wide, narrow = rest.factors[:, -1, -1], np.linalg.cholesky(mixture.covariances)[:, -1, -1]
    sds = node._local.parameters[..., 1][tuple(mixture.states)]  # type: ignore[attr-defined]
    if ((sds == 0) & (wide > 100 * narrow)).any():
        return inf
    bits = float(mixture.weights @ np.log(wide / narrow)) / log(2)
    if rest.rivals.shape[1] == 1:
        return bits
    for rivals, noise, share in rest.points(1):
        before, after = rest.shares(rivals, noise, len(others)), rest.shares(rivals, noise, None)
        bits += share * row_divergences(after, before, after > 0).sum()
    return bits


def _softmax_bits(node: Node, parent: str, mixture: Components) -> float:
    """H(Y | Z) − H(Y | X, Z), with a continuous X integrated out on a grid."""
    from scipy.special import entr

    family, local = node._family, node._local
    assert isinstance(local, Softmax)
    order = sorted(range(len(family.continuous)), key=lambda v: family.continuous[v] == parent)
    rest, is_number = _Rest(node, parent, mixture, order), parent in family.continuous
    grid = _GRID if is_number else np.zeros(1)
    density, nats = np.exp(-(grid**2) / 2) / np.exp(-(grid**2) / 2).sum(), 0.0
    for rivals, noise, share in rest.points(len(grid) // 2 + 1):
        weights = rest.shares(rivals, noise, len(order) - is_number)[..., None] * density
        noise = np.repeat(noise[..., None], len(grid), axis=-1)
        if is_number:
            noise[:, :, -1] = grid
        numbers = rest.means[rivals][..., None] + rest.factors[rivals] @ noise
        numbers = np.moveaxis(numbers, 2, 0)[np.argsort(order)].reshape(len(order), -1)
        states = mixture.states[:, rivals.ravel()].repeat(len(grid), axis=1)
        logs = local._log_probabilities_at(family, numbers, states)
        given_all = np.exp(logs).reshape(-1, *weights.shape)
        given_rest = (given_all * weights).sum(axis=(2, 3))
        nats += share * (entr(given_rest).sum() - (entr(given_all) * weights).sum())
    return nats / log(2)


class _Rest:
    """A mixture as it looks without one parent, over the numbers in `order`.

    A component's `rivals` are those with the same states of the other parents, padded with −1.
    """

    def __init__(self, node: Node, parent: str, mixture: Components, order: list[int]) -> None:
        self.weights, self.means = mixture.weights, mixture.means[:, order]
        self.factors = np.linalg.cholesky(mixture.covariances[:, order][:, :, order])
        shown = [v for v, name in enumerate(node._family.discrete) if name != parent]
        entries = combinations(
            mixture.states[shown], [node._family.discrete_shape[v] for v in shown]
        )
        _, group, sizes = np.unique(entries, return_inverse=True, return_counts=True)
        members = np.full((len(sizes), sizes.max()), -1)
        members[np.arange(sizes.max()) < sizes[:, None]] = np.argsort(group, kind="stable")
        self.rivals = members[group]

    def points(self, cost: int) -> Iterator[tuple[Ints, Floats, float]]:
        """Yield batches: points × rivals, each point standardised by each, and a point's weight."""
        from scipy.special import ndtri
        from scipy.stats.qmc import Sobol

        width, n = self.rivals.shape[1], self.means.shape[1]
        count = min(max(_WORK // (width * cost), _FEWEST_POINTS), _MOST_POINTS)
        sobol = Sobol(1 + n, seed=0).random_base2(count.bit_length() - 1).clip(1e-12)
        inverses, ends = np.linalg.inv(self.factors), self.weights.cumsum()
        for part in np.array_split(sobol, 1 + len(sobol) * width * cost * n * n // _AT_ONCE):
            own = np.searchsorted(ends, part[:, 0] * ends[-1])
            at = self.means[own] + np.einsum("pij,pj->pi", self.factors[own], ndtri(part[:, 1:]))
            rivals = self.rivals[own]
            noise = np.einsum("prij,prj->pri", inverses[rivals], at[:, None] - self.means[rivals])
            yield rivals, noise, 1 / len(sobol)

    def shares(self, rivals: Ints, noise: Floats, n_seen: int | None) -> Floats:
        """Return each rival's posterior, given the first `n_seen` numbers, or all."""
        from scipy.special import softmax

        sds = np.einsum("cii->ci", self.factors)[:, :n_seen]
        logs = (np.log(self.weights) - np.log(sds).sum(axis=1))[rivals]
        logs -= (noise[..., :n_seen] ** 2).sum(axis=-1) / 2
        return np.asarray(softmax(np.where(rivals < 0, -inf, logs), axis=1))
