"""Forward sampling: each variable from its table, given the variables drawn before it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import Codes, Floats, Ints, from_python, in_place
from sepset.engine.factors import Scope
from sepset.engine.planning.sets import Sets, count_of, members_of, pack
from sepset.engine.sampling.dice import uniform
from sepset.resources import run_jobs

_BLOCK, _CELLS_PER_JOB = 512, 2**20


class Recipe(NamedTuple):
    """Tables in the order of drawing. Each scope ends with the variable that it draws."""

    sizes: Ints
    scopes: Sets
    start: Ints
    bounds: Floats  # each row's running sums


def recipe_from(sizes: Sequence[int], scopes: Sequence[Scope], tables: Sequence[Floats]) -> Recipe:
    """The rows need not sum to 1. One of zeros is never reached."""
    start = np.cumsum([0, *(table.size for table in tables)], dtype=np.int64)
    bounds = np.empty(start[-1])
    for table, begin in zip(tables, start, strict=False):
        sums = np.cumsum(table, axis=-1, out=bounds[begin:][: table.size].reshape(table.shape))
        # The last possible state ends at exactly 1, so no draw can land beyond it.
        sums /= np.where(sums[..., -1:] > 0, sums[..., -1:], 1.0)
    return Recipe(np.array(sizes, np.int64), pack(scopes), start, bounds)


def draw(recipe: Recipe, key: int, first_row: int, n_rows: int, n_threads: int) -> Codes:
    """Variables × rows. A variable that the recipe does not draw is in its first state."""
    codes, fill = np.zeros((len(recipe.sizes), n_rows), np.int32), _fill.compiled
    step = _BLOCK * (1 + _CELLS_PER_JOB // (_BLOCK * (len(codes) + 1)))

    def start_worker(stop: Ints) -> Callable[[int], None]:
        place, dice = np.empty(_BLOCK, np.int64), np.empty(_BLOCK)
        return lambda begin: fill(
            recipe, key, first_row, begin, min(begin + step, n_rows), codes.reshape(-1), place, dice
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
    place: Ints,
    dice: Floats,
) -> None:
    n_variables = len(recipe.sizes)
    stride = len(codes) // n_variables
    for block in range(begin, end, _BLOCK):
        length = _BLOCK if block + _BLOCK <= end else end - block
        for table in range(count_of(recipe.scopes)):
            scope = members_of(recipe.scopes, table)
            v = scope[len(scope) - 1]
            for row in range(length):
                dice[row] = uniform(key, (first_row + block + row) * n_variables + v)
            _draw_column(recipe, table, codes[block:], stride, place[:length], dice)


@in_place
def _draw_column(
    recipe: Recipe, table: int, codes: Codes, stride: int, place: Ints, dice: Floats
) -> None:
    scope, bounds = members_of(recipe.scopes, table), recipe.bounds[recipe.start[table] :]
    for row in range(len(place)):
        place[row] = 0
    for position in range(len(scope) - 1):
        parent, size = codes[scope[position] * stride :], recipe.sizes[scope[position + 1]]
        for row in range(len(place)):
            place[row] = (place[row] + parent[row]) * size
    v = scope[len(scope) - 1]
    drawn = codes[v * stride :]
    for state in range(recipe.sizes[v] - 1):  # counting, with no branch to mispredict
        for row in range(len(place)):
            drawn[row] += dice[row] >= bounds[place[row] + state]
