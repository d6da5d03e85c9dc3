"""Kernels: functions that run as plain Python or, on request, compiled by Numba.

`kernel(x)` interprets, and `kernel.compiled(x)` imports Numba, compiles once and keeps the machine
code on disk. Inside a compiled kernel every kernel that it calls is compiled too. A kernel's
annotations are its one signature: arrays are flat, contiguous and writeable.
"""

from sepset.compiling.arrays import NONE, Codes, Floats, Ints, new_floats, new_ints
from sepset.compiling.kernels import from_python, in_place, inner, kernel

__all__ = [
    "NONE",
    "Codes",
    "Floats",
    "Ints",
    "from_python",
    "in_place",
    "inner",
    "kernel",
    "new_floats",
    "new_ints",
]
