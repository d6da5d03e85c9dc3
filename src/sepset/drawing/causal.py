"""The marks of a causal question in a picture: its nodes' parts, and its paths."""

from collections.abc import Collection
from dataclasses import replace
from math import sqrt

import numpy as np

from sepset.drawing.arcs import ArcStyles
from sepset.drawing.cards import Card
from sepset.graph.causal.marked import CausalGraph
from sepset.graph.causal.paths import BiasingPaths, causal_arcs
from sepset.graph.causal.question import CausalQuestion
from sepset.graph.dag import DAG, Names

_CAUSAL, _BIASING = "#17753c", "#b3261e"
_ROOM = 150  # points between neighbours


def marked_cards(
    cards: dict[str, Card],
    arcs: ArcStyles,
    treatment: Names | None,
    outcome: Names | None,
    hidden: Names,
) -> dict[str, Card]:
    """Return the cards with their parts, and mark the paths. What is observed is adjusted for."""
    dag = arcs.dag
    marks = dag if isinstance(dag, CausalGraph) else CausalGraph()
    parts = dict.fromkeys([*dag._resolve_all(hidden), *marks.hidden], "hidden")
    if treatment is None and outcome is None and not (marks.treatment and marks.outcome):
        parts |= dict.fromkeys(marks.treatment, "treatment") | dict.fromkeys(
            marks.outcome, "outcome"
        )
    else:
        question = CausalQuestion.checked(dag, treatment, outcome, hidden)
        parts |= dict.fromkeys(question.treatment, "treatment") | dict.fromkeys(
            question.outcome, "outcome"
        )
        _mark_paths(arcs, question, {name for name, card in cards.items() if card.note})
    return {name: replace(card, part=parts.get(name)) for name, card in cards.items()}


def _mark_paths(arcs: ArcStyles, question: CausalQuestion, adjusted: Collection[str]) -> None:
    adjusted = set(adjusted).difference(question.treatment, question.outcome, question.hidden)
    causal, biasing = causal_arcs(question), BiasingPaths(question, adjusted).arcs()
    for arc in causal:
        arcs.styles[arc].update(color=_CAUSAL, penwidth=3.5, arrowsize=0.6)
    for arc in biasing:
        arcs.styles[arc].update(color=_BIASING, style="dashed", arrowsize=0.7)
        arcs.styles[arc].setdefault("penwidth", 2)
    arcs.caption += [
        "thick: a causal path" if causal else "There is no causal path.",
        "dashed: an open biasing path" if biasing else "No biasing path is open.",
    ]


def scaled_positions(dag: DAG) -> dict[str, tuple[float, float]]:
    """Return a causal graph's positions in points. dagitty's have no unit."""
    if not isinstance(dag, CausalGraph) or len(dag.positions) < 2:
        return {}
    places = np.array([*dag.positions.values()])
    places = (
        (places - places.min(axis=0))
        * _ROOM
        * sqrt(len(places))
        / (np.ptp(places, axis=0).max() or 1)
    )
    found = dict(zip(dag.positions, places, strict=True))
    for name in (name for name in dag.hidden if name not in found):  # as that of a <-> is not
        if ends := [found[child] for child in dag.children(name) if child in found]:
            found[name] = np.mean(ends, axis=0) - [0, _ROOM / 2]
    return {name: (float(x), float(y)) for name, (x, y) in found.items()}
