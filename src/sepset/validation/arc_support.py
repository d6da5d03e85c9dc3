"""What a table says of each arc: its family is fitted with the parent and without it.

Both fits use the same rows: those that show the whole family.
"""

from functools import partial, reduce
from math import prod
from operator import add
from typing import NamedTuple

import numpy as np

from sepset.learning.continuous.f_tests import f_tests
from sepset.learning.continuous.regressions import log_likelihood, regression
from sepset.learning.continuous.scores import bge_score
from sepset.learning.continuous.softmax_fit import fitted_softmax
from sepset.learning.continuous.statistics import observed_moments
from sepset.learning.counting.scores import Score, ScoreRule, rule_for, table_score
from sepset.learning.parameters.sufficient_statistics import family_counts
from sepset.learning.parameters.templates import blank_network
from sepset.learning.scoring import n_fitted, no_bge_score
from sepset.model.continuous.additive import AdditiveGaussian
from sepset.model.continuous.moments import Moments
from sepset.model.continuous.softmax import Softmax
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.rows import check_table_size
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset


class ArcSupport(NamedTuple):
    """An arc's figures, and the weight of the rows behind them. With no rows there are none."""

    score_loss: float | None
    p_value: float | None
    rows: float


class _Fit(NamedTuple):
    """One family, at its best for the rows."""

    score: float
    log_likelihood: float
    n_parameters: int


def support_by_parent(net: Network, node: Node, data: Dataset, score: Score) -> list[ArcSupport]:
    """Return what a straightened table says of each arc into a node."""
    from scipy.special import chdtrc

    family = [data.schema.nodes.index(name) for name in (*node.parents, node.name)]
    if node._states and not node._family.continuous:
        rows, fits = _tables(node, family, data, score)
    elif node._states:
        rows, fits = _softmaxes(net, node, data.map(partial(Chunk.showing, columns=family)), score)
    else:
        rows, fits = _regressions(node, data, score)
    if not rows:
        return [ArcSupport(None, None, 0.0)] * len(node.parents)
    whole, *parts = fits
    if data.names:
        gains = np.array([whole.log_likelihood - part.log_likelihood for part in parts])
        freedom = np.array([whole.n_parameters - part.n_parameters for part in parts])
        p_values = np.where(freedom > 0, chdtrc(freedom.clip(1), 2 * gains.clip(0)), 1.0)
    else:
        *parents, child = family
        tests = [([w for w in parents if w != v], v, child) for v in parents]
        p_values = f_tests(data, tests).p_value
    pairs = zip(parts, p_values.tolist(), strict=True)
    return [ArcSupport(whole.score - part.score, p, rows) for part, p in pairs]


def _tables(node: Node, family: list[int], data: Dataset, score: Score) -> tuple[float, list[_Fit]]:
    """Return the rows' weight, the family's fit, and then that without each parent."""
    check_table_size(node.name, node._family.shape)
    counts = data.total(partial(_counts, family))
    if not (rows := float(counts.sum())):
        return rows, []
    rule, plain = rule_for(score, rows), rule_for("log-likelihood", rows)

    def fit(own: np.ndarray) -> _Fit:
        n = prod(own.shape[:-1]) * (own.shape[-1] - 1)
        return _Fit(table_score(rule, own, n), table_score(plain, own, n), n)

    return rows, [fit(counts), *(fit(counts.sum(axis)) for axis in range(len(node.parents)))]


def _counts(family: list[int], chunk: Chunk) -> np.ndarray:
    return next(family_counts(chunk, [family]))


def _softmaxes(net: Network, node: Node, data: Dataset, score: Score) -> tuple[float, list[_Fit]]:
    if not data.summaries:
        return 0.0, []
    if (rule := rule_for(score, data.total_weight)).is_bayesian:
        raise no_bge_score(node.name)

    def fit(left_out: str | None) -> _Fit:
        parents = [parent for parent in node.parents if parent != left_out]
        blank = net.with_nodes(node.replace(parents=parents, table=Softmax({})))[node.name]
        found = fitted_softmax(blank, data, has_prior=False, is_fixed=False).log_likelihood
        return _Fit(found - rule.penalty * n_fitted(blank), found, n_fitted(blank))

    return data.total_weight, [*map(fit, (None, *node.parents))]


def _regressions(node: Node, data: Dataset, score: Score) -> tuple[float, list[_Fit]]:
    family, schema = node._family, data.schema
    numbers = [*family.continuous, node.name]
    columns = [*map(schema.names.index, family.discrete)], [*map(schema.continuous.index, numbers)]
    [moments] = observed_moments(data, [columns])
    if not (rows := float(moments.count.sum())):
        return rows, []

    def without(parent: str) -> Moments:
        if parent in numbers:
            return moments.only([v for v, name in enumerate(numbers) if name != parent])
        entries = np.arange(len(moments.count)).reshape(family.discrete_shape)
        by_state = np.moveaxis(entries, list(family.discrete).index(parent), 0)
        own = (each.ravel() for each in by_state)
        return reduce(add, (Moments(*(a[e] for a in vars(moments).values())) for e in own))

    fit = partial(_regression, node, data, rule_for(score, rows))
    return rows, [fit(None, moments), *(fit(parent, without(parent)) for parent in node.parents)]


def _regression(
    node: Node, data: Dataset, rule: ScoreRule, left_out: str | None, moments: Moments
) -> _Fit:
    parents = [parent for parent in node.parents if parent != left_out]
    is_additive = isinstance(node._local, AdditiveGaussian) and node._family.discrete.keys() - {
        left_out
    }
    graph = {**dict.fromkeys(parents, ()), node.name: parents}
    blank = blank_network(data.schema, graph, [node.name] * bool(is_additive))._gaussians[node.name]
    columns = [data.schema.numbers[name] for name in (*blank._family.continuous, node.name)]
    parameters = blank._local._fitted(moments, partial(regression, columns, False)).copy()
    # An exact fit would have no density to compare.
    parameters[..., 1] = parameters[..., 1].clip(columns[-1].least_variance ** 0.5)
    found, n = log_likelihood(moments, parameters), blank.n_parameters
    return _Fit(bge_score(moments) if rule.is_bayesian else found - rule.penalty * n, found, n)
