"""Background jobs that learn a network, or fit its tables, from an uploaded table."""

from collections.abc import Callable
from functools import partial
from itertools import count
from threading import Thread
from typing import Any, Literal

import sepset as ss
from sepset.errors import collecting_warnings, counted
from sepset.explorer.child_process import ChildProcess
from sepset.explorer.document import Document
from sepset.explorer.learning_plans import LearningPlan
from sepset.explorer.scene import Scene
from sepset.explorer.temporary_files import Upload, shown_as, stem_and_extension
from sepset.explorer.wording import for_page

_serials = count(1)


class LearningJob:
    """One run of a `LearningPlan`, which a tab started from `scene`.

    It is "held" while it has a `result` that is not in use yet, and "done" once that is.
    """

    def __init__(self, scene: Scene, table: Upload, plan: LearningPlan, tab: str | None) -> None:
        self.id, self.scene, self.name, self.tab = next(_serials), scene, table.name, tab
        self.status: Literal["running", "held", "done", "failed", "cancelled"] = "running"
        self.share = 0.0
        self.messages: list[str] = []
        self.result: Document | None = None
        self._table, self._plan = table, plan
        self._process = ChildProcess(table.path.parent)

    def start(self, on_result: Callable[["LearningJob"], None]) -> None:
        Thread(target=self._run, args=(on_result,), daemon=True).start()

    def cancel(self) -> None:
        """Stop the computing at once, or give up a held result."""
        if self.status in ("running", "held"):
            self.status = "cancelled"
            self._process.kill()

    def for_page(self) -> dict[str, Any]:
        keys = ("id", "name", "tab", "status", "share", "messages")
        return {key: getattr(self, key) for key in keys}

    def _run(self, on_result: Callable[["LearningJob"], None]) -> None:
        work = partial(self._plan.run, self._table.path, self.scene.net)
        try:
            with collecting_warnings() as warnings, shown_as(self._table.path, self.name):
                net = self._process.run(work, self._report)
                self.result = self._document_with(net)
        except Exception as error:
            if self.status == "running":
                self.messages = [for_page(str(error) or type(error).__name__)]
                self.status = "failed"
            if not isinstance(error, ss.SepsetError):
                raise
            return
        rows = counted(net.metadata["fitting"]["rows"], "row")
        verb = "Learned a network" if self._plan.task == "learn" else "Fitted the tables"
        self.messages = [f"{verb} from the {rows} of {self.name}.", *map(for_page, warnings)]
        on_result(self)

    def _report(self, done: int, total: int) -> None:
        self.share = done / total if total else 0.0

    def _document_with(self, net: ss.Network) -> Document:
        """Return the document that shows the result. A fit keeps the cards and all notes."""
        if self._plan.task == "learn":
            return Document.opened(net, stem_and_extension(self.name)[0])
        if not isinstance(net, ss.Network):  # a diagram or a dynamic network, which has kept them
            return self.scene.document.edited(net)
        noted = (
            net[name].replace(title=old.title, description=old.description)
            for name, old in self.scene.net.items()
        )
        before = self.scene.net.metadata
        notes = {key: before[key] for key in ("name", "description") if key in before}
        return self.scene.document.edited(ss.Network(noted, {**notes, **net.metadata}))
