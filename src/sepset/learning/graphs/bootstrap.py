"""How often each arc comes back when the rows are drawn again, with replacement.

It is the Poisson bootstrap: each row is drawn as often as a Poisson number with its weight for a
mean. Unlike a fixed number of draws, that needs no chunk to know of another.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sepset.errors import DataError
from sepset.learning.experiments.directions import reversible_arcs
from sepset.learning.graphs.budget import Budget
from sepset.learning.graphs.constraints import Parents
from sepset.learning.graphs.search import Search
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

_MOST_TRIES = 100


def arc_confidences(
    search: Search,
    data: Dataset,
    graph: Parents,
    resamples: int,
    rng: np.random.Generator,
    budget: Budget,
) -> list[dict[str, Any]]:
    """Every pair that `graph` or any resample joins, surest first.

    Where a resample's graph could point either way within its class, each direction gets half.
    """
    names, allowed = data.schema.nodes, search.constraints.allowed
    votes: Counter[tuple[int, int]] = Counter()  # two for each resample
    for place in range(resamples):
        sample = _resampled(data, rng)
        arcs = _arcs_of(search.run(sample, rng, budget.part(1 + place, 1 + resamples)).graph)
        loose = set(reversible_arcs(arcs, sample))
        for v, w in arcs:
            is_loose = allowed[v, w] and (v, w) in loose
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


def _resampled(data: Dataset, rng: np.random.Generator) -> Dataset:
    before = data.before_each(lambda chunk: chunk.n_rows)
    for _ in range(_MOST_TRIES):
        sample = data.map(partial(_drawn, int(rng.integers(2**63))), before)
        if sample.summaries:
            return sample
    raise DataError("The rows weigh too little to be drawn again. Scale the weights up to counts.")


def _drawn(key: int, chunk: Chunk, rows_before: int) -> Chunk:
    from scipy.stats import poisson

    weights, bits = chunk.row_weights, np.random.PCG64(key).advance(rows_before)
    times = poisson.ppf(np.random.Generator(bits).random(len(weights)), weights)
    times = np.where(np.isnan(times), weights, times)  # a mean so large that chance hardly counts
    return replace(chunk.only(times > 0), weights=times[times > 0], places=None)


def _arcs_of(graph: Parents) -> list[tuple[int, int]]:
    return [(parent, child) for child, parents in enumerate(graph) for parent in parents]
