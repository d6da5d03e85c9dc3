"""The conditional probability table, and the rows or function that become one in a network."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from itertools import islice, product
from math import isnan, prod
from typing import Any, Self

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, counted, listing, warn
from sepset.labels import Labels, number_of
from sepset.model.bins import Bins
from sepset.model.labelled import row_in_order
from sepset.model.local.interface import Family, Grid, LocalDistribution, Shares, States
from sepset.model.rows import (
    as_numbers,
    check_table_size,
    describe_row,
    frozen,
    normalised,
    row_number,
    row_numbers,
)


class Table(LocalDistribution):
    """A row of probabilities for each combination of the parents' states."""

    _STORES_TABLE = True

    def __init__(self, values: Any) -> None:
        self._values = values  # a read-only array, once it is a node's

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Self:
        array = as_numbers(name, self._values)
        if array.ndim != len(parents) + 1 or array.shape[-1] != len(states):
            axes = ", ".join([*parents, name])
            raise InvalidModel(
                f"The table of {name!r} has shape {array.shape}. It needs the axes ({axes}), "
                f"the last of length {len(states)}."
            )
        if array.size == 0:
            raise InvalidModel(f"The table of {name!r} has no rows.")

        def describe(row: int) -> str:
            position = [int(i) for i in np.unravel_index(row, array.shape[:-1] or 1)]
            return f"row {position}" if parents else "the row"

        normalised(name, array.reshape(-1, len(states)), describe)
        return type(self)(frozen(array))

    def _for_family(self, family: Family) -> LocalDistribution:
        if self._values.shape != family.shape:
            raise InvalidModel(
                f"The table of {family.name!r} has shape {self._values.shape}, but the states "
                f"of ({', '.join([*family.parents, family.name])}) call for {family.shape}."
            )
        return self

    def _as_given(self) -> Any:
        return self._values

    def _n_parameters(self, states: States) -> int:
        return int(prod(self._values.shape[:-1])) * (len(states) - 1)

    def _dense(self, family: Family) -> Floats:
        values: Floats = self._values
        return values

    def _refit(self, family: Family, counts: Sequence[Floats]) -> Self:
        return type(self)(counts[0])

    def _to_json(self) -> Any:
        return self._values.tolist()

    @classmethod
    def _from_json(cls, field: str, value: Any) -> Self:
        if not isinstance(value, list):
            raise InvalidModel(f"{field!r} must be a list.")
        return cls(value)

    def _with_parents(self, family: Family, new: Family) -> Self:
        """The rows for a parent's new state are uniform."""
        return type(self)(self.arranged(self._values, family, new, 1 / len(family.states)))

    @staticmethod
    def arranged(values: Floats, family: Family, new: Family, filler: float) -> Floats:
        """Return rows for other parents and states of them. A new state's rows are `filler`."""
        check_table_size(new.name, shape := (*new.discrete_shape, values.shape[-1]))
        old = list(family.parents)
        for axis, (parent, states) in enumerate(family.parents.items()):
            values = _taken(values, axis, states, new.parents[parent], filler)
        values = values.transpose([*(old.index(p) for p in new.parents if p in old), len(old)])
        added = [axis for axis, parent in enumerate(new.parents) if parent not in old]
        return np.broadcast_to(np.expand_dims(values, added), shape)

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> Self:
        axis = list(family.parents).index(parent)
        if (self._values == (first := self._values.take([0], axis))).all():
            return type(self)(first.squeeze(axis))
        return type(self)((self._values * shares.given_others[..., None]).sum(axis))

    def _with_states(self, family: Family, states: States) -> Self:
        check_table_size(family.name, family._replace(states=states).shape)
        return type(self)(with_columns(family, states, self._values))

    def _row_number(self, family: Family, key: object) -> int:
        labels = key if isinstance(key, tuple) else (key,)
        if len(labels) != len(family.parents):
            raise _wrong_key(family.name, labels, len(family.parents))
        return row_number(family.name, labels, {p: Labels(s) for p, s in family.parents.items()})

    def _grid(self, family: Family) -> Grid:
        labels = product(*family.parents.values())
        rows = self._values.reshape(-1, len(family.states))
        return Grid(tuple(family.parents), labels, family.states, "distribution", rows)

    def _with_grid(self, family: Family, numbers: Floats) -> Self:
        def describe(row: int) -> str:
            states = next(islice(product(*family.parents.values()), row, None))
            return describe_row(list(family.parents), states)

        return type(self)(normalised(family.name, numbers, describe).reshape(family.shape))

    def __eq__(self, other: object) -> bool:
        return type(other) is Table and np.array_equal(self._values, other._values)


