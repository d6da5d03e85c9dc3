"""The monotone transform that straightens a skewed variable."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sepset.compiling import Floats
from sepset.errors import InvalidModel
from sepset.model.continuous.normal import checked_number


@dataclass(frozen=True)
class Asinh:
    """The transform asinh((x − shift) / scale), for a `GaussianNode` that is skewed.

    It is a straight line within about `scale` of `shift`, and a logarithm beyond. Unlike a
    logarithm it takes every number. The node then has Johnson's (1949) SU distribution.

    >>> Asinh(2.0)([0, 20, 200]).round(2)
    array([0. , 3. , 5.3])
    """

    scale: float
    shift: float = 0.0

    def __post_init__(self) -> None:
        for name in ("scale", "shift"):
            object.__setattr__(self, name, checked_number(f"A {name}", getattr(self, name)))
        if self.scale <= 0:
            raise InvalidModel(f"A transform's scale must be above 0, not {self.scale}.")

    def __call__(self, numbers: ArrayLike) -> Floats:
        return np.asarray(np.arcsinh((np.asarray(numbers, float) - self.shift) / self.scale))

    def inverse(self, transformed: ArrayLike) -> Floats:
        """Undo the transform, for a number or an array."""
        with np.errstate(over="ignore"):
            return np.asarray(self.shift + self.scale * np.sinh(np.asarray(transformed, float)))

    def _log_slope(self, numbers: Floats) -> Floats:
        return -np.log(np.hypot(numbers - self.shift, self.scale))

    def _moments(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """Return the mean and variance of the inverse of a Gaussian variable."""
        with np.errstate(over="ignore", invalid="ignore"):
            spread = np.expm1(variance) * (np.exp(variance) * np.cosh(2 * mean) + 1) / 2
            centre = np.exp(variance / 2) * np.sinh(mean)
            # 0 stays 0, even where the other factor overflows.
            spread, centre = np.where(variance == 0, 0, spread), np.where(mean == 0, 0, centre)
            return self.shift + self.scale * centre, self.scale**2 * spread
