"""Every kind of model in the same terms: its variables' roles and states, its arcs, its edits."""

from typing import Any, Literal, NamedTuple, cast

from sepset.model.bins import Bins, shown_states
from sepset.model.continuous.node import GaussianNode
from sepset.model.decisions.decision import Decision
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.decisions.utility import Utility
from sepset.model.dynamic.edits import DynamicEdits
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.node_base import NodeBase

Model = Network | InfluenceDiagram | DynamicNetwork
Role = Literal["chance", "number", "decision", "utility"]

_ROLES: dict[type, Role] = {GaussianNode: "number", Decision: "decision", Utility: "utility"}


class Link(NamedTuple):
    """An arc, which may come from `lag` steps earlier, or hold only at the first steps."""

    parent: str
    child: str
    lag: int = 0
    is_early: bool = False


def kind_of(model: Model) -> str:
    if isinstance(model, DynamicNetwork):
        return "dynamic"
    if isinstance(model, InfluenceDiagram):
        return "diagram"
    return "mixed" if model.continuous else "discrete"


def role_of(node: NodeBase) -> Role:
    return next((role for kind, role in _ROLES.items() if isinstance(node, kind)), "chance")


def states_of(node: NodeBase) -> tuple[str, ...]:
    """Return its states or options. A number and a utility have none."""
    return node._states


def bins_of(node: NodeBase) -> Bins | None:
    return node.bins if isinstance(node, Node) else None


def shown_states_of(node: NodeBase) -> tuple[str, ...]:
    return shown_states(states_of(node), bins_of(node))


def static_names(model: Model) -> tuple[str, ...]:
    return model.static if isinstance(model, DynamicNetwork) else ()


def nodes_of(model: Model, name: str) -> dict[int, Node]:
    """Return a variable's nodes, by the first step of each. Only a dynamic network has several."""
    if not isinstance(model, DynamicNetwork):
        return {0: model[name]}
    nodes = (model.node(name, step) for step in range(depth_of(model[name]) + 1))
    return {depth_of(node): node for node in nodes}


def source_of(model: Model, parent: str) -> Lagged:
    """Return the variable and the lag that a parent's name stands for."""
    return lagged(parent) if isinstance(model, DynamicNetwork) else Lagged(parent)


def parents_of(model: Model, name: str) -> list[str]:
    """Return a variable's parents, and after them any that only its first steps have."""
    nodes = reversed(nodes_of(model, name).values())
    return list(dict.fromkeys(parent for node in nodes for parent in node.parents))


def links_of(model: Model) -> list[Link]:
    if not isinstance(model, DynamicNetwork):
        return [Link(parent, child) for parent, child in model.dag.arcs]
    return [
        Link(lagged(parent).variable, name, lagged(parent).lag, parent not in node.parents)
        for name, node in model.items()
        for parent in parents_of(model, name)
    ]


def edits_of(model: Model) -> Network:
    """Return what has a network's edits for this model. Each gives a model of its kind."""
    return cast(Network, DynamicEdits(model) if isinstance(model, DynamicNetwork) else model)


def with_notes(model: Network, notes: dict[str, dict[str, Any]]) -> Network:
    """Return a copy in which some variables have other titles, positions or descriptions."""
    return model.with_nodes(
        *(n.replace(**own) for name, own in notes.items() for n in nodes_of(model, name).values())
    )


def with_shared_notes(model: Model) -> Network:
    """Return it with each variable's notes on all of its nodes, from whichever has them."""
    notes: dict[str, dict[str, Any]] = {}
    for name in model:
        if len(nodes := nodes_of(model, name)) > 1:
            pairs = (pair for node in reversed(nodes.values()) for pair in node._notes().items())
            notes[name] = {key: note for key, note in pairs if note}
    net = cast(Network, model)
    return with_notes(net, notes) if any(notes.values()) else net
