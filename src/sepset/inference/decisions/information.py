"""What it is worth to know a variable before a decision (Howard, 1966)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sepset.errors import InvalidArgument, listing, warn
from sepset.graph.dag import DAG, Names, each_of
from sepset.inference.decisions.optimising import optimised
from sepset.inference.decisions.potentials import beats
from sepset.inference.decisions.problem import Knowledge, Problem
from sepset.inference.decisions.solving import facing
from sepset.tabular import Rows, by_fields

_LAYOUT = by_fields(variable=str, gain=float, cost=float, net_gain=float)


@dataclass(frozen=True)
class UtilityGain:
    """An item of a diagram's `value_of_information`, in units of utility.

    `gain` is what knowing `variable` before the decision would add to the expected utility, and
    `cost` is the price of finding out.

    >>> import sepset as ss
    >>> ss.value_of_information(ss.example("oil"), "Drill", costs={"Oil": 30})[0]
    UtilityGain(variable='Oil', gain=32.5, cost=30.0)
    """

    variable: str
    gain: float
    cost: float

    @property
    def net_gain(self) -> float:
        """`gain` less `cost`, by which the candidates are ranked."""
        return self.gain - self.cost


def information_values(
    problem: Problem, decision: Names, costs: Mapping[str, float], order: Names | None
) -> Rows[UtilityGain]:
    """Return the value of information of each chance variable that could be known in time."""
    if len(names := list(each_of(decision))) != 1:
        raise InvalidArgument("For an influence diagram, value_of_information takes one decision.")
    name, orders = facing(problem, names[0], order)
    later = _with_information_arcs(problem, orders.first.knowledge).descendants(name)
    excluded = {*problem.diagram.decisions, *later, *problem.known}
    candidates = [variable for variable in problem.net if variable not in excluded]
    if numbers := [v for v in candidates if v in problem.net.continuous]:
        warn(f"Left out {listing(numbers)}, since a policy that goes by a number is no table.")
    if unused := [v for v in costs if v not in candidates]:
        warn(
            f"The cost of {listing(unused)} has no effect: it is given, or cannot be known in time."
        )
    candidates = [variable for variable in candidates if variable not in numbers]
    now, *informed = orders.agreed(lambda each: _values(each, name, candidates), lambda each: each)
    gains = (float(f"{value - now:.13g}") if beats(value, now) else 0.0 for value in informed)
    items = [
        UtilityGain(variable, gain, costs.get(variable, 0.0))
        for variable, gain in zip(candidates, gains, strict=True)
    ]
    items.sort(key=lambda item: (-float(f"{item.net_gain:.10g}"), item.cost, item.variable))
    return Rows(items, _LAYOUT)


def _values(problem: Problem, decision: str, candidates: list[str]) -> list[float]:
    """Return the best strategy's value as things are, and then with each candidate known."""
    now = optimised(problem).value
    known = problem.knowledge[decision]
    informed = (
        now if each in known else optimised(_told(problem, decision, each)).value
        for each in candidates
    )
    return [now, *informed]


def _told(problem: Problem, decision: str, variable: str) -> Problem:
    """Return it with a decision knowing a variable, as then do any that remember that decision."""
    remembers = problem.diagram.recall == "perfect"
    knowledge = {
        name: known | {variable} if name == decision or (remembers and decision in known) else known
        for name, known in problem.knowledge.items()
    }
    # Under limited recall, what the decision learns may put it after another.
    order = _with_information_arcs(problem, knowledge).topological_order
    return replace(
        problem, knowledge={name: knowledge[name] for name in order if name in knowledge}
    )


def _with_information_arcs(problem: Problem, knowledge: Knowledge) -> DAG:
    arcs = [(parent, name) for name, known in knowledge.items() for parent in known]
    return DAG([*problem.net.dag.arcs, *arcs], problem.net)
