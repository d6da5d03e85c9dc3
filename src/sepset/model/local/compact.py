"""Local distributions with a parameter for each cause, instead of a row for each combination.

A *cause* is a parent in one of its states. States that are not listed have no effect.
"""

from abc import abstractmethod
from collections.abc import Callable, Container, Mapping
from functools import cache
from math import isfinite, prod
from types import MappingProxyType
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, UnknownName, warn
from sepset.labels import Labels
from sepset.model.local.interface import Family, Grid, LocalDistribution, Shares, States
from sepset.model.local.table import Table
from sepset.model.rows import check_table_size, describe_row, frozen, normalised

Cause = tuple[str, str]

T = TypeVar("T")

_MOST_ENTRIES_UNASKED = 2**20  # of a table that an edit makes of a compact form


class Compact(LocalDistribution, Generic[T]):
    """A local distribution with a parameter of type T for each cause, and one for no cause.

    A subclass takes the causes and then `_rest` as its arguments. It adds its table and its fit.
    """

    _BASELINE: ClassVar[str]  # the argument that holds the parameter for no cause
    _CELLS: ClassVar[Literal["distribution", "probability", "number"]]
    _STATE_ARGUMENTS: ClassVar[tuple[str, ...]] = ("on",)  # those that name the node's states
    _AVERAGES_EXACTLY: ClassVar[bool] = False  # whether an independent cause's mean effect serves
    _HEADING: ClassVar[str] = ""  # what a parameter is called, if it is one number

    def __init__(
        self, causes: Mapping[Any, Any], check: Callable[[str, Any], T], **rest: Any
    ) -> None:
        kind = type(self).__name__
        if not hasattr(causes, "items"):
            raise InvalidModel(f"{kind} takes a mapping from (parent, state), not {causes!r}.")
        self._causes: dict[Cause, T] = {}
        for key, value in causes.items():
            if not (isinstance(key, tuple) and len(key) == 2):
                raise InvalidModel(f"Each key of a {kind} is a pair (parent, state), not {key!r}.")
            self._add(self._causes, (str(key[0]), str(key[1])), check(f"{key[0]}={key[1]}", value))
        self._rest = rest

    def _add(self, causes: dict[Cause, T], cause: Cause, value: T) -> None:
        if cause in causes:
            raise InvalidModel(f"A {type(self).__name__} lists {'='.join(cause)} twice.")
        causes[cause] = value

    def _named_parents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(parent for parent, _ in self._causes))

    def _with_causes(
        self, respell: Callable[[str, str], Cause], own: Mapping[str, str] = MappingProxyType({})
    ) -> Self:
        """The same with its causes respelled and, if `own` is given, the node's states too."""
        rest = dict(self._rest)
        for name in self._STATE_ARGUMENTS if own else ():
            given = rest[name]
            rest[name] = own[given] if isinstance(given, str) else [own[state] for state in given]
        causes: dict[Cause, T] = {}
        for cause, value in self._causes.items():
            self._add(causes, respell(*cause), value)
        return type(self)(causes, **rest)

    def _without(self, causes: Container[Cause]) -> Self:
        kept = {cause: value for cause, value in self._causes.items() if cause not in causes}
        return type(self)(kept, **self._rest)

    def _for_family(self, family: Family) -> Self:
        try:
            return self._with_causes(_speller(family))
        except UnknownName as error:
            kind = type(self).__name__
            raise InvalidModel(f"In the {kind} of {family.name!r}: {error}") from None

    @abstractmethod
    def _table(self, family: Family) -> Floats:
        """Build the dense table."""

    def _dense(self, family: Family) -> Floats:
        check_table_size(family.name, family.shape)
        return frozen(self._table(family))

    def _n_parameters(self, states: States) -> int:
        return (len(self._causes) + 1) * (len(states) - 1)

    def _to_json(self) -> Any:
        return {"causes": [[*cause, value] for cause, value in self._causes.items()], **self._rest}

    @classmethod
    def _from_json(cls, field: str, value: Any) -> Self:
        if not isinstance(value, dict):
            raise InvalidModel(f"{field!r} must be a dict.")
        try:
            causes = value.pop("causes")
            by_cause = {(parent, state): parameter for parent, state, parameter in causes}
            if len(by_cause) < len(causes):
                raise InvalidModel(f"{field!r} lists a cause twice.")
            return cls(by_cause, **value)
        except InvalidModel:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InvalidModel(f"the fields of {field!r} are wrong ({error}).") from None

    def _relabelled(self, family: Family, new: Family) -> Self:
        respelled = dict(zip(_every_cause(family), _every_cause(new), strict=True))
        own = dict(zip(family.states, new.states, strict=True))
        return self._with_causes(lambda *cause: respelled[cause], own)

    def _with_parents(self, family: Family, new: Family) -> Self:
        """A parent's new state has no effect."""
        return self._without(set(self._causes).difference(_every_cause(new)))

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> LocalDistribution:
        own = [(parent, state) for state in family.parents[parent]]
        if not any(cause in self._causes for cause in own):
            return self
        none = self._no_effect(family.states)
        effects = np.array([self._causes.get(cause, none) for cause in own])
        if (effects == effects[0]).all():
            return self._without(own)._with_effect(family.states, effects[0])
        if not (self._AVERAGES_EXACTLY and shares.is_independent):
            if prod(family.shape) <= _MOST_ENTRIES_UNASKED:
                return Table(self._dense(family))._without_parent(family, parent, shares)
            warn(
                f"{family.name!r} has too many parents to become a full table, so it keeps its "
                f"{type(self).__name__}, with the mean effect of {parent!r} in the "
                f"{self._BASELINE}. Its probabilities may have moved."
            )
        return self._without(own)._with_effect(family.states, shares.overall @ effects)

    @abstractmethod
    def _with_effect(self, states: States, effect: Any) -> Self:
        """Return it with the parameter of a cause that is always active taken into the baseline."""

    def _with_states(self, family: Family, states: States) -> LocalDistribution:
        if set(states) == set(family.states):
            return self
        return Table(self._dense(family))._with_states(family, states)

    def _row_number(self, family: Family, key: object) -> int:
        if key in (self._BASELINE, (self._BASELINE, "")):
            return 0
        kind = f"The rows of {family.name!r}, a {type(self).__name__},"
        if not (isinstance(key, tuple) and len(key) == 2):
            raise InvalidModel(
                f"{kind} are {self._BASELINE!r} and the pairs (parent, state), not {key!r}."
            )
        try:
            return 1 + _every_cause(family).index(_speller(family)(*key))
        except UnknownName as error:
            raise InvalidModel(f"{kind} are named (parent, state): {error}") from None

    def _no_effect(self, states: States) -> Any:
        """Return the parameter of a cause that is not listed."""
        return 0.0

    def _grid(self, family: Family) -> Grid:
        causes, none = _every_cause(family), self._no_effect(family.states)
        rows = [self._rest[self._BASELINE], *(self._causes.get(cause, none) for cause in causes)]
        columns = (self._HEADING,) if self._HEADING else family.states
        labels, numbers = [(self._BASELINE, ""), *causes], np.array(rows).reshape(len(rows), -1)
        return Grid(("cause", "state"), labels, columns, self._CELLS, numbers)

    def _with_grid(self, family: Family, numbers: Floats) -> Self:
        if self._CELLS == "distribution":  # checked here, where the node's name is known
            rows = [f"the {self._BASELINE}"]
            rows += [describe_row([parent], [state]) for parent, state in _every_cause(family)]
            numbers = normalised(family.name, numbers, rows.__getitem__)
        baseline, *others = (numbers[:, 0] if self._HEADING else numbers).tolist()
        causes = {
            cause: value
            for cause, value in zip(_every_cause(family), others, strict=True)
            if cause in self._causes or value != self._no_effect(family.states)
        }
        return type(self)(causes, **self._rest | {self._BASELINE: baseline})

    def _switched_on(self, name: str, states: States) -> Self:
        """`_for_child` for a form of two states, of which `on` names one."""
        kind = type(self).__name__
        if len(states) != 2:
            raise InvalidModel(
                f"A {kind} needs a node of two states, and {name!r} has {len(states)}."
            )
        try:
            on = states[Labels(states).index(self._rest["on"], f"state of {name!r}")]
        except UnknownName as error:
            raise InvalidModel(f"In the {kind} of {name!r}, on={error}") from None
        rest: dict[str, Any] = self._rest | {"on": on}
        return type(self)(self._causes, **rest)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash(frozenset(self._causes.items()))

    def __repr__(self) -> str:
        rest = "".join(f", {name}={value!r}" for name, value in self._rest.items())
        return f"{type(self).__name__}({self._causes!r}{rest})"


def _speller(family: Family) -> Callable[[str, str], Cause]:
    """Return a function that gives a cause as the family spells it. Labels are indexed once."""
    name, _, parents = family
    names, known = list(parents), Labels(parents)
    states_of = cache(lambda parent: Labels(parents[parent]))

    def respelled(parent: str, state: str) -> Cause:
        parent = names[known.index(parent, f"parent of {name!r}")]
        return parent, parents[parent][states_of(parent).index(state, f"state of {parent!r}")]

    return respelled


def _every_cause(family: Family) -> list[Cause]:
    return [(parent, state) for parent, states in family.parents.items() for state in states]


def finite_parameter(role: str, value: Any) -> float:
    try:
        if isfinite(value):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InvalidModel(f"The parameter for {role} must be a finite number, not {value!r}.")
