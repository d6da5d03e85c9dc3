"""What the engine can compute for each row. Each kind of output says how its numbers are laid out.

A *slot* is one number of a row's result: `Result.values` is slots × rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Ints, check_range
from sepset.engine.factors import Factors


class Slots(NamedTuple):
    """An output as kernels see it: the first slot of each variable and of each factor."""

    variable_slot: Ints  # NONE where it is not wanted
    factor_slot: Ints
    n_slots: int
    draws: int = 0  # for samples: how many for each row, and the key of their random stream
    key: int = 0


class Output(ABC):
    """A kind of result. With any of them, each row also gets ln P(its evidence)."""

    @abstractmethod
    def slots(self, factors: Factors) -> Slots: ...


@dataclass(frozen=True)
class Marginals(Output):
    """The posterior of each of `variables`, then that over the scope of each factor in `joints`.

    A joint is laid out as its factor's table is. Without `needs_total`, the log-evidence that comes
    back may tell only whether the evidence is possible, which allows more pruning.
    """

    variables: Sequence[int] = ()
    joints: Sequence[int] = ()
    needs_total: bool = True

    def slots(self, factors: Factors) -> Slots:
        variables, joints = np.array(self.variables, np.int64), np.array(self.joints, np.int64)
        check_range("A variable", variables, 0, len(factors.sizes))
        check_range("A factor", joints, 0, len(factors.scopes))
        entries = [factors.tables[factor].size for factor in self.joints]
        starts = np.concatenate([[0], factors.size_array[variables], entries]).cumsum(
            dtype=np.int64
        )
        variable_slot = np.full(len(factors.sizes), NONE)
        factor_slot = np.full(len(factors.scopes), NONE)
        variable_slot[variables], factor_slot[joints] = (
            starts[: len(variables)],
            starts[len(variables) : -1],
        )
        return Slots(variable_slot, factor_slot, int(starts[-1]))


@dataclass(frozen=True)
class Retractions(Output):
    """For each of `variables`, the odds against its finding, given the row's other evidence.

    Only a circuit has them, and only for a row whose log-evidence comes back finite. That is NaN in
    any other regime, and in a row that needs logarithms.
    """

    variables: Sequence[int]

    def slots(self, factors: Factors) -> Slots:
        check_range("A variable", self.variables, 0, len(factors.sizes))
        variable_slot = np.full(len(factors.sizes), NONE)
        variable_slot[list(self.variables)] = range(len(self.variables))
        return Slots(variable_slot, np.full(len(factors.scopes), NONE), len(self.variables))


@dataclass(frozen=True)
class BestStates(Output):
    """The most probable explanation: slot `v` gets the state of variable `v`.

    In place of the log-evidence comes the explanation's score; see `ties`.
    """

    def slots(self, factors: Factors) -> Slots:
        n = len(factors.sizes)
        return Slots(np.arange(n), np.full(len(factors.scopes), NONE), n)


@dataclass(frozen=True)
class Samples(Output):
    """`draws` exact posterior samples: slot `draw × variables + v` gets a state of `v`."""

    draws: int
    key: int

    def slots(self, factors: Factors) -> Slots:
        one = BestStates().slots(factors)
        return one._replace(n_slots=self.draws * one.n_slots, draws=self.draws, key=self.key)


@dataclass(frozen=True)
class ExpectedCounts(Output):
    """The posterior over every factor's scope, summed over the rows with their weights.

    Its values are one flat array, laid out as `factors.packed.values`.
    """

    def slots(self, factors: Factors) -> Slots:
        return Marginals(joints=range(len(factors.scopes))).slots(factors)


@dataclass(frozen=True)
class Derivatives(Output):
    """ln of the derivative of P(evidence) by each entry of these factors, zeros included."""

    factors: Sequence[int]

    def slots(self, factors: Factors) -> Slots:
        return Marginals(joints=self.factors).slots(factors)
