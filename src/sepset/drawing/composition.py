"""Putting cards and arcs together as one DOT graph."""

from collections.abc import Mapping, Sequence

from sepset.drawing import dot
from sepset.drawing.arcs import Arcs
from sepset.drawing.cards import INK, MUTED
from sepset.drawing.graphviz import laid_out
from sepset.drawing.layout import POINTS_AN_INCH, Boxes, Point, pos

_FONT = "Helvetica"
_DEFAULTS = [
    dot.statement("graph", bgcolor="white", pad=0.2, fontname=_FONT, fontsize=11, fontcolor=INK),
    dot.statement("node", shape="plain", fontname=_FONT, fontsize=11, fontcolor=INK),
    dot.statement("edge", color=MUTED, arrowsize=0.8, fontname=_FONT, fontsize=10, fontcolor=INK),
]


def composed(cards: Mapping[str, dot.Markup], arcs: Arcs, saved: Sequence[Point | None]) -> str:
    number = {name: place for place, name in enumerate(cards)}
    ids = {name: dot.identifier(name, place) for name, place in number.items()}
    boxes = Boxes(_sizes(cards), [(number[tail], number[head]) for tail, head in arcs.styles])
    if places := boxes.placed(saved):
        layout = {"layout": "nop", **boxes.routing(places)}
    else:
        layout = boxes.layering()
    caption = dot.Markup("<br/>".join(map(dot.text, ["", *arcs.caption]))) if arcs.caption else None
    nodes = (
        dot.statement(ids[name], pos=pos(places[number[name]] if places else None), label=card)
        for name, card in cards.items()
    )
    links = (
        dot.statement(f"{ids[tail]} -> {ids[head]}", minlen=length, **style)
        for ((tail, head), style), length in zip(
            arcs.styles.items(), boxes.arc_lengths(), strict=True
        )
    )
    return dot.digraph(
        [
            *_DEFAULTS,
            dot.statement("graph", label=caption, outputorder="edgesfirst", **layout),
            *nodes,
            *links,
        ]
    )


def _sizes(cards: Mapping[str, dot.Markup]) -> list[Point]:
    nodes = (dot.statement(place, label=card) for place, card in enumerate(cards.values()))
    return [
        (float(box["width"]) * POINTS_AN_INCH, float(box["height"]) * POINTS_AN_INCH)
        for box in laid_out(dot.digraph([*_DEFAULTS, *nodes]))["objects"]
    ]
