"""Running the recursions for some chains: on threads, and in logarithms where that is needed."""

from collections.abc import Callable
from functools import cached_property
from math import log
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, check_range
from sepset.compiling.arrays import LANES, aligned
from sepset.engine.chain import few_states, kernels, log_kernels
from sepset.engine.chain.kernels import FLOOR, SPARE_BELIEFS, Messages, Numbers, Sparse, Sums
from sepset.engine.chain.links import Arrays, Shape
from sepset.threads import run_jobs

_SMALL_TERMS = 10**6  # for the interpreter
_MOST_COPIED_SUMS = 2**18
_NO_SCALE_NEEDED = 10.0  # for an array whose largest logarithm is from minus this to 0
_NOTHING = np.empty(0)


class Posterior(NamedTuple):
    """Each step's `beliefs`, the `first` chain's edge, and what else was asked for."""

    beliefs: Floats
    first: Floats
    pairs: Floats
    singles: Floats


class Chains:
    """Chains of steps, each of which multiplies a belief by a matrix and then by a vector.

    All three come as logarithms; `edges` has the belief before each chain, one after another. Call
    `filtered`, and then one of the methods after it.
    """

    def __init__(
        self, shape: Shape, transitions: Floats, emissions: Floats, edges: Floats, n_threads: int
    ) -> None:
        self.shape, self.links, self._n_threads = shape, shape.links, n_threads
        self._transitions, self._emissions, self._edges = transitions, emissions, edges
        self._kernels = few_states if shape.most_states <= few_states.MOST_STATES else kernels
        wanted = shape.transitions.start[-1], shape.emissions.start[-1], self.links.edge[-1]
        if (len(transitions), len(emissions), len(edges)) != wanted:
            raise ValueError("The numbers do not fit the chains.")

    def filtered(self, in_logs: bool = False, maxima: bool = False) -> Floats:
        """Run forward, and return ln of each step's probability given the earlier ones.

        That is -inf where a chain becomes impossible, and NaN after.
        """
        links, edges = self.links, self._edges.copy()
        needs_logs = np.full(len(links.start) - 1, int(in_logs or maxima))
        logs = np.empty(len(links.size))
        self._messages = Messages(
            edges, aligned(links.belief[-1], np.empty), logs, needs_logs, _NOTHING
        )
        if not needs_logs.all():
            edges[:] = _floored(edges)
            self._last_prediction = self._run(self._kernels.forward, False)
            with np.errstate(all="ignore"):
                logs = np.log(logs)
            for arrays, scales in zip(
                (self.shape.transitions, self.shape.emissions), self._scales, strict=True
            ):
                if scales.any():
                    logs += scales.take(arrays.by_step)
        if needs_logs.any():
            np.copyto(edges, self._edges, where=needs_logs.repeat(np.diff(links.edge)) == 1)
            self._run(log_kernels.forward_logs, True, lambda job: (maxima,))
            np.copyto(
                logs, self._messages.totals, where=needs_logs.repeat(np.diff(links.start)) == 1
            )
        return logs

    @property
    def given_logs(self) -> tuple[Floats, Floats, Floats]:
        """The transitions, the emissions and the edges, as they came."""
        return self._transitions, self._emissions, self._edges

    @property
    def log_beliefs(self) -> Floats:
        """The filtered beliefs, where they were found in logarithms."""
        return self._messages.beliefs

    def last_belief(self) -> Floats:
        """Return ln of the last step's filtered belief, exact however small."""
        links, n = self.links, self.links.size[-1]
        if self._messages.needs_logs[-1]:
            return self._messages.beliefs[-n:].copy()
        with np.errstate(divide="ignore"):
            logs = np.log(self._last_prediction[:n]) + self._emissions[links.emission[-1] :][:n]
        return np.asarray(logs - np.logaddexp.reduce(logs))

    def posterior(
        self,
        last: Floats = _NOTHING,
        smooths: bool = True,
        pairs_by_step: bool = False,
        weights: Floats | None = None,
    ) -> Posterior:
        """Run backward. `last` is the last step's posterior, if more steps follow it.

        With `weights` by chain, the posteriors over each matrix and each vector are summed.
        """
        links, found, jobs = self.links, self._messages, self.shape.jobs
        if weights is None:
            at = self.shape.pair_starts if pairs_by_step else links.transition
            pairs = np.zeros(at[-1] if pairs_by_step else 0)
            sums = [Sums(np.ones(len(found.needs_logs)), at, pairs, _NOTHING)] * len(jobs)
        else:
            sizes = (len(self._transitions), len(self._emissions))
            own = np.ascontiguousarray(weights, float)
            jobs = jobs if sum(sizes) <= _MOST_COPIED_SUMS else [np.concatenate(jobs)]
            sums = [Sums(own, links.transition, *map(aligned, sizes)) for _ in jobs]
        if len(sums[0].weight) != len(found.needs_logs) or len(last) not in (0, links.size[-1]):
            raise ValueError("The numbers do not fit the chains.")
        self._run(
            self._kernels.backward,
            False,
            lambda job: (last, sums[job], smooths, weights is None),
            jobs,
        )
        for each in sums if weights is not None and not found.needs_logs.all() else ():
            each.pairs[:] *= self._plain.transitions
        self._run(log_kernels.backward_logs, True, lambda job: (last, sums[job], smooths), jobs)
        for each in sums[1:] if weights is not None else ():  # in order, so threads change no bit
            sums[0].pairs[:] += each.pairs
            sums[0].singles[:] += each.singles
        return Posterior(
            found.beliefs, found.edges[: links.edge[1]], sums[0].pairs, sums[0].singles
        )

    def path(self, last: int = NONE, chances: Floats = _NOTHING) -> Ints:
        """After a run in logarithms: the state before the first chain, then each step's."""
        path = np.zeros(len(self.links.size) + 1, np.int64)
        check_range("A state", [last], NONE, int(self.links.size[-1]))
        if len(chances) not in (0, len(path)) or not self._messages.needs_logs.all():
            raise ValueError("A path needs logarithms, and a chance for each of its states.")
        self._run(log_kernels.trace_back, True, lambda job: (last, chances, path))
        return path

    def add_averages(
        self, weights: Floats, of_pairs: bool, sparse: Sparse, out: Floats, first: int
    ) -> None:
        """Add to slots × steps of `out`, from its column `first`, by beliefs or by pairs."""
        links, n = self.links, len(self.links.size)
        at, entry = (
            (self.shape.pair_starts, links.transition)
            if of_pairs
            else (links.belief, links.emission)
        )
        check_range("A slot", sparse.slots, 0, len(out))
        n_entries = len(self._transitions if of_pairs else self._emissions)
        fits = (len(sparse.start), len(weights)) == (n_entries + 1, at[-1])
        if not (fits and first + n <= out.shape[1] and out.flags.c_contiguous):
            raise ValueError("The averages do not fit the chains.")
        run = kernels.average.for_job(4 * len(weights) < _SMALL_TERMS)
        flat = out.reshape(-1)[first:]
        ends = np.linspace(0, n, 3, dtype=np.int64)
        self._on_threads(
            2, lambda job: run(weights, at, entry, sparse, ends[job : job + 2], flat, out.shape[1])
        )

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        return _scales_of(self._transitions, self.shape.transitions), _scales_of(
            self._emissions, self.shape.emissions
        )

    @cached_property
    def _plain(self) -> Numbers:
        """No number is above 1."""
        logs = (self._transitions, self._emissions)
        arrays = (self.shape.transitions, self.shape.emissions)
        return self._numbers(
            *(
                _floored(x - scales.repeat(np.diff(own.start)))
                for x, scales, own in zip(logs, self._scales, arrays, strict=True)
            )
        )

    @cached_property
    def _logs(self) -> Numbers:
        return self._numbers(self._transitions, self._emissions)

    def _numbers(self, matrices: Floats, vectors: Floats) -> Numbers:
        found = Numbers(aligned(len(matrices)), aligned(len(matrices)), vectors)
        found.transitions[:] = found.transposed[self.shape.mirror] = matrices
        return found

    def _run(
        self,
        kernel: Any,
        in_logs: bool,
        more: Callable[[int], tuple[object, ...]] = lambda job: (),
        jobs: list[Ints] | None = None,
    ) -> Floats:
        """Call a kernel for the chains that are in logarithms, or for the others.

        `more` gives each job's further arguments. Return the spare room of the last job.
        """
        found = self._messages
        chosen = [each[found.needs_logs[each] == in_logs] for each in jobs or self.shape.jobs]
        room = SPARE_BELIEFS * -(-self.shape.most_states // LANES) * LANES
        spares = [aligned(room) for _ in chosen]
        if any(map(len, chosen)):
            run = kernel.for_job(self.shape.n_terms < _SMALL_TERMS)
            numbers = self._logs if in_logs else self._plain

            def work(job: int) -> None:
                run(self.links, numbers, chosen[job], found._replace(spare=spares[job]), *more(job))

            self._on_threads(len(chosen), work)
        return spares[-1]

    def _on_threads(self, n_jobs: int, work: Callable[[int], object]) -> None:
        if self.shape.n_terms < _SMALL_TERMS:
            for job in range(n_jobs):
                work(job)
        else:
            run_jobs(range(n_jobs), lambda stop: work, self._n_threads)


def _scales_of(logs: Floats, arrays: Arrays) -> Floats:
    largest = np.maximum.reduceat(logs, arrays.start[:-1])
    is_plain = (largest == -np.inf) | ((largest >= -_NO_SCALE_NEEDED) & (largest <= 1e-9))
    return np.where(is_plain, 0, largest)


def _floored(logs: Floats) -> Floats:
    return np.where(logs == -np.inf, 0, np.exp(np.maximum(logs, log(FLOOR))))
