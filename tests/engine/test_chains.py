"""Both sets of kernels for chains: against every path, and against each other's bits."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from sepset.engine.chain import few_states
from sepset.engine.chain.chains import Chains
from sepset.engine.chain.links import Arrays, Shape

N_CHAINS, N_STEPS = 12, 3


def logs_of(rng, *shape):
    """Some entries are 0, and a few so faint that their chain needs logarithms."""
    logs = np.log(rng.random(shape)) + rng.choice([0, -np.inf, -200], shape, p=[0.85, 0.12, 0.03])
    logs.flat[0] = -1  # so that one path is possible
    return logs


def random_chains(rng, sizes):
    """Each is an edge, and a matrix and a vector for each step."""
    found = []
    for own in rng.choice(sizes, (N_CHAINS, N_STEPS + 1)):
        matrices = [logs_of(rng, *own[t : t + 2]) for t in range(N_STEPS)]
        edge = logs_of(rng, own[0])
        found.append((edge - logsumexp(edge), matrices, [logs_of(rng, n) for n in own[1:]]))
    return found


def flat(arrays):
    return np.concatenate([each.ravel() for each in arrays])


def answers(chains, weights, last=(), **options):
    edges, matrices, vectors = zip(*chains, strict=True)
    matrices, vectors = ([a for own in each for a in own] for each in (matrices, vectors))
    steps = np.arange(len(vectors), dtype=np.int32)
    m, v = (Arrays(np.cumsum([0, *map(np.size, each)]), steps) for each in (matrices, vectors))
    mirror = flat(
        first + np.arange(each.size).reshape(each.shape[::-1]).T
        for first, each in zip(m.start, matrices, strict=False)
    )
    shape = Shape(np.arange(len(chains) + 1) * N_STEPS, m, mirror, v)
    run = Chains(shape, flat(matrices), flat(vectors), flat(edges), 1)
    logs, belief = run.filtered(), run.last_belief()
    last = np.exp(belief) * np.asarray(last)[: len(belief)] if len(last) else np.empty(0)
    return logs, belief, *run.posterior(last, weights=weights, **options)


def by_paths(edge, matrices, vectors):
    """Return the log-evidence, and the posteriors of each step's states and pairs."""
    joint = np.empty((len(edge), *map(len, vectors)))
    for path in product(*map(range, joint.shape)):
        steps = zip(matrices, vectors, path, path[1:], strict=False)
        joint[path] = edge[path[0]] + sum(m[i, j] + v[j] for m, v, i, j in steps)
    shares, axes = np.exp(joint - logsumexp(joint)), range(N_STEPS + 1)
    pairs = [np.einsum(shares, axes, [t, t + 1]) for t in range(N_STEPS)]
    return logsumexp(joint), flat(each.sum(axis=0) for each in pairs), flat(pairs)


@pytest.mark.parametrize("sizes", [(1, 2, 3, 4), (4,), (1, 2, 5, 17)])
@pytest.mark.parametrize("seed", range(3))
def test_posteriors_and_their_weighted_sums_are_those_of_every_path(sizes, seed):
    chains = random_chains(rng := np.random.default_rng(seed), sizes)
    totals, singles, pairs = zip(*(by_paths(*each) for each in chains), strict=True)
    logs, _, beliefs, _, by_step, _ = answers(chains, None, pairs_by_step=True)
    np.testing.assert_allclose(logs.reshape(-1, N_STEPS).sum(axis=1), totals, rtol=1e-12)
    np.testing.assert_allclose(beliefs, flat(singles), atol=1e-12)
    np.testing.assert_allclose(by_step, flat(pairs), atol=1e-12)
    *_, pair_sums, single_sums = answers(chains, weights := rng.random(N_CHAINS))
    np.testing.assert_allclose(pair_sums, flat(map(np.multiply, weights, pairs)), atol=1e-12)
    np.testing.assert_allclose(single_sums, flat(map(np.multiply, weights, singles)), atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"weights": None, "pairs_by_step": True},
        {"weights": None, "smooths": False},
        {"weights": np.linspace(0, 2, N_CHAINS), "last": [0.5, 2, 1, 3]},
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_registers_vectors_and_the_interpreter_give_the_same_bits(options, seed, monkeypatch):
    chains = random_chains(np.random.default_rng(seed), (1, 2, 3, 4))
    expected = flat(answers(chains, **options))
    for most, kernels in ((4, "interpreted"), (0, "compiled")):
        monkeypatch.setattr(few_states, "MOST_STATES", most)
        monkeypatch.setenv("SEPSET_KERNELS", kernels)
        np.testing.assert_array_equal(flat(answers(chains, **options)), expected)
