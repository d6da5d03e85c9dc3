"""`sepset arc-strengths`, `averaged-graph` and `check-graph`: how far a graph can be trusted."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import learning_options, options
from sepset.cli.display import json_number, print_json, print_table, printable

_LEVEL = 0.05


def arc_strengths(
    net: options.Net,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="A table by which to judge the arcs.")
    ] = None,
    score: Annotated[
        Literal["bic", "aic", "bdeu", "k2", "bge", "log-likelihood", "sparse"], typer.Option()
    ] = "bic",
    weights: learning_options.Weights = None,
    intervened: learning_options.Intervened = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Each arc's bits and, with DATA, the score that it earns and its p-value."""
    network = options.load(net)
    if data is None and any((encoding, delimiter, decimal, sheet)):
        raise ss.InvalidArgument("The options for reading a table need DATA.")
    table = data and ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    found = ss.arc_strengths(
        network,
        table,
        score=score,
        weights=weights,
        intervened=intervened,
        unknown=unknown,
        missing=(missing or ()) if table is None else options.gap_labels(missing, table, network),
        threads=threads,
        max_memory=max_memory,
        max_work=max_work,
        scheduler=scheduler,
    )
    _print_frame(found, as_json)


def averaged_graph(
    net: Annotated[str, typer.Argument(metavar="NET", help="From `learn --bootstrap`, as .json.")],
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="The confidence to exceed. [default: 0.5]")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="NET", help="Save NET with this graph, to `fit`."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """The graph of the arcs that a bootstrap keeps finding."""
    network = options.load(net)
    dag = ss.averaged_graph(network, threshold)
    records = network.metadata["learning"]["bootstrap"]
    confidence = {frozenset((r["parent"], r["child"])): r["confidence"] for r in records}
    if output:
        ss.write(_rewired(network, dag), output)
    rows = [(*arc, confidence[frozenset(arc)]) for arc in dag.arcs]
    _print_rows(("parent", "child", "confidence"), sorted(rows, key=lambda r: -r[2]), as_json)
    if output and not as_json:
        print(printable(f"\nSaved in {output}. Run `sepset fit` on it to learn its tables."))


def check_graph(
    net: options.Net,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table, or - for standard input.")],
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many to list. [default: 10, in JSON all]"),
    ] = None,
    test: Annotated[Literal["g2", "chi2"], typer.Option()] = "g2",
    weights: learning_options.Weights = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Test the independences that NET's graph implies, worst first."""
    network = options.load(net, or_graph=True)
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    found = ss.check_graph(
        network,
        table,
        test=test,
        weights=weights,
        unknown=unknown,
        missing=options.gap_labels(missing, table, network),
        threads=threads,
        max_memory=max_memory,
        scheduler=scheduler,
    )
    if not as_json:
        adjusted = found["p_adjusted"]
        print(
            f"Independences tested: {adjusted.count():,}. Rejected at {_LEVEL:.0%} after Holm's "
            f"correction: {(adjusted < _LEVEL).sum():,}.\n"
        )
    _print_frame(found[: top or (None if as_json else 10)], as_json)


def _rewired(net: ss.Network, dag: ss.DAG) -> ss.Network:
    """Arcs go before others come, so that a reversed one makes no cycle."""
    for parent, child in net.dag.arcs:
        if parent not in dag.parents(child):
            net = net.without_arc(parent, child)
    for parent, child in dag.arcs:
        if parent not in net[child].parents:
            net = net.with_arc(parent, child)
    notes = {
        key: value for key, value in net.metadata.items() if key not in ("learning", "fitting")
    }
    return ss.Network(net.values(), notes)


def _print_frame(frame: Any, as_json: bool) -> None:
    _print_rows(frame.columns, frame.rows(), as_json)


def _print_rows(columns: Sequence[str], rows: Collection[Sequence[object]], as_json: bool) -> None:
    if as_json:
        print_json([dict(zip(columns, map(json_number, row), strict=True)) for row in rows])
        return
    right = [place for place in range(2, len(columns)) if columns[place] != "given"]
    print_table([columns, *([*map(_cell, row)] for row in rows)], right)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else value
