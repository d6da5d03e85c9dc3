"""Time a first small query beside pgmpy's import, and the compiling of the kernels.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import harness

CARS = str(Path(__file__).parents[1] / "examples" / "cars.csv")
QUERY = ["query", "burglary", "Burglary", "--given", "JohnCalls=yes", "--given", "MaryCalls=yes"]


def seconds(arguments: list[str], cache: str, repeats: int = 1) -> float:
    command, env = [sys.executable, *arguments], os.environ | {"NUMBA_CACHE_DIR": cache}
    return harness.best_time(
        lambda: subprocess.run(command, env=env, check=True, capture_output=True), repeats
    )


def main() -> None:
    harness.print_machine("pgmpy")
    harness.print_head(["a new process", "seconds"])
    score = ["-m", "sepset", "posteriors", "car", CARS, "--method"]
    with TemporaryDirectory() as cache:
        for title, arguments, repeats in [
            ("`sepset query burglary ...`, nothing compiled", ["-m", "sepset", *QUERY], 3),
            ("`import pgmpy.inference`", ["-c", "import pgmpy.inference"], 3),
            ("first table: compiles the planner and one regime", [*score, "shared-tree"], 1),
            ("first table in the other regime", [*score, "per-row"], 1),
            ("a small table, from the cache", [*score, "per-row"], 3),
        ]:
            harness.print_row([title, seconds(arguments, cache, repeats)])


if __name__ == "__main__":
    main()
