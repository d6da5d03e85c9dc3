"""Time `posteriors` and `marginals` beside pyAgrum and compiled-knowledge, and compare answers.

    python benchmarks/posteriors.py FOLDER [NETWORK ...]

FOLDER holds the standard networks as NAME.bif.gz.
"""

import argparse
import time
from importlib.util import find_spec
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
PEER_SECONDS, MIN_PEER_ROWS, MAX_PEER_ROWS = 4.0, 5, 500
PATIENCE = 30.0  # seconds, after which fewer rows must do
TOLERANCE = 1e-9


def time_peer(
    peer: peers.AllMarginals, cases: list[harness.Case], ours: ss.Posteriors
) -> tuple[float, int]:
    """Seconds a row, and how many rows that took in. Every answer must agree with ours."""
    peer(cases[-1])
    answers, start = [], time.perf_counter()
    for case in cases:
        answers.append(peer(case))
        if time.perf_counter() - start > (
            PEER_SECONDS if len(answers) >= MIN_PEER_ROWS else PATIENCE
        ):
            break
    seconds = (time.perf_counter() - start) / len(answers)
    for name, theirs in zip(ours, zip(*answers, strict=True), strict=True):
        np.testing.assert_allclose(ours[name][: len(answers)], theirs, rtol=0, atol=TOLERANCE)
    return seconds, len(answers)


def compare(folder: Path, name: str, n_rows: int, seed: int) -> float:
    """Print one line of the table, and return our rate over pyAgrum's."""
    net = harness.load(folder, name)
    frame = harness.incomplete_cases(net, n_rows, seed)
    cases = harness.as_cases(frame.head(MAX_PEER_ROWS))
    result = ss.posteriors(net, frame)
    batch = harness.best_time(lambda: ss.posteriors(net, frame)) / n_rows
    tenth = harness.best_time(lambda: ss.posteriors(net, frame.head(n_rows // 10))) / n_rows
    pyagrum, n_cases = min(
        time_peer(peers.pyagrum_engine(net, engine), cases, result)
        for engine in ("LazyPropagation", "ShaferShenoyInference")
    )
    ss.marginals(net, cases[-1])
    single = (
        harness.timed(lambda: [ss.marginals(net, case) for case in cases[:n_cases]])[0] / n_cases
    )
    circuit: list[object] = ["", ""]
    if name in COMPACT and find_spec("ck"):
        seconds, _ = time_peer(peers.compiled_knowledge(net), cases, result)
        circuit = [1e6 * seconds, seconds / batch]
    harness.print_row(
        [name, f"{n_rows:,}", result.method, 1e6 * batch, 1e6 * pyagrum, pyagrum / batch, *circuit,
         1e6 * single, pyagrum / single, batch / tenth]
    )  # fmt: skip
    return pyagrum / batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("networks", nargs="*", default=[*COMPACT, *LARGE])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    harness.print_machine("pandas", "pyagrum", "compiled-knowledge")
    for group in (COMPACT, LARGE):
        if names := [name for name in arguments.networks if name in group]:
            harness.print_head(
                ["network", "rows", "regime", "posteriors, µs a row", "pyAgrum, µs", "ratio",
                 "compiled-knowledge, µs", "ratio", "one marginals call, µs", "ratio to pyAgrum",
                 "time for 10 × the rows"]
            )  # fmt: skip
            ratios = [
                compare(arguments.folder, name, group[name], arguments.seed) for name in names
            ]
            print(f"\nGeometric mean: {harness.geometric_mean(ratios):,.0f} times pyAgrum's rate.")


if __name__ == "__main__":
    main()
