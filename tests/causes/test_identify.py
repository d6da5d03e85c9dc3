"""Formulas are tested by their values, as they are printed."""

import pickle
from collections import Counter

import numpy as np
import pytest
from causal_oracle import (
    is_identifiable,
    moves_unseen,
    random_question,
    random_tables,
    true_effect,
    truncated,
    value_of,
)
from samples import run_python

import sepset as ss

NAPKIN = "W -> Z -> X -> Y  W <-> X  W <-> Y"


def answer(*question):
    try:
        return ss.identify(*question)
    except ss.NotIdentifiable as error:
        return error


def assert_true_in_value(estimand, dag, hidden, seed):
    tables, measured = random_tables(dag, seed), [v for v in dag if v not in hidden]
    x, y, given = estimand.treatment, estimand.outcome, estimand.given
    found = value_of(str(estimand), measured, truncated(dag, tables, measured), [*x, *given, *y])
    assert np.abs(found - true_effect(dag, tables, x, y, given)).max() < 1e-9, estimand


@pytest.mark.parametrize("conditional", [False, True])
def test_formulas_equal_the_true_effect_and_refusals_agree_with_fixing(conditional):
    methods = Counter()
    for seed in range(400):
        dag, x, y, hidden, given = random_question(seed, 7, conditional)
        if isinstance(found := answer(dag, x, y, hidden, given), ss.NotIdentifiable):
            methods["refused"] += 1
            assert not is_identifiable(dag, x, [*y, *given], hidden)
            assert set() < set(found.hidden) <= set(hidden)
            assert set(found.variables) & {*x, *given}
            continue
        methods[found.method] += 1
        assert conditional or is_identifiable(dag, x, y, hidden)
        assert_true_in_value(found, dag, hidden, seed)
    assert min(methods[each] for each in ("refused", "back-door", "do-calculus")) > 30


def test_a_conditional_effect_is_refused_just_where_the_tables_can_move_it_unseen():
    verdicts = Counter()
    for seed in range(30):
        dag, x, y, hidden, given = random_question(seed, 4, True)
        refused = isinstance(answer(dag, x, y, hidden, given), ss.NotIdentifiable)
        verdicts[refused] += 1
        assert refused == moves_unseen(dag, x, y, hidden, given, seed), seed
    assert min(verdicts[True], verdicts[False]) > 5


@pytest.mark.parametrize(
    ("text", "method"),
    [
        (NAPKIN, "do-calculus"),
        ("X -> M -> Y  X <-> Y", "front-door"),
        ("X -> {A B} -> Y  A -> B  X <-> Y", "front-door"),
        ("X -> M -> Y  X <-> Y  C -> {X M Y}", "do-calculus"),
        ("A -> B -> C -> X -> Y  A <-> C  A <-> X  A <-> Y", "do-calculus"),
        ("A -> B -> X -> M -> Y  A <-> X  A <-> M  B <-> Y", "do-calculus"),
        ("B -> X -> A -> Y  B -> {A C}  C -> Y  X <-> {B C Y}  B <-> Y", "do-calculus"),
        ("Y -> X", "no effect"),
        ("X <-> Y", "no effect"),
        ("X -> Y  X <-> M <-> Y", "back-door"),
    ],
)
def test_textbook_graphs(text, method):
    dag = ss.from_dagitty(text)
    found = ss.identify(dag, "X", "Y")
    assert found.method == method
    for seed in range(3):
        assert_true_in_value(found, dag, dag.hidden, seed)


@pytest.mark.parametrize(
    ("text", "variables", "hidden"),
    [
        ("X -> Y  X <-> Y", "XY", "U[X,Y]"),
        ("Z -> X -> Y  X <-> Y", "XY", "U[X,Y]"),
        ("X -> M -> Y  X <-> M", "XM", "U[M,X]"),
    ],
    ids=["bow", "instrument", "confounded mediator"],
)
def test_refusals_name_the_variables_at_fault(text, variables, hidden):
    with pytest.raises(ss.NotIdentifiable, match=" and ".join(variables)) as caught:
        ss.identify(ss.from_dagitty(text), "X", "Y")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.variables, error.hidden) == (tuple(variables), (hidden,))


def test_formulas_are_simplified():
    def right_side(text, x="X"):
        return str(ss.identify(ss.from_dagitty(text), x, "Y")).split(" = ")[1]

    assert right_side("W -> X -> A -> B -> Y  A -> Y") == "P(Y | X)"
    assert right_side("X -> A -> B -> C -> Y  X <-> Y  W -> {X A Y}").count("P(") == 4
    assert right_side(NAPKIN).count("P(") == 6


def test_latex_keeps_names_as_text():
    found = ss.identify(ss.DAG([("cost_$", "50% {off}")]), "cost_$", "50% {off}")
    assert found.latex.endswith(r"P(\mathit{50\%\ \{off\}} \mid \mathit{cost\_\$})")
    assert r"\frac{" in ss.identify(ss.from_dagitty(NAPKIN), "X", "Y")._repr_latex_()


def test_the_formula_does_not_depend_on_hashes(monkeypatch):
    code = (
        "import sepset as ss; print(ss.identify(ss.from_dagitty("
        "'A -> B -> X -> M -> N -> Y  A <-> X  A <-> M  B <-> Y  C -> {M Y}'), 'X', 'Y'))"
    )
    printed = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        printed.add(run_python(code))
    assert len(printed) == 1
    assert "Σ" in printed.pop()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("Flu", "Flu"), "both the treatment and the outcome"),
        (("Flu", "Nose", "Nose"), "both the outcome and hidden"),
        (("Flu", "Nose", (), "Flu"), "both the treatment and given"),
        (("Flu",), "Name the outcome"),
        (("Flue", "Nose"), "Did you mean 'Flu'"),
    ],
)
def test_wrong_questions(arguments, complaint):
    with pytest.raises(ss.SepsetError, match=complaint):
        ss.identify(ss.example("flu"), *arguments)
