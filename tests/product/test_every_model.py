"""Every verb with every kind of model does what the table in docs/kinds.md says.

Each model holds one chain, so one check of the answer serves all. Where a verb is refused, the way
forward in its message is taken, until a model comes out that the same check passes for.
"""

import inspect
import pickle
import re
from functools import cache
from math import exp, log2
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pytest
from product.kinds import CHAIN, CHOICE, IN_TIME, MODELS, YES_NO, rows_of
from samples import ROOT

import sepset as ss
from sepset.cli.app import app
from sepset.cli.wording import in_shell_words

N_ROWS = 120
GIVEN, ENDS = {"c": "yes"}, ("a", "c")
# By hand: P(c), P(a, c), P(a | c), P(b), and the expected utility of acting if c is "yes".
P_C, P_AC, P_B = 0.4212, 0.2322, 0.316
P_A_GIVEN_C, BEST = P_AC / P_C, 10 * P_AC - 5 * (P_C - P_AC)


class Case(NamedTuple):
    """A model, and how closely it holds the chain's probabilities."""

    model: Any
    tolerance: float = 1e-9

    def near(self, number):
        return pytest.approx(number, abs=self.tolerance)

    @property
    def kind(self):
        if isinstance(self.model, ss.Network):
            has_softmax = "s" in self.model.names and self.model["s"].parents == ("x",)
            has_softmax = has_softmax and self.model.continuous
            return "softmax" if has_softmax else "mixed" if self.model.continuous else "discrete"
        names = {ss.InfluenceDiagram: "diagram", ss.DynamicNetwork: "dynamic"}
        return names.get(type(self.model), "graph")

    @property
    def rows(self):
        return sampled(self.model)

    @property
    def in_time(self):
        return IN_TIME if self.kind == "dynamic" else {}


@cache
def sampled(model):
    return rows_of(model, N_ROWS)


def fitted(case):
    found = ss.fit(case.model, case.rows, prior=None, **case.in_time)
    share = (case.rows.filter(b="yes")["c"] == "yes").mean()
    return found["c"].to_frame().filter(b="yes")["yes"].item() == pytest.approx(share)


def written(case):
    ss.write(case.model, path := "model.dagitty" if case.kind == "graph" else "model.json")
    return ss.read(path) == case.model == pickle.loads(pickle.dumps(case.model))


def sampled_under_a_finding(case):
    steps = {"steps": 1} if case.kind == "dynamic" else {}
    found = ss.sample(case.model, 2000, GIVEN, seed=0, **steps)
    return (found["a"] == "yes").mean() == pytest.approx(P_A_GIVEN_C, abs=0.04)


def intervened(case):
    found = ss.posteriors(ss.intervene(case.model, {"b": "no"}), [GIVEN], "a")
    return found["a"][0, 0] == case.near(0.3)


def all_marginals(case):
    taken = {"d": "wait"} if case.kind == "diagram" else {}
    return ss.marginals(case.model, GIVEN | taken)["a"]["yes"] == case.near(P_A_GIVEN_C)


def worth_knowing(case):
    if case.kind == "diagram":
        found = ss.value_of_information(case.model, "d")[0]
        return (found.variable, found.gain) == ("a", case.near(3 - BEST))
    found = ss.value_of_information(case.model, "a")[0]
    return (found.variable, found.bits) == ("b", case.near(bits_between_a_and_b()))


def bits_between_a_and_b():
    def entropy(p):
        return -p * log2(p) - (1 - p) * log2(1 - p)

    return entropy(P_B) - 0.3 * entropy(0.82) - 0.7 * entropy(0.1)


def steepest(case):
    if case.kind == "diagram":
        found = ss.sensitivity(case.model, "d", given=GIVEN)
        return pytest.approx(5 * (P_C - P_AC) / P_AC) in [each.threshold for each in found]
    found = ss.sensitivity(case.model, "b", "yes")[0]
    return (found.node, abs(found.derivative)) == ("a", case.near(0.72))


def evaluated(case):
    found = ss.evaluate(case.model, {"a": ["yes"]}, "a")
    return exp(-found["a"].log_loss) == case.near(0.3)


def cross_validated(case):
    found = ss.cross_validate(case.rows, case.model, "c", 2, **case.in_time)["c"]
    return found.rows == N_ROWS and found.accuracy > 0.5


def started_from(case):
    numbers = {"continuous": True} if getattr(case.model, "continuous", ()) else {}
    found = ss.learn(case.rows, start=case.model, method="hill-climbing", **numbers, **case.in_time)
    return ("b", "c") in found.dag.arcs


