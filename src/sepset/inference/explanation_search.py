"""Finding explanations in order, and correcting the bounds that stand in for wide noisy nodes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from math import exp, fsum, inf, log
from typing import TYPE_CHECKING

from sepset.context import Context
from sepset.engine.arrays.ranking import ranked
from sepset.engine.factors import Factors
from sepset.engine.question import Question
from sepset.engine.single import answer, best_states
from sepset.errors import TooLarge, listing
from sepset.inference.conflicts import impossible
from sepset.inference.variable_index import VariableIndex, index_of
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network
from sepset.tabular import Findings, frame_of, free_heading

if TYPE_CHECKING:
    import polars as pl


MAX_DENSE = 2**16  # a noisy node with a larger table is bounded instead
_BISECTIONS = 12
_WORK_PER_CANDIDATE = 5e4  # for each variable, as multiplications: the walk is interpreted

Scored = tuple[float, list[int]]


@dataclass(frozen=True)
class Explanation:
    """A state for each of some variables, as the dict `assignment`.

    `log_probability` is ln P(assignment, evidence), and `posterior` is P(assignment | evidence).

    >>> import sepset as ss
    >>> ss.marginal_map(ss.example("flu"), ["Flu", "Allergy"], given={"Sinus": "yes"}).assignment
    {'Flu': 'no', 'Allergy': 'yes'}
    """

    assignment: Mapping[str, str]
    log_probability: float
    posterior: float

    def to_frame(self) -> "pl.DataFrame":
        """The assignment as a Polars frame of `variable` and `state`."""
        return Findings(self.assignment).to_frame()


def explanations_frame(explanations: Iterable[Explanation]) -> "pl.DataFrame":
    """Return a row for each: its variables' states, its `posterior` and its `log_probability`."""
    listed = list(explanations)
    names = list(listed[0].assignment if listed else ())
    figures = (free_heading(heading, names) for heading in ("posterior", "log_probability"))
    rows = ((*map(e.assignment.get, names), e.posterior, e.log_probability) for e in listed)
    return frame_of({**dict.fromkeys(names, str), **dict.fromkeys(figures, float)}, rows)


class ExplanationSearch:
    """The search for the best explanations of one body of evidence.

    Each is a true log-probability with every variable's state.
    """

    def __init__(
        self, net: Network, given: Given | None, likelihood: Likelihood | None, context: Context
    ) -> None:
        self._net, self._context = net, context
        self.index: VariableIndex = index_of(net, MAX_DENSE, bounded=True)
        self._noisy = {name: effects for name in self.index.wide if (effects := net[name]._effects)}
        self.evidence = Evidence.checked(net, given, likelihood)
        self._question: Question = self.index.question(self.evidence, net.names)

    def log_evidence(self) -> float:
        """Return ln P(evidence), or raise if it is impossible."""
        with self._context.reporting_share("Summing") as report:
            question = index_of(self._net).question(self.evidence)
            log_total = answer(question, self._context, report).log_total
        if log_total == -inf:
            raise impossible(self._net, self.evidence, self._context)
        return log_total

    def best(self) -> Scored:
        """Return the best explanation of evidence that is possible."""
        with self._context.reporting_share("Maximising") as report:
            states = best_states(self._question, self._context, report)
        assert states is not None
        log_probability, shortfall = self._score(self._question, states)
        return next(self.ranked()) if shortfall else (log_probability, states)

    def ranked(self) -> Iterator[Scored]:
        """Yield explanations, best first. Each waits until no unseen one could beat its true score.

        Neither bound is always the tighter, so candidates come from each by turns.
        """
        questions = [self._question, *([self._tangent_question()] if self.index.wide else [])]
        streams = [ranked(question, self._context) for question in questions]
        waiting: list[tuple[float, int, float, list[int]]] = []
        seen: set[tuple[int, ...]] = set()
        patience = self._context.work / (_WORK_PER_CANDIDATE * (len(self._net) + 1))
        for candidates in zip(*streams, strict=False):
            for question, (bound, states) in zip(questions, candidates, strict=True):
                if tuple(states) not in seen:
                    seen.add(tuple(states))
                    log_probability, shortfall = self._score(question, states)
                    heappush(waiting, (shortfall - bound, len(seen), log_probability, states))
            while waiting and -waiting[0][0] >= min(bound for bound, _ in candidates):
                yield heappop(waiting)[2:]
            if len(waiting) > patience:
                raise TooLarge(
                    f"{len(waiting):,} candidates did not settle the best states of the many "
                    f"parents of {listing(self.index.wide)}. Raise max_work, observe more "
                    "variables, or ask marginal_map about a few of them."
                )
        yield from (each[2:] for each in sorted(waiting) if each[2] > -inf)

    def _tangent_question(self) -> Question:
        """The question under the least tangent bounds that bisecting their slopes finds."""
        original = tightest = self._question
        least = inf
        candidate, log_slope = original, dict.fromkeys(self._noisy, 0.0)
        for halving in range(_BISECTIONS):
            states = best_states(candidate, self._context, lambda done: None)
            assert states is not None
            if halving and (bound := candidate.factors.logs_at(states).sum()) < least:
                tightest, least = candidate, bound
            tables = list(original.factors.tables)
            for name, noisy in self._noisy.items():
                absent = noisy.probability(noisy.absent_state, self._parent_states(name, states))
                slope = exp(log_slope[name])
                too_steep = absent < slope / (1 + slope)  # where the tangent touches
                if halving:
                    log_slope[name] += (-16 if too_steep else 16) / 2**halving
                bound_tables = noisy.tangent_bound(exp(log_slope[name]))
                for factor, table in zip(self.index.wide[name], bound_tables, strict=True):
                    tables[factor] = table
            candidate = replace(
                original, factors=Factors(original.factors.scopes, tables, len(self._net))
            )
        return tightest

    def _score(self, question: Question, states: list[int]) -> tuple[float, float]:
        """The true log-probability, and by how much it falls short of the bound."""
        logs, shortfall = question.factors.logs_at(states), 0.0
        for name, tables in self.index.wide.items():
            noisy, state = self._noisy[name], states[self.index.number[name]]
            if state != noisy.absent_state:
                truth = noisy.probability(state, self._parent_states(name, states))
                shortfall += max(0.0, logs[tables].sum() - log(truth)) if truth else inf
        return fsum(logs.tolist()) - shortfall, shortfall

    def _parent_states(self, name: str, states: list[int]) -> list[int]:
        return [states[v] for v in self.index.numbers(self._net[name].parents)]

    def explanation(self, scored: Scored, log_evidence: float) -> Explanation:
        (log_probability, states), number = scored, self.index.number
        assignment = {
            name: node.states[states[number[name]]]
            for name, node in self._net.items()
            if name not in self.evidence.hard
        }
        return Explanation(
            assignment, log_probability, min(1.0, exp(log_probability - log_evidence))
        )
