"""Reading a raw table for learning, under the options that say how."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.checks import whole
from sepset.compiling import NONE, Codes, Floats
from sepset.errors import DataError, InvalidArgument, counted, listing, warn
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels, number_of
from sepset.model.evidence import state_kind
from sepset.model.node import distinct_labels
from sepset.tables.cells import CellReader, has_commas
from sepset.tables.coding import match_columns
from sepset.tables.columns import Column, read_columns
from sepset.tables.source import Source, TableLike, open_table
from sepset.tables.training import Training
from sepset.tables.variables import DEFAULT_BINS, Binning, RawColumn, Variable

Weights = str | ArrayLike | None
BinsOption = int | Mapping[str, Binning] | None
StatesOption = Mapping[str, int | Sequence[Any]] | None

_REMARKS = {
    "states": "Read as a state, though it may mean a gap: {}. If it does, list it under `missing`.",
    "gaps": "Read as a gap among numbers: {}. Listing it under `missing` says so.",
    "formatted": "Read as labels what may be numbers: {}. Save them as plain numbers to get bins.",
    "many": "Made a state of each label: {}. Group them, or confirm them under `states`.",
    "lone": "Read as a constant, with gaps: {}. If an empty cell means no, write that in it.",
    "alike": "Kept apart labels that differ only in letter case or spelling: {}.",
}


@dataclass(frozen=True)
class Reading:
    """The options that say how a table is read."""

    reader: CellReader
    weights: Weights = None
    states: StatesOption = None
    bins: BinsOption = DEFAULT_BINS
    n_threads: int = 1

    def every_column(
        self, data: TableLike, ignore: Names, known: Mapping[str, Variable]
    ) -> Training:
        """Each column that can be a variable is one. Those `known` keep their states."""
        source = open_table(data, Labels([*map(str, each_of(ignore)), *self._named()]))
        weighing = self._weight_column(source)
        places = {n: c for n, c in kept_columns(source, ignore).items() if c not in weighing}
        if not places:
            raise DataError(f"There is no column to learn from in {source.label}.")
        return self._read(
            source,
            places,
            list(places),
            {n: v for n, v in known.items() if n in places},
            may_leave_out=True,
        )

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
        verbatim = [c for n, c in places.items() if n in declared and has_commas(*declared[n][1:])]
        chosen = [*places.values(), *self._weight_column(source)]
        read, given = read_columns(source, chosen, verbatim, self.n_threads), self.weights
        if isinstance(given, str):
            given = np.array([*map(number_of, read[-1].values), np.nan])[read[-1].places]
        weights = (
            None if given is None else checked_weights(given, len(read[0].places), source.label)
        )
        if weights is not None and weights.sum() < np.count_nonzero(weights) / 10:
            warn(
                f"The weights add up to {weights.sum():.3g}, so the {len(weights):,} rows count as "
                "only that many. If they are shares, multiply them by the number of rows."
            )
        columns = dict(zip(places, read, strict=False))
        return self.coded(source.label, columns, weights, names, known, may_leave_out, source.names)

    def coded(
        self,
        table: str,
        columns: Mapping[str, Column],
        weights: Floats | None,
        names: Sequence[str],
        known: Mapping[str, Variable],
        may_leave_out: bool,
        headings: Sequence[str] = (),
    ) -> Training:
        """From columns already read. A row of no weight is not looked at."""
        declared = {**known, **declared_variables(self.states, names, known)}
        binnings = _by_name(self.bins, names, "bins") if isinstance(self.bins, Mapping) else {}
        if twice := [name for name in binnings if name in declared]:
            raise InvalidArgument(f"{listing(twice)} already has states, so it cannot take bins.")
        kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        if weights is not None and kept is not None:
            weights, columns = weights[kept], {n: c.only(kept) for n, c in columns.items()}
        n_rows = len(next(iter(columns.values())).places)
        variables, left_out, remarks = list[Variable](), {}, list[tuple[str, str]]()
        codes = np.empty((len(names), n_rows), np.int32)
        for name in sorted(names):
            column = columns.get(name) or Column(name, [], np.full(n_rows, NONE, np.int32), None)
            if name in declared:
                variable, by_value = declared[name], self._against(declared[name], column, table)
            else:
                raw = RawColumn(column, weights, self.reader, table)
                if may_leave_out and name not in binnings and (why := raw.reason_to_leave_out()):
                    left_out[name] = why
                    continue
                if raw.is_empty:
                    raise _nothing_known(name, name in columns, table, headings)
                binning = binnings.get(name, self._default_bins() if raw.has_many_numbers else None)
                find = raw.as_labels if binning is None else partial(raw.as_bins, binning=binning)
                variable, by_value = find(name)
                remarks += raw.remarks
            column.recoded(by_value, codes[len(variables)])
            if len(variable.states) == 1:  # then a gap hides nothing
                codes[len(variables)] = 0
            variables.append(variable)
        reasons = "; ".join(f"{name!r} ({why})" for name, why in [*left_out.items()][:8])
        if left_out and not variables:
            raise DataError(f"No column of {table} can be a variable: {reasons}.")
        if left_out:
            warn(
                f"Left out {counted(len(left_out), 'column')}: {reasons}. To keep one, name it "
                "under `states` or `bins`; to silence this, under `ignore`."
            )
        pass_on(remarks)
        shown = [name for name in names if name not in left_out]
        return Training(variables, codes[: len(variables)], weights, shown, left_out, kept)

    def _against(self, variable: Variable, column: Column, table: str) -> Codes:
        states = Labels(variable.states)
        codes = self.reader.codes(states, variable.bins, column.values)
        kind = state_kind(variable.name, variable.bins)
        column.check(codes, table, partial(states.complaint, kind=kind))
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
        if isinstance(self.bins, Mapping):
            return DEFAULT_BINS
        return None if self.bins is None else whole("bins", self.bins, 2)

    def _weight_column(self, source: Source) -> list[int]:
        is_name = isinstance(self.weights, str)
        return [Labels(source.names).index(self.weights, "column")] if is_name else []


def kept_columns(source: Source, ignore: Names) -> dict[str, int]:
    """Each column's place, by its name."""
    if len(set(source.names)) < len(source.names):
        repeated = max(source.names, key=source.names.count)
        raise DataError(f"In {source.label}, two columns are named {repeated!r}. Rename one.")
    headings = Labels(source.names)
    skipped = {headings.index(name, "column") for name in each_of(ignore)}
    return {name: place for name, place in headings.position.items() if place not in skipped}


def checked_weights(given: ArrayLike, n_rows: int, table: str) -> Floats:
    try:
        weights = np.asarray(given).astype(np.float64)
    except (TypeError, ValueError):
        weights = np.empty(())
    if weights.shape != (n_rows,):
        raise InvalidArgument(f"The weights must be {n_rows:,} numbers, one for each row.")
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


def _nothing_known(name: str, has_column: bool, table: str, headings: Sequence[str]) -> DataError:
    nearest = None if has_column else Labels(headings).nearest(name)
    fault = f"every cell of {name!r} is a gap" if has_column else f"there is no column {name!r}"
    return DataError(
        f"In {table}, {fault}.{f' Is it {nearest!r}?' if nearest else ''} If it is a hidden "
        "variable, give its states, or their number, under `states`."
    )


def pass_on(remarks: Sequence[tuple[str, str]]) -> None:
    for kind, sentence in _REMARKS.items():
        if found := [instance for each, instance in remarks if each == kind]:
            more = [f"and in {counted(len(found) - 5, 'more column')}"] * (len(found) > 5)
            warn(sentence.format("; ".join(found[:5] + more)))
