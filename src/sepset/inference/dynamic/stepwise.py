"""Exact inference a step at a time, in time that is linear in the steps.

The steps are cut into blocks that fit in memory. Of a sequence that spans several, only the belief
at each cut is kept on the way forward, and the blocks are worked out again on the way back.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from math import prod

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.context import Context
from sepset.engine.chain.chains import Chains
from sepset.engine.chain.kernels import Sparse
from sepset.inference.dynamic.blocks import Block, Logs, Parts, Pieces
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.pieces import Answers, Piece, Tallies
from sepset.inference.slots import slots_of
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps

_BLOCK_BYTES, _MOST_SHARED_BYTES = 2**26, 2**29
_MOST_KEPT_BLOCKS = 4
_BYTES_A_STEP, _BYTES_A_ROW, _BYTES_A_CELL = 96, 120, 16


class Stepwise:
    """The forward-backward method, for sequences whose interface has few states at every step."""

    def __init__(self, interface: Interface, steps: Steps, context: Context) -> None:
        self.interface, self.steps, self.context = interface, steps, context
        self._kept: dict[int, Block] = {}

    def posteriors(self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool) -> Answers:
        steps, slots, pieces = self.steps, slots_of(dbn, targets), Pieces(dbn, self.context)
        asked = {name: own for name, own in slots.items() if name in steps.with_gaps}
        states, shape = self._fixed_states(asked), (sum(map(len, slots.values())), steps.n_steps)
        are_beliefs = states is not None and len(states) == len(slots) == len(asked) == 1
        # Laid out as the beliefs are, since to transpose them takes longer than to find them.
        found = Answers(np.empty(steps.n_steps), np.zeros(shape, order="F" if are_beliefs else "C"))
        centres, last = _Centres(), np.empty(0)
        for block, chains in self.backwards(pieces, found.log_evidence, skips=not asked):
            first, n = int(block.which[0]), len(block.which)
            if states is not None:
                posterior = chains.posterior(last, not filtering)
                beliefs = posterior.beliefs.reshape(n, *states.values())
                if are_beliefs and n == steps.n_steps:
                    found = found._replace(values=beliefs.T)
                else:
                    _write_marginals(beliefs, states, asked, found.values[:, first : first + n])
            else:
                by_pair, by_state = (
                    _sparse(own, pieces, asked, centres, own is block.emissions)
                    for own in (block.transitions, block.emissions)
                )
                posterior = chains.posterior(last, not filtering, len(by_pair.slots) > 0)
                chains.add_averages(posterior.beliefs, False, by_state, found.values, first)
                if len(by_pair.slots):
                    chains.add_averages(posterior.pairs, True, by_pair, found.values, first)
            last = (
                posterior.first if steps.time_of(block.which[0]) and not filtering else np.empty(0)
            )
        for name, own in slots.items():
            values = found.values[own.start : own.stop]
            if name in centres:
                np.sqrt(np.maximum(values[1] - values[0] ** 2, 0), out=values[1])
                values[0] += centres[name]
            write_observed(steps, name, values)
        spread_static(self.interface, steps, asked, found.values)
        blank_impossible(steps, found, filtering)
        return found

    def tallies(self, dbn: DynamicNetwork) -> Tallies:
        steps, pieces, found, last = self.steps, Pieces(dbn, self.context), Tallies(), np.empty(0)
        logs = np.empty(steps.n_steps)
        weights = np.ones(steps.n_sequences) if steps.weights is None else steps.weights
        for block, chains in self.backwards(pieces, logs):
            sequences = steps.sequence_of(block.which[block.start[:-1]])
            posterior = chains.posterior(last, weights=weights[sequences])
            for parts, sums in (
                (block.transitions, posterior.pairs),
                (block.emissions, posterior.singles),
            ):
                for part, entries in parts.with_entries():
                    if part.names and len(rows := np.flatnonzero(sums[entries] > 0)):
                        pieces[part].tally(part.rows.take(rows), sums[entries[rows]], found)
            last = posterior.first if steps.time_of(block.which[0]) else np.empty(0)
        found.add_sequences(np.add.reduceat(logs, steps.starts[:-1]), steps.weights)
        return found

    def backwards(
        self,
        pieces: Pieces,
        log_evidence: Floats,
        skips: bool = False,
        logs: Logs = Piece.log_evidence,
        **how: bool,
    ) -> Iterator[tuple[Block, Chains]]:
        """Fill in the log-evidence, and yield each block after its forward pass.

        Blocks that share a sequence come last to first. With `skips`, none is yielded.
        """
        waiting: list[tuple[int, Floats | None]] = []
        edge: Floats | None = None

        def filtered(place: int, edge: Floats | None) -> tuple[Block, Chains]:
            block = self._block(place)
            chains = block.chains(pieces, edge, logs)
            log_evidence[self._ends[place] : self._ends[place + 1]] = chains.filtered(**how)
            return block, chains

        with self.context.reporting("Following") as report:
            for place, end in enumerate(self._ends[1:]):
                found = filtered(place, edge)
                if end < self.steps.n_steps and self.steps.time_of(end):
                    waiting.append((place, edge))
                    edge = found[1].last_belief()
                    del found
                else:
                    yield from () if skips else [found]
                    del found
                    yield from () if skips else (filtered(*each) for each in reversed(waiting))
                    waiting, edge = [], None
                report(int(end), self.steps.n_steps)

    def _fixed_states(self, asked: Collection[str] = ()) -> dict[str, int] | None:
        """Return the interface's sizes, if it is the same at every step and has these variables."""
        members = self.interface.members
        sizes = dict(zip((m.variable for m in members), self.interface.sizes(members), strict=True))
        is_fixed = len(sizes) == len(members) and self.steps.hidden.issuperset(sizes)
        return sizes if is_fixed and sizes.keys() >= set(asked) else None

    def _block(self, place: int) -> Block:
        """EM asks for the same again and again, so a few are kept."""
        if place in self._kept:
            return self._kept[place]
        (begin, end), starts = self._ends[place : place + 2], self.steps.starts
        start = np.concatenate([[begin], starts[(begin < starts) & (starts < end)], [end]]) - begin
        block = Block.of(self.interface, self.steps, np.arange(begin, end), start)
        if len(self._ends) <= 1 + _MOST_KEPT_BLOCKS and self.steps.n_steps <= 2**18:
            self._kept[place] = block
        return block

    @cached_property
    def _ends(self) -> Ints:
        """Where the blocks end: with a sequence, unless that is longer than a block."""
        steps, room = self.steps, min(_BLOCK_BYTES, self.context.memory / 2)
        cost = self._bytes_by_step()
        if cost.sum() <= room:
            return np.array([0, steps.n_steps])
        used, ends = np.append(0, cost.cumsum()), [0]
        while ends[-1] < steps.n_steps:
            end = max(int(np.searchsorted(used, used[ends[-1]] + room, "right")) - 1, ends[-1] + 1)
            whole = int(steps.starts[steps.sequence_of(end)])
            ends.append(whole if whole > ends[-1] else end)
        return np.array(ends)

    def _bytes_by_step(self) -> Floats:
        """An upper bound. Steps share their rows, where few kinds of step are possible."""
        interface, steps, dbn = self.interface, self.steps, self.interface.dbn
        fixed = self._fixed_states()
        states = (
            interface.n_states(steps) if fixed is None else np.full(1, prod(fixed.values()), float)
        )
        found, split = _BYTES_A_STEP + 8 * states, interface.split(interface.depth)
        each = _BYTES_A_ROW + _BYTES_A_CELL * (len(dbn) + len(interface.members))
        passed = {member.name for member in interface.members}
        for names, is_matrix in zip(split, (True, False), strict=True):
            seen = {lagged(v) for name in names for v in (name, *dbn[name].parents)}.union(
                interface.members, interface.received(interface.depth)
            )
            kinds = np.prod(
                [
                    (len(dbn[v]._states) or np.inf) + (v in steps.with_gaps)
                    for v, _ in seen
                    if v not in steps.hidden
                ],
                dtype=float,
            )
            is_shared = kinds * states.max() ** (1 + is_matrix) * each <= _MOST_SHARED_BYTES
            has_own_pairs = is_matrix and not passed.issuperset(steps.with_gaps.intersection(names))
            if not is_shared or has_own_pairs:
                found += (
                    (8 if is_shared else each) * states * (np.roll(states, 1) if is_matrix else 1)
                )
        return np.broadcast_to(found, steps.n_steps)


