"""A random walk over orders of the variables, which looks only at families already counted.

In an order, each variable takes its best option among those before it. A move takes one variable
out, scores every place for it, and draws one in proportion to exp(score / temperature). On the way
it notes a *wish* for each option that it would have used: how near that place came to the present.
"""

from math import exp, inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, from_python, in_place, inner
from sepset.engine.planning.sets import members_of
from sepset.engine.sampling.dice import SIDES, roll
from sepset.learning.graphs.catalogue import Known
from sepset.learning.graphs.reordering import Links, reorder

_NEGLIGIBLE = 20.0  # temperatures below the best place


class Walk(NamedTuple):
    order: Ints
    place: Ints  # by variable
    option: Ints  # its best, in this order
    gainer: Ints  # [child, parent]: the child's best option if that parent came before it too
    is_stale: Ints  # by child: whether its row of `gainer` is out of date
    own: Ints  # by place: the option that the moving variable would first have there
    other: Ints  # by place: the option that the variable just passed would change to
    value: Floats  # by place
    links: Links


def new_walk(order: list[int], most_arcs: int) -> Walk:
    n = len(order)
    option, gainer, is_stale, own, other = (np.zeros(k, np.int64) for k in (n, n * n, n, n, n))
    links = Links(*(np.zeros(k, np.int64) for k in (n, most_arcs, most_arcs, n)))
    return Walk(
        np.array(order), np.argsort(order), option, gainer, is_stale, own, other, np.zeros(n), links
    )


@from_python
@in_place
def wander(known: Known, walk: Walk, temperatures: Floats, key: int, wishes: Floats) -> None:
    """At each temperature, move every variable once."""
    n = len(walk.order)
    _choose_options(known, walk)
    for sweep in range(len(temperatures)):
        reorder(known, walk.option, walk.order, walk.place, walk.links, roll(key, -1 - sweep))
        _choose_options(known, walk)
        for v in range(n):
            _score_own_places(known, walk, v)
            _score_others(known, walk, v)
            here = walk.value[walk.place[v]]
            for place in range(n):
                for option in (walk.own[place], walk.other[place]):
                    if option != NONE and walk.value[place] - here > wishes[option]:
                        wishes[option] = walk.value[place] - here
            share = roll(key, sweep * n + v) / SIDES
            _move(known, walk, v, _drawn(walk.value, temperatures[sweep], share))


@inner
def _choose_options(known: Known, walk: Walk) -> None:
    for v in range(len(walk.order)):
        walk.option[v], walk.is_stale[v] = _best_option(known, walk.place, v), 1


@in_place
def _best_option(known: Known, place: Ints, child: int) -> int:
    """NONE if a required parent comes later."""
    best, best_score, start = NONE, -inf, known.options.start
    for family in members_of(known.ranked, child):
        if known.score[start[family]] <= best_score:
            break
        if _last_place(members_of(known.parents, family), place) < place[child]:
            option = start[family]
            while place[known.options.members[option]] > place[child]:
                option += 1
            if known.score[option] > best_score:
                best, best_score = option, known.score[option]
    return best


@inner
def _last_place(variables: Ints, place: Ints) -> int:
    last = NONE
    for v in variables:
        last = place[v] if place[v] > last else last
    return last


@in_place
def _score_own_places(known: Known, walk: Walk, v: int) -> None:
    """The score of `v` at each place, as far as its own parents go."""
    here, value, n = walk.place[v], walk.value, len(walk.order)
    for place in range(n):
        value[place], walk.own[place], walk.other[place] = -inf, NONE, NONE
    for family in members_of(known.ranked, v):
        last = _last_place(members_of(known.parents, family), walk.place)
        for option in range(known.options.start[family], known.options.start[family + 1]):
            extra = known.options.members[option]
            is_later = extra != v and walk.place[extra] > last
            after = walk.place[extra] if is_later else last
            first = after + 1 if after < here else after
            if known.score[option] > value[first]:
                value[first], walk.own[first] = known.score[option], option
            if not is_later:
                break
    for place in range(1, n):
        if value[place] <= value[place - 1]:
            value[place], walk.own[place] = value[place - 1], NONE


@in_place
def _score_others(known: Known, walk: Walk, v: int) -> None:
    """Add what the variables that `v` would pass gain or lose by it."""
    here, n = walk.place[v], len(walk.order)
    reach, change = known.reach[v * n :], 0.0
    for place in range(here - 1, -1, -1):
        w = walk.order[place]
        now = known.score[walk.option[w]]
        if reach[w] > now:
            if walk.is_stale[w]:
                _find_gainers(known, walk, w)
            if walk.gainer[w * n + v] != walk.option[w]:
                walk.other[place] = walk.gainer[w * n + v]
                change += known.score[walk.other[place]] - now
        walk.value[place] += change
    walk.place[v], change = n, 0.0
    for place in range(here + 1, n):
        w = walk.order[place]
        now = known.score[walk.option[w]]
        if reach[w] >= now:
            option = walk.other[place] = _best_option(known, walk.place, w)
            change += -inf if option == NONE else known.score[option] - now
        walk.value[place] += change
    walk.place[v] = here


@in_place
def _find_gainers(known: Known, walk: Walk, child: int) -> None:
    n, here, now = len(walk.order), walk.place[child], known.score[walk.option[child]]
    gainer, walk.is_stale[child] = walk.gainer[child * n :], 0
    for v in range(n):
        gainer[v] = walk.option[child]
    for family in members_of(known.ranked, child):
        if known.score[known.options.start[family]] <= now:
            break
        n_later, later = 0, NONE
        for v in members_of(known.parents, family):
            n_later, later = (n_later + 1, v) if walk.place[v] > here else (n_later, later)
        for option in range(known.options.start[family], known.options.start[family + 1]):
            extra = known.options.members[option]
            if n_later > 1 or known.score[option] <= now:
                break
            if n_later + (walk.place[extra] > here) == 1:
                v = later if n_later else extra
                gainer[v] = option if known.score[option] > known.score[gainer[v]] else gainer[v]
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
def _move(known: Known, walk: Walk, v: int, target: int) -> None:
    here, n = walk.place[v], len(walk.order)
    step, walk.place[v], is_affected = 1 if target > here else -1, target, False
    for place in range(here, target, step):
        w = walk.order[place] = walk.order[place + step]
        walk.place[w] = place
    walk.order[target] = v
    for place in range(here, target, step):
        w = walk.order[place]
        is_affected |= known.reach[w * n + v] >= known.score[walk.option[v]]
        if known.reach[v * n + w] >= known.score[walk.option[w]]:
            walk.option[w], walk.is_stale[w] = _best_option(known, walk.place, w), 1
    if is_affected:
        walk.option[v], walk.is_stale[v] = _best_option(known, walk.place, v), 1
