"""`sepset solve` and `sepset decide`: an influence diagram's best choices."""

from pathlib import Path
from typing import Annotated, Any

import typer

import sepset as ss
from sepset.cli import decision_options, learning_options, options, tables
from sepset.cli.display import json_number, json_rows, print_json, printable


def solve(
    net: options.Net,
    given: options.Given = None,
    likelihood: options.Likelihood = None,
    order: decision_options.Order = None,
    risk_tolerance: decision_options.RiskTolerance = None,
    recall: decision_options.Recall = None,
    policies: Annotated[
        list[str] | None,
        typer.Option(
            "--policy", metavar="NAME=OPTION|FILE", help="Hold a decision to your rule. Repeatable."
        ),
    ] = None,
    decision: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show its options' expected utilities alone.")
    ] = None,
    risk_profile: Annotated[
        bool, typer.Option("--risk-profile", help="Add each total utility's probability.")
    ] = False,
    tree: Annotated[bool, typer.Option("--tree", help="Add the rolled-back tree.")] = False,
    max_leaves: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Of the tree. [default: 500]")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the tree or the risk profile: .png, .svg or .pdf."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="NET", help="Save the network that follows it."),
    ] = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """The strategy with the highest expected utility: a policy for each decision."""
    if decision is not None and (policies or risk_profile or tree or plot or output):
        raise ss.InvalidArgument(
            "--decision weighs one decision's options, and gives no strategy. Leave out --policy, "
            "--risk-profile, --tree, --plot and --output."
        )
    if plot and tree == risk_profile:
        raise ss.InvalidArgument(
            "--plot needs either --tree or --risk-profile. `sepset draw` pictures the diagram."
        )
    if max_leaves and not tree:
        raise ss.InvalidArgument("--max-leaves needs --tree.")
    learning_options.check_output(output)
    diagram = decision_options.load_diagram(net, recall)
    question = options.question(diagram, given, likelihood, max_memory, max_work)
    question |= decision_options.attitude(diagram, order, risk_tolerance)
    if decision is not None:
        _print_options(ss.expected_utilities(diagram, decision, **question), as_json)
        return
    strategy = ss.solve(diagram, policies=options.pairs(diagram, policies), **question)
    extras: dict[str, Any] = {"risk_profile": strategy.risk_profile()} if risk_profile else {}
    if tree:
        extras["tree"] = strategy.tree(max_leaves=max_leaves) if max_leaves else strategy.tree()
    if plot:
        extras["tree" if tree else "risk_profile"].plot(plot)
    if output:
        ss.write(strategy.network, output)
    if as_json:
        frames = {name: json_rows(each.to_frame()) for name, each in extras.items()}
        print_json(_fields(strategy) | frames | ({"output": str(output)} if output else {}))
    else:
        saved = [f"Its network is saved in {output}."] if output else []
        print(printable("\n\n".join(map(str, [strategy, *extras.values(), *saved]))))


def _fields(strategy: "ss.Strategy") -> dict[str, object]:
    return {
        "expected_utility": json_number(strategy.expected_utility),
        "optimal": strategy.optimal,
        "best_expected_utility": json_number(strategy.best.expected_utility),
        "order": strategy.order,
        "policies": {name: json_rows(policy.to_frame()) for name, policy in strategy.items()},
    }


def _print_options(values: "ss.ExpectedUtilities", as_json: bool) -> None:
    if as_json:
        numbers = {option: json_number(value) for option, value in values.items()}
        print_json(
            {"decision": values.decision, "best": values.best, "expected_utilities": numbers}
        )
    else:
        print(printable(str(values)))


def decide(
    net: options.Net,
    cases: options.Cases,
    decision: Annotated[
        str | None, typer.Option(metavar="NAME", help="[default: the first that has no column]")
    ] = None,
    output: tables.Output = None,
    escape_formulas: tables.EscapeFormulas = True,
    order: decision_options.Order = None,
    risk_tolerance: decision_options.RiskTolerance = None,
    recall: decision_options.Recall = None,
    likelihood: options.Likelihood = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    unknown: options.Unknown = "error",
    method: tables.Regime = "exact",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """The best option for every row of a table with gaps.

    The output has the input's other columns, then the option under the decision's name,
    and a column NAME=OPTION with each option's expected utility.
    """
    diagram = decision_options.load_diagram(net, recall)
    table = ss.read_table(
        cases, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet
    )
    arguments = tables.batch_arguments(
        diagram, table, likelihood, missing, unknown, method, threads, max_memory, max_work
    )
    result = ss.decide(
        diagram,
        table,
        decision,
        output=tables.destination(output, as_json),
        escape_formulas=escape_formulas,
        scheduler=scheduler,
        **decision_options.attitude(diagram, order, risk_tolerance),
        **arguments,
    )
    tables.report(result, "Decided", output, as_json)
