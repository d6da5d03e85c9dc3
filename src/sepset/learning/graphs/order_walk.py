"""A Gibbs walk over orders of the variables, which looks only at families already counted.

In an order, each variable takes its best option among those before it. A move takes one variable
out, scores every place for it, and draws one in proportion to exp(score / temperature). On the way
it gives a *priority* to each option that it would have used: how near that place came to
the present.
"""

from math import exp, inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, from_python, in_place, inner, on_python_numbers
from sepset.compiling.random_streams import RANDOM_RANGE, random_at
from sepset.compiling.sets import members_of
from sepset.learning.graphs.candidates import Candidates

_NEGLIGIBLE = 20.0  # temperatures below the best place


class Links(NamedTuple):
    """For each variable, a chain of those that must be listed before it."""

    first: Ints  # by variable
    following: Ints  # by link
    target: Ints
    stack: Ints


class Walk(NamedTuple):
    """The present order, each variable's best option in it, and scratch space."""

    order: Ints
    movable: Ints  # the variables that may have an arc
    place: Ints  # by variable
    option: Ints  # its best, in this order
    best_with: Ints  # [child, parent]: the child's best option if that parent came before it too
    is_stale: Ints  # by child: whether its row of `best_with` is out of date
    own: Ints  # by place: the option that the moving variable would first have there
    other: Ints  # by place: the option that the variable just passed would change to
    value: Floats  # by place
    links: Links


def new_walk(order: list[int], movable: Ints, most_arcs: int) -> Walk:
    n = len(order)
    option, best_with, is_stale, own, other = (np.zeros(k, np.int64) for k in (n, n * n, n, n, n))
    links = Links(*(np.zeros(k, np.int64) for k in (n, most_arcs, most_arcs, n)))
    return Walk(
        np.array(order),
        movable,
        np.argsort(order),
        option,
        best_with,
        is_stale,
        own,
        other,
        np.zeros(n),
        links,
    )


@on_python_numbers
@from_python
@in_place
def sweep_orders(
    candidates: Candidates, walk: Walk, temperatures: Floats, key: int, priorities: Floats
) -> None:
    """At each temperature, move every variable once."""
    n = len(walk.order)
    _choose_options(candidates, walk)
    for sweep in range(len(temperatures)):
        _reorder(
            candidates, walk.option, walk.order, walk.place, walk.links, random_at(key, -1 - sweep)
        )
        _choose_options(candidates, walk)
        for v in walk.movable:
            _score_own_places(candidates, walk, v)
            _score_others(candidates, walk, v)
            here = walk.value[walk.place[v]]
            for place in range(n):
                for option in (walk.own[place], walk.other[place]):
                    if option != NONE and walk.value[place] - here > priorities[option]:
                        priorities[option] = walk.value[place] - here
            share = random_at(key, sweep * n + v) / RANDOM_RANGE
            _move(candidates, walk, v, _drawn(walk.value, temperatures[sweep], share))


@inner
def _choose_options(candidates: Candidates, walk: Walk) -> None:
    for v in range(len(walk.order)):
        walk.option[v], walk.is_stale[v] = _best_option(candidates, walk.place, v), 1


@in_place
def _best_option(candidates: Candidates, place: Ints, child: int) -> int:
    """NONE if a required parent comes later."""
    best, best_score, start = NONE, -inf, candidates.options.start
    for family in members_of(candidates.ranked, child):
        if candidates.score[start[family]] <= best_score:
            break
        if _last_place(members_of(candidates.parents, family), place) < place[child]:
            option = start[family]
            while place[candidates.options.members[option]] > place[child]:
                option += 1
            if candidates.score[option] > best_score:
                best, best_score = option, candidates.score[option]
    return best


@inner
def _has_parent(candidates: Candidates, option: int, v: int) -> bool:
    found: bool = candidates.options.members[option] == v
    for parent in members_of(candidates.parents, candidates.family[option]):
        found |= parent == v
    return found


@inner
def _last_place(variables: Ints, place: Ints) -> int:
    last = NONE
    for v in variables:
        last = place[v] if place[v] > last else last
    return last


@in_place
def _score_own_places(candidates: Candidates, walk: Walk, v: int) -> None:
    """The score of `v` at each place, as far as its own parents go."""
    here, value, n = walk.place[v], walk.value, len(walk.order)
    for place in range(n):
        value[place], walk.own[place], walk.other[place] = -inf, NONE, NONE
    for family in members_of(candidates.ranked, v):
        last = _last_place(members_of(candidates.parents, family), walk.place)
        for option in range(candidates.options.start[family], candidates.options.start[family + 1]):
            extra = candidates.options.members[option]
            is_later = extra != v and walk.place[extra] > last
            after = walk.place[extra] if is_later else last
            first = after + 1 if after < here else after
            if candidates.score[option] > value[first]:
                value[first], walk.own[first] = candidates.score[option], option
            if not is_later:
                break
    for place in range(1, n):
        if value[place] <= value[place - 1]:
            value[place], walk.own[place] = value[place - 1], NONE


