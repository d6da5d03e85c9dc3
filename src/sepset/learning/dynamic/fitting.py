"""The tables of a dynamic network, from a table of sequences."""

from collections.abc import Collection

import numpy as np

from sepset.context import Context
from sepset.errors import DataError, listing, warn
from sepset.learning.dynamic.em import ImpossibleSequence, sequence_em
from sepset.learning.parameters.em import (
    DEFAULT_LIMITS,
    Limits,
    warn_of_unknowable,
)
from sepset.learning.parameters.restarts import best_fit
from sepset.learning.priors import Prior
from sepset.model.dynamic.lags import past
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.columns import no_rows
from sepset.tables.sequences.panel import Panel
from sepset.tables.sequences.steps import Steps

_ENDINGS_THAT_TELL = 10  # a state that ends fewer sequences may be last by chance


def fit_sequences(
    dbn: DynamicNetwork,
    panel: Panel,
    prior: Prior,
    context: Context,
    fixed: Collection[str] = (),
    trusted: bool = True,
    restarts: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> DynamicNetwork:
    """Fit a dynamic network's tables to a panel, by EM.

    With `trusted`, hidden variables start from the network's own tables.
    """
    steps, kept = panel.steps, np.arange(panel.steps.n_sequences)
    if steps.weights is not None:
        steps = steps.only(kept := np.flatnonzero(steps.weights))
    if not steps.n_steps:
        raise no_rows(panel.table.source.label)
    em = sequence_em(dbn, steps, prior, fixed, context)
    if unknowable := sorted(set(em.hidden).difference(em.latent, fixed)):
        warn_of_unknowable(unknowable)
        em = sequence_em(dbn, steps, prior, [*fixed, *unknowable], context)
    try:
        found: DynamicNetwork = best_fit(em, prior, trusted, context, restarts, limits)
    except ImpossibleSequence as error:
        raise DataError(
            f"In {panel.table.source.label}, {panel.named(int(kept[error.sequence]))} has "
            "probability zero under the given tables. Correct it, or give the zeros there a little "
            "weight."
        ) from None
    _warn_of_final_states(dbn, steps, fixed)
    found._metadata["fitting"] |= {"rows": panel.n_rows, "sequences": steps.n_sequences}
    return found


def _warn_of_final_states(dbn: DynamicNetwork, steps: Steps, fixed: Collection[str]) -> None:
    """Warn of states, such as death, that many sequences end in and no step ever follows."""
    for name, node in dbn.items():
        if name in fixed or name in dbn.continuous or past(name) not in node.parents:
            continue
        line = steps.line(name)
        counts, endings = (
            np.bincount(codes[codes >= 0], minlength=len(node.states))
            for codes in (line, line[steps.starts[1:] - 1])
        )
        final = np.flatnonzero((counts == endings) & (endings >= _ENDINGS_THAT_TELL))
        if len(final):
            warn(
                f"No step follows {listing(node.states[k] for k in final)} of {name!r}, so a "
                "forecast from there rests on no data. If the state is final, such as death, add "
                "a row that repeats it to each such sequence."
            )
