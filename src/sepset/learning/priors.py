"""Dirichlet priors: imaginary rows that are counted along with the real ones."""

from dataclasses import dataclass

from sepset.checks import positive
from sepset.errors import InvalidArgument
from sepset.inference.numbering import numbering_of
from sepset.model.network import Network


@dataclass(frozen=True)
class BDeu:
    """`rows` imaginary rows, spread evenly over each table. It serves as a prior, and as a score.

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
    """The same imaginary `count` in every cell of every table. 1 is Laplace's rule.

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
    """`rows` imaginary rows, distributed as `network` says. Its graph may be another.

    >>> import polars as pl, sepset as ss
    >>> old = ss.Network([ss.Node("coin", ["heads", "tails"], table=[0.5, 0.5])])
    >>> ss.fit(old, pl.DataFrame({"coin": ["heads"]}), prior=NetworkPrior(old, 9))["coin"].table
    array([0.55, 0.45])
    """

    network: Network
    rows: float

    def __post_init__(self) -> None:
        numbering_of(self.network)
        object.__setattr__(self, "rows", positive("A prior's number of rows", self.rows))


Prior = BDeu | Pseudocount | NetworkPrior | None

DEFAULT_PRIOR = BDeu(1)


def checked_prior(prior: object) -> Prior:
    if not isinstance(prior, BDeu | Pseudocount | NetworkPrior | None):
        raise InvalidArgument(
            "prior must be BDeu(rows), Pseudocount(count), NetworkPrior(network, rows), or None "
            f"for maximum likelihood, not {prior!r}."
        )
    return prior


def in_words(prior: Prior) -> str:
    if isinstance(prior, NetworkPrior):
        return f"a network worth {prior.rows:g} rows"
    if isinstance(prior, Pseudocount):
        return f"Pseudocount({prior.count:g})"
    return f"BDeu({prior.rows:g})" if prior else "none"
