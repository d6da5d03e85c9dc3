"""Importance sampling: draw from a proposal, and weigh each sample by truth over proposal.

A proposal draws the unobserved variables in some order, each in proportion to a product of
*guides*: tables over it and variables drawn earlier. Posteriors are weighted shares of the samples.
Their standard errors come from the delta method, and can be trusted when the effective sample size
is in the hundreds or more.
"""

from collections.abc import Callable
from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats, Ints, from_python, in_place, inner
from sepset.compiling.random_streams import RANDOM_RANGE, random_at
from sepset.compiling.sets import Sets, count_of, members_of
from sepset.engine.factors import PackedFactors
from sepset.threads import run_jobs

_SAMPLES_PER_JOB, _JOBS_AT_ONCE = 2048, 64


class Proposal(NamedTuple):
    """The order in which variables are drawn, and the guides of each."""

    order: Ints
    first_guide: Ints  # by place in the order
    guides: PackedFactors  # each scope ends with the variable that it guides


class Target(NamedTuple):
    """The distribution to estimate, and the scopes whose posteriors are wanted."""

    logs: PackedFactors
    active: Ints  # the factors that count
    codes: Ints
    wanted: Sets
    slot: Ints  # where each wanted scope's counts begin


class Estimate(NamedTuple):
    """Weighted shares of the samples, slot by slot."""

    shares: Floats
    standard_errors: Floats
    effective_size: float  # 0 if no sample fitted the evidence
    log_weight: float  # of all the samples together


def estimate(
    target: Target,
    proposal: Proposal,
    n: int,
    key: int,
    n_threads: int,
    report: Callable[[float], object],
) -> Estimate:
    """Jobs are fixed and summed in order, so the number of threads changes no bit."""
    run, powers = _weigh.compiled, np.array([[1], [2]])
    shape = 2, int(target.slot[-1]) + 1  # weights, and their squares; last, those of all samples
    done: dict[int, tuple[float, Floats]] = {}

    def weigh(begin: int) -> None:
        sums, squares = (both := np.zeros(shape))
        scratch = np.empty(max(target.logs.sizes, default=1))
        end, state = min(n, begin + _SAMPLES_PER_JOB), target.codes.copy()
        done[begin] = run(target, proposal, key, begin, end, state, scratch, sums, squares), both

    total, scale, every_job = np.zeros(shape), -inf, range(0, n, _SAMPLES_PER_JOB)
    for first in range(0, len(every_job), _JOBS_AT_ONCE):
        jobs = every_job[first : first + _JOBS_AT_ONCE]
        run_jobs(jobs, lambda stop: weigh, n_threads, lambda done: None)
        for job_scale, sums in map(done.pop, jobs):
            if job_scale > -inf:
                before, scale = scale, max(scale, job_scale)
                total = (
                    total * exp(before - scale) ** powers + sums * exp(job_scale - scale) ** powers
                )
        report((first + len(jobs)) / len(every_job))
    (weights, weight), (squares, square) = ((row[:-1], row[-1]) for row in total)
    if not weight:
        return Estimate(weights, squares, 0.0, -inf)
    shares = weights / weight
    spread = squares * (1 - shares) ** 2 + np.maximum(square - squares, 0) * shares**2
    return Estimate(
        shares, np.sqrt(spread) / weight, float(weight**2 / square), scale + log(weight)
    )


@from_python
@in_place
def _weigh(
    target: Target,
    proposal: Proposal,
    key: int,
    begin: int,
    end: int,
    state: Ints,
    weights: Floats,
    sums: Floats,
    squares: Floats,
) -> float:
    """Add up samples `begin` to `end`. Return ln of the unit of their weights."""
    logs, scale, everything = target.logs, -inf, len(sums) - 1
    for sample in range(begin, end):
        log_weight = -_propose(proposal, key, sample * len(state), state, weights)
        for factor in target.active if log_weight > -inf else target.active[:0]:
            entry = _entry(logs.sizes, members_of(logs.scopes, factor), state)
            log_weight += logs.values[logs.start[factor] + entry]
        if log_weight == -inf:
            continue
        if log_weight > scale:
            shrink, scale = exp(scale - log_weight), log_weight
            for slot in range(len(sums)):
                sums[slot], squares[slot] = sums[slot] * shrink, squares[slot] * shrink * shrink
        weight = exp(log_weight - scale)
        for scope in range(count_of(target.wanted)):
            slot = target.slot[scope] + _entry(logs.sizes, members_of(target.wanted, scope), state)
            sums[slot] += weight
            squares[slot] += weight * weight
        sums[everything] += weight
        squares[everything] += weight * weight
    return scale


@in_place
def _propose(proposal: Proposal, key: int, position: int, state: Ints, weights: Floats) -> float:
    """Draw into `state`. Returns ln of the sample's probability, or infinity at a dead end."""
    guides, log_chance, chance = proposal.guides, 0.0, 1.0
    for place in range(len(proposal.order)):
        v = proposal.order[place]
        size, total, state[v] = guides.sizes[v], 1.0, 0
        for s in range(size):
            weights[s] = 1.0
        for guide in range(proposal.first_guide[place], proposal.first_guide[place + 1]):
            row = guides.start[guide] + _entry(
                guides.sizes, members_of(guides.scopes, guide), state
            )
            scale, total = 1.0 / total, 0.0
            for s in range(size):
                weights[s] *= scale * guides.values[row + s]
                total += weights[s]
            if total == 0:
                return inf
        left, drawn = random_at(key, position + v) / RANDOM_RANGE * total, NONE
        for s in range(size):
            drawn = s if left >= 0 and weights[s] > 0 else drawn
            left -= weights[s]
        state[v] = drawn
        chance *= weights[drawn] / total
        if chance < 1e-100:
            log_chance, chance = log_chance + log(chance), 1.0
    return log_chance + log(chance)


@inner
def _entry(sizes: Ints, scope: Ints, state: Ints) -> int:
    entry = 0
    for v in scope:
        entry = entry * sizes[v] + state[v]
    return entry
