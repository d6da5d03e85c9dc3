"""A variable with its states, its parents and its distribution given them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from math import isfinite, isnan, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.compiling import Floats
from sepset.errors import InvalidModel, counted
from sepset.labels import Labels, number_of
from sepset.model.bins import Bins
from sepset.model.compact import Compact
from sepset.model.rows import (
    RowKey,
    as_numbers,
    check_table_size,
    describe_row,
    normalised,
    row_numbers,
)

Local = Floats | Compact[Any] | dict[RowKey, Floats]


class Node:
    """One variable of a network.

    `table` is an array with axes `(*parents, node)`, a mapping from parent states (a tuple for
    several parents) to a row, or a `NoisyOr`, `NoisyMax` or `Logistic`, whose causes stand in for
    `parents` if those are left out. Rows within 0.02 of summing to 1 are normalised; others are
    refused. States are text labels: other values are turned into text. With `bins`, one for each
    state, a raw number is accepted wherever a state is.

    >>> rain = Node("rain", ["yes", "no"], table=[0.2, 0.8])
    >>> wet = Node("wet", ["yes", "no"], ["rain"], table={"yes": [0.9, 0.1], "no": [0.1, 0.9]})
    >>> rain.table
    array([0.2, 0.8])
    """

    def __init__(
        self,
        name: str,
        states: Iterable[object],
        parents: Iterable[str] = (),
        table: ArrayLike | Mapping[Any, ArrayLike] | Compact[Any] | None = None,
        *,
        bins: Bins | None = None,
        title: str | None = None,
        position: Sequence[float] | None = None,
    ) -> None:
        self._name = str(name)
        self._title = None if title is None else str(title)
        self._position = None if position is None else _point(self._name, position)
        if not self._name.strip():
            raise InvalidModel("A node needs a name that is not blank.")
        self._states = distinct_labels(self._name, "state", states)
        self._parents = distinct_labels(
            self._name, "parent", [parents] if isinstance(parents, str) else parents
        )
        if not self._states:
            raise InvalidModel(f"{self._name!r} needs at least one state.")
        if table is None:
            raise InvalidModel(f"{self._name!r} needs a table.")
        self._labels = Labels(self._states)
        self._bins = None if bins is None else _checked_bins(self._name, self._states, bins)
        # Labelled rows and compact forms need their parents' states, which a network supplies.
        self._parent_states: dict[str, tuple[str, ...]] = {}
        self._local: Local
        if isinstance(table, Compact):
            self._parents = self._parents or table._parents()
            self._local = table._for_child(self._name, self._states)
        else:
            self._local = self._rows(table) if isinstance(table, Mapping) else self._dense(table)

    @property
    def name(self) -> str:
        """The variable's name."""
        return self._name

    @property
    def states(self) -> tuple[str, ...]:
        """The labels of its states, in the order of the table's last axis."""
        return self._states

    @property
    def parents(self) -> tuple[str, ...]:
        """The names of its parents, in the order of the table's first axes."""
        return self._parents

    @property
    def bins(self) -> Bins | None:
        """The ranges of numbers that its states stand for, if they do."""
        return self._bins

    @property
    def title(self) -> str | None:
        """A longer name to show. Like `position`, it does not count when nodes are compared."""
        return self._title

    @property
    def position(self) -> tuple[float, float] | None:
        """Where to draw it, as (x, y)."""
        return self._position

    @property
    def local(self) -> Local:
        """The distribution as stored: in a network, a table or a compact form."""
        return dict(self._local) if isinstance(self._local, dict) else self._local

    @property
    def table(self) -> Floats:
        """P(node | parents) as a read-only array with axes `(*parents, node)`, or `TooLarge`."""
        if isinstance(self._local, np.ndarray):
            return self._local
        if isinstance(self._local, dict) or len(self._parent_states) < len(self._parents):
            raise InvalidModel(
                f"The table of {self._name!r} depends on its parents' states. "
                f"Put it in a Network, and read net[{self._name!r}].table."
            )
        check_table_size(self._name, self._shape)
        return _frozen(self._local._dense(self._states, self._parent_states))

    @property
    def n_parameters(self) -> int:
        """The number of free parameters: one less than the states, for each row or cause."""
        if isinstance(self._local, Compact):
            return self._local._n_parameters(self._states)
        rows = len(self._local) if isinstance(self._local, dict) else prod(self._local.shape[:-1])
        return rows * (len(self._states) - 1)

    @property
    def _shape(self) -> tuple[int, ...]:
        return (*map(len, self._parent_states.values()), len(self._states))

    def _dense(self, table: ArrayLike) -> Floats:
        array = as_numbers(self._name, table)
        if array.ndim != len(self._parents) + 1 or array.shape[-1] != len(self._states):
            axes = ", ".join([*self._parents, self._name])
            raise InvalidModel(
                f"The table of {self._name!r} has shape {array.shape}. It needs the axes ({axes}), "
                f"the last of length {len(self._states)}."
            )
        if array.size == 0:
            raise InvalidModel(f"The table of {self._name!r} has no rows.")

        def describe(row: int) -> str:
            position = [int(i) for i in np.unravel_index(row, array.shape[:-1] or 1)]
            return f"row {position}" if self._parents else "the row"

        normalised(self._name, array.reshape(-1, len(self._states)), describe)
        return _frozen(array)

    def _rows(self, table: Mapping[Any, ArrayLike]) -> dict[RowKey, Floats]:
        keys = tuple(key if isinstance(key, tuple) else (key,) for key in table)
        for key, row in zip(keys, table.values(), strict=True):
            if len(key) != len(self._parents):
                raise InvalidModel(
                    f"The table of {self._name!r} has a row for {key!r}, but the node has "
                    f"{counted(len(self._parents), 'parent')}. A key holds one state of each "
                    "parent; a node with no parents takes a plain list."
                )
            if as_numbers(self._name, row).shape != (len(self._states),):
                raise InvalidModel(
                    f"In the table of {self._name!r}, {describe_row(self._parents, key)} needs "
                    f"{counted(len(self._states), 'number')}, one for each state."
                )
        if not keys:
            raise InvalidModel(f"The table of {self._name!r} has no rows.")
        rows = as_numbers(self._name, list(table.values()))
        normalised(self._name, rows, lambda row: describe_row(self._parents, keys[row]))
        if len(set(keys)) < len(keys):
            raise InvalidModel(f"The table of {self._name!r} gives a row twice.")
        return dict(zip(keys, rows, strict=True))

    def _bound(self, parent_states: Sequence[tuple[str, ...]]) -> "Node":
        """This node checked against its parents' states, with its rows in their order."""
        bound = object.__new__(Node)
        bound.__dict__.update(self.__dict__)
        parents = bound._parent_states = dict(zip(self._parents, parent_states, strict=True))
        if isinstance(self._local, Compact):
            bound._local = self._local._bound(self._name, parents)
        elif isinstance(self._local, dict):
            order = np.argsort(row_numbers(self._name, list(self._local), parents))
            bound._local = _frozen(np.array([*self._local.values()])[order]).reshape(bound._shape)
        elif self._local.shape != bound._shape:
            raise InvalidModel(
                f"The table of {self._name!r} has shape {self._local.shape}, but the states "
                f"of ({', '.join([*self._parents, self._name])}) call for {bound._shape}."
            )
        return bound

    def _with(self, **changes: Any) -> "Node":
        """A new node from the same arguments, but for these."""
        return Node(**self._arguments() | changes)

    def _arguments(self) -> dict[str, Any]:
        return {
            "name": self._name,
            "states": self._states,
            "parents": self._parents,
            "table": self.local,
            "bins": self._bins,
            "title": self._title,
            "position": self._position,
        }

    def _renamed(self, names: Mapping[str, str]) -> "Node":
        local = self._local
        if isinstance(local, Compact):
            local = local._with_causes(lambda parent, state: (names.get(parent, parent), state))
        parents = [names.get(parent, parent) for parent in self._parents]
        return self._with(name=names.get(self._name, self._name), parents=parents, table=local)

    def _restated(self, states: Mapping[str, Sequence[str]]) -> "Node":
        """This node of a network, with each variable's states relabelled position by position."""
        local, own = self._local, dict(zip(self._states, states[self._name], strict=True))
        if isinstance(local, Compact):
            old = self._parent_states
            local = local._with_causes(lambda p, state: (p, states[p][old[p].index(state)]), own)
        return self._with(states=states[self._name], table=local)

    def _comparable(self) -> tuple[object, ...]:
        local: object = self._local
        if isinstance(local, np.ndarray):
            local = local.shape, local.tobytes()
        elif isinstance(local, dict):
            local = {key: row.tobytes() for key, row in local.items()}
        return self._name, self._states, self._parents, local, self._bins

    def __eq__(self, other: object) -> bool:
        return (
            self._comparable() == other._comparable() if isinstance(other, Node) else NotImplemented
        )

    def __hash__(self) -> int:
        return hash((self._name, self._states, self._parents))

    def __reduce__(self) -> tuple[Callable[[], "Node"], tuple[()]]:
        return partial(Node, **self._arguments()), ()

    def __repr__(self) -> str:
        return f"<Node {self._name!r}: states {self._states}, parents {self._parents}>"


