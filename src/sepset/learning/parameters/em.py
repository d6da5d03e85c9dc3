"""Expectation maximisation, soft and hard, and where it starts.

The objective is the log-likelihood plus Σ pseudocount × ln(parameter). Neither kind lowers it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sepset.checks import positive, whole
from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import counted, listing, warn
from sepset.learning.parameters.completion import with_best_fillings
from sepset.learning.parameters.estimator import Estimate, Estimator
from sepset.learning.parameters.sufficient_statistics import EStep, observed_counts
from sepset.learning.parameters.supports import discrete_supports
from sepset.learning.parameters.symmetry import symmetric_variables
from sepset.learning.priors import Prior, in_words
from sepset.model.continuous.moments import Moments
from sepset.model.network import Network
from sepset.model.support import Support
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

METHODS = ("em", "hard-em")
TOLERANCE, MAX_ITERATIONS = 1e-7, 1000

_SMOOTHING = 0.5  # imaginary rows in each row of a starting table, so that nothing is ruled out
_NOISE = 0.1  # the share of a given table that is random at the start, to break symmetry
_AS_GOOD_AS_ZERO, _INSTEAD_OF_ZERO = 1e-9, 1e-4  # at the start: EM never leaves a zero


class Limits(NamedTuple):
    """When EM stops: at a gain of no more than `tolerance` a row, or after `max_iterations`."""

    tolerance: float = TOLERANCE
    max_iterations: int = MAX_ITERATIONS

    @classmethod
    def checked(cls, tolerance: object, max_iterations: object) -> "Limits":
        return cls(
            positive("tolerance", tolerance, or_zero=True),
            whole("max_iterations", max_iterations, 1),
        )


DEFAULT_LIMITS = Limits()


class Statistics(NamedTuple):
    """What an E-step finds. `moments` are those of any continuous families."""

    counts: Floats
    log_likelihood: float
    moments: Sequence[Moments] = ()


class Run(NamedTuple):
    """One run of EM. Its traces have a number for the start and for each iteration."""

    estimate: Estimate
    counts: Floats
    log_likelihoods: list[float]
    objectives: list[float]
    converged: bool
    moments: Sequence[Moments] = ()


@dataclass
class EM:
    """Expectation maximisation of one network's tables on one table of cases."""

    estimator: Estimator
    data: Dataset
    method: str

    def __post_init__(self) -> None:
        self._is_hard = self.method == "hard-em" and self.data.has_gaps
        self._soft = EStep(self.estimator, self.data)

    @property
    def iterates(self) -> bool:
        """Whether anything is unobserved. If not, the tables are simply counted."""
        return not self._soft.is_certain

    @property
    def hidden(self) -> list[str]:
        """The variables that no row shows."""
        return self.data.hidden

    @property
    def latent(self) -> list[str]:
        """The hidden variables that have an observed descendant."""
        hidden = set(self.hidden)
        return sorted(
            self.estimator.whole.dag.ancestors(set(self.data.schema.nodes) - hidden) & hidden
        )

    def run(
        self,
        estimate: Estimate,
        tolerance: float = TOLERANCE,
        max_iterations: int = MAX_ITERATIONS,
        report: Callable[[int], object] = lambda done: None,
    ) -> Run:
        """Iterate until the objective gains no more than `tolerance` for each row."""
        log_likelihoods, objectives = [], list[float]()
        estimate = self._first_estimate(estimate)
        while True:
            found = self._expect(estimate)
            log_likelihoods.append(found.log_likelihood)
            objectives.append(found.log_likelihood + self._log_prior(estimate, found))
            gain = objectives[-1] - objectives[-2] if len(objectives) > 1 else np.inf
            if found.moments:  # their imaginary rows follow the counts, so the objective may dip
                gain = abs(gain)
            converged = not self.iterates or bool(gain <= tolerance * self.data.total_weight)
            if converged or len(objectives) > max_iterations:
                return Run(
                    estimate, found.counts, log_likelihoods, objectives, converged, found.moments
                )
            report(len(objectives))
            estimate = self.maximised(found, estimate)

    def network(self, estimate: Estimate, metadata: Mapping[str, Any]) -> Network:
        """Return the fitted network, with the counts behind its nodes."""
        return self.supported(self.estimator.network(estimate, metadata))

    def supported(self, net: Network) -> Network:
        """Return a network of the estimator's graph and forms, with the data's counts."""
        supports = self._supports(net)
        return Network((node._with_support(supports[n]) for n, node in net.items()), net._metadata)

    def _supports(self, net: Network) -> dict[str, Support]:
        return discrete_supports(self.estimator, self.data, self._shown().counts)

    def _shown(self) -> Statistics:
        """Return the statistics of the rows that show each whole family."""
        return self.observed(self.data) if self.iterates else Statistics(self._soft.certain, 0.0)

    def observed(self, data: Dataset) -> Statistics:
        """Return the statistics of another table, which has no gaps."""
        return Statistics(observed_counts(self.estimator, data), 0.0)

    def from_prior(self) -> Network:
        """Return the network that the prior alone gives."""
        estimator = self.estimator
        return estimator.network(self.maximised(self._empty_statistics(), estimator.given))

    def _empty_statistics(self) -> Statistics:
        return Statistics(np.zeros(len(self.estimator.free)), 0.0)

    def maximised(self, found: Statistics, before: Estimate) -> Estimate:
        return self.estimator.maximised(found.counts, before)

    def starts(
        self, hidden: Collection[str], trusted: bool, rng: np.random.Generator
    ) -> Iterator[Estimate]:
        """First from what is known, then at random, without end.

        With `hidden` variables, the first start is the template's tables if those are `trusted`,
        with noise only where they are symmetric. Otherwise it is from what is observed, and random
        around the hidden.
        """
        estimator, given = self.estimator, self.estimator.given
        if not self.iterates:
            yield given
            return
        noise = estimator.normalised(rng.gamma(2.0, size=len(given.values)))
        near = (1 - _NOISE) * given.values + _NOISE * noise if trusted else noise
        if trusted and hidden:
            first = np.where(given.values < _AS_GOOD_AS_ZERO, _INSTEAD_OF_ZERO, given.values)
            unknown, always = symmetric_variables(estimator, hidden), set[str]()
        else:
            even = estimator.normalised(np.ones(len(given.values)))
            first = observed_counts(estimator, self.data) + _SMOOTHING * even
            unknown, always = set(hidden), set(estimator.index.wide)
        first = estimator.normalised(first)
        for name, node in estimator.template.items():
            if name in always or unknown.intersection([name, *node.parents]):
                for factor in estimator.index.tables_of(name):
                    estimator.table(first, factor)[...] = estimator.table(near, factor)
        while True:
            yield estimator.from_tables(first)
            first = estimator.normalised(rng.gamma(2.0, size=len(first)))

    def _first_estimate(self, estimate: Estimate) -> Estimate:
        return estimate if self.iterates else self.estimator.maximised(self._soft.certain, estimate)

    def _log_prior(self, estimate: Estimate, found: Statistics) -> float:
        return self.estimator.log_prior(estimate)

    def _expect(self, estimate: Estimate) -> Statistics:
        if not self._is_hard:
            return Statistics(*self._soft(estimate))
        found = self.data.total(partial(_hard_counts, self.estimator, estimate, self.data.context))
        return Statistics(found[:-1], float(found[-1]))


