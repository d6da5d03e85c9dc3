"""The scores of rows: the slope of each one's log-likelihood by every fitted parameter.

They are *whitened*: in their units, the parameters would be independent with a variance of 1, if
the rows behind the counts were all the data.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.inference.continuous.family_moments import FamilyCases, families_in, pairs_in_families
from sepset.inference.continuous.likelihoods import softmax_parents
from sepset.inference.continuous.model import MixedModel, MixedRows, discrete_part
from sepset.inference.continuous.solver import ConditionedRows, Solver
from sepset.inference.interval import VarianceShare
from sepset.inference.variable_index import VariableIndex
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.softmax import Softmax
from sepset.model.continuous.terms import design_of
from sepset.model.evidence import Evidence
from sepset.model.local.causal_independence import ALWAYS_CHAINS
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.node_base import NodeBase
from sepset.model.rows import check_table_size
from sepset.model.support import softmax_information, whitening_of

_SCORES_AT_ONCE = 2**22


class Parameters:
    """A fitted node's parameters: `size` of them, in equal blocks that each have a label."""

    size: int

    def __init__(self, node: NodeBase) -> None:
        assert node._support
        assert node._support.counts is not None
        self.name, self._family = node.name, node._family
        self._support, self._counts = node._support, node._support.counts
        self.rows_by_block = np.array([self._counts.sum()])

    def variance_share(self, block: int, share: float) -> VarianceShare:
        parents = self._family.discrete if len(self.rows_by_block) > 1 else {}
        codes = np.unravel_index(block, [*map(len, parents.values())])
        states = tuple(own[code] for own, code in zip(parents.values(), codes, strict=True))
        return VarianceShare(
            self.name, tuple(parents), states, float(self.rows_by_block[block]), share
        )


class Dirichlet(Parameters):
    """The rows of a table or, for a noisy node, of its leak and of each parent's effect."""

    def __init__(self, node: Node, tables: Sequence[Floats]) -> None:
        super().__init__(node)
        self._rows = np.vstack([table.reshape(-1, len(node.states)) for table in tables])
        self.size, totals = self._rows.size, self._counts.reshape(self._rows.shape).sum(axis=1)
        self.rows_by_block = np.array([self._support.rows]) if node._effects else totals
        variances = self._rows * (totals[:, None] + 1)
        self._scale = np.divide(1, np.sqrt(variances), out=0 * variances, where=variances > 0)

    def scores(self, posterior: Floats, rows: MixedRows) -> Floats:
        joint = posterior.reshape(*self._rows.shape, -1)
        excess = joint - self._rows[..., None] * joint.sum(axis=1, keepdims=True)
        return np.asarray((excess * self._scale[..., None]).reshape(self.size, -1))


class LogLinear(Parameters):
    """The weights of a `Logistic` or a `Softmax`."""

    def __init__(self, node: Node, model: MixedModel) -> None:
        super().__init__(node)
        self._node, self._model, family = node, model, node._family
        shape = family.discrete_shape
        check_table_size(node.name, (*shape, 1 + sum(shape)))
        states = np.indices(shape).reshape(len(shape), prod(shape))
        self._flags = design_of(family, np.zeros((len(family.continuous), prod(shape))), states)
        if (whitening := self._support.whitening) is None:
            self._flags = self._flags[node._local._free_terms(family)]
            table, counts = (a.reshape(prod(shape), -1).T for a in (node.table, self._counts))
            information = softmax_information(self._flags, table, counts.sum(axis=0))
            whitening = whitening_of(information + np.eye(len(information)) / Softmax._PRIOR_SD**2)
        self._whitening = whitening.reshape(-1, whitening.shape[-1])
        self.size = len(self._whitening)

    def scores(self, posterior: Floats, rows: MixedRows) -> Floats:
        node, n_rows = self._node, posterior.shape[-1]
        numbers = softmax_parents(self._model, node, rows)
        joint = posterior.reshape(-1, len(node.states), n_rows)
        if isinstance(node._local, Softmax):
            expected = np.exp(node._local._log_probabilities(node._family, numbers))
        else:
            expected = node.table[..., None]
        expected = expected.reshape(*joint.shape[:2], -1) * joint.sum(axis=1, keepdims=True)
        excess = np.nan_to_num(joint - expected)  # with a parent unobserved, the node is barren
        slopes = np.tensordot(self._flags, excess, 1)
        slopes[1 : 1 + len(numbers)] = np.nan_to_num(numbers)[:, None] * slopes[0]
        return np.asarray(self._whitening @ slopes.reshape(-1, n_rows))


