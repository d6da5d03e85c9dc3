"""Choosing an exact method for each sequence, and joining their answers."""

from collections.abc import Collection, Sequence
from math import log, pi, sqrt
from typing import NamedTuple, Protocol

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.context import Context
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.interface_algorithm import for_large
from sepset.inference.dynamic.kalman import Kalman
from sepset.inference.dynamic.linear import linked_numbers
from sepset.inference.dynamic.pieces import Answers, Tallies
from sepset.inference.dynamic.stepwise import Stepwise, blank_impossible
from sepset.inference.dynamic.switching import Switched, open_switches
from sepset.inference.slots import slots_of
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import FLAT_SD, DynamicNetwork
from sepset.tables.sequences.steps import Steps

_MOST_ENTRIES = 2**20  # of one step's matrix
_ENTRIES_WORTH_UNROLLING = 2**8  # for each step squared, in a sequence whose steps differ


class Method(Protocol):
    """Exact inference for some `steps`, under any numbers in the network that it was chosen for."""

    steps: Steps

    def posteriors(
        self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool
    ) -> Answers: ...

    def tallies(self, dbn: DynamicNetwork) -> Tallies: ...


class Route(NamedTuple):
    """A method, and the table's sequences that it has: all, if None."""

    method: Method
    sequences: Ints | None


class Routes:
    """A table's sequences, each with its method. `carried` is as in an `Interface`."""

    def __init__(
        self, dbn: DynamicNetwork, steps: Steps, context: Context, carried: Collection[str] = ()
    ) -> None:
        self.steps, self.routes = steps, list[Route]()
        if not steps.n_steps:
            return
        interface = Interface(dbn, steps.with_gaps, carried)
        is_large, is_linear = _is_large(interface, steps), _is_linear(interface, steps)
        ways = (~is_large & ~is_linear, is_linear, is_large & ~is_linear)
        for is_chosen in (way for way in ways if way.any()):
            sequences = None if is_chosen.all() else np.flatnonzero(is_chosen)
            own = steps if sequences is None else steps.only(sequences)
            interface = Interface(dbn, own.with_gaps, carried)
            method: Method
            if is_chosen is is_linear:
                method = Factored(interface, own, context)
            elif is_chosen is ways[0]:
                method = Stepwise(interface, own, context)
            elif linked_numbers(interface):
                method = Switched(interface, own, context)
            else:
                method = for_large(interface, own, context)
            self.routes.append(Route(method, sequences))

    def posteriors(
        self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool = False
    ) -> Answers:
        if len(self.routes) == 1:
            return self.routes[0].method.posteriors(dbn, targets, filtering)
        n_steps, n_slots = self.steps.n_steps, sum(map(len, slots_of(dbn, targets).values()))
        found = Answers(np.empty(n_steps), np.empty((n_slots, n_steps)))
        for method, sequences in self.routes:
            places = self.steps.steps_of(np.asarray(sequences))
            found.log_evidence[places], found.values[:, places] = method.posteriors(
                dbn, targets, filtering
            )
        return found

    def tallies(self, dbn: DynamicNetwork) -> Tallies:
        found = Tallies()
        for method, sequences in self.routes:
            own = method.tallies(dbn)
            found.log_likelihood += own.log_likelihood
            if own.impossible is not None:
                found.impossible = (
                    own.impossible if sequences is None else int(sequences[own.impossible])
                )
            for key, tables in own.counts.items():
                found.add_counts(key, tables)
            for key, moments in own.moments.items():
                found.add_moments(key, moments)
        return found


