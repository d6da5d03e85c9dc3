"""`sepset independent` and `sepset compare`: d-separation, and the distance between graphs."""

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import sepset as ss
from sepset.cli import options
from sepset.cli.display import print_json, printable


def independent(
    net: options.Net,
    a: Annotated[str, typer.Argument(metavar="A", help="A name, or several with commas between.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The same.")],
    given: Annotated[
        list[str] | None,
        typer.Option("--given", "-g", metavar="NAME", help="An observed variable. Repeatable."),
    ] = None,
    numbers: Annotated[
        bool, typer.Option("--numbers", help="Also test the tables, and give the bits shared.")
    ] = False,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """Does the graph make A independent of B? Says why, or shows the trail that connects them."""
    network = options.load(net, or_graph=not numbers)
    texts = () if isinstance(network, ss.DAG) else given or ()
    findings = [text for text in texts if "=" in text and not _is_names(network, text)]
    plain = options.names(network, (text for text in given or () if text not in findings))
    states = options.pairs(network, findings)
    if states:  # the graph needs none, but a misspelt one is refused
        ss.intervene(network, states)
    sides = options.names(network, [a]), options.names(network, [b])
    why, verdict = ss.explain_separation(network, *sides, [*plain, *states]), None
    if numbers:
        if plain and states:
            raise ss.InvalidArgument("With --numbers, give a state for every --given or for none.")
        verdict = ss.numerically_independent(
            network, *sides, states or plain, max_memory=max_memory, max_work=max_work
        )
    if as_json:
        statement: dict[str, object] = dict(
            zip(("a", "b", "given"), map(sorted, why.statement), strict=True)
        )
        statement["states"] = states
        found = {k: v for k, v in dataclasses.asdict(why).items() if k != "statement"}
        tested = {} if verdict is None else {"independent": verdict.holds, "bits": verdict.bits}
        print_json(statement | found | tested)
    else:
        print(printable(f"{why}" if verdict is None else f"{why}\n\n{verdict}"))


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="A network file, or an example.")],
    second: Annotated[str, typer.Argument(metavar="B", help="One over the same variables.")],
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the two side by side: .svg, .png or .dot."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """The structural Hamming distance between two networks' graphs, and the arcs that differ."""
    found = ss.compare(options.load(first, or_graph=True), options.load(second, or_graph=True))
    if plot:
        found.plot(plot)
    if as_json:
        print_json({key: getattr(found, key) for key in ("shd", "only_a", "only_b", "reoriented")})
    else:
        print(printable(str(found)))


def _is_names(net: ss.Network, text: str) -> bool:
    with suppress(ss.UnknownName, ss.InvalidArgument):
        return bool(options.names(net, [text]))
    return False
