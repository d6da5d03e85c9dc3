"""A layered layout in about linear time, for graphs on which Graphviz's dot would be slow.

It follows Sugiyama, Tagawa and Toda (1981): put the boxes in layers, then sweep down and up, moving
each towards its neighbours. Arcs are straight, so a long one needs no dummy box in each layer that
it crosses, which is where dot's time goes. To suit a screen, a wide layer is wrapped into several
rows, a deep graph is folded into strips, and the connected parts are packed on shelves.

Boxes are numbered, lengths are in points, a place is a box's centre, and y grows downward.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import ceil, cos, hypot, pi, sin, sqrt
from typing import NamedTuple

Point = tuple[float, float]
Arcs = Sequence[tuple[int, int]]

_ASPECT = 1.4  # a screen's width over its height
_GAP, _LAYER_GAP, _PART_GAP = 24, 56, 64
_SWEEPS = 6
_LEAST_WRAPPED = 12  # boxes in a layer
_LEAST_FOLDED = 4  # times as long as a screen's shape
_MOST_IN_A_RING = 130
_GOLDEN_ANGLE = 2.4  # radians; its multiples never repeat


def layers_of(n_boxes: int, arcs: Arcs) -> list[int]:
    """Return each box's layer, below its parents'. An arc that would close a cycle is ignored."""
    children: list[list[int]] = [[] for _ in range(n_boxes)]
    for tail, head in arcs:
        children[tail].append(head)
    order = [box for tree in _depth_first(children, range(n_boxes)) for box in tree][::-1]
    turn = {box: place for place, box in enumerate(order)}
    children = [[c for c in own if turn[c] > turn[box]] for box, own in enumerate(children)]
    layers, n_parents = [0] * n_boxes, [0] * n_boxes
    for box in order:
        for child in children[box]:
            layers[child] = max(layers[child], layers[box] + 1)
            n_parents[child] += 1
    # Move each box down to its children, unless that stretches more arcs than it shortens.
    for box in reversed(order):
        if len(children[box]) >= max(1, n_parents[box]):
            layers[box] = min(layers[child] for child in children[box]) - 1
    return layers


def layered_places(sizes: Sequence[Point], arcs: Arcs) -> list[Point]:
    """Return a place for each box, such that none overlap."""
    neighbours: list[list[int]] = [[] for _ in sizes]
    for tail, head in arcs:
        neighbours[tail].append(head)
        neighbours[head].append(tail)
    layers = layers_of(len(sizes), arcs)
    starts = sorted(range(len(sizes)), key=layers.__getitem__)
    parts = []
    for boxes in _depth_first(neighbours, starts):
        by_layer: dict[int, list[int]] = {}
        for box in boxes:
            by_layer.setdefault(layers[box], []).append(box)
        links = {box: [n for n in neighbours[box] if layers[n] != layers[box]] for box in boxes}
        parts.append(_Part([by_layer[layer] for layer in sorted(by_layer)], links).places(sizes))
    places = _on_shelves(parts, sizes)
    return [places[box] for box in range(len(sizes))]


def _depth_first(links: Sequence[Sequence[int]], starts: Iterable[int]) -> list[list[int]]:
    """Return the trees of a depth-first search, each with its boxes in the order of finishing."""
    is_seen, trees = [False] * len(links), list[list[int]]()
    for start in starts:
        if is_seen[start]:
            continue
        is_seen[start], path = True, [(start, iter(links[start]))]
        trees.append([])
        while path:
            box = next((each for each in path[-1][1] if not is_seen[each]), None)
            if box is None:
                trees[-1].append(path.pop()[0])
            else:
                is_seen[box] = True
                path.append((box, iter(links[box])))
    return trees


class _Shape(NamedTuple):
    """How many rows each layer takes, how far apart layers are, and the size that results."""

    n_rows: list[int]
    layer_gap: float
    breadth: float
    length: float


class _Part:
    """A connected part of the graph: its boxes by layer, and each one's neighbours."""

    def __init__(self, layers: list[list[int]], neighbours: dict[int, list[int]]) -> None:
        self._layers, self._neighbours = layers, neighbours
        self._layer_of = {box: number for number, layer in enumerate(layers) for box in layer}
        self._n_long_arcs = sum(
            self._layer_of[other] > layer + 1
            for box, layer in self._layer_of.items()
            for other in neighbours[box]
        )

    def places(self, sizes: Sequence[Point]) -> dict[int, Point]:
        """Lay it out downward, or rightward where far fewer boxes then need wrapping."""
        n_boxes = len(self._neighbours)
        if n_boxes <= min(_MOST_IN_A_RING, 3 * len(self._layers), 2 * self._n_long_arcs):
            return self._in_a_ring(sizes)
        upright = {box: sizes[box] for box in self._neighbours}
        turned = {box: (height, width) for box, (width, height) in upright.items()}
        down, right = self._shape(upright, _ASPECT), self._shape(turned, 1 / _ASPECT)
        if sum(right.n_rows) >= 0.6 * sum(down.n_rows):
            return self._in_rows(upright, down, _ASPECT)
        return {box: (y, x) for box, (x, y) in self._in_rows(turned, right, 1 / _ASPECT).items()}

    def _in_a_ring(self, sizes: Sequence[Point]) -> dict[int, Point]:
        """Place the boxes clockwise. In a narrow column, long arcs would hide one another."""
        boxes = [box for layer in self._layers for box in layer]
        step = 2 * pi / len(boxes)
        radius = (max(hypot(*sizes[box]) for box in boxes) + _GAP) / (2 * sin(step / 2))
        return {b: (radius * sin(i * step), -radius * cos(i * step)) for i, b in enumerate(boxes)}

    def _shape(self, sizes: dict[int, Point], aspect: float) -> _Shape:
        """Wrap the widest layers until the breadth is at most about `aspect` times the length."""
        widths = [sum(sizes[box][0] + _GAP for box in layer) for layer in self._layers]
        heights = [max(sizes[box][1] for box in layer) + _GAP for layer in self._layers]
        limit = max(widths)
        while True:
            n_rows = [
                min(ceil(width / limit), ceil(len(layer) / _LEAST_WRAPPED))
                for layer, width in zip(self._layers, widths, strict=True)
            ]
            breadth = max(width / n for width, n in zip(widths, n_rows, strict=True))
            gap = max(_LAYER_GAP - _GAP, breadth / (5 + len(widths)) / 2)  # room to fan out
            length = sum(n * height + gap for n, height in zip(n_rows, heights, strict=True))
            if limit <= 1.25 * aspect * length:
                return _Shape(n_rows, gap, breadth, length)
            limit *= 0.9

    def _in_rows(self, sizes: dict[int, Point], shape: _Shape, aspect: float) -> dict[int, Point]:
        across = self._swept(sizes, shape.n_rows)
        sway = 1.2 * min(width for width, _ in sizes.values()) if self._n_long_arcs else 0
        places, top, tops = dict[int, Point](), 0.0, []
        for number, (layer, n_rows) in enumerate(zip(self._layers, shape.n_rows, strict=True)):
            tops.append(top)
            shift = sway * sin(_GOLDEN_ANGLE * number)  # so that no long arc hides behind a chain
            for row in (layer[first::n_rows] for first in range(n_rows)):
                height = max(sizes[box][1] for box in row)
                xs = _apart([across[box] for box in row], [sizes[box][0] + _GAP for box in row])
                places |= {b: (x + shift, top + height / 2) for b, x in zip(row, xs, strict=True)}
                top += height + _GAP
            top += shape.layer_gap
        return self._folded(places, sizes, [*tops, top], aspect)

    def _swept(self, sizes: dict[int, Point], n_rows: Sequence[int]) -> dict[int, float]:
        """Sort each layer by where its neighbours are, and return each box's place across it."""
        across: dict[int, float] = {}
        slots = {
            box: (sizes[box][0] + _GAP) / n
            for layer, n in zip(self._layers, n_rows, strict=True)
            for box in layer
        }
        for layer in self._layers:
            xs = _apart([0.0] * len(layer), [slots[box] for box in layer])
            across.update(zip(layer, xs, strict=True))
        if len(across) == len(self._layers):
            return across
        # A box with many arcs says little about where any one neighbour belongs.
        pull = {box: 1 / len(own) for box, own in self._neighbours.items()}
        totals = {box: sum(pull[n] for n in own) for box, own in self._neighbours.items()}
        for layer in [*self._layers[1:], *self._layers[-2::-1]] * _SWEEPS:
            wanted = {
                box: sum([pull[n] * across[n] for n in self._neighbours[box]]) / totals[box]
                for box in layer
            }
            layer.sort(key=lambda box: round(wanted[box], 3))
            xs = _apart([wanted[box] for box in layer], [slots[box] for box in layer])
            across.update(zip(layer, xs, strict=True))
        return across

    def _folded(
        self, places: dict[int, Point], sizes: dict[int, Point], tops: list[float], aspect: float
    ) -> dict[int, Point]:
        """Fold a long layout between its layers, into strips that run down and up by turns."""
        left, _, right, _ = _bounds(places, sizes)
        step, length = right - left + _PART_GAP, tops[-1]
        if length * aspect < _LEAST_FOLDED * step or len(self._layers) < 2 * _LEAST_WRAPPED:
            return places
        per_strip = ceil(len(self._layers) / ceil(sqrt(aspect * length / step)))
        cuts = [*tops[:-1:per_strip], length]
        # The upward strips hang lower, or an arc at a turn would run behind its tail's neighbours.
        bottom = max(end - start for start, end in pairwise(cuts)) + _GAP
        folded = {}
        for box, (x, y) in places.items():
            strip = self._layer_of[box] // per_strip
            y -= cuts[strip]
            folded[box] = x + strip * step, bottom - y if strip % 2 else y
        return folded


