"""`sepset select` and `sepset bound`: choosing a classifier, and generalisation bounds."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import learning_options, options
from sepset.cli.display import print_json, printable

Delta = Annotated[float, typer.Option(metavar="P", help="The chance that a bound fails.")]


def select(
    data: learning_options.Data,
    target: Annotated[str, typer.Option("--target", "-t", metavar="COLUMN", help="The class.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="NET", help="Save the winner here.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw errors and learning curves: .png, .svg."),
    ] = None,
    by: Annotated[Literal["error", "log-loss", "bound"], typer.Option()] = "error",
    structures: Annotated[
        list[str] | None,
        typer.Option(
            "--structure",
            metavar="KIND",
            help="naive, tan, kdb, aode, learned, logistic, rules, lda or qda. Repeatable.",
        ),
    ] = None,
    max_k: Annotated[int, typer.Option(min=2, metavar="N", help="For kdb.")] = 3,
    folds: Annotated[int, typer.Option(min=2, metavar="N")] = 5,
    held_out: Annotated[float, typer.Option(metavar="SHARE", help="To judge the winner.")] = 0.25,
    delta: Delta = 0.05,
    refit_all: Annotated[
        bool, typer.Option("--refit-all", help="Train the winner on every row, and lose its bound.")
    ] = False,
    prior: learning_options.Prior = "pseudocount:0.5",
    ignore: learning_options.Ignore = None,
    states: learning_options.States = None,
    bins: learning_options.Bins = None,
    continuous: learning_options.Continuous = False,
    continuous_columns: learning_options.ContinuousColumns = None,
    auto_continuous: Annotated[
        bool, typer.Option("--auto-continuous", help="Compare numbers as such with their bins.")
    ] = False,
    transform: learning_options.Transform = True,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "missing",
    seed: learning_options.Seed = 0,
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """Compare classifiers of a column, choose one, and say how far to trust it."""
    learning_options.check_output(output)
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ss.InvalidArgument(f"{plot}: a plot's name must end in .png, .svg or .pdf.")
    numbers = learning_options.continuous(continuous, continuous_columns)
    if numbers and auto_continuous:
        raise ss.InvalidArgument(
            "Give only one of --continuous, --continuous-column and --auto-continuous."
        )
    if numbers or auto_continuous:
        learning_options.check_output_holds_numbers(output, transform, softmax=False)
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    gaps = options.gap_labels(missing, table)
    table_options = learning_options.table_arguments(None, states, bins, gaps, unknown)
    del table_options["weights"]
    table_options |= {"structures": structures} if structures else {}
    found = ss.classify.select(
        table, target, by=by, max_k=max_k, folds=folds, held_out=held_out, delta=delta,
        refit_all=refit_all, prior=learning_options.prior(prior), ignore=ignore or (), seed=seed,
        threads=threads, max_memory=max_memory, max_work=max_work, progress=True,
        continuous="auto" if auto_continuous else numbers,
        transform=transform, **table_options,
    )  # fmt: skip
    if output:
        ss.write(found.network, output, rename=True)
    if as_json:
        fields = ("target", "by", "training_rows", "held_out_rows", "error")
        print_json(
            {name: getattr(found, name) for name in fields}
            | {"winner": found.winner.structure, "bound": _for_json(found.bound)}
            | {
                "candidates": [
                    _inf_as_none(vars(c)) | {"bound": _for_json(c.bound)} for c in found.candidates
                ]
            }
        )
    else:
        print(printable(f"{found}\n\nSaved in {output}." if output else str(found)))
    if plot:
        found.plot(plot)


def bound(
    rows: Annotated[int | None, typer.Option("--rows", "-m", min=1, metavar="N")] = None,
    gap: Annotated[
        float | None, typer.Option(metavar="X", help="Instead of --rows: how many this gap needs.")
    ] = None,
    hypotheses: Annotated[
        str | None, typer.Option(metavar="H", help="A finite class, such as 1000 or 2^500.")
    ] = None,
    vc: Annotated[float | None, typer.Option(metavar="D", help="A VC dimension.")] = None,
    family: Annotated[
        Literal["linear", "stumps", "trees", "nearest-neighbour", "neural-network"] | None,
        typer.Option(help="A class, with --features, --leaves or --n-weights."),
    ] = None,
    features: Annotated[int | None, typer.Option(min=1, metavar="N")] = None,
    leaves: Annotated[int | None, typer.Option(min=1, max=10**5, metavar="N")] = None,
    n_weights: Annotated[int | None, typer.Option(min=1, metavar="N")] = None,
    network: Annotated[
        str | None, typer.Option(metavar="NET", help="The classifiers of --target on its graph.")
    ] = None,
    target: Annotated[str | None, typer.Option("--target", "-t", metavar="NAME")] = None,
    errors: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="So many among --rows held-out rows.")
    ] = None,
    training_error: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="X", help="Add it to the gap.")
    ] = None,
    delta: Delta = 0.05,
    as_json: options.Json = False,
) -> None:
    """How far the true error can be from the measured one, or how many rows that takes."""
    if sum(each is not None for each in (hypotheses, vc, family, network, errors)) != 1:
        raise ss.InvalidArgument(
            "Give one of --hypotheses, --vc, --family, --network and --errors."
        )
    if (rows is None) == (gap is None) or (errors is not None and (gap or training_error)):
        raise ss.InvalidArgument("Give --rows or --gap; --errors goes with --rows alone.")
    theory, count = ss.theory, None if hypotheses is None else _parse_count(hypotheses)
    if family == "trees":
        count = theory.tree_count(_required(leaves, "--leaves"), _required(features, "--features"))
    elif family in ("linear", "stumps"):
        vc = (theory.linear_vc if family == "linear" else theory.stump_vc)(
            _required(features, "--features")
        )
    elif family == "neural-network":
        vc = theory.neural_network_vc(_required(n_weights, "--n-weights"))
    elif family:
        vc = theory.nearest_neighbour_vc()
    elif network:
        vc = theory.network_vc(options.load(network), _required(target, "--target"))
    facts: dict[str, Any] = {"vc": vc} if vc is not None else {}
    lines = [f"VC dimension {vc!r}"] if family or network else []
    lines = lines if vc is not None else []
    if rows is None:
        assert gap is not None
        rows = facts["rows"] = (
            theory.vc_rows_needed(vc, gap, delta) if vc is not None
            else theory.finite_rows_needed(_required(count, "--hypotheses"), gap, delta)
        )  # fmt: skip
        lines.append(f"It takes {rows:,} rows.")
    if errors is not None:
        found = theory.held_out_bound(errors, rows, delta)
    elif vc is not None:
        found = theory.vc_bound(vc, rows, delta)
    else:
        found = theory.finite_bound(_required(count, "--hypotheses"), rows, delta)
    found = found if training_error is None else found.plus(training_error)
    is_gap = errors is None and training_error is None
    if as_json:
        print_json(_inf_as_none(facts) | {"of": "gap" if is_gap else "error"} | _for_json(found))
    else:
        subject = "The true error less the training error:" if is_gap else "The true error:"
        print("\n".join([*lines, subject, found.describe()]))


def _required(value: Any, option: str) -> Any:
    if value is None:
        raise ss.InvalidArgument(f"That class needs {option} too.")
    return value


def _parse_count(text: str) -> float:
    """Read a number of hypotheses, which may be a power such as 2^500."""
    base, sign, power = text.replace("**", "^").partition("^")
    if sign and base.isdecimal() and power.isdecimal() and len(base) * int(power[:9]) <= 10**7:
        return int(int(base) ** int(power))
    return learning_options.number(text, "--hypotheses")


def _inf_as_none(fields: dict[str, Any]) -> dict[str, Any]:
    """Replace infinite values by None, since JSON has no infinity."""
    return {name: None if value == float("inf") else value for name, value in fields.items()}


def _for_json(found: "ss.theory.Bound") -> dict[str, Any]:
    fields = ("delta", "vacuous", "withheld", "assumptions")
    return _inf_as_none({"value": float(found)}) | {name: getattr(found, name) for name in fields}
