"""The options that `learn`, `fit` and `select` share, and their parsing."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

import sepset as ss
from sepset.cli import options

Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A table to learn from, or - for standard input.")
]
Prior = Annotated[
    str,
    typer.Option(metavar="KIND", help="bdeu:ROWS, pseudocount:N, none, or in fit, network:ROWS."),
]
Weights = Annotated[str | None, typer.Option(metavar="COLUMN", help="Holds each row's weight.")]
Intervened = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Names the variables that each row's experiment set."),
]
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out. Repeatable.")
]
Targets = Annotated[
    list[str] | None,
    typer.Option(
        "--target", "-t", metavar="COLUMN", help="A column to favour predicting. Repeatable."
    ),
]
States = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=A,B,...", help="A column's states, in order. Repeatable."),
]
Bins = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]HOW",
        help="A number of bins, edges with commas (18,65 or 18,), width:N, target:COLUMN, or "
        "none. [default: 5, or 12 where targets are favoured]",
    ),
]
Continuous = Annotated[
    bool, typer.Option("--continuous", help="Keep columns of numbers as numbers, in place of bins.")
]
ContinuousColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--continuous-column", metavar="COLUMN", help="Keep just this one so. Repeatable."
    ),
]
Transform = Annotated[bool, typer.Option(help="Straighten skewed continuous columns.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N")]
Lags = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="Learn a dynamic network that looks so far back."),
]
Static = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="One value for a sequence. Repeatable; '' for none. [default: the constant ones]",
    ),
]


def static(columns: Sequence[str] | None) -> list[str] | None:
    return [column for column in columns if column] if columns else None


def table_arguments(
    weights: str | None,
    states: Sequence[str] | None,
    bins: Sequence[str] | None,
    missing: object,
    unknown: str,
) -> dict[str, Any]:
    """Return the keyword arguments that say how a table is read."""
    found: dict[str, Any] = {"weights": weights, "missing": missing, "unknown": unknown}
    if states:
        found["states"] = {
            n: int(t) if t.isdecimal() else t.split(",") for n, t in map(pair, states)
        }
    if bins and len(bins) == 1 and "=" not in bins[0]:
        found["bins"] = _binning(bins[0])
    elif bins and not all("=" in text for text in bins):
        raise ss.InvalidArgument("Give --bins once for all columns, or as NAME=HOW for each.")
    elif bins:
        found["bins"] = {name: _binning(text) for name, text in map(pair, bins)}
    return found


def continuous(every: bool, columns: Sequence[str] | None) -> bool | list[str]:
    """Join --continuous and --continuous-column into the one argument."""
    if every and columns:
        raise ss.InvalidArgument(
            "Give --continuous for all columns, or --continuous-column for each."
        )
    return list(columns or ()) or every


def pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise ss.InvalidArgument(f"Write {text!r} as NAME=VALUE.")
    return name, value


def _binning(text: str) -> "int | list[float] | ss.EqualWidthBins | ss.TargetBins | None":
    kind, _, detail = text.partition(":")
    if text.lower() == "none":
        return None
    if kind.lower() == "target":
        return ss.TargetBins(detail)
    if kind.lower() == "width":
        if detail and not detail.isdecimal():
            raise ss.InvalidArgument(f"In --bins, width: takes a number of bins, not {detail!r}.")
        return ss.EqualWidthBins(int(detail)) if detail else ss.EqualWidthBins()
    return int(text) if text.isdecimal() else [number(e, "--bins") for e in text.split(",") if e]


def number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ss.InvalidArgument(f"In {option}, {text!r} is no number.") from None


def prior(
    text: str, net: ss.Network | None = None, rows_by_node: Sequence[str] | None = None
) -> "ss.BDeu | ss.Pseudocount | ss.NetworkPrior | None":
    """Parse --prior. Only with `net` may it be network:ROWS."""
    kind, _, amount = text.lower().partition(":")
    if kind == "network" and net is not None:
        if isinstance(net, ss.DynamicNetwork):
            raise ss.InvalidArgument("For a dynamic network, --prior is bdeu, pseudocount or none.")
        own = {name: number(rows, "--rows-by-node") for name, rows in map(pair, rows_by_node or ())}
        if isinstance(net, ss.DAG):
            raise ss.InvalidArgument(
                "--prior network:ROWS needs tables, and this is a graph alone."
            )
        net = options.chance_part(net)
        return ss.NetworkPrior(net, number(amount, "--prior network:ROWS"), rows_by_node=own)
    if rows_by_node:
        raise ss.InvalidArgument("--rows-by-node needs --prior network:ROWS, for the other nodes.")
    if kind in ("bdeu", "pseudocount"):
        return (ss.BDeu if kind == "bdeu" else ss.Pseudocount)(number(amount or "1", "--prior"))
    if text.lower() != "none":
        raise ss.InvalidArgument(
            f"--prior is bdeu:ROWS, pseudocount:N, none or, in fit, network:ROWS, not {text!r}."
        )
    return None


def arcs(texts: Sequence[str] | None) -> list[tuple[str, str]]:
    """Parse each 'PARENT->CHILD'."""
    found = []
    for text in texts or ():
        parent, arrow, child = text.partition("->")
        if not arrow:
            raise ss.InvalidArgument(f"Write the arc {text!r} as 'PARENT->CHILD', in quotes.")
        found.append((parent.strip(), child.strip()))
    return found


def holds_transforms(output: Path | None) -> bool:
    try:
        check_output_holds_numbers(output, transform=True, softmax=False)
    except ss.InvalidArgument:
        return False
    return True


def check_output_holds_numbers(output: Path | None, transform: bool, softmax: bool) -> None:
    """Check early that the output's format holds the kinds of node that may be learned."""
    number = ss.GaussianNode("x", table=ss.Normal(0, 1))
    child = ss.Node("y", ["a", "b"], ["x"], ss.Softmax({}))
    for is_possible, nodes, complaint in (
        (True, [number], "continuous variables. Save as .json"),
        (softmax, [number, child], "a discrete child of a continuous variable. Save as .json"),
        (
            transform,
            [number.replace(transform=ss.Asinh(1))],
            "transforms. Save as .json, or pass --no-transform",
        ),
    ):
        try:
            if is_possible:
                check_output(output, ss.Network(nodes))
        except ss.InvalidArgument:
            raise ss.InvalidArgument(f"{output} cannot hold {complaint}.") from None


def check_output_holds_time(output: Path | None, with_numbers: bool) -> None:
    number = [ss.GaussianNode("x", table=ss.Normal(0, 1))] if with_numbers else []
    try:
        check_output(output, ss.example("weather").with_nodes(*number))
    except ss.InvalidArgument:
        able = " with continuous variables. Save as .json" if number else ". Save as .json or .xdsl"
        raise ss.InvalidArgument(f"{output} cannot hold a dynamic network{able}.") from None


def check_output(output: Path | None, like: "ss.Network | ss.DynamicNetwork | None" = None) -> None:
    """Check the output's folder and format early, so that no work is lost to a mistyped name.

    The format must hold a network `like` the result.
    """
    if output is None:
        return
    if not output.parent.is_dir():
        raise ss.InvalidArgument(f"There is no folder {output.parent} to save {output.name} in.")
    if output.is_dir():
        raise ss.InvalidArgument(f"{output} is a folder. Name a file.")
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        try:
            ss.write(like or ss.example("flu"), Path(folder, output.name), rename=True)
        except (ss.InvalidArgument, ss.InvalidModel) as error:
            raise ss.InvalidArgument(
                str(error).replace(str(Path(folder, output.name)), str(output))
            ) from None
