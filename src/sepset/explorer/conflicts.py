"""Impossible evidence, in the words of the page's list of findings."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Any

import sepset as ss
from sepset.explorer.models import shown_states_of
from sepset.explorer.scene import Scene
from sepset.explorer.wording import title_of


@contextmanager
def wording_conflicts(scene: Scene) -> Iterator[None]:
    """Make the error for impossible evidence use the words that `beliefs` has for it."""
    try:
        yield
    except ss.ImpossibleEvidence as error:
        raise ss.ImpossibleEvidence(conflict(scene, error)["problem"]) from None


def conflict(scene: Scene, error: ss.ImpossibleEvidence) -> dict[str, Any]:
    """Describe impossible evidence, with the findings that conflict.

    A do() is among them if, without it, the other findings could hold.
    """
    settings = scene.values_of("do")
    findings = {v: scene.findings[v] for v in (*error.findings, *settings)}
    for name in settings:
        fewer = Scene(scene.document, {v: each for v, each in findings.items() if v != name})
        chance = getattr(fewer.intervened, "network", fewer.intervened)  # of a diagram
        if ss.log_evidence(chance, **fewer.evidence) == -inf:
            del findings[name]
    *others, last = (_in_words(scene, name) for name in findings)
    fault = (
        f"{', '.join(others)} and {last} cannot hold together. Retract one of them."
        if others
        else f"{last} has probability zero. Retract it."
    )
    return {"problem": f"The evidence is impossible: {fault}", "conflict": list(findings)}


def _in_words(scene: Scene, name: str) -> str:
    node, finding = scene.net[name], scene.findings[name]
    if finding.weights:
        return f"the soft evidence on {title_of(node)}"
    value = finding.value
    shown = shown_states_of(node)[finding.state or 0] if value is None else f"{value:.12g}"
    setting = f"{title_of(node)} = {shown}"
    return f"do({setting})" if finding.kind == "do" else setting
