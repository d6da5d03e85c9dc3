"""The most likely tree: a spanning tree of the greatest mutual information (Chow and Liu, 1968)."""

import networkx as nx
import numpy as np

from sepset.errors import InvalidArgument
from sepset.learning.graphs.budget import SearchResult
from sepset.learning.graphs.constraints import Parents
from sepset.learning.graphs.scorer import Scorer


def best_tree(scorer: Scorer) -> SearchResult:
    """Return the Chow-Liu tree, and why the search stopped.

    `scorer` gives the log-likelihood. Variables that share no information stay apart.
    """
    required, n = scorer.constraints.required, scorer.n
    if max(map(len, required)) > 1:
        raise InvalidArgument("In a tree, no variable can be required to have two parents.")
    own, extended = scorer.extensions([(v,) for v in range(n)])
    gains = extended - own[:, None]
    is_open = gains > scorer.least_gain
    if any(required) or (scorer.constraints.allowed != scorer.constraints.allowed.T).any():
        bonus = 1 + gains[is_open].sum()  # more than any choice of other arcs could gain
        for child, parents in enumerate(required):
            is_open[child, list(parents)], gains[child, list(parents)] = True, bonus
        arcs = nx.maximum_branching(_weighted(nx.DiGraph(), gains, is_open)).edges
    else:
        forest = nx.maximum_spanning_tree(_weighted(nx.Graph(), gains, np.triu(is_open)))
        arcs = nx.dfs_edges(forest)
    graph: Parents = [()] * n
    for parent, child in arcs:
        graph[child] = (parent,)
    return SearchResult(graph, "the best tree was found")


def _weighted(graph: nx.Graph, gains: np.ndarray, is_open: np.ndarray) -> nx.Graph:
    children, parents = np.nonzero(is_open)
    graph.add_nodes_from(range(len(gains)))
    graph.add_weighted_edges_from(
        zip(parents.tolist(), children.tolist(), gains[is_open].tolist(), strict=True)
    )
    return graph
