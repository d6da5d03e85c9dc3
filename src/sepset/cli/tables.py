"""`sepset posteriors`, `impute`, `surprise` and `sample`: the commands that output a table."""

import dataclasses
import json
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import accumulate
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import options
from sepset.cli.display import json_number, print_json, print_table, printable
from sepset.labels import Labels, number_of
from sepset.plotting import plot_format

if TYPE_CHECKING:
    import polars as pl

_SHOWN_ROWS = 20

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .parquet or .xlsx file."),
]
EscapeFormulas = Annotated[
    bool, typer.Option(help="In CSV, keep labels from running as formulas in a spreadsheet.")
]
Regime = Annotated[
    Literal["exact", "shared-tree", "per-row"],
    typer.Option(help="All are exact; the first picks the faster of the others."),
]


def posteriors(
    net: options.Net,
    cases: options.Cases,
    output: Output = None,
    escape_formulas: EscapeFormulas = True,
    targets: options.Targets = None,
    log_evidence: Annotated[
        bool, typer.Option("--log-evidence", help="Add a column with ln P(row).")
    ] = False,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
    filtering: options.Filtering = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Beliefs over time: .png, .svg or .pdf.")
    ] = None,
    plot_sequences: Annotated[
        list[str] | None,
        typer.Option("--plot-sequence", metavar="KEY", help="A sequence to plot. Repeatable."),
    ] = None,
    likelihood: options.Likelihood = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    method: Annotated[
        Literal["exact", "shared-tree", "per-row", "particle-filter"],
        typer.Option(
            help="exact picks the faster of the next two, which are exact too. particle-filter "
            "approximates a dynamic network."
        ),
    ] = "exact",
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="For particle-filter.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For particle-filter.")] = 0,
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Every variable's posterior in every row of a table with gaps.

    The output has the input's other columns, then a column NAME=STATE for each state,
    or NAME.mean and NAME.sd for a continuous variable.
    """
    network = options.load_any(net)
    if plot_format(plot) and not isinstance(network, ss.DynamicNetwork):
        raise ss.InvalidArgument("--plot shows beliefs over time, so it needs a dynamic network.")
    if plot_sequences and not plot:
        raise ss.InvalidArgument("--plot-sequence needs --plot FILE.")
    table = ss.read_table(
        cases, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    arguments = batch_arguments(
        network, table, likelihood, missing, unknown, method, threads, max_memory, max_work
    )
    arguments |= {"sequence": sequence, "time": time, "filtering": filtering}
    arguments |= {"samples": samples, "seed": seed}
    if plot:  # answers that go to a file are not kept, so these are found apart from them
        with warnings.catch_warnings(action="ignore"):
            found = ss.posteriors(network, table, targets or None, **arguments)
        found.plot(plot, targets or None, sequences=plot_sequences or None)
    result = ss.posteriors(
        network,
        table,
        targets or None,
        output=destination(output, as_json),
        escape_formulas=escape_formulas,
        scheduler=scheduler,
        log_evidence=log_evidence,
        **arguments,
    )
    report(
        result.to_frame() if isinstance(result, ss.Posteriors) else result,
        "Scored",
        output,
        as_json,
    )


def impute(
    net: options.Net,
    cases: options.Cases,
    output: Output = None,
    escape_formulas: EscapeFormulas = True,
    fill: Annotated[
        Literal["joint", "each", "draw"],
        typer.Option(help="The row's best explanation, each cell's own mode or mean, or a sample."),
    ] = "joint",
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For --fill draw.")] = 0,
    probability: Annotated[
        bool, typer.Option("--probability", help="Add each filling's probability.")
    ] = False,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
    likelihood: options.Likelihood = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    method: Regime = "exact",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Fill each row's gaps with its most probable explanation, or as --fill says."""
    network = options.load_any(net)
    table = ss.read_table(
        cases, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    arguments = batch_arguments(
        network, table, likelihood, missing, unknown, method, threads, max_memory, max_work
    )
    result = ss.impute(
        network,
        table,
        output=destination(output, as_json),
        escape_formulas=escape_formulas,
        scheduler=scheduler,
        sequence=sequence,
        time=time,
        fill=fill,
        seed=seed,
        probability=probability,
        **arguments,
    )
    if as_json and not isinstance(result, ss.Written):
        _print_records(_with_numbers(result, network))
    else:
        report(result, "Filled", output, as_json)


def surprise(
    net: options.Net,
    cases: options.Cases,
    output: Output = None,
    escape_formulas: EscapeFormulas = True,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
    filtering: options.Filtering = False,
    likelihood: options.Likelihood = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    method: Regime = "exact",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """How improbable each observed cell is, given the rest of its row, in bits."""
    network = options.load_any(net)
    table = ss.read_table(
        cases, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    arguments = batch_arguments(
        network, table, likelihood, missing, unknown, method, threads, max_memory, max_work
    )
    report(
        ss.surprise(
            network,
            table,
            output=destination(output, as_json),
            escape_formulas=escape_formulas,
            scheduler=scheduler,
            sequence=sequence,
            time=time,
            filtering=filtering,
            **arguments,
        ),
        "Scored",
        output,
        as_json,
    )


def sample(
    net: options.Net,
    n: Annotated[int, typer.Argument(metavar="N", min=0, help="How many rows, or sequences.")],
    output: Output = None,
    escape_formulas: EscapeFormulas = True,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="In each sequence of a dynamic network.")
    ] = None,
    sequence: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The new column of sequences. [default: sequence]"),
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="NAME", help="The new column of steps. [default: time]")
    ] = None,
    given: options.Given = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="[default: a fresh one]")
    ] = None,
    likelihood: options.Likelihood = None,
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Exact samples from the network, or from its posterior under evidence."""
    network = options.load_any(net)
    question = options.question(network, given, likelihood, max_memory, max_work)
    question["likelihood"] = question["likelihood"] or None
    result = ss.sample(
        network,
        n,
        steps=steps,
        sequence=sequence,
        time=time,
        seed=seed,
        output=destination(output, as_json),
        escape_formulas=escape_formulas,
        scheduler=scheduler,
        threads=threads,
        progress=True,
        **question,
    )
    report(result, "Sampled", output, as_json)


def batch_arguments(
    net: ss.Network,
    table: object,
    likelihood: list[str] | None,
    missing: list[str] | None,
    unknown: str,
    method: str,
    threads: int | None,
    max_memory: int | None,
    max_work: float | None,
) -> dict[str, Any]:
    """Return the keyword arguments that every query over a table of cases takes."""
    return {
        "likelihood": options.numbers(net, likelihood, "likelihood") or None,
        "missing": options.gap_labels(missing, table, net),
        "unknown": unknown,
        "method": method,
        "threads": threads,
        "max_memory": max_memory,
        "max_work": max_work,
        "progress": True,
    }


def _with_numbers(frame: "pl.DataFrame", net: ss.Network) -> Iterator[dict[str, object]]:
    """Yield the rows, with a continuous variable's cells as numbers even if a file has text."""
    titles = Labels({net[name].title or name for name in net.continuous})
    names = Labels(net)

    def is_continuous(heading: str) -> bool:
        own = names.candidates(heading)
        return own[0] in net.continuous if own else bool(titles.candidates(heading))

    headings = [*filter(is_continuous, frame.columns)]
    for row in frame.iter_rows(named=True):
        numbers = ((heading, number_of(row[heading])) for heading in headings)
        yield row | {heading: number for heading, number in numbers if not isnan(number)}


