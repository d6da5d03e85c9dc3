"""What the benchmarks share: loading networks, making cases, timing, and printing results."""

import os
import platform
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

import sepset as ss

T = TypeVar("T")

Case = dict[str, str]


def load(folder: Path, name: str) -> ss.Network:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ss.SepsetWarning)
        return ss.read(folder / f"{name}.bif.gz")


def forward_sample(net: ss.Network, n: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each variable's state numbers in `n` rows."""
    codes: dict[str, np.ndarray] = {}
    for name in net.dag.topological_order:
        node = net[name]
        bounds = node.table.cumsum(axis=-1)[tuple(codes[parent] for parent in node.parents)]
        draws = rng.random((n, 1)) * bounds[..., -1:]
        codes[name] = (draws >= bounds).sum(axis=-1).astype(np.int16)
    return codes


def incomplete_cases(net: ss.Network, n: int, seed: int, observed: float = 0.2) -> pd.DataFrame:
    """`n` distinct sampled rows of text, each with its own choice of observed variables."""
    rng, drawn = np.random.default_rng(seed), n + n // 4 + 10
    sampled = forward_sample(net, drawn, rng)
    codes = np.stack([sampled[name] for name in net], axis=1)
    shown = np.broadcast_to(np.arange(len(net)) < round(observed * len(net)), codes.shape)
    codes[~rng.permuted(shown, axis=1)] = -1
    codes = pd.DataFrame(codes).drop_duplicates().to_numpy()[:n]
    if len(codes) < n:
        raise ValueError(f"The network has too few distinct cases for {n} rows.")
    labels = {name: np.array([*node.states, None], object) for name, node in net.items()}
    return pd.DataFrame({name: labels[name][codes[:, i]] for i, name in enumerate(net)})


def as_cases(frame: pd.DataFrame) -> list[Case]:
    rows = frame.to_dict("records")
    return [{name: state for name, state in row.items() if isinstance(state, str)} for row in rows]


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timed(work)[0] for _ in range(repeats))


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_row(cells: Sequence[object]) -> None:
    """One line of a Markdown table."""
    shown = [_figure(cell) if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(shown) + " |", flush=True)


def print_head(cells: Sequence[str]) -> None:
    print()
    print_row(cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def print_machine(*packages: str) -> None:
    versions = []
    for package in ("sepset", "numba", *packages):
        try:
            versions.append(f"{package} {version(package)}")
        except PackageNotFoundError:
            versions.append(f"no {package}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print(", ".join(versions))
