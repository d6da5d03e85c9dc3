"""The terms of a linear score: each continuous parent, and each state of a discrete one."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from sepset.checks import text
from sepset.compiling import Floats
from sepset.errors import InvalidModel, UnknownName
from sepset.labels import Labels
from sepset.model.local.interface import Family

Term = str | tuple[str, str]


def as_term(key: object) -> Term:
    if not isinstance(key, tuple):
        return text("A parent's name", key)
    if len(key) != 2:
        raise InvalidModel(f"A term is a parent, or a pair (parent, state), not {key!r}.")
    return str(key[0]), str(key[1])


def as_pair(term: Term) -> tuple[str, str]:
    """Return its parent and its state, which is empty for a continuous parent."""
    return (term, "") if isinstance(term, str) else term


def terms_of(family: Family) -> list[Term]:
    return [*family.continuous, *((p, s) for p, states in family.discrete.items() for s in states)]


def design_of(family: Family, numbers: Floats, states: Any) -> Floats:
    """Return a line of ones and then each term, × rows."""
    pairs = zip(family.discrete_shape, states, strict=True)
    flags = [np.equal.outer(range(n), own) for n, own in pairs]
    return np.vstack([np.ones(numbers.shape[1]), numbers, *flags])


def label_speller(labels: Sequence[str], kind: str) -> Callable[[str], str]:
    """Return a function that gives a label as `labels` spells it."""
    known = Labels(labels)
    return lambda label: labels[known.index(label, kind)]


def term_speller(family: Family) -> Callable[[object], Term]:
    """Return a function that gives a term as the family spells it. Labels are indexed once."""
    role, parents = f"In the table of {family.name!r}", family.parents
    parent_of = label_speller(list(parents), f"parent of {family.name!r}")
    state_of = cache(lambda parent: label_speller(parents[parent], f"state of {parent!r}"))

    def respelled(key: object) -> Term:
        name, state = as_pair(term := as_term(key))
        try:
            is_discrete = bool(parents[parent := parent_of(name)])
            if not is_discrete and not state:
                return parent
            if is_discrete and not isinstance(term, str):
                return parent, state_of(parent)(state)
        except UnknownName as error:
            raise InvalidModel(f"{role}: {error}") from None
        if not is_discrete:
            raise InvalidModel(
                f"{role}, {parent!r} is continuous, so its weight's key is its name."
            )
        raise InvalidModel(
            f"{role}, {parent!r} is discrete, so a weight's key is a pair such as "
            f"{(parent, parents[parent][0])!r}."
        )

    return respelled
