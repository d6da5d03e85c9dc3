"""How a sequence's log-evidence changes when some of its cells do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.inference.dynamic.routes import Routes
from sepset.inference.dynamic.short_chains import Change, Compared, ShortChains, where_exact
from sepset.inference.dynamic.stepwise import Stepwise
from sepset.inference.dynamic.unrolled import Unrolled
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps


class Ratios(NamedTuple):
    """Changes × steps of ln P(the changed sequence) − ln P(the sequence), and NaN where none is.

    That is infinite where a change makes a sequence possible. `n_inexact` counts those left NaN
    since a Softmax would lack a parent.
    """

    logs: Floats
    n_inexact: int


def log_ratios(
    dbn: DynamicNetwork,
    routes: Routes,
    changes: Sequence[Change],
    filtering: bool,
    context: Context,
) -> Ratios:
    """Return how each change, made at each step by itself, moves its sequence's log-evidence.

    With `filtering`, a sequence ends at the changed step. An unknown method is unrolled.
    """
    found, n_inexact = np.full((len(changes), routes.steps.n_steps), np.nan), 0
    for method, sequences in routes.routes if any(c.where.any() for c in changes) else ():
        places = slice(None) if sequences is None else routes.steps.steps_of(sequences)
        own = [Change({n: a[places] for n, a in c.lines.items()}, c.where[places]) for c in changes]
        logs = found[:, places]
        parts = (
            ShortChains(dbn, method, filtering).compared(own)
            if isinstance(method, Stepwise)
            else _unrolled(dbn, Unrolled(method.steps, context), own, filtering)
        )
        for change, which, changed, unchanged in parts:
            n_inexact += int(np.isnan(changed).sum())
            with np.errstate(invalid="ignore"):
                logs[change, which] = changed - unchanged
        found[:, places] = logs
    return Ratios(found, n_inexact)


def _unrolled(
    dbn: DynamicNetwork, method: Unrolled, changes: Sequence[Change], filtering: bool
) -> Iterator[Compared]:
    steps = method.steps
    for window, sequences in method.windows(dbn):
        piece = window.piece
        for step in range(window.length):
            if not len(own := sequences[steps.lengths[sequences] > step]):
                break
            rows, which = window.rows(steps, own, (step + 1) * filtering), steps.starts[own] + step
            unchanged = piece.log_evidence(rows)
            for number, (lines, where) in enumerate(changes):
                if len(chosen := np.flatnonzero(where[which])):
                    changed = rows.take(chosen)
                    by_name = dict(
                        zip(
                            piece.discrete + piece.continuous,
                            [*changed.codes, *changed.numbers],
                            strict=True,
                        )
                    )
                    for name, line in zip(
                        window.names([*lines], step), lines.values(), strict=True
                    ):
                        by_name[name][:] = line[which[chosen]]
                    yield number, which[chosen], where_exact(piece, changed), unchanged[chosen]


def log_evidence(dbn: DynamicNetwork, routes: Routes) -> Floats:
    """By step: ln P(it | the earlier steps)."""
    return routes.posteriors(dbn, [], filtering=True).log_evidence


def whole_log_ratios(steps: Steps, changed: Floats, unchanged: Floats, filtering: bool) -> Floats:
    """By step: the ratio of two log-evidences of its sequence, or of its sequence so far."""

    def summed(terms: np.ndarray) -> np.ndarray:
        totals: np.ndarray = np.add.reduceat(terms, steps.starts[:-1])
        if not filtering:
            return totals.repeat(steps.lengths)
        terms[steps.starts[1:-1]] -= totals[:-1]  # so that the sums stay small
        return terms.cumsum()

    lost, was_lost = (summed(1 - np.isfinite(each)) > 0 for each in (changed, unchanged))
    with np.errstate(invalid="ignore"):
        found = summed(np.nan_to_num(changed - unchanged, posinf=0.0, neginf=0.0))
    return np.select([lost & was_lost, lost, was_lost], [np.nan, -np.inf, np.inf], found)
