"""Spreading jobs over threads, in a way that Ctrl-C stops at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from sepset.compiling import Ints
from sepset.compiling.background import BackgroundCall

Job = TypeVar("Job")

_ROWS_WORTH_THREADS = 4096


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Around many small products, for which BLAS's threads spin, waiting for a busy core."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield


def run_jobs(
    jobs: Sequence[Job],
    start_worker: Callable[[Ints], Callable[[Job], object]],
    n_threads: int,
    report: Callable[[int], object] = lambda done: None,
) -> None:
    """Run jobs on threads made for this call, since a lasting pool would hang after a fork.

    Each thread calls `start_worker(stop)` once, and the function that it gets for each job.
    `stop[0]` becomes 1 on Ctrl-C or an error. The calling thread only waits, so it hears Ctrl-C at
    once, and it reports the number of jobs done ten times a second.
    """
    stop, waiting, done = np.zeros(1, np.int64), iter(jobs), []

    def work() -> None:
        try:
            run = start_worker(stop)
            for job in waiting:
                if stop[0]:
                    return
                run(job)
                done.append(job)
        except BaseException:
            stop[0] = 1
            raise

    def tick() -> None:
        if not stop[0]:  # a job that was cut short is not done
            report(len(done))

    workers = [BackgroundCall(work) for _ in range(min(n_threads, len(jobs)))]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.result(tick)
            tick()
    finally:
        stop[0] = 1
        for worker in workers:
            worker.cancel_or_wait()


def for_each_column(work: Callable[[int], None], shape: tuple[int, ...], n_threads: int) -> None:
    """Call `work` with each index of columns × rows, on threads if the columns are long."""
    if shape[1] >= _ROWS_WORTH_THREADS and min(n_threads, shape[0]) > 1:
        run_jobs(range(shape[0]), lambda stop: work, n_threads)
    else:
        for index in range(shape[0]):
            work(index)
