"""The explorer's document: a network with the layout of its cards."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from sepset.drawing.layout import BoxGraph, Layout, Point
from sepset.errors import InvalidArgument
from sepset.explorer.refusals import check_can_show
from sepset.model.bins import shown_states
from sepset.model.network import Network
from sepset.model.node import Node

# In pixels, as styles/graph.css has them.
_HEADING, _ROW, _BORDER = 28, 20, 2
_NAME_PADDING, _STATE_PADDING = 80, 118
_MAX_WIDTH = 460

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
        return cls(next(_serials), tuple(next(_serials) for _ in node.states))


@dataclass(frozen=True, eq=False)
class Document:
    """An immutable network with its layout, its name, and serial numbers that identify it.

    Places are kept apart from the network, whose cached plans a drag would otherwise lose.
    """

    net: Network
    layout: Layout
    name: str
    ids: Mapping[str, Ids]  # in the network's order
    lineage: int = field(default_factory=_serials.__next__)  # the same through all edits
    net_revision: int = field(default_factory=_serials.__next__)  # changes with `net`
    revision: int = field(default_factory=_serials.__next__, init=False)  # changes with anything

    @classmethod
    def opened(cls, net: Network, name: str) -> "Document":
        """Start a document, at the nodes' saved positions if most have one, or else in layers."""
        check_can_show(net)
        if continuous := [node.name for node in net.values() if not isinstance(node, Node)]:
            raise InvalidArgument(
                f"The explorer shows only discrete networks, and {continuous[0]!r} is continuous."
            )
        boxes = _box_graph(net)
        places = boxes.saved_places([node.position for node in net.values()])
        layout = boxes.route_arcs(places) if places else boxes.layered_layout(_LEGIBLE_SCALE)
        return cls(net, layout, name, {node.name: Ids.new(node) for node in net.values()})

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
        known = dict(zip(self.net[node.name].states, old.states, strict=True))
        return Ids(old.node, tuple(known.get(state) or next(_serials) for state in node.states))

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
        return self.net.with_nodes(
            *(node.replace(position=self.places[name]) for name, node in self.net.items())
        )

    @cached_property
    def for_page(self) -> dict[str, Any]:
        """The nodes, arcs and their geometry, ready to send to the page as JSON."""
        boxes, (places, routes) = _box_graph(self.net), self.layout
        nodes = [
            {
                "id": self.ids[node.name].node,
                "stateIds": self.ids[node.name].states,
                "name": node.name,
                "title": node.title,
                "states": node.states,
                "shown": shown_states(node.states, node.bins),
                "description": node.description,
                "parents": node.parents,
                **dict(zip(("x", "y", "width", "height"), (*place, *size), strict=True)),
            }
            for node, place, size in zip(self.net.values(), places, boxes.sizes, strict=True)
        ]
        arcs = [
            {"parent": parent, "child": child, "route": routes.get(numbered)}
            for (parent, child), numbered in zip(self.net.dag.arcs, boxes.arcs, strict=True)
        ]
        return {
            "name": self.name,
            "kind": "discrete",
            "lineage": self.lineage,
            "revision": self.revision,
            "nodes": nodes,
            "arcs": arcs,
        }


def _box_graph(net: Network) -> BoxGraph:
    number = {name: place for place, name in enumerate(net)}
    arcs = [(number[parent], number[child]) for parent, child in net.dag.arcs]
    return BoxGraph([_card_size(node) for node in net.values()], arcs)


def _card_size(node: Node) -> Point:
    width = max(
        1.05 * _text_width(node.title or node.name) + _NAME_PADDING,
        max(map(_text_width, shown_states(node.states, node.bins))) + _STATE_PADDING,
    )
    return round(min(width, _MAX_WIDTH)), _HEADING + _ROW * len(node.states) + _BORDER


def _text_width(text: str) -> float:
    """Estimate a text's width in pixels, enough for a bold 13-pixel Arial."""
    return sum(
        13.5
        if letter in "mwMW@%" or east_asian_width(letter) in "WF"
        else 4.5
        if letter in "ijlI.,:;' "
        else 9.7
        if letter.isupper()
        else 7.6
        for letter in text
    )
