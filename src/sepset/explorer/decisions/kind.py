"""The cards of an influence diagram, which show what happens under its best strategy."""

from collections.abc import Callable, Mapping
from math import inf
from typing import Any, ClassVar, cast

import numpy as np

import sepset as ss
from sepset.errors import collecting_warnings
from sepset.explorer.actions import action
from sepset.explorer.continuous.kind import SAMPLING, mixed_beliefs
from sepset.explorer.decisions.strategies import diagram_of, solved, strategy, worth_knowing
from sepset.explorer.document import Document
from sepset.explorer.kind import Kind, observed
from sepset.explorer.scene import Scene
from sepset.explorer.wording import finite, for_page
from sepset.model.evidence import Given


class Diagram(Kind):
    """A network with decisions and utilities. A finding on a decision says that it is taken."""

    questions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        "strategy": strategy,
        "worth_knowing": worth_knowing,
    }

    def beliefs(self, scene: Scene) -> dict[str, Any]:
        diagram, (best, warnings) = diagram_of(scene), solved(scene)
        found = mixed_beliefs(best.network, scene.evidence)
        sampled = set(found["sampled"])
        found["sampled"] += [
            u for u in diagram.utilities if sampled.intersection(diagram[u].parents)
        ]
        remarks = [*_what_is_lacking(diagram), *found["remarks"], *warnings]
        return found | {
            "expectedUtility": finite(best.expected_utility),
            "logEvidence": None,
            "remarks": [for_page(remark, scene.net) for remark in remarks],
            "isPartial": True,
        }

    def rest_of_beliefs(self, scene: Scene) -> dict[str, Any]:
        """Each decision's options take a solution of their own."""
        diagram, (best, _) = diagram_of(scene), solved(scene)
        with collecting_warnings():  # which solving has given already
            options = [
                [d, _options(scene, best, d)] for d in diagram.decisions if diagram.utilities
            ]
        means = ((u, _mean(diagram[u], best.network, scene.evidence)) for u in diagram.utilities)
        return {"details": [*options, *([name, {"value": finite(mean)}] for name, mean in means)]}

    def scene(self, document: Document, given: Given | None) -> Scene:
        diagram = cast(ss.InfluenceDiagram, document.net)
        return Scene(document, observed(diagram._checked_evidence(given, None)))


@action
def set_recall(scene: Scene, recall: str) -> Scene:
    if not isinstance(diagram := cast(object, scene.net), ss.InfluenceDiagram):
        raise ss.InvalidArgument("Only an influence diagram has recall. Add a decision first.")
    return scene.with_network(cast(ss.Network, diagram.with_recall(recall)))


def _options(scene: Scene, best: ss.Strategy, name: str) -> dict[str, Any]:
    """Return each option's worth if it is taken on the findings alone, and which are the best.

    The decision `waits` if, in the best strategy, it goes by something that is not known yet.
    """
    evidence, options = scene.evidence, scene.net[name].states
    taken = evidence["given"].pop(name, None)
    try:
        found = ss.expected_utilities(diagram_of(scene), name, **evidence)
    except (ss.InvalidArgument, ss.TooLarge):  # as when its consequences are observed already
        values = {taken: finite(best.expected_utility)} if taken else {}
        return {"values": _by_place(options, values), "best": [], "waits": not taken}
    tied = found._tied() if max(found.values()) > -inf else []
    return {
        "values": _by_place(options, {option: finite(value) for option, value in found.items()}),
        "best": [options.index(option) for option in tied],
        "waits": not (taken or evidence["given"].keys() >= set(best[name].parents)),
    }


def _by_place(options: tuple[str, ...], values: Mapping[str, Any]) -> dict[int, Any]:
    return {options.index(option): value for option, value in values.items()}


def _mean(utility: ss.Node, net: ss.Network, question: dict[str, Any]) -> float:
    if not utility.parents:
        return float(utility.table)
    try:
        chances = ss.query(net, utility.parents, **question).probabilities
    except ss.InvalidArgument:  # below a Softmax, where the parents' own beliefs are sampled too
        chances = ss.query(net, utility.parents, **question, **SAMPLING).probabilities
    return float(np.sum(chances * np.where(chances > 0, utility.table, 0)))


def _what_is_lacking(diagram: ss.InfluenceDiagram) -> list[str]:
    """Say what a half-built diagram still needs."""
    if not diagram.utilities:
        return ["There is no utility yet, so no option is better than another. Add one in Build."]
    counted = diagram.dag.ancestors(diagram.utilities)
    return [
        f"No arc leads from {name!r} to a utility yet, so its options are all alike."
        for name in diagram.decisions
        if name not in counted
    ][:1]
