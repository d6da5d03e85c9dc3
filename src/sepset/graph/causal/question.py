"""A causal question, checked once: its graph, its treatment and outcome, and what is measured."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

from sepset.errors import InvalidArgument, listing
from sepset.graph.causal.marked import CausalGraph, in_order
from sepset.graph.dag import DAG, Graph, Names, independence_dag, reached


@dataclass(frozen=True)
class CausalQuestion:
    """P(outcome | do(treatment), given), from a table without the `hidden` nodes."""

    dag: DAG
    treatment: tuple[str, ...]
    outcome: tuple[str, ...]
    hidden: frozenset[str] = frozenset()
    given: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls,
        graph: Graph,
        treatment: Names | None,
        outcome: Names | None,
        hidden: Names,
        given: Names | None = (),
    ) -> Self:
        """A `CausalGraph` supplies what is left out, and its hidden nodes stay hidden."""
        dag = independence_dag(graph)
        marks = dag if isinstance(dag, CausalGraph) else CausalGraph()
        roles = {
            "the treatment": in_order(dag, marks.treatment if treatment is None else treatment),
            "the outcome": in_order(dag, marks.outcome if outcome is None else outcome),
            "hidden": (*in_order(dag, hidden), *marks.hidden),
            "given": in_order(dag, given),
        }
        for role in ("the treatment", "the outcome"):
            if not roles[role]:
                raise InvalidArgument(f"Name {role}: the graph marks none.")
        for first, second in combinations(roles, 2):
            if both := sorted(set(roles[first]).intersection(roles[second])):
                raise InvalidArgument(f"{listing(both)} cannot be both {first} and {second}.")
        acted_on, wanted, unmeasured, known = roles.values()
        return cls(dag, acted_on, wanted, frozenset(unmeasured), known)

    @property
    def marked_set(self) -> tuple[str, ...]:
        """The nodes that the graph marks as adjusted, unless its marks ask another question."""
        if not isinstance(dag := self.dag, CausalGraph):
            return ()
        sides = (dag.treatment, self.treatment), (dag.outcome, self.outcome)
        if any(marked and set(marked) != set(asked) for marked, asked in sides):
            return ()
        return tuple(v for v in dag.adjusted if v not in (*self.treatment, *self.outcome))

    @cached_property
    def affected(self) -> set[str]:
        """The treatment and its descendants."""
        return reached(self.dag._children, self.treatment)

    @cached_property
    def intervened(self) -> DAG:
        """The graph without the arcs into the treatment."""
        return cut(self.dag, into=self.treatment)

    @cached_property
    def on_causal_paths(self) -> set[str]:
        """The mediators, and the outcomes that the treatment can change."""
        upstream = reached(self.intervened._parents, self.outcome)
        return (upstream & self.affected).difference(self.treatment)

    @cached_property
    def forbidden(self) -> set[str]:
        """The nodes on or below a causal path, for which one must not adjust."""
        return reached(self.intervened._children, self.on_causal_paths)

    @cached_property
    def back_door_graph(self) -> DAG:
        """The graph without the first arc of each causal path."""
        first = {(x, v) for x in self.treatment for v in self.on_causal_paths}
        return DAG((arc for arc in self.dag.arcs if arc not in first), self.dag.nodes)

    @cached_property
    def adjustable(self) -> set[str]:
        """The measured nodes that an adjustment set may hold."""
        return set(self.dag).difference(self.hidden, self.forbidden, self.treatment, self.outcome)

    def __str__(self) -> str:
        condition = f" given {in_words(self.given)}" if self.given else ""
        return f"effect of {in_words(self.treatment)} on {in_words(self.outcome)}{condition}"


def cut(dag: DAG, into: Container[str] = (), out_of: Container[str] = ()) -> DAG:
    """Return the graph without the arcs into some nodes and out of others."""
    return DAG(((v, w) for v, w in dag.arcs if w not in into and v not in out_of), dag.nodes)


def in_words(names: Iterable[str], most: int = 12) -> str:
    """Write "A", "A and B" or "A, B and C"."""
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
