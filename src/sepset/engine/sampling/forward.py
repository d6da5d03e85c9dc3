"""Forward sampling: each variable from its table, given the variables drawn before it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import SMALL_TABLE_CELLS, Codes, Floats, Ints, from_python, in_place
from sepset.compiling.random_streams import RANDOM_RANGE, random_at, randoms_at
from sepset.compiling.sets import Sets, count_of, members_of, pack
from sepset.engine.factors import Scope
from sepset.errors import TooLarge
from sepset.threads import run_jobs

_BLOCK, _CELLS_PER_JOB = 512, 2**18


class Sampler(NamedTuple):
    """Cumulative tables in the order of drawing. Each scope ends with the variable it draws."""

    sizes: Ints
    scopes: Sets
    start: Ints
    bounds: Ints  # each row's running sums, scaled to RANDOM_RANGE


def sampler_from(
    sizes: Sequence[int], scopes: Sequence[Scope], tables: Sequence[Floats]
) -> Sampler:
    """The rows need not sum to 1. One of zeros is never reached."""
    start = np.cumsum([0, *(table.size for table in tables)], dtype=np.int64)
    if start[-1] >= 2**31:
        raise TooLarge(
            "The posterior's tables have more than 2^31 entries. Observe more variables."
        )
    bounds = np.empty(start[-1])
    for table, begin in zip(tables, start, strict=False):
        sums = np.cumsum(table, axis=-1, out=bounds[begin:][: table.size].reshape(table.shape))
        # The last possible state ends at exactly 1, so no draw can land beyond it.
        sums /= np.where(sums[..., -1:] > 0, sums[..., -1:], 1.0)
    return Sampler(
        np.array(sizes, np.int64),
        pack(scopes),
        start,
        np.rint(bounds * RANDOM_RANGE).astype(np.int64),
    )


def draw(sampler: Sampler, key: int, first_row: int, n_rows: int, n_threads: int) -> Codes:
    """Variables × rows. The sampler may leave out variables of one state."""
    codes = np.empty((len(sampler.sizes), n_rows), np.int32)
    fill = _fill.for_job(codes.size <= SMALL_TABLE_CELLS)
    codes[sampler.sizes == 1] = 0
    step = _BLOCK * (1 + _CELLS_PER_JOB // (_BLOCK * (len(codes) + 1)))

    def start_worker(stop: Ints) -> Callable[[int], None]:
        place = np.empty(_BLOCK, np.int32)
        return lambda begin: fill(
            sampler, key, first_row, begin, min(begin + step, n_rows), codes.reshape(-1), place
        )

    run_jobs(range(0, n_rows if len(codes) else 0, step), start_worker, n_threads)
    return codes


@from_python
@in_place
def _fill(
    sampler: Sampler,
    key: int,
    first_row: int,
    begin: int,
    end: int,
    codes: Codes,
    place: Codes,
) -> None:
    n_variables = len(sampler.sizes)
    stride = len(codes) // n_variables
    for block in range(begin, end, _BLOCK):
        length = _BLOCK if block + _BLOCK <= end else end - block
        for table in range(count_of(sampler.scopes)):
            _draw_column(
                sampler, table, key, first_row + block, codes[block:], stride, place[:length]
            )


@_fill.in_numpy
def _fill_in_numpy(
    sampler: Sampler, key: int, first_row: int, begin: int, end: int, codes: Codes, place: Codes
) -> None:
    columns = codes.reshape(len(sampler.sizes), -1)[:, begin:end]
    positions = (first_row + np.arange(begin, end)) * len(sampler.sizes)
    for table in range(count_of(sampler.scopes)):
        *parents, v = members_of(sampler.scopes, table)
        row = np.zeros(end - begin, np.int64)
        for parent in parents:
            row = row * sampler.sizes[parent] + columns[parent]
        first = sampler.start[table] + row * sampler.sizes[v]
        numbers = randoms_at(key, positions + v)
        columns[v] = sum(numbers >= sampler.bounds[first + s] for s in range(sampler.sizes[v] - 1))


@in_place
def _draw_column(
    sampler: Sampler, table: int, key: int, first_row: int, codes: Codes, stride: int, place: Codes
) -> None:
    scope, bounds = members_of(sampler.scopes, table), sampler.bounds[sampler.start[table] :]
    v, step = scope[len(scope) - 1], len(sampler.sizes)
    drawn, size = codes[v * stride :], sampler.sizes[v]
    for row in range(len(place)):
        place[row] = 0
    for position in range(len(scope) - 1):
        parent, width = codes[scope[position] * stride :], sampler.sizes[scope[position + 1]]
        for row in range(len(place)):
            place[row] = (place[row] + parent[row]) * width
    # States are counted, with no branch to mispredict. The commonest sizes get loops of their own.
    if size == 2:
        for row in range(len(place)):
            drawn[row] = random_at(key, (first_row + row) * step + v) >= bounds[place[row]]
    elif 2 < size <= 4:
        for row in range(len(place)):
            number, at = random_at(key, (first_row + row) * step + v), place[row]
            drawn[row] = (
                (number >= bounds[at]) + (number >= bounds[at + 1]) + (number >= bounds[at + 2])
            )
    else:
        for row in range(len(place)):
            number, drawn[row] = random_at(key, (first_row + row) * step + v), 0
            for bound in bounds[place[row] :][: size - 1]:
                drawn[row] += number >= bound