class Factored:
    """Sequences whose unobserved numbers the `kalman` filter takes, apart from all the `others`.

    The two parts share only what is observed, so they are independent given that.
    """

    def __init__(self, interface: Interface, steps: Steps, context: Context) -> None:
        dbn, names = interface.dbn, linked_numbers(interface)
        self.steps, self.kalman = steps, Kalman(names, steps, context)
        rest = [node for node in dbn.nodes if node.name not in names]
        self._shared = sorted({lagged(p).variable for n in rest for p in n.parents} & {*names})
        self.others: Routes | None = None
        if rest:
            carried = [name for name in interface.also_carried if name not in names]
            self.others = Routes(self.rest_of(dbn), steps, context.for_steps(), carried)

    def rest_of(self, dbn: DynamicNetwork) -> DynamicNetwork:
        """Return the network of the `others`, with flat roots for the filter's numbers in it."""
        rest = [node for node in dbn.nodes if node.name not in self.kalman.names]
        nodes = [*map(dbn._flat_root, self._shared), *rest]
        return DynamicNetwork(nodes, {node.name for node in nodes}.intersection(dbn.static))

    def posteriors(self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool) -> Answers:
        own = [name for name in targets if name in self.kalman.names]
        found = self.kalman.posteriors(dbn, own, filtering)
        rest = [v for v in targets if v not in own]
        if self.others is None:
            return found
        theirs = self.others.posteriors(self.rest_of(dbn), rest, filtering)
        logs, values = found.log_evidence + theirs.log_evidence, found.values
        logs -= self._flat_logs(dbn)
        if rest:
            slots = slots_of(dbn, targets)
            values = np.empty((len(values) + len(theirs.values), len(logs)))
            for names, part in ((own, found), (rest, theirs)):
                values[[slot for name in names for slot in slots[name]]] = part.values
        blank_impossible(self.steps, found := Answers(logs, values), filtering)
        return found

    def tallies(self, dbn: DynamicNetwork) -> Tallies:
        own, steps = self.kalman.tallies(dbn), self.steps
        if self.others is None or own.impossible is not None:
            return own
        found = self.others.tallies(self.rest_of(dbn))
        found.moments = {k: m for k, m in found.moments.items() if k[0] not in self._shared}
        found.moments |= own.moments
        found.log_likelihood += own.log_likelihood
        found.add_sequences(
            -np.add.reduceat(self._flat_logs(dbn), steps.starts[:-1]), steps.weights
        )
        return found

    def _flat_logs(self, dbn: DynamicNetwork) -> Floats:
        """By step: what the flat roots add to the others' log-evidence."""
        steps, found = self.steps, np.zeros(self.steps.n_steps)
        for name in self._shared:
            own = steps.starts[:-1] if name in dbn.static else slice(None)
            found[own] -= log(FLAT_SD * sqrt(2 * pi))
            if transform := dbn._gaussians[name].transform:
                found[own] += transform._log_slope(steps.line(name)[own])
        return found


def _is_linear(interface: Interface, steps: Steps) -> np.ndarray:
    """By sequence: whether the Kalman filter takes it. None does, unless one of them needs it."""
    dbn, names = interface.dbn, linked_numbers(interface)
    if not names:
        return np.zeros(steps.n_sequences, bool)
    is_switched, needs_it = np.zeros((2, steps.n_steps), bool)
    for lacks in open_switches(dbn, names, steps).values():
        is_switched |= lacks
    for softmax in (node for node in dbn.nodes if node._states):
        for variable in {lagged(p).variable for p in softmax._family.continuous} & {*names}:
            is_switched |= steps.gaps(variable)
    for variable in {v for v, _ in interface.members}.intersection(names):
        needs_it |= steps.gaps(variable)
    found: np.ndarray = ~np.logical_or.reduceat(is_switched, steps.starts[:-1])
    found &= (found & np.logical_or.reduceat(needs_it, steps.starts[:-1])).any()
    return found


def _is_large(interface: Interface, steps: Steps) -> np.ndarray:
    """By sequence: whether its matrices are too large, or cost more than unrolling it would."""
    sizes = [size or np.inf for size in interface.sizes(interface.members)]
    if np.prod(sizes, dtype=float) ** 2 <= _ENTRIES_WORTH_UNROLLING:
        return np.zeros(steps.n_sequences, bool)
    states = interface.n_states(steps)
    with np.errstate(over="ignore"):
        entries = states * np.where(steps.times > 0, np.roll(states, 1), 1)
    is_large: np.ndarray = np.maximum.reduceat(entries, steps.starts[:-1]) > _MOST_ENTRIES
    if any(member.variable not in steps.hidden for member in interface.members):
        is_large |= (
            np.add.reduceat(entries, steps.starts[:-1])
            > _ENTRIES_WORTH_UNROLLING * steps.lengths**2.0
        )
    return is_large
