"""A variable with its states, its parents and its distribution given them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.compiling import Floats
from sepset.errors import InvalidModel, counted
from sepset.labels import Labels
from sepset.model.rows import RowKey, as_numbers, describe_row, normalised, row_numbers


class Node:
    """One variable of a network.

    `table` is an array with axes `(*parents, node)`, or a mapping from parent states (a tuple
    for several parents) to a row. Rows within 0.02 of summing to 1 are normalised; others are
    refused. States are text labels: other values are turned into text.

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
        table: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    ) -> None:
        self._name = str(name)
        if not self._name.strip():
            raise InvalidModel("A node needs a name that is not blank.")
        self._states = _distinct(self._name, "state", states)
        self._parents = _distinct(
            self._name, "parent", [parents] if isinstance(parents, str) else parents
        )
        if not self._states:
            raise InvalidModel(f"{self._name!r} needs at least one state.")
        if table is None:
            raise InvalidModel(f"{self._name!r} needs a table.")
        self._labels = Labels(self._states)
        # Labelled rows wait in `_keys` order until a network knows the parents' states.
        self._keys: tuple[RowKey, ...] | None = None
        self._table = self._from_rows(table) if isinstance(table, Mapping) else self._dense(table)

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
    def local(self) -> Floats | Mapping[RowKey, Floats]:
        """The distribution as stored: an array, or labelled rows until it joins a network."""
        if self._keys is None:
            return self._table
        return dict(zip(self._keys, self._table, strict=True))

    @property
    def table(self) -> Floats:
        """P(node | parents) as a read-only array with axes `(*parents, node)`."""
        if self._keys is not None:
            raise InvalidModel(
                f"The order of the rows of {self._name!r} depends on its parents' states. "
                f"Put it in a Network, and read net[{self._name!r}].table."
            )
        return self._table

    @property
    def n_parameters(self) -> int:
        """The number of free parameters: one less than the states, for each row."""
        return prod(self._table.shape[:-1]) * (len(self._states) - 1)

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
        array.flags.writeable = False
        return array.view()  # a view of a read-only array cannot be made writeable again

    def _from_rows(self, table: Mapping[Any, ArrayLike]) -> Floats:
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
        self._keys = keys
        rows = as_numbers(self._name, list(table.values()))
        return normalised(self._name, rows, lambda row: describe_row(self._parents, keys[row]))

    def _bound(self, parent_states: Sequence[tuple[str, ...]]) -> "Node":
        """This node checked against its parents' states, with its rows in their order."""
        shape = (*map(len, parent_states), len(self._states))
        if self._keys is None:
            if self._table.shape != shape:
                raise InvalidModel(
                    f"The table of {self._name!r} has shape {self._table.shape}, but the states "
                    f"of ({', '.join([*self._parents, self._name])}) call for {shape}."
                )
            return self
        parents = dict(zip(self._parents, parent_states, strict=True))
        table = self._table[np.argsort(row_numbers(self._name, self._keys, parents))]
        table.flags.writeable = False
        bound = copy(self)
        bound._keys, bound._table = None, table.reshape(shape)
        return bound

    def _renamed(self, names: Mapping[str, str]) -> "Node":
        parents = [names.get(parent, parent) for parent in self._parents]
        return Node(names.get(self._name, self._name), self._states, parents, self.local)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        return (
            (self._name, self._states, self._parents, self._keys)
            == (other._name, other._states, other._parents, other._keys)
        ) and np.array_equal(self._table, other._table)

    def __hash__(self) -> int:
        return hash((self._name, self._states, self._parents))

    def __copy__(self) -> "Node":
        twin = object.__new__(Node)
        twin.__dict__.update(self.__dict__)
        return twin

    def __reduce__(self) -> tuple[type["Node"], tuple[object, ...]]:
        return Node, (self._name, self._states, self._parents, self.local)

    def __repr__(self) -> str:
        return f"<Node {self._name!r}: states {self._states}, parents {self._parents}>"


def _distinct(name: str, kind: str, values: Iterable[object]) -> tuple[str, ...]:
    # A set has no order of its own, and a string would be taken letter by letter.
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise InvalidModel(f"The {kind}s of {name!r} must be a list, not {values!r}.")
    labels = tuple(str(value) for value in values)
    if len(set(labels)) < len(labels):
        [(repeated, _)] = Counter(labels).most_common(1)
        raise InvalidModel(f"{name!r} lists the {kind} {repeated!r} more than once.")
    return labels
