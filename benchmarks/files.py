"""Time reading networks beside pyAgrum, and check that the peers read what sepset writes.

    python benchmarks/files.py FOLDER

FOLDER holds the standard networks as NAME.bif.gz.
"""

import argparse
import gzip
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
import numpy as np
import pyagrum as gum

import sepset as ss

SUFFIXES = ("bif", "xmlbif", "net", "xdsl", "dne", "dsc", "uai", "json")
TOLERANCE = 1e-6


def loading(folder: Path, scratch: Path) -> None:
    harness.print_head(["BIF", "MB", "read, ms", "pyAgrum, ms", "ratio"])
    for name in ("mildew", "diabetes", "munin"):
        path = scratch / f"{name}.bif"
        size = path.write_bytes(gzip.decompress((folder / f"{name}.bif.gz").read_bytes()))
        ours, theirs = (
            harness.best_time(partial(read, str(path)), 5) for read in (ss.read, gum.loadBN)
        )
        harness.print_row([name, size / 1e6, 1e3 * ours, 1e3 * theirs, theirs / ours])


def growth(folder: Path, scratch: Path) -> None:
    net = harness.load(folder, "munin")
    copies = [net.rename({name: f"{name}_{copy}" for name in net}) for copy in range(10)]
    tenfold = ss.Network(node for each in copies for node in each.values())
    harness.print_head(["format", "munin, ms", "ten copies in one file, ms", "ratio"])
    for suffix in SUFFIXES:
        times, path = [], scratch / f"growth.{suffix}"
        for each in (copies[0], tenfold):
            ss.write(each, path, rename=True)
            times.append(harness.best_time(partial(ss.read, path)))
        harness.print_row([suffix, 1e3 * times[0], 1e3 * times[1], times[1] / times[0]])


def error_in_pyagrum(net: ss.Network, path: Path) -> float:
    bn, worst = gum.loadBN(str(path)), 0.0
    for name, node in net.items():
        table = bn.cpt(name)
        axes = [table.names[::-1].index(v) for v in (*node.parents, name)]
        worst = max(worst, abs(table.toarray().transpose(axes) - node.table).max())
    return worst


def error_in_pgmpy(net: ss.Network, path: Path) -> float:
    from pgmpy.readwrite import XDSLReader

    model, worst = XDSLReader(str(path)).get_model(), 0.0
    for name, node in net.items():
        table = model.get_cpds(name)
        axes = [table.variables.index(v) for v in (*node.parents, name)]
        worst = max(worst, abs(table.values.transpose(axes) - node.table).max())
    return worst


def read_by_peers(folder: Path, scratch: Path) -> None:
    names = sorted(path.name.split(".")[0] for path in folder.glob("*.bif.gz"))
    harness.print_head(["our file", "read by", "networks", "largest difference"])
    for suffix, peer, error_in in [
        ("bif", "pyAgrum", error_in_pyagrum),
        ("bifxml", "pyAgrum", error_in_pyagrum),
        ("net", "pyAgrum", error_in_pyagrum),
        ("xdsl", "pgmpy", error_in_pgmpy),
    ]:
        errors, path = [], scratch / f"ours.{suffix}"
        for name in names:
            ss.write(harness.load(folder, name), path, rename=True)
            errors.append(error_in(ss.read(path), path))
        np.testing.assert_array_less(errors, TOLERANCE)
        harness.print_row([suffix, peer, len(errors), float(max(errors))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore", ss.SepsetWarning)
    harness.print_machine("pyagrum", "pgmpy")
    with TemporaryDirectory() as scratch:
        for part in (loading, growth, read_by_peers):
            part(folder, Path(scratch))


if __name__ == "__main__":
    main()
