"""What the page can call. Each call takes the `Caller`, and then the page's own arguments.

A "do/" call changes the workspace, and answers with its view. An "ask/" call changes no scene.
"""

from base64 import b64encode
from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import sepset as ss
from sepset.explorer import cell_actions, transfers
from sepset.explorer.actions import ACTIONS, fresh
from sepset.explorer.conflicts import wording_conflicts
from sepset.explorer.dynamic.sequences import sequences_in, with_sequence
from sepset.explorer.head_start import HeadStart
from sepset.explorer.held_table import Reading
from sepset.explorer.learning_plans import LearningPlan
from sepset.explorer.questions import QUESTIONS
from sepset.explorer.trust.calls import trust_calls
from sepset.explorer.wording import for_page
from sepset.explorer.workspace import Caller, Workspace
from sepset.files import format_suffix

# These get the request's body, as `content`.
UPLOADS = ("do/open", "do/hold_table", "ask/is_table")
ABOUT_THE_CARDS = {*(f"do/{name}" for name in ACTIONS), *(f"ask/{name}" for name in QUESTIONS)}


def calls_on(workspace: Workspace) -> dict[str, Callable[..., Any]]:
    """Return the calls, by their paths."""
    head_start = HeadStart()

    def do(step: Callable[..., object], caller: Caller, /, **arguments: Any) -> Any:
        checked_call(step, caller, **arguments)
        return workspace.view(caller)

    def act(action: Callable[..., Any], caller: Caller, /, **arguments: Any) -> None:
        typing = (caller.tab, arguments.get("name"), arguments.get("row"))
        step = partial(checked_call, action, **arguments)
        before = workspace.scene
        workspace.change(caller, step, typing if action is cell_actions.set_cell else None)
        if (after := workspace.scene).findings != before.findings:
            head_start.begin(after)

    def ask(question: Callable[..., Any], caller: Caller, /, **arguments: Any) -> Any:
        with wording_conflicts(scene := workspace.scene_seen_by(caller)):
            return checked_call(question, scene, **arguments)

    def read(caller: Caller, name: str, content: bytes) -> None:
        workspace.open(caller, transfers.read_scene(name, content))

    def save(caller: Caller, name: str, rename: bool) -> str:
        scene = workspace.scene
        content = transfers.network_file(scene, name, rename)
        if format_suffix(name) not in (".uai", ".dagitty"):  # which keep no names, or no tables
            workspace.mark_saved(scene.document)
        return b64encode(content).decode()

    def export(caller: Caller, name: str, bars: bool, trail: list[str]) -> str:
        with wording_conflicts(scene := workspace.scene):
            return b64encode(transfers.picture_file(scene, name, bars, trail)).decode()

    def columns(caller: Caller, /, **choices: Any) -> dict[str, Any]:
        table = workspace.table_of(caller)
        found: dict[str, Any] = checked_call(LearningPlan, **choices).preview(
            table.path, workspace.scene.net
        )

        def worded(message: str) -> str:
            return for_page(message.replace(str(table.path), table.name))

        problem, remarks = found["problem"], found["remarks"]
        return found | {"problem": problem and worded(problem), "remarks": [*map(worded, remarks)]}

    def sequences(caller: Caller, reading: Reading) -> dict[str, Any]:
        table = workspace.table_as_read(caller, reading)
        with table.named():
            return sequences_in(table)

    def load_sequence(caller: Caller, reading: Reading, key: str | None) -> None:
        table = workspace.table_as_read(caller, reading)
        with table.named():
            workspace.change(caller, partial(with_sequence, table=table, key=key))

    def start(caller: Caller, /, **choices: Any) -> None:
        workspace.start_job(caller, checked_call(LearningPlan, **choices))

    steps: dict[str, Callable[..., object]] = {
        **{name: partial(act, action) for name, action in ACTIONS.items()},
        "look": lambda caller: None,
        "undo": workspace.undo,
        "redo": workspace.redo,
        "fresh": lambda caller, example=None: workspace.open(caller, fresh(example)),
        "open": read,
        "hold_table": workspace.hold_table,
        "load_sequence": load_sequence,
        "start": start,
        "accept": workspace.accept_result,
        "cancel": lambda caller: workspace.cancel_job(),
        "dismiss": lambda caller: workspace.dismiss_job(),
    }
    return {
        **{f"do/{name}": partial(do, step) for name, step in steps.items()},
        **{f"ask/{name}": partial(ask, question) for name, question in QUESTIONS.items()},
        "ask/beliefs": partial(ask, head_start.beliefs),
        **trust_calls(workspace),
        "ask/save": save,
        "ask/export": export,
        "ask/columns": columns,
        "ask/sequences": sequences,
        "ask/is_table": lambda caller, name, content: transfers.is_table(name, content),
    }


def checked_call(function: Callable[..., Any], /, *leading: Any, **arguments: Any) -> Any:
    """Call a function, raising `InvalidArgument` if the arguments do not fit its signature."""
    try:
        signature(function).bind(*leading, **arguments)
    except TypeError as error:
        raise ss.InvalidArgument(f"The arguments do not fit: {error}.") from None
    return function(*leading, **arguments)
