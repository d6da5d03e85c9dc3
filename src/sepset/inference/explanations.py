"""The most probable explanations of the evidence.

Ties break the same way every time, in favour of earlier states; see `engine.ties`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import islice
from math import exp, fsum, inf, log
from numbers import Integral

from sepset.engine import ranking
from sepset.engine.single import Question, answer
from sepset.errors import InvalidArgument, TooLarge, listing
from sepset.inference.conflicts import impossible
from sepset.inference.noisy_forms import absent_state, true_probability
from sepset.inference.numbering import Names, Numbering, numbering_of, target_names
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption, reporting_share
from sepset.resources import Resources

MAX_DENSE = 2**16  # a noisy node with a larger table is bounded instead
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


def mpe(
    net: Network,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    progress: ProgressOption = False,
) -> Explanation:
    """The most probable joint state of all the unobserved variables.

    >>> import sepset as ss
    >>> best = mpe(ss.example("burglary"), {"JohnCalls": "yes", "MaryCalls": "yes"})
    >>> best.assignment, round(best.posterior, 3)
    ({'Burglary': 'no', 'Earthquake': 'no', 'Alarm': 'yes'}, 0.301)
    """
    explainer = Explainer(net, given, likelihood, Resources(None, max_memory, max_work))
    log_evidence = explainer.log_evidence(progress)
    return explainer.explanation(explainer.best(progress), log_evidence)


def top_explanations(
    net: Network,
    k: int,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> list[Explanation]:
    """The `k` most probable explanations, best first; fewer if no more are possible.

    >>> import sepset as ss
    >>> best = top_explanations(ss.example("burglary"), 3, {"JohnCalls": "yes", "MaryCalls": "yes"})
    >>> [round(each.posterior, 3) for each in best]
    [0.301, 0.284, 0.239]
    """
    if not isinstance(k, Integral) or k < 1:
        raise InvalidArgument(f"k must be a whole number from 1 up, not {k!r}.")
    explainer = Explainer(net, given, likelihood, Resources(None, max_memory, max_work))
    log_evidence, found, ceiling = explainer.log_evidence(False), [], inf
    for log_probability, states in islice(explainer.ranked(), min(k, 2**62)):
        ceiling = min(ceiling, log_probability)  # tied ones can differ in their last digits
        found.append(explainer.explanation((ceiling, states), log_evidence))
    return found


def marginal_map(
    net: Network,
    targets: Names,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Explanation:
    """The most probable joint state of `targets`, with every other variable summed out.

    Those must be summed out first, so this can raise `TooLarge` where `mpe` is cheap.

    >>> import sepset as ss
    >>> given = {"xray": "yes", "smoke": "yes"}
    >>> marginal_map(ss.example("asia"), ["lung", "tub"], given).assignment
    {'lung': 'yes', 'tub': 'no'}
    """
    numbering, resources = numbering_of(net), Resources(None, max_memory, max_work)
    if targets is None or not (names := target_names(net, targets)):
        raise InvalidArgument("marginal_map needs at least one target. mpe() explains them all.")
    explainer = Explainer(net, given, likelihood, resources)
    evidence, log_evidence = explainer.evidence, explainer.log_evidence(False)
    if len({*names, *evidence.hard}) == len(net):  # nothing is left to sum out
        _, states = explainer.best(False)
        chosen = {name: states[explainer.numbering.number[name]] for name in names}
    else:
        question = numbering.question(evidence, names)
        question = replace(question, last=tuple(sorted(question.variables)), needs_total=False)
        _, states = next(ranking.ranked(question, resources))
        chosen = {name: states[numbering.number[name]] for name in names}
    with_choice = numbering.question(Evidence({**evidence.hard, **chosen}, evidence.soft))
    log_probability = answer(with_choice, resources).log_total
    assignment = {name: net[name].states[state] for name, state in chosen.items()}
    return Explanation(assignment, log_probability, min(1.0, exp(log_probability - log_evidence)))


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
        log_probability, shortfall = self._score(states)
        return next(self.ranked()) if shortfall else (log_probability, states)

    def ranked(self) -> Iterator[Scored]:
        """A candidate waits until no later one's bound could beat its true score."""
        waiting: list[tuple[float, int, float, list[int]]] = []
        patience = self._resources.work / (_WORK_PER_CANDIDATE * (len(self._net) + 1))
        for serial, (bound, states) in enumerate(ranking.ranked(self._question, self._resources)):
            log_probability, shortfall = self._score(states)
            heappush(waiting, (shortfall - bound, serial, log_probability, states))
            while waiting and -waiting[0][0] >= bound:
                yield heappop(waiting)[2:]
            if len(waiting) > patience:
                raise TooLarge(
                    f"{len(waiting):,} candidates did not settle the best states of the many "
                    f"parents of {listing(self.numbering.wide)}. Raise max_work, observe more "
                    "variables, or ask marginal_map about a few of them."
                )
        yield from (each[2:] for each in sorted(waiting) if each[2] > -inf)

    def _score(self, states: list[int]) -> tuple[float, float]:
        """The true log-probability, and by how much it falls short of the bound."""
        logs, shortfall = self._question.factors.logs_at(states), 0.0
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