class Regressions(Parameters):
    """For each regression of a Gaussian node, its coefficients and then the logarithm of its sd."""

    def __init__(self, node: GaussianNode) -> None:
        super().__init__(node)
        assert self._support.whitening is not None
        self._whitening, self._flags = self._support.whitening, node._local._flags()
        self._parameters = node._local.parameters.reshape(self._counts.size, -1)
        if self._flags is None:
            self.rows_by_block = self._counts.ravel()
        self.size = len(self._whitening) * (self._whitening.shape[1] + 1)

    def scores(self, cases: FamilyCases, weights: Floats, row: np.ndarray, n_rows: int) -> Floats:
        mean, sd, *slopes = self._parameters[cases.entry].T
        terms = np.array([*-np.array(slopes), sd * 0 + 1])
        scale = np.divide(1, sd, out=0 * sd, where=sd > 0)
        residual = ((terms * cases.values).sum(axis=0) - mean) * scale
        with_residual = np.zeros_like(cases.values)  # each member's covariance with it
        for i, j, covariance in cases.covariances:
            with_residual[i] += covariance * terms[j] * scale
        square = residual**2 + (terms * with_residual).sum(axis=0) * scale
        products = cases.values[:-1] * residual + with_residual[:-1]
        flags = [] if self._flags is None else self._flags[cases.entry].T * residual
        block = cases.entry if self._flags is None else 0 * cases.entry
        raw = np.array([residual, *flags, *products])
        own = np.empty((self._whitening.shape[1] + 1, len(row)))
        for each in np.unique(block):
            own[:-1, block == each] = self._whitening[each] @ raw[:, block == each]
        own[-1] = (square - (sd > 0)) / np.sqrt(2 * self.rows_by_block[block] + 1)
        cells = (block * len(own) + np.arange(len(own))[:, None]) * n_rows + row
        own = np.where(weights > 0, own, 0) * weights
        sums = np.bincount(cells.ravel(), own.ravel(), self.size * n_rows)
        return np.asarray(sums, float).reshape(-1, n_rows)


class Scorer:
    """Scores rows by the parameters of some fitted nodes, in the order of their `names`."""

    def __init__(
        self, net: Network, names: Sequence[str], soft: Evidence, context: Context
    ) -> None:
        index = VariableIndex(discrete_part(net), ALWAYS_CHAINS)
        self.model, factors = MixedModel(net, index), index.factors_under(soft)
        self.parameters: list[Dirichlet | LogLinear | Regressions] = []
        self._factors_of: dict[str, list[int]] = {}
        for node in map(net.__getitem__, names):
            if node.name in net._gaussians:
                self.parameters.append(Regressions(net._gaussians[node.name]))
                continue
            own = index.tables_of(node.name)
            if node._family.continuous:  # a root of the discrete part, so it has no such factor
                scope = tuple(index.numbers([*node._family.discrete, node.name]))
                own = [len(factors.scopes)]
                factors = factors.with_weights([(scope, np.ones([index.sizes[v] for v in scope]))])
            self._factors_of[node.name] = own
            self.parameters.append(
                Dirichlet(node, [factors.tables[factor] for factor in own])
                if node._local._FITS_BY_COUNTING
                else LogLinear(node, self.model)
            )
        self._solver = Solver(self.model, factors, context)
        self.starts = np.cumsum([0, *(each.size for each in self.parameters)])

    @cached_property
    def rows_at_once(self) -> int:
        return int(1 + _SCORES_AT_ONCE // (1 + self.starts[-1] + self._solver.n_entries))

    def __call__(self, rows: MixedRows) -> Floats:
        """Return parameters × rows. A row that cannot occur has zeros."""
        found = np.zeros((self.starts[-1], rows.n_rows))
        for batch in self._solver.conditioned(rows, (), pairs_in_families):
            for start, scores in zip(self.starts, self._by_node(batch), strict=False):
                found[start : start + len(scores), batch.places] = np.nan_to_num(scores)
        return found

    def _by_node(self, batch: ConditionedRows) -> Iterator[Floats]:
        tables, n_rows, first = self._solver.factors.tables, batch.rows.n_rows, 0
        weighed = batch.weighed(joints=[f for own in self._factors_of.values() for f in own])
        families = {
            self.model.names[v]: (
                own,
                np.ones(len(cases.row)) if shares is None else shares,
                cases.row,
            )
            for cases, shares in zip(batch.cases, weighed.weights, strict=True)
            for v, own in families_in(cases, batch.rows.numbers)
        }
        for each in self.parameters:
            if not isinstance(each, Regressions):
                size = sum(tables[factor].size for factor in self._factors_of[each.name])
                yield each.scores(weighed.values[first : (first := first + size)], batch.rows)
            elif each.name in families:
                yield each.scores(*families[each.name], n_rows)
            else:  # it is barren
                yield np.zeros((each.size, n_rows))
