"""Drafts: rows of a table that were typed in, and are not in the network yet.

A draft is filed under the ids of its node and of the states that its row is for. So it stays with
its row through renaming and reordering, and can never land in another.
"""

from collections.abc import Mapping
from functools import cache
from itertools import product
from math import inf, isfinite, isnan
from typing import NamedTuple

import numpy as np

from sepset.errors import listing, warn
from sepset.explorer.document import Document, Ids
from sepset.explorer.grids import form_of, grid_of, is_compact, node_at
from sepset.explorer.models import role_of, source_of, states_of
from sepset.explorer.typed_numbers import parse_number, separator_fault
from sepset.explorer.wording import title_of
from sepset.model.continuous.normal import LARGEST

_TOLERANCE = 1e-4  # within it, the network scales a row without a warning
_PER_LAG = 2**32  # added to an id, since a variable may be a parent at several lags


class RowId(NamedTuple):
    """A node's id, and for its row the node's form and the parents' state ids: "Table 7 12"."""

    node: int
    row: str


Draft = Mapping[int, str]  # the text of each cell that was typed in, by its column's id
Drafts = Mapping[RowId, Draft]


class CheckedRow(NamedTuple):
    """A draft's numbers, what is wrong with them and where, and the nearest valid row, if any."""

    values: list[float]
    fault: str
    faulty: list[bool]
    scaled: list[float] | None


class Rows:
    """The rows and columns of one node's grid, by position and by id.

    Of a dynamic network's variable, it is the node that `step` has.
    """

    def __init__(self, document: Document, name: str, step: int | None = None) -> None:
        self.step, self.node = step, node = node_at(document.net, name, step)
        self.node_id, own_states = document.ids[node.name]
        self._grid, self._is_compact = grid_of(node), is_compact(node)
        self._form = form_of(node) + (f"@{step}" if step else "")
        parents = [_parent_ids(document, parent) for parent in node.parents]
        self._parents = [each.states for each in parents if each.states]
        numbers = [each.node for each in parents if not each.states]
        own = [self.node_id, -self.node_id][: 1 + (role_of(node) == "number")]  # a mean and an sd
        terms = [*own[1:], *numbers, *(state for states in self._parents for state in states)]
        self._causes = [(), *((term,) for term in terms)]
        fixed = own[:1] if self._is_compact else (*own, *numbers)
        self.columns = own_states if self._grid.columns == states_of(node) else tuple(fixed)

    @classmethod
    def holding(cls, document: Document, name: str, row: str) -> "Rows":
        """Return those of the node that a row's id belongs to."""
        step = row.partition(" ")[0].partition("@")[2]
        return cls(document, name, int(step) if step.isdecimal() else 0)

    def __len__(self) -> int:
        return len(self._grid.numbers)

    def id_at(self, index: int) -> RowId:
        if self._is_compact:
            return self._id(self._causes[index])
        places = np.unravel_index(index, [len(states) for states in self._parents])
        return self._id(tuple(each[i] for each, i in zip(self._parents, places, strict=True)))

    def indices(self, row: str) -> list[int]:
        """Return where the row with this id is: nowhere if it is gone, often under a new parent."""
        form, *words = row.split(" ")
        wanted = set(words)
        if form != self._form:
            return []
        if self._is_compact:
            return [i for i, cause in enumerate(self._causes) if set(map(str, cause)) == wanted]
        named = [[i for i, s in enumerate(states) if str(s) in wanted] for states in self._parents]
        if sum(map(len, named)) < len(wanted):
            return []
        shape = [len(states) for states in self._parents]
        choices = (places or range(size) for places, size in zip(named, shape, strict=True))
        return [int(np.ravel_multi_index(places, shape)) for places in product(*choices)]

    def check(self, index: int, draft: Draft) -> CheckedRow:
        """Check a row. The cells that were not typed in keep their numbers, to the last digit."""
        stored = zip(self.columns, self._grid.numbers[index].tolist(), strict=True)
        read = _utility if role_of(self.node) == "utility" else parse_number
        values = [read(draft[column]) if column in draft else p for column, p in stored]
        total, cells = sum(values), self._grid.cells
        faulty = [isnan(p) if cells == "number" else not 0 <= p <= 1 for p in values]
        if any(map(isnan, values)):
            example = "12.5 or -3" if cells == "number" else "0.25, 25% or 1/4"
            fault = (
                separator_fault(*draft.values()) or f"Each cell needs a number, such as {example}."
            )
        elif any(faulty):
            fault = "A probability lies between 0 and 1."
        elif any(faulty := [isfinite(x) and abs(x) >= LARGEST for x in values]):
            fault = f"A number must be below {LARGEST:g} in size."
        elif any(faulty := [x < 0 and self._is_sd(index, i) for i, x in enumerate(values)]):
            fault = "An sd cannot be negative."
        elif cells == "distribution" and abs(total - 1) > _TOLERANCE:
            fault, faulty = f"The row sums to {total:.6g}, not 1.", [True] * len(values)
        else:
            return CheckedRow(values, "", faulty, values)
        can_scale = cells == "distribution" and 0 < total < np.inf and min(values) >= 0
        return CheckedRow(values, fault, faulty, [p / total for p in values] if can_scale else None)

    def _is_sd(self, index: int, column: int) -> bool:
        return role_of(self.node) == "number" and (index if self._is_compact else column) == 1

    def _id(self, states: tuple[int, ...]) -> RowId:
        return RowId(self.node_id, " ".join([self._form, *map(str, sorted(states))]))


def _parent_ids(document: Document, parent: str) -> Ids:
    variable, lag = source_of(document.net, parent)
    node, states = document.ids[variable]
    return Ids(node + lag * _PER_LAG, tuple(state + lag * _PER_LAG for state in states))


def _utility(text: str) -> float:
    is_forbidden = text.strip().lower().replace("−", "-") in ("forbidden", "-inf", "-∞")
    return -inf if is_forbidden else parse_number(text)


def carried_drafts(drafts: Drafts, old: Document, new: Document) -> Drafts:
    """Return the drafts as they stand in an edited document, and warn of any that has no row."""
    carried, lost = dict[RowId, Draft](), set[str]()
    rows_of = cache(lambda node, form: Rows.holding(new, new.names[node], form))
    for (node, row), draft in drafts.items():
        rows = rows_of(node, row.partition(" ")[0]) if node in new.names else None
        cells = {column: text for column, text in draft.items() if rows and column in rows.columns}
        if rows and cells and (indices := rows.indices(row)):
            carried |= {rows.id_at(index): cells for index in indices}
        else:
            lost.add(title_of(old.net[old.names[node]]))
    if lost:
        warn(
            f"Unfinished rows of {listing(sorted(lost))} have no place now. Undo brings them back."
        )
    return carried
