"""The scikit-learn estimator."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from sepset.checks import flag, one_of, whole
from sepset.classify import inputs
from sepset.classify.folds import N_FOLDS
from sepset.classify.gaussian import GaussianModel
from sepset.classify.model import Classifier, Model
from sepset.classify.racing import winner
from sepset.classify.readings import Readings
from sepset.classify.structures import DISCRIMINATIVE, KINDS, Structure, Trainer
from sepset.classify.validation import decided
from sepset.compiling import Floats
from sepset.context import Context
from sepset.errors import DataError, InvalidArgument, counted, listing, needing_extra, warn
from sepset.graph.dag import Graph, Names, dag_of
from sepset.labels import Labels, by_row_label, is_reordered
from sepset.learning.fitting import em_for
from sepset.learning.parameters.restarts import best_fit
from sepset.learning.parameters.templates import known_variables, template_for
from sepset.learning.priors import Prior, Pseudocount, checked_prior
from sepset.model.network import Network
from sepset.tables.binning import DEFAULT_BINS
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.columns import EncodedColumn, checked_weights
from sepset.tables.matching import kept_columns, match_columns
from sepset.tables.options import warn_of_no_numbers
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader
from sepset.tables.schema import Variable
from sepset.tables.sources import in_memory
from sepset.tables.sources.interface import Source

with needing_extra("sklearn", "Classifying"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )

DEFAULT_SMOOTHING = Pseudocount(0.5)

_AUTO_MAX_K, _AUTO_FOLDS = 4, N_FOLDS
_MOST_FOR_A_SEARCH = 300  # variables; "auto" learns no graph over more, or for few rows
_FINER_BINS = 20  # neighbouring bins share their effects or their rule, so more cost little


class _UsualBins(int):
    """The default of `bins`, which can be told from the same number given on purpose."""

    def __call__(self, structure: object) -> int | None:
        """Return the larger number that a structure may take instead."""
        is_finer = isinstance(structure, str) and structure in ("auto", *DISCRIMINATIVE)
        return _FINER_BINS if is_finer else None


_USUAL_BINS = _UsualBins(DEFAULT_BINS)


class BayesNetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A Bayesian network classifier for text, numbers and gaps as they are.

    `structure` is "naive", "tan", "kdb" (each feature depends on up to `k` others), "aode",
    "learned", "logistic" (a logistic regression), "rules" (a decision tree), or a DAG or Network of
    your own. "auto" picks among the named ones by cross-validation. `loss` is a matrix [true,
    predicted], or a mapping from such pairs, and `predict` then gives the class of least expected
    loss. Columns are read as `learn` reads them. Unless `bins` is given, "logistic" and "rules"
    get 20.

    With `continuous=True`, or a list of names, columns of numbers become `GaussianNode`s in place
    of bins, and skewed ones get a transform unless `straighten` is False. `structure` may then be
    "lda" or "qda", linear or quadratic discriminant analysis. With `continuous="auto"`,
    cross-validation says whether bins or numbers predict better.

    After `fit`, `network_` is the network, `target_` the name of the class in it, `structure_` what
    was chosen, and `left_out_` the columns that were not used.

    >>> import sepset as ss
    >>> cases = ss.sample(ss.example("flu"), 2000, seed=1)
    >>> model = BayesNetClassifier("naive").fit(cases.drop("Sinus"), cases["Sinus"])
    >>> model.score(cases.drop("Sinus"), cases["Sinus"]) > 0.9, model.network_["Nose"].parents
    (True, ('Sinus',))
    """

    def __init__(
        self,
        structure: str | Graph = "auto",
        *,
        k: int = 2,
        prior: Prior | str = "auto",
        loss: Any = None,
        ignore: Names = (),
        states: StatesOption = None,
        bins: BinsOption = _USUAL_BINS,
        continuous: Continuous = False,
        straighten: bool = True,
        unknown: Unknown = "missing",
        missing: Missing = (),
        seed: int | None = 0,
        threads: int | None = None,
        max_memory: int | None = None,
        max_work: float | None = None,
    ) -> None:
        self.structure, self.k, self.prior, self.loss = structure, k, prior, loss
        self.ignore, self.states, self.bins = ignore, states, bins
        # Not `transform`, as in `learn`: scikit-learn would take that for a transformer's method.
        self.continuous, self.straighten = continuous, straighten
        self.unknown, self.missing, self.seed = unknown, missing, seed
        self.threads, self.max_memory, self.max_work = threads, max_memory, max_work

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of `X` and their classes `y`. A weight of 3 is three such rows."""
        if y is None:
            raise DataError("The classifier requires y to be passed, but the target y is None.")
        source, name = self._source(X, reset=True), getattr(y, "name", None)
        if is_reordered(y, X):
            warn(
                "y has the index of X in another order. As in scikit-learn, they are matched by "
                "position. To match them by label, pass y.loc[X.index]."
            )
        y, sample_weight = inputs.plain_classes(y), by_row_label(sample_weight, X, "The weights")
        y = column_or_1d(check_array(y, dtype=None, ensure_2d=False, input_name="y"), warn=True)
        check_consistent_length(y, range(source.max_rows))
        check_classification_targets(y)
        weights = None if sample_weight is None else checked_weights(sample_weight, len(y), "X")
        self._places = kept = kept_columns(source, self.ignore)
        if not isinstance(self.structure, str):
            nodes = dag_of(self.structure)._labels
            known = known_variables(self.structure, None).values()
            self._places = match_columns(source, nodes, range(len(source.names)), known)
            if used := [v for v, place in self._places.items() if place not in kept.values()]:
                raise InvalidArgument(f"{listing(used)} is in the graph, so it cannot be ignored.")
        columns = inputs.columns_of(source, self._places, self._context().n_threads)
        self.target_ = self._target_name(name, source.names)
        if not self.straighten:
            warn_of_no_numbers(BayesNetClassifier, self.continuous, straighten=self.straighten)
        readings = self._prepare(columns, y, weights)
        if not isinstance(self.structure, str):
            unused = (name for name, place in kept.items() if place not in self._places.values())
            self.left_out_ = dict.fromkeys(unused, "it is not in the graph")
            model = self._own_graph(self.structure, readings.first)
            return self._adopt(model, Structure("given"), readings)
        kind = one_of("structure", self.structure, ("auto", *KINDS))
        if kind == "auto":
            data = readings.first.data
            is_wide = len(data.schema.nodes) > min(_MOST_FOR_A_SEARCH, data.total_weight / 2)
            kinds = [each for each in KINDS if not (is_wide and each == "learned")]
            structures = readings.candidates(kinds, _AUTO_MAX_K)
        else:
            structures = readings.forms(kind, whole("k", self.k, 0) if kind == "kdb" else 0)
        structure = structures[0]
        if len(structures) > 1:
            structure, readings = winner(readings, structures, _AUTO_FOLDS, self._loss)
        return self._adopt(readings.fit(structure), structure, readings)

    def predict_proba(self, X: Any) -> Floats:
        """The exact posterior of each of `classes_`, given what each row shows."""
        check_is_fitted(self)
        source = self._source(X, reset=False)
        columns = inputs.columns_of(source, self._places, self._context().n_threads)
        rules = CellRules(self.unknown, self.missing)
        return self._posteriors(inputs.coded(self._schema, columns, source.max_rows, rules))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def predict(self, X: Any) -> Any:
        """Each row's most probable class or, with `loss`, the one of least expected loss."""
        found = self.predict_proba(X)
        return self.classes_[decided(found, inputs.loss_matrix(self.loss, self.classes_.tolist()))]

    @property
    def network_(self) -> Network:
        """The fitted network. Those of "aode" and "rules" have one hidden variable."""
        check_is_fitted(self)
        return self._model.network

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _context(self) -> Context:
        return Context(self.threads, self.max_memory, self.max_work, seed=self.seed)

    def _source(self, table: Any, reset: bool) -> Source:
        if inputs.needs_reading(table):
            table = in_memory(table)
        elif not inputs.is_frame(table):
            # NumPy would turn a list's numbers and gaps into text if one cell were text.
            table = np.array(table, object) if isinstance(table, list) else table
            table = check_array(table, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, table, reset=reset, skip_check_array=True)
        return inputs.as_source(table)

    def _target_name(self, given: object, headings: list[str]) -> str:
        name = given if isinstance(given, str) and given.strip() else "class"
        if isinstance(self.structure, str):
            while name in headings:
                name += "_"
            return name
        rest = [node for node in dag_of(self.structure) if node not in self._places]
        if name not in rest and len(rest) != 1:
            raise InvalidArgument(
                "The class is the graph's one node that is no column of X, or the one that y is "
                f"named after. Here {listing(rest) or 'no nodes'} have no column."
            )
        return name if name in rest else rest[0]

    def _prepare(
        self, columns: Mapping[str, EncodedColumn], y: Any, weights: Floats | None
    ) -> Readings:
        """Find the variables, and code the rows that have any weight."""
        self.classes_, places = np.unique(y, return_inverse=True)
        self._loss = inputs.loss_matrix(self.loss, self.classes_.tolist())
        prior = DEFAULT_SMOOTHING if inputs.is_auto(self.prior) else checked_prior(self.prior)
        labels, graph = inputs.class_labels(self.classes_.tolist()), self.structure
        rules = CellRules(self.unknown, self.missing)
        headings = {self.target_: self.target_} | {n: c.heading for n, c in columns.items()}
        inputs.check_classes(labels, places, rules.matched(headings).of(self.target_))
        known = {self.target_: Variable(self.target_, labels)}
        known |= {} if isinstance(graph, str) else known_variables(graph, prior)
        if not known[self.target_].states:
            raise InvalidArgument(
                f"The class {self.target_!r} is continuous, and must have states."
            )
        target = Labels(known[self.target_].states)
        self._class_places = [target.index(c, f"state of {self.target_!r}") for c in labels]
        every = {
            self.target_: EncodedColumn(self.target_, labels, places.astype(np.int32), None),
            **columns,
        }
        names = list(every) if isinstance(graph, str) else dag_of(graph).nodes
        both_ways = inputs.is_auto(self.continuous)
        if both_ways and not isinstance(graph, str):
            warn("continuous='auto' has no effect on a graph of your own. Use True, or names.")
        reader = TableReader(
            rules, None, self.states, self.bins, self._context(),
            False if both_ways else self.continuous, flag("straighten", self.straighten),
        )  # fmt: skip
        data = reader.whole(inputs.LABEL, every, weights, names, known, isinstance(graph, str))
        if len(data.schema.nodes) == 1:
            raise DataError("There is no column to predict the class from.")
        self.left_out_ = dict(data.schema.left_out)
        reader = replace(reader, rules=rules.matched(dict.fromkeys(names) | headings))
        both_ways = both_ways and isinstance(graph, str)
        finer = self.bins(graph) if isinstance(self.bins, _UsualBins) else None
        return Readings.of(data, every, reader, self.target_, prior, both_ways, finer)

    def _own_graph(self, graph: Graph, trainer: Trainer) -> Classifier:
        data, prior, context = trainer.dataset, trainer.prior, trainer.context
        em = em_for(template_for(graph, data), data, prior)
        net = best_fit(em, prior, isinstance(graph, Network), context)
        if net.continuous:
            return GaussianModel(net, trainer.target)
        return Model.of(net, data.variables, trainer.target)

    def _adopt(self, model: Classifier, structure: Structure, readings: Readings) -> Self:
        self._schema = readings.trainer(structure).data.schema
        self._model, self.structure_, self.n_parameters_ = model, str(structure), model.n_parameters
        return self

    def _posteriors(self, data: Chunk) -> Floats:
        context = self._context()
        found = self._model.posteriors(data, context)[:, self._class_places]
        if len(rows := np.flatnonzero(~(found.sum(axis=1) > 0))):
            warn(
                f"{counted(len(rows), 'row')}, starting with row {rows[0] + 1}, cannot occur in "
                "any class, and got the classes' overall shares. A prior would prevent this."
            )
            nothing = inputs.coded(self._schema, {}, 1, CellRules(self.unknown, ()))
            found[rows] = self._model.posteriors(nothing, context)[:, self._class_places]
        return np.asarray(found / found.sum(axis=1, keepdims=True))
