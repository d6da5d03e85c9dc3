"""Identification: the formula that gives an effect from the observed distribution."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from sepset.errors import InvalidArgument
from sepset.graph.causal.adjustment import checked_set, minimal_set
from sepset.graph.causal.formulas import Formula, probability, product, sum_of
from sepset.graph.causal.front_door import front_door_set
from sepset.graph.causal.id_algorithm import general_formula
from sepset.graph.causal.notation import Latex, Text
from sepset.graph.causal.projection import Projection
from sepset.graph.causal.question import CausalQuestion
from sepset.graph.dag import Graph, Names
from sepset.graph.moral import ancestral_graph


@dataclass(frozen=True, repr=False)
class Estimand:
    """An effect as a formula in the measured variables. It prints as that, and has it as `latex`.

    `method` is "back-door", with the variables in `adjusted`; "front-door", through the
    `mediators`; "no effect", where no causal path leads to the outcome; or else "do-calculus".

    >>> import sepset as ss
    >>> found = ss.identify(ss.DAG([("Z", "X"), ("Z", "Y"), ("X", "Y")]), "X", "Y")
    >>> found.method, found.adjusted
    ('back-door', ('Z',))
    >>> print(found.latex)
    P(Y \\mid \\mathrm{do}(X)) = \\sum_{Z} P(Y \\mid X, Z) \\, P(Z)
    """

    method: str
    _formula: Formula
    _question: CausalQuestion
    _graph: Projection = field(compare=False)
    adjusted: tuple[str, ...] = ()
    mediators: tuple[str, ...] = ()

    @property
    def treatment(self) -> tuple[str, ...]:
        """The variables that are set."""
        return self._question.treatment

    @property
    def outcome(self) -> tuple[str, ...]:
        """The variables whose distribution it gives."""
        return self._question.outcome

    @property
    def given(self) -> tuple[str, ...]:
        """The variables that it is conditional on."""
        return self._question.given

    @cached_property
    def latex(self) -> str:
        """The equation, for LaTeX's maths mode."""
        return Latex(self._graph.rank).equation(self._question, self._formula)

    def __repr__(self) -> str:
        return Text(self._graph.rank).equation(self._question, self._formula)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex}$"


def identify(
    dag: Graph,
    treatment: Names | None = None,
    outcome: Names | None = None,
    hidden: Names = (),
    given: Names | None = (),
) -> Estimand:
    """The formula for P(outcome | do(treatment), given) that uses no `hidden` node.

    Each is a name or several. It raises `NotIdentifiable` only where no formula exists.

    The result is an `Estimand`. A `CausalGraph`'s marks stand in for arguments that are left out.

    >>> import sepset as ss
    >>> dag = ss.DAG([("U", "X"), ("U", "Y"), ("X", "M"), ("M", "Y")])
    >>> identify(dag, "X", "Y", hidden="U")
    P(Y | do(X)) = Σ_{M} P(M | X) Σ_{X'} P(Y | M, X') P(X')
    """
    return estimand_of(CausalQuestion.checked(dag, treatment, outcome, hidden, given))


def estimand_of(question: CausalQuestion, adjust: Names | None = None) -> Estimand:
    """With `adjust`, it is the back-door formula for that set, which must be valid."""
    x, y, given = question.treatment, question.outcome, question.given
    names = [] if adjust is None else question.dag._resolve_all(adjust)
    dag = ancestral_graph(question.dag, [*x, *y, *given, *names])
    graph = Projection(dag, question.hidden, question.affected)
    if adjust is not None:
        if not (check := checked_set(question, names)):
            raise InvalidArgument(f"{check}\nLeave `adjust` out, and a formula is found for you.")
        return _back_door(question, graph, set(names).difference(given))
    if question.affected.isdisjoint([*y, *given]):
        return Estimand("no effect", probability(y, given), question, graph)
    if (adjusted := minimal_set(question)) is not None:
        return _back_door(question, graph, adjusted)
    if not given and (mediators := front_door_set(question)):
        inner = sum_of(x, product(probability(y, [*mediators, *x]), probability(x)))
        formula = sum_of(mediators, product(probability(mediators, x), inner))
        return Estimand("front-door", formula, question, graph, (), tuple(sorted(mediators)))
    return Estimand("do-calculus", general_formula(question, graph), question, graph)


def _back_door(question: CausalQuestion, graph: Projection, adjusted: Collection[str]) -> Estimand:
    response = probability(question.outcome, [*question.treatment, *adjusted, *question.given])
    formula = sum_of(adjusted, product(response, probability(adjusted, question.given)))
    return Estimand("back-door", formula, question, graph, tuple(sorted(adjusted)))
