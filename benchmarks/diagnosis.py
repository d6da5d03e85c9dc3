"""Time impute, explanations, value of information, sampling, conditioning and the approximations.

    python benchmarks/diagnosis.py FOLDER [PART ...]

FOLDER holds the standard networks as NAME.bif.gz. The memory figures need Linux.
"""

import argparse
import re
import warnings
from functools import partial
from pathlib import Path

import harness
import numpy as np
import peers
import pyagrum as gum
from posteriors import COMPACT, LARGE

import sepset as ss


def some_cases(net: ss.Network, n: int) -> list[harness.Case]:
    return harness.as_cases(harness.incomplete_cases(net, n, seed=0))


def impute(folder: Path) -> None:
    harness.print_head(["network", "posteriors, µs a row", "impute, µs", "ratio"])
    for name, n_rows in (COMPACT | LARGE).items():
        net = harness.load(folder, name)
        frame = harness.incomplete_cases(net, n_rows, seed=0)
        times = [
            harness.best_time(partial(work, net, frame), 4) for work in (ss.posteriors, ss.impute)
        ]
        harness.print_row([name, *(1e6 * each / n_rows for each in times), times[1] / times[0]])


def explanations(folder: Path) -> None:
    net = harness.load(folder, "hailfinder")
    cases = some_cases(net, 30)
    one = harness.best_time(lambda: [ss.mpe(net, case) for case in cases])
    hundred = harness.best_time(lambda: [ss.top_explanations(net, 100, case) for case in cases])
    harness.print_head(["hailfinder", "mpe, ms", "100 explanations, ms", "ratio"])
    harness.print_row(["20% observed", 1e3 * one / 30, 1e3 * hundred / 30, hundred / one])


def information_by_pyagrum(
    net: ss.Network, inference: gum.LazyPropagation, case: harness.Case
) -> dict[str, float]:
    """The same method as ours: one propagation for each state of the target."""
    candidates = [name for name in net if name != "Fault" and name not in case]

    def beliefs(findings: harness.Case, names: list[str]) -> list[np.ndarray]:
        inference.setEvidence({v: net[v].states.index(state) for v, state in findings.items()})
        inference.makeInference()
        return [inference.posterior(name).toarray() for name in names]

    prior, *overall = beliefs(case, ["Fault", *candidates])
    bits = np.zeros(len(candidates))
    for state, weight in zip(net["Fault"].states, prior, strict=True):
        if weight > 0:
            pairs = zip(beliefs(case | {"Fault": state}, candidates), overall, strict=True)
            bits += [weight * (p[p > 0] @ np.log2(p[p > 0] / q[p > 0])) for p, q in pairs]
    return dict(zip(candidates, bits, strict=True))


def information(folder: Path) -> None:
    net = harness.load(folder, "pathfinder")
    bn = peers.to_pyagrum(net)
    findings = [(name, state) for name, state in some_cases(net, 1)[0].items() if name != "Fault"]
    harness.print_head(
        ["Fault on pathfinder", "value_of_information, ms", "pyAgrum loop, ms", "ratio"]
    )
    for case in ({}, dict(findings[:3])):
        ours = {item.variable: item.bits for item in ss.value_of_information(net, "Fault", case)}
        theirs = min(
            (
                harness.timed(partial(information_by_pyagrum, net, engine(bn), case))
                for engine in (gum.LazyPropagation, gum.ShaferShenoyInference)
            ),
            key=lambda pair: pair[0],
        )
        np.testing.assert_allclose([ours[v] for v in theirs[1]], [*theirs[1].values()], atol=1e-9)
        seconds = harness.best_time(partial(ss.value_of_information, net, "Fault", case), 5)
        harness.print_row(
            [f"{len(case)} findings", 1e3 * seconds, 1e3 * theirs[0], theirs[0] / seconds]
        )


def sample(folder: Path) -> None:
    net, n = harness.load(folder, "alarm"), 200_000
    bn = peers.to_pyagrum(net)
    generator = gum.BNDatabaseGenerator(bn)
    ours, theirs = (
        harness.best_time(f)
        for f in (partial(ss.sample, net, n), partial(generator.drawSamples, n))
    )
    harness.print_head(["alarm", "sample, µs a row", "pyAgrum's generator, µs", "ratio"])
    harness.print_row([f"{n:,} rows", 1e6 * ours / n, 1e6 * theirs / n, theirs / ours])


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def conditioning(folder: Path) -> None:
    net = harness.load(folder, "link")
    leaves = [name for name in net if not net.dag.children(name)]
    ss.marginals(net, some_cases(net, 1)[0])
    harness.print_head(
        ["link, leaves observed", "plan, MB", "limit, MB", "peak above warm, MB", "seconds"]
    )
    for seed in range(3):
        given = ss.sample(net, 1, seed=seed).select(leaves).row(0, named=True)
        answers = []
        for limit in (16, 64, 8000):
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
            warm = resident_bytes("VmRSS")
            seconds, answer = harness.timed(
                partial(ss.marginals, net, given, max_memory=limit * 10**6)
            )
            peak = (resident_bytes("VmHWM") - warm) / 1e6
            answers.append(np.concatenate([each.probabilities for each in answer.values()]))
            planned = ss.plan(net, given=given).peak_bytes / 1e6
            harness.print_row([f"sample {seed}", planned, f"{limit:,}", peak, seconds])
        np.testing.assert_allclose(answers[:-1], [answers[-1]] * 2, atol=1e-9)


def approximations(folder: Path) -> None:
    harness.print_head(
        [
            "network, method",
            "answered",
            "mean error",
            "in the worst case",
            "effective samples",
            "ms",
        ]
    )
    for name in ("andes", "pigs"):
        net = harness.load(folder, name)
        cases = some_cases(net, 10)
        for method in ("likelihood-weighting", "importance-sampling", "loopy"):
            runs = [run for case in cases if (run := approximation(net, case, method))]
            errors, sizes, seconds = np.transpose(runs or [[np.nan] * 3])
            figures = [errors.mean(), errors.max(), np.median(sizes), 1e3 * np.median(seconds)]
            shown = ["" if np.isnan(each) else float(each) for each in figures]
            harness.print_row([f"{name}, {method}", f"{len(runs)} of {len(cases)}", *shown])


def approximation(net: ss.Network, case: harness.Case, method: str) -> list[float] | None:
    exact = ss.marginals(net, case)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ss.SepsetWarning)
            seconds, found = harness.timed(partial(ss.marginals, net, case, method=method))
    except ss.TooLarge:
        return None
    errors = [abs(found[v].probabilities - exact[v].probabilities) for v in net if v not in case]
    return [
        np.concatenate(errors).mean(),
        found[net.names[0]].effective_sample_size or np.nan,
        seconds,
    ]


def main() -> None:
    parts = {
        f.__name__: f
        for f in (conditioning, impute, explanations, information, sample, approximations)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    harness.print_machine("pandas", "pyagrum")
    for part in arguments.parts:
        parts[part](arguments.folder)


if __name__ == "__main__":
    main()
