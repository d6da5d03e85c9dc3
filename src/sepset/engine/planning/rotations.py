"""Improving a schedule by rotations: (a b) c becomes (a c) b.

An elimination order fixes the cliques, but not the best way to pair the tensors within and between
them. Simulated annealing over rotations finds that (Kalachev, Panteleev and Yung, 2021). It is
worth its time for a schedule that many rows share.
"""

from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, from_python, in_place, inner
from sepset.compiling.arrays import offsets
from sepset.compiling.random_streams import RANDOM_RANGE, random_at
from sepset.compiling.sets import Sets
from sepset.engine.planning.schedule import Schedule

_MOVES_FOR_A_STEP, _MOST_MOVES = 600, 2_000_000
_HOT, _COLD = 2.0, 16.0  # a move that costs r times as much is taken with the chance r**-this
_COST_OF_AN_ENTRY = 2.0  # beside that of a term


class _Tree(NamedTuple):
    """A schedule that can be changed: tensor `t` has the axes `axes[t * width :][: n_axes[t]]`."""

    size: Ints
    axes: Ints
    n_axes: Ints
    width: int
    left: Ints
    right: Ints
    derived: Ints  # 1 if its derivative is needed
    entries: Floats
    terms: Floats
    unit: int
    root: int


def count_moves(plan: Schedule) -> int:
    return min(_MOVES_FOR_A_STEP * (plan.root - plan.unit), _MOST_MOVES)


def rotated(plan: Schedule, derived: Ints) -> Schedule:
    """Return a cheaper schedule for the derivatives that are marked. It has no `reader`."""
    n, lengths = plan.root + 1, np.diff(plan.axes.start[: plan.root + 2])
    width = 2 * int(lengths.max()) + 1
    axes = np.zeros((n + 1, width), np.int64)  # the last is spare
    axes[:n][np.arange(width) < lengths[:, None]] = plan.axes.members[: lengths.sum()]
    left, right = plan.left[:n].copy(), plan.right[:n].copy()
    entries, terms = np.append(plan.entries[:n], 1.0), plan.terms[:n].copy()
    tree = _Tree(
        plan.size, axes.reshape(-1), np.append(lengths, 0), width, left, right, derived.copy(),
        entries, terms, plan.unit, plan.root,
    )  # fmt: skip
    _anneal.compiled(tree, count_moves(plan))
    order = np.array([*range(plan.unit + 1), *_children_first(tree)])
    number = np.append(np.argsort(order), NONE)
    sides = number[np.array([left[order], right[order]])]
    sides = np.where(sides[0] == plan.unit, sides[::-1], sides)  # the unit comes second
    lengths = tree.n_axes[order]
    return plan._replace(
        axes=Sets(offsets(lengths), axes[order][np.arange(width) < lengths[:, None]]),
        left=sides[0].copy(), right=sides[1].copy(), entries=entries[order], terms=terms[order],
        reader=plan.reader[:0],
    )  # fmt: skip


def _children_first(tree: _Tree) -> list[int]:
    """The larger operand comes last, so that it is still in the cache."""
    found, waiting = [], [tree.root]
    while waiting:
        if (tensor := waiting.pop()) > tree.unit:
            found.append(tensor)
            waiting += sorted((tree.left[tensor], tree.right[tensor]), key=tree.entries.item)
    return found[::-1]


@from_python
@in_place
def _anneal(tree: _Tree, n_moves: int) -> None:
    spare = tree.root + 1
    for move in range(n_moves):
        choice = random_at(0, move)
        step = tree.unit + 1 + (choice >> 2) % (tree.root - tree.unit)
        lower, c = (
            (tree.left[step], tree.right[step])
            if choice & 1
            else (tree.right[step], tree.left[step])
        )
        if lower <= tree.unit:
            continue
        a, b = (
            (tree.left[lower], tree.right[lower])
            if choice & 2
            else (tree.right[lower], tree.left[lower])
        )
        lower_terms = _product_axes(tree, a, c, b, step, spare)
        if 2 * tree.n_axes[spare] > tree.width:
            continue
        terms, derived = _terms(tree, spare, b), tree.derived[a] | tree.derived[c]
        old = tree.terms[lower] * (1 + tree.derived[a] + tree.derived[b])
        old += tree.terms[step] * (1 + tree.derived[lower] + tree.derived[c])
        new = lower_terms * (1 + tree.derived[a] + tree.derived[c]) + terms * (
            1 + derived + tree.derived[b]
        )
        gain = (old + _COST_OF_AN_ENTRY * tree.entries[lower]) / (
            new + _COST_OF_AN_ENTRY * tree.entries[spare]
        )
        if gain >= 1 or random_at(1, move) < RANDOM_RANGE * gain ** (
            _HOT + (_COLD - _HOT) * move / n_moves
        ):
            tree.left[lower], tree.right[lower], tree.left[step], tree.right[step] = a, c, lower, b
            tree.terms[lower], tree.terms[step], tree.derived[lower] = lower_terms, terms, derived
            tree.n_axes[lower], tree.entries[lower] = tree.n_axes[spare], tree.entries[spare]
            for place in range(tree.n_axes[spare]):
                tree.axes[lower * tree.width + place] = tree.axes[spare * tree.width + place]


@inner
def _axes(tree: _Tree, tensor: int) -> Ints:
    return tree.axes[tensor * tree.width : tensor * tree.width + tree.n_axes[tensor]]


@inner
def _holds(tree: _Tree, tensor: int, axis: int) -> bool:
    found = False
    for each in _axes(tree, tensor):
        found |= each == axis
    return found


@inner
def _terms(tree: _Tree, a: int, b: int) -> float:
    terms = tree.entries[a]
    for axis in _axes(tree, b):
        terms *= 1 if _holds(tree, a, axis) else tree.size[axis]
    return float(terms)


@inner
def _product_axes(tree: _Tree, a: int, c: int, b: int, above: int, out: int) -> float:
    """Give `out` the axes of `a` and `c` that `b` or `above` still needs. Return the terms."""
    first, second, i, j, terms = _axes(tree, a), _axes(tree, c), 0, 0, 1.0
    tree.n_axes[out], tree.entries[out] = 0, 1.0
    while i < len(first) or j < len(second):
        in_first = j == len(second) or (i < len(first) and first[i] <= second[j])
        in_second = i == len(first) or (j < len(second) and second[j] <= first[i])
        axis = first[i] if in_first else second[j]
        i, j, terms = i + in_first, j + in_second, terms * tree.size[axis]
        if _holds(tree, b, axis) or _holds(tree, above, axis):
            tree.axes[out * tree.width + tree.n_axes[out]] = axis
            tree.n_axes[out] += 1
            tree.entries[out] *= tree.size[axis]
    return terms
