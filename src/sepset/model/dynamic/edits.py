"""A network's edits, for a dynamic network, in which a variable may have several nodes."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from sepset.errors import InvalidModel, collecting_warnings, warn
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.model.network import Network
from sepset.model.node import Node


class DynamicEdits:
    """Each method is `Network`'s of that name, applied to every node of the variable.

    A parent may be named by `past`.
    """

    def __init__(self, dbn: DynamicNetwork) -> None:
        self._dbn = dbn

    def with_arc(self, parent: str, child: str) -> DynamicNetwork:
        """Steps that are too early to have the parent keep their node."""
        dbn, lag = self._dbn, lagged(parent).lag
        nodes = [dbn.node(child, lag), *(n for n in self._nodes_of(child) if depth_of(n) > lag)]
        lacking = [node for node in nodes if parent not in node.parents] or nodes  # which refuse
        return dbn.with_nodes(
            *(dbn._conditional([n], [parent]).with_arc(parent, n.name)[n.name] for n in lacking)
        )

    def without_arc(self, parent: str, child: str) -> DynamicNetwork:
        """Each node is averaged over the parent as that is at the node's first step."""
        dbn, own = self._dbn, self._nodes_of(child)
        if not any(parent in node.parents for node in own):
            raise InvalidModel(f"{parent!r} is no parent of {child!r}.")
        kept: list[Node] = []
        for node in own:
            edited = self._averaged(node, parent) if parent in node.parents else node
            if any(depth_of(each) >= depth_of(edited) and each != edited for each in kept):
                warn(f"The first steps of {node.name!r} now have the table of the later ones.")
            kept = [*(each for each in kept if depth_of(each) < depth_of(edited)), edited]
        name = own[0].name
        return self._of(n for v in dbn for n in (kept if v == name else self._nodes_of(v)))

    def with_parents(self, name: str, parents: Sequence[str]) -> DynamicNetwork:
        """Put each node's parents in the order that they have among `parents`."""
        dbn = self._dbn
        return dbn.with_nodes(
            *(
                dbn._conditional([n]).with_parents(name, sorted(n.parents, key=parents.index))[name]
                for n in self._nodes_of(name)
            )
        )

    def with_states(self, name: str, states: Sequence[str]) -> DynamicNetwork:
        return self._restated(name, lambda net, member: net.with_states(member, states))

    def rename_states(self, name: str, mapping: Mapping[str, str]) -> DynamicNetwork:
        return self._restated(name, lambda net, member: net.rename_states(member, mapping))

    def rename(self, mapping: Mapping[str, str]) -> DynamicNetwork:
        dbn, new = self._dbn, {self._dbn[old].name: to for old, to in mapping.items()}
        members = {name: lagged(name) for node in dbn.nodes for name in (node.name, *node.parents)}
        names = {name: Lagged(new.get(v, v), lag).name for name, (v, lag) in members.items()}
        nodes = (node._renamed(names) for node in dbn.nodes)
        return DynamicNetwork(nodes, [names[name] for name in dbn.static], dbn.metadata)

    def without(self, name: str) -> DynamicNetwork:
        return self._of(node for node in self._dbn.nodes if node.name != self._dbn[name].name)

    def _nodes_of(self, name: str) -> list[Node]:
        return [*self._dbn._nodes[self._dbn[name].name].values()]

    def _of(self, nodes: Iterable[Node]) -> DynamicNetwork:
        listed = list(nodes)
        static = {node.name for node in listed}.intersection(self._dbn.static)
        return DynamicNetwork(listed, sorted(static), self._dbn.metadata)

    def _averaged(self, node: Node, parent: str) -> Node:
        dbn, step = self._dbn, depth_of(node)
        unrolled = {own: dbn._unrolled(lagged(own), step) for own in (node.name, *node.parents)}
        net = dbn.unroll(step + 1).without_arc(unrolled[parent], unrolled[node.name])
        found = net[unrolled[node.name]]._renamed({to: own for own, to in unrolled.items()})
        return found.replace(**node._notes())

    def _restated(self, name: str, edit: Callable[[Network, str], Network]) -> DynamicNetwork:
        """Apply an edit of a variable's states wherever it stands in a family, at any lag."""
        dbn, name, nodes = self._dbn, self._dbn[name].name, []
        for node in dbn.nodes:
            members = [parent for parent in node.parents if lagged(parent).variable == name]
            if members or node.name == name:
                net = dbn._conditional([node])
                net = edit(net, name) if node.name == name else net
                with collecting_warnings():  # which would be about stand-ins for the parents
                    for member in members:
                        net = edit(net, member)
                node = net[node.name]
            nodes.append(node)
        return self._of(nodes)
