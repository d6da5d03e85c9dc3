"""A logistic regression as a network, which also says how the features go together.

For any model Q of the features, P(class, features) ∝ Q(features) × exp(the class's score) has the
regression's posterior for complete rows. Q then decides only how gaps are summed out, and is
fitted to the features. It is a forest over the discrete ones, and a Gaussian over the numbers.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from sepset.classify.model import Model, estimated
from sepset.compiling import NONE, Floats
from sepset.learning.parameters.sufficient_statistics import family_counts
from sepset.learning.prediction.anova import is_ordered
from sepset.learning.prediction.regression_path import Scores, standardised
from sepset.learning.priors import Prior
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.normal import Normal
from sepset.tables.chunks import Chunk
from sepset.tables.schema import Schema, Variable

_COARSE_STATES = 4
_TOLERANCE = 2e-3
_BLUR = 0.3  # of an ordered feature's range, for one row; it falls with their cube root
_SCALINGS = 10  # to bring a smoothed pair back to its two margins
_FLOOR = 1e-12  # no state is impossible, since the regression rules none out
_SHRINKAGE = 1.0  # imaginary rows in which the numbers are independent


def coarsened(data: Chunk, target: int) -> Chunk:
    """Return the rows with ordered states merged into a few, whose pairs are less noisy."""
    variables, codes = list(data.variables), data.codes.copy()
    for v, variable in enumerate(data.variables):
        if v != target and len(variable.states) > _COARSE_STATES and is_ordered(variable):
            variables[v] = Variable(variable.name, variable.states[:_COARSE_STATES])
            codes[v] = codes[v] * _COARSE_STATES // len(variable.states)  # a gap stays −1
    return Chunk(Schema(variables), codes, data.weights)


def tilted_forest(
    data: Chunk, target: int, scores: Scores, above: Mapping[int, int], prior: Prior, sweeps: int
) -> Model:
    """Return a logistic regression as a network whose discrete features form a forest.

    `above` is each discrete feature's parent, or NONE. Q is found by proportional fitting. It walks
    round the forest, and at each arc multiplies Q by the observed over the expected pair. That
    changes no posterior of a complete row, since it is the same for every class.
    """
    wanted, n_classes = _smoothed_pairs(data, above, prior), len(scores.bias)
    logs, tables = scores.bias.copy(), {}
    for v, pair in wanted.items():
        highest = scores.effects[v].max(axis=1)
        tilted = pair.sum(axis=0) * np.exp(scores.effects[v] - highest[:, None])
        logs += highest + np.log(totals := tilted.sum(axis=1))
        tables[v] = (tilted / totals[:, None])[:, None].repeat(len(pair), axis=1)
    tour = [*_tour(above)]
    for _ in range(sweeps):
        beliefs, joints, worst = {NONE: np.ones((n_classes, 1))}, {}, 0.0  # given the class
        for v, is_arriving in tour:
            if is_arriving:
                joint = beliefs[above[v]][:, :, None] * tables[v]
                expected = np.einsum("c,cps->ps", softmax(logs), joint)
                worst = max(worst, np.abs(expected - wanted[v]).sum())
                joint *= wanted[v] / expected
                logs += np.log(totals := joint.sum(axis=(1, 2)))
                joint /= totals[:, None, None]
                beliefs[v] = joint.sum(axis=1)
                joints[v] = joint / beliefs[v][:, None]
            else:
                joint = joints.pop(v) * beliefs.pop(v)[:, None]
                beliefs[above[v]] = joint.sum(axis=2)
                tables[v] = joint / beliefs[above[v]][:, :, None]
        if worst < _TOLERANCE:
            break
    families: dict[int, tuple[int, ...]] = {
        v: (target, v) if p == NONE else (target, p, v) for v, p in above.items()
    }
    families[target], tables[target] = (target,), softmax(logs)
    every = range(len(families))
    shaped = [tables[v].reshape(data.sizes[list(families[v])]) for v in every]
    n_free = sum(pair.size - len(pair) for pair in wanted.values())
    n_effects = 1 + sum(pair.shape[1] - 1 for pair in wanted.values())
    n_parameters = n_free + (n_classes - 1) * n_effects
    return Model(data.variables, target, [families[v] for v in every], shaped, n_parameters)


def _tour(above: Mapping[int, int]) -> Iterator[tuple[int, bool]]:
    """Yield each feature twice, depth first: on arriving from its parent, and on going back."""
    below: dict[int, list[int]] = {v: [] for v in (NONE, *above)}
    for v, parent in above.items():
        below[parent].append(v)
    waiting = [(v, True) for v in below[NONE]]
    while waiting:
        yield (step := waiting.pop())
        if step[1]:
            waiting += [(step[0], False), *((v, True) for v in below[step[0]])]


def _smoothed_pairs(data: Chunk, above: Mapping[int, int], prior: Prior) -> dict[int, Floats]:
    """Return each feature's joint distribution with its parent. They agree on their margins."""
    counts = family_counts(data, [(v,) for v in above])
    margins = {v: estimated(own, prior) + _FLOOR for v, own in zip(above, counts, strict=True)}
    found, arcs = {v: own[None] for v, own in margins.items()}, [*above.items()]
    arcs = [(parent, v) for v, parent in arcs if parent != NONE]
    for arc, pair in zip(arcs, family_counts(data, arcs) if arcs else (), strict=True):
        width = _BLUR / (1 + pair.sum()) ** (1 / 3)
        for axis, size in enumerate(pair.shape):
            if is_ordered(data.variables[arc[axis]]):
                pair = gaussian_filter1d(pair, width * size, axis)
        first, second = margins[arc[0]], margins[arc[1]]
        pair = pair + np.sqrt(pair.size) * np.outer(first, second)
        for _ in range(_SCALINGS):
            pair *= second / pair.sum(axis=0)
            pair *= (first / pair.sum(axis=1))[:, None]
        found[arc[1]] = pair
    return found


