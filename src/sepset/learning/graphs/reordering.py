"""Another order for the same graph, at random.

Moving one variable at a time, a walk would take very long to carry a whole chain past another. A
depth-first order does it at once, and loses no score.
"""

from typing import NamedTuple

from sepset.compiling import NONE, Ints, in_place, inner
from sepset.engine.planning.sets import members_of
from sepset.engine.sampling.dice import roll
from sepset.learning.graphs.catalogue import Known


class Links(NamedTuple):
    """For each variable, a chain of those that must be listed before it."""

    first: Ints  # by variable
    following: Ints  # by link
    target: Ints
    stack: Ints


@in_place
def reorder(known: Known, option: Ints, order: Ints, place: Ints, links: Links, key: int) -> None:
    """List each variable just after its ancestors or, by a coin's toss, before its descendants."""
    n, n_links, backwards = len(order), 0, roll(key, 0) % 2
    for count in range(n):
        other = roll(key, 1 + count) % (count + 1)
        order[count], order[other] = order[other], order[count]
        links.first[count], place[count] = NONE, NONE
    for child in order:
        for parent in members_of(known.parents, known.family[option[child]]):
            n_links = _link(links, n_links, parent, child, backwards)
        n_links = _link(links, n_links, known.options.members[option[child]], child, backwards)
    listed = 0
    for root in order:
        links.stack[0], depth = root, 0 if place[root] == NONE else NONE
        while depth != NONE:
            v = links.stack[depth]
            link = links.first[v]
            if link == NONE:
                place[v], listed, depth = (
                    n - 1 - listed if backwards else listed,
                    listed + 1,
                    depth - 1,
                )
            else:
                links.first[v] = links.following[link]
                if place[links.target[link]] == NONE:
                    depth += 1
                    links.stack[depth] = links.target[link]
    for v in range(n):
        order[place[v]] = v


@inner
def _link(links: Links, n_links: int, parent: int, child: int, backwards: int) -> int:
    if parent == child:
        return n_links
    owner, links.target[n_links] = (parent, child) if backwards else (child, parent)
    links.following[n_links], links.first[owner] = links.first[owner], n_links
    return n_links + 1
