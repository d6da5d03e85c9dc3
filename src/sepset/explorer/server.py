"""Starting and stopping the explorer's server: the public `explore` and `Explorer`."""

import secrets
import socket
import sys
import time
import webbrowser
from contextlib import suppress
from threading import Event, Thread
from typing import Any, Self

from sepset.checks import whole
from sepset.errors import InvalidArgument, needing_extra
from sepset.explorer.models import Model
from sepset.model.evidence import Given
from sepset.model.network import Network

_LOOPBACK = "127.0.0.1"


class Explorer:
    """A running explorer. Its `url` holds the token without which nothing is served.

    It stops on `close()`, or at the end of a `with` block.

    >>> import sepset as ss
    >>> with ss.explore(ss.example("flu"), {"Nose": "yes"}, browser=False, wait=False) as explorer:
    ...     explorer.network == ss.example("flu"), explorer.given, explorer.unsaved
    (True, {'Nose': 'yes'}, False)
    """

    def __init__(self, net: Model, given: Given | None, port: int) -> None:
        with needing_extra("explore", "The explorer"):
            import pygraphviz  # noqa: F401  (so that this extra is named, and not `draw`)
            import uvicorn

            from sepset.explorer.guard import Guard
            from sepset.explorer.routes import application
            from sepset.explorer.workspace import Workspace

        self._workspace, self._ended = Workspace(net, given), Event()
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise InvalidArgument(
                f"Port {port} cannot be used ({error}). Choose another."
            ) from None
        # Without this, each small answer would wait 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        self._url = f"http://{_LOOPBACK}:{port}/{token}/"
        self._server = uvicorn.Server(
            uvicorn.Config(
                Guard(application(self._workspace, token), token, port),
                log_config=None,
                access_log=False,
                proxy_headers=False,
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=1,
            )
        )
        Thread(target=self._serve, args=(listener,), name="sepset explorer", daemon=True).start()

    @property
    def url(self) -> str:
        """The page's address."""
        return self._url

    @property
    def network(self) -> Any:
        """The model as it stands in the page, with its edits and positions."""
        return self._workspace.scene.document.net_with_positions

    @property
    def given(self) -> dict[str, Any]:
        """The states and numbers that are observed in the page, and the decisions taken there.

        A dynamic network's are named as in its `unroll`, such as `rain[3]`.
        """
        return self._workspace.given

    @property
    def unsaved(self) -> bool:
        """Whether this network, or one opened before it, has changes that are not saved."""
        return self._workspace.unsaved

    def wait(self) -> None:
        """Return on Ctrl-C, or when the explorer is closed."""
        with suppress(KeyboardInterrupt):
            while not self._ended.is_set():  # Ctrl-C inside its own wait could leave a lock held
                time.sleep(0.1)

    def close(self) -> None:
        """Stop serving. `network` and `given` can still be read."""
        self._workspace.close()
        self._server.should_exit = True
        self._ended.wait()

    def _serve(self, listener: socket.socket) -> None:
        try:
            with listener:
                self._server.run([listener])
        finally:
            self._ended.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Explorer, closed>" if self._ended.is_set() else f"<Explorer at {self._url}>"


def explore(
    net: Model | None = None,
    given: Given | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    wait: bool | None = None,
) -> Explorer:
    """Open a model of any kind, or an empty page, in the browser: to observe, ask, edit and learn.

    For a dynamic network, a name in `given` may have a step, as in `rain[3]`. Else it is step 0.

    The server listens on this machine alone, on a free port unless `port` names one. With `wait`
    the call prints the address, and returns after Ctrl-C. That is the default in a script; in a
    notebook or at a prompt it returns at once.

    >>> import sepset as ss
    >>> explorer = explore(ss.example("car"), browser=False, wait=False)
    >>> explorer.url
    'http://127.0.0.1:.../.../'
    >>> explorer.close()
    """
    if not (net is None or isinstance(net, Model)):
        raise InvalidArgument(
            "explore takes a Network, an InfluenceDiagram or a DynamicNetwork, not "
            f"{type(net).__name__}. Get one from read() or example()."
        )
    explorer = Explorer(Network([]) if net is None else net, given, whole("port", port, 0))
    if browser:  # a browser that runs in the terminal would not return
        Thread(target=webbrowser.open, args=(explorer.url,), daemon=True).start()
    if not hasattr(sys, "ps1") if wait is None else wait:
        print(f"The explorer is at {explorer.url}\nPress Ctrl-C to stop it.", flush=True)
        with explorer:
            explorer.wait()
    return explorer
