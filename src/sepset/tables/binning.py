"""Bins for a column of numbers."""

from collections.abc import Iterable

import numpy as np

from sepset.compiling import Floats
from sepset.model.bins import Bins


def quantile_edges(numbers: Floats, weights: Floats, n_bins: int) -> list[float]:
    """Edges, among the distinct rising `numbers`, that share the weight out evenly.

    Each bin aims at an equal share of what is left, so one very common number costs only one bin.
    """
    below = np.cumsum(weights) - weights
    total, edges, last = weights.sum(), [], 0
    for left in range(n_bins, 1, -1):
        if last + 1 < len(numbers):
            aim = below[last] + (total - below[last]) / left
            last += 1 + int(np.abs(below[last + 1 :] - aim).argmin())
            edges.append(float(numbers[last]))
    return edges


def with_medians(edges: Iterable[float], numbers: Floats, weights: Floats) -> Bins:
    """Each bin stands for its lower median, which is a number that was really seen."""
    plain = Bins(edges)
    ends = [0, *np.searchsorted(numbers, plain.edges).tolist(), len(numbers)]
    medians = list(plain.representatives)
    for place in range(len(medians)):
        if len(running := np.cumsum(weights[ends[place] : ends[place + 1]])):
            medians[place] = float(numbers[ends[place] + np.searchsorted(running, running[-1] / 2)])
    return Bins(plain.edges, medians)
