"""The page's undoable actions on findings and on the graph. `cell_actions` has those on numbers.

Each takes a scene and the page's arguments, and returns the next scene. Networks change through
their own public edits alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, Literal, cast

import sepset as ss
from sepset.checks import one_of, whole
from sepset.explorer.document import Document
from sepset.explorer.models import (
    Model,
    edits_of,
    links_of,
    nodes_of,
    parents_of,
    role_of,
    states_of,
    with_notes,
)
from sepset.explorer.scene import Finding, Scene
from sepset.explorer.softmaxes import as_softmax, needs_softmax
from sepset.explorer.typed_numbers import parse_number, separator_fault
from sepset.explorer.wording import title_of
from sepset.model.dynamic.lags import Lagged

ACTIONS: dict[str, Callable[..., Scene]] = {}

_NEW_NODES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "chance": ("Node", lambda name: ss.Node(name, ["yes", "no"], table=[0.5, 0.5])),
    "number": ("Number", lambda name: ss.GaussianNode(name, table=ss.Normal(0, 1))),
    "decision": ("Decision", lambda name: ss.Decision(name, ["yes", "no"])),
    "utility": ("Utility", lambda name: ss.Utility(name, [], 0)),
}


def action(function: Callable[..., Scene]) -> Callable[..., Scene]:
    """Let the page call a function, by its name."""
    ACTIONS[function.__name__] = function
    return function


@action
def toggle(scene: Scene, name: str, state: int, kind: Literal["observed", "do"]) -> Scene:
    """Observe or set a state, or retract it if that is so already."""
    one_of("kind", kind, ("observed", "do"))
    node, before = scene.net[name], scene.findings.get(name)
    kind = "observed" if role_of(node) == "decision" else kind  # which is always set from outside
    finding = Finding(kind, checked_state(node, state))
    is_undone = before == finding or (before and before.state == state and kind == "observed")
    return scene.with_finding(node.name, None if is_undone else finding)


@action
def weigh(scene: Scene, name: str, weights: Sequence[float | str]) -> Scene:
    """Set soft evidence on a variable: a weight for each state, as a number or as typed."""
    node, numbers = scene.net[name], tuple(parse_number(str(weight)) for weight in weights)
    if role_of(node) != "chance" or scene.document.kind == "dynamic":
        raise ss.InvalidArgument(f"{node.name!r} takes no soft evidence.")
    if fault := separator_fault(*map(str, weights)):
        raise ss.InvalidArgument(fault)
    if len(numbers) != len(states_of(node)) or not all(weight >= 0 for weight in numbers):
        raise ss.InvalidArgument(f"Each state of {node.name!r} needs a weight from 0 up.")
    if not any(numbers):
        raise ss.InvalidArgument("At least one weight must be above 0, or no state could hold.")
    finding = Finding("soft", weights=numbers)
    return scene if scene.findings.get(name) == finding else scene.with_finding(node.name, finding)


@action
def retract(scene: Scene, name: str | None = None) -> Scene:
    """Remove one variable's finding, or with no name all findings."""
    return replace(scene, findings={}) if name is None else scene.with_finding(name, None)


@action
def move(scene: Scene, name: str, x: float, y: float) -> Scene:
    node = scene.net[name].replace(position=(x, y))  # which checks the numbers
    return replace(scene, document=scene.document.moved(node.name, (x, y)))


@action
def arrange(scene: Scene) -> Scene:
    """Lay the whole network out anew, in layers."""
    return replace(scene, document=scene.document.arranged())


@action
def add_node(scene: Scene, x: float, y: float, role: str = "chance") -> Scene:
    """Add a node of any role. A first decision or utility makes the network a diagram."""
    net, (stem, new_node) = scene.net, _NEW_NODES[one_of("role", role, _NEW_NODES)]
    node = new_node(_unused(stem, net.names)).replace(position=(x, y))
    if role in ("decision", "utility") and scene.document.kind != "diagram":
        if scene.document.kind == "dynamic":
            raise ss.InvalidModel(f"A dynamic network cannot hold a {role}.")
        net = cast(ss.Network, ss.InfluenceDiagram(net.values(), metadata=net.metadata))
    return scene.with_network(net.with_nodes(node))


@action
def rename_node(scene: Scene, name: str, to: str) -> Scene:
    if to.strip() == name:
        return scene
    if to.strip() in scene.net.names:
        raise ss.InvalidModel(f"Two nodes cannot both be named “{to.strip()}”.")
    return scene.with_document(
        scene.document.relabelled(edits_of(scene.net).rename({name: to.strip()}))
    )


