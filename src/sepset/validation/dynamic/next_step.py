"""Predictions by filtering, in time that is linear in the steps.

Each step gets unobserved *twins* of the next step's nodes. They are leaves, so they change nothing,
and their filtered posteriors are the prediction. A number is a mixture: it gets a twin for each
combination of the states that choose its Gaussian, and one more twin weighs these.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log, pi, prod

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.inference.dynamic.routes import Routes
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.normal import Normal
from sepset.model.dynamic.lags import Lagged, lagged
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.model.node import Node
from sepset.model.node_base import NodeBase
from sepset.tables.schema import Schema, Variable
from sepset.tables.sequences.steps import Steps
from sepset.validation.guesses import Guesses, about_states, covers

_MOST_COMPONENTS = 1024
_NEXT, _CHOICE = "\0next ", "\0choice"  # in no user's names


def needed_for(dbn: DynamicNetwork, name: str, step: int) -> list[Node]:
    """Return the nodes of a variable and of its ancestors within a step, but for static ones."""
    own = dbn._dag_at(step).ancestors(name) | {name}
    return [dbn.node(each, step) for each in dbn if each in own and each not in dbn.static]


@dataclass(frozen=True)
class NextStep:
    """One variable's predictions, at steps that have every lag."""

    dbn: DynamicNetwork
    steps: Steps
    name: str

    @property
    def is_exact(self) -> bool:
        """A number's twins must be Gaussian, whatever is unknown of the earlier steps."""
        dbn, gaps = self.dbn, self.steps.with_gaps
        if self.name not in dbn.continuous:
            return True
        if prod(self._choosers.values()) > _MOST_COMPONENTS:
            return False
        parents = (lagged(p) for node in self._needed for p in node.parents)
        open_numbers = gaps.intersection(dbn.continuous)
        if not any(v in open_numbers and (lag or v in dbn.static) for v, lag in parents):
            return not any(node._is_softmax_of_numbers for node in self._needed)
        return not any(
            node._family.continuous
            if node._states
            else gaps.intersection(lagged(p).variable for p in node._family.discrete)
            for node in dbn.nodes
        )

    def guesses(self, which: Ints, context: Context) -> Guesses:
        truth, node = self.steps.line(self.name)[which], self.dbn[self.name]
        twins = [self._twin(each) for each in self._needed if node._states or each._states]
        if node._states:
            found = self._filtered(twins, [_NEXT + self.name], context)[:, which - 1]
            return about_states(found, truth, node.bins)
        shape = tuple(self._choosers.values())
        n = prod(shape)
        choices = [dict(zip(self._choosers, c, strict=True)) for c in np.ndindex(shape)]
        parents = [*map(self._seen_before, self._choosers)]
        twins.append(Node(_CHOICE, range(n), parents, np.eye(n).reshape(*shape, n)))
        twins += [
            self._gaussian(each, choice, place)
            for place, choice in enumerate(choices)
            for each in self._needed
            if not each._states
        ]
        asked = [_CHOICE, *(f"{_NEXT}{place} {self.name}" for place in range(n))]
        found = self._filtered(twins, asked, context)[:, which - 1]
        gaussian = self.dbn._gaussians[self.name]
        return _about_mixtures(gaussian, found[:n], found[n::2], found[n + 1 :: 2], truth)

    @cached_property
    def _needed(self) -> list[Node]:
        return needed_for(self.dbn, self.name, self.dbn.lags)

    @cached_property
    def _choosers(self) -> dict[str, int]:
        """The discrete parents of the needed numbers, each with its number of states."""
        families = (node._family for node in self._needed if not node._states)
        return {p: len(states) for own in families for p, states in own.discrete.items()}

    def _seen_before(self, name: str, prefix: str = _NEXT) -> str:
        """Return what the step before calls a step's variable or parent."""
        variable, lag = lagged(name)
        if variable in self.dbn.static:
            return name
        return Lagged(variable, lag - 1).name if lag else prefix + name

    def _twin(self, node: Node) -> NodeBase:
        return node._renamed({v: self._seen_before(v) for v in (node.name, *node.parents)})

    def _gaussian(self, node: Node, choice: dict[str, int], place: int) -> GaussianNode:
        """Return a number's twin under some states. It has no transform."""
        family, prefix = node._family, f"{_NEXT}{place} "
        parameters = self.dbn._gaussians[node.name]._local.parameters
        mean, sd, *weights = parameters[tuple(choice[p] for p in family.discrete)].tolist()
        parents = [self._seen_before(p, prefix) for p in family.continuous]
        normal = Normal(mean, sd, dict(zip(parents, weights, strict=True)))
        return GaussianNode(prefix + node.name, parents, normal)

    def _filtered(self, twins: Sequence[NodeBase], asked: list[str], context: Context) -> Floats:
        """Return slots × steps."""
        stand_ins = [  # for the first steps, which nobody asks about
            Node(twin.name, twin._states, table=np.eye(len(twin._states))[0])
            if twin._states
            else GaussianNode(
                twin.name, table=Normal(0, 1), transform=getattr(twin, "transform", None)
            )
            for twin in twins
            if depth_of(twin)
        ]
        dbn, steps = self.dbn.with_nodes(*twins, *stand_ins), self.steps
        labels = [Variable(twin.name, twin._states) for twin in twins if twin._states]
        numbers = [twin.name for twin in twins if not twin._states]
        steps = replace(
            steps,
            schema=Schema([*steps.variables, *labels], [*steps.schema.continuous, *numbers]),
            codes=np.pad(steps.codes, ((0, len(labels)), (0, 0)), constant_values=NONE),
            numbers=np.pad(steps.numbers, ((0, len(numbers)), (0, 0)), constant_values=np.nan),
        )
        return Routes(dbn, steps, context).posteriors(dbn, asked, filtering=True).values


def _about_mixtures(
    node: GaussianNode, weights: Floats, means: Floats, sds: Floats, truth: Floats
) -> Guesses:
    """The arrays are components × rows, after the node's transform. An sd of 0 is a point mass."""
    from scipy.special import logsumexp, ndtr

    apart, is_point = node._transformed(truth) - means, sds == 0
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(weights / sds) - (apart / sds) ** 2 / 2 - log(2 * pi) / 2
        total = logsumexp(np.where(is_point, -np.inf, logs), axis=0)
        below = np.where(is_point, apart > 0, ndtr(apart / sds))
    if node.transform:
        total = total + node.transform._log_slope(truth)
        means = node.transform._moments(means, sds**2)[0]
    masses, below = (weights * (is_point & (apart == 0))).sum(axis=0), (weights * below).sum(axis=0)
    np.log(masses, out=total, where=masses > 0)
    mean = (weights * np.where(weights > 0, means, 0)).sum(axis=0)
    return Guesses(np.empty((0, len(truth))), -total, mean, covers(below, below + masses))
