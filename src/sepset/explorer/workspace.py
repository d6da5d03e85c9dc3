"""The one owner of the explorer's work. Each tab of the page only shows a copy of it."""

from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, NamedTuple
from weakref import WeakSet

import sepset as ss
from sepset.errors import collecting_warnings
from sepset.explorer.consent import NeedsConsent, check_forms_survive
from sepset.explorer.document import Document
from sepset.explorer.held_table import HeldTable, Reading
from sepset.explorer.history import History, Step
from sepset.explorer.kinds import kind_of
from sepset.explorer.learning_jobs import LearningJob
from sepset.explorer.learning_plans import LearningPlan
from sepset.explorer.models import Model
from sepset.explorer.scene import Scene
from sepset.explorer.temporary_files import Upload
from sepset.model.evidence import Given


class Caller(NamedTuple):
    """The tab that calls, what it was showing, and whether its user has confirmed the call."""

    tab: str | None = None
    revision: int | None = None  # of the history; None takes it as it is
    document: int | None = None  # the revision of the document, which need not be sent again
    confirmed: bool = False


class StaleRevision(ss.SepsetError):
    """A call was made about a revision that is no longer current."""


class Workspace:
    """The explorer's mutable state: the history, each tab's table of data, and any learning job."""

    def __init__(self, net: Model, given: Given | None) -> None:
        document = Document.opened(net, str(net.metadata.get("name") or "network"))
        self._history = History(kind_of(document).scene(document, given))
        self._tables: dict[str | None, Upload] = {}
        self._job: LearningJob | None = None
        self._saved = WeakSet([document])
        self._lock = RLock()

    @property
    def scene(self) -> Scene:
        return self._history.present.scene

    @property
    def given(self) -> dict[str, Any]:
        scene = self.scene
        return kind_of(scene.document).given(scene)

    @property
    def unsaved(self) -> bool:
        """Whether any network has unsaved changes, even one that is now only in the history."""
        with self._lock:
            latest = {scene.document.lineage: scene for scene in self._history.scenes()}
            return any(map(self._is_unsaved, latest.values()))

    def mark_saved(self, document: Document) -> None:
        self._saved.add(document)

    def scene_seen_by(self, caller: Caller) -> Scene:
        """Return the scene, which must be the one that the caller is showing."""
        with self._lock:
            if caller.revision not in (None, self._history.revision):
                raise StaleRevision(
                    "That was not done, since another tab had changed the work. "
                    "This one is up to date now."
                )
            return self.scene

    def view(self, caller: Caller) -> dict[str, Any]:
        """Return all that the page shows, apart from answers."""
        with self._lock:
            scene, table = self.scene, self._tables.get(caller.tab)
            document = scene.document
            return {
                "revision": self._history.revision,
                "subject": scene.subject,
                "network": None if caller.document == document.revision else document.for_page,
                "findings": [[name, each._asdict()] for name, each in scene.findings.items()],
                "timeline": scene.timeline._asdict(),
                "unfinished": sorted({document.names[node] for node, _ in scene.drafts}),
                "canUndo": bool(self._history.past),
                "canRedo": bool(self._history.future),
                "unsaved": self._is_unsaved(scene),
                "table": table and table.name,
                "job": self._job and self._job.for_page(),
            }

    def change(
        self, caller: Caller, action: Callable[[Scene], Scene], typing: Hashable = None
    ) -> None:
        """Apply an action to the scene, as a step of the history. See `History.push`."""
        with self._lock:
            before = self.scene_seen_by(caller)
            if (after := action(before)) is before:
                return
            if not caller.confirmed:
                check_forms_survive(before.document, after.document)
            self._history.push(Step(after, caller.tab), typing)
            self.dismiss_job()

    def open(self, caller: Caller, scene: Scene) -> None:
        """Replace the scene by a newly opened one. Even this can be undone."""
        with self._lock:
            self._history.push(Step(scene, caller.tab))
            self.mark_saved(scene.document)
            self.dismiss_job()

    def undo(self, caller: Caller, asking: bool = False) -> None:
        """Step back. A tab in Ask mode is `asking`, and must confirm any edit of the network."""
        with self._lock:
            scene, history = self.scene_seen_by(caller), self._history
            if history.past and not caller.confirmed:
                if history.present.tab != caller.tab:
                    raise NeedsConsent("The last change was made in another tab.", "Undo it anyway")
                if asking and _is_edit(history.past[-1].scene, scene):
                    raise NeedsConsent("That would undo an edit of the network.", "Undo it anyway")
            history.undo()
            self.dismiss_job()

    def redo(self, caller: Caller, asking: bool = False) -> None:
        with self._lock:
            scene, future = self.scene_seen_by(caller), self._history.future
            if future and asking and not caller.confirmed and _is_edit(scene, future[-1].scene):
                raise NeedsConsent("That would redo an edit of the network.", "Redo it anyway")
            self._history.redo()

    def hold_table(self, caller: Caller, name: str, content: bytes) -> None:
        """Keep a tab's table of data, so that it outlives a reload."""
        self._tables[caller.tab] = Upload(name, content)

    def table_of(self, caller: Caller) -> Upload:
        if not (table := self._tables.get(caller.tab)):
            raise ss.InvalidArgument("Choose a table of data first.")
        return table

    def table_as_read(self, caller: Caller, reading: Reading) -> HeldTable:
        return HeldTable(self.table_of(caller), reading)

    def start_job(self, caller: Caller, plan: LearningPlan) -> None:
        with self._lock:
            if self._job and self._job.status in ("running", "held"):
                raise ss.InvalidArgument(
                    f"Learning from {self._job.name} is not over. Finish or cancel that first."
                )
            self._job = LearningJob(self.scene, self.table_of(caller), plan, caller.tab)
            self._job.start(self._job_has_result)

    def accept_result(self, caller: Caller) -> None:
        """Put the job's held result in the place of the network, as a step of the history."""
        with self._lock:
            if (job := self._job) and job.status == "held" and job.result:
                self._history.push(Step(self.scene.with_document(job.result), caller.tab))
                job.status = "done"

    def cancel_job(self) -> None:
        with self._lock:
            if self._job:
                self._job.cancel()

    def dismiss_job(self) -> None:
        """Forget a job that is over, and so its messages."""
        with self._lock:
            if self._job and self._job.status not in ("running", "held"):
                self._job = None

    def close(self) -> None:
        """Stop any job, and let go of the uploaded files."""
        self.cancel_job()
        self.dismiss_job()
        self._tables.clear()

    def _is_unsaved(self, scene: Scene) -> bool:
        return scene.document not in self._saved or bool(scene.drafts)

    def _job_has_result(self, job: LearningJob) -> None:
        """Use the result at once, unless there were edits meanwhile: then the user decides."""
        with self._lock:
            if job.status != "running":
                return
            job.status = "held"
            if self.scene.has_work_of(job.scene):
                with collecting_warnings() as warnings:
                    self.accept_result(Caller(job.tab))
                job.messages += warnings


def _is_edit(before: Scene, after: Scene) -> bool:
    """Whether a step changes a network, as against its findings or which network is open."""
    return before.document.lineage == after.document.lineage and not after.has_work_of(before)
