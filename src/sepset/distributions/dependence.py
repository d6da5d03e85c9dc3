"""Independence in a network's actual numbers, which can hold where its graph does not imply it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, prod
from typing import cast

from sepset.compiling import Floats
from sepset.context import Context
from sepset.distributions.joints import (
    TOLERANCE,
    bits_between,
    checked_tolerance,
    ignores,
    joint_of,
)
from sepset.engine.single import answer
from sepset.errors import InvalidArgument, listing
from sepset.graph.dag import Graph, Names, independence_dag
from sepset.graph.moral import relevant_nodes
from sepset.graph.statements import Independence, braced, parts_in
from sepset.inference.conflicts import impossible
from sepset.inference.variable_index import index_of
from sepset.model.evidence import Evidence, Given
from sepset.model.network import Network

_ROUNDING = 1e-13


@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether something `holds` in a network's numbers. It is true if so, and prints in words.

    `statement` is the independence that was asked about or, from `is_imap`, a violated one or None.
    `bits` is that statement's conditional mutual information. If it was asked about particular
    `states` of what is given, they are here too.

    >>> import sepset as ss
    >>> round(ss.numerically_independent(ss.example("burglary"), "Burglary", "Alarm").bits, 6)
    0.008081
    """

    holds: bool
    statement: Independence | None
    bits: float
    states: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        if self.statement is None:
            return "Every independence that the graph implies holds in the numbers."
        a, b, given = (braced(part, most=12) for part in self.statement)
        given = ", ".join(map("=".join, self.states.items())) or given
        relation = "is independent of" if self.holds else "depends on"
        condition = f" given {given}" if self.statement.given else ""
        amount = "1 bit" if f"{self.bits:.3g}" == "1" else f"{self.bits:.3g} bits"
        return f"In the numbers, {a} {relation} {b}{condition}: they share {amount}."


def numerically_independent(
    net: Network,
    a: Names,
    b: Names,
    given: Names | Given | None = (),
    *,
    tolerance: float = TOLERANCE,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Verdict:
    """Whether `a` is independent of `b` given `given` in the numbers, with the information shared.

    Names in `given` ask about all their states at once; a mapping asks about those states alone.
    It holds when knowing `b` changes no probability of `a` by more than the share `tolerance`.

    >>> import sepset as ss
    >>> numerically_independent(ss.example("burglary"), "Burglary", "Earthquake", given="Alarm")
    In the numbers, Burglary depends on Earthquake given Alarm: they share 0.000447 bits.
    """
    index, context = index_of(net), Context(None, max_memory, max_work)
    tolerance = checked_tolerance(tolerance)
    hard: Mapping[str, int] = {}
    if hasattr(given, "items"):
        evidence = Evidence.checked(net, cast(Given, given), None)
        given = hard = evidence.hard
        if answer(index.question(evidence), context).log_total == -inf:
            raise impossible(net, evidence, context)
    statement = Independence(*parts_in(net.dag, a, b, given))
    joint, axes = _table_for(net, statement, hard, context)
    states = {name: net[name].states[state] for name, state in hard.items()}
    if joint is None:
        return Verdict(True, statement, 0.0, states)
    side = tuple(axes.values())
    bits = 0.0 if ignores(joint, side, _ROUNDING) else bits_between(joint, side)
    return Verdict(ignores(joint, side, tolerance), statement, bits, states)


def is_imap(
    dag: Graph,
    net: Network,
    *,
    tolerance: float = TOLERANCE,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Verdict:
    """Whether every independence that `dag` implies holds in the distribution of `net`.

    If not, the verdict's `statement` is one that fails, with no variable to spare on either side.
    A graph over only some of the variables is checked against their marginal distribution.

    `tolerance` is as in `numerically_independent`.

    >>> import sepset as ss
    >>> is_imap(ss.DAG([("JohnCalls", "Alarm"), ("MaryCalls", "Alarm")]), ss.example("burglary"))
    In the numbers, MaryCalls depends on JohnCalls: they share 0.00174 bits.
    """
    index_of(net)
    dag, context = independence_dag(dag), Context(None, max_memory, max_work)
    tolerance, name = checked_tolerance(tolerance), {v: net[v].name for v in dag}
    if len(set(name.values())) < len(name):
        raise InvalidArgument(f"The graph names one variable twice, among {listing(dag)}.")
    earlier: set[str] = set()
    # Against the set of all earlier nodes: pair by pair would miss two coins and their XOR.
    for v in dag.topological_order:
        parents = {name[parent] for parent in dag.parents(v)}
        statement = Independence(name[v], earlier - parents, parents)
        joint, axes = _table_for(net, statement, {}, context)
        if joint is not None and not ignores(joint, tuple(axes.values()), tolerance):
            for other in [*axes]:
                smaller = joint.sum(axis=axes[other], keepdims=True)
                if not ignores(smaller, tuple(axes.values()), tolerance):
                    joint = smaller
                    del axes[other]
            bits = bits_between(joint, tuple(axes.values()))
            return Verdict(False, Independence(name[v], axes, parents), bits)
        earlier.add(name[v])
    return Verdict(True, None, 0.0)


def _table_for(
    net: Network, statement: Independence, hard: Mapping[str, int], context: Context
) -> tuple[Floats | None, dict[str, int]]:
    """A joint with all of side `a` as its last axis, and the axis of each variable of side `b`.

    Variables that the graph shows to make no difference are left out. None means d-separated.
    """
    a, b, given = statement
    b &= relevant_nodes(net, a, b | given)
    a &= relevant_nodes(net, b, a | given)
    if not (a and b):
        return None, {}
    conditions = sorted(given.intersection(relevant_nodes(net, a | b, given)).difference(hard))
    leading: Sequence[str] = [*sorted(b), *conditions]
    joint = joint_of(net, [*leading, *sorted(a)], context, hard)
    shape = *joint.shape[: len(leading)], prod(joint.shape[len(leading) :])
    return joint.reshape(shape), {name: axis for axis, name in enumerate(sorted(b))}
