"""Whether a column tells more about a number than some given columns do.

It is the F test of two regressions, each separate for each combination of its discrete columns.
Between numbers, given only numbers, it is the exact t test of their partial correlation.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.learning.continuous.pool import MomentPool
from sepset.learning.continuous.scores import residuals
from sepset.learning.continuous.statistics import observed_moments
from sepset.model.continuous.moments import Moments
from sepset.tables.dataset import Dataset

Test = tuple[Sequence[int], int, int]  # the given columns, the other column, and the number

_ROUNDING = 1e-12  # of the number's scatter


class FTests(NamedTuple):
    """By test: F, the coefficients that are added, the p-value, and the rows' weight."""

    statistic: Floats
    freedom: Floats
    p_value: Floats
    weight: Floats


class _Fits(NamedTuple):
    """By regression, summed over its combinations. `scatter` is the number's own."""

    squares: Floats
    n_coefficients: Floats
    weight: Floats
    scatter: Floats


def f_tests(data: Dataset, tests: Sequence[Test], pool: MomentPool | None = None) -> FTests:
    """Run a batch of F tests.

    `data` is straightened. Without a `pool`, each test uses the rows that show its columns.
    """
    from scipy.special import fdtrc

    if pool:
        small = _from_pool(pool, [(*sorted(given), y) for given, _, y in tests])
        large = _from_pool(pool, [(*sorted((*given, x)), y) for given, x, y in tests])
    else:
        small, large = _from_rows(data, tests)
    added, left = large.n_coefficients - small.n_coefficients, large.weight - large.n_coefficients
    gain = small.squares - large.squares
    is_open = (added > 0) & (left > 0) & (gain > _ROUNDING * small.scatter)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where(is_open, gain / added / (large.squares / left), 0.0)
    p_value = np.where(is_open, fdtrc(added, left, statistic), 1.0)
    return FTests(statistic, added, p_value, large.weight)


def _from_pool(pool: MomentPool, families: Sequence[tuple[int, ...]]) -> _Fits:
    rows, owner, starts, members, lengths = pool.laid_out(families)
    count, child = pool.count[rows], members[owner, -1]
    squares = residuals(pool.scatter, rows, members[owner], False).squares[:, 0]
    by_row = squares, np.minimum(count, lengths[owner]), count, pool.scatter[rows, child, child]
    return _Fits(*(np.add.reduceat(each, starts) for each in by_row))


def _from_rows(data: Dataset, tests: Sequence[Test]) -> tuple[_Fits, _Fits]:
    d = len(data.names)
    columns = [
        ([v for v in (x, *given) if v < d], [v - d for v in (x, *given, y) if v >= d])
        for given, x, y in tests
    ]
    found = []
    for (_, x, _), large in zip(tests, observed_moments(data, columns), strict=True):
        if x < d:
            small = reduce(add, large.parted(int(data.sizes[x])))
        else:
            small = large.only(range(1, large.mean.shape[1]))
        found.append([_fit(small), _fit(large)])
    without, with_it = np.array(found).transpose(1, 2, 0)
    return _Fits(*without), _Fits(*with_it)


def _fit(moments: Moments) -> list[float]:
    n_coefficients = np.minimum(moments.count, moments.mean.shape[1])
    parts = moments.least_squares()[2], n_coefficients, moments.count, moments.scatter[:, -1, -1]
    return [float(each.sum()) for each in parts]
