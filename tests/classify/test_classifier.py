import json
import runpy
from itertools import product
from pathlib import Path

import learning_oracle as slow
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from samples import ROOT
from sklearn.utils.estimator_checks import check_estimator

import sepset as ss
from sepset.classify import BayesNetClassifier, select

FLU = ss.example("flu")
CASES = ss.sample(FLU, 400, seed=0).cast(pl.String)
X, Y = CASES.drop("Sinus"), CASES["Sinus"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("structure", ["auto", "naive"])
def test_scikit_learns_checks(structure, monkeypatch):
    monkeypatch.setattr("sepset.classify.classifier._AUTO_FOLDS", 2)  # the checks fit many times
    monkeypatch.setattr("sepset.classify.classifier._AUTO_MAX_K", 2)
    assert sum(r["status"] == "passed" for r in check_estimator(BayesNetClassifier(structure))) > 50


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(
    "structure", ["naive", "tan", "kdb", "aode", "learned", "logistic", "rules", FLU.dag, FLU]
)
def test_probabilities_are_the_networks_posterior(structure, gaps):
    table = slow.frame_of(FLU, slow.random_rows(FLU, 400, 0, gaps))
    x, y = table.drop("Sinus"), table["Sinus"].fill_null("no")
    model, rows = (
        BayesNetClassifier(structure).fit(x, y),
        slow.random_rows(FLU, 30, 1, 0.3, ["Sinus"]),
    )
    net, found = model.network_, model.predict_proba(slow.frame_of(FLU, rows, ["Sinus"]))
    order, joint = [net["Sinus"].states.index(c) for c in model.classes_], oracle.joint(net)
    expected = [
        oracle.posterior(net, oracle.weighted(net, joint, r), ["Sinus"])[order] for r in rows
    ]
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_aode_is_the_average_of_its_models():
    total = 0
    for picked in X.columns:
        arcs = [("Sinus", v) for v in X.columns] + [(picked, v) for v in X.columns if v != picked]
        found = ss.posteriors(ss.fit(ss.DAG(arcs), CASES, ss.Pseudocount(0.5)), X)
        total = total + found["Sinus"] * np.exp(found.log_evidence)[:, None]
    found = BayesNetClassifier("aode").fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(found, total / total.sum(axis=1, keepdims=True))


def test_ids_new_labels_and_losses():
    x = X.with_row_index("id")
    with pytest.warns(ss.SepsetWarning, match="Left out 1 column: 'id'"):
        model = BayesNetClassifier("naive").fit(x, Y)
    with pytest.warns(ss.SepsetWarning, match="not seen in training: 'z' in 'Nose'"):
        found = model.predict_proba(x.with_columns(Nose=pl.lit("z")))
    assert (found == model.predict_proba(x.with_columns(Nose=None))).all()
    with pytest.raises(ss.DataError, match="row 1, column 'Nose'"):
        model.set_params(unknown="error").predict(x.with_columns(Nose=pl.lit("z")))
    careful = BayesNetClassifier("naive", loss={("yes", "no"): 19}).fit(X, Y)
    assert ((careful.predict(X) == "yes") == (careful.predict_proba(X)[:, 1] > 0.05)).all()


def test_reported_bounds_hold_after_graphs_are_learned_and_a_winner_chosen():
    every = pl.DataFrame([*product(["yes", "no"], repeat=5)], FLU.names, orient="row")

    def true_error(model):
        return oracle.joint(FLU).ravel() @ (
            model.predict(every.drop("Sinus")) != every["Sinus"].to_numpy()
        )

    failures, trials, delta = np.zeros(2), 50, 0.2
    for seed in range(trials):
        table, by = ss.sample(FLU, 1200, seed=seed), ["error", "bound"][seed % 2]
        kinds = ["naive", "tan", "kdb", *["learned"] * (seed % 10 == 0)]
        found = select(table, "Sinus", by=by, structures=kinds, folds=2, delta=delta, seed=seed)
        assert not found.winner.bound.vacuous
        failures += true_error(found.classifier) > np.array([found.bound, found.winner.bound])
    assert failures.max() <= delta * trials


def test_the_held_out_rows_play_no_part():
    noise = pl.DataFrame(np.random.default_rng(0).integers(0, 3, (400, 30))).with_columns(
        y=np.arange(400) % 2
    )
    found = select(noise, "y", structures=["kdb"])
    assert found.winner.training_error < 0.1 < 0.35 < found.error
    assert select(noise, "y", structures=["naive"], refit_all=True).bound.withheld


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ({"Sinus": np.arange(400) % 3}, "two classes"),
        ({"age": np.arange(400) % 50}, "bins were chosen"),
        ({"Nose": X["Nose"].clone().scatter(range(40), None)}, "gaps"),
    ],
)
def test_a_bound_is_withheld_when_its_assumptions_fail(column, reason):
    assert (
        reason
        in select(CASES.with_columns(**column), "Sinus", structures=["naive"]).winner.bound.withheld
    )