@action
def retitle_node(scene: Scene, name: str, to: str) -> Scene:
    if (title := to.strip() or None) == scene.net[name].title:
        return scene
    return scene.with_network(with_notes(scene.net, {name: {"title": title}}))


@action
def delete_node(scene: Scene, name: str) -> Scene:
    """Delete a node with its arcs. A diagram that has only chance nodes left becomes a network."""
    net, name = scene.net, scene.net[name].name
    for link in links_of(net):
        # The first steps' own parents may have gone along with an earlier arc.
        parent = Lagged(name, link.lag).name
        if link.parent == name != link.child and parent in parents_of(net, link.child):
            net = edits_of(net).without_arc(parent, link.child)
    left: Model = edits_of(net).without(name)
    if isinstance(left, ss.InfluenceDiagram) and not (left.decisions or left.utilities):
        left = left.network
    return scene.with_network(cast(ss.Network, left))


@action
def add_arc(scene: Scene, parent: str, child: str, lag: int = 0) -> Scene:
    """Add an arc. A child with states becomes a Softmax, if the parent is a number."""
    net = scene.net
    if not lag and parent != child and net[child].name in net.dag.ancestors([parent]):
        import networkx as nx

        path = nx.shortest_path(net.dag.to_networkx(), net[child].name, net[parent].name)
        cycle = " → ".join(title_of(net[name]) for name in (*path, child))
        raise ss.InvalidModel(f"That arc would close a cycle: {cycle}.")
    if role_of(net[parent]) == "number":
        net = net.with_nodes(*map(as_softmax, filter(needs_softmax, nodes_of(net, child).values())))
    return scene.with_network(edits_of(net).with_arc(_at_lag(parent, lag), child))


@action
def delete_arc(scene: Scene, parent: str, child: str, lag: int = 0) -> Scene:
    return scene.with_network(edits_of(scene.net).without_arc(_at_lag(parent, lag), child))


@action
def move_parent(scene: Scene, parent: str, child: str, by: int, lag: int = 0) -> Scene:
    """Move a parent later among a node's parents or, if `by` is negative, earlier."""
    if (parent := _at_lag(parent, lag)) not in (parents := parents_of(scene.net, child)):
        raise ss.InvalidArgument(f"{parent!r} is no parent of {child!r}.")
    return scene.with_network(edits_of(scene.net).with_parents(child, _moved(parents, parent, by)))


@action
def add_state(scene: Scene, name: str) -> Scene:
    states = states_of(scene.net[name])
    new = _unused("option" if role_of(scene.net[name]) == "decision" else "state", states)
    return scene.with_network(edits_of(scene.net).with_states(name, [*states, new]))


@action
def rename_state(scene: Scene, name: str, state: int, to: str) -> Scene:
    if (label := _label(scene.net[name], state)) == to.strip():
        return scene
    net = edits_of(scene.net).rename_states(name, {label: to.strip()})
    return scene.with_document(scene.document.relabelled(net))


@action
def move_state(scene: Scene, name: str, state: int, by: int) -> Scene:
    """Move a state later among a node's states or, if `by` is negative, earlier."""
    states = _moved(states_of(scene.net[name]), _label(scene.net[name], state), by)
    return scene.with_network(edits_of(scene.net).with_states(name, states))


@action
def delete_state(scene: Scene, name: str, state: int) -> Scene:
    gone = _label(scene.net[name], state)
    if not (kept := [label for label in states_of(scene.net[name]) if label != gone]):
        raise ss.InvalidModel(f"{name!r} needs at least one state.")
    return scene.with_network(edits_of(scene.net).with_states(name, kept))


def fresh(example: str | None = None) -> Scene:
    """Return a new scene with an example, or with an empty network."""
    net = ss.Network([]) if example is None else ss.example(example)
    return Scene(Document.opened(net, example or "network"))


def checked_state(node: ss.Node, state: int) -> int:
    if whole("state", state, 0) >= len(states_of(node)):
        raise ss.InvalidArgument(f"{node.name!r} has no state number {state}.")
    return state


def _label(node: ss.Node, state: int) -> str:
    return node.states[checked_state(node, state)]


def _at_lag(name: str, lag: int) -> str:
    return ss.past(name, lag) if lag else name


def _moved(labels: Sequence[str], label: str, by: int) -> list[str]:
    others = [each for each in labels if each != label]
    others.insert(max(0, labels.index(label) + by), label)
    return others


def _unused(stem: str, taken: tuple[str, ...]) -> str:
    return next(name for n in count(len(taken) + 1) if (name := f"{stem}{n}") not in taken)
