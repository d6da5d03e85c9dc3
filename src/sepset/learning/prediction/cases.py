"""The complete rows from which predictions are learned."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from sepset.compiling import NONE
from sepset.learning.continuous.completion import with_drawn_fillings
from sepset.learning.continuous.statistics import straightened
from sepset.learning.parameters.completion import with_sampled_fillings
from sepset.model.network import Network
from sepset.tables.chunks import Chunk, concatenated
from sepset.tables.dataset import Dataset

FEWEST_SAMPLED = 1000  # rows

_MOST_DRAWS, _COMPLETED_ROWS = 8, 2000  # the most, unless one draw each is more


def completed(net: Network, data: Dataset, key: int) -> Dataset:
    """Return the table with each row that has gaps as some draws from its posterior."""
    if not data.has_gaps:
        return data
    draws = _MOST_DRAWS
    while draws > 1 and draws * data.summary.n_incomplete > _COMPLETED_ROWS:
        draws //= 2
    return (with_drawn_fillings if net.continuous else with_sampled_fillings)(net, data, draws, key)


def showing(data: Dataset, target: int) -> Dataset:
    """Return the rows in which a variable is no gap."""
    return data.map(partial(Chunk.showing, columns=[target])) if data.has_gaps else data


def gathered(net: Network, data: Dataset, most: int, key: int) -> Chunk:
    """Return about `most` rows at random, or all if there are no more: completed and straightened.

    Whether a row is taken follows from the key and its place, whatever chunk it is in.
    """
    if data.n_rows > (most := max(most, FEWEST_SAMPLED)):
        before = data.before_each(lambda own: own.n_rows)
        data = data.map(partial(_sampled, key, most / data.n_rows), before)
    local = Dataset.of(concatenated(list(data.each(_bare))), data.context)
    [rows] = completed(net, local, key).each(_bare)
    return straightened(rows) if net.continuous else rows.distinct()


def state_flags(rows: Chunk, target: int) -> sparse.csr_array:
    """Return rows × the states of all variables: 1 for each that is shown, but for the target's."""
    is_shown, firsts = rows.codes != NONE, np.cumsum([0, *rows.sizes])
    is_shown[target] = False
    states = (rows.codes + firsts[:-1, None]).T[is_shown.T]
    ends = np.append(0, is_shown.sum(axis=0).cumsum())
    return sparse.csr_array((np.ones(len(states)), states, ends), (rows.n_rows, firsts[-1]))


def _sampled(key: int, share: float, chunk: Chunk, rows_before: int) -> Chunk:
    bits = np.random.PCG64(key).advance(rows_before)
    return chunk.only(np.random.Generator(bits).random(chunk.n_rows) < share)


def _bare(chunk: Chunk) -> Chunk:
    return replace(chunk, places=None, rows_before=0)
