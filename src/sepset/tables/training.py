"""A table as learning sees it: variables, state codes and row weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.errors import DataError, InvalidArgument, counted, listing, warn
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels, number_of
from sepset.model.evidence import state_kind
from sepset.model.node import distinct_labels
from sepset.tables.cells import CellReader, has_commas
from sepset.tables.coding import match_columns
from sepset.tables.columns import Column, read_columns
from sepset.tables.source import Source, TableLike, open_table
from sepset.tables.variables import DEFAULT_BINS, Binning, RawColumn, Variable

Weights = str | ArrayLike | None
BinsOption = int | Mapping[str, Binning] | None
StatesOption = Mapping[str, int | Sequence[Any]] | None

_REMARKS = {
    "states": "Read as a state, though it may mean a gap: {}. If it does, list it under `missing`.",
    "gaps": "Read as a gap among numbers: {}. Listing it under `missing` says so.",
    "alike": "Kept apart labels that differ only in letter case or spelling: {}.",
}


@dataclass(frozen=True)
class Training:
    """Variables are sorted by name, so that nothing learned depends on the order of the columns."""

    variables: Sequence[Variable]
    codes: Codes  # variables × rows, with NONE for a gap
    weights: Floats | None = None  # all positive; None for 1 each
    shown_order: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # each column with the reason
    row_numbers: Ints | None = None  # in the table, if some rows had no weight

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def sizes(self) -> Ints:
        return np.array([len(variable.states) for variable in self.variables], np.int64)

    @property
    def total_weight(self) -> float:
        return float(self.codes.shape[1] if self.weights is None else self.weights.sum())

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.codes.min(initial=0) == NONE)

    @property
    def hidden(self) -> list[str]:
        """The variables that no row shows."""
        return [
            v.name
            for v, top in zip(self.variables, self.codes.max(axis=1), strict=True)
            if top == NONE
        ]

    def only(self, is_kept: NDArray[np.bool_]) -> "Training":
        rows = np.flatnonzero(is_kept)
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=None if self.weights is None else self.weights[rows],
            row_numbers=rows if self.row_numbers is None else self.row_numbers[rows],
        )

    def with_rows(self, codes: Codes, weights: Floats | None) -> "Training":
        return replace(self, codes=codes, weights=weights, row_numbers=None)


@dataclass(frozen=True)
class Reading:
    """The options that say how a table is read."""

    reader: CellReader
    weights: Weights = None
    states: StatesOption = None
    bins: BinsOption = DEFAULT_BINS
    n_threads: int = 1

    def every_column(self, data: TableLike, ignore: Names = ()) -> Training:
        """Each column that can be a variable is one."""
        source = open_table(data, Labels([*map(str, each_of(ignore)), *self._named()]))
        if len(set(source.names)) < len(source.names):
            repeated = max(source.names, key=source.names.count)
            raise DataError(f"In {source.label}, two columns are named {repeated!r}. Rename one.")
        headings = Labels(source.names)
        skipped = {headings.index(name, "column") for name in each_of(ignore)}
        skipped.update(self._weight_column(source))
        columns = {name: c for name, c in headings.position.items() if c not in skipped}
        if not columns:
            raise DataError(f"There is no column to learn from in {source.label}.")
        found = self._read(source, columns, list(columns), {}, may_leave_out=True)
        reasons = "; ".join(f"{name!r} ({why})" for name, why in [*found.left_out.items()][:8])
        if not found.variables:
            raise DataError(f"No column of {source.label} can be a variable: {reasons}.")
        if found.left_out:
            warn(
                f"Left out {counted(len(found.left_out), 'column')}: {reasons}. To keep one, name "
                "it under `states` or `bins`; to silence this, under `ignore`."
            )
        return found

    def of(
        self, data: TableLike, names: Sequence[str], known: Mapping[str, Variable], quietly: bool
    ) -> Training:
        """These variables, of which those `known` keep their states, and may have no column."""
        source = open_table(data, Labels(names))
        expected = range(len(source.names)) if quietly else self._weight_column(source)
        return self._read(source, match_columns(source, Labels(names), expected), names, known)

    def _read(
        self,
        source: Source,
        places: Mapping[str, int],
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool = False,
    ) -> Training:
        declared = {**known, **declared_variables(self.states, names, known)}
        binnings = _by_name(self.bins, names, "bins") if isinstance(self.bins, Mapping) else {}
        if twice := [name for name in binnings if name in declared]:
            raise InvalidArgument(f"{listing(twice)} already has states, so it cannot take bins.")
        verbatim = [c for n, c in places.items() if n in declared and has_commas(*declared[n][1:])]
        chosen = [*places.values(), *self._weight_column(source)]
        read = read_columns(source, chosen, verbatim, self.n_threads)
        weights = self._checked_weights(read[-1], source.label)
        kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        columns = dict(zip(places, read, strict=False))
        if weights is not None and kept is not None:
            weights, columns = weights[kept], {n: c.only(kept) for n, c in columns.items()}
        n_rows = len(read[0].places if kept is None else kept)
        variables, left_out, remarks = list[Variable](), {}, list[tuple[str, str]]()
        codes = np.empty((len(names), n_rows), np.int32)
        for name in sorted(names):
            column = columns.get(name) or Column(name, [], np.full(n_rows, NONE, np.int32), None)
            if name in declared:
                variable, by_value = declared[name], self._against(declared[name], column, source)
            else:
                raw = RawColumn(column, weights, self.reader, source.label)
                if may_leave_out and name not in binnings and (why := raw.reason_to_leave_out()):
                    left_out[name] = why
                    continue
                if raw.is_empty:
                    raise _nothing_known(name, name in columns, source)
                binning = binnings.get(name, self._default_bins() if raw.has_many_numbers else None)
                find = raw.as_labels if binning is None else partial(raw.as_bins, binning=binning)
                variable, by_value = find(name)
                remarks += raw.remarks
            column.recoded(by_value, codes[len(variables)])
            if len(variable.states) == 1:  # then a gap hides nothing
                codes[len(variables)] = 0
            variables.append(variable)
        _pass_on(remarks)
        shown = [name for name in names if name not in left_out]
        return Training(variables, codes[: len(variables)], weights, shown, left_out, kept)

    def _against(self, variable: Variable, column: Column, source: Source) -> Codes:
        states = Labels(variable.states)
        codes = self.reader.codes(states, variable.bins, column.values)
        kind = state_kind(variable.name, variable.bins)
        column.check(codes, source.label, partial(states.complaint, kind=kind))
        return codes

    def _named(self) -> Iterable[str]:
        options = (self.states, self.bins)
        yield from (str(name) for each in options if isinstance(each, Mapping) for name in each)
        yield from [self.weights] if isinstance(self.weights, str) else ()

    def _default_bins(self) -> int | None:
        if not (self.bins is None or isinstance(self.bins, Mapping | Integral)):
            raise InvalidArgument(
                f"bins must be a number, or a mapping from column names, not {self.bins!r}."
            )
        return DEFAULT_BINS if isinstance(self.bins, Mapping) else self.bins

    def _weight_column(self, source: Source) -> list[int]:
        is_name = isinstance(self.weights, str)
        return [Labels(source.names).index(self.weights, "column")] if is_name else []

    def _checked_weights(self, last: Column, table: str) -> Floats | None:
        if self.weights is None:
            return None
        if isinstance(self.weights, str):
            weights = np.array([*map(number_of, last.values), np.nan])[last.places]
        else:
            try:
                weights = np.array(self.weights, np.float64)
            except (TypeError, ValueError):
                weights = np.empty(())
        if weights.shape != last.places.shape:
            raise InvalidArgument(
                f"weights must be a column's name, or {len(last.places):,} numbers: one a row."
            )
        if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
            raise DataError(f"In {table}, the weight of row {bad[0] + 1} is no number from 0 up.")
        if not weights.any():
            raise DataError(f"In {table}, every row has a weight of zero.")
        return weights


def _by_name(option: Any, names: Sequence[str], role: str) -> dict[str, Any]:
    if not isinstance(option, Mapping):
        raise InvalidArgument(f"{role} must be a mapping from names, not {option!r}.")
    labels = Labels(names)
    return {names[labels.index(name, "variable")]: value for name, value in option.items()}


def declared_variables(
    states: StatesOption, names: Sequence[str], known: Mapping[str, Variable]
) -> dict[str, Variable]:
    """A number `n` stands for the states 0 to n − 1."""
    found = {}
    for name, given in _by_name({} if states is None else states, names, "states").items():
        if name in known:
            raise InvalidArgument(f"{name!r} has its states from the network. Leave `states` out.")
        listed = range(int(given)) if isinstance(given, Integral) else given
        found[name] = Variable(name, distinct_labels(name, "state", listed))
        if not found[name].states:
            raise InvalidArgument(f"{name!r} needs at least one state.")
    return found


def _nothing_known(name: str, has_column: bool, source: Source) -> DataError:
    nearest = None if has_column else Labels(source.names).nearest(name)
    fault = f"every cell of {name!r} is a gap" if has_column else f"there is no column {name!r}"
    return DataError(
        f"In {source.label}, {fault}.{f' Is it {nearest!r}?' if nearest else ''} If it is a hidden "
        "variable, give its states, or their number, under `states`."
    )


def _pass_on(remarks: Sequence[tuple[str, str]]) -> None:
    for kind, sentence in _REMARKS.items():
        if found := [instance for each, instance in remarks if each == kind]:
            more = [f"and in {counted(len(found) - 5, 'more column')}"] * (len(found) > 5)
            warn(sentence.format("; ".join(found[:5] + more)))
