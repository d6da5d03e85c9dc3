"""Dropping the arcs that chance would give in a wide table.

BIC admits an arc whose G² passes ln(rows) for each parameter. With 20,000 rows, one pair of
unrelated binary columns in 600 does, so 200 columns would get some 30 arcs from nothing. Here an
arc must also have a p-value so low that only a few of all the pairs would reach it by chance.
"""

from functools import cache, partial
from math import comb

from scipy.special import chdtrc

from sepset.learning.graphs.constraints import Parents
from sepset.learning.graphs.scorer import Scorer, families_of, without

_FALSE_ARCS = 3  # expected at most


def pruned(scorer: Scorer, graph: Parents) -> tuple[Parents, int]:
    """The graph, and the number of arcs dropped. `scorer` gives BIC."""
    families = families_of(graph)
    n_parameters = cache(partial(scorer.counter.n_parameters, scorer.rule))
    level, n_dropped = _FALSE_ARCS / max(1, comb(scorer.n, 2)), 0
    while True:
        weakest: dict[int, tuple[float, int]] = {}  # by child, since its other arcs may then gain
        for (parent, child), gain in scorer.losses(families).items():
            freedom = n_parameters(families[child]) - n_parameters(without(families[child], parent))
            p_value = chdtrc(freedom, 2 * (gain + scorer.rule.penalty * freedom))
            if p_value > weakest.get(child, (level,))[0]:
                weakest[child] = p_value, parent
        if not weakest:
            return [family[:-1] for family in families], n_dropped
        for child, (_, parent) in weakest.items():
            families[child] = without(families[child], parent)
        n_dropped += len(weakest)
