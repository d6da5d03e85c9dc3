"""Time reading networks beside pyAgrum and as they grow, and check that the peers read ours.

    python benchmarks/files.py FOLDER [--only peers]

FOLDER holds the standard networks as NAME.bif.gz. bnlearn needs Rscript on the PATH.
"""

import argparse
import gc
import gzip
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
import numpy as np
import polars as pl
import pyagrum as gum

import sepset as ss

SUFFIXES = ("bif", "xmlbif", "net", "xdsl", "dne", "dsc", "uai", "json")
TOLERANCE = 1e-6
PGMPY_NET_PARAMETERS = 1200  # its NET reader takes about a minute for this many

# Prints a line for each node: its name, its axes, its states and its table, first axis fastest.
BNLEARN = """
path <- commandArgs(TRUE)[1]
read <- getExportedValue("bnlearn", paste0("read.", tools::file_ext(path)))
for (node in unclass(read(path))) cat(
  paste(c(node$node, node$parents), collapse = " "),
  paste(dimnames(node$prob)[[1]], collapse = "|"),
  paste(sprintf("%.17g", node$prob), collapse = " "), "\\n", sep = "\\t")
"""


def loading(folder: Path, scratch: Path) -> None:
    harness.print_head(["BIF", "MB", "read, ms", "pyAgrum, ms", "ratio"])
    for name in ("mildew", "diabetes", "munin"):
        path = scratch / f"{name}.bif"
        size = path.write_bytes(gzip.decompress((folder / f"{name}.bif.gz").read_bytes()))
        ours, theirs = (
            harness.best_time(partial(read, str(path)), 5) for read in (ss.read, gum.loadBN)
        )
        harness.print_row([name, size / 1e6, 1e3 * ours, 1e3 * theirs, theirs / ours])


def tenfold_times(small: Callable[[], object], large: Callable[[], object]) -> tuple[float, float]:
    """The processor time of one call of each: the best of three rounds, taken by turns.

    A round makes ten small calls and keeps their results, so that both sides last as long and fill
    as much memory. The best single small call would be the one that nothing disturbed.
    """

    def timed(work: Callable[[], object], calls: int) -> float:
        gc.collect()
        start = time.process_time()
        kept = [work() for _ in range(calls)]
        return (time.process_time() - start) / len(kept)

    rounds = [(timed(small, 10), timed(large, 1)) for _ in range(3)]
    return min(each for each, _ in rounds), min(each for _, each in rounds)


def times_of(nets: Sequence[ss.Network], suffix: str, scratch: Path) -> list[tuple[float, float]]:
    """The `tenfold_times` of reading a small network and a large one, and then of writing them."""
    paths = [scratch / f"{size}.{suffix}" for size in ("small", "large")]
    writers = (partial(ss.write, *each, rename=True) for each in zip(nets, paths, strict=True))
    writing = tenfold_times(*writers)
    return [tenfold_times(*(partial(ss.read, path) for path in paths)), writing]


def growth(folder: Path, scratch: Path) -> None:
    net = harness.load(folder, "munin")
    copies = [net.rename({name: f"{name}_{copy}" for name in net}) for copy in range(10)]
    tenfold = ss.Network(node for each in copies for node in each.values())
    columns = [(f"{verb} munin, ms", "ten copies, ms", "ratio") for verb in ("read", "write")]
    harness.print_head(["format", *chain(*columns)])
    for suffix in SUFFIXES:
        times = times_of([copies[0], tenfold], suffix, scratch)
        harness.print_row([suffix, *chain(*((1e3 * a, 1e3 * b, b / a) for a, b in times))])


def random_node(name: str, size: int, **parents: int) -> ss.Node:
    table = np.random.default_rng(size).dirichlet(np.ones(size), tuple(parents.values()))
    return ss.Node(name, [f"s{state}" for state in range(size)], list(parents), table)


def noisy_child(causes: Sequence[tuple[str, str]]) -> ss.Node:
    return ss.Node("y", ["yes", "no"], table=ss.NoisyOr(dict.fromkeys(causes, 0.1), on="yes"))


def regression(n: int) -> list[ss.GaussianNode]:
    names = [f"v{v}" for v in range(n)]
    child = ss.GaussianNode("y", names, ss.Normal(0, 1, dict.fromkeys(names, 0.5)))
    return [*(ss.GaussianNode(name, table=ss.Normal(0, 1)) for name in names), child]


