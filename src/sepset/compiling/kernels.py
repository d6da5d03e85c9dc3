"""The decorators that mark kernels, and their lazy, cached compilation."""

import hashlib
import logging
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_type_hints

P = ParamSpec("P")
R = TypeVar("R")


class Kernel(Generic[P, R]):
    """A function written in the part of Python that Numba compiles."""

    def __init__(self, function: Callable[P, R], **options: object) -> None:
        update_wrapper(self, function)
        self._function = cast(FunctionType, function)
        self._options = options
        self.is_entry = False
        self._dispatcher: Any = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return cast(R, self._function(*args, **kwargs))

    @property
    def compiled(self) -> Callable[P, R]:
        """The same function as machine code, which runs without the GIL."""
        assert self.is_entry
        machine_code = self._compiled_once()
        return (
            partial(_off_the_main_thread, machine_code) if self._options["_nrt"] else machine_code
        )

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when one kernel calls another."""
        return self._compiled_once()._numba_type_

    def _compiled_once(self) -> Any:
        if self._dispatcher is None:
            self._dispatcher = self._compile()
        return self._dispatcher

    def _compile(self) -> Any:
        import numba

        from sepset.compiling.spans import numba_type

        _announce_compiling()
        # Numba's cache watches a kernel's own file alone, and is filed by qualified name.
        # A digest in the name makes it notice edits to callees in other files.
        sources = b"".join(path.read_bytes() for path in sorted(self._source_files()))
        digest = hashlib.sha256(sources + bytes(bool(numba.config.BOUNDSCHECK))).hexdigest()
        self._function.__qualname__ = f"{self._function.__name__}_{digest[:8]}"
        dispatcher = numba.njit(
            nogil=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            no_cpython_wrapper=not self.is_entry,
            **self._options,
        )(self._function)
        if self.is_entry:
            with suppress(RuntimeError):  # raised where no folder is writable
                dispatcher.enable_caching()
        hints = get_type_hints(self._function)
        spans = not self._options["_nrt"] and not self.is_entry
        dispatcher.compile(tuple(numba_type(hints[n], spans) for n in hints if n != "return"))
        dispatcher.disable_compile()
        return dispatcher

    def _source_files(self) -> set[Path]:
        files = {Path(self._function.__code__.co_filename), *Path(__file__).parent.glob("*.py")}
        for name in self._function.__code__.co_names:
            used = self._function.__globals__.get(name)
            if isinstance(used, Kernel):
                files |= used._source_files()
            elif getattr(used, "__module__", "").startswith("sepset."):
                files.add(Path(str(sys.modules[used.__module__].__file__)))
        return files


def _off_the_main_thread(machine_code: Callable[..., R], *args: object) -> R:
    """Numba runs Python to build a returned tuple, and crashes if Ctrl-C strikes just then."""
    if threading.current_thread() is not threading.main_thread():
        return machine_code(*args)
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(machine_code, *args).result()
    finally:
        pool.shutdown(wait=False)


def from_python(marked: Kernel[P, R]) -> Kernel[P, R]:
    """Let Python call a kernel compiled. The glue for that is slow to compile, so few have it."""
    marked.is_entry = True
    return marked


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a kernel that may create arrays."""
    return Kernel(function, _nrt=True)


def in_place(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a kernel that creates no array, and sees its arrays as light `spans`."""
    return Kernel(function, _nrt=False)


def inner(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a small in-place kernel, to be merged into its callers."""
    return Kernel(function, _nrt=False, forceinline=True)


@cache
def _announce_compiling() -> None:
    """Say once, and only when the disk cache cannot help, why the first call is slow."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, started: Any) -> None:
            if not self.said and started.data["dispatcher"].__module__.startswith("sepset."):
                self.said = True
                logging.getLogger("sepset").warning(
                    "sepset is compiling its kernels for this machine. "
                    "This takes some seconds, and the result is kept for later runs."
                )

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
