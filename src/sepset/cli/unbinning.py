"""`fit --continuous`: fitting a network's graph anew, with some of its variables as numbers.

`fit` keeps the kind of each node of a network, so it is given the bare graph and the rest's states.
"""

import warnings
from pathlib import Path
from typing import Any

import sepset as ss
from sepset.cli.learning_options import check_output_holds_numbers


def unbinned_arguments(
    net: Any, wanted: bool | list[str], transform: bool, any_fixed: bool, output: Path | None
) -> dict[str, Any]:
    """Return the arguments for fitting `net.dag`, or none if the network's own nodes will do."""
    if isinstance(net, ss.DAG):
        if wanted:
            check_output_holds_numbers(output, transform, softmax=True)
        return {"continuous": wanted}
    if (wanted or transform) and not isinstance(net, ss.Network):
        kind = "diagram" if isinstance(net, ss.InfluenceDiagram) else "dynamic network"
        raise ss.InvalidArgument(
            f"A {kind}'s nodes keep their kinds when it is fitted. Drop --continuous, "
            "--continuous-column and --transform."
        )
    discrete = {name: node for name, node in net.items() if name not in net.continuous}
    if isinstance(wanted, list):
        new = {net[name].name for name in wanted} & discrete.keys()
    else:
        new = {name for name, node in discrete.items() if wanted and node.bins}
    if not new and not (transform and net.continuous):
        if wanted and not net.continuous:
            message = "--continuous has no effect, as no node has bins. Use --continuous-column."
            warnings.warn(message, ss.SepsetWarning, stacklevel=2)
        return {}
    if any_fixed:
        raise ss.InvalidArgument("--continuous and --transform fit every node anew. Drop --fixed.")
    numbers = [name for name in net if name in new or name not in discrete]
    kept = [node for name, node in discrete.items() if name not in new]
    has_softmax = any(parent in numbers for node in kept for parent in node.parents)
    check_output_holds_numbers(output, transform, has_softmax)
    return {
        "continuous": numbers,
        "states": {node.name: node.states for node in kept if not node.bins},
        "bins": {node.name: node.bins for node in kept if node.bins},
    }


def with_notes_of(original: "ss.Network | ss.DAG", fitted: ss.Network) -> ss.Network:
    """Return the fitted network with the original's titles, positions and descriptions."""
    if isinstance(original, ss.DAG):
        return fitted
    nodes = (node.replace(**original[name]._notes()) for name, node in fitted.items())
    notes = {k: v for k, v in original.metadata.items() if k in ("name", "description")}
    return ss.Network(nodes, notes | dict(fitted.metadata))