@in_place
def _score_others(candidates: Candidates, walk: Walk, v: int) -> None:
    """Add what the variables that `v` would pass gain or lose by it."""
    here, n = walk.place[v], len(walk.order)
    reach, change = candidates.reach[v * n :], 0.0
    for place in range(here - 1, -1, -1):
        w = walk.order[place]
        now = candidates.score[walk.option[w]]
        if reach[w] > now:
            if walk.is_stale[w]:
                _find_best_with(candidates, walk, w)
            if walk.best_with[w * n + v] != walk.option[w]:
                walk.other[place] = walk.best_with[w * n + v]
                change += candidates.score[walk.other[place]] - now
        walk.value[place] += change
    walk.place[v], change = n, 0.0
    for place in range(here + 1, n):
        w = walk.order[place]
        now = candidates.score[walk.option[w]]
        if reach[w] >= now and _has_parent(candidates, walk.option[w], v):
            option = walk.other[place] = _best_option(candidates, walk.place, w)
            change += -inf if option == NONE else candidates.score[option] - now
        walk.value[place] += change
    walk.place[v] = here


@in_place
def _find_best_with(candidates: Candidates, walk: Walk, child: int) -> None:
    n, here, now = len(walk.order), walk.place[child], candidates.score[walk.option[child]]
    best_with, walk.is_stale[child] = walk.best_with[child * n :], 0
    for v in range(n):
        best_with[v] = walk.option[child]
    for family in members_of(candidates.ranked, child):
        if candidates.score[candidates.options.start[family]] <= now:
            break
        n_later, later = 0, NONE
        for v in members_of(candidates.parents, family):
            n_later, later = (n_later + 1, v) if walk.place[v] > here else (n_later, later)
        for option in range(candidates.options.start[family], candidates.options.start[family + 1]):
            extra = candidates.options.members[option]
            if n_later > 1 or candidates.score[option] <= now:
                break
            if n_later + (walk.place[extra] > here) == 1:
                v = later if n_later else extra
                best_with[v] = (
                    option
                    if candidates.score[option] > candidates.score[best_with[v]]
                    else best_with[v]
                )
                if n_later:
                    break


@inner
def _drawn(value: Floats, temperature: float, share: float) -> int:
    """A place. This uses up `value`."""
    best = -inf
    for each in value:
        best = each if each > best else best
    total, last, weight = 0.0, -inf, 0.0
    for place in range(len(value)):
        if value[place] != last:
            last, drop = value[place], (best - value[place]) / temperature
            weight = exp(-drop) if drop < _NEGLIGIBLE else 0.0
        total += weight
        value[place] = total
    place = 0
    while value[place] <= share * total and value[place] < total:
        place += 1
    return place


@in_place
def _move(candidates: Candidates, walk: Walk, v: int, target: int) -> None:
    here, n = walk.place[v], len(walk.order)
    step, walk.place[v], is_affected = 1 if target > here else -1, target, False
    for place in range(here, target, step):
        w = walk.order[place] = walk.order[place + step]
        walk.place[w] = place
    walk.order[target] = v
    for place in range(here, target, step):
        w = walk.order[place]
        is_affected |= candidates.reach[w * n + v] >= candidates.score[walk.option[v]]
        if candidates.reach[v * n + w] >= candidates.score[walk.option[w]]:
            walk.is_stale[w] = 1
            if walk.other[place + step] != NONE:
                walk.option[w] = walk.other[place + step]
    if is_affected:
        walk.option[v], walk.is_stale[v] = _best_option(candidates, walk.place, v), 1


@in_place
def _reorder(
    candidates: Candidates, option: Ints, order: Ints, place: Ints, links: Links, key: int
) -> None:
    """Draw a depth-first order of the same graph, from its roots or from its leaves.

    Moving one variable at a time, a walk would take very long to carry a whole chain past another.
    This does it at once, and loses no score.
    """
    n, n_links, backwards = len(order), 0, random_at(key, 0) % 2
    for count in range(n):
        other = random_at(key, 1 + count) % (count + 1)
        order[count], order[other] = order[other], order[count]
        links.first[count], place[count] = NONE, NONE
    for child in order:
        for parent in members_of(candidates.parents, candidates.family[option[child]]):
            n_links = _link(links, n_links, parent, child, backwards)
        n_links = _link(links, n_links, candidates.options.members[option[child]], child, backwards)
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
