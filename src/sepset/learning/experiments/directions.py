"""Which arcs experiments direct: the interventional equivalence class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sepset.graph.equivalence import EquivalenceClass
from sepset.graph.orienting import PartlyDirected
from sepset.learning.experiments.checks import always_set
from sepset.tables.dataset import Dataset

Arcs = list[tuple[int, int]]


def reversible_arcs(arcs: Arcs, data: Dataset) -> Arcs:
    """Return the arcs that point the other way in some graph that fits these rows as well.

    An experiment directs each arc of which it sets one end, and Meek's rules do the rest (Hauser
    and Bühlmann, 2012).
    """
    names = data.schema.nodes
    regimes = [data.schema.regimes[place] for place in np.flatnonzero(data.regime_weights).tolist()]
    named = [(names[v], names[w]) for v, w in arcs]
    edges = set(EquivalenceClass(named).edges)
    loose = {
        (v, w)
        for v, w in named
        if (min(v, w), max(v, w)) in edges and all((v in own) == (w in own) for own in regimes)
    }
    graph = PartlyDirected(names, set(named) - loose, loose)
    graph.apply_meek_rules()
    return [(v, w) for v, w in arcs if names[w] in graph.undirected[names[v]]]


def record_of_experiments(
    data: Dataset, graph: Sequence[Sequence[int]], allowed: np.ndarray
) -> dict[str, Any]:
    """Return what `learn` notes of them. `allowed` is by child and parent."""
    if not data.schema.regimes:
        return {}
    always_set(data)
    names, arcs = data.schema.nodes, [(v, w) for w, parents in enumerate(graph) for v in parents]
    found = [[names[v], names[w]] for v, w in reversible_arcs(arcs, data) if allowed[v, w]]
    return {"reversible": sorted(found)}
