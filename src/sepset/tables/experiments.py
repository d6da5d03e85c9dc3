"""The column that says which variables an experiment set in each row.

A *regime* is a set of variables that were set together. The empty one is plain observation.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sepset.compiling import NONE, Codes
from sepset.errors import DataError, InvalidArgument
from sepset.labels import GAPS_UNLESS_STATES, Labels, loose_key
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules
from sepset.tables.columns import EncodedRows
from sepset.tables.partitions.local import Partitioned
from sepset.tables.sources.interface import Origin


@dataclass(frozen=True)
class Experiments:
    """A table's regimes, the empty one first, and the place among them of each `column`'s label."""

    column: str
    rules: CellRules
    regimes: Sequence[frozenset[str]]
    places: Mapping[str, int]

    @classmethod
    def read(
        cls,
        column: str,
        raw: Partitioned[EncodedRows],
        rules: CellRules,
        headings: Mapping[str, str],
    ) -> "Experiments":
        """Find the regimes that a column names.

        `headings` has each variable's, which a cell may use in place of its name.
        """
        meant = {heading: name for name, heading in headings.items()} | {n: n for n in headings}
        labels, found = Labels(meant), dict[str, frozenset[str]]()
        for own in raw.each(partial(_first_rows, column, rules, meant)):
            for label in (label for label in own if label not in found):
                names = _names_in(label, labels, f"In {own[label]}, column {column!r}", column)
                found[label] = frozenset(map(meant.__getitem__, names))
        regimes = sorted({frozenset[str](), *found.values()}, key=sorted)
        place = {regime: place for place, regime in enumerate(regimes)}
        return cls(column, rules, regimes, {label: place[own] for label, own in found.items()})

    def by_row(self, rows: EncodedRows) -> Codes:
        column = rows.columns[self.column]
        labels = (_label(value, self.rules, self.places) for value in column.values)
        return column.by_row(np.array([self.places.get(x or "", 0) for x in labels], np.int32), 0)


def _label(value: object, rules: CellRules, names: Collection[str]) -> str | None:
    """Return a cell's text, or None for a gap. Listing "NA" as one does not hide a variable Na."""
    text = value.strip() if isinstance(value, str) else None
    if text in names and text not in rules.missing.position:
        return text
    return rules.state_label(value, only_numbers=False)


def _first_rows(
    name: str, rules: CellRules, names: Collection[str], rows: EncodedRows
) -> dict[str, str]:
    """Return each label in use, with where it first occurs."""
    column, found = rows.columns[name], dict[str, str]()
    for first in np.sort(np.unique(column.places, return_index=True)[1]).tolist():
        if (place := column.places[first]) != NONE and (
            label := _label(column.values[place], rules, names)
        ):
            row = first if column.row_numbers is None else int(column.row_numbers[first])
            found.setdefault(label, rows.origin.row(row))
    return found


def _names_in(cell: str, known: Labels, where: str, column: str) -> list[str]:
    """Return the names in a cell. A name may itself hold a comma or a semicolon."""
    as_gap = f"list it under `missing`, as in {{{column!r}: [{cell!r}]}}."
    if cell not in known.position and loose_key(cell) in GAPS_UNLESS_STATES:
        if alike := known.candidates(cell):
            raise DataError(
                f"{where}: {cell!r} could mean the variable {alike[0]!r}, or that none was set. "
                f"Spell the name exactly, or {as_gap}"
            )
        return []
    pieces, names, first = re.split("([;,])", cell), [], 0
    while first < len(pieces):
        ends = range(len(pieces), first, -2)
        end = next((e for e in ends if known.candidates("".join(pieces[first:e]))), first + 1)
        name, first = "".join(pieces[first:end]).strip(), end + 1
        if known.find(name) is not None:
            names += known.candidates(name)
        elif name:
            # To call "gene=off" a gap would turn its experiments into observations.
            if any(map(known.candidates, re.findall(r"[\w.-]+", cell))):
                advice = "Only a label that means that none was set belongs under `missing`."
            else:
                advice = f"If this label means that none was set, {as_gap}"
            raise DataError(
                f"{where}: {known.complaint(name, 'variable of the network')} A cell there is "
                "blank, or has only the names of the variables that were set, with ';' or ',' "
                f"between. Their values go in their own columns. {advice}"
            )
    return names


def check_shown(chunk: Chunk, origin: Origin) -> None:
    """Refuse a gap in a variable that was set: nothing says how its value was chosen."""
    gaps, sizes = chunk.gaps, chunk.schema.node_sizes
    for v, name in enumerate(chunk.schema.nodes):
        is_constant = v < len(chunk.names) and sizes[v] == 1
        if is_constant or name not in chunk.schema.intervened:
            continue
        if len(rows := np.flatnonzero(gaps[v] & chunk.is_set(name))):
            row = rows[0] if chunk.places is None else chunk.places[rows[0]]
            raise DataError(
                f"In {origin.row(int(row))}, an experiment set {name!r}, but its cell is a "
                "gap. Fill in the value that it was set to, or leave the row out."
            )


def also_a_variable(column: str) -> InvalidArgument:
    return InvalidArgument(f"{column!r} says which variables were set, so it cannot be one itself.")
