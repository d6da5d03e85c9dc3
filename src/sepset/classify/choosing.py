"""Choosing a classifier on some rows, and judging it on the others."""

from collections.abc import Iterable, Mapping
from functools import partial
from math import inf
from numbers import Integral
from typing import Any

import numpy as np

from sepset.checks import flag, one_of, positive, whole
from sepset.classify import inputs
from sepset.classify.candidates import Candidate, obstacle_in, training_gap
from sepset.classify.classifier import BayesNetClassifier
from sepset.classify.curves import learning_curves
from sepset.classify.selection import Selection
from sepset.classify.structures import DENSE, KINDS, STRUCTURES, Trainer
from sepset.classify.validation import cross_validated, decided, measured
from sepset.compiling import NONE, Floats
from sepset.context import Context
from sepset.errors import DataError, InvalidArgument, collecting_warnings, counted, warn
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels
from sepset.learning.priors import Prior
from sepset.progress import ProgressOption
from sepset.tables.binning import DEFAULT_BINS, EqualWidthBins, TargetBins
from sepset.tables.coding import CellRules, Coder, Missing, Unknown
from sepset.tables.column_profile import ColumnProfile, warn_of_remarks
from sepset.tables.columns import EncodedColumn
from sepset.tables.matching import kept_columns
from sepset.tables.options import warn_of_no_numbers
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader
from sepset.tables.schema import Schema
from sepset.tables.sources import TableLike
from sepset.tables.sources.interface import Origin
from sepset.tables.value_counts import ValueCounts
from sepset.theory.bounds import Bound, held_out_bound

_CRITERIA = {"error": "error", "log-loss": "log_loss", "bound": "bound"}


def select(
    data: TableLike,
    target: str,
    *,
    by: str = "error",
    structures: Iterable[str] = STRUCTURES,
    max_k: int = 3,
    folds: int = 5,
    held_out: float = 0.25,
    delta: float = 0.05,
    refit_all: bool = False,
    prior: Prior | str = "auto",
    ignore: Names = (),
    states: StatesOption = None,
    bins: BinsOption = DEFAULT_BINS,
    continuous: Continuous = False,
    transform: bool = True,
    unknown: Unknown = "missing",
    missing: Missing = (),
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    progress: ProgressOption = False,
) -> Selection:
    """Compare classifiers of the column `target`, from naive Bayes upward, and judge the winner.

    A random share of the rows is `held_out` before anything is looked at. On the rest, the winner
    is chosen `by` cross-validated "error" or "log-loss", or by its "bound", and is refitted. Its
    error and bound come from the held-out rows. `refit_all` then trains on those too, which leaves
    the result without a bound. The other options are those of `BayesNetClassifier`, whose
    `straighten` is `transform` here. With `continuous`, the default `structures` are joined by
    "lda" and "qda".

    The cross-validation has so many `folds`, "kdb" is tried up to `max_k`, and the bounds hold with
    probability 1 − `delta`. The result is a `Selection`.

    >>> import sepset as ss
    >>> cases = ss.sample(ss.example("flu"), 4000, seed=1)
    >>> found = select(cases, "Sinus", by="bound", structures=["naive", "kdb"], ignore="Allergy")
    >>> found.winner.structure
    'naive'
    """
    kinds = [one_of("Each of structures", kind, KINDS) for kind in each_of(structures)]
    by, delta = one_of("by", by, _CRITERIA), positive("delta", delta, below=1)
    share, folds = positive("held_out", held_out, below=1), whole("folds", folds, 2)
    refit_all = flag("refit_all", refit_all)
    if not kinds:
        raise InvalidArgument("structures must name at least one kind of classifier.")
    warn_of_no_numbers(select, continuous, transform=transform)
    classifier = BayesNetClassifier(
        prior=prior, ignore=ignore, states=states, bins=bins, unknown=unknown, missing=missing,
        continuous=continuous, straighten=flag("transform", transform),
        seed=seed, threads=threads, max_memory=max_memory, max_work=max_work,
    )  # fmt: skip
    context = Context(threads, max_memory, max_work, progress, seed)
    columns, y = _read(classifier, data, target)
    is_held = context.generator().permutation(len(y)) < max(1, round(share * len(y)))
    if np.sum(~is_held) < folds:
        raise DataError(f"{counted(len(y), 'row')} are too few to hold some out and fold the rest.")
    training, held = np.flatnonzero(~is_held), np.flatnonzero(is_held)
    readings = classifier._prepare(_only(columns, training), y[training], None)
    if structures is STRUCTURES:
        kinds += DENSE
    else:
        for kind in kinds:
            readings.forms(kind, 0)  # one that was asked for by name is refused, not passed over
    compared, trainer = readings.candidates(kinds, whole("max_k", max_k, 2)), readings.first
    rules, held_columns = CellRules(unknown, missing), _only(columns, held)
    held_rows = inputs.coded(trainer.data.schema, held_columns, len(held), rules)
    # The held-out rows can show that an assumption fails. They never change a bound's value.
    has_gaps = trainer.data.has_gaps or bool(np.delete(held_rows.gaps, trainer.target, 0).any())
    obstacle = obstacle_in(len(np.unique(y)), has_gaps, _has_learned_bins(trainer, bins))
    gaps = [
        training_gap(each, trainer.data, trainer.target, obstacle, delta / len(compared))
        for each in compared
    ]
    if by == "bound" and all(gap.withheld for gap in gaps):
        raise InvalidArgument(f"No candidate has a bound to choose by: {gaps[0].withheld}.")
    with context.reporting_share("Comparing") as report:
        validated = cross_validated(readings, compared, folds, None, report)
        models = [readings.fit(each) for each in compared]
    listed = []
    for place, (structure, model, gap) in enumerate(zip(compared, models, gaps, strict=True)):
        error = measured(model, readings.trainer(structure).data, None, trainer.context).error
        errors, losses = (_mean_and_spread(validated[:, place, field]) for field in (0, 1))
        name, bound = str(structure), gap.plus(error)
        listed.append(Candidate(name, model.n_parameters, error, *errors, *losses, bound))
    best = min(
        range(len(listed)),
        key=lambda i: (
            round(getattr(listed[i], _CRITERIA[by]), 12),
            compared[i].is_gaussian,
            listed[i].n_parameters,
        ),
    )
    winner = compared[best]
    classifier.set_params(structure=winner.kind, k=winner.k or 2)
    classifier._adopt(models[best], winner, readings)
    if readings.place(winner):
        with collecting_warnings():  # the first reading has given them already
            held_rows = inputs.coded(classifier._schema, held_columns, len(held), rules)

    guesses = decided(classifier._posteriors(held_rows), None)
    n_errors = int(np.sum(classifier.classes_[guesses] != y[held]))
    bound = held_out_bound(n_errors, len(held), delta)
    if refit_all:
        whole_table = classifier._prepare(columns, y, None)
        classifier._adopt(whole_table.fit(winner), winner, whole_table)
        bound = Bound(
            inf, delta, withheld="the classifier was then trained on the held-out rows too"
        )
    if inputs.is_auto(continuous):  # so that a clone fits the winner, and does not choose again
        classifier.set_params(continuous=list(classifier._schema.continuous) or False)
    curves = partial(learning_curves, readings, [readings.forms("naive", 0)[0], winner], folds)
    return Selection(
        classifier.target_, by, tuple(listed), listed[best], classifier, len(training), len(held),
        n_errors / len(held), bound, curves,
    )  # fmt: skip


