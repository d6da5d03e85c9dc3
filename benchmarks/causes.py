"""Causal questions: their time on munin, and how often the intervals cover.

python benchmarks/causes.py NETWORKS [--repeats 200] [--only WORD]
"""

import argparse
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import load, print_head, print_row, timed
from scipy.special import expit

import sepset as ss

CONFOUNDED = "X [e] Y [o]  {A B} -> {X Y}  X -> Y"
FRONT_DOOR = "X [e] Y [o]  X -> M -> Y  U [u]  U -> {X Y}"
NAPKIN = "X [e] Y [o]  W -> Z -> X -> Y  U [u]  V [u]  U -> {W X}  V -> {W Y}"
MODELS = {  # the graph, its numbers, and the share of gaps
    "back door, labels": (CONFOUNDED, "", 0),
    "back door, labels, gaps": (CONFOUNDED, "", 0.2),
    "back door, numbers": (CONFOUNDED, "ABY", 0),
    "back door, numbers, gaps": (CONFOUNDED, "ABY", 0.2),
    "back door, a dose": (CONFOUNDED, "ABXY", 0),
    "front door, labels, gaps": (FRONT_DOOR, "", 0.2),
    "front door, numbers": (FRONT_DOOR, "MY", 0),
    "napkin, labels": (NAPKIN, "", 0),
}


def identify_on_munin(folder: Path, n_questions: int = 100) -> None:
    """Each question has its own tenth hidden, and is timed with the printing of its formula."""
    dag, rng = load(folder, "munin").dag, np.random.default_rng(0)

    def answer(x: list[str], y: list[str], hidden: list[str], given: list[str]) -> str:
        next(ss.adjustment_sets(dag, x, y, hidden), None)
        try:
            return str(found := ss.identify(dag, x, y, hidden, given)) and found.method
        except ss.NotIdentifiable:
            return "refused"

    print_head(["munin: treatments, outcomes, given", "answers", "median, ms", "slowest, ms"])
    for n_x, n_y, n_given in [(1, 1, 0), (1, 1, 2), (5, 3, 0)]:
        times, methods = [], Counter()
        while len(times) < n_questions:
            first, *hidden = rng.choice(dag.nodes, 1 + len(dag) // 10, replace=False).tolist()
            below = rng.permutation(sorted(dag.descendants(first).difference(hidden))).tolist()
            if len(below) >= n_x - 1 + n_y + n_given:
                x, y, given = ([below.pop() for _ in range(n)] for n in (n_x - 1, n_y, n_given))
                seconds, method = timed(partial(answer, [first, *x], y, hidden, given))
                times.append(1000 * seconds)
                methods[method] += 1
        print_row([f"{n_x}, {n_y}, {n_given}", dict(methods), np.median(times), max(times)])


def simulated(
    dag: ss.DAG, numbers: str, n: int, seed: int, x: int | None = None
) -> dict[str, np.ndarray]:
    rng, columns = np.random.default_rng(seed), {}
    for v in dag.topological_order:
        score = sum(
            0.8 * (own if p in numbers else 2 * own - 1)
            for p in dag.parents(v)
            for own in [columns[p]]
        )
        columns[v] = (
            score + rng.normal(size=n) if v in numbers else (rng.random(n) < expit(score)) * 1
        )
        if v == "X" and x is not None:
            columns[v] = np.full(n, x)
    return columns


def coverage(text: str, numbers: str, share: float, repeats: int, n: int = 500) -> list[float]:
    """Gaps strike every column but the treatment, and the treated three times as often."""
    dag, found = ss.from_dagitty(text), []
    means = [simulated(dag, numbers, 2_000_000, 0, x)["Y"].mean() for x in (0, 1)]
    for seed in range(1, repeats + 1):
        columns, rng = simulated(dag, numbers, n, seed), np.random.default_rng([seed, 1])
        chance = share * (0.5 + (columns["X"] > 0))
        gaps = {v: pl.when(pl.Series(rng.random(n) >= chance)).then(v) for v in columns if v != "X"}
        table = pl.DataFrame(columns).with_columns(**gaps)
        seconds, effect = timed(
            lambda t=table, s=seed: ss.causal_effect(dag, t, bootstrap=50, seed=s)
        )
        change, truth = effect.difference(1, 0), means[1] - means[0]
        found.append(
            [
                100 * (change.lower <= truth <= change.upper),
                (change.value - truth) / change.standard_error,
                seconds,
            ]
        )
    return list(np.mean(found, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", type=Path)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ss.SepsetWarning)
    if arguments.only in "munin":
        identify_on_munin(arguments.networks)
    print_head(["500 rows", "covered, %", "bias, standard errors", "seconds"])
    for name in (name for name in MODELS if arguments.only in name):
        print_row([name, *coverage(*MODELS[name], arguments.repeats)])
