"""One regression for all combinations of the discrete parents, each state adding to the mean."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel
from sepset.model.continuous.linear_gaussian import INTERCEPT, LinearGaussian
from sepset.model.continuous.moments import Moments
from sepset.model.continuous.normal import Normal
from sepset.model.continuous.terms import Term, as_pair, term_speller, terms_of
from sepset.model.local.interface import Family, Grid, Shares, States
from sepset.model.rows import check_table_size

HEADINGS = ("term", "state", "value")
_OWN_ROWS = [("mean", ""), ("sd", "")]


class AdditiveGaussian(LinearGaussian):
    """As in an analysis of covariance. `values` are the mean, the sd and each term's weight."""

    def __init__(self, family: Family, values: Floats) -> None:
        check_table_size(family.name, (*family.discrete_shape, 2 + len(family.continuous)))
        self._values, first = np.array(values, float).ravel() + 0.0, 2 + len(family.continuous)
        parameters, is_mean = self._values[:first], np.arange(first) == 0
        for size in family.discrete_shape:
            effects = np.outer(self._values[first : first + size], is_mean)
            parameters, first = parameters[..., None, :] + effects, first + size
        super().__init__(family, parameters)

    @classmethod
    def of(cls, family: Family, normal: Normal) -> Self:
        respelled = term_speller(family)
        weights = {respelled(term): weight for term, weight in normal.weights.items()}
        if len(weights) < len(normal.weights):
            raise InvalidModel(f"The Normal of {family.name!r} lists a term twice.")
        return cls(
            family,
            np.array([normal.mean, normal.sd, *(weights.get(t, 0) for t in terms_of(family))]),
        )

    def _with_parameters(self, parameters: Floats) -> Self:
        """Each parent's first state gets the weight 0."""
        means = parameters[..., 0]
        along = (
            np.moveaxis(means, axis, 0).reshape(n, -1)[:, 0] for axis, n in enumerate(means.shape)
        )
        first = parameters.reshape(-1, parameters.shape[-1])[0]
        return type(self)(self._for, np.concatenate([first, *(each - first[0] for each in along)]))

    def _flags(self) -> Floats:
        """There is a flag for each state but the first."""
        shape = self._for.discrete_shape
        states = np.indices(shape).reshape(len(shape), -1)
        flags = [
            own == state for own, n in zip(states, shape, strict=True) for state in range(1, n)
        ]
        return np.array(flags, float).reshape(-1, states.shape[1]).T

    def _fitted(self, moments: Moments, fit: Callable[[Moments], Floats]) -> Floats:
        family, n_flags = self._for, (flags := self._flags()).shape[1]
        mean, sd, *weights = fit(moments.with_flags(flags))[0]
        firsts = np.cumsum([0, *(size - 1 for size in family.discrete_shape[:-1])])
        effects = np.insert(weights[:n_flags], firsts, 0.0)
        return type(self)(family, np.array([mean, sd, *weights[n_flags:], *effects])).parameters

    @property
    def _n_coefficients(self) -> int:
        return len(self._values) - 1 - len(self._for.discrete)

    def _weights(self) -> dict[Term, float]:
        return dict(zip(terms_of(self._for), self._values[2:].tolist(), strict=True))

    def _as_given(self) -> Any:
        return Normal(self._values.item(0), self._values.item(1), self._weights())

    def _n_parameters(self, states: States) -> int:
        return self._n_coefficients + 1

    def _relabelled(self, family: Family, new: Family) -> Self:
        return type(self)(new, self._values)

    def _with_parents(self, family: Family, new: Family) -> Any:
        """A new state or parent adds nothing."""
        weights = self._weights()
        values = np.array([*self._values[:2], *(weights.get(term, 0.0) for term in terms_of(new))])
        return (type(self) if new.discrete else LinearGaussian)(new, values)

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> Any:
        new = family._replace(parents={p: s for p, s in family.parents.items() if p != parent})
        rest = self._with_parents(family, new)
        if not any(w for term, w in self._weights().items() if as_pair(term)[0] == parent):
            return rest
        return rest._projected(shares)

    def _grid(self, family: Family) -> Grid:
        labels = [*_OWN_ROWS, *map(as_pair, terms_of(family))]
        return Grid(HEADINGS[:2], labels, HEADINGS[2:], "number", self._values[:, None])

    def _grid_legend(self) -> str:
        return INTERCEPT if self._for.parents else ""

    def _row_number(self, family: Family, key: object) -> int:
        if (own := (key, "") if isinstance(key, str) else key) in _OWN_ROWS:
            return _OWN_ROWS.index(own)
        return 2 + terms_of(family).index(term_speller(family)(key))

    def __eq__(self, other: object) -> bool:
        return type(other) is AdditiveGaussian and np.array_equal(self._values, other._values)
