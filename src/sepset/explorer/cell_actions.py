"""The page's undoable actions on a node's numbers.

Text goes into a row's draft. A finished draft that is valid goes into the network, and any other
stays a draft. Rows and columns are given by the ids that `questions.table` lists.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sepset.errors import InvalidArgument
from sepset.explorer import grids
from sepset.explorer.actions import action
from sepset.explorer.drafts import Draft, Rows
from sepset.explorer.models import nodes_of
from sepset.explorer.scene import Scene


@action
def set_rows(
    scene: Scene, name: str, rows: Sequence[tuple[int, Sequence[float]]], step: int | None = None
) -> Scene:
    """Replace rows of a node's numbers, each given with its index in the grid."""
    _, node = grids.node_at(scene.net, name, step)
    edited = grids.with_rows(node, rows) if rows else node
    net = scene.net.with_nodes(edited) if rows else scene.net
    return scene if grids.node_at(net, name, step)[1] == node else scene.with_network(net)


@action
def set_cell(scene: Scene, name: str, row: str, column: int, to: str, finished: bool) -> Scene:
    """Take a cell's text. While it is still being typed, it is not `finished`."""
    rows = Rows.holding(scene.document, name, row)
    index, _ = _place(rows, row, column, f"“{to}” was not entered")
    typed = _with_cells(scene, rows, {index: {column: to}})
    return _with_valid_rows(typed, name, rows, [index]) if finished else typed


@action
def paste(scene: Scene, name: str, row: str, column: int, text: str) -> Scene:
    """Replace cells by a block from a spreadsheet, from one cell rightward and downward."""
    rows = Rows.holding(scene.document, name, row)
    top, left = _place(rows, row, column, "Nothing was pasted")
    block = [line.split("\t") for line in text.rstrip("\r\n").splitlines() or [""]]
    height, width, columns = len(block), max(map(len, block)), rows.columns[left:]
    if height > len(rows) - top or width > len(columns):
        raise InvalidArgument(
            f"From that cell, the table has room for {len(rows) - top} × {len(columns)} numbers, "
            f"not {height} × {width}. Nothing was pasted."
        )
    cells = {top + i: dict(zip(columns, line, strict=False)) for i, line in enumerate(block)}
    return _with_valid_rows(_with_cells(scene, rows, cells), name, rows, list(cells))


@action
def scale_drafts(scene: Scene, name: str, row: str | None = None) -> Scene:
    """Scale one unfinished row to 1 and use it, or with no `row` all of a node's that allow it."""
    for rows in [Rows(scene.document, name, step) for step in nodes_of(scene.net, name)]:
        scene = _with_valid_rows(scene, name, rows, _unfinished(scene, rows, row), may_scale=True)
    return scene


@action
def discard_drafts(scene: Scene, name: str, row: str | None = None) -> Scene:
    """Drop one unfinished row, or with no `row` all of a node's."""
    for rows in [Rows(scene.document, name, step) for step in nodes_of(scene.net, name)]:
        scene = _without_drafts(scene, rows, _unfinished(scene, rows, row))
    return scene


def _place(rows: Rows, row: str, column: int, outcome: str) -> tuple[int, int]:
    if len(indices := rows.indices(row)) != 1 or column not in rows.columns:
        raise InvalidArgument(f"{outcome}, since the table has changed and that cell is gone.")
    return indices[0], rows.columns.index(column)


def _unfinished(scene: Scene, rows: Rows, row: str | None) -> list[int]:
    own = (each for node, each in scene.drafts if node == rows.node_id and row in (None, each))
    return [index for each in own for index in rows.indices(each)]


def _with_cells(scene: Scene, rows: Rows, cells: Mapping[int, Draft]) -> Scene:
    drafts = dict(scene.drafts)
    for index, texts in cells.items():
        row_id = rows.id_at(index)
        drafts[row_id] = {**drafts.get(row_id, {}), **texts}
    return replace(scene, drafts=drafts)


def _with_valid_rows(
    scene: Scene, name: str, rows: Rows, indices: Sequence[int], may_scale: bool = False
) -> Scene:
    """Move those of these drafts that are valid into the network."""
    checked = {index: rows.check(index, scene.drafts[rows.id_at(index)]) for index in indices}
    valid = {
        i: row.scaled for i, row in checked.items() if row.scaled and (may_scale or not row.fault)
    }
    return set_rows(_without_drafts(scene, rows, list(valid)), name, list(valid.items()), rows.step)


def _without_drafts(scene: Scene, rows: Rows, indices: Sequence[int]) -> Scene:
    if not (gone := set(map(rows.id_at, indices))):
        return scene
    return replace(
        scene, drafts={key: each for key, each in scene.drafts.items() if key not in gone}
    )
