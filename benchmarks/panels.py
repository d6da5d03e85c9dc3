"""Measure held-out prediction on longitudinal tables, with lags and without, and time `evaluate`.

python benchmarks/panels.py DATA_FOLDER [--seed N] [--folds N]

The folder has cav.csv, mvad.csv.gz and muscatine.csv, in long form with `id` and `time`.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import harness
import numpy as np
import polars as pl

import sepset as ss

TARGETS = {"cav.csv": "state", "mvad.csv.gz": "activity", "muscatine.csv": "obese"}
LAYOUT = {"sequence": "id", "time": "time"}


def shown(figure: ss.Measurement) -> str:
    return f"{figure:.3f} ± {figure.standard_error:.3f}"


def predicting(options: argparse.Namespace) -> None:
    harness.print_head(
        ["table", "lags", "learn, s", "cross_validate, s", "log-likelihood a row", "accuracy",
         "log loss", "less that without lags"]
    )  # fmt: skip
    for name, target in TARGETS.items():
        path, found, how = options.data / name, {}, LAYOUT | {"seed": options.seed}
        for lags in (0, 1):
            learning = harness.best_time(partial(ss.learn, path, lags=lags, **how), 2)
            seconds, found[lags] = harness.timed(
                partial(ss.cross_validate, path, None, target, options.folds, lags=lags, **how)
            )
            scores, gain = found[lags][target], (found[lags] - found[0])[target].log_loss
            figures = found[lags].log_likelihood, scores.accuracy, scores.log_loss, gain
            harness.print_row([f"{name}: {target}", lags, learning, seconds, *map(shown, figures)])


def scaling(options: argparse.Namespace) -> None:
    """With a hidden variable, every earlier step bears on a prediction."""
    rng, states = np.random.default_rng(options.seed), range(4)
    dbn = ss.DynamicNetwork(
        [
            ss.Node("h", states, table=rng.dirichlet(np.ones(4))),
            ss.Node("h", states, [ss.past("h")], rng.dirichlet(np.ones(4), 4)),
            ss.Node("x", states, ["h"], rng.dirichlet(np.ones(4), 4)),
            ss.GaussianNode("y", ["h"], {state: ss.Normal(state, 1) for state in states}),
        ]
    )
    harness.print_head(["steps of one sequence", "evaluate a label, s", "a number, s"])
    for n in (10_000, 30_000, 100_000):
        frame = pl.DataFrame({"x": rng.integers(4, size=n), "y": rng.normal(size=n)})
        times = (harness.best_time(partial(ss.evaluate, dbn, frame, name), 2) for name in "xy")
        harness.print_row([f"{n:,}", *times])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folds", type=int, default=10)
    options = parser.parse_args()
    harness.print_machine()
    warnings.filterwarnings("ignore", "Some labels occur in one fold only")
    predicting(options)
    scaling(options)


if __name__ == "__main__":
    main()
