"""Recording what stands behind each node of a fitted network: its counts, and the gaps."""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import Floats
from sepset.learning.parameters.estimator import Estimator
from sepset.model.support import SAMPLED_ROWS, Support
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset

_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples fall in step with no table's period


def discrete_supports(estimator: Estimator, data: Dataset, shown: Floats) -> dict[str, Support]:
    """Return each node's `Support`.

    `shown` are the counts of the rows that show each family. Continuous nodes get none yet.
    """
    counts, gaps, found = shown + estimator.pseudocounts, sampled_gaps(data), {}
    for name, node in estimator.whole.items():
        own = None
        if name in estimator.learned:
            tables = estimator.tables_of(counts, node)
            own = np.vstack(tables) if node._effects else tables[0].copy()
        found[name] = Support(data.weight_for(name), own, gaps.get(name))
    return found


def sampled_gaps(data: Dataset) -> dict[str, NDArray[np.bool_]]:
    """Return each column's gaps in rows that are spread evenly over the table's weight."""
    if not data.has_gaps:
        return {}
    steps = np.arange(SAMPLED_ROWS)
    points = (steps + (steps + 1) * _GOLDEN_RATIO % 1) / SAMPLED_ROWS * data.total_weight
    starts = [0, *accumulate(each.total_weight for each in data.summaries[:-1])]
    parts = np.split(points, np.searchsorted(points, starts[1:]))
    own = [part - start for part, start in zip(parts, starts, strict=True)]
    gaps = np.hstack(list(data.partitions.each(_gaps_at, own)))
    return {name: each for name, each in zip(data.schema.nodes, gaps, strict=True) if each.any()}


def _gaps_at(chunk: Chunk, points: Floats) -> NDArray[np.bool_]:
    return chunk.take(np.searchsorted(chunk.row_weights.cumsum()[:-1], points, "right")).gaps
