"""The recursions of `kernels.py` for steps of at most four states, which stay in registers.

A vector would be mostly empty there. Sums are taken in the vectors' order, so both give the same
bits, and a sequence's answer does not depend on the others in its block.
"""

from typing import NamedTuple

from sepset.compiling import Floats, Ints, from_python, in_place, inner
from sepset.engine.chain.kernels import FLOOR, SAFE, Messages, Numbers, Sums
from sepset.engine.chain.links import Links

MOST_STATES = 4


class Four(NamedTuple):
    """A number for each state, and 0 beyond the last."""

    a: float
    b: float
    c: float
    d: float


@inner
def _load(memory: Floats, at: int, n: int) -> Four:
    return Four(
        memory[at],
        memory[at + 1] if n > 1 else 0.0,
        memory[at + 2] if n > 2 else 0.0,
        memory[at + 3] if n > 3 else 0.0,
    )


@inner
def _store(memory: Floats, at: int, n: int, x: Four) -> None:
    memory[at] = x.a
    if n > 1:
        memory[at + 1] = x.b
    if n > 2:
        memory[at + 2] = x.c
    if n > 3:
        memory[at + 3] = x.d


@inner
def _plus(x: Four, y: Four) -> Four:
    return Four(x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d)


@inner
def _add(memory: Floats, at: int, n: int, x: Four) -> None:
    _store(memory, at, n, _plus(_load(memory, at, n), x))


@inner
def _times(x: Four, y: Four) -> Four:
    return Four(x.a * y.a, x.b * y.b, x.c * y.c, x.d * y.d)


@inner
def _over(x: Four, y: Four) -> Four:
    return Four(x.a / y.a, x.b / y.b, x.c / y.c, x.d / y.d)


@inner
def _scaled(x: Four, factor: float) -> Four:
    return _times(x, Four(factor, factor, factor, factor))


@inner
def _only_where(x: Four, guard: Four) -> Four:
    return Four(
        x.a if guard.a > 0 else 0.0,
        x.b if guard.b > 0 else 0.0,
        x.c if guard.c > 0 else 0.0,
        x.d if guard.d > 0 else 0.0,
    )


@inner
def _floored(x: Four, guard: Four) -> Four:
    return _only_where(
        Four(max(x.a, FLOOR), max(x.b, FLOOR), max(x.c, FLOOR), max(x.d, FLOOR)), guard
    )


@inner
def _is_faint(x: Four) -> bool:
    return 0 < x.a <= SAFE or 0 < x.b <= SAFE or 0 < x.c <= SAFE or 0 < x.d <= SAFE


@inner
def _product(x: Four, n_in: int, matrix: Floats, at: int, n: int) -> Four:
    """Return x × the matrix at a place."""
    even = _scaled(_load(matrix, at, n), x.a)
    if n_in == 1:
        return even
    odd = _scaled(_load(matrix, at + n, n), x.b)
    if n_in > 2:
        even = _plus(even, _scaled(_load(matrix, at + 2 * n, n), x.c))
    if n_in > 3:
        odd = _plus(odd, _scaled(_load(matrix, at + 3 * n, n), x.d))
    return _plus(even, odd)


@inner
def _add_outer(x: Four, n_rows: int, y: Four, n: int, matrix: Floats) -> None:
    _add(matrix, 0, n, _scaled(y, x.a))
    if n_rows > 1:
        _add(matrix, n, n, _scaled(y, x.b))
    if n_rows > 2:
        _add(matrix, 2 * n, n, _scaled(y, x.c))
    if n_rows > 3:
        _add(matrix, 3 * n, n, _scaled(y, x.d))


@from_python
@in_place
def forward(links: Links, numbers: Numbers, chains: Ints, messages: Messages) -> None:
    """Filter. `spare` begins with the last prediction of the last of the `chains` afterwards."""
    for c in chains:
        _forward(links, numbers, messages, c)


@inner
def _forward(links: Links, numbers: Numbers, messages: Messages, c: int) -> None:
    n_before = links.edge[c + 1] - links.edge[c]
    carried, scale = _load(messages.edges, links.edge[c], n_before), 1.0
    predicted = carried
    for t in range(links.start[c], links.start[c + 1]):
        n = links.size[t]
        predicted = _product(carried, n_before, numbers.transitions, links.transition[t], n)
        predicted = _scaled(predicted, scale)
        joint = _times(predicted, _load(numbers.emissions, links.emission[t], n))
        messages.totals[t] = whole = (joint.a + joint.c) + (joint.b + joint.d)
        if not whole >= SAFE or _is_faint(predicted):
            messages.needs_logs[c] = 1
            return
        carried, scale, n_before = _floored(joint, joint), 1 / whole, n
        _store(messages.beliefs, links.belief[t], n, _floored(_scaled(joint, scale), joint))
    _store(messages.spare, 0, n_before, predicted)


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
    """As `kernels.backward`."""
    for c in chains:
        _backward(links, numbers, messages, last, sums, smooths, whole_pairs, c)


@inner
def _backward(
    links: Links,
    numbers: Numbers,
    messages: Messages,
    last: Floats,
    sums: Sums,
    smooths: bool,
    whole_pairs: bool,
    c: int,
) -> None:
    first, end, weight = links.start[c], links.start[c + 1], sums.weight[c]
    later = ones = Four(1.0, 1.0, 1.0, 1.0)
    n = n_before = links.size[end - 1]
    before = _load(messages.beliefs, links.belief[end - 1], n)
    if len(last) > 0 and end == len(links.size):
        later = _over(_load(last, 0, n), _floored(before, ones))
    for t in range(end - 1, first - 1, -1):
        n, belief = n_before, before
        if t > first:
            n_before = links.size[t - 1]
            before = _load(messages.beliefs, links.belief[t - 1], n_before)
        else:
            n_before = links.edge[c + 1] - links.edge[c]
            before = _load(messages.edges, links.edge[c], n_before)
        later = _only_where(later if smooths or t == end - 1 else ones, belief)
        at = links.emission[t]
        ratio = _times(_scaled(_load(numbers.emissions, at, n), 1 / messages.totals[t]), later)
        posterior = _times(belief, later)
        _store(messages.beliefs, links.belief[t], n, posterior)
        if len(sums.singles):
            _add(sums.singles, at, n, _scaled(posterior, weight))
        if len(sums.pairs):
            pairs = sums.pairs[sums.pair[t] :]
            _add_outer(before, n_before, _scaled(ratio, weight), n, pairs)
            for k in range(n_before * n if whole_pairs else 0):
                pairs[k] *= numbers.transitions[links.transition[t] + k]
        later = _product(ratio, n, numbers.transposed, links.transition[t], n_before)
    _store(messages.edges, links.edge[c], n_before, _times(before, later))
