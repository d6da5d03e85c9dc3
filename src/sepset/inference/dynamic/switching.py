"""Unobserved numbers with unobserved discrete parents, whose exact answer is a growing mixture."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from math import log

import numpy as np
from numpy.typing import NDArray

from sepset.context import Context
from sepset.errors import TooLarge, listing
from sepset.inference.continuous.groups import MixtureTooLarge
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.linear import linked_groups
from sepset.inference.dynamic.pieces import Answers, Tallies
from sepset.inference.dynamic.unrolled import Unrolled
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps

# As so many multiplications: a number in one Gaussian of a mixture, and a node in one more pass.
_WORK_A_NUMBER, _WORK_A_NODE = 1000, 200_000


def open_switches(
    dbn: DynamicNetwork, names: Collection[str], steps: Steps
) -> dict[str, NDArray[np.bool_]]:
    """Return the discrete parents of some numbers, each with the steps that need it and lack it."""
    found: dict[str, NDArray[np.bool_]] = {}
    for name in names:
        nodes = dbn._nodes[name]
        ends = [*nodes, 1 if name in dbn.static else steps.n_steps][1:]
        for (depth, node), end in zip(nodes.items(), ends, strict=True):
            for variable, lag in map(lagged, node._family.discrete):
                if variable in steps.with_gaps:
                    is_used = (depth <= steps.times) & (steps.times < end)
                    if (lacks := np.roll(steps.gaps(variable), lag) & is_used).any():
                        found[variable] = found.get(variable, lacks) | lacks
    return found


class Switched(Unrolled):
    """The exact method for a switching linear model, which unrolls it.

    Where that would take too long it refuses at once, and names the way forward.
    """

    def __init__(self, interface: Interface, steps: Steps, context: Context) -> None:
        super().__init__(steps, context)
        self.switches, self._numbers, self._log_work = set[str](), set[str](), 0.0
        for names in linked_groups(interface):
            if switches := open_switches(interface.dbn, names, steps):
                self.switches.update(switches)
                self._numbers.update(v for v, _ in interface.members if v in names)
                self._log_work = max(self._log_work, self._mixture(interface, names, switches))

    def posteriors(self, dbn: DynamicNetwork, targets: Sequence[str], filtering: bool) -> Answers:
        with self.affordable(_WORK_A_NODE * len(dbn) * float(self.steps.lengths.max()) ** 2):
            return super().posteriors(dbn, targets, filtering)

    def tallies(self, dbn: DynamicNetwork) -> Tallies:
        with self.affordable():
            return super().tallies(dbn)

    @contextmanager
    def affordable(self, work: float = 0) -> Iterator[None]:
        """Refuse the mixtures, or so much other work, if they pass the limits."""
        if not self.switches:
            yield
            return
        error = TooLarge(
            f"{listing(sorted(self.switches))}, where not observed, switch"
            f"{'es' if len(self.switches) == 1 else ''} the unobserved continuous state "
            f"{listing(sorted(self._numbers))}. Inference a step at a time is then not exact, and "
            f"max_work or max_memory does not allow unrolling {self.steps.lengths.max():,} steps. "
            "For an approximate answer, ask posteriors with method='particle-filter'. Otherwise "
            "observe more, use shorter sequences, or raise those limits."
        )
        if work > self.context.work or self._log_work > log(self.context.work):
            raise error
        try:
            yield
        except MixtureTooLarge:
            raise error from None

    def _mixture(
        self, interface: Interface, names: list[str], switches: dict[str, NDArray[np.bool_]]
    ) -> float:
        """Return ln of the work for the worst run of steps that unobserved numbers link."""
        dbn, steps, is_linked = interface.dbn, self.steps, np.zeros(self.steps.n_steps, bool)
        for variable, lag in interface.members:
            if variable in names:
                is_linked |= np.roll(steps.gaps(variable), lag + 1) & (steps.times > lag)
        firsts = np.flatnonzero(~is_linked)
        logs = np.log(_WORK_A_NUMBER * len(names) * np.diff(firsts, append=steps.n_steps))
        for variable, lacks in switches.items():
            count = np.add.reduceat(lacks, firsts, dtype=np.int64)
            logs += log(len(dbn[variable].states)) * (
                count > 0 if variable in dbn.static else count
            )
        return float(logs.max())
