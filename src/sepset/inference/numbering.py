"""The door to the engine: names become integers here."""

from collections.abc import Iterable, Sequence

import numpy as np

from sepset.engine.factors import Factors
from sepset.engine.single import Question
from sepset.errors import InvalidArgument, TooLarge, in_bytes
from sepset.model.evidence import Evidence
from sepset.model.network import Network
from sepset.resources import Resources

Names = str | Iterable[str]


class Numbering:
    """Variables are numbered in topological order, so equal networks give equal bits."""

    def __init__(self, net: Network) -> None:
        self.names = net.dag.topological_order
        self.number = {name: number for number, name in enumerate(self.names)}
        nodes = [net[name] for name in self.names]
        scopes = [tuple(self.numbers([*node.parents, node.name])) for node in nodes]
        self.factors = Factors(scopes, [node.table for node in nodes], len(nodes))

    def numbers(self, names: Iterable[str]) -> list[int]:
        return [self.number[name] for name in names]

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


def numbering_of(net: Network) -> Numbering:
    if not isinstance(net, Network):
        raise InvalidArgument(
            f"Expected a Network, not {type(net).__name__}. Get one from read() or example()."
        )
    return net._once(Numbering)


def target_names(net: Network, targets: Names | None) -> list[str]:
    """The variables that `targets` means: every one by default."""
    if targets is None:
        return list(net.names)
    if isinstance(targets, set | frozenset):
        targets = sorted(targets, key=str)  # a set's own order changes from run to run
    several = isinstance(targets, Iterable) and not isinstance(targets, str)
    names = [net[name].name for name in (targets if several else [str(targets)])]
    if len(set(names)) < len(names):
        raise InvalidArgument(f"targets names {max(names, key=names.count)!r} twice.")
    return names
