"""A utility: what each combination of its parents' states is worth."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, product
from math import inf
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, listing
from sepset.model.labelled import cells_of
from sepset.model.lacking import ExplainsWhatItLacks
from sepset.model.local.interface import Family, Grid, LocalDistribution, Shares, States
from sepset.model.local.table import Table, needs_a_network, warn_of_argument_order
from sepset.model.node_base import NodeBase
from sepset.model.rows import as_numbers, check_table_size, describe_row, frozen, row_numbers
from sepset.tabular import frame_of, free_heading

if TYPE_CHECKING:
    import polars as pl

FORBIDDEN = -inf

_LARGEST = 1e150  # so that no sum overflows


class Utility(NodeBase, ExplainsWhatItLacks):
    """What each combination of its parents' states is worth. A diagram's utilities add up.

    `table` is an array with axes `parents`, a mapping from their states (a tuple for several) to a
    number, a labelled Series or frame, or a function of their states. `-math.inf` marks a
    combination that is forbidden.

    >>> Utility("cost", ["test"], {"yes": -10, "no": 0})
    <Utility 'cost': parents ('test',)>
    """

    _local: "Payoffs"
    _LACKS = dict.fromkeys(
        ("states", "bins"),
        "is a utility, so it has no states. Its `table` and `to_frame()` give a number for each "
        "combination of its parents' states.",
    )

    def __init__(
        self,
        name: str,
        parents: Iterable[str],
        table: Any,
        *,
        title: str | None = None,
        position: Sequence[float] | None = None,
        description: str | None = None,
    ) -> None:
        super().__init__(name, parents, title, position, description)
        self._hold(table if isinstance(table, Payoffs) else Payoffs(table))

    @property
    def table(self) -> Floats:
        """The numbers, as a read-only array with an axis for each parent."""
        return self._local._dense(self._family)

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame with a column for each parent, and then `utility`."""
        if len(self._family.parents) < len(self._parents):
            raise needs_a_network(self._name)
        rows = zip(product(*self._family.parents.values()), self.table.flat, strict=True)
        heading = free_heading("utility", self._parents)
        columns = dict.fromkeys(self._parents, str) | {heading: float}
        return frame_of(columns, ((*key, float(value)) for key, value in rows))

    def _check_child(self, child: str) -> None:
        raise InvalidModel(
            f"{child!r} has the utility {self._name!r} as a parent, but nothing can depend on a "
            f"utility. Utilities add up by themselves; give {child!r} that one's parents instead."
        )

    def _arguments(self) -> dict[str, Any]:
        return {"name": self._name, "parents": self._parents, "table": self._local} | self._notes()

    def _comparable(self) -> tuple[object, ...]:
        return self._name, self._parents, self._local

    def __repr__(self) -> str:
        return f"<Utility {self._name!r}: parents {self._parents}>"


