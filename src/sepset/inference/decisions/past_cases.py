"""Rows that are asked about in a diagram's chance part, where no open decision may matter."""

from collections.abc import Collection
from math import log

import numpy as np

from sepset.compiling import Floats
from sepset.errors import DataError
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.tables.chunks import Chunk


def log_choices(
    diagram: InfluenceDiagram, involved: Collection[str], chunk: Chunk, rows_before: int
) -> Floats:
    """Return what each row's log-evidence lacks where its decisions count as taken at random.

    A row is refused if it leaves a decision open on which its cells or the `involved` depend.
    """
    is_seen = dict(zip([*chunk.names, *chunk.schema.continuous], ~chunk.gaps, strict=True))
    found, never = np.zeros(chunk.n_rows), np.zeros(chunk.n_rows, bool)
    for decision in diagram.decisions:
        is_taken = is_seen.get(decision, never)
        for name in sorted({decision, *diagram.network.dag.descendants(decision)}):
            if (is_open := ~is_taken & (is_seen.get(name, never) | (name in involved))).any():
                row = rows_before + chunk.row_number(int(is_open.argmax())) + 1
                raise DataError(
                    f"Row {row} leaves the decision {decision!r} open, and {name!r} depends on it. "
                    "Give the option that was taken, or ask solve(diagram).network, which follows "
                    "the best strategy."
                )
        found += is_taken * log(len(diagram._decision(decision).options))
    return found
