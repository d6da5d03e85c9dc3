"""The classifier beside a random forest and logistic regression, in 3-fold cross-validation.

python benchmarks/classifying.py SHARED_FOLDER [--repeats 3] [--seed 0] [--only car iris] [PARTS]

--labels     accuracy on tables of labels, also with 30% of the test cells hidden
--mixed      log loss on tables that hold numbers
--networks   log loss on samples of the standard networks, with a node as the class
--published  each named structure, beside WEKA's published figures
--naive      the speed of naive Bayes

The first three are the default, and give the time of a fit over the forest's, on one thread each.
With --continuous, the log losses are those of continuous="auto".
"""

import argparse
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import harness
import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import sepset as ss
from sepset.classify import BayesNetClassifier

Table = tuple[pd.DataFrame, pd.Series]

# WEKA's naive Bayes, TAN and AODE, as published.
PUBLISHED = {
    "car": (85.5, 93.9, 91.5),
    "nursery": (90.2, 93.9, 92.6),
    "kr-vs-kp": (87.6, 92.3, 91.2),
    "house-votes-84": (90.1, 94.8, 94.4),
    "mushroom": (95.4, 100.0, 100.0),
    "splice": (95.4, 94.5, 96.2),
}
LABELS = [*PUBLISHED, "breast-cancer", "lymphography", "soybean-large"]
MIXED = [
    ("heart-cleveland", "disease"), ("penguins", "species"), ("penguins", "sex"),
    ("nhanes", "Diabetes"), ("nhefs", "death"), ("abalone", "sex"),
]  # fmt: skip
BUNDLED = ["iris", "wine", "breast_cancer", "digits"]  # with scikit-learn
NETWORKS = ["hailfinder", "win95pts", "water", "andes", "barley"]
SAMPLED_ROWS, HIDDEN = 3000, 0.3
DEFAULT = BayesNetClassifier(threads=1)
FOREST, REGRESSION = RandomForestClassifier(random_state=0), LogisticRegression(max_iter=1000)


class Figures(NamedTuple):
    """Means over the folds, the median CPU time of a fit, and the structure chosen most often."""

    accuracy: str
    with_gaps: str
    log_loss: float
    seconds: float
    chosen: str


def label_tables(shared: Path, names: list[str]) -> Iterator[tuple[str, Table]]:
    """Without splice's ID column, which the peers would take for a feature."""
    for name in names:
        path = shared / "data" / f"{name}.csv"
        frame = pd.read_csv(path, dtype=str, keep_default_na=False, na_values="?")
        frame = frame.drop(columns="Instance_name", errors="ignore")
        yield name, (frame.iloc[:, :-1], frame.iloc[:, -1])


def mixed_tables(shared: Path) -> Iterator[tuple[str, Table]]:
    for name, target in MIXED:
        frame = pd.read_csv(shared / "continuous" / "data" / f"{name}.csv").dropna(subset=target)
        yield f"{name}, {target}", (frame.drop(columns=target), frame[target])
    for name in BUNDLED:
        yield name, getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)


def sampled_tables(shared: Path, seed: int) -> Iterator[tuple[str, Table]]:
    """The class is the node with the most arcs, of those with at most 10 states."""
    for name in NETWORKS:
        net = harness.load(shared / "networks", name)
        arcs = Counter(v for arc in net.dag.arcs for v in arc if len(net[v].states) <= 10)
        target = max(sorted(arcs), key=arcs.__getitem__)
        frame = ss.sample(net, SAMPLED_ROWS, seed=seed).to_pandas().astype(str)
        yield f"{name}, {target}", (frame.drop(columns=target), frame[target])


def with_encoder(model: BaseEstimator, x: pd.DataFrame) -> BaseEstimator:
    """A gap is one more label, or a number's mean."""
    numbers = list(x.select_dtypes("number"))
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), x.columns.drop(numbers)),
    )
    return make_pipeline(encoder, model)


def categorical_nb() -> BaseEstimator:
    """It has no notion of a gap, so a gap or a new label is one more category."""
    encoder = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
    )
    return make_pipeline(encoder, FunctionTransformer(lambda codes: codes + 1), CategoricalNB())


