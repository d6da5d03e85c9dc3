"""Every argument of every public function refuses, or warns of, a value of the wrong type."""

import inspect
import warnings

import pytest

import sepset as ss

FLU = ss.example("flu")
ROWS = ss.sample(FLU, 60, seed=0)
AB, POINTS = (FLU, "Flu", "Nose"), [[0.0], [1.0]]
YES_NO, CAUSE = ["yes", "no"], ("Flu", "yes")

# The least that each takes.
OIL = ss.example("oil")
WEATHER = ss.example("weather")
CALLS = {
    ss.BDeu: (), ss.Pseudocount: (), ss.NetworkPrior: (FLU, 1), ss.Bins: ([1],), ss.DAG: (),
    ss.EquivalenceClass: (), ss.Independence: ("a", "b"), ss.Logistic: ({CAUSE: 1}, "yes"),
    ss.NoisyOr: ({CAUSE: 1}, "yes"), ss.NoisyMax: ({CAUSE: [1, 0]},), ss.Network: ([],),
    ss.Node: ("a", YES_NO, (), [1, 0]), ss.OnlineLearner: (FLU,),
    FLU.rename: ({},), FLU.dag.ancestors: ("Flu",), FLU.dag.parents: ("Flu",),
    ss.OnlineLearner(FLU).update: (ROWS[:1],), ss.OnlineLearner(FLU).predict: (),
    ss.OnlineLearner(FLU).save: ("learner.json",), ss.Bins([1]).index: (1,),
    ss.active_trail: AB, ss.ancestral_graph: AB[:2], ss.compare: (FLU, FLU),
    ss.d_connected_to: AB[:2], ss.d_separated: AB, ss.derive: (ss.Independence("a", "b"), []),
    ss.draw: (FLU,), ss.equivalence_class: (FLU,), ss.equivalent: (FLU, FLU), ss.example: ("flu",),
    ss.explain_query: AB[:2], ss.explain_separation: AB, ss.explore: (FLU,),
    ss.factorisation: (FLU,), ss.read_table: ("rows.csv",),
    ss.fit: (FLU, ROWS), ss.from_joint: ([1, 0], {"a": YES_NO}), ss.implied_independences: (FLU,),
    ss.impute: (FLU, ROWS), ss.independence_test: (ROWS, "Flu", "Nose"), ss.intervene: (FLU, {}),
    ss.counterfactual: (FLU, "Nose", {}, {"Flu": "yes"}),
    ss.irreducible_separators: AB, ss.is_imap: (FLU, FLU), ss.kl_divergence: (FLU, FLU),
    ss.learn: (ROWS[:, :2],), ss.local_markov: AB[:2], ss.log_evidence: (FLU,),
    ss.marginal_map: AB[:2], ss.marginals: (FLU,), ss.markov_blanket: AB[:2],
    ss.minimal_imap: (FLU, FLU.names), ss.minimum_separator: AB, ss.moral_graph: (FLU,),
    ss.mpe: (FLU,), ss.numerically_independent: AB, ss.plan: (FLU,), ss.posteriors: (FLU, ROWS),
    ss.predict_then_learn: (ss.OnlineLearner(FLU), ROWS[:2], "Flu"), ss.prepare: (FLU,),
    ss.query: AB[:2], ss.read: ("flu.json",), ss.read_evidence: (FLU, "flu.evid"),
    ss.relevant_nodes: AB[:2], ss.reverse_arc: (FLU, "Flu", "Sinus"), ss.sample: (FLU, 2),
    ss.score: (FLU, ROWS), ss.sensitivity: (FLU, "Flu", "yes"), ss.surprise: (FLU, ROWS),
    ss.top_explanations: (FLU, 1), ss.value_of_information: AB[:2], ss.write: (FLU, "out.json"),
    ss.arc_strengths: (FLU, ROWS), ss.check_graph: (FLU, ROWS), ss.class_profiles: (FLU, "Flu"),
    ss.averaged_graph: (ss.learn(ROWS[:, :2], bootstrap=1),), ss.latent_classes: (ROWS, 1),
    ss.evaluate: (FLU, ROWS), ss.cross_validate: (ROWS, FLU, (), 2), ss.report: (FLU, "out.html"),
    ss.solve: (OIL,), ss.expected_utilities: (OIL, "Test"), ss.decide: (OIL, {"Oil": ["wet"]}),
    ss.forecast: (WEATHER, {"umbrella": ["yes"]}, 1), ss.Tracker: (WEATHER,), ss.past: ("a",),
    ss.DynamicNetwork: ([],), ss.long_form: ({"a1": [1], "a2": [2]},), WEATHER.unroll: (2,),
    ss.write_evidence: (FLU, {}, "out.evid"), ss.classify.select: (ROWS[:, :2], ROWS.columns[0]),
    ss.adjustment_sets: AB, ss.efficient_adjustment_set: AB, ss.check_adjustment: AB,
    ss.instruments: AB, ss.identify: AB, ss.causal_effect: (FLU, ROWS, "Nose", "Flu", (), 2),
    ss.CausalGraph: (), ss.from_dagitty: ("a -> b",), ss.to_dagitty: (FLU,),
    ss.theory.best_hypothesis: ([[0, 1]], None, [0, 1]), ss.theory.best_stump: (POINTS, [0, 1]),
    ss.theory.finite_bound: (2, 9), ss.theory.finite_rows_needed: (2, 0.1),
    ss.theory.finite_vc: ([[0, 1]],), ss.theory.held_out_bound: (1, 9), ss.theory.linear_vc: (2,),
    ss.theory.nearest_neighbour_vc: (), ss.theory.network_vc: AB[:2],
    ss.theory.neural_network_vc: (9,), ss.theory.shatters: ([[0, 1]],), ss.theory.stump_vc: (2,),
    ss.theory.tree_count: (2, 2), ss.theory.vc_bound: (2, 9), ss.theory.vc_rows_needed: (2, 0.1),
}  # fmt: skip
QUIETLY = {
    ss.explore: {"browser": False, "wait": False},
    ss.classify.select: {"structures": ["naive"]},
}


