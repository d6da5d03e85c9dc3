"""The derivative of the probability of the evidence by every entry of some tables."""

from collections.abc import Sequence

import numpy as np

from sepset.compiling import Floats
from sepset.engine.arrays import Semiring, without_underflow
from sepset.engine.relevance import index_under
from sepset.engine.single import Question, lay_out
from sepset.resources import Resources


def log_derivatives(
    question: Question, by: Sequence[int], resources: Resources
) -> tuple[float, list[Floats]]:
    """ln of the total, and of its derivatives by the factors `by`. Zeros are no obstacle."""
    factors = question.factors
    laid = lay_out(question, factors.tables, resources, narrow=False)
    assert laid  # only narrowing can find the evidence impossible
    leaf_of = {factor: leaf for leaf, factor in enumerate(laid.leaves)}
    leaves = [leaf_of[factor] for factor in by]

    def work(ring: Semiring) -> tuple[float, list[Floats]]:
        values = laid.plan.forward(ring, [*map(ring.enter, laid.tables)])
        found = laid.plan.backward(ring, values, ring.one, leaves)
        return float(ring.log(values[-1])), [ring.log(found[leaf]) for leaf in leaves]

    log_total, tensors = without_underflow(work)
    tables = [np.full(factors.tables[factor].shape, -np.inf) for factor in by]
    for table, factor, leaf, tensor in zip(tables, by, leaves, tensors, strict=True):
        index = index_under(factors.scopes[factor], question.observed)
        table[index] = laid.plan.as_table(leaf, tensor, laid.tables[leaf].shape)
    return log_total, tables
