"""A probability distribution with its labels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import TYPE_CHECKING, TypeVar

from sepset.compiling import Floats
from sepset.errors import UnknownName, counted, listing
from sepset.labels import Labels
from sepset.model.evidence import state_index
from sepset.model.node import Node

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

_SHOWN = 24


class Distribution:
    """The joint distribution of one variable or several, indexed by their states.

    >>> import sepset as ss
    >>> d = ss.query(ss.example("flu"), ["Flu", "Allergy"])
    >>> round(d["yes", "no"], 3), d.probabilities.shape
    (0.04, (2, 2))
    >>> d
    Flu=yes, Allergy=yes  0.01
    Flu=yes, Allergy=no   0.04
    Flu=no, Allergy=yes   0.19
    Flu=no, Allergy=no    0.76
    """

    def __init__(self, nodes: Sequence[Node], probabilities: Floats) -> None:
        self._nodes, self._probabilities = nodes, probabilities
        probabilities.flags.writeable = False

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables' names, one for each axis."""
        return tuple(node.name for node in self._nodes)

    @property
    def states(self) -> tuple[tuple[str, ...], ...]:
        """The labels along each axis."""
        return tuple(node.states for node in self._nodes)

    @property
    def probabilities(self) -> Floats:
        """A read-only array with one axis for each variable."""
        return self._probabilities

    def __getitem__(self, states: object) -> float:
        key = states if isinstance(states, tuple) else (states,)
        if len(key) != len(self._nodes):
            raise UnknownName(
                f"Give one state for each of {listing(self.variables)}, not {states!r}."
            )
        return float(self._probabilities[tuple(map(state_index, self._nodes, key))])

    def keys(self) -> Iterator[str | tuple[str, ...]]:
        """The states of one variable, or tuples of states, the last variable's changing fastest."""
        return iter(self._nodes[0].states) if len(self._nodes) == 1 else product(*self.states)

    def items(self) -> Iterator[tuple[str | tuple[str, ...], float]]:
        """Each key with its probability."""
        return zip(self.keys(), map(float, self._probabilities.flat), strict=True)

    def __iter__(self) -> Iterator[str | tuple[str, ...]]:
        return self.keys()

    def __len__(self) -> int:
        return self._probabilities.size

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame: a column for each variable, and `probability`."""
        import polars as pl

        heading = "probability"
        while heading in self.variables:
            heading += "_"
        frame = pl.DataFrame(list(product(*self.states)), list(self.variables), orient="row")
        return frame.with_columns(pl.Series(heading, self._probabilities.ravel()))

    def __repr__(self) -> str:
        keys = [
            ", ".join(f"{name}={state}" for name, state in zip(self.variables, key, strict=True))
            for key in islice(product(*self.states), _SHOWN)
        ]
        width = max(map(len, keys))
        lines = [
            f"{key:{width}}  {p:.6g}"
            for key, p in zip(keys, self._probabilities.flat, strict=False)
        ]
        hidden = len(self) - len(lines)
        return "\n".join(lines + [f"and {counted(hidden, 'more row')}"] * (hidden > 0))


class ByVariable(dict[str, T]):
    """A dict whose keys match as variables' names do everywhere else."""

    def __missing__(self, name: str) -> T:
        return matching(self, name)


def matching(results: Mapping[str, T], name: str) -> T:
    return results[list(results)[Labels(results).index(name, "variable of this result")]]