def reported(case):
    ss.report(case.model, "report.html", title="A chain")
    return "A chain" in Path("report.html").read_text(encoding="utf-8")


def as_prior(case):
    prior = ss.NetworkPrior(case.model, 1e12)
    return ss.fit(case.model, case.rows, prior=prior)["a"].table[0] == case.near(0.3)


def evidence_kept(case):
    ss.write_evidence(case.model, GIVEN, "case.evid")
    return ss.read_evidence(case.model, "case.evid") == GIVEN


def evidence_read(case):
    Path("case.evid").write_text("1 0 0")
    found = ss.read_evidence(case.model, "case.evid")
    return found == {"a": case.model["a"].states[0]}


def learned_online(case):
    states = {"states": dict.fromkeys("abc", YES_NO)} if case.kind == "graph" else {}
    learner = ss.OnlineLearner(case.model, prior=None, **states)
    learner.update([{"a": "yes"}, {"a": "yes"}, {"a": "yes"}, {"a": "no"}])
    return ss.query(learner.network, "a")["yes"] == pytest.approx(0.75, abs=0.01)


def rewarded(case):
    rows = [{"a": "yes", "b": "yes"}, {"a": "no", "b": "yes"}]
    found = ss.predict_then_learn(ss.OnlineLearner(CHAIN), rows, "b", true_network=case.model)
    return list(found.true_cumulative) == [0, -1]


def forecast(case):
    found = ss.forecast(case.model, [GIVEN], 1, "a")["a=yes"].item()
    return found == case.near(ss.query(case.model.unroll(2), "a[1]", {"c[0]": "yes"})["yes"])


def tracked(case):
    found = ss.Tracker(case.model).update({"b": "yes"})["a"]["yes"]
    return found == case.near(ss.query(case.model.unroll(1), "a[0]", {"b[0]": "yes"})["yes"])


def scored(case):
    found = ss.score(case.model, case.rows, "log-likelihood")
    return found == pytest.approx(
        N_ROWS * ss.evaluate(ss.fit(case.model, case.rows, prior=None), case.rows).log_likelihood,
        rel=1e-3,
    )


def effect(case):
    found = ss.causal_effect(case.model, case.rows, "b", "c", bootstrap=0)["yes"]["yes"]
    return found == pytest.approx((case.rows.filter(b="yes")["c"] == "yes").mean(), abs=0.05)


def classified(case):
    rows = case.rows.drop("a")
    found = ss.classify.BayesNetClassifier(case.model).fit(rows, case.rows["a"]).predict(rows)
    return found.tolist() == rows["b"].to_list()


def pairs_in(frame):
    return [{first, second} for first, second in frame.select(pl.nth(0, 1)).rows()]


def averaged(case):
    return ss.equivalent(ss.averaged_graph(case.model), CHAIN)


