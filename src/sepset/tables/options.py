"""Checks of the options that say how a table is read and written."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Sized
from numbers import Integral
from typing import Any

from sepset.checks import flag, warn_of_no_effect, whole
from sepset.errors import InvalidArgument, TooLarge, warn
from sepset.files import format_suffix
from sepset.graph.dag import each_of
from sepset.labels import Labels
from sepset.model.bins import Bins
from sepset.model.node_base import distinct_labels
from sepset.tables.binning import DEFAULT_BINS, Binning, BinRule, EqualWidthBins, TargetBins
from sepset.tables.frames.cell_types import decoded
from sepset.tables.schema import Variable

_MOST_DECLARED_STATES = 2**20


def check_output(output: object, escape_formulas: object) -> None:
    if not (output is None or isinstance(output, str | os.PathLike)):
        raise InvalidArgument(f"output must be a file's path, not {type(output).__name__}.")
    if not flag("escape_formulas", escape_formulas) and (
        output is None or format_suffix(output) in (".parquet", ".xlsx")
    ):
        warn("escape_formulas=False has no effect unless `output` is a CSV or TSV file.")


def by_name(option: Any, names: Sequence[str], role: str) -> dict[str, Any]:
    """Return a mapping under the very names that its keys mean."""
    if not isinstance(option, Mapping):
        raise InvalidArgument(f"{role} must be a mapping from names, not {option!r}.")
    labels, found = Labels(names), {}
    for key, value in option.items():
        if (name := names[labels.index(key, "variable")]) in found:
            warn(f"{role} names {name!r} twice. Only the last counts.")
        found[name] = value
    return found


def checked_states(name: str, given: Any) -> tuple[str, ...]:
    """A number `n` stands for the states 0 to n − 1."""
    if isinstance(given, Integral) and not isinstance(given, bool):
        given = range(int(given))
    if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
        raise InvalidArgument(
            f"The states of {name!r} must be a list, or their number, not {given!r}."
        )
    few = given[: _MOST_DECLARED_STATES + 1] if isinstance(given, range) else given
    if isinstance(few, Sized) and len(few) > _MOST_DECLARED_STATES:
        raise TooLarge(f"{name!r} can have at most {_MOST_DECLARED_STATES:,} states. Give fewer.")
    if not (states := distinct_labels(name, "state", decoded(list(given)))):
        raise InvalidArgument(f"{name!r} needs at least one state.")
    return states


def declared_variables(
    states: object, names: Sequence[str], known: Mapping[str, Variable]
) -> dict[str, Variable]:
    """Return the variables that the option `states` gives."""
    found = {}
    for name, given in by_name({} if states is None else states, names, "states").items():
        if name in known:
            raise InvalidArgument(f"{name!r} has its states from the network. Leave `states` out.")
        found[name] = Variable(name, checked_states(name, given))
    return found


def binnings_by_name(bins: object, names: Sequence[str]) -> dict[str, Binning]:
    """Return what `bins` says of single columns."""
    found = by_name(bins, names, "bins") if isinstance(bins, Mapping) else {}
    for name, how in found.items():
        is_edges = isinstance(how, Iterable) and not isinstance(how, str | bytes)
        if not (
            how is None
            or is_edges
            or isinstance(how, Integral | Bins | EqualWidthBins | TargetBins)
        ):
            raise InvalidArgument(
                f"The bins of {name!r} must be a whole number, a list of edges, a Bins, "
                f"an EqualWidthBins, a TargetBins or None, not {how!r}."
            )
    return found


def default_bins(bins: object) -> BinRule | None:
    """Return the rule for a column of many numbers that `bins` does not name."""
    if isinstance(bins, EqualWidthBins | TargetBins):
        return bins
    if not (bins is None or isinstance(bins, Mapping | Integral)):
        raise InvalidArgument(
            "bins must be a number, an EqualWidthBins, a TargetBins, or a mapping from column "
            f"names, not {bins!r}."
        )
    if isinstance(bins, Mapping):
        return DEFAULT_BINS
    return None if bins is None else whole("bins", bins, 2)


def warn_of_unused_bins(bins: object, all_have_states: bool) -> None:
    """Warn if `bins` was set for a table that has no column of many numbers to be binned."""
    is_default = isinstance(bins, Integral) and int(bins) == DEFAULT_BINS
    if bins is None or is_default or isinstance(bins, Mapping):
        return
    reason = "no column is binned by default. To bin one, name it, as in bins={'age': 3}."
    if all_have_states:
        reason = "no variable lacks its states. Leave it out."
    warn(f"bins={bins!r} has no effect, since {reason}", "bins")


def continuous_names(continuous: object) -> list[str]:
    """Return the columns that the option names."""
    if isinstance(continuous, bool | None):
        return []
    if isinstance(continuous, Mapping) or not isinstance(continuous, Iterable):
        raise InvalidArgument(f"continuous must be True, False or names, not {continuous!r}.")
    return [*map(str, each_of(continuous))]


def kept_as_numbers(
    continuous: object,
    names: Sequence[str],
    declared: Mapping[str, Variable],
    binned: Collection[str],
) -> set[str]:
    """Return the variables that are named as continuous, or are so in a given network."""
    named = by_name(dict.fromkeys(continuous_names(continuous)), names, "continuous")
    for name in named:
        if name in binned or (name in declared and declared[name].states):
            raise InvalidArgument(f"{name!r} has states or bins, so it cannot be continuous.")
    return {*named, *(name for name in names if name in declared and not declared[name].states)}


def warn_of_no_numbers(
    function: Callable[..., object], continuous: object, **options: object
) -> None:
    """Warn of `options` that were set, and apply only to continuous columns."""
    if continuous is not True and not continuous_names(continuous):
        warn_of_no_effect(function, "without `continuous`", **options)
