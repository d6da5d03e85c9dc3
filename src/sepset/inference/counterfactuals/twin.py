"""The twin network: the world as it was, and beside it the copies of the nodes that do() changes.

Both worlds share each node's noise. Where no finding lies at or below a node, nothing is known of
that noise, and its copy simply has the same distribution. Otherwise `couplings` ties the two.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.model.continuous.linear_gaussian import LinearGaussian
from sepset.model.continuous.softmax import Softmax
from sepset.model.evidence import Evidence
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.node_base import NodeBase
from sepset.model.rows import check_table_size


class Rows(NamedTuple):
    """An array with an axis for each of some variables, and a last one of its own."""

    parents: Sequence[str]
    values: Floats

    def simplified(self) -> "Rows":
        """Return it without the variables that make no difference."""
        parents, values = list(self.parents), self.values
        for axis in reversed(range(len(parents))):
            if (values == (first := values.take([0], axis))).all():
                values = first.squeeze(axis)
                del parents[axis]
        return Rows(parents, values)

    def along(self, parents: Sequence[str]) -> Floats:
        """Return the array with an axis for each of these, of length 1 for any that it lacks."""
        own = [self.parents.index(name) for name in parents if name in self.parents]
        added = [axis for axis, name in enumerate(parents) if name not in self.parents]
        return np.expand_dims(self.values.transpose([*own, len(own)]), added)

    @property
    def is_random(self) -> np.ndarray:
        """By row: whether more than one state is possible."""
        return np.asarray(np.count_nonzero(self.values, axis=-1) > 1)


class Twin:
    """A twin network while it is built, parents first.

    `copies` has the name of each variable that may differ in the other world. `known` has the
    state's position, or the transformed number, of each variable of either world that is certain.
    """

    def __init__(self, net: Network, evidence: Evidence, needed: Iterable[str]) -> None:
        self.net, self.copies = net, dict[str, str]()
        self.nodes: dict[str, NodeBase] = {name: net[name] for name in needed}
        self.informed = {*evidence.names, *net.dag.ancestors(evidence.names)}
        self.known: dict[str, Any] = {
            name: value for name in self.nodes if (value := _constant(net[name])) is not None
        }
        self.known |= evidence.hard
        for name, number in evidence.numbers.items():
            self.known[name] = float(net._gaussians[name]._transformed(number))
        self.doubts: dict[str, str] = {}  # by variable: a flag for "its table leaves the copy open"
        self.inexact: dict[str, str] = {}  # by softmax: why it has no exact answer

    def other(self, name: str) -> str:
        """Return the name that a variable has in the other world."""
        return self.copies.get(name, name)

    def new_name(self, name: str) -> str:
        while name in self.nodes or name in self.net._nodes:
            name += "'"
        return name

    def add(self, node: NodeBase) -> str:
        self.nodes[node.name] = node
        return node.name

    def add_helper(self, name: str, states: Sequence[str], rows: Rows) -> str:
        return self.add(Node(self.new_name(name), states, rows.parents, rows.values))

    def add_copy(self, original: NodeBase, parents: Sequence[str], table: Any) -> None:
        """A copy that is sure to equal its original is that original."""
        copy = original.replace(name=self.new_name(original.name), parents=parents, table=table)
        if (value := _constant(copy)) is not None:
            if value == self.known.get(original.name):
                return
            self.known[copy.name] = value
        self.copies[original.name] = self.add(copy)

    def add_renamed(self, original: NodeBase) -> None:
        names = {parent: self.other(parent) for parent in original.parents}
        copy = original._renamed(names | {original.name: self.new_name(original.name)})
        self.copies[original.name] = self.add(copy)

    def rows(self, node: NodeBase, in_other_world: bool) -> Rows:
        """Return a node's probabilities or Normals, by its discrete parents that are not known."""
        family, local = node._family, node._local
        names = {p: self.other(p) if in_other_world else p for p in family.parents}
        known = {p: self.known[name] for p, name in names.items() if name in self.known}
        chosen = tuple(known.get(parent, slice(None)) for parent in family.discrete)
        if isinstance(local, LinearGaussian):
            values = local.parameters[chosen]
        elif isinstance(local, Softmax) and family.continuous:
            numbers = np.array([[known[parent]] for parent in family.continuous])
            values = np.exp(local._log_probabilities(family, numbers)[..., 0])[chosen]
        else:
            values = local._dense_given(family, known)
        return Rows([names[p] for p in family.discrete if p not in known], values).simplified()

    def aligned(self, node: NodeBase) -> tuple[list[str], Floats, Floats]:
        """Return its `rows` in this world and in the other, along the same variables."""
        actual, other = self.rows(node, False), self.rows(node, True)
        parents = list(dict.fromkeys([*actual.parents, *other.parents]))
        sizes = [len(self.nodes[parent]._states) for parent in parents]
        check_table_size(node.name, (*sizes, other.values.shape[-1]))
        first, second = np.broadcast_arrays(actual.along(parents), other.along(parents))
        return parents, first, second


def _constant(node: Any) -> int | float | None:
    """Return the one value of a root that has only one."""
    if node.parents:
        return None
    if node._states:
        possible = np.flatnonzero(node.table)
        return int(possible[0]) if len(possible) == 1 else None
    normal = node.table[()] if isinstance(node.table, Mapping) else node.table
    return None if normal.sd else float(normal.mean)