# Each shape's smaller size, the formats that keep it compact, and its nodes for a size.
SHAPES = {
    "nodes in a chain": (300, SUFFIXES, lambda n: [
        random_node("v0", 2), *(random_node(f"v{v}", 2, **{f"v{v - 1}": 2}) for v in range(1, n))
    ]),
    "children of one parent": (300, SUFFIXES, lambda n: [
        random_node("a", 2), *(random_node(f"v{v}", 2, a=2) for v in range(n))
    ]),
    "states of one node": (2000, SUFFIXES, lambda n: [
        random_node("a", n), random_node("b", 2, a=n)
    ]),
    "rows of one table": (4000, SUFFIXES, lambda n: [
        random_node("a", n // 400), random_node("b", 20), random_node("c", 20),
        random_node("d", 3, a=n // 400, b=20, c=20),
    ]),
    "names that need renaming": (300, SUFFIXES, lambda n: [
        random_node(f"{chr(0x4E00 + v)}?", 2) for v in range(n)
    ]),
    "parents of a noisy-OR": (300, ("xdsl", "json"), lambda n: [
        *(random_node(f"v{v}", 2) for v in range(n)),
        noisy_child([(f"v{v}", "s0") for v in range(n)]),
    ]),
    "states of a noisy-OR's parent": (1000, ("xdsl", "json"), lambda n: [
        random_node("a", n), noisy_child([("a", f"s{state}") for state in range(1, n)])
    ]),
    "parents of a Gaussian": (300, ("net", "xdsl", "json"), regression),
    "states of a Gaussian's parent": (1000, ("net", "xdsl", "json"), lambda n: [
        random_node("a", n),
        ss.GaussianNode("y", ["a"], {f"s{state}": ss.Normal(state, 1) for state in range(n)}),
    ]),
}  # fmt: skip


def shapes(folder: Path, scratch: Path) -> None:
    harness.print_head(["ten times the", "from", "formats", "read, ratios", "write, ratios"])
    for shape, (size, suffixes, nodes_of) in SHAPES.items():
        nets = [ss.Network(nodes_of(n)) for n in (size, 10 * size)]
        ratios = np.array([[b / a for a, b in times_of(nets, x, scratch)] for x in suffixes])
        spans = (f"{each.min():.1f} to {each.max():.1f}" for each in ratios.T)
        harness.print_row([shape, f"{size:,}", len(suffixes), *spans])


def error_in_pyagrum(net: ss.Network, path: Path) -> float:
    bn, worst = gum.loadBN(str(path)), 0.0
    for name, node in net.items():
        table = bn.cpt(name)
        np.testing.assert_equal(bn.variable(name).labels(), node.states)
        axes = [table.names[::-1].index(v) for v in (*node.parents, name)]
        worst = max(worst, abs(table.toarray().transpose(axes) - node.table).max())
    return worst


def error_in_pgmpy(net: ss.Network, path: Path) -> float:
    from pgmpy import readwrite

    kind = {".bif": "BIF", ".bifxml": "XMLBIF", ".net": "NET", ".xdsl": "XDSL"}[path.suffix]
    model, worst = getattr(readwrite, f"{kind}Reader")(str(path)).get_model(), 0.0
    tables = {table.variable: table for table in model.get_cpds()}
    for name, node in net.items():
        table = tables[name]
        np.testing.assert_equal(tuple(table.state_names[name]), node.states)
        axes = [table.variables.index(v) for v in (*node.parents, name)]
        worst = max(worst, abs(table.values.transpose(axes) - node.table).max())
    return worst


def error_in_bnlearn(net: ss.Network, path: Path) -> float:
    script = path.with_name("read.R")
    script.write_text(BNLEARN)
    lines = subprocess.check_output(["Rscript", script, path], text=True).splitlines()
    np.testing.assert_equal(len(lines), len(net))
    worst = 0.0
    for line in lines:
        family, states, numbers, _ = line.split("\t")
        names = family.split()
        node, shape = net[names[0]], [len(net[name].states) for name in names]
        np.testing.assert_equal(tuple(states.split("|")), node.states)
        table = np.array(numbers.split(), float).reshape(shape, order="F")
        axes = [names.index(v) for v in (*node.parents, node.name)]
        worst = max(worst, abs(table.transpose(axes) - node.table).max())
    return worst


def learned_with_bins() -> ss.Network:
    """A learned network with negative and tiny edges, positions, and notes full of keywords."""
    x, y, z = np.random.default_rng(0).normal(size=(3, 2000))
    data = pl.DataFrame({"x": x, "y-1": 1e-6 * y, "Größe (cm)": 170 + 5 * (x + y + z / 3)})
    note = 'This node x is a "variable"; {its} probability = 5% // of\nall states (é)'
    nodes = [
        ss.Node(
            *(node.name, node.states, node.parents, node.table),
            bins=node.bins,
            title=f"{node.name} = ?",
            position=(90 * place - 50, -40 * place),
            description=note,
        )
        for place, node in enumerate(ss.learn(data).values())
    ]
    return ss.Network(nodes, {"name": "One variable, or 3", "description": note})


READERS = [
    *((suffix, "pyAgrum", error_in_pyagrum) for suffix in ("bif", "bifxml", "net")),
    *((suffix, "pgmpy", error_in_pgmpy) for suffix in ("bif", "bifxml", "net", "xdsl")),
    *((suffix, "bnlearn", error_in_bnlearn) for suffix in ("bif", "net", "dsc")),
]


def read_by_peers(folder: Path, scratch: Path) -> None:
    names = sorted(path.name.split(".")[0] for path in folder.glob("*.bif.gz"))
    nets = [learned_with_bins(), *(harness.load(folder, name) for name in names)]
    harness.print_head(["our file", "read by", "networks", "largest difference"])
    for suffix, peer, error_in in READERS:
        if peer == "bnlearn" and not shutil.which("Rscript"):
            harness.print_row([suffix, peer, 0, "no Rscript"])
            continue
        errors, path = [], scratch / f"ours.{suffix}"
        for net in nets:
            if (suffix, peer) == ("net", "pgmpy") and net.n_parameters > PGMPY_NET_PARAMETERS:
                continue
            ss.write(net, path, rename=True)
            errors.append(error_in(ss.read(path), path))
        np.testing.assert_array_less(errors, TOLERANCE)
        harness.print_row([suffix, peer, len(errors), float(max(errors))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parts = {"loading": loading, "growth": growth, "shapes": shapes, "peers": read_by_peers}
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ss.SepsetWarning)
    harness.print_machine("pyagrum", "pgmpy")
    with TemporaryDirectory() as scratch:
        for part in [parts[arguments.only]] if arguments.only else parts.values():
            part(arguments.folder, Path(scratch))


if __name__ == "__main__":
    main()
