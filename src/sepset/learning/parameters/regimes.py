"""A table's rows by regime, and the network that holds under each."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sepset.compiling import Ints
from sepset.model.continuous.normal import Normal
from sepset.model.network import Network
from sepset.model.node_base import NodeBase
from sepset.tables.chunks import Chunk, concatenated
from sepset.tables.dataset import Dataset
from sepset.tables.schema import Schema

Filler = Callable[[Chunk, int], Chunk]  # it also takes the number of incomplete rows before these


def under_regimes(data: Dataset, places: Collection[int]) -> Dataset:
    """Return the rows of some regimes, as a table that knows of no experiment."""
    schema = replace(data.schema, regimes=())
    return replace(data.map(partial(_under, schema, list(places))), schema=schema)


def _under(schema: Schema, places: Sequence[int], chunk: Chunk) -> Chunk:
    assert chunk.regime is not None
    return replace(chunk.only(np.isin(chunk.regime, places)), schema=schema, regime=None)


def cut(net: Network, names: Collection[str], schema: Schema) -> Network:
    """Return the mutilated network, in which these variables are roots.

    They are observed, so any distribution will do.
    """

    def root(node: NodeBase) -> NodeBase:
        if size := len(node._states):
            return node.replace(parents=(), table=np.full(size, 1 / size))
        column = schema.numbers[node.name]
        return node.replace(parents=(), table=Normal(column.mean, column.unit))

    return net.with_nodes(*(root(net[name]) for name in sorted(names))) if names else net


def completed_by_regime(
    filler_for: Callable[[Network], Filler], net: Network, data: Dataset
) -> Dataset:
    """Return the table with each row's gaps filled in from the network of its own regime."""
    if not (regimes := data.schema.regimes):
        return data.map(filler_for(net), data.before_each(lambda own: own.n_incomplete))
    counts = np.array(list(data.each(_incomplete_by_regime)))  # chunks × regimes
    # Rows are numbered regime by regime, so that how the table is split changes no draw.
    before = (counts.T.cumsum() - counts.T.ravel()).reshape(counts.T.shape).T
    used = np.flatnonzero(counts.sum(axis=0)).tolist()
    fillers = {place: filler_for(cut(net, regimes[place], data.schema)) for place in used}
    return data.map(partial(_completed, fillers), list(before))


def _incomplete_by_regime(chunk: Chunk) -> Ints:
    assert chunk.regime is not None
    return np.bincount(chunk.regime[chunk.is_incomplete], minlength=len(chunk.schema.regimes))


def _completed(fillers: Mapping[int, Filler], chunk: Chunk, before: Ints) -> Chunk:
    is_incomplete = chunk.is_incomplete
    parts = [chunk.only(~is_incomplete)]
    for place, filler in fillers.items():
        if (rows := chunk.only(is_incomplete & (chunk.regime == place))).n_rows:
            parts.append(filler(rows, int(before[place])))
    return concatenated(parts)
