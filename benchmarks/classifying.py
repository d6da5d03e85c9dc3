"""Accuracy on public tables beside published figures and scikit-learn, and naive Bayes's speed.

python benchmarks/classifying.py DATA_FOLDER [REPEATS]
"""

import sys
import warnings
from pathlib import Path

import harness
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

import sepset as ss
from sepset.classify import BayesNetClassifier

# WEKA's naive Bayes, TAN and AODE, as published.
PUBLISHED = {
    "car": (85.5, 93.9, 91.5),
    "nursery": (90.2, 93.9, 92.6),
    "kr-vs-kp": (87.6, 92.3, 91.2),
    "house-votes-84": (90.1, 94.8, 94.4),
    "mushroom": (95.4, 100.0, 100.0),
    "splice": (95.4, 94.5, 96.2),
}
OURS = ["naive", "tan", "aode", "auto"]


def load(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Without splice's ID column, which the peers would take for a feature."""
    frame = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False, na_values="?")
    frame = frame.drop(columns="Instance_name", errors="ignore")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def categorical_nb() -> BaseEstimator:
    """It has no notion of a gap, so a gap or a new label is one more category."""
    encoder = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
    )
    return make_pipeline(encoder, FunctionTransformer(lambda codes: codes + 1), CategoricalNB())


def accuracies(x: pd.DataFrame, y: pd.Series, repeats: int) -> np.ndarray:
    """For each model: on the test rows as they are, and with 30% of their cells hidden."""
    forest = RandomForestClassifier(random_state=0, n_jobs=-1)
    models = [*map(BayesNetClassifier, OURS), categorical_nb()]
    models.append(
        make_pipeline(OneHotEncoder(handle_unknown="ignore", sparse_output=False), forest)
    )
    rng, found = np.random.default_rng(0), []
    for train, test in RepeatedStratifiedKFold(n_splits=3, n_repeats=repeats, random_state=0).split(
        x, y
    ):
        tables = x.iloc[test], x.iloc[test].mask(rng.random((len(test), x.shape[1])) < 0.3)
        fitted = [clone(model).fit(x.iloc[train], y.iloc[train]) for model in models]
        found.append([[model.score(each, y.iloc[test]) for model in fitted] for each in tables])
    return 100 * np.mean(found, axis=0)


def speeds(x: pd.DataFrame, y: pd.Series) -> list[float]:
    cells = []
    ours, theirs = BayesNetClassifier("naive").fit(x, y), categorical_nb().fit(x, y)
    for work in (lambda model: model.fit(x, y), lambda model: model.predict_proba(x)):
        own, peer = (harness.best_time(lambda m=m, w=work: w(m), 7) for m in (ours, theirs))
        cells += [1e3 * own, 1e3 * peer, peer / own]
    return cells


def main(folder: Path, repeats: int) -> None:
    warnings.simplefilter("ignore", ss.SepsetWarning)
    warnings.filterwarnings("ignore", "The least populated class")
    harness.print_machine("scikit-learn")
    tables = {name: load(folder, name) for name in PUBLISHED}
    found = {name: accuracies(*table, repeats) for name, table in tables.items()}
    for kind, title in enumerate(["accuracy, % (published)", "with 30% of test cells hidden"]):
        harness.print_head([title, *OURS, "CategoricalNB", "random forest"])
        for name, published in PUBLISHED.items():
            notes = [f" ({figure})" * (kind == 0) for figure in published] + [""] * 3
            harness.print_row(
                [name, *(f"{a:.1f}{b}" for a, b in zip(found[name][kind], notes, strict=True))]
            )
    harness.print_head(
        [
            "naive Bayes",
            "fit, ms",
            "CategoricalNB, ms",
            "ratio",
            "predict, ms",
            "CategoricalNB, ms",
            "ratio",
        ]
    )
    for name, table in tables.items():
        harness.print_row([name, *speeds(*table)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 5)
