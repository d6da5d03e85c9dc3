"""A mixed network in numbers: its discrete part, its regressions and its softmax nodes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.engine.gaussian.conditioning import Regression
from sepset.inference.variable_index import VariableIndex, index_of
from sepset.model.continuous.node import GaussianNode
from sepset.model.evidence import Evidence
from sepset.model.network import Network
from sepset.model.node import Node


@dataclass(frozen=True)
class MixedRows:
    """Rows of findings: `codes` for the engine's `variables`, and a number or NaN for the rest.

    `numbers` are transformed, and `log_slope` is what that adds to each row's log density.
    """

    variables: Sequence[int]
    codes: Codes
    numbers: Floats
    log_slope: Floats
    describe: Callable[[int], str] | None = None  # words a row's place, in a table
    places: Ints | None = None  # among the rows that `describe` counts
    messages: Sequence[tuple[tuple[int, ...], Floats]] = ()  # more likelihoods by row, in logs

    @property
    def n_rows(self) -> int:
        return len(self.log_slope)

    def codes_of(self, variable: int) -> Codes:
        if (line := self._lines.get(variable)) is None:
            return np.full(self.n_rows, NONE, np.int32)
        return np.asarray(self.codes[line])

    def take(self, rows: Ints | slice) -> "MixedRows":
        places = np.arange(self.n_rows) if self.places is None else self.places
        return replace(
            self,
            codes=np.ascontiguousarray(self.codes[:, rows]),
            numbers=np.ascontiguousarray(self.numbers[:, rows]),
            log_slope=self.log_slope[rows],
            places=places[rows],
            messages=[(scope, logs[..., rows]) for scope, logs in self.messages],
        )

    def where(self, row: int) -> str:
        """Return the opening of a message about a row, or nothing for a single case."""
        place = row if self.places is None else int(self.places[row])
        return f"In {self.describe(place)}: " if self.describe else ""

    @cached_property
    def _lines(self) -> dict[int, int]:
        return {variable: line for line, variable in enumerate(self.variables)}


class MixedModel:
    """The continuous variables are numbered by their sorted `names`, as a table's columns are.

    In the `discrete` part, each of the `softmaxes` with a continuous parent is a uniform root.
    `regressions` have their parents first. The `constants` are the roots with an sd of 0, as an
    intervention leaves them, each with its transformed value: a softmax takes them as observed.
    """

    def __init__(self, net: Network, index: VariableIndex | None = None) -> None:
        self.net, self.names = net, sorted(net.continuous)
        self.number = {name: v for v, name in enumerate(self.names)}
        self.nodes = [net._gaussians[name] for name in self.names]
        self.softmaxes = [node for node in net.values() if node._is_softmax_of_numbers]
        self.constants = {
            node.name: float(node._local.parameters[0])
            for node in self.nodes
            if not node.parents and not node._local.parameters[1]
        }
        self.discrete = net._cached(discrete_part)
        self.index = index or index_of(self.discrete)
        order = (name for name in net.dag.topological_order if name in self.number)
        self.regressions = [self._regression(net._gaussians[name]) for name in order]

    def _regression(self, node: GaussianNode) -> Regression:
        parents = tuple(self.numbers(node._family.continuous))
        switches = tuple(self.index.numbers(node._family.discrete))
        return Regression(self.number[node.name], parents, switches, node._local.parameters)

    def numbers(self, names: Iterable[str]) -> list[int]:
        return [self.number[name] for name in names]

    def rows(
        self,
        discrete: Sequence[str],
        codes: Codes,
        numbers: Floats,
        describe: Callable[[int], str] | None = None,
    ) -> MixedRows:
        """`codes` has a line for each of `discrete`, and `numbers` for each of `names`."""
        transformed, log_slope = numbers, np.zeros(numbers.shape[1])
        for v, node in enumerate(self.nodes):
            if node.transform:
                transformed = numbers.copy() if transformed is numbers else transformed
                transformed[v] = node.transform(numbers[v])
                log_slope += np.nan_to_num(node.transform._log_slope(numbers[v]))
        return MixedRows(self.index.numbers(discrete), codes, transformed, log_slope, describe)

    def one_case(self, evidence: Evidence) -> MixedRows:
        codes = np.array([*evidence.hard.values()], np.int32).reshape(-1, 1)
        numbers = np.array([evidence.numbers.get(name, np.nan) for name in self.names])
        return self.rows(list(evidence.hard), codes, numbers.reshape(-1, 1))


def mixed_model(net: Network) -> MixedModel:
    return net._cached(MixedModel)


def discrete_part(net: Network) -> Network:
    discrete = (node for node in net.values() if node._states)
    return Network((_as_root(n) if n._family.continuous else n for n in discrete), net.metadata)


def _as_root(node: Node) -> Node:
    return node.replace(parents=(), table=np.full(len(node.states), 1 / len(node.states)))
