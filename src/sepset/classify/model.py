"""A fitted classifier as plain tables, and the exact posterior of its class.

Where a row shows all that the tables need, the posterior is a product of entries. A gap in a leaf
only drops that leaf's table. Any other row goes to the engine.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from sepset.compiling import (
    NONE,
    Codes,
    Floats,
    Ints,
    check_range,
    from_python,
    in_place,
)
from sepset.compiling.sets import Sets, count_of, members_of, pack
from sepset.context import Context
from sepset.distributions.joints import conditioned
from sepset.engine.evidence import CodedEvidence
from sepset.engine.outputs import Marginals
from sepset.engine.program import prepare
from sepset.errors import InvalidArgument
from sepset.inference.variable_index import index_of
from sepset.learning.prediction.cases import state_flags
from sepset.learning.priors import NetworkPrior, Prior, count_by_entry
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.tables.chunks import Chunk
from sepset.tables.schema import Variable

_FEW_CELLS = 4096  # for more, NumPy takes twice the time of a kernel that compiles in a second
_LOGS_AT_ONCE = 2**18


class Classifier(Protocol):
    """A fitted classifier, with continuous features or without."""

    @property
    def network(self) -> Network: ...

    @property
    def target(self) -> int: ...

    @property
    def n_parameters(self) -> int: ...

    def posteriors(self, data: Chunk, context: Context) -> Floats: ...


@dataclass(frozen=True)
class Model:
    """A classifier's tables, each over a family: the parents, then the child.

    `variables` are the data's, then any hidden one.
    """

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
        is_dense = all(node._local._STORES_TABLE for node in net.values())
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

    def posteriors(self, data: Chunk, context: Context) -> Floats:
        """Rows × classes; NaN for an impossible row. The target's own codes are not looked at."""
        codes = data.codes
        sizes = np.array([len(variable.states) for variable in self.variables], np.int64)
        n_rows, known = codes.shape[1], np.delete(np.arange(len(codes)), self.target)
        logs, is_open = np.zeros((n_rows, sizes[self.target])), np.ones(n_rows, np.int64)
        if len(self.families) == len(codes):
            is_open[:], cells = 0, np.empty(n_rows, np.int64)
            tables, flat = self._logs, logs.reshape(-1)
            check_range("A state code", codes, NONE, sizes)
            look_up = _look_up.for_job(codes.size <= _FEW_CELLS)
            look_up(tables, sizes, self.target, codes.reshape(-1), cells, flat, is_open)
        with np.errstate(invalid="ignore"):
            found = np.exp(logs - logs.max(axis=1, keepdims=True))
        found /= found.sum(axis=1, keepdims=True)
        if len(rows := np.flatnonzero(is_open)):
            found[rows] = self._by_engine(known, codes[known].take(rows, axis=1), context)
        return np.asarray(found)

    @cached_property
    def _logs(self) -> "_Tables":
        with np.errstate(divide="ignore"):
            logs = np.log(np.concatenate(self.tables, axis=None))
        is_leaf = np.ones(len(self.families), np.int64)
        is_leaf[[v for family in self.families for v in family[:-1]]] = 0
        start = np.cumsum([0, *(table.size for table in self.tables)])
        return _Tables(pack(self.families), start, logs, is_leaf)

    def _by_engine(self, known: Ints, codes: Codes, context: Context) -> Floats:
        index = index_of(self.network)
        numbers = np.array(index.numbers(variable.name for variable in self.variables))
        evidence, output = CodedEvidence(numbers[known], codes), Marginals([numbers[self.target]])
        return prepare(index.factors, output, evidence, context).run(evidence).values.T


@dataclass(frozen=True)
class MixtureModel(Model):
    """One whose last variable is hidden, and in which no feature is a parent.

    A gap then only drops its feature's table, so no row needs the engine.
    """

    def posteriors(self, data: Chunk, context: Context) -> Floats:
        check_range("A state code", data.codes, NONE, data.sizes)
        by_state, by_class = self._mixture_logs
        flags, step = state_flags(data, self.target), 1 + _LOGS_AT_ONCE // by_class.size
        found = np.empty((data.n_rows, len(by_class)))
        for first in range(0, data.n_rows, step):
            logs = flags[first : first + step] @ by_state
            logs = logs.reshape(len(logs), -1, by_class.shape[1]) + by_class
            with np.errstate(invalid="ignore"):
                logs -= logs.max(axis=(1, 2), keepdims=True)
            sums = np.exp(logs, out=logs).sum(axis=2)
            found[first : first + step] = sums / sums.sum(axis=1, keepdims=True)
        return found

    @cached_property
    def _mixture_logs(self) -> tuple[Floats, Floats]:
        """The features' states × what they depend on; and classes × hidden states."""
        hidden, logs = len(self.variables) - 1, {}
        for family, table in zip(self.families, self.tables, strict=True):
            own = [v for v in family if v not in (self.target, hidden)]
            order = [*own, self.target, hidden]
            shape = [len(self.variables[v].states) if v in family else 1 for v in order]
            axes = [family.index(v) for v in order if v in family]
            with np.errstate(divide="ignore"):
                logs[family[-1]] = np.log(table).transpose(axes).reshape(shape)
        by_class = logs.pop(hidden) + logs.pop(self.target)
        lines = [own.reshape(len(own), -1) for own in logs.values()]
        lines.insert(self.target, np.zeros((len(by_class), lines[0].shape[1])))
        return np.vstack(lines), by_class


def estimated(counts: Floats, prior: Prior) -> Floats:
    """Return a table's probabilities from its counts."""
    if isinstance(prior, NetworkPrior):
        raise InvalidArgument("A NetworkPrior needs a graph of your own as the structure.")
    if prior is None:
        return conditioned(counts)
    totals = counts + count_by_entry(prior, counts.size)
    totals /= totals.sum(axis=-1, keepdims=True)
    return totals


def unused_name(name: str, variables: Sequence[Variable]) -> str:
    """Return a name for a hidden variable."""
    while any(variable.name == name for variable in variables):
        name += "_"
    return name


class _Tables(NamedTuple):
    """The logarithms of a model's tables, as the kernel sees them."""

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


@_look_up.in_numpy
def _look_up_in_numpy(
    tables: _Tables, sizes: Ints, target: int, codes: Codes, cells: Ints, out: Floats, is_open: Ints
) -> None:
    columns, logs = codes.reshape(len(sizes), -1, 1), out.reshape(-1, sizes[target])
    for child in range(count_of(tables.families)):
        entries, has_gap = np.zeros(logs.shape, np.int64), np.zeros((len(logs), 1), bool)
        for v in members_of(tables.families, child):
            entries = entries * sizes[v] + (
                np.arange(sizes[v]) if v == target else columns[v].clip(0)
            )
            has_gap |= v != target and columns[v] == NONE
        logs += np.where(has_gap, 0.0, tables.logs[tables.start[child] + entries])
        is_dropped = child != target and tables.is_leaf[child] == 1 and columns[child] == NONE
        is_open |= (has_gap & np.logical_not(is_dropped))[:, 0]
