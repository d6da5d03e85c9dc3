"""Rows in blocks of LANES, as the interpreter takes them.

The interpreter runs a kernel once for many blocks: every array of the rows gets a second axis, of
blocks, so each of its steps is one NumPy operation on them all.
"""

from math import ceil
from typing import Any

import numpy as np

from sepset.compiling import NONE, Floats
from sepset.compiling.vectors import LANES
from sepset.engine.evidence import KernelEvidence


def in_blocks(cases: KernelEvidence, rows: slice) -> KernelEvidence:
    """Return the evidence of some rows. Spare lanes observe nothing, and weigh nothing."""
    return KernelEvidence(
        cases.variables,
        _as_blocks(cases.codes, cases.n_rows, rows, NONE),
        _as_blocks(cases.likelihoods, cases.n_rows, rows, 1.0),
        _as_blocks(cases.weights, cases.n_rows, rows, 0.0),
        LANES,
    )


def _as_blocks(flat: Any, n_rows: int, rows: slice, padding: float) -> Any:
    """From `[line, row]` to `[line × lane, block]`, for some of the rows."""
    lines = flat.reshape(-1, n_rows)[:, rows]
    n_blocks = ceil(lines.shape[1] / LANES)
    padded = np.full((len(lines), n_blocks * LANES), padding, flat.dtype)
    padded[:, : lines.shape[1]] = lines
    return padded.reshape(-1, n_blocks, LANES).transpose(0, 2, 1).reshape(-1, n_blocks)


def as_rows(blocks: Floats, rows: slice) -> Floats:
    """From `[line × lane, block]` back to `[line, row]`."""
    n_blocks = blocks.shape[1]
    lines = blocks.reshape(-1, LANES, n_blocks).transpose(0, 2, 1).reshape(-1, n_blocks * LANES)
    return lines[:, : rows.stop - rows.start]
