"""GeNIe's temporal XDSL.

A node's attribute `dynamic` is `plate` (a copy at each step), `anchor` (a parent of the first step
only), `terminal` (a child of the last) or absent (a parent of every step). `<nodes>` has the first
step, and `<dynamic>` an element for each later *order* of a node. That lists only the parents at
its own lag, but its table covers the ordinary parents without anchors, and then each order's.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from sepset.errors import InvalidModel, listing, warn
from sepset.files import PathLike
from sepset.formats.assembly import Assembly
from sepset.formats.dynamic.slices import first_slice, with_parents
from sepset.formats.noisy_max import as_noisy_max
from sepset.formats.xml_tree import Element
from sepset.graph.dag import DAG
from sepset.model.dynamic.lags import lagged, past
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.graphical import GraphicalModel
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.node_base import NodeBase

DISCRETE_TAGS = ("cpt", "deterministic", "noisymax")
_ROLES = ("plate", "anchor", "terminal")
_USUAL_SLICES, _MOST_DIGITS = 10, 6

Define = Callable[[Element, list[str], Assembly], None]


def is_temporal(root: Element, nodes: Sequence[Element]) -> bool:
    has_orders = any(group.children for group in root.every("dynamic"))
    return has_orders or any("dynamic" in node.attributes for node in nodes)


def without_terminals(nodes: Sequence[Element], assembly: Assembly) -> list[Element]:
    """Check each node's role. Nothing depends on a terminal one, so the rest means the same."""
    kept = []
    for node in nodes:
        name, role = node.attributes.get("id", ""), node.attributes.get("dynamic")
        with assembly.at(node.line):
            if role is not None and role not in _ROLES:
                raise InvalidModel(f"{name!r} has dynamic={role!r}, not one of {listing(_ROLES)}.")
            if role == "terminal":
                assembly.drop("terminal nodes, since a sequence may end at any step", name)
            elif node.tag in DISCRETE_TAGS:
                kept.append(node)
            else:
                raise InvalidModel(
                    f"{name!r} is of the kind {node.tag!r}, and temporal XDSL is read with "
                    "discrete chance nodes only. GeNIe can unroll the network."
                )
    return kept


def parse_plates(
    root: Element,
    by_id: Mapping[str, Element],
    first: GraphicalModel,
    assembly: Assembly,
    define: Define,
) -> DynamicNetwork:
    """Add the later orders to the `first` step. `define` reads a table, given its parents."""
    roles = {name: node.attributes.get("dynamic") for name, node in by_id.items()}
    orders, nodes = _orders(root, roles, assembly), list[NodeBase]()
    for name, node in first.items():
        nodes.append(node)
        anchors = [parent for parent in node.parents if roles[parent] == "anchor"]
        if anchors and roles[name] == "plate" and 1 not in orders[name]:
            with assembly.at(by_id[name].line):
                raise InvalidModel(
                    f"{name!r} has the anchor {anchors[0]!r} as a parent, but no table of order 1 "
                    "for the steps without it. Give it a temporal arc, or make the anchor static."
                )
        parents = [parent for parent in node.parents if parent not in anchors]
        for order, element in sorted(orders[name].items()):
            with assembly.at(element.line):
                earlier = element.one("parents", "").split()
                if not earlier or any(roles.get(parent) != "plate" for parent in earlier):
                    raise InvalidModel(
                        f"order {order} of {name!r} needs parents, all of them in the plate, not "
                        f"{earlier}."
                    )
                parents = [*parents, *(past(parent, order) for parent in earlier)]
                nodes.append(assembly.later_node(name, parents, partial(define, element, parents)))
    metadata = dict(first.metadata)
    for group in root.every("dynamic"):
        if slices := _whole(group.attributes.get("numslices", "")):
            metadata["slices"] = slices
    static = [name for name in first if roles[name] != "plate"]
    return assembly.dynamic_network(nodes, static, metadata)


def _orders(
    root: Element, roles: Mapping[str, str | None], assembly: Assembly
) -> dict[str, dict[int, Element]]:
    found: dict[str, dict[int, Element]] = {name: {} for name in roles}
    for element in (each for group in root.every("dynamic") for each in group.children):
        name, text = element.attributes.get("id", ""), element.attributes.get("order", "")
        with assembly.at(element.line):
            if roles.get(name) != "plate":
                raise InvalidModel(f"{name!r} has a temporal table, but is no node of the plate.")
            if element.tag not in DISCRETE_TAGS:
                raise InvalidModel(f"{name!r} has a temporal table of the kind {element.tag!r}.")
            if not (order := _whole(text)):
                raise InvalidModel(f"{name!r} has the order {text!r}, not a whole number from 1.")
            if found[name].setdefault(order, element) is not element:
                raise InvalidModel(f"{name!r} has two tables of order {order}.")
    return found


