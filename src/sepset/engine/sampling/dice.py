"""Random numbers that depend on their position alone, so threads and chunks change none of them.

The generator is SplitMix64 (Steele, Lea and Flood, 2014), which can jump to any position.
"""

from numbers import Integral

import numpy as np
from numpy import int64, uint64

from sepset.compiling import inner
from sepset.errors import InvalidArgument

SIDES = 2**53
_STRIDE = 0x9E3779B97F4A7C15


def key_from(seed: int | None) -> int:
    """Where a seed's numbers begin. None takes fresh entropy."""
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise InvalidArgument(f"seed must be a whole number from 0 up, or None, not {seed!r}.")
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64)[0])


def generator_from(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(key_from(seed) % 2**64)


def skipped(key: int, positions: int) -> int:
    """The key whose numbers are those of `key` from that position on."""
    return (key + positions * _STRIDE + 2**63) % 2**64 - 2**63


@inner
def roll(key: int, position: int) -> int:
    """A whole number from 0 up to SIDES."""
    bits = uint64(key) + uint64(position) * uint64(_STRIDE)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return int(int64((bits ^ (bits >> uint64(31))) >> uint64(11)))
