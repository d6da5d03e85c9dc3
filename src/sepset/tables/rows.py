"""The codes of a few rows, which come as mappings or as a table."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sepset.compiling import NONE, Codes
from sepset.model.evidence import by_node, state_kind
from sepset.model.network import Network
from sepset.tables.cells import NO_STATE, CellReader, bad_cell
from sepset.tables.coding import CodedTable
from sepset.tables.pieces import Origin
from sepset.tables.source import open_table


def coded_rows(net: Network, rows: Any, reader: CellReader) -> Codes:
    """Variables, sorted by name, × rows."""
    names = sorted(net)
    is_one = isinstance(rows, Mapping) or (hasattr(rows, "items") and not hasattr(rows, "columns"))
    if not (is_one or isinstance(rows, list | tuple | Iterator)):
        table = CodedTable(open_table(rows, net.dag._labels), net, reader)
        parts = np.hstack([chunk.codes for chunk in table.chunks(table.chunk_rows(2**28), 1)])
        codes = np.full((len(names), parts.shape[1]), NONE, np.int32)
        codes[[names.index(name) for name in table.variables]] = parts
        return codes
    listed = [rows] if is_one else list(rows)
    codes = np.full((len(names), len(listed)), NONE, np.int32)
    for place, row in enumerate(listed):
        for node, value in by_node(net, row, "A row"):
            [code] = reader.codes(node._labels, node.bins, [value])
            if code == NO_STATE:
                complaint = node._labels.complaint(value, state_kind(node.name, node.bins))
                raise bad_cell(Origin("the rows given"), place, node.name, complaint)
            codes[bisect_left(names, node.name), place] = code
    return codes
