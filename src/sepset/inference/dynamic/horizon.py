"""The posteriors at blank steps after each sequence's end.

As a rule they are just more steps. But blank steps may need unrolling where the known ones do not,
as when a hidden regime switches an observed number's course. Then they are unrolled alone, once
for each state that the last known step may pass on.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.context import Context
from sepset.inference.dynamic.blocks import Pieces
from sepset.inference.dynamic.routes import Routes
from sepset.inference.dynamic.states import copies_of, later_window, parts, write_states
from sepset.inference.dynamic.stepwise import Stepwise
from sepset.inference.dynamic.switching import Switched
from sepset.inference.dynamic.unrolled import Unrolled
from sepset.inference.slots import slots_of
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps, ranges

_CELLS_AT_ONCE = 2**21


class Horizon:
    """So many steps after each of the `known` sequences."""

    def __init__(
        self,
        dbn: DynamicNetwork,
        known: Steps,
        n_ahead: int,
        targets: Sequence[str],
        context: Context,
    ) -> None:
        self._dbn, self._known, self._n_ahead = dbn, known, n_ahead
        self._targets, self._context, self._slots = targets, context, slots_of(dbn, targets)
        self._static = [name for name in targets if name in dbn.static]
        starts = offsets(known.lengths + n_ahead)
        self._longer = known.spread(ranges(starts[:-1], known.lengths), starts, dbn.static)

    def posteriors(self) -> tuple[Floats, Floats]:
        """Return the known steps' log-evidence, and slots × sequences × steps ahead."""
        dbn, known, longer = self._dbn, self._known, self._longer
        n_slots, routes = sum(map(len, self._slots.values())), Routes(dbn, longer, self._context)
        logs = np.empty(known.n_steps)
        values = np.empty((n_slots, known.n_sequences, self._n_ahead))
        is_left = np.ones(known.n_sequences, bool)
        for method, sequences in self._known_stepwise(routes):
            own = np.empty(method.steps.n_steps)
            for chosen, sizes, beliefs in _last_beliefs(
                dbn, method, own, self._n_ahead * (n_slots + len(dbn))
            ):
                values[:, sequences[chosen]] = self._mixed(
                    method, chosen, sequences[chosen], sizes, beliefs
                )
            logs[known.steps_of(sequences)], is_left[sequences] = own, False
        if len(rest := np.flatnonzero(is_left)):
            routes = routes if is_left.all() else Routes(dbn, longer.only(rest), self._context)
            found, starts = routes.posteriors(dbn, self._targets), routes.steps.starts
            logs[known.steps_of(rest)] = found.log_evidence[
                ranges(starts[:-1], known.lengths[rest])
            ]
            values[:, rest] = found.values[:, starts[1:, None] + np.arange(-self._n_ahead, 0)]
        return logs, values

    def _known_stepwise(self, routes: Routes) -> Iterator[tuple[Stepwise, Ints]]:
        """Yield the method for known steps, where only the blank ones call for unrolling."""
        every = np.arange(self._known.n_sequences)
        for method, sequences in routes.routes:
            if type(method) in (Unrolled, Switched):
                own = every if sequences is None else sequences
                shorter = Routes(self._dbn, self._known.only(own), self._context, self._static)
                for other, part in shorter.routes:
                    if isinstance(other, Stepwise):
                        yield other, own if part is None else own[part]

    def _mixed(
        self, method: Stepwise, chosen: Ints, sequences: Ints, sizes: Ints, beliefs: Floats
    ) -> Floats:
        """These `sequences` are the method's `chosen`, with a belief of each of these `sizes`."""
        own, firsts = np.arange(len(chosen)).repeat(sizes), offsets(sizes)[:-1]
        lengths = method.steps.lengths[chosen][own]
        before = lengths.clip(max=method.interface.depth)
        first_blank = self._longer.starts[sequences][own] + lengths
        copies = copies_of(self._longer, first_blank - before, before + self._n_ahead)
        last, states = method.steps.starts[chosen + 1][own] - 1, np.arange(len(own)) - firsts[own]
        write_states(
            method.interface, method.steps, last, states, copies, np.arange(len(own)), before - 1
        )
        found = np.empty((sum(map(len, self._slots.values())), len(own), self._n_ahead))
        for n_before in np.unique(before).tolist():
            rows = np.flatnonzero(before == n_before)
            window = later_window(self._dbn, n_before, self._n_ahead, self._context, self._static)
            names = [window.names(self._targets, n_before + k) for k in range(self._n_ahead)]
            asked = list(dict.fromkeys(name for each in names for name in each))
            values = window.piece.posteriors(window.rows(copies, rows), asked).values
            slots = slots_of(window.piece.net, asked)
            for ahead, each in enumerate(names):
                found[:, rows, ahead] = values[[slot for name in each for slot in slots[name]]]
        weights = np.exp(beliefs)[:, None]
        mixed = np.add.reduceat(found * weights, firsts, axis=1)
        for mean, sd in (
            self._slots[name] for name in self._targets if name in self._dbn._gaussians
        ):
            mixed[mean] = found[mean, firsts] + np.add.reduceat(
                (found[mean] - found[mean, firsts][own]) * weights, firsts
            )
            spread = found[sd] ** 2 + (found[mean] - mixed[mean, own]) ** 2
            mixed[sd] = np.sqrt(np.add.reduceat(spread * weights, firsts))
        return mixed


def _last_beliefs(
    dbn: DynamicNetwork, method: Stepwise, log_evidence: Floats, cells_a_state: int
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Fill in the log-evidence. Yield some sequences, and their last beliefs' sizes and logs."""
    ends = method.steps.starts[1:] - 1
    for block, chains in method.backwards(Pieces(dbn, method.context), log_evidence, in_logs=True):
        chosen = np.arange(*np.searchsorted(ends, [block.which[0], block.which[-1] + 1]))
        last, links = ends[chosen] - block.which[0], chains.links
        sizes = links.size[last].astype(np.int64)
        for own in parts(np.arange(len(chosen)), sizes * cells_a_state, _CELLS_AT_ONCE):
            yield (
                chosen[own],
                sizes[own],
                chains.log_beliefs[ranges(links.belief[last[own]], sizes[own])],
            )
