"""A dynamic network's predictions for a table of sequences, beside the baseline's."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.errors import DataError, InvalidArgument, collecting_warnings
from sepset.inference.dynamic.routes import Routes
from sepset.inference.dynamic.tables import panel_for
from sepset.learning.dynamic.reading import by_step, cells_of, layout_of, numbers_behind, only_kept
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.chunks import Chunk
from sepset.tables.coding import NO_STATE
from sepset.tables.columns import no_rows, no_weight
from sepset.tables.reading import TableReader
from sepset.tables.sequences.panel import Layout, Panel
from sepset.tables.sequences.steps import Steps
from sepset.tables.sources import TableLike
from sepset.validation.dynamic.one_step_ahead import one_step_ahead
from sepset.validation.guesses import (
    Guesses,
    baseline_log_likelihood,
    from_marginal,
    in_order,
    marginals_of,
)
from sepset.validation.held_out import gathered
from sepset.validation.predictions import Predictions, TargetPredictions
from sepset.validation.results import Validation

# The baseline follows the network's marginals for so long, and then keeps the last.
_MOST_STEPS, _MOST_NODES, _STEPS_OF_A_MIXTURE = 100, 600, 4


def evaluated(
    dbn: DynamicNetwork,
    data: TableLike,
    targets: Sequence[str],
    reader: TableReader,
    sequence: str | None,
    time: str | None,
) -> Validation:
    panel = panel_for(dbn, data, layout_of(reader, sequence, time), reader.rules, reader.context)
    steps, label = panel.steps, panel.table.source.label
    if not panel.n_rows:
        raise no_rows(label)
    if steps.weights is not None and not steps.weights.any():
        raise no_weight(label)
    if absent := [name for name in targets if name not in panel.table.columns]:
        raise DataError(f"The target {absent[0]!r} has no column in {label}.")
    groups = np.arange(steps.n_sequences).repeat(steps.lengths)
    groups = groups if panel.places is None else groups[panel.places]
    weights = np.ones(panel.n_rows) if steps.weights is None else steps.weights[groups]
    found = _Scorer(dbn, panel, reader.context.for_steps()).predictions(targets, {})
    return gathered(weights, panel.table.columns, [(dbn, found)], groups=groups)


def check_sequences(reader: TableReader, sequence: str | None, time: str | None) -> Layout:
    if sequence is None:
        raise InvalidArgument(
            "Cross-validation keeps each sequence whole, so `sequence` must name the column that "
            "tells them apart. For a single one, learn from its start and evaluate on the rest."
        )
    return layout_of(reader, sequence, time)


def held_out_sequences(
    dbn: DynamicNetwork,
    data: TableLike,
    targets: Sequence[str],
    reader: TableReader,
    layout: Layout,
    is_wanted: np.ndarray,
) -> Predictions:
    """Return the predictions for the sequences of one fold.

    A label that is no state is a gap, and for a target a sure miss.
    """
    rules, context = copy(reader.rules), reader.context.for_steps()
    rules.forgives = True
    with collecting_warnings():  # the training has read the same table
        panel = only_kept(panel_for(dbn, data, layout, rules, context, quietly=True), is_wanted)
    new_labels, is_new = {}, {}
    for coder in () if reader.rules.forgives else panel.table.coder.columns:
        if (name := coder.variable.name) in panel.steps.with_gaps or name in dbn.static:
            cells = cells_of(panel, name)
            is_stray = replace(coder, rules=coder.rules.unforgiving()).by_value(cells.values)
            rows = cells.by_row(is_stray == NO_STATE, False) & is_wanted
            new_labels[name] = [cells.values[place] for place in np.unique(cells.places[rows])]
            is_new[name] = by_step(panel, rows, False)
    return _Scorer(dbn, panel, context).predictions(targets, is_new)._replace(new_labels=new_labels)


@dataclass(frozen=True)
class _Scorer:
    """It measures the sequences of a panel that have weight."""

    dbn: DynamicNetwork
    panel: Panel
    context: Context

    def predictions(self, targets: Sequence[str], is_new: dict[str, np.ndarray]) -> Predictions:
        """Return each row's log-likelihood, and the targets' predictions one step ahead.

        `is_new` marks the panel's steps at which a variable has a label that is no state.
        """
        logs = Routes(self.dbn, self._steps, self.context).posteriors(self.dbn, []).log_evidence
        logs[np.isnan(logs)] = -np.inf  # what follows an impossible row cannot occur either
        found = {name: self._target(name, is_new.get(name)) for name in targets}
        is_row = self._rows != NONE
        return Predictions(self._rows[is_row], logs[is_row], self._baseline()[is_row], found, {})

    @cached_property
    def _kept(self) -> tuple[Steps, Ints]:
        steps = self.panel.steps
        if steps.weights is None:
            return steps, np.arange(steps.n_steps)
        sequences = np.flatnonzero(steps.weights)
        return steps.only(sequences), steps.steps_of(sequences)

    @property
    def _steps(self) -> Steps:
        return self._kept[0]

    @cached_property
    def _rows(self) -> Ints:
        """By step: its row in the table, or NONE if it was skipped."""
        return by_step(self.panel, np.arange(self.panel.n_rows), NONE)[self._kept[1]]

    def _target(self, name: str, is_new: np.ndarray | None) -> TargetPredictions:
        (steps, in_panel), node = self._kept, self.dbn[name]
        is_shown = ~steps.gaps(name) | (False if is_new is None else is_new[in_panel])
        bins = node.bins if node._states else None
        numbers = numbers_behind(self.panel, name)[in_panel] if bins else steps.line(name)
        which, firsts = np.flatnonzero(is_shown), steps.starts[:-1]
        if name in self.dbn.static:  # once a sequence, whichever of its rows gives it
            which = firsts[np.logical_or.reduceat(is_shown, firsts)]
            numbers = np.fmax.reduceat(numbers, firsts).repeat(steps.lengths)
        truth, n = steps.line(name)[which], len(which)
        if not n:
            model = baseline = Guesses(np.empty((len(node._states), 0)), *np.empty((3, 0)))
        else:
            model = one_step_ahead(self.dbn, steps, name, which, self.context)
            baseline = in_order(
                (own, from_marginal(alone[name], truth[own], bins))
                for own, alone in self._marginals_at(which)
            )
        states = truth.astype(np.int64) if node._states else np.full(n, NONE)
        numbers = numbers[which] if bins or not node._states else np.full(n, np.nan)
        return TargetPredictions(self._rows[which], states, numbers, model, baseline)

    def _baseline(self) -> Floats:
        """By step: its log-likelihood if all cells were independent."""
        steps, found = self._steps, np.empty(self._steps.n_steps)
        is_static = np.array([name in self.dbn.static for name in steps.schema.nodes])
        for own, alone in self._marginals_at(np.arange(steps.n_steps)):
            codes, numbers = steps.codes.take(own, axis=1), steps.numbers.take(own, axis=1)
            if steps.times[own[0]]:
                codes[is_static[: len(codes)]], numbers[is_static[len(codes) :]] = NONE, np.nan
            found[own] = baseline_log_likelihood(alone, Chunk(steps.schema, codes, numbers=numbers))
        return found

    def _marginals_at(self, which: Ints) -> Iterator[tuple[Ints, dict[str, Any]]]:
        """Yield the places among some steps that share their marginals, with those."""
        times = self._steps.times[which].clip(max=len(self._marginals) - 1)
        for step in np.unique(times):
            yield np.flatnonzero(times == step), self._marginals[step]

    @cached_property
    def _marginals(self) -> list[dict[str, Any]]:
        """By step: those that the network has when nothing is observed."""
        dbn, most = self.dbn, min(_MOST_STEPS, _MOST_NODES // len(self.dbn))
        parents = [lagged(p) for name in dbn.continuous for p in dbn[name].parents]
        if any(lag and v in dbn.continuous for v, lag in parents) and any(
            v not in (*dbn.continuous, *dbn.static) for v, _ in parents
        ):
            most = min(most, _STEPS_OF_A_MIXTURE)
        n_steps = min(int(self._steps.lengths.max()), max(most, dbn.lags + 2))
        found = marginals_of(dbn.unroll(n_steps), self.context)
        return [{v: found[dbn._unrolled(Lagged(v), t)] for v in dbn} for t in range(n_steps)]
