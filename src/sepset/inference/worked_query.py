"""A query with its work shown: what was dropped, and each sum in the order taken."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import inf, prod
from typing import TYPE_CHECKING

import numpy as np

from sepset.context import Context
from sepset.engine.arrays.layout import Layout, any_layout
from sepset.engine.question import (
    Question,
    connected_to,
    evidence_factors,
    index_under,
    with_ancestors,
)
from sepset.engine.single import answer
from sepset.errors import InvalidArgument
from sepset.graph.dag import Names
from sepset.graph.implied import conditional, factorisation
from sepset.inference.conflicts import impossible
from sepset.inference.distribution import Distribution
from sepset.inference.variable_index import index_of, target_names
from sepset.model.bins import shown_states
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network
from sepset.tabular import by_fields

if TYPE_CHECKING:
    import polars as pl


_BARREN = "no ancestor of a target or a finding, so the table sums to 1"
_CUT_OFF = "cut off from the targets, so the table only scales the answer"
_ONLY_ITS_STATE = "observed: the state is used, but the table only scales the answer"


@dataclass(frozen=True)
class EliminationStep:
    """One step of variable elimination.

    Its `result` is the product of `factors`, with the variables `summed` out.

    `terms` counts the entries of the product.

    >>> import sepset as ss
    >>> print(ss.explain_query(ss.example("asia"), "lung").steps[0])
    f1(lung) = sum over smoke of P(smoke) P(lung | smoke)
    """

    result: str
    summed: tuple[str, ...]
    factors: tuple[str, ...]
    terms: int

    def __str__(self) -> str:
        summing = f"sum over {', '.join(self.summed)} of " if self.summed else ""
        return f"{self.result} = {summing}{' '.join(self.factors)}"


@dataclass(frozen=True, repr=False)
class WorkedQuery:
    """A query's `answer` with the steps that found it. It prints as a page of working.

    `dropped` maps each node whose table played no part to the reason. The last of the `steps` is
    the answer before it is normalised. `joint_terms` is the size of the full joint table.

    >>> import sepset as ss
    >>> working = ss.explain_query(ss.example("asia"), "lung")
    >>> len(working.dropped), working.terms, working.joint_terms
    (6, 6, 256)
    """

    answer: Distribution
    factorisation: str
    dropped: Mapping[str, str]
    steps: tuple[EliminationStep, ...]
    joint_terms: int

    @property
    def terms(self) -> int:
        """The entries of all the steps' products."""
        return sum(step.terms for step in self.steps)

    def to_frame(self) -> "pl.DataFrame":
        """The steps as a Polars frame of `result`, `summed`, `factors` and `terms`."""
        return by_fields(result=str, summed=str, factors=str, terms=int)(self.steps)

    def __repr__(self) -> str:
        lines = ["The joint distribution is", f"  {self.factorisation}"]
        for reason in (_BARREN, _CUT_OFF, _ONLY_ITS_STATE):
            if names := [name for name, why in self.dropped.items() if why == reason]:
                lines += [f"Dropped ({reason})", f"  {', '.join(names)}"]
        width = max(len("terms"), *(len(f"{step.terms:,}") for step in self.steps))
        lines.append(f"{'terms':>{width}}  step")
        lines += [f"{step.terms:{width},}  {step}" for step in self.steps]
        size = self.joint_terms
        shown = f"{size:,}" if size < 10**15 else f"{Decimal(size):.2e}"
        last = self.steps[-1].result
        lines.append(f"{self.terms:{width},}  in all, against {shown} in the full joint")
        return "\n".join([*lines, f"The answer is {last}, scaled to sum to 1."])


def explain_query(
    net: Network,
    targets: Names,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> WorkedQuery:
    """Answer as `query` does, by variable elimination, and keep the working.

    >>> import sepset as ss
    >>> working = explain_query(ss.example("burglary"), "Alarm", given={"Burglary": "yes"})
    >>> print(working.steps[0])
    f1(Alarm) = sum over Earthquake of P(Earthquake) P(Alarm | Burglary=yes, Earthquake)
    >>> sorted(working.dropped)
    ['Burglary', 'JohnCalls', 'MaryCalls']
    """
    index, context = index_of(net), Context(None, max_memory, max_work)
    if targets is None or not (names := target_names(net, targets)):
        raise InvalidArgument("Showing the work needs at least one target.")
    evidence = Evidence.checked(net, given, likelihood)
    whole = index.joint_question(evidence, names, context)
    if answer(replace(whole, variables=(), joints=()), context).log_total == -inf:
        raise impossible(net, evidence, context)
    scope, observed = tuple(index.numbers(names)), whole.observed
    ones = np.broadcast_to(1.0, [len(net[name].states) for name in names])
    factors = index.factors_under(evidence, names).with_weights([(scope, ones)])
    goal = len(factors.scopes) - 1
    ancestral = with_ancestors(factors, evidence_factors(factors, observed))
    used = connected_to(factors, ancestral, observed, [goal])
    question = Question(factors, observed, joints=[goal], last=scope, only=sorted(used))
    layout = any_layout(question, context, narrow=False)
    assert layout
    probabilities = np.zeros(ones.shape)
    tables = layout.sliced(factors, factors.tables)
    _, [part] = layout.plan.posteriors(
        lambda ring: [*map(ring.enter, tables)], [], [layout.leaves.index(goal)]
    )
    probabilities[index_under(scope, observed)] = part
    read = {v for factor in used for v in factors.scopes[factor]}
    dropped = {
        name: _BARREN if v not in ancestral else _ONLY_ITS_STATE if v in read else _CUT_OFF
        for name, v in index.number.items()
        if v not in used
    }
    shown = list(index.names)
    for name, state in evidence.hard.items():
        shown[index.number[name]] = (
            f"{name}={shown_states(net[name].states, net[name].bins)[state]}"
        )
    return WorkedQuery(
        Distribution([net[name] for name in names], probabilities),
        factorisation(net),
        dropped,
        tuple(_steps(question, layout, shown)),
        prod(len(node.states) for node in net.values()),
    )


def _steps(question: Question, layout: Layout, shown: Sequence[str]) -> Iterator[EliminationStep]:
    """The plan's steps until only the targets are left, then the product of what remains."""
    factors, targets = question.factors, question.last
    size = [1 if v in question.observed else n for v, n in enumerate(factors.sizes)]
    waiting = {}
    for leaf, factor in enumerate(layout.leaves):
        *parents, own = (shown[v] for v in factors.scopes[factor])
        if factor < len(factors.sizes):
            waiting[leaf] = conditional([own], parents)
        elif factor not in question.joints:
            waiting[leaf] = f"likelihood({own})"
    count = 0
    for out, left, right, variables in layout.plan.steps:
        if set(variables) <= set(targets):
            break
        count += 1
        summed = [variables[place] for place in out.lacking]
        kept = ", ".join(shown[v] for v in sorted(variables) if v not in summed)
        operands = [waiting.pop(t) for t in sorted((left.tensor, right.tensor)) if t in waiting]
        waiting[out.tensor] = f"f{count}({kept})"
        yield EliminationStep(
            waiting[out.tensor],
            tuple(shown[v] for v in summed),
            tuple(operands),
            prod(size[v] for v in variables),
        )
    result = f"f{count + 1}({', '.join(shown[v] for v in targets)})"
    yield EliminationStep(
        result, (), tuple(waiting.values()) or ("1",), prod(size[v] for v in targets)
    )
