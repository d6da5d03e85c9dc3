"""`sepset posteriors`."""

import dataclasses
from typing import Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import options
from sepset.cli.display import print_json
from sepset.cli.frames import Output, print_frame


def posteriors(
    net: options.Net,
    cases: options.Cases,
    output: Output = None,
    targets: options.Targets = None,
    log_evidence: Annotated[
        bool, typer.Option("--log-evidence", help="Add a column with ln P(row).")
    ] = False,
    likelihood: options.Likelihood = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    method: Annotated[
        Literal["exact", "shared-tree", "per-row"],
        typer.Option(help="All are exact; the first picks the faster of the others."),
    ] = "exact",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    as_json: options.Json = False,
) -> None:
    """Every variable's posterior in every row of a table with gaps.

    The output has the input's other columns, then a column NAME=STATE for each state.
    """
    network = options.load(net)
    shared: dict[str, Any] = {
        "targets": targets or None,
        "likelihood": options.weights(network, likelihood),
        "missing": missing or (),
        "unknown": unknown,
        "method": method,
        "threads": threads,
        "max_memory": max_memory,
        "progress": True,
    }
    if output is None:
        frame = ss.posteriors(network, cases, **shared).to_frame(log_evidence=log_evidence)
        print_frame(frame, as_json)
        return
    written = ss.write_posteriors(network, cases, output, log_evidence=log_evidence, **shared)
    if as_json:
        print_json({"output": str(output), **dataclasses.asdict(written)})
    else:
        print(f"Scored {written.rows:,} row{'s' * (written.rows != 1)} into {output}.")