CHECKS = {
    "draw": lambda c: "->" in ss.draw(c.model, bars=False).dot,
    "fit": fitted,
    "write": written,
    "to_dagitty": lambda c: ("b", "c") in ss.from_dagitty(ss.to_dagitty(c.model)).arcs,
    "posteriors": lambda c: ss.posteriors(c.model, [GIVEN], "a")["a"][0, 0] == c.near(P_A_GIVEN_C),
    "sample": sampled_under_a_finding,
    "intervene": intervened,
    "query": lambda c: ss.query(c.model, "a", GIVEN)["yes"] == c.near(P_A_GIVEN_C),
    "log_evidence": lambda c: exp(ss.log_evidence(c.model, GIVEN)) == c.near(P_C),
    "value_of_information": worth_knowing,
    "marginals": all_marginals,
    "impute": lambda c: ss.impute(c.model, [{"a": None, "b": "yes"}])["a"].item() == "yes",
    "surprise": lambda c: 2 ** -ss.surprise(c.model, [GIVEN])["c"].item() == c.near(P_C),
    "evaluate": evaluated,
    "cross_validate": cross_validated,
    "learn": started_from,
    "prepare": lambda c: (
        ss.prepare(c.model, "a").marginals(GIVEN)["a"]["yes"] == c.near(P_A_GIVEN_C)
    ),
    "counterfactual": lambda c: (
        ss.counterfactual(c.model, "a", GIVEN, {"c": "no"})["yes"] == c.near(P_A_GIVEN_C)
    ),
    "arc_strengths": lambda c: (
        ss.arc_strengths(c.model).filter(child="b")["bits"].item() == c.near(bits_between_a_and_b())
    ),
    "report": reported,
    "NetworkPrior": as_prior,
    "read_evidence": evidence_read,
    "write_evidence": evidence_kept,
    "class_profiles": lambda c: ss.class_profiles(c.model, name="a").shares["yes"] == c.near(0.3),
    "sensitivity": steepest,
    "mpe": lambda c: ss.mpe(c.model, GIVEN).assignment["b"] == "yes",
    "top_explanations": lambda c: (
        ss.top_explanations(c.model, 1, {"c": "no"})[0].assignment["a"] == "no"
    ),
    "marginal_map": lambda c: ss.marginal_map(c.model, "a", GIVEN).posterior == c.near(P_A_GIVEN_C),
    "explain_query": lambda c: (
        ss.explain_query(c.model, "a", GIVEN).answer["yes"] == c.near(P_A_GIVEN_C)
    ),
    "plan": lambda c: ss.plan(c.model, "b").largest_entries == 4,
    "numerically_independent": lambda c: ss.numerically_independent(c.model, *ENDS, "b").holds,
    "is_imap": lambda c: ss.is_imap(c.model, c.model).holds,
    "minimal_imap": lambda c: ss.minimal_imap(c.model, sorted(c.model)).dag.parents("c") == ("b",),
    "reverse_arc": lambda c: ss.query(ss.reverse_arc(c.model, "a", "b"), "b")["yes"] == c.near(P_B),
    "kl_divergence": lambda c: ss.kl_divergence(c.model, c.model) == c.near(0),
    "predict_then_learn": rewarded,
    "theory.network_vc": lambda c: ss.theory.network_vc(c.model, "a") == 2,
    "OnlineLearner": learned_online,
    "solve": lambda c: ss.solve(c.model).expected_utility == c.near(BEST),
    "expected_utilities": lambda c: (
        ss.expected_utilities(c.model, "d", GIVEN)["act"] == c.near(BEST / P_C)
    ),
    "decide": lambda c: ss.decide(c.model, {"c": YES_NO})["d"].to_list() == ["act", "wait"],
    "forecast": forecast,
    "Tracker": tracked,
    "averaged_graph": averaged,
    "score": scored,
    "check_graph": lambda c: set(ENDS) in pairs_in(ss.check_graph(c.model, c.rows)),
    "causal_effect": effect,
    "classify.BayesNetClassifier": classified,
    "d_separated": lambda c: ss.d_separated(c.model, *ENDS, "b"),
    "d_connected_to": lambda c: "c" in ss.d_connected_to(c.model, "a"),
    "active_trail": lambda c: list(ss.active_trail(c.model, *ENDS)) == ["a", "b", "c"],
    "explain_separation": lambda c: ss.explain_separation(c.model, *ENDS, "b").separated,
    "minimum_separator": lambda c: ss.minimum_separator(c.model, *ENDS) == {"b"},
    "irreducible_separators": lambda c: [*ss.irreducible_separators(c.model, *ENDS)] == [{"b"}],
    "markov_blanket": lambda c: ss.markov_blanket(c.model, "a") == {"b"},
    "moral_graph": lambda c: ss.moral_graph(c.model)["a"] == {"b"},
    "ancestral_graph": lambda c: ss.ancestral_graph(c.model, "b").arcs == (("a", "b"),),
    "relevant_nodes": lambda c: set(ss.relevant_nodes(c.model, "b")) == {"a", "b"},
    "local_markov": lambda c: ss.local_markov(c.model, "c").given == {"b"},
    "implied_independences": lambda c: (
        ss.Independence(*ENDS, "b") in [*ss.implied_independences(c.model, pairwise=True)]
    ),
    "factorisation": lambda c: "P(c | b)" in ss.factorisation(c.model),
    "compare": lambda c: ss.compare(c.model, c.model).shd == 0,
    "equivalent": lambda c: ss.equivalent(c.model, c.model),
    "equivalence_class": lambda c: ("a", "b") in ss.equivalence_class(c.model).edges,
    "identify": lambda c: str(ss.identify(c.model, *ENDS)).endswith("P(c | a)"),
    "adjustment_sets": lambda c: [*ss.adjustment_sets(c.model, *ENDS)] == [set()],
    "efficient_adjustment_set": lambda c: ss.efficient_adjustment_set(c.model, *ENDS) == set(),
    "check_adjustment": lambda c: not ss.check_adjustment(c.model, *ENDS, adjust="b"),
    "instruments": lambda c: [each.variable for each in ss.instruments(c.model, "b", "c")] == ["a"],
}
ELSEWHERE = {"explore"}  # tests/explorer drives it in a browser


def unrolled(dbn):
    return dbn.unroll(1).rename({f"{name}[0]": name for name in dbn})


