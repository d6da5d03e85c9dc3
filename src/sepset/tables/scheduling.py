"""The `scheduler` option. Without it, or a Dask frame, Dask is never imported."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from sepset.tables.source import is_dask_frame

if TYPE_CHECKING:
    from sepset.tables.cluster import Cluster

Scheduler = Any  # an address, a distributed.Client, or None


def cluster_for(table: object, scheduler: Scheduler) -> AbstractContextManager["Cluster | None"]:
    if scheduler is None and not is_dask_frame(table):
        return nullcontext()
    from sepset.tables.cluster import connected

    return connected(scheduler)
