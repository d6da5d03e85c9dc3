"""Parting rows into batches, and each batch's continuous variables into groups.

Rows share a batch while their groups' discrete parents have few combinations. A variable that all
of a batch's rows observe separates groups if it is continuous, and adds no combination if discrete.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from math import prod

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.context import Context
from sepset.engine.factors import Scope
from sepset.engine.gaussian.conditioning import GaussianSystem, Regression
from sepset.errors import TooLarge, listing
from sepset.inference.continuous.model import MixedModel, MixedRows

_FEW_COMBINATIONS = 256  # for each row; more are worth a batch of their own
_ENTRIES_WORTH_A_BATCH = 2**17
_NUMBERS_AT_ONCE = 2**21
_MEMBERS_FOR_AN_ENTRY = 16  # of the discrete part, that cost as much as an entry of a likelihood
_COPIES = 4  # of a case's means, and of a row's likelihoods


class MixtureTooLarge(TooLarge):
    """A group has too many Gaussians. Fewer targets at once may need fewer."""


@dataclass(frozen=True)
class Group:
    """Connected continuous variables, and those of their discrete parents that may be unobserved.

    A *case* is a row with a state for each of that `scope`. Where rows have far fewer cases than
    the scope has combinations, the group `is_listed`: each case is a row of the engine's.
    """

    system: GaussianSystem
    scope: Scope
    sizes: tuple[int, ...]
    is_listed: bool = False

    @property
    def n_combinations(self) -> int:
        return prod(self.sizes)

    def cases(self, rows: MixedRows) -> tuple[Ints, Codes]:
        """Return each case's row, and switches × cases of states."""
        switches = self.system.switches
        codes = np.array([rows.codes_of(v) for v in switches], np.int32).reshape(-1, rows.n_rows)
        if not self.scope:
            return np.arange(rows.n_rows), codes.clip(0)
        counts = self.n_cases(rows).astype(np.int64)
        row = np.arange(rows.n_rows).repeat(counts)
        rest = np.arange(len(row)) - (counts.cumsum() - counts)[row]
        states = codes.take(row, axis=1)
        for variable, size in zip(self.scope, self.sizes, strict=True):
            own = states[switches.index(variable)]
            gaps = np.flatnonzero(own == NONE)
            rest[gaps], own[gaps] = np.divmod(rest[gaps], size)
        return row, states.clip(0)

    def n_cases(self, rows: MixedRows) -> Floats:
        counts = np.ones(rows.n_rows)
        for variable, size in zip(self.scope, self.sizes, strict=True):
            counts = np.minimum(counts * np.where(rows.codes_of(variable) == NONE, size, 1), 1e200)
        return counts

    def numbers_by_row(self, rows: MixedRows, engine_width: int) -> Floats:
        """Return about how many each row takes at once."""
        width = len(self.system.variables) + len(self.system.switches) + 2
        if self.is_listed:
            return _COPIES * self.n_cases(rows) * (width + engine_width)
        return _COPIES * (self.n_combinations + self.n_cases(rows) * width)


Batch = tuple[Ints | slice, list[Group]]  # some rows, and their groups


def batches(
    model: MixedModel, rows: MixedRows, wanted: Collection[int], context: Context
) -> list[Batch]:
    """Part rows into batches, with groups for their findings and the `wanted` continuous variables.

    Raise `TooLarge` if a row's mixture is too large.
    """
    found: list[Batch] = []
    waiting = [(np.arange(rows.n_rows), rows)] if rows.n_rows else []
    while waiting:
        places, part = waiting.pop()
        gaps = np.isnan(part.numbers)
        unknown = frozenset(np.flatnonzero(gaps.any(axis=1)).tolist())
        seen = set(np.flatnonzero(~gaps.all(axis=1)).tolist())
        needed = _with_ancestors(model, {*wanted, *seen})
        groups = [_group(model, own, unknown, seen, part) for own in _connected(needed, unknown)]
        groups = _with_one_listed(groups, part, len(model.discrete) + len(model.discrete.dag.arcs))
        tabled = (group for group in groups if not group.is_listed)
        largest = max(tabled, key=lambda group: group.n_combinations, default=None)
        if largest and (is_gap := _divider(largest, part, gaps)) is not None:
            sides = np.flatnonzero(is_gap), np.flatnonzero(~is_gap)
            waiting += [(places[side], part.take(side)) for side in sides]
            continue
        _check_affordable(model, groups, part, context)
        width = sum(model.index.sizes) + sum(g.n_combinations for g in groups if not g.is_listed)
        sizes = sum((group.numbers_by_row(part, width) for group in groups), np.ones(part.n_rows))
        turns = (sizes.cumsum() - sizes) // min(_NUMBERS_AT_ONCE, context.memory / 16)
        cuts = starmap(
            slice, pairwise([*np.unique(turns, return_index=True)[1].tolist(), part.n_rows])
        )
        found += [(cut if part is rows else places[cut], groups) for cut in cuts]
    return found


