"""Instruments: variables that go with the treatment, and with the outcome only by way of it.

For each candidate, the separator nearest to the outcome is the one to try (van der Zander, Textor
and Liśkiewicz, 2015).
"""

from collections.abc import Iterator
from typing import NamedTuple

from sepset.graph.causal.question import CausalQuestion, cut, in_words
from sepset.graph.d_separation import d_separated
from sepset.graph.dag import Graph, Names
from sepset.graph.moral import MoralAncestralGraph
from sepset.graph.separators import nearest_cut
from sepset.tabular import Rows, by_fields


class Instrument(NamedTuple):
    """A `variable` that is an instrument once those in `given` are adjusted for.

    >>> import sepset as ss
    >>> print(ss.instruments(ss.example("flu"), "Sinus", "Nose")[0])
    Allergy
    """

    variable: str
    given: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.variable} given {in_words(self.given)}" if self.given else self.variable


def instruments(
    dag: Graph, treatment: Names | None = None, outcome: Names | None = None, hidden: Names = ()
) -> Rows[Instrument]:
    """The measured instrumental variables, those that need least adjustment first.

    An instrument gives the effect only under a further assumption, such as that it is linear.

    `treatment`, `outcome` and the unmeasured `hidden` nodes are as in `identify`.

    >>> import sepset as ss
    >>> dag = ss.DAG([("Z", "X"), ("U", "X"), ("U", "Y"), ("X", "Y"), ("W", "Z"), ("W", "Y")])
    >>> instruments(dag, "X", "Y", hidden="U")
    [Instrument(variable='Z', given=('W',))]
    """
    found = _instruments(CausalQuestion.checked(dag, treatment, outcome, hidden))
    return Rows(sorted(found, key=lambda each: len(each.given)), by_fields(variable=str, given=str))


def _instruments(question: CausalQuestion) -> Iterator[Instrument]:
    dag = cut(question.dag, out_of=question.treatment)
    allowed = question.adjustable - question.affected
    for name in sorted(allowed):
        moral = MoralAncestralGraph(dag, [name, *question.outcome])
        given = nearest_cut(moral, question.outcome, [name], allowed - {name})
        if given is not None and not d_separated(dag, name, question.treatment, given):
            yield Instrument(name, tuple(sorted(given)))
