"""What the owner of a raw table is told about how it was read."""

from collections.abc import Mapping, Sequence

from sepset.errors import DataError, counted, warn
from sepset.labels import Labels

_REMARKS = {
    "states": "Read as a state, though it may mean a gap: {}. If it does, list it under `missing`.",
    "gaps": "Read as a gap among numbers: {}. Listing it under `missing` says so.",
    "formatted": "Read as labels what may be numbers: {}. Save them as plain numbers to get bins.",
    "many": "Made a state of each label: {}. Group them, or confirm them under `states`.",
    "lone": "Read as a constant, with gaps: {}. If an empty cell means no, write that in it.",
    "alike": "Kept apart labels that differ only in letter case or spelling: {}.",
}


def nothing_known(name: str, has_column: bool, table: str, headings: Sequence[str]) -> DataError:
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


def report_left_out(left_out: Mapping[str, str], any_remain: bool, table: str) -> None:
    reasons = "; ".join(f"{name!r} ({why})" for name, why in [*left_out.items()][:8])
    if left_out and not any_remain:
        raise DataError(f"No column of {table} can be a variable: {reasons}.")
    if left_out:
        warn(
            f"Left out {counted(len(left_out), 'column')}: {reasons}. To keep one, name it "
            "under `states` or `bins`; to silence this, under `ignore`."
        )
