import re
from itertools import product

import numpy as np
import oracle
import pytest
from samples import chain, coin, copy_of, many_causes

import sepset as ss


def follow(net, working, likelihood):
    """Carry out the printed steps by hand."""
    tables = {}

    def value(factor, state):
        head, inside = re.fullmatch(r"(\w+)(?:\((.*)\))?", factor).groups()
        if head == "1":
            return 1
        named = [item.partition("=") for item in re.split(r", | \| ", inside) if item]
        at = [net[v].states.index(label) if label else state.get(v, 0) for v, _, label in named]
        if head == "P":
            return net[named[0][0]].table[(*at[1:], at[0])]
        return likelihood[named[0][0]][at[0]] if head == "likelihood" else tables[head][tuple(at)]

    for step in working.steps:
        head, inside = step.result[:-1].split("(")
        kept = [item.partition("=") for item in inside.split(", ") if item]
        free = [v for v, _, label in kept if not label] + list(step.summed)
        tables[head] = np.zeros([len(net[v].states) for v, _, _ in kept])
        combinations = list(product(*(range(len(net[v].states)) for v in free)))
        assert len(combinations) == step.terms
        for combination in combinations:
            state = dict(zip(free, combination, strict=True))
            at = tuple(net[v].states.index(label) if label else state[v] for v, _, label in kept)
            tables[head][at] += np.prod([value(factor, state) for factor in step.factors])
    return tables[head] / tables[head].sum()


@pytest.mark.parametrize("seed", range(80))
def test_the_steps_shown_give_the_answer(seed):
    net, given, soft, table = oracle.possible_question(seed)
    targets = list(net.names[: 1 + seed % 2])
    working = ss.explain_query(net, targets, given, likelihood=soft)
    expected = oracle.posterior(net, table, targets)
    np.testing.assert_allclose(working.answer.probabilities, expected, atol=1e-12)
    np.testing.assert_allclose(follow(net, working, soft), expected, atol=1e-12)
    used = re.findall(r"P\((\w+)", " ".join(f for step in working.steps for f in step.factors))
    assert sorted([*used, *working.dropped]) == sorted(net)
    assert working.joint_terms == table.size


def test_each_reason_for_dropping():
    dropped = ss.explain_query(chain(5), "x2", {"x1": "0"}).dropped
    starts = {name: reason.split()[0] for name, reason in dropped.items()}
    assert starts == {"x0": "cut", "x1": "observed:", "x3": "no", "x4": "no"}


def test_large_networks():
    working = ss.explain_query(chain(500), "x0", {"x499": "0"})
    assert working.terms < 4 * 500
    assert "against 3.27e+150" in str(working)
    assert ss.explain_query(many_causes(40), "effect").answer["0"] == pytest.approx(0.871487843)


def test_impossible_evidence_that_would_be_dropped():
    net = ss.Network([coin("A"), copy_of("B", "A", 1), copy_of("C", "B")])
    with pytest.raises(ss.ImpossibleEvidence, match="A=0 and B=1"):
        ss.explain_query(net, "C", {"A": "0", "B": "1"})
