"""`sepset learn` and `sepset fit`: structure learning and parameter learning."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import learning_options, options
from sepset.cli.display import print_json, print_table, printable
from sepset.cli.nodes import transformed_name
from sepset.cli.unbinning import unbinned_arguments, with_notes_of

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="NET", help="Where to save it; .json keeps everything."),
]
Arcs = Annotated[list[str] | None, typer.Option(metavar="'A->B'", help="An arc. Repeatable.")]

_SHOWN_ARCS = 60


def learn(
    data: learning_options.Data,
    output: Output = None,
    targets: learning_options.Targets = None,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
    lags: learning_options.Lags = None,
    static: learning_options.Static = None,
    method: Annotated[
        Literal["annealing", "hill-climbing", "chow-liu", "pc", "exact"], typer.Option()
    ] = "annealing",
    score: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="sparse, bic, aic, bdeu, bdeu:ROWS, k2, bge or log-likelihood. By default, "
            "sparse for annealing on discrete columns, and else bic.",
        ),
    ] = None,
    prior: learning_options.Prior = "bdeu:1",
    start: Annotated[
        str | None, typer.Option(metavar="NET", help="A network whose graph the search begins at.")
    ] = None,
    required: Arcs = None,
    forbidden: Arcs = None,
    tiers: Annotated[
        list[str] | None,
        typer.Option("--tier", metavar="A,B,...", help="Repeat it, from causes to effects."),
    ] = None,
    max_parents: Annotated[int | None, typer.Option(min=0, metavar="N")] = None,
    max_entries: Annotated[
        float,
        typer.Option(
            metavar="N", help="The most table entries in the result's plan.", show_default="1e8"
        ),
    ] = 1e8,
    prune: Annotated[
        bool, typer.Option(help="Drop the arcs that chance would give among so many columns.")
    ] = True,
    steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Of annealing.")] = None,
    time_limit: Annotated[float | None, typer.Option(metavar="SECONDS")] = None,
    test: Annotated[Literal["g2", "chi2"], typer.Option(help="For pc.")] = "g2",
    alpha: Annotated[float, typer.Option(metavar="P", help="For pc.")] = 0.05,
    bootstrap: Annotated[
        int, typer.Option(min=0, metavar="N", help="Judge each arc by so many resamples.")
    ] = 0,
    weights: learning_options.Weights = None,
    intervened: learning_options.Intervened = None,
    ignore: learning_options.Ignore = None,
    states: learning_options.States = None,
    bins: learning_options.Bins = None,
    continuous: learning_options.Continuous = False,
    continuous_columns: learning_options.ContinuousColumns = None,
    transform: Annotated[
        bool | None,
        typer.Option(
            help="Straighten skewed continuous columns: by default, if NET can hold that."
        ),
    ] = None,
    additive: Annotated[
        bool,
        typer.Option(help="Let discrete parents just add to a mean, where that scores better."),
    ] = True,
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
    """Learn a network, graph and tables, from a table as it is."""
    learning_options.check_output(output)
    numbers = learning_options.continuous(continuous, continuous_columns)
    if is_dynamic := (lags, sequence, time) != (None, None, None):
        learning_options.check_output_holds_time(output, bool(numbers))
    if numbers:
        transform = learning_options.holds_transforms(output) if transform is None else transform
        learning_options.check_output_holds_numbers(output, transform, softmax=False)
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    gaps = options.gap_labels(missing, table)
    net = ss.learn(
        table,
        targets=targets or (),
        sequence=sequence,
        time=time,
        lags=lags,
        static=learning_options.static(static),
        method=method,
        **_score_argument(score),
        prior=learning_options.prior(prior),
        start=(options.load_any if is_dynamic else options.load)(start, or_graph=True)
        if start
        else (),
        required=learning_options.arcs(required),
        forbidden=learning_options.arcs(forbidden),
        tiers=[tier.split(",") for tier in tiers or ()],
        max_parents=max_parents,
        max_entries=int(max_entries) if max_entries.is_integer() else max_entries,
        prune=prune,
        steps=steps,
        time_limit=time_limit,
        test=test,
        alpha=alpha,
        bootstrap=bootstrap,
        ignore=ignore or (),
        continuous=numbers,
        transform=transform is not False,
        additive=additive,
        intervened=intervened,
        **learning_options.table_arguments(weights, states, bins, gaps, unknown),
        seed=seed,
        threads=threads,
        max_memory=max_memory,
        max_work=max_work,
        scheduler=scheduler,
        progress=True,
    )
    _save_and_report(net, output, as_json, _show_learning)


def fit(
    net: options.Net,
    data: learning_options.Data,
    output: Output = None,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
    static: learning_options.Static = None,
    prior: learning_options.Prior = "bdeu:1",
    rows_by_node: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=ROWS", help="One table's own weight in the prior. Repeatable."),
    ] = None,
    method: Annotated[Literal["em", "hard-em"], typer.Option()] = "em",
    fixed: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A table to keep. Repeatable.")
    ] = None,
    restarts: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="More runs of EM from random tables, in which hidden states may swap.",
        ),
    ] = None,
    tolerance: Annotated[float, typer.Option(metavar="X", help="The least gain a row.")] = 1e-7,
    max_iterations: Annotated[int, typer.Option(min=1, metavar="N")] = 1000,
    weights: learning_options.Weights = None,
    intervened: learning_options.Intervened = None,
    states: learning_options.States = None,
    bins: learning_options.Bins = None,
    continuous: learning_options.Continuous = False,
    continuous_columns: learning_options.ContinuousColumns = None,
    transform: learning_options.Transform = False,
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
    """Learn the tables of NET's graph from a table, gaps and hidden variables included.

    --states, --bins and --static are for a graph alone, in a .dagitty file. A network has its own.
    """
    learning_options.check_output(output)
    network = options.load_any(net, or_graph=True)
    numbers = learning_options.continuous(continuous, continuous_columns)
    anew = unbinned_arguments(network, numbers, transform, bool(fixed), output)
    if anew and (states or bins) and not isinstance(network, ss.DAG):
        raise ss.InvalidArgument(
            "A network keeps its states and bins, so drop --states and --bins. To fit its graph "
            "alone, write that with `sepset convert NET graph.dagitty`."
        )
    if not anew and (not isinstance(network, ss.Network) or network.continuous):
        learning_options.check_output(output, network)
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    gaps = options.gap_labels(missing, table, network)
    fitted = ss.fit(
        getattr(network, "dag", network) if anew else network,
        table,
        learning_options.prior(prior, network, rows_by_node),
        method,
        sequence=sequence,
        time=time,
        static=learning_options.static(static),
        fixed=fixed or (),
        transform=transform,
        **anew,
        restarts=restarts,
        tolerance=tolerance,
        max_iterations=max_iterations,
        intervened=intervened,
        **learning_options.table_arguments(weights, states, bins, gaps, unknown),
        seed=seed,
        threads=threads,
        max_memory=max_memory,
        max_work=max_work,
        scheduler=scheduler,
        progress=True,
    )
    _save_and_report(
        with_notes_of(network, fitted) if anew else fitted, output, as_json, _show_fitting
    )


def _score_argument(text: str | None) -> dict[str, Any]:
    """Leave it out unless it is given, since a report shows the call's arguments."""
    if text and text.startswith("bdeu:"):
        return {"score": ss.BDeu(learning_options.number(text[5:], "--score"))}
    return {} if text is None else {"score": text}


