"""What continuous findings say about discrete variables: a likelihood for each row."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.engine.factors import Scope
from sepset.engine.gaussian.conditioning import Posterior
from sepset.errors import InvalidArgument
from sepset.inference.continuous.groups import Group
from sepset.inference.continuous.model import MixedModel, MixedRows
from sepset.model.continuous.moments import combinations
from sepset.model.continuous.softmax import Softmax
from sepset.model.node import Node

_BEYOND_ANY_PRIOR = 1e4  # nats


@dataclass(frozen=True)
class GroupCases:
    """A group's cases in some rows, by rising `row`, each conditioned on that row's numbers."""

    group: Group
    n_rows: int
    row: Ints
    states: Codes
    posterior: Posterior

    @classmethod
    def of(
        cls, group: Group, rows: MixedRows, pairs: Sequence[tuple[int, int]], n_threads: int
    ) -> "GroupCases":
        """With `pairs` of slots, the cases get those covariances, and their means."""
        row, states = group.cases(rows)
        posterior = group.system.conditioned(
            rows.numbers, row, states, n_threads, means=bool(pairs), pairs=pairs
        )
        return cls(group, rows.n_rows, row, states, posterior)

    @cached_property
    def scope_states(self) -> Codes:
        return self.states[[self.group.system.switches.index(v) for v in self.group.scope]]

    @cached_property
    def entry(self) -> Ints:
        """Each case's place in a table over the scope."""
        return combinations(self.scope_states, self.group.sizes)

    @cached_property
    def starts(self) -> Ints:
        """Each row's first case."""
        return np.searchsorted(self.row, np.arange(self.n_rows))

    def summed(self, by_case: Floats) -> Floats:
        """Return the sums over each row's cases, which run along the last axis."""
        return np.add.reduceat(by_case, self.starts, axis=-1)

    @cached_property
    def lacking_atoms(self) -> Floats | None:
        """By case: how many fewer point masses it fits than its row's best, if any case does."""
        log_density, atoms = self.posterior.log_density, self.posterior.atoms
        if not (self.group.scope and atoms.any()):
            return None
        atoms = np.where(log_density > -np.inf, atoms, 0)
        lacking = np.maximum.reduceat(atoms, self.starts)[self.row] - atoms
        return lacking if lacking[log_density > -np.inf].any() else None

    @property
    def spread(self) -> Floats:
        """By row: how far apart its cases' finite log densities lie."""
        logs = self.posterior.log_density
        least = np.minimum.reduceat(np.where(logs > -np.inf, logs, np.inf), self.starts)
        return np.asarray(np.maximum(np.maximum.reduceat(logs, self.starts) - least, 0))

    def table(self, by_case: Floats) -> Floats:
        """Return scope × rows, with -inf for what a row's discrete findings rule out."""
        table = np.full((self.group.n_combinations, self.n_rows), -np.inf)
        table[self.entry, self.row] = by_case
        return table.reshape(*self.group.sizes, self.n_rows)


class Likelihoods:
    """Some rows' likelihoods: `logs` over `scopes`, first for the `tabled` groups, and a constant.

    A point mass that fits is infinitely likelier than any density. So a case that lacks one is
    given a `penalty` that nothing else can make up for. It counts only where the discrete part
    rules the others out, and is then to be added back.
    """

    def __init__(self, model: MixedModel, rows: MixedRows, cases: Sequence[GroupCases]) -> None:
        self._mixed = [each for each in cases if each.group.scope]
        self.tabled = [each for each in self._mixed if not each.group.is_listed]
        self.listed = next((each for each in cases if each.group.is_listed), None)
        plain = (each.posterior.log_density for each in cases if not each.group.scope)
        self.constant = sum(plain, rows.log_slope.copy())
        softmaxes = [_softmax_logs(model, node, rows) for node in model.softmaxes]
        self.penalty: Floats | None = None
        if any(each.lacking_atoms is not None for each in self._mixed):
            spreads = [*map(_spread, softmaxes), *(each.spread for each in self._mixed)]
            self.penalty = sum(spreads, np.full(rows.n_rows, _BEYOND_ANY_PRIOR))
        self.scopes: list[Scope] = [each.group.scope for each in self.tabled] + [
            tuple(model.index.numbers([*node._family.discrete, node.name]))
            for node in model.softmaxes
        ]
        self.logs = [each.table(self.by_case(each)) for each in self.tabled] + softmaxes
        self.scopes += [scope for scope, _ in rows.messages]
        self.logs += [logs for _, logs in rows.messages]

    def by_case(self, cases: GroupCases) -> Floats:
        if self.penalty is None or cases.lacking_atoms is None:
            return cases.posterior.log_density
        return cases.posterior.log_density - self.penalty[cases.row] * cases.lacking_atoms

    def refund(self, weights: Sequence[Floats]) -> Floats | float:
        """Return the penalty that each row has paid, from the weights of the mixed groups."""
        if self.penalty is None:
            return 0.0
        pairs = zip(self._mixed, weights, strict=True)
        lacking = sum(
            c.summed(w * c.lacking_atoms) for c, w in pairs if c.lacking_atoms is not None
        )
        return np.asarray(self.penalty * np.nan_to_num(lacking).round())


