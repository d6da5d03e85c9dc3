"""Giving a table's partitions the weights that the caller passed, one for each row."""

from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sepset.errors import warn
from sepset.tables.columns import EncodedRows, Extent, no_rows, no_weight, row_weights
from sepset.tables.partitions.local import Partitioned


def weighted(
    raw: Partitioned[EncodedRows],
    weights: ArrayLike | None,
    is_kept: NDArray[np.bool_] | None,
    table: str,
) -> tuple[Partitioned[EncodedRows], list[Extent]]:
    """Return the rows that are kept and have weight, and each partition's extent.

    Weights from a column of the table itself are in `raw` already. Their total is checked here too.
    """
    extents = list(raw.each(EncodedRows.extent))
    ends = [*accumulate(each.n_rows for each in extents)]
    if not ends[-1]:
        raise no_rows(table)
    if weights is not None:
        raw = raw.map(EncodedRows.weighted, np.split(row_weights(weights, ends[-1]), ends[:-1]))
        extents = list(raw.each(EncodedRows.extent))
    if is_kept is not None:
        raw = raw.map(EncodedRows.only, np.split(is_kept, ends[:-1]))
        extents = list(raw.each(EncodedRows.extent))
    if not (total := sum(each.total_weight for each in extents)):
        raise no_weight(table)
    if total < sum(each.n_kept for each in extents) / 10:
        warn(
            f"The weights add up to {total:.3g}, so the {ends[-1]:,} rows count as "
            "only that many. If they are shares, multiply them by the number of rows."
        )
    return raw, extents
