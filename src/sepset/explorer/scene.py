"""One moment of the work: a document, and what is known of its variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import sepset as ss
from sepset.explorer.document import Document


class Finding(NamedTuple):
    """A state that is observed or set by do(), as its position, or else soft evidence."""

    kind: Literal["observed", "do", "soft"]
    state: int | None = None
    weights: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    document: Document
    findings: Mapping[str, Finding] = field(default_factory=dict)

    @property
    def net(self) -> ss.Network:
        return self.document.net

    @cached_property
    def intervened(self) -> ss.Network:
        settings = self.states_of("do")
        return ss.intervene(self.net, settings) if settings else self.net

    @property
    def evidence(self) -> dict[str, Any]:
        """Arguments for a question about `intervened`, where what was set is certain."""
        weights = {name: each.weights for name, each in self.findings.items() if each.weights}
        return {"given": self.states_of("observed") | self.states_of("do"), "likelihood": weights}

    def states_of(self, kind: str) -> dict[str, str]:
        return {
            name: self.net[name].states[finding.state]
            for name, finding in self.findings.items()
            if finding.kind == kind and finding.state is not None
        }

    def with_finding(self, name: str, finding: Finding | None) -> "Scene":
        findings = {**self.findings, name: finding}
        return replace(self, findings={key: each for key, each in findings.items() if each})

    def with_network(self, net: ss.Network) -> "Scene":
        """For a network with the same nodes, or fewer."""
        findings = {name: each for name, each in self.findings.items() if name in net.names}
        return Scene(self.document.edited(net), findings)
