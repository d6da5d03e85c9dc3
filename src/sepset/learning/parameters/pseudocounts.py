"""What a prior adds to the counts of one node."""

import numpy as np

from sepset.compiling import Floats
from sepset.distributions.joints import joint_of
from sepset.errors import InvalidArgument, listing
from sepset.inference.numbering import Numbering
from sepset.learning.priors import BDeu, NetworkPrior, Prior
from sepset.model.node import Node
from sepset.model.noisy import Noisy
from sepset.resources import Resources


def pseudocounts(
    prior: Prior, node: Node, numbering: Numbering, resources: Resources
) -> dict[int, Floats | float]:
    """By factor: the node's table or, for a noisy node, its leak and each parent's effect."""
    own = numbering.tables_of(node.name)
    if isinstance(prior, NetworkPrior):
        return dict(zip(own, _from_network(prior, node, resources), strict=True))
    if isinstance(prior, BDeu):
        return {factor: prior.rows / numbering.factors.tables[factor].size for factor in own}
    return dict.fromkeys(own, prior.count) if prior else {}


def _from_network(prior: NetworkPrior, node: Node, resources: Resources) -> list[Floats]:
    old, family = prior.network, {**node._parent_states, node.name: node.states}
    for name, states in family.items():
        if name not in old.names or set(old[name].states) != set(states):
            raise InvalidArgument(
                f"The prior's network needs a variable {name!r} with the states {listing(states)}."
            )

    def rows_of(*names: str) -> Floats:
        places = [[old[name].states.index(state) for state in family[name]] for name in names]
        return prior.rows * joint_of(old, names, resources)[np.ix_(*places)]

    if not isinstance(node.local, Noisy):
        return [rows_of(*family)]
    earlier = old[node.name]
    if not (isinstance(earlier.local, Noisy) and earlier.states == node.states):
        raise InvalidArgument(
            f"{node.name!r} is noisy, so it must be so in the prior's network too."
        )
    leak, *effects = earlier.local._effects(node.states, node._parent_states)
    by_parent = zip(node.parents, effects, strict=True)
    return [prior.rows * leak, *(rows_of(name)[:, None] * each for name, each in by_parent)]
