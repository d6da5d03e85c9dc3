"""One sequence of a table in long form, as a dynamic network's findings."""

from dataclasses import replace
from typing import Any

import polars as pl

import sepset as ss
from sepset.errors import counted
from sepset.explorer.blank_nodes import blank, finding_in
from sepset.explorer.dynamic.actions import MAX_STEPS, cells_of, dbn_of
from sepset.explorer.held_table import HeldTable
from sepset.explorer.scene import Finding, Scene

_MOST_LISTED = 1000


def sequences_in(table: HeldTable) -> dict[str, Any]:
    """Return a table's columns, and the first keys of its sequences, with the rows of each."""
    frame = table.opened().to_frame()
    keys = _texts(frame, table.column("sequence")).drop_nulls().to_frame("key")
    counts = keys.group_by("key", maintain_order=True).len()
    return {"columns": frame.columns, "keys": counts.head(_MOST_LISTED).rows(), "all": len(counts)}


def with_sequence(scene: Scene, table: HeldTable, key: str | None) -> Scene:
    """Return the scene with one sequence in the place of its observations. Any do() stays."""
    dbn, data = dbn_of(scene), table.opened()
    frame, sequence, time = data.to_frame(), table.column("sequence"), table.column("time")
    clock = "·" * (1 + max(map(len, [*dbn, *frame.columns])))  # no other name is as long
    gaps = table.gap_options(scene.net)
    try:
        found = ss.posteriors(_reader(dbn, clock), data, sequence=sequence, time=time, **gaps)
    except ss.SepsetError as error:  # which may list the variables
        error.args = (str(error).replace(f", {clock!r}", "").replace(f"{clock!r}, ", ""),)
        raise
    is_own = _texts(frame, sequence) == key if sequence else pl.repeat(True, len(frame), eager=True)
    if not len(rows := is_own.arg_true().to_numpy()):
        raise ss.InvalidArgument("The table has no row" + (f" for “{key}”." if sequence else "."))
    steps = found[clock][rows, 0].round().astype(int)
    if (length := int(steps.max()) + 1) > MAX_STEPS:
        raise ss.TooLarge(
            f"That sequence has {counted(length, 'step')}, and the explorer shows {MAX_STEPS:,}. "
            "`sepset posteriors` takes any length."
        )

    def by_step(cells: list[Any], otherwise: Any) -> list[Any]:
        placed = dict(zip(steps.tolist(), cells, strict=True))
        return [placed.get(step, otherwise) for step in range(length)]

    findings = {name: each for name, each in scene.findings.items() if each.kind == "do"}
    for name in (name for name in dbn if name not in findings):
        shown = [finding_in(dbn[name], belief) for belief in found[name][rows]]
        cells = by_step([each and cells_of(each)[0] for each in shown], None)
        finding = shown[0] if name in dbn.static else Finding.of_series(cells)
        findings |= {name: finding} if finding else {}
    labels = by_step(_texts(frame, time).gather(rows).to_list(), "") if time else []
    timeline = scene.timeline._replace(steps=length, labels=tuple(labels))
    return replace(scene, findings=findings, timeline=timeline)


def _reader(dbn: ss.DynamicNetwork, clock: str) -> ss.DynamicNetwork:
    """Return blank variables, and a `clock` whose posterior is each row's step.

    So dates and skipped times are read as everywhere else.
    """
    ticks = [ss.Normal(0, 0), ss.Normal(1, 0, {ss.past(clock): 1})]
    nodes = [*map(blank, dbn.values()), *(ss.GaussianNode(clock, table=each) for each in ticks)]
    return ss.DynamicNetwork(nodes, dbn.static)


def _texts(frame: pl.DataFrame, column: str | None) -> pl.Series:
    if column is None:
        return pl.Series(dtype=pl.String)
    if column not in frame.columns:
        raise ss.InvalidArgument(f"The table has no column “{column}”.")
    return frame[column].cast(pl.String).str.strip_chars()
