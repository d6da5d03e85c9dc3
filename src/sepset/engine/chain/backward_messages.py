"""The backward recursion by itself, in logarithms: ln P(what follows a step | each of its states).

Unlike smoothing it ignores the forward pass, so it also covers the states that the past rules out.
Those matter as soon as a finding is left out.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, from_python, in_place
from sepset.engine.chain.chains import Chains
from sepset.engine.chain.links import Links
from sepset.engine.chain.log_kernels import log_dot

_SMALL_TERMS = 10**5  # for the interpreter


class Backward(NamedTuple):
    """Each step's message, laid out as the beliefs are, and the one before the `first` chain.

    The message before step `t` had its largest entry, `removed[t]`, taken from all.
    """

    logs: Floats
    removed: Floats
    first: Floats


def backward_messages(chains: Chains, last: Floats) -> Backward:
    """Run the backward recursion.

    `last` is the last step's message if more steps follow it, and else empty.
    """
    links = chains.links
    logs, removed = np.zeros(links.belief[-1]), np.zeros(len(links.size))
    if len(last):
        logs[links.belief[-2] :] = last
    edges, spare = np.empty(links.edge[-1]), np.empty(links.size.max())
    run = _pass_back.for_job(len(logs) * len(spare) < _SMALL_TERMS)
    run(links, *chains.given_logs[:2], Backward(logs, removed, edges), spare)
    return Backward(logs, removed, edges[: links.edge[1]])


@from_python
@in_place
def _pass_back(
    links: Links, transitions: Floats, emissions: Floats, found: Backward, weighed: Floats
) -> None:
    for c in range(len(links.start) - 1):
        for t in range(links.start[c + 1] - 1, links.start[c] - 1, -1):
            n, top = links.size[t], -inf
            for j in range(n):
                weighed[j] = found.logs[links.belief[t] + j] + emissions[links.emission[t] + j]
            if t == links.start[c]:
                before, n_before = found.first[links.edge[c] :], links.edge[c + 1] - links.edge[c]
            else:
                before, n_before = found.logs[links.belief[t - 1] :], links.size[t - 1]
            for i in range(n_before):
                before[i] = log_dot(transitions[links.transition[t] + i * n :], weighed, n, False)
                top = max(top, before[i])
            if top > -inf:
                found.removed[t] = top
                for i in range(n_before):
                    before[i] -= top
