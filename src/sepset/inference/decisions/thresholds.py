"""The values of single probabilities and utilities at which the best choice changes.

An entry's range is scanned outwards from its value, and the first change is narrowed down. The
trial values go through one induction together, as its cases.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import inf, isnan, nan, prod
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.errors import listing, warn
from sepset.graph.dag import Names
from sepset.inference.decisions.joints import Joints
from sepset.inference.decisions.optimising import by_induction, option_utilities
from sepset.inference.decisions.potentials import Axes, Potential, beats
from sepset.inference.decisions.problem import Problem
from sepset.inference.decisions.solving import facing
from sepset.model.decisions.utility import Utility
from sepset.model.node import Node
from sepset.tabular import Rows, by_fields

_STEPS = 64
_SEARCHED_STEPS = 4  # where each trial needs a search of its own
_NEAREST, _FARTHEST = 1e-3, 1e6  # steps of a utility, as shares of the range of them all
_PRECISION = 1e-10  # of a threshold
_HAIR = 1e-150  # a threshold that is nearer to 0 is 0
_MOST_ENTRIES = 2**12  # of a table that is varied
_LAYOUT = by_fields(
    node=str, state=str, parents=str, parent_states=str, value=float, threshold=float, choice=str
)

Trial = Callable[[Floats], Floats]  # from an entry's values to options × values


@dataclass(frozen=True, slots=True)
class DecisionThreshold:
    """An item of a diagram's `sensitivity`: where one entry would change the best option.

    If the entry went from its `value` past `threshold`, the best option would become `choice`.

    The entry is P(node = state | parents = parent_states) or, with no `state`, a utility.

    >>> import sepset as ss
    >>> [item for item in ss.sensitivity(ss.example("oil"), "Test") if item.node == "Cost"][0]
    DecisionThreshold(node='Cost', parents=('Test',), parent_states=('yes',), state=None,
                      value=-10.0, threshold=-12.5, choice='no')
    """

    node: str
    parents: tuple[str, ...]
    parent_states: tuple[str, ...]
    state: str | None
    value: float
    threshold: float
    choice: str


class _Entry(NamedTuple):
    """One number in a node's table, and the states that label it."""

    node: Node | Utility
    place: tuple[int, ...]
    parent_states: tuple[str, ...]
    state: str | None

    @property
    def value(self) -> float:
        return float(self.node.table[self.place])


class _Change(NamedTuple):
    """Where another option becomes the best on one side of an entry's value: NaN if nowhere."""

    entry: _Entry
    threshold: float = nan
    option: int = 0


def thresholds(problem: Problem, decision: str, order: Names | None) -> Rows[DecisionThreshold]:
    """Return the value of each entry at which the decision's best option changes.

    The nearest come first, a utility's distance being a share of the range of the utilities.
    """
    name, orders = facing(problem, decision, order)
    orders.agreed(lambda each: option_utilities(each, name), lambda each: each)
    entries, span = list(_entries(problem)), _span(problem)
    changes = orders.agreed(
        lambda each: list(_changes(each, name, entries, span)),
        lambda found: [change.threshold for change in found],
        "gives the threshold",
        tolerance=1e-6,
    )
    options = problem.diagram[name].states
    items = [
        DecisionThreshold(
            e.node.name, e.node.parents, e.parent_states, e.state, e.value, at, options[option]
        )
        for e, at, option in changes
        if not isnan(at)
    ]

    def distance(item: DecisionThreshold) -> float:
        share = abs(item.threshold - item.value) / (span if item.state is None else 1)
        return float(f"{share:.7g}")

    return Rows(sorted(items, key=distance), _LAYOUT)


def _span(problem: Problem) -> float:
    allowed = (each.values[np.isfinite(each.values)] for each in problem.utilities)
    return float(sum(np.ptp(values) for values in allowed if values.size)) or 1.0


def _entries(problem: Problem) -> Iterator[_Entry]:
    """Yield the utilities that are allowed, and then the probabilities that could matter."""
    diagram = problem.diagram
    ends = {*problem.evidence.names, *diagram.utilities}
    relevant = (ends | diagram.dag.ancestors(ends)).difference(diagram.decisions)
    chance = [n for name, n in problem.net.items() if name in relevant and len(n._states) != 1]
    utilities = diagram._utilities.values()
    skipped = [node.name for node in utilities if node.table.size > _MOST_ENTRIES]
    skipped += [node.name for node in chance if not _has_small_table(node)]
    if skipped:
        warn(f"Left out {listing(skipped)}: only tables of up to {_MOST_ENTRIES:,} entries vary.")
    for utility in (node for node in utilities if node.name not in skipped):
        keys = product(*utility._family.parents.values())
        for place, key in zip(np.ndindex(utility.table.shape), keys, strict=True):
            if utility.table[place] > -inf:
                yield _Entry(utility, place, key, None)
    for node in (node for node in chance if node.name not in skipped):
        keys = product(*node._family.parents.values(), node.states)
        for place, key in zip(np.ndindex(node._family.shape), keys, strict=True):
            if len(node.states) > 2 or place[-1] == 0:  # of two states, one says it all
                yield _Entry(node, place, key[:-1], key[-1])


def _has_small_table(node: Node) -> bool:
    is_discrete = bool(node._states) and not node._family.continuous
    return is_discrete and prod(node._family.shape) <= _MOST_ENTRIES