def _spread(logs: Floats) -> Floats:
    flat = logs.reshape(-1, logs.shape[-1])
    least = flat.min(axis=0, where=flat > -np.inf, initial=np.inf)
    return np.asarray(np.maximum(flat.max(axis=0) - least, 0))


def softmax_parents(model: MixedModel, node: Node, rows: MixedRows) -> Floats:
    """Return a node's continuous parents × rows, with NaN where one is not known."""
    parents = rows.numbers[model.numbers(node._family.continuous)]
    for line, name in enumerate(node._family.continuous):
        if name in model.constants:
            parents[line] = model.constants[name]
    return parents


def _softmax_logs(model: MixedModel, node: Node, rows: MixedRows) -> Floats:
    """These make up for the uniform table. A row with a gap among the parents keeps that table."""
    assert isinstance(node._local, Softmax)
    parents = softmax_parents(model, node, rows)
    logs = node._local._log_probabilities(node._family, np.nan_to_num(parents))
    return np.where(np.isnan(parents).any(axis=0), 0.0, logs + log(len(node.states)))


def check_exact(model: MixedModel, rows: MixedRows, asked: Collection[str]) -> None:
    """Refuse a row in which a softmax node matters, but has an unobserved continuous parent."""
    for node, parent, is_gap in _open_softmaxes(model, rows, asked):
        raise no_exact_answer(node.name, parent, rows.where(int(is_gap.argmax())))


def inexact_rows(model: MixedModel, rows: MixedRows, asked: Collection[str]) -> np.ndarray:
    found = np.zeros(rows.n_rows, bool)
    for _, _, is_gap in _open_softmaxes(model, rows, asked):
        found |= is_gap
    return found


def no_exact_answer(softmax: str, parent: str, where: str = "") -> InvalidArgument:
    return InvalidArgument(
        f"{where}There is no exact answer, since {softmax!r} is a Softmax and its parent "
        f"{parent!r} is not observed. Observe that, or ask query or marginals with "
        "method='importance-sampling'. For any other question, bin the numbers: "
        "fit(net.dag, sample(net, 100_000))."
    )


def _open_softmaxes(
    model: MixedModel, rows: MixedRows, asked: Collection[str]
) -> Iterator[tuple[Node, str, np.ndarray]]:
    """Yield each softmax and parent, with the rows that lack the parent and need the softmax."""
    for node in model.softmaxes:
        below = {node.name, *model.net.dag.descendants(node.name)}
        matters = not below.isdisjoint(asked) or np.any(
            [_is_observed(model, rows, name) for name in below], axis=0
        )
        for parent in node._family.continuous:
            if parent in model.constants:
                continue
            if (is_gap := matters & ~_is_observed(model, rows, parent)).any():
                yield node, parent, is_gap


def _is_observed(model: MixedModel, rows: MixedRows, name: str) -> np.ndarray:
    if name in model.number:
        return np.asarray(~np.isnan(rows.numbers[model.number[name]]))
    return np.asarray(rows.codes_of(model.index.number[name]) != NONE)
