"""Dealing a table's rows into folds, or taking the folds that a column names."""

import numpy as np

from sepset.compiling import NONE, Floats, Ints
from sepset.errors import DataError, InvalidArgument, counted, warn


def dealt_folds(
    weights: Floats,
    n_folds: int,
    strata: Ints | None,
    groups: Ints | None,
    rng: np.random.Generator,
) -> Ints:
    """Return each row's fold, or NONE if it has no weight.

    A group stays whole, and counts for its commonest stratum. Each stratum's groups go, largest
    first, to the fold that has least of it so far.
    """
    rows, folds = np.flatnonzero(weights), np.full(len(weights), NONE)
    strata = np.zeros(len(rows), np.int64) if strata is None else strata[rows] - NONE
    units = (
        np.arange(len(rows)) if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    )
    sizes, kind = np.bincount(units), "row" if groups is None else "group"
    if len(sizes) < n_folds:
        raise InvalidArgument(
            f"{counted(len(sizes), kind)} cannot fill {n_folds} folds. Ask for fewer."
        )
    by_unit, shuffled = np.empty(len(sizes), np.int64), rng.permutation(len(sizes))
    if groups is None:
        by_unit[np.lexsort((shuffled, strata))] = np.arange(len(sizes)) % n_folds
    else:
        held = np.zeros((strata.max() + 1, n_folds))
        totals = np.zeros(n_folds)
        own = _commonest(units, strata)
        for unit in np.lexsort((shuffled, -sizes, own)):
            by_unit[unit] = fold = np.lexsort((totals, held[own[unit]], totals > 0))[0]
            held[own[unit], fold] += sizes[unit]
            totals[fold] += sizes[unit]
    folds[rows] = by_unit[units]
    return folds


def named_folds(weights: Floats, labels: Ints, groups: Ints | None, column: str) -> Ints:
    """Return each row's fold from its label in a `column`, or NONE if it has no weight."""
    rows, folds = np.flatnonzero(weights), np.full(len(weights), NONE)
    folds[rows] = np.unique(labels[rows], return_inverse=True)[1]
    if folds.max() < 1:
        raise DataError(f"The column {column!r} names only one fold, and two are needed.")
    if groups is not None:
        group_of_pair = np.unique([groups[rows], folds[rows]], axis=1)[0]
        if n_split := int((np.bincount(group_of_pair) > 1).sum()):
            raise DataError(
                f"The folds in {column!r} split {counted(n_split, 'group')}. Give a number of "
                "folds instead, or leave `groups` out."
            )
    return folds


def warn_if_counts(weights: Floats) -> None:
    """In a table of counts, a held-out row takes all the cases of its kind with it."""
    kept = weights[weights > 0]
    if kept.mean() >= 2 and not (kept % 1).any():
        warn(
            "Each row stays in one fold with all its weight. If the weights count equal cases, "
            "no fold is trained on cases like those that it predicts, and the figures are too "
            "poor. Then repeat each row that many times instead."
        )


def _commonest(units: Ints, strata: Ints) -> Ints:
    (unit, stratum), counts = np.unique([units, strata], axis=1, return_counts=True)
    order = np.lexsort((-counts, unit))
    return np.asarray(stratum[order][np.unique(unit[order], return_index=True)[1]])
