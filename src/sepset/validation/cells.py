"""A table file's cells as a network's questions see them, for looking at single rows."""

import polars as pl

from sepset.model.network import Network
from sepset.tables.coding import CellRules, Missing
from sepset.tables.matching import MatchedTable, purpose_of, schema_of
from sepset.tables.schema import variables_of
from sepset.tables.sources.table_file import TableFile

_ROWS_AT_ONCE = 2**16


def cells_for(net: Network, table: TableFile, missing: Missing) -> pl.DataFrame:
    """Like `to_frame`, but the variables settle the header, decimal commas, and codes or labels."""
    rules = CellRules("error", missing)
    source = table._open(purpose_of(net, variables_of(net), rules)._replace(row_by_row=True))
    verbatim = MatchedTable(source, schema_of(net), rules, quietly=True).verbatim
    first, *rest = (rows.frame for rows in source.slices(_ROWS_AT_ONCE, verbatim))
    return first.above(rest).for_writing()
