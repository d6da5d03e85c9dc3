"""Conditional linear Gaussian classifiers, whose continuous features are `GaussianNode`s.

The discrete features are joined as in any other classifier, and never have a continuous parent.
So a row may have gaps anywhere, and still gets the exact posterior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sepset.classify.logistic import tilted_gaussian
from sepset.classify.structures import DENSE, Structure, Trainer
from sepset.compiling import Floats
from sepset.context import Context
from sepset.inference.continuous.likelihoods import check_exact
from sepset.inference.continuous.model import mixed_model
from sepset.inference.continuous.solver import Solver
from sepset.inference.continuous.summaries import summarise
from sepset.learning.continuous.completion import with_drawn_fillings
from sepset.learning.continuous.counter import MixedCounter
from sepset.learning.continuous.statistics import straightened
from sepset.learning.graphs.constraints import Parents
from sepset.learning.graphs.scorer import families_of
from sepset.learning.graphs.search import fitted
from sepset.learning.graphs.tractability import MAX_ENTRIES, Tractability
from sepset.learning.parameters.em import Limits
from sepset.learning.prediction.regression_path import Scores
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.dataset import Dataset
from sepset.tables.schema import Schema

_EM_TOLERANCE, _EM_ITERATIONS = 1e-3, 30
_DRAWS = 2  # for each row with gaps, in the table that arcs are chosen from


@dataclass(frozen=True)
class GaussianModel:
    """A fitted classifier that is a mixed network. `target` is the class's place in the codes."""

    network: Network
    target: int

    @property
    def n_parameters(self) -> int:
        return self.network.n_parameters

    def posteriors(self, data: Chunk, context: Context) -> Floats:
        """Rows × classes; NaN for an impossible row. The target's own codes are not looked at."""
        assert data.numbers is not None
        model, asked = mixed_model(self.network), [data.names[self.target]]
        features = [name for name in data.names if name not in asked]
        codes = np.delete(data.codes, self.target, axis=0)
        rows = model.rows(features, codes, data.numbers, lambda row: f"row {row + 1}")
        check_exact(model, rows, asked)
        solver = Solver(model, model.index.factors, context, n_rows=data.n_rows)
        found = np.empty((data.sizes[self.target], data.n_rows))
        summarise(solver, rows, data.numbers, asked, found)
        return found.T


