import json
import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import check_estimator

import sepset as ss
from sepset.classify import BayesNetClassifier, select

NET = ss.Network([
    ss.Node("y", ["no", "yes"], table=[0.5, 0.5]),
    ss.Node("site", ["p", "q"], ["y"], table=[[0.7, 0.3], [0.4, 0.6]]),
    ss.GaussianNode("a", ["y"], {"no": ss.Normal(0, 1), "yes": ss.Normal(1, 1)}),
    ss.GaussianNode("b", ["y", "a"], ss.Normal(0, 0.3, {"a": 2, ("y", "yes"): -1})),
    ss.GaussianNode("c", ["y", "site"], ss.Normal(0, 1, {("site", "q"): 3, ("y", "yes"): 1})),
])  # fmt: skip
CASES = ss.sample(NET, 400, seed=0)
X, Y = CASES.drop("y"), CASES["y"]
KINDS = ["naive", "tan", "kdb", "lda", "qda", "learned", "logistic"]


def with_gaps(table, share=0.2):
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        [c.clone().scatter(np.flatnonzero(rng.random(len(c)) < share), None) for c in table]
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("structure", "continuous", "kinds"),
    [("auto", "auto", ["lda", "logistic"]), ("tan", True, ["tan"])],
)
def test_scikit_learns_checks(structure, continuous, kinds, monkeypatch):
    monkeypatch.setattr("sepset.classify.classifier._AUTO_FOLDS", 2)  # the checks fit many times
    monkeypatch.setattr("sepset.classify.classifier.KINDS", kinds)
    results = check_estimator(BayesNetClassifier(structure, continuous=continuous))
    assert sum(r["status"] == "passed" for r in results) > 50


@pytest.mark.parametrize(
    ("kind", "peer"),
    [
        ("naive", GaussianNB()),
        ("lda", LinearDiscriminantAnalysis()),
        ("qda", QuadraticDiscriminantAnalysis()),
    ],
)
def test_it_is_the_textbook_model(kind, peer):
    """So many rows that it does not matter what a sum of squares is divided by."""
    cases = ss.sample(NET, 20_000, seed=2)
    x, y = cases["a", "b", "c"].to_numpy(), cases["y"].to_numpy()
    ours = BayesNetClassifier(kind, continuous=True).fit(x, y)
    np.testing.assert_allclose(ours.predict_proba(x), peer.fit(x, y).predict_proba(x), atol=5e-4)


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("structure", [*KINDS, NET.dag, NET])
def test_probabilities_are_the_saved_networks_posterior(structure, gaps):
    skewed = X.with_columns(pl.col("a").exp())
    model = BayesNetClassifier(structure, continuous=structure is not NET)
    model, rows = model.fit(with_gaps(skewed, gaps), Y), with_gaps(skewed[:60], 0.4)
    ss.write(model.network_, "net.json")
    net = ss.read("net.json")
    assert sorted(net.continuous) == ["a", "b", "c"]
    assert (net["a"].transform is None) == (structure is NET)
    found = pickle.loads(pickle.dumps(model)).predict_proba(rows)
    np.testing.assert_allclose(found, ss.posteriors(net, rows)["y"], atol=1e-12)


