"""Exact inference in the unrolled network, with each sequence as one row of the engine's.

It suits short sequences with a large interface, of which the engine sees only what matters. What
goes by the past alone takes a row for each step, so its time grows with the square of the length.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sepset.compiling import NONE, Ints
from sepset.context import Context
from sepset.inference.dynamic.pieces import Answers, Piece, Rows, Tallies
from sepset.inference.dynamic.stepwise import blank_impossible
from sepset.inference.slots import slots_of
from sepset.model.dynamic.lags import Lagged
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.tables.sequences.steps import Steps

_CELLS_AT_ONCE = 2**20


class Unrolled:
    """The method that unrolls the network, for sequences in groups of about one length.

    A shorter one's further steps show nothing.
    """

    def __init__(self, steps: Steps, context: Context) -> None:
        self.steps, self.context = steps, context

    def posteriors(self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool) -> Answers:
        steps, n_slots = self.steps, sum(map(len, slots_of(dbn, targets).values()))
        so_far, values = np.empty(steps.n_steps), np.empty((n_slots, steps.n_steps))
        for window, sequences in self.windows(dbn):
            for step in range(window.length):
                own = sequences[steps.lengths[sequences] > step]
                asked = window.names(targets, step) if filtering else []
                if len(own):
                    found = window.piece.posteriors(window.rows(steps, own, step + 1), asked)
                    so_far[steps.starts[own] + step] = found.log_evidence
                    values[: len(found.values), steps.starts[own] + step] = found.values
            if not filtering and targets:
                self._smooth(window, sequences, targets, values)
        with np.errstate(invalid="ignore"):
            found = Answers(np.where(steps.times > 0, so_far - np.roll(so_far, 1), so_far), values)
        blank_impossible(steps, found, filtering)
        return found

    def tallies(self, dbn: DynamicNetwork) -> Tallies:
        steps, found, logs = self.steps, Tallies(), np.empty(self.steps.n_sequences)
        for window, sequences in self.windows(dbn, padded=False):  # a blank step would count too
            rows = window.rows(steps, sequences)
            logs[sequences] = window.piece.log_evidence(rows)
            if logs[sequences].min() > -np.inf:
                weights = (
                    np.ones(len(sequences)) if steps.weights is None else steps.weights[sequences]
                )
                window.piece.tally(rows, weights, found)
        found.add_sequences(logs, steps.weights)
        return found

    def windows(self, dbn: DynamicNetwork, padded: bool = True) -> Iterator[tuple["Window", Ints]]:
        lengths = self.steps.lengths
        groups = np.ceil(2 * np.log2(lengths)) if padded else lengths
        for group in np.unique(groups):
            sequences = np.flatnonzero(groups == group)
            window = Window(dbn, int(lengths[sequences].max()), self.context)
            n_parts = 1 + len(sequences) * len(window.piece.net) // _CELLS_AT_ONCE
            for part in np.array_split(sequences, min(n_parts, len(sequences))):
                yield window, part

    def _smooth(
        self, window: "Window", sequences: Ints, targets: Sequence[str], out: np.ndarray
    ) -> None:
        steps, by_step = self.steps, [window.names(targets, step) for step in range(window.length)]
        asked = list(dict.fromkeys(name for names in by_step for name in names))
        values = window.piece.posteriors(window.rows(steps, sequences), asked).values
        slots = slots_of(window.piece.net, asked)
        for step, names in enumerate(by_step):
            has_it = steps.lengths[sequences] > step
            lines = [slot for name in names for slot in slots[name]]
            out[:, steps.starts[sequences[has_it]] + step] = values[lines][:, has_it]


class Window:
    """The unrolled network of the first `length` steps."""

    def __init__(self, dbn: DynamicNetwork, length: int, context: Context) -> None:
        self._dbn, self.length = dbn, length
        nodes = [(step, node) for step in range(length) for node in dbn._nodes_at(step)]
        self.cells = {
            dbn._unrolled(Lagged(node.name), step): (node.name, step) for step, node in nodes
        }
        owners = {
            name: (node.name, depth_of(node))
            for name, (_, node) in zip(self.cells, nodes, strict=True)
        }
        self.piece = Piece(dbn.unroll(length), owners, context)

    def names(self, variables: Sequence[str], step: int) -> list[str]:
        return [self._dbn._unrolled(Lagged(name), step) for name in variables]

    def rows(self, steps: Steps, sequences: Ints, n_steps: int = 0) -> Rows:
        """Return a row for each sequence, with all its steps or with the first few."""
        starts = steps.starts[sequences]
        lengths = steps.lengths[sequences].clip(max=n_steps or self.length)

        def lines(names: Sequence[str], gap: float, kind: type) -> np.ndarray:
            found: np.ndarray = np.full((len(names), len(sequences)), gap, kind)
            for line, (variable, step) in zip(
                found, map(self.cells.__getitem__, names), strict=True
            ):
                line[lengths > step] = steps.line(variable)[starts[lengths > step] + step]
            return found

        return Rows(
            lines(self.piece.discrete, NONE, np.int32), lines(self.piece.continuous, np.nan, float)
        )
