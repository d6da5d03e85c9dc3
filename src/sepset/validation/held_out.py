"""A table whose rows are to be predicted, read once; and the gathering of those predictions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.errors import DataError, counted, listing, warn
from sepset.labels import Labels
from sepset.model.node import Node
from sepset.tables.coding import CellRules
from sepset.tables.columns import EncodedRows
from sepset.tables.reading import RawTable
from sepset.validation.figures import Sample, mean_of
from sepset.validation.guesses import Guesses
from sepset.validation.predictions import Predictions, TargetPredictions
from sepset.validation.results import Validation
from sepset.validation.target_scores import TargetScores


@dataclass(frozen=True)
class HeldOut:
    """A raw table, with arrays that have one entry for each of its rows."""

    raw: RawTable

    @cached_property
    def ends(self) -> list[int]:
        return [*accumulate((extent.n_rows for extent in self.raw.extents), initial=0)]

    @cached_property
    def weights(self) -> Floats:
        return np.concatenate(list(self.raw.partitions.each(_weights)))

    def column(self, name: object) -> str:
        """Return a column's name as the table has it."""
        return list(self.raw.headings)[Labels(self.raw.headings).index(name, "column")]

    def labels(self, name: str) -> Ints:
        """Return a number for each different cell of a column, in the order of their text.

        A gap gets NONE, and so does a row with no weight.
        """
        name = self.column(name)
        texts = np.concatenate(
            list(self.raw.partitions.each(partial(_texts, name, self.raw.rules.of(name))))
        )
        return np.where(texts == "", NONE, np.unique(texts, return_inverse=True)[1])

    def whole_labels(self, name: str, role: str) -> Ints:
        """As `labels`, for a column in which each row needs one."""
        labels = self.labels(name)
        if len(gaps := np.flatnonzero((labels == NONE) & (self.weights > 0))):
            raise DataError(
                f"The column {name!r} names no {role} in {counted(len(gaps), 'row')}, starting "
                f"with row {gaps[0] + 1}. Give each row one."
            )
        return labels

    def predictions(
        self, predictor: Callable[..., Predictions], is_wanted: np.ndarray | None = None
    ) -> list[Predictions]:
        spans = pairwise(self.ends)
        parts = [
            (begin, None if is_wanted is None else is_wanted[begin:end]) for begin, end in spans
        ]
        return list(self.raw.partitions.each(predictor, parts))


def _spread(rows: EncodedRows, values: Any, filler: Any) -> np.ndarray:
    """From the rows that have weight, to all."""
    found = np.full(rows.n_rows, filler, type(filler) if isinstance(filler, float) else object)
    found[slice(None) if rows.places is None else rows.places] = values
    return found


def _weights(rows: EncodedRows) -> Floats:
    return _spread(rows, 1.0 if rows.weights is None else rows.weights, 0.0)


def _texts(name: str, rules: CellRules, rows: EncodedRows) -> np.ndarray:
    column = rows.columns[name]
    labels = [rules.state_label(value, only_numbers=True) or "" for value in column.values]
    return _spread(rows, column.by_row(np.array(labels, object), ""), "").astype(str)


def gathered(
    weights: Floats,
    columns: Iterable[str],
    parts: Sequence[tuple[Mapping[str, Node], Predictions]],
    folds: Ints | None = None,
    groups: Ints | None = None,
) -> Validation:
    """Return the validation of these predictions, each with the network that made it.

    `weights`, `folds` and `groups` have an entry for each of the table's rows.
    """

    def sample_at(places: Ints, names: Iterable[str]) -> Sample:
        reading = frozenset(_reading(net, n) for n in names for net, _ in parts if n in net)
        own = None if groups is None else groups[places]
        return Sample(places, weights[places], own, reading)

    places, ours, theirs = _in_order([found[:3] for _, found in parts])
    sample, targets = sample_at(places, columns), {}
    _warn_of_misfits(
        places[ours == -np.inf], [found.new_labels for _, found in parts], parts[0][1].targets
    )
    for name in parts[0][1].targets:
        states = _shared_states(name, [net for net, _ in parts])
        own = [_restated(found.targets[name], net[name], states) for net, found in parts]
        arrays = _in_order([(*each[:3], *each.model, *each.baseline) for each in own])
        if not len(arrays[0]):
            raise DataError(
                f"Every cell of the target {name!r} is a gap, so there is nothing to predict."
            )
        found = TargetPredictions(
            arrays[0], arrays[1], arrays[2], Guesses(*arrays[3:7]), Guesses(*arrays[7:])
        )
        targets[name] = TargetScores(name, states, found, sample_at(found.places, [name]))
    return Validation(mean_of(ours, sample, mean_of(theirs, sample)), targets, folds)


def _reading(net: Mapping[str, Any], name: str) -> object:
    """Whether it is labels, a number, or bins with certain edges, and counts once a sequence."""
    node, is_static = net[name], name in getattr(net, "static", ())
    bins = node._states and node.bins
    return node.name, is_static, bins.edges if bins else bool(node._states)


def _in_order(parts: Sequence[Sequence[Any]]) -> list[Any]:
    """Join each array along its rows, and sort them by the first array."""
    joined = [np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)]
    return [each.take(np.argsort(joined[0]), axis=-1) for each in joined]


def _shared_states(name: str, nets: Sequence[Mapping[str, Node]]) -> list[str]:
    """Folds may know other states. Their bins have other edges, and so go by their place."""
    nodes = [net[name] for net in nets]
    if len({bool(node._states) for node in nodes}) > 1:
        raise DataError(
            f"{name!r} is a number in some folds and labels in others. Name it under `continuous`."
        )
    lists = sorted({node._states for node in nodes}, key=lambda own: (-len(own), own))
    if len(lists) > 1 and any(node.bins for node in nodes):
        if not all(node.bins for node in nodes):
            raise DataError(
                f"{name!r} has bins in some folds only. Name it under `bins` or `states`."
            )
        return [f"bin {place + 1}" for place in range(len(lists[0]))]
    return list(dict.fromkeys(state for own in lists for state in own))


def _restated(found: TargetPredictions, node: Any, states: Sequence[str]) -> TargetPredictions:
    if tuple(states) == node._states:
        return found
    lines = np.array(
        [place if node.bins else states.index(s) for place, s in enumerate(node.states)]
    )

    def widened(guesses: Guesses) -> Guesses:
        probabilities = np.zeros((len(states), len(found.places)))
        probabilities[lines] = guesses.probabilities
        return guesses._replace(probabilities=probabilities)

    codes = np.append(lines, NONE)[found.states]
    return found._replace(
        states=codes, model=widened(found.model), baseline=widened(found.baseline)
    )


def _warn_of_misfits(
    impossible: Ints, new_labels: Iterable[Mapping[str, Sequence[object]]], targets: Iterable[str]
) -> None:
    if len(impossible):
        warn(
            f"{counted(len(impossible), 'row')}, starting with row {impossible[0] + 1}, cannot "
            "occur in the network, so the log-likelihood is -inf. Where a target's other cells "
            "cannot, it gets the baseline's prediction. A prior would prevent this."
        )
    found = sorted(
        {(name, str(label)) for each in new_labels for name in each for label in each[name]}
    )
    if found:
        in_target = not {name for name, _ in found}.isdisjoint(targets)
        warn(
            "Some labels occur in one fold only, and count as gaps there: "
            f"{listing(map('='.join, found))}. "
            + "In a target they count as wrong, and are left out of the log loss. " * in_target
            + "Declaring them under `states` avoids this."
        )
