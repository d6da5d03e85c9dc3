"""The likelihood of families whose discrete parents only add to the mean, many at once.

Each state but a variable's first is a column of flags. So one scatter matrix serves all families.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from math import pi

import numpy as np

from sepset.compiling import Floats
from sepset.learning.continuous.scores import COLLINEAR, swept
from sepset.learning.counting.counter import Family
from sepset.model.continuous.moments import Moments
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

_MOST_STATES = 64  # a variable with more has no flags
_CELLS_AT_ONCE = 2**20


class AdditiveScorer:
    """The scores of additive Gaussian families, from one scatter matrix.

    `data` is straightened, and has no gaps. Variables are numbered as its `nodes` are.
    """

    def __init__(self, data: Dataset, least_variance: Floats) -> None:
        self._n_rows = data.total_weight
        self._least = np.append(np.zeros(len(data.names)), least_variance)
        n_flags = [size - 1 if size <= _MOST_STATES else 0 for size in data.sizes.tolist()]
        self._widths = np.array(n_flags + [1] * len(least_variance))
        ends = [*accumulate(self._widths.tolist(), initial=0)]
        self._columns = [tuple(range(begin, end)) for begin, end in pairwise(ends)]
        self._is_left_out = set(np.flatnonzero(data.sizes > _MOST_STATES).tolist())
        self._scatter = np.pad(
            data.total(partial(_moments, n_flags)).scatter, [(0, 0), (0, 1), (0, 1)]
        )

    def n_parameters(self, family: Family) -> int:
        return 1 + sum(len(self._columns[v]) for v in family)

    def scores(self, families: Sequence[Family], penalty: float, extended: bool) -> Floats:
        """Return each family's score and, if `extended`, that with each further parent."""
        own = [sum(map(self._columns.__getitem__, family), ()) for family in families]
        width, padding = max(map(len, own)), self._scatter.shape[1] - 1
        members = np.array([(padding,) * (width - len(each)) + each for each in own])
        lines, _ = swept(self._scatter, np.zeros(len(own), np.int64), members, extended)
        squares = lines[:, -1, width - 1, None]
        n_coefficients = np.array([[len(each)] for each in own])
        if extended:
            squares = squares - np.column_stack([0 * squares, self._gains(lines[:, :, width:])])
            n_coefficients = n_coefficients + np.append(0, self._widths)
        freedom, least = self._n_rows - n_coefficients, self._least[[f[-1] for f in families], None]
        variance = np.maximum(squares / np.where(freedom > 0, freedom, 1), least)
        fits = -0.5 * (self._n_rows * np.log(2 * pi * variance) + squares.clip(0) / variance)
        is_open = (freedom > 0) & np.array([[self._is_left_out.isdisjoint(f)] for f in families])
        is_open[:, [1 + v for v in self._is_left_out if extended]] = False
        return np.where(is_open, fits - penalty * (n_coefficients + 1), -np.inf)

    def _gains(self, lines: Floats) -> Floats:
        """Return families × variables: the squares that each would explain."""
        gains = np.zeros((len(lines), len(self._widths)))
        for width in np.unique(self._widths[self._widths > 0]):
            variables = np.flatnonzero(self._widths == width)
            columns = np.array([self._columns[v] for v in variables])
            whole = self._scatter[0][columns[:, :, None], columns[:, None, :]]
            parents, child = lines[:, :-1, columns].transpose(0, 2, 3, 1), lines[:, -1, columns]
            ridge = (COLLINEAR * whole + np.finfo(float).tiny) * np.eye(width)
            left = whole + ridge - parents @ parents.swapaxes(2, 3)
            gains[:, variables] = (child * np.linalg.solve(left, child[..., None])[..., 0]).sum(-1)
        return gains


def _moments(n_flags: Sequence[int], chunk: Chunk) -> Moments:
    assert chunk.numbers is not None
    step, parts = 1 + _CELLS_AT_ONCE // (sum(n_flags) + len(chunk.numbers)), []
    for rows in (slice(first, first + step) for first in range(0, chunk.n_rows, step)):
        flags = (
            np.equal.outer(np.arange(1, n + 1), own[rows])
            for n, own in zip(n_flags, chunk.codes, strict=True)
        )
        values = np.vstack([*flags, chunk.numbers[:, rows]])
        parts.append(
            Moments.of(values, chunk.row_weights[rows], np.zeros(values.shape[1], np.int64), 1)
        )
    return sum(parts[1:], parts[0])
