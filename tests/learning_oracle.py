"""Slow, obvious counting, scoring and EM, on rows that are dicts."""

from collections import Counter
from itertools import combinations, permutations, product
from math import lgamma, log, prod

import numpy as np
import oracle
import polars as pl

import sepset as ss


def random_rows(net, n, seed, gaps=0.0, hidden=()):
    rng, table = np.random.default_rng(seed), oracle.joint(net)
    drawn = np.transpose(np.unravel_index(rng.choice(table.size, n, p=table.ravel()), table.shape))
    return [
        {
            v: net[v].states[s]
            for v, s in zip(net, row, strict=True)
            if v not in hidden and rng.random() >= gaps
        }
        for row in drawn
    ]


def frame_of(net, rows, hidden=()):
    """With every state as a category, whether it is seen or not."""
    names = [v for v in net if v not in hidden]
    columns = {v: [row.get(v) for row in rows] for v in names}
    return pl.DataFrame(columns, schema={v: pl.Enum(net[v].states) for v in names})


def tally(rows, weights, names):
    counts = Counter()
    for row, weight in zip(rows, weights, strict=True):
        counts[tuple(row[v] for v in names)] += weight
    return counts


def family_score(rows, weights, sizes, child, parents, score):
    cells, margins = tally(rows, weights, [*parents, child]), tally(rows, weights, parents)
    q, r = prod(sizes[v] for v in parents), sizes[child]
    if score in ("bic", "aic", "log-likelihood"):
        price = {"bic": log(sum(weights)) / 2, "aic": 1, "log-likelihood": 0}[score]
        return sum(n * log(n / margins[key[:-1]]) for key, n in cells.items()) - price * q * (r - 1)
    if score == "sparse":
        price = log(sum(weights)) / 2
        for_any, for_used = min(price / 2, max(0.5, 20 / sum(weights) ** 0.5)), min(price / 2, 1)
        used = sum(min(n, 1) for n in cells.values()) - sum(min(n, 1) for n in margins.values())
        return (
            family_score(rows, weights, sizes, child, parents, "log-likelihood")
            - for_any * q * (r - 1)
            - for_used * used
            - (price - for_any - for_used) * len(parents)
        )
    alpha = 1 if score == "k2" else getattr(score, "rows", 1) / (q * r)
    return sum(lgamma(alpha + n) - lgamma(alpha) for n in cells.values()) + sum(
        lgamma(r * alpha) - lgamma(r * alpha + n) for n in margins.values()
    )


def best_score(rows, weights, sizes, score, allows=lambda child, parents: True):
    """Over every order and every choice of parents."""
    local = {
        (child, frozenset(parents)): family_score(rows, weights, sizes, child, parents, score)
        for child in sizes
        for size in range(len(sizes))
        for parents in combinations(set(sizes) - {child}, size)
        if allows(child, set(parents))
    }
    return max(
        sum(
            max(
                (s for (v, own), s in local.items() if v == child and own <= {*order[:i]}),
                default=-np.inf,
            )
            for i, child in enumerate(order)
        )
        for order in permutations(sizes)
    )


def statistics(rows, weights, a, b, given):
    """G² and χ², over the rows that show all the variables."""
    kept = [(r, w) for r, w in zip(rows, weights, strict=True) if {a, b, *given} <= set(r)]
    rows, weights = zip(*kept, strict=True)
    both, in_a, in_b = (tally(rows, weights, [*given, *more]) for more in ([a, b], [a], [b]))
    margins, g2, chi2 = tally(rows, weights, given), 0, 0
    for x, y in product(in_a, in_b):
        if x[:-1] == y[:-1]:
            seen, expected = both[(*x, y[-1])], in_a[x] * in_b[y] / margins[x[:-1]]
            g2 += 2 * seen * log(seen / expected) if seen else 0
            chi2 += (seen - expected) ** 2 / expected
    return g2, chi2


def expected_counts(net, rows, weights):
    """Each node's expected counts, and each row's ln P."""
    table, total, logs = oracle.joint(net), 0, []
    for row, weight in zip(rows, weights, strict=True):
        part = oracle.weighted(net, table, row)
        logs.append(oracle.log_total(part))
        total = total + (weight * part / part.sum() if part.any() else 0)
    families = {v: [*node.parents, v] for v, node in net.items()}
    return {v: oracle.posterior(net, total, f) * total.sum() for v, f in families.items()}, logs


def em_step(net, rows, weights, imaginary=0.0):
    counts, _ = expected_counts(net, rows, weights)
    tables = {v: each + imaginary / each.size + 1e-300 for v, each in counts.items()}
    return ss.Network(
        ss.Node(v, net[v].states, net[v].parents, each / each.sum(-1, keepdims=True))
        for v, each in tables.items()
    )
