"""Filtering a live stream, one step at a time."""

from html import escape
from math import inf
from typing import Any, Protocol

from sepset.context import Context
from sepset.errors import InvalidArgument, counted
from sepset.graph.dag import Names
from sepset.inference.conflicts import impossible
from sepset.inference.distribution import DistributionsByName
from sepset.inference.dynamic.forward_message import DiscreteFilter, Filtered, Findings
from sepset.inference.dynamic.linear_filter import LinearFilter
from sepset.inference.dynamic.options import check_dynamic
from sepset.inference.variable_index import target_names
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Evidence, Given
from sepset.model.network import Network


class Filter(Protocol):
    """Takes a step from a message of its own, which is None at first and which it never changes."""

    def advance(self, message: Any, step: int, findings: Findings) -> Filtered: ...


class _Either:
    """Filters that each need other things observed. One that lacks them drops out for good."""

    def __init__(self, *filters: Filter | None) -> None:
        self._filters = [each for each in filters if each]

    def advance(self, message: dict[int, Any] | None, step: int, findings: Findings) -> Filtered:
        found, error = dict[int, Filtered](), None
        for place, own in (message or dict.fromkeys(range(len(self._filters)))).items():
            try:
                found[place] = self._filters[place].advance(own, step, findings)
            except InvalidArgument as refusal:
                error = refusal
        if error and not found:
            raise error
        return found[min(found)]._replace(message={k: own.message for k, own in found.items()})


class Tracker:
    """An online filter, which follows one sequence in constant time and memory for each step.

    `update` gives the posteriors of the `targets`, by default every variable, given all findings so
    far. A tracker can be pickled, and `copy.copy` gives one that goes its own way.

    >>> import sepset as ss
    >>> weather = ss.DynamicNetwork([
    ...     ss.Node("rain", ["yes", "no"], table=[0.5, 0.5]),
    ...     ss.Node("rain", ["yes", "no"], [ss.past("rain")], table=[[0.7, 0.3], [0.3, 0.7]]),
    ...     ss.Node("umbrella", ["yes", "no"], ["rain"], table=[[0.9, 0.1], [0.2, 0.8]]),
    ... ])
    >>> tracker = Tracker(weather)
    >>> [round(tracker.update({"umbrella": "yes"})["rain"]["yes"], 3) for day in range(2)]
    [0.818, 0.883]
    >>> tracker
    <Tracker of 2 variables after 2 steps, with a log-evidence of -1.04555>
    """

    def __init__(
        self,
        dbn: DynamicNetwork,
        targets: Names | None = None,
        *,
        max_memory: int | None = None,
        max_work: float | None = None,
    ) -> None:
        check_dynamic(dbn, "A Tracker")
        self._dbn, self._first = dbn, Network(dbn._nodes_at(0))
        self._context = Context(None, max_memory, max_work)
        asked = dbn, target_names(dbn, targets), self._context
        self._filter = _Either(DiscreteFilter(*asked), LinearFilter.of(*asked))
        self._now, self._steps = Filtered(0.0, {}, None), 0
        self._static: Findings = {}

    @property
    def steps(self) -> int:
        """The number of steps taken."""
        return self._steps

    @property
    def log_evidence(self) -> float:
        """ln P(all findings so far)."""
        return self._now.log_evidence

    @property
    def marginals(self) -> DistributionsByName:
        """What the last `update` gave: nothing, before the first."""
        return DistributionsByName(self._now.marginals)

    def update(self, given: Given | None = None) -> DistributionsByName:
        """Take one step with these findings, and return each target's posterior now.

        A static variable may be given at any step, and then stays so. Impossible findings raise
        `ImpossibleEvidence`. After any error, the tracker is as it was.
        """
        evidence = Evidence.checked(self._first, given, None)
        found = self._advanced(evidence)
        if found.log_evidence == -inf:
            error = impossible(self._first, evidence, self._context, self._log_evidence_of_part)
            error.args = (f"At step {self._steps:,}, given the earlier ones: {error}",)
            raise error
        findings = {**self._static, **evidence.hard, **evidence.numbers}
        self._now, self._steps, self._static = (
            found._replace(log_evidence=self.log_evidence + found.log_evidence),
            self._steps + 1,
            {name: findings[name] for name in self._dbn.static if name in findings},
        )
        return self.marginals

    def _advanced(self, evidence: Evidence) -> Filtered:
        findings = {**evidence.hard, **evidence.numbers}
        if any(findings.get(name, value) != value for name, value in self._static.items()):
            return Filtered(-inf, {}, None)
        return self._filter.advance(self._now.message, self._steps, findings)

    def _log_evidence_of_part(self, evidence: Evidence) -> float:
        try:
            return self._advanced(evidence).log_evidence
        except InvalidArgument:  # it lacks a number that is needed, so that stays among the blamed
            return 0.0

    def __repr__(self) -> str:
        return (
            f"<Tracker of {counted(len(self._dbn), 'variable')} after "
            f"{counted(self._steps, 'step')}, with a log-evidence of {self.log_evidence:.6g}>"
        )

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self)[1:-1])}</p>{self.marginals._repr_html_()}"
