"""The options of the commands that take an influence diagram, and their parsing."""

import warnings
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import typer

import sepset as ss
from sepset.cli import options

Order = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B,...", help="Decisions, earliest first, where the arcs do not say."),
]
RiskTolerance = Annotated[
    float | None,
    typer.Option(metavar="X", help="In utility: the smaller, the more averse. Below 0 seeks risk."),
]
Recall = Annotated[
    Literal["perfect", "limited"] | None,
    typer.Option(help="Whether decisions remember the earlier ones. [default: as NET says]"),
]


def load(net: str, recall: str | None, or_dynamic: bool = False, or_graph: bool = False) -> Any:
    """Read a network or a diagram, the second with another recall if one is asked for."""
    model: Any = (options.load_any if or_dynamic else options.load)(net, or_graph=or_graph)
    if recall and isinstance(model, ss.InfluenceDiagram):
        return model.with_recall(recall)
    if recall:
        message = "The option `recall` has no effect without decisions. Leave it out."
        warnings.warn(message, ss.SepsetWarning, stacklevel=2)
    return model


def load_diagram(net: str, recall: str | None) -> Any:
    diagram = load(net, recall, or_dynamic=True, or_graph=True)
    if not isinstance(diagram, ss.InfluenceDiagram):
        has_past = isinstance(diagram, ss.DynamicNetwork)
        kind = "graph" if isinstance(diagram, ss.DAG) else "network"
        raise ss.InvalidArgument(
            f"{net} is a {kind}, with no decision and no utility. This needs an influence "
            "diagram, such as the example oil."
            + (" A diagram has no past, so build one on the unrolled network." if has_past else "")
        )
    return diagram


def attitude(
    net: ss.Network, order: Sequence[str] | None, risk_tolerance: float | None
) -> dict[str, Any]:
    """Return the keyword arguments `order` and `risk_tolerance`. A name may hold a comma."""
    names = [name for text in order or () for name in ([text] if text in net else text.split(","))]
    return {"order": names or None, "risk_tolerance": risk_tolerance}
