"""Expectation maximisation with tables that are tied across the steps (Baum and others, 1970)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from sepset.context import Context
from sepset.errors import DataError
from sepset.inference.dynamic.routes import Routes
from sepset.learning.continuous.em import MixedEM
from sepset.learning.continuous.statistics import straightened
from sepset.learning.dynamic.estimator import StackEstimator
from sepset.learning.dynamic.stacking import Stack
from sepset.learning.parameters.em import EM, Statistics
from sepset.learning.parameters.estimator import Estimate, Estimator, without_records
from sepset.learning.priors import Prior, check_dynamic_prior
from sepset.model.continuous.moments import Moments
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.network import Network
from sepset.model.support import Support
from sepset.tables.sequences.steps import Steps


class SequenceEM(EM):
    """EM for a discrete dynamic network.

    Its estimator and its data are those of a `Stack`. The E-step goes along the sequences.
    """

    def __init__(
        self, stack: Stack, steps: Steps, prior: Prior, fixed: Collection[str], context: Context
    ) -> None:
        check_dynamic_prior(prior)
        self.stack, self._steps, self.method = stack, steps, "em"
        self.data = stack.dataset(steps, context.for_steps())
        self.estimator = self._estimator(prior, {*stack.roots, *stack.names_of(fixed)})
        self._routes = Routes(stack.dbn, steps, self.data.context)

    def _estimator(self, prior: Prior, fixed: Collection[str]) -> Estimator:
        return Estimator(self.stack.net, prior, fixed, self.data.context)

    @property
    def iterates(self) -> bool:
        return bool(self._steps.with_gaps or self.estimator.index.wide)

    @property
    def hidden(self) -> list[str]:
        return sorted(self._steps.hidden)

    @property
    def latent(self) -> list[str]:
        dbn, found = self.stack.dbn, set(self.stack.dbn) - self._steps.hidden
        for _ in self.hidden:
            found |= {
                lagged(p).variable for node in dbn.nodes if node.name in found for p in node.parents
            }
        return sorted(found & self._steps.hidden)

    def starts(
        self, hidden: Collection[str], trusted: bool, rng: np.random.Generator
    ) -> Iterator[Estimate]:
        """Given tables start as they are, zeros and all, if they tell hidden states apart."""
        others = super().starts(self.stack.names_of(hidden), False, rng)
        if trusted and hidden and all(map(self._has_effect, self.latent)):
            yield self.estimator.given
            yield from islice(others, 1, None)
        yield from others

    def network(self, estimate: Estimate, metadata: Any) -> Any:
        notes = without_records(self.stack.dbn.metadata)
        return self.stack.unstacked(super().network(estimate, {}), notes | metadata)

    def _supports(self, net: Network) -> dict[str, Support]:
        """The stack's gaps are not the table's, so they are not kept."""
        return {name: replace(own, gaps=None) for name, own in super()._supports(net).items()}

    def _shown(self) -> Statistics:
        return self.observed(self.data)

    def _has_effect(self, variable: str) -> bool:
        """Whether another variable's given distribution differs by its states."""
        dbn = self.stack.dbn
        for node in (node for node in dbn.nodes if node.name != variable):
            axes = [axis for axis, p in enumerate(node.parents) if lagged(p).variable == variable]
            if axes and node._local._STORES_TABLE:
                if any(np.ptp(node.table, axis).any() for axis in axes):
                    return True
            elif axes and (
                variable in dbn.continuous
                or np.ptp(node._local._grid(node._family).numbers, 0).any()
            ):
                return True
        return False

    @cached_property
    def _no_moments(self) -> Sequence[Moments]:
        return self._empty_statistics().moments

    def _first_estimate(self, estimate: Estimate) -> Estimate:
        return estimate if self.iterates else self.maximised(self._shown(), estimate)

    def _expect(self, estimate: Estimate) -> Statistics:
        estimator = self.estimator
        found = self._routes.tallies(self.stack.unstacked(estimator.network(estimate)))
        if found.impossible is not None:
            raise ImpossibleSequence(found.impossible)
        counts = np.zeros(len(estimator.free))
        for name, key in self.stack.keys.items():
            if key in found.counts:
                for own, table in zip(
                    estimator.tables_of(counts, estimator.template[name]),
                    found.counts[key],
                    strict=True,
                ):
                    own[...] = table
        nothing, names = self._no_moments, self.data.schema.continuous
        moments = [
            found.moments.get(self.stack.keys.get(name, ("", 0)), none)
            for name, none in zip(names, nothing, strict=True)
        ]
        return Statistics(counts, found.log_likelihood, moments)


class MixedSequenceEM(SequenceEM, MixedEM):
    """EM for a dynamic network with Gaussian nodes."""

    def _estimator(self, prior: Prior, fixed: Collection[str]) -> Estimator:
        estimator = StackEstimator(self.stack, self._steps, prior, fixed, self.data)
        self._straight, self._families = self.data.map(straightened), estimator.families(self.data)
        return estimator


class ImpossibleSequence(DataError):
    """The tables that EM starts from, or holds fixed, rule out a `sequence`."""

    def __init__(self, sequence: int) -> None:
        super().__init__("A sequence has probability zero under the given tables.")
        self.sequence = sequence


def sequence_em(
    dbn: DynamicNetwork, steps: Steps, prior: Prior, fixed: Collection[str], context: Context
) -> SequenceEM:
    return (MixedSequenceEM if dbn.continuous else SequenceEM)(
        Stack(dbn), steps, prior, fixed, context
    )
