"""Static networks made of a dynamic one's nodes, and the engine's answers for their rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log, pi, prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.context import Context
from sepset.inference.continuous.family_moments import expected_moments, pairs_in_families
from sepset.inference.continuous.likelihoods import check_exact
from sepset.inference.continuous.model import MixedModel, MixedRows, discrete_part
from sepset.inference.continuous.solver import Solver
from sepset.inference.continuous.summaries import summarise
from sepset.inference.slots import count_slots
from sepset.inference.variable_index import VariableIndex
from sepset.model.continuous.moments import Moments, combinations
from sepset.model.dynamic.lags import Lagged
from sepset.model.dynamic.network import FLAT_SD, DynamicNetwork, depth_of
from sepset.model.local.causal_independence import ALWAYS_CHAINS
from sepset.model.network import Network
from sepset.model.node import Node

NodeKey = tuple[str, int]  # a variable, and the deepest lag of one of its nodes


class Answers(NamedTuple):
    """By step: ln P(it | the earlier steps), and slots × steps as `posteriors` lays them out."""

    log_evidence: Floats
    values: Floats


@dataclass
class Tallies:
    """Expected statistics by node, summed over its steps: counts of its tables, or moments.

    A `Softmax` of numbers has none. `impossible` is a sequence that cannot occur, if there is one.
    """

    counts: dict[NodeKey, list[Floats]] = field(default_factory=dict)
    moments: dict[NodeKey, Moments] = field(default_factory=dict)
    log_likelihood: float = 0.0
    impossible: int | None = None

    def add_counts(self, key: NodeKey, tables: Sequence[Floats]) -> None:
        before = self.counts.get(key)
        self.counts[key] = [*tables] if before is None else [*map(np.add, before, tables)]

    def add_moments(self, key: NodeKey, moments: Moments) -> None:
        self.moments[key] = self.moments[key] + moments if key in self.moments else moments

    def add_sequences(self, log_evidence: Floats, weights: Floats | None) -> None:
        """Add each sequence's log-likelihood."""
        if (is_lost := ~(log_evidence > -np.inf)).any():
            self.impossible, self.log_likelihood = int(is_lost.argmax()), -np.inf
        else:
            self.log_likelihood += float(
                np.sum(log_evidence * (1.0 if weights is None else weights))
            )


class Rows(NamedTuple):
    """The findings of some rows, with a line for each of a piece's `discrete` and `continuous`.

    Each of the `messages` is a likelihood over some variables, in logarithms, with the rows last.
    """

    codes: Codes
    numbers: Floats
    messages: Sequence[tuple[Sequence[str], Floats]] = ()

    def take(self, rows: np.ndarray) -> "Rows":
        messages = [(names, logs.take(rows, axis=-1)) for names, logs in self.messages]
        return Rows(self.codes.take(rows, axis=1), self.numbers.take(rows, axis=1), messages)


