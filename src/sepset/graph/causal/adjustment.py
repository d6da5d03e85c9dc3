"""Adjustment sets: measured variables Z for which P(y | do(x)) = Σ P(y | x, z) P(z).

A set is valid exactly when it holds no node on or below a causal path, and blocks every other path
(Shpitser, VanderWeele and Robins, 2010). That is a d-separation in the graph without the first arc
of each causal path, so the minimal sets are its irreducible separators (van der Zander, Liśkiewicz
and Textor, 2014).
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sepset.errors import InvalidArgument, listing
from sepset.graph.causal.paths import BiasingPaths
from sepset.graph.causal.question import CausalQuestion, in_words
from sepset.graph.d_separation import active_trail, d_connected_to, requisite
from sepset.graph.dag import Graph, Names
from sepset.graph.moral import MoralAncestralGraph
from sepset.graph.separation_reasons import Separation, explain_trail
from sepset.graph.separators import irreducible_separators, nearest_cut
from sepset.graph.statements import Independence
from sepset.tabular import LazyRows

if TYPE_CHECKING:
    import polars as pl


def adjustment_sets(
    dag: Graph, treatment: Names | None = None, outcome: Names | None = None, hidden: Names = ()
) -> LazyRows[set[str]]:
    """Each minimal set of nodes to adjust for, to get a treatment's effect; found lazily.

    The first takes linear time, and of these it gives the most precise estimate. An empty set means
    that nothing needs adjusting; no set at all, that adjustment cannot work.

    `treatment`, `outcome` and the unmeasured `hidden` nodes are as in `identify`.

    >>> import sepset as ss
    >>> dag = ss.DAG([("A", "X"), ("B", "A"), ("B", "Y"), ("X", "Y")])
    >>> list(adjustment_sets(dag, "X", "Y")), list(adjustment_sets(dag, "X", "Y", hidden="B"))
    ([{'B'}, {'A'}], [{'A'}])
    """
    question = CausalQuestion.checked(dag, treatment, outcome, hidden)
    return irreducible_separators(
        question.back_door_graph, question.outcome, question.treatment, among=question.adjustable
    )


def minimal_set(question: CausalQuestion) -> set[str] | None:
    """Return the minimal set nearest to the outcome, beside what is given, or None."""
    given = set(question.given)
    if not given.isdisjoint(question.affected):
        return None
    sides = question.outcome, question.treatment
    moral = MoralAncestralGraph(question.back_door_graph, [*sides[0], *sides[1], *given])
    found = nearest_cut(moral, *sides, question.adjustable)
    return None if found is None else set(found - given)


def efficient_adjustment_set(
    dag: Graph, treatment: Names | None = None, outcome: Names | None = None, hidden: Names = ()
) -> set[str] | None:
    """The valid set whose estimate varies least in large samples, or None if no set is valid.

    It holds what predicts the outcome, and leaves out what predicts only the treatment (Rotnitzky
    and Smucler, 2020). With hidden nodes, the best set can depend on the numbers. This one is then
    at least as good as every set of ancestors of the treatment and the outcome.

    >>> import sepset as ss
    >>> dag = ss.DAG([("A", "X"), ("B", "A"), ("B", "Y"), ("C", "Y"), ("X", "Y")])
    >>> sorted(efficient_adjustment_set(dag, "X", "Y"))
    ['B', 'C']
    """
    question = CausalQuestion.checked(dag, treatment, outcome, hidden)
    acted_on = set(question.treatment)
    moral = MoralAncestralGraph(question.back_door_graph, [*acted_on, *question.outcome])
    found = moral.component(question.outcome, question.adjustable | acted_on).boundary
    if found & acted_on:
        return None
    # It never hurts to add what is independent of the treatment, or to drop what is of the outcome.
    found |= question.adjustable - d_connected_to(question.dag, acted_on, found)
    return requisite(question.dag, question.outcome, found | acted_on) - acted_on


@dataclass(frozen=True, repr=False)
class AdjustmentCheck:
    """The result of `check_adjustment`. It prints in words, and is true if the set is `valid`.

    If it is not, there is an open `path` that is not causal, or some members are `forbidden`, as on
    or below a causal path, or `unmeasured`.

    `adjusted` is the set that was checked.

    >>> import sepset as ss
    >>> ss.check_adjustment(ss.example("flu"), "Flu", "Nose", adjust="Sinus").forbidden
    ('Sinus',)
    """

    adjusted: tuple[str, ...]
    forbidden: tuple[str, ...]
    unmeasured: tuple[str, ...]
    _question: CausalQuestion = field(compare=False)
    _open: Separation

    @property
    def path(self) -> tuple[str, ...]:
        """The nodes of a biasing path from the treatment to the outcome; empty if none is open."""
        return self._open.trail

    @property
    def valid(self) -> bool:
        """Whether adjusting for the set gives the effect."""
        return not (self.path or self.forbidden or self.unmeasured)

    def __bool__(self) -> bool:
        return self.valid

    def to_frame(self) -> "pl.DataFrame":
        """The steps of the open path as a Polars frame, as `Separation` gives them."""
        return self._open.to_frame()

    def __repr__(self) -> str:
        what, verb = in_words(self.adjusted) or "nothing", "gives" if self else "does not give"
        lines = [f"Adjusting for {what} {verb} the {self._question}."]
        if self.unmeasured:
            lines.append(f"Not measured: {in_words(self.unmeasured)}.")
        if self.forbidden:
            lines.append(f"On a causal path, or an effect of one: {in_words(self.forbidden)}.")
        if self.path:
            lines += ["This path is open, and is not causal:", *self._open._connected_lines()]
        return "\n".join(lines)


def check_adjustment(
    dag: Graph,
    treatment: Names | None = None,
    outcome: Names | None = None,
    hidden: Names = (),
    *,
    adjust: Names | None = None,
) -> AdjustmentCheck:
    """Whether adjusting for the nodes in `adjust` gives the effect, and if not, why.

    The result is an `AdjustmentCheck`. `treatment`, `outcome` and the unmeasured `hidden` nodes are
    as in `identify`.

    >>> import sepset as ss
    >>> dag = ss.DAG([("A", "X"), ("A", "M"), ("B", "M"), ("B", "Y"), ("X", "Y")])
    >>> check_adjustment(dag, "X", "Y", adjust="M")
    Adjusting for M does not give the effect of X on Y.
    This path is open, and is not causal:
      X <- A -> M <- B -> Y
    A is a common cause, open because it is not observed.
    M is a common effect, open because it is observed.
    B is a common cause, open because it is not observed.
    """
    question = CausalQuestion.checked(dag, treatment, outcome, hidden)
    names = question.marked_set if adjust is None else adjust
    return checked_set(question, question.dag._resolve_all(names))


def checked_set(question: CausalQuestion, names: list[str]) -> AdjustmentCheck:
    """What the question takes as given counts as adjusted for."""
    sides, adjusted = (question.treatment, question.outcome), {*names, *question.given}
    if both := sorted(adjusted.intersection([*sides[0], *sides[1]])):
        raise InvalidArgument(
            f"{listing(both)} is the treatment or the outcome, so it cannot be adjusted for."
        )
    forbidden = (adjusted & question.forbidden) | question.affected.intersection(question.given)
    if forbidden:  # then a biasing path may start as a causal one does
        path = next(iter(BiasingPaths(question, adjusted)), None)
    else:
        path = active_trail(question.back_door_graph, *sides, adjusted)
    statement = Independence(*sides, adjusted)
    return AdjustmentCheck(
        tuple(sorted(adjusted)),
        tuple(sorted(forbidden)),
        tuple(sorted(adjusted & question.hidden)),
        question,
        explain_trail(question.dag, statement, path) if path else Separation(statement, True),
    )
