"""How long a search may run, and what it reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from sepset.learning.graphs.constraints import Parents

OUT_OF_TIME = "the time limit was reached"


class SearchResult(NamedTuple):
    """The graph that a search found, and why it stopped."""

    graph: Parents
    stopped: str


@dataclass(frozen=True)
class Budget:
    """A search's deadline, and the function that hears of its progress."""

    deadline: float = inf
    report: Callable[[float], object] = lambda share: None

    @property
    def is_spent(self) -> bool:
        return time.monotonic() >= self.deadline

    def part(self, place: int, parts: int) -> "Budget":
        """Return the budget for one of so many equal parts of the progress."""
        return replace(self, report=lambda share: self.report((place + share) / parts))
