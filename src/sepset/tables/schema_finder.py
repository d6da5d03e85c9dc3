"""Finding a table's variables in its cells: which columns are kept, and the rule for each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sepset.errors import DataError, counted, warn
from sepset.labels import Labels
from sepset.model.continuous.normal import LARGEST
from sepset.tables.binning import DEFAULT_BINS, Binning, TargetBins
from sepset.tables.coding import CellRules, ColumnCoder
from sepset.tables.column_profile import MOST_NUMBERS_AS_STATES, ColumnProfile, warn_of_remarks
from sepset.tables.columns import EncodedRows, Extent
from sepset.tables.number_columns import number_column
from sepset.tables.options import default_bins, warn_of_unused_bins
from sepset.tables.partitions.local import Partitioned
from sepset.tables.schema import NumberColumn, Variable
from sepset.tables.target_bins import edges_for_target
from sepset.tables.value_counts import ValueCounts


@dataclass(frozen=True)
class SchemaFinder:
    """The search for one table's variables. `binnings` is what `bins` says of single columns."""

    table: str
    raw: Partitioned[EncodedRows]
    rules: CellRules
    bins: object
    binnings: Mapping[str, Binning]

    def profiles(
        self, headings: Mapping[str, str], extents: Sequence[Extent]
    ) -> dict[str, ColumnProfile]:
        names, rules = list(headings), self.rules
        found = self.raw.total(partial(_value_counts, names, rules), _added) if names else []
        are_rows = all(each.are_whole for each in extents)
        n_rows = sum(each.total_weight if are_rows else each.n_kept for each in extents)
        return {
            n: ColumnProfile(headings[n], counts, rules.of(n), self.table, n_rows, are_rows)
            for n, counts in zip(names, found, strict=True)
        }

    def left_out(
        self, profiles: Mapping[str, ColumnProfile], kept: Collection[str], has_others: bool
    ) -> dict[str, str]:
        """Return the columns that are no variables, each with the reason, and warn of them."""
        found = {
            name: why
            for name, column in profiles.items()
            if name not in self.binnings
            and name not in kept
            and (why := column.reason_to_leave_out())
        }
        reasons = "; ".join(f"{name!r} ({why})" for name, why in [*found.items()][:8])
        if found and len(found) == len(profiles) and not has_others:
            raise DataError(f"No column of {self.table} can be a variable: {reasons}.")
        if found:
            warn(
                f"Left out {counted(len(found), 'column')}: {reasons}. To keep one, name it "
                "under `states` or `bins`; to silence this, under `ignore`."
            )
        return found

    def with_many_numbers(
        self, profiles: Mapping[str, ColumnProfile], has_others: bool
    ) -> set[str]:
        """Return the columns that would be binned by default."""
        found = {n for n, c in profiles.items() if c.has_many_numbers and n not in self.binnings}
        if not (found or has_others):
            warn(
                f"continuous=True has no effect, since no column has over {MOST_NUMBERS_AS_STATES} "
                "different numbers and no bins of its own. To keep one as numbers, name it.",
                "continuous",
            )
        return found

    def numbers(
        self,
        names: Sequence[str],
        profiles: Mapping[str, ColumnProfile],
        declared: Mapping[str, Variable],
        may_transform: bool,
    ) -> dict[str, NumberColumn]:
        """One that is `declared` keeps its transform, or its lack of one."""
        found = {}
        for name in names:
            transform = declared[name].transform if name in declared else None
            found[name] = NumberColumn(transform, is_hidden=True)
            if name in profiles:
                counts = profiles[name].as_numbers(name)
                if 0 < np.abs(counts.numbers).max(initial=0) < 1 / LARGEST:
                    raise DataError(
                        f"In {self.table}, every number in {name!r} is below {1 / LARGEST:g}, too "
                        "small for a variance. Use smaller units, or the logarithm."
                    )
                found[name] = number_column(
                    counts, transform, may_transform and name not in declared
                )
        warn_of_remarks([r for name in names if name in profiles for r in profiles[name].remarks])
        return found

    def coders(
        self, profiles: Mapping[str, ColumnProfile], declared: Mapping[str, ColumnCoder]
    ) -> dict[str, ColumnCoder]:
        """Return the rule for each of these columns, beside those that are `declared`."""
        found, binnings = dict(declared), {n: self._binning(n, c) for n, c in profiles.items()}
        for name, column in profiles.items():
            if column.is_empty:
                raise nothing_known(name, True, self.table, ())
            how = binnings[name]
            found[name] = column.as_labels(name) if how is None else column.as_bins(name, how)
        warn_of_remarks([remark for column in profiles.values() for remark in column.remarks])
        if not any(column.has_many_numbers for column in profiles.values()):
            warn_of_unused_bins(self.bins, all_have_states=not profiles)
        for name, how in binnings.items():
            if isinstance(how, TargetBins):
                edges = edges_for_target(found[name], how, found, self.raw)
                found[name] = profiles[name].as_bins(name, edges)
        return found

    def _binning(self, name: str, column: ColumnProfile) -> Binning:
        how = self.binnings.get(name, default_bins(self.bins) if column.has_many_numbers else None)
        if isinstance(how, TargetBins) and self._is_a_target(name):
            return DEFAULT_BINS
        return how

    def _is_a_target(self, name: str) -> bool:
        rules = (self.bins, *self.binnings.values())
        return any(Labels([name]).candidates(r.target) for r in rules if isinstance(r, TargetBins))


def _value_counts(names: Sequence[str], rules: CellRules, rows: EncodedRows) -> list[ValueCounts]:
    return [ValueCounts.of(rows.columns[name], rows.weights, rules.of(name)) for name in names]


def _added(first: list[ValueCounts], second: list[ValueCounts]) -> list[ValueCounts]:
    return [a + b for a, b in zip(first, second, strict=True)]


def nothing_known(name: str, has_column: bool, table: str, headings: Sequence[str]) -> DataError:
    nearest = None if has_column else Labels(headings).nearest(name)
    fault = f"every cell of {name!r} is a gap" if has_column else f"there is no column {name!r}"
    return DataError(
        f"In {table}, {fault}.{f' Is it {nearest!r}?' if nearest else ''} If it is a hidden "
        "variable, give its states, or their number, under `states`."
    )
