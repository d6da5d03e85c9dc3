"""Tables without gaps: each row with its best explanation, or with samples from its posterior."""

from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from sepset.compiling import Codes
from sepset.engine.batch import Batch, Regime, settled_regime
from sepset.engine.factors import Wanted, wanting_best_states, wanting_draws
from sepset.engine.sampling.dice import skipped
from sepset.engine.sheets import Scores
from sepset.inference.explainer import MAX_DENSE
from sepset.inference.imputation import correct_bounds
from sepset.inference.numbering import Numbering, numbering_of
from sepset.inference.table_pass import Answers
from sepset.learning.parameters.counts import as_cases, impossible_row
from sepset.model.network import Network
from sepset.resources import Resources
from sepset.tables.blocks import Blocks
from sepset.tables.training import Training

_MAX_SLOTS = 2**22  # at a time


def with_best_fillings(net: Network, data: Training, resources: Resources) -> Training:
    numbering = numbering_of(net, MAX_DENSE, bounded=True)
    codes, wanted = data.codes.copy(), wanting_best_states(numbering.factors)
    is_open = data.is_incomplete
    codes[:, is_open] = _filled(net, numbering, wanted, data.only(is_open), None, resources)[0]
    return replace(data, codes=codes)


def with_sampled_fillings(net: Network, data: Blocks, draws: int, key: int) -> Blocks:
    """Each row with gaps becomes `draws` complete ones, which share its weight.

    A row's samples follow from the key and its place among such rows, whatever block it is in.
    """
    numbering = numbering_of(net)
    sample = as_cases(np.array(numbering.numbers(data.names), np.int64), data.sample())
    wanted = wanting_draws(numbering.factors, draws, key)
    regime = settled_regime(
        numbering.factors, wanted, sample, data.summary.n_incomplete, data.resources
    )
    step = partial(_sampled, net, wanted, regime, data.resources)
    return data.map(step, data.before_each(lambda block: block.n_incomplete))


def _sampled(
    net: Network, wanted: Wanted, regime: Regime, resources: Resources, data: Training, before: int
) -> Training:
    is_open, weights = data.is_incomplete, data.row_weights
    fillings = _filled(
        net, numbering_of(net), _after(before, wanted), data.only(is_open), regime, resources
    )
    return data.with_rows(
        np.ascontiguousarray(np.hstack([data.codes[:, ~is_open], *fillings])),
        np.concatenate([weights[~is_open], *[weights[is_open] / wanted.draws] * wanted.draws]),
    )


def _after(n_rows: int, wanted: Wanted) -> Wanted:
    return wanted._replace(key=skipped(wanted.key, n_rows * wanted.draws))


def _filled(
    net: Network,
    numbering: Numbering,
    wanted: Wanted,
    data: Training,
    regime: Regime,
    resources: Resources,
) -> Codes:
    """Fillings × variables × rows."""
    variables, factors = np.array(numbering.numbers(data.names), np.int64), numbering.factors
    filled = np.empty((max(1, wanted.draws), *data.codes.shape), np.int32)
    n_rows, step = data.codes.shape[1], 1 + _MAX_SLOTS // wanted.n_slots
    for first in range(0, n_rows, step):
        codes = np.ascontiguousarray(data.codes[:, first : first + step])
        n, cases = codes.shape[1], as_cases(variables, codes)
        found = Answers(np.empty(n), np.empty((wanted.n_slots, n)), None)
        regime = regime or settled_regime(factors, wanted, cases, n_rows, resources)
        Batch(factors, _after(first, wanted), cases, n_rows, regime, resources).score(
            cases, Scores(found.log_evidence, found.slots.reshape(-1), n), lambda done: None
        )
        if wanted.best_states and numbering.wide:
            correct_bounds(net, data.names, codes, found, None, resources)
        if found.log_evidence.min() == -inf:
            raise impossible_row(data.row_number(first + int(found.log_evidence.argmin())))
        filled[:, :, first : first + n] = found.slots.reshape(len(filled), -1, n)[:, variables]
    return filled
