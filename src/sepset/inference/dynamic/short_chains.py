"""A sequence's evidence when cells of one step change, for every step in linear time.

A cell bears only on its own step and the next few. So each change needs just a short chain, between
the forward message before it and the backward message after it, neither of which it touches.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.inference.continuous.likelihoods import inexact_rows
from sepset.inference.dynamic.blocks import Block, Pieces
from sepset.inference.dynamic.messages import Messages, log_sums, messages_by_block, ruled_out
from sepset.inference.dynamic.pieces import Piece, Rows
from sepset.inference.dynamic.states import copies_of, later_window, parts, write_states
from sepset.inference.dynamic.stepwise import Stepwise
from sepset.inference.dynamic.unrolled import Window
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps, ranges

_ROOM = 2**25
_BYTES_A_STEP, _BYTES_A_CELL = 160, 16

# A change's number, some steps, and ln P(their sequences) with it and without, up to a constant.
Compared = tuple[int, Ints, Floats, Floats]


class Change(NamedTuple):
    """Other cells for some variables that are not static, to try at each step `where` by itself."""

    lines: Mapping[str, np.ndarray]
    where: np.ndarray


class _Copies(NamedTuple):
    """For each change, a sequence with the steps `before` it that it looks at, and `n_own` more."""

    steps: Steps
    before: Ints
    n_own: Ints

    @property
    def changed(self) -> Ints:
        return np.asarray(self.steps.starts[:-1] + self.before)


class ShortChains:
    """Tries a change at each step, on a short copy of the steps that it reaches.

    With `filtering`, a sequence ends at the changed step.
    """

    def __init__(self, dbn: DynamicNetwork, method: Stepwise, filtering: bool) -> None:
        self._dbn, self._method, self._filtering = dbn, method, filtering
        self._pieces = Pieces(dbn, method.context)
        self._room = min(_ROOM, method.context.memory / 4)
        self._windows: dict[tuple[int, int], Window] = {}
        self._reach = dict.fromkeys(dbn, 0)
        for variable, lag in (lagged(p) for node in dbn.nodes for p in node.parents):
            self._reach[variable] = max(self._reach[variable], lag)

    def compared(self, changes: Sequence[Change]) -> Iterator[Compared]:
        dbn, steps = self._dbn, self._method.steps
        left = steps.lengths.repeat(steps.lengths) - steps.times
        a_copy = (2 * self._method.interface.depth + 1) * (_BYTES_A_STEP + _BYTES_A_CELL * len(dbn))
        for own, messages in messages_by_block(self._method, self._pieces, self._filtering):
            for number, change in enumerate(changes):
                reach = max(map(self._reach.__getitem__, change.lines), default=0)
                carries_a_number = any(self._reach[n] for n in change.lines if n in dbn._gaussians)
                chosen = own[change.where[own]]
                for which in parts(chosen, np.full(len(chosen), a_copy), self._room):
                    n_own = left[which].clip(max=1 if self._filtering else 1 + reach)
                    find = self._by_windows if carries_a_number else self._by_chains
                    changed = find(change, which, n_own, messages)
                    yield number, which, changed, messages.unchanged(which, n_own)

    def _copies(self, change: Change, which: Ints, n_own: Ints) -> _Copies:
        steps = self._method.steps
        before = steps.times[which].clip(max=self._method.interface.depth)
        found = _Copies(copies_of(steps, which - before, before + n_own), before, n_own)
        for name, line in change.lines.items():
            found.steps.line(name)[found.changed] = line[which]
        return found

    def _by_chains(self, change: Change, which: Ints, n_own: Ints, messages: Messages) -> Floats:
        copies = self._copies(change, which, n_own)
        method = self._method
        found = np.empty(len(which))
        interface = replace(
            method.interface, with_gaps=method.interface.with_gaps | {*change.lines}
        )
        by_step = Stepwise(interface, copies.steps, method.context)._bytes_by_step()
        costs, changed = np.add.reduceat(by_step, copies.steps.starts[:-1]), copies.changed
        for part in parts(np.arange(len(which)), costs, 2 * self._room):
            start, own = offsets(n_own[part]), ranges(changed[part], n_own[part])
            block = Block.of(interface, copies.steps, own, start)
            chains = block.chains(self._pieces, messages.before.at(which[part]), where_exact)
            is_inexact = np.zeros(len(own), bool)
            for arrays, logs in zip(
                (block.transitions, block.emissions), chains.given_logs, strict=False
            ):
                is_inexact |= np.logical_or.reduceat(np.isnan(logs), arrays.start[:-1])[
                    arrays.by_step
                ]
            totals = np.add.reduceat(chains.filtered(in_logs=True), start[:-1])
            if not self._filtering:
                links, ends = chains.links, start[1:] - 1
                begins, sizes = np.array([links.belief[ends], links.size[ends]], np.int64)
                last = chains.log_beliefs[ranges(begins, sizes)]
                # At a sequence's end the change may still be a member, and the message is flat.
                after = np.zeros(len(last))
                goes_on = messages.goes_on(which[part] + n_own[part] - 1)
                after[goes_on.repeat(sizes)] = messages.after.at((which + n_own - 1)[part][goes_on])
                totals += log_sums(last + after, sizes)
            found[part] = np.where(
                np.logical_or.reduceat(is_inexact, start[:-1]), np.nan, ruled_out(totals)
            )
        return found

    def _by_windows(self, change: Change, which: Ints, n_own: Ints, messages: Messages) -> Floats:
        """A number cannot pass along a chain, so each pair of states around it is a row instead."""
        method, last, found = self._method, which + n_own - 1, np.empty(len(which))
        goes_on = messages.goes_on(last) & (not self._filtering)
        n_after = np.where(goes_on, messages.after.sizes(last), 1)
        n_pairs = messages.before.sizes(which) * n_after
        a_row = (
            4
            * (2 * self._method.interface.depth + 1)
            * (_BYTES_A_STEP + _BYTES_A_CELL * len(self._dbn))
        )
        for part in parts(np.arange(len(which)), a_row * n_pairs, 4 * self._room):
            own = part.repeat(n_pairs[part])
            i, j = np.divmod(ranges(np.zeros_like(part), n_pairs[part]), n_after[own])
            copies, on = self._copies(change, which[own], n_own[own]), np.flatnonzero(goes_on[own])
            logs = messages.before.entries(which[own], i)
            logs[on] += messages.after.entries(last[own][on], j[on])
            late = np.flatnonzero(copies.before)
            write = partial(write_states, method.interface, method.steps)
            write(which[own][late] - 1, i[late], copies.steps, late, copies.before[late] - 1)
            is_conflict = write(
                last[own][on], j[on], copies.steps, on, copies.steps.lengths[on] - 1
            )
            logs[on[is_conflict]] = -np.inf
            shapes, shape_of = np.unique(copies.before + 1j * copies.n_own, return_inverse=True)
            for number, shape in enumerate(shapes):
                rows = np.flatnonzero(shape_of == number)
                logs[rows] += self._window_logs(
                    copies.steps, rows, int(shape.real), int(shape.imag)
                )
            found[part] = log_sums(logs, n_pairs[part])
        return found

    def _window_logs(self, steps: Steps, sequences: Ints, before: int, n_own: int) -> Floats:
        """Return ln P(their last steps | the steps before)."""
        if (key := (before, n_own)) not in self._windows:
            self._windows[key] = later_window(self._dbn, before, n_own, self._method.context)
        window = self._windows[key]
        return where_exact(window.piece, window.rows(steps, sequences))


def where_exact(piece: Piece, rows: Rows) -> Floats:
    """Return the log-evidence, with NaN for a row in which a Softmax lacks a parent."""
    if not (piece.continuous and (model := piece.solver.model).softmaxes):
        return piece.log_evidence(rows)
    exact = np.flatnonzero(
        ~inexact_rows(model, model.rows(piece.discrete, rows.codes, rows.numbers), ())
    )
    found = np.full(rows.codes.shape[1], np.nan)
    found[exact] = piece.log_evidence(rows.take(exact))
    return found
