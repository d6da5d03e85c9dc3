"""What cannot be learned from experiments: the refusals and warnings that go with `intervened`."""

from collections.abc import Collection, Sequence

from sepset.errors import InvalidArgument, listing, warn
from sepset.tables.dataset import Dataset


def always_set(data: Dataset, expected: Collection[str] = ()) -> list[str]:
    """Return the variables that no row leaves alone, with a warning."""
    names = [n for n in data.schema.intervened if n not in expected and not data.weight_for(n)]
    if names:
        warn(
            f"Every row has {listing(names)} set by experiment, so neither causes nor a table "
            "could be learned there. That needs rows in which it was only observed."
        )
    return names


def refuse_over_time(intervened: str | None) -> None:
    if intervened is not None:
        raise InvalidArgument(
            "intervened is for static networks. For sequences, put each lag in a column of its "
            "own, or make what was done a variable, and the parent of what it sets."
        )


def check_search(
    intervened: str | None, method: str, targets: Sequence[object], lags: int | None
) -> None:
    if intervened is None:
        return
    if lags is not None:
        refuse_over_time(intervened)
    if method in ("pc", "chow-liu"):
        raise cannot_use(method)
    if targets:
        raise InvalidArgument(
            "`targets` adds arcs and moves tables for the sake of prediction, and they are then no "
            "causes that an experiment could cut. Leave out either that or `intervened`."
        )


def cannot_use(method: str) -> InvalidArgument:
    return InvalidArgument(
        f"The method {method!r} takes every row for an observation, so it cannot use "
        "`intervened`. Use 'annealing', 'hill-climbing' or 'exact'; max_parents=1 gives a tree."
    )
