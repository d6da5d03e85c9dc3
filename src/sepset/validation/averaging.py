"""The graph of the arcs that a bootstrap keeps finding.

Scutari and Nagarajan (2013) take the share t of pairs that are noise to be that for which the
confidences' distribution function F is nearest, in L1, to that of a share t of zeros and the rest
ones. That distance is the integral of |F(x) − t| from 0 to 1, which is least at the median of F's
values there: t = F(½). So their threshold keeps exactly the pairs with a confidence above a half.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from numbers import Real

from sepset.errors import InvalidArgument, InvalidModel, listing, warn
from sepset.graph.dag import DAG, Arc, reached
from sepset.graph.equivalence import _consistent_extension, equivalent
from sepset.model.network import Network, check_network, way_to_network


def averaged_graph(net: Network, threshold: float | None = None) -> DAG:
    """The DAG of the arcs whose confidence, in `learn(bootstrap=...)`, is above `threshold`.

    The default is Scutari and Nagarajan's, which comes to a half. An arc in every resample is
    always kept. Each points the way that most resamples had it, and an even split is settled so as
    to make no new collider. An arc that would close a cycle of surer ones is left out, with a
    warning.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> net = ss.learn(ss.sample(flu, 2000, seed=1), bootstrap=5)
    >>> ss.compare(averaged_graph(net), flu).shd
    0
    """
    if way_to_network(net):
        raise InvalidArgument(
            "Only a static network that was learned holds confidences. Learn one with "
            "bootstrap=100, and save it as .json."
        )
    check_network(net)
    least = 0.5 if threshold is None else threshold
    if isinstance(least, bool) or not (isinstance(least, Real) and 0 <= float(least) <= 1):
        raise InvalidArgument(f"threshold must be a number from 0 to 1, not {threshold!r}.")
    if (records := net.metadata.get("learning", {}).get("bootstrap")) is None:
        raise InvalidArgument(
            "The network holds no confidences. Learn it with bootstrap=100, and save it as .json."
        )
    if gone := sorted({r[end] for r in records for end in ("parent", "child")} - set(net)):
        raise InvalidArgument(
            f"The bootstrap is of {listing(gone)}, which the network no longer has. Average the "
            "graph before renaming or removing variables."
        )
    records.sort(
        key=lambda r: (-r["confidence"], -abs(r["direction"] - 0.5), r["parent"], r["child"])
    )
    arcs, edges = [], []
    for record in (r for r in records if r["confidence"] > least or r["confidence"] == 1):
        pair, direction = (record["parent"], record["child"]), record["direction"]
        (edges if direction == 0.5 else arcs).append(pair[::-1] if direction < 0.5 else pair)
    return _with_edges(DAG(_acyclic(arcs), net.names), edges)


def _acyclic(arcs: Sequence[Arc]) -> list[Arc]:
    kept, lost, children = [], [], defaultdict[str, list[str]](list)
    for parent, child in arcs:
        if parent in reached(children, [child]):
            lost.append(f"{parent} -> {child}")
        else:
            kept.append((parent, child))
            children[parent].append(child)
    if lost:
        warn(f"Left out {listing(lost)}, which would close a cycle of surer arcs.")
    return kept


def _with_edges(directed: DAG, edges: Sequence[Arc]) -> DAG:
    """Direct the edges with no cycle and, the surest first, no new collider.

    They stay as they are written, which is as the learned graph has them, if that does as well.
    """
    with suppress(InvalidModel):
        found = _consistent_extension(directed, edges)
        with suppress(InvalidModel):
            if equivalent(found, written := DAG([*directed.arcs, *edges], directed)):
                return written
        return DAG(found.arcs, directed)
    found, fitting = directed, list[Arc]()
    for edge in edges:
        with suppress(InvalidModel):
            found = _consistent_extension(directed, [*fitting, edge])
            fitting.append(edge)
    place = {name: place for place, name in enumerate(found.topological_order)}
    forward = ((v, w) if place[v] < place[w] else (w, v) for v, w in edges)
    return DAG([*directed.arcs, *forward], directed)
