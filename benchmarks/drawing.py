"""Time pictures and the explorer's layout as graphs of several shapes grow, and Ctrl-C in a draw.

    python benchmarks/drawing.py FOLDER [--only growth]

FOLDER holds the standard networks as NAME.bif.gz.
"""

import argparse
import os
import signal
import time
from functools import partial
from pathlib import Path
from threading import Timer

import harness
import numpy as np

import sepset as ss
from sepset.drawing.graphviz import render
from sepset.explorer.document import Document

SIZES = (1000, 10_000)


def two_layers(n: int) -> list[tuple[int, int]]:
    """A fifth of the nodes are causes, and each of the others has three of them as parents."""
    rng = np.random.default_rng(0)
    return [(p, v) for v in range(n // 5, n) for p in rng.choice(n // 5, 3, replace=False).tolist()]


def random_graph(n: int) -> list[tuple[int, int]]:
    rng = np.random.default_rng(0)
    return [(p, v) for v in range(2, n) for p in rng.choice(v, 2, replace=False).tolist()]


SHAPES = {
    "children of one parent": lambda n: [(0, v) for v in range(1, n + 1)],
    "parents of one child": lambda n: [(v, n) for v in range(n)],
    "a chain": lambda n: [(v - 1, v) for v in range(1, n)],
    "two layers": two_layers,
    "two random parents each": random_graph,
    "separate pairs": lambda n: [(v, v + 1) for v in range(0, n, 2)],
}


def network_of(arcs: list[tuple[int, int]]) -> ss.Network:
    """Its nodes are noisy-ORs, which may have any number of parents."""
    dag = ss.DAG((f"v{parent}", f"v{child}") for parent, child in arcs)
    causes = {v: {(parent, "yes"): 0.5 for parent in dag.parents(v)} for v in dag}
    return ss.Network(
        ss.Node(v, ["yes", "no"], table=ss.NoisyOr(causes[v], on="yes", leak=0.1)) for v in dag
    )


def drawn(net: ss.Network, bars: bool = False) -> str:
    return ss.draw(net, bars=bars).svg


def times(net: ss.Network) -> list[float]:
    """By the wall clock, since Graphviz runs in another process."""
    works = (partial(drawn, net), partial(Document.opened, net, ""))
    return [harness.best_time(work, 2) for work in works]


def growth(folder: Path) -> None:
    small, large = (f"{size:,}" for size in SIZES)
    columns = [f"draw {small}, s", f"{large}, s", f"explorer's layout {small}, s", f"{large}, s"]
    harness.print_head(["nodes, without bars", *columns])
    for shape, arcs_of in SHAPES.items():
        (a, b), (c, d) = (times(network_of(arcs_of(size))) for size in SIZES)
        harness.print_row([shape, a, c, b, d])


def networks(folder: Path) -> None:
    nets = {name: harness.load(folder, name) for name in ("alarm", "andes", "link", "munin")}
    nets["1,000 children"] = network_of(SHAPES["children of one parent"](1000))
    harness.print_head(["network", "nodes", "with bars, s", "without, s", "explorer's layout, s"])
    for name, net in nets.items():
        with_bars = harness.best_time(partial(drawn, net, bars=True), 2)
        harness.print_row([name, f"{len(net):,}", with_bars, *times(net)])


def interrupt(folder: Path) -> None:
    """Send Ctrl-C a second into work that takes Graphviz far longer."""
    arcs = " ".join(f"{tail} -> {head}" for head in range(60) for tail in range(head))
    harness.print_head(["Ctrl-C in", "heard after, ms"])
    start = time.perf_counter()
    Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        render(f"digraph {{ {arcs} }}", "svg")
    except KeyboardInterrupt:
        harness.print_row(["dot, on a complete graph", 1e3 * (time.perf_counter() - start - 1)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parts = {"growth": growth, "networks": networks, "interrupt": interrupt}
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    harness.print_machine("pygraphviz")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    drawn(ss.example("asia"))  # which starts Graphviz
    for part in [parts[arguments.only]] if arguments.only else parts.values():
        part(arguments.folder)


if __name__ == "__main__":
    main()
