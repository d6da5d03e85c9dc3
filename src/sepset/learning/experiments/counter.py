"""Scores for a search on experiments: a variable's families count the rows that left it alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.learning.counting.counter import Family
from sepset.learning.counting.scores import Score, ScoreRule
from sepset.learning.experiments.checks import cannot_use
from sepset.learning.parameters.regimes import under_regimes
from sepset.tables.dataset import Dataset


class ExperimentalCounter:
    """An ordinary counter for each set of regimes that leaves some variable alone.

    All use the whole table's rule, so that a parameter has one price, and graphs that the
    experiments cannot tell apart have one score.
    """

    def __init__(self, data: Dataset, counter_for: Callable[[Dataset], Any]) -> None:
        regimes, weights = data.schema.regimes, data.regime_weights
        used = tuple(np.flatnonzero(weights).tolist())
        self._keys = [tuple(r for r in used if n not in regimes[r]) for n in data.schema.nodes]
        keys = dict.fromkeys(key for key in (used, *self._keys) if key)
        self._counters = {key: counter_for(under_regimes(data, key)) for key in keys}
        self._whole = self._counters[used]
        self.sizes: list[int] = self._whole.sizes
        self.total_weight, self._is_mixed = data.total_weight, bool(data.schema.continuous)

    def rule(self, score: Score) -> ScoreRule:
        found: ScoreRule = self._whole.rule(score)
        return found

    def entries(self, family: Sequence[int]) -> int:
        return int(self._whole.entries(family))

    def n_parameters(self, rule: ScoreRule, family: Family) -> int:
        return int(self._counter_of(family).n_parameters(rule, family))

    def is_additive(self, rule: ScoreRule, family: Family) -> bool:
        return self._is_mixed and bool(self._counter_of(family).is_additive(rule, family))

    def scores(
        self, rule: ScoreRule, extended: Sequence[Family], plain: Sequence[Family], *by_family: Any
    ) -> tuple[Floats, Floats]:
        """As a `FamilyCounter`'s. To a variable that was always set, any parent is a loss.

        Any further arrays have a row for each of the `extended`, and are passed on with it.
        """
        wide, single = np.empty((len(extended), 1 + len(self.sizes))), np.empty(len(plain))
        for key, of_wide, of_plain in self._batches(extended, plain):
            first, second = [extended[i] for i in of_wide], [plain[i] for i in of_plain]
            if key:
                wide[of_wide], single[of_plain] = self._counters[key].scores(
                    rule, first, second, *(each[of_wide] for each in by_family)
                )
            else:
                wide[of_wide], single[of_plain] = -np.inf, [-len(family) for family in second]
                wide[of_wide, 0] = [-len(family) for family in first]
        return wide, single

    def p_values(
        self, families: Sequence[Family], others: Sequence[Sequence[int]], pearson: bool
    ) -> Floats:
        raise cannot_use("pc")

    def _counter_of(self, family: Family) -> Any:
        return self._counters.get(self._keys[family[-1]], self._whole)

    def _batches(
        self, extended: Sequence[Family], plain: Sequence[Family]
    ) -> Iterator[tuple[tuple[int, ...], list[int], list[int]]]:
        places = defaultdict[tuple[int, ...], tuple[list[int], list[int]]](lambda: ([], []))
        for kind, families in enumerate((extended, plain)):
            for place, family in enumerate(families):
                places[self._keys[family[-1]]][kind].append(place)
        return ((key, *own) for key, own in places.items())
