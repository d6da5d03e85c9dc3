"""Explanations of d-separation, as data and in words: an active trail, or a separating cut."""

from collections import deque
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from sepset.graph.d_separation import active_trail
from sepset.graph.dag import DAG, Graph, Names, independence_dag
from sepset.graph.moral import MoralAncestralGraph
from sepset.graph.separators import nearest_cut
from sepset.graph.statements import Independence, braced, parts_in
from sepset.tabular import by_fields

if TYPE_CHECKING:
    import polars as pl


_brief = partial(braced, most=12)


@dataclass(frozen=True)
class TrailStep:
    """One inner `node` of an active trail, between `before` and `after`, and why it is open.

    A common effect is `opened_by` an observation: of the node itself, or of a descendant.

    >>> import sepset as ss
    >>> why = ss.explain_separation(ss.example("burglary"), "Burglary", "Earthquake", "MaryCalls")
    >>> why.steps[0].kind, why.steps[0].opened_by
    ('common effect', 'MaryCalls')
    """

    before: str
    node: str
    after: str
    kind: Literal["chain", "common cause", "common effect"]
    opened_by: str | None = None

    def __str__(self) -> str:
        if self.kind == "chain":
            return f"{self.node} is the middle of a chain, open because it is not observed."
        if self.kind == "common cause":
            return f"{self.node} is a common cause, open because it is not observed."
        opener = "it" if self.opened_by == self.node else f"its descendant {self.opened_by}"
        return f"{self.node} is a common effect, open because {opener} is observed."


@dataclass(frozen=True, repr=False)
class Separation:
    """The result of `explain_separation`. It prints in words, and is true if `separated`.

    If the sides are d-connected, it holds an active `trail`, the `arcs` along it, and a `TrailStep`
    in `steps` for each node between its ends. If they are d-separated, it holds the connected
    `pieces` of the moral ancestral graph without the observed nodes, and an irreducible `cut` of
    observed nodes that keeps the two sides apart.

    >>> import sepset as ss
    >>> ss.explain_separation(ss.example("burglary"), "JohnCalls", "MaryCalls", "Alarm").cut
    ('Alarm',)
    """

    statement: Independence
    separated: bool
    trail: tuple[str, ...] = ()
    arcs: tuple[tuple[str, str], ...] = ()
    steps: tuple[TrailStep, ...] = ()
    pieces: tuple[tuple[str, ...], ...] = ()
    cut: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.separated

    def to_frame(self) -> "pl.DataFrame":
        """The `steps` of the active trail as a Polars frame, with a column for each field."""
        return by_fields(before=str, node=str, after=str, kind=str, opened_by=str)(self.steps)

    def __repr__(self) -> str:
        a, b, given = self.statement
        condition = f" given {_brief(given)}" if given else ""
        if self.separated:
            verdict = f"{_brief(a)} is independent of {_brief(b)}{condition}: they are d-separated."
            return "\n".join([verdict, *self._separated_lines()])
        verdict = f"{_brief(a)} can depend on {_brief(b)}{condition}: this trail is active."
        return "\n".join([verdict, *self._connected_lines()])

    def _connected_lines(self) -> list[str]:
        links = (
            f" {'->' if node == head else '<-'} {node}"
            for node, (_, head) in zip(self.trail[1:], self.arcs, strict=True)
        )
        steps = [*map(str, self.steps)] or ["An arc joins them, and no observation blocks an arc."]
        return [f"  {self.trail[0]}{''.join(links)}", *steps]

    def _separated_lines(self) -> list[str]:
        a, b, given = self.statement
        removal = " and remove what is observed" if given else ""
        sides = [piece for piece in self.pieces if (a | b).intersection(piece)]
        others = [piece for piece in self.pieces if not (a | b).intersection(piece)]
        return [
            f"Keep the variables named and their ancestors, marry parents{removal}.",
            "These pieces are left, and none holds both sides:",
            *(f"  {_brief(piece)}" for piece in (*sides, *others[:12])),
            *([f"  and {len(others) - 12:,} more"] if len(others) > 12 else []),
            f"Observing {_brief(self.cut)} cuts them apart."
            if self.cut
            else "No observation is needed: no path joins them to begin with.",
        ]


def explain_separation(dag: Graph, a: Names, b: Names, given: Names | None = ()) -> Separation:
    """Whether `a` and `b` are d-separated by `given`, with the reason.

    >>> import sepset as ss
    >>> explain_separation(ss.example("burglary"), "Burglary", "Earthquake", given="JohnCalls")
    Burglary can depend on Earthquake given JohnCalls: this trail is active.
      Burglary -> Alarm <- Earthquake
    Alarm is a common effect, open because its descendant JohnCalls is observed.
    """
    dag = independence_dag(dag)
    near, far, observed = parts_in(dag, a, b, given)
    statement = Independence(near, far, observed)
    if trail := active_trail(dag, near, far, observed):
        return explain_trail(dag, statement, trail)
    moral = MoralAncestralGraph(dag, near + far + observed)
    pieces = tuple(tuple(sorted(piece)) for piece in moral.components(set(observed), near + far))
    cut = nearest_cut(moral, near, far, set(observed)) or ()
    return Separation(statement, True, pieces=pieces, cut=tuple(sorted(cut)))


def explain_trail(dag: DAG, statement: Independence, trail: list[str]) -> Separation:
    """Describe an active trail: each inner node is a chain, common cause or common effect."""
    arcs = tuple((v, w) if v in dag._parents[w] else (w, v) for v, w in pairwise(trail))
    opener = _nearest_observed_descendants(dag, statement.given)
    steps = []
    for place, node in enumerate(trail[1:-1], 1):
        step = partial(TrailStep, trail[place - 1], node, trail[place + 1])
        match (arcs[place - 1][1] == node) + (arcs[place][1] == node):
            case 0:
                steps.append(step("common cause"))
            case 1:
                steps.append(step("chain"))
            case _:
                steps.append(step("common effect", opener[node]))
    return Separation(statement, False, tuple(trail), arcs, tuple(steps))


def _nearest_observed_descendants(dag: DAG, observed: frozenset[str]) -> dict[str, str]:
    """Map each observed node to itself, and each other ancestor to its nearest observed one."""
    nearest = {node: node for node in sorted(observed)}
    waiting = deque(nearest)
    while waiting:
        node = waiting.popleft()
        for parent in dag._parents[node]:
            if parent not in nearest:
                nearest[parent] = nearest[node]
                waiting.append(parent)
    return nearest
