"""The conditional linear Gaussian local distribution (Lauritzen and Wermuth, 1989)."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice, product
from math import prod
from typing import Any, Self

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, UnknownName, counted, listing
from sepset.labels import Labels
from sepset.model.continuous.moments import Moments
from sepset.model.continuous.normal import LARGEST, Normal
from sepset.model.local.interface import Family, Grid, LocalDistribution, Shares, States
from sepset.model.rows import check_table_size, describe_row, frozen, row_number

Normals = Normal | Mapping[Any, Normal]

INTERCEPT = "The mean is an intercept, to which the parents add by their weights."


class LinearGaussian(LocalDistribution):
    """A `Normal` for each combination of the discrete parents' states.

    `parameters` has an axis for each discrete parent, and then holds the mean, the sd, and the
    weight of each continuous parent.
    """

    _TAKES_NUMBERS = True

    def __init__(self, family: Family, parameters: Floats) -> None:
        self._for, shape = family, (*family.discrete_shape, 2 + len(family.continuous))
        self.parameters = frozen(np.array(parameters, float).reshape(shape) + 0.0)
        rows = self.parameters.reshape(-1, shape[-1])
        if (is_wrong := (rows[:, 1] < 0) | ~(np.abs(rows) < LARGEST).all(axis=1)).any():
            key = next(islice(_keys(family), int(is_wrong.argmax()), None))
            raise InvalidModel(
                f"In the table of {family.name!r}, {describe_row(list(family.discrete), key)} "
                "needs finite numbers, and an sd from 0 up."
            )

    def _named_parents(self) -> tuple[str, ...]:
        return tuple(self._for.parents)

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Any:
        refuse_states(name, states)
        return self

    def _for_family(self, family: Family) -> LocalDistribution:
        """Under other parents than it was made for, its labels must still mean something."""
        if list(family.parents.items()) == list(self._for.parents.items()):
            return self
        if {p: set(s) for p, s in family.parents.items()} != {
            p: set(s) for p, s in self._for.parents.items()
        }:
            raise InvalidModel(
                f"The table of {family.name!r} is for other parents, or other states of them. "
                "Give it a new one, or use the network's with_parents or with_states."
            )
        return self._with_parents(self._for, family)

    def _as_given(self) -> Any:
        names, rows = self._for.continuous, self._grid(self._for).numbers.tolist()
        normals = [Normal(mean, sd, dict(zip(names, w, strict=True))) for mean, sd, *w in rows]
        if not self._for.discrete:
            return normals[0]
        keys = (key[0] if len(key) == 1 else key for key in _keys(self._for))
        return dict(zip(keys, normals, strict=True))

    def _n_parameters(self, states: States) -> int:
        return self.parameters.size

    def _to_json(self) -> Any:
        given = self._as_given()
        return [
            _fields(key if isinstance(key, tuple) else (key,), each)
            for key, each in (given.items() if isinstance(given, dict) else [((), given)])
        ]

    @classmethod
    def _from_json(cls, field: str, value: Any) -> Any:
        """Return the `Normal`s by their parents' states, as a `GaussianNode` takes them."""
        normals = {}
        try:
            for row in value:
                key, effects = tuple(row.pop("given", ())), row.pop("effects", ())
                by_state = {(parent, state): weight for parent, state, weight in effects}
                if len(by_state) < len(effects):
                    raise InvalidModel(f"{field!r} gives the effect of a state twice.")
                weights = row.pop("weights", {}) | by_state
                normals[key] = Normal(**row, weights=weights)
        except InvalidModel:
            raise
        except (AttributeError, TypeError, ValueError) as error:
            raise InvalidModel(f"the fields of {field!r} are wrong ({error}).") from None
        if len(normals) < len(value):
            raise InvalidModel(f"{field!r} gives a row twice.")
        return normals

    @property
    def _n_coefficients(self) -> int:
        return 1 + len(self._for.continuous)

    def _with_parameters(self, parameters: Floats) -> Self:
        return type(self)(self._for, parameters)

    def _flags(self) -> Floats | None:
        """Return combinations × flags of states, if one regression serves all the combinations."""
        return None

    def _support_shapes(self, family: Family) -> tuple[tuple[int, ...], tuple[int, ...]]:
        n_regressions = prod(family.discrete_shape) if self._flags() is None else 1
        return family.discrete_shape, (n_regressions, self._n_coefficients, self._n_coefficients)

    def _fitted(self, moments: Moments, fit: Callable[[Moments], Floats]) -> Floats:
        """Return this form's `parameters`, where `fit` gives a row for each combination."""
        return fit(moments).reshape(self.parameters.shape)

    def _relabelled(self, family: Family, new: Family) -> Self:
        return type(self)(new, self.parameters)

    def _with_parents(self, family: Family, new: Family) -> Self:
        """A parent's new state gets the mean of the parameters of its other states."""
        check_table_size(new.name, (*new.discrete_shape, 2 + len(new.continuous)))
        values, old = self.parameters, list(family.discrete)
        for axis, (parent, states) in enumerate(family.discrete.items()):
            padded = np.concatenate([values, values.mean(axis, keepdims=True)], axis)
            values = padded.take([_place(s, states) for s in new.parents[parent]], axis)
        columns = [2 + _place(parent, family.continuous) for parent in new.continuous]
        values = np.insert(values, values.shape[-1], 0.0, axis=-1)[..., [0, 1, *columns]]
        values = values.transpose([*(old.index(p) for p in new.discrete if p in old), len(old)])
        added = [axis for axis, parent in enumerate(new.discrete) if parent not in old]
        shape = (*new.discrete_shape, values.shape[-1])
        return type(self)(new, np.broadcast_to(np.expand_dims(values, added), shape))

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> Self:
        """It becomes the regression on the other parents, which keeps its mean and variance."""
        new = family._replace(parents={p: s for p, s in family.parents.items() if p != parent})
        if parent in family.discrete:
            axis = list(family.discrete).index(parent)
            rest = np.asarray(self.parameters.take(0, axis))
            is_idle = (self.parameters == np.expand_dims(rest, axis)).all()
        else:
            column = 2 + family.continuous.index(parent)
            rest = np.delete(self.parameters, column, -1)
            is_idle = not self.parameters[..., column].any()
        found = type(self)(new, rest)
        return found if is_idle else found._projected(shares)

    def _projected(self, shares: Shares) -> Self:
        """Return the nearest of this form to how its variable is distributed in a network."""
        family = self._for
        moments = shares.moments(list(family.discrete), [*family.continuous, family.name])
        return self._with_parameters(self._fitted(moments, _most_likely))

    def _grid(self, family: Family) -> Grid:
        columns = ("mean", "sd", *(f"weight of {parent}" for parent in family.continuous))
        rows = self.parameters.reshape(-1, len(columns))
        return Grid(tuple(family.discrete), _keys(family), columns, "number", rows)

    def _grid_legend(self) -> str:
        return INTERCEPT if self._for.continuous else ""

    def _row_number(self, family: Family, key: object) -> int:
        labels = {parent: Labels(states) for parent, states in family.discrete.items()}
        return row_number(family.name, checked_key(family, key), labels)

    def _row_values(self, family: Family, row: Any) -> Any:
        return normal_row(family, row) if isinstance(row, Normal) else row

    def _with_grid(self, family: Family, numbers: Floats) -> Self:
        return type(self)(family, numbers)

    def __eq__(self, other: object) -> bool:
        return type(other) is LinearGaussian and np.array_equal(self.parameters, other.parameters)


