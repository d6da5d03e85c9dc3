"""A table given as labelled rows, a default row, or a list with the child's index slowest."""

from dataclasses import dataclass, field
from math import prod

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, counted
from sepset.formats.assembly import Assembly
from sepset.labels import Labels


@dataclass
class Block:
    """One table as it was written, kept until every variable is declared."""

    position: int
    name: str
    parents: list[str]
    table: list[float] | None = None
    default: list[float] | None = None
    rows: list[tuple[int, list[str], list[float]]] = field(default_factory=list)


def define_all(blocks: list[Block], assembly: Assembly, by_index: bool = False) -> None:
    """With `by_index`, rows are labelled by the positions of their parents' states."""
    for block in blocks:
        with assembly.at(block.position):
            assembly.define(block.name, block.parents, _lay_out(block, assembly, by_index))


def _lay_out(block: Block, assembly: Assembly, by_index: bool) -> Floats:
    *parent_sizes, size = assembly.shape(block.name, block.parents)
    rows = np.full((prod(parent_sizes), size), np.nan)
    if block.default is not None:
        if len(block.default) != size:
            raise InvalidModel(f"the default row of {block.name!r} needs {size} numbers.")
        rows[:] = block.default
    if block.table is not None:
        if len(block.table) != rows.size:
            return np.array(block.table)  # the assembly words the complaint
        rows[:] = np.reshape(block.table, (size, -1)).T
    if block.rows:
        rows[_row_numbers(block, assembly, by_index)] = [numbers for _, _, numbers in block.rows]
    if (unset := np.isnan(rows[:, 0])).any():
        row = assembly.describe(block.parents, int(unset.argmax()))
        raise InvalidModel(f"the table of {block.name!r} lacks {row}.")
    return rows


def _row_numbers(block: Block, assembly: Assembly, by_index: bool) -> list[int]:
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
