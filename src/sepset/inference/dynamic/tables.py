"""What the questions about a table of sequences share: reading it, and handing back its answers."""

from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import InvalidArgument, counted, warn
from sepset.files import PathLike, is_same_file
from sepset.inference.table_runner import Written
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.coding import CellRules
from sepset.tables.frames import Frame
from sepset.tables.schema import Variable
from sepset.tables.sequences.panel import Layout, Panel, read_panel
from sepset.tables.sources import TableLike, is_dask_frame
from sepset.tables.writing import write_table


def panel_for(
    dbn: DynamicNetwork,
    cases: TableLike,
    layout: Layout,
    rules: CellRules,
    context: Context,
    quietly: bool = False,
) -> Panel:
    if context.scheduler is not None:
        warn(
            "The option `scheduler` has no effect on sequences, which are gathered here. Leave it "
            "out."
        )
    variables = {name: Variable.of(node) for name, node in dbn.items()}
    panel = read_panel(cases, variables, dbn.static, layout, rules, context, quietly)
    if layout.sequence is None and not quietly:
        _warn_of_forgotten_sequence(dbn, panel)
    return panel


def _warn_of_forgotten_sequence(dbn: DynamicNetwork, panel: Panel) -> None:
    """Warn if the table has the column that told sequences apart when `dbn` was learned."""
    recorded: Any = dbn._metadata
    for key in ("fitting", "call", "options", "sequence"):
        recorded = recorded.get(key) if isinstance(recorded, dict) else None
    if recorded in map(repr, panel.table.source.names):
        warn(
            f"All rows are taken as one sequence. If {recorded} tells several apart, as it did "
            "when the network was learned, name it as `sequence`."
        )


def check_apart(cases: TableLike, output: PathLike | None) -> None:
    if is_same_file(path := getattr(cases, "path", cases), output):
        raise InvalidArgument(f"The output would replace the input, {path}. Name another file.")


def warn_of_impossible(panel: Panel, log_evidence: Floats, outcome: str) -> int:
    """Return the number of rows at which a sequence becomes impossible, from logarithms by step."""
    if not len(lost := np.flatnonzero(log_evidence == -np.inf)):
        return 0
    sequence = int(panel.steps.sequence_of(lost[0]))
    row = lost[0] if panel.places is None else np.flatnonzero(panel.places == lost[0])[0]
    warn(
        f"{counted(len(lost), 'sequence')} of {panel.steps.n_sequences:,} cannot occur in this "
        f"network, starting with {panel.named(sequence)} at row {row + 1}. {outcome}"
    )
    return len(lost)


def delivered(
    frame: Frame,
    panel: Panel,
    cases: TableLike,
    output: PathLike | None,
    escape_formulas: bool,
    n_impossible: int,
    same_rows: bool = True,
) -> Any:
    """Write a result, or return it in the caller's library."""
    if output is not None:
        write_table(iter([frame.for_writing()]), output, escape_formulas)
        return Written(len(frame), n_impossible, panel.table.other_names, "exact")
    if not is_dask_frame(cases):
        return frame.native
    from sepset.tables.sources.dask_frames import split_like

    return split_like(cases, frame.native, same_rows)