def _apart(wanted: Sequence[float], widths: Sequence[float]) -> list[float]:
    """Return the centres nearest to those wanted, in the same order, at which no widths overlap.

    This is isotonic regression, by pooling adjacent violators.
    """
    offsets = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    pools: list[tuple[float, int]] = []
    for x, offset in zip(wanted, offsets, strict=True):
        total, count = x - offset, 1
        while pools and pools[-1][0] * count > total * pools[-1][1]:
            earlier, n = pools.pop()
            total, count = total + earlier, count + n
        pools.append((total, count))
    starts = (total / count for total, count in pools for _ in range(count))
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]


def _bounds(
    places: dict[int, Point], sizes: Sequence[Point] | dict[int, Point]
) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom of some boxes."""
    xs = [x + side * sizes[box][0] for box, (x, _) in places.items() for side in (-0.5, 0.5)]
    ys = [y + side * sizes[box][1] for box, (_, y) in places.items() for side in (-0.5, 0.5)]
    return min(xs), min(ys), max(xs), max(ys)


def _on_shelves(parts: Sequence[dict[int, Point]], sizes: Sequence[Point]) -> dict[int, Point]:
    """Pack the parts in rows, the tallest first."""
    framed = []
    for part in parts:
        left, top, right, bottom = _bounds(part, sizes)
        framed.append((right - left + _PART_GAP, bottom - top + _PART_GAP, left, top, part))
    area = sum(width * height for width, height, *_ in framed)
    limit = max([sqrt(_ASPECT * area), *(width for width, *_ in framed)])
    places, x, y, next_y = dict[int, Point](), 0.0, 0.0, 0.0
    for width, height, left, top, part in sorted(framed, key=lambda each: -round(each[1])):
        if x + width > limit:
            x, y = 0.0, next_y
        places |= {box: (own[0] - left + x, own[1] - top + y) for box, own in part.items()}
        x, next_y = x + width, max(next_y, y + height)
    return places
