"""The softmax local distribution: a discrete variable given continuous parents."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from sepset.checks import text
from sepset.compiling import Floats
from sepset.errors import InvalidModel, UnknownName, warn
from sepset.model.continuous.normal import checked_number
from sepset.model.continuous.terms import (
    Term,
    as_pair,
    as_term,
    design_of,
    label_speller,
    term_speller,
    terms_of,
)
from sepset.model.local.interface import Family, Grid, LocalDistribution, Shares, States
from sepset.model.rows import check_table_size, frozen

Loss = Callable[[Floats], tuple[float, Floats]]  # of a matrix, with its slopes

_BIAS = ("bias", "")


class Softmax(LocalDistribution):
    """A state's probability goes as the exponential of its score: a bias plus weighted terms.

    `scores` maps a state to `(bias, {term: weight})`. A term is a continuous parent, or a pair
    `(discrete parent, state)`. States that are left out score 0.

    >>> import sepset as ss
    >>> net = ss.Network([
    ...     ss.GaussianNode("price", table=ss.Normal(5, sd=1)),
    ...     ss.Node("buys", ["yes", "no"], table=Softmax({"yes": (5, {"price": -1})})),
    ... ])
    >>> round(ss.query(net, "buys", {"price": 4})["yes"], 3)
    0.731
    """

    _FITS_BY_COUNTING, _TAKES_NUMBERS = False, True
    _PRIOR_SD = 10.0  # of a score, for one sd of a parent: it keeps separable classes finite

    def __init__(self, scores: Mapping[Any, tuple[float, Mapping[Any, float]]]) -> None:
        shape = "A Softmax takes a mapping from states to (bias, {parent: weight})"
        if not hasattr(scores, "items"):
            raise InvalidModel(f"{shape}, not {scores!r}.")
        self._scores: dict[str, tuple[float, dict[Term, float]]] = {}
        for state, score in scores.items():
            if not (
                isinstance(score, tuple | list) and len(score) == 2 and hasattr(score[1], "items")
            ):
                raise InvalidModel(f"{shape}, not {score!r} for {state!r}.")
            weights = [
                (as_term(t), checked_number(f"The weight of {t!r}", w)) for t, w in score[1].items()
            ]
            self._add(text("A state", state), checked_number("A bias", score[0]), weights)

    def _add(self, state: str, bias: float, weights: Sequence[tuple[Term, float]]) -> None:
        if state in self._scores or len(dict(weights)) < len(weights):
            raise InvalidModel(f"A Softmax lists the state {state!r}, or a term of it, twice.")
        self._scores[state] = bias, dict(weights)

    @property
    def scores(self) -> Mapping[str, tuple[float, Mapping[Term, float]]]:
        """Each listed state's bias and weights."""
        return {state: (b, MappingProxyType(w)) for state, (b, w) in self._scores.items()}

    def _respelled(self, state_of: Callable[[str], str], term_of: Callable[[Term], Term]) -> Self:
        found = type(self)({})
        for state, (bias, weights) in self._scores.items():
            found._add(state_of(state), bias, [(term_of(t), w) for t, w in weights.items()])
        return found

    def _named_parents(self) -> tuple[str, ...]:
        terms = (term for _, weights in self._scores.values() for term in weights)
        return tuple(dict.fromkeys(t if isinstance(t, str) else t[0] for t in terms))

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Self:
        try:
            return self._respelled(label_speller(states, f"state of {name!r}"), as_term)
        except UnknownName as error:
            raise InvalidModel(f"In the Softmax of {name!r}: {error}") from None

    def _for_family(self, family: Family) -> Self:
        return self._respelled(str, term_speller(family))

    def _n_parameters(self, states: States) -> int:
        terms = {term for _, weights in self._scores.values() for term in weights}
        return (1 + len(terms)) * (len(states) - 1)

    def _matrix(self, family: Family) -> Floats:
        """Return the bias and then each of the family's `terms_of`, × its states."""
        scores = [self._scores.get(state, (0.0, {})) for state in family.states]
        return np.array([[b, *(w.get(t, 0.0) for t in terms_of(family))] for b, w in scores]).T

    def _log_probabilities(self, family: Family, numbers: Floats) -> Floats:
        """Return discrete parents × states × rows, for continuous parents × rows."""
        matrix, n = self._matrix(family), len(family.continuous)
        scores, first = matrix[0][:, None] + matrix[1 : 1 + n].T @ numbers, 1 + n
        for size in family.discrete_shape:
            scores = scores[..., None, :, :] + matrix[first : first + size, :, None]
            first += size
        return log_probabilities(scores)

    def _log_probabilities_at(self, family: Family, numbers: Floats, states: Any) -> Floats:
        """Return states × rows, for rows that also give each discrete parent's state."""
        return log_probabilities(self._matrix(family).T @ design_of(family, numbers, states))

    def _dense(self, family: Family) -> Floats:
        if family.continuous:
            return super()._dense(family)
        check_table_size(family.name, family.shape)
        return frozen(np.exp(self._log_probabilities(family, np.empty((0, 1)))[..., 0]))

    def _support_shapes(self, family: Family) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
        if not family.continuous:
            return family.shape, None
        size = (1 + len(terms_of(family))) * len(family.states)
        return (len(family.states),), (1, size, size)

    def _refit(self, family: Family, counts: Sequence[Floats]) -> Self:
        states = np.indices(family.discrete_shape).reshape(
            len(family.parents), counts[0][..., 0].size
        )
        design = design_of(family, np.empty((0, states.shape[1])), states)
        shares = counts[0].reshape(-1, len(family.states)).T / (counts[0].sum() or 1)
        return self._with_grid(
            family, minimised(lambda m: cross_entropy(m, design, shares), self._matrix(family))
        )

    def _to_json(self) -> Any:
        return [
            {"state": state, "bias": bias, "weights": [*map(_listed, weights.items())]}
            for state, (bias, weights) in self._scores.items()
        ]

    @classmethod
    def _from_json(cls, field: str, value: Any) -> Self:
        found = cls({})
        try:
            for score in value:
                if unknown := sorted(score.keys() - {"state", "bias", "weights"}):
                    raise InvalidModel(f"the fields of {field!r} are wrong ({unknown[0]!r}).")
                weights = [
                    (as_term(tuple(t) if len(t) > 1 else t[0]), checked_number("A weight", w))
                    for *t, w in score["weights"]
                ]
                found._add(
                    text("A state", score["state"]),
                    checked_number("A bias", score["bias"]),
                    weights,
                )
        except InvalidModel:
            raise
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise InvalidModel(f"the fields of {field!r} are wrong ({error!r}).") from None
        return found

    def _relabelled(self, family: Family, new: Family) -> Self:
        states = dict(zip(family.states, new.states, strict=True))
        terms = dict(zip(terms_of(family), terms_of(new), strict=True))
        return self._respelled(states.__getitem__, terms.__getitem__)

    def _with_parents(self, family: Family, new: Family) -> Self:
        kept = set(terms_of(new))
        return type(self)(
            {s: (b, {t: w[t] for t in w if t in kept}) for s, (b, w) in self._scores.items()}
        )

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> Self:
        new = family._replace(parents={p: s for p, s in family.parents.items() if p != parent})
        matrix = self._matrix(family)
        own = [1 + i for i, term in enumerate(terms_of(family)) if as_pair(term)[0] == parent]
        if not matrix[own].any():
            return self._with_parents(family, new)
        is_number = parent in family.continuous
        matrix[0] += (
            shares.moments([], [parent]).mean[0] if is_number else shares.overall
        ) @ matrix[own]
        warn(
            f"{family.name!r} keeps its Softmax, with the mean effect of {parent!r} in the bias. "
            "Its probabilities may have moved."
        )
        return self._with_grid(new, np.delete(matrix, own, axis=0))

    def _with_states(self, family: Family, states: States) -> Self:
        if added := [state for state in states if state not in family.states]:
            warn(
                f"No state of a Softmax is impossible, so {added[0]!r} scores 0 in {family.name!r}."
            )
        return type(self)({s: score for s, score in self._scores.items() if s in states})

    def _grid(self, family: Family) -> Grid:
        labels = [_BIAS, *map(as_pair, terms_of(family))]
        return Grid(("term", "state"), labels, family.states, "number", self._matrix(family))

    def _row_number(self, family: Family, key: object) -> int:
        if key in ("bias", _BIAS) and "bias" not in family.continuous:
            return 0
        return 1 + terms_of(family).index(term_speller(family)(key))

    def _with_grid(self, family: Family, numbers: Floats) -> Self:
        scores = {
            state: (bias, {t: w for t, w in zip(terms_of(family), weights, strict=True) if w})
            for state, (bias, *weights) in zip(family.states, numbers.T.tolist(), strict=True)
        }
        return type(self)({state: score for state, score in scores.items() if any(score)})

    def _comparable(self) -> frozenset[object]:
        terms = [
            (s, t, x) for s, (b, w) in self._scores.items() for t, x in [(None, b), *w.items()]
        ]
        return frozenset(each for each in terms if each[-1])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Softmax) and self._comparable() == other._comparable()

    def __hash__(self) -> int:
        return hash(self._comparable())

    def __repr__(self) -> str:
        return f"Softmax({self._scores!r})"


