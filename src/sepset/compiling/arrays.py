"""The kinds of array that kernels take, and how they make new ones."""

import numpy as np
from numpy.typing import NDArray

from sepset.compiling.kernels import kernel

Ints = NDArray[np.int64]
Codes = NDArray[np.int32]
Floats = NDArray[np.float64]

NONE = -1  # in an array of indices or state codes: nothing here

# Numba compiles each kind of NumPy call anew, at a cost of seconds. Kernels use these two alone.


@kernel
def new_ints(length: int, value: int) -> Ints:
    array = np.empty(length, np.int64)
    for index in range(length):
        array[index] = value
    return array


@kernel
def new_floats(length: int, value: float) -> Floats:
    array = np.empty(length, np.float64)
    for index in range(length):
        array[index] = value
    return array
