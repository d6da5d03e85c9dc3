"""Adjustment sets, paths and instruments, against every subset and every path."""

from itertools import pairwise

import numpy as np
import pytest
from causal_oracle import proper_paths, random_question, valid_sets
from graph_oracle import is_active, separated, subsets

import sepset as ss
from sepset.graph.causal import paths
from sepset.graph.causal.question import CausalQuestion


def test_minimal_sets_and_checks_equal_brute_force():
    n_with_choice = 0
    for seed in range(150):
        dag, x, y, hidden, _ = random_question(seed)
        hidden = hidden[: seed % 3]
        valid = valid_sets(dag, x, y, hidden)
        minimal = [sorted(a) for a in valid if not any(b < a for b in valid)]
        assert sorted(map(sorted, ss.adjustment_sets(dag, x, y, hidden))) == sorted(minimal)
        n_with_choice += len(minimal) > 1
        for each in list(subsets(sorted({*dag} - {*x, *y})))[::3]:
            check = ss.check_adjustment(dag, x, y, hidden, adjust=each)
            assert bool(check) == (set(each) in valid)
            if check.path:
                assert (list(check.path), False) in proper_paths(dag, x, y)
                assert is_active(dag, check.path, set(each))
    assert n_with_choice > 10


def variance_in_a_linear_model(dag, x, y, adjusted, seed):
    names, rng = list(dag), np.random.default_rng(seed)
    weights = np.zeros((len(names), len(names)))
    for parent, child in dag.arcs:
        weights[names.index(child), names.index(parent)] = rng.normal()
    root = np.linalg.inv(np.eye(len(names)) - weights)

    def left_over(v, others):
        places = [names.index(each) for each in (v, *others)]
        return 1 / np.linalg.inv(root[places] @ root[places].T)[0, 0]

    return left_over(y, [x, *adjusted]) / left_over(x, adjusted)


def test_the_efficient_set_has_the_least_variance():
    n_compared = 0
    for seed in range(150):
        dag, [x, *_], [y, *_], hidden, _ = random_question(seed)
        hidden = hidden[: seed % 3]
        valid, best = (
            valid_sets(dag, [x], [y], hidden),
            ss.efficient_adjustment_set(dag, x, y, hidden),
        )
        assert best in valid if valid else best is None
        for other in (each for each in valid if not hidden or each <= dag.ancestors([x, y])):
            own, its = (variance_in_a_linear_model(dag, x, y, z, seed) for z in (best, other))
            assert own <= its * (1 + 1e-9)
            n_compared += own < its * 0.99
    assert n_compared > 100


def test_a_proxy_of_a_hidden_cause_of_the_outcome_adds_precision():
    assert ss.efficient_adjustment_set(ss.from_dagitty("X -> Y <-> P  Z -> X"), "X", "Y") == {"P"}


def test_the_first_of_very_many_sets_comes_at_once():
    arcs = [arc for i in range(60) for arc in [(f"a{i}", "X"), (f"b{i}", f"a{i}"), (f"b{i}", "Y")]]
    assert next(ss.adjustment_sets(ss.DAG(arcs), "X", "Y")) == {f"b{i}" for i in range(60)}


def test_instruments_equal_brute_force():
    n_conditional = 0
    for seed in range(200):
        dag, [x, *_], [y, *_], hidden, _ = random_question(seed)
        without = ss.DAG([arc for arc in dag.arcs if arc[1] != x], dag)
        allowed = {*dag} - {x, y, *hidden} - dag.descendants(x)

        def works(z, given, dag=dag, without=without, x=x, y=y):
            return separated(without, {z}, {y}, {*given}) and not separated(dag, {z}, {x}, {*given})

        found = dict(ss.instruments(dag, x, y, hidden))
        assert all(works(z, given) and {z, *given} <= allowed for z, given in found.items())
        cut = ss.DAG([arc for arc in dag.arcs if arc[0] != x], dag)
        assert found.keys() >= {
            z for z in allowed
            if any(works(z, w) for w in subsets(sorted(allowed & cut.ancestors([z, y]))))
        }  # fmt: skip
        n_conditional += any(found.values())
    assert n_conditional > 10


@pytest.mark.parametrize("most_steps", [200_000, 1])
def test_marked_arcs_are_those_of_the_paths(most_steps, monkeypatch):
    monkeypatch.setattr(paths, "_MOST_STEPS", most_steps)
    for seed in range(100):
        dag, x, y, hidden, given = random_question(seed, conditional=seed % 2)
        question, wanted = CausalQuestion.checked(dag, x, y[0], hidden), {True: set(), False: set()}
        for path, is_causal in proper_paths(dag, x, y[:1]):
            if is_causal or is_active(dag, path, set(given)):
                wanted[is_causal] |= {a if a in dag.arcs else a[::-1] for a in pairwise(path)}
        assert paths.causal_arcs(question) == wanted[True]
        found = paths.BiasingPaths(question, given).arcs()
        assert found >= wanted[False] if most_steps == 1 else found == wanted[False]


def test_a_check_says_each_fault():
    dag = ss.from_dagitty("X [e] Y [o] M [adjusted]  X -> M -> Y  M <-> Y")
    check = ss.check_adjustment(dag)
    assert (check.forbidden, check.path) == (("M",), ("X", "M", "U[M,Y]", "Y"))
    assert check.to_frame()["kind"].to_list() == ["common effect", "common cause"]
    assert "Not measured: U[M,Y]" in str(ss.check_adjustment(dag, adjust="U[M,Y]"))
    assert (
        str(ss.check_adjustment(dag, adjust=[]))
        == "Adjusting for nothing gives the effect of X on Y."
    )
