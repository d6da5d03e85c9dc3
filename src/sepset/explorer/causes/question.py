"""What the graph says of a treatment's effect: its paths, its adjustment sets and its formula."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import sepset as ss
from sepset.explorer.scene import Scene
from sepset.explorer.wording import title_of
from sepset.graph.causal.paths import BiasingPaths, causal_arcs
from sepset.graph.causal.question import CausalQuestion

_MOST_SETS, _MOST_PATHS = 8, 4


def causes(
    scene: Scene,
    treatment: str,
    outcome: str,
    hidden: Sequence[str] = (),
    adjusted: Sequence[str] = (),
) -> dict[str, Any]:
    """Answer from the graph alone, so the findings play no part.

    The biasing paths are those that `adjusted` leaves open. The sets and the formula ignore it.
    """
    dag = scene.net.dag
    check = ss.check_adjustment(dag, treatment, outcome, adjust=adjusted, hidden=hidden)
    question = CausalQuestion.checked(dag, treatment, outcome, hidden)
    biasing = BiasingPaths(question, check.adjusted)
    paths = list(islice(biasing, _MOST_PATHS + 1)) or [list(check.path)] * bool(check.path)
    sets = list(islice(ss.adjustment_sets(dag, treatment, outcome, hidden), _MOST_SETS + 1))
    return {
        "causalArcs": sorted(causal_arcs(question)),
        "biasingArcs": sorted(biasing.arcs()),
        "paths": paths[:_MOST_PATHS],
        "hasMorePaths": len(paths) > _MOST_PATHS,
        "adjusted": check.adjusted,
        "isValid": check.valid,
        "forbidden": check.forbidden,
        "sets": [sorted(each) for each in sets[:_MOST_SETS]],
        "hasMoreSets": len(sets) > _MOST_SETS,
        **_identified(scene.net, question),
    }


def _identified(net: ss.Network, question: CausalQuestion) -> dict[str, Any]:
    """Return the formula, or why there is none, in the cards' titles if no two are alike."""
    titles = {name: title_of(node) for name, node in net.items()}
    is_clear = len(set(titles.values())) == len(titles)

    def titled(names: Iterable[str]) -> list[str]:
        return [titles[name] if is_clear else name for name in names]

    dag = ss.DAG([(a, b) for a, b in map(titled, net.dag.arcs)], titled(net))
    roles = map(titled, (question.treatment, question.outcome, question.hidden))
    try:
        found = ss.identify(dag, next(roles), next(roles), next(roles))
    except ss.NotIdentifiable as error:
        return {"method": None, "formula": None, "obstacle": str(error)}
    return {"method": found.method, "formula": repr(found), "obstacle": None}
