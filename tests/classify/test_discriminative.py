"""The structures that are fitted to predict, and the race that chooses among all of them."""

import pickle
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import sepset as ss
from sepset.classify import BayesNetClassifier, select
from sepset.classify.structures import Trainer
from sepset.learning.continuous.statistics import straightened
from sepset.learning.prediction import regression_path

RNG = np.random.default_rng(0)
SHARED = RNG.normal(size=(900, 1))
NUMBERS = SHARED + RNG.normal(size=(900, 3)) * [0.5, 0.7, 1.0]
COLOURS = RNG.choice(["red", "green", "blue"], 900)
MIXED = pl.DataFrame(NUMBERS, ["a", "b", "c"]).with_columns(colour=COLOURS)
TRUE_SCORES = NUMBERS @ [[2, 0, 0], [-2, 1, 0], [0, -1, 0]] + np.outer(COLOURS == "red", [1, 0, 0])
CLASSES = pl.Series("y", (TRUE_SCORES + RNG.gumbel(size=(900, 3))).argmax(axis=1))

GRID = pl.DataFrame([*product("xyz", repeat=6)], list("abcdef"), orient="row")
VERDICTS = GRID.select(
    y=pl.when(pl.col("a") == "x")
    .then((pl.col("b") == "y") & (pl.col("c") != "z"))
    .otherwise((pl.col("d") != "x") & (pl.col("e") == "z") | (pl.col("b") == "x"))
)["y"]


def fitted_with_trainer(monkeypatch, model, x, y):
    seen = []
    for kind in (Trainer, *Trainer.__subclasses__()):
        fit = kind.logistic
        monkeypatch.setattr(kind, "logistic", lambda t, s, fit=fit: seen.append(t) or fit(t, s))
    return model.fit(x, y), seen[0]


@pytest.mark.parametrize("continuous", [False, True, ["a", "b"]])
def test_the_network_has_the_regressions_posterior(continuous, monkeypatch):
    model = BayesNetClassifier("logistic", continuous=continuous)
    table = MIXED.with_columns(pl.col("b").exp())  # so that it has a transform
    model, trainer = fitted_with_trainer(monkeypatch, model, table, CLASSES)
    scores, rows = trainer.regressions[-1], straightened(trainer.data)
    sums = scores.bias + sum(
        own.T[codes] for own, codes in zip(scores.effects, rows.codes, strict=True)
    )
    sums += rows.numbers.T @ scores.slopes.T if continuous else 0
    expected = softmax(sums, axis=1)
    np.testing.assert_allclose(ss.posteriors(model.network_, table)["y"], expected, atol=1e-9)
    np.testing.assert_allclose(scores.posteriors(rows, trainer.target), expected, atol=1e-12)
    shares = np.bincount(CLASSES) / len(CLASSES)
    np.testing.assert_allclose(model.network_["y"].table, shares, atol=0.06)


def test_each_fold_of_the_path_is_a_ridge_regression(monkeypatch):
    """With one penalty, fitted to the end, it is scikit-learn's on the fold's rows."""
    monkeypatch.setattr(regression_path, "_VARIANCES", np.array([0.1]))
    monkeypatch.setattr(regression_path, "_BIAS_VARIANCE", 1e9)
    monkeypatch.setattr(regression_path, "_LIMITS", {"ftol": 0.0, "gtol": 1e-7})
    model = BayesNetClassifier("logistic", continuous=True, straighten=False)
    _, trainer = fitted_with_trainer(monkeypatch, model, NUMBERS, CLASSES)
    standard = (NUMBERS - NUMBERS.mean(axis=0)) / NUMBERS.std(axis=0)
    trained = [*(fold.train.places for fold in trainer._folds), np.arange(len(NUMBERS))]
    assert len(trained) == 6
    for rows, scores in zip(trained, trainer.regressions, strict=True):
        peer = LogisticRegression(C=0.1, tol=1e-10).fit(standard[rows], CLASSES[rows])
        found = scores.posteriors(trainer.data, trainer.target)
        np.testing.assert_allclose(found, peer.predict_proba(standard), atol=1e-4)


def test_the_slopes_are_those_of_the_loss(monkeypatch):
    model = BayesNetClassifier("logistic", continuous=["a"])
    _, trainer = fitted_with_trainer(monkeypatch, model, MIXED[:90], CLASSES[:90])
    rows, rng = straightened(trainer.data), np.random.default_rng(0)
    design = regression_path._Design(rows, trainer.target)
    fits = regression_path._Fits(design, rows, trainer.target, rng.random((2, 90)))
    at, step = rng.normal(size=(2, *fits.without_features().shape))
    precisions = rng.random((len(at), 1, 2))
    rise = fits.loss(at + 1e-6 * step, precisions)[0] - fits.loss(at - 1e-6 * step, precisions)[0]
    assert rise / 2e-6 == pytest.approx(np.sum(fits.loss(at, precisions)[1] * step), rel=1e-6)


