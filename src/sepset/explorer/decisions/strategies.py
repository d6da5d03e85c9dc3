"""The questions of the Strategy panel: the policies, the risk, and what is worth finding out."""

from functools import lru_cache
from typing import Any, cast

import numpy as np

import sepset as ss
from sepset.errors import collecting_warnings
from sepset.explorer.scene import Scene
from sepset.explorer.wording import finite, for_page

_MOST_LISTED, _MOST_SITUATIONS, _MOST_OUTCOMES = 25, 2**16, 12


def diagram_of(scene: Scene) -> ss.InfluenceDiagram:
    return cast(ss.InfluenceDiagram, scene.intervened)


@lru_cache(maxsize=1)  # the cards ask first, and then the panel
def solved(scene: Scene) -> tuple[ss.Strategy, list[str]]:
    """Return the best strategy, with any warnings about it."""
    with collecting_warnings() as warnings:
        return ss.solve(diagram_of(scene), **scene.evidence), warnings


def strategy(scene: Scene) -> dict[str, Any]:
    """Return the policy of each open decision, and the risk profile."""
    best, _ = solved(scene)
    return {
        "policies": [
            _policy(best[d], scene.net[d].states) for d in best if d not in scene.findings
        ],
        "risk": _risk(best),
    }


def _risk(best: ss.Strategy) -> list[list[float | None]] | None:
    """Return ranges of the total utility, each with its probability. Few totals get one each."""
    try:
        totals, chances = np.array([*best.risk_profile().items()]).T
    except ss.TooLarge:
        return None
    starts = np.arange(len(totals))
    if len(totals) > _MOST_OUTCOMES:
        edges = np.linspace(totals[np.isfinite(totals)][0], totals[-1], _MOST_OUTCOMES + 1)
        starts = np.union1d([0], np.searchsorted(totals, edges[:-1]))
    lasts, sums = np.append(totals[starts[1:] - 1], totals[-1]), np.add.reduceat(chances, starts)
    return [[finite(a), finite(b), p] for a, b, p in zip(totals[starts], lasts, sums, strict=True)]


def _policy(policy: ss.Policy, options: tuple[str, ...]) -> dict[str, Any]:
    """Describe the likeliest of the situations that can arise, in the order of their states."""
    n = len(policy.parents)
    found = {"name": policy.decision, "parents": policy.parents}
    if len(policy) > _MOST_SITUATIONS:
        return found | {"rows": [], "more": len(policy)}
    frame = policy.to_frame()
    chances = frame[:, n + 2]
    places = chances.arg_sort(descending=True).head(min(_MOST_LISTED, int((chances > 0).sum())))
    rows = [
        {
            "situation": row[:n],
            "choice": row[n],
            "tied": row[n + 1],
            "probability": row[n + 2],
            "value": finite(row[n + 3 + options.index(row[n])]),
        }
        for row in frame[places.sort()].rows()
    ]
    return found | {"rows": rows, "more": int((chances > 0).sum()) - len(rows)}


def worth_knowing(scene: Scene, decision: str) -> dict[str, Any]:
    """Return the variables that would gain the most if they were known before a decision."""
    with collecting_warnings() as remarks:
        items = ss.value_of_information(diagram_of(scene), decision, **scene.evidence)
    return {
        "gains": [[each.variable, finite(each.gain)] for each in items[:_MOST_LISTED] if each.gain],
        "remarks": [for_page(remark, scene.net) for remark in remarks],
    }
