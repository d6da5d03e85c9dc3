"""Tables of millions of rows: time and memory in one process, and one Dask worker against two.

python benchmarks/scale.py NETWORKS_FOLDER [memory] [cluster]
"""

import subprocess
import sys
import time
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

import sepset as ss

CAP = 10**9  # bytes of resident memory, at which a command is killed
TARGETS = ["LVFAILURE", "HYPOVOLEMIA", "INTUBATION"]
GROUP_ROWS = 500_000


def write_cases(net: ss.Network, n: int, path: Path, gaps: float = 0.2) -> None:
    """One file with columns of text."""
    rng, schema = np.random.default_rng(0), pa.schema(dict.fromkeys(net, pa.string()))
    with pq.ParquetWriter(path, schema) as file:
        for first in range(0, n, GROUP_ROWS):
            codes = harness.forward_sample(net, min(GROUP_ROWS, n - first), rng)
            columns = [
                pa.array(net[v].states).take(
                    pa.array(codes[v], mask=rng.random(len(codes[v])) < gaps)
                )
                for v in net
            ]
            file.write_table(pa.table(columns, schema))


def capped(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of a command."""
    command = [sys.executable, "-m", "sepset", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        while run.poll() is None:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{run.pid}/status").read_text()
                peak = 1024 * int(status.split("VmHWM:")[1].split()[0])
            if peak > CAP:
                run.kill()
            time.sleep(0.02)
        assert run.returncode == 0, f"{command} failed at {peak:,} bytes: {run.stderr.read()}"
    return time.perf_counter() - start, peak / 1e6


def memory(networks: Path, folder: Path) -> None:
    alarm, cases, out = networks / "alarm.bif.gz", folder / "cases.parquet", folder / "out.parquet"
    commands = {
        "posteriors, 3 targets": [
            "posteriors",
            alarm,
            cases,
            "-o",
            out,
            *(f"-t{v}" for v in TARGETS),
        ],
        "impute": ["impute", alarm, cases, "-o", out],
        "fit, 5 iterations of EM": ["fit", alarm, cases, "--max-iterations=5", "--tolerance=0"],
    }
    harness.print_head(["command", "rows", "seconds", "µs a row", "peak MB"])
    for n in (10**3, 10**6, 3 * 10**6, 10**7):  # the first warms the caches
        write_cases(harness.load(networks, "alarm"), n, cases)
        sampling = {
            "sample": ["sample", alarm, n, "-o", out],
            "learn, with no gaps": ["learn", out],
        }
        for title, arguments in (commands | sampling).items():
            seconds, peak = capped(*arguments)
            if n >= 10**6:
                harness.print_row([title, f"{n:,}", seconds, 1e6 * seconds / n, peak])


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def em_iteration(net: ss.Network, cases: Path, **where: object) -> tuple[float, float]:
    """The median seconds and kilobytes from one iteration's report to the next."""
    marks = []
    mark = lambda done, total: marks.append((time.perf_counter(), loopback_bytes() / 1e3))  # noqa: E731
    ss.fit(net, cases, max_iterations=6, tolerance=0, progress=mark, **where)
    return tuple(np.median(np.diff(marks[-7:-1], axis=0), axis=0).tolist())


def cluster(networks: Path, folder: Path) -> None:
    net, n = harness.load(networks, "alarm"), 2 * 10**6
    for name, rows, gaps in (("gaps", n, 0.2), ("whole", n, 0), ("few", 20_000, 0.2)):
        write_cases(net, rows, folder / f"{name}.parquet", gaps)
    harness.print_head(
        [
            "where",
            "posteriors, s",
            "EM iteration, s",
            "its kB",
            "on 20,000 rows, s",
            "its kB",
            "learn, s",
        ]
    )

    def measure(title: str, **where: object) -> None:
        score = partial(
            ss.posteriors, net, folder / "gaps.parquet", TARGETS, output=folder / "o.parquet"
        )
        few = em_iteration(net, folder / "few.parquet", **where)
        scoring = harness.best_time(partial(score, **where), 2)
        many = em_iteration(net, folder / "gaps.parquet", **where)
        learning, _ = harness.timed(partial(ss.learn, folder / "whole.parquet", **where))
        harness.print_row([title, scoring, *many, *few, learning])

    for threads in (1, 2):
        measure(f"one process, threads={threads}", threads=threads)
    for workers in (1, 2):
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        with (
            LocalCluster(n_workers=workers, threads_per_worker=1, **options) as local,
            Client(local) as client,
        ):
            measure(f"{workers} worker{'s' * (workers > 1)}", scheduler=client)


def main() -> None:
    warnings.simplefilter("ignore", ss.SepsetWarning)
    harness.print_machine("polars", "dask")
    for part in sys.argv[2:] or ("memory", "cluster"):
        with TemporaryDirectory() as folder:
            {"memory": memory, "cluster": cluster}[part](Path(sys.argv[1]), Path(folder))


if __name__ == "__main__":
    main()
