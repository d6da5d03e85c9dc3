"""do(): setting a variable from outside, which unlike observing it says nothing of its causes."""

from functools import partial
from typing import Any, TypeVar

import numpy as np

from sepset.errors import InvalidArgument, InvalidModel, listing
from sepset.labels import by_label
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.normal import Normal
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Evidence, Given, by_node, state_index, state_kind
from sepset.model.network import Network, check_network
from sepset.model.node import Node
from sepset.model.node_base import NodeBase

Model = TypeVar("Model", Network, InfluenceDiagram, DynamicNetwork)


def intervene(net: Model, settings: Given) -> Model:
    """The model under do(settings): each variable loses its parents, and is set from outside.

    A setting is a state, or a distribution such as `{state: probability}`, in which a state that is
    left out gets 0. A continuous variable takes a number or a `Normal`. A decision becomes a chance
    node. A dynamic network's variable is set at every step.

    >>> import sepset as ss
    >>> rung = intervene(ss.example("burglary"), {"Alarm": "yes"})
    >>> round(ss.query(rung, "Burglary")["yes"], 6), round(ss.query(rung, "JohnCalls")["yes"], 6)
    (0.001, 0.9)
    >>> at_random = intervene(ss.example("burglary"), {"Alarm": {"yes": 0.5, "no": 0.5}})
    >>> round(ss.query(at_random, "JohnCalls")["yes"], 6)
    0.475
    """
    if isinstance(net, InfluenceDiagram):
        for node, _ in by_node(net, settings, "settings"):
            if node.name in net.utilities:
                raise InvalidArgument(
                    f"{node.name!r} is a utility, which cannot be set. Set its parents."
                )
        return net._settled(set_nodes(net.network, settings))
    if isinstance(net, DynamicNetwork):
        roots = set_nodes(Network(net.node(name, 0) for name in net), settings)
        changed = {node.name: node for node in roots}
        nodes = [node for node in net.nodes if node.name not in changed] + roots
        order = {name: place for place, name in enumerate(net)}
        return DynamicNetwork(sorted(nodes, key=lambda n: order[n.name]), net.static, net._metadata)
    check_network(net)
    return net.with_nodes(*set_nodes(net, settings))


def set_nodes(net: Network, settings: Given, option: str = "settings") -> list[NodeBase]:
    """Return the roots that take the places of the variables that are set."""
    given = {node.name: value for node, value in by_node(net, settings, option)}
    soft = {name: value for name, value in given.items() if _is_distribution(net[name], value)}
    found = Evidence.checked(net, {n: v for n, v in given.items() if n not in soft}, None)
    if unset := [name for name in given if name not in soft and name not in found.names]:
        raise InvalidArgument(f"An intervention needs a state for {listing(unset)}.")
    chosen = [(net[name], state) for name, state in found.hard.items()]
    fixed = [(net._gaussians[name], number) for name, number in found.numbers.items()]
    return [
        *(n.replace(parents=(), table=np.arange(len(n.states)) == state) for n, state in chosen),
        *(n.replace(parents=(), table=Normal(float(n._transformed(x)), 0)) for n, x in fixed),
        *(
            _drawn_number(net._gaussians[name], value)
            if name in net._gaussians
            else _drawn_state(net[name], value)
            for name, value in soft.items()
        ),
    ]


def _is_distribution(node: NodeBase, value: object) -> bool:
    if isinstance(value, tuple):
        return str(value) not in node._states
    is_array = bool(getattr(value, "shape", ()))
    return isinstance(value, Normal | list) or hasattr(value, "items") or is_array


def _drawn_state(node: Node, value: Any) -> Node:
    role = f"The distribution for {node.name!r}"
    kind, index = state_kind(node.name, node.bins), partial(state_index, node)
    row = by_label(value, node.states, role, kind, 0.0, index)
    try:
        return node.replace(parents=(), table=np.array(row, float))
    except (InvalidModel, TypeError, ValueError):
        raise InvalidArgument(
            f"{role} needs probabilities that sum to 1, for its states ({listing(node.states)}), "
            f"not {value!r}."
        ) from None


def _drawn_number(node: GaussianNode, value: object) -> GaussianNode:
    if not isinstance(value, Normal) or value.weights:
        raise InvalidArgument(
            f"{node.name!r} is continuous, so it is set to a number or to a Normal without "
            f"weights, not {value!r}."
        )
    if node.transform and value.sd:
        raise InvalidArgument(
            f"{node.name!r} has a transform, so it cannot be Normal in its own units. Set it to a "
            f"number, or give {node._formula} a Normal: "
            f"net.with_nodes(net[{node.name!r}].replace(parents=(), table=Normal(...)))."
        )
    mean = float(node._transformed(value.mean))
    return node.replace(parents=(), table=Normal(mean, value.sd))
