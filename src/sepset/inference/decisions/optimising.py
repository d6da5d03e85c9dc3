"""The best policies of a problem, by whichever method can prove them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.errors import warn
from sepset.inference.decisions.branching import best_by_branching, value_of
from sepset.inference.decisions.induction import induced, worth
from sepset.inference.decisions.joints import Joints
from sepset.inference.decisions.problem import Policies, Problem
from sepset.inference.decisions.undominated import best_by_dominance


class Solution(NamedTuple):
    """Policies for the open decisions, their value, and whether they are proven the best."""

    value: float
    policies: Policies
    is_optimal: bool


def optimised(problem: Problem) -> Solution:
    policies, rest = induced(problem, problem.joints)
    if not rest.knowledge:
        return Solution(float(worth(rest, problem.joints).values[0]), policies, True)
    others, is_optimal = best_by_dominance(rest, problem.joints), True
    if others is None:
        others, is_optimal = best_by_branching(rest)
    if not is_optimal:
        warn(
            "There are too many strategies under limited recall to prove which is best. The answer "
            "is the best that was found, and no change of one policy improves it."
        )
    return Solution(value_of(rest, others), policies | others, is_optimal)


def committed(problem: Problem, decision: str) -> Problem:
    """Return the problem with a decision no longer open, whose option every other one knows."""
    rest = {
        name: known | {decision} for name, known in problem.knowledge.items() if name != decision
    }
    return replace(problem, knowledge=rest)


def by_induction(problem: Problem, decision: str, joints: Joints) -> Floats | None:
    """Return options × cases of expected utility, or None if limited recall calls for a search."""
    rest = induced(committed(problem, decision), joints).rest
    return None if rest.knowledge else worth(rest, joints, (problem.axes[decision],)).values


def option_utilities(problem: Problem, decision: str) -> Floats:
    """Return each option's expected utility, when all other decisions are at their best."""
    if (found := by_induction(problem, decision, problem.joints)) is not None:
        return found[:, 0]
    options = range(problem.axes[decision].size)
    return np.array([optimised(problem.observing({decision: option})).value for option in options])
