"""`sepset draw` and `sepset explore`: a picture of a network, and the explorer in a browser."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import sepset as ss
from sepset.cli import decision_options, options


def draw(
    net: options.Net,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .svg, .png or .dot file."),
    ] = None,
    given: options.Given = None,
    likelihood: options.Likelihood = None,
    bars: Annotated[bool, typer.Option(help="Show each state's probability.")] = True,
    positions: Annotated[bool, typer.Option(help="Keep the positions that NET holds.")] = True,
    trail: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Highlight an active trail between two variables."),
    ] = None,
    confidences: Annotated[
        bool, typer.Option("--confidences", help="Show those from `learn --bootstrap`.")
    ] = False,
    strengths: Annotated[
        bool, typer.Option("--strengths", help="Show each arc's bits as its width.")
    ] = False,
    against: Annotated[
        str | None, typer.Option(metavar="NET", help="Mark the differences from this network.")
    ] = None,
    beside: Annotated[
        str | None, typer.Option(metavar="NET", help="Draw this one too, with the differences.")
    ] = None,
    treatment: Annotated[
        str | None, typer.Option(metavar="NAME", help="Mark the paths from it to --outcome.")
    ] = None,
    outcome: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    hidden: options.Hidden = None,
    order: decision_options.Order = None,
    risk_tolerance: decision_options.RiskTolerance = None,
    recall: decision_options.Recall = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
) -> None:
    """Draw a network or a diagram, with its beliefs or its lags. Without -o, a pipe gets SVG."""
    if output is None and sys.stdout.isatty():
        raise typer.BadParameter("Name the picture, as in -o net.svg.")
    network = decision_options.load(net, recall, or_dynamic=not trail, or_graph=not trail)
    question: dict[str, Any]
    if isinstance(network, ss.DAG):  # which has no states, so --given takes names
        question = {"given": given and options.names(network, given), "likelihood": likelihood}
    else:
        question = options.question(network, given, likelihood, max_memory, max_work)
    question |= decision_options.attitude(network, order, risk_tolerance)
    if treatment or outcome or hidden:
        question |= options.causal_question(network, treatment, outcome, hidden)
    active = trail and _active_trail(network, *trail, question)
    if trail and not active:
        print("warning: no trail between the two is active.", file=sys.stderr)
    picture = ss.draw(
        network,
        output,
        bars=bars,
        positions=positions,
        trail=active,
        confidences=confidences,
        strengths=strengths,
        against=None if against is None else options.load(against),
        beside=None if beside is None else options.load(beside),
        **question,
    )
    if output is None:
        sys.stdout.buffer.write(picture.svg.encode())


def _active_trail(net: ss.Network, a: str, b: str, question: dict[str, Any]) -> list[str] | None:
    """Return an active trail between `a` and `b` under the evidence, or None.

    Soft evidence counts as an observed child of its variable. Findings on the ends are ignored.
    """
    reports = [(name, f"soft evidence on {name}") for name in question["likelihood"]]
    given = {*question["given"], *(report for _, report in reports)} - {net[a].name, net[b].name}
    return ss.active_trail(ss.DAG([*net.dag.arcs, *reports], net.names), a, b, given)


def explore(
    net: Annotated[
        str | None, typer.Argument(metavar="[NET]", help="A network file, or an example's name.")
    ] = None,
    given: options.Given = None,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="N", help="[default: a free one]", show_default=False
        ),
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
) -> None:
    """Observe, ask, edit and learn in the browser. It runs on this machine, until Ctrl-C."""
    network = ss.Network([]) if net is None else options.load_any(net)
    if net and "name" not in network.metadata:  # the page names its files after it
        network = _named(network, Path(net).name.partition(".")[0])
    is_dynamic = isinstance(network, ss.DynamicNetwork)
    findings = (_pairs_with_steps if is_dynamic else options.pairs)(network, given)
    with ss.explore(network, findings, port=port, browser=browser, wait=False) as explorer:
        print(f"The explorer is at {explorer.url}\nPress Ctrl-C to stop it.", flush=True)
        explorer.wait()
        if explorer.unsaved:
            print("\nThere is unsaved work. Save it, or press Ctrl-C again.", file=sys.stderr)
            explorer.wait()


def _named(model: Any, name: str) -> Any:
    metadata = {**model.metadata, "name": name}
    if isinstance(model, ss.DynamicNetwork):
        return ss.DynamicNetwork(model.nodes, model.static, metadata)
    if isinstance(model, ss.InfluenceDiagram):
        return ss.InfluenceDiagram(model.values(), model.recall, metadata)
    return ss.Network(model.values(), metadata)


def _pairs_with_steps(net: Any, texts: Sequence[str] | None) -> dict[str, str]:
    """Parse each NAME=VALUE or NAME[STEP]=VALUE."""
    by_step: dict[str, list[str]] = {}
    for text in texts or ():
        found = re.fullmatch(r"(.+?)(\[\d+\])(=.*)", text)
        step, pair = (found[2], found[1] + found[3]) if found and found[1] in net else ("", text)
        by_step.setdefault(step, []).append(pair)
    return {
        name + step: value
        for step, own in by_step.items()
        for name, value in options.pairs(net, own).items()
    }
