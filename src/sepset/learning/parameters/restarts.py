"""Running EM from several starts, and keeping the best."""

from itertools import islice
from typing import Any

from sepset.context import Context
from sepset.learning.parameters.em import (
    DEFAULT_LIMITS,
    EM,
    Limits,
    Run,
    fitting_record,
)
from sepset.learning.priors import Prior

_RESTARTS_IF_HIDDEN = 4
_CLEARLY_BETTER = 100  # times the tolerance: a later start may not win by rounding alone


def best_fit(
    em: EM,
    prior: Prior,
    trusted: bool,
    context: Context,
    restarts: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Any:
    """Return the best of EM's runs from several starts. `trusted` is as in `EM.starts`."""
    (tolerance, most), hidden, runs = limits, em.hidden, list[Run]()
    if restarts is None:
        restarts = _RESTARTS_IF_HIDDEN if em.latent and not trusted else 0
    n_starts = 1 + restarts
    with context.reporting("Fitting") as report:
        total = n_starts * most
        for start in islice(em.starts(hidden, trusted, context.generator()), n_starts):
            runs.append(em.run(start, *limits, lambda n: report(len(runs) * most + n, total)))
        report(total, total)
    best, margin = runs[0], _CLEARLY_BETTER * tolerance * em.data.total_weight
    for run in runs:
        best = run if run.objectives[-1] > best.objectives[-1] + margin else best
    record = fitting_record(em, best, prior) | {"starts": len(runs), "hidden": hidden}
    return em.network(best.estimate, {"fitting": record})