class Piece:
    """A static network in which the `owners` stand for a dynamic network's nodes.

    Its other nodes are flat roots, which every row observes, and which count for nothing.
    """

    def __init__(
        self, net: Network, owners: Mapping[str, NodeKey], context: Context, n_rows: int = 0
    ) -> None:
        self.net, self.owners, self._context, self._n_rows = net, owners, context, n_rows
        self._joint_solvers: dict[tuple[str, ...], Solver] = {}
        self.discrete = sorted(name for name in net if name not in net._gaussians)
        self.continuous = sorted(net.continuous)
        sizes = [
            len(node._states) or FLAT_SD * (2 * pi) ** 0.5
            for n, node in net.items()
            if n not in owners
        ]
        self._log_roots = sum(map(log, sizes))

    @classmethod
    def of(
        cls,
        dbn: DynamicNetwork,
        nodes: Sequence[Node],
        also: Iterable[Lagged],
        context: Context,
        n_rows: int = 0,
    ) -> "Piece":
        """Return the piece of some nodes of one step, with roots for their parents and `also`."""
        net = dbn._conditional(nodes, (member.name for member in also))
        return cls(net, {node.name: (node.name, depth_of(node)) for node in nodes}, context, n_rows)

    @cached_property
    def solver(self) -> Solver:
        model = MixedModel(self.net, VariableIndex(discrete_part(self.net), ALWAYS_CHAINS))
        return Solver(model, model.index.factors, self._context, n_rows=self._n_rows)

    def mixed(self, rows: Rows, asked: Sequence[str] = ()) -> MixedRows:
        """Return the rows as the solver takes them, with only the owners' transforms counted."""
        model = self.solver.model
        found = model.rows(self.discrete, rows.codes, rows.numbers)
        slope = np.zeros(rows.codes.shape[1])
        for node, own in zip(model.nodes, rows.numbers, strict=True):
            if node.transform and node.name in self.owners:
                slope += np.nan_to_num(node.transform._log_slope(own))
        check_exact(model, found, asked)
        messages = [(tuple(model.index.numbers(names)), logs) for names, logs in rows.messages]
        return replace(found, log_slope=slope + self._log_roots, messages=messages)

    def log_evidence(self, rows: Rows) -> Floats:
        if (entries := self._entries(rows)) is None:
            return self.solver.log_evidence(self.mixed(rows))
        with np.errstate(divide="ignore"):
            logs = (np.log(self.net[name].table.take(own)) for name, own in entries.items())
            return sum(logs, np.zeros(rows.codes.shape[1]))

    def _entries(self, rows: Rows) -> dict[str, Ints] | None:
        """Return each row's entry in each table, if the rows leave nothing to infer."""
        if rows.messages:
            return None
        nodes = [self.net[name] for name in self.owners]
        if (
            not all(node._local._STORES_TABLE for node in nodes)
            or rows.codes.min(initial=0) == NONE
        ):
            return None
        line = dict(zip(self.discrete, rows.codes, strict=True))
        return {
            node.name: combinations(
                np.array([line[v] for v in (*node.parents, node.name)]), node.table.shape
            )
            for node in nodes
        }

    def posteriors(self, rows: Rows, targets: Sequence[str]) -> Answers:
        out = np.empty((count_slots(self.net, targets), rows.codes.shape[1]))
        return Answers(
            summarise(self.solver, self.mixed(rows, targets), rows.numbers, targets, out), out
        )

    def joint(self, rows: Rows, names: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the log-evidence, and the posterior: an axis for each name, then the rows."""
        shape, n_rows = [len(self.net[name].states) for name in names], rows.codes.shape[1]
        if not names:
            return self.log_evidence(rows), np.ones(n_rows)
        if tuple(names) not in self._joint_solvers:
            ones = tuple(self.solver.model.index.numbers(names)), np.ones(shape)
            own = replace(
                self.solver, factors=self.solver.factors.with_weights([ones]), _programs={}
            )
            self._joint_solvers[tuple(names)] = own
        solver = self._joint_solvers[tuple(names)]
        logs = np.empty(n_rows)
        found = np.empty((prod(shape), n_rows))
        for batch in solver.conditioned(self.mixed(rows, names)):
            weighed = batch.weighed(joints=[len(solver.factors.scopes) - 1], with_cases=False)
            logs[batch.places], found[:, batch.places] = weighed.log_evidence, weighed.values
        return logs, found.reshape(*shape, n_rows)

    def tally(self, rows: Rows, weights: Floats, into: Tallies) -> None:
        """Add the statistics of rows that can occur."""
        if (entries := self._entries(rows)) is not None:
            for name, entry in entries.items():
                table = self.net[name].table
                counts = np.bincount(entry, weights, table.size).reshape(table.shape)
                into.add_counts(self.owners[name], [np.asarray(counts, float)])
            return
        solver, model = self.solver, self.solver.model
        wanted = model.numbers(name for name in self.continuous if name in self.owners)
        for batch in solver.conditioned(self.mixed(rows), wanted, pairs_in_families):
            own = weights[batch.places]
            weighed = batch.weighed() if batch.cases else None
            for cases, shares in zip(batch.cases, weighed.weights if weighed else (), strict=True):
                by_case = own if shares is None else own[cases.row] * shares
                for v, moments in expected_moments(cases, batch.rows.numbers, by_case).items():
                    if v in wanted:
                        into.add_moments(self.owners[model.names[v]], moments)
            if self.discrete:
                every = range(len(solver.factors.scopes))
                tables = solver.factors.split(batch.expected_counts(weighed, own), (), every)
                for name in (n for n in self.discrete if n in self.owners):
                    if not self.net[name]._family.continuous:
                        into.add_counts(
                            self.owners[name], [tables[f] for f in model.index.tables_of(name)]
                        )
