"""`sepset query` and `sepset intervene`: posteriors, under evidence and under do()."""

import dataclasses
import warnings
from collections.abc import Callable, Sequence
from itertools import product
from math import log10
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer

import sepset as ss
from sepset.cli import options
from sepset.cli.display import bar, json_number, print_json, print_table, printable, probability
from sepset.cli.mixtures import mixture_fields, mixture_rows, print_mixture

Answer = ss.Distribution | ss.Mixture
Plot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save a continuous target's density: .png, .svg or .pdf."),
]
Interval = Annotated[
    float | None,
    typer.Option(metavar="LEVEL", help="Add a credible interval, such as 0.95, from the counts."),
]


def query(
    net: options.Net,
    targets: Annotated[list[str] | None, typer.Argument(metavar="[TARGET]...")] = None,
    given: options.Given = None,
    likelihood: options.Likelihood = None,
    interval: Interval = None,
    method: Annotated[
        Literal["exact", "importance-sampling", "likelihood-weighting", "loopy"],
        typer.Option(help="All but the first are approximate."),
    ] = "exact",
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="For a sampler.")] = 100_000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For a sampler.")] = 0,
    explain: Annotated[bool, typer.Option("--explain", help="Show the work too.")] = False,
    plot: Plot = None,
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """The joint posterior of the targets, or with none, each variable's own."""
    network = options.load(net)
    question = options.question(network, given, likelihood, max_memory, max_work)
    _check_plot(network, targets, plot)
    if not explain:
        question |= {"method": method, "samples": samples, "seed": seed, "threads": threads}
        _print_answer(network, targets, question | {"interval": interval}, plot, as_json)
    elif interval is not None:
        raise ss.InvalidArgument("--explain shows the work of the answer alone. Drop --interval.")
    elif method == "exact":
        _print_worked_query(ss.explain_query(network, targets or (), **question), as_json)
    else:
        raise ss.InvalidArgument("--explain shows the work of the exact method. Drop --method.")


def intervene(
    net: options.Net,
    settings: Annotated[list[str], typer.Argument(metavar="NAME=STATE...")],
    targets: options.Targets = None,
    given: options.Given = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Save the network instead."),
    ] = None,
    plot: Plot = None,
    likelihood: options.Likelihood = None,
    interval: Interval = None,
    max_memory: options.MaxMemory = None,
    max_work: options.MaxWork = None,
    as_json: options.Json = False,
) -> None:
    """What if these variables were set from outside? Answers as query does, under do().

    A setting may be a distribution: NAME=yes:0.3,no:0.7, or for a number NAME=mean:5,sd:2.
    """
    network = options.load_any(net) if output else options.load(net)
    _check_plot(network, targets, plot)
    changed = ss.intervene(network, options.settings(network, settings))
    if output is None:
        _print_answer(
            changed,
            targets,
            options.question(network, given, likelihood, max_memory, max_work)
            | {"interval": interval},
            plot,
            as_json,
        )
    elif targets or given or likelihood or interval:
        raise ss.InvalidArgument("--output saves the network, which has no targets or evidence.")
    else:
        ss.write(changed, output)


def _check_plot(net: ss.Network, targets: list[str] | None, plot: Path | None) -> None:
    if plot and not (targets and len(targets) == 1 and net[targets[0]].name in net.continuous):
        raise ss.InvalidArgument(
            "--plot needs one target, which is continuous. `sepset draw` shows every variable."
        )


def _print_answer(
    net: ss.Network,
    targets: list[str] | None,
    question: dict[str, Any],
    plot: Path | None,
    as_json: bool,
) -> None:
    names = [net[name].name for name in targets or options.chance_part(net)]
    is_joint = bool(targets) and (len(names) == 1 or {*names}.isdisjoint(net.continuous))
    if is_joint:
        answers = [ss.query(net, names, **question, progress=True)]
    elif targets:
        message = "A continuous target has no joint table, so each target's own answer is given."
        warnings.warn(message, ss.SepsetWarning, stacklevel=2)
        answers = [ss.query(net, name, **question, progress=True) for name in names]
    else:
        answers = [*ss.marginals(net, **question, progress=True).values()]
    if plot:
        answers[0].plot(plot)
    if as_json:
        print_json(_for_json(answers, is_joint))
        return
    if not is_joint:
        labels = [f"{name} (given)" if name in question["given"] else name for name in names]
        rows = [
            ("" if place else label, *row)
            for label, answer in zip(labels, answers, strict=True)
            for place, row in enumerate(_rows(answer))
        ]
        print_table(rows, right={2})
    elif isinstance(answers[0], ss.Mixture):
        print_mixture(answers[0])
    else:
        print_distribution(answers[0])
    if caveat := next((answer.caveat for answer in answers if answer.approximate), None):
        print(f"\n{caveat}")
    if (level := question["interval"]) is not None:
        notes = (
            f"{', '.join(_variables(answer))}: " * (not is_joint) + note
            for answer in answers
            for note in answer._interval_notes()
        )
        print(
            printable(
                "\n".join([f"\nIn brackets: the {100 * level:g}% credible interval.", *notes])
            )
        )


