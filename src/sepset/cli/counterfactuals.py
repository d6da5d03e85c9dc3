"""`sepset counterfactual`: what would have happened in a case that went otherwise."""

from typing import Annotated

import typer

import sepset as ss
from sepset.cli import options
from sepset.cli.display import print_json
from sepset.cli.mixtures import print_mixture
from sepset.cli.query import answer_fields, print_distribution


def counterfactual(
    net: options.Net,
    targets: options.TargetArguments,
    do: Annotated[
        list[str],
        typer.Option("--do", metavar="NAME=STATE", help="A setting, as in intervene. Repeatable."),
    ],
    given: options.Given = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """What the targets would have been under --do, in a case where --given was observed."""
    network = options.load(net)
    answer = ss.counterfactual(
        network,
        targets,
        options.pairs(network, given),
        options.settings(network, do),
        max_memory=max_memory,
        max_work=max_work,
    )
    if as_json:
        print_json(answer_fields(answer))
    elif isinstance(answer, ss.Mixture):
        print_mixture(answer)
    else:
        print_distribution(answer)
