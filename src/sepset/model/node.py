"""A discrete variable with its states, its parents and its distribution given them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from sepset.compiling import Floats
from sepset.errors import InvalidModel
from sepset.labels import Labels, number_of
from sepset.model.bins import Bins
from sepset.model.continuous.normal import Normal
from sepset.model.labelled import as_frame, in_state_order
from sepset.model.local import LabelledRows, LocalDistribution, RowFunction, Table
from sepset.model.local.causal_independence import CausalEffects
from sepset.model.local.table import needs_a_network
from sepset.model.node_base import NodeBase, distinct_labels
from sepset.tabular import frame_of, free_heading

if TYPE_CHECKING:
    import polars as pl

Local = Floats | LocalDistribution | dict[tuple[object, ...], Floats]
TableOption = ArrayLike | Mapping[Any, Any] | Callable[..., Any] | LocalDistribution


class Node(NodeBase):
    """A discrete variable of a network.

    `table` is an array with axes `(*parents, node)`, a mapping from parent states (a tuple for
    several parents) to a row, a labelled Series or frame, or a function from the parents' states to
    a row or a state. It may also be a `NoisyOr`, `NoisyMax`, `Logistic` or `Softmax`, whose causes
    stand in for `parents` if those are left out.

    Rows within 0.02 of summing to 1 are normalised; others are refused. States are text
    labels: other values are turned into text. With `bins`, one for each state, a raw number is
    accepted wherever a state is.

    >>> rain = Node("rain", ["yes", "no"], table=[0.2, 0.8])
    >>> wet = Node("wet", ["yes", "no"], ["rain"], table={"yes": [0.9, 0.1], "no": [0.1, 0.9]})
    >>> rain.table
    array([0.2, 0.8])
    """

    def __init__(
        self,
        name: str,
        states: Iterable[object],
        parents: Iterable[str] = (),
        table: TableOption | None = None,
        *,
        bins: Bins | None = None,
        title: str | None = None,
        position: Sequence[float] | None = None,
        description: str | None = None,
    ) -> None:
        super().__init__(name, parents, title, position, description)
        self._states = distinct_labels(self._name, "state", states)
        if not self._states:
            raise InvalidModel(f"{self._name!r} needs at least one state.")
        if table is None:
            raise InvalidModel(f"{self._name!r} needs a table.")
        self._labels = Labels(self._states)
        self._bins = None if bins is None else _checked_bins(self._name, self._states, bins)
        self._hold(table if isinstance(table, LocalDistribution) else self._as_local(table))

    def _as_local(self, table: Any) -> LocalDistribution:
        if isinstance(table, Normal) or (
            isinstance(table, Mapping) and isinstance(next(iter(table.values()), None), Normal)
        ):
            raise InvalidModel(f"{self._name!r} has states. For a Normal, use a GaussianNode.")
        if callable(table):
            return RowFunction(table, self._bins)
        table = in_state_order(self._name, self._states, self._parents, table)
        return LabelledRows(table) if isinstance(table, Mapping) else Table(table)

    @property
    def states(self) -> tuple[str, ...]:
        """The labels of its states, in the order of the table's last axis."""
        return self._states

    @property
    def bins(self) -> Bins | None:
        """The ranges of numbers that its states stand for, if they do."""
        return self._bins

    @property
    def local(self) -> Local:
        """The distribution as stored: in a network, a table or a compact form."""
        given: Local = self._local._as_given()
        return given

    @property
    def table(self) -> Floats:
        """P(node | parents) as a read-only array with axes `(*parents, node)`, or `TooLarge`."""
        if not self._local._STORES_TABLE and len(self._family.parents) < len(self._parents):
            raise needs_a_network(self._name)
        return self._local._dense(self._family)

    def to_frame(self) -> "pl.DataFrame":
        """The table as a Polars frame: a column for each parent, and then one for each state.

        Where a state is spelled like a variable of the family, it has a row for each entry instead.

        A `Softmax` of numbers has no table, and gives its scores: a row for the bias and for each
        weight, labelled by `term` and a discrete parent's `state`.

        >>> import sepset as ss
        >>> ss.example("burglary")["JohnCalls"].to_frame().rows()
        [('yes', 0.9, 0.1), ('no', 0.05, 0.95)]
        """
        if len(self._family.parents) < len(self._parents):
            raise needs_a_network(self._name)
        if self._family.continuous:
            headings, labels, states, _, weights = self._local._grid(self._family)
            columns = {free_heading(h, states): str for h in headings} | dict.fromkeys(
                states, float
            )
            rows = zip(labels, weights.tolist(), strict=True)
            return frame_of(columns, ((*label, *row) for label, row in rows))
        return as_frame({**self._family.parents, self._name: self._states}, self.table)

    @property
    def _is_softmax_of_numbers(self) -> bool:
        return bool(self._family.continuous)

    @cached_property
    def _effects(self) -> CausalEffects | None:
        """For a noisy node of a network, each parent's own effect."""
        return self._local._causal_effects(self._family)

    def _arguments(self) -> dict[str, Any]:
        return {
            "name": self._name,
            "states": self._states,
            "parents": self._parents,
            "table": self.local,
            "bins": self._bins,
        } | self._notes()

    def _comparable(self) -> tuple[object, ...]:
        return self._name, self._states, self._parents, self._local, self._bins

    def __repr__(self) -> str:
        return f"<Node {self._name!r}: states {self._states}, parents {self._parents}>"


def _checked_bins(name: str, states: tuple[str, ...], bins: Bins) -> Bins:
    if not (isinstance(bins, Bins) and len(bins.representatives) == len(states)):
        raise InvalidModel(f"{name!r} needs a Bins with one bin for each state, not {bins!r}.")
    if numbers := [state for state in states if not isnan(number_of(state))]:
        raise InvalidModel(
            f"{name!r} has bins, so its state {numbers[0]!r} would be taken for a raw number. "
            "Use words, or bins.labels."
        )
    return bins
