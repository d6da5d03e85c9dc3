"""From scikit-learn's X and y, or from a table's columns, to coded rows."""

import os
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from sepset.compiling import Floats
from sepset.errors import DataError, InvalidArgument, listing, warn
from sepset.labels import Labels, are_these, is_absent, spelled
from sepset.model.labelled import dense_by_label
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Coder
from sepset.tables.column_profile import first_columns
from sepset.tables.columns import EncodedColumn, whole_columns
from sepset.tables.frames import PolarsFrame, wrap
from sepset.tables.frames.cell_types import as_text
from sepset.tables.schema import Schema
from sepset.tables.sources import is_dask_frame
from sepset.tables.sources.interface import FrameSource, Origin, Source
from sepset.tables.sources.table_file import TableFile

LABEL = "X"  # what messages call the table


def is_frame(table: object) -> bool:
    return hasattr(table, "columns") and hasattr(table, "shape")


def needs_reading(table: object) -> bool:
    """Whether it is a table of a kind that scikit-learn does not know, such as a file."""
    if isinstance(table, list | tuple):
        return bool(table) and isinstance(table[0], Mapping)
    if isinstance(table, Mapping):
        return not hasattr(table, "shape")  # as a sparse matrix has
    is_file = isinstance(table, str | os.PathLike | TableFile)
    return is_file or isinstance(table, pl.LazyFrame | Iterator) or is_dask_frame(table)


def is_auto(option: object) -> bool:
    return isinstance(option, str) and option == "auto"


def as_source(table: Any) -> Source:
    """Return a frame as a source. An array's columns are named x0, x1 and so on."""
    if is_frame(table):
        return FrameSource(wrap(table), LABEL)
    columns = [
        column
        if column.dtype.kind in "iufb"
        else [None if is_absent(v) else as_text(v) for v in column]
        for column in np.asarray(table).T
    ]
    frame = pl.DataFrame([pl.Series(f"x{place}", each) for place, each in enumerate(columns)])
    return FrameSource(PolarsFrame(frame), LABEL)


def class_labels(classes: Sequence[Any]) -> tuple[str, ...]:
    return tuple(spelled(float(c)) if isinstance(c, float) else as_text(c) for c in classes)


def columns_of(
    source: Source, places: Mapping[str, int], n_threads: int
) -> dict[str, EncodedColumn]:
    if not source.max_rows:
        raise DataError(f"There are no rows in {source.label}.")
    return dict(zip(places, whole_columns(source, [*places.values()], n_threads), strict=True))


def coded(
    schema: Schema, columns: Mapping[str, EncodedColumn], n_rows: int, rules: CellRules
) -> Chunk:
    """Return the rows, with a warning of any label that is a gap because it is new."""
    new: dict[str, list[object]] = {}
    headings = dict.fromkeys(schema.nodes) | {name: c.heading for name, c in columns.items()}
    coder = Coder.declared(schema, rules.matched(headings).unforgiving())
    chunk = coder.chunk(
        columns.get, n_rows, Origin(LABEL), new_labels=new if rules.forgives else None
    )
    if new:
        found = [f"{listing(map(str, labels), 3)} in {name!r}" for name, labels in new.items()]
        warn(f"Read as a gap what was not seen in training: {first_columns(found)}.")
    return chunk


def plain_classes(y: Any) -> Any:
    """pandas' nullable integers and booleans, and objects that are all such, as NumPy's own."""
    values = np.asarray(y.to_numpy(object) if hasattr(getattr(y, "dtype", None), "na_value") else y)
    if values.dtype != object or values.ndim != 1:
        return y
    if any(gaps := [*map(is_absent, values)]):
        raise _gap_in_y(gaps.index(True))
    return np.array(values.tolist()) if all(isinstance(v, Integral) for v in values) else y


def check_classes(labels: Sequence[str], places: np.ndarray[Any, Any], rules: CellRules) -> None:
    for place, label in enumerate(labels):
        if label.strip() in ("", "?") or rules.missing.candidates(label):
            raise _gap_in_y(int(np.argmax(places == place)))
    if len(alike := max(Labels(labels)._by_loose_key.values(), key=len)) > 1:
        warn(f"Kept apart classes that differ only in case or spaces: {listing(alike)}.")


def _gap_in_y(row: int) -> DataError:
    return DataError(f"Input y has a gap in row {row + 1}. Leave out such rows.")


def loss_matrix(loss: Any, classes: Sequence[Any]) -> Floats | None:
    """[true, predicted]. A mapping changes single entries of the 0-1 loss."""
    if loss is None:
        return None
    labels, matrix = Labels(class_labels(classes)), 1 - np.eye(len(classes))
    axes = dict.fromkeys(("true", "predicted"), tuple(labels.position))
    if hasattr(loss, "columns") and not hasattr(loss, "index"):  # its rows follow its columns
        loss = {(a, b): loss[b][row] for row, a in enumerate(loss.columns) for b in loss.columns}
    elif hasattr(loss, "columns") and are_these(loss.index, axes["true"]):
        loss = loss.stack()
    try:
        matrix = np.array(dense_by_label(loss, axes, "loss", matrix), np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(())
    if matrix.shape != (len(classes),) * 2 or not np.isfinite(matrix).all():
        raise InvalidArgument(
            f"loss must be a matrix [true, predicted] over the classes {listing(labels.position)}, "
            "or a mapping from such pairs to finite numbers."
        )
    return matrix
