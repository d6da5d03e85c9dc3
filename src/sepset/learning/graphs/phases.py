"""The graph of a dynamic network, by static searches (Friedman, Murphy and Russell, 1998).

A *phase* is the steps that can look equally far back: the first, the second, and so on up to the
late ones, which have every lag. Each phase has a search on a table of lagged columns, the late one
first. A node that needs no more of the past than an earlier phase has is kept there. The static
variables have a search of their own, with a row for each sequence.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sepset.context import Context
from sepset.errors import DataError, InvalidArgument, counted
from sepset.graph.dag import Names, each_of
from sepset.learning.counting.scores import Score, rule_for
from sepset.learning.dynamic.em import sequence_em
from sepset.learning.dynamic.fitting import fit_sequences
from sepset.learning.dynamic.reading import Sequences, layout_of, read_sequences
from sepset.learning.dynamic.templates import blank_node, into_the_past
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget
from sepset.learning.graphs.constraints import ROWS_FOR_A_PARENT, Constraints, Parents
from sepset.learning.graphs.search import Outcome, Search, limits_of_em
from sepset.learning.graphs.step_tractability import StepTractability
from sepset.learning.graphs.tractability import warn_of_lost_arcs
from sepset.learning.priors import Prior
from sepset.learning.scoring import n_fitted, score_of
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.model.node import Node
from sepset.tables.dataset import Dataset
from sepset.tables.reading import TableReader
from sepset.tables.sources import TableLike

_SHARE_OF_THE_LATE = 0.7  # of the time limit


@dataclass(frozen=True)
class Phases:
    """Some sequences, and how far back their arcs may reach."""

    data: Sequences
    lags: int
    context: Context

    @classmethod
    def read(
        cls,
        reader: TableReader,
        data: TableLike,
        ignore: Names,
        sequence: str | None,
        time: str | None,
        static: Names | None,
        lags: int,
    ) -> "Phases":
        layout = layout_of(reader, sequence, time)
        apart = [*each_of(ignore), *(name for name in (sequence, time) if name is not None)]
        schema = reader.every_column(data, [*map(str, apart)], {}).schema
        found = read_sequences(reader, data, schema, layout, static, quietly=True)
        return cls(found, lags, reader.context.for_steps())

    @cached_property
    def changing(self) -> list[str]:
        return [name for name in self.data.schema.column_order if name not in self.data.static]

    @cached_property
    def late(self) -> Dataset:
        """The table of the late steps. It has every column that any phase has."""
        steps, label = self.data.panel.steps, self.data.panel.table.source.label
        if (longest := int(steps.lengths.max())) <= self.lags:
            raise DataError(
                f"In {label}, the longest sequence has {counted(longest, 'step')}, too few for "
                f"lags={self.lags}. Lower it, or check that `sequence` names the right column."
            )
        if not self.changing:
            raise DataError(
                f"In {label}, every variable is static, so there are no steps to learn from. Name "
                "fewer under `static`, or learn from a row for each sequence, without `lags`."
            )
        if not (rows := self._showing(self.changing, steps.times >= self.lags)).any():
            raise DataError(
                f"In {label}, every step after the first {self.lags:,} is blank, so there is "
                "nothing to learn from."
            )
        return self.data.table(self.data.copies(self.lags), rows, self.context)

    def forwards(self, given: Constraints) -> Constraints:
        """Return the late table's constraints, less those arcs that would run against time."""
        names = self.late.schema.nodes
        is_past = np.array([lagged(name).lag > 0 for name in names])
        is_static = np.array([name in self.data.static for name in names])
        is_barred = is_past[:, None] | np.outer(is_static, ~is_static)
        for child, parent in ((w, v) for w, own in enumerate(given.required) for v in own):
            if is_past[child]:
                raise into_the_past(names[parent], names[child])
            if is_barred[child, parent]:
                raise InvalidArgument(
                    f"{names[child]!r} is static, so it cannot be required to have the parent "
                    f"{names[parent]!r}. Turn the arc round, or give `static` without it."
                )
        return replace(given, allowed=given.allowed & ~is_barred)

    def learned(
        self, search: Search, score: Score, prior: Prior, context: Context, record: dict[str, Any]
    ) -> DynamicNetwork:
        """`search` is one for the late table, and `score` the one to record."""
        data, rng = self.data, context.generator()
        latest, nodes, outcomes = dict[str, Node](), list[Node](), list[Outcome]()
        with context.reporting_share("Learning") as report:
            for place, phase in enumerate([*range(self.lags, -1, -1), None]):
                if phase is None:
                    free, members, kept = data.static, [*map(Lagged, data.static)], []
                else:
                    kept = [node for node in latest.values() if depth_of(node) <= phase]
                    free = [v for v in self.changing if v not in {node.name for node in kept}]
                    members = data.copies(phase)
                if not free:
                    continue
                table = self.late if place == 0 else self._table(members, free, phase or 0)
                own = self._search(search, table, free, kept)
                found = Outcome(own.constraints.required, "", 0)
                if own.constraints.allowed.any() or place == 0:
                    budget = Budget(report=report).part(place, self.lags + 2)
                    outcomes.append(found := own.run(table, rng, budget))
                new = self._nodes(table, found, free)
                nodes += new.values()
                latest |= new
        order = {name: place for place, name in enumerate(data.schema.column_order)}
        template = DynamicNetwork(sorted(nodes, key=lambda node: order[node.name]), data.static)
        dbn = fit_sequences(
            template, data.panel, prior, context, trusted=False, limits=limits_of_em(self.late)
        )
        warn_of_lost_arcs(arcs_lost := sum(each.arcs_lost for each in outcomes))
        timed_out = any(each.stopped == OUT_OF_TIME for each in outcomes)
        learning = record | {
            "score_value": self._score(dbn, score, prior),
            "lags": self.lags,
            "static": data.static,
            **{key: dbn.metadata["fitting"][key] for key in ("rows", "sequences", "total_weight")},
            "stopped": OUT_OF_TIME if timed_out else outcomes[0].stopped,
            "timed_out": timed_out,
            "structural_em_rounds": outcomes[0].rounds,
            "arcs_lost": arcs_lost,
            "arcs_pruned": sum(each.arcs_pruned for each in outcomes),
            "left_out": dict(data.schema.left_out),
        }
        return DynamicNetwork(dbn.nodes, dbn.static, {"learning": learning, **dbn.metadata})

    def _score(self, dbn: DynamicNetwork, score: Score, prior: Prior) -> float:
        """Return the whole network's score, in which each step counts as a row."""
        steps = self.data.panel.steps
        steps = steps if steps.weights is None else steps.only(np.flatnonzero(steps.weights))
        em = sequence_em(dbn, steps, prior, (), self.context)
        of_roots = sum(n_fitted(em.stack.net[name]) for name in em.stack.roots)
        found = score_of(em, em.run(em.estimator.given, max_iterations=0), score)
        return found + rule_for(score, em.data.total_weight).penalty * of_roots

    def _showing(self, names: Iterable[str], is_wanted: np.ndarray) -> np.ndarray:
        """By step: whether it has weight, and shows one of these. Others say nothing of them."""
        steps = self.data.panel.steps
        found: np.ndarray = is_wanted & ~np.logical_and.reduce([steps.gaps(name) for name in names])
        if steps.weights is not None:
            found &= (steps.weights > 0).repeat(steps.lengths)
        return found

    def _table(self, members: Sequence[Lagged], free: Sequence[str], step: int) -> Dataset:
        rows = self._showing(free, self.data.panel.steps.times == step)
        return self.data.table(members, rows, self.context)

    def _search(
        self, search: Search, table: Dataset, free: Collection[str], kept: Iterable[Node]
    ) -> Search:
        """Return the search for the parents of the `free` variables, beside some `kept` nodes."""
        names, number, given = table.schema.nodes, table.schema.labels.position, search.constraints
        places = [self.late.schema.labels.position[name] for name in names]
        is_free, is_seen = np.array([name in free for name in names]), table.summary.is_observed
        fixed = {node.name: tuple(sorted(number[p] for p in node.parents)) for node in kept}

        def within(graph: Parents) -> Parents:
            return [
                tuple(v for v, place in enumerate(places) if place in graph[places[child]])
                if is_free[child]
                else fixed.get(name, ())
                for child, name in enumerate(names)
            ]

        allowed, most = given.allowed[np.ix_(places, places)] & is_free[:, None], given.max_parents
        if table.has_gaps and search.method != "pc":
            # What is only conditioned on needs arcs too, or its gaps would be filled in wrongly.
            is_given = ~is_free & np.array([name not in fixed for name in names])
            among = np.outer(is_given, is_given) & ~np.eye(len(names), dtype=bool)
            among[: len(table.names), len(table.names) :] = False
            allowed |= among
        allowed &= np.outer(is_seen, is_seen)
        required, share = within(given.required), _SHARE_OF_THE_LATE
        if table is not self.late:  # it has only a row for each sequence
            share = (1 - share) / (self.lags + 1)
            most = min(most, int(table.total_weight / ROWS_FOR_A_PARENT))
            allowed &= most > 0
        return replace(
            search,
            constraints=Constraints(required, allowed, max(most, *map(len, required))),
            start=required if fixed else within(search.start),
            time_limit=share * search.time_limit,
            limits_for=partial(StepTractability.for_steps, self.data.static, table is self.late),
        )

    def _nodes(self, table: Dataset, found: Outcome, free: Iterable[str]) -> dict[str, Node]:
        names, number = table.schema.nodes, table.schema.labels.position
        additive = [names[v] for v in found.additive]
        return {
            name: blank_node(
                self.data, name, [names[v] for v in found.graph[number[name]]], {name} & {*additive}
            )
            for name in free
        }
