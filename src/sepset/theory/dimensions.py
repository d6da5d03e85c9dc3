"""The VC dimensions and sizes of common classes of hypotheses."""

from collections.abc import Collection, Iterable, Mapping
from math import comb, inf, prod
from typing import Any, Literal

from sepset.checks import whole
from sepset.errors import InvalidArgument, counted
from sepset.model.network import Network, check_discrete

Kind = Literal["exact", "upper bound", "rule of thumb"]


class Dimension(int):
    """A VC dimension, with its `kind`: "exact", "upper bound" or "rule of thumb".

    `vc_bound` withholds its bound for a rule of thumb. From `finite_vc`, `shattered` holds the
    positions of a largest shattered set.

    >>> neural_network_vc(250)
    250 (rule of thumb)
    """

    kind: Kind
    shattered: tuple[int, ...] | None
    assumptions: tuple[str, ...] = ()  # which a bound from it takes over

    def __new__(
        cls, value: int, kind: Kind = "exact", shattered: tuple[int, ...] | None = None
    ) -> "Dimension":
        dimension = super().__new__(cls, value)
        dimension.kind, dimension.shattered = kind, shattered
        return dimension

    def __str__(self) -> str:
        return int.__repr__(self)

    def __repr__(self) -> str:
        return str(self) if self.kind == "exact" else f"{self!s} ({self.kind})"


def linear_vc(n_features: int) -> Dimension:
    """The VC dimension of linear classifiers with a constant term.

    >>> linear_vc(2)
    3
    """
    return Dimension(whole("n_features", n_features, 0) + 1)


def stump_vc(n_features: int) -> Dimension:
    """The VC dimension of decision stumps: thresholds on one of d real features.

    It is the largest n with C(n, ⌊n/2⌋) ≤ 2d.

    >>> stump_vc(1), stump_vc(2)
    (2, 3)
    """
    limit, n = 2 * whole("n_features", n_features, 1), 1
    while comb(n + 1, (n + 1) // 2) <= limit:
        n += 1
    return Dimension(n)


def nearest_neighbour_vc() -> float:
    """The VC dimension of 1-nearest-neighbour: infinite, as it fits any labels of distinct points.

    >>> nearest_neighbour_vc()
    inf
    """
    return inf


def neural_network_vc(n_weights: int) -> Dimension:
    """A rule of thumb for a neural network's VC dimension: its number of weights.

    The result is marked as such, and no bound can rest on it.

    >>> neural_network_vc(250).kind
    'rule of thumb'
    """
    return Dimension(whole("n_weights", n_weights, 1), "rule of thumb")


def tree_count(n_leaves: int, n_features: int) -> int:
    """An upper bound on the number of decision trees with k leaves over n binary features.

    It is Catalan(k − 1) · n^(k − 1) · 2^k, and is meant for `finite_bound`.

    >>> tree_count(3, n_features=10)
    1600
    """
    splits, n = whole("n_leaves", n_leaves, 1) - 1, whole("n_features", n_features, 1)
    return int(comb(2 * splits, splits) // (splits + 1) * n**splits * 2 ** (splits + 1))


def network_vc(net: Network, target: str) -> Dimension:
    """An upper bound on the VC dimension of this graph's classifiers of a two-state `target`.

    It holds for complete rows. The log-odds is a sum of one function for each family that holds
    the target, so it is linear in the indicators of those families. This is the dimension of their
    span.

    >>> import sepset as ss
    >>> network_vc(ss.example("flu"), "Sinus")
    6 (upper bound)
    """
    check_discrete(net)
    node = net[target]
    if len(node.states) != 2:
        raise InvalidArgument(
            f"A VC dimension is for two labels, and {node.name!r} has "
            f"{counted(len(node.states), 'state')}. Use held_out_bound instead."
        )
    heads = node.name, *net.dag.children(node.name)
    families = [frozenset({head, *net[head].parents} - {node.name}) for head in heads]
    found = Dimension(
        _span_dimension(families, {name: len(net[name].states) for name in net}), "upper bound"
    )
    found.assumptions = ("each row shows every other variable: there is no gap and none is hidden",)
    return found


def _span_dimension(sets: Iterable[frozenset[Any]], sizes: Mapping[Any, int]) -> int:
    """Return the dimension of the space of sums of one function of each set of variables.

    Each set adds the size of its table, less the dimension that it shares with the earlier ones.
    """
    kept, total = _maximal(set(sets)), 0
    for place, own in enumerate(kept):
        total += prod(sizes[v] for v in own) - _span_dimension(
            {own & other for other in kept[:place]}, sizes
        )
    return total


def _maximal(sets: Collection[frozenset[Any]]) -> list[frozenset[Any]]:
    """Return the sets that lie within no other."""
    return [each for each in sets if not any(each < other for other in sets)]
