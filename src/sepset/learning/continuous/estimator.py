"""The M-step of a mixed network: counting for its discrete part, and regressions beside it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import InvalidArgument, listing, warn
from sepset.inference.continuous.family_moments import moments_in
from sepset.inference.continuous.model import discrete_part
from sepset.learning.continuous.regressions import coefficient_whitening, log_likelihood, regression
from sepset.learning.continuous.softmax_fit import Use, fitted_softmax
from sepset.learning.continuous.statistics import Columns, straightened
from sepset.learning.parameters.estimator import Estimate, Estimator
from sepset.learning.priors import NetworkPrior, Prior, check_no_softmax_above
from sepset.model.continuous.moments import Moments
from sepset.model.continuous.node import GaussianNode
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.tables.dataset import Dataset
from sepset.tables.schema import NumberColumn


class MixedEstimator(Estimator):
    """The M-step for a network with Gaussian or softmax nodes.

    Its `template` is the discrete part, in which a softmax node is a root with a table. Those nodes
    are fitted once, by themselves. `nodes` are the Gaussian ones, by sorted name.
    """

    def __init__(self, whole: Network, prior: Prior, fixed: Collection[str], data: Dataset) -> None:
        softmaxes = [n for n in whole.values() if n._is_softmax_of_numbers]
        held = set(fixed).difference(node.name for node in softmaxes)
        own = _without_softmaxes(prior, softmaxes, fixed)
        super().__init__(discrete_part(whole), own, held, data.context)
        self.whole, self._has_prior, self._fixed = whole, prior is not None, held
        self.nodes = [whole._gaussians[name] for name in data.schema.continuous]
        self._columns = data.schema.numbers
        self.given = self.given._replace(regressions=[n._local.parameters for n in self.nodes])
        self.softmaxes = [
            fitted_softmax(
                node,
                data.map(straightened),
                self._has_prior,
                node.name in fixed,
                self._use_of(node),
            )
            for node in softmaxes
        ]
        self._prior_moments = {
            node.name: _moments_of_prior(prior, node, data.context)
            for node in self.nodes
            if isinstance(prior, NetworkPrior) and node.name not in fixed
        }

    def _use_of(self, node: Node) -> Use | None:
        return None

    def families(self, data: Dataset) -> list[Columns]:
        """Return each Gaussian node's columns, with its own last."""
        discrete = data.schema.labels.position
        continuous = {n.name: i for i, n in enumerate(self.nodes)}
        return [
            (
                [discrete[parent] for parent in node._family.discrete],
                [continuous[name] for name in (*node._family.continuous, node.name)],
            )
            for node in self.nodes
        ]

    def regressions(self, moments: list[Moments]) -> list[Floats]:
        """Return the best parameters of each Gaussian node."""
        return [*map(partial(self._regression, self._columns_under(moments)), self.nodes, moments)]

    def _columns_under(self, moments: Sequence[Moments]) -> Mapping[str, NumberColumn]:
        return self._columns

    def _regression(
        self, known: Mapping[str, NumberColumn], node: GaussianNode, moments: Moments
    ) -> Floats:
        if node.name in self._fixed:
            return node._local.parameters
        if node.name in self._prior_moments:
            moments = moments + self._prior_moments[node.name]
        columns = [known[name] for name in (*node._family.continuous, node.name)]
        return node._local._fitted(moments, partial(regression, columns, self._has_prior))

    def counts_and_whitening(
        self, net: Network, shown: Sequence[Moments]
    ) -> dict[str, tuple[Floats | None, Floats | None]]:
        """Return these two fields of `Support` for each node whose family is not all discrete."""
        found: dict[str, tuple[Floats | None, Floats | None]] = {
            node.name: (None if whitening is None else counts, whitening)
            for node, _, counts, whitening in self.softmaxes
        }
        for name, moments in zip((node.name for node in self.nodes), shown, strict=True):
            if name not in self._fixed:
                node = net._gaussians[name]
                moments = (
                    moments + self._prior_moments[name] if name in self._prior_moments else moments
                )
                columns = [self._columns[each] for each in (*node._family.continuous, name)]
                counts = moments.count.reshape(node._family.discrete_shape).copy()
                found[name] = counts, coefficient_whitening(node._local, columns, moments)
        return found

    def log_likelihood_of_prior_rows(self, estimate: Estimate) -> float:
        """Return the log-likelihood of the imaginary rows that a `NetworkPrior` stands for."""
        pairs = zip(self.nodes, estimate.regressions, strict=True)
        return sum(
            log_likelihood(self._prior_moments[n.name], own)
            for n, own in pairs
            if n.name in self._prior_moments
        )

    def network(self, estimate: Estimate, metadata: Mapping[str, Any] | None = None) -> Network:
        discrete = super().network(estimate, metadata)
        new: dict[str, Any] = {**discrete, **{fit.node.name: fit.node for fit in self.softmaxes}}
        for node, parameters in zip(self.nodes, estimate.regressions, strict=True):
            own = (
                node._local
                if node.name in self._fixed
                else node._local._with_parameters(parameters)
            )
            new[node.name] = node.replace(table=own)
        return Network(map(new.__getitem__, self.whole), discrete.metadata)


def _without_softmaxes(prior: Prior, softmaxes: Sequence[Node], fixed: Collection[str]) -> Prior:
    """Make roots of a prior's childless softmax nodes, whose marginals have no exact answer."""
    if not (softmaxes and isinstance(prior, NetworkPrior)):
        return prior
    old = prior.network
    names = [n.name for n in softmaxes if n.name in old.names and not old.dag.children(n.name)]
    if learned := [node.name for node in softmaxes if node.name not in fixed]:
        warn(
            f"A prior's rows do not reach a Softmax, so the data alone settles {listing(learned)}. "
            "To keep one as it is, list it under `fixed`."
        )
    stand_ins = discrete_part(old)
    roots = (stand_ins[name] for name in names if name in stand_ins.names)
    return replace(prior, network=old.with_nodes(*roots))


def _moments_of_prior(prior: NetworkPrior, node: GaussianNode, context: Context) -> Moments:
    old, family = prior.network, node._family
    names = [*family.continuous, node.name]
    for name, states in {**family.parents, node.name: ()}.items():
        if name not in old.names or set(old[name]._states) != set(states):
            kind = f"with the states {', '.join(states)}" if states else "that is continuous"
            raise InvalidArgument(f"The prior's network needs a variable {name!r} {kind}.")
    check_no_softmax_above(old, [*family.parents, node.name])
    for parent, states in family.discrete.items():
        old = old.with_states(parent, states)
    rows = prior.rows_by_node.get(node.name, prior.rows)
    return moments_in(old, list(family.discrete), names, context).scaled(rows)
