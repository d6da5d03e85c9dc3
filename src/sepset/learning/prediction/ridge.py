"""A continuous target as a ridge regression on its parents.

The penalty, and any interactions, are those of least generalised cross-validation error (Golub,
Heath and Wahba, 1979), which needs only the moments.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from itertools import combinations as pairs
from math import prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.model.continuous.moments import Moments, combinations
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

_PENALTIES = 10 ** np.arange(-4, 5.1, 0.25)
_INTERACTION_SCALES = (0.25, 1.0)  # their prior sd, over that of the other terms
_MOST_INTERACTIONS = 300  # coefficients that are tried
_MOST_LISTED = 200  # combinations, since with any interaction each is listed with its own Normal
_LEAST_GAIN = 0.01  # of the error, for which an interaction is worth its reader's trouble
_COST_OF_FREEDOM = 1.4  # plain GCV, with 1, now and then shrinks far too little (Kim and Gu, 2004)
_CELLS_AT_ONCE = 2**20


class Term(NamedTuple):
    """For each combination of some discrete parents: an intercept, and slopes for some numbers.

    Both are places among the parents of their kind.
    """

    switches: tuple[int, ...]
    numbers: tuple[int, ...] = ()


class Parents(NamedTuple):
    """A target's parents as columns of a chunk. `continuous` ends with the target itself."""

    discrete: list[int]
    sizes: list[int]
    continuous: list[int]
    means: Floats  # of the continuous parents
    sds: Floats

    def combination(self, term: Term, codes: np.ndarray) -> np.ndarray:
        return combinations(codes[list(term.switches)], [self.sizes[p] for p in term.switches])

    def shape(self, term: Term) -> tuple[int, int]:
        return 1 + len(term.numbers), prod(self.sizes[place] for place in term.switches)


class Ridge(NamedTuple):
    """A fitted ridge regression.

    `parameters` are a mean, an sd and weights for each combination of the discrete parents.
    """

    parameters: Floats
    penalty: float
    interactions: list[Term]


class _Fit(NamedTuple):
    """The weights under one penalty, with their cross-validation error."""

    error: float
    variance: float
    penalty: float
    weights: Floats


def ridge(data: Dataset, parents: Parents, hinted: Term | None) -> Ridge:
    """Fit a target's ridge regression, choosing its penalty and its interactions.

    `data` is straightened, and has no gaps. The sd is that of the errors on new rows. `hinted` is
    an interaction to try first.
    """
    numbers = tuple(range(len(parents.means)))
    terms = [Term((), numbers), *(Term((place,)) for place in range(len(parents.sizes)))]
    n_additive, room = len(terms), _MOST_INTERACTIONS
    for term in dict.fromkeys(_interactions(parents, hinted)):
        if (width := prod(parents.shape(term))) <= room and term not in terms:
            terms, room = [*terms, term], room - width
    moments = data.total(partial(_moments, parents, terms))
    widths = [prod(parents.shape(term)) for term in terms]
    scales = (np.arange(len(terms)) < n_additive).astype(np.float64)
    best = _fit(moments, scales.repeat(widths))
    for place in range(n_additive, len(terms)):
        bar = best.error * (1 - _LEAST_GAIN)
        for scale in _INTERACTION_SCALES:
            trial = np.where(np.arange(len(terms)) == place, scale, scales)
            if (fit := _fit(moments, trial.repeat(widths))).error < bar:
                best, bar, scales = fit, fit.error, trial

    codes = np.indices(parents.sizes).reshape(len(parents.sizes), prod(parents.sizes))
    lines = np.zeros((2 + len(numbers), codes.shape[1]))
    for term, (begin, end) in zip(terms, pairwise(accumulate(widths, initial=0)), strict=True):
        own = best.weights[begin:end].reshape(parents.shape(term))
        lines[[0, *(2 + p for p in term.numbers)]] += own[:, parents.combination(term, codes)]
    lines[2:] /= parents.sds[:, None]
    lines[0] += moments.mean[0] @ np.append(-best.weights, 1) - parents.means @ lines[2:]
    lines[1] = best.variance**0.5
    chosen = [terms[place] for place in np.flatnonzero(scales)[n_additive:]]
    return Ridge(lines.T.reshape(*parents.sizes, -1), best.penalty, chosen)


def _interactions(parents: Parents, hinted: Term | None) -> Iterator[Term]:
    if hinted:
        yield hinted
    if prod(parents.sizes) <= _MOST_LISTED:
        places = range(len(parents.sizes))
        yield from map(Term, pairs(places, 2))
        yield from (Term((place,), tuple(range(len(parents.means)))) for place in places)


def _fit(moments: Moments, scales: Floats) -> _Fit:
    """A coefficient's prior sd goes as its scale, which may be 0."""
    n, scatter, used = moments.count[0], moments.scatter[0], np.flatnonzero(scales)
    own = scales[used]
    values, vectors = np.linalg.eigh(scatter[np.ix_(used, used)] * np.outer(own, own))
    values, cross = values.clip(0), (scatter[used, -1] * own) @ vectors
    inverse = 1 / (values + _PENALTIES[:, None])
    squares = (scatter[-1, -1] - (inverse * (2 - values * inverse)) @ cross**2).clip(0)
    freedom = 1 + inverse @ values
    left = (n - _COST_OF_FREEDOM * freedom).clip(0)
    errors = np.divide(squares, left**2, out=np.full(len(left), np.inf), where=left > 0)
    best = len(errors) - 1 - int(errors[::-1].argmin())  # the most shrunken, of equals
    variance = max(n, 1) * squares[best] / max(n - freedom[best], 1) ** 2
    weights = np.zeros(len(scales))
    weights[used] = own * (vectors @ (inverse[best] * cross))
    return _Fit(errors[best], variance, float(_PENALTIES[best]), weights)


def _moments(parents: Parents, terms: Sequence[Term], chunk: Chunk) -> Moments:
    """Return those of the terms' columns, with the target last."""
    assert chunk.numbers is not None
    step, parts = 1 + _CELLS_AT_ONCE // sum(prod(parents.shape(term)) for term in terms), []
    for rows in (slice(first, first + step) for first in range(0, chunk.n_rows, step)):
        codes = chunk.codes[parents.discrete, rows]
        numbers = chunk.numbers[parents.continuous, rows]
        scaled, lines = (numbers[:-1] - parents.means[:, None]) / parents.sds[:, None], []
        for term in terms:
            flags = np.equal.outer(range(parents.shape(term)[1]), parents.combination(term, codes))
            lines += [flags, *(flags * scaled[place] for place in term.numbers)]
        design, weights = np.vstack([*lines, numbers[-1]]), chunk.row_weights[rows]
        parts.append(Moments.of(design, weights, np.zeros(len(weights), np.int64), 1))
    return sum(parts[1:], parts[0])
