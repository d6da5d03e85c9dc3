"""Tests of conditional independence whose p-values hold in sparse tables too.

The null distribution is that of shuffling one variable within each stratum, which is a combination
of the given variables' states. Strata are then independent, so their cumulants add. The p-value is
from the shifted and scaled χ² distribution with those cumulants, which in a dense table is the
classical one.
"""

import numpy as np

from sepset.compiling import Floats, Ints, from_python, in_place
from sepset.compiling.sets import Sets, members_of
from sepset.learning.counting.bits import BitSets
from sepset.learning.counting.cells import CountWorkspace, choose_columns, fill_counts
from sepset.learning.counting.extensions import ROUNDING
from sepset.learning.counting.null_moments import N_SUMS, Stratum, add_stratum

_CONSTANT = 1e-9  # a variance of rounding errors alone, as a share of the mean
_FEWEST_DEGREES = 1.0


@from_python
@in_place
def sum_strata(
    bits: BitSets,
    families: Sets,
    others: Sets,
    span: Ints,
    pearson: bool,
    workspace: CountWorkspace,
    table: Stratum,
    out: Floats,
) -> None:
    """Test each family's last against each of its `others`. `out` is `[test, sum]`."""
    least, parents = ROUNDING * bits.totals[0], workspace.cells.parents
    for index in range(span[0], span[1]):
        width = choose_columns(bits, members_of(others, index), workspace)
        n_cells, first = fill_counts(bits, members_of(families, index), index, width, workspace), 0
        while first < n_cells:
            end = first + 1
            while end < n_cells and parents[end] == parents[first]:
                end += 1
            for test in range(others.start[index], others.start[index + 1]):
                v = others.members[test]
                begin = workspace.first_column[v] + bits.has_gaps[v]
                for row in range(end - first):
                    counts = workspace.counts[(first + row) * width :]
                    _copy_row(bits, v, begin, counts, least, table.counts[row * bits.sizes[v] :])
                add_stratum(table, end - first, bits.sizes[v], pearson, out[test * N_SUMS :])
            first = end


@in_place
def _copy_row(bits: BitSets, v: int, begin: int, counts: Floats, least: float, row: Floats) -> None:
    """A cell's counts for each state of `v`. The last is what the gaps and the others leave."""
    last = bits.sizes[v] - 1
    rest = counts[0] - counts[begin - 1] if bits.has_gaps[v] else counts[0]
    for state in range(last + 1):
        count = counts[begin + state] if state < last else rest
        row[state], rest = count if count > least else 0.0, rest - count


def upper_tails(sums: Floats) -> Floats:
    """The p-value for each row of `[test, sum]`. It is 1 if no shuffle changes the statistic."""
    from scipy.special import chdtrc

    p_values = np.ones(len(sums))
    statistic, mean, variance, third = sums.T
    varies = variance > _CONSTANT * mean
    statistic, mean, variance, third = sums[varies].T
    # It reaches no lower than 0. With under one degree, a rare large term would hide the rest.
    scale = np.minimum(third / (4 * variance), np.sqrt(variance / (2 * _FEWEST_DEGREES)))
    scale = np.maximum(scale, variance / (2 * mean))
    freedom = variance / (2 * scale * scale)
    p_values[varies] = chdtrc(freedom, np.maximum(freedom + (statistic - mean) / scale, 0))
    return p_values
