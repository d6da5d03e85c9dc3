"""The decorators that mark kernels, and the choice between interpreting and compiling one."""

import logging
import os
import threading
import time
from collections.abc import Callable
from functools import cache, cached_property, partial, update_wrapper
from operator import attrgetter
from types import FunctionType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

from sepset.compiling.arrays import Floats, Ints
from sepset.compiling.background import off_the_main_thread
from sepset.compiling.cache import fingerprint, folders_holding, writable_folder

P = ParamSpec("P")
R = TypeVar("R")

# A job is small if the interpreter is estimated to finish well before the compiler could.
SMALL_JOB_SECONDS = 5.0
SMALL_TABLE_CELLS = 2**19  # the same, for a kernel that NumPy can stand in for

_MOST_INTERPRETED_SECONDS = 15.0  # in one process; compiling takes about as long
_COMPILING = threading.RLock()


class Kernel(Generic[P, R]):
    """A function written in the part of Python that Numba compiles.

    Calling it interprets it. Inside a compiled kernel, every kernel that it calls is compiled too.
    """

    _seconds_interpreted = 0.0  # by all kernels together

    def __init__(self, function: Callable[P, R], allocates: bool, inlined: bool = False) -> None:
        update_wrapper(self, function)
        self._function, self._interpreted = cast(FunctionType, function), function
        self._allocates, self._inlined = allocates, inlined
        self.is_entry = False
        self._dispatcher: Any = None
        self._looked_on_disk = False

    if TYPE_CHECKING:

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...

    else:
        __call__ = property(attrgetter("_interpreted"))  # with no frame of its own in between

    def in_numpy(self, stand_in: Callable[P, R]) -> Callable[P, R]:
        """Mark a NumPy function that the interpreter runs instead. It must give the same bits."""
        self._interpreted = stand_in
        return stand_in

    def for_job(self, is_small: bool) -> Callable[P, R]:
        """Return the kernel in the form that suits a job: see `interprets`."""
        return self.interpreted if self.interprets(is_small) else self.compiled

    def interprets(self, is_small: bool) -> bool:
        """Whether a job is better interpreted: it is small, and there is no machine code yet.

        Small jobs add up, and an estimate may be wrong, so in the end it is compiled all the same.
        """
        if forced := os.environ.get("SEPSET_KERNELS"):
            return forced == "interpreted" and is_small
        if not is_small or Kernel._seconds_interpreted > _MOST_INTERPRETED_SECONDS:
            return False
        return not self._load()

    def interpreted(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run in the interpreter, where as in machine code 1 / 0 is infinite without a word."""
        start = time.thread_time()
        try:
            with np.errstate(all="ignore"):
                return self._interpreted(*args, **kwargs)
        finally:
            Kernel._seconds_interpreted += time.thread_time() - start

    @property
    def compiled(self) -> Callable[P, R]:
        """The kernel as machine code, which runs without the GIL."""
        assert self.is_entry
        machine_code = self._compile()
        # Numba runs Python to build a returned tuple, and crashes if Ctrl-C strikes just then.
        return partial(off_the_main_thread, machine_code) if self._allocates else machine_code

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self._function, (self._allocates, self._inlined, self.is_entry))

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when one kernel calls another."""
        return self._compile()._numba_type_

    @property
    def _name(self) -> str:
        return f"{self._function.__name__.strip('_')}_{self.fingerprint}"

    def _load(self) -> bool:
        """Whether there is machine code, in memory or on disk. Numba is imported only if so."""
        if self._dispatcher is None and self.is_entry and not self._looked_on_disk:
            if list(folders_holding(self._name)):
                off_the_main_thread(self._load_from_disk)
            self._looked_on_disk = True
        return self._dispatcher is not None

    def _compile(self) -> Any:
        if self._dispatcher is None:
            # Ctrl-C would be lost in LLVM's callbacks, or leave Numba locked or half imported.
            off_the_main_thread(self._load_or_compile)
        return self._dispatcher

    def _load_from_disk(self) -> None:
        with _COMPILING:
            for folder in folders_holding(self._name):
                self._dispatcher = self._dispatcher or self._backend().loaded(folder)

    def _load_or_compile(self) -> None:
        with _COMPILING:
            self._load_from_disk()  # another process may have compiled it since the last look
            if self._dispatcher is None:
                _announce_compiling()
                logging.getLogger("sepset").debug("Compiling %s", self._name)
                folder = writable_folder() if self.is_entry else None
                self._dispatcher = self._backend().compiled(folder)

    def _backend(self) -> Any:
        from sepset.compiling.numba_backend.functions import NumbaFunction

        return NumbaFunction(
            self._function, self._name, self._allocates, self._inlined, self.is_entry
        )


@cache
def _announce_compiling() -> None:
    logging.getLogger("sepset").warning(
        "sepset is compiling its kernels for this machine. "
        "This takes from some seconds to a minute, and the result is kept for later runs."
    )


def from_python(marked: Kernel[P, R]) -> Kernel[P, R]:
    """Let Python call a kernel compiled. The glue for that is slow to compile, so few have it."""
    marked.is_entry = True
    return marked


def on_python_numbers(marked: Kernel[P, R]) -> Kernel[P, R]:
    """Let the interpreter see a kernel's arrays as memoryviews, whose numbers are Python's own.

    That is about three times as fast, for a kernel that uses no vector and never divides by zero.
    """
    function: Any = marked._function
    marked.in_numpy(cast(Any, lambda *args: function(*map(_as_views, args))))
    return marked


def _as_views(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_as_views, value))
    return value.data if isinstance(value, np.ndarray) else value


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a kernel that may create arrays."""
    return Kernel(function, allocates=True)


def in_place(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a kernel that creates no array. Compiled, it takes no negative index."""
    return Kernel(function, allocates=False)


def inner(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a small in-place kernel, to be merged into its callers."""
    return Kernel(function, allocates=False, inlined=True)


def elementwise(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark an inner kernel from numbers to floats, to which the interpreter may pass arrays."""
    marked = inner(function)
    n_results = len(getattr(function.__annotations__["return"], "__args__", [float]))
    marked.in_numpy(np.vectorize(function, "d" * n_results))
    return marked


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


new_ints.in_numpy(lambda length, value: np.full(length, value, np.int64))
new_floats.in_numpy(lambda length, value: np.full(length, value, np.float64))
