"""Time d-separation beside NetworkX, and on ever longer chains.

python benchmarks/independence.py NETWORKS_FOLDER
"""

import sys
from itertools import pairwise
from pathlib import Path

import harness
import networkx as nx
import numpy as np

import sepset as ss

N_QUESTIONS = 200


def beside_networkx(net: ss.Network, n_given: int) -> list[object]:
    rng, graph = np.random.default_rng(n_given), net.dag.to_networkx()
    drawn = [rng.choice(net.names, 2 + n_given, False).tolist() for _ in range(N_QUESTIONS)]
    questions = [({a}, {b}, set(given)) for a, b, *given in drawn]

    def ours() -> list[bool]:
        return [ss.d_separated(net, *question) for question in questions]

    def theirs() -> list[bool]:
        return [nx.is_d_separator(graph, *question) for question in questions]

    if ours() != theirs():
        raise SystemExit("The answers differ.")
    own, peer = (1e3 * harness.best_time(work) / N_QUESTIONS for work in (ours, theirs))
    return [n_given, f"{np.mean(ours()):.0%}", own, peer, peer / own]


def on_a_chain(length: int) -> list[object]:
    names = [f"x{i}" for i in range(length)]
    chain, first, last = ss.DAG(pairwise(names)), names[0], names[-1]
    works = [
        lambda: ss.d_separated(chain, first, last),
        lambda: ss.explain_separation(chain, first, last, names[length // 2]),
        lambda: ss.equivalence_class(chain).to_dag(),
    ]
    return [f"{length:,}", *(1e3 * harness.best_time(work) for work in works)]


def main(folder: Path) -> None:
    harness.print_machine("networkx")
    munin = harness.load(folder, "munin")
    harness.print_head(["munin, nodes given", "separated", "sepset, ms", "NetworkX, ms", "ratio"])
    for n_given in (0, 10, 200):
        harness.print_row(beside_networkx(munin, n_given))
    harness.print_head(["chain, nodes", "d_separated, ms", "explained, ms", "class and DAG, ms"])
    for length in (1_000, 10_000, 100_000):
        harness.print_row(on_a_chain(length))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
