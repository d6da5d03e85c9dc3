"""The `threads`, `max_memory` and `max_work` options, and work spread over threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from numbers import Integral, Real
from pathlib import Path
from typing import TypeVar

import numpy as np

from sepset.compiling import Ints
from sepset.errors import InvalidArgument

Job = TypeVar("Job")

_DEFAULT_WORK = 1e11  # some minutes
_SURELY_AVAILABLE = 2**25
_CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Resources:
    """What one call may use: by default every core, and half of the available memory."""

    threads: int | None = None
    max_memory: float | None = None
    max_work: float | None = None
    reserved: float = 0.0  # the part of it that the caller is using

    def __post_init__(self) -> None:
        if self.threads is not None and not (
            isinstance(self.threads, Integral) and self.threads > 0
        ):
            raise InvalidArgument(f"threads must be a positive whole number, not {self.threads!r}.")
        if self.max_memory is not None and not (
            isinstance(self.max_memory, Real) and self.max_memory > 0
        ):
            raise InvalidArgument(
                f"max_memory must be a positive number of bytes, not {self.max_memory!r}."
            )

        if self.max_work is not None and not (
            isinstance(self.max_work, Real) and self.max_work > 0
        ):
            raise InvalidArgument(f"max_work must be a positive number, not {self.max_work!r}.")

    @property
    def work(self) -> float:
        """The most multiplications that one case may be predicted to take."""
        return _DEFAULT_WORK if self.max_work is None else min(float(self.max_work), 1e300)

    @cached_property
    def n_threads(self) -> int:
        if self.threads is not None:
            return int(self.threads)
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )

    @cached_property
    def memory(self) -> float:
        limit = available_memory() / 2 if self.max_memory is None else min(self.max_memory, 2.0**62)
        return limit - self.reserved

    def without_work_limit(self) -> "Resources":
        return Resources(self.threads, self.memory, inf)

    def for_tasks(self) -> "Resources":
        """Those of one task on a cluster, to which Dask gives one core."""
        return replace(self, threads=self.threads or 1)

    def share(self, fraction: float) -> "Resources":
        """The same, with only a part of the memory."""
        return replace(self, reserved=self.reserved + (1 - fraction) * self.memory)

    def allows(self, size: float) -> bool:
        """Whether `size` bytes fit. A small size is granted without asking the system."""
        return (self.max_memory is None and size <= _SURELY_AVAILABLE) or size <= self.memory


def available_memory() -> int:
    import psutil

    available = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # psutil sees the host, not a container's limit
        limit = int((_CGROUP / "memory.max").read_text())
        available = min(available, limit - psutil.Process().memory_info().rss)
    return available


def run_jobs(
    jobs: Sequence[Job],
    start_worker: Callable[[Ints], Callable[[Job], object]],
    n_threads: int,
    report: Callable[[int], object],
) -> None:
    """Run jobs on a pool made for this call, since a lasting pool would hang after a fork.

    Each thread calls `start_worker(stop)` once, and the function that it gets for each job.
    `stop[0]` becomes 1 on Ctrl-C or an error. The calling thread only waits, so it hears Ctrl-C at
    once, and it reports the number of jobs done ten times a second.
    """
    stop, waiting, done = np.zeros(1, np.int64), iter(jobs), []

    def work() -> None:
        run = start_worker(stop)
        for job in waiting:
            if stop[0]:
                return
            run(job)
            done.append(job)

    with ThreadPoolExecutor(n_threads) as pool:
        try:
            running = {pool.submit(work) for _ in range(min(n_threads, len(jobs)))}
            while running:
                ended, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
                for worker in ended:
                    worker.result()
                report(len(done))
        finally:
            stop[0] = 1
