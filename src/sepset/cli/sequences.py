"""`sepset forecast` and `sepset long-form`: the commands that only tables of sequences have."""

from pathlib import Path
from typing import Annotated

import typer

import sepset as ss
from sepset.cli import options, tables
from sepset.cli.display import print_json, printable
from sepset.errors import counted


def forecast(
    net: options.Net,
    cases: options.Cases,
    steps: Annotated[int, typer.Option(min=1, metavar="N", help="How far to look ahead.")],
    output: tables.Output = None,
    escape_formulas: tables.EscapeFormulas = True,
    targets: options.Targets = None,
    sequence: options.SequenceColumn = None,
    time: options.TimeColumn = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """A dynamic network's posteriors at the steps after each sequence's end."""
    dbn = options.load_any(net, or_graph=True)
    if not isinstance(dbn, ss.DynamicNetwork):
        raise ss.InvalidArgument(
            f"{net} has no steps. This needs a dynamic network, such as the example weather or "
            "one from `sepset learn --lags 1`."
        )
    table = ss.read_table(
        cases, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    result = ss.forecast(
        dbn, table, steps, targets=targets or None, sequence=sequence, time=time,
        output=tables.destination(output, as_json), escape_formulas=escape_formulas,
        missing=options.gap_labels(missing, table, dbn), unknown=unknown,
        threads=threads, max_memory=max_memory, max_work=max_work, progress=True,
    )  # fmt: skip
    tables.report(result, "Forecast", output, as_json)


def long_form(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table with a row a sequence.")],
    variables: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[VARIABLE...]", help="Stems to stack. [default: all with several columns]"
        ),
    ] = None,
    output: tables.Output = None,
    escape_formulas: tables.EscapeFormulas = True,
    sequence: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="It tells the rows apart. [default: number them]"),
    ] = None,
    time: Annotated[str, typer.Option(metavar="NAME", help="The new column of times.")] = "time",
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Turn columns such as bp_1 and bp_2 into a column bp, with a row for each time."""
    table = ss.read_table(
        data, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    path = tables.destination(output, as_json)
    frame = ss.long_form(
        table, variables or None, sequence=sequence, time=time, output=path,
        escape_formulas=escape_formulas,
    )  # fmt: skip
    if path is None:
        tables.print_frame(frame, as_json)
    elif as_json:
        print_json({"output": str(path), "rows": len(frame), "columns": frame.columns})
    elif str(path) != "-":
        print(printable(f"Stacked {counted(len(frame), 'row')} into {path}."))