def _with_one_listed(groups: list[Group], rows: MixedRows, n_members: int) -> list[Group]:
    """List the largest group's cases, if a pass of the engine for each is the cheaper way."""
    groups = sorted(groups, key=lambda group: -group.n_combinations)
    if groups and groups[0].scope and _is_worth_listing(groups, rows, n_members):
        groups[0] = replace(groups[0], is_listed=True)
    return groups


def _is_worth_listing(groups: list[Group], rows: MixedRows, n_members: int) -> bool:
    n_cases, others = groups[0].n_cases(rows).mean(), sum(g.n_combinations for g in groups[1:])
    cost = n_cases * (1 + min(others, 10**100) + n_members / _MEMBERS_FOR_AN_ENTRY)
    return bool(n_cases <= _FEW_COMBINATIONS and float(cost) < groups[0].n_combinations + others)


def _with_ancestors(model: MixedModel, seeds: set[int]) -> list[Regression]:
    """Any other continuous variable is barren."""
    for regression in reversed(model.regressions):
        if regression.variable in seeds:
            seeds.update(regression.parents)
    return [regression for regression in model.regressions if regression.variable in seeds]


def _connected(
    regressions: Sequence[Regression], unknown: frozenset[int]
) -> Iterator[list[Regression]]:
    """Groups with the same discrete parents come as one, since that takes fewer calls."""
    leader = {regression.variable: regression.variable for regression in regressions}

    def root(v: int) -> int:
        while leader[v] != v:
            leader[v] = v = leader[leader[v]]
        return v

    for regression in regressions:
        for parent in unknown.intersection(regression.parents):
            leader[root(parent)] = root(regression.variable)
    switches, merged = defaultdict[int, set[int]](set), defaultdict(list)
    for regression in regressions:
        switches[root(regression.variable)].update(regression.switches)
    keys = {group: frozenset(own) for group, own in switches.items()}
    for regression in regressions:
        merged[keys[root(regression.variable)]].append(regression)
    return iter(merged.values())


def _group(
    model: MixedModel,
    regressions: list[Regression],
    unknown: frozenset[int],
    seen: set[int],
    rows: MixedRows,
) -> Group:
    own = unknown.intersection(r.variable for r in regressions)
    system = GaussianSystem(regressions, own, own - seen)
    sizes = model.index.sizes
    scope = tuple(v for v in system.switches if sizes[v] > 1 and rows.codes_of(v).min() == NONE)
    return Group(system, scope, tuple(sizes[v] for v in scope))


def _divider(group: Group, rows: MixedRows, gaps: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """Return the gaps of a variable by which to part the rows, if the group calls for that."""
    n = group.n_combinations
    if n <= _FEW_COMBINATIONS or n * rows.n_rows <= _ENTRIES_WORTH_A_BATCH:
        return None
    discrete = [rows.codes_of(v) == NONE for v in group.scope]
    never_seen = prod(size for size, own in zip(group.sizes, discrete, strict=True) if own.all())
    discrete = [own for own in discrete if not own.all()]
    continuous = [gaps[r.variable] for r in group.system.regressions]
    continuous = [own for own in continuous if own.any() and not own.all()]
    if continuous and (never_seen > _FEW_COMBINATIONS or not discrete):
        return np.asarray(continuous[len(continuous) // 2])  # the middle of a chain cuts it best
    return min(discrete, key=np.count_nonzero, default=None)


def _check_affordable(
    model: MixedModel, groups: Sequence[Group], rows: MixedRows, context: Context
) -> None:
    size = work = 0.0
    for group in groups:
        shape, n_cases = group.system.shape, group.n_cases(rows)
        n = n_cases.max() if group.is_listed else min(group.n_combinations, 10**200)
        size += 8 * _COPIES * n * (shape.n_own + len(group.scope) + 3)
        work += n * shape.work
        if work > context.work or not context.allows(size):
            names = [model.names[r.variable] for r in group.system.regressions]
            mixture = f"a mixture of {n:.3g} Gaussians, over their unobserved discrete parents"
            raise MixtureTooLarge(
                f"{rows.where(int(n_cases.argmax()))}The exact answer for {listing(names)} is "
                f"{mixture if n > 1 else 'a large Gaussian'}, which max_memory and max_work do not "
                "allow. Raise them, observe more, or ask query or marginals with "
                "method='importance-sampling'."
            )
