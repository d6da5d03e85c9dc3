"""Each row's posteriors in a mixed network: probabilities, or a mixture's mean and sd."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sepset.compiling import Floats
from sepset.inference.continuous.groups import Batch, MixtureTooLarge, batches
from sepset.inference.continuous.likelihoods import GroupCases
from sepset.inference.continuous.model import MixedRows
from sepset.inference.continuous.solver import Solver
from sepset.inference.slots import slots_of
from sepset.model.continuous.normal import mean_squares
from sepset.threads import run_jobs


def summarise(
    solver: Solver,
    rows: MixedRows,
    numbers: Floats,
    targets: Sequence[str],
    out: Floats,
    report: Callable[[float], object] = lambda share: None,
) -> Floats:
    """Write slots × rows to `out`, and return the log-evidence. `numbers` are the untransformed."""
    model, net = solver.model, solver.model.net
    slots = slots_of(net, targets)
    discrete = [name for name in targets if name not in model.number]
    wanted = {model.number[name]: slots[name].start for name in targets if name in model.number}
    try:
        planned = batches(model, rows, wanted, solver.context)
    except MixtureTooLarge:
        if not wanted or len(targets) == 1:
            raise
        for name, own in slots.items():  # each alone has fewer ancestors
            log_evidence = summarise(solver, rows, numbers, [name], out[own.start : own.stop])
        return log_evidence
    log_evidence, lines = np.empty(rows.n_rows), [slot for name in discrete for slot in slots[name]]

    def answer(n_threads: int, plan: Batch) -> None:
        batch = solver.condition(rows, plan, wanted, n_threads)
        found, places = batch.weighed(model.index.numbers(discrete)), batch.places
        own = out[:, places]  # a view, if the rows follow one another
        own[lines], log_evidence[places] = found.values, found.log_evidence
        for cases, weights, variables, means, variances in batch.components(found, wanted):
            for v, mean, variance in zip(variables, means, variances, strict=True):
                if transform := model.nodes[v].transform:
                    mean, variance = transform._moments(mean, variance)
                if weights is not None:
                    mean, variance = _mixed(cases, weights, mean, variance)
                _write(own[wanted[v] : wanted[v] + 2], mean, variance, numbers[v, places])
        own[:, found.log_evidence == -np.inf] = np.nan
        if not isinstance(places, slice):
            out[:, places] = own

    n_threads = solver.context.n_threads
    if len(planned) > 1 and not model.index.sizes:  # with no engine to wait for, batches are jobs
        run_jobs(
            planned, lambda stop: partial(answer, 1), n_threads, lambda n: report(n / len(planned))
        )
    else:
        for done, plan in enumerate(planned, 1):
            answer(n_threads, plan)
            report(done / len(planned))
    return log_evidence


def _write(out: Floats, mean: Floats, variance: Floats, observed: Floats) -> None:
    """An observed number comes back as it is, whatever the rounding."""
    out[0] = mean
    np.sqrt(variance, out=out[1])
    if len(seen := np.flatnonzero(~np.isnan(observed))):
        cells = slice(None) if len(seen) == len(observed) else seen
        out[0, cells], out[1, cells] = observed[cells], 0.0


def _mixed(
    cases: GroupCases, weights: Floats, means: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """The law of total variance, about the mean so that nothing cancels."""
    mean = cases.summed(np.where(weights > 0, means, 0) * weights)
    spread = np.where(weights > 0, mean_squares(means, variances, mean[cases.row]), 0)
    return mean, cases.summed(spread * weights)


def shares_below(solver: Solver, rows: MixedRows, variable: int, values: Floats) -> Floats:
    """Return by row the probability that an unobserved number is below a value, and at most it."""
    from scipy.special import ndtr

    found, points = np.empty((2, rows.n_rows)), solver.model.nodes[variable]._transformed(values)
    for batch in solver.conditioned(rows, [variable]):
        [(cases, weights, _, [means], [variances])] = batch.components(batch.weighed(), [variable])
        apart = points[batch.places][cases.row] - means
        with np.errstate(divide="ignore", invalid="ignore"):
            own = np.where(variances > 0, ndtr(apart / np.sqrt(variances)), [apart > 0, apart >= 0])
        found[:, batch.places] = own if weights is None else cases.summed(own * weights)
    return found
