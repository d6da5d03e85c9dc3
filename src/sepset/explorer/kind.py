"""What differs between the kinds of model that the explorer shows."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import sepset as ss
from sepset.explorer.document import Document
from sepset.explorer.scene import Finding, Scene
from sepset.explorer.wording import title_of
from sepset.model.evidence import Evidence, Given


class Kind:
    """How a discrete network is asked and drawn. Each other kind's folder has a subclass."""

    questions: ClassVar[Mapping[str, Callable[..., Any]]] = {}  # that only this kind answers

    def beliefs(self, scene: Scene) -> dict[str, Any]:
        """Return the `marginals` of the variables with states, and the `logEvidence`.

        Other kinds add `details` for their own cards, and `remarks`. An answer that `isPartial`
        leaves its slower figures to `rest_of_beliefs`, so that the bars need not wait for them.
        """
        found = ss.marginals(scene.intervened, **scene.evidence)
        return {
            "marginals": [[name, each.probabilities.tolist()] for name, each in found.items()],
            "logEvidence": ss.log_evidence(scene.intervened, **scene.evidence),
        }

    def rest_of_beliefs(self, scene: Scene) -> dict[str, Any]:
        return {"logEvidence": ss.log_evidence(scene.intervened, **scene.evidence)}

    def scene(self, document: Document, given: Given | None) -> Scene:
        """Return the scene in which these findings are observed."""
        return Scene(document, observed(Evidence.checked(document.net, given, None)))

    def given(self, scene: Scene) -> dict[str, Any]:
        """Return what is observed, as `scene` takes it."""
        return scene.values_of("observed")

    def draw(self, scene: Scene, path: Path, bars: bool, trail: Sequence[str]) -> None:
        given, likelihood = scene.values_of("observed"), scene.evidence["likelihood"]
        ss.draw(pictured(scene), path, given, likelihood=likelihood, bars=bars, trail=trail)


def observed(evidence: Evidence) -> dict[str, Finding]:
    states = {name: Finding("observed", state) for name, state in evidence.hard.items()}
    return states | {name: Finding("observed", value=x) for name, x in evidence.numbers.items()}


def pictured(scene: Scene) -> ss.Network:
    """Return the model with its cards' places, and with each do() applied and named in a title."""
    settings = scene.values_of("do")
    net = ss.intervene(scene.document.net_with_positions, settings)
    shown = {v: each if isinstance(each, str) else f"{each:.12g}" for v, each in settings.items()}
    return net.with_nodes(
        *(net[v].replace(title=f"do({title_of(net[v])} = {each})") for v, each in shown.items())
    )