def reversed_softmax(net):
    arcs = [arc[::-1] if arc == ("x", "s") else arc for arc in net.dag.arcs]
    return ss.fit(ss.DAG(arcs), sampled(net), continuous=True)


def updated(net):
    """It is fitted in place of the learner, so the check is made here."""
    found = ss.fit(net, rows := sampled(net), prior=ss.NetworkPrior(net, N_ROWS))
    assert found["a"].table[0] == pytest.approx((0.3 + (rows["a"] == "yes").mean()) / 2)


# What the message says, and doing so. A way that goes by a sample holds the chain only roughly.
WAYS = {
    "fit": (
        r"(graph has no tables|not DAG|not CausalGraph).*fit\(dag, data\)",
        lambda dag: ss.fit(dag, ss.sample(CHAIN, 100_000, seed=0)),
    ),
    "bin": (
        r"'[xs]' is (continuous|a Softmax).*fit\(net\.dag, sample\(net, 100_000\)\)",
        lambda net: ss.fit(net.dag, ss.sample(net, 100_000, seed=0)),
    ),
    "solve": (
        r"influence diagram.*solve\(diagram\)\.network",
        lambda diagram: ss.solve(diagram).network,
    ),
    "unroll": (r"(?i)dynamic.*dbn\.unroll\(steps\)", unrolled),
    "build": (
        r"not Network.*InfluenceDiagram\(\[\*net\.values\(\), ",
        lambda net: ss.InfluenceDiagram([*net.values(), *CHOICE]),
    ),
    "lags": (
        r"needs a DynamicNetwork, not .*learn\(data, lags=1\)",
        lambda _: ss.learn(sampled(CHAIN), lags=1),
    ),
    "bootstrap": (r"confidences.*bootstrap=100", lambda _: ss.learn(sampled(CHAIN), bootstrap=2)),
    "reverse": (r"'s' no continuous parent.*Turn the arc round", reversed_softmax),
    "refit": (r"'x' is continuous.*prior=NetworkPrior\(net, rows\)", updated),
}
ON_THE_COMMAND_LINE = {"fit", "bin", "solve", "unroll", "bootstrap"}


def promised():
    """The manual's table, as a cell for each verb and kind."""
    text = (ROOT / "docs" / "kinds.md").read_text(encoding="utf-8")
    lines = text[text.index("| Verb |") :].partition("\n\n")[0].splitlines()
    (_, *kinds), _, *rows = ([cell.strip("* ") for cell in line.split("|")[1:-1]] for line in lines)
    return {
        verb: dict(zip(kinds, cells, strict=True))
        for verbs, *cells in rows
        for verb in re.findall(r"(?<!as )`([\w.]+)`", verbs)
    }


PROMISED = promised()


@cache
def forward(way, case):
    return Case(WAYS[way][1](case.model), 0.03 if way in ("fit", "bin") else case.tolerance)


@pytest.mark.filterwarnings(
    "ignore:Left out '[sx]'", "ignore:A prior's rows do not reach a Softmax"
)
@pytest.mark.parametrize("verb", CHECKS)
def test_it_answers_or_names_a_way_forward_that_works(verb):
    for name, model in MODELS.items():
        case = Case(model)
        while case.model is not None and (way := PROMISED[verb][case.kind]) != "yes":
            with pytest.raises(ss.SepsetError, match=WAYS[way][0]) as refused:
                CHECKS[verb](case)
            if way in ON_THE_COMMAND_LINE and "InfluenceDiagram" not in str(refused.value):
                assert not re.search(r"\w[(_=]|`\w+`", in_shell_words(app, str(refused.value)))
            case = forward(way, case)
            if way == "bootstrap":
                break
        assert case.model is None or CHECKS[verb](case), name


def test_every_verb_that_takes_a_model_is_in_the_table():
    kinds = r"\b(Network|DynamicNetwork|InfluenceDiagram|DAG|Model|GraphicalModel)\b"
    names = {"net", "network", "dag", "graph", "dbn", "diagram", "model"}
    results = {"ClassProfiles", "Explorer", "PreparedNetwork", "RiskProfile"}
    wanted = set()
    for prefix, module in (("", ss), ("classify.", ss.classify), ("theory.", ss.theory)):
        for name in set(module.__all__) - results:
            each = getattr(module, name)
            if callable(each) and not (inspect.isclass(each) and issubclass(each, Exception)):
                for p in inspect.signature(each).parameters.values():
                    if p.name in names or re.search(kinds, str(p.annotation)):
                        wanted.add(prefix + name)
    assert wanted == PROMISED.keys() == CHECKS.keys() | ELSEWHERE
