"""The recursions along time, in plain numbers.

Step `t` has `size[t]` states. It multiplies the last belief by the matrix at `transition[t]`, whose
rows are the earlier states, and then by the vector at `emission[t]`. Its own belief is at
`belief[t]`. Chain `c` has the steps from `start[c]` up to `start[c + 1]`, and the belief before
them lies in `edges`, from `edge[c]` up to `edge[c + 1]`.

In plain numbers, nothing that is positive falls below FLOOR. That is harmless while each state's
prediction and each step's total are far above it; a chain where they are not is left to logarithms.
"""

from math import inf
from typing import NamedTuple

from sepset.compiling import Codes, Floats, Ints, from_python, in_place, inner
from sepset.compiling.vectors import (
    LANES,
    Vector,
    either,
    larger,
    load,
    load_some,
    only_where,
    plus,
    reaches,
    spread,
    store,
    store_some,
    times,
    total,
)
from sepset.engine.chain.links import Links

FLOOR, SAFE = 1e-150, 1e-60
ABREAST = 8  # chains take their steps in turn, since each step waits long for the one before it
SPARE_BELIEFS = ABREAST + 2


class Numbers(NamedTuple):
    """The steps' matrices and vectors. In `transposed`, the later states are the rows."""

    transitions: Floats
    transposed: Floats
    emissions: Floats


class Messages(NamedTuple):
    """What the passes fill in. `totals` is each step's sum before its belief was normalised."""

    edges: Floats
    beliefs: Floats
    totals: Floats
    needs_logs: Ints  # by chain
    spare: Floats  # room for SPARE_BELIEFS, each in whole vectors


class Sums(NamedTuple):
    """Weighted posteriors: over each step's matrix at `pair[t]`, and over its vector, if wanted."""

    weight: Floats  # by chain
    pair: Codes
    pairs: Floats
    singles: Floats


@inner
def _product(vector: Floats, n_in: int, matrix: Floats, n_out: int, first: int) -> Vector:
    """Return vector × matrix from the entry `first` on, in two sums that run side by side."""
    n = n_out - first
    even, odd = times(spread(vector[0]), load_some(matrix, first, n)), spread(0.0)
    for i in range(1, n_in - 1, 2):
        at = i * n_out + first
        odd = plus(odd, times(spread(vector[i]), load_some(matrix, at, n)))
        even = plus(even, times(spread(vector[i + 1]), load_some(matrix, at + n_out, n)))
    if n_in % 2 == 0:
        at = (n_in - 1) * n_out + first
        odd = plus(odd, times(spread(vector[n_in - 1]), load_some(matrix, at, n)))
    return plus(even, odd)


@inner
def _longest(links: Links, chains: Ints) -> int:
    found = 0
    for c in chains:
        found = max(found, links.start[c + 1] - links.start[c])
    return found


@inner
def _before(links: Links, messages: Messages, c: int, t: int) -> Floats:
    """Return the belief before a step."""
    if t == links.start[c]:
        return messages.edges[links.edge[c] : links.edge[c + 1]]
    return messages.beliefs[links.belief[t - 1] : links.belief[t]]


@from_python
@in_place
def forward(links: Links, numbers: Numbers, chains: Ints, messages: Messages) -> None:
    """Filter. `spare` begins with the last step's prediction afterwards."""
    room = len(messages.spare) // SPARE_BELIEFS
    for first in range(0, len(chains), ABREAST):
        group = chains[first : min(first + ABREAST, len(chains))]
        for time in range(_longest(links, group)):
            for k in range(len(group)):
                c, carried = group[k], messages.spare[(k + 2) * room :]
                t = links.start[c] + time
                if t < links.start[c + 1] and not messages.needs_logs[c]:
                    _step_forward(links, numbers, messages, c, t, messages.spare[room:], carried)


@inner
def _step_forward(
    links: Links,
    numbers: Numbers,
    messages: Messages,
    c: int,
    t: int,
    joint: Floats,
    carried: Floats,
) -> None:
    """`carried` has the belief before it is normalised, so the next product need not wait."""
    n, before, scale, sums = links.size[t], _before(links, messages, c, t), 1.0, spread(0.0)
    n_before, matrix = len(before), numbers.transitions[links.transition[t] :]
    if t > links.start[c]:
        before, scale = carried, 1 / messages.totals[t - 1]
    for j in range(0, n, LANES):
        predicted = times(_product(before, n_before, matrix, n, j), spread(scale))
        if t == len(links.size) - 1:
            store(messages.spare, j, predicted)
        own = times(predicted, load_some(numbers.emissions, links.emission[t] + j, n - j))
        store(joint, j, own)
        is_faint = only_where(reaches(spread(SAFE), predicted), predicted)
        sums = plus(sums, either(is_faint, spread(-inf), own))
    messages.totals[t] = whole = total(sums)
    if not whole >= SAFE:
        messages.needs_logs[c] = 1
        return
    for j in range(0, n, LANES):
        own = load(joint, j)
        store(carried, j, only_where(larger(own, spread(FLOOR)), own))
        share = only_where(larger(times(own, spread(1 / whole)), spread(FLOOR)), own)
        store_some(messages.beliefs, links.belief[t] + j, n - j, share)


