"""Hugin's temporal clones. `temporal T_X : X` declares X one step earlier.

The clones' own tables describe a step before the first. They stay as static variables, the parents
of the first step, since summing them out would couple that step's variables.
"""

from collections.abc import Mapping
from typing import NamedTuple

from sepset.errors import InvalidModel
from sepset.formats.decisions.assembly import DiagramAssembly
from sepset.formats.tokens import Tokens
from sepset.model.dynamic.lags import past
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.graphical import GraphicalModel


class Clone(NamedTuple):
    """A clone's name, its master's, and where it is declared."""

    name: str
    master: str
    position: int


def parse_clone(tokens: Tokens, position: int) -> Clone:
    """Take what follows `temporal`, up to its attributes. The colon needs no spaces."""
    tokens.accept("node")
    words = [tokens.name("a clone's name")]
    while tokens.next != "{" and len(words) < 3:
        words.append(tokens.name("':', a master's name or '{'"))
    name, _, master = (part.split() for part in " ".join(words).partition(":"))
    if len(name) != 1 or len(master) != 1:
        raise tokens.error(
            f"the temporal node {words[0]!r} must name its master, as in: temporal T_X : X",
            position,
        )
    return Clone(name[0], master[0], position)


def declare_clones(clones: list[Clone], assembly: DiagramAssembly) -> dict[str, str]:
    """Declare them like their masters, which may come later in the file. Return the masters."""
    names, masters = {clone.name for clone in clones}, dict[str, str]()
    cloned = set[str]()
    for name, master, position in clones:
        with assembly.at(position):
            if assembly.is_diagram:
                raise InvalidModel(
                    f"{name!r} is a temporal node, in a file with decisions or utilities. Have "
                    "Hugin expand the steps, and save that."
                )
            if master in names:
                raise InvalidModel(
                    f"{name!r} is a clone of the clone {master!r}, and only a lag of one is read. "
                    "Have Hugin expand the steps, and save that."
                )
            if master not in assembly.states:
                raise InvalidModel(f"{name!r} is a clone of {master!r}, never declared.")
            if master in cloned:
                raise InvalidModel(f"{master!r} has a second clone, {name!r}.")
        assembly.declare_like(name, master, position)
        masters[name] = master
        cloned.add(master)
    return masters


def from_clones(
    net: GraphicalModel, masters: Mapping[str, str], assembly: DiagramAssembly
) -> DynamicNetwork:
    earlier = {clone: past(master) for clone, master in masters.items()}
    later = (
        node._renamed(earlier)
        for name, node in net.items()
        if name not in masters and not earlier.keys().isdisjoint(node.parents)
    )
    return assembly.dynamic_network([*net.values(), *later], [*masters], net.metadata)
