"""Front-door sets: measured mediators M for which P(y | do(x)) = Σ P(m | x) Σ P(y | m, x') P(x').

They must cut every causal path, have no open back door from the treatment, and have none to the
outcome that the treatment does not block (Pearl, 1995). Dropping the candidates that break the last
two rules leaves the largest such set (Jeong, Tian and Bareinboim, 2022).
"""

from sepset.graph.causal.question import CausalQuestion, cut
from sepset.graph.d_separation import d_connected_to
from sepset.graph.dag import DAG, reached
from sepset.graph.moral import ancestral_graph


def front_door_set(question: CausalQuestion) -> set[str] | None:
    """Return a set of mediators that meets the criterion and has no member to spare, or None."""
    dag = ancestral_graph(question.dag, [*question.treatment, *question.outcome])
    candidates = question.on_causal_paths.difference(
        question.hidden,
        question.outcome,
        dag.ancestors(question.treatment),
        d_connected_to(cut(dag, out_of=question.treatment), question.treatment),
    )
    if (found := _largest_within(question, dag, candidates)) is None:
        return None
    for name in reversed(dag.topological_order):
        if name in found:
            found = _largest_within(question, dag, found - {name}) or found
    return found


def _largest_within(question: CausalQuestion, dag: DAG, names: set[str]) -> set[str] | None:
    while True:
        without = cut(dag, out_of=names)
        if not reached(without._children, question.treatment).isdisjoint(question.outcome):
            return None
        if not (
            confounded := names & d_connected_to(without, question.outcome, question.treatment)
        ):
            return names
        names = names - confounded
