"""The kinds of classifier, from naive Bayes upward, and how each is fitted."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, prod
from typing import NamedTuple

import numpy as np

from sepset.classify.aode import aode, aode_entries
from sepset.classify.folds import N_FOLDS, Fold, distinct, enough, folds, keys_of
from sepset.classify.logistic import coarsened, tilted_forest
from sepset.classify.model import Classifier, Model, estimated
from sepset.classify.rules import rules
from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.learning.continuous.statistics import straightened
from sepset.learning.counting.counter import FamilyCounter
from sepset.learning.graphs.budget import Budget
from sepset.learning.graphs.constraints import MAX_TABLE_ENTRIES, Constraints, Parents
from sepset.learning.graphs.scorer import families_of
from sepset.learning.graphs.search import Outcome, Search, fitted
from sepset.learning.graphs.tractability import MAX_ENTRIES, Tractability
from sepset.learning.parameters.em import Limits
from sepset.learning.parameters.sufficient_statistics import family_counts
from sepset.learning.prediction.cases import completed
from sepset.learning.prediction.regression_path import Scores, regression_path
from sepset.learning.priors import Prior
from sepset.tables.chunks import Chunk, concatenated
from sepset.tables.dataset import Dataset

STRUCTURES = ("naive", "tan", "kdb", "aode", "learned")
DENSE = ("lda", "qda")  # each continuous feature depends on all those before it
DISCRIMINATIVE = ("logistic", "rules")  # fitted to predict the class
KINDS = (*STRUCTURES, *DENSE, *DISCRIMINATIVE)

_EM_LIMITS = Limits(1e-5, 100)  # a finer fit changes no prediction
_MOST_EM_ENTRIES = 10_000  # larger tables are counted from the rows that show their variables
_MOST_AODE_ENTRIES = 5 * 10**6  # where it is only one candidate
_MOST_DENSE_NUMBERS = 100  # the same
_SWEEPS, _ROUGH_SWEEPS = 15, 4  # of proportional fitting
_MOST_PAIR_ENTRIES = 2**16  # in a table of "logistic"


class Structure(NamedTuple):
    """A kind of classifier, such as "tan"."""

    kind: str
    k: int = 0  # for "kdb"
    is_gaussian: bool = False  # whether it has continuous features

    def __str__(self) -> str:
        name = f"kdb, k={self.k}" if self.kind == "kdb" else self.kind
        return f"gaussian {name}" if self.is_gaussian and self.kind not in DENSE else name

    @property
    def is_possible(self) -> bool:
        return self.kind not in ("aode", "rules") if self.is_gaussian else self.kind not in DENSE


def candidates(kinds: Collection[str], max_k: int, data: Chunk, target: int) -> list[Structure]:
    """Return the structures to compare, less any that would repeat a simpler one or be huge."""
    n_numbers = len(data.schema.continuous)
    n_features = int(np.sum(np.delete(data.sizes, target) > 1)) + n_numbers
    is_apt = {
        "tan": n_features > 1,
        "aode": n_features > 2 and aode_entries(data, target) <= _MOST_AODE_ENTRIES,
        "logistic": n_numbers <= _MOST_DENSE_NUMBERS,
        "lda": n_numbers <= _MOST_DENSE_NUMBERS,
        "qda": 1 < n_numbers <= _MOST_DENSE_NUMBERS,
    }
    ks = range(2, max(2, min(max_k, n_features - 1)) + 1)
    every = [
        Structure(kind, k, n_numbers > 0) for kind in KINDS for k in (ks if kind == "kdb" else [0])
    ]
    chosen = [each for each in every if each.kind in kinds and each.is_possible]
    return [each for each in chosen if is_apt.get(each.kind, each.k < max(n_features, 1))]


@dataclass(frozen=True)
class Trainer:
    """One table, to which any structure can be fitted. They share their common work.

    A penalty is chosen on `folds`, by default its own. If it `is_rough`, a fit is only to be
    compared with others, and takes less trouble.
    """

    data: Chunk
    target: int
    prior: Prior
    context: Context
    folds: list[Fold] | None = None
    is_rough: bool = False

    def fit(self, structure: Structure) -> Classifier:
        if structure.kind == "aode":
            return aode(self.data, self.target, self.prior, self.context)
        if structure.kind == "rules":
            return rules(self._filled, self.target, self.prior)
        if structure.kind == "logistic":
            return self.logistic(self.regressions[-1])
        data, graph = self.data, self.graph(structure)
        # In naive Bayes a gap is in a leaf, so counting what is observed is what EM would reach.
        if (
            data.has_gaps
            and not self.is_rough
            and structure.kind != "naive"
            and (self._is_small(graph) or structure.kind == "learned")
        ):
            em, run = fitted(self.dataset, graph, self.prior, limits=_EM_LIMITS)
            return Model.of(em.estimator.network(run.estimate), data.variables, self.target)
        families = families_of(graph)
        tables = [estimated(counts, self.prior) for counts in family_counts(data, families)]
        n_parameters = sum(table.size - table.size // table.shape[-1] for table in tables)
        return Model(data.variables, self.target, families, tables, n_parameters)

    def graph(self, structure: Structure) -> Parents:
        if structure.kind == "learned":
            return self._learned().graph
        if structure.kind == "naive" or len(self._features) < 2:
            return self._naive()
        return self._tree() if structure.kind == "tan" else self._k_dependence(structure.k)

    @cached_property
    def _distinct(self) -> tuple[Chunk, Ints]:
        """The rows in a form that their order and repetition do not change, and where each went."""
        rows, places = distinct(keys_of(self.data), self.data.weights)
        return rows.of(self.data), places

    @cached_property
    def _folds(self) -> list[Fold]:
        if self.folds is not None:
            return self.folds
        every = folds(keys_of(self.data), self.data, self.target, N_FOLDS, self.context)
        return enough(every, self.data, self.target)

    @cached_property
    def regressions(self) -> list[Scores]:
        """The logistic regression without each fold, and last that of all the rows."""
        rows, places = self._distinct
        tests = (fold.test for fold in self._folds)
        held = [np.bincount(places[own], n, rows.n_rows).astype(np.float64) for own, n in tests]
        return regression_path(straightened(rows), self.target, held)

    @cached_property
    def _filled(self) -> Chunk:
        """The rows with their gaps drawn from naive Bayes."""
        rows = self._distinct[0]
        if not rows.has_gaps:
            return rows
        net, key = self.fit(Structure("naive")).network, self.context.random_key()
        return concatenated(
            [*completed(net, Dataset.of(rows, self.context), key).each(lambda own: own)]
        )

    def logistic(self, scores: Scores) -> Classifier:
        """Return a regression as a network, in which the features are joined as in a TAN."""
        above, coarse = {}, replace(self, data=coarsened(self.data, self.target))
        for v, parents in enumerate(coarse.graph(Structure("tan"))):
            if v != self.target:
                is_small = prod(self.data.sizes[[*parents, v]].tolist()) <= _MOST_PAIR_ENTRIES
                above[v] = parents[1] if len(parents) > 1 and is_small else NONE
        sweeps = _ROUGH_SWEEPS if self.is_rough else _SWEEPS
        return tilted_forest(self._distinct[0], self.target, scores, above, self.prior, sweeps)

    def _is_small(self, graph: Parents) -> bool:
        entries = (prod(self.data.sizes[[*family]].tolist()) for family in families_of(graph))
        return bool(sum(entries) <= _MOST_EM_ENTRIES)

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.of(self.data, self.context)

    @cached_property
    def _features(self) -> list[int]:
        return [v for v, size in enumerate(self.data.sizes) if v != self.target and size > 1]

    @cached_property
    def _information(self) -> tuple[Floats, Floats]:
        """G² of each variable with the class, and of each pair given the class."""
        n = len(self.data.variables)
        families = [(self.target, v) if v != self.target else (v,) for v in range(n)]
        found = FamilyCounter(self.dataset).statistics(families, pearson=False)
        # Rounded, so that what is equal but for rounding error ties, and the first name wins.
        found = np.round(found / self.data.total_weight, 10)
        return found[self.target], np.maximum(found, found.T)

    def _naive(self) -> Parents:
        return [() if v == self.target else (self.target,) for v in range(len(self.data.variables))]

    def _tree(self) -> Parents:
        """TAN (Friedman, Geiger and Goldszmidt, 1997), rooted at the most telling feature."""
        from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

        features, graph, (with_class, between) = self._features, self._naive(), self._information
        shared = between[np.ix_(features, features)]
        tree = minimum_spanning_tree(np.triu(1 + shared.max() - shared, 1))
        _, above = breadth_first_order(tree, int(with_class[features].argmax()), directed=False)
        for child, parent in zip(features, above.tolist(), strict=True):
            graph[child] += (features[parent],) if parent >= 0 else ()
        return graph

    def _k_dependence(self, k: int) -> Parents:
        """Each feature depends on up to k that tell more about the class (Sahami, 1996)."""
        graph, (with_class, between), sizes = self._naive(), self._information, self.data.sizes
        order = sorted(self._features, key=lambda v: -with_class[v])
        for place, child in enumerate(order):
            for parent in sorted(order[:place], key=lambda v: -between[child, v])[:k]:
                if prod(sizes[[*graph[child], parent, child]].tolist()) <= MAX_TABLE_ENTRIES:
                    graph[child] += (parent,)

        def losses(families: list[tuple[int, ...]]) -> dict[tuple[int, int], float]:
            arcs = ((v, family[-1]) for family in families for v in family[:-1])
            return {arc: between[arc] for arc in arcs if arc[0] != self.target}

        return Tractability.of(self.dataset, MAX_ENTRIES).thinned(graph, losses)[0]

    def _learned(self) -> Outcome:
        """As one candidate of many it gets one step of annealing, with the gaps filled once."""
        is_brief = self.is_rough or self.folds is not None
        data = Dataset.of(self._filled, self.context) if is_brief else self.dataset
        free = Constraints.checked(data, (), (), (), None)
        search = Search(
            "annealing", "bic", free, 1 if is_brief else None, "g2", 0.05,
            MAX_ENTRIES, inf, self.context, False, free.required, additive=True,
        )  # fmt: skip
        return search.run(data, self.context.generator(), Budget())
