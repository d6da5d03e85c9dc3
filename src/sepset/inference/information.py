"""What to observe next: each variable's mutual information with the targets.

I(T; X) is the entropy of X less its mean entropy given each joint state of the targets. So one row
for each such state, with every marginal, ranks all the candidates at once.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np

from sepset.checks import also_named, warn_of_no_effect
from sepset.compiling import Floats
from sepset.context import Context
from sepset.engine.arrays.layout import small_layout
from sepset.engine.evidence import CodedEvidence
from sepset.engine.outputs import Marginals
from sepset.engine.program import prepare
from sepset.engine.question import Question
from sepset.engine.regimes import ONE_PATTERN
from sepset.errors import InvalidArgument, listing, warn
from sepset.graph.dag import Names
from sepset.inference.questions import posteriors_or_raise
from sepset.inference.variable_index import index_of, target_names
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.evidence import Evidence, Given, Likelihood, by_node
from sepset.model.network import Network, check_network
from sepset.tabular import Rows, by_fields

_FEW_ROWS = 16  # up to this many small questions are answered one by one, by NumPy
_CELLS_PER_BATCH = 2**20
_NOISE = 1e-13  # in bits
_LAYOUT = by_fields(variable=str, bits=float, cost=float, bits_per_cost=float)


@dataclass(frozen=True)
class Information:
    """An item of a network's `value_of_information`, in bits.

    `bits` is the mutual information of `variable` with the targets, and `cost` the price of
    observing it.

    >>> Information("xray", bits=0.3, cost=2.0).bits_per_cost
    0.15
    """

    variable: str
    bits: float
    cost: float

    @property
    def bits_per_cost(self) -> float:
        """The figure by which candidates are ranked."""
        return self.bits / self.cost if self.cost else inf if self.bits else 0.0


@also_named(diagram="net", decision="targets")
def value_of_information(
    net: Network | InfluenceDiagram,
    targets: Names,
    given: Given | None = None,
    costs: Mapping[str, float] | None = None,
    *,
    likelihood: Likelihood | None = None,
    order: Names | None = None,
    risk_tolerance: float | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Rows[Any]:
    """Every other unobserved variable, by its mutual information with the targets, best first.

    With `costs` they are ranked by bits per cost; a variable that is not listed costs 1. Ties go to
    the more informative, then to the cheaper, then by name.

    For an influence diagram the target is a decision, and each item is an `UtilityGain`: what
    knowing the variable beforehand would `gain` in utility, ranked by that less its cost. One that
    is not listed costs nothing there. `order` and `risk_tolerance` are those of `solve`.

    >>> import sepset as ss
    >>> items = value_of_information(ss.example("burglary"), "Burglary")
    >>> [(item.variable, round(item.bits, 4)) for item in items]
    [('Alarm', 0.0081), ('MaryCalls', 0.0033), ('JohnCalls', 0.003), ('Earthquake', 0.0)]
    """
    context = Context(threads, max_memory, max_work)
    if isinstance(net, InfluenceDiagram):
        from sepset.inference.decisions.information import information_values
        from sepset.inference.decisions.problem import Problem

        net._check_target(targets)
        problem = Problem.of(net, given, likelihood, risk_tolerance, context)
        return information_values(problem, targets, _checked_costs(net, costs), order)
    check_network(net)
    warn_of_no_effect(
        value_of_information, "without decisions", order=order, risk_tolerance=risk_tolerance
    )
    if targets is None or not (names := target_names(net, targets)):
        raise InvalidArgument("value_of_information needs at least one target.")
    evidence = Evidence.checked(net, given, likelihood)
    prices = _checked_costs(net, costs)
    known = {*names, *evidence.hard, *evidence.numbers}
    candidates = [name for name in net if name not in known]
    if net.continuous:
        from sepset.inference.continuous.information import inexact_among, mixed_bits

        inexact = inexact_among(net, evidence, candidates)
        candidates = [name for name in candidates if name not in inexact]
        found = mixed_bits(net, evidence, names, candidates, context)
        if inexact:
            warn(
                f"Left out {listing(inexact)}, for want of an exact answer: a Softmax has one only "
                "once its continuous parents are observed."
            )
    else:
        found = _bits(net, evidence, names, candidates, context)
    items = [
        Information(name, bits if bits > _NOISE else 0.0, prices.get(name, 1.0))
        for name, bits in zip(candidates, found, strict=True)
    ]
    items.sort(key=lambda i: (-_rounded(i.bits_per_cost), -_rounded(i.bits), i.cost, i.variable))
    return Rows(items, _LAYOUT)


def _bits(
    net: Network,
    evidence: Evidence,
    targets: Sequence[str],
    candidates: Sequence[str],
    context: Context,
) -> list[float]:
    index = index_of(net)
    about_targets = index.joint_question(evidence, targets, context)
    [joint] = posteriors_or_raise(net, evidence, about_targets, context)
    if not candidates:
        return []
    question = index.question(evidence, candidates)
    overall, conditional = np.zeros((2, sum(len(net[name].states) for name in candidates)))
    for weights, rows in _given_each(question, index.numbers(targets), joint, context):
        overall += (rows * weights).sum(axis=1)
        conditional += (_entropy_terms(rows) * weights).sum(axis=1)
    starts = np.cumsum([0, *(len(net[name].states) for name in candidates[:-1])])
    return list(np.add.reduceat(_entropy_terms(overall) - conditional, starts).tolist())


def _entropy_terms(probabilities: Floats) -> Floats:
    return -probabilities * np.log2(np.where(probabilities > 0, probabilities, 1.0))


def _rounded(number: float) -> float:
    return float(f"{number:.10g}")


def _checked_costs(
    net: Network | InfluenceDiagram, costs: Mapping[str, float] | None
) -> dict[str, float]:
    found = {node.name: cost for node, cost in by_node(net, costs, "costs")}
    for name, cost in found.items():
        if not (isinstance(cost, Real) and isfinite(cost) and float(cost) >= 0):
            raise InvalidArgument(f"The cost of {name!r} must be a number from 0 up, not {cost!r}.")
    return {name: float(cost) for name, cost in found.items()}


def _given_each(
    question: Question, targets: Sequence[int], joint: Floats, context: Context
) -> Iterator[tuple[Floats, Floats]]:
    """Yield the probabilities of some of the targets' joint states, and posteriors given each."""
    states, weights = np.argwhere(joint > 0), joint[joint > 0]
    is_small = len(states) <= _FEW_ROWS and small_layout(question, context)
    factors, output, program = question.factors, Marginals(question.variables), None
    variables = sorted({*question.observed, *targets})
    step = 1 + _CELLS_PER_BATCH // (output.slots(factors).n_slots + len(variables))
    for first in range(0, len(states), step):
        part = states[first : first + step]
        codes = np.repeat(question.codes[variables, None].astype(np.int32), len(part), axis=1)
        codes[np.searchsorted(variables, targets)] = part.T
        evidence, regime = CodedEvidence(variables, codes), ONE_PATTERN if is_small else None
        program = program or prepare(
            factors, output, evidence, context, n_rows=len(states), regime=regime
        )
        yield weights[first : first + step], program.run(evidence).values
