"""Local distributions with a parameter for each cause, instead of a row for each combination.

A *cause* is a parent in one of its states. States that are not listed have no effect.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Mapping
from math import isfinite
from typing import Any, Generic, Self, TypeVar

from sepset.compiling import Floats
from sepset.errors import InvalidModel, UnknownName
from sepset.labels import Labels

Cause = tuple[str, str]
States = tuple[str, ...]

T = TypeVar("T")


class Compact(ABC, Generic[T]):
    """What the three forms share. They are immutable, and equal when their parameters are."""

    def __init__(
        self, causes: Mapping[Any, Any], check: Callable[[str, Any], T], **rest: Any
    ) -> None:
        kind = type(self).__name__
        if not isinstance(causes, Mapping):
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

    def _parents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(parent for parent, _ in self._causes))

    def _with_causes(
        self, respell: Callable[[str, str], Cause], own: Mapping[str, str] | None = None
    ) -> Self:
        """The same with its causes respelled and, if `own` is given, the node's states too."""
        rest = dict(self._rest)
        if own and "on" in rest:
            rest["on"] = own[rest["on"]]
        if own and "order" in rest:
            rest["order"] = [own[state] for state in rest["order"]]
        causes: dict[Cause, T] = {}
        for cause, value in self._causes.items():
            self._add(causes, respell(*cause), value)
        return type(self)(causes, **rest)

    def _without(self, causes: Container[Cause]) -> Self:
        kept = {cause: value for cause, value in self._causes.items() if cause not in causes}
        return type(self)(kept, **self._rest)

    def _bound(self, name: str, parents: Mapping[str, States]) -> Self:
        """The same, with each cause spelled as the network spells it."""

        def respell(parent: str, state: str) -> Cause:
            parent = list(parents)[names.index(parent, f"parent of {name!r}")]
            return parent, parents[parent][
                Labels(parents[parent]).index(state, f"state of {parent!r}")
            ]

        names = Labels(parents)
        try:
            return self._with_causes(respell)
        except UnknownName as error:
            raise InvalidModel(f"In the {type(self).__name__} of {name!r}: {error}") from None

    @abstractmethod
    def _for_child(self, name: str, states: States) -> Self:
        """The same, checked against the node's own states and spelled as they are."""

    @abstractmethod
    def _dense(self, states: States, parents: Mapping[str, States]) -> Floats:
        """The table with axes `(*parents, node)`."""

    def _n_parameters(self, states: States) -> int:
        return (len(self._causes) + 1) * (len(states) - 1)

    def _switched_on(self, name: str, states: States) -> Self:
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


def finite_parameter(role: str, value: Any) -> float:
    try:
        if isfinite(value):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InvalidModel(f"The parameter for {role} must be a finite number, not {value!r}.")
