import json
import pickle
from pathlib import Path

import learning_oracle as slow
import numpy as np
import oracle
import polars as pl
import pytest
from samples import BITS, coin, copy_of, many_causes

import sepset as ss

AB = ss.DAG([("A", "B")])


def table_of(**counted):
    """From such as a0_b1=10; a lone letter is a gap."""
    rows = [
        [c if len(c) > 1 else None for c in k.split("_")]
        for k, n in counted.items()
        for _ in range(n)
    ]
    return pl.DataFrame(rows, ["A", "B"], orient="row")


def assert_alike(first, second, tolerance=1e-9):
    for name in first:
        np.testing.assert_allclose(first[name].table, second[name].table, atol=tolerance)


def test_em_drops_no_rows():
    net = ss.fit(AB, table_of(a0_b0=30, a0_b1=10, a1_b0=10, a1_b1=10, a1_b=40), prior=None)
    np.testing.assert_allclose(net["A"].table, [0.4, 0.6])
    np.testing.assert_allclose(net["B"].table[:, 0], [0.75, 0.5])
    assert net.metadata["fitting"]["rows"] == 100


def test_the_order_of_parents_survives_an_update():
    table = [[[0.9, 0.1], [0.7, 0.3]], [[0.4, 0.6], [0.2, 0.8]]]
    net = ss.Network([coin("Z"), coin("A"), ss.Node("C", BITS, ["Z", "A"], table)])
    row, prior = pl.DataFrame({"A": [0], "C": [1], "Z": [1]}), ss.NetworkPrior(net, 1e6)
    learner = ss.OnlineLearner(net, prior=prior)
    learner.update(row)
    for updated in (ss.fit(net, row, prior), learner.network):
        assert updated["C"].parents == ("Z", "A")
        assert updated["C"].table[0, 1, 0] == pytest.approx(0.7)
    turned = ss.fit(ss.DAG([("A", "C"), ("Z", "C")]), row, prior)
    assert turned["C"].table[1, 0, 0] == pytest.approx(0.7)


def test_priors_and_unseen_states():
    table, states = table_of(a0_b0=3, a0_b1=1), {"A": ["a1", "a0"]}
    plain = ss.fit(AB, table, None, states=states)
    assert plain["B"].table.tolist() == [[0.5, 0.5], [0.75, 0.25]]
    assert plain.metadata["fitting"]["unseen_combinations"] == 1
    assert ss.fit(AB, table, ss.BDeu(8), states=states)["B"].table[1, 0] == 5 / 8
    assert ss.fit(AB, table, ss.Pseudocount(8), states=states)["B"].table[1, 0] == 11 / 20
    assert ss.fit(AB, table, states=states)["A"].table[0] == 0.5 / 5


@pytest.mark.parametrize("seed", range(30))
def test_em_climbs_to_a_fixed_point_of_the_slow_step(seed):
    net, imaginary = oracle.random_network(seed, 5), seed % 2 * 2
    hidden = net.names[1:2] if seed % 3 == 0 else ()
    rows = slow.random_rows(net, 60, seed, gaps=0.3, hidden=hidden)
    weights, prior = np.random.default_rng(seed).random(60), ss.BDeu(2) if imaginary else None
    table = slow.frame_of(net, rows, hidden)
    known = net.dag.ancestors(set(net) - {*hidden})
    fixed = [name for name in hidden if name not in known]
    limits = {"tolerance": 1e-9, "max_iterations": 10**5} if len(net) > 1 else {}
    fitted = ss.fit(net, table, prior, fixed=fixed, weights=weights, **limits)
    record = fitted.metadata["fitting"]
    assert (np.diff(record["objective_trace"]) > -1e-10).all()
    counts, logs = slow.expected_counts(fitted, rows, weights)
    assert (
        record["log_likelihood"]
        == record["log_likelihood_trace"][-1]
        == pytest.approx(logs @ weights)
    )
    stepped = slow.em_step(fitted, rows, weights, imaginary)
    for name in set(net) - {*fixed}:
        mass = counts[name].sum(-1, keepdims=True) / weights.sum()
        assert np.abs(mass * (stepped[name].table - fitted[name].table)).max() < 1e-4


