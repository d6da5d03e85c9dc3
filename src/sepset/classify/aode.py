"""Averaged one-dependence estimators (Webb, Boughton and Wang, 2005), as one network.

AODE averages one model for each feature, in which that feature is a parent of all the others. That
is naive Bayes with one more, hidden, parent: which feature was picked, together with its state.
"""

from itertools import pairwise

import numpy as np

from sepset.classify.model import MixtureModel, estimated, unused_name
from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import TooLarge, in_bytes
from sepset.learning.priors import BDeu, Prior
from sepset.tables.chunks import Chunk
from sepset.tables.schema import Variable

_CELLS_AT_ONCE = 2**22
_WORKING_COPIES = 8


def aode_entries(data: Chunk, target: int) -> int:
    return int(data.sizes[target]) * int(np.delete(data.sizes, target).sum()) ** 2


def aode(data: Chunk, target: int, prior: Prior, context: Context) -> MixtureModel:
    """Each table is counted from the rows that show its variables."""
    if not context.allows(size := 8 * _WORKING_COPIES * aode_entries(data, target)):
        raise TooLarge(
            f"AODE needs about {in_bytes(size)} for every pair of states, and max_memory allows "
            f"{in_bytes(context.memory)}. Choose 'tan' or 'kdb', or fewer columns."
        )
    hidden, n_classes = len(data.variables), data.sizes[target]
    features = [v for v in range(hidden) if v != target]
    ends = np.cumsum([0, *data.sizes[features]])
    spans, pairs = [slice(*each) for each in pairwise(ends)], _pair_counts(data, target, features)
    alone = pairs.diagonal(axis1=1, axis2=2)
    tables = {
        target: estimated(
            np.bincount(data.codes[target], data.weights, n_classes).astype(float), prior
        )
    }
    blocks = spans if isinstance(prior, BDeu) else [slice(None)]  # it depends on a table's size
    for v, own in zip(features, spans, strict=True):
        tables[v] = np.hstack([estimated(pairs[:, picked, own], prior) for picked in blocks])
        tables[v][:, own] = np.eye(data.sizes[v])
    tables[hidden] = np.hstack([estimated(alone[:, own], prior) for own in spans]) / len(features)

    name = unused_name("super-parent", data.variables)
    states = (f"{v + 1}: {data.names[v]}={s}" for v in features for s in data.variables[v].states)
    families = [(v,) if v == target else (target, hidden, v) for v in range(hidden)]
    sizes = data.sizes[features]
    n_parameters = n_classes - 1 + n_classes * int(np.sum((sizes - 1) * (1 + ends[-1] - sizes)))
    return MixtureModel(
        [*data.variables, Variable(name, tuple(states))], target, [*families, (target, hidden)],
        [tables[v] for v in range(hidden + 1)], int(n_parameters),
    )  # fmt: skip


def _pair_counts(data: Chunk, target: int, features: list[int]) -> Floats:
    """Class × feature state × feature state."""
    sizes = data.sizes[features]
    owner, state = np.repeat(features, sizes), np.concatenate([np.arange(n) for n in sizes])
    counts = np.zeros((data.sizes[target], len(owner), len(owner)))
    weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
    for label, own in enumerate(counts):
        rows = np.flatnonzero(data.codes[target] == label)
        for part in np.array_split(rows, 1 + len(rows) * len(owner) // _CELLS_AT_ONCE):
            is_state = (data.codes[:, part][owner] == state[:, None]).astype(np.float64)
            own += (is_state * weights[part]) @ is_state.T
    return counts
