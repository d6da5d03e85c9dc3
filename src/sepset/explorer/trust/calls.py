"""The page's calls about trust, as `explorer.calls` has the others.

`reading` is always the learning dialog's choices, and None stands for no table.
"""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sepset.explorer.conflicts import wording_conflicts
from sepset.explorer.held_table import HeldTable, Reading
from sepset.explorer.scene import Scene
from sepset.explorer.trust import checks, doubt
from sepset.explorer.trust.answers import noting
from sepset.explorer.trust.cases import Case, case_of
from sepset.explorer.workspace import Caller, Workspace


def trust_calls(workspace: Workspace) -> dict[str, Callable[..., Any]]:
    """Return the calls, by their paths."""

    table = workspace.table_as_read

    def has_counts(caller: Caller) -> bool:
        return any(node.counts is not None for node in workspace.scene_seen_by(caller).net.values())

    def tornado(caller: Caller, target: str, state: str, change: float) -> list[dict[str, Any]]:
        with wording_conflicts(scene := workspace.scene_seen_by(caller)):
            return doubt.tornado(scene, target, state, change)

    def intervals(caller: Caller, names: list[str]) -> dict[str, Any]:
        with wording_conflicts(scene := workspace.scene_seen_by(caller)):
            return doubt.intervals(scene, names, lambda: workspace.scene is scene)

    def strengths(caller: Caller, reading: Reading | None = None) -> dict[str, Any]:
        net = workspace.scene_seen_by(caller).net
        return checks.strengths(net, None if reading is None else table(caller, reading))

    def validation(
        caller: Caller, reading: Reading, targets: list[str], out_of_fold: bool = False
    ) -> dict[str, Any]:
        net = workspace.scene_seen_by(caller).net
        return checks.validation(net, table(caller, reading), targets, out_of_fold)

    def report(caller: Caller, reading: Reading | None, targets: list[str]) -> str:
        document = workspace.scene_seen_by(caller).document
        held = None if reading is None else table(caller, reading)
        return b64encode(checks.report_file(document.net, document.name, held, targets)).decode()

    def read_case(
        scene: Scene, held: HeldTable, row: int, held_out: str | None
    ) -> tuple[Case, list[str]]:
        with noting(scene.net) as notes, held.named():
            return case_of(scene.net, held, row, held_out), notes

    def case(
        caller: Caller, reading: Reading, row: int, held_out: str | None = None
    ) -> dict[str, Any]:
        scene = workspace.scene_seen_by(caller)
        found, notes = read_case(scene, table(caller, reading), row, held_out)
        return {
            "row": row,
            "rows": found.n_rows,
            "isShown": found.findings == scene.findings,
            "heldOut": held_out,
            "truth": found.truth and found.truth._asdict(),
            "strays": found.strays,
            "others": found.others,
            "notes": notes,
        }

    def show_case(
        caller: Caller, reading: Reading, row: int, held_out: str | None = None
    ) -> dict[str, Any]:
        """Replace the findings by a row's. A run of rows is one step to undo."""
        seen = workspace.scene_seen_by(caller)
        findings = read_case(seen, table(caller, reading), row, held_out)[0].findings

        def step(scene: Scene) -> Scene:
            return scene if scene.findings == findings else replace(scene, findings=findings)

        workspace.change(caller, step, (caller.tab, "cases"))
        return workspace.view(caller)

    asked = (has_counts, tornado, intervals, strengths, validation, report, case)
    return {f"ask/{call.__name__}": call for call in asked} | {"do/show_case": show_case}
