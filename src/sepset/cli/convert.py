"""`sepset convert`: writing a network or an influence diagram in another file format."""

from pathlib import Path
from typing import Annotated

import typer

import sepset as ss
from sepset.cli import options


def convert(
    net: options.Net,
    output: Annotated[Path, typer.Argument(metavar="OUT", help="Its extension names the format.")],
    rename: Annotated[
        bool,
        typer.Option("--rename", help="Change labels that the format, or other tools, refuse."),
    ] = False,
    unroll: Annotated[
        int | None,
        typer.Option(min=1, metavar="STEPS", help="Write so many steps of a dynamic network."),
    ] = None,
    two_slice: Annotated[
        bool, typer.Option("--two-slice", help="Read pyAgrum's names X0 and Xt as steps.")
    ] = False,
) -> None:
    """Write a network in another format: json, bif, xmlbif, net, xdsl, dne, dsc, uai or xlsx.

    An influence diagram goes into any of those but bif, dsc and uai.
    A dynamic network goes into json or xdsl, and with --unroll into any.
    The graph alone goes into dagitty.
    """
    model = options.load_any(net, two_slice, or_graph=True)
    if unroll and not isinstance(model, ss.DynamicNetwork):
        raise ss.InvalidArgument(
            f"{net} has no steps to unroll. If its names end in 0 and t, add --two-slice."
        )
    ss.write(model.unroll(unroll) if unroll else model, output, rename=rename)