@pytest.mark.parametrize("kind", ["tan", "kdb"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_the_true_arcs_are_found(kind, gaps):
    net = BayesNetClassifier(kind, continuous=True).fit(with_gaps(X, gaps), Y).network_
    assert {frozenset(arc) for arc in net.dag.arcs} >= {frozenset(arc) for arc in NET.dag.arcs}
    assert max(len(node.parents) for node in net.values()) <= 2 + (kind == "kdb")


@pytest.mark.parametrize("structure", ["auto", "tan"])
def test_auto_takes_numbers_only_where_they_predict_better(structure):
    model = BayesNetClassifier(structure, continuous="auto")
    assert model.fit(X, Y).network_.continuous
    x = np.random.default_rng(0).random((500, 1))
    assert not model.fit(x, (5 * x[:, 0]).astype(int) % 2).network_.continuous  # stripes


def test_both_forms_of_a_deep_kdb_are_compared_without_the_shallower_ones():
    assert BayesNetClassifier("kdb", k=3, continuous="auto").fit(X, Y).structure_.endswith("k=3")


def test_bins_stay_the_default_and_stay_where_they_are_named():
    assert not BayesNetClassifier().fit(X, Y).network_.continuous
    endless = X.with_columns(X["c"].clone().scatter(0, np.inf))
    for table, options in [
        (X, {"continuous": "auto", "bins": {"c": 3}}),
        (X, {"continuous": ["a", "b"]}),
        (endless, {"continuous": "auto"}),
    ]:
        net = BayesNetClassifier("lda", **options).fit(table, Y).network_
        assert sorted(net.continuous) == ["a", "b"]
        assert net["c"].bins


def test_auto_changes_nothing_on_a_discrete_table():
    cases = ss.sample(ss.example("flu"), 300, seed=0)
    found = [select(cases, "Sinus", continuous=option) for option in (False, "auto")]
    assert str(found[0]) == str(found[1])


@pytest.mark.parametrize("bins", [5, ss.TargetBins("y")])
def test_a_weight_is_so_many_rows(bins, monkeypatch):
    monkeypatch.setattr("sepset.classify.classifier._AUTO_FOLDS", 2)
    weights = np.random.default_rng(0).integers(0, 3, len(X))
    rows, model = (
        np.arange(len(X)).repeat(weights),
        BayesNetClassifier(continuous="auto", bins=bins),
    )
    expected = clone(model).fit(X[rows], Y[rows]).predict_proba(X)
    np.testing.assert_allclose(model.fit(X, Y, weights).predict_proba(X), expected, atol=1e-9)


def test_a_word_or_a_listed_number_is_a_gap():
    model = BayesNetClassifier("lda", continuous="auto", missing={"a": [-9]}).fit(X, Y)
    expected = model.predict_proba(X.with_columns(a=None))
    assert (model.predict_proba(X.with_columns(a=-9)) == expected).all()
    with pytest.warns(ss.SepsetWarning, match="'high' in 'a'"):
        assert (model.predict_proba(X.with_columns(a=pl.lit("high"))) == expected).all()
    with pytest.raises(ss.DataError, match="'high' is no number"):
        model.set_params(unknown="error").predict(X.with_columns(a=pl.lit("high")))


def test_a_softmax_class_needs_its_parents():
    graph = ss.DAG([("a", "y"), ("b", "y")])
    model = BayesNetClassifier(graph, continuous=True).fit(X, Y)
    expected = ss.posteriors(model.network_, X["a", "b"])["y"]
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-12)
    with pytest.raises(ss.InvalidArgument, match=r"row 1.*no exact answer"):
        model.predict(X.with_columns(a=None))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": "lda"}, "needs a continuous feature"),
        ({"structure": "aode", "continuous": True}, "AODE takes no continuous"),
        ({"continuous": ["y"]}, "cannot be continuous"),
        ({"continuous": ["weight"]}, "weight"),
        ({"continuous": 3}, "continuous must be"),
    ],
)
def test_what_cannot_be_is_refused(options, message):
    with pytest.raises(ss.SepsetError, match=message):
        BayesNetClassifier(**options).fit(X, Y)


def test_a_continuous_class_is_refused():
    with pytest.raises(ss.InvalidArgument, match="'a' is continuous"):
        BayesNetClassifier(NET).fit(CASES.drop("a"), Y.alias("a"))


def test_select_compares_both_and_claims_no_vc_bound_for_numbers():
    found = select(CASES, "y", continuous="auto", structures=["naive", "aode", "lda"])
    assert [c.structure for c in found.candidates] == ["naive", "aode", "gaussian naive", "lda"]
    assert found.winner.structure == "lda"
    assert all("discrete features" in c.bound.withheld for c in found.candidates[2:])
    assert found.error < found.bound < 0.15
    assert clone(found.classifier).fit(X, Y).structure_ == "lda"
    assert {"naive", "lda"} < set(found.learning_curves["structure"])
    with pytest.raises(ss.InvalidArgument, match="No candidate has a bound"):
        select(CASES, "y", continuous=True, by="bound")
    with pytest.raises(ss.InvalidArgument, match="continuous"):
        ss.theory.network_vc(found.network, "y")


def test_target_bins_never_see_the_rows_that_judge_them():
    """The class is noise, so whatever errs far less than half the time has seen it."""
    noise = pl.DataFrame(np.random.default_rng(0).random((200, 40))).with_columns(
        y=np.arange(200) % 2
    )
    found = select(noise, "y", structures=["naive"], bins=ss.TargetBins("y"), folds=3)
    assert found.winner.training_error < 0.25
    assert min(found.winner.error, found.error) > 0.3
    assert found.learning_curves.filter(structure="naive")["error"].min() > 0.3
    assert "bins were chosen" in found.winner.bound.withheld


def test_target_bins_do_not_win_by_having_seen_the_class():
    rng, y = np.random.default_rng(0), np.arange(150) % 2
    x = rng.normal(size=(150, 20)) + 0.4 * y[:, None]
    model = BayesNetClassifier("naive", continuous="auto", bins=ss.TargetBins("class"))
    assert model.fit(x, y).structure_ == "gaussian naive"


def test_the_command(sepset):
    CASES.write_csv("cases.csv")
    line = "select cases.csv -t y --folds 2 -o best.json --json"
    found = json.loads(sepset(f"{line} --auto-continuous --refit-all --plot errors.svg").out)
    assert {"tan", "gaussian tan", "lda", "qda"} < {c["structure"] for c in found["candidates"]}
    assert ss.read("best.json").continuous
    sepset(f"{line} --structure naive --continuous-column a")
    assert list(ss.read("best.json").continuous) == ["a"]
    assert "only one of" in sepset(f"{line} --continuous --auto-continuous").err
    assert "cannot hold" in sepset("select cases.csv -t y --auto-continuous -o best.bif").err
