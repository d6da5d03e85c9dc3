"""Where each step of some chains has its matrix, its vector and its belief."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, SMALL_TABLE_CELLS, Codes, Ints, from_python, in_place

_TERMS_A_STEP = 24  # what a step costs beyond its multiplications
_TERMS_A_JOB, _MOST_JOBS = 2 * 10**6, 4


class Arrays(NamedTuple):
    """Some matrices or vectors, one after another from each `start`, and which each step has."""

    start: Ints
    by_step: Codes


class Links(NamedTuple):
    """The offsets of each chain and step in the kernels' arrays, as `kernels.py` describes them."""

    start: Ints
    edge: Ints
    size: Codes
    transition: Codes
    emission: Codes
    belief: Codes


@dataclass(frozen=True)
class Shape:
    """Chains that begin at each `start`. `mirror` has each matrix entry's place if transposed."""

    start: Ints
    transitions: Arrays
    mirror: Ints
    emissions: Arrays

    @cached_property
    def links(self) -> Links:
        return self._measured[0]

    @property
    def n_terms(self) -> int:
        return self._measured[1] + _TERMS_A_STEP * len(self.links.size)

    @cached_property
    def most_states(self) -> int:
        return int(max(np.diff(self.emissions.start).max(), np.diff(self.links.edge).max()))

    @cached_property
    def pair_starts(self) -> Codes:
        """Where each step's pairs of states lie, if each step has its own."""
        if self._measured[1] >= 2**31:
            raise ValueError("The chains have too many pairs of states.")
        entries = np.diff(self.transitions.start).take(self.transitions.by_step)
        return np.append(0, entries.cumsum()).astype(np.int32)

    @cached_property
    def jobs(self) -> list[Ints]:
        """Runs of chains with about as many steps each, whatever the number of threads."""
        n_jobs = min(_MOST_JOBS, 2 * (self.n_terms // _TERMS_A_JOB) or 1)
        cuts = np.searchsorted(self.start[:-1], np.linspace(0, self.start[-1], n_jobs + 1)[1:-1])
        return [each for each in np.split(np.arange(len(self.start) - 1), cuts) if len(each)]

    @cached_property
    def _measured(self) -> tuple[Links, int]:
        n, arrays = int(self.start[-1]), (self.transitions, self.emissions)
        size, transition, emission, belief = np.zeros((4, n + 1), np.int32)
        links = Links(
            self.start, np.zeros_like(self.start), size[:n], transition[:n], emission[:n], belief
        )
        fits = all(len(each.by_step) == n and each.start[-1] < 2**31 for each in arrays)
        fits = fits and self.start[0] == 0 and np.diff(self.start).min() > 0
        n_pairs = _link.for_job(8 * n <= SMALL_TABLE_CELLS)(*arrays, links) if fits else NONE
        if n_pairs == NONE or len(self.mirror) != self.transitions.start[-1]:
            raise ValueError("The matrices do not fit one another.")
        return links, int(n_pairs)


@from_python
@in_place
def _link(matrices: Arrays, vectors: Arrays, links: Links) -> int:
    """Fill in the links. Return the entries of all the steps' matrices, or NONE for a misfit."""
    return _link_steps(matrices, vectors, links)  # in which no index is tested for its sign


@in_place
def _link_steps(matrices: Arrays, vectors: Arrays, links: Links) -> int:
    n_pairs = n_states = 0
    for c in range(len(links.start) - 1):
        before = 0
        for t in range(links.start[c], links.start[c + 1]):
            m, v = matrices.by_step[t], vectors.by_step[t]
            if not (0 <= m < len(matrices.start) - 1 and 0 <= v < len(vectors.start) - 1):
                return NONE
            n, entries = (
                vectors.start[v + 1] - vectors.start[v],
                matrices.start[m + 1] - matrices.start[m],
            )
            if before == 0 and n > 0:
                before = entries // n
                links.edge[c + 1] = links.edge[c] + before
            n_pairs, n_states = n_pairs + entries, n_states + n
            if entries != before * n or entries < 1 or n_states >= 2**31:
                return NONE
            links.size[t], links.belief[t + 1], before = n, n_states, n
            links.transition[t], links.emission[t] = matrices.start[m], vectors.start[v]
    return n_pairs
