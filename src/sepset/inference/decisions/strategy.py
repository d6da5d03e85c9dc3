"""A solved diagram: a policy for each decision, and what following them all is worth."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from html import escape
from math import inf

from sepset.checks import whole
from sepset.errors import counted, listing
from sepset.inference.decisions.optimising import Solution
from sepset.inference.decisions.policy import Policy, utility_in_words
from sepset.inference.decisions.problem import Problem
from sepset.inference.decisions.risk_profile import RiskProfile, risk_profile
from sepset.inference.decisions.trees import DecisionTree, decision_tree
from sepset.inference.distribution import ByVariable
from sepset.model.network import Network

_MOST_SHOWN_SITUATIONS = 2**12


class Strategy(Mapping[str, Policy]):
    """A mapping from each decision, in their `order`, to its `Policy`.

    `expected_utility` is what it earns; with a risk tolerance, the certainty equivalent. `optimal`
    says whether it is proven that no strategy earns more. `best` is the best strategy that was
    found, which is another only if some `policies` were given.

    >>> import sepset as ss
    >>> ss.solve(ss.example("oil"), policies={"Test": "no"})
    Expected utility 20, which is 2.5 less than the best, 22.5
    ...
    """

    def __init__(
        self, problem: Problem, solution: Solution, best: "Strategy | None" = None
    ) -> None:
        self._problem, self._tables, self._best = problem, solution.policies, best
        self.order, self.expected_utility = problem.order, solution.value
        self.optimal = solution.is_optimal
        self._policies = ByVariable({d: Policy(d, problem, self._tables) for d in self.order})

    @property
    def best(self) -> "Strategy":
        """The strategy in which every open decision is at its best."""
        return self if self._best is None else self._best

    @cached_property
    def network(self) -> Network:
        """The chance nodes, with each decision as a node that follows its policy.

        It holds no evidence: to ask it about the solved case, give it the same findings.
        """
        return self._problem.following(self._tables).net

    def risk_profile(self) -> RiskProfile:
        """Each total utility that can come about, with its probability."""
        return risk_profile(self._problem.following(self._tables))

    def tree(self, *, max_leaves: int = 500) -> DecisionTree:
        """The diagram as a rolled-back decision tree, in which this strategy's way is marked."""
        most = whole("max_leaves", max_leaves, 1)
        return decision_tree(self._problem, self._tables, most)

    def __getitem__(self, decision: str) -> Policy:
        return self._policies[self._problem.diagram._decision(decision).name]

    def __contains__(self, decision: object) -> bool:
        return decision in self._policies

    def __iter__(self) -> Iterator[str]:
        return iter(self._policies)

    def __len__(self) -> int:
        return len(self._policies)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return self is other

    def _headline(self) -> str:
        line = f"{self._problem.measure.capitalize()} {utility_in_words(self.expected_utility)}"
        if (best := self._best) is None:
            return (
                line if self.optimal else f"{line}: the best that was found, and not proven optimal"
            )
        if self.optimal:
            return f"{line}, which is as good as the best"
        rival = "the best" if best.optimal else "the best that was found"
        rival += f", {utility_in_words(best.expected_utility)}"
        if 0 < (loss := best.expected_utility - self.expected_utility) < inf:
            return f"{line}, which is {utility_in_words(loss)} less than {rival}"
        return f"{line}, against {rival}"

    def _shown(self) -> Iterator[Policy | str]:
        """Where one policy is huge, working out the others' values would take as long as it."""
        is_small = all(len(policy) <= _MOST_SHOWN_SITUATIONS for policy in self.values())
        for name, policy in self.items():
            if is_small:
                yield policy
            elif policy.parents:
                yield f"{name}: {counted(len(policy), 'situation')} of {listing(policy.parents)}"
            else:
                yield f"{name}: {policy.choice()}"

    def __repr__(self) -> str:
        return "\n\n".join([self._headline(), *map(str, self._shown())])

    def _repr_html_(self) -> str:
        parts = (self._headline(), *self._shown())
        return "".join(
            f"<p>{escape(p)}</p>" if isinstance(p, str) else p._repr_html_() for p in parts
        )