@pytest.mark.parametrize("seed", range(8))
def test_hard_em_ends_where_filling_and_counting_change_nothing(seed):
    net = oracle.random_network(seed + 2, 5)
    table = slow.frame_of(net, slow.random_rows(net, 80, seed, gaps=0.3))
    fitted = ss.fit(net, table, method="hard-em")
    assert (np.diff(fitted.metadata["fitting"]["objective_trace"]) > -1e-8).all()
    cases = table.filter(pl.any_horizontal(pl.all().is_not_null()))  # a blank row is none
    assert_alike(fitted, ss.fit(net, ss.impute(fitted, cases)))


def test_weights_are_numbers_of_rows():
    table = ss.sample(ss.example("flu"), 50, seed=0).cast(pl.String)
    table, weights = table.with_columns(table["Nose"].scatter([1, 5], None)), np.arange(50) % 4
    repeated = table[np.arange(50).repeat(weights)]
    weighted = table.with_columns(n=weights)
    assert_alike(
        ss.fit(ss.example("flu"), weighted, weights="n"), ss.fit(ss.example("flu"), repeated)
    )
    assert_alike(ss.learn(weighted, weights="n", method="pc"), ss.learn(repeated, method="pc"))


def test_a_hidden_class_is_recovered_whatever_the_threads():
    net = ss.Network([coin("H", 0.3), *(copy_of(f"x{i}", "H", 0.9) for i in range(5))])
    table = ss.sample(net, 5000, seed=0).drop("H")
    one, two = (ss.fit(net.dag, table, states={"H": 2}, threads=n) for n in (1, 2))
    assert one == two
    assert min(one["H"].table) == pytest.approx(0.3, abs=0.02)
    assert (one.metadata["fitting"]["hidden"], one.metadata["fitting"]["starts"]) == (["H"], 5)
    assert ss.fit(net, table)["H"].table[0] == pytest.approx(0.3, abs=0.02)
    with pytest.warns(ss.SepsetWarning, match="not converged after 2 iterations"):
        assert not ss.fit(net, table, max_iterations=2).metadata["fitting"]["converged"]


@pytest.mark.parametrize("method", ["em", "hard-em"])
@pytest.mark.parametrize("other", ["1", None])
def test_fixed_tables_stay_and_an_impossible_row_is_named(method, other):
    net = ss.Network([coin("A"), copy_of("B", "A", 1), coin("C")])
    table = pl.DataFrame(
        {"A": ["0", None, "0", "0"], "B": ["0", "0", "0", "1"], "C": ["0", "0", "0", other]}
    )
    fitted = ss.fit(net, table[:3], None, method, fixed="B")
    assert (fitted["B"], fitted["A"].table[0]) == (net["B"], 1)
    with pytest.raises(ss.DataError, match="Row 4 has probability zero"):
        ss.fit(net, table, None, method, fixed="B", weights=[0, 1, 1, 1])


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_compact_nodes_keep_their_form(gaps):
    def build(a, b, c):
        rows = {("u", "0"): [1 - a, a / 2, a / 2], ("v", "1"): [1 - b, 0.8 * b, 0.2 * b]}
        return ss.Network([
            coin("u"), coin("v"), coin("w"),
            ss.Node("or", BITS, table=ss.NoisyOr({("u", "0"): a, ("w", "1"): b}, "1", c)),
            ss.Node("max", ["no", "mild", "bad"], table=ss.NoisyMax(rows, [1 - c, c / 2, c / 2])),
            ss.Node("log", BITS, table=ss.Logistic({("u", "0"): 3 * a, ("w", "0"): -b}, "0", c)),
        ])  # fmt: skip

    true = build(0.8, 0.4, 0.1)
    table = slow.frame_of(true, slow.random_rows(true, 20_000, 0, gaps))
    fitted = ss.fit(build(0.0, 0.9, 0.0), table)
    assert (np.diff(fitted.metadata["fitting"]["objective_trace"]) > -1e-8).all()
    assert [type(node.local) for node in fitted.values()] == [type(n.local) for n in true.values()]
    assert fitted.n_parameters == true.n_parameters
    assert_alike(fitted, true, 0.025)
    assert_alike(ss.fit(true, table[:5], ss.NetworkPrior(true, 1e7)), true, 1e-4)