@pytest.mark.parametrize("continuous", [False, True])
def test_a_gap_is_made_up_for_by_a_feature_that_goes_with_it(continuous):
    rng = np.random.default_rng(0)
    cause = rng.normal(size=1000)
    x = pl.DataFrame({"a": cause, "b": cause + 0.5 * rng.normal(size=1000)})
    y = 3 * cause > rng.logistic(size=1000)
    model = BayesNetClassifier("logistic", continuous=continuous).fit(x, y)
    best = LogisticRegression().fit(x[["b"]], y).predict_proba(x[["b"]])
    assert log_loss(y, model.predict_proba(x.with_columns(a=None))) < 1.05 * log_loss(y, best)


def test_the_default_is_as_good_as_a_regression_on_the_numbers():
    model = BayesNetClassifier().fit(MIXED[:500], CLASSES[:500])
    x = MIXED.to_dummies("colour").to_numpy()
    peer = LogisticRegression().fit(x[:500], CLASSES[:500]).predict_proba(x[500:])
    assert model.structure_ == "logistic"
    found = model.predict_proba(MIXED[500:])
    assert log_loss(CLASSES[500:], found) < 1.05 * log_loss(CLASSES[500:], peer)


def test_the_default_finds_rules_and_names_them():
    is_seen = np.random.default_rng(0).random(len(GRID)) < 0.6
    model = BayesNetClassifier().fit(GRID.filter(is_seen), VERDICTS.filter(is_seen))
    assert (model.structure_, model.score(GRID, VERDICTS)) == ("rules", 1)
    rule = model.network_["rule"]
    assert len(rule.states) < 15
    for row in GRID[::37].iter_rows(named=True):
        [name] = (s for s, p in ss.query(model.network_, "rule", row).items() if p)
        for test in name.split(": ")[1].split(" & "):
            feature, states = test.split("=")
            assert row[feature] in states.split(" or ")


def test_the_default_finds_a_graph_whose_class_is_a_child():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (1500, 12))
    chances = np.array([[0.05, 0.6, 0.9, 0.3], [0.7, 0.2, 0.4, 0.95]]).reshape(2, 2, 2)
    y = rng.random(1500) < chances[x[:, 0], x[:, 1], x[:, 2]]
    x[:, 3] = np.where(rng.random(1500) < 0.8, y ^ x[:, 4], x[:, 3])
    x[:, 5] = np.where(rng.random(1500) < 0.6, y, x[:, 5])
    assert BayesNetClassifier().fit(x, y).structure_ == "learned"


@pytest.mark.parametrize("structure", ["logistic", "rules"])
def test_it_is_saved_and_ignores_the_order_of_rows_and_columns(structure):
    table = MIXED[:200].with_columns(MIXED["a"][:200].clone().scatter(range(0, 200, 7), None))
    model = BayesNetClassifier(structure).fit(table, CLASSES[:200])
    found = pickle.loads(pickle.dumps(model)).predict_proba(table)
    ss.write(model.network_, "net.json")
    np.testing.assert_allclose(ss.posteriors(ss.read("net.json"), table)["y"], found, atol=1e-12)
    turned = table[::-1].select(table.columns[::-1])
    other = clone(model).set_params(threads=1).fit(turned, CLASSES[:200][::-1])
    np.testing.assert_allclose(other.predict_proba(turned)[::-1], found, atol=1e-9)


@pytest.mark.parametrize(
    ("options", "n_bins"),
    [
        ({"structure": "logistic"}, 20),
        ({"structure": "logistic", "bins": 5}, 5),
        ({"structure": "tan"}, 5),
    ],
)
def test_bins_are_finer_only_where_they_help_and_were_not_given(options, n_bins):
    model = clone(BayesNetClassifier(**options)).fit(MIXED, CLASSES)
    assert len(model.network_["a"].states) == n_bins


def test_select_takes_them_by_name():
    found = select(GRID.with_columns(VERDICTS), "y", structures=["logistic", "rules"], folds=2)
    linear, rules = found.candidates
    assert (found.winner, found.error) == (rules, 0)
    assert not linear.bound.withheld
    assert "decision tree" in rules.bound.withheld
    with pytest.raises(ss.InvalidArgument, match="'rules' takes no continuous"):
        BayesNetClassifier("rules", continuous=True).fit(MIXED, CLASSES)
