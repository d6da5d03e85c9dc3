import graph_oracle as slow
import numpy as np
import pytest

import sepset as ss
from sepset import Independence


def consequences(rule, first, second=None):
    """Everything that one use of an axiom gives, as (a, b, given)."""
    a, b, given = first
    parts = [frozenset(part) for part in slow.subsets(b) if part]
    if rule == "symmetry":
        return [(b, a, given)]
    if rule == "decomposition":
        return [(a, part, given) for part in parts]
    if rule == "weak union":
        return [(a, part, given | b - part) for part in parts]
    other_a, other_b, other_given = second
    if rule == "contraction":
        return [(a, b | other_b, given)] * (other_a == a and other_given == given | b)
    assert rule == "intersection"
    rest = given - other_b
    return [(a, b | other_b, rest)] * (
        other_a == a and other_b <= given and other_given == rest | b
    )


def slow_closure(premises, positive):
    known = {tuple(premise) for premise in premises}
    while True:
        alone = ("symmetry", "decomposition", "weak union")
        new = {c for s in known for rule in alone for c in consequences(rule, s)}
        for rule in ("contraction", "intersection")[: 1 + positive]:
            pairs = ((s, t) for s in known for t in known if s[0] == t[0])
            new |= {c for s, t in pairs for c in consequences(rule, s, t)}
        if new <= known:
            return known
        known |= new


def check(derivation, goal, premises, positive):
    lines = [tuple(step.statement) for step in derivation.steps]
    assert lines[-1] == tuple(goal)
    for place, step in enumerate(derivation.steps):
        assert all(used < place for used in step.uses)
        assert positive or step.rule != "intersection"
        if step.rule == "premise":
            assert lines[place] in [tuple(premise) for premise in premises]
        else:
            assert lines[place] in consequences(step.rule, *(lines[used] for used in step.uses))


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_against_the_slow_closure(seed, positive):
    rng, names = np.random.default_rng(seed), "abcde"[: 4 + (seed % 4 == 0)]
    premises = [Independence(*slow.random_statement(names, rng)) for _ in range(2 + seed % 5)]
    known = slow_closure(premises, positive)
    for goal in (Independence(*parts) for parts in slow.every_statement(names)):
        derivation = ss.derive(goal, premises, positive=positive)
        assert bool(derivation) == (tuple(goal) in known)
        if derivation:
            check(derivation, goal, premises, positive)


@pytest.mark.parametrize("seed", range(10))
def test_the_local_markov_statements_give_exactly_d_separation(seed):
    dag, rng = slow.random_dag(seed, 6, 8), np.random.default_rng(seed)
    premises = [ss.local_markov(dag, v) for v in dag]
    for goal in (Independence(*slow.random_statement(dag, rng)) for _ in range(15)):
        derivation = ss.derive(goal, premises)
        assert bool(derivation) == slow.separated(dag, *goal)
        if derivation:
            check(derivation, goal, premises, False)


def test_closure_cases():
    premises = [Independence("A", ["B", "C"], "D"), Independence("B", "C")]
    assert not ss.derive(Independence("A", "B"), premises)
    premises = [Independence("X", "Y"), Independence("X", "W", "Y")]
    steps = ss.derive(Independence("X", ["Y", "W"]), premises).steps
    assert [step.rule for step in steps] == ["premise", "premise", "contraction"]


def test_intersection_needs_a_positive_distribution():
    goal = Independence("X", ["Y", "W"])
    premises = [Independence("X", "Y", "W"), Independence("X", "W", "Y")]
    assert not ss.derive(goal, premises)
    steps = ss.derive(goal, premises, positive=True).steps
    assert [step.rule for step in steps] == ["premise", "premise", "intersection"]


def test_the_size_limit():
    assert ss.derive(Independence("a", "b"), [Independence("a", list("bcdefghijkl"))])
    with pytest.raises(ss.TooLarge, match="at most 12 variables"):
        ss.derive(Independence("a", "b"), [Independence("a", list("bcdefghijklm"))])
    with pytest.raises(ss.InvalidArgument, match="Independence statements"):
        ss.derive(("a", "b"), [])
