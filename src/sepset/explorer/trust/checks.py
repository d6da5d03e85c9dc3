"""The network as a whole, whatever the findings: its arcs' strengths, its validation, a report."""

import re
import shutil
from collections.abc import Sequence
from typing import Any

import sepset as ss
from sepset.errors import collecting_warnings
from sepset.explorer.held_table import HeldTable
from sepset.explorer.temporary_files import shown_as, stem_and_extension, temporary_path_for
from sepset.explorer.trust.answers import for_json, noting
from sepset.reporting.origin import Origin
from sepset.validation.target_scores import MEASURES


def strengths(net: ss.Network, table: HeldTable | None) -> dict[str, Any]:
    """Return each arc's `strength`, strongest first: its bits or, by a table, its score loss."""
    with noting(net) as notes:
        if table is None:
            found = ss.arc_strengths(net)
        else:
            with table.named():
                found = ss.arc_strengths(net, table.opened(), **table.options(net))
    measure = "bits" if table is None else "score_loss"
    ranked = found.sort(measure, descending=True, nulls_last=True, maintain_order=True)
    arcs = [
        {
            "parent": row["parent"],
            "child": row["child"],
            "strength": for_json(row[measure]),
            "pValue": for_json(row.get("p_value")),
        }
        for row in ranked.iter_rows(named=True)
    ]
    return {"arcs": arcs, "isByTable": table is not None, "notes": notes}


def validation(
    net: ss.Network, table: HeldTable, targets: Sequence[str], out_of_fold: bool
) -> dict[str, Any]:
    """Measure the network as it is or, on the rows that it was made from, `out_of_fold`."""
    origin, method, is_training = Origin.of(net), None, False
    with noting(net) as notes, table.named():
        data, options = table.opened(), table.options(net)
        if out_of_fold:
            found, method, _ = origin.checked(data, targets, options, {})
        else:
            found = ss.evaluate(net, data, targets, **options)
            if not (is_training := origin._was_fitted_to(found)):
                origin._warn_if_in_doubt(found, options)
    scores = next(iter(found.values()), None)
    figures = {name: getattr(scores, name, None) for name in MEASURES}
    return {
        "rows": found.rows,
        "isTraining": is_training,
        "method": method,
        "figures": [
            {"measure": name, "model": _with_error(each), "baseline": _with_error(each.baseline)}
            for name, each in (figures | {"log_likelihood": found.log_likelihood}).items()
            if each is not None
        ],
        "target": scores and _by_state(scores),
        "notes": notes,
    }


def _with_error(figure: ss.Measurement | None) -> list[float | str | None]:
    return [None, None] if figure is None else [for_json(figure), for_json(figure.standard_error)]


def _by_state(scores: ss.TargetScores) -> dict[str, Any]:
    """A number has no states, and so neither a confusion nor a calibration."""
    confusion, calibration = scores.confusion, scores.calibration
    return {
        "name": scores.target,
        "rows": scores.rows,
        "states": scores.states,
        "confusion": [] if confusion is None else confusion.tolist(),
        "calibration": [] if calibration is None else calibration.to_dicts(),
    }


def report_file(
    net: ss.Network, title: str, table: HeldTable | None, targets: Sequence[str]
) -> bytes:
    """Return the bytes of the report, whose warnings are in it."""
    with temporary_path_for(f"{title}.html") as path, collecting_warnings():
        if table is None:
            ss.report(net, path, title=title)
            return path.read_bytes()
        # The report's Python names the file, so it gets a copy with the user's name for it.
        stem, extension = stem_and_extension(table.upload.name)
        plain = re.sub(r"[^\w ()-]", "_", stem)[:50] or "table"
        copy = path.with_name("table") / (plain + extension)
        copy.parent.mkdir()
        shutil.copyfile(table.upload.path, copy)
        with table.named(), shown_as(copy, table.upload.name):
            ss.report(net, path, table.opened(copy), targets, title=title, **table.options(net))
        return path.read_bytes().replace(bytes(copy), copy.name.encode())
