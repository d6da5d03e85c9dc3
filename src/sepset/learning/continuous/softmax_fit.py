"""Multinomial logistic regression, for a discrete node with continuous parents."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Floats
from sepset.errors import DataError, counted, warn
from sepset.model.continuous.softmax import Softmax, cross_entropy, minimised
from sepset.model.continuous.terms import design_of, terms_of
from sepset.model.local import Family
from sepset.model.node import Node
from sepset.model.support import softmax_information, whitening_of
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset


class SoftmaxFit(NamedTuple):
    """A node, with the log-likelihood and the states' counts of the rows that show it all.

    `whitening` is as in a `Support`, and None if the node is fixed.
    """

    node: Node
    log_likelihood: float
    counts: Floats
    whitening: Floats | None


class Use(NamedTuple):
    """The `variable` that a node stands for, and the `weight` of the rows to which it applies."""

    variable: str
    weight: float


def fitted_softmax(
    node: Node, data: Dataset, has_prior: bool, is_fixed: bool, use: Use | None = None
) -> SoftmaxFit:
    """Fit a softmax node to the rows that show its whole family.

    `data` is straightened. The optimiser works on standardised parents.
    """
    family, local = node._family, node._local
    assert isinstance(local, Softmax)
    columns = [data.schema.numbers[parent] for parent in family.continuous]
    to_raw = np.eye(1 + len(terms_of(family)))
    for place, column in enumerate(columns, 1):
        to_raw[[0, place], place] = np.array([-column.mean, 1]) / column.unit
    rows = data.kept(partial(_design, family))
    counts = rows.total(_state_counts)
    name, weight = use or Use(node.name, data.weight_for(node.name))
    if not (counts.any() or is_fixed):
        raise DataError(f"No row shows both {name!r} and all its parents, as a Softmax needs.")
    if (lacking := weight - counts.sum()) > 1e-9 * weight:
        warn(
            f"{counted(round(lacking), 'row')} lack {name!r} or one of its parents. Its "
            "Softmax goes by the other rows, and does not help to fill the gaps."
        )

    def loss(matrix: Floats) -> tuple[float, Floats]:
        found = rows.total(partial(_loss_and_slopes, to_raw @ matrix))
        pull = matrix / Softmax._PRIOR_SD**2 * has_prior
        slopes = to_raw.T @ found[1:].reshape(matrix.shape) + pull
        return (found[0] + np.sum(pull * matrix) / 2) / counts.sum(), slopes / counts.sum()

    matrix, whitening = local._matrix(family), None
    if not is_fixed:
        matrix = to_raw @ minimised(loss, np.zeros_like(matrix))
        node = node.replace(table=local._with_grid(family, matrix))
        information = rows.total(partial(_information, matrix, to_raw))
        standard = whitening_of(information + np.eye(matrix.size) / Softmax._PRIOR_SD**2)
        whitening = (standard @ np.kron(to_raw.T, np.eye(len(family.states))))[None]
    log_likelihood = -float(rows.total(partial(_loss_and_slopes, matrix))[0])
    return SoftmaxFit(node, log_likelihood, counts, whitening)


def _information(matrix: Floats, to_raw: Floats, rows: tuple[Floats, Floats]) -> Floats:
    from scipy.special import softmax

    design, counts = rows
    return softmax_information(
        to_raw.T @ design, softmax(matrix.T @ design, axis=0), counts.sum(axis=0)
    )


def _design(family: Family, chunk: Chunk) -> tuple[Floats, Floats]:
    assert chunk.numbers is not None
    codes = chunk.codes[[chunk.names.index(name) for name in (*family.discrete, family.name)]]
    numbers = chunk.numbers[[chunk.schema.continuous.index(name) for name in family.continuous]]
    is_whole = (codes != NONE).all(axis=0) & ~np.isnan(numbers).any(axis=0)
    counts = np.equal.outer(range(len(family.states)), codes[-1]) * chunk.weights_for(family.name)
    return design_of(family, numbers[:, is_whole], codes[:-1, is_whole]), counts[:, is_whole]


def _state_counts(rows: tuple[Floats, Floats]) -> Floats:
    return np.asarray(rows[1].sum(axis=1))


def _loss_and_slopes(matrix: Floats, rows: tuple[Floats, Floats]) -> Floats:
    return np.append(*cross_entropy(matrix, *rows))
