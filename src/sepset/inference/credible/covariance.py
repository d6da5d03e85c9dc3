"""What rows with gaps add to the counts.

A row that shows a whole family is in that node's counts. What it says of the other families is the
outer product of their scores, which ties nodes together. The rows themselves are not kept, so the
sum is taken over samples of the network, with the gaps that were recorded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Floats
from sepset.context import Context
from sepset.inference.continuous.model import MixedModel, MixedRows
from sepset.inference.continuous.sampling import MixedSampler
from sepset.inference.credible.scores import Scorer
from sepset.model.evidence import Evidence
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.support import SAMPLED_ROWS

MOST_PARAMETERS = 4000  # their covariance takes 128 MB

_SAMPLES = 40 * SAMPLED_ROWS
_NO_FINDINGS = Evidence({}, {})


class Covariance(NamedTuple):
    """The covariance of some nodes' whitened parameters. For all others it is the identity.

    `shortfall` is why it leaves out what rows with gaps say, if it does.
    """

    names: Sequence[str] = ()
    matrix: Floats = np.empty((0, 0))
    shortfall: str = ""


def covariance_of(net: Network, context: Context) -> Covariance:
    """Return the parameters' covariance, cached on the network. Of `context`, only limits count."""
    return net._cached(_covariance, context.max_memory, context.max_work)


def _covariance(net: Network, max_memory: int | None, max_work: float | None) -> Covariance:
    from scipy.linalg import inv

    partly_seen = {name: _partly_seen(net, node) for name, node in net.items()}
    if not (names := sorted(name for name, rows in partly_seen.items() if rows.any())):
        return Covariance()
    totals = {node._support.rows if node._support else None for node in net.values()}
    if len(totals) > 1 or (total := totals.pop()) is None:
        return Covariance(
            shortfall="the network was edited after it was fitted, or fitted to experiments"
        )
    context = Context(None, max_memory, max_work)
    scorer = Scorer(net.with_nodes(*_as_roots(net)), names, _NO_FINDINGS, context)
    if (size := scorer.starts[-1]) > MOST_PARAMETERS:
        return Covariance(shortfall=f"gaps touch more than {MOST_PARAMETERS:,} of its numbers")
    sampler, information = MixedSampler.exact(net, _NO_FINDINGS, context), np.zeros((size, size))
    counts = np.repeat([partly_seen[name] for name in names], np.diff(scorer.starts), axis=0)
    for first in range(0, _SAMPLES, scorer.rows_at_once):
        patterns = np.arange(first, min(first + scorer.rows_at_once, _SAMPLES)) % SAMPLED_ROWS
        values = sampler.draws(0, first, len(patterns), context.n_threads).values
        scores = scorer(_with_gaps(net, scorer.model, values, patterns)) * counts[:, patterns]
        information += scores @ scores.T
    return Covariance(names, inv(np.eye(size) + information * (total / _SAMPLES)))


def _gaps(node: Node) -> NDArray[np.bool_]:
    gaps = node._support.gaps if node._support else None
    return np.zeros(SAMPLED_ROWS, bool) if gaps is None else gaps


def _partly_seen(net: Network, node: Node) -> NDArray[np.bool_]:
    """By recorded row: whether it went into the node's fit and not into its counts."""
    if not node._is_fitted or node._is_softmax_of_numbers:
        return np.zeros(SAMPLED_ROWS, bool)
    is_noisy = bool(node._states and node._effects)  # no row shows each cause's own effect
    return np.asarray(
        np.any([_gaps(net[name]) for name in (*node.parents, node.name)], axis=0) | is_noisy
    )


def _as_roots(net: Network) -> list[Node]:
    """Return each softmax of continuous parents as EM saw it: a root with its frequencies."""
    roots = []
    for node in net.values():
        if node._is_softmax_of_numbers:
            counts = np.ones(len(node.states)) + (0 if node.counts is None else node.counts)
            roots.append(node.replace(parents=(), table=counts / counts.sum()))
    return roots


def _with_gaps(
    net: Network, model: MixedModel, values: dict[str, np.ndarray], patterns: np.ndarray
) -> MixedRows:
    def lines(names: Sequence[str], gap: float, kind: type) -> np.ndarray:
        found = [np.where(_gaps(net[name])[patterns], gap, values[name]) for name in names]
        return np.array(found, kind).reshape(len(names), len(patterns))

    discrete = sorted(model.discrete)
    codes, numbers = lines(discrete, NONE, np.int32), lines(model.names, np.nan, float)
    return MixedRows(model.index.numbers(discrete), codes, numbers, np.zeros(len(patterns)))
