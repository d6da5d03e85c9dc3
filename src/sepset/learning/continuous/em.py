"""Expectation maximisation for a mixed network."""

from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from math import inf

import numpy as np

from sepset.compiling import Floats
from sepset.errors import DataError, InvalidArgument
from sepset.inference.continuous.family_moments import expected_moments, pairs_in_families
from sepset.inference.continuous.model import MixedModel
from sepset.inference.continuous.solver import Solver
from sepset.learning.continuous.estimator import MixedEstimator
from sepset.learning.continuous.regressions import log_likelihood, log_prior
from sepset.learning.continuous.statistics import log_slopes, observed_moments, straightened
from sepset.learning.parameters.em import EM, Statistics
from sepset.learning.parameters.estimator import Estimate, expected_log
from sepset.learning.parameters.sufficient_statistics import impossible_row, observed_counts
from sepset.learning.parameters.supports import discrete_supports
from sepset.model.continuous.moments import Moments
from sepset.model.network import Network
from sepset.model.support import Support
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

_PASSES = 20  # that the plan is to expect


class MixedEM(EM):
    """EM for a network with Gaussian nodes.

    Complete rows are summed once. The others go through the solver in each iteration.
    """

    estimator: MixedEstimator

    def __post_init__(self) -> None:
        if self.method != "em":
            raise InvalidArgument(
                "Hard EM would fill each numeric gap with its mean, and so shrink every sd. "
                "Leave method at its default."
            )
        estimator, self._straight = self.estimator, self.data.map(straightened)
        self._families, self._log_slope = estimator.families(self.data), self.data.total(log_slopes)
        has_helpers = bool(estimator.index.wide)  # a noisy node's, which are never observed
        self._uncertain = self._straight if has_helpers else self._straight.distinct_incomplete
        self._certain: Statistics | None = None
        if not has_helpers and self.data.summary.n_incomplete < self.data.n_rows:
            self._certain = self.observed(self.data.map(_complete))

    @property
    def iterates(self) -> bool:
        return bool(self._uncertain.summaries)

    def observed(self, data: Dataset) -> Statistics:
        moments = observed_moments(data.map(straightened), self._families)
        return Statistics(observed_counts(self.estimator, data), 0.0, moments)

    def _supports(self, net: Network) -> dict[str, Support]:
        estimator, shown = self.estimator, self._shown()
        found = discrete_supports(estimator, self.data, shown.counts)
        for name, (counts, whitening) in estimator.counts_and_whitening(net, shown.moments).items():
            found[name] = replace(found[name], counts=counts, whitening=whitening)
        return found

    def _shown(self) -> Statistics:
        return self.observed(self.data) if self.iterates or not self._certain else self._certain

    def _empty_statistics(self) -> Statistics:
        moments = [each.scaled(0.0) for each in observed_moments(self._straight, self._families)]
        return super()._empty_statistics()._replace(moments=moments)

    def maximised(self, found: Statistics, before: Estimate) -> Estimate:
        estimate = self.estimator.maximised(found.counts, before)
        return estimate._replace(regressions=self.estimator.regressions(list(found.moments)))

    def starts(
        self, hidden: Collection[str], trusted: bool, rng: np.random.Generator
    ) -> Iterator[Estimate]:
        """Yield starting estimates, as `EM.starts` does, with regressions too.

        A regression starts from the rows that show its family, or else as the tables do.
        """
        estimator = self.estimator
        if not self.iterates:
            yield estimator.given
            return
        seen = estimator.regressions(observed_moments(self._straight, self._families))
        discrete = [name for name in hidden if name in estimator.template]
        for estimate in super().starts(discrete, trusted, rng):
            regressions = list(seen)
            for place, node in enumerate(estimator.nodes):
                if (
                    not {node.name, *node.parents}.isdisjoint(hidden)
                    and seen[place] is not node._local.parameters
                ):
                    regressions[place] = (
                        node._local.parameters
                        if trusted
                        else self._perturbed(place, seen[place], rng)
                    )
            yield estimate._replace(regressions=regressions)
            trusted = False

    def _perturbed(self, place: int, parameters: Floats, rng: np.random.Generator) -> Floats:
        family, columns = self.estimator.nodes[place]._family, self.data.schema.numbers
        sds = np.array([columns[name].unit for name in family.continuous])
        means = np.array([columns[name].mean for name in family.continuous])
        found = parameters.copy()
        noise = parameters[..., 1:2] * rng.normal(size=parameters.shape) / 2
        found[..., 2:] += noise[..., 2:] / sds
        found[..., 0] += noise[..., 0] - noise[..., 2:] / sds @ means
        return found

    def _first_estimate(self, estimate: Estimate) -> Estimate:
        return (
            estimate
            if self.iterates or not self._certain
            else self.maximised(self._certain, estimate)
        )

    def _expect(self, estimate: Estimate) -> Statistics:
        parts = []
        if certain := self._certain:
            total = expected_log(certain.counts, estimate.values)
            total += sum(map(log_likelihood, certain.moments, estimate.regressions))
            parts.append(certain._replace(log_likelihood=total))
        if self.iterates:
            parts.append(self._uncertain.total(partial(_expected, self._solver(estimate)), _added))
        found = parts[0] if len(parts) == 1 else _added(*parts)
        if found.log_likelihood == -inf:
            self._straight.total(
                partial(_expected, self._solver(estimate)), _added
            )  # names the row
            raise DataError("Some rows do not fit an sd of 0 that is held fixed.")
        return found._replace(log_likelihood=found.log_likelihood + self._constant(estimate))

    def _constant(self, estimate: Estimate) -> float:
        """Return the transforms' slopes, and each softmax's likelihood in place of its root's."""
        estimator, total = self.estimator, self._log_slope
        for node, own, counts, _ in estimator.softmaxes:
            root = estimator.table(estimate.values, estimator.index.number[node.name])
            total += own - expected_log(counts, root)
        return total

    def _log_prior(self, estimate: Estimate, found: Statistics) -> float:
        fits = zip(self.estimator.nodes, found.moments, estimate.regressions, strict=False)
        own = sum(
            log_prior(node._local, moments, parameters)
            for node, moments, parameters in fits
            if not self.data.schema.numbers[node.name].is_hidden
        )
        return (
            self.estimator.log_prior(estimate)
            + self.estimator.log_likelihood_of_prior_rows(estimate)
            + own
        )

    def _solver(self, estimate: Estimate) -> Solver:
        model = copy(self._model)
        model.regressions = [
            r._replace(parameters=estimate.regressions[r.variable]) for r in model.regressions
        ]
        self._latest = self._latest.with_numbers(model, self.estimator.factors(estimate))
        return self._latest

    @cached_property
    def _model(self) -> MixedModel:
        """The rows are straightened already, so its nodes have no transforms."""
        estimator = self.estimator
        plain = (node.replace(transform=None) for node in estimator.nodes)
        return MixedModel(Network([*estimator.template.values(), *plain]), estimator.index)

    @cached_property
    def _latest(self) -> Solver:
        n_rows = _PASSES * self.data.summary.n_incomplete
        return Solver.for_learning(self._model, self.data.context, n_rows)


