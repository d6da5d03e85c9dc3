"""`sepset identify` and `sepset effect`: whether a table can give a causal effect, and its size."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

import sepset as ss
from sepset.cli import learning_options, options
from sepset.cli.display import json_rows, print_json, printable

_SHOWN = 10  # adjustment sets, and instruments

Graph = Annotated[
    str, typer.Argument(metavar="GRAPH", help="A .dagitty file, a network file, or an example.")
]
Treatment = Annotated[
    str | None,
    typer.Argument(
        metavar="[TREATMENT]", help="A name, or several with commas. [default: GRAPH's]"
    ),
]
Outcome = Annotated[str | None, typer.Argument(metavar="[OUTCOME]", help="The same.")]
Adjust = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Your own adjustment set, to check. Repeatable; '' for none."
    ),
]


def identify(
    graph: Graph,
    treatment: Treatment = None,
    outcome: Outcome = None,
    hidden: options.Hidden = None,
    given: Annotated[
        list[str] | None,
        typer.Option("--given", "-g", metavar="NAME", help="For the effect given it. Repeatable."),
    ] = None,
    adjust: Adjust = None,
    as_json: options.Json = False,
) -> None:
    """The formula for an effect, what to adjust for, and any instruments; or why there is none."""
    model = _load(graph)
    question = options.causal_question(model, treatment, outcome, hidden)
    conditions = options.names(model, given or ())
    found: dict[str, Any] = {}
    try:
        estimand = ss.identify(model, **question, given=conditions)
        found = {"identifiable": True, "method": estimand.method, "formula": str(estimand)}
        found |= {
            "latex": estimand.latex,
            "adjusted": estimand.adjusted,
            "mediators": estimand.mediators,
        }
        lines = [f"Identified: {estimand.method}.", str(estimand)]
    except ss.NotIdentifiable as error:
        found = {"identifiable": False, "reason": str(error)}
        found |= {"variables": error.variables, "hidden": error.hidden}
        lines = [str(error)]
    if not conditions:
        sets = [*map(sorted, islice(ss.adjustment_sets(model, **question), _SHOWN + 1))]
        best, instruments = (
            ss.efficient_adjustment_set(model, **question),
            ss.instruments(model, **question),
        )
        found |= {"adjustment_sets": sets[:_SHOWN], "more_adjustment_sets": len(sets) > _SHOWN}
        found |= {"efficient_adjustment_set": None if best is None else sorted(best)}
        found |= {"instruments": [each._asdict() for each in instruments]}
        lines += _listed("Minimal adjustment sets", [*map(_braced, sets)])
        lines += [] if best is None else [f"The most efficient set: {_braced(sorted(best))}"]
        lines += _listed("Instruments", [*map(str, instruments)])
    own = (
        options.names(model, adjust) if adjust else ss.check_adjustment(model, **question).adjusted
    )
    if adjust or own:
        check = ss.check_adjustment(model, **question, adjust=[*own, *conditions])
        fields = ("adjusted", "valid", "path", "forbidden", "unmeasured")
        found["check"] = {field: getattr(check, field) for field in fields}
        lines += ["", str(check)]
    if as_json:
        print_json(found)
    else:
        print(printable("\n".join(lines)))


def effect(
    graph: Graph,
    data: learning_options.Data,
    treatment: Treatment = None,
    outcome: Outcome = None,
    hidden: options.Hidden = None,
    given: Annotated[
        list[str] | None,
        typer.Option("--given", "-g", metavar="NAME=STATE", help="A subgroup. Repeatable."),
    ] = None,
    adjust: Adjust = None,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="STATE BASELINE", help="Give just this difference."),
    ] = None,
    outcome_state: Annotated[
        str | None, typer.Option(metavar="STATE", help="With --compare: whose probability.")
    ] = None,
    bootstrap: Annotated[int, typer.Option(min=0, metavar="N", help="Resamples.")] = 200,
    interval: Annotated[float, typer.Option(metavar="P", help="The intervals' level.")] = 0.95,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.")] = None,
    prior: learning_options.Prior = "bdeu:1",
    weights: learning_options.Weights = None,
    states: learning_options.States = None,
    bins: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]HOW", help="As in learn. [default: numbers stay numbers]"),
    ] = None,
    continuous_columns: Annotated[
        list[str] | None,
        typer.Option(
            "--continuous-column",
            metavar="COLUMN",
            help="A number, however few its values. Repeatable.",
        ),
    ] = None,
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
    """Estimate a causal effect from a table, with its interval and what it assumes."""
    if outcome_state is not None and not compare:
        raise ss.InvalidArgument("--outcome-state needs --compare STATE BASELINE.")
    model = _load(graph)
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    gaps = options.gap_labels(missing, table, model)
    found = ss.causal_effect(
        model,
        table,
        **options.causal_question(model, treatment, outcome, hidden),
        bootstrap=bootstrap,
        given=dict(map(learning_options.pair, given or ())),
        adjust=options.names(model, adjust) if adjust else None,
        interval=interval,
        prior=learning_options.prior(prior),
        **learning_options.table_arguments(weights, states, bins, gaps, unknown),
        continuous=continuous_columns or None,
        transform=transform,
        seed=seed,
        threads=threads,
        max_memory=max_memory,
        max_work=max_work,
        scheduler=scheduler,
        progress=True,
    )
    contrasts = found._contrasts()
    if compare:
        state, baseline = (_states(text, found.estimand.treatment) for text in compare)
        outcomes = found._outcomes_to_show()
        if outcome_state is not None:
            outcomes = [_states(outcome_state, found.estimand.outcome)]
        contrasts = [found.difference(state, baseline, each) for each in outcomes]
    if plot:
        found.plot(plot)
    if not as_json:
        print(printable(found._in_words(contrasts)))
        return
    print_json(
        {
            "method": found.estimand.method,
            "formula": str(found.estimand),
            "estimator": found.estimator,
            "rows": found.rows,
            "interval": found.interval,
            "levels": json_rows(found.to_frame()),
            "differences": [row for each in contrasts for row in json_rows(each.to_frame())],
            "unsupported": json_rows(found.unsupported),
            "assumptions": found.assumptions,
        }
    )


def _states(text: str, names: tuple[str, ...]) -> object:
    return text if len(names) == 1 else tuple(text.split(","))


def _braced(names: list[str]) -> str:
    return f"{{{', '.join(names)}}}" if names else "{}, since nothing confounds"


def _listed(heading: str, items: list[str]) -> list[str]:
    more = ["  and more"] * (len(items) > _SHOWN)
    return [
        "",
        f"{heading}:{'' if items else ' none'}",
        *(f"  {each}" for each in items[:_SHOWN]),
        *more,
    ]


def _load(graph: str) -> ss.Network:
    if options.is_table(graph):
        raise ss.InvalidArgument(
            f"{graph} names a table, and the causal graph comes first. Write what causes what in a "
            "file such as graph.dagitty, as in: dag { age -> drug  age -> cure  drug -> cure }"
        )
    return options.load(graph, or_graph=True)
