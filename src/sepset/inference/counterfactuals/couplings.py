"""A node's copy in the other world, for each form of local distribution and the noise it has."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.inference.counterfactuals.twin import Rows, Twin
from sepset.model.continuous.linear_gaussian import LinearGaussian
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.softmax import Softmax
from sepset.model.local import Family
from sepset.model.local.logistic import Logistic
from sepset.model.local.noisy import Noisy, NoisyOr
from sepset.model.node import Node

NO_YES = ("no", "yes")


def couple(twin: Twin, node: Node | GaussianNode) -> None:
    """Add the copy of a node whose parents have theirs, unless they all stay as they were."""
    if not (changed := [parent for parent in node.parents if parent in twin.copies]):
        return
    local, is_informed = node._local, node.name in twin.informed
    if isinstance(node, GaussianNode):
        _share_residual(twin, node, is_informed)
    elif obstacle := _uncertain_parent(twin, node, is_informed):
        twin.inexact[node.name] = obstacle
        twin.add_renamed(node)
    elif not is_informed:
        if local._STORES_TABLE:  # known parents may leave it a function of fewer, or a constant
            twin.add_copy(node, *twin.rows(node, True))
        else:
            twin.add_renamed(node)
    elif isinstance(local, Noisy):
        _share_effects(twin, node, changed)
    elif isinstance(local, Logistic | Softmax) and len(node.states) == 2:
        _share_threshold(twin, node)
    else:
        _share_rows(twin, node, changed)


def _uncertain_parent(twin: Twin, node: Node, is_informed: bool) -> str | None:
    """Say which continuous parent of a softmax is not certain, and what would make it so."""
    for parent in node._family.continuous:
        if is_informed and parent not in twin.known:
            return f"{parent!r} is not observed. Add the value that it in fact had to `given`."
        if twin.other(parent) not in twin.known:
            return (
                f"{parent!r} is not certain. Set that to a number with `do`, or observe it and "
                "its parents."
            )
    return None


def _share_residual(twin: Twin, node: GaussianNode, is_informed: bool) -> None:
    """The copy lies as many of its own sds from its mean as the original does from its own.

    An original with an sd of 0 shows nothing of the noise, so there the copy keeps its sd.
    """
    switches: Sequence[str]
    if is_informed:
        switches, actual, other = twin.aligned(node)
    else:
        switches, other = twin.rows(node, True)
        actual = np.zeros_like(other)
    is_shown = actual[..., 1] > 0
    ratio = np.divide(other[..., 1], actual[..., 1], out=np.zeros(is_shown.shape), where=is_shown)
    mean, weights = other[..., 0] - ratio * actual[..., 0], defaultdict[str, Any](float)
    weights[node.name] = ratio
    for column, parent in enumerate(node._family.continuous, 2):
        weights[twin.other(parent)] += other[..., column]
        weights[parent] -= ratio * actual[..., column]
    mean = mean + sum(
        weights.pop(name) * twin.known[name] for name in [*weights] if name in twin.known
    )
    numbers = [name for name, weight in weights.items() if np.any(weight)]
    columns = [mean, np.where(is_shown, 0.0, other[..., 1]), *(weights[name] for name in numbers)]
    switches, parameters = Rows(switches, np.stack(columns, axis=-1)).simplified()
    parents = {name: twin.nodes[name]._states for name in (*switches, *numbers)}
    local = LinearGaussian(Family(node.name, (), parents), parameters)
    twin.add_copy(node, list(parents), local)


def _share_threshold(twin: Twin, node: Node) -> None:
    """It is in a state where that state's log-odds pass a logistic threshold, the same in both."""
    parents, actual, other = twin.aligned(node)
    # The fall in each state's probability, as products, which keep a small one's digits.
    falls = (actual * other[..., ::-1] - other * actual[..., ::-1]).clip(0)
    leaves, stays = (
        np.divide(share, actual, out=np.full(actual.shape, 0.5), where=actual > 0)
        for share in (falls, np.minimum(actual, other))
    )
    table = np.where(np.eye(2, dtype=bool), stays[..., None], leaves[..., None])
    twin.add_copy(node, [*parents, node.name], table)


