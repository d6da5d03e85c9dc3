"""EM on experiments: one M-step, and an E-step for each regime in that regime's own network.

Counts of complete rows leave out a set variable's family by themselves. Only rows that need
inference are parted by regime.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from sepset.compiling import Ints
from sepset.inference.continuous.model import discrete_part
from sepset.learning.continuous.em import MixedEM
from sepset.learning.continuous.estimator import MixedEstimator
from sepset.learning.continuous.regressions import log_likelihood
from sepset.learning.parameters.em import EM, Statistics
from sepset.learning.parameters.estimator import Estimate, Estimator, expected_log
from sepset.learning.parameters.regimes import cut, under_regimes
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset


class _Regime:
    """The E-step for the rows of one regime, in terms of the whole network's estimate."""

    def __init__(self, whole: EM, names: Collection[str], rows: Dataset) -> None:
        outer, self._names = whole.estimator, names
        fixed = {*outer.template, *names}.difference(outer.learned.keys() - names)
        net = outer.whole
        if net.continuous:  # a softmax is fitted by itself, and is a root to EM
            net = Network([*discrete_part(net).values(), *net._gaussians.values()])
        net = cut(net, names, rows.schema)
        self._em = (
            MixedEM(MixedEstimator(net, None, fixed, rows), rows, whole.method)
            if net.continuous
            else EM(Estimator(net, None, fixed, rows.context), rows, whole.method)
        )
        kept = [name for name in outer.template if name not in names]
        self._outer, self._inner = _entries(outer, kept), _entries(self._em.estimator, kept)
        self._of_roots = _entries(self._em.estimator, [n for n in outer.template if n in names])

    def added(self, total: Statistics, estimate: Estimate) -> Statistics:
        """Return `total` with these rows' statistics, in which the set variables have no part."""
        em, given = self._em, self._em.estimator.given
        is_set = [name in self._names for name in em.data.schema.continuous]
        values = given.values.copy()
        values[self._inner] = estimate.values[self._outer]
        choices = zip(is_set, given.regressions, estimate.regressions, strict=True)
        regressions = [root if is_root else own for is_root, root, own in choices]
        own = Estimate(values, {name: estimate.forms[name] for name in given.forms}, regressions)
        found = em._expect(own)
        counts, moments = total.counts.copy(), list(total.moments)
        counts[self._outer] += found.counts[self._inner]
        excess = expected_log(found.counts[self._of_roots], values[self._of_roots])
        excess += em._constant(own) if isinstance(em, MixedEM) else 0.0
        for v, each in enumerate(found.moments):
            if is_set[v]:
                excess += log_likelihood(each, regressions[v])
            else:
                moments[v] += each
        return Statistics(counts, total.log_likelihood + found.log_likelihood - excess, moments)


def _entries(estimator: Estimator, names: Collection[str]) -> Ints:
    """Return where some nodes' parameters lie in an estimator's flat array."""
    flat, template = np.arange(len(estimator.free)), estimator.template
    tables = (table for name in names for table in estimator.tables_of(flat, template[name]))
    return np.concatenate([flat[:0], *tables], axis=None)


class ExperimentalEM(EM):
    """EM on a table whose rows have regimes."""

    def _expect(self, estimate: Estimate) -> Statistics:
        total = self._of_complete_rows
        fit = expected_log(total.counts, estimate.values)
        fit += sum(map(log_likelihood, total.moments, estimate.regressions))
        regimes = self._regimes
        if fit == -np.inf:  # the rows' own regimes can name the one at fault
            regimes = self._by_regime(self.data)
        total = total._replace(log_likelihood=fit)
        for regime in regimes:
            total = regime.added(total, estimate)
        return total

    @cached_property
    def _of_complete_rows(self) -> Statistics:
        """A noisy node's helpers are never observed, so with one of those no row is complete."""
        if self.estimator.index.wide or self.data.summary.n_incomplete == self.data.n_rows:
            return self._empty_statistics()
        return self.observed(self.data.map(Chunk.complete_rows) if self.iterates else self.data)

    @cached_property
    def _regimes(self) -> list[_Regime]:
        if self.estimator.index.wide:
            return self._by_regime(self.data)
        return self._by_regime(self.data.map(Chunk.incomplete_rows)) if self.iterates else []

    def _by_regime(self, data: Dataset) -> list[_Regime]:
        used = np.flatnonzero(data.regime_weights).tolist()
        return [_Regime(self, data.schema.regimes[r], under_regimes(data, [r])) for r in used]


class ExperimentalMixedEM(ExperimentalEM, MixedEM):
    """EM on a table whose rows have regimes, for a mixed network."""

    def _expect(self, estimate: Estimate) -> Statistics:
        found = super()._expect(estimate)
        return found._replace(log_likelihood=found.log_likelihood + self._constant(estimate))
