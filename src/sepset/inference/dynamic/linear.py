"""Some of a dynamic network's numbers as a linear state-space model, given their switches."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import cast

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.engine.kalman.kernels import Course, Estimates
from sepset.engine.kalman.state_space import Equation, StateSpace
from sepset.errors import InvalidModel
from sepset.graph.dag import reached
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.pieces import NodeKey
from sepset.model.continuous.moments import Moments, combinations
from sepset.model.continuous.node import GaussianNode
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.model.node import Node

Cells = Callable[[Lagged], np.ndarray]  # codes or numbers by step: anything, before the start

_COPY = np.array([[0.0, 0.0, 1.0]])


def linked_numbers(interface: Interface) -> list[str]:
    """Return the numbers that share families with the interface's, through unobserved ones."""
    return sorted(name for group in linked_groups(interface) for name in group)


def linked_groups(interface: Interface) -> list[list[str]]:
    """Return the `linked_numbers` in groups that share no unobserved number."""
    dbn = interface.dbn
    links: dict[str, list[str]] = {name: [] for name in dbn.continuous}
    for node in (node for node in dbn.nodes if not node._states):
        for parent in (lagged(p).variable for p in node._family.continuous):
            if parent in interface.with_gaps:
                links[parent].append(node.name)
                links[node.name].append(parent)
    groups = {frozenset(reached(links, [v])) for v, _ in interface.members if v in links}
    return sorted(map(sorted, groups))


class LinearPart:
    """The nodes of the numbers `names`, of which only those `with_gaps` are ever unobserved.

    Their other parents must be observed. `n_steps` is about how many it will be asked to take.
    """

    def __init__(
        self, dbn: DynamicNetwork, names: Collection[str], with_gaps: Collection[str], n_steps: int
    ) -> None:
        self.dbn, self.names, self._n_steps = dbn, names, n_steps
        self.unknown = [name for name in names if name in with_gaps]
        static = [name for name in self.unknown if name in dbn.static]
        members = Interface(dbn, frozenset(self.unknown), static).members
        self._nodes = [
            [cast(GaussianNode, n) for n in parents_first(dbn, step) if n.name in names]
            for step in dbn._phases
        ]
        families = {m for nodes in self._nodes for node in nodes for m in _family(node)}
        self._known = sorted(m for m in families if m.variable not in self.unknown)
        listed = [*(Lagged(v, lag + 1) for v, lag in members), *map(Lagged, self.unknown)]
        height = len(members) + len(listed) + 1
        row = {m: at for at, m in enumerate(listed, len(members))}
        self._row = row = row | {m: at for at, m in enumerate(self._known, height)}
        # A static number is a copy of itself at each later step, which comes before its children.
        copies = [Equation([row[Lagged(v, 1)], row[Lagged(v)]], _COPY) for v in static]
        self._n_copies = [0] + [len(copies)] * (len(self._nodes) - 1)
        phases = [
            copies[:n] + [Equation([row[m] for m in _family(own)], _rows(own)) for own in nodes]
            for n, nodes in zip(self._n_copies, self._nodes, strict=True)
        ]
        self._n_equations = max(map(len, phases))
        self.space = StateSpace(phases, [row[m] for m in members], height, n_steps)

    def __reduce__(self) -> tuple[type["LinearPart"], tuple[object, ...]]:
        # A node that is pickled apart from its network forgets which of its parents are discrete.
        return LinearPart, (self.dbn, self.names, self.unknown, self._n_steps)

    @cached_property
    def _lines(self) -> list[tuple[int, Lagged, GaussianNode]]:
        """The numbers that a course's values hold, each with its line there."""
        first, every = 2 * self.space.size, [*map(Lagged, self.unknown), *self._known]
        return [(self._row[m] - first, m, self.dbn._gaussians[m.variable]) for m in every]

    def course(self, times: Ints, cells: Cells, period: int = 0) -> tuple[Course, Floats]:
        """Return the steps at these times, and what transforms add to their log densities."""
        phase, slope = np.searchsorted(self.dbn._phases, times, "right") - 1, np.zeros(len(times))
        values = np.zeros((len(self._lines) + 1, len(times)))
        for line, member, node in self._lines:
            values[line] = node._transformed(numbers := cells(member))
            if node.transform and not member.lag and node.name in self.names:
                own = np.nan_to_num(node.transform._log_slope(numbers))
                slope += np.where(times == 0, own, 0) if node.name in self.dbn.static else own
        combination = np.zeros((self._n_equations, len(times)), np.int64)
        for own_phase, place, node in self._placed():
            if node._family.discrete and (is_own := phase == own_phase).any():
                codes = np.array([cells(lagged(parent)) for parent in node._family.discrete])
                found = combinations(codes, node._family.discrete_shape)
                np.copyto(combination[place], found, where=is_own)
        return self.space.course(phase, combination, values, period), slope

    def _placed(self) -> Iterator[tuple[int, int, GaussianNode]]:
        """Yield each phase's nodes, with their places among its equations."""
        for phase, nodes in enumerate(self._nodes):
            yield from ((phase, *each) for each in enumerate(nodes, self._n_copies[phase]))

    def of(self, name: str, by_row: Floats) -> Floats:
        """Return an unknown number's line in the means or the variances of some `Estimates`."""
        lines = by_row.reshape(self.space.size + len(self.unknown), -1)
        return np.asarray(lines[self._row[Lagged(name)] - self.space.size])

    def summary(self, name: str, found: Estimates) -> tuple[Floats, Floats]:
        """Return an unknown number's mean and variance by step, in its own units."""
        own = self.of(name, found.means), self.of(name, found.variances)
        check_finite(name, *own)
        transform = self.dbn._gaussians[name].transform
        return transform._moments(*own) if transform else own

    def moments(self, course: Course, found: Estimates) -> Iterator[tuple[NodeKey, Moments]]:
        """Yield the expected moments of the nodes' families, once for each phase."""
        space, n_steps = self.space, len(course.phase)
        means, values = found.means.reshape(-1, n_steps), course.values.reshape(-1, n_steps)
        in_phase = [np.flatnonzero(course.phase == phase) for phase in range(len(self._nodes))]
        for phase, place, node in self._placed():
            if not len(own := in_phase[phase]):
                continue
            equation = space.system.phase_start[phase] + place
            family, parameters = space.equations[equation]
            lines = np.array(
                [
                    means[row - space.size, own]
                    if row < space.height
                    else values[row - 2 * space.size, own]
                    for row in family
                ]
            )
            begin, end = space.system.scatter_start[equation : equation + 2]
            check_finite(node.name, lines, found.scatter[begin:end])
            combination = course.combination[place * n_steps + own]
            moments = Moments.of(lines, found.weights[own], combination, len(parameters))
            moments.scatter[...] += found.scatter[begin:end].reshape(moments.scatter.shape)
            yield (node.name, depth_of(node)), moments


def parents_first(dbn: DynamicNetwork, step: int) -> list[Node]:
    nodes = {node.name: node for node in dbn._nodes_at(step)}
    return [nodes[name] for name in dbn._dag_at(step).topological_order if name in nodes]


def check_finite(name: str, *arrays: Floats) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise InvalidModel(
            f"The mean or the sd of {name!r} grows beyond what a float can hold. Check the weights "
            "of the lagged parents, which multiply it at each step that has no finding."
        )


def _family(node: GaussianNode) -> list[Lagged]:
    return [*map(lagged, node._family.continuous), Lagged(node.name)]


def _rows(node: GaussianNode) -> Floats:
    return node._local.parameters.reshape(-1, 2 + len(node._family.continuous))
