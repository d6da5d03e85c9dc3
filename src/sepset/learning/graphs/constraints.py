"""What the user knows of the graph beforehand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from sepset.checks import whole
from sepset.errors import InvalidArgument, InvalidModel, counted, warn
from sepset.graph.dag import DAG, Arc, Graph, Names, as_arc, dag_of, each_of
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.dynamic.lags import lagged, past
from sepset.model.network import check_network
from sepset.model.rows import check_table_size
from sepset.tables.dataset import Dataset

Parents = list[tuple[int, ...]]  # a graph: each variable's parents, in rising order

MAX_TABLE_ENTRIES = 2**16  # no search grows a table beyond this
ROWS_FOR_A_PARENT = 5  # of a Gaussian node; with fewer, parents fit it by chance


@dataclass(frozen=True)
class Constraints:
    """The arcs that are required and allowed, and the most parents of any variable."""

    required: Parents
    allowed: NDArray[np.bool_]  # [child, parent]
    max_parents: int

    @classmethod
    def checked(
        cls,
        data: Dataset,
        required: Iterable[Arc],
        forbidden: Iterable[Arc],
        tiers: Iterable[Names],
        max_parents: int | None,
    ) -> "Constraints":
        names, number = data.schema.nodes, partial(variable_number, data)
        most = len(names) if max_parents is None else whole("max_parents", max_parents, 0)
        tier = np.full(len(names), np.nan)
        for place, members in enumerate(_listed("tiers", tiers)):
            for v in map(number, each_of(members)):
                if not np.isnan(tier[v]):
                    raise InvalidArgument(f"tiers names {names[v]!r} twice.")
                tier[v] = place
        banned = {(number(v), number(w)) for v, w in map(as_arc, _listed("forbidden", forbidden))}
        arcs = {(number(v), number(w)) for v, w in map(as_arc, _listed("required", required))}
        for v, w in sorted(arcs):
            _check_kinds(data, v, w)
            if (v, w) in banned or tier[v] > tier[w]:
                fault = "is forbidden too" if (v, w) in banned else "runs against the tiers"
                raise InvalidArgument(f"The required arc {names[v]} -> {names[w]} {fault}.")
        parents = _checked_graph(data, arcs, most, "required")
        allowed = np.outer(varies := varying(data), varies) & ~np.less.outer(tier, tier)
        d = len(data.names)
        if len(parted := np.argwhere(np.less.outer(tier[d:], tier[:d]))):
            warn(
                f"The tiers put the continuous {names[d + parted[0, 0]]!r} before the discrete "
                f"{names[parted[0, 1]]!r}. A search gives a discrete variable no continuous "
                "parent, so no arc can join the two. To allow one, leave the first binned."
            )
        allowed[:d, d:] = False
        np.fill_diagonal(allowed, False)
        for v, w in banned:
            allowed[w, v] = False
        for v, w in arcs:
            allowed[w, v], allowed[v, w] = True, False
        return cls(parents, allowed, most)

    def starting_graph(self, data: Dataset, start: Graph | Iterable[Arc]) -> Parents:
        """Return the required arcs with those of `start`, which must keep to the constraints."""
        names, graph = data.schema.nodes, [set(own) for own in self.required]
        is_graph = isinstance(start, DAG) or hasattr(start, "dag")
        if isinstance(start, InfluenceDiagram):
            check_network(start)
        for arc in dag_of(start).arcs if is_graph else map(as_arc, _listed("start", start)):  # type: ignore[arg-type]
            parent, child = (variable_number(data, name) for name in arc)
            if not varying(data)[[parent, child]].all():
                continue  # a constant tells nothing, so no search would keep its arc
            _check_kinds(data, parent, child)
            if not self.allowed[child, parent]:
                raise InvalidArgument(
                    f"The starting arc {names[parent]} -> {names[child]} is forbidden, or runs "
                    "against the tiers or a required arc."
                )
            graph[child].add(parent)
        arcs = [(parent, child) for child, own in enumerate(graph) for parent in own]
        return _checked_graph(data, arcs, self.max_parents, "starting")


def varying(data: Dataset) -> NDArray[np.bool_]:
    """By variable: whether it has more than one value."""
    spreads = [data.schema.numbers[name].variance for name in data.schema.continuous]
    return np.append(data.sizes - 1, spreads) > 0


def _check_kinds(data: Dataset, parent: int, child: int) -> None:
    if child < len(data.names) <= parent:
        tail, head = data.schema.nodes[parent], data.names[child]
        raise InvalidArgument(
            f"A search gives the discrete {head!r} no continuous parent, such as {tail!r}, since "
            "gaps there would have no exact answer. Turn the arc round, or give the graph to fit."
        )


def variable_number(data: Dataset, name: object) -> int:
    """Return a variable's place among the schema's nodes."""
    if isinstance(name, str) and name in data.schema.left_out:
        raise InvalidArgument(f"{name!r} was left out ({data.schema.left_out[name]}).")
    if isinstance(name, str) and name not in data.schema.nodes:
        variable, lag = lagged(name)
        if lag and (why := data.schema.left_out.get(past(variable))):
            raise InvalidArgument(f"{name!r} was left out ({why}).")
        if lag and variable in data.schema.nodes:
            raise InvalidArgument(
                f"{name!r} lies further back than this search looks. Give lags={lag}, or leave "
                "it out."
            )
    return data.schema.labels.index(name, "variable")


def _checked_graph(data: Dataset, arcs: Iterable[tuple[int, int]], most: int, kind: str) -> Parents:
    names = data.schema.nodes
    try:
        dag = DAG([(names[v], names[w]) for v, w in sorted(arcs)], names)
    except InvalidModel as error:
        raise InvalidArgument(f"The {kind} arcs cannot all hold. {error}") from None
    parents = [
        tuple(sorted(variable_number(data, each) for each in dag.parents(name))) for name in names
    ]
    for child, own in enumerate(parents):
        check_table_size(names[child], data.schema.node_sizes[[*own, child]].tolist())
        if len(own) > most:
            raise InvalidArgument(
                f"The {kind} arcs give {names[child]!r} {counted(len(own), 'parent')}, "
                f"and max_parents is {most}."
            )
    return parents


def _listed(option: str, value: object) -> Sequence[object]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InvalidArgument(f"{option} must be a list, not {value!r}.")
    return list(value)


def topological_order(graph: Parents) -> list[int]:
    return list(TopologicalSorter(dict(enumerate(graph))).static_order())
