"""pyAgrum's naming of two slices in an ordinary network: `X0` is the first step, `Xt` any later.

Among the parents of `Xt`, `Y0` is the step before and `Yt` the same step.
"""

from sepset.errors import InvalidModel, InvalidModelInFile, ParseError, listing, warn
from sepset.formats.dynamic.slices import with_parents
from sepset.model.dynamic.lags import past
from sepset.model.dynamic.network import DynamicNetwork, depth_of
from sepset.model.network import Network
from sepset.model.node import Node


def from_two_slices(net: object, source: str) -> DynamicNetwork:
    """A variable needs both names. So `Cost` and `PM10` are static, unlike in pyAgrum."""
    if not isinstance(net, Network):
        raise ParseError(f"{source} holds {net!r}, and `two_slice` is for an ordinary network.")
    names = set(net)
    stems = [name[:-1] for name in net if name[1:] and name[-1] == "0" and f"{name[:-1]}t" in names]
    if not stems:
        raise ParseError(
            f"{source} has no pair of names such as X0 and Xt, which `two_slice` goes by."
        )
    firsts = {f"{stem}0": stem for stem in stems}
    laters = {f"{stem}t": stem for stem in stems}
    static = [name for name in net if name not in firsts and name not in laters]
    try:
        dbn = _joined(net, firsts, laters, static)
    except InvalidModel as error:
        raise InvalidModelInFile(f"{source}, as two slices: {error}") from None
    if unpaired := [name for name in static if name[-1] in "0t"]:
        warn(
            f"{source}: read {listing(unpaired)} as static, for lack of a twin in the other slice."
        )
    return dbn


def _joined(
    net: Network, firsts: dict[str, str], laters: dict[str, str], static: list[str]
) -> DynamicNetwork:
    timeless, stems = set(static), set(firsts.values())
    for name, node in net.items():
        if name in timeless and name in stems:
            raise InvalidModel(f"{name!r} stands beside {name}0 and {name}t. Rename it.")
        for parent in node.parents:
            if name in timeless and parent not in timeless:
                raise InvalidModel(
                    f"{name!r} has no twin in the other slice, so it is static and cannot depend "
                    f"on {parent!r}."
                )
            if name in firsts and parent in laters:
                raise InvalidModel(f"{name!r} cannot depend on the later {parent!r}.")
    metadata = net.without(*laters).rename(firsts).metadata
    first = (node._renamed(firsts) for name, node in net.items() if name not in laters)
    dbn = DynamicNetwork(first, static, metadata)
    names = laters | {name: past(stem) for name, stem in firsts.items()}
    return dbn.with_nodes(*(_later(dbn, net[name], names) for name in laters))


def _later(dbn: DynamicNetwork, node: Node, names: dict[str, str]) -> Node:
    """A table of its own for later steps needs a lag, so it may get one that has no effect."""
    first = dbn[names[node.name]]
    if node._states != first._states:
        raise InvalidModel(f"{first.name}0 and {node.name} need the same states, in one order.")
    later = node._renamed(names)._bound([*node._family.parents.values()])
    if depth_of(later):
        return later
    return first if later == first else with_parents(dbn, later, [*later.parents, past(later.name)])