def tilted_gaussian(rows: Chunk, target: int, scores: Scores) -> tuple[list[GaussianNode], Scores]:
    """Return the numbers' nodes, and the scores that are left. `rows` are straightened.

    Tilting moves a class's mean by the covariance S times its slopes. S is such that all classes
    together have the rows' covariance: S + S B S, where B is that of the slopes over the classes.
    """
    assert rows.numbers is not None
    names, weights = rows.schema.continuous, rows.row_weights
    standard, centre, sds = standardised(rows)
    shown = np.sqrt(weights @ ~np.isnan(rows.numbers.T) + _SHRINKAGE)
    scatter = standard.T * weights @ standard + _SHRINKAGE * np.eye(len(names))
    root = np.linalg.cholesky(scatter / np.outer(shown, shown))
    shares = np.bincount(rows.codes[target], weights, len(scores.bias)) / weights.sum()
    slopes = (scores.slopes - shares @ scores.slopes) * sds
    spreads, axes = np.linalg.eigh((slopes @ root).T * shares @ (slopes @ root))
    half = root @ axes * np.sqrt(2 / (1 + np.sqrt(1 + 4 * spreads.clip(0))))
    lower = np.linalg.cholesky(half @ half.T)
    shifts = slopes @ lower  # of each number given those before it, in its own sd given them
    bias = scores.bias + scores.slopes @ centre + (shifts**2).sum(axis=1) / 2
    noise = lower.diagonal() * sds
    regression = -np.linalg.inv(lower) * noise[:, None] / sds
    label, nodes = rows.variables[target], []
    for v, name in enumerate(names):
        terms: dict[object, float] = dict(zip(names, regression[v, :v], strict=False))
        terms |= {
            (label.name, s): x for s, x in zip(label.states, shifts[:, v] * noise[v], strict=True)
        }
        normal = Normal(centre[v] - regression[v, :v] @ centre[:v], noise[v], terms)
        parents = [label.name, *names[:v]]
        transform = rows.schema.numbers[name].transform
        nodes.append(GaussianNode(name, parents, normal, transform=transform))
    return nodes, scores._replace(bias=bias)
