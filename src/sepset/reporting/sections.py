"""The report's tables, as plain text that the page escapes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.errors import counted
from sepset.inference.interval import FEW_ROWS, rows_in_words
from sepset.model.bins import shown_states
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.reporting.origin import Origin
from sepset.validation.target_scores import TargetScores

if TYPE_CHECKING:
    import polars as pl

_MOST_ROWS, _MOST_STATES = 60, 12


class Table(NamedTuple):
    """Text under `headings`. The first `n_labels` columns are words, and the rest numbers."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int
    caption: str = ""
    marked: Sequence[int] = ()  # the rows with little data
    note: str = ""


def summary(origin: Origin) -> Iterator[tuple[str, str]]:
    net, learning, fitting = origin.net, origin.learning, origin.fitting
    yield (
        "Variables",
        f"{len(net):,}" + f", {len(net.continuous):,} of them continuous" * bool(net.continuous),
    )
    yield "Arcs", f"{len(net.dag.arcs):,}"
    yield "Parameters", f"{net.n_parameters:,}"
    if isinstance(fitting.get("rows"), int):
        yield "Fitted to", counted(fitting["rows"], "row")
        yield "Prior", str(fitting.get("prior"))
    if "method" in learning:
        score = learning.get("ranked_by", learning.get("score"))
        yield "Graph", f"learned by {learning['method']}, with the score {score}"
    if targets := learning.get("targets"):
        yield "With arcs added to predict", ", ".join(targets)


def columns(origin: Origin, gaps: Mapping[str, float] | None) -> Table:
    rows = [
        (name, *_reading(origin.net, node), *([] if gaps is None else [_share(gaps[name])]))
        for name, node in origin.net.items()
    ]
    left_out = origin.left_out.items()
    rows += [(name, "left out", why, *[""] * (gaps is not None)) for name, why in left_out]
    return Table(["column", "read as", "", *["gaps"] * (gaps is not None)], rows, 3)


def _share(share: float) -> str:
    return (
        "none"
        if not share
        else "all"
        if share > 1 - 1e-12
        else f"{share:.1%}"
        if share >= 1e-3
        else "<0.1%"
    )


def _reading(net: Network, node: Node) -> tuple[str, str]:
    if gaussian := net._gaussians.get(node.name):
        return "a number", f"straightened to {gaussian._formula}" if gaussian.transform else ""
    states = shown_states(node.states, node.bins)
    more = f"; and {len(states) - _MOST_STATES:,} more" * (len(states) > _MOST_STATES)
    kind = (
        f"a number in {counted(len(states), 'bin')}" if node.bins else counted(len(states), "label")
    )
    return kind, "; ".join(states[:_MOST_STATES]) + more


def strengths(frame: "pl.DataFrame") -> Table:
    def cell(heading: str, value: float | None) -> str:
        if value is None:
            return ""
        if heading == "p_value":
            return f"{value:.2g}" if value >= 1e-4 else "<0.0001"
        return format(value, {"bits": ".3f", "rows": ",.0f"}.get(heading, ",.1f"))

    rows = [(*row[:2], *map(cell, frame.columns[2:], row[2:])) for row in frame.iter_rows()]
    return Table([heading.replace("_", " ") for heading in frame.columns], rows, 2)


def confusion(scores: TargetScores) -> Table | None:
    if scores.confusion is None or scores.rmse is not None or len(scores.states) > _MOST_STATES:
        return None
    rows = [
        (s, *(f"{n:,.0f}" for n in row))
        for s, row in zip(scores.states, scores.confusion, strict=True)
    ]
    return Table([f"true {scores.target}", *(f"predicted {s}" for s in scores.states)], rows, 1)


def parameters(net: Network, node: Node) -> Table:
    """Return a node's grid, with the rows of data behind each of its lines or behind them all."""
    headings, labels, columns, cells, numbers = node._local._grid(node._family)
    short = {
        name: dict(
            zip(
                net[name]._states,
                shown_states(net[name]._states, getattr(net[name], "bins", None)),
                strict=True,
            )
        )
        for name in (node.name, *node.parents)
    }
    counts, is_table = _counts_by_line(node, headings), node._local._STORES_TABLE
    rows = []
    for line, key in enumerate(islice(labels, _MOST_ROWS)):
        states = (short.get(h, {}).get(s, s) for h, s in zip(headings, key, strict=True))
        figures = [_figure(x, cells != "number") for x in numbers[line]]
        rows.append((*states, *figures, *([] if counts is None else [rows_in_words(counts[line])])))
    gaussian = net._gaussians.get(node.name)
    caption = (gaussian._formula if gaussian else node.name) + f" ({node.title})" * bool(node.title)
    caption += f" given {', '.join(node.parents)}" * bool(node.parents)
    notes = [node.description or "", node._local._grid_legend()]
    if len(numbers) > _MOST_ROWS:
        notes.append(f"And {counted(len(numbers) - _MOST_ROWS, 'more line')}.")
    if counts is None and node.counts is not None:
        notes.append(f"From {rows_in_words(node.counts.sum())} rows.")
    own = (short[node.name].get(c, c) if is_table else c for c in columns)
    marked = [] if counts is None else np.flatnonzero(counts < FEW_ROWS).tolist()
    every = [*headings, *own, *["rows"] * (counts is not None)]
    return Table(every, rows, len(headings), caption, marked, " ".join(filter(None, notes)))


def _counts_by_line(node: Node, headings: Sequence[str]) -> Floats | None:
    if node.counts is None or [*headings] != [*node._family.discrete]:
        return None
    return (node.counts.sum(axis=-1) if node._states else node.counts).ravel()


def _figure(number: float, is_probability: bool) -> str:
    if not is_probability:
        return f"{number:,.0f}" if 1e4 <= abs(number) < 1e15 else f"{number:.4g}"
    return "<0.001" if 0 < number < 5e-4 else ">0.999" if 0.9995 <= number < 1 else f"{number:.3f}"
