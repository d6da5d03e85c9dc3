"""Turning a node into a Softmax, which is the only form with states that a number can affect."""

import numpy as np

import sepset as ss

_LEAST = 1e-6  # no state of a Softmax is impossible


def needs_softmax(node: ss.Node) -> bool:
    return isinstance(node, ss.Node) and not isinstance(node.local, ss.Softmax)


def is_kept_by_softmax(node: ss.Node) -> bool:
    """Whether `as_softmax` leaves its probabilities as they are."""
    softmax = as_softmax(node)._bound([*node._family.parents.values()])
    return np.allclose(softmax.table, node.table, rtol=1e-9, atol=0)


def as_softmax(node: ss.Node) -> ss.Node:
    """Return it with the scores that are nearest to its log-odds against its last state."""
    logs = np.log(np.where(node.table > 0, node.table, _LEAST))
    odds, axes = logs - logs[..., -1:], range(len(node.parents))
    biases, terms = odds.mean(tuple(axes)), dict[tuple[str, str], np.ndarray]()
    for axis, (parent, states) in zip(axes, node._family.parents.items(), strict=True):
        effects = odds.mean(tuple(other for other in axes if other != axis)) - biases
        terms |= {(parent, state): row for state, row in zip(states, effects, strict=True)}
    scores = {
        state: (biases[place], {term: row[place] for term, row in terms.items()})
        for place, state in enumerate(node.states[:-1])
    }
    return node.replace(table=ss.Softmax(scores))
