"""A node's numbers as a grid to edit: a row for each combination of parents, or for each cause."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import sepset as ss
from sepset.errors import InvalidArgument
from sepset.explorer.models import nodes_of, role_of, shown_states_of, source_of, states_of
from sepset.explorer.wording import finite, title_of
from sepset.model import edits
from sepset.model.continuous.linear_gaussian import LinearGaussian
from sepset.model.local.interface import Grid
from sepset.model.network import Network
from sepset.model.node import Node

_CELLS_A_PAGE = 2400


def grid_of(node: Node) -> Grid:
    """Return a node's own parameters, for reading. `with_rows` changes them."""
    return node._local._grid(node._family)


def is_compact(node: Node) -> bool:
    """Whether its rows are a baseline and then its causes, instead of combinations of parents."""
    return not (node._local._STORES_TABLE or type(node._local) is LinearGaussian)


def node_at(net: Network, name: str, step: int | None) -> tuple[int, Node]:
    """Return the node that a variable has at a step, by default a late one, with its first step."""
    nodes = nodes_of(net, name)
    first = max(each for each in nodes if step is None or each <= max(step, 0))
    return first, nodes[first]


def form_of(node: Node) -> str:
    return type(node._local).__name__


def grid(net: Network, name: str, page: int, step: int | None = None) -> dict[str, Any]:
    """Return one page of a node's grid, labelled as its card is."""
    step, node = node_at(net, name, step)
    headings, labels, columns, _, rows = grid_of(node)
    if is_compact(node) and not node._family.discrete:
        headings = headings[:1]  # the other is for its parents' states
    size = max(1, _CELLS_A_PAGE // (len(columns) + len(headings)))
    pages = -(-len(rows) // size)
    page = min(max(page, 0), pages - 1)
    on_page = islice(enumerate(labels), page * size, (page + 1) * size)
    short, titles = dict[str, dict[str, str]](), dict[str, str]()
    for member in (node.name, *node.parents):
        variable, lag = source_of(net, member)
        each = net[variable]
        short[member] = dict(zip(states_of(each), shown_states_of(each), strict=True))
        titles[member] = title_of(each) + (f" (t−{lag})" if lag else "")
    weights = {f"weight of {p}": f"weight of {titles[p]}" for p in node.parents}
    n_baselines = len(rows) - sum(len(short[parent]) or 1 for parent in node.parents)

    def shown(index: int, key: tuple[str, ...]) -> tuple[str, ...]:
        if not is_compact(node):
            return tuple(short[p][state] for p, state in zip(headings, key, strict=True))
        own = key if index < n_baselines else (titles[key[0]], short[key[0]].get(key[1], ""))
        return own[: len(headings)]

    return {
        "name": node.name,
        "step": step,
        "steps": list(nodes_of(net, name)),
        "meaning": _meaning(node),
        "headings": headings if is_compact(node) else [titles[parent] for parent in headings],
        "columns": tuple((short[node.name] or weights).get(label, label) for label in columns),
        "page": page,
        "pages": pages,
        "rows": [
            {"index": i, "labels": shown(i, key), "values": [*map(finite, rows[i].tolist())]}
            for i, key in on_page
        ],
    }


def with_rows(node: Node, rows: Iterable[tuple[int, Sequence[float]]]) -> Node:
    """Return the node with rows of its grid replaced, each given with its index."""
    by_index, whole = dict(rows), grid_of(node)
    if strays := [index for index in by_index if not 0 <= index < len(whole.numbers)]:
        raise InvalidArgument(f"{node.name!r} has no row number {strays[0]}.")
    labels = enumerate(islice(whole.labels, max(by_index, default=0) + 1))
    return edits.with_rows(node, {key: by_index[i] for i, key in labels if i in by_index})


def _meaning(node: Node) -> str:
    """Say what the numbers are."""
    if role_of(node) == "utility":
        return "What each combination is worth, or “forbidden”. Utilities add up."
    if isinstance(node, ss.GaussianNode):
        terms = "what each term adds" if is_compact(node) else "each weight times its parent"
        added = f"{terms}, plus " if is_compact(node) or node._family.continuous else ""
        subject = node._formula if node.transform else "It"
        return f"{subject} is the mean, plus {added}Gaussian noise of that sd."
    match node.local:
        case ss.NoisyOr(on=on):
            return f"Noisy-OR: the probability that each cause alone makes it {on}."
        case ss.NoisyMax(order=order) if order:
            return f"Noisy-MAX: the effect of each cause alone. By severity: {' < '.join(order)}."
        case ss.Logistic(on=on):
            return f"Logistic: what each cause adds to the log-odds of {on}."
        case ss.Softmax():
            return "Softmax: what each term adds to the score of each state."
    return "Each row sums to 1."
