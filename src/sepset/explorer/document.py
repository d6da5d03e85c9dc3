"""The explorer's document: a network with the layout of its cards."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from sepset.drawing.layout import BoxGraph, Layout, Point
from sepset.explorer import models
from sepset.explorer.card_sizes import card_size
from sepset.explorer.models import Link, Model, links_of, states_of
from sepset.model.network import Network
from sepset.model.node import Node

_LEGIBLE_SCALE = 1.0  # a page's words are read at their own size, where a picture's may be halved

_serials = count(1)


class Ids(NamedTuple):
    """The numbers that identify a node and each of its states, through renaming and reordering.

    Whatever outlives an edit, such as a finding, a draft or a page's selection, follows these.
    """

    node: int
    states: tuple[int, ...]

    @classmethod
    def new(cls, node: Node) -> "Ids":
        return cls(next(_serials), tuple(next(_serials) for _ in states_of(node)))


@dataclass(frozen=True, eq=False)
class Document:
    """An immutable network with its layout, its name, and serial numbers that identify it.

    Places are kept apart from the network, whose cached plans a drag would otherwise lose.
    """

    net: Network  # or a model of another `kind`, which is read through `models`
    layout: Layout
    name: str
    ids: Mapping[str, Ids]  # in the network's order
    lineage: int = field(default_factory=_serials.__next__)  # the same through all edits
    net_revision: int = field(default_factory=_serials.__next__)  # changes with `net`
    revision: int = field(default_factory=_serials.__next__, init=False)  # changes with anything

    @classmethod
    def opened(cls, model: Model, name: str) -> "Document":
        """Start a document, at the nodes' saved positions if most have one, or else in layers."""
        net = models.with_shared_notes(model)
        boxes = _box_graph(net)
        places = boxes.saved_places([node.position for node in net.values()])
        layout = boxes.route_arcs(places) if places else boxes.layered_layout(_LEGIBLE_SCALE)
        return cls(net, layout, name, {node.name: Ids.new(node) for node in net.values()})

    @property
    def kind(self) -> str:
        return models.kind_of(self.net)

    @cached_property
    def names(self) -> dict[int, str]:
        """Each node's name, by its id."""
        return {ids.node: name for name, ids in self.ids.items()}

    @cached_property
    def places(self) -> dict[str, Point]:
        return dict(zip(self.net, self.layout.places, strict=True))

    def arranged(self) -> "Document":
        """Return a copy that is laid out anew, in layers."""
        return replace(self, layout=_box_graph(self.net).layered_layout(_LEGIBLE_SCALE))

    def moved(self, name: str, place: Point) -> "Document":
        """Return a copy with one card moved, and the arcs routed again."""
        places = list({**self.places, name: place}.values())
        return replace(self, layout=_box_graph(self.net).route_arcs(places))

    def edited(self, net: Network) -> "Document":
        """Return a copy with another network, whose nodes and states are matched by label."""
        places = [self.places.get(name) or net[name].position or (0, 0) for name in net]
        return self._with(net, [self._ids_of(node) for node in net.values()], places)

    def relabelled(self, net: Network) -> "Document":
        """Return a copy with the same network under other names or labels."""
        return self._with(net, list(self.ids.values()), self.layout.places)

    def _ids_of(self, node: Node) -> Ids:
        if not (old := self.ids.get(node.name)):
            return Ids.new(node)
        known = dict(zip(states_of(self.net[node.name]), old.states, strict=True))
        return Ids(old.node, tuple(known.get(state) or next(_serials) for state in states_of(node)))

    def _with(self, net: Network, ids: list[Ids], places: list[Point]) -> "Document":
        """New or grown cards push their neighbours aside."""
        boxes, before, layout = _box_graph(net), _box_graph(self.net), self.layout
        if (boxes, places) != (before, layout.places):
            if len(net) >= len(self.net) and boxes.sizes != before.sizes:
                places = boxes.remove_overlaps(places)
            layout = boxes.route_arcs(places)
        return Document(net, layout, self.name, dict(zip(net, ids, strict=True)), self.lineage)

    @cached_property
    def net_with_positions(self) -> Network:
        """The network with each card's place as its node's position, for saving."""
        return models.with_notes(self.net, {v: {"position": at} for v, at in self.places.items()})

    @cached_property
    def for_page(self) -> dict[str, Any]:
        """The nodes, arcs and their geometry, ready to send to the page as JSON."""
        net, (places, routes) = self.net, self.layout
        boxes, static = _box_graph(net), models.static_names(net)
        sources = {v: [models.source_of(net, p) for p in models.parents_of(net, v)] for v in net}
        nodes = [
            {
                "id": self.ids[node.name].node,
                "stateIds": self.ids[node.name].states,
                "name": node.name,
                "title": node.title,
                "role": models.role_of(node),
                "states": states_of(node),
                "shown": models.shown_states_of(node),
                "hasBins": bool(models.bins_of(node)),
                "isStatic": node.name in static,
                "description": node.description,
                "parents": [source.variable for source in sources[node.name]],
                "lags": [source.lag for source in sources[node.name]],
                **dict(zip(("x", "y", "width", "height"), (*place, *size), strict=True)),
            }
            for node, place, size in zip(net.values(), places, boxes.sizes, strict=True)
        ]
        routed = dict(zip(_laid_out(net), map(routes.get, boxes.arcs), strict=True))
        arcs = [
            {
                "parent": link.parent,
                "child": link.child,
                "lag": link.lag,
                "isEarly": link.is_early,
                "route": routed.get(link),
            }
            for link in links_of(net)
        ]
        return {
            "name": self.name,
            "kind": self.kind,
            "recall": getattr(net, "recall", None),
            "lineage": self.lineage,
            "revision": self.revision,
            "nodes": nodes,
            "arcs": arcs,
        }


def _box_graph(net: Network) -> BoxGraph:
    number = {name: place for place, name in enumerate(net)}
    arcs = [(number[link.parent], number[link.child]) for link in _laid_out(net)]
    return BoxGraph([card_size(node) for node in net.values()], arcs)


def _laid_out(net: Network) -> list[Link]:
    """Return the arcs that place the cards: one for each pair, and none that closes a cycle."""
    links = links_of(net)
    if not (others := [link for link in links if link.lag or link.is_early]):
        return links
    import networkx as nx

    kept = [link for link in links if not (link.lag or link.is_early)]
    graph = nx.DiGraph(link[:2] for link in kept)
    graph.add_nodes_from(net)
    for link in others:
        if not (graph.has_edge(*link[:2]) or nx.has_path(graph, link.child, link.parent)):
            graph.add_edge(*link[:2])
            kept.append(link)
    return kept
