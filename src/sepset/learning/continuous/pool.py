"""The moments of all of a table's numbers, for each set of discrete columns, in shared arrays."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import Ints
from sepset.learning.continuous.scores import with_bge_prior
from sepset.learning.continuous.statistics import observed_moments
from sepset.tables.dataset import Dataset


class Layout(NamedTuple):
    """Some families' `rows` of a pool in turn, the `owner` of each, and where each family's start.

    By family, `members` are its continuous columns, padded in front, and `lengths` their number.
    """

    rows: Ints
    owner: Ints
    starts: Ints
    members: Ints
    lengths: Ints


class MomentPool:
    """A row of `count` and of `scatter` for each combination that occurs, in a table without gaps.

    Each scatter matrix has a last line and column of zeros. With `is_bayesian` it holds BGe's
    prior.
    """

    def __init__(self, data: Dataset, is_bayesian: bool) -> None:
        self._data, self._columns = data, range(len(data.schema.continuous))
        self.count, self.scatter = np.empty(0), np.empty((0, *[len(self._columns) + 1] * 2))
        self._spans: dict[tuple[int, ...], tuple[int, int]] = {}
        self._used, self._prior_mean = 0, None
        if is_bayesian:
            self._prior_mean = observed_moments(data, [((), self._columns)])[0].mean[0]

    def laid_out(self, families: Sequence[tuple[int, ...]]) -> Layout:
        """Return where some families' moments lie in the pool, adding any that it lacks.

        The continuous columns are numbered after the discrete, and come last in each family.
        """
        d, padding = len(self._data.names), len(self._data.schema.nodes)
        switches = [family[: bisect_left(family, d, hi=len(family) - 1)] for family in families]
        own = [family[len(each) :] for family, each in zip(families, switches, strict=True)]
        width = max(map(len, own))
        members = np.array([(padding,) * (width - len(each)) + each for each in own]) - d
        return Layout(*self._rows(switches), members, np.array([*map(len, own)]))

    def _rows(self, switches: Sequence[tuple[int, ...]]) -> tuple[Ints, Ints, Ints]:
        new = [each for each in dict.fromkeys(switches) if each not in self._spans]
        found = observed_moments(self._data, [(each, self._columns) for each in new]) if new else []
        for each, moments in zip(new, found, strict=True):
            count, mean, scatter = (a[moments.count > 0] for a in vars(moments).values())
            if self._prior_mean is not None:
                scatter = with_bge_prior(count, mean, scatter, self._prior_mean)
            first, self._used = self._used, self._used + len(count)
            if self._used > len(self.count):
                self.count = np.pad(self.count, (0, self._used))
                self.scatter = np.pad(self.scatter, [(0, self._used), (0, 0), (0, 0)])
            self.count[first : self._used] = count
            self.scatter[first : self._used, :-1, :-1] = scatter
            self._spans[each] = first, len(count)
        firsts, lengths = np.array([self._spans[each] for each in switches]).T
        owner, starts = np.arange(len(switches)).repeat(lengths), lengths.cumsum() - lengths
        return (firsts - starts)[owner] + np.arange(len(owner)), owner, starts
