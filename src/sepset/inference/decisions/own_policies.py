"""A user's own rules for some decisions, and the problem that is left under them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sepset.errors import InvalidArgument, listing, warn
from sepset.inference.decisions.policy import Policy
from sepset.inference.decisions.potentials import Potential
from sepset.inference.decisions.problem import Policies, Problem
from sepset.inference.decisions.recall import Orders
from sepset.model.decisions.decision import Decision
from sepset.model.decisions.utility import FORBIDDEN
from sepset.model.evidence import by_node
from sepset.tables.sources import in_memory


def own_policies(problem: Problem, rules: Mapping[str, Any] | None) -> Policies:
    found = {}
    for node, rule in by_node(problem.diagram, rules, "policies"):
        if (name := problem.diagram._decision(node.name).name) not in problem.knowledge:
            raise InvalidArgument(f"{name!r} is under both `given` and `policies`. Choose one.")
        found[name] = _policy_from(problem, name, rule)
    return found


def allowing(orders: Orders, policies: Policies) -> Orders:
    """Return the orders in which each decision knows what its policy goes by."""

    def unknown(problem: Problem) -> list[tuple[str, str]]:
        return [
            (name, parent)
            for name, policy in policies.items()
            for parent in policy.names
            if parent not in problem.knowledge[name]
        ]

    if not (problems := [problem for problem in orders.problems if not unknown(problem)]):
        name, parent = unknown(orders.first)[0]
        raise InvalidArgument(
            f"The policy for {name!r} goes by {parent!r}, which is not known then. Leave it out, "
            f"add an arc from it to {name!r}, or give an `order` in which it comes earlier."
        )
    return replace(orders, problems=problems)


def held_to(problem: Problem, policies: Policies) -> Problem:
    """Return the problem with these decisions held to their policies.

    Under perfect recall their other options are forbidden instead of being made impossible, so that
    later decisions are solved also for what would have followed those.
    """
    if problem.diagram.recall == "limited":
        return problem.following(policies)
    bans = []
    for name, policy in policies.items():
        own = problem.axes[name]
        is_taken = policy.combined(np.equal, Potential.of([own], np.arange(own.size)))
        bans.append(is_taken.mapped(np.where(is_taken.values, 0, FORBIDDEN)))
    return replace(problem, utilities=[*problem.utilities, *bans])


def _policy_from(problem: Problem, name: str, rule: Any) -> Potential:
    """The rule is an option, a mapping, a function, a table, a Series or a `Policy`."""
    decision, net = problem.diagram._decision(name), problem.net
    if isinstance(rule, Policy):
        parents, rule = _by_situation(
            problem, name, rule.to_frame()[[*rule.parents, rule.decision]]
        )
    elif _is_table(decision, rule):
        parents, rule = _by_situation(problem, name, rule)
    elif callable(rule) or isinstance(rule, Mapping):
        parents = list(decision.parents)
    else:
        parents, rule = [], {(): rule}
    if numbers := [parent for parent in parents if parent in net.continuous]:
        raise InvalidArgument(
            f"The policy for {name!r} cannot go by the number {numbers[0]!r}. Give one option, or "
            "a frame of discrete variables, or give that variable bins."
        )
    if isinstance(rule, Mapping):  # as rows of probabilities, so that no option is taken for one
        sure = np.eye(len(decision.options))
        role = f"option of {name!r}"
        rule = {key: sure[decision._labels.index(option, role)] for key, option in rule.items()}
    table = decision._as_chance(parents, rule)._bound([net[p].states for p in parents]).table
    if not (table.max(axis=-1) == 1).all():
        raise InvalidArgument(f"The policy for {name!r} must name one option for each situation.")
    policy = Potential.of([problem.axes[p] for p in parents], table.argmax(axis=-1))
    return policy.at(problem.evidence.hard)


def _is_table(decision: Decision, rule: Any) -> bool:
    """Text is a path only if it is no option, and has an extension."""
    if isinstance(rule, str):
        return not decision._labels.candidates(rule) and Path(rule).suffix[1:2].isalpha()
    if isinstance(rule, Mapping):  # of columns, and not from situations to options
        return bool(rule) and all(np.ndim(cells) for cells in rule.values())
    is_frame = hasattr(type(rule), "columns") or hasattr(type(rule), "to_frame")
    return is_frame or isinstance(rule, os.PathLike | list | Iterator)


def _by_situation(problem: Problem, name: str, frame: Any) -> tuple[list[str], dict[Any, object]]:
    """Return the variables that a frame goes by, and the option for each of its rows."""
    net, columns = problem.net, _columns_of(frame, name)
    variables = {net[heading].name: cells for heading, cells in columns.items() if heading in net}
    if (options := variables.pop(name, None)) is None:
        raise InvalidArgument(
            f"The policy for {name!r} needs a column of that name, for the options."
        )
    figures = ("tied", "probability", f"{name}=")  # which a policy's own frame has
    if strays := [h for h in columns if h not in net and not h.startswith(figures)]:
        warn(f"In the policy for {name!r}, passed over what is no variable: {listing(strays)}.")
    rows = {row[:-1]: row[-1] for row in zip(*variables.values(), options, strict=True)}
    if len(rows) < len(options):
        raise InvalidArgument(
            f"The policy for {name!r} gives a situation twice. It needs one row for each "
            "combination of the variables in its columns, which are "
            f"{listing(variables) or 'none'}."
        )
    return list(variables), rows


def _columns_of(frame: Any, name: str) -> dict[str, list[object]]:
    """A Series holds the options, and the labels of pandas' rows count as columns."""
    import polars as pl

    frame = in_memory(frame.to_frame(name) if getattr(frame, "ndim", 2) == 1 else frame)
    if not hasattr(frame, "reset_index"):
        return pl.DataFrame(frame).to_dict(as_series=False)
    if any(frame.index.names):
        frame = frame.reset_index(drop=not set(frame.index.names).isdisjoint(frame.columns))
    return {str(heading): column.to_list() for heading, column in frame.items()}
