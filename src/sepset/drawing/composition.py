"""Composing a picture's DOT source from its cards, arcs and layout."""

from collections.abc import Mapping, Sequence

import numpy as np

from sepset.drawing import dot
from sepset.drawing.arcs import ArcStyles
from sepset.drawing.cards import INK, MUTED
from sepset.drawing.graphviz import run_layout
from sepset.drawing.layout import POINTS_PER_INCH, BoxGraph, Point, pos
from sepset.graph.dag import Arc

Cards = Mapping[str, Mapping[str, object]]  # each node's attributes

_FONT = "Helvetica"
_BETWEEN_SIDES, _BELOW_HEADING = 110, 36  # points
_AROUND_OVAL = 1.12  # Graphviz routes arcs around a polygon that is larger than the oval
_DEFAULTS = [
    dot.statement("graph", bgcolor="white", pad=0.2, fontname=_FONT, fontsize=11, fontcolor=INK),
    dot.statement("node", shape="plain", fontname=_FONT, fontsize=11, fontcolor=INK),
    dot.statement("edge", color=MUTED, arrowsize=0.8, fontname=_FONT, fontsize=10, fontcolor=INK),
]


def compose_dot(
    cards: Cards,
    arcs: Sequence[tuple[Arc, Mapping[str, object]]],
    caption: Sequence[str],
    saved: Sequence[Point | None],
) -> str:
    """Return the DOT source, with the `saved` places if most nodes have one, or else in layers."""
    number = {name: place for place, name in enumerate(cards)}
    ids = {name: dot.identifier(name, place) for name, place in number.items()}
    boxes = BoxGraph(_sizes(cards), [(number[tail], number[head]) for (tail, head), _ in arcs])
    # Between fixed places, Graphviz lays two arcs of one pair on top of each other.
    pairs = [frozenset(arc) for arc in boxes.arcs if len(set(arc)) > 1]
    can_be_fixed = len(set(pairs)) == len(pairs)
    places = boxes.saved_places(saved) if can_be_fixed else None
    if places:
        layout = {"layout": "nop", **boxes.routing_attributes(places)}
    elif can_be_fixed and (places := boxes.quick_places()):
        layout = {"layout": "nop", "splines": "line"}
    else:
        layout = boxes.layered_attributes()
    nodes = (
        dot.statement(ids[name], pos=pos(places[number[name]] if places else None), **card)
        for name, card in cards.items()
    )
    links = (
        dot.statement(f"{ids[tail]} -> {ids[head]}", minlen=length, **style)
        for ((tail, head), style), length in zip(arcs, boxes.arc_lengths(), strict=True)
    )
    return dot.digraph(
        [
            *_DEFAULTS,
            dot.statement("graph", label=_caption(caption), outputorder="edgesfirst", **layout),
            *nodes,
            *links,
        ]
    )


def compose_pair(
    cards: Sequence[Cards],
    arcs: Sequence[ArcStyles],
    saved: Sequence[Point | None],
    headings: Sequence[str],
) -> str:
    """Return the source of two graphs side by side, with the same places, which suit both."""
    number = {name: place for place, name in enumerate(cards[0])}
    sizes = np.max([_sizes({name: own[name] for name in number}) for own in cards], axis=0)
    links = [[(number[tail], number[head]) for tail, head in own.styles] for own in arcs]
    joined = set(links[0])
    union = [*links[0], *(arc for arc in links[1] if joined.isdisjoint([arc, arc[::-1]]))]
    boxes = BoxGraph([*map(tuple, sizes.tolist())], union)
    places = np.array(boxes.saved_places(saved) or boxes.layered_layout(0).places)
    (left, top), (right, _) = (places - sizes / 2).min(axis=0), (places + sizes / 2).max(axis=0)
    titles = [dot.Markup(f"<b>{dot.text(heading[:60])}</b>") for heading in headings]
    title_sizes = _sizes({"a": {"label": titles[0]}, "b": {"label": titles[1]}})
    step = max(right - left, *(width for width, _ in title_sizes)) + _BETWEEN_SIDES
    statements, every = [], list[Point]()
    for side, (own_cards, own_arcs) in enumerate(zip(cards, arcs, strict=True)):
        own = [(x + side * step, y) for x, y in places.tolist()]
        ids = {name: f'"{"ab"[side]} {place + 1}"' for name, place in number.items()}
        above = pos(((left + right) / 2 + side * step, top - _BELOW_HEADING))
        statements += [
            dot.statement(f'"heading {side + 1}"', pos=above, label=titles[side]),
            *(dot.statement(ids[n], pos=pos(own[v]), **own_cards[n]) for n, v in number.items()),
            *(dot.statement(f"{ids[v]} -> {ids[w]}", **s) for (v, w), s in own_arcs.styles.items()),
        ]
        every += own
    routing = BoxGraph([*boxes.sizes] * 2, [*links[0], *links[1]]).routing_attributes(every)
    caption = _caption([*dict.fromkeys(line for own in arcs for line in own.caption)])
    graph = dot.statement("graph", label=caption, outputorder="edgesfirst", layout="nop", **routing)
    return dot.digraph([*_DEFAULTS, graph, *statements])


def _caption(lines: Sequence[str]) -> dot.Markup | None:
    return dot.Markup("<br/>".join(map(dot.text, ["", *lines]))) if lines else None


def _sizes(cards: Cards) -> list[Point]:
    """Have Graphviz measure each card's width and height, in points."""
    nodes = (dot.statement(place, pos="0,0", **card) for place, card in enumerate(cards.values()))
    unplaced = dot.statement("graph", layout="nop", splines="none")  # dot would take quadratic time
    boxes = run_layout(dot.digraph([*_DEFAULTS, unplaced, *nodes]))["objects"]
    scales = [
        POINTS_PER_INCH * (_AROUND_OVAL if card.get("shape") == "ellipse" else 1)
        for card in cards.values()
    ]
    return [
        (float(box["width"]) * scale, float(box["height"]) * scale)
        for box, scale in zip(boxes, scales, strict=True)
    ]
