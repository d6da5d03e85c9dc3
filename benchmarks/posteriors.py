"""Time `posteriors` beside pyAgrum and compiled-knowledge, and compare their answers.

    python benchmarks/posteriors.py FOLDER [NETWORK ...]

FOLDER holds the standard networks as NAME.bif.gz.
"""

import argparse
import time
from functools import partial
from importlib.util import find_spec
from math import inf
from pathlib import Path

import harness
import numpy as np
import peers

import sepset as ss

# Rows for each network: about a second of work.
COMPACT = {
    "alarm": 200_000, "insurance": 100_000, "hailfinder": 100_000, "hepar2": 100_000,
    "win95pts": 100_000, "pathfinder": 20_000, "water": 20_000,
}  # fmt: skip
LARGE = {
    "andes": 4000, "pigs": 2000, "mildew": 2000, "barley": 1000, "diabetes": 500,
    "munin1": 1000, "munin2": 1000, "munin4": 1000, "link": 500,
}  # fmt: skip
FEWER_ROWS = 20_000
PEER_SECONDS, MIN_PEER_ROWS, MAX_PEER_ROWS, TRIAL_ROWS = 3.0, 150, 500, 5
PATIENCE = {"link": 20.0}  # seconds, after which fewer rows must do
TOLERANCE = 1e-9
ENGINES = ("LazyPropagation", "ShaferShenoyInference")


def time_peer(
    peer: peers.AllMarginals, cases: list[harness.Case], ours: ss.Posteriors, patience: float
) -> float:
    """Seconds a row. Every answer must agree with ours."""
    answers, start = [], time.perf_counter()
    for case in cases:
        answers.append(peer(case))
        if time.perf_counter() - start > (
            PEER_SECONDS if len(answers) >= MIN_PEER_ROWS else patience
        ):
            break
    seconds = (time.perf_counter() - start) / len(answers)
    for name, theirs in zip(ours, zip(*answers, strict=True), strict=True):
        np.testing.assert_allclose(ours[name][: len(answers)], theirs, rtol=0, atol=TOLERANCE)
    return seconds


def compare(folder: Path, name: str, n_rows: int, seed: int) -> list[float]:
    """Print one line of the table, and return our rates over pyAgrum's."""
    net, patience = harness.load(folder, name), PATIENCE.get(name, inf)
    frame = harness.incomplete_cases(net, n_rows, seed)
    cases = harness.as_cases(frame.head(MAX_PEER_ROWS))
    first, result = harness.timed(lambda: ss.posteriors(net, frame))
    counts = [n_rows, FEWER_ROWS] if name in COMPACT else [n_rows]
    times = [harness.best_time(partial(ss.posteriors, net, frame.head(n)), 5) / n for n in counts]
    engines = [peers.pyagrum_engine(net, engine) for engine in ENGINES]
    trial = cases[-(TRIAL_ROWS if name in LARGE else MIN_PEER_ROWS) :]
    if name not in PATIENCE:
        engines.sort(key=lambda engine: harness.timed(lambda: [*map(engine, trial)])[0])
    pyagrum = time_peer(engines[0], cases, result, patience)
    ratios, last = [pyagrum / each for each in times], [pyagrum * n_rows / first]
    if name in COMPACT:
        last = [
            time_peer(peers.compiled_knowledge(net), cases, result, inf) / times[0]
            if find_spec("ck")
            else ""
        ]
    harness.print_row(
        [name, f"{n_rows:,}", result.method, 1e6 * times[0], 1e6 * pyagrum, *ratios, *last]
    )
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("networks", nargs="*", default=[*COMPACT, *LARGE])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    harness.print_machine("pandas", "pyagrum", "compiled-knowledge")
    alarm = harness.load(arguments.folder, "alarm")
    for method in ("shared-tree", "per-row"):  # so that no first call compiles or loads a kernel
        ss.posteriors(alarm, harness.incomplete_cases(alarm, 20_000, 0), method=method)
    compact = [f"on {FEWER_ROWS:,} rows", "times compiled-knowledge"]
    for group, more in ((COMPACT, compact), (LARGE, ["in a first call"])):
        if names := [name for name in arguments.networks if name in group]:
            harness.print_head(
                ["network", "rows", "regime", "µs a row", "pyAgrum, µs", "ratio", *more]
            )
            ratios = {
                name: compare(arguments.folder, name, group[name], arguments.seed) for name in names
            }
            columns = zip(*(ratios[name] for name in names if name not in PATIENCE), strict=True)
            print(
                "\nGeometric means, without link:",
                [round(harness.geometric_mean(c)) for c in columns],
            )


if __name__ == "__main__":
    main()
