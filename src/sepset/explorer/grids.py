"""A node's numbers as a grid to edit: a row for each combination of parents, or for each cause."""

from collections.abc import Sequence
from itertools import islice, product
from typing import Any

import numpy as np

from sepset.errors import InvalidArgument
from sepset.model.compact import Cause, Compact
from sepset.model.logistic import Logistic
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.noisy import NoisyMax

_CELLS_A_PAGE = 600


def grid(net: Network, name: str, page: int) -> dict[str, Any]:
    """`cells` says what they hold: a "distribution" in each row, a "probability" or a "number"."""
    node = net[name]
    if isinstance(local := node.local, Compact):
        labels: Any = [(_base(local), ""), *_causes(net, node)]
        rows = np.array(_parameters(net, node, local)).reshape(len(labels), -1)
        headings: Sequence[str] = ("cause", "state")
    else:
        labels = product(*(net[parent].states for parent in node.parents))
        rows, headings = node.table.reshape(-1, len(node.states)), node.parents
    cells, columns = "distribution", node.states
    if isinstance(local, Compact) and not isinstance(local, NoisyMax):
        cells, columns = (
            ("number", ("weight",))
            if isinstance(local, Logistic)
            else ("probability", ("strength",))
        )
    size = max(1, _CELLS_A_PAGE // (len(columns) + len(headings)))
    pages = -(-len(rows) // size)
    page = min(max(page, 0), pages - 1)
    shown = islice(enumerate(labels), page * size, (page + 1) * size)
    return {
        "name": node.name,
        "form": type(local).__name__ if isinstance(local, Compact) else "Table",
        "cells": cells,
        "headings": headings,
        "columns": columns,
        "page": page,
        "pages": pages,
        "rows": [{"index": i, "labels": key, "values": rows[i].tolist()} for i, key in shown],
    }


def with_rows(net: Network, name: str, rows: Sequence[tuple[int, Sequence[float]]]) -> Network:
    node = net[name]
    local = node.local
    numbers = np.array(_parameters(net, node, local) if isinstance(local, Compact) else node.table)
    flat = numbers.reshape(-1, 1 if _is_one_a_cause(local) else len(node.states))
    for index, values in rows:
        if not (0 <= index < len(flat) and len(values) == flat.shape[1]):
            raise InvalidArgument(
                f"Row {index} with these {len(values)} numbers is not in {name!r}."
            )
        flat[index] = values
    if not isinstance(local, Compact):
        return net.with_nodes(node._with(table=numbers))
    base, *others = numbers.tolist()
    causes = {
        cause: value
        for cause, value in zip(_causes(net, node), others, strict=True)
        if cause in local._causes or value != _no_effect(node, local)
    }
    rest = local._rest | {_base(local): base}
    return net.with_nodes(node._with(table=type(local)(causes, **rest)))


def _causes(net: Network, node: Node) -> list[Cause]:
    return [(parent, state) for parent in node.parents for state in net[parent].states]


def _parameters(net: Network, node: Node, local: Compact[Any]) -> list[Any]:
    none = _no_effect(node, local)
    return [local._rest[_base(local)], *(local._causes.get(c, none) for c in _causes(net, node))]


def _base(local: Compact[Any]) -> str:
    return "bias" if isinstance(local, Logistic) else "leak"


def _is_one_a_cause(local: object) -> bool:
    return isinstance(local, Compact) and not isinstance(local, NoisyMax)


def _no_effect(node: Node, local: Compact[Any]) -> float | list[float]:
    if isinstance(local, NoisyMax):
        return [float(state == (local.order or node.states)[0]) for state in node.states]
    return 0.0