def _write_marginals(
    beliefs: Floats, sizes: dict[str, int], slots: dict[str, range], out: Floats
) -> None:
    """From steps × the interface's variables, to slots × steps."""
    states = dict(zip(sizes, np.indices([*sizes.values()]).reshape(len(sizes), -1), strict=True))
    flat = beliefs.reshape(len(beliefs), -1)
    for name, own in slots.items():
        has_state = np.equal.outer(range(len(own)), states[name]).astype(float)
        out[own.start : own.stop] = flat.T if len(sizes) == 1 else has_state @ flat.T


class _Centres(dict[str, float]):
    """For each number, a value near it, about which its moments keep their digits."""


def _sparse(
    parts: Parts, pieces: Pieces, slots: dict[str, range], centres: _Centres, has_interface: bool
) -> Sparse:
    """Return what each entry says of the targets: a state, probabilities, or two moments."""
    found: list[tuple[Ints, Ints, Floats]] = [
        (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    ]
    for part, entries in parts.with_entries():
        passed = {member.name for member in part.passed_on}
        for name in passed.intersection(slots) if has_interface else ():
            found.append(
                (
                    entries,
                    slots[name].start + part.codes_of(Lagged(name)).astype(np.int64),
                    np.ones(len(entries)),
                )
            )
        if not (inner := [name for name in part.names if name in slots and name not in passed]):
            continue
        values, line = np.nan_to_num(pieces[part].posteriors(part.rows, inner).values), 0
        for name in inner:
            own, line = values[line : line + len(slots[name])], line + len(slots[name])
            if name in pieces.dbn._gaussians:
                own[0] -= centres.setdefault(name, float(np.median(own[0])))
                own[1] = own[0] ** 2 + own[1] ** 2
            elif not (is_gap := part.codes_of(Lagged(name)) == NONE).all():
                own = own * is_gap  # what is observed is written afterwards
            states, rows = np.nonzero(own)
            found.append((entries[rows], slots[name].start + states, own[states, rows]))
    entries, places, values = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(entries, kind="stable")
    return Sparse(
        offsets(np.bincount(entries, minlength=parts.firsts[-1])), places[order], values[order]
    )


def write_observed(steps: Steps, name: str, values: Floats) -> None:
    """Write a variable's own cells into its slots × steps, exactly."""
    if name in steps.hidden:
        return
    line, is_seen = steps.line(name), ~steps.gaps(name)
    if name in steps.schema.continuous:
        np.copyto(values[0], line, where=is_seen)
        np.copyto(values[1], 0.0, where=is_seen)
    else:
        for state, own in enumerate(values):
            np.copyto(own, line == state, where=is_seen)


def spread_static(
    interface: Interface, steps: Steps, slots: dict[str, range], values: Floats
) -> None:
    """Copy to every step the posterior of each static variable that only the first step has."""
    for name, own in slots.items():
        if name in interface.dbn.static and Lagged(name) not in interface.members:
            first = values[own.start : own.stop, steps.starts[:-1]]
            values[own.start : own.stop] = first.repeat(steps.lengths, axis=1)


def blank_impossible(steps: Steps, found: Answers, filtering: bool) -> None:
    """Write NaN for an impossible sequence's posteriors: all or, when filtering, from then on.

    Its log-evidence is -inf at the step that shows it, and NaN after.
    """
    if np.isfinite(found.log_evidence.sum()):
        return
    is_lost = ~(found.log_evidence > -np.inf)
    before = np.append(0, is_lost.cumsum())
    found.log_evidence[before[:-1] > before[steps.starts[:-1]].repeat(steps.lengths)] = np.nan
    counts = before[1:] if filtering else before[steps.starts[1:]].repeat(steps.lengths)
    found.values[:, counts > before[steps.starts[:-1]].repeat(steps.lengths)] = np.nan