def _variables(answer: Answer) -> tuple[str, ...]:
    return (answer.variable,) if isinstance(answer, ss.Mixture) else answer.variables


def _print_worked_query(working: "ss.WorkedQuery", as_json: bool) -> None:
    if as_json:
        print_json(
            {
                "probabilities": _for_json([working.answer], joint=True),
                "factorisation": working.factorisation,
                "dropped": working.dropped,
                "steps": [*map(dataclasses.asdict, working.steps)],
                "terms": working.terms,
                "log10_joint_terms": log10(working.joint_terms),
            }
        )
    else:
        print(printable(f"{working}\n"))
        print_distribution(working.answer)


def print_distribution(answer: "ss.Distribution") -> None:
    print_table([(*answer.variables, "probability", ""), *_rows(answer)], {len(answer.variables)})


def _rows(answer: Answer) -> list[tuple[str, ...]]:
    if isinstance(answer, ss.Mixture):
        return [(*row, "") for row in mixture_rows(answer)]
    values, errors = answer.probabilities.ravel().tolist(), answer.standard_errors
    shown = [
        probability(p) + ("" if errors is None else f" ± {errors.flat[i]:.4f}")
        for i, p in enumerate(values)
    ]
    if answer.lower is not None:
        ends = zip(shown, answer.lower.flat, answer.upper.flat, strict=True)
        shown = [f"{p} ({probability(low)} to {probability(high)})" for p, low, high in ends]
    cells = zip(product(*answer._shown_states), shown, values, strict=True)
    return [(*states, text, bar(p)) for states, text, p in cells]


def _for_json(answers: Sequence[Answer], joint: bool) -> object:
    def by_target(part: Callable[[Answer], object]) -> object:
        if joint:
            return part(answers[0])
        return {_variables(answer)[0]: part(answer) for answer in answers}

    if answers and answers[0].lower is not None:
        return {
            "probabilities": by_target(answer_fields),
            "lower": by_target(lambda answer: _bounds(answer, answer.lower)),
            "upper": by_target(lambda answer: _bounds(answer, answer.upper)),
            "rests_on": by_target(lambda answer: [*map(dataclasses.asdict, answer.rests_on or ())]),
        }
    first = next((answer for answer in answers if answer.approximate), None)
    if first is None:
        return by_target(answer_fields)
    return {
        "approximate": True,
        "method": first.method,
        "effective_sample_size": first.effective_sample_size,
        "converged": first.converged if isinstance(first, ss.Distribution) else None,
        "probabilities": by_target(answer_fields),
        "standard_errors": None if first.method == "loopy" else by_target(_standard_errors),
    }


def answer_fields(answer: Answer) -> object:
    if isinstance(answer, ss.Mixture):
        return mixture_fields(answer)
    return _nested(answer.states, answer.probabilities)


def _bounds(answer: Answer, ends: Any) -> object:
    if isinstance(answer, ss.Mixture):
        return {"mean": json_number(ends)}
    return _nested(answer.states, ends)


def _standard_errors(answer: Answer) -> object:
    if isinstance(answer, ss.Mixture):
        return {"mean": json_number(answer.standard_error or 0.0)}
    errors = answer.standard_errors
    return None if errors is None else _nested(answer.states, errors)


def _nested(states: tuple[tuple[str, ...], ...], numbers: np.ndarray[Any, Any]) -> object:
    """Turn an array into nested dictionaries, with one level of states for each variable."""
    if not states:
        return float(numbers)
    return {
        state: _nested(states[1:], part) for state, part in zip(states[0], numbers, strict=True)
    }