def test_the_command_saves_and_draws(sepset):
    CASES.write_csv("cases.csv")
    found = json.loads(
        sepset("select cases.csv -t Sinus -o best.json --plot errors.svg --json").out
    )
    assert (found["held_out_rows"], len(found["candidates"])) == (100, 6)
    assert ss.query(ss.read("best.json"), "Sinus", {"Nose": "yes", "Headache": "yes"})["yes"] > 0.5
    assert "complete graph" in Path("errors.svg").read_text()


def test_with_noisy_labels_the_learner_nears_the_true_network():
    learner = ss.OnlineLearner(FLU.dag, states={name: ["yes", "no"] for name in FLU})
    clean = ss.predict_then_learn(ss.OnlineLearner(FLU), CASES, "Sinus", true_network=FLU)
    assert (
        clean.true_cumulative[-1]
        == -(ss.impute(FLU, CASES.with_columns(Sinus=None))["Sinus"] != Y).sum()
    )
    noisy = ss.predict_then_learn(learner, CASES, "Sinus", noise=0.2, true_network=FLU)
    assert noisy.true_cumulative[-1] < clean.true_cumulative[-1] - 40
    assert noisy.regret < 20
    assert learner.n_rows == 400


@pytest.mark.parametrize("name", ["digits", "letters", "pages"])
def test_the_examples_do_better_together(name):
    alone, together = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]("picture.png")
    assert together < 0.8 * alone
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("gap", [None, "", "?", "unk"])
def test_a_gap_among_the_classes_is_refused(gap):
    with pytest.raises(ss.DataError, match="gap in row 3"):
        BayesNetClassifier("naive", missing="unk").fit(X, Y.clone().scatter(2, gap))


@pytest.mark.parametrize("kind", ["Int64", "boolean", object])
def test_classes_keep_their_type(kind):
    y = pd.Series((Y == "yes").to_numpy().astype(int)).astype(kind)
    assert BayesNetClassifier("naive").fit(X, y).predict(X).dtype.kind in "ib"


def test_a_labelled_loss_goes_by_its_labels():
    frame = pd.DataFrame([[0, 19], [1, 0]], ["yes", "no"], ["yes", "no"])
    models = [
        BayesNetClassifier("naive", loss=loss).fit(X, Y) for loss in (frame, [[0, 1], [19, 0]])
    ]
    assert (models[0].predict(X) == models[1].predict(X)).all()


@pytest.mark.parametrize("row", range(8))
def test_one_gap_withholds_the_bound_wherever_it_falls(row):
    table = CASES.with_columns(X["Nose"].clone().scatter(row, None))
    assert select(table, "Sinus", structures=["naive"]).winner.bound.withheld


def test_mistakes_that_would_flatter():
    with pytest.raises(ss.InvalidArgument, match="cannot be ignored"):
        BayesNetClassifier(FLU.dag, ignore="Nose").fit(X, Y)
    with pytest.raises(ss.InvalidArgument, match="nothing to predict"):
        ss.predict_then_learn(ss.OnlineLearner(FLU), X, "Sinus")
    with pytest.raises(ss.InvalidArgument, match="Spell them alike"):
        ss.theory.best_hypothesis([[0, 1, 1], [0, 0, 1]], None, [-1, -1, 1])
    assert "no gap" in ss.theory.vc_bound(ss.theory.network_vc(FLU, "Sinus"), 999).describe()
