"""Cutting `TargetBins` anew in each fold, so that they never see its test rows' classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sepset.classify import inputs
from sepset.compiling import NONE, Floats, Ints
from sepset.errors import collecting_warnings
from sepset.tables.binning import TargetBins
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules
from sepset.tables.columns import EncodedColumn
from sepset.tables.options import binnings_by_name, default_bins
from sepset.tables.reading import TableReader
from sepset.tables.schema import Schema


@dataclass(frozen=True)
class FoldBinning:
    """The `bins` that were cut for a target, and the raw `columns` of a chunk's rows.

    `rules` are matched to the columns' names.
    """

    bins: Mapping[str, TargetBins]
    columns: Mapping[str, EncodedColumn]
    rules: CellRules

    @classmethod
    def of(
        cls, reader: TableReader, columns: Mapping[str, EncodedColumn], schema: Schema
    ) -> "FoldBinning":
        named, usual = binnings_by_name(reader.bins, list(columns)), default_bins(reader.bins)
        every = {v.name: named.get(v.name, usual) for v in schema.variables if v.bins}
        bins = {
            name: replace(rule, target=schema.nodes[schema.labels.index(rule.target, "variable")])
            for name, rule in every.items()
            if isinstance(rule, TargetBins)
        }
        targets = {rule.target for rule in bins.values()}  # their own bins are of equal weight
        return cls({n: rule for n, rule in bins.items() if n not in targets}, columns, reader.rules)

    def numbers(self) -> list[Floats]:
        """Return the columns as they were before they were binned."""
        own = ((self.rules.of(name), self.columns[name]) for name in self.bins)
        return [column.by_row(rules.numbers(column.values), np.nan) for rules, column in own]

    def recoded(self, data: Chunk, rows: Ints, weights: Floats | None) -> Chunk:
        """Return all of `data`, in the bins that only some of its rows call for."""
        place = data.schema.labels.position
        bins = {
            name: rule
            for name, rule in self.bins.items()
            if name in data.names
            and (data.codes[[place[name], place[rule.target]]][:, rows].min(axis=0) != NONE).any()
        }
        if not bins:
            return data
        known = {rule.target: data.variables[place[rule.target]] for rule in bins.values()}
        columns = {name: self.columns[name].only(rows) for name in (*known, *bins)}
        with collecting_warnings():  # the whole table has given them already
            reader = TableReader(self.rules, bins=bins)
            schema = reader.whole(inputs.LABEL, columns, weights, [*columns], known, False).schema
            recut = inputs.coded(schema, self.columns, data.n_rows, self.rules)
        return with_recoded(data, recut)


def with_recoded(data: Chunk, some: Chunk) -> Chunk:
    """Return the rows with some of their variables coded anew."""
    variables, codes, place = list(data.variables), data.codes.copy(), data.schema.labels.position
    for variable, own in zip(some.variables, some.codes, strict=True):
        variables[place[variable.name]], codes[place[variable.name]] = variable, own
    return replace(data, schema=replace(data.schema, variables=variables), codes=codes)