def _complete(chunk: Chunk) -> Chunk:
    return chunk.complete_rows() if chunk.has_gaps else chunk


def _added(a: Statistics, b: Statistics) -> Statistics:
    moments = [ours + theirs for ours, theirs in zip(a.moments, b.moments, strict=True)]
    return Statistics(a.counts + b.counts, a.log_likelihood + b.log_likelihood, moments)


def _expected(solver: Solver, chunk: Chunk) -> Statistics:
    assert chunk.numbers is not None
    model, total = solver.model, None
    rows = model.rows(chunk.names, chunk.codes, chunk.numbers)
    for batch in solver.conditioned(rows, range(len(model.names)), pairs_in_families):
        weighed, weights = batch.weighed(), chunk.row_weights[batch.places]
        if weighed.log_evidence.min() == -inf:
            place = np.arange(chunk.n_rows)[batch.places][weighed.log_evidence.argmin()]
            raise impossible_row(chunk.row_number(int(place)))
        moments: dict[int, Moments] = {}
        for cases, shares in zip(batch.cases, weighed.weights, strict=True):
            by_case = weights if shares is None else weights[cases.row] * shares
            moments |= expected_moments(cases, batch.rows.numbers, by_case)
        counts = batch.expected_counts(weighed, weights) if chunk.names else np.zeros(0)
        found = Statistics(
            counts, float(weighed.log_evidence @ weights), [moments[v] for v in sorted(moments)]
        )
        total = found if total is None else _added(total, found)
    assert total is not None
    return total