@pytest.mark.parametrize("method", ["em", "hard-em"])
def test_a_noisy_or_too_wide_for_a_table(method):
    table = ss.sample(many_causes(40, 0.05, 0.7, 0.1), 4000, seed=0)
    table = table.with_columns(table["cause0"].scatter([0, 1, 2], None))
    local = ss.fit(many_causes(40), table, method=method, tolerance=1e-5)["effect"].local
    assert np.mean([*local.strengths.values()]) == pytest.approx(0.7, abs=0.03)
    assert local.leak == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (ss.DAG([("A", "B"), ("A", "H")]), {}, "no column 'H'.*hidden"),
        (AB, {"prior": 1}, "prior must be"),
        (AB, {"method": "soft"}, "method must be"),
        (AB, {"fixed": "A"}, "needs a Network"),
        (AB, {"weights": [1, -1]}, "weight of row 2"),
        (AB, {"weights": [1]}, "2 numbers"),
        (AB, {"weights": [0, 0]}, "weight of zero"),
        (AB, {"states": {"B": ["b0", "x"]}}, "row 2, column 'B'"),
        (AB, {"prior": ss.NetworkPrior(ss.example("flu"), 1)}, "prior's network needs"),
    ],
)
def test_bad_input(graph, options, message):
    with pytest.raises(ss.SepsetError, match=message):
        ss.fit(graph, table_of(a0_b0=1, a1_b1=1), **options)


FLU = ss.example("flu")
STATES = {name: node.states for name, node in FLU.items()}


def test_an_online_step_adds_the_rows_expected_counts():
    rows, learner = (
        slow.random_rows(FLU, 25, 0, gaps=0.4),
        ss.OnlineLearner(FLU, prior=ss.BDeu(2), forgetting=0.1),
    )
    net, totals = FLU, dict.fromkeys(FLU, 0)
    for row in rows:
        assert learner.predict(row).assignment == ss.mpe(net, row).assignment
        learner.update(row)
        counts, _ = slow.expected_counts(net, [row], [1])
        totals = {v: 0.9 * totals[v] + counts[v] for v in FLU}
        tables = {v: each + 2 / each.size for v, each in totals.items()}
        net = ss.Network(
            ss.Node(v, STATES[v], FLU[v].parents, t / t.sum(-1, keepdims=True))
            for v, t in tables.items()
        )
        assert_alike(learner.network, net)


@pytest.mark.parametrize("method", ["online", "em", "hard-em"])
def test_online_learning_of_complete_rows_is_fitting(method):
    table, learner = (
        ss.sample(FLU, 200, seed=0),
        ss.OnlineLearner(FLU.dag, states=STATES, method=method),
    )
    learner.update(table[:150])
    learner.update(table[150:].iter_rows(named=True))
    assert_alike(learner.network, ss.fit(FLU, table))
    assert learner.n_rows == 200


def test_rerunning_em_ends_where_fit_does():
    rows, learner = (
        slow.random_rows(FLU, 300, 0, 0.2),
        ss.OnlineLearner(FLU.dag, states=STATES, method="em"),
    )
    learner.update(rows[:100])
    learner.update(rows[100:])
    assert ss.kl_divergence(learner.network, ss.fit(FLU, slow.frame_of(FLU, rows))) < 1e-5


