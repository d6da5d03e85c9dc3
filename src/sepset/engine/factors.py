"""A network as the engine sees it: numbered variables and flat tables."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, check_range
from sepset.compiling.sets import Sets, pack
from sepset.engine.domains import supports_of
from sepset.engine.ties import ranking_logs

Scope = tuple[int, ...]


class PackedFactors(NamedTuple):
    """Factors as kernels see them: `f` is `values[start[f] : start[f + 1]]`, in C order."""

    sizes: Ints  # by variable
    scopes: Sets  # by factor
    start: Ints
    span: Floats  # the largest |log2| of a positive entry
    values: Floats
    row_start: Ints  # for a by-row factor: where it begins among a row's likelihoods; else NONE


class Factors:
    """The tables whose product is a model's joint distribution.

    Factor `v` is the table of variable `v` given its parents, which have lower numbers. Any further
    factors are weights over variables, such as soft evidence. Those listed in `by_row` hold ones
    here, and take their numbers from each row's evidence.
    """

    def __init__(
        self,
        scopes: Sequence[Scope],
        tables: Sequence[Floats],
        n_variables: int,
        by_row: Sequence[int] = (),
    ) -> None:
        self.scopes, self.tables, self.by_row = tuple(scopes), tuple(tables), tuple(by_row)
        self.sizes = tuple(table.shape[-1] for table in self.tables[:n_variables])
        self.n_members = sum(map(len, self.scopes))  # nodes plus arcs
        self._network: Factors | None = None  # the same without the further factors

    def with_weights(self, weights: Sequence[tuple[Scope, Floats]]) -> "Factors":
        """Return these factors with further ones, which are the same for every row."""
        if not weights:
            return self
        scopes, tables = zip(*weights, strict=True)
        extended = Factors(self.scopes + scopes, self.tables + tables, len(self.sizes), self.by_row)
        extended._network = self._network or self
        return extended

    def with_likelihoods_by_row(self, scopes: Sequence[Scope]) -> "Factors":
        """Return these factors with a by-row one over each scope."""
        extended = self.with_weights([(s, np.ones([self.sizes[v] for v in s])) for s in scopes])
        extended.by_row += tuple(range(len(self.scopes), len(extended.scopes)))
        return extended

    def split(
        self, slots: Floats, variables: Sequence[int], factors: Sequence[int]
    ) -> list[Floats]:
        """Return views of successive slots: a vector for each variable, a table for each factor."""
        sizes, tables = self.sizes, [self.tables[factor] for factor in factors]
        ends = [*accumulate([sizes[v] for v in variables] + [t.size for t in tables], initial=0)]
        parts = [slots[begin:end] for begin, end in pairwise(ends)]
        for place, table in enumerate(tables, len(variables)):
            parts[place] = parts[place].reshape(table.shape)
        return parts

    @cached_property
    def most_entries(self) -> int:
        """The size of the largest table."""
        return max((table.size for table in self.tables), default=1)

    @cached_property
    def size_array(self) -> Ints:
        return np.array(self.sizes, np.int64)

    @cached_property
    def supports(self) -> Sets:
        """Where the network's own tables are positive; see `domains`."""
        return (
            self._network.supports if self._network else supports_of(self.tables[: len(self.sizes)])
        )

    @cached_property
    def packed(self) -> PackedFactors:
        scopes = pack(self.scopes)
        check_range("A variable", scopes.members, 0, len(self.sizes))
        lengths = [length for table in self.tables for length in table.shape]
        if self.size_array[scopes.members].tolist() != lengths or any(
            table.ndim != len(scope) for table, scope in zip(self.tables, self.scopes, strict=True)
        ):
            raise ValueError("A table's shape is not that of its scope.")
        values = np.concatenate([np.empty(0), *self.tables], axis=None)
        start = np.cumsum([0, *(table.size for table in self.tables)], dtype=np.int64)
        positive = np.where(values > 0, values, 1.0)
        least, most = (
            extreme.reduceat(positive, start[:-1]) for extreme in (np.minimum, np.maximum)
        )
        span = np.maximum(-np.log2(least), np.log2(most))
        row_start, by_row = np.full(len(self.scopes), NONE), list(self.by_row)
        row_start[by_row] = np.cumsum([0, *(self.tables[factor].size for factor in by_row)])[:-1]
        return PackedFactors(self.size_array, scopes, start, span, values, row_start)

    @cached_property
    def zeros(self) -> bytes:
        """Where the values are zero, as bits."""
        return np.packbits(self.packed.values == 0).tobytes()

    @cached_property
    def start_of_equal(self) -> Ints:
        """By factor: where the first table of the same numbers begins, which the cache may hold."""
        firsts: dict[bytes, int] = {}
        pairs = zip(self.tables, self.packed.start.tolist(), strict=False)
        return np.array([firsts.setdefault(table.tobytes(), at) for table, at in pairs], np.int64)

    @cached_property
    def first_equal(self) -> Ints:
        """For each of the packed values, the place of the first that equals it."""
        return _first_equal(self.packed.values)

    @cached_property
    def first_equal_rank(self) -> Ints:
        return _first_equal(self.packed_ranks.values)

    @cached_property
    def packed_logs(self) -> PackedFactors:
        with np.errstate(divide="ignore"):
            return self.packed._replace(values=np.log(self.packed.values))

    @cached_property
    def _strides(self) -> Ints:
        """By place in each scope."""
        shapes = (table.shape for table in self.tables)
        return np.array(
            [prod(shape[i + 1 :]) for shape in shapes for i in range(len(shape))], np.int64
        )

    def logs_at(self, states: Sequence[int]) -> Floats:
        """The logarithm of each factor when every variable is in its given state."""
        _, scopes, start, _, logs, _ = self.packed_logs
        steps = np.array(states, np.int64)[scopes.members] * self._strides
        return np.asarray(logs[start[:-1] + np.add.reduceat(steps, scopes.start[:-1])])

    @cached_property
    def ranks(self) -> list[Floats]:
        """The logarithms by which explanations are ranked; see `ties`."""
        n = len(self.sizes)
        return [ranking_logs(table, f if f < n else None) for f, table in enumerate(self.tables)]

    @cached_property
    def packed_ranks(self) -> PackedFactors:
        return self.packed._replace(values=np.concatenate([np.empty(0), *self.ranks], axis=None))


def _first_equal(values: Floats) -> Ints:
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(firsts[places])
