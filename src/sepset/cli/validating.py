"""`sepset evaluate`, `cross-validate` and `report`: how far a model can be trusted."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import learning_options, options
from sepset.cli.display import json_number, print_json, print_table, printable
from sepset.plotting import plot_format

Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the targets' plots: .png, .svg or .pdf.")
]


def evaluate(
    net: options.Net,
    data: options.Cases,
    targets: options.Targets = None,
    plot: Plot = None,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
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
    """How well NET, as it is, fits the cases and predicts each target."""
    _check_plot(plot, targets)
    network = options.load_any(net)
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    gaps = options.gap_labels(missing, table, network)
    found = ss.evaluate(
        network, table, targets or (), sequence=sequence, time=time, intervened=intervened,
        **learning_options.table_arguments(weights, None, None, gaps, unknown),
        threads=threads, max_memory=max_memory, max_work=max_work, scheduler=scheduler,
    )  # fmt: skip
    _show(found, plot, as_json)


def cross_validate(
    data: learning_options.Data,
    targets: options.Targets = None,
    graph: Annotated[
        str | None, typer.Option(metavar="NET", help="Fit this graph, instead of learning one.")
    ] = None,
    folds: Annotated[
        str, typer.Option(metavar="N|COLUMN", help="How many, or a column that names each row's.")
    ] = "10",
    stratify: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Spread its labels evenly over the folds.")
    ] = None,
    groups: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Keep rows with equal cells in one fold.")
    ] = None,
    favour: Annotated[
        bool, typer.Option(help="Learn each fold's network so as to predict the targets.")
    ] = True,
    plot: Plot = None,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
    lags: learning_options.Lags = None,
    static: learning_options.Static = None,
    method: Annotated[
        Literal["annealing", "hill-climbing", "chow-liu", "pc", "exact", "em", "hard-em"] | None,
        typer.Option(help="That of learn or, with --graph, of fit."),
    ] = None,
    score: Annotated[
        Literal["sparse", "bic", "aic", "bdeu", "k2", "bge"] | None, typer.Option()
    ] = None,
    prior: learning_options.Prior = "bdeu:1",
    max_parents: Annotated[int | None, typer.Option(min=0, metavar="N")] = None,
    weights: learning_options.Weights = None,
    intervened: learning_options.Intervened = None,
    ignore: learning_options.Ignore = None,
    states: learning_options.States = None,
    bins: learning_options.Bins = None,
    continuous: learning_options.Continuous = False,
    continuous_columns: learning_options.ContinuousColumns = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    seed: learning_options.Seed = 0,
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """As evaluate, with each row predicted by a network that was learned without it."""
    _check_plot(plot, targets)
    network = None if graph is None else options.load_any(graph, or_graph=True)
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    gaps = options.gap_labels(missing, table, network)
    numbers = learning_options.continuous(continuous, continuous_columns)
    chosen = {"method": method, "score": score, "max_parents": max_parents, "ignore": ignore}
    chosen["static"] = learning_options.static(static)
    if network and (numbers or bins or states):
        if isinstance(network, ss.DynamicNetwork) and not static:
            chosen["static"] = list(network.static)
        network = getattr(network, "dag", network)
    found = ss.cross_validate(
        table,
        network,
        targets or (),
        int(folds) if folds.isdecimal() else folds,
        sequence=sequence, time=time, lags=lags,
        stratify=stratify, groups=groups, favour=favour, seed=seed, progress=True,
        prior=learning_options.prior(prior), continuous=numbers, intervened=intervened,
        **{name: value for name, value in chosen.items() if value is not None},
        **learning_options.table_arguments(weights, states, bins, gaps, unknown),
        threads=threads, max_memory=max_memory, max_work=max_work, scheduler=scheduler,
    )  # fmt: skip
    _show(found, plot, as_json)


def report(
    net: options.Net,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="A table to validate it on.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")] = Path("report.html"),
    targets: options.Targets = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    weights: learning_options.Weights = None,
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
    """Write one HTML page about NET, to send to others or to print."""
    network = options.load(net)
    table = data and ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    ss.report(
        network, output, table, targets or (),
        title=title, weights=weights, unknown=unknown,
        missing=options.gap_labels(missing, table, network) if table else missing or (),
        threads=threads, max_memory=max_memory, max_work=max_work, scheduler=scheduler,
    )  # fmt: skip
    if as_json:
        print_json({"output": str(output)})
    else:
        print(printable(f"Saved in {output}."))


def _check_plot(plot: Path | None, targets: list[str] | None) -> None:
    """Refuse it before the work is done."""
    if plot_format(plot) and not targets:
        raise ss.InvalidArgument("--plot needs a --target.")


def _show(found: "ss.Validation", plot: Path | None, as_json: bool) -> None:
    if as_json:
        targets = {name: _fields(scores) for name, scores in found.items()}
        print_json(
            {
                "rows": found.rows,
                "log_likelihood": _figure(found.log_likelihood),
                "targets": targets,
            }
        )
    else:
        print(found._caption())
        print_table(found._cells())
    if plot:
        found.plot(plot)


def _fields(scores: "ss.TargetScores") -> dict[str, Any]:
    found = {"rows": scores.rows} | {name: _figure(f) for name, f in scores._figures.items()}
    if scores.confusion is None or scores.calibration is None:
        return found
    tables = {"confusion": scores.confusion.tolist(), "calibration": scores.calibration.to_dicts()}
    return found | {"states": scores.states} | tables


def _figure(figure: "ss.Measurement") -> dict[str, object]:
    numbers = {
        "value": figure,
        "standard_error": figure.standard_error,
        "baseline": figure.baseline,
    }
    return {name: json_number(None if x is None else float(x)) for name, x in numbers.items()}
