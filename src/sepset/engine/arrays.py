"""Running a schedule with NumPy, for questions too small to be worth loading Numba.

An observed variable keeps its axis, cut down to length 1, so one plan serves any evidence. Nothing
is scaled: if the processor signals an underflow, the whole question is redone in logarithms.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats
from sepset.engine.factors import Scope
from sepset.engine.planning.elimination import Problem
from sepset.engine.planning.schedule import schedule
from sepset.engine.planning.search import FIRST_TRY, search
from sepset.engine.planning.sets import pack, unpack

Index = tuple[slice | int | None, ...]


class _Semiring(NamedTuple):
    one: float
    times: Callable[..., Any]
    total: Callable[..., Any]
    inverse: Callable[..., Any]


_PLAIN = _Semiring(1.0, np.multiply, np.add.reduce, np.reciprocal)
_LOGS = _Semiring(0.0, np.add, np.logaddexp.reduce, np.negative)


class _Operand(NamedTuple):
    """How a tensor meets the other two of its step."""

    tensor: int
    widen: Index  # adds the step's other axes
    lacking: tuple[int, ...]  # their positions


class ArrayPlan:
    """A schedule with its broadcasting worked out. Variables of size 1 are cut out."""

    def __init__(self, sizes: Sequence[int], scopes: Sequence[Scope]) -> None:
        problem = Problem(np.array(sizes, np.int64), np.zeros(len(sizes), np.int64), pack(scopes))
        self.elimination = search(problem, FIRST_TRY)
        plan = self.schedule = schedule(problem, self.elimination)
        self.terms = float(plan.terms.sum()) if self.elimination.total < inf else inf
        self.peak_bytes = 8 * (2 * plan.entries[: plan.root + 1].sum() + 2 * plan.terms.max())
        axes, axis = unpack(plan.axes), plan.axis.tolist()
        # A leaf's cut-out variables go first, where indexing removes them.
        self._orders = [sorted(range(len(s)), key=[axis[v] for v in s].__getitem__) for s in scopes]
        self._cuts = [(0,) * (len(s) - len(axes[leaf])) for leaf, s in enumerate(scopes)]
        self._steps: list[tuple[_Operand, ...]] = []
        self._consumer = {}
        for step in range(plan.unit + 1, plan.root + 1):
            left, right = int(plan.left[step]), int(plan.right[step])
            union = sorted({*axes[left], *axes[right]})
            self._steps.append(tuple(_operand(t, axes[t], union) for t in (step, left, right)))
            self._consumer[left] = self._consumer[right] = step
        self._readers = {
            v: (reader, tuple(i for i, other in enumerate(axes[reader]) if other != axis[v]))
            for v, reader in zip(plan.variable.tolist(), plan.reader.tolist(), strict=True)
        }

    def propagate(
        self, tables: Sequence[Floats], variables: Sequence[int], leaves: Sequence[int]
    ) -> tuple[float, list[Floats]]:
        """ln of the total, and posteriors: of `variables`, then over the scopes of `leaves`."""
        tensors = [
            table.transpose(order)[cut]
            for table, order, cut in zip(tables, self._orders, self._cuts, strict=True)
        ]
        try:
            with np.errstate(all="raise", divide="ignore"):
                total, weights = self._run(_PLAIN, tensors, variables, leaves)
                total = np.log(total)
        except FloatingPointError:
            with np.errstate(divide="ignore", under="ignore"):
                total, weights = self._run(_LOGS, [*map(np.log, tensors)], variables, leaves)
                weights = [np.exp(each) for each in weights]
        for place, leaf in enumerate(leaves if weights else (), len(variables)):
            stored = weights[place].reshape([tables[leaf].shape[i] for i in self._orders[leaf]])
            weights[place] = stored.transpose(np.argsort(self._orders[leaf]))
        return float(total), [each / each.sum() for each in weights]

    def _run(
        self, ring: _Semiring, leaves: list[Floats], variables: Sequence[int], joints: Sequence[int]
    ) -> tuple[float, list[Floats]]:
        times, total = ring.times, ring.total
        values = [*leaves, np.array(ring.one)]
        for out, left, right in self._steps:
            product = times(values[left.tensor][left.widen], values[right.tensor][right.widen])
            values.append(total(product, out.lacking) if out.lacking else product)
        if values[-1] == (0.0 if ring is _PLAIN else -inf):
            return float(values[-1]), []
        unit = (self.schedule.unit, ())  # the marginal of a variable that was cut out
        reads = [self._readers.get(v, unit) for v in variables] + [(leaf, ()) for leaf in joints]
        derived = self._on_the_way_to([tensor for tensor, _ in reads])
        derivatives = {len(values) - 1: ring.inverse(values[-1]), unit[0]: values[unit[0]]}
        for out, left, right in reversed(self._steps):
            for operand, other in ((left, right), (right, left)):
                if operand.tensor in derived:
                    above = derivatives[out.tensor][out.widen]
                    product = times(above, values[other.tensor][other.widen])
                    lacking = operand.lacking
                    derivatives[operand.tensor] = total(product, lacking) if lacking else product
        weights = [total(times(values[t], derivatives[t]), others) for t, others in reads]
        return float(values[-1]), weights

    def _on_the_way_to(self, tensors: list[int]) -> set[int]:
        marked = {NONE, self.schedule.unit}
        for tensor in tensors:
            while tensor not in marked:
                marked.add(tensor)
                tensor = self._consumer.get(tensor, NONE)
        return marked - {self.schedule.unit}


def _operand(tensor: int, axes: list[int], union: list[int]) -> _Operand:
    widen = tuple(slice(None) if axis in axes else None for axis in union)
    return _Operand(tensor, widen, tuple(i for i, part in enumerate(widen) if part is None))


array_plan = lru_cache(maxsize=256)(ArrayPlan)