def distinct_labels(name: str, kind: str, values: Iterable[object]) -> tuple[str, ...]:
    # A set has no order of its own, and a string would be taken letter by letter.
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise InvalidModel(f"The {kind}s of {name!r} must be a list, not {values!r}.")
    labels = tuple(str(value) for value in values)
    if len(set(labels)) < len(labels):
        [(repeated, _)] = Counter(labels).most_common(1)
        raise InvalidModel(f"{name!r} lists the {kind} {repeated!r} more than once.")
    return labels


def _checked_bins(name: str, states: tuple[str, ...], bins: Bins) -> Bins:
    if not (isinstance(bins, Bins) and len(bins.representatives) == len(states)):
        raise InvalidModel(f"{name!r} needs a Bins with one bin for each state, not {bins!r}.")
    if numbers := [state for state in states if not isnan(number_of(state))]:
        raise InvalidModel(
            f"{name!r} has bins, so its state {numbers[0]!r} would be taken for a raw number. "
            "Use words, or bins.labels."
        )
    return bins


def _frozen(array: Floats) -> Floats:
    array.flags.writeable = False
    return array.view()  # a view of a read-only array cannot be made writeable again


def _point(name: str, position: Sequence[float]) -> tuple[float, float]:
    try:
        x, y = position
        if isfinite(x) and isfinite(y):
            return float(x), float(y)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InvalidModel(f"The position of {name!r} must be two finite numbers, not {position!r}.")
