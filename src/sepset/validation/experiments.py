"""Predictions for rows of experiments: each by the network of its own regime."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.model.continuous.normal import Normal
from sepset.model.network import Network
from sepset.model.node_base import NodeBase
from sepset.tables.coding import Coder
from sepset.tables.columns import EncodedRows
from sepset.tables.experiments import Experiments, also_a_variable, check_shown
from sepset.tables.matching import schema_of
from sepset.validation.guesses import Guesses, baseline_log_likelihood, marginals_of
from sepset.validation.held_out import HeldOut
from sepset.validation.predictions import Predictions, Predictor, TargetPredictions


def under_experiments(
    predictor: Predictor, table: HeldOut, intervened: str | None
) -> Callable[..., Predictions]:
    """Return what predicts a table's rows, given the column that names what each has set."""
    if intervened is None:
        return predictor
    raw, column = table.raw, table.column(intervened)
    if column in predictor.net.names:
        raise also_a_variable(column)
    headings = {name: raw.headings.get(name, name) for name in predictor.net}
    return _ByRegime(
        predictor, Experiments.read(column, raw.partitions, raw.rules.of(column), headings)
    )


@dataclass(frozen=True)
class _ByRegime:
    """A `Predictor` for experiments. A cell that was set is given, and is itself not predicted."""

    whole: Predictor
    experiments: Experiments

    def __call__(self, rows: EncodedRows, part: tuple[int, np.ndarray | None]) -> Predictions:
        rows_before, is_wanted = part
        regime = np.full(rows.n_rows, -1)
        regime[slice(None) if rows.places is None else rows.places] = self.experiments.by_row(rows)
        if is_wanted is not None:
            regime[~is_wanted] = -1
        # The empty regime always comes, so that each target has its arrays, if only empty ones.
        used = np.union1d([0], regime[regime >= 0]).tolist()
        return _joined([self._under(r, rows.only(regime == r), rows_before) for r in used])

    def _under(self, place: int, rows: EncodedRows, rows_before: int) -> Predictions:
        whole, names = self.whole, self.experiments.regimes[place]
        if not names:
            return whole(rows, (rows_before, None))
        roots = Network(_as_root(whole.net[name], whole.alone[name]) for name in sorted(names))
        targets = [name for name in whole.targets if name not in names]
        own = replace(whole, net=whole.net.with_nodes(*roots.values()), targets=targets)
        found = own(rows, (rows_before, None))
        schema = replace(schema_of(roots), regimes=[names])
        chunk = Coder.declared(schema, whole.rules).chunk(
            rows.columns.get, len(found.places), rows.origin, 1, {}
        )
        if not found.new_labels.keys() & names:
            regime = np.zeros(chunk.n_rows, np.int32)
            check_shown(replace(chunk, regime=regime, places=rows.places), rows.origin)
        return found._replace(
            log_likelihood=found.log_likelihood
            - baseline_log_likelihood(marginals_of(roots, whole.context), chunk),
            baseline=_baseline(whole, rows, names, len(found.places)),
        )


def _baseline(whole: Predictor, rows: EncodedRows, names: Collection[str], n_rows: int) -> Floats:
    """Return the log-likelihood of the cells that were not set, each by its own marginal."""
    chunk = Coder.declared(schema_of(whole.net), whole.rules).chunk(
        lambda name: None if name in names else rows.columns.get(name), n_rows, rows.origin, 1, {}
    )
    return baseline_log_likelihood(whole.alone, chunk)


def _as_root(node: NodeBase, marginal: Any) -> NodeBase:
    """Its distribution is divided out again, so any will do that rules nothing out."""
    if size := len(node._states):
        return node.replace(parents=(), table=np.full(size, 1 / size))
    mean = float(marginal.weights @ marginal.means)
    variance = marginal.weights @ (marginal.sds**2 + (marginal.means - mean) ** 2)
    return node.replace(parents=(), table=Normal(mean, float(variance) ** 0.5 or 1.0))


def _joined(parts: Sequence[Predictions]) -> Predictions:
    def joined(arrays: Sequence[Sequence[Any]]) -> list[Any]:
        return [np.concatenate(each, axis=-1) for each in zip(*arrays, strict=True)]

    targets, new_labels = {}, dict[str, list[object]]()
    for name in parts[0].targets:
        own = [part.targets[name] for part in parts if name in part.targets]
        places, states, numbers = joined([each[:3] for each in own])
        model = Guesses(*joined([each.model for each in own]))
        baseline = Guesses(*joined([each.baseline for each in own]))
        targets[name] = TargetPredictions(places, states, numbers, model, baseline)
    for part in parts:
        for name, labels in part.new_labels.items():
            new_labels.setdefault(name, []).extend(labels)
    places, log_likelihood, baseline = joined([part[:3] for part in parts])
    return Predictions(places, log_likelihood, baseline, targets, new_labels)
