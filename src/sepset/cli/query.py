"""`sepset query`."""

from itertools import product
from typing import Annotated

import typer

import sepset as ss
from sepset.cli import options
from sepset.cli.display import bar, print_json, print_table, probability


def query(
    net: options.Net,
    targets: Annotated[list[str] | None, typer.Argument(metavar="[TARGET]...")] = None,
    given: options.Given = None,
    likelihood: options.Likelihood = None,
    max_memory: options.MaxMemory = None,
    as_json: options.Json = False,
) -> None:
    """The joint posterior of the targets, or with none, each variable's own."""
    network = options.load(net)
    hard, soft = options.pairs(network, given), options.weights(network, likelihood)
    if targets:
        answers = [ss.query(network, targets, hard, likelihood=soft, max_memory=max_memory)]
    else:
        answers = [*ss.marginals(network, hard, likelihood=soft, max_memory=max_memory).values()]
    if as_json:
        by_name = {answer.variables[0]: _nested(answer) for answer in answers}
        print_json(_nested(answers[0]) if targets else by_name)
    elif targets:
        print_table(
            [(*answers[0].variables, "probability", ""), *_rows(answers[0])], {len(targets)}
        )
    else:
        print_table(
            [
                ("" if place else _heading(answer.variables[0], hard), *row)
                for answer in answers
                for place, row in enumerate(_rows(answer))
            ],
            right={2},
        )


def _heading(name: str, observed: dict[str, str]) -> str:
    return f"{name} (given)" if name in observed else name


def _rows(answer: ss.Distribution) -> list[tuple[str, ...]]:
    pairs = zip(product(*answer.states), answer.probabilities.ravel().tolist(), strict=True)
    return [(*states, probability(p), bar(p)) for states, p in pairs]


def _nested(answer: ss.Distribution, chosen: tuple[str, ...] = ()) -> object:
    """One level of keys for each variable, as in `answer[a, b]`."""
    if len(chosen) == len(answer.variables):
        return answer[chosen]
    return {state: _nested(answer, (*chosen, state)) for state in answer.states[len(chosen)]}
