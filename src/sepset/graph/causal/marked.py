"""A DAG that is marked with the roles of its nodes in a causal question."""

from collections.abc import Iterable, Mapping
from math import isfinite
from numbers import Real
from types import MappingProxyType
from typing import Any

from sepset.errors import InvalidArgument
from sepset.graph.dag import DAG, Names, each_of


class CausalGraph(DAG):
    """A DAG with its `treatment`, `outcome`, `hidden` and `adjusted` nodes marked, as in dagitty.

    Every causal function takes these marks where its own arguments are left out. `positions` place
    nodes in a picture, in any unit. Neither they nor the marks are part of equality.

    >>> import sepset as ss
    >>> arcs = [("age", "drug"), ("age", "cure"), ("drug", "cure")]
    >>> list(ss.adjustment_sets(CausalGraph(arcs, treatment="drug", outcome="cure")))
    [{'age'}]
    """

    def __init__(
        self,
        arcs: Iterable[tuple[str, str]] = (),
        nodes: Iterable[str] = (),
        *,
        treatment: Names = (),
        outcome: Names = (),
        hidden: Names = (),
        adjusted: Names = (),
        positions: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        super().__init__(arcs, nodes)
        self._marks = [in_order(self, each) for each in (treatment, outcome, hidden, adjusted)]
        if not isinstance(positions, Mapping | None):
            raise InvalidArgument(f"positions must map names to (x, y), not {positions!r}.")
        self._positions = {self._resolve(v): _point(v, at) for v, at in (positions or {}).items()}

    @property
    def treatment(self) -> tuple[str, ...]:
        """The nodes that are acted on: dagitty's exposures."""
        return self._marks[0]

    @property
    def outcome(self) -> tuple[str, ...]:
        """The nodes on which the effect is wanted."""
        return self._marks[1]

    @property
    def hidden(self) -> tuple[str, ...]:
        """The nodes that were not measured: dagitty's latent ones."""
        return self._marks[2]

    @property
    def adjusted(self) -> tuple[str, ...]:
        """The set that the author means to adjust for."""
        return self._marks[3]

    @property
    def positions(self) -> Mapping[str, tuple[float, float]]:
        """Where some nodes stand, with y growing downward."""
        return MappingProxyType(self._positions)

    def __reduce__(self) -> Any:
        state = {"_marks": self._marks, "_positions": self._positions}
        return CausalGraph, (self._arcs, self._nodes), state

    def __repr__(self) -> str:
        roles = zip(("treatment", "outcome", "hidden", "adjusted"), self._marks, strict=True)
        marks = "".join(f"; {role} {', '.join(names)}" for role, names in roles if names)
        return f"<CausalGraph of {len(self)} nodes and {len(self.arcs)} arcs{marks}>"


def in_order(dag: DAG, names: object) -> tuple[str, ...]:
    """Resolve a name or several, and keep their order. A set has none, so it is sorted."""
    if isinstance(names, set | frozenset):
        return tuple(dag._resolve_all(names))
    return tuple(dict.fromkeys(map(dag._resolve, each_of(names))))


def _point(name: str, value: object) -> tuple[float, float]:
    match value:
        case (Real() as x, Real() as y) if isfinite(x) and isfinite(y):
            return float(x), float(y)
    raise InvalidArgument(f"The position of {name!r} must be two finite numbers, not {value!r}.")
