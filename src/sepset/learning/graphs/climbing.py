"""Hill climbing: add, remove or reverse the one arc that gains most, while any gains."""

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import Floats
from sepset.learning.counting.counter import Family
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget, SearchResult
from sepset.learning.graphs.constraints import Parents, topological_order
from sepset.learning.graphs.scorer import Scorer, families_of, with_parent, without


def climb(scorer: Scorer, start: Parents, budget: Budget, discount: float = 0.0) -> SearchResult:
    """Return the local optimum that hill climbing reaches, and why it stopped.

    `discount` is taken off the price of every arc.
    """
    families, n = families_of(start), scorer.n
    adding, removing = np.full((2, n, n), -np.inf)  # [child, parent]
    ceiling = np.empty(n)  # by child: no arc into it gains more without closing a cycle
    worth_a_look = set[tuple[int, int]]()  # (head, tail): arcs whose removal or reversal gains
    leads_to, changed = _closure(start, topological_order(start)), list(range(n))
    visited, rounding = set[tuple[Family, ...]](), scorer.least_gain
    while not budget.is_spent:
        smaller = [scorer.smaller(families[child]) for child in changed]
        lesser = [family for each in smaller for family in each.values()]
        own, extended = scorer.extensions([families[child] for child in changed], lesser)
        scores = iter(scorer.scores(lesser))
        for child, score, row, each in zip(changed, own.tolist(), extended, smaller, strict=True):
            adding[child], removing[child] = row - (score - discount), -np.inf
            ceiling[child] = np.where(leads_to[child], -np.inf, adding[child]).max()
            for parent in each:
                removing[child, parent] = next(scores) - score - discount
                worth_a_look.add((child, parent))
            worth_a_look.update(
                (v, child) for v in (removing[:, child] > -np.inf).nonzero()[0].tolist()
            )

        move, (best, child, parent) = "add", _best_addition(adding, leads_to, ceiling, rounding)
        for head, tail in sorted(worth_a_look):
            gain = removing.item(head, tail)
            reversing = gain + adding.item(tail, head)
            if max(gain, reversing) <= 0:
                worth_a_look.remove((head, tail))
            if gain > best + rounding:
                best, move, child, parent = gain, "remove", head, tail
            if reversing > best + rounding and not any(
                leads_to[tail, other] for other in families[head][:-1] if other != tail
            ):
                best, move, child, parent = reversing, "reverse", head, tail
        # A nearly exact fit rounds so badly that a circle of moves can seem to gain at each.
        if best <= rounding or (move != "add" and not _is_new(families, visited)):
            return SearchResult([family[:-1] for family in families], "no change of one arc gains")

        changed = [child, parent] if move == "reverse" else [child]
        if move != "add":
            families[child] = without(families[child], parent)
            by_ancestors = np.count_nonzero(leads_to, axis=0).argsort().tolist()
            leads_to = _closure([family[:-1] for family in families], by_ancestors)
            ceiling[:] = np.where(leads_to, -np.inf, adding).max(axis=1)
            parent, child = child, parent
        if move != "remove":
            families[child] = with_parent(families[child], parent)
            leads_to[leads_to[:, parent]] |= leads_to[child]
    return SearchResult([family[:-1] for family in families], OUT_OF_TIME)


def _best_addition(
    adding: Floats, leads_to: NDArray[np.bool_], ceiling: Floats, rounding: float
) -> tuple[float, int, int]:
    """Return the gain, child and parent, and lower each ceiling that was in the way.

    Gains within rounding of each other tie, so that the order of states decides nothing.
    """
    while True:
        enough = ceiling.max() - rounding
        children = (ceiling >= enough).nonzero()[0]
        allowed = np.where(leads_to[children], -np.inf, adding[children])
        if ((found := allowed.max(axis=1)) == ceiling[children]).all():
            parent = int((allowed[0] >= enough).argmax())
            return allowed.item(0, parent), children.item(0), parent
        ceiling[children] = found


def _is_new(families: list[Family], visited: set[tuple[Family, ...]]) -> bool:
    n_before = len(visited)
    visited.add(tuple(families))
    return len(visited) > n_before


def _closure(graph: Parents, order: list[int]) -> NDArray[np.bool_]:
    """[v, w]: whether v is w or an ancestor of it. `order` has parents first."""
    n, above = len(graph), [1 << v for v in range(len(graph))]
    for child in order:
        for parent in graph[child]:
            above[child] |= above[parent]
    packed = b"".join(bits.to_bytes(n // 8 + 1, "little") for bits in above)
    rows = np.frombuffer(packed, np.uint8).reshape(n, -1)
    return np.unpackbits(rows, axis=1, count=n, bitorder="little").T.astype(bool, order="C")
