"""The joint distributions of a diagram's variables under the evidence, and means under them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.engine.question import Question
from sepset.errors import TooLarge, in_bytes, listing
from sepset.graph.separators import irreducible_separators
from sepset.inference.continuous.one_case import case_joint
from sepset.inference.decisions.potentials import (
    ONE,
    Axes,
    Axis,
    Potential,
    joined,
    matrix_product,
    shape_of,
    size_of,
    total_of,
)
from sepset.inference.questions import posteriors_or_raise
from sepset.inference.variable_index import VariableIndex, index_of
from sepset.model.decisions.utility import FORBIDDEN
from sepset.model.evidence import Evidence
from sepset.model.network import Network

_WORTH_SPLITTING = 2**15  # entries
_SMALL, _MANY = 2**10, 4  # many joints of so few entries are asked for together
_WORKING_COPIES, _MOST_AXES = 4, 62


class Joints(ABC):
    """Joint distributions over any axes, each of them for all the cases."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._found: dict[Axes, Potential] = {(): ONE}

    @abstractmethod
    def _inferred(self, axes: Axes) -> Potential: ...

    def of(self, axes: Axes) -> Potential:
        """Return the joint distribution. It is summed out of a larger one, if one is there."""
        if axes not in self._found:
            self.check_fits(axes)
            larger = self._smallest_over(axes)
            self._found[axes] = larger.reduced_to(axes) if larger else self._inferred(axes)
        return self._found[axes]

    def weighed(self, values: Potential, kept: Axes) -> Potential:
        """Return the sum of probability × value for each combination of `kept`."""
        joint = self.of(joined(kept, values.axes))
        n_summed = len(joint.axes) - len(kept)
        if joint.axes[n_summed:] != kept or values.axes != joint.axes:
            return (joint * values).reduced_to(kept)
        both = (each.values.reshape(-1, size_of(kept), each.n_cases) for each in (joint, values))
        sums = np.einsum("sk...,sk...->k...", *both)  # which spares a copy of a large table
        return Potential(kept, sums.reshape(*shape_of(kept), -1))

    def expect(self, scopes: Iterable[Axes]) -> None:  # noqa: B027
        """Take note that these will be asked for."""

    def check_fits(self, axes: Axes) -> None:
        size = 8.0 * _WORKING_COPIES * min(size_of(axes), 10**300)
        if len(axes) > _MOST_AXES or not self.context.allows(size):
            raise TooLarge(
                f"This needs a table over {len(axes):,} variables "
                f"({listing(a.name for a in reversed(axes))}), and {in_bytes(size)} to work on it. "
                f"max_memory allows {in_bytes(self.context.memory)}."
            )

    def _smallest_over(self, axes: Axes) -> Potential | None:
        larger = [each for own, each in self._found.items() if set(axes).issubset(own)]
        return min(larger, key=lambda each: each.values.size, default=None)


