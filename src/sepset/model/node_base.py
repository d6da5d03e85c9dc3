"""What every kind of node has: a name, parents, a local distribution, and notes for people."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from math import isfinite
from typing import Any, Self

from sepset.checks import text
from sepset.compiling import Floats
from sepset.errors import InvalidArgument, InvalidModel, listing
from sepset.model.local import Family, LocalDistribution
from sepset.model.support import Support


class NodeBase(ABC):
    """A node of any kind. A continuous one has no states."""

    _states: tuple[str, ...] = ()
    _local: LocalDistribution
    _support: Support | None = None

    def __init__(
        self,
        name: str,
        parents: Iterable[str],
        title: str | None,
        position: Sequence[float] | None,
        description: str | None,
    ) -> None:
        self._name = text("A node's name", name)
        self._title = None if title is None else text("A title", title)
        self._description = None if description is None else text("A description", description)
        self._position = None if position is None else _point(self._name, position)
        if not self._name.strip():
            raise InvalidModel("A node needs a name that is not blank.")
        self._parents = distinct_labels(
            self._name, "parent", [parents] if isinstance(parents, str) else parents
        )

    def _hold(self, local: LocalDistribution) -> None:
        self._parents = self._parents or local._named_parents()
        self._local = local._for_child(self._name, self._states, self._parents)
        self._family = Family(self._name, self._states, {})  # a network adds the parents' states

    @property
    def name(self) -> str:
        """The variable's name."""
        return self._name

    @property
    def parents(self) -> tuple[str, ...]:
        """The names of its parents, in the order of the table's first axes."""
        return self._parents

    @property
    def title(self) -> str | None:
        """A longer name to show. Like `position`, it does not count when nodes are compared."""
        return self._title

    @property
    def description(self) -> str | None:
        """Its author's notes. They do not count when nodes are compared."""
        return self._description

    @property
    def position(self) -> tuple[float, float] | None:
        """Where to draw it, as (x, y)."""
        return self._position

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        return self._local._n_parameters(self._states)

    @property
    def counts(self) -> Floats | None:
        """The real and imaginary rows behind each entry of a fitted table, or None.

        A real row counts only if it shows the node and all its parents. A `GaussianNode` has a
        count for each combination of its discrete parents, a `Softmax` of numbers one for each
        state, and a noisy node none. An edit of the table clears them, and equality ignores them.

        >>> import polars as pl, sepset as ss
        >>> tosses = pl.DataFrame({"coin": ["heads", "heads", "heads", "tails"]})
        >>> ss.fit(ss.DAG(nodes="coin"), tosses, ss.Pseudocount(1))["coin"].counts
        array([4., 2.])
        """
        return self._support.counts if self._support and self._local._SHOWS_COUNTS else None

    @property
    def _is_fitted(self) -> bool:
        return self._support is not None and self._support.counts is not None

    @property
    def _is_softmax_of_numbers(self) -> bool:
        """Whether it is a chance node with states and a continuous parent."""
        return False

    def _with_support(self, support: Support | None) -> Self:
        node = object.__new__(type(self))
        node.__dict__.update(self.__dict__, _support=support)
        return node

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the constructor's arguments changed, such as its `title`."""
        if unknown := sorted(changes.keys() - (arguments := self._arguments()).keys()):
            raise InvalidArgument(f"replace takes {listing(arguments)}, not {unknown[0]!r}.")
        node = type(self)(**arguments | changes)
        if changes.keys().isdisjoint(("table", "parents", "states", "transform")):
            node._support = self._support
        if "table" not in changes and self._local._STORES_TABLE:
            self._check_order("states", self._states, node._states)
            self._check_order("parents", self._parents, node._parents)
        if self._family.parents and changes.keys().isdisjoint(("parents", "table")):
            return node._bound([*self._family.parents.values()])  # so that it still has a table
        return node

    def _check_order(self, argument: str, old: Sequence[str], new: Sequence[str]) -> None:
        """A table goes by position, so a label that moved would get another's numbers."""
        if any(a != b and b in old for a, b in zip(old, new, strict=False)):
            raise InvalidArgument(
                f"replace would move the {argument} of {self._name!r} and leave their numbers "
                f"behind. Give a table too, or use the network's with_{argument}."
            )

    @abstractmethod
    def _arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments, by name."""

    @abstractmethod
    def _comparable(self) -> tuple[object, ...]: ...

    def _check_child(self, child: str) -> None:  # noqa: B027
        """Raise `InvalidModel` if this kind of node can have no child."""

    def _notes(self) -> dict[str, Any]:
        return {"title": self._title, "position": self._position, "description": self._description}

    def _bound(self, parent_states: Sequence[tuple[str, ...]]) -> Self:
        """Return this node as a network holds it, checked against its parents' states."""
        parents = dict(zip(self._parents, parent_states, strict=True))
        is_as_fitted = self._family.parents in ({}, parents)
        bound = self._with_support(self._support if is_as_fitted else None)
        bound.__dict__.pop("_effects", None)
        bound._family = Family(self._name, self._states, parents)
        if not self._local._TAKES_NUMBERS and not all(parent_states):
            raise needs_a_softmax(self._name, bound._family.continuous[0])
        bound._local = self._local._for_family(bound._family)
        return bound

    def _renamed(self, names: Mapping[str, str]) -> Self:
        """Return this node of a network, with variables renamed from each key to its value."""
        name = names.get(self._name, self._name)
        parents = distinct_labels(name, "parent", [names.get(p, p) for p in self._parents])
        states = dict(zip(parents, self._family.parents.values(), strict=True))
        return self._relabelled(Family(name, self._states, states))

    def _restated(self, states: Mapping[str, Sequence[str]]) -> Self:
        """Return this node of a network, with each variable's states relabelled in place."""
        parents = {parent: tuple(states[parent]) for parent in self._parents}
        return self._relabelled(Family(self._name, tuple(states[self._name]), parents))

    def _relabelled(self, new: Family) -> Self:
        local = self._local._relabelled(self._family, new)
        states = {"states": new.states} if new.states else {}
        node = self.replace(name=new.name, parents=list(new.parents), table=local, **states)
        return node._with_support(self._support)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NodeBase):
            return NotImplemented
        return self._comparable() == other._comparable()

    def __hash__(self) -> int:
        return hash((self._name, self._states, self._parents))

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()], dict[str, Any]]:
        return partial(type(self), **self._arguments()), (), {"_support": self._support}


def needs_a_softmax(name: str, parent: str) -> InvalidModel:
    return InvalidModel(
        f"{name!r} is discrete and its parent {parent!r} is continuous, so it needs a Softmax in "
        "place of a table."
    )


def distinct_labels(name: str, kind: str, values: Iterable[object]) -> tuple[str, ...]:
    # A set has no order of its own, and a string would be taken letter by letter.
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise InvalidModel(f"The {kind}s of {name!r} must be a list, not {values!r}.")
    labels = tuple(v if type(v) is str else text(f"A {kind} of {name!r}", v) for v in values)
    if len(set(labels)) < len(labels):
        [(repeated, _)] = Counter(labels).most_common(1)
        raise InvalidModel(f"{name!r} lists the {kind} {repeated!r} more than once.")
    return labels


def _point(name: str, position: Sequence[float]) -> tuple[float, float]:
    try:
        x, y = position
        if isfinite(x) and isfinite(y):
            return float(x), float(y)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InvalidModel(f"The position of {name!r} must be two finite numbers, not {position!r}.")
