"""Two ways to give the engine a noisy node with many parents, in small tables.

Sums use a chain: one helper variable for each parent's effect, and one for the most severe effect
so far. Maxima cannot, because the helpers would have to be summed out first, which rebuilds the
dense table. They use an upper bound that needs no helper, and correct it afterwards.
"""

from collections.abc import Sequence
from math import log, log1p, prod

import numpy as np

from sepset.compiling import Floats
from sepset.engine.factors import Scope
from sepset.model.node import Node
from sepset.model.noisy import Noisy

Factor = tuple[Scope, Floats]

ALWAYS_CHAINS = -1


def is_wide(node: Node, max_dense: int) -> bool:
    """Whether a node is noisy, with a dense table larger than both `max_dense` and its chain.

    ALWAYS_CHAINS makes it true of every noisy node.
    """
    *parents, size = node._shape
    in_chain = size * sum(parents) + size**3 * len(parents) + size
    too_large = prod(node._shape) > max(max_dense, in_chain) or len(parents) > 32
    return isinstance(node._local, Noisy) and (too_large or max_dense == ALWAYS_CHAINS)


def chain(node: Node, parents: Sequence[int], first: int) -> list[Factor]:
    """Tables for the variables numbered from `first`: the leak, then an effect and a maximum for
    each parent. The last maximum is the node itself.
    """
    assert isinstance(node._local, Noisy)
    leak, *effects = node._local._effects(node.states, node._parent_states)
    most_severe = node._local._most_severe(node.states)
    factors: list[Factor] = [((first,), leak)]
    # All chains take their parents in one order. Two that crossed would make a huge clique.
    for parent, effect in sorted(zip(parents, effects, strict=True), key=lambda pair: pair[0]):
        so_far = first + len(factors) - 1
        factors += [((parent, so_far + 1), effect), ((so_far, so_far + 1, so_far + 2), most_severe)]
    return factors


def upper_bound(node: Node, parents: Sequence[int], number: int) -> list[Factor]:
    """Factors whose product is P(the node is at most this severe). For "absent" that is exact."""
    assert isinstance(node._local, Noisy)
    rank = np.argsort(node._local._severity(node.states))
    effects = node._local._effects(node.states, node._parent_states)
    scopes = [(number,), *((parent, number) for parent in parents)]
    at_most = np.less_equal.outer(rank, rank)
    return [(scope, effect @ at_most) for scope, effect in zip(scopes, effects, strict=True)]


def tangent_bound(node: Node, slope: float) -> list[Floats]:
    """Other tables for the factors of `upper_bound`, tighter where the node is not absent.

    With t = -ln P(absent), the rest has probability 1 - exp(-t). Its logarithm is concave in t, so
    it lies under each tangent, and t is a sum over the parents (Jaakkola and Jordan, 1999).
    """
    assert isinstance(node._local, Noisy)
    intercept = slope * log(slope) - (slope + 1) * log1p(slope)
    is_absent = np.arange(len(node.states)) == absent_state(node)
    tables: list[Floats] = []
    for effect in node._local._effects(node.states, node._parent_states):
        none = effect[..., is_absent]
        with np.errstate(divide="ignore"):  # past the cap, the bound has reached 1 anyway
            rise = np.minimum(-slope * np.log(none), -intercept)
        tables.append(np.where(is_absent, none, np.exp(rise + (0 if tables else intercept))))
    return tables


def absent_state(node: Node) -> int:
    assert isinstance(node._local, Noisy)
    return node._local._severity(node.states)[0]


def true_probability(node: Node, state: int, parent_states: Sequence[int]) -> float:
    assert isinstance(node._local, Noisy)
    pairs = zip(node._parent_states.items(), parent_states, strict=True)
    return float(
        node._local._given(node.states, {name: each[i] for (name, each), i in pairs})[state]
    )
