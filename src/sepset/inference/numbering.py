"""The door to the engine: names become integers here."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from sepset.engine.factors import Factors
from sepset.engine.single import Question
from sepset.errors import InvalidArgument, TooLarge, in_bytes
from sepset.graph.dag import Names
from sepset.inference.noisy_forms import Factor, chain, is_wide, upper_bound
from sepset.model.evidence import Evidence
from sepset.model.network import Network
from sepset.resources import Resources


class Numbering:
    """Variables are numbered in topological order, so equal networks give equal bits.

    A noisy node whose dense table would have more than `max_dense` entries is written in another
    form: a chain of helper variables or, with `bounded`, an upper bound. See `noisy_forms`.
    """

    def __init__(self, net: Network, max_dense: int = 0, bounded: bool = False) -> None:
        self.names: list[str] = []
        self.number: dict[str, int] = {}
        self.wide: dict[str, list[int]] = {}  # such a node's tables: the leak's, then each parent's
        own: list[Factor] = []
        further: list[Factor] = []
        for name in net.dag.topological_order:
            node, first = net[name], len(own)
            parents = self.numbers(node.parents)
            if not is_wide(node, max_dense):
                own.append(((*parents, first), node.table))
            elif bounded:
                leak, *causes = upper_bound(node, parents, first)
                self.wide[name] = [
                    first,
                    *range(len(net) + len(further), len(net) + len(further) + len(causes)),
                ]
                own.append(leak)
                further += causes
            else:
                own += chain(node, parents, first)
                self.wide[name] = [
                    first,
                    *(first + 1 + 2 * np.argsort(np.argsort(parents))).tolist(),
                ]
            self.names += [f"{name} (part {part + 1})" for part in range(len(own) - first - 1)] + [
                name
            ]
            self.number[name] = len(own) - 1
        every = own + further
        self.factors = Factors(
            [scope for scope, _ in every], [table for _, table in every], len(own)
        )

    def numbers(self, names: Iterable[str]) -> list[int]:
        return [self.number[name] for name in names]

    def tables_of(self, name: str) -> list[int]:
        """The factors that hold a node's parameters."""
        return self.wide.get(name) or [self.number[name]]

    def factors_under(self, evidence: Evidence) -> Factors:
        """The network's factors, and one for each soft finding."""
        soft = [((self.number[name],), weights) for name, weights in evidence.soft.items()]
        return self.factors.with_weights(soft)

    def question(self, evidence: Evidence, variables: Sequence[str] = ()) -> Question:
        """Ask for the probability of the evidence, and the marginals of `variables`."""
        observed = {self.number[name]: state for name, state in evidence.hard.items()}
        return Question(self.factors_under(evidence), observed, self.numbers(variables))

    def joint_question(
        self, evidence: Evidence, targets: Sequence[str], resources: Resources
    ) -> Question:
        """Ask for one posterior over all of `targets`."""
        base, scope = self.question(evidence), tuple(self.numbers(targets))
        if len(scope) == 1:
            return Question(base.factors, base.observed, variables=scope, needs_total=False)
        shape = [self.factors.sizes[v] for v in scope]
        size = 8 * np.prod(shape, dtype=float)
        if len(shape) > 64 or not resources.allows(4 * size):
            raise TooLarge(
                f"The joint distribution of these {len(scope)} variables alone takes "
                f"{in_bytes(size)}. Ask about fewer at once, or use marginals() for each by itself."
            )
        # The posterior over a factor of ones is the joint over its variables.
        factors = base.factors.with_weights([(scope, np.broadcast_to(1.0, shape))])
        return Question(factors, base.observed, joints=[len(factors.scopes) - 1], needs_total=False)


def check_network(net: object) -> None:
    if not isinstance(net, Network):
        raise InvalidArgument(
            f"Expected a Network, not {type(net).__name__}. Get one from read(), example(), "
            "learn() or from_joint()."
        )


def numbering_of(net: Network, max_dense: int = 0, bounded: bool = False) -> Numbering:
    check_network(net)
    plain = net._once(Numbering)
    return (
        net._once(Numbering, max_dense, bounded) if plain.wide and (max_dense or bounded) else plain
    )


def target_names(net: Network, targets: Names | None) -> list[str]:
    """The variables that `targets` means: every one by default."""
    if targets is None:
        return list(net.names)
    if isinstance(targets, Mapping) and not isinstance(targets, Network):
        raise InvalidArgument("targets must be names, not a mapping. Findings go in `given`.")
    if isinstance(targets, set | frozenset):
        targets = sorted(targets, key=str)  # a set's own order changes from run to run
    several = isinstance(targets, Iterable) and not isinstance(targets, str)
    names = [net[name].name for name in (targets if several else [str(targets)])]
    if len(set(names)) < len(names):
        raise InvalidArgument(f"targets names {max(names, key=names.count)!r} twice.")
    return names
