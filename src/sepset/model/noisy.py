"""Noisy-OR and noisy-MAX: causes that act independently, of which the strongest effect shows."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from types import MappingProxyType
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from sepset.compiling import Floats
from sepset.errors import InvalidModel, listing
from sepset.labels import Labels
from sepset.model.compact import Cause, Compact, States, finite_parameter
from sepset.model.rows import as_numbers, normalised

Row = tuple[float, ...]

T = TypeVar("T")


class Noisy(Compact[T]):
    """Each parent, and the leak, has an effect of its own. The node takes the most severe."""

    @abstractmethod
    def _severity(self, states: States) -> list[int]:
        """The positions of the node's states, from absent to most severe."""

    @abstractmethod
    def _row(self, cause: Cause | None, states: States) -> Row | None:
        """The distribution of a cause's effect, or the leak's; None if it has none."""

    def _effects(self, states: States, parents: Mapping[str, States]) -> list[Floats]:
        """The leak's row, then a table for each parent, over the node's states."""
        no_effect = np.eye(len(states))[self._severity(states)[0]]

        def row(cause: Cause | None) -> Floats:
            return no_effect if (found := self._row(cause, states)) is None else np.array(found)

        tables = [np.array([row((name, s)) for s in labels]) for name, labels in parents.items()]
        return [row(None), *tables]

    def _most_severe(self, states: States) -> Floats:
        """The table of a variable that takes the more severe of two others."""
        rank = np.argsort(self._severity(states))
        return np.asarray(np.maximum.outer(rank, rank)[..., None] == rank, np.float64)

    def _given(self, states: States, parents: Mapping[str, str]) -> Floats:
        """One row of the dense table."""
        rows = (self._row(cause, states) for cause in (None, *parents.items()))
        most_severe = self._most_severe(states)
        effects = [np.array(row) for row in rows if row is not None]
        return reduce(lambda a, b: b @ np.tensordot(a, most_severe, 1), effects)

    def _dense(self, states: States, parents: Mapping[str, States]) -> Floats:
        most_severe = self._most_severe(states)

        def combine(table: Floats, effect: Floats) -> Floats:
            # Only sums of products: a difference of cumulative sums would lose a small probability.
            return np.tensordot(table, np.einsum("sb,abc->asc", effect, most_severe), 1)

        return reduce(combine, self._effects(states, parents))


class NoisyOr(Noisy[float]):
    """A two-state node that each active cause turns `on` with its strength, independently.

    `leak` is the probability that it is on with no active cause.

    >>> import sepset as ss
    >>> causes = {("flu", "yes"): 0.8, ("cold", "yes"): 0.5}
    >>> fever = ss.Node("fever", ["yes", "no"], table=NoisyOr(causes, on="yes"))
    >>> ills = [ss.Node(name, ["yes", "no"], table=[0.1, 0.9]) for name in fever.parents]
    >>> ss.Network([fever, *ills])["fever"].table[..., 0]
    array([[0.9, 0.8],
           [0.5, 0. ]])
    """

    def __init__(self, strengths: Mapping[Any, float], on: object, leak: float = 0.0) -> None:
        super().__init__(strengths, _probability, on=str(on), leak=_probability("the leak", leak))

    @property
    def strengths(self) -> Mapping[Cause, float]:
        """For each cause, the probability that it alone turns the node on."""
        return MappingProxyType(self._causes)

    @property
    def on(self) -> str:
        """The node's active state."""
        return str(self._rest["on"])

    @property
    def leak(self) -> float:
        """The probability that the node is on with no active cause."""
        return float(self._rest["leak"])

    def _for_child(self, name: str, states: States) -> Self:
        return self._switched_on(name, states)

    def _severity(self, states: States) -> list[int]:
        return [1, 0] if states[0] == self.on else [0, 1]

    def _row(self, cause: Cause | None, states: States) -> Row:
        strength = self.leak if cause is None else self._causes.get(cause, 0.0)
        return (strength, 1 - strength) if states[0] == self.on else (1 - strength, strength)


class NoisyMax(Noisy[Row]):
    """A graded node that takes the most severe of its causes' independent effects.

    Each row, and the `leak`, is a distribution over the node's states, in the node's order. Those
    run from absent to most severe, unless `order` lists them so.

    >>> import sepset as ss
    >>> local = NoisyMax({("flu", "yes"): [0.1, 0.5, 0.4]}, leak=[0.9, 0.1, 0.0])
    >>> fever = ss.Node("fever", ["none", "mild", "high"], ["flu"], local)
    >>> ss.Network([fever, ss.Node("flu", ["yes", "no"], table=[0.1, 0.9])])["fever"].table
    array([[0.09, 0.51, 0.4 ],
           [0.9 , 0.1 , 0.  ]])
    """

    def __init__(
        self,
        rows: Mapping[Any, ArrayLike],
        leak: ArrayLike | None = None,
        *,
        order: Iterable[object] | None = None,
    ) -> None:
        super().__init__(
            rows,
            _distribution,
            leak=None if leak is None else _distribution("the leak", leak),
            order=None if order is None else tuple(map(str, order)),
        )

    @property
    def rows(self) -> Mapping[Cause, Row]:
        """For each cause, the node's distribution when that cause acts alone."""
        return MappingProxyType(self._causes)

    @property
    def leak(self) -> Row | None:
        """The node's distribution with no active cause. Inside a node it is never None."""
        return cast(Row | None, self._rest["leak"])

    @property
    def order(self) -> States | None:
        """The node's states from absent to most severe. Inside a node it is never None."""
        return cast(States | None, self._rest["order"])

    def _for_child(self, name: str, states: States) -> Self:
        if any(row and len(row) != len(states) for row in (self.leak, *self._causes.values())):
            raise InvalidModel(
                f"Each row of the NoisyMax of {name!r} needs {len(states)} numbers, one a state."
            )
        places = [Labels(states).find(state) for state in self.order or states]
        if len(places) != len(states) or set(places) != set(range(len(states))):
            raise InvalidModel(f"The order of {name!r} must list each of {listing(states)} once.")
        order = [states[place or 0] for place in places]
        leak = self.leak or [float(state == order[0]) for state in states]
        return type(self)(self._causes, leak, order=order)

    def _severity(self, states: States) -> list[int]:
        return [states.index(state) for state in self.order or states]

    def _row(self, cause: Cause | None, states: States) -> Row | None:
        return self.leak if cause is None else self._causes.get(cause)


def _probability(role: str, value: Any) -> float:
    if not 0 <= finite_parameter(role, value) <= 1:
        raise InvalidModel(f"The probability for {role} must lie between 0 and 1, not {value!r}.")
    return float(value)


def _distribution(role: str, values: Sequence[float] | ArrayLike) -> Row:
    row = as_numbers("NoisyMax", values)
    if row.ndim != 1 or not row.size:
        raise InvalidModel(f"A NoisyMax needs a list of probabilities for {role}, not {values!r}.")
    return tuple(normalised("NoisyMax", row[None], lambda _: f"the row for {role}")[0].tolist())