def cross_entropy(matrix: Floats, design: Floats, counts: Floats) -> tuple[float, Floats]:
    """Return −Σ count × ln P(state), for `counts` of states × rows, and its slopes."""
    logs = log_probabilities(matrix.T @ design)
    return -float(np.sum(counts * logs)), design @ (np.exp(logs) * counts.sum(axis=0) - counts).T


def log_probabilities(scores: Floats) -> Floats:
    """Return log-probabilities, for scores whose last axes are states × rows."""
    scores = scores - scores.max(axis=-2, keepdims=True)
    return np.asarray(scores - np.log(np.exp(scores).sum(axis=-2, keepdims=True)))


def minimised(loss: Loss, start: Floats) -> Floats:
    """Return the matrix of least loss in which the first state scores 0."""
    from scipy.optimize import minimize

    def whole(free: Floats) -> Floats:
        return np.insert(free.reshape(len(start), -1), 0, 0.0, axis=1)

    def flat(free: Floats) -> tuple[float, Floats]:
        value, slopes = loss(whole(free))
        return value, slopes[:, 1:].ravel()

    if not (first := (start - start[:, :1])[:, 1:].ravel()).size:
        return np.zeros_like(start)
    precise = {"ftol": 1e-15, "gtol": 1e-10}
    return whole(minimize(flat, first, jac=True, method="L-BFGS-B", options=precise).x)


def _listed(weighted: tuple[Term, float]) -> list[object]:
    term, weight = weighted
    return [term, weight] if isinstance(term, str) else [*term, weight]
