"""A network with the places of its cards."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any
from unicodedata import east_asian_width

from sepset.drawing.layout import Boxes, Layout, Point
from sepset.model.network import Network
from sepset.model.node import Node

# In pixels, as styles/graph.css has them.
_HEADING, _ROW, _BORDER = 28, 20, 2
_BESIDE_A_NAME, _BESIDE_A_STATE = 80, 118
_WIDEST = 460

_serials = count(1)


@dataclass(frozen=True, eq=False)
class Document:
    """Places are kept apart from the network, whose cached plans a drag would otherwise lose."""

    net: Network
    layout: Layout
    name: str
    lineage: int = field(default_factory=_serials.__next__)  # the same through all edits
    numbers: int = field(default_factory=_serials.__next__)  # changes with `net`
    revision: int = field(default_factory=_serials.__next__, init=False)  # changes with anything

    @classmethod
    def opened(cls, net: Network, name: str) -> "Document":
        boxes = _boxes(net)
        places = boxes.placed([node.position for node in net.values()])
        return cls(net, boxes.routed(places) if places else boxes.layered(), name)

    @cached_property
    def places(self) -> dict[str, Point]:
        return dict(zip(self.net, self.layout.places, strict=True))

    def arranged(self) -> "Document":
        return replace(self, layout=_boxes(self.net).layered())

    def moved(self, name: str, place: Point) -> "Document":
        places = list({**self.places, name: place}.values())
        return replace(self, layout=_boxes(self.net).routed(places))

    def edited(self, net: Network, new_places: Mapping[str, Point] | None = None) -> "Document":
        """With another network. Cards that are new or have grown push their neighbours aside."""
        known = {**self.places, **(new_places or {})}
        boxes, before, places = _boxes(net), _boxes(self.net), [known[name] for name in net]
        if (boxes, places) == (before, self.layout.places):
            return Document(net, self.layout, self.name, self.lineage)
        if len(net) >= len(self.net) and boxes.sizes != before.sizes:
            places = boxes.separated(places)
        return Document(net, boxes.routed(places), self.name, self.lineage)

    @cached_property
    def positioned(self) -> Network:
        return self.net.with_nodes(
            *(node._with(position=self.places[name]) for name, node in self.net.items())
        )

    @cached_property
    def described(self) -> dict[str, Any]:
        """For the page."""
        boxes, (places, routes) = _boxes(self.net), self.layout
        nodes = [
            {
                "name": node.name,
                "title": node.title,
                "states": node.states,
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
            "lineage": self.lineage,
            "numbers": self.numbers,
            "nodes": nodes,
            "arcs": arcs,
        }


def _boxes(net: Network) -> Boxes:
    number = {name: place for place, name in enumerate(net)}
    arcs = [(number[parent], number[child]) for parent, child in net.dag.arcs]
    return Boxes([_size(node) for node in net.values()], arcs)


def _size(node: Node) -> Point:
    width = max(
        1.05 * _text_width(node.title or node.name) + _BESIDE_A_NAME,
        max(map(_text_width, node.states)) + _BESIDE_A_STATE,
    )
    return round(min(width, _WIDEST)), _HEADING + _ROW * len(node.states) + _BORDER


def _text_width(text: str) -> float:
    """Enough for a bold 13-pixel Arial."""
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