def _changes(
    problem: Problem, decision: str, entries: Sequence[_Entry], span: float
) -> Iterator[_Change]:
    """Yield two for each entry: the first change below its value, and the first above."""
    now = option_utilities(problem, decision)
    best = int(beats(now.max(), now).argmin())
    is_searched = by_induction(problem, decision, problem.joints) is None
    n_steps = _SEARCHED_STEPS if is_searched else _STEPS
    distances = span * np.append(0, np.geomspace(_NEAREST, _FARTHEST, n_steps))
    for entry in entries:
        trial: Trial
        if isinstance(entry.node, Utility):
            trial = _VariedUtility(problem, decision, entry)
            sides = [entry.value - distances, entry.value + distances]
        else:
            trial = _VariedProbability(problem, decision, entry)
            sides = [np.linspace(entry.value, end, 1 + n_steps) for end in (0, 1)]
        for steps in sides:
            yield _first_change(entry, trial, steps, best)


def _first_change(entry: _Entry, trial: Trial, steps: Floats, best: int) -> _Change:
    """Find the first step at which `best` is beaten, and divide that step again and again."""

    def is_beaten(values: Floats) -> np.ndarray:
        return np.asarray(beats(values.max(axis=0), values[best]))

    option = None
    while steps[-1] != steps[0] and (is_past := is_beaten(values := trial(steps))[1:]).any():
        place = int(is_past.argmax())
        near, far = steps[place : place + 2].tolist()
        option = int(values[:, place + 1].argmax())
        if min(near, far) <= 0 <= max(near, far):  # where no relative precision can be reached
            before, after = is_beaten(trial(_around_zero(entry, far - near)))
            if after and not before:
                return _Change(entry, 0.0, option)
        if abs(far - near) <= max(_PRECISION * abs(far), _HAIR):
            break
        steps = np.linspace(near, far, len(steps))
    if option is None:
        return _Change(entry)
    is_zero = abs(far) < _HAIR or (abs(far) < 0.5 and _grows_from_zero(trial, far, best, option))
    return _Change(entry, 0.0 if is_zero else float(f"{(near + far) / 2:.9g}"), option)


def _around_zero(entry: _Entry, direction: float) -> Floats:
    values = np.array([-_HAIR, _HAIR] if direction > 0 else [_HAIR, -_HAIR])
    return values if entry.state is None else values.clip(0)


def _grows_from_zero(trial: Trial, at: float, best: int, option: int) -> bool:
    """Whether an option's lead began at 0, and was only too small to tell from rounding."""
    values = trial(np.array([at, 2 * at]))
    with np.errstate(invalid="ignore"):
        lead, later_lead = values[option] - values[best]
    return bool(lead < later_lead < 3 * lead)


class _VariedUtility:
    """The trial of a utility."""

    def __init__(self, problem: Problem, decision: str, entry: _Entry) -> None:
        self._problem, self._decision, self._entry = problem, decision, entry

    def __call__(self, values: Floats) -> Floats:
        found = by_induction(self._at(values), self._decision, self._problem.joints)
        if found is None:
            each = [option_utilities(self._at(one), self._decision) for one in values[:, None]]
            return np.transpose(each)
        return np.broadcast_to(found, (len(found), len(values)))

    def _at(self, values: Floats) -> Problem:
        problem, node = self._problem, self._entry.node
        table = node.table[..., None].repeat(len(values), axis=-1)
        table[self._entry.place] = values
        varied = Potential.of([problem.axes[parent] for parent in node.parents], table)
        utilities = list(problem.utilities)
        utilities[problem.diagram.utilities.index(node.name)] = varied.at(problem.evidence.hard)
        return replace(problem, utilities=utilities)


class _VariedProbability:
    """The trial of a probability. Every joint distribution is linear in it, before normalising."""

    def __init__(self, problem: Problem, decision: str, entry: _Entry) -> None:
        self._problem, self._decision, self._entry = problem, decision, entry

    def __call__(self, values: Floats) -> Floats:
        ends, log_evidence = self._ends
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log([1 - values, values]) + log_evidence[:, None]
            shares = np.exp(logs - np.logaddexp(*logs))
        is_impossible = np.isnan(shares[0])
        parts = [(shares[end], ends[end].joints) for end in (0, 1) if log_evidence[end] > -inf]
        found = by_induction(self._problem, self._decision, _Blend(parts))
        if found is None:
            possible = np.where(is_impossible, self._entry.value, values)
            found = np.transpose([option_utilities(self._at(p), self._decision) for p in possible])
        return np.where(is_impossible, np.nan, found)

    @cached_property
    def _ends(self) -> tuple[list[Problem], Floats]:
        """The problem with the entry at 0 and at 1, and the log-evidence of each."""
        ends = [self._at(0.0), self._at(1.0)]
        return ends, np.array([end.log_evidence() for end in ends])

    def _at(self, value: float) -> Problem:
        """The rest of the entry's row moves in proportion, or equally if it is all zeros."""
        node, place = self._entry.node, self._entry.place
        table, row = node.table.copy(), place[:-1]
        is_other = np.arange(table.shape[-1]) != place[-1]
        rest = np.where(is_other, table[row], 0)
        rest = rest if rest.any() else is_other
        table[row] = np.where(is_other, (1 - value) * rest / rest.sum(), value)
        return replace(self._problem, net=self._problem.net.with_table(node.name, table))


class _Blend(Joints):
    """Mixtures of some joint distributions, with other shares for each case."""

    def __init__(self, parts: Sequence[tuple[Floats, Joints]]) -> None:
        super().__init__(parts[0][1].context)
        self._parts = parts

    def _inferred(self, axes: Axes) -> Potential:
        found = sum(
            np.nan_to_num(shares) * joints.of(axes).values for shares, joints in self._parts
        )
        return Potential(axes, np.asarray(found))
