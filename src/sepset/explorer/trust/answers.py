"""What the answers about trust share: notes that stay beside them, and numbers fit for JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite, isnan

import sepset as ss
from sepset.errors import collecting_warnings, distinct_warnings
from sepset.explorer.wording import for_page


@contextmanager
def noting(net: ss.Network) -> Iterator[list[str]]:
    """Yield a list that ends up with the warnings, which qualify a figure while it is shown."""
    notes: list[str] = []
    with collecting_warnings() as warnings:
        yield notes
    notes += [for_page(message, net) for message in distinct_warnings(warnings)]


def for_json(number: float | None) -> float | str | None:
    """JSON has no NaN, which becomes null, and no infinity, which becomes JavaScript's word."""
    if number is None or isnan(number):
        return None
    return float(number) if isfinite(number) else "Infinity" if number > 0 else "-Infinity"
