"""A mixed table without gaps: each incomplete row as several draws from its posterior."""

from dataclasses import replace
from functools import partial

import numpy as np

from sepset.compiling import Codes, Floats, Ints
from sepset.context import Context
from sepset.inference.continuous.model import mixed_model
from sepset.inference.continuous.solver import Solver, completed
from sepset.inference.random_cells import drawn_in_turn, normals, uniforms
from sepset.learning.parameters.regimes import completed_by_regime
from sepset.model.network import Network
from sepset.tables.chunks import Chunk, concatenated
from sepset.tables.dataset import Dataset


def with_drawn_fillings(net: Network, data: Dataset, draws: int, key: int) -> Dataset:
    """Return the table with each incomplete row as `draws` complete ones, sharing its weight.

    A row's draws follow from the key and its place among such rows, whatever chunk it is in.
    """
    return completed_by_regime(
        lambda own: partial(_drawn, own, data.context, draws, key), net, data
    )


def _drawn(
    net: Network, context: Context, draws: int, key: int, chunk: Chunk, rows_before: int
) -> Chunk:
    model, incomplete = mixed_model(net), np.flatnonzero(chunk.is_incomplete)
    copies = chunk.take(incomplete.repeat(draws))
    solver = Solver.for_learning(model, context)
    assert copies.numbers is not None
    rows = model.rows(copies.names, copies.codes, copies.numbers)
    places = draws * rows_before + np.arange(copies.n_rows)

    def marginals(codes: Codes, own: Ints) -> Floats:
        found = np.empty((copies.sizes.sum(), len(own)))
        for batch in solver.conditioned(replace(rows.take(own), codes=codes)):
            found[:, batch.places] = batch.weighed(rows.variables, with_cases=False).values
        return found

    n_discrete, n_numbers = len(copies.codes), len(model.names)
    chances = uniforms(key, range(n_discrete), places)
    codes = drawn_in_turn(copies.codes, copies.sizes.tolist(), marginals, chances)
    noise = normals(key, range(n_discrete, n_discrete + n_numbers), places)
    drawn = completed(model, replace(rows, codes=codes), context.n_threads, noise)
    numbers = np.array([node._restored(own) for node, own in zip(model.nodes, drawn, strict=True)])
    filled = replace(copies, codes=codes, numbers=numbers, weights=copies.row_weights / draws)
    return concatenated([chunk.complete_rows(), filled])
