"""Kernels: functions that run as plain Python or, on request, compiled by Numba.

`kernel(x)` interprets, and `kernel.compiled(x)` imports Numba, compiles once and keeps the machine
code on disk. Inside a compiled kernel every kernel that it calls is compiled too. A kernel's
annotations are its one signature: arrays are flat, contiguous and writeable.
"""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_type_hints

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

NONE = -1  # in an array of indices or state codes: nothing here

P = ParamSpec("P")
R = TypeVar("R")


class Kernel(Generic[P, R]):
    """A function written in the part of Python that Numba compiles."""

    def __init__(self, function: Callable[P, R], **options: object) -> None:
        update_wrapper(self, function)
        self._function = cast(FunctionType, function)
        self.targetoptions = options
        self.is_entry = False
        self._dispatcher: Any = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return cast(R, self._function(*args, **kwargs))

    @property
    def compiled(self) -> Callable[P, R]:
        """The same function as machine code, which runs without the GIL."""
        assert self.is_entry
        return cast(Callable[P, R], self._compiled_once())

    @property
    def py_func(self) -> FunctionType:
        """Numba asks for this, and for `targetoptions`, to inline a kernel's source."""
        return self._function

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
            **self.targetoptions,
        )(self._function)
        if self.is_entry:
            with suppress(RuntimeError):  # raised where no folder is writable
                dispatcher.enable_caching()
        hints = get_type_hints(self._function)
        dispatcher.compile(tuple(_numba_type(hints[name]) for name in hints if name != "return"))
        dispatcher.disable_compile()
        return dispatcher

    def _source_files(self) -> set[Path]:
        files = {Path(self._function.__code__.co_filename)}
        for name in self._function.__code__.co_names:
            used = self._function.__globals__.get(name)
            if isinstance(used, Kernel):
                files |= used._source_files()
            elif getattr(used, "__module__", "").startswith("sepset."):
                files.add(Path(str(sys.modules[used.__module__].__file__)))
        return files


def _numba_type(hint: Any) -> Any:
    from numba import types

    plain = {
        int: types.int64,
        float: types.float64,
        bool: types.boolean,
        Ints: types.int64[::1],
        Codes: types.int32[::1],
        Floats: types.float64[::1],
        Flags: types.boolean[::1],
    }
    if hint in plain:
        return plain[hint]
    fields = [_numba_type(field) for field in get_type_hints(hint).values()]
    return types.BaseTuple.from_types(fields, hint)


def from_python(marked: Kernel[P, R]) -> Kernel[P, R]:
    """Let Python call a kernel compiled. The glue for that is slow to compile, so few have it."""
    marked.is_entry = True
    return marked


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a kernel that may create arrays."""
    return Kernel(function, _nrt=True)


def in_place(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a kernel that creates no array, which spares it all reference counting."""
    return Kernel(function, _nrt=False)


def inner(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a small in-place kernel, to be merged into its callers."""
    return Kernel(function, _nrt=False, forceinline=True)


def view(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a one-line kernel that returns a slice, which an in-place kernel may not do."""
    return Kernel(function, _nrt=True, inline="always")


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


# Numba compiles each kind of NumPy call anew, at a cost of seconds. Kernels use these two alone.


@kernel
def new_ints(length: int, value: int) -> Ints:
    array = np.empty(length, np.int64)
    for index in range(length):
        array[index] = value
    return array


@kernel
def new_floats(length: int, value: float) -> Floats:
    array = np.empty(length, np.float64)
    for index in range(length):
        array[index] = value
    return array
