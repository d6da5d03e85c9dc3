"""Random numbers that depend on their position alone, so threads and chunks change none of them.

The generator is SplitMix64 (Steele, Lea and Flood, 2014), which can jump to any position.
"""

from numbers import Integral

import numpy as np
from numpy import int64, uint64

from sepset.compiling import inner
from sepset.errors import InvalidArgument


def key_from(seed: int | None) -> int:
    """Where a seed's numbers begin. None takes fresh entropy."""
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise InvalidArgument(f"seed must be a whole number from 0 up, or None, not {seed!r}.")
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64)[0])


@inner
def uniform(key: int, position: int) -> float:
    """A number in [0, 1)."""
    bits = uint64(key) + uint64(position) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return float(int64((bits ^ (bits >> uint64(31))) >> uint64(11)) * 2.0**-53)
