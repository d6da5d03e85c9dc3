"""Pausing Python's garbage collector while a network is read or written.

Both make many small objects that stay alive. Each full collection would walk through all of them,
and the rest of the program's, and free nothing. A small file sets off none, and a large one many.
"""

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def without_collections(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function, so that the collector is off during a call, and then as it was."""

    @wraps(function)
    def paused(*args: P.args, **kwargs: P.kwargs) -> R:
        if not gc.isenabled():  # whoever turned it off, another thread perhaps, turns it on
            return function(*args, **kwargs)
        try:
            gc.disable()
            return function(*args, **kwargs)
        finally:
            gc.enable()
            if 0 < gc.get_threshold()[0] < gc.get_count()[0]:
                gc.collect(0)  # it is due, and a loop of calls might otherwise put it off for ever

    return paused
