"""The complete algorithms for interventional and conditional effects.

Write Q[S] for the distribution of S when every other variable is set. The effect is a sum over the
outcome's ancestors, of the product of Q over their districts. Each Q comes from that of a larger
district, by summing out non-ancestors and splitting into districts in turn (Tian and Pearl, 2002).
Where neither step applies there is a *hedge*, and no formula exists (Shpitser and Pearl, 2006).
"""

from collections.abc import Collection

from sepset.errors import NotIdentifiable
from sepset.graph.causal.formulas import Formula, free_variables, probability, product, sum_of
from sepset.graph.causal.projection import Projection
from sepset.graph.causal.question import CausalQuestion, cut, in_words
from sepset.graph.causal.simplifying import Algebra
from sepset.graph.d_separation import d_separated


def general_formula(question: CausalQuestion, graph: Projection) -> Formula:
    """Return the effect, or raise `NotIdentifiable`. `graph` holds the ancestors of all named."""
    algebra, acted_on = Algebra(graph), _with_observations_as_actions(question)
    seen = [name for name in question.given if name not in acted_on]
    wanted = [*question.outcome, *seen]
    upstream = graph.ancestors(wanted, graph.rank.keys() - acted_on)
    parts = [_q_of(district, algebra, question) for district in graph.districts(upstream)]
    found = algebra.summed(product(*parts), upstream.difference(wanted))
    if seen:
        found = algebra.divided(found, algebra.summed(found, question.outcome))
    # Any value of a variable that is left over gives the same answer, so their average does too.
    spare = free_variables(found).difference(wanted, acted_on)
    return sum_of(spare, product(found, probability(spare)))


def _with_observations_as_actions(question: CausalQuestion) -> set[str]:
    """Return the treatment, and what is given that may as well be set: rule 2 of do-calculus."""
    acted_on = set(question.treatment)
    for name in sorted(question.given):
        others = {*question.treatment, *question.given} - {name}
        if d_separated(cut(question.dag, acted_on, [name]), question.outcome, name, others):
            acted_on.add(name)
    return acted_on


def _q_of(wanted: frozenset[str], algebra: Algebra, question: CausalQuestion) -> Formula:
    graph, member = algebra.graph, min(wanted)
    known = graph.ancestors(wanted, graph.rank)
    if len(known) < len(graph.order):  # the fewer the variables, the shorter the formula
        hidden = set(graph.dag).difference(known)
        graph = Projection(graph.dag, hidden, question.affected)
    known = graph.district(member, known)
    formula = product(*(probability([v], graph.predictors(v)) for v in known))
    while known != wanted:
        upstream = graph.ancestors(wanted, known)
        if upstream == known:
            raise _hedge(wanted, known, graph, question)
        formula = algebra.summed(formula, known - upstream)
        known = graph.district(member, upstream)
        if known != upstream:
            formula = _split(formula, graph.in_order(upstream), known, algebra)
    return formula


def _split(
    formula: Formula, order: list[str], district: Collection[str], algebra: Algebra
) -> Formula:
    """Return Q of one district, from Q of all in `order`: each member given those before it."""
    parts, first = [], min(map(order.index, district))
    for name in reversed(order[first:]):
        earlier = algebra.summed(formula, [name]) if name != order[0] else frozenset()
        if name in district:
            parts.append(algebra.divided(formula, earlier))
        formula = earlier
    return product(*parts)


def _hedge(
    inner: frozenset[str], outer: frozenset[str], graph: Projection, question: CausalQuestion
) -> NotIdentifiable:
    joined = graph.in_order(outer)
    shared = [c for v in joined for c in graph.causes[v]]
    causes = sorted(c for c in set(shared) if shared.count(c) > 1)
    treated, reached = graph.in_order(outer.intersection(question.treatment)), graph.in_order(inner)
    return NotIdentifiable(
        f"No formula gives the {question}, however large the table. Hidden common causes "
        f"({in_words(causes)}) link {in_words(joined)}, so their work cannot be told from what "
        f"{in_words(treated)} does to {in_words(reached)}. Measure one of those causes or a "
        "mediator, or run an experiment.",
        joined,
        causes,
    )
