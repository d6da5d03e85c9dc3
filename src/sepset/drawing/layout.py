"""Graph layout: placing boxes of known sizes, and routing the arcs between them.

Boxes are numbered, lengths are in points, a place is a box's centre, and y grows downward.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np

from sepset.drawing import dot
from sepset.drawing.graphviz import run_layout
from sepset.drawing.layers import layered_places, layers_of

Point = tuple[float, float]
Route = list[Point]  # a chain of cubic Bézier curves, then the arrow's tip

POINTS_PER_INCH = 72
_MAX_ROUTED = 130  # boxes; beyond that, steering arcs around them takes seconds
_MAX_FULL_EFFORT = 300  # boxes
_MAX_DOT_STEPS = 1500  # arcs, each counted once for every layer that it descends
_GAP = 24
_MARGINS = (9, 5, 2)  # between an arc and the boxes that it passes
_MAX_SPREAD = 4
_SCREEN = (1100, 800)
_LEGIBLE_SCALE = 0.5
_LARGE_FAN = 8


class Layout(NamedTuple):
    """Each box's centre, and each routed arc's curve. An arc with no route is straight."""

    places: list[Point]
    routes: dict[tuple[int, int], Route]


@dataclass(frozen=True)
class BoxGraph:
    """A graph to lay out: each box's width and height, and arcs as pairs of box numbers."""

    sizes: Sequence[Point]
    arcs: Sequence[tuple[int, int]]

    def saved_places(self, saved: Sequence[Point | None]) -> list[Point] | None:
        """Return the saved places, moved only to remove overlaps.

        Return None unless most boxes have a place of their own. The others go in a row below.
        """
        if 2 * len({place for place in saved if place}) <= len(saved):
            return None
        known = np.array([place is not None for place in saved])
        sizes, places = np.array(self.sizes), np.array([place or (0.0, 0.0) for place in saved])
        if (span := np.abs(places).max()) > 1e6:  # Graphviz rounds some lengths to integers
            places *= 1e6 / span
        # Other programs place small ovals, so their whole layout needs spreading.
        spread = np.median(_overlap_factors(places[known], sizes[known]))
        places *= min(1.25 * spread, _MAX_SPREAD) if spread > 1 else 1
        widths = sizes[~known, 0] + _GAP
        places[~known, 0] = places[known, 0].min() + widths.cumsum() - widths
        places[~known, 1] = (places + sizes)[known, 1].max() + sizes[~known, 1] / 2
        return self.remove_overlaps([(x, y) for x, y in places.tolist()])

    def remove_overlaps(self, places: list[Point]) -> list[Point]:
        """Return the same places if no boxes touch, or else the nearest at which none do."""
        if not places or self._are_apart(places, _MARGINS[-1]):
            return places
        return _places(run_layout(self._fixed_dot(places, (), overlap="vpsc", sep=f"+{_GAP // 2}")))

    def layered_layout(self, legible_scale: float = _LEGIBLE_SCALE) -> Layout:
        """Lay out in layers, parents first: downward or rightward, whichever suits a screen."""
        if places := self.quick_places():
            return Layout(places, {})
        found = self._run_layered(self.layered_attributes(legible_scale))
        return Layout(_places(found), _routes(found) if self.is_routable else {})

    def quick_places(self) -> list[Point] | None:
        """Return places in layers, for straight arcs, where dot would be slow. Else return None.

        dot's time grows with the square, or worse, of the boxes and of the layers that arcs cross.
        """
        if len(self.sizes) <= _MAX_FULL_EFFORT:
            layers = layers_of(len(self.sizes), self.arcs)
            steps = sum(
                length or abs(layers[head] - layers[tail])
                for (tail, head), length in zip(self.arcs, self.arc_lengths(), strict=True)
            )
            if steps <= _MAX_DOT_STEPS:
                return None
        return layered_places(self.sizes, self.arcs)

    def layered_attributes(self, legible_scale: float = _LEGIBLE_SCALE) -> dict[str, object]:
        """Return the graph attributes with which Graphviz finds the layered layout.

        It runs downward if that fits a screen at `legible_scale`, or fits better than rightward.
        """
        effort = {"nslimit": 1, "mclimit": 0.3} if len(self.sizes) > _MAX_FULL_EFFORT else {}
        gap = 0.6 if len(self.sizes) <= _MAX_ROUTED else 3  # many arcs need room to fan out
        spacing = {"nodesep": 0.3, "ranksep": gap, **effort}

        def scale(direction: str) -> float:
            box = self._run_layered({"rankdir": direction, "splines": "none", **spacing})["bb"]
            width, height = (max(1, float(size)) for size in box.split(",")[2:])
            return min(_SCREEN[0] / width, _SCREEN[1] / height)

        downward = scale("TB")  # which readers expect
        direction = "TB" if downward >= legible_scale or downward >= scale("LR") else "LR"
        return {"rankdir": direction, "splines": "true" if self.is_routable else "line", **spacing}

    def arc_lengths(self) -> list[int | None]:
        """Return each arc's least length in layers, or None for the default.

        A large fan of leaves is spread over several layers, since one would be too wide.
        """
        arcs_at = Counter(end for arc in self.arcs for end in arc)
        fans = Counter(tail for tail, head in self.arcs if arcs_at[head] == 1)
        seen, lengths = Counter[int](), list[int | None]()
        for tail, head in self.arcs:
            if arcs_at[head] == 1 and fans[tail] >= _LARGE_FAN:
                seen[tail] += 1
                lengths.append(1 + seen[tail] % ceil(sqrt(fans[tail]) / 2))
            else:
                lengths.append(None)
        return lengths

    def route_arcs(self, places: list[Point]) -> Layout:
        """Return a layout at these places, with arcs curving around the boxes if they can."""
        if (attributes := self.routing_attributes(places))["splines"] == "line":
            return Layout(places, {})
        return Layout(places, _routes(run_layout(self._fixed_dot(places, self.arcs, **attributes))))

    @property
    def is_routable(self) -> bool:
        return len(self.sizes) <= _MAX_ROUTED and 0 < len(self.arcs) <= 2 * _MAX_ROUTED

    def routing_attributes(self, places: Sequence[Point]) -> dict[str, object]:
        """Return the graph attributes for routing arcs, with the widest margin that fits.

        Graphviz gives up, noisily, where two boxes' margins touch.
        """
        for margin in _MARGINS if self.is_routable else ():
            if self._are_apart(places, margin):
                return {"splines": "true", "esep": f"+{margin}", "sep": f"+{margin + 1}"}
        return {"splines": "line"}

    def _are_apart(self, places: Sequence[Point], margin: float) -> bool:
        return bool(
            _overlap_factors(np.array(places), np.array(self.sizes) + 2 * margin + 2).max() < 1
        )

    def _run_layered(self, attributes: dict[str, object]) -> dict[str, Any]:
        arcs = (
            dot.statement(f"{tail} -> {head}", minlen=length)
            for (tail, head), length in zip(self.arcs, self.arc_lengths(), strict=True)
        )
        nodes = self._node_statements([None] * len(self.sizes))
        return run_layout(dot.digraph([dot.statement("graph", **attributes), *nodes, *arcs]))

    def _node_statements(self, places: Sequence[Point | None]) -> list[str]:
        return [dot.statement("node", shape="box", label="", fixedsize="true")] + [
            dot.statement(
                box, width=w / POINTS_PER_INCH, height=h / POINTS_PER_INCH, pos=pos(place)
            )
            for box, ((w, h), place) in enumerate(zip(self.sizes, places, strict=True))
        ]

    def _fixed_dot(
        self, places: Sequence[Point], arcs: Sequence[tuple[int, int]], **attributes: object
    ) -> str:
        """Return DOT source that pins the boxes at these places."""
        graph = dot.statement("graph", layout="nop", notranslate="true", **attributes)
        links = (dot.statement(f"{tail} -> {head}") for tail, head in arcs)
        return dot.digraph([graph, *self._node_statements(places), *links])


