"""Assignments in order of probability, lazily, from one forward pass that took maxima.

Walking from the root down, each step chooses states for the variables that it removed, and any
choice but its best loses a known amount. An assignment's loss is the sum of its choices' losses. So
the next best assignment differs from an earlier one by one choice, with best choices after it
(Lawler, 1972), and costs one walk.
"""

from collections.abc import Collection, Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.engine.arrays import LOGS, Step
from sepset.engine.factors import wanting_best_states
from sepset.engine.rows.runner import Report, RowRunner, task_for
from sepset.engine.sheets import Scores, one_case
from sepset.engine.single import Laid, Question, lay_out, small_plan
from sepset.engine.ties import ranking_logs
from sepset.resources import Resources


class _Options(NamedTuple):
    """One step's possible choices, best first."""

    losses: Floats
    states: tuple[Ints, ...]  # one array for each removed variable


class _Choice:
    def __init__(self, step: Step, values: list[Floats]) -> None:
        left, right = (values[each.tensor][each.widen] for each in (step.left, step.right))
        self._operands = np.broadcast_arrays(left, right)
        self._variables = step.variables
        self.removed = [step.variables[place] for place in step.out.lacking]
        self._kept = [v for v in step.variables if v not in self.removed]
        self._known: dict[tuple[int, ...], _Options] = {}

    def options(self, chosen: list[int]) -> _Options:
        key = tuple([chosen[v] for v in self._kept])
        if key not in self._known:
            index = tuple(slice(None) if v in self.removed else chosen[v] for v in self._variables)
            scores = self._operands[0][index] + self._operands[1][index]
            flat = scores.ravel()
            order = (-flat).argsort(kind="stable")[: np.count_nonzero(flat > -inf)]
            self._known[key] = _Options(
                flat[order[0]] - flat[order], np.unravel_index(order, scores.shape)
            )
        return self._known[key]


def _best_first(
    laid: Laid, maximised: Collection[int], n_variables: int
) -> Iterator[tuple[float, list[int]]]:
    """Each possible assignment of `maximised`, with its score. The tables hold logarithms.

    Other variables are summed out, and what the list says of them means nothing.
    """
    values = laid.plan.forward(LOGS, laid.tables, maximised)
    best = float(values[-1])
    if best == -inf:
        return
    choices = [
        _Choice(step, values)
        for step in reversed(laid.plan.steps)
        if step.out.lacking and step.variables[step.out.lacking[0]] in maximised
    ]
    serial = count()
    waiting = [(0.0, next(serial), 0, 0, [0] * n_variables)]
    while waiting:
        loss, _, first, rank, earlier = heappop(waiting)
        chosen = earlier.copy()
        for place in range(first, len(choices)):
            losses, states = choices[place].options(chosen)
            for v, each in zip(choices[place].removed, states, strict=True):
                chosen[v] = int(each[rank])
            if rank + 1 < len(losses):
                further = loss + float(losses[rank + 1] - losses[rank])
                heappush(waiting, (further, next(serial), place, rank + 1, chosen))
            rank = 0
        yield (
            best - loss,
            [laid.states[v][i] if v in laid.states else i for v, i in enumerate(chosen)],
        )


def ranked(question: Question, resources: Resources) -> Iterator[tuple[float, list[int]]]:
    """Assignments of `question.last`, or of every variable if that is empty, best first."""
    factors = question.factors
    numbers, maximised = factors.ranks, set(question.last or range(len(factors.sizes)))
    if question.last:  # only what is chosen may be penalised
        numbers = [
            ranking_logs(t, f if f in maximised else None) for f, t in enumerate(factors.tables)
        ]
    if laid := lay_out(question, numbers, resources, narrow=True):
        yield from _best_first(laid, maximised, len(factors.sizes))


def best(question: Question, resources: Resources, report: Report) -> list[int] | None:
    """The best assignment of every variable. Unlike `ranked`, it can condition to save memory."""
    if small_plan(question, resources):
        return next((states for _, states in ranked(question, resources)), None)
    factors = question.factors
    task = task_for(factors, wanting_best_states(factors))
    scores = Scores(np.empty(1), np.empty(task.wanted.n_slots), 1)
    RowRunner(factors, task, resources).score(one_case(question.codes), scores, report)
    return None if scores.log_evidence[0] == -inf else scores.slots.astype(int).tolist()