def _save_and_report(
    net: ss.Network, output: Path | None, as_json: bool, show: Callable[[ss.Network], None]
) -> None:
    if output:
        ss.write(net, output, rename=True)  # with a warning, rather than lose the work
    if as_json:
        records = {key: net.metadata[key] for key in ("learning", "fitting") if key in net.metadata}
        numbers = (
            {"continuous": net.continuous, "transforms": _transforms(net)} if net.continuous else {}
        )
        graph = {"arcs": net.dag.arcs, **_sequence_fields(net), **numbers}
        print_json({"output": output and str(output), **graph, **records})
        return
    show(net)
    print(printable(f"\nSaved in {output}.") if output else "\nUse -o NET.json to keep it.")


def _show_learning(net: ss.Network) -> None:
    record = net.metadata["learning"]
    binned = [name for name, node in net.items() if name not in net.continuous and node.bins]
    ranking = f" by the {record['ranked_by']} score" * (record["ranked_by"] != record["score"])
    bins_note = f", with bins for {', '.join(binned)}" if binned else ""
    print_table(
        [
            ("rows", f"{record['rows']:,}"),
            ("variables", f"{len(net):,}{bins_note}"),
            *_sequence_rows(net),
            *_continuous_rows(net),
            *_experiment_rows(net),
            *([("left out", ", ".join(record["left_out"]))] if record["left_out"] else []),
            *_target_rows(record.get("targets", {})),
            ("arcs", f"{len(net.dag.arcs):,}, with {net.n_parameters:,} parameters"),
            (record["score"], f"{record['score_value']:,.1f}"),
            ("method", f"{record['method']}{ranking}, until {record['stopped']}"),
        ]
    )
    if "bootstrap" in record:
        rows = []
        for arc in record["bootstrap"]:
            if arc["in_graph"] or arc["confidence"] >= 0.5:
                note = "" if arc["in_graph"] else " (not in the graph)"
                label = f"{arc['parent']} -> {arc['child']}{note}"
                rows.append((label, f"{arc['confidence']:.2f}", f"{arc['direction']:.2f}"))
        _show_arcs(["arc", "confidence", "this way"], rows)
    else:
        families = [(name, ", ".join(node.parents)) for name, node in net.items() if node.parents]
        _show_arcs(["variable", "parents"], families)


