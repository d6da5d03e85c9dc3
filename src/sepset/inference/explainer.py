"""Finding explanations in order, and correcting the bounds that stand in for wide noisy nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from math import exp, fsum, inf, log

from sepset.engine import ranking
from sepset.engine.factors import Factors
from sepset.engine.single import Question, answer
from sepset.errors import TooLarge, listing
from sepset.inference.conflicts import impossible
from sepset.inference.noisy_forms import absent_state, tangent_bound, true_probability
from sepset.inference.numbering import Numbering, numbering_of
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption, reporting_share
from sepset.resources import Resources

MAX_DENSE = 2**16  # a noisy node with a larger table is bounded instead
_BISECTIONS = 12
_WORK_PER_CANDIDATE = 5e4  # for each variable, as multiplications: the walk is interpreted

Scored = tuple[float, list[int]]


@dataclass(frozen=True)
class Explanation:
    """A state for each of some variables.

    `log_probability` is ln P(assignment, evidence), and `posterior` is P(assignment | evidence).

    >>> import sepset as ss
    >>> ss.marginal_map(ss.example("flu"), ["Flu", "Allergy"], given={"Sinus": "yes"}).assignment
    {'Flu': 'no', 'Allergy': 'yes'}
    """

    assignment: Mapping[str, str]
    log_probability: float
    posterior: float


class Explainer:
    """Explanations of one body of evidence, as each variable's state and a true log-probability."""

    def __init__(
        self, net: Network, given: Given | None, likelihood: Likelihood | None, resources: Resources
    ) -> None:
        self._net, self._resources = net, resources
        self.numbering: Numbering = numbering_of(net, MAX_DENSE, bounded=True)
        self.evidence = Evidence.checked(net, given, likelihood)
        self._question: Question = self.numbering.question(self.evidence, net.names)

    def log_evidence(self, progress: ProgressOption) -> float:
        """Raises if the evidence is impossible."""
        with reporting_share(progress, "Summing") as report:
            question = numbering_of(self._net).question(self.evidence)
            log_total = answer(question, self._resources, report).log_total
        if log_total == -inf:
            raise impossible(self._net, self.evidence, self._resources)
        return log_total

    def best(self, progress: ProgressOption) -> Scored:
        """The evidence must be possible."""
        with reporting_share(progress, "Maximising") as report:
            states = ranking.best(self._question, self._resources, report)
        assert states is not None
        log_probability, shortfall = self._score(self._question, states)
        return next(self.ranked()) if shortfall else (log_probability, states)

    def ranked(self) -> Iterator[Scored]:
        """A candidate waits until no unseen one could beat its true score.

        Neither bound is always the tighter, so candidates come from each by turns.
        """
        questions = [self._question, *([self._tangent_question()] if self.numbering.wide else [])]
        streams = [ranking.ranked(question, self._resources) for question in questions]
        waiting: list[tuple[float, int, float, list[int]]] = []
        seen: set[tuple[int, ...]] = set()
        patience = self._resources.work / (_WORK_PER_CANDIDATE * (len(self._net) + 1))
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
                    f"parents of {listing(self.numbering.wide)}. Raise max_work, observe more "
                    "variables, or ask marginal_map about a few of them."
                )
        yield from (each[2:] for each in sorted(waiting) if each[2] > -inf)

    def _tangent_question(self) -> Question:
        """The question under the least tangent bounds that bisecting their slopes finds."""
        original = tightest = self._question
        least = inf
        nodes = {name: self._net[name] for name in self.numbering.wide}
        candidate, log_slope = original, dict.fromkeys(nodes, 0.0)
        for halving in range(_BISECTIONS):
            states = ranking.best(candidate, self._resources, lambda done: None)
            assert states is not None
            if halving and (bound := candidate.factors.logs_at(states).sum()) < least:
                tightest, least = candidate, bound
            tables = list(original.factors.tables)
            for name, node in nodes.items():
                parents = [states[v] for v in self.numbering.numbers(node.parents)]
                absent, slope = (
                    true_probability(node, absent_state(node), parents),
                    exp(log_slope[name]),
                )
                too_steep = absent < slope / (1 + slope)  # where the tangent touches
                log_slope[name] += (halving > 0) * (-1 if too_steep else 1) * 16 / 2**halving
                for factor, table in zip(
                    self.numbering.wide[name],
                    tangent_bound(node, exp(log_slope[name])),
                    strict=True,
                ):
                    tables[factor] = table
            candidate = replace(
                original, factors=Factors(original.factors.scopes, tables, len(self._net))
            )
        return tightest

    def _score(self, question: Question, states: list[int]) -> tuple[float, float]:
        """The true log-probability, and by how much it falls short of the bound."""
        logs, shortfall = question.factors.logs_at(states), 0.0
        for name, tables in self.numbering.wide.items():
            node, state = self._net[name], states[self.numbering.number[name]]
            if state != absent_state(node):
                parents = [states[v] for v in self.numbering.numbers(node.parents)]
                truth = true_probability(node, state, parents)
                shortfall += max(0.0, logs[tables].sum() - log(truth)) if truth else inf
        return fsum(logs.tolist()) - shortfall, shortfall

    def explanation(self, scored: Scored, log_evidence: float) -> Explanation:
        (log_probability, states), number = scored, self.numbering.number
        assignment = {
            name: node.states[states[number[name]]]
            for name, node in self._net.items()
            if name not in self.evidence.hard
        }
        return Explanation(
            assignment, log_probability, min(1.0, exp(log_probability - log_evidence))
        )
