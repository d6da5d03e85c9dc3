"""Every public function takes a mixed network, or refuses it and names the way forward."""

import inspect
import pickle

import pytest
from samples import birds

import sepset as ss

NET = birds(softmax=False)
ROWS = ss.sample(NET, 80, seed=0)
BINNED = ss.fit(NET.dag, ROWS)
PAIR, GIVEN = (NET, "sex", "flipper"), {"mass": 4000}

ANSWERED = {
    ss.active_trail: (*PAIR, GIVEN), ss.ancestral_graph: (NET, "mass"), ss.compare: (NET, BINNED),
    ss.d_connected_to: (NET, "mass"), ss.d_separated: (*PAIR, GIVEN), ss.draw: (NET,),
    ss.equivalence_class: (NET,), ss.equivalent: (NET, NET), ss.explain_separation: (*PAIR, GIVEN),
    ss.factorisation: (NET,), ss.fit: (NET, ROWS), ss.implied_independences: (NET,),
    ss.impute: (NET, ROWS), ss.intervene: (NET, GIVEN), ss.irreducible_separators: PAIR,
    ss.local_markov: (NET, "mass"), ss.log_evidence: (NET, GIVEN), ss.marginals: (NET, GIVEN),
    ss.markov_blanket: (NET, "mass"), ss.minimum_separator: (NET, "sex", "krill"),
    ss.moral_graph: (NET,), ss.posteriors: (NET, ROWS), ss.query: (NET, "krill", GIVEN),
    ss.read_evidence: (NET, "case.evid"), ss.relevant_nodes: (NET, "sex", GIVEN),
    ss.sample: (NET, 2), ss.score: (NET, ROWS), ss.surprise: (NET, ROWS),
    ss.value_of_information: (NET, "sex"), ss.write: (NET, "net.json"),
    ss.write_evidence: (NET, {"sex": "male"}, "out.evid"), ss.NetworkPrior: (NET, 10),
    ss.prepare: (NET,), ss.arc_strengths: (NET, ROWS), ss.check_graph: (NET, ROWS),
    ss.class_profiles: (NET, "sex"), ss.evaluate: (NET, ROWS), ss.report: (NET, "report.html"),
    ss.cross_validate: (ROWS, NET, (), 2), ss.to_dagitty: (NET,), ss.identify: PAIR,
    ss.adjustment_sets: PAIR, ss.efficient_adjustment_set: PAIR, ss.check_adjustment: PAIR,
    ss.instruments: PAIR, ss.causal_effect: (NET, ROWS, "sex", "mass", (), 0),
    ss.counterfactual: (NET, "mass", GIVEN, {"sex": "male"}),
    ss.averaged_graph: (ss.learn(ROWS, continuous=True, method="chow-liu", bootstrap=1),),
}  # fmt: skip
REFUSED = {
    ss.explain_query: (NET, "sex"), ss.is_imap: (NET.dag, NET), ss.kl_divergence: (BINNED, NET),
    ss.marginal_map: (NET, "sex"), ss.minimal_imap: (NET, NET.names), ss.mpe: (NET,),
    ss.numerically_independent: PAIR, ss.plan: (NET,),
    ss.reverse_arc: (NET, "sex", "mass"), ss.sensitivity: (NET, "sex", "male"),
    ss.top_explanations: (NET, 2), ss.theory.network_vc: (NET, "sex"),
}  # fmt: skip


def name_of(function):
    return function.__name__


def test_every_function_of_a_network_or_graph_is_tried():
    public = [getattr(module, name) for module in (ss, ss.theory) for name in module.__all__]
    wanted = {
        each
        for each in filter(inspect.isfunction, public)
        if inspect.signature(each).parameters.keys() & {"net", "dag", "graph", "network"}
    }
    assert wanted - {ss.explore, *ANSWERED, *REFUSED} == set()


@pytest.mark.parametrize("function", ANSWERED, ids=name_of)
def test_it_answers(function):
    ss.write_evidence(NET, {"sex": "male"}, "case.evid")
    result = function(*ANSWERED[function])
    shown = repr([*result] if inspect.isgenerator(result) else result)
    assert (shown == "None") == name_of(function).startswith(("write", "report"))


@pytest.mark.parametrize("function", REFUSED, ids=name_of)
def test_it_refuses_and_names_the_way_forward(function):
    with pytest.raises(ss.InvalidArgument, match=r"'flipper' is continuous.*fit\(net\.dag"):
        function(*REFUSED[function])


def test_an_online_learner_has_its_own_advice():
    with pytest.raises(ss.InvalidArgument, match=r"'flipper' is continuous.*NetworkPrior"):
        ss.OnlineLearner(NET)


def test_a_prepared_network_answers_alike():
    found = ss.prepare(NET).marginals(GIVEN)["flipper"]
    assert found.mean == pytest.approx(ss.query(NET, "flipper", GIVEN).mean)


def test_the_way_forward_works():
    binned = ss.fit(NET.dag, ss.sample(NET, 2000, seed=0))
    assert ss.mpe(binned, {"flipper": 220}).assignment["species"] == "gentoo"


def test_it_may_be_a_start_or_a_prior_of_learning():
    assert ss.learn(ROWS, start=NET, continuous=True).continuous == NET.continuous
    assert ss.learn(ROWS, prior=ss.NetworkPrior(NET, 10)).continuous == NET.continuous


def test_a_mixture_is_no_joint_table():
    with pytest.raises(ss.InvalidArgument):
        ss.from_joint(ss.query(NET, "mass"))


def test_it_pickles():
    assert pickle.loads(pickle.dumps(birds())) == birds()
