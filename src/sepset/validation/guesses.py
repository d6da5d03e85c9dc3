"""What a network, or a marginal alone, says of a cell, and how the truth fares under that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.errors import InvalidArgument, TooLarge
from sepset.inference.continuous.likelihoods import check_exact
from sepset.inference.continuous.model import MixedRows, mixed_model
from sepset.inference.continuous.solver import Solver
from sepset.inference.continuous.summaries import shares_below, summarise
from sepset.inference.questions import marginals
from sepset.inference.slots import count_slots
from sepset.model.bins import Bins
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.distinct import distinct_rows

TAIL = 0.025  # on each side of a prediction's interval

_SAMPLES_FOR_A_BASELINE = 50_000


class Guesses(NamedTuple):
    """By row: what a model says of a target, and how the truth fares under that.

    `probabilities` is states × rows, and empty for a continuous target. `means` and `is_covered`
    are NaN for a target of labels.
    """

    probabilities: Floats
    log_loss: Floats
    means: Floats
    is_covered: Floats


@dataclass(frozen=True)
class Guesser:
    """A static network's answers for coded rows."""

    net: Network
    context: Context

    def _solver(self, chunk: Chunk, asked: Sequence[str]) -> tuple[Solver, MixedRows, Floats]:
        model = mixed_model(self.net)
        numbers = np.empty((0, chunk.n_rows)) if chunk.numbers is None else chunk.numbers
        rows = model.rows(
            chunk.names, chunk.codes, numbers, lambda r: f"row {1 + chunk.row_number(r)}"
        )
        check_exact(model, rows, asked)
        return Solver(model, model.index.factors, self.context, n_rows=chunk.n_rows), rows, numbers

    def answers(self, chunk: Chunk, asked: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the log-evidence, and slots × rows. Equal rows are answered once."""
        place = None
        if chunk.numbers is None and chunk.codes.size:
            codes, place = distinct_rows(chunk.codes)
            chunk = replace(chunk, codes=codes, places=None)
        out = np.empty((count_slots(self.net, asked), chunk.n_rows))
        total = summarise(*self._solver(chunk, asked), asked, out)
        return (total, out) if place is None else (total[place], out.take(place, axis=1))

    def about_number(self, name: str, rows: Chunk, total: Floats) -> Guesses:
        """The rows show it, and `total` is their log-likelihood."""
        assert rows.numbers is not None
        v, numbers = rows.schema.continuous.index(name), rows.numbers.copy()
        numbers[v], hidden = np.nan, replace(rows, numbers=numbers)
        rest, (means, _) = self.answers(hidden, [name])
        solver, mixed, _ = self._solver(hidden, [name])
        below, at_most = shares_below(solver, mixed, v, rows.numbers[v])
        with np.errstate(invalid="ignore"):
            return Guesses(np.empty((0, rows.n_rows)), rest - total, means, covers(below, at_most))


def marginals_of(net: Network, context: Context) -> dict[str, Any]:
    limits: dict[str, Any] = {"max_memory": context.max_memory, "max_work": context.max_work}
    try:
        return dict(marginals(net, **limits))
    except (InvalidArgument, TooLarge):  # only the baseline needs them, so a sampler will do
        return dict(marginals(net, method="importance-sampling", samples=_SAMPLES_FOR_A_BASELINE))


def baseline_log_likelihood(alone: Mapping[str, Any], chunk: Chunk) -> Floats:
    """Return each row's log-likelihood if its cells were independent, with these marginals."""
    total = np.zeros(chunk.n_rows)
    with np.errstate(divide="ignore"):
        for name, codes in zip(chunk.names, chunk.codes, strict=True):
            total += np.append(np.log(alone[name].probabilities), 0.0)[codes]
        for v, name in enumerate(chunk.schema.continuous):
            assert chunk.numbers is not None
            is_seen = ~np.isnan(chunk.numbers[v])
            total[is_seen] += alone[name]._log_density(chunk.numbers[v, is_seen])
    return total


def from_marginal(alone: Any, truth: np.ndarray, bins: Bins | None) -> Guesses:
    """Return the baseline's guesses. `truth` has states or numbers."""
    n = len(truth)
    if truth.dtype != float:
        return about_states(np.repeat(alone.probabilities[:, None], n, axis=1), truth, bins)
    low, high = alone.quantile([TAIL, 1 - TAIL])
    covered = 1.0 * ((low <= truth) & (truth <= high))
    return Guesses(np.empty((0, n)), -alone._log_density(truth), np.full(n, alone.mean), covered)


def about_states(probabilities: Floats, states: Ints, bins: Bins | None) -> Guesses:
    rows = np.arange(len(states))
    right = np.where(states == NONE, 0, probabilities[states, rows])
    with np.errstate(divide="ignore"):
        log_loss = -np.log(right)
    if not bins:
        return Guesses(probabilities, log_loss, *np.full((2, len(states)), np.nan))
    at_most = probabilities.cumsum(axis=0)[states, rows]
    means = np.array(bins.representatives) @ probabilities
    return Guesses(probabilities, log_loss, means, covers(at_most - right, at_most))


def covers(below: Floats, at_most: Floats) -> Floats:
    """Whether a value lies in the central interval, from the probability below and up to it."""
    return np.asarray(1.0 * ((at_most >= TAIL) & (below <= 1 - TAIL)))


def in_order(parts: Iterable[tuple[Ints, Guesses]]) -> Guesses:
    """Join the guesses for some rows, each with their places among all."""
    places, guesses = zip(*parts, strict=True)
    order = np.argsort(np.concatenate(places))
    joined = (np.concatenate(each, axis=-1) for each in zip(*guesses, strict=True))
    return Guesses(*(each.take(order, axis=-1) for each in joined))
