"""A Rao-Blackwellised particle filter, for discrete variables that switch a continuous state.

A particle is a path of the unobserved discrete variables, with the exact Kalman belief given it.
At each step every particle has a child for each state, and the children are thinned without
duplicates (Fearnhead and Clifford, 2003). So it is exact as long as all the paths fit.

Smoothing runs the Kalman smoother along the surviving paths. Far enough back those share one
ancestor, so a step is settled once between one and two `lag`s have followed it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import isqrt
from typing import cast

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.context import Context
from sepset.engine.kalman.kernels import Estimates
from sepset.errors import InvalidArgument, TooLarge
from sepset.inference.dynamic.linear import Cells, LinearPart, parents_first
from sepset.inference.dynamic.pieces import Answers
from sepset.inference.dynamic.stepwise import blank_impossible, write_observed
from sepset.inference.slots import slots_of
from sepset.model.continuous.softmax import Softmax
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.node import Node
from sepset.tables.sequences.steps import Steps

_LEAST_LAG = 30
_MOST_CHILDREN = 16  # for each particle, before they are thinned within a step
_TAPE_BYTES = 2**24


@dataclass
class _Particles:
    """They run along the last axis, except in the beliefs.

    `paths` has each open variable's states at the latest steps. `origins` has each one's ancestors
    among the `saved` beliefs, from before the steps that are not yet settled and a lag later.
    """

    logs: Floats
    paths: dict[str, Codes]
    beliefs: Floats
    origins: list[Ints]
    saved: list[Floats]
    is_exact: bool = True


class ParticleFilter:
    """Approximate posteriors for some sequences, from at most `samples` particles."""

    def __init__(self, dbn: DynamicNetwork, steps: Steps, samples: int, context: Context) -> None:
        self.dbn, self.steps, self.samples, self.context = dbn, steps, samples, context
        self.lag, self._rng = max(_LEAST_LAG, isqrt(samples)), context.generator()
        self._part = LinearPart(dbn, dbn.continuous, steps.with_gaps, steps.n_steps * samples)
        self._open = [name for name in dbn if dbn[name]._states and name in steps.with_gaps]
        self._nodes = {t: [n for n in parents_first(dbn, t) if n._states] for t in dbn._phases}
        self._depth = min(2 * self.lag, int(steps.lengths.max())) + dbn.lags
        widest = max(_MOST_CHILDREN, *(len(dbn[name]._states) for name in dbn))
        each = 16 * widest * (self._part.space.beliefs().size + 4 * len(dbn))
        if not context.allows(samples * (each + 8 * self._depth * len(self._open))):
            raise TooLarge(
                f"{samples:,} particles do not fit in max_memory. Ask for fewer samples."
            )

    def posteriors(self, targets: Sequence[str], filtering: bool) -> Answers:
        steps, slots = self.steps, slots_of(self.dbn, targets)
        n_slots = sum(map(len, slots.values()))
        found = Answers(np.full(steps.n_steps, np.nan), np.zeros((n_slots, steps.n_steps)))
        out = {name: found.values[own.start : own.stop] for name, own in slots.items()}
        asked = {name: own for name, own in out.items() if name in steps.with_gaps}
        with self.context.reporting("Following") as report:
            for first, end in zip(steps.starts.tolist(), steps.starts[1:].tolist(), strict=False):
                for done in self._follow(first, end, filtering, found.log_evidence, asked):
                    report(done, steps.n_steps)
        for name, own in out.items():
            write_observed(steps, name, own)
        blank_impossible(steps, found, filtering)
        return found

    def _follow(
        self, first: int, end: int, filtering: bool, logs: Floats, out: Mapping[str, Floats]
    ) -> Iterator[int]:
        """Answer for one sequence, and yield the count of the table's steps that are done."""
        paths = {name: np.zeros((self._depth, 1), np.int32) for name in self._open}
        particles = _Particles(np.zeros(1), paths, self._part.space.beliefs(), [], [])
        settled = first
        for place in range(first, end):
            if not filtering and (place - first) % self.lag == 0:
                particles.saved.append(particles.beliefs)
                particles.origins.append(np.arange(len(particles.logs)))
            logs[place] = self._advance(particles, place, out if filtering else {})
            if logs[place] == -np.inf:
                if particles.is_exact:
                    return
                raise InvalidArgument(
                    f"Step {place - first:,} of a sequence rules out every particle. Either it "
                    "cannot occur in this network, or it needs more samples."
                )
            if not filtering and (place + 1 == end or place + 1 - settled == 2 * self.lag):
                self._smooth(particles, np.arange(settled, place + 1), out)
                settled += self.lag
                del particles.saved[0], particles.origins[0]
            yield place + 1
        for name in () if filtering else set(out).intersection(self.dbn.static):
            out[name][:, first:end] = out[name][:, end - 1, None]

    def _advance(self, particles: _Particles, place: int, out: Mapping[str, Floats]) -> float:
        """Take a step, write what is believed then, and return its log-evidence."""
        steps, part, time = self.steps, self._part, int(self.steps.times[place])
        logs, parent, now = particles.logs, np.arange(len(particles.logs)), dict[str, Codes]()

        def cells(member: Lagged) -> np.ndarray:
            if member.name in now:
                return now[member.name]
            if member.variable in particles.paths:  # a static one is as it was a step ago
                return np.asarray(particles.paths[member.variable][-max(member.lag, 1), parent])
            return np.full(len(parent), steps.line(member.variable)[max(place - member.lag, 0)])

        def keep(kept: Ints) -> None:
            nonlocal parent, now
            parent, now = parent[kept], {name: own[kept] for name, own in now.items()}

        for node in self._nodes[max(step for step in self._nodes if step <= time)]:
            code = steps.line(node.name)[place]
            states = np.arange(len(node.states), dtype=np.int32) if code == NONE else code[None]
            if len(logs) * len(states) > _MOST_CHILDREN * self.samples:
                kept, logs = self._thinned(particles, logs)
                keep(kept)
            by_state = logs + self._log_probabilities(node, cells, states)
            state, kept = np.nonzero(by_state > -np.inf)
            if not len(kept):
                return -np.inf
            keep(kept)
            logs, now[node.name] = by_state[state, kept], states[state]
        course, slope = part.course(np.full(len(logs), time), cells, period=1)
        beliefs, found = particles.beliefs[parent], part.space.estimates(len(logs))
        atoms = np.zeros(len(logs))
        logs = logs + part.space.filter(course, beliefs, out=found._replace(atoms=atoms)) + slope
        summaries = {name: part.summary(name, found) for name in part.unknown}
        # A point mass that fits is infinitely likelier than any density.
        logs[atoms < atoms.max(where=logs > -np.inf, initial=0)] = -np.inf
        if (most := logs.max()) == -np.inf:
            return -np.inf
        total = most + np.log(np.exp(logs - most).sum())
        weights = np.exp(logs - total)
        for name, own in out.items():
            if name in summaries:
                own[:, place] = _mixed(weights, *summaries[name])
            else:
                own[:, place] = np.bincount(cells(Lagged(name)), weights, len(own))
        kept, particles.logs = self._thinned(particles, logs - total)
        keep(kept)
        particles.paths = {
            name: np.vstack([own[1:].take(parent, axis=1), cells(Lagged(name))])
            for name, own in particles.paths.items()
        }
        particles.beliefs = beliefs[kept]
        particles.origins = [own[parent] for own in particles.origins]
        return float(total)

    def _log_probabilities(self, node: Node, cells: Cells, states: Codes) -> Floats:
        """Return these states × particles."""
        family = node._family
        codes = [cells(lagged(parent)) for parent in family.discrete]
        if not family.continuous:
            with np.errstate(divide="ignore"):
                return np.asarray(np.log(node.table[(*codes, states[:, None])]))
        parents = [lagged(parent) for parent in family.continuous]
        numbers = np.array(
            [self.dbn._gaussians[p.variable]._transformed(cells(p)) for p in parents]
        )
        if (is_gap := np.isnan(numbers[:, 0])).any():
            raise InvalidArgument(
                f"{node.name!r} is a Softmax, so the particle filter needs its parent "
                f"{parents[is_gap.argmax()].name!r} at every step. Observe that."
            )
        given = np.array(codes, np.int64).reshape(len(codes), numbers.shape[1])
        return cast(Softmax, node._local)._log_probabilities_at(family, numbers, given)[states]

    def _thinned(self, particles: _Particles, logs: Floats) -> tuple[Ints, Floats]:
        """Return those that stay, and their logarithms. Heavy ones stay as they are.

        The others stay with a chance in proportion to their weight, and then share it equally.
        """
        n, kept = self.samples, np.flatnonzero(logs > -np.inf)
        if len(kept) <= n:
            return kept, logs[kept]
        particles.is_exact, order = False, np.argsort(-logs, kind="stable")
        weights = np.exp(logs - logs[order[0]])
        falling = weights[order]
        shares = falling[::-1].cumsum()[::-1][:n] / np.arange(n, 0, -1)
        if not (is_light := falling[:n] < shares).any():  # the rest weigh nothing
            return order[:n], logs[order[:n]]
        n_heavy = int(is_light.argmax())
        light = np.sort(order[n_heavy:])  # by their latest states, which stratifies the draw
        sums = weights[light].cumsum()
        points = (self._rng.random() + np.arange(n - n_heavy)) / (n - n_heavy) * sums[-1]
        kept = np.append(order[:n_heavy], light[np.searchsorted(sums[:-1], points, "right")])
        return kept, np.maximum(logs[kept], np.log(shares[n_heavy]) + logs[order[0]])

    def _smooth(self, particles: _Particles, places: Ints, out: Mapping[str, Floats]) -> None:
        """Write the posteriors at the latest steps, given all so far."""
        weights, n = np.exp(particles.logs - particles.logs.max()), len(places)
        weights /= weights.sum()
        for name in set(out).intersection(particles.paths):
            for place, codes in zip(places, particles.paths[name][-n:], strict=True):
                out[name][:, place] = np.bincount(codes, weights, len(out[name]))
        if not (numbers := [name for name in out if name not in particles.paths]):
            return
        at_once = max(1, _TAPE_BYTES // (8 * n * self._part.space.frame_size))
        shares, found = [], {name: list[Floats]() for name in numbers}
        for begin in range(0, len(weights), at_once):
            if (share := (own := weights[begin : begin + at_once]).sum()) > 0:
                estimates = self._along(particles, np.arange(begin, begin + len(own)), places)
                shares.append(share)
                for name in numbers:
                    mean, variance = (a.reshape(-1, n) for a in self._part.summary(name, estimates))
                    found[name].append(_mixed(own / share, mean, variance))
        for name in numbers:
            means, sds = np.stack(found[name], axis=1)
            out[name][:, places] = _mixed(np.array(shares), means, sds**2)

    def _along(self, particles: _Particles, which: Ints, places: Ints) -> Estimates:
        """Run the Kalman smoother on some particles' paths, one after another."""
        space, times = self._part.space, np.tile(self.steps.times[places], len(which))
        cells = partial(self._path_cells, particles, which, places)
        course, _ = self._part.course(times, cells, period=len(places))
        tape, found = space.tape(len(times)), space.estimates(len(times))
        space.filter(course, particles.saved[0][particles.origins[0][which]], tape)
        space.smooth(course, tape, found)
        return found

    def _path_cells(
        self, particles: _Particles, which: Ints, places: Ints, member: Lagged
    ) -> np.ndarray:
        if member.variable not in particles.paths:
            line = self.steps.line(member.variable)
            return np.tile(line.take(places - member.lag, mode="clip"), len(which))
        end = self._depth - member.lag
        return particles.paths[member.variable][end - len(places) : end, which].T.ravel()


def _mixed(weights: Floats, means: Floats, variances: Floats) -> Floats:
    """Return the mean and sd of a mixture along the first axis."""
    mean = means[0] + np.einsum("p,p...", weights, means - means[0])
    return np.array([mean, np.sqrt(np.einsum("p,p...", weights, variances + (means - mean) ** 2))])
