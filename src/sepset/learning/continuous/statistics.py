"""The moments of continuous families: observed in a table's rows, and expected in its gaps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import prod
from operator import add

import numpy as np

from sepset.compiling import NONE
from sepset.model.continuous.moments import Moments, combinations
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

Columns = tuple[Sequence[int], Sequence[int]]  # some of a chunk's discrete columns, and continuous


def straightened(chunk: Chunk) -> Chunk:
    """Return the chunk with its columns' transforms applied, if it has any."""
    if chunk.numbers is None:
        return chunk
    transforms = [chunk.schema.numbers[name].transform for name in chunk.schema.continuous]
    if not any(transforms):
        return chunk
    pairs = zip(transforms, chunk.numbers, strict=True)
    return replace(chunk, numbers=np.array([t(own) if t else own for t, own in pairs]))


def log_slopes(chunk: Chunk) -> float:
    """Return what the transforms add to the log-likelihood."""
    assert chunk.numbers is not None
    transforms = (chunk.schema.numbers[name].transform for name in chunk.schema.continuous)
    columns = zip(chunk.schema.continuous, transforms, chunk.numbers, strict=True)
    slopes = (t._log_slope(own) * chunk.weights_for(name) for name, t, own in columns if t)
    return float(sum(map(np.nansum, slopes)))


def observed_moments(data: Dataset, families: Sequence[Columns]) -> list[Moments]:
    """Return each family's moments, in the rows that show all of it and did not set its child."""
    return data.total(partial(_observed, families), added)


def added(first: list[Moments], second: list[Moments]) -> list[Moments]:
    return [*map(add, first, second)]


def _observed(families: Sequence[Columns], chunk: Chunk) -> list[Moments]:
    assert chunk.numbers is not None
    found = []
    for discrete, continuous in families:
        codes = chunk.codes[list(discrete)]
        values = chunk.numbers[list(continuous)]
        weights = chunk.row_weights
        if chunk.has_gaps or chunk.regime is not None:
            is_whole = (codes != NONE).all(axis=0) & ~np.isnan(values).any(axis=0)
            is_whole &= ~chunk.is_set(chunk.schema.continuous[continuous[-1]])
            codes, values, weights = codes[:, is_whole], values[:, is_whole], weights[is_whole]
        sizes = chunk.sizes[list(discrete)].tolist()
        found.append(Moments.of(values, weights, combinations(codes, sizes), prod(sizes)))
    return found
