"""`sepset info`: a network's size, and the cost of exact inference on it."""

from typing import Annotated

import typer

import sepset as ss
from sepset.cli import dynamic_info, options
from sepset.cli.display import print_json, print_table, printable, shown
from sepset.cli.nodes import kind_of, node_fields, print_node


def info(
    net: options.Net,
    targets: options.Targets = None,
    given: options.Given = None,
    nodes: Annotated[bool, typer.Option("--nodes", help="List each variable too.")] = False,
    described: Annotated[
        list[str] | None,
        typer.Option(
            "--node", metavar="NAME", help="Show its table or regressions instead. Repeatable."
        ),
    ] = None,
    factorisation: Annotated[
        bool, typer.Option("--factorisation", help="Print the joint as a product too.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """A network's size, and the plan for all marginals or for the targets.

    Of an influence diagram it also gives the decisions, the utilities and the recall.
    Of a dynamic network it gives the static variables and the lags, and no plan.
    Of a graph alone it gives the size, and the nodes that are marked.
    """
    network = options.load_any(net, or_graph=not (targets or given or described))
    if isinstance(network, ss.DAG):
        _print_graph(network, nodes, factorisation, as_json)
        return
    if described:
        if targets or given or nodes or factorisation:
            raise ss.InvalidArgument("--node shows that node alone. Drop the other options.")
        names = [network[name].name for name in described]
        if isinstance(network, ss.DynamicNetwork):
            dynamic_info.print_nodes(network, names, as_json)
        else:
            _print_nodes(network, names, as_json)
        return
    if isinstance(network, ss.DynamicNetwork):
        if targets or given or factorisation:
            raise ss.InvalidArgument(
                "--target, --given and --factorisation need a static network. `sepset convert NET "
                "OUT --unroll STEPS` writes one."
            )
        dynamic_info.print_summary(network, nodes, as_json)
        return
    states = {n: shown(node) for n, node in network.items() if node._states}
    of_diagram = _diagram_fields(network)
    if of_diagram and factorisation:
        raise ss.InvalidArgument(
            "--factorisation is for networks, since decisions and utilities have no probabilities. "
            "--nodes lists each node's parents."
        )
    kinds = {n: {"kind": kind_of(node)} if of_diagram else {} for n, node in network.items()}
    sizes: dict[str, object] = {
        "variables": len(network),
        **({"continuous": len(network.continuous)} if network.continuous else {}),
        **of_diagram,
        "arcs": len(network.dag.arcs),
        "parameters": network.n_parameters,
        "most_states": max(map(len, states.values()), default=0),
        "most_parents": max((len(node.parents) for node in network.values()), default=0),
    }
    plan, refusal = _plan(network, targets, options.pairs(network, given))
    if as_json:
        listed = {
            n: kinds[n] | {"states": [*states[n]] if n in states else None, "parents": v.parents}
            for n, v in network.items()
        }
        product = {"factorisation": ss.factorisation(network)} if factorisation else {}
        cost = plan and {name: value for name, value in vars(plan).items() if name[0] != "_"}
        print_json(sizes | product | {"plan": cost, "nodes": listed})
        return
    print_table(
        (f"{name.replace('_', ' '):21}", f"{size:,}" if isinstance(size, int) else size)
        for name, size in sizes.items()
    )
    print(f"\n{plan or refusal}")
    if factorisation:
        print(printable(f"\n{ss.factorisation(network)}"))
    if nodes:
        print()
        labels = {name: ", ".join(each.values()) for name, each in states.items()}
        labels |= dict.fromkeys(network.continuous, "(continuous)")
        rows = [
            (n, *kinds[n].values(), labels.get(n, ""), ", ".join(v.parents))
            for n, v in network.items()
        ]
        print_table([("variable", *(["kind"] if of_diagram else []), "states", "parents"), *rows])


def _print_graph(dag: ss.DAG, with_nodes: bool, with_product: bool, as_json: bool) -> None:
    parents = {name: dag.parents(name) for name in dag.nodes}
    sizes = {
        "variables": len(parents),
        "arcs": len(dag.arcs),
        "most_parents": max(map(len, parents.values()), default=0),
    }
    roles = ("treatment", "outcome", "hidden", "adjusted")
    marks = {role: names for role in roles if (names := getattr(dag, role, ()))}
    product = {"factorisation": ss.factorisation(dag)} if with_product else {}
    if as_json:
        listed = {name: {"states": None, "parents": own} for name, own in parents.items()}
        print_json(sizes | marks | product | {"plan": None, "nodes": listed})
        return
    rows = [(name.replace("_", " "), f"{size:,}") for name, size in sizes.items()]
    print_table([*rows, *((role, ", ".join(names)) for role, names in marks.items())])
    print("\nThis is a graph with no tables. sepset fit learns them.")
    if with_product:
        print(printable(f"\n{product['factorisation']}"))
    if with_nodes:
        print()
        print_table([("variable", "parents"), *((n, ", ".join(v)) for n, v in parents.items())])


def _diagram_fields(model: object) -> dict[str, object]:
    if not isinstance(model, ss.InfluenceDiagram):
        return {}
    counts = {"decisions": len(model.decisions), "utilities": len(model.utilities)}
    return {**counts, "recall": model.recall}


def _plan(
    net: ss.Network, targets: list[str] | None, given: dict[str, str]
) -> "tuple[ss.Plan | None, str | None]":
    """Return the plan, or else the reason why there is none."""
    if _diagram_fields(net) and not (targets or given):
        return None, "Plans are for networks. sepset solve finds a diagram's best strategy."
    if net.continuous and not (targets or given):
        return None, "Plans are for discrete networks. --node NAME shows a node's regressions."
    try:
        return ss.plan(net, targets or None, given), None
    except ss.TooLarge as error:
        return None, f"no exact plan: {error}"


def _print_nodes(net: ss.Network, names: list[str], as_json: bool) -> None:
    if as_json:
        print_json({name: node_fields(net, name) for name in names})
        return
    for place, name in enumerate(names):
        if place:
            print()
        print_node(net, name)
