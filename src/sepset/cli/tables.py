"""The commands that give a table: `posteriors`, `impute`, `surprise` and `sample`."""

from typing import Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import options
from sepset.cli.frames import EscapeFormulas, Output, deliver, destination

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
    likelihood: options.Likelihood = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    method: Regime = "exact",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Every variable's posterior in every row of a table with gaps.

    The output has the input's other columns, then a column NAME=STATE for each state.
    """
    network = options.load(net)
    how = _how(network, likelihood, missing, unknown, method, threads, max_memory, max_work)
    result = ss.posteriors(
        network,
        cases,
        targets or None,
        output=destination(output, as_json),
        escape_formulas=escape_formulas,
        scheduler=scheduler,
        log_evidence=log_evidence,
        **how,
    )
    deliver(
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
    probability: Annotated[
        bool, typer.Option("--probability", help="Add each filling's probability.")
    ] = False,
    likelihood: options.Likelihood = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    method: Regime = "exact",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Fill each row's gaps with its most probable explanation."""
    network = options.load(net)
    how = _how(network, likelihood, missing, unknown, method, threads, max_memory, max_work)
    result = ss.impute(
        network,
        cases,
        output=destination(output, as_json),
        escape_formulas=escape_formulas,
        scheduler=scheduler,
        probability=probability,
        **how,
    )
    deliver(result, "Filled", output, as_json)


def surprise(
    net: options.Net,
    cases: options.Cases,
    output: Output = None,
    escape_formulas: EscapeFormulas = True,
    likelihood: options.Likelihood = None,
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
    network = options.load(net)
    how = _how(network, likelihood, missing, unknown, method, threads, max_memory, max_work)
    deliver(
        ss.surprise(
            network,
            cases,
            output=destination(output, as_json),
            escape_formulas=escape_formulas,
            scheduler=scheduler,
            **how,
        ),
        "Scored",
        output,
        as_json,
    )


def sample(
    net: options.Net,
    n: Annotated[int, typer.Argument(metavar="N", min=0, help="How many rows.")],
    output: Output = None,
    escape_formulas: EscapeFormulas = True,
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
    network = options.load(net)
    question = options.question(network, given, likelihood, max_memory, max_work)
    result = ss.sample(
        network,
        n,
        seed=seed,
        output=destination(output, as_json),
        escape_formulas=escape_formulas,
        scheduler=scheduler,
        threads=threads,
        progress=True,
        **question,
    )
    deliver(result, "Sampled", output, as_json)


def _how(
    net: ss.Network,
    likelihood: list[str] | None,
    missing: list[str] | None,
    unknown: str,
    method: str,
    threads: int | None,
    max_memory: int | None,
    max_work: float | None,
) -> dict[str, Any]:
    return {
        "likelihood": options.numbers(net, likelihood, "likelihood"),
        "missing": missing or (),
        "unknown": unknown,
        "method": method,
        "threads": threads,
        "max_memory": max_memory,
        "max_work": max_work,
        "progress": True,
    }
