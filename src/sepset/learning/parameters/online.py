"""Learning a row at a time: predict from earlier rows only, then learn."""

from collections.abc import Iterable
from math import inf
from numbers import Integral
from typing import Any

import numpy as np

from sepset.checks import one_of, positive, warn_of_no_effect
from sepset.compiling import NONE, Codes, Floats
from sepset.context import Context
from sepset.engine.question import Question
from sepset.engine.single import answer
from sepset.errors import InvalidArgument, counted, listing
from sepset.files import PathLike
from sepset.graph.dag import Graph, dag_of
from sepset.inference.explanation_search import Explanation
from sepset.inference.explanations import mpe
from sepset.learning.parameters.em import EM, METHODS, fitting_record
from sepset.learning.parameters.estimator import Estimate, Estimator
from sepset.learning.parameters.online_files import Saved, read_saved, write_saved
from sepset.learning.parameters.templates import blank_network, known_variables
from sepset.learning.priors import DEFAULT_PRIOR, NetworkPrior, Prior, checked_prior
from sepset.model.evidence import Given, Likelihood
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.dataset import Dataset
from sepset.tables.matching import coded_rows
from sepset.tables.options import declared_variables
from sepset.tables.reading import StatesOption
from sepset.tables.schema import Schema
from sepset.tables.sources import TableLike

_ROWS_A_NETWORK_IS_WORTH = 10
_BLUR = 1e-6  # the share of an even table, where a row is impossible without it
_JITTER = 0.2  # at the first gap, so that a hidden variable's states can come to differ
_FAINTEST = 1e-12  # a row of less weight is forgotten


