"""The page's undoable actions on a dynamic network's steps, and on the findings at each."""

from dataclasses import replace
from typing import Literal, cast

import sepset as ss
from sepset.checks import flag, whole
from sepset.errors import listing, warn
from sepset.explorer.actions import action, checked_state, toggle
from sepset.explorer.continuous.actions import enter_number, number_finding
from sepset.explorer.scene import Finding, Scene

MAX_STEPS = 1000

How = Literal["observed", "do"]


def dbn_of(scene: Scene) -> ss.DynamicNetwork:
    if not isinstance(dbn := cast(object, scene.net), ss.DynamicNetwork):
        raise ss.InvalidArgument("Only a dynamic network has steps.")
    return dbn


def cells_of(finding: Finding | None) -> list[float | None]:
    """Return what is observed at each step. A finding without steps is the first step's."""
    if finding is None or finding.kind == "do":
        return []
    return list(finding.series or [finding.value if finding.state is None else finding.state])


@action
def toggle_at(scene: Scene, name: str, state: int, kind: How, step: int) -> Scene:
    """Observe a state at one step, or retract it if that is so already."""
    if _holds_throughout(scene, name, kind):
        return toggle(scene, name, state, kind)
    state = checked_state(scene.net[name], state)
    if (before := scene.findings.get(name)) == Finding("do", state):
        return scene.with_finding(name, None)
    is_undone = cells_of(before)[whole("step", step, 0) : step + 1] == [state]
    return with_cell(scene, name, step, None if is_undone else state)


@action
def enter_number_at(scene: Scene, name: str, text: str, kind: How, step: int) -> Scene:
    """Observe a number at one step. No text retracts it."""
    if _holds_throughout(scene, name, kind):
        return enter_number(scene, name, text, kind)
    [cell] = cells_of(number_finding(scene.net[name], text, kind)) or [None]
    return with_cell(scene, name, step, cell)


@action
def retract_at(scene: Scene, name: str, step: int) -> Scene:
    if _holds_throughout(scene, name, "observed"):
        return scene.with_finding(name, None)
    return with_cell(scene, name, step, None)


@action
def set_steps(scene: Scene, steps: int) -> Scene:
    """Ask about so many steps. Findings beyond them go, with a warning."""
    if not (type(steps) is int and 1 <= steps <= MAX_STEPS):
        raise ss.InvalidArgument(f"The number of steps is a whole number from 1 to {MAX_STEPS:,}.")
    if steps == scene.timeline.steps:
        return scene
    longer = {
        v: each.series for v, each in scene.findings.items() if len(each.series or ()) > steps
    }
    for name, series in longer.items():
        scene = scene.with_finding(name, Finding.of_series((series or ())[:steps]))
    if longer:
        warn(f"The later findings on {listing(longer)} are gone. Undo brings them back.")
    labels = scene.timeline.labels[:steps]
    return replace(scene, timeline=scene.timeline._replace(steps=steps, labels=labels))


@action
def set_filtering(scene: Scene, filtering: bool) -> Scene:
    return replace(scene, timeline=scene.timeline._replace(filtering=flag("filtering", filtering)))


@action
def make_dynamic(scene: Scene) -> Scene:
    """Let a network repeat at each step. What was observed is then the first step's."""
    if scene.document.kind not in ("discrete", "mixed"):
        raise ss.InvalidArgument("Only a network without decisions or steps can be given steps.")
    return _with_model(scene, ss.DynamicNetwork(scene.net.values(), (), scene.net.metadata))


@action
def set_static(scene: Scene, name: str, static: bool) -> Scene:
    """Let a variable hold one value for the whole sequence, or take one at each step."""
    dbn, name = dbn_of(scene), scene.net[name].name
    names = [each for each in dbn.static if each != name] + ([name] if static else [])
    return _with_model(scene, ss.DynamicNetwork(dbn.nodes, names, dbn.metadata))


def with_cell(scene: Scene, name: str, step: int, cell: float | None) -> Scene:
    if whole("step", step, 0) >= scene.timeline.steps:
        raise ss.InvalidArgument(f"There is no step {step}. Raise the number of steps.")
    name = scene.net[name].name
    cells = cells_of(before := scene.findings.get(name))
    cells += [None] * (step + 1 - len(cells))
    cells[step] = cell
    finding = Finding.of_series(cells)
    return scene if finding == before else scene.with_finding(name, finding)


def _holds_throughout(scene: Scene, name: str, kind: How) -> bool:
    return scene.net[name].name in dbn_of(scene).static or kind != "observed"


def _with_model(scene: Scene, dbn: ss.DynamicNetwork) -> Scene:
    """Return the scene with a network in which other variables have steps."""
    scene, lost = scene.with_network(cast(ss.Network, dbn)), list[str]()
    for name, finding in scene.findings.items():
        if finding.weights or (finding.series and name in dbn.static):
            scene, lost = scene.with_finding(name, None), [*lost, name]
        elif finding.kind == "observed" and name not in dbn.static:
            scene = scene.with_finding(name, Finding.of_series(cells_of(finding)))
    if lost:
        warn(f"The evidence on {listing(lost)} has no place now. Undo brings it back.")
    return scene
