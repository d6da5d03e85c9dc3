"""Table blocks of BIF, DSC and XMLBIF 0.2, and their conversion to dense tables.

A block gives labelled rows, a default row, or a list with the child's index slowest.
"""

from dataclasses import dataclass, field
from itertools import compress, cycle
from math import prod

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, counted
from sepset.formats.assembly import Assembly
from sepset.labels import Labels


@dataclass
class TableBlock:
    """One table as the file gives it, kept until every variable is declared."""

    position: int
    name: str
    parents: list[str]
    table: list[float] | None = None
    bulk_table: Floats | None = None
    default: list[float] | None = None
    rows: list[tuple[int, list[str], list[float]]] = field(default_factory=list)


def define_tables(blocks: list[TableBlock], assembly: Assembly, by_index: bool = False) -> None:
    """Add each block's table to the assembly.

    With `by_index`, rows are labelled by the positions of their parents' states.
    """
    for block in blocks:
        with assembly.at(block.position):
            assembly.define(block.name, block.parents, _dense_table(block, assembly, by_index))


def parse_rows_in_bulk(body: str, block: TableBlock, assembly: Assembly) -> Floats | None:
    """Parse a table quickly if its text is just `(labels) numbers;` once for every row.

    Nearly all the bytes of a large file have that form. For anything else, return None.
    """
    if not all(name in assembly.states for name in (block.name, *block.parents)):
        return None
    n_parents, size = len(block.parents), len(assembly.states[block.name])
    n_rows = prod(len(assembly.states[name]) for name in block.parents)
    period = n_parents + size + 3
    words = (
        body.replace(",", " ").replace("(", " ( ").replace(")", " ) ").replace(";", " ; ").split()
    )
    marks = ((0, "("), (n_parents + 1, ")"), (period - 1, ";"))
    if len(words) != n_rows * period or any(
        words[at::period].count(mark) < n_rows for at, mark in marks
    ):
        return None
    rows = [0] * n_rows
    try:
        for at, states in enumerate((assembly.states[name] for name in block.parents), 1):
            index, width = {state: place for place, state in enumerate(states)}, len(states)
            rows = [
                row * width + index[state]
                for row, state in zip(rows, words[at::period], strict=True)
            ]
        is_number = [False] * (n_parents + 2) + [True] * size + [False]
        numbers = np.fromiter(
            map(float, compress(words, cycle(is_number))), np.float64, size * n_rows
        )
    except (KeyError, ValueError):
        return None
    return numbers.reshape(-1, size)[np.argsort(rows)] if len(set(rows)) == n_rows else None


def _dense_table(block: TableBlock, assembly: Assembly, by_index: bool) -> Floats:
    """Merge a block's default row, list and labelled rows. The later ones override."""
    if block.bulk_table is not None:
        return block.bulk_table
    *parent_sizes, size = assembly.shape(block.name, block.parents)
    rows = np.full((prod(parent_sizes), size), np.nan)
    if block.default is not None:
        if len(block.default) != size:
            raise InvalidModel(f"the default row of {block.name!r} needs {size} numbers.")
        rows[:] = block.default
    if block.table is not None:
        if len(block.table) != rows.size:
            return np.array(block.table)  # `Assembly.define` reports the wrong size
        rows[:] = np.reshape(block.table, (size, -1)).T
    if block.rows:
        rows[_row_numbers(block, assembly, by_index)] = [numbers for _, _, numbers in block.rows]
    if (unset := np.isnan(rows[:, 0])).any():
        row = assembly.describe(block.parents, int(unset.argmax()))
        raise InvalidModel(f"the table of {block.name!r} lacks {row}.")
    return rows


def _row_numbers(block: TableBlock, assembly: Assembly, by_index: bool) -> list[int]:
    """Return each labelled row's index in the table, checking its labels and length."""
    size = len(assembly.states[block.name])
    parents = [
        (f"state of {name!r}", Labels(map(str, range(len(states))) if by_index else states))
        for name, states in ((name, assembly.states[name]) for name in block.parents)
    ]
    placed: dict[int, None] = {}
    for position, states, numbers in block.rows:
        try:
            if len(states) != len(parents) or len(numbers) != size:
                raise InvalidModel(
                    f"a row of {block.name!r} needs {counted(len(parents), 'parent state')} and "
                    f"{counted(size, 'number')}; this one has {len(states)} and {len(numbers)}."
                )
            row = 0
            for state, (kind, labels) in zip(states, parents, strict=True):
                index = labels.position.get(state)
                row *= len(labels.position)
                row += labels.index(state, kind) if index is None else index
            if row in placed:
                described = assembly.describe(block.parents, row)
                raise InvalidModel(f"the table of {block.name!r} gives {described} twice.")
            placed[row] = None
        except (InvalidModel, KeyError):
            with assembly.at(position):
                raise
    return list(placed)
