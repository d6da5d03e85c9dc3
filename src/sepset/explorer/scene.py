"""The explorer's state at one step of its undo history: a document, findings and drafts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal, NamedTuple

import sepset as ss
from sepset.explorer.document import Document
from sepset.explorer.drafts import Drafts, carried_drafts


class Finding(NamedTuple):
    """The evidence on one variable: a state's index or a number, observed or set by do().

    Or it is soft weights or, in a dynamic network, a series of observations.
    """

    kind: Literal["observed", "do", "soft", "series"]
    state: int | None = None
    weights: tuple[float, ...] | None = None  # as they were typed
    value: float | None = None  # beside a state, it is the number that fell into that bin
    series: tuple[float | None, ...] | None = None  # from step 0: a state's index, or a number

    def carried(self, old: Sequence[int], new: Sequence[int]) -> "Finding | None":
        """Return it for another list of state ids, or None if nothing of it is left."""
        if old == new or not old:
            return self if old == new else None
        if self.weights:
            by_id = dict(zip(old, self.weights, strict=True))
            weights = tuple(by_id.get(state, max(self.weights)) for state in new)
            return self._replace(weights=weights) if any(weights) else None
        places = {place: new.index(state) for place, state in enumerate(old) if state in new}
        if self.series:
            return Finding.of_series(
                [None if s is None else places.get(int(s)) for s in self.series]
            )
        return Finding(self.kind, places[self.state]) if self.state in places else None

    @classmethod
    def of_series(cls, cells: Sequence[float | None]) -> "Finding | None":
        length = max((step + 1 for step, cell in enumerate(cells) if cell is not None), default=0)
        return cls("series", series=tuple(cells[:length])) if length else None


class Timeline(NamedTuple):
    """How a dynamic network is asked: for so many steps, the first of which may have `labels`."""

    steps: int = 10
    filtering: bool = False
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Scene:
    """An immutable document with the findings on its variables, and its unfinished rows."""

    document: Document
    findings: Mapping[str, Finding] = field(default_factory=dict)
    drafts: Drafts = field(default_factory=dict)
    timeline: Timeline = field(default_factory=Timeline)

    @property
    def net(self) -> ss.Network:
        return self.document.net

    @cached_property
    def subject(self) -> str:
        """A tag for the numbers and findings. Scenes with the same tag have the same answers."""
        asked = repr((sorted(self.findings.items()), self.timeline))
        return f"{self.document.net_revision} {sha256(asked.encode()).hexdigest()}"

    @cached_property
    def intervened(self) -> ss.Network:
        """The network with every do() applied."""
        settings = self.values_of("do")
        return ss.intervene(self.net, settings) if settings else self.net

    @property
    def evidence(self) -> dict[str, Any]:
        """The keyword arguments for a query on `intervened`. States set by do() count as given."""
        weights = {  # at most 1, so that the evidence still has a probability
            name: [weight / max(1, *each.weights) for weight in each.weights]
            for name, each in self.findings.items()
            if each.weights
        }
        return {"given": self.values_of("observed") | self.values_of("do"), "likelihood": weights}

    def states_of(self, kind: str) -> dict[str, str]:
        """Return the state of each variable whose finding is of this kind: "observed" or "do"."""
        return {
            name: self.net[name].states[finding.state]
            for name, finding in self.findings.items()
            if finding.kind == kind and finding.state is not None
        }

    def values_of(self, kind: str) -> dict[str, str | float]:
        """Return those states, and the number of each such continuous variable."""
        own = {name: each.value for name, each in self.findings.items() if each.kind == kind}
        return {name: x for name, x in own.items() if x is not None} | self.states_of(kind)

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
        timeline = self.timeline if document.lineage == self.document.lineage else Timeline()
        return Scene(document, kept, carried_drafts(self.drafts, self.document, document), timeline)
