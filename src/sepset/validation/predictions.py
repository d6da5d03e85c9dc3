"""A network's predictions for some rows: each target from the row's other cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Coder
from sepset.tables.columns import EncodedRows
from sepset.tables.matching import schema_of
from sepset.tables.schema import Schema
from sepset.validation.guesses import (
    Guesser,
    Guesses,
    about_states,
    baseline_log_likelihood,
    from_marginal,
    marginals_of,
)

_LOSS_NEAR_UNDERFLOW = 600.0


class TargetPredictions(NamedTuple):
    """One target's predictions, for the rows at some `places` that show it.

    `states` has each row's true state or NONE, and `numbers` its true number.
    """

    places: Ints
    states: Ints
    numbers: Floats
    model: Guesses
    baseline: Guesses


class Predictions(NamedTuple):
    """The log-likelihood and the targets' predictions, for the rows at some `places` of a table.

    `new_labels` are those that were no state.
    """

    places: Ints
    log_likelihood: Floats
    baseline: Floats
    targets: dict[str, TargetPredictions]
    new_labels: Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class Predictor:
    """All that any process needs to predict some rows. `alone` is each variable's marginal.

    With `forgives`, a label that is no state is a gap, and for a target a sure miss.
    """

    net: Network
    targets: Sequence[str]
    rules: CellRules
    context: Context
    forgives: bool
    alone: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        net: Network,
        targets: Sequence[str],
        rules: CellRules,
        context: Context,
        forgives: bool,
    ) -> "Predictor":
        return cls(net, targets, rules, context, forgives, marginals_of(net, context))

    def __call__(self, rows: EncodedRows, part: tuple[int, np.ndarray | None]) -> Predictions:
        """`part` is the table's rows before these, and which of these are wanted if not all are."""
        rows_before, is_wanted = part
        rows = rows if is_wanted is None else rows.only(is_wanted)
        whole = schema_of(self.net)
        schema = Schema([v for v in whole.variables if v.name in rows.columns], whole.continuous)
        new_labels: dict[str, list[object]] = {}
        chunk = Coder.declared(schema, self.rules).chunk(
            rows.columns.get,
            rows.extent().n_kept,
            rows.origin,
            1,
            new_labels if self.forgives else None,
        )
        places = rows_before + (np.arange(chunk.n_rows) if rows.places is None else rows.places)
        chunk = replace(chunk, places=places)
        labels = [t for t in self.targets if t not in self.net._gaussians]
        total = np.full(chunk.n_rows, np.nan)
        found = {t: self._label(t, rows, chunk, total, new_labels.get(t, ())) for t in labels}
        if len(rest := np.flatnonzero(np.isnan(total))):
            total[rest] = self._guesser.answers(chunk.take(rest), ())[0]
        found = {t: found.get(t) or self._number(t, chunk, total) for t in self.targets}
        return Predictions(
            places, total, baseline_log_likelihood(self.alone, chunk), found, new_labels
        )

    @property
    def _guesser(self) -> Guesser:
        return Guesser(self.net, self.context)

    def _label(
        self, name: str, rows: EncodedRows, chunk: Chunk, total: Floats, new: Sequence[object]
    ) -> TargetPredictions:
        """Also fill in the `total` log-likelihood of the rows, which spares them a pass."""
        column, bins, line = rows.columns[name], self.net[name].bins, chunk.names.index(name)
        is_new = column.by_row(np.array([value in new for value in column.values], bool), False)
        shown = np.flatnonzero((chunk.codes[line] != NONE) | is_new)
        hidden, states = chunk.take(shown), chunk.codes[line, shown].astype(np.int64)
        hidden.codes[line] = NONE
        numbers = np.full(len(shown), np.nan)
        if bins:
            numbers = column.by_row(self.rules.of(name).numbers(column.values), np.nan)[shown]
        rest, posterior = self._guesser.answers(hidden, [name])
        model = about_states(posterior, states, bins)
        baseline = from_marginal(self.alone[name], states, bins)
        is_exact = model.log_loss < _LOSS_NEAR_UNDERFLOW
        total[shown[is_exact]] = (rest - model.log_loss)[is_exact]
        return TargetPredictions(np.asarray(hidden.places), states, numbers, model, baseline)

    def _number(self, name: str, chunk: Chunk, total: Floats) -> TargetPredictions:
        assert chunk.numbers is not None
        v = chunk.schema.continuous.index(name)
        shown = np.flatnonzero(~np.isnan(chunk.numbers[v]))
        rows, truth = chunk.take(shown), chunk.numbers[v, shown]
        model = self._guesser.about_number(name, rows, total[shown])
        baseline = from_marginal(self.alone[name], truth, None)
        return TargetPredictions(
            np.asarray(rows.places), np.full(len(shown), NONE), truth, model, baseline
        )
