"""The interface algorithm (Murphy, 2002), for an interface too large to square.

One step is compiled once, and the engine runs it along time with the sequences in its lanes. The
forward and the backward message enter as likelihoods by row. Only every so many forward messages
are kept, and those between are worked out again.
"""

from collections.abc import Iterator, Sequence
from math import isqrt, prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.context import Context
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.pieces import Answers, Piece, Rows, Tallies
from sepset.inference.dynamic.stepwise import blank_impossible, spread_static
from sepset.inference.dynamic.unrolled import Unrolled
from sepset.inference.slots import slots_of
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps

_MOST_UNROLLED_STEPS, _MOST_STATES = 16, 2**18
_MESSAGE_BYTES = 2**26
_FAINTEST = 1e-280  # a message with less in it is about to lose a state


class _Faint(Exception):
    """A message no longer fits in plain numbers."""


class _Visit(NamedTuple):
    """One step of some sequences, with the messages that make its posteriors theirs."""

    piece: Piece
    rows: Rows
    steps: Ints
    sequences: Ints


class InterfaceAlgorithm(Unrolled):
    """The method for long sequences with a large interface: the engine, run a step at a time.

    It falls back on the unrolled network where a message would underflow.
    """

    def __init__(self, interface: Interface, steps: Steps, context: Context) -> None:
        super().__init__(steps, context)
        self._interface = interface

    def posteriors(self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool) -> Answers:
        steps, slots = self.steps, slots_of(dbn, targets)
        found = Answers(
            np.full(steps.n_steps, np.nan), np.empty((sum(map(len, slots.values())), steps.n_steps))
        )
        try:
            for piece, rows, places, _ in self._visits(
                dbn, found.log_evidence, bool(targets) and not filtering
            ):
                if asked := [name for name in targets if name in piece.net]:
                    lines = [slot for name in asked for slot in slots[name]]
                    values = piece.posteriors(rows, asked).values
                    found.values[np.array(lines)[:, None], places] = values
        except _Faint:
            return super().posteriors(dbn, targets, filtering)
        spread_static(self._interface, steps, slots, found.values)
        blank_impossible(steps, found, filtering)
        return found

    def tallies(self, dbn: DynamicNetwork) -> Tallies:
        steps, found, logs = self.steps, Tallies(), np.full(self.steps.n_steps, np.nan)
        weights = np.ones(steps.n_sequences) if steps.weights is None else steps.weights
        try:
            for piece, rows, _, sequences in self._visits(dbn, logs, smooths=True):
                if np.isfinite(logs[steps.starts[sequences + 1] - 1]).all():
                    piece.tally(rows, weights[sequences], found)
        except _Faint:
            return super().tallies(dbn)
        found.add_sequences(np.add.reduceat(logs, steps.starts[:-1]), steps.weights)
        return found

    def _visits(self, dbn: DynamicNetwork, log_evidence: Floats, smooths: bool) -> Iterator[_Visit]:
        """Fill in the log-evidence, and visit each step: forward, or with `smooths` backward."""
        interface, lengths = self._interface, self.steps.lengths
        room = min(_MESSAGE_BYTES, self.context.memory / 4) // (
            8 * prod(interface.sizes(interface.members))
        )
        pieces = [self._piece(dbn, step) for step in range(interface.depth + 1)]
        waiting = np.argsort(-lengths, kind="stable")  # so that those still going come first
        while len(waiting):
            length = int(lengths[waiting[0]])
            n = int(max(1, room // (8 + 2 * isqrt(length))))
            walk, waiting = _Walk(interface, self.steps, waiting[:n], pieces), waiting[n:]
            stride = max(isqrt(length), int(room // len(walk.sequences)) // 2)
            kept = []
            belief = np.zeros(len(walk.sequences))
            for step in range(length):
                kept += [belief] * (smooths and step % stride == 0)
                visit = walk.visit(step, belief)
                yield from () if smooths else [visit]
                log_evidence[visit.steps], belief = walk.joint(visit, step, forward=True)
            yield from walk.backwards(kept, stride, length)

    def _piece(self, dbn: DynamicNetwork, step: int) -> Piece:
        ends = [*self._interface.received(step), *self._interface.passed_on(step)]
        return Piece.of(dbn, dbn._nodes_at(step), ends, self.context, self.steps.n_steps)


def for_large(interface: Interface, steps: Steps, context: Context) -> Unrolled:
    """Return the method for sequences whose matrices would be too large."""
    sizes = interface.sizes(interface.members)
    is_long = steps.lengths.max() > _MOST_UNROLLED_STEPS
    if is_long and all(sizes) and prod(sizes) <= _MOST_STATES:
        return InterfaceAlgorithm(interface, steps, context)
    return Unrolled(steps, context)


class _Walk:
    """Sequences, longest first. A message has the interface's axes and then theirs, in logs."""

    def __init__(
        self, interface: Interface, steps: Steps, sequences: Ints, pieces: Sequence[Piece]
    ) -> None:
        self._interface = interface
        self._steps = steps
        self.sequences = sequences
        self._pieces = pieces

    def visit(self, step: int, before: Floats, after: Floats | None = None) -> _Visit:
        steps, piece = self._steps, self._pieces[min(step, len(self._pieces) - 1)]
        own = self.sequences[steps.lengths[self.sequences] > step]
        places = steps.starts[own] + step
        codes = steps.at([*map(lagged, piece.discrete)], places)
        numbers = steps.at([*map(lagged, piece.continuous)], places, float)
        messages = [(self._names(step, False), before[..., : len(own)])]
        messages += [] if after is None else [(self._names(step, True), after)]
        return _Visit(
            piece, Rows(codes, numbers, [each for each in messages if each[0]]), places, own
        )

    def joint(self, visit: _Visit, step: int, forward: bool) -> tuple[Floats, Floats]:
        """Return the log-evidence, and ln of the posterior of what it passes on or receives."""
        log_evidence, joint = visit.piece.joint(visit.rows, self._names(step, forward))
        if forward and joint.min(where=joint > 0, initial=1) < _FAINTEST:
            raise _Faint
        with np.errstate(divide="ignore"):
            return log_evidence, np.log(np.nan_to_num(joint))

    def backwards(self, kept: list[Floats], stride: int, length: int) -> Iterator[_Visit]:
        """`kept` has the belief before every `stride` steps."""
        smoothed = np.empty(0)
        while kept:
            beliefs, first = [kept.pop()], len(kept) * stride
            for step in range(first, min(first + stride, length)):
                beliefs.append(self.joint(self.visit(step, beliefs[-1]), step, forward=True)[1])
            for step in reversed(range(first, min(first + stride, length))):
                filtered, n_followed = beliefs.pop(), smoothed.shape[-1]
                after = np.zeros_like(filtered)
                if n_followed:
                    with np.errstate(invalid="ignore"):
                        ratios = smoothed - filtered[..., :n_followed]
                    after[..., :n_followed] = np.where(np.isfinite(ratios), ratios, -np.inf)
                yield (visit := self.visit(step, beliefs[-1], after))
                smoothed = self.joint(visit, step, forward=False)[1]

    def _names(self, step: int, forward: bool) -> list[str]:
        members = self._interface.passed_on(step) if forward else self._interface.received(step)
        return [member.name for member in members]
