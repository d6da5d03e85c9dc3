"""A decision, with its options and what is known when it is taken."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel
from sepset.labels import Labels
from sepset.model.lacking import ExplainsWhatItLacks
from sepset.model.local.interface import Family, LocalDistribution, Shares, States
from sepset.model.node import Node
from sepset.model.node_base import NodeBase, distinct_labels


class Decision(NodeBase, ExplainsWhatItLacks):
    """A choice among `options`. Its `parents` are what is known when it is taken.

    >>> Decision("drill", ["yes", "no"], ["survey"])
    <Decision 'drill': options ('yes', 'no'), knowing ('survey',)>
    """

    bins = None
    _LACKS = dict.fromkeys(
        ("table", "local", "to_frame"),
        "is a decision, so it has no table. Its `options` are what may be chosen, and "
        "solve(diagram)[name] is its best policy.",
    )

    def __init__(
        self,
        name: str,
        options: Iterable[object],
        parents: Iterable[str] = (),
        *,
        title: str | None = None,
        position: Sequence[float] | None = None,
        description: str | None = None,
    ) -> None:
        super().__init__(name, parents, title, position, description)
        self._states = distinct_labels(self._name, "option", options)
        if not self._states:
            raise InvalidModel(f"{self._name!r} needs at least one option.")
        self._labels = Labels(self._states)
        self._hold(_FreeChoice())

    @property
    def options(self) -> tuple[str, ...]:
        """The labels of what may be chosen."""
        return self._states

    @property
    def states(self) -> tuple[str, ...]:
        """The same as `options`."""
        return self._states

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the constructor's arguments changed, such as its `title`."""
        if not isinstance(changes.pop("table", self._local), _FreeChoice):
            _refuse_a_table(self._name)
        if changes.get("bins") is None:  # the edits of a network speak to every node alike
            changes.pop("bins", None)
        if "states" in changes:
            changes["options"] = changes.pop("states")
        return super().replace(**changes)

    def _as_chance(self, parents: Sequence[str] = (), table: Any = None) -> Node:
        """Return a chance node that follows a table or, with none, takes any option alike."""
        table = np.full(len(self._states), 1 / len(self._states)) if table is None else table
        return Node(self._name, self._states, parents, table, **self._notes())

    def _arguments(self) -> dict[str, Any]:
        return {
            "name": self._name,
            "options": self._states,
            "parents": self._parents,
        } | self._notes()

    def _comparable(self) -> tuple[object, ...]:
        return self._name, self._states, frozenset(self._parents)

    def __hash__(self) -> int:
        return hash(self._comparable())

    def __repr__(self) -> str:
        return f"<Decision {self._name!r}: options {self._states}, knowing {self._parents}>"


class _FreeChoice(LocalDistribution):
    """What a decision has in place of a distribution. No edit changes it."""

    _TAKES_NUMBERS = True

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Self:
        return self

    def _for_family(self, family: Family) -> Self:
        return self

    def _with_parents(self, family: Family, new: Family) -> Self:
        return self

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> Self:
        return self

    def _with_states(self, family: Family, states: States) -> Self:
        return self

    def _n_parameters(self, states: States) -> int:
        return 0

    def _to_json(self) -> None:
        return None

    @classmethod
    def _from_json(cls, field: str, value: Any) -> Self:
        return cls()

    def _grid(self, family: Family) -> NoReturn:
        _refuse_a_table(family.name)

    def _row_number(self, family: Family, key: object) -> NoReturn:
        _refuse_a_table(family.name)

    def _with_grid(self, family: Family, numbers: Floats) -> NoReturn:
        _refuse_a_table(family.name)


def _refuse_a_table(name: str) -> NoReturn:
    raise InvalidModel(
        f"{name!r} is a decision, so it has no table. To try a policy of your own, give it to "
        "solve under `policies`."
    )
