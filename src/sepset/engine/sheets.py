"""A batch's input and output as the kernels see them: flat, with rows running fastest."""

from typing import NamedTuple

import numpy as np

from sepset.compiling import Codes, Floats, Ints


class Cases(NamedTuple):
    """Row `r` has the state `codes[c * n_rows + r]`, or NONE, for `variables[c]`."""

    variables: Ints
    codes: Codes
    n_rows: int


class Scores(NamedTuple):
    """Row `r` gets `log_evidence[r]`, and its posteriors at `slots[slot * stride + r]`."""

    log_evidence: Floats
    slots: Floats
    stride: int


def one_case(codes: Ints) -> Cases:
    """From each variable's state, or NONE."""
    return Cases(np.arange(len(codes)), codes.astype(np.int32), 1)
