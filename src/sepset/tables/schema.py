"""What a table holds: its variables with their states, and its columns of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sepset.compiling import Ints
from sepset.labels import Labels
from sepset.model.bins import Bins
from sepset.model.continuous.transform import Asinh
from sepset.model.network import Network
from sepset.model.node import Node


class _VariableFields(NamedTuple):
    """What makes two variables equal."""

    name: str
    states: tuple[str, ...]
    bins: Bins | None = None


class Variable(_VariableFields):
    """A variable, whose states stand for ranges if it has `bins`. A continuous one has none."""

    title: str | None = None  # which may head its column instead of the name
    transform: Asinh | None = None

    @classmethod
    def of(cls, node: Node) -> "Variable":
        variable = cls(node.name, node._states, node.bins if node._states else None)
        variable.title, variable.transform = node.title, getattr(node, "transform", None)
        return variable


def variables_of(net: Network) -> dict[str, Variable]:
    return {name: Variable.of(node) for name, node in net.items()}


class NumberColumn(NamedTuple):
    """What learning knows of a continuous column, after its transform.

    `least_variance` is what rounding alone would give, judged by its two closest numbers.
    """

    transform: Asinh | None = None
    mean: float = 0.0
    variance: float = 1.0
    least_variance: float = 1e-14
    is_hidden: bool = False  # no cell shows it, so it has no scale of its own

    @property
    def unit(self) -> float:
        """What standardises it: its sd, or 1 if it is constant."""
        return float(self.variance**0.5) or 1.0


@dataclass(frozen=True)
class Schema:
    """What a table's chunks hold: its variables and its numeric columns.

    For learning the variables are sorted by name, so that nothing learned depends on the order of
    the columns; `column_order` keeps that order for the result.
    """

    variables: Sequence[Variable]
    continuous: Sequence[str] = ()  # the columns that are kept as numbers
    column_order: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # each column with the reason
    numbers: Mapping[str, NumberColumn] = field(default_factory=dict)  # for learning, by name
    regimes: Sequence[frozenset[str]] = ()  # each set of variables that an experiment set together

    @cached_property
    def intervened(self) -> list[str]:
        """The variables that some row has set by experiment."""
        return sorted(frozenset[str]().union(*self.regimes))

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.nodes)

    @cached_property
    def nodes(self) -> list[str]:
        """The discrete variables and then the continuous, as a search for a graph numbers them."""
        return [*self.names, *self.continuous]

    @cached_property
    def node_sizes(self) -> Ints:
        """A continuous variable adds no combinations, so it has 1."""
        return np.append(self.sizes, np.ones(len(self.continuous), np.int64))

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(variable.states) for variable in self.variables], np.int64)


@dataclass(frozen=True)
class HasSchema:
    """A base for rows that follow a schema."""

    schema: Schema

    @property
    def variables(self) -> Sequence[Variable]:
        return self.schema.variables

    @property
    def names(self) -> list[str]:
        return self.schema.names

    @property
    def sizes(self) -> Ints:
        return self.schema.sizes
