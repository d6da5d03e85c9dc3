"""How sure the present beliefs are: their credible intervals, and the tornado."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

import numpy as np

import sepset as ss
from sepset.explorer.scene import Scene
from sepset.explorer.trust.answers import noting

_LEVEL = 0.95
_SECONDS_AT_ONCE = 0.2
_MOST_ROWS, _MOST_BARS = 5, 12


def intervals(scene: Scene, names: Sequence[str], is_wanted: Callable[[], bool]) -> dict[str, Any]:
    """Return the intervals of the first of `names`, and of more while time lasts.

    All of a large network's take seconds, during which a click's beliefs would be slow. So they
    come a node at a time, and stop as soon as the answer is no longer wanted.
    """
    found, deadline = [], monotonic() + _SECONDS_AT_ONCE
    with noting(scene.net) as notes:
        for name in names:
            found.append(_interval(scene, name))
            if monotonic() > deadline or not is_wanted():
                break
    return {"intervals": found, "notes": notes}


def _interval(scene: Scene, name: str) -> dict[str, Any]:
    """A node has a value and two ends for each state or, if it is a number, for its mean."""
    belief = ss.query(scene.intervened, name, **scene.evidence, interval=_LEVEL)
    is_mean = isinstance(belief, ss.Mixture)
    values = belief.mean if is_mean else belief.probabilities
    return {
        "name": name,
        "isMean": is_mean,
        "ranges": np.column_stack([values, belief.lower, belief.upper]).tolist(),
        "restsOn": [
            {
                "name": row.node,
                "parents": [*zip(row.parents, row.parent_states, strict=True)],
                "rows": row.rows,
                "share": row.share,
            }
            for row in belief.rests_on[:_MOST_ROWS]
        ],
    }


def tornado(scene: Scene, target: str, state: str, change: float) -> list[dict[str, Any]]:
    """Return the bars of `sensitivity(...).plot`: the belief with an entry lowered, and raised."""
    items = ss.sensitivity(scene.intervened, target, state, **scene.evidence)
    forced = scene.states_of("do")
    bars = [
        {
            "name": item.node,
            "state": item.state,
            "parents": [*zip(item.parents, item.parent_states, strict=True)],
            "values": swing.values,
            "beliefs": swing.posteriors,
            "now": float(item.curve(item.value)),
        }
        for item, swing in items._swings(change)
        if abs(item.derivative) > 1e-12 and item.node not in forced
    ]
    return bars[:_MOST_BARS]
