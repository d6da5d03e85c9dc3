"""Steps as the engine's rows: each distinct step, with each state of its unobserved interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import prod

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.context import Context
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.pieces import Piece, Rows
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.distinct import distinct_rows
from sepset.tables.sequences.steps import Steps

_FEW_KINDS = 2**16  # of step: so few are found by counting


@dataclass(frozen=True)
class Part:
    """Some variables' nodes at steps like `step`, as a matrix from `before` to `after` for each.

    For a vector, `before` is empty. The arrays of its distinct steps lie one after another, from
    each `start`, and `kind` says which each step has. Its `rows` give the numbers at their
    `entries`; at any other entry a variable would be in two states at once.
    """

    names: Sequence[str]
    step: int
    members: Sequence[Lagged]  # the discrete ones, sorted by name as a piece's are
    passed_on: Sequence[Lagged]
    rows: Rows
    entries: Ints
    start: Ints
    n_after: Ints  # by distinct step
    kind: Codes

    @classmethod
    def of(
        cls,
        interface: Interface,
        names: Sequence[str],
        step: int,
        is_matrix: bool,
        steps: Steps,
        which: Ints,
        skipped: Ints | None = None,
    ) -> "Part":
        """The places in `which` that are `skipped` have another part, and count for nothing."""
        dbn = interface.dbn
        before, after = interface.received(step) if is_matrix else [], interface.passed_on(step)
        family = {lagged(v) for name in names for v in (name, *dbn.node(name, step).parents)}
        every = sorted({*family, *before, *after}, key=lambda member: member.name)
        members = [member for member in every if member.variable not in dbn._gaussians]
        varying = [m for m in members if m.variable not in steps.hidden]
        seen = steps.at(varying, which)
        numbers = steps.at([m for m in every if m in family and m not in members], which, float)
        if skipped is not None and len(skipped):
            is_skipped = np.zeros(len(which), bool)
            is_skipped[skipped] = True
            stand_in = [is_skipped.argmin()]
            seen[:, skipped], numbers[:, skipped] = seen[:, stand_in], numbers[:, stand_in]
        for line, member in zip(seen, varying, strict=True):
            if member not in family:  # then all that matters is whether it is a gap
                np.minimum(line, 0, out=line)
        if len(numbers):
            kind = np.arange(len(which), dtype=np.int32)
        else:
            seen, kind = _distinct(seen, interface.sizes(varying))
        codes = np.full((len(members), seen.shape[1]), NONE, np.int32)
        codes[[*map(members.index, varying)]] = seen
        is_open = dict(zip(members, codes == NONE, strict=True))
        size = dict(zip(members, interface.sizes(members), strict=True))

        def count(some: Sequence[Lagged]) -> Ints:
            ones = np.ones(codes.shape[1], np.int64)
            return reduce(np.multiply, (np.where(is_open[m], size[m], 1) for m in some), ones)

        listed = list(dict.fromkeys([*before, *after]))
        n_rows, n_after = count(listed), count(after)
        own, start = np.arange(len(n_rows)).repeat(n_rows), offsets(count(before) * n_after)
        rest, filled = np.arange(len(own)) - offsets(n_rows)[own], codes.take(own, axis=1)
        for member in reversed(listed):
            line = filled[members.index(member)]
            radix = np.where(is_open[member], size[member], 1)[own]
            rest, state = np.divmod(rest, radix)
            np.copyto(line, state, "unsafe", where=line == NONE)
        place = np.zeros(len(own), np.int64)
        for member in (*before, *after):
            place = np.where(
                is_open[member][own], place * size[member] + filled[members.index(member)], place
            )
        rows = Rows(filled, numbers.take(own, axis=1) if len(numbers) else np.empty((0, len(own))))
        return cls(names, step, members, after, rows, start[own] + place, start, n_after, kind)

    @cached_property
    def mirror(self) -> Ints:
        """By entry: its place, were each matrix transposed."""
        lengths = np.diff(self.start)
        first, n_after = self.start[:-1].repeat(lengths), self.n_after.repeat(lengths)
        i, j = np.divmod(np.arange(self.start[-1]) - first, n_after)
        return np.asarray(first + j * (lengths // self.n_after).repeat(lengths) + i)

    def piece(self, dbn: DynamicNetwork, context: Context) -> Piece:
        nodes = [dbn.node(name, self.step) for name in self.names]
        return Piece.of(dbn, nodes, self.members, context)

    def spread(self, by_row: Floats | float) -> Floats:
        """Return logarithms by entry."""
        found = np.full(self.start[-1], -np.inf)
        found[self.entries] = by_row
        return found

    def codes_of(self, member: Lagged) -> Codes:
        return np.asarray(self.rows.codes[self.members.index(member)])


def _distinct(codes: Codes, sizes: Sequence[int]) -> tuple[Codes, Codes]:
    """Return the distinct steps' codes, and each step's place among them."""
    if not sizes:
        return codes[:, :1], np.zeros(codes.shape[1], np.int32)
    if prod(sizes) ** 2 <= min(codes.shape[1], _FEW_KINDS) and codes.min() != NONE:
        every = np.indices(sizes, np.int32).reshape(len(sizes), -1)  # cheaper than to look
        return every, reduce(
            lambda keys, v: keys * sizes[v] + codes[v], range(1, len(sizes)), codes[0]
        )
    if prod(shape := [size + 1 for size in sizes]) > _FEW_KINDS:
        distinct, kind = distinct_rows(codes)
        return distinct, np.arange(codes.shape[1], dtype=np.int32) if kind is None else kind
    keys = np.add(codes[0], 1, dtype=np.intp)
    for line, radix in zip(codes[1:], shape[1:], strict=True):
        keys *= radix
        keys += line + 1
    is_used = np.bincount(keys) > 0
    used = np.array(np.unravel_index(np.flatnonzero(is_used), shape), np.int32) - 1
    return used, (is_used.cumsum(dtype=np.int32) - 1).take(keys, mode="clip")