def _read(
    classifier: BayesNetClassifier, data: TableLike, target: str
) -> tuple[dict[str, EncodedColumn], np.ndarray[Any, Any]]:
    """The features and the classes of the rows that have one. It tells `classifier` the columns."""
    rules = CellRules(classifier.unknown, classifier.missing)
    continuous = not inputs.is_auto(classifier.continuous) and classifier.continuous
    reader = TableReader(rules, None, classifier.states, classifier.bins, continuous=continuous)
    source = reader.open(data, [str(target)], {})
    place = Labels(source.names).index(target, "column")
    name, n_threads = source.names[place], classifier._context().n_threads
    places = {n: c for n, c in kept_columns(source, classifier.ignore).items() if c != place}
    columns = inputs.columns_of(source, {**places, name: place}, n_threads)
    own = columns.pop(name)
    rules = rules.matched({name: name}, source.names).of(name)
    raw = ColumnProfile(
        name, ValueCounts.of(own, None, rules), rules, source.label, len(own.places)
    )
    coder = raw.as_labels(name)
    variable, by_value = coder.variable, coder.by_value(own.values)
    if len(variable.states) > 20 and (why := raw.reason_to_leave_out() or raw.has_many_numbers):
        what = "many different numbers" if why is True else why
        raise DataError(f"{name!r} is no class, with {what}. Group its values first.")
    warn_of_remarks(raw.remarks)
    [codes] = (
        Coder(Schema([variable]), rules, [coder])
        .chunk({name: own}.get, len(own.places), Origin(source.label))
        .codes
    )
    if n_gaps := int(np.sum(codes == NONE)):
        warn(f"Passed over {counted(n_gaps, 'row')} with a gap in {name!r}, the class.")
    # Numbers and booleans stay what they were, so that predictions can be compared with them.
    values = {
        code: value
        for code, value in zip(by_value.tolist(), own.values, strict=True)
        if code != NONE
    }
    is_text = any(isinstance(value, str) for value in values.values())
    labels = np.array([s if is_text else values.get(i, 0) for i, s in enumerate(variable.states)])
    others = [heading for heading in source.names if heading != name]
    classifier.target_, classifier.n_features_in_ = name, len(others)
    classifier.feature_names_in_ = np.array(others, object)
    classifier._places = {heading: c - (c > place) for heading, c in places.items()}
    rows = np.flatnonzero(codes != NONE)
    return _only(columns, rows), labels[codes[rows]]


def _only(
    columns: Mapping[str, EncodedColumn], rows: np.ndarray[Any, Any]
) -> dict[str, EncodedColumn]:
    return {name: column.only(rows) for name, column in columns.items()}


def _has_learned_bins(trainer: Trainer, bins: BinsOption) -> bool:
    given = bins.items() if isinstance(bins, Mapping) else ()
    rules = Integral | EqualWidthBins | TargetBins
    with_edges = Labels(str(name) for name, how in given if not isinstance(how, rules))
    return any(v.bins and not with_edges.candidates(v.name) for v in trainer.data.variables)


def _mean_and_spread(by_fold: Floats) -> tuple[float, float]:
    mean = float(by_fold.mean())
    return mean, float(by_fold.std(ddof=1)) if mean < inf else inf
