"""Which states a row's evidence leaves possible, by arc consistency over the tables' zeros.

A variable's domain is a bit mask. With more than 62 states, neighbouring states share a bit, which
removes fewer of them but never a possible one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, in_place, inner, kernel, new_ints
from sepset.compiling.sets import Sets, count_of, members_of

_BITS = 62
_MAX_SWEEPS = 6
_MAX_FLAGS = 2**23  # for one table; larger ones are not worth a scan for every row


def supports_of(tables: Sequence[Floats]) -> Sets:
    """For each table with a zero, `[word, bit of a mask]`: the rows that go with it, as bits.

    A row goes with its parents' states, and with those of the child that it leaves possible.
    """
    records: list[Ints] = []
    for table in tables:
        n_rows, n_bits = table.size // table.shape[-1], np.minimum(table.shape, _BITS)
        if table.all() or n_rows * n_bits.sum() > _MAX_FLAGS:
            records.append(np.empty(0, np.int64))
            continue
        flags, rows = np.zeros((n_bits.sum(), -(-n_rows // 64) * 64), bool), np.arange(n_rows)
        row, state = np.nonzero(table.reshape(n_rows, -1))
        states = [*np.indices(table.shape[:-1]).reshape(-1, n_rows), state]
        for axis, (first, size) in enumerate(
            zip(n_bits.cumsum() - n_bits, table.shape, strict=True)
        ):
            flags[
                first + states[axis] * n_bits[axis] // size, rows if axis < table.ndim - 1 else row
            ] = True
        records.append(np.packbits(flags, axis=1).view(np.int64).T)
    start = np.cumsum([0, *(record.size for record in records)], dtype=np.int64)
    return Sets(start, np.concatenate([np.empty(0, np.int64), *records], axis=None))


class Domains(NamedTuple):
    """The states left possible: for variable `v`, `states[start[v] : start[v] + size[v]]`."""

    start: Ints
    size: Ints
    states: Ints


@kernel
def possible_states(
    sizes: Ints, scopes: Sets, supports: Sets, active: Ints, codes: Ints
) -> Domains:
    """The domains under the evidence `codes`. An empty one means that it is impossible."""
    n = len(sizes)
    masks, start, any_evidence = new_ints(n, 0), new_ints(n + 1, 0), False
    for v in range(n):
        size = sizes[v]
        masks[v] = 2 * _bit(size - 1, size) - 1 if codes[v] == NONE else _bit(codes[v], size)
        start[v + 1] = start[v] + size
        any_evidence |= codes[v] != NONE
    if any_evidence:
        _narrow(sizes, scopes, supports, active, masks, new_ints(2 * n, 0), new_ints(128, 0))
    domains = Domains(start, new_ints(n, 0), new_ints(start[n], 0))
    for v in range(n):
        for state in range(sizes[v]):
            if masks[v] & _bit(state, sizes[v]) and (codes[v] == NONE or codes[v] == state):
                domains.states[start[v] + domains.size[v]] = state
                domains.size[v] += 1
    return domains


@inner
def _bit(state: int, size: int) -> int:
    return 1 << (state if size <= _BITS else state * _BITS // size)


@in_place
def _narrow(
    sizes: Ints, scopes: Sets, supports: Sets, active: Ints, masks: Ints, times: Ints, work: Ints
) -> None:
    """Sweep down and up the network, revising each table whose variables have changed."""
    n, clock = count_of(supports), 0
    changed, revised = times[:n], times[n:]
    for sweep in range(_MAX_SWEEPS):
        for place in range(n):
            table = n - 1 - place if sweep % 2 == 0 else place
            records, scope = members_of(supports, table), members_of(scopes, table)
            stale = sweep == 0
            for v in scope:
                stale |= changed[v] > revised[table]
            if stale and active[table] and len(records):
                clock += 1
                revised[table] = clock
                supported = work[64:]
                for axis in range(len(scope)):
                    work[axis], supported[axis] = masks[scope[axis]], 0
                _gather_support(records, sizes, scope, work, supported)
                for axis in range(len(scope)):
                    if supported[axis] & work[axis] != work[axis]:
                        masks[scope[axis]] &= supported[axis]
                        changed[scope[axis]] = clock


@inner
def _gather_support(records: Ints, sizes: Ints, scope: Ints, masks: Ints, supported: Ints) -> None:
    """Find the rows that the masks allow, 64 at a time, and the states that go with any."""
    end = 0
    while end < len(records):
        rows, at = -1, end
        for axis in range(len(scope)):
            allowed, n_bits = 0, min(sizes[scope[axis]], _BITS)
            for bit in range(n_bits):
                allowed |= records[end + bit] & -(masks[axis] >> bit & 1)
            rows, end = rows & allowed, end + n_bits
        for axis in range(len(scope) if rows else 0):
            found, n_bits = 0, min(sizes[scope[axis]], _BITS)
            for bit in range(n_bits):
                found |= int(records[at + bit] & rows != 0) << bit
            supported[axis] |= found
            at += n_bits