class OnlineLearner:
    """A learner of the tables of a network, or of a DAG with `states`, from rows as they come.

    With the method "online", each row adds its expected counts, at a cost that does not grow. "em"
    and "hard-em" keep the rows, and rerun over them all from the present tables at each update.
    `forgetting` is the share of its weight that every earlier row loses with each new one. The
    default `prior` is the network itself, worth 10 rows, or BDeu(1) for a DAG.

    >>> import sepset as ss
    >>> states = {"rain": ["yes", "no"], "wet": ["yes", "no"]}
    >>> learner = OnlineLearner(ss.DAG([("rain", "wet")]), states=states)
    >>> learner.update([{"rain": "no", "wet": "no"}, {"rain": "yes", "wet": "yes"}])
    >>> learner.predict({"wet": "no"}).assignment
    {'rain': 'no'}
    """

    def __init__(
        self,
        net: Graph,
        *,
        states: StatesOption = None,
        method: str = "online",
        prior: Prior | str = "auto",
        forgetting: float = 0.0,
        seed: int | None = 0,
        threads: int | None = None,
        max_memory: int | None = None,
        max_work: float | None = None,
    ) -> None:
        if isinstance(prior, str) and prior == "auto":
            prior = (
                NetworkPrior(net, _ROWS_A_NETWORK_IS_WORTH)
                if isinstance(net, Network)
                else DEFAULT_PRIOR
            )
        prior, dag = checked_prior(prior), dag_of(net)
        variables = known_variables(net, prior)
        variables |= declared_variables(states, dag.nodes, variables)
        if continuous := [name for name, each in variables.items() if not each.states]:
            raise InvalidArgument(
                f"An OnlineLearner needs a discrete network, and {continuous[0]!r} is continuous. "
                "To update a mixed one, fit it to the new rows with prior=NetworkPrior(net, rows)."
            )
        if not len(dag):
            raise InvalidArgument("The graph has no nodes.")
        if lacking := [name for name in dag if name not in variables]:
            raise InvalidArgument(f"With a DAG, `states` must give those of {listing(lacking)}.")
        self._method = one_of("method", method, ("online", *METHODS))
        self._forgetting = positive("forgetting", forgetting, below=1, or_zero=True)
        self._context = Context(threads, max_memory, max_work, seed=seed)
        self._variables = [variables[name] for name in sorted(variables)]
        parents = {name: dag.parents(name) for name in dag}
        template = (
            net if isinstance(net, Network) else blank_network(Schema(self._variables), parents)
        )
        self._estimator = Estimator(template, prior, (), self._context)
        self._counts, self._n_rows = np.zeros(len(self._estimator.free)), 0
        self._rows = np.empty((len(dag), 0), np.int32)
        self._jitter_seed: int | None = None
        if _has_idle_parent(template):
            self._jitter_seed = self._context.random_key() % 2**53
        elif seed is None or isinstance(seed, Integral):
            warn_of_no_effect(OnlineLearner, "on tables with no symmetry to break", seed=seed)
        else:
            raise InvalidArgument(f"seed must be a whole number from 0 up, or None, not {seed!r}.")
        self._network: Network | None = None
        self._estimate = self._estimator.given
        if template is not net:
            self._estimate = self._estimator.maximised(self._counts, self._estimate)

    @property
    def network(self) -> Network:
        """The network as it stands."""
        self._network = self._network or self._estimator.network(self._estimate)
        return self._network

    @property
    def n_rows(self) -> int:
        """How many rows it has learned from."""
        return self._n_rows

    def predict(
        self, given: Given | None = None, *, likelihood: Likelihood | None = None
    ) -> Explanation:
        """The most probable states of all that `given` leaves open. It learns nothing."""
        limits: dict[str, Any] = {
            "max_memory": self._context.max_memory,
            "max_work": self._context.max_work,
        }
        return mpe(self.network, given, likelihood=likelihood, **limits)

    def update(
        self,
        rows: Given | Iterable[Given] | TableLike,
        *,
        unknown: Unknown = "error",
        missing: Missing = (),
    ) -> None:
        """Learn from a mapping, a list of them, or a table, in order. An error changes nothing."""
        codes = coded_rows(self._estimator.template, rows, CellRules(unknown, missing))
        codes = codes[:, codes.max(axis=0) != NONE]  # a row with nothing observed is no case
        if not codes.size:
            return
        estimate, counts, seed = self._estimate, self._counts, self._jitter_seed
        if self._method == "online":
            for row in codes.T:
                start = estimate
                if row.min() == NONE:
                    start, seed = self._jittered(estimate, seed), None
                counts = (1 - self._forgetting) * counts + self._expected_counts(start, row)
                estimate = self._estimator.maximised(counts, estimate)
        else:
            if codes.min() == NONE:
                estimate, seed = self._jittered(estimate, seed), None
            estimate, self._rows = self._rerun(estimate, np.hstack([self._rows, codes]))
        self._estimate = estimate
        self._counts = counts
        self._jitter_seed = seed
        self._network = None
        self._n_rows += codes.shape[1]

    def save(self, path: PathLike) -> None:
        """Write all that it needs to go on, as JSON with a version number."""
        estimator = self._estimator
        write_saved(
            Saved(
                self.network, self._method, self._forgetting, self._n_rows, self._jitter_seed,
                estimator.by_node(self._counts), estimator.by_node(estimator.pseudocounts),
                estimator.by_node(estimator.when_unseen), self._rows.T.tolist(),
            ),
            path,
        )  # fmt: skip

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        threads: int | None = None,
        max_memory: int | None = None,
        max_work: float | None = None,
    ) -> "OnlineLearner":
        """The learner that `save` wrote, which goes on as if it had never stopped."""
        with read_saved(path) as saved:
            learner = cls(
                saved.network, method=saved.method, prior=None, forgetting=saved.forgetting,
                threads=threads, max_memory=max_memory, max_work=max_work,
            )  # fmt: skip
            estimator = learner._estimator
            learner._counts = estimator.from_nodes(saved.counts)
            estimator.pseudocounts = estimator.from_nodes(saved.pseudocounts)
            estimator.when_unseen = estimator.from_nodes(saved.when_unseen)
            learner._rows = saved.checked_rows()
            learner._n_rows, learner._jitter_seed = saved.n_rows, saved.jitter_seed
        return learner

    def _expected_counts(self, estimate: Estimate, row: Codes) -> Floats:
        estimator, counts = self._estimator, np.zeros(len(self._counts))
        numbers = estimator.index.numbers(variable.name for variable in self._variables)
        observed = {v: code for v, code in zip(numbers, row.tolist(), strict=True) if code != NONE}
        open_tables = []
        for factor, scope in enumerate(estimator.index.factors.scopes):
            if all(v in observed for v in scope):
                estimator.table(counts, factor)[tuple(observed[v] for v in scope)] = 1
            else:
                open_tables.append(factor)
        for each in (estimate, self._blurred(estimate)) if open_tables else ():
            question = Question(estimator.factors(each), observed, joints=open_tables)
            if (found := answer(question, self._context)).log_total > -inf:
                for factor, posterior in zip(open_tables, found.posteriors, strict=True):
                    estimator.table(counts, factor)[...] = posterior
                break
        return counts

    def _rerun(self, estimate: Estimate, rows: Codes) -> tuple[Estimate, Codes]:
        weights: Floats = np.float64(1 - self._forgetting) ** np.arange(rows.shape[1])[::-1]
        data = Chunk(Schema(self._variables), rows, weights).only(weights > _FAINTEST)
        em = EM(self._estimator, Dataset.of(data, self._context), self._method)
        run = em.run(self._blurred(estimate))
        fitting_record(em, run, None)  # for its warning
        return run.estimate, data.codes

    def _blurred(self, estimate: Estimate) -> Estimate:
        return self._scaled(estimate, estimate.values + _BLUR)

    def _jittered(self, estimate: Estimate, seed: int | None) -> Estimate:
        if seed is None:
            return estimate
        noise = (
            Context(seed=seed).generator().uniform(1 - _JITTER, 1 + _JITTER, len(estimate.values))
        )
        return self._scaled(estimate, estimate.values * noise)

    def _scaled(self, estimate: Estimate, values: Floats) -> Estimate:
        values = self._estimator.normalised(values)
        return estimate._replace(values=np.where(self._estimator.free, values, estimate.values))

    def __repr__(self) -> str:
        return (
            f"<OnlineLearner by the method {self._method!r}, after {counted(self._n_rows, 'row')}>"
        )


def _has_idle_parent(net: Network) -> bool:
    """Whether a table is alike for all states of a parent: if that is hidden, EM is stuck."""
    tables = [node.table for node in net.values() if node._local._STORES_TABLE]
    return any(
        table.shape[axis] > 1 and not np.ptp(table, axis).any()
        for table in tables
        for axis in range(table.ndim - 1)
    )
