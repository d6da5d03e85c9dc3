"""A network's numbers as one flat array, and the best such array for given counts.

The array is laid out as the engine's factors are, and so are counts. A noisy node appears as its
chain of helper variables, in which each cause's effect is an ordinary row of a table.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.engine.factors import Factors
from sepset.inference.noisy_forms import ALWAYS_CHAINS
from sepset.inference.numbering import Numbering
from sepset.learning.parameters.logistic import best_logistic
from sepset.learning.parameters.pseudocounts import pseudocounts
from sepset.learning.priors import NetworkPrior, Prior
from sepset.model.logistic import Logistic
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.noisy import NoisyMax, NoisyOr
from sepset.resources import Resources


class Estimate(NamedTuple):
    values: Floats
    logistic: Mapping[str, Logistic]  # the parameters behind those nodes' tables


class Estimator:
    """`template` gives the graph, the states, the forms, and the numbers of the `fixed` nodes."""

    def __init__(
        self, template: Network, prior: Prior, fixed: Collection[str], resources: Resources
    ) -> None:
        self.template, self.numbering = template, Numbering(template, ALWAYS_CHAINS)
        self._learned = [name for name in template if name not in fixed]
        nodes = [template[name] for name in self._learned]
        tables = self.numbering.factors.tables
        self._start = np.cumsum([0, *(table.size for table in tables)]).tolist()
        self._widths = np.concatenate([np.full(t.size // t.shape[-1], t.shape[-1]) for t in tables])
        self._row_start = np.cumsum(self._widths) - self._widths
        forms = {n.name: n.local for n in nodes if isinstance(n.local, Logistic)}
        self.given = Estimate(np.concatenate(tables, axis=None), forms)
        self.free = np.zeros(len(self.given.values), bool)
        self.pseudocounts = np.zeros(len(self.free))
        self.when_unseen = self.normalised(np.ones(len(self.free)))
        for node in nodes:
            self._mark_free(node)
            for factor, counts in pseudocounts(prior, node, self.numbering, resources).items():
                self.table(self.pseudocounts, factor)[...] = counts
            if isinstance(prior, NetworkPrior) and _is_alike(prior.network[node.name], node):
                own = self.numbering.number[node.name]
                self.table(self.when_unseen, own)[...] = prior.network[node.name].table
        self.pseudocounts *= self.free

    def table(self, flat: np.ndarray[Any, Any], factor: int) -> np.ndarray[Any, Any]:
        """One factor's part of a flat array, as a view."""
        shape = self.numbering.factors.tables[factor].shape
        return flat[self._start[factor] : self._start[factor + 1]].reshape(shape)

    def factors(self, estimate: Estimate) -> Factors:
        scopes = self.numbering.factors.scopes
        tables = [self.table(estimate.values, factor) for factor in range(len(scopes))]
        return Factors(scopes, tables, len(scopes))

    def normalised(self, flat: Floats) -> Floats:
        """Each row scaled to sum to 1; NaN if it sums to 0."""
        with np.errstate(invalid="ignore"):
            return np.asarray(flat / np.add.reduceat(flat, self._row_start).repeat(self._widths))

    def maximised(self, counts: Floats, before: Estimate) -> Estimate:
        """The M-step. Logistic nodes climb from where they were `before`."""
        return self._nearest(counts + self.pseudocounts, before)

    def from_tables(self, values: Floats) -> Estimate:
        """The nearest estimate that keeps the fixed tables and the forms."""
        return self._nearest(values, self.given)

    def _nearest(self, totals: Floats, before: Estimate) -> Estimate:
        values = self.normalised(totals)
        values = np.where(np.isnan(values), self.when_unseen, values)
        values, forms = np.where(self.free, values, self.given.values), {}
        for name, form in before.logistic.items():
            node, factor = self.template[name], self.numbering.number[name]
            forms[name] = best_logistic(node, form, self.table(totals, factor))
            self.table(values, factor)[...] = forms[name]._dense(node.states, node._parent_states)
        return Estimate(values, forms)

    def log_prior(self, estimate: Estimate) -> float:
        return expected_log(self.pseudocounts, estimate.values)

    def unseen_rows(self, counts: Floats) -> int:
        """How many of the rows to be learned have no data."""
        is_empty = np.add.reduceat(counts, self._row_start) == 0
        return int(np.count_nonzero(is_empty & self.free[self._row_start]))

    def network(self, estimate: Estimate, metadata: Mapping[str, Any] | None = None) -> Network:
        learned = map(self.template.__getitem__, self._learned)
        new = {node.name: node._with(table=self._local(node, estimate)) for node in learned}
        nodes = (new.get(name, node) for name, node in self.template.items())
        notes = {
            k: v for k, v in self.template.metadata.items() if k not in ("learning", "fitting")
        }
        return Network(nodes, {**notes, **(metadata or {})})

    def by_node(self, flat: Floats) -> dict[str, list[Any]]:
        """For each node a list of tables: its own or, if noisy, the leak's and each parent's."""
        return {
            name: [self.table(flat, factor).tolist() for factor in self.numbering.tables_of(name)]
            for name in self.template
        }

    def from_nodes(self, tables: Mapping[str, list[Any]]) -> Floats:
        """The reverse of `by_node`. It raises ValueError for what does not fit."""
        flat = np.zeros(len(self.free))
        for name in self.template:
            for factor, table in zip(self.numbering.tables_of(name), tables[name], strict=True):
                self.table(flat, factor)[...] = np.reshape(table, self.table(flat, factor).shape)
        if not (np.isfinite(flat) & (flat >= 0)).all():
            raise ValueError("a count is negative or not finite")
        return flat

    def _mark_free(self, node: Node) -> None:
        if isinstance(node.local, NoisyOr | NoisyMax):
            self.table(self.free, self.numbering.wide[node.name][0])[...] = True
            for cause in node.local._causes:
                self._effect(self.free, node, *cause)[...] = True
        else:
            self.table(self.free, self.numbering.number[node.name])[...] = True

    def _effect(
        self, flat: np.ndarray[Any, Any], node: Node, parent: str, state: str
    ) -> np.ndarray[Any, Any]:
        factor = self.numbering.wide[node.name][1 + node.parents.index(parent)]
        return np.asarray(self.table(flat, factor)[node._parent_states[parent].index(state)])

    def _local(self, node: Node, estimate: Estimate) -> object:
        form, values = node.local, estimate.values
        if not isinstance(form, NoisyOr | NoisyMax):
            table = self.table(values, self.numbering.number[node.name])
            return estimate.logistic.get(node.name, table)
        leak = self.table(values, self.numbering.wide[node.name][0])
        rows = {cause: self._effect(values, node, *cause) for cause in form._causes}
        if isinstance(form, NoisyMax):
            return NoisyMax(rows, leak, order=form.order)
        on = node.states.index(form.on)
        return NoisyOr({cause: row[on] for cause, row in rows.items()}, form.on, leak[on])


def _is_alike(old: Node, new: Node) -> bool:
    """Whether one's table could stand in for the other's."""
    same_axes = (old.parents, old._parent_states, old.states) == (
        new.parents,
        new._parent_states,
        new.states,
    )
    return same_axes and not isinstance(new.local, NoisyOr | NoisyMax)


def expected_log(counts: Floats, probabilities: Floats) -> float:
    """Σ count × ln p, in which 0 × ln 0 is 0."""
    with np.errstate(divide="ignore"):
        return float(np.sum(counts[counts > 0] * np.log(probabilities[counts > 0])))