class LabelledRows(Table):
    """Rows by their parents' states. A network, which knows those, puts them in order."""

    _STORES_TABLE = False

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Self:
        table: Mapping[Any, Any] = self._values
        keys = tuple(key if isinstance(key, tuple) else (key,) for key in table)
        for key, row in zip(keys, table.values(), strict=True):
            if len(key) != len(parents):
                raise _wrong_key(name, key, len(parents))
            if as_numbers(name, row).shape != (len(states),):
                raise InvalidModel(
                    f"In the table of {name!r}, {describe_row(parents, key)} needs "
                    f"{counted(len(states), 'number')}, one for each state."
                )
        if not keys:
            raise InvalidModel(f"The table of {name!r} has no rows.")
        rows = as_numbers(name, list(table.values()))
        normalised(name, rows, lambda row: describe_row(parents, keys[row]))
        if len(set(keys)) < len(keys):
            raise InvalidModel(f"The table of {name!r} gives a row twice.")
        return type(self)(dict(zip(keys, rows, strict=True)))

    def _for_family(self, family: Family) -> LocalDistribution:
        check_table_size(family.name, family.shape)
        order = np.argsort(row_numbers(family.name, list(self._values), family.parents))
        return Table(frozen(np.array([*self._values.values()])[order]).reshape(family.shape))

    def _as_given(self) -> Any:
        return dict(self._values)

    def _n_parameters(self, states: States) -> int:
        return len(self._values) * (len(states) - 1)

    def _dense(self, family: Family) -> Floats:
        raise needs_a_network(family.name)

    def __eq__(self, other: object) -> bool:
        def as_lists(rows: Any) -> object:
            return {key: row.tolist() for key, row in rows._values.items()}

        return type(other) is LabelledRows and as_lists(self) == as_lists(other)


class RowFunction(Table):
    """A function from the parents' states to a row or a state, until a network calls it."""

    _STORES_TABLE = False

    def __init__(self, function: Callable[..., Any], bins: Bins | None = None) -> None:
        self._values, self._bins = function, bins

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Any:
        return self if parents else self._for_family(Family(name, states, {}))

    def _for_family(self, family: Family) -> LocalDistribution:
        name, states, parents = family
        check_table_size(name, family.shape)
        warn_of_argument_order(self._values, family)
        labels, rows = Labels(states), {}
        for key in product(*parents.values()):
            role = f"In the table of {name!r}, {describe_row(list(parents), key)}"
            try:
                found = self._values(*key)
            except Exception as error:
                raise InvalidModel(f"{role}: the function raised {error!r}.") from error
            if found is None:
                raise InvalidModel(f"{role}: the function returned None, not a row or a state.")
            rows[key] = self._as_row(role, family, labels, found)
        listed = LabelledRows(rows)._for_child(name, states, tuple(parents))
        return listed._for_family(family)

    def _as_row(self, role: str, family: Family, labels: Labels, found: Any) -> Any:
        if not np.isscalar(found):
            return row_in_order(role, family.name, family.states, found)
        if self._bins and not isnan(number := number_of(found)):
            place: int | None = self._bins.index(number)
        elif (place := labels.find(found)) is None:
            complaint = labels.complaint(found, f"state of {family.name!r}")
            raise InvalidModel(f"{role}: {complaint}")
        return np.arange(len(family.states)) == place

    def _n_parameters(self, states: States) -> int:
        raise InvalidModel("A table that is a function has no size until it is in a Network.")

    def _dense(self, family: Family) -> Floats:
        raise needs_a_network(family.name)

    def __eq__(self, other: object) -> bool:
        return type(other) is RowFunction and self._values is other._values


def warn_of_argument_order(function: Callable[..., Any], family: Family) -> None:
    try:
        arguments = list(signature(function).parameters)
    except (TypeError, ValueError):  # a built-in function may have none to show
        return
    if arguments != list(family.parents) and set(arguments) == set(family.parents):
        warn(
            f"The function for the table of {family.name!r} names its arguments "
            f"{listing(arguments)}, but gets the states of {listing(family.parents)}, in order."
        )


def with_columns(family: Family, states: States, rows: Floats) -> Floats:
    """Return distributions over other states: 0 for a new one, and rescaled where one is gone."""
    rows = _taken(rows, rows.ndim - 1, family.states, states, 0.0)
    if set(family.states) <= set(states):
        return rows
    if n_empty := np.count_nonzero(is_empty := ~rows.any(axis=-1, keepdims=True)):
        warn(
            f"In {counted(int(n_empty), 'row')} of {family.name!r} only the dropped states were "
            "possible. The others are equally likely there now."
        )
    rows = np.where(is_empty, [state in family.states for state in states], rows)
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True))


def _taken(values: Floats, axis: int, old: States, new: States, filler: float) -> Floats:
    """Return the array with one axis going by other labels. A new label's entries are `filler`."""
    if old == new:
        return values
    place = {state: i for i, state in enumerate(old)}
    padded = np.insert(values, len(old), filler, axis=axis)
    return padded.take([place.get(state, len(old)) for state in new], axis)


def _wrong_key(name: str, key: tuple[object, ...], n_parents: int) -> InvalidModel:
    return InvalidModel(
        f"The table of {name!r} has a row for {key!r}, but the node has "
        f"{counted(n_parents, 'parent')}. A key holds one state of each "
        "parent; a node with no parents takes a plain list."
    )


def needs_a_network(name: str) -> InvalidModel:
    return InvalidModel(
        f"The table of {name!r} depends on its parents' states. "
        f"Put it in a Network, and read net[{name!r}].table."
    )
