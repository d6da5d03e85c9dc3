"""Numbers that come with labels: Series, frames and mappings, as tables or as rows of them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidArgument, InvalidModel, UnknownName, listing
from sepset.labels import Labels, are_these, by_label, is_numbered

if TYPE_CHECKING:
    import polars as pl

Key = tuple[object, ...]


class Cells(NamedTuple):
    """Numbers by a key of one label for each axis. An axis with no name has None for it."""

    axes: list[object]
    items: list[tuple[Key, object]]

    def arranged(self, names: Sequence[str], role: str) -> list[tuple[Key, object]]:
        """Return the items with their keys in the order of `names`.

        Axes that are named go where their names say, and the others fill the rest in order.
        """
        if len(self.axes) != len(names):
            raise InvalidModel(
                f"{role} needs a label for each of {listing(names)}, and it has {len(self.axes)}."
            )
        known = Labels(names)
        places = [None if axis is None else known.find(axis) for axis in self.axes]
        if len(named := [p for p in places if p is not None]) > len(set(named)):
            raise InvalidModel(f"{role} has two axes of one name, among {listing(self.axes)}.")
        free = (place for place in range(len(names)) if place not in named)
        order = np.argsort([next(free) if place is None else place for place in places]).tolist()
        return [(tuple(key[axis] for axis in order), value) for key, value in self.items]


def cells_of(values: Any, names: Sequence[str]) -> Cells | None:
    """Take apart a Series, a frame, an xarray or a `Distribution` over the variables `names`.

    A frame may hold some of the variables as columns. Anything without labels gives None.
    """
    values = _computed(values)
    if hasattr(values, "dims") and hasattr(values, "to_series"):
        values = values.to_series()
    if hasattr(values, "columns"):
        return _cells_of_frame(values, names)
    if not hasattr(values, "items") or is_numbered(getattr(values, "index", None)):
        return None
    items = [(_as_key(key), value) for key, value in values.items()]
    axes = getattr(getattr(values, "index", None), "names", getattr(values, "variables", None))
    return Cells(list(axes or [None] * len(items[0][0] if items else names)), items)


def _computed(table: Any) -> Any:
    """Return a lazy frame of Polars or Dask, or a table file, as a frame in memory."""
    if type(table).__name__ == "LazyFrame":
        return table.collect()
    if type(table).__name__ == "TableFile":
        return table.to_frame()
    return table.compute() if hasattr(type(table), "npartitions") else table


def _cells_of_frame(frame: Any, names: Sequence[str]) -> Cells | None:
    headings = list(getattr(frame, "column_names", frame.columns))
    index: Any = getattr(frame, "index", None)
    columns = [_cells_in(frame, place, heading) for place, heading in enumerate(headings)]
    known = Labels(names)
    labelling = [p for p, heading in enumerate(headings) if known.find(heading) is not None]
    axes, labels = [headings[p] for p in labelling], [columns[p] for p in labelling]
    # The row numbers of a shuffled or filtered frame are no labels, where its columns hold those.
    has_index = index is not None and not is_numbered(index)
    if has_index and len(names) == 1 and not any(index.names) and list(index) == [0]:
        has_index = False  # a root's one row, whose number pandas 2 no longer holds as a range
    if has_index and (any(index.names) or len(axes) < max(1, len(names) - 1)):
        if not all(index.names):  # then a heading that matches a variable is a state
            labelling, axes, labels = [], [], []
        levels = zip(*map(_as_key, index), strict=True)
        axes, labels = [*index.names, *axes], [*map(list, levels), *labels]
    elif len(axes) < max(1, len(names) - 1):
        return None
    keys = list(zip(*labels, strict=True))
    others = [place for place in range(len(headings)) if place not in labelling]
    headings, columns = [headings[p] for p in others], [columns[p] for p in others]
    if len(axes) == len(names) and len(columns) == 1:  # long form
        return Cells(axes, list(zip(keys, columns[0], strict=True)))
    items = [
        ((*key, *_as_key(heading)), value)
        for heading, column in zip(headings, columns, strict=True)
        for key, value in zip(keys, column, strict=True)
    ]
    return Cells([*axes, *getattr(frame.columns, "names", [None])], items)


def _cells_in(frame: Any, place: int, heading: object) -> list[object]:
    column = frame.iloc[:, place] if hasattr(frame, "iloc") else frame[heading]
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def _as_key(label: object) -> Key:
    return label if isinstance(label, tuple) else (label,)


def in_state_order(name: str, states: Sequence[str], parents: Sequence[str], table: Any) -> Any:
    """Return a node's table as an array, or as rows by their parents' states, its labels matched.

    A state that a row leaves out has probability 0, as in pandas' `value_counts`.
    """
    role = f"The table of {name!r}"
    table = _computed(table)
    if isinstance(table, list | tuple):
        is_flat = not any(
            isinstance(each, list | tuple) or hasattr(each, "items") for each in table
        )
        return table if is_flat else [in_state_order(name, states, (), each) for each in table]
    if isinstance(table, Mapping) and not all(map(np.isscalar, table.values())):
        return {key: in_state_order(name, states, (), row) for key, row in table.items()}
    if (cells := cells_of(table, [*parents, name])) is None:
        if hasattr(table, "columns"):  # its rows have no labels, but its columns may
            rows = _columns_in_order(name, states, parents, table)
            return np.asarray(rows)[0] if not parents and len(table) == 1 else rows
        return row_in_order(role, name, states, table)
    if not parents and hasattr(table, "columns") and len(table) == 1 and len(cells.axes) == 2:
        return row_in_order(role, name, states, {key[1]: value for key, value in cells.items})
    by_key: dict[Key, dict[object, object]] = {}
    for (*key, state), value in cells.arranged([*parents, name], role):
        if state in by_key.setdefault(tuple(key), {}):
            raise InvalidModel(f"{role} gives {(*key, state)!r} twice.")
        by_key[tuple(key)][state] = value
    ordered = {key: row_in_order(role, name, states, row) for key, row in by_key.items()}
    return ordered if parents else ordered.get((), [])


def row_in_order(role: str, name: str, states: Sequence[str], row: Any) -> Any:
    """Return one distribution over the states of `name`, in their order."""
    try:
        return by_label(row, states, role, f"state of {name!r}", default=0.0)
    except UnknownName as error:
        raise InvalidModel(f"{role}: {error}") from None
    except InvalidArgument as error:
        raise InvalidModel(str(error)) from None


def _columns_in_order(name: str, states: Sequence[str], parents: Sequence[str], frame: Any) -> Any:
    headings = getattr(frame, "column_names", frame.columns)
    if is_numbered(headings) and not are_these(headings, states):
        return frame
    others = Labels(str(heading) for heading in headings if not are_these([heading], states))
    if 0 < len(lacking := [p for p in parents if others.find(p) is None]) < len(parents):
        raise InvalidModel(f"The table of {name!r} lacks a column for {listing(lacking)}.")
    columns = {heading: _cells_in(frame, place, heading) for place, heading in enumerate(headings)}
    found = row_in_order(f"The table of {name!r}", name, states, columns)
    return np.transpose([np.broadcast_to(column, len(frame)) for column in found])


def dense_by_label(
    values: Any, axes: Mapping[str, Sequence[str]], role: str, default: Any = 0.0
) -> Any:
    """Return labelled numbers as an array with these axes. Anything else stays as it is.

    An entry that is not given keeps `default`, which is a number or an array.
    """
    if (cells := cells_of(values, list(axes))) is None:
        return values
    labels = {name: Labels(states) for name, states in axes.items()}
    table = np.array(np.broadcast_to(default, [*map(len, axes.values())]), object)
    seen = set()
    for key, value in cells.arranged(list(axes), role):
        pairs = zip(labels.items(), key, strict=True)
        place = tuple(own.index(label, f"state of {name!r}") for (name, own), label in pairs)
        if place in seen:
            raise InvalidArgument(f"{role} gives {key!r} twice.")
        seen.add(place)
        table[place] = value
    return table.tolist()


def as_frame(axes: Mapping[str, Sequence[str]], table: Floats) -> "pl.DataFrame":
    """Return a table as a frame that `in_state_order` takes back. Its last axis is the node's."""
    import polars as pl

    names, (*_, states) = Labels(axes), axes.values()
    if any(map(names.candidates, states)):
        heading = "probability"
        while names.candidates(heading):
            heading += "_"
        labelling, numbers = list(axes), {heading: table.ravel()}
    else:
        labelling = list(axes)[:-1]
        numbers = dict(zip(states, table.reshape(-1, len(states)).T, strict=True))
    codes = np.indices(table.shape[: len(labelling)])
    pairs = zip(labelling, codes, strict=True)
    labels = {name: pl.Series(axes[name], dtype=pl.String)[own.ravel()] for name, own in pairs}
    return pl.DataFrame({**labels, **numbers})
