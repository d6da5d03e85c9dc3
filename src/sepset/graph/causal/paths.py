"""The paths between a treatment and an outcome: causal ones, and biasing ones.

A *causal* path follows the arcs. A *biasing* one is any other that is open, once the adjusted nodes
are observed. Neither comes back to the treatment.
"""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from sepset.graph.causal.question import CausalQuestion
from sepset.graph.dag import DAG, Arc, reached

_MOST_STEPS = 200_000  # of listing paths, whose number may be exponential


class Place(NamedTuple):
    """Where a walk from the treatment stands."""

    node: str
    from_parent: bool
    is_causal: bool  # so far


def causal_arcs(question: CausalQuestion) -> set[Arc]:
    """Return the arcs that lie on a causal path."""
    heads = question.on_causal_paths
    return {(v, w) for v, w in question.dag.arcs if w in heads and v in question.affected}


class BiasingPaths:
    """The open paths that are not causal. It first finds the open *walks*, in linear time."""

    def __init__(self, question: CausalQuestion, adjusted: Collection[str]) -> None:
        self._question, self._adjusted = question, set(adjusted)
        self._opens_collider = reached(question.dag._parents, adjusted)
        self._starts = [Place(x, False, True) for x in question.treatment]
        onward: dict[Place, list[Place]] = {}
        backward: dict[Place, list[Place]] = {}
        waiting = list(self._starts)
        while waiting:
            if (place := waiting.pop()) not in onward:
                onward[place] = [*self._steps(place)]
                waiting += onward[place]
                for following in onward[place]:
                    backward.setdefault(following, []).append(place)
        distance = dict.fromkeys(filter(self._is_end, onward), 0)
        for place in (order := list(distance)):
            for earlier in backward.get(place, ()):
                if earlier not in distance:
                    distance[earlier] = distance[place] + 1
                    order.append(earlier)
        self._onward = {
            place: sorted(distance.keys() & set(onward[place]), key=lambda p: (distance[p], p))
            for place in distance
        }
        self._steps_left = _MOST_STEPS

    def __iter__(self) -> Iterator[list[str]]:
        """Yield paths depth first, shorter ways first, until the steps run out."""
        self._steps_left = _MOST_STEPS
        path: list[str] = []
        choices = [filter(self._onward.__contains__, self._starts)]
        while choices and self._steps_left > 0:
            self._steps_left -= 1
            if (place := next(choices[-1], None)) is None:
                choices.pop()
                del path[-1:]
            elif self._is_end(place) and place.node not in path:
                self._steps_left -= len(path)
                yield [*path, place.node]
            elif place.node not in path:
                path.append(place.node)
                choices.append(filter(None, self._onward[place]))

    def arcs(self) -> set[Arc]:
        """Return the arcs on the paths or, if those are too many to list, on the walks."""
        pairs = {pair for path in self for pair in pairwise(path)}
        if self._steps_left <= 0:
            pairs = {(a.node, b.node) for a, following in self._onward.items() for b in following}
        return {arc_between(self._question.dag, *pair) for pair in pairs}

    def _is_end(self, place: Place) -> bool:
        return not place.is_causal and place.node in self._question.outcome

    def _steps(self, place: Place) -> Iterator[Place]:
        dag, treatment = self._question.dag, self._question.treatment
        if self._is_end(place):
            return
        is_free = place.node not in self._adjusted
        if is_free:
            children = (v for v in dag._children[place.node] if v not in treatment)
            yield from (Place(child, True, place.is_causal) for child in children)
        if place.node in self._opens_collider if place.from_parent else is_free:
            yield from (
                Place(v, False, False) for v in dag._parents[place.node] if v not in treatment
            )


def arc_between(dag: DAG, a: str, b: str) -> Arc:
    return (a, b) if a in dag._parents[b] else (b, a)
