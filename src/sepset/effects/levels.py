"""The levels at which an effect is estimated: the treatment's states, or a range of doses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import Floats, Ints
from sepset.effects.cases import Cases
from sepset.errors import DataError, InvalidArgument, UnknownName, listing, warn
from sepset.labels import number_of
from sepset.model.evidence import state_index
from sepset.model.node import Node

_N_DOSES = 13
_SHOWN_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


@dataclass(frozen=True)
class States:
    """The combinations of the treatment's states that some row has, as `cells`."""

    nodes: Sequence[Node]
    cells: Ints
    values: Mapping[str, NDArray[Any]]

    @classmethod
    def of(cls, nodes: Sequence[Node], rows: Cases) -> "States":
        cells = np.unique(rows.cells(names := [node.name for node in nodes], rows.columns))
        return cls(nodes, cells, rows.states_of(names, cells))

    def weights_in(self, rows: Cases) -> Floats:
        """Return levels × rows: each row's weight at its own level, and 0 at the others."""
        own = rows.cells([node.name for node in self.nodes], rows.columns)
        return np.asarray(np.equal.outer(self.cells, own) * rows.weights)

    @property
    def keys(self) -> list[Any]:
        states = [[node.states[code] for code in self.values[node.name]] for node in self.nodes]
        return states[0] if len(states) == 1 else [*zip(*states, strict=True)]

    def shares(self, key: object) -> Floats:
        """Return the weight of each level in the answer for `key`."""
        if not (is_it := self.cells == cell_of(self.nodes, key)).any():
            raise DataError(
                f"No row has the treatment {key!r} and an outcome, so the table says nothing of it."
            )
        return np.asarray(is_it, float)


@dataclass(frozen=True)
class Doses:
    """Doses that span a numeric treatment. A cubic spline gives the answer between them."""

    name: str
    doses: Floats
    keys: list[Any]  # a few round ones, for printing
    values: Mapping[str, NDArray[Any]]

    @classmethod
    def of(cls, name: str, rows: Cases) -> "Doses":
        points, (mean, sd) = rows.quantiles(name, np.linspace(0, 1, _N_DOSES)), rows.units[name]
        while len(points) < 2 * _N_DOSES:  # a long tail has few quantiles, so halve the widest step
            place = np.diff(points).argmax()
            points = np.insert(points, place + 1, points[place : place + 2].mean())
        usual = rows.quantiles(name, _SHOWN_QUANTILES)
        digits = 2 - int(np.floor(np.log10(sd)))
        keys = [
            round(float(x), digits) + 0.0  # not -0
            for x in mean + sd * (usual if len(usual) > 1 else points[[0, -1]])
        ]
        return cls(name, mean + sd * points, keys, {name: points})

    def shares(self, key: object) -> Floats:
        from scipy.interpolate import CubicSpline

        if not isfinite(dose := number_of(key)):
            raise InvalidArgument(
                f"{self.name!r} is continuous, so it takes a number, not {key!r}."
            )
        low, high = self.doses[[0, -1]]
        if not low - (high - low) / 100 <= dose <= high + (high - low) / 100:
            warn(
                f"The rows have {self.name!r} from {low:.4g} to {high:.4g}, so {dose:g} is a guess."
            )
        return np.asarray(CubicSpline(self.doses, np.eye(len(self.doses)))(dose))


def cell_of(nodes: Sequence[Node], key: object) -> int:
    """Return the number of a state, or of a combination in a tuple or by name."""
    if isinstance(key, Mapping):
        key = (
            tuple(key[node.name] for node in nodes) if key.keys() == {n.name for n in nodes} else ()
        )
    states = key if isinstance(key, tuple | list) else (key,)
    if len(states) != len(nodes):
        raise UnknownName(f"Give one state for each of {listing(node.name for node in nodes)}.")
    codes = tuple(map(state_index, nodes, states))
    return int(np.ravel_multi_index(codes, [len(node.states) for node in nodes]))