def _sequence_fields(net: object) -> dict[str, object]:
    return {"lags": net.lags, "static": net.static} if isinstance(net, ss.DynamicNetwork) else {}


def _sequence_rows(net: object) -> list[tuple[str, str]]:
    if not isinstance(net, ss.DynamicNetwork):
        return []
    rows = [("sequences", f"{net.metadata['fitting']['sequences']:,}"), ("lags", f"{net.lags}")]
    return rows + [("static", ", ".join(net.static))] * bool(net.static)


def _experiment_rows(net: ss.Network) -> list[tuple[str, str]]:
    weights = net.metadata["fitting"].get("intervened", {})
    texts = [f"{name} in {weight:,.10g} rows" for name, weight in weights.items()]
    rows = [("set by experiment", ", ".join(texts))] if texts else []
    if (arcs := net.metadata.get("learning", {}).get("reversible")) is not None:
        rows.append(("could point either way", ", ".join(map(" -> ".join, arcs)) or "no arc"))
    return rows


def _target_rows(targets: dict[str, Any]) -> list[tuple[str, str]]:
    texts = (
        f"{name}, by {own['fit']}; arcs added: {len(own['arcs_added']):,}"
        for name, own in targets.items()
    )
    return [("" if place else "targets", text) for place, text in enumerate(texts)]


def _transforms(net: ss.Network) -> dict[str, str]:
    written = {name: transformed_name(net, name) for name in net.continuous}
    return {name: text for name, text in written.items() if text != name}


def _continuous_rows(net: ss.Network) -> list[tuple[str, str]]:
    """Return the summary's lines on which columns stayed numbers, and how they are transformed."""
    rows = [("continuous", ", ".join(net.continuous))] if net.continuous else []
    transforms = enumerate(_transforms(net).values())
    return rows + [("" if place else "transforms", text) for place, text in transforms]


def _show_arcs(heading: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        print()
        print_table([heading, *rows[:_SHOWN_ARCS]], right={1, 2} if len(heading) > 2 else ())
    if len(rows) > _SHOWN_ARCS:
        print(f"and {len(rows) - _SHOWN_ARCS:,} more, which --json lists")


def _show_fitting(net: ss.Network) -> None:
    record = net.metadata["fitting"]
    outcome = "converged" if record["converged"] else "not converged"
    method = f"{record['method']}, {outcome} after {record['iterations']:,} iterations"
    print_table(
        [
            ("rows", f"{record['rows']:,}"),
            *_sequence_rows(net),
            *_continuous_rows(net),
            *_experiment_rows(net),
            *([("hidden", ", ".join(record["hidden"]))] if record["hidden"] else []),
            ("method", method if record["iterations"] else "counting, since there are no gaps"),
            ("prior", record["prior"]),
            ("log-likelihood", f"{record['log_likelihood']:,.1f}"),
            ("table rows with no data", f"{record['unseen_combinations']:,}"),
        ]
    )
