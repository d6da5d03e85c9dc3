"""How near `posteriors` is to the machine's limits, and what `surprise` and EM cost beside it.

python benchmarks/engine.py FOLDER [--only limits|outputs] [--seed N]
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import harness
import numpy as np
import pandas as pd
from posteriors import COMPACT, LARGE

import sepset as ss
from sepset.compiling import Floats, from_python, in_place
from sepset.compiling.arrays import aligned
from sepset.compiling.vectors import LANES, load, plus, store, times
from sepset.context import Context
from sepset.engine.evidence import CodedEvidence
from sepset.engine.lanes.slices import slice_of
from sepset.engine.outputs import Marginals
from sepset.engine.program import Program, prepare
from sepset.inference.variable_index import index_of
from sepset.threads import run_jobs

VECTORS, REPEATS = 128, 200_000  # 16 kB, which the first cache holds
ITERATIONS = 4


@from_python
@in_place
def multiply_and_add(memory: Floats, repeats: int) -> None:
    """Sums of two products of vectors, with no address to look up."""
    for _ in range(repeats):
        for at in range(0, len(memory) - 4 * LANES, 4 * LANES):
            first = times(load(memory, at), load(memory, at + LANES))
            second = times(load(memory, at + 2 * LANES), load(memory, at + 3 * LANES))
            store(memory, at, plus(first, second))


def on_every_core(work: partial[object]) -> float:
    """Return the seconds for one call, while every core makes one."""
    n = Context().n_threads
    return harness.best_time(lambda: run_jobs(range(n), lambda stop: lambda job: work(), n), 5) / n


def terms_for_a_row(program: Program, evidence: CodedEvidence) -> int:
    """The mean over the rows, in whatever slice of the circuit each is run."""
    whole, groups = program._executor._circuit, program._executor._groups(evidence)
    terms = [len(slice_of(whole, group.is_out, False).code.terms) / 2 for group in groups]
    rows = [len(group.rows) for group in groups]
    return round(np.average(terms, weights=rows)) if groups else len(whole.code.terms) // 2


def limits(folder: Path, seed: int) -> None:
    kernel = multiply_and_add.compiled
    per_term = on_every_core(partial(lambda: kernel(aligned(VECTORS * LANES), REPEATS)))
    per_term /= REPEATS * (VECTORS // 4 - 1) * 2 * LANES
    per_number = on_every_core(partial(np.ones, 2**24)) / 2**24
    print(f"\n{1e-9 / per_term:.3g} billion terms/s; {8e-9 / per_number:.3g} GB/s to fresh memory")
    harness.print_head(
        [
            "network",
            "terms",
            "numbers out",
            "limit, µs a row",
            "the engine",
            "the whole call",
            "times the limit",
        ]
    )
    for name, n_rows in COMPACT.items():
        net = harness.load(folder, name)
        frame, index = harness.incomplete_cases(net, n_rows, seed), index_of(net)
        codes = [pd.Categorical(frame[v], net[v].states).codes for v in index.names]
        evidence = CodedEvidence(range(len(net)), np.array(codes, np.int32))
        program = prepare(index.factors, Marginals(range(len(net))), evidence, Context())
        engine, whole = (
            1e6 * harness.best_time(work, 5) / n_rows
            for work in (partial(program.run, evidence), partial(ss.posteriors, net, frame))
        )
        n_terms = terms_for_a_row(program, evidence)
        limit = 1e6 * (n_terms * per_term + program.n_slots * per_number)
        harness.print_row(
            [name, f"{n_terms:,}", program.n_slots, limit, engine, whole, whole / limit]
        )


def wide_chain(seed: int, n_states: int = 200) -> ss.Network:
    rows = partial(np.random.default_rng(seed).dirichlet, np.ones(n_states))
    later = (ss.Node(f"v{i}", range(n_states), [f"v{i - 1}"], rows(n_states)) for i in range(1, 5))
    return ss.Network([ss.Node("v0", range(n_states), table=rows()), *later])


def outputs(folder: Path, seed: int) -> None:
    """A prior fills a network's zeros, so EM is timed beside `posteriors` on the fitted one."""
    harness.print_head(
        ["network", "rows", "surprise", "posteriors when fitted", "EM iteration, beside that"]
    )
    counts = (
        {"chain": 5000}
        | dict.fromkeys(COMPACT, 20_000)
        | dict.fromkeys(LARGE, 320)
        | {"water": 2000}
    )
    for name in (name for name in counts if name != "link"):
        net = wide_chain(seed) if name == "chain" else harness.load(folder, name)
        frame = harness.incomplete_cases(net, counts[name], seed, 0.6 if name == "chain" else 0.2)
        fit = partial(ss.fit, net, frame, tolerance=0)
        given, surprise, fitted = (
            harness.best_time(work, 2)
            for work in (
                partial(ss.posteriors, net, frame),
                partial(ss.surprise, net, frame),
                partial(ss.posteriors, fit(max_iterations=1), frame),
            )
        )
        ticks: list[float] = []
        fit(
            max_iterations=ITERATIONS,
            progress=lambda *_, own=ticks: own.append(time.perf_counter()),
        )
        iteration = np.median(np.diff(ticks[:ITERATIONS]))
        harness.print_row(
            [name, f"{counts[name]:,}", surprise / given, fitted / given, iteration / fitted]
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["limits", "outputs"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ss.SepsetWarning)
    for part in (limits, outputs):
        if arguments.only in (None, part.__name__):
            part(arguments.folder, arguments.seed)
