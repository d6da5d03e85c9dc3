"""The questions about one case of a diagram: its best strategy, and what each option is worth."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.context import Context
from sepset.errors import InvalidArgument, warn
from sepset.graph.dag import Names
from sepset.inference.decisions.optimising import Solution, optimised, option_utilities
from sepset.inference.decisions.own_policies import allowing, held_to, own_policies
from sepset.inference.decisions.policy import utility_in_words
from sepset.inference.decisions.potentials import Potential, beats
from sepset.inference.decisions.problem import Policies, Problem
from sepset.inference.decisions.recall import Orders, checked_order, open_orders
from sepset.inference.decisions.strategy import Strategy
from sepset.labels import Labels
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.decisions.utility import FORBIDDEN
from sepset.model.evidence import Given, Likelihood
from sepset.tabular import aligned, frame_of, free_heading, html_table

if TYPE_CHECKING:
    import polars as pl


def solve(
    diagram: InfluenceDiagram,
    given: Given | None = None,
    *,
    policies: Mapping[str, Any] | None = None,
    order: Names | None = None,
    risk_tolerance: float | None = None,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Strategy:
    """The strategy with the highest expected utility.

    `given` holds findings, which every decision knows, and decisions that are already taken.
    `policies` holds some decisions to rules of your own: an option, a mapping or a function from
    the parents' states to one, or a frame. `order` lists decisions whose order the arcs leave open.
    With `risk_tolerance`, the total x counts as −exp(−x / risk_tolerance): the smaller that is, the
    more averse to risk, and below 0 it seeks risk.

    The result is a `Strategy`.

    >>> import sepset as ss
    >>> best = solve(ss.example("oil"))
    >>> best.expected_utility, best["Test"].choice()
    (22.5, 'yes')
    """
    context = Context(None, max_memory, max_work)
    problem = Problem.of(diagram, given, likelihood, risk_tolerance, context).checked()
    orders = open_orders(problem, checked_order(diagram, order))
    own = own_policies(problem, policies)
    own_orders = allowing(orders, own)
    found = orders.agreed(optimised, lambda each: each.value)
    if found.value == FORBIDDEN:
        warn("Every strategy may reach a forbidden combination, so the expected utility is -inf.")
    best = Strategy(orders.first, found._replace(policies=_taken(problem) | found.policies))
    if not own:
        return best
    held = own_orders.agreed(lambda each: optimised(held_to(each, own)), lambda each: each.value)
    is_optimal = found.is_optimal and not beats(found.value, held.value)
    solution = Solution(held.value, _taken(problem) | held.policies | own, is_optimal)
    return Strategy(own_orders.first, solution, best)


def _taken(problem: Problem) -> Policies:
    """Return the decisions under `given`, as policies that go by nothing."""
    hard = problem.evidence.hard
    return {name: Potential((), np.array([hard[name]])) for name in problem.order if name in hard}


class ExpectedUtilities(dict[str, float]):
    """A dict from each option of a `decision` to its expected utility.

    >>> import sepset as ss
    >>> ss.expected_utilities(ss.example("oil"), "Test").best
    'yes'
    """

    _measure = "expected utility"

    def __init__(self, values: Any = (), decision: str = "option") -> None:
        super().__init__(values)
        self.decision = decision

    @property
    def best(self) -> str:
        """The first of the best options."""
        return self._tied()[0]

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame of the options, under the decision's name, and `expected_utility`."""
        heading = free_heading("expected_utility", [self.decision])
        return frame_of({self.decision: str, heading: float}, self.items())

    def _tied(self) -> list[str]:
        most = max(self.values())
        return [option for option, value in self.items() if not beats(most, value)]

    def _cells(self) -> list[list[str]]:
        tied = self._tied()
        lines = (
            [option, utility_in_words(value), "best" if option in tied else ""]
            for option, value in self.items()
        )
        return [[self.decision, self._measure, ""], *lines]

    def __missing__(self, option: object) -> float:
        return self[list(self)[Labels(self).index(option, f"option of {self.decision!r}")]]

    def __repr__(self) -> str:
        return aligned(self._cells())

    def _repr_html_(self) -> str:
        return html_table(self._cells())


def expected_utilities(
    diagram: InfluenceDiagram,
    decision: str,
    given: Given | None = None,
    *,
    order: Names | None = None,
    risk_tolerance: float | None = None,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> ExpectedUtilities:
    """Each option's expected utility, when every other open decision is taken at its best.

    The decision itself goes by `given` alone, and not by parents that are missing there. The
    options are those of `solve`.

    >>> import sepset as ss
    >>> expected_utilities(ss.example("oil"), "Drill", {"Test": "yes", "Seismic": "closed"})
    Drill  expected utility
    yes    77.5              best
    no     -10
    """
    context = Context(None, max_memory, max_work)
    problem = Problem.of(diagram, given, likelihood, risk_tolerance, context)
    name, orders = facing(problem, decision, order)
    values = orders.agreed(lambda each: option_utilities(each, name), lambda each: each)
    found = ExpectedUtilities(zip(diagram[name].states, values.tolist(), strict=True), name)
    found._measure = problem.measure
    return found


def facing(problem: Problem, decision: object, order: Names | None) -> tuple[str, Orders]:
    """Return the name of an open decision, and the orders in which it comes as soon as it can."""
    if (name := problem.diagram._decision(decision).name) not in problem.knowledge:
        raise InvalidArgument(
            f"{name!r} is under `given`, so it is taken already. Leave it out there."
        )
    return name, open_orders(problem.checked(), checked_order(problem.diagram, order), name)
