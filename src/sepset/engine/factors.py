"""A network as the engine sees it: numbered variables and flat tables."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.engine.domains import supports_of
from sepset.engine.planning.sets import Sets, pack
from sepset.engine.ties import ranking_logs

Scope = tuple[int, ...]


class Packed(NamedTuple):
    """Factor `f` holds `values[start[f] : start[f + 1]]`, its last variable fastest."""

    sizes: Ints  # by variable
    scopes: Sets  # by factor
    start: Ints
    span: Floats  # the largest |log2| of a positive entry
    values: Floats


class Factors:
    """Factor `v` is the table of variable `v` given its parents, which have lower numbers.

    Any further factors are weights over variables, such as soft evidence.
    """

    def __init__(self, scopes: Sequence[Scope], tables: Sequence[Floats], n_variables: int) -> None:
        self.scopes, self.tables = tuple(scopes), tuple(tables)
        self.sizes = tuple(table.shape[-1] for table in self.tables[:n_variables])
        self._network: Factors | None = None  # the same without the further factors

    def with_weights(self, weights: Sequence[tuple[Scope, Floats]]) -> "Factors":
        if not weights:
            return self
        scopes, tables = zip(*weights, strict=True)
        extended = Factors(self.scopes + scopes, self.tables + tables, len(self.sizes))
        extended._network = self._network or self
        return extended

    @cached_property
    def supports(self) -> Sets:
        """Where the network's own tables are positive; see `domains`."""
        return (
            self._network.supports if self._network else supports_of(self.tables[: len(self.sizes)])
        )

    @cached_property
    def packed(self) -> Packed:
        values = np.concatenate([np.empty(0), *self.tables], axis=None)
        start = np.cumsum([0, *(table.size for table in self.tables)], dtype=np.int64)
        positive = np.where(values > 0, values, 1.0)
        least, most = (
            extreme.reduceat(positive, start[:-1]) for extreme in (np.minimum, np.maximum)
        )
        span = np.maximum(-np.log2(least), np.log2(most))
        return Packed(np.array(self.sizes, np.int64), pack(self.scopes), start, span, values)

    @cached_property
    def packed_logs(self) -> Packed:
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
        _, scopes, start, _, logs = self.packed_logs
        steps = np.array(states, np.int64)[scopes.members] * self._strides
        return np.asarray(logs[start[:-1] + np.add.reduceat(steps, scopes.start[:-1])])

    @cached_property
    def ranks(self) -> list[Floats]:
        """The logarithms by which explanations are ranked; see `ties`."""
        n = len(self.sizes)
        return [ranking_logs(table, f if f < n else None) for f, table in enumerate(self.tables)]

    @cached_property
    def packed_ranks(self) -> Packed:
        return self.packed._replace(values=np.concatenate([np.empty(0), *self.ranks], axis=None))


class Wanted(NamedTuple):
    """Which posteriors to compute, and the slot in a row's output at which each begins."""

    variable_slot: Ints  # NONE where it is not wanted
    factor_slot: Ints  # the joint over a factor's variables, laid out as its table is
    n_slots: int
    best_states: bool = False  # the best explanation instead: slot `v` gets the state of `v`
    draws: int = 0  # posterior samples instead: slot `draw × variables + v` gets a state of `v`
    key: int = 0  # their random numbers


def wanting(factors: Factors, variables: Sequence[int] = (), joints: Sequence[int] = ()) -> Wanted:
    """Slots for the marginals of `variables`, then for the joints of the factors `joints`."""
    lengths = [factors.sizes[v] for v in variables] + [factors.tables[f].size for f in joints]
    starts = np.cumsum([0, *lengths])
    variable_slot = np.full(len(factors.sizes), NONE)
    factor_slot = np.full(len(factors.scopes), NONE)
    variable_slot[list(variables)] = starts[: len(variables)]
    factor_slot[list(joints)] = starts[len(variables) : -1]
    return Wanted(variable_slot, factor_slot, int(starts[-1]))


def wanting_best_states(factors: Factors) -> Wanted:
    n = len(factors.sizes)
    return Wanted(np.arange(n), np.full(len(factors.scopes), NONE), n, best_states=True)


def wanting_draws(factors: Factors, draws: int, key: int) -> Wanted:
    n = len(factors.sizes)
    return Wanted(np.arange(n), np.full(len(factors.scopes), NONE), draws * n, False, draws, key)
