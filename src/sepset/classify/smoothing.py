"""From one table's counts to its probabilities."""

from sepset.compiling import Floats
from sepset.distributions.joints import conditioned
from sepset.errors import InvalidArgument
from sepset.learning.priors import BDeu, NetworkPrior, Prior


def estimated(counts: Floats, prior: Prior) -> Floats:
    if isinstance(prior, NetworkPrior):
        raise InvalidArgument("A NetworkPrior needs a graph of your own as the structure.")
    if prior is None:
        return conditioned(counts)
    totals = counts + (prior.rows / counts.size if isinstance(prior, BDeu) else prior.count)
    totals /= totals.sum(axis=-1, keepdims=True)
    return totals
