"""Tables without gaps: each row with its best explanation, or with samples from its posterior."""

from math import inf

import numpy as np

from sepset.compiling import NONE, Codes
from sepset.engine.batch import Batch
from sepset.engine.factors import Wanted, wanting_best_states, wanting_draws
from sepset.engine.sheets import Cases, Scores
from sepset.inference.explainer import MAX_DENSE
from sepset.inference.imputation import correct_bounds
from sepset.inference.numbering import Numbering, numbering_of
from sepset.inference.table_pass import Answers
from sepset.learning.parameters.counts import impossible_row
from sepset.model.network import Network
from sepset.resources import Resources
from sepset.tables.training import Training

_MAX_SLOTS = 2**22  # at a time


def with_best_fillings(net: Network, data: Training, resources: Resources) -> Training:
    numbering = numbering_of(net, MAX_DENSE, bounded=True)
    codes, is_open = data.codes.copy(), data.codes.min(axis=0) == NONE
    wanted = wanting_best_states(numbering.factors)
    codes[:, is_open] = _filled(net, numbering, wanted, data.only(is_open), resources)[0]
    return Training(data.variables, codes, data.weights, row_numbers=data.row_numbers)


def with_sampled_fillings(
    net: Network, data: Training, draws: int, key: int, resources: Resources
) -> Training:
    """Each row with gaps becomes `draws` complete ones, which share its weight."""
    numbering, is_open = numbering_of(net), data.codes.min(axis=0) == NONE
    wanted = wanting_draws(numbering.factors, draws, key)
    fillings = _filled(net, numbering, wanted, data.only(is_open), resources)
    weights = np.ones(len(is_open)) if data.weights is None else data.weights
    return data.with_rows(
        np.ascontiguousarray(np.hstack([data.codes[:, ~is_open], *fillings])),
        np.concatenate([weights[~is_open], *[weights[is_open] / draws] * draws]),
    )


def _filled(
    net: Network, numbering: Numbering, wanted: Wanted, data: Training, resources: Resources
) -> Codes:
    """Fillings × variables × rows."""
    variables, batch = np.array(numbering.numbers(data.names), np.int64), None
    filled = np.empty((max(1, wanted.draws), *data.codes.shape), np.int32)
    n_rows, step = data.codes.shape[1], 1 + _MAX_SLOTS // wanted.n_slots
    for first in range(0, n_rows, step):
        codes = np.ascontiguousarray(data.codes[:, first : first + step])
        n, wanted = codes.shape[1], wanted._replace(key=wanted.key ^ first)
        cases = Cases(variables, codes.reshape(-1), n)
        found = Answers(np.empty(n), np.empty((wanted.n_slots, n)), None)
        regime = batch.regime if batch else None
        batch = Batch(numbering.factors, wanted, cases, n_rows, regime, resources)
        batch.score(
            cases, Scores(found.log_evidence, found.slots.reshape(-1), n), lambda done: None
        )
        if wanted.best_states and numbering.wide:
            correct_bounds(net, data.names, codes, found, None, resources)
        if found.log_evidence.min() == -inf:
            assert data.row_numbers is not None
            raise impossible_row(int(data.row_numbers[first + found.log_evidence.argmin()]))
        filled[:, :, first : first + n] = found.slots.reshape(len(filled), -1, n)[:, variables]
    return filled