def destination(output: Path | None, as_json: bool) -> Path | None:
    """Return the path to write to, or None to print a frame. A pipe gets all of it, as CSV."""
    if str(output) == "-" or (output is None and not sys.stdout.isatty()):
        return None if as_json else Path("-")
    return output


def report(
    result: "pl.DataFrame | ss.Written", verb: str, output: Path | None, as_json: bool
) -> None:
    """Print the resulting frame, or say where it was written."""
    if not isinstance(result, ss.Written):
        print_frame(result, as_json)
    elif output is None or str(output) == "-":
        pass  # the table itself went to standard output
    elif as_json:
        print_json({"output": str(output), **dataclasses.asdict(result)})
    else:
        noun = "row" if result.rows == 1 else "rows"
        print(printable(f"{verb} {result.rows:,} {noun} into {output}."))


def _print_records(rows: Iterable[dict[str, object]]) -> None:
    records = ({name: json_number(v) for name, v in row.items()} for row in rows)
    print("[" + ",\n".join(json.dumps(row, default=str) for row in records) + "]")


def print_frame(frame: "pl.DataFrame", as_json: bool) -> None:
    """Print a whole frame as JSON, or else the rows and columns that fit on the terminal."""
    if as_json:
        _print_records(frame.iter_rows(named=True))
    else:
        rows = [frame.columns, *([*map(_cell, row)] for row in frame.head(_SHOWN_ROWS).iter_rows())]
        ends = accumulate(2 + max(map(len, column)) for column in zip(*rows, strict=True))
        width = max(1, sum(end - 2 <= shutil.get_terminal_size().columns for end in ends))
        numeric = {place for place, dtype in enumerate(frame.dtypes) if dtype.is_numeric()}
        print_table((row[:width] for row in rows), right=numeric)
        if len(frame) > _SHOWN_ROWS or width < frame.width:
            print(
                f"\nShowing {len(rows) - 1} of {len(frame):,} rows and {width} of {frame.width:,} "
                "columns. Use -o FILE to keep them all."
            )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return (
            "NaN" if isnan(value) else f"{value:.2e}" if 0 < abs(value) < 1e-3 else f"{value:.4f}"
        )
    return "" if value is None else str(value)