class CaseJoints(Joints):
    """The joint distributions of one case, from the engine.

    A large one is the matrix product of two halves, where a few variables separate those.
    """

    def __init__(
        self, net: Network, evidence: Evidence, axes: Mapping[str, Axis], context: Context
    ) -> None:
        super().__init__(context)
        self._net, self._evidence, self._axes = net, evidence, axes

    def _inferred(self, axes: Axes) -> Potential:
        if halves := self._halves(axes):
            return matrix_product(*halves)
        net, evidence, names = self._net, self._evidence, [axis.name for axis in axes]
        if net.continuous:
            found: Any = case_joint(net, evidence, names, self.context)
            return Potential.of(axes, found.probabilities)
        question = index_of(net).joint_question(evidence, names, self.context)
        return Potential.of(axes, posteriors_or_raise(net, evidence, question, self.context)[0])

    def weighed(self, values: Potential, kept: Axes) -> Potential:
        """Where the values hang on the later half alone, the whole joint is never made."""
        axes = joined(kept, values.axes)
        if values.n_cases == 1 and not self._smallest_over(axes) and (halves := self._halves(axes)):
            late, early = halves
            if set(values.axes) <= set(late.axes) and set(early.axes) & set(axes) <= set(kept):
                self.check_fits(kept)
                return matrix_product((late * values).reduced_to({*kept, *early.axes}), early)
        return super().weighed(values, kept)

    def expect(self, scopes: Iterable[Axes]) -> None:
        """Many small ones share one plan and one pass."""
        small = [
            a for a in dict.fromkeys(scopes) if size_of(a) <= _SMALL and not self._smallest_over(a)
        ]
        if len(small) < _MANY or self._net.continuous:
            return
        index = index_of(self._net)
        base = index.question(self._evidence, [axis.name for axis in joined(*small)])
        factors = base.factors.with_weights([ones_over(index, axes) for axes in small])
        joints = range(len(base.factors.scopes), len(factors.scopes))
        question = Question(factors, base.observed, joints=joints, needs_total=False)
        with suppress(TooLarge):  # each by itself may still fit
            found = posteriors_or_raise(self._net, self._evidence, question, self.context)
            self._found |= zip(small, map(Potential.of, small, found), strict=True)

    def _halves(self, axes: Axes) -> tuple[Potential, Potential] | None:
        """Return P(later half | separator) and P(earlier half, separator), if that saves work."""
        if size_of(axes) < _WORTH_SPLITTING or len(axes) < 2:
            return None
        late, early = axes[: len(axes) // 2], axes[len(axes) // 2 :]
        later = {axis.name for axis in late}
        earlier = {*(axis.name for axis in early), *self._evidence.names}
        if later & earlier:
            return None
        among = [name for name in self._axes if name not in later and name not in earlier]
        names = next(irreducible_separators(self._net.dag, later, earlier, among=among), None)
        between = joined(map(self._axes.__getitem__, names or ()))
        if names is None or size_of(between) ** 2 > min(size_of(late), size_of(early)):
            return None
        return self.of(joined(late, between)).per(self.of(between)), self.of(joined(early, between))


def ones_over(index: VariableIndex, axes: Axes) -> tuple[tuple[int, ...], Floats]:
    """Return a factor whose posterior is the joint distribution of its variables."""
    return tuple(index.numbers(a.name for a in axes)), np.ones(shape_of(axes))


def mean_of(
    utilities: Sequence[Potential],
    joints: Joints,
    kept: Axes,
    risk_tolerance: float | None,
    chosen: Axis | None = None,
) -> Potential:
    """Return the expected utility given `kept` or, with a risk tolerance, the certainty equivalent.

    It is forbidden if anything that can occur is, and 0 where `kept` cannot occur. `chosen` may
    name an open decision among those, which is uniform whatever the others are.
    """
    joints.check_fits(joined(*(each.axes for each in utilities)))
    if set((total := total_of(utilities)).axes).issubset(kept):
        return total
    if total.values.min() == FORBIDDEN:
        is_forbidden = total.values == FORBIDDEN
        allowed = total.mapped(np.where(is_forbidden, 0, total.values))
        mean = mean_of([allowed], joints, kept, risk_tolerance, chosen)
        chance = joints.weighed(total.mapped(is_forbidden.astype(float)), kept)
        return mean.mapped(np.where(chance.values > 0, FORBIDDEN, mean.values))
    if risk_tolerance is not None:
        shares = joints.of(joined(kept, total.axes)).per(joints.of(kept))
        return _certainty_equivalent(total, shares, kept, risk_tolerance)
    others = tuple(axis for axis in kept if axis != chosen)
    mean = joints.weighed(total, kept).per(joints.of(others), in_place=True)
    if chosen:
        mean.values[...] *= chosen.size
    return mean


def _certainty_equivalent(
    values: Potential, shares: Potential, kept: Axes, tolerance: float
) -> Potential:
    """Return −ρ ln E exp(−value / ρ), measured from the weightiest value so that none overflows.

    That is the worst for one who is averse to risk, and the best for one who seeks it.
    """
    sign = -np.sign(tolerance)
    signed = np.where(shares.values > 0, sign * values.over(shares.axes), -np.inf)
    top = shares.mapped(signed).reduced_to(kept, np.maximum)
    is_possible = top.values > -np.inf
    top = top.mapped(np.where(is_possible, top.values, 0))
    with np.errstate(all="ignore"):
        exponents = (signed - top.over(shares.axes)) / abs(tolerance)
        mean, mean_less_one = (
            shares.mapped(shares.values * function(exponents)).reduced_to(kept).values
            for function in (np.exp, np.expm1)
        )
        logs = np.where(mean > 0.5, np.log1p(mean_less_one), np.log(mean))
    return top.mapped(np.where(is_possible, sign * top.values - tolerance * logs, 0))