def out_of_fold(model: BaseEstimator, table: Table, options: argparse.Namespace) -> Figures:
    (x, y), rng = table, np.random.default_rng(options.seed)
    folds = RepeatedStratifiedKFold(
        n_splits=3, n_repeats=options.repeats, random_state=options.seed
    )
    scores, times, chosen = [], [], Counter[str]()
    for train, test in folds.split(x, y):
        known, rows, truth = (x.iloc[train], y.iloc[train]), x.iloc[test], y.iloc[test]
        start = time.process_time()
        fitted = clone(model).fit(*known)
        times.append(time.process_time() - start)
        chosen[getattr(fitted, "structure_", "")] += 1
        found = pd.DataFrame(fitted.predict_proba(rows), columns=fitted.classes_)
        classes = np.unique(y)
        loss = log_loss(truth, found.reindex(columns=classes, fill_value=0), labels=classes)
        hidden = rows.mask(rng.random(rows.shape) < HIDDEN)
        right = np.mean(found.idxmax(axis=1).to_numpy() == truth.to_numpy())
        scores.append([right, fitted.score(hidden, truth), loss])
    (whole, with_gaps, loss), [(structure, count)] = np.mean(scores, axis=0), chosen.most_common(1)
    usual = f"{structure} ({count} of {len(times)})"
    return Figures(f"{100 * whole:.1f}", f"{100 * with_gaps:.1f}", loss, np.median(times), usual)


def by_accuracy(tables: Iterator[tuple[str, Table]], options: argparse.Namespace) -> None:
    harness.print_head([
        "accuracy, %", "default", "forest", "default, 30% hidden", "forest, 30% hidden",
        "fit, s", "over the forest's", "most chosen",
    ])  # fmt: skip
    for name, table in tables:
        ours = out_of_fold(DEFAULT, table, options)
        forest = out_of_fold(with_encoder(FOREST, table[0]), table, options)
        harness.print_row([
            name, ours.accuracy, forest.accuracy, ours.with_gaps, forest.with_gaps,
            f"{ours.seconds:.2f}", f"{ours.seconds / forest.seconds:.1f}", ours.chosen,
        ])  # fmt: skip


def by_log_loss(tables: Iterator[tuple[str, Table]], options: argparse.Namespace) -> None:
    harness.print_head([
        "log loss", "default", "forest", "regression", "over the better",
        "fit, s", "over the forest's", "most chosen",
    ])  # fmt: skip
    for name, table in tables:
        ours = out_of_fold(clone(DEFAULT).set_params(continuous=options.continuous), table, options)
        peers = [
            out_of_fold(with_encoder(m, table[0]), table, options) for m in (FOREST, REGRESSION)
        ]
        harness.print_row([
            name, *(f"{each.log_loss:.3f}" for each in (ours, *peers)),
            f"{ours.log_loss / min(each.log_loss for each in peers):.2f}",
            f"{ours.seconds:.2f}", f"{ours.seconds / peers[0].seconds:.1f}", ours.chosen,
        ])  # fmt: skip


def by_structure(tables: Iterator[tuple[str, Table]], options: argparse.Namespace) -> None:
    named = ["naive", "tan", "aode", "logistic", "rules"]
    harness.print_head(["accuracy, % (published)", *named, "CategoricalNB"])
    for name, table in tables:
        models = [*map(BayesNetClassifier, named), categorical_nb()]
        cells = [out_of_fold(model, table, options).accuracy for model in models]
        notes = [f"{own} ({figure})" for own, figure in zip(cells, PUBLISHED[name], strict=False)]
        harness.print_row([name, *notes, *cells[len(notes) :]])


def naive_speed(tables: Iterator[tuple[str, Table]], options: argparse.Namespace) -> None:
    beside = ["CategoricalNB, ms", "ratio"]
    harness.print_head(["naive Bayes", "fit, ms", *beside, "predict, ms", *beside])
    for name, (x, y) in tables:
        cells, models = [], (BayesNetClassifier("naive").fit(x, y), categorical_nb().fit(x, y))
        for work in (lambda m, x=x, y=y: m.fit(x, y), lambda m, x=x: m.predict_proba(x)):
            own, peer = (harness.best_time(lambda m=m, w=work: w(m), 7) for m in models)
            cells += [1e3 * own, 1e3 * peer, peer / own]
        harness.print_row([name, *cells])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", help="the tables whose names begin so")
    parser.add_argument("--continuous", action="store_const", const="auto", default=False)
    for part in ("labels", "mixed", "networks", "published", "naive"):
        parser.add_argument(f"--{part}", dest="parts", action="append_const", const=part)
    options = parser.parse_args()
    parts = {
        "labels": (by_accuracy, label_tables(options.shared, LABELS)),
        "mixed": (by_log_loss, mixed_tables(options.shared)),
        "networks": (by_log_loss, sampled_tables(options.shared, options.seed)),
        "published": (by_structure, label_tables(options.shared, [*PUBLISHED])),
        "naive": (naive_speed, label_tables(options.shared, [*PUBLISHED])),
    }
    warnings.simplefilter("ignore", ss.SepsetWarning)
    warnings.filterwarnings("ignore", "The least populated class")
    harness.print_machine("scikit-learn")
    beginnings = tuple(options.only or [""])
    with threadpool_limits(1):
        for run, tables in map(parts.__getitem__, options.parts or [*parts][:3]):
            run((each for each in tables if each[0].startswith(beginnings)), options)


if __name__ == "__main__":
    main()
