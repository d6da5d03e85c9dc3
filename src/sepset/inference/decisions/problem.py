"""A diagram as it is to be solved: which decisions are open, what each knows, and the evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np

from sepset.context import Context
from sepset.errors import InvalidArgument
from sepset.inference.conflicts import impossible
from sepset.inference.decisions.joints import CaseJoints
from sepset.inference.decisions.potentials import Axes, Axis, Potential, joined
from sepset.inference.questions import log_evidence
from sepset.model.decisions.diagram import InfluenceDiagram, check_diagram
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network
from sepset.model.node import Node

Order = tuple[str, ...]  # of decisions, the earliest first
Policies = dict[str, Potential]  # for each decision, the position of an option in each situation
Knowledge = Mapping[str, frozenset[str]]  # for each open decision, earlier ones first


@dataclass(frozen=True)
class Problem:
    """A diagram with some evidence, and the decisions that are still open.

    In `net`, a decision is a uniform root unless it follows a given policy. The variables that are
    `known` have one state in each case, which every decision knows. Those in `hinted` have soft
    evidence, or are observed in only some of the cases.
    """

    diagram: InfluenceDiagram
    net: Network
    evidence: Evidence
    utilities: Sequence[Potential]
    order: Order
    knowledge: Knowledge
    known: frozenset[str]
    hinted: frozenset[str]
    risk_tolerance: float | None
    context: Context

    @classmethod
    def of(
        cls,
        diagram: InfluenceDiagram,
        given: Given | None,
        likelihood: Likelihood | None,
        risk_tolerance: float | None,
        context: Context,
    ) -> "Problem":
        """So far each decision knows its parents alone; `recall.py` adds what it remembers."""
        check_diagram(diagram)
        tolerance = _checked_risk_tolerance(risk_tolerance)
        evidence, axes = diagram._checked_evidence(given, likelihood), diagram._cached(axes_of)
        utilities = [
            Potential.of([axes[p] for p in node.parents], node.table).at(evidence.hard)
            for node in diagram._utilities.values()
        ]
        knowledge = {
            d: frozenset(diagram[d].parents) for d in diagram.decisions if d not in evidence.hard
        }
        return cls(
            diagram=diagram,
            net=diagram.network,
            evidence=evidence,
            utilities=utilities,
            order=diagram.decisions,
            knowledge=knowledge,
            known=frozenset([*evidence.hard, *evidence.numbers]),
            hinted=frozenset(evidence.soft),
            risk_tolerance=tolerance,
            context=context,
        )

    def checked(self) -> "Problem":
        """Return it, having refused evidence that is impossible or that comes too early."""
        net, evidence, context = self.net, self.evidence, self.context
        self.diagram._check_unaffected(net, self.knowledge, evidence.names)
        if evidence.names and self.log_evidence() == -inf:
            raise impossible(
                net, evidence, context, lambda part: replace(self, evidence=part).log_evidence()
            )
        return self

    def log_evidence(self) -> float:
        net, evidence, context = self.net, self.evidence, self.context
        states = {name: net[name].states[state] for name, state in evidence.hard.items()}
        limits: dict[str, Any] = {"max_memory": context.max_memory, "max_work": context.max_work}
        return log_evidence(net, {**states, **evidence.numbers}, likelihood=evidence.soft, **limits)

    @property
    def measure(self) -> str:
        """What its values are called."""
        return "expected utility" if self.risk_tolerance is None else "certainty equivalent"

    @property
    def axes(self) -> Mapping[str, Axis]:
        return self.diagram._cached(axes_of)

    @cached_property
    def joints(self) -> CaseJoints:
        return CaseJoints(self.net, self.evidence, self.axes, self.context)

    def axes_for(self, decision: str, names: Iterable[str]) -> Axes:
        """Return the axes of a policy that goes by these variables."""
        if numbers := sorted(set(names).difference(self.axes)):
            raise InvalidArgument(
                f"The best choice for {decision!r} depends on the number {numbers[0]!r}, so its "
                "policy is no table. Put that number under `given`, let decide choose for each "
                "row of a table, or give the variable bins."
            )
        return joined(map(self.axes.__getitem__, names))

    def situations(self) -> dict[str, Axes]:
        """Return for each open decision the axes of all that it knows."""
        return {name: self.axes_for(name, known) for name, known in self.knowledge.items()}

    def observing(self, states: Mapping[str, int], numbers: Mapping[str, float] = {}) -> "Problem":
        """Return it with more findings, or with more decisions taken."""
        hard = dict(sorted({**self.evidence.hard, **states}.items()))
        measured = dict(sorted({**self.evidence.numbers, **numbers}.items()))
        return replace(
            self,
            evidence=Evidence(hard, self.evidence.soft, measured),
            utilities=[each.at(states) for each in self.utilities],
            knowledge={name: own for name, own in self.knowledge.items() if name not in states},
            known=self.known.union(states, numbers),
        )

    def following(self, policies: Policies) -> "Problem":
        """Return it with these decisions no longer open."""
        nodes = (self._node_following(name, policy) for name, policy in policies.items())
        rest = {name: own for name, own in self.knowledge.items() if name not in policies}
        return replace(self, net=self.net.with_nodes(*nodes), knowledge=rest)

    def _node_following(self, name: str, policy: Potential) -> Node:
        decision = self.diagram._decisions[name]
        table = np.equal.outer(policy.values[..., 0].T, range(len(decision.options)))
        return decision._as_chance(policy.names[::-1], table)


def axes_of(diagram: InfluenceDiagram) -> dict[str, Axis]:
    order = enumerate(map(diagram.__getitem__, diagram.dag.topological_order))
    return {
        node.name: Axis(-place, node.name, len(node._states))
        for place, node in order
        if node._states
    }


def free_name(names: Iterable[str]) -> str:
    """Return a start for the names of helper nodes, longer than any name that is in use."""
    return "·" * (1 + max(map(len, names), default=0))


def _checked_risk_tolerance(tolerance: object) -> float | None:
    """An infinite one is indifference to risk, as None is."""
    if tolerance is None:
        return None
    if tolerance is True or not isinstance(tolerance, Real) or not abs(float(tolerance)) > 0:
        raise InvalidArgument(f"risk_tolerance must be a number other than 0, not {tolerance!r}.")
    return float(tolerance) if isfinite(tolerance) else None
