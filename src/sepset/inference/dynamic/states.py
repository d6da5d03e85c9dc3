"""Copies of some steps, into which an interface's states are written to condition on them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from sepset.compiling import NONE, Ints
from sepset.compiling.arrays import offsets
from sepset.context import Context
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.pieces import Piece
from sepset.inference.dynamic.unrolled import Window
from sepset.model.dynamic.lags import Lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.network import Network
from sepset.tables.sequences.steps import Steps, ranges


def writable(steps: Steps) -> Steps:
    return replace(steps, codes=steps.codes.copy(), numbers=steps.numbers.copy())


def member_codes(
    interface: Interface, steps: Steps, which: Ints, states: Ints
) -> Iterator[tuple[Lagged, Ints, Ints]]:
    """Yield each member, the places in `which` that pass it on unobserved, and its codes there.

    `states` has a place in the belief of each of the steps `which`.
    """
    rest, times = states.copy(), steps.times[which]
    for member in reversed(interface.members):
        is_gap = steps.line(member.variable).take(which - member.lag, mode="clip") == NONE
        if len(own := np.flatnonzero(is_gap & (times >= member.lag))):
            rest[own], codes = np.divmod(rest[own], len(interface.dbn[member.variable].states))
            yield member, own, codes


def copies_of(steps: Steps, firsts: Ints, lengths: Ints) -> Steps:
    """Return so many steps from each first one, as sequences of their own."""
    places = ranges(firsts, lengths)
    codes, numbers = steps.codes.take(places, axis=1), steps.numbers.take(places, axis=1)
    return Steps(steps.schema, codes, numbers, offsets(lengths))


def write_states(
    interface: Interface,
    steps: Steps,
    which: Ints,
    states: Ints,
    copies: Steps,
    sequences: Ints,
    times: Ints,
) -> np.ndarray:
    """Write the states of the steps `which` into these sequences of `copies`, at these times.

    Return for each whether it contradicts what a static variable had there.
    """
    is_conflict = np.zeros(len(which), bool)
    for (variable, lag), own, codes in member_codes(interface, steps, which, states):
        line, cells = copies.line(variable), copies.starts[sequences[own]]
        if variable not in interface.dbn.static:
            cells = cells + times[own] - lag
        is_conflict[own] |= (line[cells] != NONE) & (line[cells] != codes)
        line[cells] = codes
    return is_conflict


def later_window(
    dbn: DynamicNetwork, n_before: int, n_own: int, context: Context, also: Collection[str] = ()
) -> Window:
    """Return a window whose first steps are only conditioned on, as are the static ones `also`."""
    window = Window(dbn, n_before + n_own, context)
    whole, cells = window.piece, window.cells
    nodes = [whole.net[name] for name, (_, step) in cells.items() if step >= n_before]
    roots = {*also, *(p for node in nodes for p in node.parents if cells[p][1] < n_before)}
    flat = [dbn._flat_root(cells[name][0]).replace(name=name) for name in sorted(roots)]
    owners = {node.name: whole.owners[node.name] for node in nodes}
    window.piece = Piece(Network([*flat, *nodes]), owners, context)
    return window


def parts(items: Ints, costs: np.ndarray, room: float) -> list[Ints]:
    """Cut the items into runs that cost about `room` each."""
    turns = (costs.cumsum() - costs) // room
    return np.split(items, 1 + np.flatnonzero(np.diff(turns))) if len(items) else []