def outcome(function, arguments):
    """None if the call is refused or warned of."""
    with warnings.catch_warnings(action="error", category=ss.SepsetWarning):
        try:
            result = function(**arguments)
            if inspect.isgenerator(result):
                list(result)
        except (ss.SepsetError, ss.SepsetWarning):
            return None
        except Exception as error:
            return type(error).__name__
    if isinstance(result, ss.Explorer):
        result.close()
    return "accepted"


def test_every_public_function_is_tried():
    public = [getattr(m, name) for m in (ss, ss.classify, ss.theory) for name in m.__all__]
    assert [each for each in public if inspect.isfunction(each) and each not in CALLS] == []


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__qualname__)
def test_a_value_of_the_wrong_type(function):
    ss.write(FLU, "flu.json"), ss.write_evidence(FLU, {}, "flu.evid"), ROWS.write_csv("rows.csv")
    signature = inspect.signature(function)
    right = signature.bind(*CALLS[function], **QUIETLY.get(function, {})).arguments
    assert outcome(function, right) == "accepted"
    missed = {}
    if function is ss.explore:
        signature = signature.replace(parameters=list(signature.parameters.values())[:3])
    for name, parameter in signature.parameters.items():
        wrong = [print, {"no such name": {"key": print}}, [[[print]]]]
        if name == "progress":
            wrong[0] = "no"
        elif isinstance(parameter.default, bool) and name != "probability":
            wrong.append("no")
        if name in ("metadata", "nodes", "order", "data") or function is ss.Independence:
            wrong = wrong[::2]  # a mapping will do
        found = [outcome(function, right | {name: value}) for value in wrong]
        if any(found):
            missed[name] = found
    assert missed == {}, missed