@pytest.mark.parametrize("method", ["online", "em", "hard-em"])
@pytest.mark.parametrize("noisy", [False, True])
def test_a_saved_learner_goes_on_alike(method, noisy):
    net = many_causes(3, leak=0.1) if noisy else FLU
    rows = slow.random_rows(net, 30, 0, 0.3)
    options = {"method": method, "forgetting": 0.01} | ({} if noisy else {"states": STATES})
    learner = ss.OnlineLearner(net if noisy else net.dag, **options)
    learner.update(rows[:20])
    learner.save("learner.json.gz")
    copies = [ss.OnlineLearner.load("learner.json.gz"), pickle.loads(pickle.dumps(learner))]
    for each in (learner, *copies):
        each.update(rows[20:])
    for each in copies:
        assert each.n_rows == 30
        assert_alike(each.network, learner.network, 1e-12)


def test_a_learner_of_version_1_opens():
    learner = ss.OnlineLearner.load(Path(__file__).with_name("learner-1.json"))
    learner.update({"coin": "heads"})
    assert (learner.n_rows, learner.network["coin"].table[0]) == (4, 3.5 / 5)


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"counts": {}}, {"rows": [[9] * 5]}, {"method": 1}]
)
def test_a_damaged_learner_is_refused(change):
    ss.OnlineLearner(FLU).save("learner.json")
    Path("learner.json").write_text(
        json.dumps(json.loads(Path("learner.json").read_text()) | change)
    )
    with pytest.raises(ss.ParseError, match=r"learner\.json"):
        ss.OnlineLearner.load("learner.json")


def test_a_learner_survives_bad_and_impossible_rows():
    learner = ss.OnlineLearner(ss.Network([coin("A"), copy_of("B", "A", 1), copy_of("C", "B", 1)]))
    with pytest.raises(ss.DataError, match="row 2, column 'A'"):
        learner.update([{"A": 0}, {"A": 7}])
    assert learner.n_rows == 0
    learner.update({"A": 0, "C": 1})
    assert ss.query(learner.network, "C", {"A": 0})[1] > 0.1


def test_a_table_that_the_data_cannot_inform_is_kept():
    table = ss.sample(FLU, 200, seed=0)
    with pytest.warns(ss.SepsetWarning, match="says nothing of 'Nose'"):
        fitted = ss.fit(ss.learn(table), table.drop("Nose"))
    assert fitted["Nose"] == ss.learn(table)["Nose"]
    assert "learning" not in fitted.metadata


@pytest.mark.parametrize("method", ["online", "em"])
def test_an_even_network_learns_its_hidden_variable(method):
    true, even = (
        ss.Network([coin("H"), *(copy_of(f"x{i}", "H", p) for i in range(4))]) for p in (0.95, 0.5)
    )
    learner = ss.OnlineLearner(even, method=method, forgetting=0.02)
    learner.update(ss.sample(true, 600, seed=0).drop("H"))
    assert np.ptp(learner.network["x0"].table[:, 0]) > 0.6


def test_a_learner_passes_over_a_lists_extra_key_as_it_does_a_frames_column():
    frame = ss.sample(FLU, 20, seed=0).with_row_index("visit")
    learners, rewards = [], []
    for table in (frame, frame.to_dicts()):
        learners.append(learner := ss.OnlineLearner(FLU))
        with pytest.warns(ss.SepsetWarning, match="Passed over 1 column .* 'visit'"):
            learner.update(table)
        with pytest.warns(ss.SepsetWarning, match="Passed over 1 column .* 'visit'"):
            rewards.append(ss.predict_then_learn(learner, table, "Sinus").cumulative.tolist())
    assert learners[0].network == learners[1].network != FLU
    assert rewards[0] == rewards[1]
    with pytest.raises(ss.UnknownName, match="'visit'"):
        learner.update(frame.row(0, named=True))