@dataclass(frozen=True)
class GaussianTrainer(Trainer):
    """A table with continuous columns, which are numbered after the discrete ones.

    A number's parents are chosen by BIC. The class is always among them, unless it is "learned".
    """

    def fit(self, structure: Structure) -> GaussianModel:
        if structure.kind == "logistic":
            return self.logistic(self.regressions[-1])
        graph, additive = self._graph_and_forms(structure)
        # In naive Bayes EM starts at its answer, and large tables only get worse from more steps.
        is_brief = (
            structure.kind == "naive"
            or self.is_rough
            or not self._is_small(graph[: len(self.data.names)])
        )
        limits = Limits(_EM_TOLERANCE, 1 if is_brief else _EM_ITERATIONS)
        em, run = fitted(self.dataset, graph, self.prior, None, limits, additive)
        return GaussianModel(em.estimator.network(run.estimate), self.target)

    def logistic(self, scores: Scores) -> GaussianModel:
        nodes, scores = tilted_gaussian(straightened(self._distinct[0]), self.target, scores)
        discrete = self._discrete.logistic(scores).network
        return GaussianModel(Network([*discrete.values(), *nodes]), self.target)

    def _graph_and_forms(self, structure: Structure) -> tuple[Parents, list[int]]:
        """Return the graph, and the numbers whose discrete parents only add to the mean."""
        kind, numbers = structure.kind, self._numbers
        if kind == "learned":
            outcome = self._learned()
            return outcome.graph, list(outcome.additive)
        graph = self._discrete.graph(Structure("naive") if kind in DENSE else structure)
        if kind == "naive":
            return graph + [(self.target,)] * len(numbers), []
        if kind in DENSE:
            graph += [(self.target, *range(numbers.start, v)) for v in numbers]
            return graph, list(numbers) if kind == "lda" else []
        graph += self._number_tree() if kind == "tan" else self._best_parents(structure.k)
        graph = Tractability.of(self.dataset, MAX_ENTRIES).thinned(graph, self._losses)[0]
        rule, families = self._counter.rule("bic"), families_of(graph)
        return graph, [v for v in numbers if self._counter.is_additive(rule, families[v])]

    @property
    def _numbers(self) -> range:
        return range(len(self.data.names), len(self.data.schema.nodes))

    @cached_property
    def _discrete(self) -> Trainer:
        data = Chunk(Schema(self.data.variables), self.data.codes, self.data.weights)
        return Trainer(data, self.target, self.prior, self.context)

    @cached_property
    def _counter(self) -> MixedCounter:
        """Scores need whole rows, so naive Bayes fills the gaps with draws."""
        data: Dataset = self.dataset
        if data.has_gaps:
            net = self.fit(Structure("naive")).network
            data = with_drawn_fillings(net, data, _DRAWS, self.context.random_key())
        return MixedCounter(data, len(self._numbers), additive=True)

    def _gains(self, parents: Parents) -> Floats:
        """Numbers × variables: what each further parent would add to each number's BIC."""
        families = [(*own, v) for v, own in zip(self._numbers, parents, strict=True)]
        scores, _ = self._counter.scores(self._counter.rule("bic"), families, [])
        # Rounded, so that what is equal but for rounding error ties, and the first name wins.
        gains = np.round((scores[:, 1:] - scores[:, :1]) / self.data.total_weight, 8)
        for own, family in zip(gains, families, strict=True):
            own[[*family, self.target]] = -np.inf
        return gains

    @cached_property
    def _first_gains(self) -> Floats:
        return self._gains([(self.target,)] * len(self._numbers))

    @cached_property
    def _ranks(self) -> np.ndarray:
        """Each number's place in the order of how much they tell about the class."""
        families = [family for v in self._numbers for family in ((v,), (self.target, v))]
        _, scores = self._counter.scores(self._counter.rule("bic"), [], families)
        losses = np.round((scores[::2] - scores[1::2]) / self.data.total_weight, 8)
        return np.asarray(losses.argsort(kind="stable").argsort())

    def _number_tree(self) -> Parents:
        """Each number's parents in a TAN, grown from the discrete features by Prim's method."""
        first, parents = self._numbers.start, [(self.target,)] * len(self._numbers)
        is_joined: np.ndarray = np.arange(self._numbers.stop) < first
        graph: Parents = list(parents)
        while len(waiting := np.flatnonzero(~is_joined[first:])):
            gains = np.where(is_joined, self._first_gains[waiting], -np.inf)
            place, parent = divmod(int(gains.argmax()), len(is_joined))
            if gains[place, parent] > 0:
                graph[waiting[place]] = tuple(sorted((self.target, parent)))
            else:
                place = int(self._ranks[waiting].argmin())
            is_joined[first + waiting[place]] = True
        return graph

    def _best_parents(self, k: int) -> Parents:
        """Each number takes, one by one, up to k discrete features or more telling numbers."""
        graph: Parents = [(self.target,)] * len(self._numbers)
        is_open = np.ones(self._first_gains.shape, bool)
        is_open[:, self._numbers.start :] = np.greater.outer(self._ranks, self._ranks)
        for turn in range(k):
            gains = np.where(is_open, self._gains(graph) if turn else self._first_gains, -np.inf)
            if not len(gaining := np.flatnonzero(gains.max(axis=1) > 0)):
                break
            for place in gaining:
                graph[place] = tuple(sorted((*graph[place], int(gains[place].argmax()))))
        return graph

    def _losses(self, families: list[tuple[int, ...]]) -> dict[tuple[int, int], float]:
        first = self._numbers.start
        arcs = ((v, family[-1]) for family in families[first:] for v in family[:-1])
        return {(v, w): self._first_gains[w - first, v] for v, w in arcs if v != self.target}
