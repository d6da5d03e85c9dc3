"""Learn graphs beside R's bnlearn and pyAgrum, and time EM beside pyAgrum's.

python benchmarks/learning.py NETWORKS_FOLDER DATA_FOLDER [--seed N] [--only PART] [--rscript PATH]

PART is graphs, speed, distances, few_rows, public_tables, gaps, scale, growth or munin.
"""

import argparse
import resource
import subprocess
import warnings
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
import numpy as np
import pandas as pd
import peers
import pyagrum as gum

import sepset as ss

NETWORKS = ["alarm", "insurance", "hailfinder", "hepar2", "win95pts", "andes"]
N_ROWS = 20_000
SCORES = ["bic", "aic", "log-likelihood", "k2", "bdeu"]


def sampled(net: ss.Network, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Shuffled categorical columns, which are what R's factors are."""
    codes = harness.forward_sample(net, n, rng)
    columns = {
        str(name): pd.Categorical.from_codes(codes[name], net[name].states)
        for name in rng.permutation(net.names)
    }
    return pd.DataFrame({name: c.remove_unused_categories() for name, c in columns.items()})


def varied(net: ss.Network, rng: np.random.Generator) -> pd.DataFrame:
    """A sample with no constant column, which bnlearn would refuse."""
    while ((frame := sampled(net, N_ROWS, rng)).nunique() < 2).any():
        pass
    return frame


def with_gaps(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return frame.mask(rng.random(frame.shape) < 0.2)


def bnlearn(
    options: argparse.Namespace,
    frame: pd.DataFrame,
    method: str,
    start: Iterable[tuple[str, str]] | None = None,
) -> tuple[list[float], ss.DAG]:
    with TemporaryDirectory() as folder:
        data, out, arcs = (Path(folder, name) for name in ("data.csv", "out.csv", "arcs.csv"))
        frame.to_csv(data, index=False)
        pd.DataFrame(start or [], columns=["from", "to"]).to_csv(arcs, index=False)
        script = Path(__file__).with_name("bnlearn.R")
        command = [options.rscript, script, data, out, method, *([arcs] if start else [])]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        found = pd.read_csv(out if out.exists() else arcs, dtype=str).itertuples(index=False)
        return [*map(float, printed.split())], ss.DAG(found, frame.columns)


def pyagrum_graph(frame: pd.DataFrame) -> tuple[float, ss.DAG]:
    learner = gum.BNLearner(frame)
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.useGreedyHillClimbing()
    seconds, dag = harness.timed(learner.learnDAG)
    return seconds, ss.DAG([[*map(learner.nameFromId, arc)] for arc in dag.arcs()], frame.columns)


def bic_of(net: ss.Network) -> float:
    return net.metadata["learning"]["score_value"]


def graphs(options: argparse.Namespace, rng: np.random.Generator) -> None:
    quality, timings = [], []
    for name in NETWORKS:
        true = harness.load(options.networks, name)
        frame = varied(true, rng)
        theirs, _ = bnlearn(options, frame, "scores", true.dag.arcs)
        np.testing.assert_allclose([ss.score(true.dag, frame, s) for s in SCORES], theirs, 1e-10)
        (tabu_time, tabu_bic), tabu = bnlearn(options, frame, "tabu")
        (_, guided_bic), guided = bnlearn(options, frame, "tabu", true.dag.arcs)
        (hc_time, _), _ = bnlearn(options, frame, "hc")
        gum_time, gum_dag = pyagrum_graph(frame)
        climbing = harness.best_time(lambda f=frame: ss.learn(f, method="hill-climbing"), 5)
        seconds, net = harness.timed(lambda f=frame: ss.learn(f, score="bic"))
        leads = [bic_of(net) - bic for bic in (tabu_bic, guided_bic, ss.score(gum_dag, frame))]
        found = (ss.learn(frame), net, tabu, guided, gum_dag)
        apart = [ss.compare(true, each).shd for each in found]
        quality.append([name, *(f"{x:,.0f}" for x in (bic_of(net), *leads)), *apart])
        times = [seconds, tabu_time, tabu_time / seconds, climbing, hc_time, hc_time / climbing]
        timings.append([name, *times, gum_time])
    harness.print_head(
        ["network", "BIC", "above tabu", "above tabu from the truth", "above pyAgrum",
         "default's distance", "BIC's", "tabu's", "tabu's from the truth", "pyAgrum's"]
    )  # fmt: skip
    for row in [*quality, ["sum", *[""] * 4, *np.sum([row[5:] for row in quality], axis=0)]]:
        harness.print_row(row)
    harness.print_head(
        ["network", "by BIC, s", "tabu, s", "ratio", "hill climbing, s", "bnlearn's, s", "ratio",
         "pyAgrum's, s"]
    )  # fmt: skip
    for row in timings:
        harness.print_row(row)


def speed(options: argparse.Namespace, rng: np.random.Generator) -> None:
    """The default, beside tabu alone."""
    harness.print_head(["network", "learn, s", "tabu, s", "ratio"])
    for name in NETWORKS:
        frame = varied(harness.load(options.networks, name), rng)
        (theirs, _), _ = bnlearn(options, frame, "tabu")
        ours = harness.best_time(lambda f=frame: ss.learn(f))
        harness.print_row([name, ours, theirs, theirs / ours])


def held_out_fit(net: ss.Network, cases: pd.DataFrame) -> float:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ss.SepsetWarning)
        return ss.posteriors(net, cases, net.names[0], unknown="missing").log_evidence.mean()


def by_both_scores(true: ss.Network, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """For the default and for BIC: the distance, and the held-out ln P a row below the truth's."""
    frame, cases = sampled(true, n_rows, rng), sampled(true, N_ROWS, rng)
    best, nets = held_out_fit(true, cases), [ss.learn(frame, score=s) for s in (None, "bic")]
    return np.array([[ss.compare(true, net).shd, best - held_out_fit(net, cases)] for net in nets])


def distances(options: argparse.Namespace, rng: np.random.Generator) -> None:
    """The distance varies much between samples, so here are more, without the peers."""
    harness.print_head(["sample", *NETWORKS, "sum", "by BIC"])
    networks, every = [harness.load(options.networks, name) for name in NETWORKS], []
    for place in range(1, 9):
        every.append(found := np.array([by_both_scores(net, N_ROWS, rng) for net in networks]))
        apart = found[:, :, 0].astype(int)
        harness.print_row([place, *apart[:, 0], *apart.sum(axis=0)])
    harness.print_head(["held-out ln P a row, below the truth's", *NETWORKS])
    for title, losses in zip(["default", "by BIC"], np.mean(every, axis=0)[:, :, 1].T, strict=True):
        harness.print_row([title, *(f"{loss:.3f}" for loss in losses)])


def few_rows(options: argparse.Namespace, rng: np.random.Generator) -> None:
    harness.print_head(["rows", "summed distance", "by BIC", "summed held-out loss", "by BIC"])
    networks = [harness.load(options.networks, name) for name in NETWORKS]
    for n in (500, 2000):
        found = sum(by_both_scores(net, n, rng) for net in networks)
        harness.print_row([f"{n:,}", *found[:, 0].astype(int), *found[:, 1]])


def public_tables(options: argparse.Namespace, rng: np.random.Generator) -> None:
    harness.print_head(["table", "BIC", "seconds", "tabu's BIC", "seconds"])
    for name in ("nltcs", "plants", "dna"):
        frame = pd.read_csv(options.data / f"{name}.csv.gz", dtype="category")
        seconds, net = harness.timed(lambda f=frame: ss.learn(f, score="bic"))
        (peer_time, peer_bic), _ = bnlearn(options, frame.loc[:, frame.nunique() > 1], "tabu")
        harness.print_row([name, f"{bic_of(net):,.0f}", seconds, f"{peer_bic:,.0f}", peer_time])
    harness.print_head(["table", "held-out ln P a row", "by BIC"])
    for path in sorted(options.data.glob("*.csv*")):
        frame = pd.read_csv(path, dtype="category", na_values="?")
        is_held_out = rng.permutation(len(frame)) % 4 == 0
        nets = [ss.learn(frame[~is_held_out], score=score) for score in (None, "bic")]
        fits = (f"{held_out_fit(net, frame[is_held_out]):.3f}" for net in nets)
        harness.print_row([path.name.split(".")[0], *fits])


def gaps(options: argparse.Namespace, rng: np.random.Generator) -> None:
    true = harness.load(options.networks, "alarm")
    frame, held_out = with_gaps(sampled(true, N_ROWS, rng), rng), sampled(true, N_ROWS, rng)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ss.SepsetWarning)
        ours = harness.best_time(lambda: ss.fit(true, frame, tolerance=0, max_iterations=20)) / 20
    model = peers.to_pyagrum(true)
    learner = gum.BNLearner(frame.astype(object).fillna("?"), model, ["?"])
    learner.useSmoothingPrior(0.1)
    learner.useEMWithDiffCriterion(1e-9)
    learner.EMsetMaxIter(2)
    theirs, _ = harness.timed(lambda: learner.learnParameters(model.dag()))
    theirs /= learner.EMnbrIterations()
    harness.print_head(["alarm, 20% missing", "sepset, s", "pyAgrum, s", "ratio"])
    harness.print_row(["one EM iteration", ours, theirs, theirs / ours])

    harness.print_head(["alarm, 20% missing", "distance", "held-out ln P a row", "seconds"])
    filled = frame.fillna(frame.mode().iloc[0])
    for title, work in [
        ("structural EM", lambda: ss.learn(frame)),
        ("gaps filled with the commonest value", lambda: ss.learn(filled)),
        ("the true network", lambda: true),
    ]:
        seconds, net = harness.timed(work)
        fit = ss.posteriors(net, held_out, net.names[0]).log_evidence.mean()
        harness.print_row(
            [title, ss.compare(net, true).shd, f"{fit:.3f}", seconds * (net != true) or ""]
        )


def scale(options: argparse.Namespace, rng: np.random.Generator) -> None:
    alarm = harness.load(options.networks, "alarm")
    harness.print_head(["alarm, rows", "learn, s", "µs a row", "fit with gaps, s", "µs a row"])
    for n in (N_ROWS, 10 * N_ROWS, 50 * N_ROWS):
        frame = sampled(alarm, n, rng)
        gappy, learning = with_gaps(frame, rng), harness.timed(lambda f=frame: ss.learn(f))[0]
        fitting, _ = harness.timed(lambda f=gappy: ss.fit(alarm, f))
        harness.print_row([f"{n:,}", learning, 1e6 * learning / n, fitting, 1e6 * fitting / n])


def growth(options: argparse.Namespace, rng: np.random.Generator) -> None:
    alarm, before = harness.load(options.networks, "alarm"), 0.0
    ss.learn(ss.sample(alarm, 300_000, seed=0), steps=1)  # long tables have kernels of their own
    harness.print_head(["alarm in Parquet, rows", "learn, s", "times the last", "distance"])
    with TemporaryDirectory() as folder:
        for n in (10**4, 10**5, 10**6, 10**7):
            path = Path(folder, "cases.parquet")
            ss.sample(alarm, n, seed=int(rng.integers(2**31))).write_parquet(path)
            seconds, net = harness.timed(lambda p=path: ss.learn(p))
            ratio, before = seconds / before if before else "", seconds
            harness.print_row([f"{n:,}", seconds, ratio, ss.compare(net, alarm).shd])


def munin(options: argparse.Namespace, rng: np.random.Generator) -> None:
    harness.print_head(
        ["munin, 20,000 rows", "seconds", "peak MB", "BIC above the truth's", "distance"]
    )
    for method in ("hill-climbing", "annealing"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            harness.print_row(fresh.submit(on_munin, options, method).result())
    true = harness.load(options.networks, "munin")
    frame = sampled(true, N_ROWS, rng)
    found = [ss.compare(true, indistinguishable(true, frame, rng)).shd for _ in range(20)]
    print(f"\nThe truth, as far as these rows can show it: distance {min(found)} to {max(found)}")


def indistinguishable(net: ss.Network, frame: pd.DataFrame, rng: np.random.Generator) -> ss.DAG:
    """The graph without the arcs of constant columns, and with identical columns shuffled."""
    copies, new_name = defaultdict(list), {}
    for name in frame.columns[frame.nunique() > 1]:
        copies[pd.factorize(frame[name])[0].tobytes()].append(name)
    for names in copies.values():
        new_name |= zip(names, rng.permutation(names).tolist(), strict=True)
    arcs = [(new_name[v], new_name[w]) for v, w in net.dag.arcs if v in new_name and w in new_name]
    return ss.DAG(arcs, net.names)


def on_munin(options: argparse.Namespace, method: str) -> list[object]:
    true = harness.load(options.networks, "munin")
    frame = sampled(true, N_ROWS, np.random.default_rng(options.seed))
    seconds, net = harness.timed(lambda: ss.learn(frame, method=method))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    lead = bic_of(net) - ss.score(true.dag, frame)
    return [method, seconds, peak, f"{lead:,.0f}", f"{ss.compare(net, true).shd:,}"]


def main() -> None:
    every = (graphs, speed, distances, few_rows, public_tables, gaps, scale, growth, munin)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    harness.print_machine("pyagrum")
    rng = np.random.default_rng(options.seed)
    ss.learn(with_gaps(sampled(harness.load(options.networks, "alarm"), 500, rng), rng))  # warms up
    for name, part in parts.items():
        if options.only in (None, name):
            part(options, np.random.default_rng(options.seed))


if __name__ == "__main__":
    main()
