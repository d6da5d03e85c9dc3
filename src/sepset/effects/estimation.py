"""`causal_effect`: from a graph and a table to an estimated effect."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from sepset.checks import flag, positive, refuse_true, warn_of_no_effect, whole
from sepset.compiling import Floats
from sepset.context import Context, Scheduler
from sepset.effects.assumptions import assumptions_of, estimator_in_words
from sepset.effects.bootstrap import resampled, warn_of_scarce_level, with_rare_outcomes
from sepset.effects.cases import Cases
from sepset.effects.completion import Completion
from sepset.effects.effect import Effect
from sepset.effects.levels import Doses, States
from sepset.effects.local_models import LocalModels
from sepset.effects.overlap import unsupported
from sepset.effects.plug_in import PlugIn
from sepset.effects.reading import Study, read_study
from sepset.effects.weighting import borrow_terms, doubly_robust_correction
from sepset.errors import DataError, InvalidArgument, listing, warn
from sepset.graph.causal.adjustment import checked_set
from sepset.graph.causal.estimand import Estimand, estimand_of
from sepset.graph.causal.question import CausalQuestion
from sepset.graph.dag import Graph, Names
from sepset.learning.parameters.em import MAX_ITERATIONS, TOLERANCE, Limits
from sepset.learning.priors import DEFAULT_PRIOR, NetworkPrior, Prior, checked_prior
from sepset.model.bins import shown_states
from sepset.model.evidence import Given
from sepset.progress import ProgressOption
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader, Weights
from sepset.tables.sources import TableLike, rereadable
from sepset.threads import one_blas_thread


@one_blas_thread()
def causal_effect(
    dag: Graph,
    data: TableLike,
    treatment: Names | None = None,
    outcome: Names | None = None,
    hidden: Names = (),
    bootstrap: int = 200,
    *,
    given: Given | None = None,
    adjust: Names | None = None,
    interval: float = 0.95,
    prior: Prior = DEFAULT_PRIOR,
    weights: Weights = None,
    states: StatesOption = None,
    bins: BinsOption | None = None,
    continuous: Continuous | None = None,
    transform: bool = False,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    unknown: Unknown = "error",
    missing: Missing = (),
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Effect:
    """Estimate a treatment's effect on an outcome from `data`, by `identify`'s formula.

    No row is dropped for its gaps. The intervals are from `bootstrap` resamples, and 0 gives none.
    `given` maps variables to states, for the effect in that subgroup. `adjust` is a set to adjust
    for in place of the minimal one, or of that which the graph marks; it is checked first.

    The other options are those of `fit`. But numbers stay numbers, since a binned confounder still
    confounds, unless `bins`, `continuous=False` or a network's own nodes bin them.

    The result is an `Effect`, whose intervals have the level `interval`. `treatment`, `outcome` and
    the unmeasured `hidden` nodes are as in `identify`.

    >>> import sepset as ss
    >>> cases = ss.sample(asia := ss.example("asia"), 20_000, seed=1)
    >>> effect = causal_effect(asia, cases, "bronc", "dysp")
    >>> round(effect.difference("yes", "no", "yes").value, 2)
    0.67
    """
    context = Context(threads, max_memory, max_work, progress, seed, scheduler)
    rng, prior = context.generator(), checked_prior(prior)
    refuse_true(bootstrap=bootstrap, tolerance=tolerance, max_iterations=max_iterations)
    if whole("bootstrap", bootstrap, 0) == 1:
        raise InvalidArgument("One resample gives no interval. Set bootstrap to 0, or to many.")
    interval = positive("interval", interval, below=1)
    limits = Limits.checked(tolerance, max_iterations)
    if isinstance(prior, NetworkPrior):
        raise InvalidArgument("causal_effect takes BDeu, Pseudocount or None as its prior.")
    if not (given is None or hasattr(given, "items")):
        raise InvalidArgument(f"given must map each variable to a state, not {given!r}.")
    question = CausalQuestion.checked(dag, treatment, outcome, hidden, given)
    estimand = estimand_of(question, _marked_if_valid(question) if adjust is None else adjust)
    rules, transform = CellRules(unknown, missing), flag("transform", transform)
    bins = {} if bins is None else bins
    numbers = isinstance(bins, Mapping) if continuous is None else continuous
    reader = TableReader(rules, weights, states, bins, context, numbers, transform)
    data = rereadable(data)
    study = read_study(dag, data, estimand, given, reader, is_default=continuous is None)
    if not study.families:
        warn_of_no_effect(
            causal_effect, "where the formula's variables have no gap", tolerance=tolerance,
            max_iterations=max_iterations,
        )  # fmt: skip
    if not bootstrap:
        warn_of_no_effect(causal_effect, "without a bootstrap", interval=interval)

    shown, compared = study.cases, _compared(estimand, study)
    levels = _levels(estimand, study, compared)
    models_in = partial(
        LocalModels, shown, prior=prior, treatment=estimand.treatment, context=context
    )
    completion = Completion(shown, study.families, models_in, limits, rng)
    models = models_in(completion.cases)
    plug_in = PlugIn(estimand, models, levels.values, study.given, context)
    is_doubly_robust = estimand.method == "back-door" and isinstance(levels, States)
    if estimand.method == "back-door" and not is_doubly_robust:
        borrow_terms(estimand, models, study.given)

    def estimate() -> Floats:
        found = plug_in()
        if is_doubly_robust and isinstance(levels, States):
            found = found + doubly_robust_correction(estimand, models, levels.cells, study.given)
        return found if plug_in.is_number else found.clip(0) / found.clip(0).sum(axis=1)[:, None]

    estimates, shape = [estimate()], plug_in.shape() if plug_in.is_number else None
    if not np.isfinite(estimates[0]).all():
        raise DataError(
            f"The rows do not settle the {estimand._question}: under some level, its formula "
            "divides by a probability of 0. Use a prior, or more rows."
        )
    regressed = models.regressed
    if estimand.method == "back-door" and not is_doubly_robust:  # the dose's model only lent terms
        regressed = [name for name in regressed if name not in estimand.treatment]
    assumed = assumptions_of(
        estimand,
        "learning" in getattr(dag, "metadata", ()),
        is_doubly_robust,
        regressed,
        study.gappy,
        [name for name in estimand.adjusted if getattr(study.nodes[name], "bins", None)],
    )
    lacking = unsupported(estimand, models, study.given, partial(_named, study))
    if lacking:
        warn(
            f"The table lacks {lacking[0].treatment} in {lacking[0].stratum}, so the estimate is a "
            "guess there. The result's `unsupported` lists every such stratum."
        )
    with context.reporting("Resampling") as report:
        for done in range(bootstrap):
            models.fit(completion.weights(resampled(shown.weights, rng)))
            estimates.append(estimate())
            report(done + 1, bootstrap)
    if bootstrap and isinstance(levels, States) and estimand.method != "no effect":
        weights = levels.weights_in(compared)
        if not plug_in.is_number:
            counts = weights @ compared.responses(estimand.outcome).T
            estimates[1:] = [with_rare_outcomes(each, counts, rng) for each in estimates[1:]]
        warn_of_scarce_level(levels, weights.sum(axis=1))
    mean, sd = shown.units.get(estimand.outcome[0], (0.0, 1.0))
    return Effect(
        estimand,
        estimator_in_words(estimand, is_doubly_robust),
        study.n_rows,
        tuple(assumed),
        interval,
        levels,
        [study.nodes[name] for name in estimand.outcome],
        mean + sd * np.stack(estimates, axis=-1),
        mean + sd * _crude(estimand, compared, levels),
        shape and (mean + sd * shape[0], shape[1]),
        lacking,
        _named(study, study.given),
    )


def _marked_if_valid(question: CausalQuestion) -> list[str] | None:
    if not (names := list(question.marked_set)):
        return None
    if check := checked_set(question, names):
        return names
    warn(f"The graph's marks `adjusted` are passed over. {str(check).splitlines()[0]}")
    return None


def _compared(estimand: Estimand, study: Study) -> Cases:
    """Return the rows of the subgroup that show both the treatment and the outcome."""
    rows = study.cases.subgroup(study.given).showing([*estimand.treatment, *estimand.outcome])
    if (n_levels := len(rows.distinct(estimand.treatment)[0])) < 2:
        among = f" with {_named(study, study.given)}" if study.given else ""
        raise DataError(
            f"The rows{among} that show {listing(estimand.outcome)} have "
            f"{'one level' if n_levels else 'no level'} of {listing(estimand.treatment)}, and an "
            "effect needs two to compare."
        )
    return rows


def _levels(estimand: Estimand, study: Study, compared: Cases) -> States | Doses:
    for role, names in (("treatments", estimand.treatment), ("outcomes", estimand.outcome)):
        if len(names) > 1 and (numbers := [name for name in names if not study.cases.sizes[name]]):
            raise InvalidArgument(
                f"Several {role} must all be labels, and {listing(numbers)} is continuous. Ask "
                "about it alone, or give it bins."
            )
    if study.cases.n_cells(estimand.treatment):
        return States.of([study.nodes[name] for name in estimand.treatment], compared)
    return Doses.of(estimand.treatment[0], compared)


def _crude(estimand: Estimand, cases: Cases, levels: States | Doses) -> Floats:
    """Return the outcome by level, with no adjustment."""
    seen = cases.responses(estimand.outcome)
    if isinstance(levels, Doses):  # a straight line
        line = np.vstack([np.ones(len(cases)), cases.columns[levels.name]]) * np.sqrt(cases.weights)
        slopes = np.linalg.lstsq(line.T, (seen * np.sqrt(cases.weights)).T)[0]
        return np.asarray(slopes[0] + np.outer(levels.values[levels.name], slopes[1]))
    weights = levels.weights_in(cases)
    return np.asarray(weights @ seen.T / weights.sum(axis=1)[:, None])


def _named(study: Study, codes: Mapping[str, int]) -> str:
    nodes: Sequence[Any] = [study.nodes[name] for name in codes]
    return ", ".join(f"{n.name}={shown_states(n.states, n.bins)[codes[n.name]]}" for n in nodes)