def _share_effects(twin: Twin, node: Node, changed: list[str]) -> None:
    """The leak, and each cause that is active in both worlds, has the same effect in both.

    The original is rebuilt around those effects. Each world takes their maximum by a chain, so no
    table grows with the number of parents.
    """
    effects, local, states = node._effects, node._local, node.states
    assert effects
    assert isinstance(local, Noisy)
    tables = dict(zip(node.parents, effects.by_parent, strict=True))
    place = {name: place for place, name in enumerate(twin.net.dag.topological_order)}
    active = [p for p in changed if (tables[p][:, effects.absent_state] < 1).any()]
    if not active:
        return
    shared = local._without({(p, state) for p in active for state in node._family.parents[p]})
    others = [parent for parent in node.parents if parent not in active]
    actual = other = twin.add(Node(twin.new_name(f"{node.name} (rest)"), states, others, shared))
    *earlier, last = sorted(active, key=place.__getitem__)  # chains that cross make large cliques
    for parent in (*earlier, last):
        name, table = f"{node.name} (by {parent})", tables[parent]
        effect = twin.add_helper(name, states, Rows([parent], table))
        is_same = np.eye(len(table), dtype=bool)[..., None, None]
        again = np.where(is_same, np.eye(len(states)), table[None, :, None, :])
        other_effect = twin.add_helper(
            name, states, Rows([parent, twin.other(parent), effect], again)
        )
        if parent == last:
            twin.add(node.replace(parents=[actual, effect], table=effects._maximum))
            twin.add_copy(node, [other, other_effect], effects._maximum)
        else:
            actual = twin.add_helper(name, states, Rows([actual, effect], effects._maximum))
            other = twin.add_helper(name, states, Rows([other, other_effect], effects._maximum))


def _share_rows(twin: Twin, node: Node, changed: list[str]) -> None:
    """A table settles the copy where both worlds use the same row, or one uses a certain row.

    Anywhere else the copy is drawn afresh, and a flag is raised that no answer may rest on.
    """
    actual, other = twin.rows(node, False), twin.rows(node, True)
    if not (actual.is_random.any() and other.is_random.any()):
        twin.add_copy(node, *other)
        return
    differs = _any_differs(twin, node.name, changed)
    fresh = twin.add_helper(f"{node.name} (afresh)", node.states, other)
    same = np.eye(len(node.states))
    choices = np.stack(np.broadcast_arrays(same[:, None], same[None]))
    twin.add_copy(node, [differs, node.name, fresh], choices)
    are_random = [
        _add_flag(twin, f"{node.name} (is random)", Rows(each.parents, each.is_random))
        for each in (actual, other)
    ]
    all_hold = np.indices((2, 2, 2)).min(axis=0)
    doubt = _add_flag(twin, f"{node.name} (is open)", Rows([differs, *are_random], all_hold))
    twin.doubts[node.name] = doubt


def _any_differs(twin: Twin, child: str, changed: list[str]) -> str:
    name, causes = f"{child} (has other parents)", {}
    for parent in changed:
        if size := len(twin.nodes[parent]._states):
            rows = Rows([parent, twin.other(parent)], 1 - np.eye(size))
        else:  # a softmax's numbers are known, so they have copies only if they differ
            rows = Rows([], np.array(1.0))
        causes[_add_flag(twin, name, rows), "yes"] = 1.0
    return twin.add(Node(twin.new_name(name), NO_YES, table=NoisyOr(causes, "yes")))


def _add_flag(twin: Twin, name: str, holds: Rows) -> str:
    """`holds` has no last axis of its own."""
    table: Floats = np.eye(2)[holds.values.astype(int)]
    return twin.add_helper(name, NO_YES, Rows(holds.parents, table))
