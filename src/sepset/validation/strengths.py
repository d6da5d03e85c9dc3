"""How much each arc matters: in the network's own numbers, and by a table of cases."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from sepset.checks import warn_of_no_effect
from sepset.context import Context, Scheduler
from sepset.errors import TooLarge, listing, warn
from sepset.graph.dag import Arc
from sepset.learning.continuous.statistics import straightened
from sepset.learning.counting.scores import Score, check_score
from sepset.learning.parameters.regimes import under_regimes
from sepset.learning.parameters.templates import read_for
from sepset.model.continuous.additive import AdditiveGaussian
from sepset.model.network import Network, check_network
from sepset.model.node import Node
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.dataset import Dataset
from sepset.tables.reading import TableReader, Weights
from sepset.tables.sources import TableLike
from sepset.tabular import frame_of
from sepset.validation.arc_information import bits_by_parent
from sepset.validation.arc_support import ArcSupport, support_by_parent

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")


def arc_strengths(
    net: Network,
    data: TableLike | None = None,
    *,
    score: Score = "bic",
    weights: Weights = None,
    intervened: str | None = None,
    unknown: Unknown = "error",
    missing: Missing = (),
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
) -> "pl.DataFrame":
    """A Polars frame with a row for each arc, strongest first: `parent`, `child` and `bits`.

    `bits` is the mutual information of parent and child in the network, given the child's other
    parents. With `data`, `score_loss` is how much the `score` would fall without the arc, and
    `p_value` tests the arc against chance. Where the table has gaps, each arc is judged by the rows
    that show its child and all of the child's parents, and a column `rows` counts those. With
    `intervened`, as in `fit`, the rows that set the child are left out likewise.

    >>> import sepset as ss
    >>> parent, child, bits = arc_strengths(ss.example("asia")).row(0)
    >>> parent, child, round(bits, 3)
    ('bronc', 'dysp', 0.373)
    """
    check_network(net)
    context = Context(threads, max_memory, max_work, scheduler=scheduler)
    check_score(score, bool(net.continuous))
    reader = TableReader(
        CellRules(unknown, missing), weights, context=context, intervened=intervened
    )
    columns: dict[str, type] = {"parent": str, "child": str, "bits": float}
    support: dict[Arc, Sequence[float | None]] = {}
    if data is None:
        warn_of_no_effect(
            arc_strengths, "without `data`", score=score, weights=None if weights is None else True,
            unknown=unknown, missing=missing or (), scheduler=scheduler, intervened=intervened,
        )  # fmt: skip
    else:
        with reader.connected(data) as reader:
            table, _ = read_for(net, data, reader)
            table = table.map(straightened) if net.continuous else table
            support |= _by_arc(net, "score", partial(_support, net, table, score))
        if shrunk := _shrunk(net):
            warn(
                f"The arcs into {listing(shrunk)} get no score_loss or p_value. Their effects were "
                "shrunk to predict the targets, and full tables would misjudge them."
            )
            support |= {a: (None, None, own[2]) for a, own in support.items() if a[1] in shrunk}
        columns |= {"score_loss": float, "p_value": float}
        columns |= {"rows": float} if table.has_gaps or table.schema.regimes else {}
    bits = arc_bits(net, context)
    ranked = sorted(net.dag.arcs, key=lambda arc: (-float(f"{bits.get(arc, -1):.10g}"), arc))
    rows = ((*arc, bits.get(arc), *support.get(arc, [None] * 3))[: len(columns)] for arc in ranked)
    return frame_of(columns, rows)


def _support(net: Network, data: Dataset, score: Score, node: Node) -> list[ArcSupport]:
    if regimes := data.schema.regimes:
        data = under_regimes(data, [r for r, own in enumerate(regimes) if node.name not in own])
    if not data.summaries:
        return [ArcSupport(None, None, 0.0)] * len(node.parents)
    return support_by_parent(net, node, data, score)


def _shrunk(net: Network) -> list[str]:
    """The nodes with an arc added for a target, whose refit would have far more parameters."""
    targets = net.metadata.get("learning", {}).get("targets", {})
    added = {tuple(arc) for own in targets.values() for arc in own["arcs_added"]}
    return [
        name
        for name, node in net.items()
        if len(node.parents) > 1
        and not isinstance(node._local, AdditiveGaussian)
        and node._family.discrete
        and any((parent, name) in added for parent in node.parents)
    ]


def arc_bits(net: Network, context: Context) -> dict[Arc, float]:
    return _by_arc(net, "bits", lambda node: bits_by_parent(net, node, context))


def _by_arc(net: Network, figure: str, of: Callable[[Node], Sequence[T]]) -> dict[Arc, T]:
    """One family that is too large should not cost the others their figures."""
    found: dict[Arc, T] = {}
    for name, node in net.items():
        try:
            own = of(node) if node.parents else ()
        except TooLarge as error:
            warn(f"The arcs into {name!r} get no {figure}. {error}")
        else:
            found |= {(parent, name): each for parent, each in zip(node.parents, own, strict=True)}
    return found
