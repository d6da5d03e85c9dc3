"""How often each arc comes back when the rows are drawn again, with replacement."""

from collections import Counter
from typing import Any

import numpy as np

from sepset.graph.equivalence import EquivalenceClass
from sepset.learning.graphs.budget import Budget
from sepset.learning.graphs.constraints import Parents
from sepset.learning.graphs.searching import Search
from sepset.tables.training import Training


def arc_confidences(
    search: Search,
    data: Training,
    graph: Parents,
    resamples: int,
    rng: np.random.Generator,
    budget: Budget,
) -> list[dict[str, Any]]:
    """Every pair that `graph` or any resample joins, surest first.

    Where a resample's graph could point either way within its class, each direction gets half.
    """
    names, allowed = data.names, search.constraints.allowed
    weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
    votes: Counter[tuple[int, int]] = Counter()  # two for each resample
    for place in range(resamples):
        drawn = rng.multinomial(
            min(max(1, round(data.total_weight)), 2**60), weights / weights.sum()
        )
        sample = data.with_rows(
            data.codes.compress(drawn > 0, axis=1), drawn[drawn > 0].astype(float)
        )
        arcs = _arcs_of(search.run(sample, rng, budget.part(1 + place, 1 + resamples)).graph)
        loose = EquivalenceClass((str(v), str(w)) for v, w in arcs).edges
        for v, w in arcs:
            is_loose = allowed[v, w] and tuple(sorted((str(v), str(w)))) in loose
            votes.update([(v, w), (w, v) if is_loose else (v, w)])
    own = set(_arcs_of(graph))
    others = {(v, w) for v, w in votes if (w, v) not in own and (votes[v, w], w) > (votes[w, v], v)}
    found = [
        {
            "parent": names[v],
            "child": names[w],
            "confidence": (joined := votes[v, w] + votes[w, v]) / 2 / resamples,
            "direction": votes[v, w] / joined if joined else 0.5,
            "in_graph": (v, w) in own,
        }
        for v, w in own | others
    ]
    return sorted(found, key=lambda arc: (-arc["confidence"], arc["parent"], arc["child"]))


def _arcs_of(graph: Parents) -> list[tuple[int, int]]:
    return [(parent, child) for child, parents in enumerate(graph) for parent in parents]
