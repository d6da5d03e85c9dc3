"""Dirichlet priors: imaginary rows that are counted along with the real ones."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from sepset.checks import positive
from sepset.compiling import Floats
from sepset.context import Context
from sepset.distributions.joints import joint_of
from sepset.errors import InvalidArgument, listing
from sepset.inference.variable_index import VariableIndex
from sepset.model.local.causal_independence import CausalEffects
from sepset.model.network import Network, check_network
from sepset.model.node import Node
from sepset.tables.options import by_name


@dataclass(frozen=True)
class BDeu:
    """The BDeu prior, which is also a score: `rows` imaginary rows, spread evenly over each table.

    >>> import polars as pl, sepset as ss
    >>> tosses = pl.DataFrame({"coin": ["heads", "heads", "heads", "tails"]})
    >>> ss.fit(ss.DAG(nodes="coin"), tosses, prior=BDeu(4))["coin"].table
    array([0.625, 0.375])
    """

    rows: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", positive("BDeu's number of rows", self.rows))


@dataclass(frozen=True)
class Pseudocount:
    """A prior with the same imaginary `count` in every cell of every table. 1 is Laplace's rule.

    >>> import polars as pl, sepset as ss
    >>> tosses = pl.DataFrame({"coin": ["heads", "heads", "tails"]})
    >>> ss.fit(ss.DAG(nodes="coin"), tosses, prior=Pseudocount(1))["coin"].table
    array([0.6, 0.4])
    """

    count: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "count", positive("A pseudocount", self.count))


@dataclass(frozen=True)
class NetworkPrior:
    """A prior of `rows` imaginary rows, distributed as `network` says. Its graph may be another.

    `rows_by_node` gives single nodes' tables another weight, where they are more or less trusted.

    >>> import polars as pl, sepset as ss
    >>> old = ss.Network([ss.Node("coin", ["heads", "tails"], table=[0.5, 0.5])])
    >>> ss.fit(old, pl.DataFrame({"coin": ["heads"]}), prior=NetworkPrior(old, 9))["coin"].table
    array([0.55, 0.45])
    """

    network: Network
    rows: float
    rows_by_node: Mapping[str, float] = field(default_factory=dict, hash=False, kw_only=True)

    def __post_init__(self) -> None:
        check_network(self.network)
        object.__setattr__(self, "rows", positive("A prior's number of rows", self.rows))
        own = by_name(self.rows_by_node, self.network.names, "rows_by_node")
        own = {name: positive(f"The prior's rows for {name!r}", own[name]) for name in own}
        object.__setattr__(self, "rows_by_node", own)


Prior = BDeu | Pseudocount | NetworkPrior | None

DEFAULT_PRIOR = BDeu(1)


def checked_prior(prior: object) -> Prior:
    if not isinstance(prior, BDeu | Pseudocount | NetworkPrior | None):
        raise InvalidArgument(
            "prior must be BDeu(rows), Pseudocount(count), NetworkPrior(network, rows), or None "
            f"for maximum likelihood, not {prior!r}."
        )
    return prior


def check_dynamic_prior(prior: Prior) -> None:
    if isinstance(prior, NetworkPrior):
        raise InvalidArgument("A dynamic network takes BDeu, Pseudocount or None as its prior.")


def in_words(prior: Prior) -> str:
    if isinstance(prior, NetworkPrior):
        own = "".join(f", {rows:g} for {name}" for name, rows in prior.rows_by_node.items())
        return f"a network worth {prior.rows:g} rows{own}"
    if isinstance(prior, Pseudocount):
        return f"Pseudocount({prior.count:g})"
    return f"BDeu({prior.rows:g})" if prior else "none"


def count_by_entry(prior: BDeu | Pseudocount, n_entries: int) -> float:
    """Return what a uniform prior adds to each entry of a table of this size."""
    return prior.rows / n_entries if isinstance(prior, BDeu) else prior.count


def pseudocounts(
    prior: Prior, node: Node, index: VariableIndex, context: Context
) -> dict[int, Floats | float]:
    """Return what a prior adds to the counts of each factor that holds a node's parameters."""
    own = index.tables_of(node.name)
    if isinstance(prior, NetworkPrior):
        return dict(zip(own, _from_network(prior, node, context), strict=True))
    if prior is None:
        return {}
    return {factor: count_by_entry(prior, index.factors.tables[factor].size) for factor in own}


def check_no_softmax_above(old: Network, family: Collection[str]) -> None:
    """Refuse a family whose joint distribution in a prior's network has no exact answer."""
    for name in sorted({*family, *old.dag.ancestors(list(family))}):
        if old[name]._is_softmax_of_numbers:
            raise InvalidArgument(
                f"A prior's rows have no exact distribution at or below {name!r}, which is a "
                "Softmax of numbers. Use a BDeu prior, and list the tables to keep under `fixed`."
            )


def _from_network(prior: NetworkPrior, node: Node, context: Context) -> list[Floats]:
    old, family = prior.network, {**node._family.parents, node.name: node.states}
    for name, states in family.items():
        if name not in old.names or set(old[name]._states) != set(states):
            raise InvalidArgument(
                f"The prior's network needs a variable {name!r} with the states {listing(states)}."
            )

    check_no_softmax_above(old, family)
    rows = prior.rows_by_node.get(node.name, prior.rows)

    def rows_of(*names: str) -> Floats:
        places = [[old[name].states.index(state) for state in family[name]] for name in names]
        return rows * joint_of(old, names, context)[np.ix_(*places)]

    if not node._effects:
        return [rows_of(*family)]
    noisy = _effects_in_order(old[node.name], node)
    by_parent = zip(node.parents, noisy.by_parent, strict=True)
    return [rows * noisy.leak, *(rows_of(name)[:, None] * each for name, each in by_parent)]


def _effects_in_order(earlier: Node, node: Node) -> CausalEffects:
    """Return the effects of a prior's noisy node, in the order of `node`'s parents and states."""
    theirs = earlier._local._causal_effects(node._family._replace(states=earlier.states))
    if not (theirs and node._effects):
        raise InvalidArgument(
            f"{node.name!r} is noisy, so it must be so in the prior's network too."
        )
    places, severity = [earlier.states.index(s) for s in node.states], node._effects.severity
    if [places[state] for state in severity] != theirs.severity:
        raise InvalidArgument(
            f"The states of the noisy {node.name!r} run from absent to most severe as "
            f"{listing(node.states[state] for state in severity)}, so they must in the prior's "
            "network too."
        )
    return CausalEffects(theirs.leak[places], [t[:, places] for t in theirs.by_parent], severity)


def table_when_unseen(prior: Prior, node: Node) -> Floats | None:
    """Return the prior network's table for a node, in its order, if it has the same parents there.

    It stands in for the rows that neither the data nor the prior gives any weight.
    """
    if not isinstance(prior, NetworkPrior) or node._effects:
        return None
    old = prior.network[node.name]
    if set(old.parents) != set(node.parents) or old._family.continuous:
        return None
    table = old.table.transpose([*map(old.parents.index, node.parents), len(old.parents)])
    for axis, (name, states) in enumerate(
        [*node._family.parents.items(), (node.name, node.states)]
    ):
        table = table.take([prior.network[name].states.index(state) for state in states], axis)
    return table
