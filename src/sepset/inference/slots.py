"""The layout of a row's posteriors: a *slot* for each number, one target after another."""

from collections.abc import Iterable, Mapping
from itertools import accumulate

from sepset.model.node import Node


def slots_of(net: Mapping[str, Node], targets: Iterable[str]) -> dict[str, range]:
    """Return each target's places in a row's output."""
    widths = {name: _width(net[name]) for name in targets}
    ends = accumulate(widths.values())
    return {name: range(end - n, end) for (name, n), end in zip(widths.items(), ends, strict=True)}


def count_slots(net: Mapping[str, Node], targets: Iterable[str]) -> int:
    return sum(_width(net[name]) for name in targets)


def _width(node: Node) -> int:
    """A discrete variable has a slot for each state, and a continuous one its mean and its sd."""
    return len(node._states) or 2
