"""The program that runs Graphviz for `graphviz.py`, a job at a time, until its input ends.

It imports nothing of sepset, so as to start quickly. Pickles pass only between the two processes.
"""

import os
import pickle
import sys
from contextlib import suppress
from tempfile import TemporaryFile

from pygraphviz import AGraph

ANSWER = b"sepset: answer\n"  # precedes each, since a site's start-up code may print too


def rendered(dot: str, form: str, attributes: dict[str, object]) -> bytes:
    """Render DOT source in this process."""
    graph = AGraph(string=dot)
    graph.graph_attr.update(attributes, layout=graph.graph_attr.get("layout") or "dot")
    graph.has_layout = True  # that attribute decides; a `prog` would print a warning when large
    return bytes(graph.draw(format=form))


def _serve() -> None:
    """Answer each job with its picture or its error's text, and with what Graphviz printed."""
    _end_with_the_parent(os.dup(2))
    with os.fdopen(os.dup(1), "wb") as answers, TemporaryFile(buffering=0) as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
        # This loads the fonts. The wheel's Fontconfig complains of most systems' newer settings.
        rendered("digraph { a }", "svg", {})
        while True:
            job = pickle.load(sys.stdin.buffer)
            printed.seek(0)
            printed.truncate()
            try:
                outcome: bytes | str = rendered(*job)
            except Exception as error:
                outcome = repr(error)
            printed.seek(0)
            answers.write(ANSWER)
            pickle.dump((outcome, printed.read().decode(errors="replace")), answers)
            answers.flush()


def _end_with_the_parent(pipe: int) -> None:
    """Have Linux end this process when the parent's end of an unused pipe closes.

    No thread could watch for that, since Graphviz holds the GIL. Elsewhere the job runs to its end.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        _serve()
