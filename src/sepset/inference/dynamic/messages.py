"""The forward and backward messages around each step, in logarithms, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.engine.chain.backward_messages import Backward, backward_messages
from sepset.engine.chain.chains import Chains
from sepset.inference.dynamic.blocks import Pieces
from sepset.inference.dynamic.stepwise import Stepwise
from sepset.tables.sequences.steps import ranges


class Vectors(NamedTuple):
    """A vector for each of some successive steps, from the `first` on."""

    first: int
    start: Ints
    logs: Floats

    def sizes(self, steps: Ints) -> Ints:
        return np.asarray(self.start[steps - self.first + 1] - self.start[steps - self.first])

    def at(self, steps: Ints) -> Floats:
        return self.logs[ranges(self.start[steps - self.first], self.sizes(steps))]

    def entries(self, steps: Ints, states: Ints) -> Floats:
        return np.asarray(self.logs[self.start[steps - self.first] + states])


@dataclass(frozen=True)
class Messages:
    """The belief `before` each step of a block, and the backward message `after` it.

    `after` and `removed`, as in `Backward`, also cover the first few steps of the next block.
    `whole` is ln P(a step and all later ones | the earlier ones), in the scale of its `after`.
    """

    before: Vectors
    after: Vectors
    removed: Floats
    whole: Floats
    times: Ints  # of all steps

    def goes_on(self, steps: Ints) -> np.ndarray:
        """Whether another step follows each in its sequence."""
        return np.asarray(self.times.take(steps + 1, mode="wrap") > 0)

    def unchanged(self, steps: Ints, n_own: Ints) -> Floats:
        """Return `whole`, in the scale of the message after so many steps."""
        places = steps - self.before.first
        found = self.whole[places]
        for ahead in range(1, n_own.max()):
            found[n_own > ahead] += self.removed[places[n_own > ahead] + ahead]
        return found


def messages_by_block(
    method: Stepwise, pieces: Pieces, filtering: bool
) -> Iterator[tuple[Ints, Messages]]:
    """Yield each block's steps and messages. With `filtering`, those after the steps are flat."""
    times, depth = method.steps.times, method.interface.depth
    totals, last = np.empty(len(times)), np.empty(0)
    next_sizes, next_logs, next_removed = np.empty(0, np.int64), last, last
    for block, chains in method.backwards(pieces, totals, in_logs=True):
        first = int(block.which[0])
        sizes = chains.links.size.astype(np.int64)
        beliefs = ruled_out(chains.log_beliefs)
        back = (
            Backward(np.zeros(len(beliefs)), np.zeros(len(sizes)), last)
            if filtering
            else backward_messages(chains, last)
        )
        whole = ruled_out(totals[block.which]) + log_sums(beliefs + back.logs, sizes)
        sizes, removed = np.append(sizes, next_sizes), np.append(back.removed, next_removed)
        after = Vectors(first, offsets(sizes), np.append(back.logs, next_logs))
        yield block.which, Messages(_before(chains, beliefs, first), after, removed, whole, times)
        n = min(depth, len(sizes)) if times[first] else 0
        next_sizes, next_logs, next_removed = sizes[:n], after.logs[: after.start[n]], removed[:n]
        last = back.first if n else np.empty(0)


def _before(chains: Chains, beliefs: Floats, first: int) -> Vectors:
    links, firsts = chains.links, chains.links.start[:-1]
    sizes, begins = np.roll(np.array([links.size, links.belief[:-1]], np.int64), 1, axis=1)
    sizes[firsts], begins[firsts] = np.diff(links.edge), len(beliefs) + links.edge[:-1]
    logs = np.append(beliefs, ruled_out(chains.given_logs[2]))[ranges(begins, sizes)]
    return Vectors(first, offsets(sizes), logs)


def ruled_out(logs: Floats) -> Floats:
    """Return the logarithms with -inf for the NaN that follow an impossible step."""
    return np.where(np.isnan(logs), -np.inf, logs)


def log_sums(logs: Floats, sizes: Ints) -> Floats:
    """Return ln of the sum of each of some successive vectors."""
    starts = offsets(sizes)[:-1]
    top = np.nan_to_num(np.maximum.reduceat(logs, starts), neginf=0.0)
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(top + np.log(np.add.reduceat(np.exp(logs - top.repeat(sizes)), starts)))