def _whole(text: str) -> int:
    """Return 0 for what is no small whole number."""
    return int(text) if text.strip().isdecimal() and len(text) <= _MOST_DIGITS else 0


@dataclass(frozen=True)
class Plates:
    """A dynamic network as XDSL lays it out: the `first` step, and the `later` nodes by order.

    `added` has the arcs of no effect that some step needed for that.
    """

    first: Network
    roles: Mapping[str, str]
    later: Sequence[tuple[int, Node]]
    slices: int
    added: Sequence[str]

    def warn_of_added_arcs(self, path: PathLike) -> None:
        if self.added:
            warn(
                f"In XDSL a node keeps its parents from step to step, so {path} has arcs of no "
                f"effect at some steps: {listing(self.added, 3)}. The probabilities are the same, "
                "but fit would use those arcs. A .json file keeps the graph as it is."
            )


def plates_of(dbn: DynamicNetwork, path: PathLike) -> Plates:
    if dbn.continuous:
        raise InvalidModel(
            f"{path} cannot hold the continuous {dbn.continuous[0]!r} of a dynamic network. Write "
            ".json, or write dbn.unroll(steps)."
        )
    anchors, first = _anchors(dbn), first_slice(dbn)
    members: dict[str, dict[str, None]] = {name: {} for name in dbn}
    for node in dbn.nodes:
        members[node.name] |= dict.fromkeys(node.parents)
    ordinary = {name: [p for p in own if not lagged(p).lag] for name, own in members.items()}
    try:
        DAG(((parent, name) for name, own in ordinary.items() for parent in own), dbn)
    except InvalidModel as error:
        raise InvalidModel(
            f"{path} cannot hold this network, since XDSL has one set of arcs within all steps. "
            f"{error} Write .json, or write dbn.unroll(steps)."
        ) from None
    nodes, later, added = [], [], dict[str, None]()

    def padded(node: Node, parents: list[str]) -> Node:
        had = set(node.parents)
        added.update({f"{p} -> {node.name}": None for p in parents if p not in had})
        return with_parents(dbn, node, parents)

    for name, own in members.items():
        nodes.append(padded(first[name], ordinary[name]))
        parents = [parent for parent in ordinary[name] if parent not in anchors]
        for order in sorted({lagged(parent).lag for parent in own} - {0}):
            parents = [*parents, *(parent for parent in own if lagged(parent).lag == order)]
            later.append((order, padded(dbn.node(name, order), parents)))
    nodes, later = _of_one_kind(nodes, later)
    static = set(dbn.static)
    roles = {name: "plate" for name in dbn if name not in static}
    slices = max(_whole(str(dbn.metadata.get("slices"))) or _USUAL_SLICES, dbn.lags + 1)
    roles |= dict.fromkeys(anchors, "anchor")
    return Plates(Network(nodes, dbn.metadata), roles, later, slices, [*added])


def _of_one_kind(
    first: list[Node], later: list[tuple[int, Node]]
) -> tuple[list[Node], list[tuple[int, Node]]]:
    """In GeNIe a node has one kind at all orders, so it is a noisy-MAX at each or at none."""
    dense = {n.name for n in (*first, *(node for _, node in later)) if not as_noisy_max(n)}

    def alike(node: Node) -> Node:
        if node.name not in dense or not as_noisy_max(node):
            return node
        return node.replace(table=node.table)._bound([*node._family.parents.values()])

    return [*map(alike, first)], [(order, alike(node)) for order, node in later]


def _anchors(dbn: DynamicNetwork) -> set[str]:
    """Return the static variables that no later step depends on, unless they have no arcs."""
    static, first = set(dbn.static), dbn._dag_at(0)
    later = (node for node in dbn.nodes if node.name not in static)
    lasting = {
        parent
        for node in later
        if node is not dbn.node(node.name, 0) or node is dbn.node(node.name, 1)
        for parent in static.intersection(node.parents)
    }
    lasting |= first.ancestors(lasting)
    return {name for name in static - lasting if first.children(name) or first.parents(name)}