def _most_likely(moments: Moments) -> Floats:
    moments += moments.merged().scaled(1.0 * (moments.count == 0))  # for what cannot occur
    means, weights, squares = moments.least_squares()
    return np.column_stack([means, np.sqrt(squares / moments.count), weights])


def _fields(key: tuple[str, ...], normal: Normal) -> dict[str, Any]:
    weights = {term: w for term, w in normal.weights.items() if isinstance(term, str)}
    effects = [[*term, w] for term, w in normal.weights.items() if term not in weights]
    found = {"given": list(key), "mean": normal.mean, "sd": normal.sd, "weights": weights}
    return found | ({"effects": effects} if effects else {})


def _keys(family: Family) -> Iterator[tuple[str, ...]]:
    return product(*family.discrete.values())


def _place(label: str, labels: States) -> int:
    return labels.index(label) if label in labels else len(labels)


def refuse_states(name: str, states: States) -> None:
    if states:
        raise InvalidModel(f"{name!r} has states, so it cannot be Normal. Use a GaussianNode.")


def checked_key(family: Family, key: object) -> tuple[object, ...]:
    labels = key if isinstance(key, tuple) else (key,)
    if len(labels) == len(family.discrete):
        return labels
    found = f"a row for {labels!r}" if labels else "a single Normal"
    parents = counted(len(family.discrete), "discrete parent")
    raise InvalidModel(
        f"The table of {family.name!r} has {found}, but the node has {parents}. It takes "
        + (
            f"a mapping from the states of {listing(family.discrete)} to a Normal, or one Normal "
            "with weights for pairs (parent, state)."
            if family.discrete
            else "one Normal."
        )
    )


def normal_row(family: Family, normal: Normal) -> list[float]:
    parents, weights = Labels(family.continuous), dict[int, float]()
    for parent, weight in normal.weights.items():
        if not isinstance(parent, str) or family.parents.get(parent):
            raise InvalidModel(
                f"{family.name!r} has a weight for {parent!r}, which is no continuous parent. Give "
                "a Normal for each combination of the discrete parents' states, or a single one "
                "with weights for pairs (parent, state)."
            )
        try:
            place = parents.index(parent, f"continuous parent of {family.name!r}")
        except UnknownName as error:
            raise InvalidModel(f"In the table of {family.name!r}: {error}") from None
        if place in weights:
            raise InvalidModel(f"{family.name!r} has two weights for {parent!r}.")
        weights[place] = weight
    return [normal.mean, normal.sd, *(weights.get(p, 0.0) for p in range(len(family.continuous)))]