def _hard_counts(
    estimator: Estimator, estimate: Estimate, context: Context, chunk: Chunk
) -> Floats:
    """The counts with each row's best filling, and then their log-likelihood."""
    filled = with_best_fillings(estimator.network(estimate), chunk, context)
    return np.append(*EStep(estimator, Dataset.of(filled, context))(estimate))


def _weights_set(data: Dataset) -> dict[str, float]:
    return {name: data.total_weight - data.weight_for(name) for name in data.schema.intervened}


def fitting_record(em: EM, run: Run, prior: Prior) -> dict[str, Any]:
    """Return what goes into a network's metadata, and warn if EM was stopped short."""
    iterations = len(run.objectives) - 1
    if not run.converged:
        gain = (run.objectives[-1] - run.objectives[-2]) / em.data.total_weight
        warn(
            f"EM has not converged after {counted(iterations, 'iteration')}: the last gained "
            f"{gain:.2g} a row. fit takes a higher max_iterations, or a looser tolerance."
        )
    return {
        "method": em.method,
        "prior": in_words(prior),
        "rows": em.data.n_rows_read,
        "total_weight": em.data.total_weight,
        "iterations": iterations,
        "converged": run.converged,
        "log_likelihood": run.log_likelihoods[-1],
        "log_likelihood_trace": run.log_likelihoods,
        "objective_trace": run.objectives,
        "unseen_combinations": em.estimator.unseen_rows(run.counts)
        + sum(int((m.count == 0).sum()) for m in run.moments),
        **({"intervened": _weights_set(em.data)} if em.data.schema.regimes else {}),
    }


def warn_of_unknowable(names: Collection[str]) -> None:
    warn(
        f"The data says nothing of {listing(names)}, with no cell and no observed "
        "descendant, so no table was learned there. Listing it under `fixed` says so."
    )
