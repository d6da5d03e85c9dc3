"""The forward interface (Murphy, 2002): the variables through which a step bears on later ones."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.graph.dag import reached
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps


class Split(NamedTuple):
    """A step's variables in two groups, of which only the first looks at the unobserved past."""

    transition: list[str]
    emission: list[str]


@dataclass(frozen=True)
class Interface:
    """The forward interface, for a table in which only the variables `with_gaps` have gaps.

    An observed variable is just evidence at the later step, so it is no member. `also_carried` are
    static variables that every step is to know of, though none needs them.
    """

    dbn: DynamicNetwork
    with_gaps: frozenset[str]
    also_carried: Collection[str] = ()

    @cached_property
    def members(self) -> list[Lagged]:
        """As they are called at the step that passes them on, with the first changing slowest."""
        dbn, depths = self.dbn, dict.fromkeys(self.also_carried, 0)
        for step in dbn._phases[1:]:
            for variable, lag in (lagged(p) for node in dbn._nodes_at(step) for p in node.parents):
                if lag or variable in dbn.static:
                    depths[variable] = max(depths.get(variable, 0), lag)
        return [
            Lagged(name, lag)
            for name in sorted(self.with_gaps.intersection(depths))
            for lag in range(max(1, depths[name]))
        ]

    @property
    def depth(self) -> int:
        """From this step on, all steps are alike."""
        return max(1, self.dbn.lags)

    def passed_on(self, step: int) -> list[Lagged]:
        return [member for member in self.members if member.lag <= step]

    def received(self, step: int) -> list[Lagged]:
        """Return what the step before passes on, as this step calls it."""
        static = self.dbn.static
        return (
            [Lagged(v, lag + (v not in static)) for v, lag in self.passed_on(step - 1)]
            if step
            else []
        )

    def split(self, step: int) -> Split:
        """Nodes that share an unobserved variable outside the interface stay together."""
        nodes = {node.name: node for node in self.dbn._nodes_at(step)}
        passed = {member.name for member in self.passed_on(step)}
        inner = self.with_gaps.intersection(nodes) - passed
        links: dict[str, list[str]] = {name: [] for name in nodes}
        for name, node in nodes.items():
            for parent in inner.intersection(node.parents):
                links[name].append(parent)
                links[parent].append(name)
        behind = {member.name for member in self.received(step)} - passed
        first = reached(
            links, (name for name, node in nodes.items() if behind.intersection(node.parents))
        )
        return Split([n for n in nodes if n in first], [n for n in nodes if n not in first])

    def n_states(self, steps: Steps) -> Floats:
        """By step: the combinations of the members that it lacks. A number has endless ones."""
        found = np.ones(steps.n_steps)
        for variable, lag in self.members:
            is_open = steps.gaps(variable)
            if lag:
                is_open = np.roll(is_open, lag) & (steps.times >= lag)
            with np.errstate(over="ignore"):
                np.multiply(
                    found, len(self.dbn[variable]._states) or np.inf, out=found, where=is_open
                )
        return found

    def sizes(self, members: Iterable[Lagged]) -> list[int]:
        return [len(self.dbn[member.variable]._states) for member in members]
