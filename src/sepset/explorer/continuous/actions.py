"""A typed number as a finding."""

from typing import Literal

import sepset as ss
from sepset.checks import one_of
from sepset.explorer.actions import action
from sepset.explorer.models import bins_of, role_of
from sepset.explorer.scene import Finding, Scene
from sepset.explorer.typed_numbers import read_quantity
from sepset.model.continuous.normal import LARGEST


@action
def enter_number(scene: Scene, name: str, text: str, kind: Literal["observed", "do"]) -> Scene:
    """Observe or set a number, which a binned node takes for its bin. No text retracts it."""
    one_of("kind", kind, ("observed", "do"))
    node = scene.net[name]
    finding = number_finding(node, text, kind)
    is_same = scene.findings.get(node.name) == finding
    return scene if is_same else scene.with_finding(node.name, finding)


def number_finding(node: ss.Node, text: str, kind: Literal["observed", "do"]) -> Finding | None:
    if not ((bins := bins_of(node)) or role_of(node) == "number"):
        raise ss.InvalidArgument(f"{node.name!r} is not continuous and has no bins.")
    if not text.strip():
        return None
    if not abs(number := read_quantity(text)) < LARGEST:
        raise ss.InvalidArgument(f"{node.name!r} takes a number below {LARGEST:g} in size.")
    return Finding(kind, bins.index(number) if bins else None, value=number)
