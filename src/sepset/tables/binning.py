"""The rules that cut a column of numbers into bins: by equal weight, equal width, or a target."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from math import floor, log, log10

import numpy as np

from sepset.checks import text, whole
from sepset.compiling import Floats
from sepset.model.bins import Bins

DEFAULT_BINS = 5
MOST_BINS = 2**16
CANDIDATE_BINS = 1024  # of equal weight, whose edges are those that a target may choose

_TIED = 1e-10  # sums of weights that differ by less than this share differ by their order alone


@dataclass(frozen=True)
class EqualWidthBins:
    """A value of the option `bins`: `count` bins of one width, from the least number to the most.

    >>> import polars as pl, sepset as ss
    >>> ages = pl.DataFrame({"age": [0, 1, 2, 3, 90]})
    >>> ss.fit(ss.DAG(nodes="age"), ages, bins={"age": EqualWidthBins(3)})["age"].bins.edges
    (30.0, 60.0)
    """

    count: int = DEFAULT_BINS

    def __post_init__(self) -> None:
        object.__setattr__(self, "count", whole("A number of bins", self.count, 2, MOST_BINS))


@dataclass(frozen=True)
class TargetBins:
    """A value of the option `bins`: cut where the column `target` changes, into `at_most` bins.

    Each cut lowers the target's entropy most. The first is always made, and the others while they
    pass Fayyad and Irani's (1993) test of description length.

    >>> import polars as pl, sepset as ss
    >>> people = pl.DataFrame({"age": [*range(40)] * 2}).with_columns(votes=pl.col("age") >= 18)
    >>> ss.learn(people, bins=TargetBins("votes"))["age"].bins.edges
    (18.0,)
    """

    target: str
    at_most: int = field(default=10, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", text("The target of bins", self.target))
        object.__setattr__(self, "at_most", whole("at_most", self.at_most, 2))


BinRule = int | EqualWidthBins | TargetBins
Binning = BinRule | Iterable[float] | Bins | None  # None keeps each number as a state


def quantile_edges(numbers: Floats, weights: Floats, n_bins: int) -> list[float]:
    """Return edges, among the distinct rising `numbers`, that share the weight out evenly.

    Each bin aims at an equal share of what is left, so one very common number costs only one bin.
    """
    below = np.cumsum(weights) - weights
    total, edges, last = weights.sum(), [], 0
    for left in range(n_bins, 1, -1):
        if last + 1 >= len(numbers):
            break
        aim = below[last] + (total - below[last]) / left
        above = min(max(int(np.searchsorted(below, aim)), last + 1), len(numbers) - 1)
        lower = max(above - 1, last + 1)
        last = lower if aim - below[lower] <= below[above] - aim + _TIED * total else above
        edges.append(float(numbers[last]))
    return edges


def even_edges(least: float, most: float, n_bins: int) -> list[float]:
    """Return evenly spaced edges, rounded so that a number typed as 0.3 lies on the edge 0.3."""
    # Rounding errors are as large as those of the ends, even at an edge that should be 0.
    size, width = max(abs(least), abs(most)), most / n_bins - least / n_bins
    if not width > 0:
        return []
    decimals = max(13 - floor(log10(size)), 2 - floor(log10(width)))
    shares = np.arange(1, n_bins) / n_bins
    exact = (least * (1 - shares) + most * shares).tolist()
    edges = {round(edge, decimals) + 0.0 for edge in exact}  # adding 0.0 turns -0.0 into 0.0
    return sorted(edge for edge in edges if least < edge <= most)


def informative_cuts(counts: Floats, most_bins: int) -> list[int]:
    """Return the rows of `counts`, ranges of numbers × the target's states, at which bins start."""
    before = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    cuts, queue = list[int](), list[tuple[float, int, int, int]]()

    def consider(start: int, end: int) -> None:
        both, left = before[end] - before[start], before[start + 1 : end] - before[start]
        right, n_rows = before[end] - before[start + 1 : end], both.sum()
        gains = _information(both) - _information(left) - _information(right)
        gains[(left.sum(axis=1) == 0) | (right.sum(axis=1) == 0)] = -np.inf
        if gains.max(initial=-np.inf) == -np.inf:
            return
        best = int((gains >= gains.max() - _TIED * n_rows).argmax())
        if not cuts or gains[best] > _cost_of_cut(left[best], right[best]):
            heappush(
                queue, (-round(gains[best] / before[-1].sum(), 10), start + 1 + best, start, end)
            )

    consider(0, len(counts))
    while queue and len(cuts) + 1 < most_bins:
        _, cut, start, end = heappop(queue)
        cuts.append(cut)
        consider(start, cut)
        consider(cut, end)
    return sorted(cuts)


def _information(counts: Floats) -> Floats:
    """Return rows × entropy, in nats, for counts along the last axis."""
    shares = np.divide(
        counts, counts.sum(-1, keepdims=True), out=np.ones_like(counts), where=counts > 0
    )
    return np.asarray(-(counts * np.log(shares)).sum(-1))


def _cost_of_cut(left: Floats, right: Floats) -> float:
    """Return the nats that it takes to describe a cut and the states on each side of it."""
    both, on_left, on_right = (
        np.count_nonzero(each) * _information(each) / each.sum()
        for each in (left + right, left, right)
    )
    choices = log(3 ** int(np.count_nonzero(left + right)) - 2)
    return float(log(max((left + right).sum() - 1, 1)) + choices - both + on_left + on_right)


def with_medians(edges: Iterable[float], numbers: Floats, weights: Floats) -> Bins:
    """Return bins that each stand for their lower median, a number that was really seen."""
    plain = Bins(edges)
    ends = [0, *np.searchsorted(numbers, plain.edges).tolist(), len(numbers)]
    medians = list(plain.representatives)
    for place in range(len(medians)):
        if len(running := np.cumsum(weights[ends[place] : ends[place + 1]])):
            middle = np.searchsorted(running, running[-1] * (0.5 - _TIED))
            medians[place] = float(numbers[ends[place] + middle])
    return Bins(plain.edges, medians)
