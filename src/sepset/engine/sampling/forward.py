"""Forward sampling: each variable from its table, given the variables drawn before it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import Codes, Floats, Ints, from_python, in_place
from sepset.engine.factors import Scope
from sepset.engine.planning.sets import Sets, count_of, members_of, pack
from sepset.engine.sampling.dice import SIDES, roll
from sepset.errors import TooLarge
from sepset.resources import run_jobs

_BLOCK, _CELLS_PER_JOB = 512, 2**18


class Recipe(NamedTuple):
    """Tables in the order of drawing. Each scope ends with the variable that it draws."""

    sizes: Ints
    scopes: Sets
    start: Ints
    bounds: Ints  # each row's running sums, in sides of the die


def recipe_from(sizes: Sequence[int], scopes: Sequence[Scope], tables: Sequence[Floats]) -> Recipe:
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
    return Recipe(
        np.array(sizes, np.int64), pack(scopes), start, np.rint(bounds * SIDES).astype(np.int64)
    )


def draw(recipe: Recipe, key: int, first_row: int, n_rows: int, n_threads: int) -> Codes:
    """Variables × rows. The recipe may leave out variables of one state."""
    codes, fill = np.empty((len(recipe.sizes), n_rows), np.int32), _fill.compiled
    codes[recipe.sizes == 1] = 0
    step = _BLOCK * (1 + _CELLS_PER_JOB // (_BLOCK * (len(codes) + 1)))

    def start_worker(stop: Ints) -> Callable[[int], None]:
        place = np.empty(_BLOCK, np.int32)
        return lambda begin: fill(
            recipe, key, first_row, begin, min(begin + step, n_rows), codes.reshape(-1), place
        )

    run_jobs(range(0, n_rows * bool(len(codes)), step), start_worker, n_threads, lambda done: None)
    return codes


@from_python
@in_place
def _fill(
    recipe: Recipe,
    key: int,
    first_row: int,
    begin: int,
    end: int,
    codes: Codes,
    place: Codes,
) -> None:
    n_variables = len(recipe.sizes)
    stride = len(codes) // n_variables
    for block in range(begin, end, _BLOCK):
        length = _BLOCK if block + _BLOCK <= end else end - block
        for table in range(count_of(recipe.scopes)):
            _draw_column(
                recipe, table, key, first_row + block, codes[block:], stride, place[:length]
            )


@in_place
def _draw_column(
    recipe: Recipe, table: int, key: int, first_row: int, codes: Codes, stride: int, place: Codes
) -> None:
    scope, bounds = members_of(recipe.scopes, table), recipe.bounds[recipe.start[table] :]
    v, step = scope[len(scope) - 1], len(recipe.sizes)
    drawn, size = codes[v * stride :], recipe.sizes[v]
    for row in range(len(place)):
        place[row] = 0
    for position in range(len(scope) - 1):
        parent, width = codes[scope[position] * stride :], recipe.sizes[scope[position + 1]]
        for row in range(len(place)):
            place[row] = (place[row] + parent[row]) * width
    # States are counted, with no branch to mispredict. The commonest sizes get loops of their own.
    if size == 2:
        for row in range(len(place)):
            drawn[row] = roll(key, (first_row + row) * step + v) >= bounds[place[row]]
    elif 2 < size <= 4:
        for row in range(len(place)):
            die, at = roll(key, (first_row + row) * step + v), place[row]
            drawn[row] = (die >= bounds[at]) + (die >= bounds[at + 1]) + (die >= bounds[at + 2])
    else:
        for row in range(len(place)):
            die, drawn[row] = roll(key, (first_row + row) * step + v), 0
            for bound in bounds[place[row] :][: size - 1]:
                drawn[row] += die >= bound
