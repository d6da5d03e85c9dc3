"""A network's numbers as one flat array, and the best such array for given counts.

The array is laid out as the engine's factors are, and so are counts. A noisy node appears as its
chain of helper variables, in which each cause's effect is an ordinary row of a table.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.engine.factors import Factors
from sepset.inference.variable_index import VariableIndex
from sepset.learning.priors import Prior, pseudocounts, table_when_unseen
from sepset.model.local import LocalDistribution
from sepset.model.local.causal_independence import ALWAYS_CHAINS
from sepset.model.network import Network
from sepset.model.node import Node


class Estimate(NamedTuple):
    """A network's numbers as one flat array."""

    values: Floats
    forms: Mapping[str, LocalDistribution]  # behind the tables that are not fitted by counting
    regressions: Sequence[Floats] = ()  # the parameters of any Gaussian nodes, by sorted name


class Estimator:
    """The M-step for one network.

    `template` gives the graph, the states, the forms, and the numbers of the `fixed` nodes.
    """

    def __init__(
        self, template: Network, prior: Prior, fixed: Collection[str], context: Context
    ) -> None:
        self.template, self.index = template, VariableIndex(template, ALWAYS_CHAINS)
        self.whole = template  # with any continuous nodes
        self.learned = dict.fromkeys(name for name in template if name not in fixed)
        nodes = [template[name] for name in self.learned]
        tables = self.index.factors.tables
        self._start = np.cumsum([0, *(table.size for table in tables)]).tolist()
        self._widths = np.concatenate(
            [np.empty(0, int), *(np.full(t[..., 0].size, t.shape[-1]) for t in tables)]
        )
        self._row_start = np.cumsum(self._widths) - self._widths
        forms = {n.name: n._local for n in nodes if not n._local._FITS_BY_COUNTING}
        self.given = Estimate(np.concatenate([np.empty(0), *tables], axis=None), forms)
        self.free = np.zeros(len(self.given.values), bool)
        self.pseudocounts = np.zeros(len(self.free))
        self.when_unseen = self.normalised(np.ones(len(self.free)))
        for node in nodes:
            for table, is_free in zip(
                self.tables_of(self.free, node),
                node._local._free_entries(node._family),
                strict=True,
            ):
                table[...] = is_free
            for factor, counts in pseudocounts(prior, node, self.index, context).items():
                self.table(self.pseudocounts, factor)[...] = counts
            if (rows := table_when_unseen(prior, node)) is not None:
                self.table(self.when_unseen, self.index.number[node.name])[...] = rows
        self.pseudocounts *= self.free

    def table(self, flat: np.ndarray[Any, Any], factor: int) -> np.ndarray[Any, Any]:
        """One factor's part of a flat array, as a view."""
        shape = self.index.factors.tables[factor].shape
        return flat[self._start[factor] : self._start[factor + 1]].reshape(shape)

    def factors(self, estimate: Estimate) -> Factors:
        scopes = self.index.factors.scopes
        tables = [self.table(estimate.values, factor) for factor in range(len(scopes))]
        return Factors(scopes, tables, len(scopes))

    def normalised(self, flat: Floats) -> Floats:
        """Each row scaled to sum to 1; NaN if it sums to 0."""
        with np.errstate(invalid="ignore"):
            return np.asarray(flat / np.add.reduceat(flat, self._row_start).repeat(self._widths))

    def maximised(self, counts: Floats, before: Estimate) -> Estimate:
        """Return the best estimate. A form that needs an optimiser starts from that `before`."""
        return self._nearest(counts + self.pseudocounts, before)

    def from_tables(self, values: Floats) -> Estimate:
        """The nearest estimate that keeps the fixed tables and the forms."""
        return self._nearest(values, self.given)

    def _nearest(self, totals: Floats, before: Estimate) -> Estimate:
        values = self.normalised(totals)
        values = np.where(np.isnan(values), self.when_unseen, values)
        values, forms = np.where(self.free, values, self.given.values), {}
        for name, form in before.forms.items():
            node = self.template[name]
            forms[name] = form._refit(node._family, self.tables_of(totals, node))
            self.table(values, self.index.number[name])[...] = forms[name]._dense(node._family)
        return Estimate(values, forms)

    def log_prior(self, estimate: Estimate) -> float:
        return expected_log(self.pseudocounts, estimate.values)

    def unseen_rows(self, counts: Floats) -> int:
        """How many of the rows to be learned have no data."""
        is_empty = np.add.reduceat(counts, self._row_start) == 0
        return int(np.count_nonzero(is_empty & self.free[self._row_start]))

    def network(self, estimate: Estimate, metadata: Mapping[str, Any] | None = None) -> Network:
        learned = map(self.template.__getitem__, self.learned)
        new = {node.name: node.replace(table=self._local(node, estimate)) for node in learned}
        nodes = (new.get(name, node) for name, node in self.template.items())
        return Network(nodes, {**without_records(self.template.metadata), **(metadata or {})})

    def by_node(self, flat: Floats) -> dict[str, list[Any]]:
        """For each node a list of tables: its own or, if noisy, the leak's and each parent's."""
        return {
            name: [self.table(flat, factor).tolist() for factor in self.index.tables_of(name)]
            for name in self.template
        }

    def from_nodes(self, tables: Mapping[str, list[Any]]) -> Floats:
        """The reverse of `by_node`. It raises ValueError for what does not fit."""
        flat = np.zeros(len(self.free))
        for name in self.template:
            for factor, table in zip(self.index.tables_of(name), tables[name], strict=True):
                self.table(flat, factor)[...] = np.reshape(table, self.table(flat, factor).shape)
        if not (np.isfinite(flat) & (flat >= 0)).all():
            raise ValueError("a count is negative or not finite")
        return flat

    def tables_of(self, flat: np.ndarray[Any, Any], node: Node) -> list[np.ndarray[Any, Any]]:
        """Return views of the tables that hold a node's parameters."""
        return [self.table(flat, factor) for factor in self.index.tables_of(node.name)]

    def _local(self, node: Node, estimate: Estimate) -> LocalDistribution:
        if node.name in estimate.forms:
            return estimate.forms[node.name]
        return node._local._refit(node._family, self.tables_of(estimate.values, node))


def without_records(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Return a network's metadata less the records of how it was made, which a new fit outdates."""
    return {key: value for key, value in metadata.items() if key not in ("learning", "fitting")}


def expected_log(counts: Floats, probabilities: Floats) -> float:
    """Σ count × ln p, in which 0 × ln 0 is 0."""
    with np.errstate(divide="ignore"):
        return float(np.sum(counts[counts > 0] * np.log(probabilities[counts > 0])))
