"""A candidate in model selection, and its VC bound, which pays for whatever it learned."""

from dataclasses import dataclass
from math import comb, inf, prod

import numpy as np

from sepset.classify.structures import Structure
from sepset.tables.chunks import Chunk
from sepset.theory.bounds import Bound, vc_bound

_COMPLETE = "future rows have no gaps, and no labels but those seen"


@dataclass(frozen=True)
class Candidate:
    """One `structure` that `select` tried, with its `n_parameters` and its errors.

    `error` and `log_loss` (in nats) are cross-validated, and `error_spread` and `log_loss_spread`
    are their standard deviations over the folds. `bound` is on its true error, from its
    `training_error`.

    >>> import sepset as ss
    >>> cases = ss.sample(ss.example("flu"), 400, seed=1)
    >>> ss.classify.select(cases, "Sinus", structures=["naive"]).winner.n_parameters
    9
    """

    structure: str
    n_parameters: int
    training_error: float
    error: float
    error_spread: float
    log_loss: float
    log_loss_spread: float
    bound: Bound


def training_gap(
    structure: Structure, data: Chunk, target: int, obstacle: str, delta: float
) -> Bound:
    """The log-odds is a sum of functions of a few features each, and so linear in their indicators.

    Where the graph is learned, the bound is the better of two that need no data: one for all such
    functions together, and a union over the possible graphs.
    """
    if structure.is_gaussian:
        return Bound(inf, delta, withheld="the VC bound is for discrete features")
    if obstacle or structure.kind == "aode":
        return Bound(
            inf, delta, withheld=obstacle or "the log-odds of AODE, a mixture, is not linear"
        )
    if structure.kind == "rules":
        return Bound(inf, delta, withheld="the log-odds of a decision tree is not linear")
    sizes = sorted(np.delete(data.sizes, target).tolist(), reverse=True)
    n, m = len(sizes), data.codes.shape[1]
    degrees = {"naive": 0, "logistic": 0, "tan": 1, "kdb": structure.k, "learned": n}
    k = min(n - 1, degrees[structure.kind])
    bound = vc_bound(_all_functions(sizes, k + 1), m, delta)
    if 0 < k < n - 1:
        # A feature adds at most its own free parameters, with the largest k others as parents.
        dimension = 1 + sum(size - 1 for size in sizes) * prod(sizes[:k])
        n_graphs = sum(comb(n - 1, j) for j in range(k + 1)) ** n
        bound = min(vc_bound(dimension, m, delta, n_candidates=n_graphs), bound)
    return Bound(bound, delta, [*bound.assumptions, _COMPLETE], bound.withheld)


def obstacle_in(n_classes: int, has_gaps: bool, has_learned_bins: bool) -> str:
    """Why a table allows no VC bound at all, if it does not."""
    if n_classes != 2:
        return f"the VC bound is for two classes, not {n_classes}"
    if has_gaps:
        return "the VC bound is for rows without gaps or new labels"
    if has_learned_bins:
        return "the bins were chosen from the same rows; give their edges to get one"
    return ""


def _all_functions(sizes: list[int], most: int) -> int:
    """The dimension of the sums of functions of at most so many features each."""
    by_degree = [1] + [0] * most
    for size in sizes:
        for degree in range(most, 0, -1):
            by_degree[degree] += by_degree[degree - 1] * (size - 1)
    return sum(by_degree)
