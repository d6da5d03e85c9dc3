"""The explorer's state at one step of its undo history: a document, findings and drafts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import sepset as ss
from sepset.explorer.document import Document
from sepset.explorer.drafts import Drafts, carried_drafts


class Finding(NamedTuple):
    """The evidence on one variable: a state's index, observed or set by do(), or soft weights."""

    kind: Literal["observed", "do", "soft"]
    state: int | None = None
    weights: tuple[float, ...] | None = None  # as they were typed
    value: float | None = None

    def carried(self, old: Sequence[int], new: Sequence[int]) -> "Finding | None":
        """Return it for another list of state ids, or None if nothing of it is left."""
        if self.weights:
            by_id = dict(zip(old, self.weights, strict=True))
            weights = tuple(by_id.get(state, max(self.weights)) for state in new)
            return self._replace(weights=weights) if any(weights) else None
        state = old[self.state or 0]
        return self._replace(state=new.index(state)) if state in new else None


@dataclass(frozen=True, eq=False)
class Scene:
    """An immutable document with the findings on its variables, and its unfinished rows."""

    document: Document
    findings: Mapping[str, Finding] = field(default_factory=dict)
    drafts: Drafts = field(default_factory=dict)

    @property
    def net(self) -> ss.Network:
        return self.document.net

    @cached_property
    def subject(self) -> str:
        """A tag for the numbers and findings. Scenes with the same tag have the same answers."""
        return f"{self.document.net_revision} {sorted(self.findings.items())}"

    @cached_property
    def intervened(self) -> ss.Network:
        """The network with every do() applied."""
        settings = self.states_of("do")
        return ss.intervene(self.net, settings) if settings else self.net

    @property
    def evidence(self) -> dict[str, Any]:
        """The keyword arguments for a query on `intervened`. States set by do() count as given."""
        weights = {  # at most 1, so that the evidence still has a probability
            name: [weight / max(1, *each.weights) for weight in each.weights]
            for name, each in self.findings.items()
            if each.weights
        }
        return {"given": self.states_of("observed") | self.states_of("do"), "likelihood": weights}

    def states_of(self, kind: str) -> dict[str, str]:
        """Return the state of each variable whose finding is of this kind: "observed" or "do"."""
        return {
            name: self.net[name].states[finding.state]
            for name, finding in self.findings.items()
            if finding.kind == kind and finding.state is not None
        }

    def has_work_of(self, other: "Scene") -> bool:
        """Whether the two scenes differ in nothing but their findings."""
        return self.document is other.document and self.drafts == other.drafts

    def with_finding(self, name: str, finding: Finding | None) -> "Scene":
        """Return a copy with a variable's finding replaced, or with None removed."""
        findings = {**self.findings, name: finding}
        return replace(self, findings={key: each for key, each in findings.items() if each})

    def with_network(self, net: ss.Network) -> "Scene":
        """Return a copy with an edited network, in which nothing was renamed."""
        return self.with_document(self.document.edited(net))

    def with_document(self, document: Document) -> "Scene":
        """Return a copy with another document. Findings and drafts follow their nodes' ids."""
        findings = {}
        for old_name, finding in self.findings.items():
            old = self.document.ids[old_name]
            if name := document.names.get(old.node):
                findings[name] = finding.carried(old.states, document.ids[name].states)
        kept = {name: each for name, each in findings.items() if each}
        return Scene(document, kept, carried_drafts(self.drafts, self.document, document))
