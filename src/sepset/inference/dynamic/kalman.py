"""Exact inference for unobserved numbers that link the steps, in time that is linear in them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.engine.kalman.kernels import Course, Estimates, Tape
from sepset.errors import InvalidArgument
from sepset.inference.dynamic.linear import LinearPart, check_finite
from sepset.inference.dynamic.pieces import Answers, Tallies
from sepset.inference.dynamic.stepwise import blank_impossible, write_observed
from sepset.inference.random_cells import normals
from sepset.inference.slots import slots_of
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps

_BLOCK_BYTES = 2**24


class _Block(NamedTuple):
    """Successive steps, whose tape fits in memory."""

    which: slice
    course: Course

    @property
    def places(self) -> Ints:
        return np.arange(self.which.start, self.which.stop)


class Kalman:
    """The Kalman method for the numbers `names`, in sequences that show all their other parents.

    It answers for those numbers alone, and its log-evidence is theirs given those parents.
    """

    def __init__(self, names: Sequence[str], steps: Steps, context: Context) -> None:
        self.names, self.steps, self.context = names, steps, context

    def posteriors(self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool) -> Answers:
        steps, slots, part = self.steps, slots_of(dbn, targets), self._part(dbn)
        found = Answers(np.empty(steps.n_steps), np.empty((2 * len(slots), steps.n_steps)))
        asked = [name for name in slots if name in part.unknown]
        passes = self._smoothed if asked and not filtering else self._filtered
        for block, estimates in passes(part, found.log_evidence):
            for name in asked:
                mean, variance = part.summary(name, estimates)
                found.values[slots[name][0], block.which] = mean
                found.values[slots[name][1], block.which] = np.sqrt(variance)
        for name, own in slots.items():
            write_observed(steps, name, found.values[own.start : own.stop])
        blank_impossible(steps, found, filtering)
        return found

    def tallies(self, dbn: DynamicNetwork) -> Tallies:
        steps, part, found = self.steps, self._part(dbn), Tallies()
        logs = np.empty(steps.n_steps)

        def weights(block: _Block) -> Floats:
            if steps.weights is None:
                return np.ones(len(block.course.phase))
            return np.asarray(steps.weights[steps.sequence_of(block.places)])

        for block, estimates in self._smoothed(part, logs, weights):
            for key, moments in part.moments(block.course, estimates):
                found.add_moments(key, moments)
        found.add_sequences(np.add.reduceat(logs, steps.starts[:-1]), steps.weights)
        return found

    def drawn(self, dbn: DynamicNetwork, key: int | None) -> Steps:
        """Return the steps with these numbers' gaps drawn from their joint posterior.

        With no key they get its mode, before any transform. An impossible sequence keeps its gaps.
        """
        steps, part, logs = self.steps, self._part(dbn), np.empty(self.steps.n_steps)
        found = replace(steps, numbers=steps.numbers.copy())
        for block, estimates in self._smoothed(part, logs, key=key):
            for name in part.unknown:
                check_finite(name, own := part.of(name, estimates.means))
                line = found.line(name)[block.which]
                np.copyto(line, dbn._gaussians[name]._restored(own), where=np.isnan(line))
        for name in set(part.unknown).intersection(dbn.static):  # to the last bit
            found.line(name)[:] = found.line(name)[steps.starts[:-1]].repeat(steps.lengths)
        is_lost = (np.add.reduceat(logs, steps.starts[:-1]) == -np.inf).repeat(steps.lengths)
        np.copyto(found.numbers, steps.numbers, where=is_lost)
        return found

    def _part(self, dbn: DynamicNetwork) -> LinearPart:
        return LinearPart(dbn, self.names, self.steps.with_gaps, self.steps.n_steps)

    def _spans(self, part: LinearPart) -> Iterator[slice]:
        """Blocks end with a sequence, unless that is longer than a block."""
        steps, room, begin = self.steps, min(_BLOCK_BYTES, self.context.memory / 2), 0
        length = max(1, int(room / 8 / (part.space.frame_size + 4 * len(part.dbn))))
        with self.context.reporting("Following") as report:
            while begin < steps.n_steps:
                end = min(begin + length, steps.n_steps)
                whole = int(steps.starts[steps.sequence_of(end)])
                end = whole if whole > begin else end
                yield slice(begin, end)
                report(begin := end, steps.n_steps)

    def _block(self, part: LinearPart, which: slice) -> tuple[_Block, Floats]:
        steps, places = self.steps, np.arange(which.start, which.stop)
        course, slope = part.course(
            steps.times[which], lambda m: steps.line(m.variable).take(places - m.lag, mode="clip")
        )
        return _Block(which, course), slope

    def _filtered(self, part: LinearPart, logs: Floats) -> Iterator[tuple[_Block, Estimates]]:
        belief = part.space.beliefs()
        for which in self._spans(part):
            block, slope = self._block(part, which)
            found = part.space.estimates(len(slope))
            logs[which] = part.space.filter(block.course, belief, out=found) + slope
            if not np.isfinite(logs[which]).all():
                for name in part.unknown:
                    part.summary(name, found)  # which says what has overflowed
            yield block, found

    def _smoothed(
        self,
        part: LinearPart,
        logs: Floats,
        weights: Callable[[_Block], Floats] | None = None,
        key: int | None = None,
    ) -> Iterator[tuple[_Block, Estimates]]:
        """Of a long sequence only the belief at each cut is kept, and its blocks are run again."""
        space, belief, waiting = part.space, part.space.beliefs(), list[tuple[slice, Floats]]()

        def forward(which: slice, belief: Floats, tape: Tape | None) -> _Block:
            block, slope = self._block(part, which)
            logs[which] = space.filter(block.course, belief, tape) + slope
            return block

        for span in self._spans(part):
            waiting.append((span, belief.copy()))
            if span.stop < self.steps.n_steps and self.steps.times[span.stop]:
                forward(span, belief, None)
                continue
            later, tape = None, space.tape(max(own.stop - own.start for own, _ in waiting))
            while waiting:
                block = forward(*waiting.pop(), tape)
                found = space.estimates(len(block.places), weights(block) if weights else None)
                streams = range(0 if key is None else space.most_noises)
                noise = normals(key or 0, streams, block.places) if streams else np.empty(0)
                later = space.smooth(block.course, tape, found, later, noise)
                yield block, found


class KalmanFilter:
    """An online Kalman filter for the numbers `names` (by default all), in constant memory.

    Each step must show their other parents: `needs` lists those.
    """

    def __init__(self, dbn: DynamicNetwork, names: Sequence[str] | None = None) -> None:
        self.names, self.step = dbn.continuous if names is None else names, 0
        self._part = LinearPart(dbn, self.names, self.names, 1)
        self._belief, self._recent = self._part.space.beliefs(), list[Mapping[str, float]]()

    def needs(self) -> list[Lagged]:
        """Return the other parents at the next step, of which it remembers those in the past."""
        dbn = self._part.dbn
        nodes = (node for node in dbn._nodes_at(self.step) if node.name in self.names)
        parents = {lagged(parent) for node in nodes for parent in node.parents}
        return sorted(parent for parent in parents if parent.variable not in self.names)

    def late(self, given: Iterable[str]) -> list[str]:
        """Return the static variables among these that the first step lacked, if that is over."""
        static = self._part.dbn.static
        return [v for v in given if self._recent and v in static and v not in self._recent[0]]

    def update(self, given: Mapping[str, float]) -> tuple[float, dict[str, tuple[float, float]]]:
        """Take a step's numbers and codes of states. Static ones count at the first step alone.

        Return ln of its density given the past, and each number's mean and variance, which are
        those of a normal distribution before any transform. If that is -inf, nothing has changed.
        """
        part, dbn = self._part, self._part.dbn
        if self._recent:
            given = {v: x for v, x in given.items() if v not in dbn.static}
            given |= {v: x for v, x in self._recent[0].items() if v in dbn.static}
        recent = [dict(given), *self._recent[: dbn.lags]]
        for variable, lag in self.needs():
            if variable not in recent[lag]:
                raise InvalidArgument(
                    f"There is no exact answer without {Lagged(variable, lag).name!r}, on which a "
                    "continuous state depends. Observe it at every step, or give the whole table "
                    "to posteriors with method='particle-filter'."
                )

        def cells(member: Lagged) -> np.ndarray:
            own = recent[member.lag] if member.lag < len(recent) else {}
            is_number = member.variable in dbn._gaussians
            gap = np.nan if is_number else NONE
            return np.array([own.get(member.variable, gap)], float if is_number else np.int64)

        course, slope = part.course(np.array([self.step]), cells)
        belief, found = self._belief.copy(), part.space.estimates(1)
        log_density = (part.space.filter(course, belief, out=found) + slope).item()
        moments = {v: (part.of(v, found.means), part.of(v, found.variances)) for v in self.names}
        for name, own in moments.items():
            check_finite(name, *own)
        if log_density > -np.inf:
            self._belief, self._recent, self.step = belief, recent, self.step + 1
        return log_density, {v: (mean.item(), var.item()) for v, (mean, var) in moments.items()}
