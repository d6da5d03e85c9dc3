"""Writing states into a table's gaps, in each column's own type."""

from sepset.compiling import NONE, Codes
from sepset.errors import warn
from sepset.model.network import Network
from sepset.tables.coding import Chunk, CodedTable, for_each_column
from sepset.tables.frames import Frame


class Filler:
    def __init__(self, table: CodedTable, net: Network) -> None:
        self._table, self._net = table, net
        self._widened: set[tuple[str, str]] = set()

    def fill(self, chunk: Chunk, states: Codes, n_threads: int) -> Frame:
        """`states` is variables × rows: each cell's state, or NONE in a row that is to stay."""
        table, columns, widened = self._table, {}, set()
        fill = chunk.frame.filler()
        every_row = not states.size or states[0].min() != NONE

        def fill_column(index: int) -> None:
            name, gaps = table.variables[index], chunk.codes[index] == NONE
            if not every_row:
                gaps &= states[index] != NONE
            if gaps.any():
                # Where each cell is spelled as its state is, the column is just its states' labels.
                only = None if every_row and name not in chunk.respelled else gaps
                column = table.columns[name]
                labels = chunk.stand_ins.get(name, self._net[name].states)
                columns[column], change = fill(column, labels, states[index], only)
                if change and not gaps.all():
                    widened.add((name, change))

        for_each_column(fill_column, states.shape, n_threads)
        for name, change in sorted(widened - self._widened):
            warn(f"The column {name!r} {change}, to hold a state that it could not.")
        self._widened |= widened
        return chunk.frame.replacing(dict(sorted(columns.items())))
