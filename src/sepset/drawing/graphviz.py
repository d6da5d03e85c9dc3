"""Rendering and layout by Graphviz, in a process of its own that is kept for the next job.

Graphviz holds the GIL and never looks for signals. In this process it would stop every thread,
and Ctrl-C would go unheard until it had finished.
"""

import atexit
import json
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from sepset.compiling.background import off_the_main_thread
from sepset.errors import SepsetError, needing_extra

with needing_extra("draw", "Drawing"):
    import pygraphviz

    from sepset.drawing import graphviz_worker

_MOST_IDLE = 8
# These would fill a worker's stderr, which is read only after it has ended.
_TRACING = ("PYTHONVERBOSE", "PYTHONPROFILEIMPORTTIME")

_idle: list[Popen[bytes]] = []  # a thread takes a worker out while it uses it


def render(dot: str, form: str, **attributes: object) -> bytes:
    """Render DOT source in the format `form`, with these graph attributes added to its own."""
    if not (worker := _idle_worker() or _new_worker()):
        return graphviz_worker.rendered(dot, form, attributes)
    try:
        outcome, printed = off_the_main_thread(_exchange, worker, (dot, form, attributes))
    except BaseException:
        _end(worker)
        raise
    if len(_idle) < _MOST_IDLE:
        _idle.append(worker)
    else:
        _end(worker)
    if isinstance(outcome, str):
        raise SepsetError(f"Graphviz could not draw this: {printed.strip() or outcome}")
    if printed:
        print(printed, end="", file=sys.stderr)
    return outcome


def run_layout(dot: str) -> dict[str, Any]:
    """Lay out DOT source. Return its `bb`, and its `objects` and `edges` with sizes and `pos`."""
    return {"objects": [], "edges": [], **json.loads(render(dot, "json0"))}


def _new_worker() -> Popen[bytes] | None:
    """Return None if no Python can be started, as in a frozen program or one that embeds it."""
    if getattr(sys, "frozen", False) or "python" not in Path(sys.executable or "").name.lower():
        return None
    # A relative entry would name the present folder, whose files might hide the standard library.
    paths = [*filter(os.path.isabs, map(str, sys.path)), str(Path(pygraphviz.__file__).parents[1])]
    settings = {name: value for name, value in os.environ.items() if name not in _TRACING}
    try:
        return Popen(
            [sys.executable, "-P", graphviz_worker.__file__],
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=settings | {"PYTHONPATH": os.pathsep.join(paths)},
            start_new_session=True,  # Ctrl-C is for the caller to act on
        )
    except OSError:
        return None


def _idle_worker() -> Popen[bytes] | None:
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    return None


def _exchange(worker: Popen[bytes], job: object) -> tuple[bytes | str, str]:
    assert worker.stdin
    assert worker.stdout
    assert worker.stderr
    try:
        pickle.dump(job, worker.stdin)
        worker.stdin.flush()
        while (line := worker.stdout.readline()) and not line.endswith(graphviz_worker.ANSWER):
            pass
        answer: tuple[bytes | str, str] = pickle.load(worker.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        worker.kill()
        cause = worker.stderr.read().decode(errors="replace").strip()  # if it could not start
        advice = cause or "It may have run out of memory. Draw fewer nodes, or leave out the bars."
        raise SepsetError(f"Graphviz ended early, with status {worker.wait()}. {advice}") from None
    return answer


def _end(worker: Popen[bytes]) -> None:
    worker.kill()
    worker.wait()
    for pipe in filter(None, (worker.stdin, worker.stdout, worker.stderr)):
        with suppress(OSError):
            pipe.close()


@atexit.register
def _end_idle_workers() -> None:
    while worker := _idle_worker():
        _end(worker)


def _disown_workers() -> None:
    """After a fork, close this copy of the pipes, and leave the workers to the parent."""
    for worker in _idle:
        worker.returncode = 0  # so that it is neither killed nor waited for
    _end_idle_workers()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_workers)