@from_python
@in_place
def backward(
    links: Links,
    numbers: Numbers,
    chains: Ints,
    messages: Messages,
    last: Floats,
    sums: Sums,
    smooths: bool,
    whole_pairs: bool,
) -> None:
    """Turn beliefs and edges into posteriors. `last` is the last step's, if more follow it.

    Without `whole_pairs`, the pairs are left to be multiplied by their matrices, once for all
    steps.
    """
    room = len(messages.spare) // SPARE_BELIEFS
    for first in range(0, len(chains), ABREAST):
        group = chains[first : min(first + ABREAST, len(chains))]
        for back in range(_longest(links, group)):
            for k in range(len(group)):
                c, later = group[k], messages.spare[(k + 1) * room :]
                t = links.start[c + 1] - 1 - back
                if t < links.start[c]:
                    continue
                if back == 0 or not smooths:
                    is_followed = len(last) > 0 and t == len(links.size) - 1
                    for j in range(links.size[t]):
                        belief = messages.beliefs[links.belief[t] + j]
                        later[j] = last[j] / belief if is_followed and belief > 0 else 1.0
                _step_back(links, numbers, messages, sums, whole_pairs, c, t, later)
                if t == links.start[c]:
                    for i in range(links.edge[c + 1] - links.edge[c]):
                        messages.edges[links.edge[c] + i] *= later[i]


@inner
def _step_back(
    links: Links,
    numbers: Numbers,
    messages: Messages,
    sums: Sums,
    whole_pairs: bool,
    c: int,
    t: int,
    later: Floats,
) -> None:
    """`later` is what the later steps say of this one's states, and then of the states before."""
    n, before, ratio = links.size[t], _before(links, messages, c, t), messages.spare
    weight, scale = sums.weight[c], spread(1 / messages.totals[t])
    for j in range(0, n, LANES):
        at, belief = links.emission[t] + j, load_some(messages.beliefs, links.belief[t] + j, n - j)
        own = only_where(load(later, j), belief)
        store(ratio, j, times(times(load_some(numbers.emissions, at, n - j), scale), own))
        posterior = times(belief, own)
        store_some(messages.beliefs, links.belief[t] + j, n - j, posterior)
        if len(sums.singles):
            added = plus(load_some(sums.singles, at, n - j), times(posterior, spread(weight)))
            store_some(sums.singles, at, n - j, added)
    if len(sums.pairs):
        pairs, matrix = sums.pairs[sums.pair[t] :], numbers.transitions[links.transition[t] :]
        _add_outer(before, len(before), weight, ratio, n, pairs)
        for k in range(len(before) * n if whole_pairs else 0):
            pairs[k] *= matrix[k]
    for i in range(0, len(before), LANES):
        store(
            later, i, _product(ratio, n, numbers.transposed[links.transition[t] :], len(before), i)
        )


@inner
def _add_outer(
    before: Floats, n_before: int, weight: float, ratio: Floats, n: int, pairs: Floats
) -> None:
    whole = n - n % LANES
    for j in range(0, whole, LANES):
        own = times(load(ratio, j), spread(weight))
        for i in range(n_before):
            store(pairs, i * n + j, plus(load(pairs, i * n + j), times(own, spread(before[i]))))
    for j in range(whole, n):
        share = ratio[j] * weight
        for i in range(n_before):
            pairs[i * n + j] += share * before[i]


class Sparse(NamedTuple):
    """For each entry of some matrices or vectors, the `slots` that it adds `values` to."""

    start: Ints
    slots: Ints
    values: Floats


@from_python
@in_place
def average(
    weights: Floats,
    weight: Codes,
    entry: Codes,
    sparse: Sparse,
    steps: Ints,
    out: Floats,
    stride: int,
) -> None:
    """Add to `out[slot, t]` the entries from `entry[t]`, weighted by those from `weight[t]` on."""
    for t in range(steps[0], steps[1]):
        for k in range(weight[t + 1] - weight[t]):
            share = weights[weight[t] + k]
            for place in range(sparse.start[entry[t] + k], sparse.start[entry[t] + k + 1]):
                out[sparse.slots[place] * stride + t] += share * sparse.values[place]
