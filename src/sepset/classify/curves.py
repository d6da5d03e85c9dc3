"""Learning curves, between the baselines of the empty and the complete graph."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sepset.classify.folds import Rows, with_ranks
from sepset.classify.readings import Readings
from sepset.classify.structures import Structure
from sepset.classify.validation import measured
from sepset.tables.chunks import Chunk, concatenated
from sepset.tables.distinct import canonical_rows

EMPTY, COMPLETE = "empty graph", "complete graph"

_POINTS, _FEWEST_ROWS = 6, 20


def learning_curves(
    readings: Readings, structures: Sequence[Structure], n_folds: int
) -> pl.DataFrame:
    trainer, context = readings.first, readings.first.context
    rng, target, found = context.generator(), trainer.target, []
    most = max(1, int(trainer.data.total_weight * (n_folds - 1) // n_folds))
    sizes = np.unique(np.geomspace(min(_FEWEST_ROWS, most), most, _POINTS).round().astype(int))
    for train, test in readings.folds(n_folds):
        assert train.weights is not None
        rows = rng.permutation(train.places.repeat(train.weights.round().astype(int)))
        for size in sizes.tolist():
            own, tests = readings.split(Rows(rows[:size], None), test)
            errors = _baselines(own.first.data, tests[0], target)
            for each in {*structures}:
                model, data = own.fit(each), tests[own.place(each)]
                errors[str(each)] = measured(model, data, None, context).error
            found += [(name, size, error) for name, error in errors.items()]
    frame = pl.DataFrame(found, ["structure", "rows", "error"], orient="row")
    return frame.group_by("structure", "rows").mean().sort("structure", "rows")


def _baselines(train: Chunk, test: Chunk, target: int) -> dict[str, float]:
    """For the complete graph, a gap is one more value, and a new row gets the commonest class."""
    labels, n = train.codes[target], train.codes.shape[1]
    both = concatenated([train, test])
    numbers = () if both.numbers is None else both.numbers
    _, group = canonical_rows(with_ranks(np.delete(both.codes, target, axis=0), numbers))
    votes = np.zeros((group.max() + 1, train.sizes[target]))
    np.add.at(votes, (group[:n], labels), 1)
    overall = votes.sum(axis=0) / (n + 1)  # under one vote, so it only breaks ties
    guesses = {EMPTY: overall.argmax(), COMPLETE: (votes + overall).argmax(axis=1)[group[n:]]}
    return {
        name: float(np.average(guess != test.codes[target], weights=test.weights))
        for name, guess in guesses.items()
    }