class Payoffs(LocalDistribution):
    """A utility's numbers: as they were given, and an array once the parents' states are known."""

    _STORES_TABLE = _TAKES_NUMBERS = True  # the second, so as to refuse them in its own words

    def __init__(self, values: Any) -> None:
        self._values = values

    def _for_child(self, name: str, states: States, parents: tuple[str, ...]) -> Self:
        if not parents:
            return self._for_family(Family(name, (), {}))
        if callable(self._values):
            return self
        if (cells := cells_of(self._values, parents)) is not None:
            pairs = cells.arranged(parents, f"The table of {name!r}")
            if len(dict(pairs)) < len(pairs):
                raise InvalidModel(f"The table of {name!r} gives a row twice.")
            keys = [key for key, _ in pairs]
            values = _checked(
                name, [value for _, value in pairs], lambda i: describe_row(parents, keys[i])
            )
            return type(self)(dict(zip(keys, values.tolist(), strict=True)))
        return type(self)(_checked(name, self._values, lambda place: f"entry {place + 1}"))

    def _for_family(self, family: Family) -> Self:
        name, values, parents = family.name, self._values, list(family.parents)
        if family.continuous:
            raise InvalidModel(
                f"The utility {name!r} has the continuous parent {family.continuous[0]!r}, and its "
                "table needs states. Give that variable bins, or a discrete child for the utility."
            )
        check_table_size(name, shape := family.discrete_shape)
        keys = product(*family.parents.values())
        if callable(values):
            warn_of_argument_order(values, family)
            values = {
                key: _called(values, family, key) for key in product(*family.parents.values())
            }
        if not parents and (np.size(values) == 1 or hasattr(values, "columns")):
            values = np.ravel([*values.values()] if isinstance(values, Mapping) else values)
            values = values[0] if len(values) == 1 else values
        elif isinstance(values, Mapping):
            order = np.argsort(row_numbers(name, list(values), family.parents))
            values = as_numbers(name, [*values.values()])[order]
            values = values.reshape(shape) if values.ndim == 1 else values
        array = _checked(
            name, values, lambda place: describe_row(parents, next(islice(keys, place, None), ()))
        )
        if array.shape != shape:
            raise InvalidModel(
                f"The table of {name!r} has shape {array.shape}. It needs one number for each "
                f"combination of {listing(parents) or 'no parents'}, in the shape {shape}."
            )
        return type(self)(array)

    def _dense(self, family: Family) -> Floats:
        if not isinstance(self._values, np.ndarray):
            raise needs_a_network(family.name)
        return self._values

    def _n_parameters(self, states: States) -> int:
        return int(
            np.size(self._values) if isinstance(self._values, np.ndarray) else len(self._values)
        )

    def _to_json(self) -> Any:
        return np.where(self._values == FORBIDDEN, np.array(None), self._values).tolist()

    @classmethod
    def _from_json(cls, field: str, value: Any) -> Self:
        """JSON has no infinity, so what is forbidden is null there."""

        def restored(part: Any) -> Any:
            if isinstance(part, list):
                return [restored(each) for each in part]
            return FORBIDDEN if part is None else part

        return cls(restored(value))

    def _with_parents(self, family: Family, new: Family) -> Self:
        """A parent's new state is worth 0."""
        if new.continuous:
            self._for_family(new)  # which refuses them
        return type(self)(Table.arranged(self._values[..., None], family, new, 0.0)[..., 0])

    def _without_parent(self, family: Family, parent: str, shares: Shares) -> Self:
        axis = list(family.parents).index(parent)
        if (self._values == (first := self._values.take([0], axis))).all():
            return type(self)(first.squeeze(axis))
        weights = shares.given_others
        return type(self)((np.where(weights > 0, self._values, 0) * weights).sum(axis))

    def _with_states(self, family: Family, states: States) -> Self:
        raise InvalidModel(f"{family.name!r} is a utility, so it has no states.")

    def _grid(self, family: Family) -> Grid:
        labels = product(*family.parents.values())
        return Grid(
            tuple(family.parents), labels, ("utility",), "number", self._values.reshape(-1, 1)
        )

    def _row_number(self, family: Family, key: object) -> int:
        return Table(self._values)._row_number(family, key)

    def _with_grid(self, family: Family, numbers: Floats) -> Self:
        return type(self)(numbers.reshape(family.discrete_shape))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Payoffs) or type(self._values) is not type(other._values):
            return False
        if isinstance(self._values, np.ndarray):
            return np.array_equal(self._values, other._values)
        return bool(self._values == other._values)


def _called(function: Callable[..., Any], family: Family, key: tuple[str, ...]) -> Any:
    try:
        return function(*key)
    except Exception as error:
        row = describe_row(list(family.parents), key)
        raise InvalidModel(
            f"In the table of {family.name!r}, {row}: the function raised {error!r}."
        ) from error


def _checked(name: str, values: Any, describe: Callable[[int], str]) -> Floats:
    array = as_numbers(name, values)
    if (is_wrong := ~((np.abs(array) < _LARGEST) | (array == FORBIDDEN))).any():
        place = int(is_wrong.argmax())
        raise InvalidModel(
            f"In the table of {name!r}, {describe(place)} is {array.flat[place]}. A utility is a "
            f"number below {_LARGEST:g} in size, or -inf for what is forbidden."
        )
    array += 0.0  # -0.0 becomes 0.0
    return frozen(array)
