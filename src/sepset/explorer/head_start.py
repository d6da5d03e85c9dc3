"""Working on a click's beliefs while the page is still on its way to ask for them."""

from threading import Lock
from typing import Any

from sepset.compiling.background import BackgroundCall
from sepset.errors import collecting_warnings, warn
from sepset.explorer.questions import beliefs
from sepset.explorer.scene import Scene


class HeadStart:
    """The beliefs of one scene, begun ahead of the question. Slow ones never pile up."""

    def __init__(self) -> None:
        self._running = Lock()
        self._begun: dict[Scene, BackgroundCall[tuple[dict[str, Any], list[str]]]] = {}

    def begin(self, scene: Scene) -> None:
        def work() -> tuple[dict[str, Any], list[str]]:
            try:
                with collecting_warnings() as warnings:
                    return beliefs(scene), warnings
            finally:
                self._running.release()

        if self._running.acquire(blocking=False):
            self._begun = {scene: (call := BackgroundCall(work))}
            call.start()

    def beliefs(self, scene: Scene) -> dict[str, Any]:
        """Answer, warn and raise as `questions.beliefs` does."""
        if not (call := self._begun.pop(scene, None)):
            return beliefs(scene)
        found, warnings = call.result()
        for message in warnings:
            warn(message)
        return found
