"""One search with all its options, on a table with gaps or without.

With gaps it is structural EM (Friedman, 1997): complete the rows by exact samples from the present
network, search as if they were data, fit the new graph by EM, and repeat while the score rises.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from sepset.context import Context
from sepset.learning.continuous.completion import with_drawn_fillings
from sepset.learning.continuous.counter import MixedCounter
from sepset.learning.counting.in_parts import counter_for
from sepset.learning.counting.scores import Score, ScoreRule, against_chance, rule_for
from sepset.learning.experiments.counter import ExperimentalCounter
from sepset.learning.fitting import em_for
from sepset.learning.graphs.annealing import Steps, anneal
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget
from sepset.learning.graphs.climbing import climb
from sepset.learning.graphs.constraints import Constraints, Parents
from sepset.learning.graphs.exact import best_graph
from sepset.learning.graphs.scorer import Counter, Scorer, families_of
from sepset.learning.graphs.tractability import Tractability
from sepset.learning.parameters.completion import with_sampled_fillings
from sepset.learning.parameters.em import DEFAULT_LIMITS, EM, TOLERANCE, Limits, Run
from sepset.learning.parameters.estimator import Estimate
from sepset.learning.parameters.templates import blank_network
from sepset.learning.priors import DEFAULT_PRIOR, Prior
from sepset.learning.scoring import score_by
from sepset.tables.dataset import Dataset

METHODS = ("annealing", "hill-climbing", "chow-liu", "pc", "exact")

_MAX_ROUNDS, _DRAWS, _FEWEST_DRAWS = 20, 16, 2
_ROUNDS_BY_BIC = 2  # the first fillings are poor, and the sparse score would model their faults
_SLIGHT_GAIN = 0.1  # nats


class _Rounds(NamedTuple):
    """The effort of structural EM."""

    completed_rows: int  # the most, unless that leaves too few draws
    share_of_steps: float
    iterations: int  # of EM in a round
    least_gain: float  # for each row
    patience: int  # the rounds without such a gain that end it


_DISCRETE_ROUNDS = _Rounds(40_000, 1 / 4, 30, 1e-5, 2)
_MIXED_ROUNDS = _Rounds(4000, 1 / 12, 1, 5e-3, 1)  # no two rows are equal, so each costs more


class Outcome(NamedTuple):
    """The graph that was found, and what happened on the way."""

    graph: Parents
    stopped: str
    arcs_lost: int  # to keep it tractable
    arcs_pruned: int = 0
    rounds: int = 0  # of structural EM
    additive: Collection[int] = ()  # the continuous variables that take that form
    estimate: Estimate | None = None  # from the last round, for the graph that was found


@dataclass(frozen=True)
class Search:
    """A method of finding a graph, with its score, constraints and limits."""

    method: str
    score: Score
    constraints: Constraints
    steps: int | None
    test: str
    alpha: float
    max_entries: float
    time_limit: float
    context: Context
    prune: bool
    start: Parents
    additive: bool = False
    limits_for: Callable[[Dataset, float], Tractability] = Tractability.of

    def run(self, data: Dataset, rng: np.random.Generator, budget: Budget) -> Outcome:
        budget = replace(budget, deadline=time.monotonic() + self.time_limit)
        limits = self.limits_for(data, self.max_entries)
        usual = Steps.by_default(len(data.schema.nodes), self.score)
        steps = usual if self.steps is None else Steps(self.steps, self.steps)
        if data.has_gaps and self.method != "pc":
            return self._with_gaps(data, limits, steps, rng, budget)
        return self._on_complete_rows(data, self.start, limits, steps, rng, budget)

    def _on_complete_rows(
        self,
        data: Dataset,
        start: Parents,
        limits: Tractability,
        steps: Steps,
        rng: np.random.Generator,
        budget: Budget,
    ) -> Outcome:
        counter = self._counter(data)
        scorer = Scorer(counter, self._against_chance(counter.rule(self.score)), self.constraints)
        if self.method == "annealing":
            graph, stopped = anneal(scorer, start, steps, rng, budget, bool(data.schema.continuous))
        elif self.method == "hill-climbing":
            graph, stopped = climb(scorer, start, budget)
        elif self.method == "exact":
            graph, stopped = best_graph(scorer, data, self.context, budget)
        elif self.method == "chow-liu":
            from sepset.learning.graphs.chow_liu import best_tree

            graph, stopped = best_tree(
                Scorer(counter, counter.rule("log-likelihood"), self.constraints)
            )
        else:
            from sepset.learning.graphs.pc import pc_stable

            graph, stopped = pc_stable(counter, self.constraints, self.test, self.alpha, budget)
        arcs_pruned = 0
        if self.prune and (self.method, self.score) == ("annealing", "bic"):
            from sepset.learning.graphs.pruning import pruned

            graph, arcs_pruned = pruned(scorer, graph)
        graph, arcs_lost = limits.thinned(graph, scorer.losses)
        additive = []
        if isinstance(counter, MixedCounter | ExperimentalCounter):
            additive = [f[-1] for f in families_of(graph) if counter.is_additive(scorer.rule, f)]
        return Outcome(graph, stopped, arcs_lost, arcs_pruned, additive=additive)

    def _against_chance(self, rule: ScoreRule) -> ScoreRule:
        is_pruned = self.prune and (self.method, self.score) == ("annealing", "sparse")
        is_open = self.constraints.allowed | self.constraints.allowed.T
        return against_chance(rule, int(is_open.sum()) // 2) if is_pruned else rule

    def _counter(self, data: Dataset) -> Counter:
        if data.schema.regimes:
            return ExperimentalCounter(data, self._counter)
        n_families = self._expected_families(len(data.schema.nodes))
        if not data.schema.continuous:
            return counter_for(data, n_families)
        has_penalty = self.score in ("bic", "aic") and self.method not in ("pc", "chow-liu")
        return MixedCounter(data, n_families, self.additive and has_penalty)

    def _expected_families(self, n: int) -> int:
        """Estimate the counting, in small families. With no penalty they grow very large."""
        found = {"annealing": 4 * n**2, "pc": n**2, "chow-liu": n}.get(self.method, 6 * n)
        return 50 * found if self.score == "log-likelihood" and self.method != "chow-liu" else found

    def _with_gaps(
        self,
        data: Dataset,
        limits: Tractability,
        steps: Steps,
        rng: np.random.Generator,
        budget: Budget,
    ) -> Outcome:
        is_mixed, draws = bool(data.schema.continuous), _DRAWS
        effort = _MIXED_ROUNDS if is_mixed else _DISCRETE_ROUNDS
        rough = Limits(effort.least_gain, effort.iterations)
        steps = Steps(*(ceil(each * effort.share_of_steps) for each in steps))
        while draws > _FEWEST_DRAWS and draws * data.n_rows > effort.completed_rows:
            draws //= 2
        rule = self._against_chance(rule_for(self.score, data.total_weight))
        best = latest = Outcome(self.start, "", 0)
        em, run = fitted(data, best.graph, DEFAULT_PRIOR, None, rough)
        best_score, stopped = -inf, f"structural EM took all its {_MAX_ROUNDS} rounds"
        for done in range(1, _MAX_ROUNDS + 1):
            net, key = em.estimator.network(run.estimate), int(rng.integers(2**63))
            filled = (with_drawn_fillings if is_mixed else with_sampled_fillings)(
                net, data, draws, key
            )
            part = budget.part(done - 1, _MAX_ROUNDS)
            is_early = self.score == "sparse" and done <= _ROUNDS_BY_BIC
            search = replace(self, score="bic") if is_early else self
            latest = search._on_complete_rows(
                filled, latest.graph, limits, steps, rng, part
            )._replace(rounds=done)
            em, run = fitted(data, latest.graph, DEFAULT_PRIOR, filled, rough, latest.additive)
            score = score_by(rule, em, run)
            if score > best_score + effort.least_gain * data.total_weight:
                best = latest._replace(estimate=run.estimate if is_mixed else None)
                best_score = score
            if budget.is_spent or done >= best.rounds + effort.patience:
                stopped = OUT_OF_TIME if budget.is_spent else "structural EM stopped gaining"
                break
        return best._replace(stopped=stopped, rounds=latest.rounds)


def limits_of_em(table: Dataset) -> Limits:
    """Return EM's tolerance and iterations. Gains far below one nat in all move no answer."""
    looser = _SLIGHT_GAIN / table.total_weight if table.schema.continuous else 0.0
    return Limits(max(TOLERANCE, looser))


def fitted(
    data: Dataset,
    graph: Parents,
    prior: Prior,
    like: Dataset | Estimate | None = None,
    limits: Limits = DEFAULT_LIMITS,
    additive: Collection[int] = (),
) -> tuple[EM, Run]:
    """Run EM for this graph, started from `like`: an estimate, or a completed table."""
    names = data.schema.nodes
    parents = {name: [names[v] for v in own] for name, own in zip(names, graph, strict=True)}
    template = blank_network(
        data.schema, {n: parents[n] for n in data.schema.column_order}, [names[v] for v in additive]
    )
    em = em_for(template, data, prior)
    if like is None:
        return em, em.run(next(em.starts((), False, np.random.default_rng(0))), *limits)
    if isinstance(like, Estimate):
        return em, em.run(like, *limits)
    start = em.maximised(em.observed(like), em.estimator.given)
    return em, em.run(start, *limits)