def pos(place: Point | None) -> str | None:
    """Write a place as Graphviz's `pos` attribute, whose y grows upward."""
    return place and f"{place[0]:.2f},{-place[1]:.2f}"


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x), 0.0 - float(y)


def _places(found: dict[str, Any]) -> list[Point]:
    return [_point(box["pos"]) for box in found["objects"]]


def _routes(found: dict[str, Any]) -> dict[tuple[int, int], Route]:
    routes = {}
    for edge in found["edges"]:
        if "pos" in edge:  # Graphviz loses an arc now and then
            tip, *curve = map(_point, edge["pos"].removeprefix("e,").split())
            routes[edge["tail"], edge["head"]] = [*curve, tip]
    return routes


def _overlap_factors(places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each box, the factor by which distances must grow for it to overlap no other.

    One below 1 may be too low, since only boxes that are near one another are compared.
    """
    factors, (width, height) = np.zeros(len(places)), sizes.max(axis=0)
    for shift in (0, 0.5):  # two boxes that overlap share a band in one of these cuts
        bands = np.floor(places[:, 1] / (2 * height) + shift)
        order = np.lexsort((places[:, 0], bands))
        near = np.arange(len(places))
        for step in range(1, len(places)):
            near = near[near + step < len(places)]
            a, b = order[near], order[near + step]
            is_near = (bands[a] == bands[b]) & (places[b, 0] - places[a, 0] <= width)
            near, a, b = near[is_near], a[is_near], b[is_near]
            if not len(near):
                break
            distances = np.maximum(np.abs(places[a] - places[b]), 1e-6)
            needed = ((sizes[a] + sizes[b]) / 2 / distances).min(axis=1)
            for boxes in (a, b):
                factors[boxes] = np.maximum(factors[boxes], needed)
    return factors
