"""`sepset sensitivity`: the derivatives of a posterior with respect to the tables' entries."""

import dataclasses
from collections.abc import Sequence
from math import isnan
from pathlib import Path
from typing import Annotated, Any

import typer

import sepset as ss
from sepset.cli import decision_options, options
from sepset.cli.display import bar, print_json, print_table, probability, shown

_CURVE = [step / 10 for step in range(11)]
_FIELDS = ("node", "parents", "parent_states", "state", "value", "derivative")


def sensitivity(
    net: options.Net,
    target: Annotated[str, typer.Argument(metavar="TARGET=STATE|DECISION")],
    given: options.Given = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many entries to list.")] = 10,
    curve: Annotated[
        int | None,
        typer.Option(min=1, metavar="RANK", help="Show the whole curve of this entry instead."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a tornado, as .png, .svg or .pdf.")
    ] = None,
    change: Annotated[
        float | None,
        typer.Option(metavar="X", help="How far the tornado moves each entry. [default: 0.05]"),
    ] = None,
    likelihood: options.Likelihood = None,
    order: decision_options.Order = None,
    risk_tolerance: decision_options.RiskTolerance = None,
    recall: decision_options.Recall = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """The table entries on which a posterior depends most steeply.

    For a decision: the values of probabilities and utilities at which the best option changes.
    """
    if change is not None and plot is None:
        raise ss.InvalidArgument("--change needs --plot FILE.")
    network = decision_options.load(net, recall)
    question = options.question(network, given, likelihood, max_memory, max_work)
    question |= decision_options.attitude(network, order, risk_tolerance)
    if isinstance(network, ss.InfluenceDiagram):
        if curve or plot:
            raise ss.InvalidArgument("--curve and --plot are for a posterior. Leave them out.")
        if "=" in target and target not in network:
            raise ss.InvalidArgument(
                f"In a diagram the target is a decision alone, not {target!r}."
            )
        _print_thresholds(network, ss.sensitivity(network, target, **question)[:top], as_json)
        return
    [(name, state)] = options.pairs(network, [target]).items()
    items = ss.sensitivity(network, name, state, **question)
    if curve is not None and curve > len(items):
        raise ss.InvalidArgument(f"There are only {len(items):,} entries.")
    if plot:
        items.plot(plot, top=top, change=0.05 if change is None else change)
    if curve is not None:
        _print_curve(network, items[curve - 1], f"P({name}={state})", as_json)
    elif as_json:
        print_json([_fields(item) for item in items[:top]])
    else:
        rows = [
            (rank, _entry(network, item), probability(item.value), f"{item.derivative:+.4g}")
            for rank, item in enumerate(items[:top], 1)
        ]
        print_table([("rank", "entry", "value", "derivative"), *rows], right={0, 2, 3})


def _print_thresholds(diagram: Any, items: "Sequence[ss.DecisionThreshold]", as_json: bool) -> None:
    if as_json:
        print_json([*map(dataclasses.asdict, items)])
    elif not items:
        print("No single probability or utility changes the best option.")
    else:
        rows = [
            (rank, _entry(diagram, i), f"{i.value:.6g}", f"{i.threshold:.6g}", i.choice)
            for rank, i in enumerate(items, 1)
        ]
        print_table([("rank", "entry", "value", "threshold", "best beyond it"), *rows], {0, 2, 3})


def _print_curve(network: ss.Network, item: "ss.Sensitivity", heading: str, as_json: bool) -> None:
    values = sorted({*_CURVE, item.value})
    points = [
        (x, None if isnan(p) else p)
        for x, p in zip(values, item.curve(values).tolist(), strict=True)
    ]
    if as_json:
        print_json(_fields(item) | {"curve": points})
        return
    rows = [
        (
            f"now {probability(x)}" if x == item.value else probability(x),
            "impossible" if p is None else probability(p),
            bar(p or 0),
        )
        for x, p in points
    ]
    print_table([(_entry(network, item), heading, ""), *rows], right={0, 1})


def _fields(item: "ss.Sensitivity") -> dict[str, object]:
    return {name: getattr(item, name) for name in _FIELDS}


def _entry(network: ss.Network, item: "ss.Sensitivity | ss.DecisionThreshold") -> str:
    """Name a table's entry, as in "P(A=a | B=b)", or for a utility "U(B=b)"."""
    pairs = zip(item.parents, item.parent_states, strict=True)
    parents = ", ".join(f"{name}={shown(network[name])[state]}" for name, state in pairs)
    if item.state is None:
        return f"{item.node}({parents})"
    given = f" | {parents}" if parents else ""
    return f"P({item.node}={shown(network[item.node])[item.state]}{given})"
