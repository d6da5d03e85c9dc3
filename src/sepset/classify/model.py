"""A fitted classifier as plain tables, and the exact posterior of its class.

Where a row shows all that the tables need, the posterior is a product of entries. A gap in a leaf
only drops that leaf's table. Any other row goes to the engine.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints, from_python, in_place
from sepset.engine.batch import Batch
from sepset.engine.factors import wanting
from sepset.engine.planning.sets import Sets, count_of, members_of, pack
from sepset.engine.sheets import Cases, Scores
from sepset.inference.numbering import numbering_of
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.resources import Resources
from sepset.tables.variables import Variable


@dataclass(frozen=True)
class Model:
    """`variables` are the data's, then any hidden one. A family is the parents, then the child."""

    variables: Sequence[Variable]
    target: int
    families: Sequence[tuple[int, ...]]
    tables: Sequence[Floats]
    n_parameters: int
    fitted: Network | None = None  # if it was made as one

    @classmethod
    def of(cls, net: Network, variables: Sequence[Variable], target: int) -> "Model":
        """Compact nodes are left to the engine, since their tables may be huge."""
        place = {variable.name: place for place, variable in enumerate(variables)}
        is_dense = all(isinstance(node.local, np.ndarray) for node in net.values())
        nodes = [net[variable.name] for variable in variables if is_dense]
        families = [tuple(place[v] for v in (*node.parents, node.name)) for node in nodes]
        return cls(variables, target, families, [n.table for n in nodes], net.n_parameters, net)

    @cached_property
    def network(self) -> Network:
        names = [variable.name for variable in self.variables]
        return self.fitted or Network(
            Node(name, states, [names[v] for v in family[:-1]], table, bins=bins)
            for (name, states, bins), family, table in zip(
                self.variables, self.families, self.tables, strict=True
            )
        )

    def posteriors(self, codes: Codes, resources: Resources) -> Floats:
        """Rows × classes; NaN for an impossible row. The target's own codes are not looked at."""
        sizes = np.array([len(variable.states) for variable in self.variables], np.int64)
        n_rows, known = codes.shape[1], np.delete(np.arange(len(codes)), self.target)
        logs, is_open = np.zeros((n_rows, sizes[self.target])), np.ones(n_rows, np.int64)
        if len(self.families) == len(codes):
            is_open[:], cells = 0, np.empty(n_rows, np.int64)
            tables, flat = self._logs, logs.reshape(-1)
            _look_up.compiled(tables, sizes, self.target, codes.reshape(-1), cells, flat, is_open)
        with np.errstate(invalid="ignore"):
            found = np.exp(logs - logs.max(axis=1, keepdims=True))
        found /= found.sum(axis=1, keepdims=True)
        if len(rows := np.flatnonzero(is_open)):
            found[rows] = self._by_engine(known, codes[known].take(rows, axis=1), resources)
        return np.asarray(found)

    @cached_property
    def _logs(self) -> "_Tables":
        with np.errstate(divide="ignore"):
            logs = np.log(np.concatenate(self.tables, axis=None))
        is_leaf = np.ones(len(self.families), np.int64)
        is_leaf[[v for family in self.families for v in family[:-1]]] = 0
        start = np.cumsum([0, *(table.size for table in self.tables)])
        return _Tables(pack(self.families), start, logs, is_leaf)

    def _by_engine(self, known: Ints, codes: Codes, resources: Resources) -> Floats:
        numbering, n = numbering_of(self.network), codes.shape[1]
        numbers = np.array(numbering.numbers(variable.name for variable in self.variables))
        wanted = wanting(numbering.factors, [numbers[self.target]])
        cases, slots = Cases(numbers[known], codes.reshape(-1), n), np.empty((wanted.n_slots, n))
        batch = Batch(numbering.factors, wanted, cases, n, None, resources)
        batch.score(cases, Scores(np.empty(n), slots.reshape(-1), n), lambda done: None)
        return slots.T


class _Tables(NamedTuple):
    families: Sets
    start: Ints
    logs: Floats
    is_leaf: Ints


@from_python
@in_place
def _look_up(
    tables: _Tables, sizes: Ints, target: int, codes: Codes, cells: Ints, out: Floats, is_open: Ints
) -> None:
    """Add each table's entries to `out`, which is `[row, class]`."""
    n_rows, n_classes = len(cells), sizes[target]
    for child in range(count_of(tables.families)):
        for row in range(n_rows):
            cells[row] = 0
        stride = 0
        for v in members_of(tables.families, child):
            column, size, stride = (
                codes[v * n_rows :],
                sizes[v],
                1 if v == target else stride * sizes[v],
            )
            for row in range(n_rows):
                code = 0 if v == target else column[row]
                cells[row] = NONE if (cells[row] | code) < 0 else cells[row] * size + code
        own, logs = codes[child * n_rows :], tables.logs[tables.start[child] :]
        for row in range(n_rows):
            if cells[row] != NONE:
                for label in range(n_classes):
                    out[row * n_classes + label] += logs[cells[row] + label * stride]
            elif child == target or own[row] != NONE or not tables.is_leaf[child]:
                is_open[row] = 1
