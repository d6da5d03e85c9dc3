"""The plug-in estimate: a formula, with a local model in place of each probability.

Each variable lies along an *axis*: a label over its states, and a number over a grid, on which a
sum of Gaussians is all but exact. Where a sum weighs some variables by their own joint
distribution, they share one axis over the table's rows, so that many confounders need neither a
model nor a grid.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import ceil, prod
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import Floats, Ints
from sepset.context import Context
from sepset.effects.local_models import LocalModel, LocalModels
from sepset.errors import TooLarge, in_bytes, listing
from sepset.graph.causal.estimand import Estimand
from sepset.graph.causal.formulas import (
    Factor,
    Formula,
    Probability,
    Sum,
    factors_of,
    probabilities_in,
)
from sepset.graph.causal.simplifying import Algebra

_LEVELS, _OUTCOMES, _FIXED = range(3)  # the axes of the result, and that of what is given
_FEWEST_POINTS, _MOST_POINTS, _MARGIN = 16, 64, 3.0  # of a grid, whose margin is in sds
_LEAST_SD = 0.8  # in a grid's steps: a narrower Gaussian would lose its mean there
_MOST_NESTED_ROWS, _ROWS_FOR_A_SHAPE = 200_000, 2000
_COPIES = 6  # of the largest array


class Axis(NamedTuple):
    """A variable's values along the axis of some number. `step` is a grid's."""

    number: int
    values: NDArray[Any]
    step: float = 0.0


class Tensor(NamedTuple):
    """An array, with the numbers of its axes."""

    array: Floats
    axes: tuple[int, ...]


Scope = Mapping[str, Axis]


@dataclass
class PlugIn:
    """An estimand at some `levels` of the treatment, and some states of what is `given`."""

    estimand: Estimand
    models: LocalModels
    levels: Mapping[str, NDArray[Any]]
    given: Mapping[str, int]
    context: Context
    _grids: dict[str, Axis] = field(default_factory=dict)
    _blocks: dict[Sum, tuple[list[tuple[Factor, int]], Probability | None]] = field(
        default_factory=dict
    )
    _rows: dict[frozenset[str], tuple[Ints, Ints]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._cases, self._outcome = self.models.cases, self.estimand.outcome
        self._numbers = count(_FIXED + 1)
        self._most_rows = len(self._cases)
        self.is_number = not self._cases.n_cells(self._outcome)

    def __call__(self) -> Floats:
        """Return levels × the outcome's probabilities, or × its one mean."""
        if not self.is_number:
            cells = np.arange(self._cases.n_cells(self._outcome))
            states = self._cases.states_of(self._outcome, cells)
            return self._normalised({name: Axis(_OUTCOMES, own) for name, own in states.items()})
        if _is_linear(self.estimand._formula, self._outcome[0]):
            return self._result({})
        grid, shares = self._on_grid()
        return np.asarray(shares @ grid[:, None])

    def shape(self) -> tuple[Floats, Floats]:
        """Return a numeric outcome's grid, and levels × each point's share, from a few rows."""
        self._most_rows = _ROWS_FOR_A_SHAPE
        found, self._most_rows = self._on_grid(), len(self._cases)
        return found

    def _on_grid(self) -> tuple[Floats, Floats]:
        grid = self._axis(self._outcome[0])._replace(number=_OUTCOMES)
        return grid.values, self._normalised({self._outcome[0]: grid})

    def _normalised(self, outcomes: Scope) -> Floats:
        found = self._result(outcomes)
        with np.errstate(invalid="ignore"):
            return np.asarray(found / found.sum(axis=1, keepdims=True))

    def _result(self, outcomes: Scope) -> Floats:
        """An outcome with no axis stands for its mean."""
        scope = {name: Axis(_LEVELS, own) for name, own in self.levels.items()} | dict(outcomes)
        scope |= {name: Axis(_FIXED, np.array([code])) for name, code in self.given.items()}
        lengths = {_OUTCOMES: 1, _FIXED: 1} | {a.number: len(a.values) for a in scope.values()}
        ones = [Tensor(np.ones(length), (number,)) for number, length in lengths.items()]
        tensors = [*ones, *self._tensors(self.estimand._formula, scope, 1)]
        return self._product(tensors, (_LEVELS, _OUTCOMES)).array

    def _tensors(
        self, formula: Iterable[tuple[Factor, int]], scope: Scope, rows: int
    ) -> list[Tensor]:
        """`rows` is the number of combinations of rows that enclosing sums run over."""
        found = []
        for factor, power in factors_of(formula):
            if isinstance(factor, Sum):
                array, axes = self._sum(factor, scope, rows)
            else:
                array, axes = self._probability(factor, scope)
            if power != 1:  # what has probability 0 adds nothing
                array = np.power(array, power, out=np.zeros_like(array), where=array > 1e-150)
            found.append(Tensor(array, axes))
        return found

    def _probability(self, factor: Probability, scope: Scope) -> Tensor:
        own = {name: scope[name] for name in sorted(factor.variables) if name in scope}
        lengths = {_FIXED: 1} | {axis.number: len(axis.values) for axis in own.values()}
        self._check(lengths.values(), own)
        values = {
            name: axis.values.reshape([-1 if n == axis.number else 1 for n in lengths])
            for name, axis in own.items()
        } or {"": np.zeros(1)}
        array = np.ones([*lengths.values()])
        for model in self._chain(factor):
            if (axis := own.get(model.form.head)) is None:
                array *= model.predictions(values)[0]
                continue
            logs = model.log_density(values, _LEAST_SD * axis.step)
            if axis.step:
                place = list(lengths).index(axis.number)
                logs = logs - logs.max(axis=place, keepdims=True)
                logs -= np.log(np.exp(logs).sum(axis=place, keepdims=True))
            array *= np.exp(logs)
        return Tensor(array, tuple(lengths))

    def _chain(self, factor: Probability) -> list[LocalModel]:
        heads = sorted(self.estimand._graph.in_order(factor.head), key=self._outcome.__contains__)
        return self.models.chain(heads, factor.given)

    def _sum(self, factor: Sum, scope: Scope, rows: int) -> Tensor:
        inner = {n: a for n, a in scope.items() if n not in factor.over}
        body = factor.body
        tensors = []
        parts, joint = self._block(factor)
        if joint and all(name in inner and inner[name].number == _FIXED for name in joint.given):
            if joint.head not in self._rows:
                self._rows[joint.head] = self._cases.distinct(sorted(joint.head))
            firsts, place = self._rows[joint.head]
            stride = ceil(len(firsts) / self._most_rows)
            if rows == 1 or rows * len(firsts) // stride <= _MOST_NESTED_ROWS:
                is_counted = self._cases.matching({name: self.given[name] for name in joint.given})
                weights = np.bincount(place // stride, self.models.weights * is_counted)
                firsts, number = firsts[::stride], next(self._numbers)
                inner |= {v: Axis(number, self._cases.columns[v][firsts]) for v in joint.head}
                tensors.append(Tensor(weights / weights.sum(), (number,)))
                body, rows = body.difference(parts), rows * len(firsts)
        inner |= {name: self._axis(name) for name in sorted(factor.over) if name not in inner}
        tensors += self._tensors(body, inner, rows)
        return self._summed(tensors, {inner[name].number for name in factor.over})

    def _block(self, factor: Sum) -> tuple[list[tuple[Factor, int]], Probability | None]:
        """Return the factors of a sum that are the joint distribution of some of its variables."""
        if factor not in self._blocks:
            algebra, parts, joint = Algebra(self.estimand._graph), list[tuple[Factor, int]](), None
            own = [f for f, power in factor.body if isinstance(f, Probability) and power == 1]
            for part in sorted(
                own, key=lambda f: (max(algebra.graph.rank[v] for v in f.head), f.key)
            ):
                known = self.given.keys() - factor.over | (joint.head if joint else set())
                is_closed = part.head <= factor.over and part.given <= known
                if is_closed and (wider := algebra.joined([*parts, (part, 1)])):
                    parts, joint = [*parts, (part, 1)], wider
            self._blocks[factor] = parts, joint
        return self._blocks[factor]

    def _axis(self, name: str) -> Axis:
        if size := self._cases.sizes[name]:
            return Axis(next(self._numbers), np.arange(size))
        if name not in self._grids:
            factors = (f for f in probabilities_in(self.estimand._formula) if name in f.head)
            own = [m.sds for f in factors for m in self._chain(f) if m.form.head == name]
            sds, column = np.concatenate(own), self._cases.columns[name]
            low, high = column.min() - _MARGIN * sds.max(), column.max() + _MARGIN * sds.max()
            n_points = int(np.clip(2 + (high - low) / sds.min(), _FEWEST_POINTS, _MOST_POINTS))
            self._grids[name] = Axis(0, *np.linspace(low, high, n_points, retstep=True))
        return self._grids[name]._replace(number=next(self._numbers))

    def _summed(self, tensors: list[Tensor], numbers: set[int]) -> Tensor:
        """Sum out one axis after another, always that with the smallest product."""

        def lengths_with(number: int) -> dict[int, int]:
            return _lengths(tensor for tensor in tensors if number in tensor.axes)

        while numbers:
            number = min(sorted(numbers), key=lambda each: prod(lengths_with(each).values()))
            kept = tuple(each for each in lengths_with(number) if each != number)
            summed = self._product([t for t in tensors if number in t.axes], kept)
            tensors = [*(t for t in tensors if number not in t.axes), summed]
            numbers = numbers - {number}
        return self._product(tensors, tuple(_lengths(tensors)))

    def _product(self, tensors: Sequence[Tensor], kept: tuple[int, ...]) -> Tensor:
        self._check((lengths := _lengths(tensors)).values(), ())
        letter = dict(zip(lengths, ascii_letters, strict=False))
        *rest, last = sorted(tensors, key=lambda tensor: tensor.array.size)
        small = Tensor(np.ones(()), ())
        for tensor in rest:
            small = _einsum(small, tensor, tuple(_lengths([small, tensor])), letter)
        return _einsum(small, last, kept, letter)

    def _check(self, lengths: Iterable[int], names: Iterable[str]) -> None:
        size = prod(lengths)
        if size > self.context.work or not self.context.allows(8 * _COPIES * size):
            among = f" over {listing(names)}" if names else ""
            raise TooLarge(
                f"The formula needs an array of {in_bytes(8 * size)}{among}. List some of its "
                "variables as hidden if the effect stays identifiable, bin its numbers, or raise "
                "max_memory and max_work."
            )


def _lengths(tensors: Iterable[Tensor]) -> dict[int, int]:
    return {n: length for t in tensors for n, length in zip(t.axes, t.array.shape, strict=True)}


def _einsum(a: Tensor, b: Tensor, kept: tuple[int, ...], letter: Mapping[int, str]) -> Tensor:
    first, second, result = (
        "".join(map(letter.__getitem__, axes)) for axes in (a.axes, b.axes, kept)
    )
    return Tensor(np.asarray(np.einsum(f"{first},{second}->{result}", a.array, b.array)), kept)


def _is_linear(formula: Formula, name: str) -> bool:
    """Whether a variable is free in one factor alone, as a head, so that its mean can stand in."""
    own = [(factor, power) for factor, power in formula if name in factor.variables]
    if len(own) != 1 or own[0][1] != 1:
        return False
    factor = own[0][0]
    return _is_linear(factor.body, name) if isinstance(factor, Sum) else name in factor.head
