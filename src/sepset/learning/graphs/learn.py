"""A whole network, graph and tables, from a table of cases."""

from collections.abc import Collection, Iterable
from math import inf
from typing import TYPE_CHECKING, Any

from sepset.checks import flag, one_of, positive, refuse_true, warn_of_no_effect, whole
from sepset.context import Context, Scheduler
from sepset.errors import InvalidArgument, listing, warn
from sepset.graph.dag import Arc, Graph, Names, each_of
from sepset.learning.counting.scores import Score, check_score, score_name
from sepset.learning.experiments.checks import check_search
from sepset.learning.experiments.directions import record_of_experiments
from sepset.learning.graphs.bootstrap import arc_confidences
from sepset.learning.graphs.budget import OUT_OF_TIME, Budget
from sepset.learning.graphs.constraints import ROWS_FOR_A_PARENT, Constraints
from sepset.learning.graphs.search import METHODS, Search, fitted, limits_of_em
from sepset.learning.graphs.tractability import MAX_ENTRIES, warn_of_lost_arcs
from sepset.learning.parameters.em import fitting_record
from sepset.learning.priors import (
    DEFAULT_PRIOR,
    NetworkPrior,
    Prior,
    check_dynamic_prior,
    checked_prior,
)
from sepset.learning.provenance import passing_on_warnings, recorded
from sepset.learning.scoring import TESTS, score_of
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.tables.binning import DEFAULT_BINS
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.dataset import Dataset
from sepset.tables.options import warn_of_no_numbers
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader, Weights
from sepset.tables.schema import variables_of
from sepset.tables.sources import TableLike, rereadable

if TYPE_CHECKING:
    from sepset.learning.graphs.favouring import Favouring

_OF_THE_RESULT = ("log_likelihood", "unseen_combinations")  # the rest of the record is EM's
_BINS_FOR_TARGETS = 12  # neighbouring bins share their effects there, so more cost little


class _NotGiven(int):
    """A default that can be told from the same number given on purpose."""


class _ScoreNotGiven(str):
    """The same for a score."""


_USUAL_BINS, _USUAL_SCORE = _NotGiven(DEFAULT_BINS), _ScoreNotGiven("bic")


@recorded
def learn(
    data: TableLike,
    *,
    targets: Names = (),
    lags: int | None = None,
    sequence: str | None = None,
    time: str | None = None,
    static: Names | None = None,
    method: str = "annealing",
    score: Score | None = _USUAL_SCORE,
    prior: Prior = DEFAULT_PRIOR,
    start: Graph | Iterable[Arc] = (),
    required: Iterable[Arc] = (),
    forbidden: Iterable[Arc] = (),
    tiers: Iterable[Names] = (),
    max_parents: int | None = None,
    max_entries: float | None = MAX_ENTRIES,
    prune: bool = True,
    steps: int | None = None,
    time_limit: float | None = None,
    test: str = "g2",
    alpha: float = 0.05,
    bootstrap: int = 0,
    weights: Weights = None,
    intervened: str | None = None,
    ignore: Names = (),
    states: StatesOption = None,
    bins: BinsOption = _USUAL_BINS,
    continuous: Continuous = False,
    transform: bool = True,
    additive: bool = True,
    unknown: Unknown = "error",
    missing: Missing = (),
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Any:
    """A network learned from a raw table: its graph, and its tables under `prior`.

    Every row counts, gaps and all. Columns of many numbers are cut into `bins`, and ID-like ones
    are left out with a warning. `method` is "annealing", "hill-climbing", "chow-liu", "exact", or
    "pc" with its `test` and `alpha`. `score` is "sparse", "bic", "aic", "bdeu", "k2",
    "log-likelihood" or a `BDeu`. Unless it is given, annealing on discrete columns ranks graphs by
    "sparse", which finds weak arcs that BIC leaves out; other searches use BIC; and the record
    gives the result's BIC.

    With `continuous=True`, or a list of names, columns of numbers become `GaussianNode`s in place
    of bins, and skewed ones get a `transform`. With `additive`, a node's discrete parents only add
    to its mean wherever that scores better than a regression for each of their combinations. The
    Bayesian score is then "bge".

    `targets` names the columns that the network is to predict. They get arcs to their weaker
    predictors too, and the parameters around them are fitted for prediction. Unless `bins` is
    given, there are then 12.

    With `lags`, `sequence` or `time`, each row is a step, and the result is a `DynamicNetwork`
    whose arcs reach up to `lags` steps back: 1 by default. `static` names the columns that hold one
    value for a sequence, by default those that no sequence changes. An arc from an earlier step is
    named with `past`.

    `intervened` names a column that lists, for each row, the variables that an experiment set, as
    in `fit`. The search then directs arcs that observation alone cannot.

    Annealing and hill climbing begin at `start`, a graph or a list of arcs, which they may change.
    `required` and `forbidden` list arcs, and no arc leads from one of the `tiers` to an earlier
    one. `max_entries` keeps the graph's `plan` affordable. With `prune`, annealing keeps out the
    arcs that chance would give among so many columns. `steps` is the annealing's
    effort, and `time_limit`, in seconds, makes a search return its best so far. `bootstrap` is a
    number of resamples from which to judge each arc. `metadata["learning"]` records how it went.

    `max_parents` limits each variable's parents. `ignore` lists columns to leave out, and `states`
    declares a variable's states in order. `weights` is a column, or one number for each row.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> ss.compare(learn(ss.sample(flu, 5000, seed=1)), flu).shd
    0
    """
    context = Context(threads, max_memory, max_work, progress, seed, scheduler)
    rng = context.generator()
    score = None if isinstance(score, _ScoreNotGiven) else score
    reported = "bic" if score is None else score
    record = {"method": one_of("method", method, METHODS), "score": score_name(reported)}
    refuse_true(
        max_parents=max_parents, max_entries=max_entries, steps=steps, time_limit=time_limit,
        bootstrap=bootstrap, lags=lags,
    )  # fmt: skip
    prior, bootstrap = checked_prior(prior), whole("bootstrap", bootstrap, 0)
    prune = flag("prune", prune)
    effort = (
        None if steps is None else whole("steps", steps, 1),
        one_of("test", test, TESTS),
        positive("alpha", alpha, below=1),
        inf if max_entries is None else positive("max_entries", max_entries),
        inf if time_limit is None else positive("time_limit", time_limit),
    )
    known = variables_of(prior.network) if isinstance(prior, NetworkPrior) else {}
    wanted = _listed(targets)
    if not (lags is None and sequence is None and time is None):
        lags, wanted = _checked_lags(lags, wanted, bootstrap, prior), []
    elif static is not None:
        warn_of_no_effect(learn, "without `lags`", static=())
    is_finer = bool(wanted) and bins is _USUAL_BINS
    reader = TableReader(
        CellRules(unknown, missing),
        weights,
        states,
        _BINS_FOR_TARGETS if is_finer else bins,
        context,
        continuous,
        flag("transform", transform),
        intervened=intervened,
    )
    check_search(intervened, method, wanted, lags)
    data = rereadable(data)
    with reader.connected(data) as reader:
        phases = None
        if lags is not None:
            from sepset.learning.graphs.phases import Phases

            phases = Phases.read(reader, data, ignore, sequence, time, static, lags)
        with passing_on_warnings(["bins"] * is_finer):
            table = phases.late if phases else reader.every_column(data, ignore, known)
        check_score(reported, bool(table.schema.continuous))
        is_sparse = score is None and method == "annealing" and not table.schema.continuous
        ranking = "sparse" if is_sparse else reported
        record["ranked_by"] = score_name(ranking)
        warn_of_no_numbers(learn, continuous, transform=transform, additive=additive)
        constraints = Constraints.checked(table, required, forbidden, tiers, max_parents)
        constraints = phases.forwards(constraints) if phases else constraints
        first = constraints.starting_graph(table, start)
        search = Search(
            method,
            ranking,
            constraints,
            *effort,
            context.for_steps(),
            prune,
            first,
            flag("additive", additive),
        )
        favouring = _favouring(search, table, wanted)
        is_random = bool(bootstrap or (favouring and favouring.may_draw(table)))
        _warn_of_unused(search, table.has_gaps, None if favouring else max_parents, is_random)
        if phases:
            dbn = phases.learned(search, reported, prior, context, record)
            _warn_of_unfounded(dbn, table, ())
            return dbn
        search = favouring.search if favouring else search
        with context.reporting_share("Learning") as report:
            budget = Budget(report=report)
            found = search.run(table, rng, budget.part(0, 1 + bootstrap))
            em, run = fitted(
                table, found.graph, prior, found.estimate, limits_of_em(table), found.additive
            )
            graph, fitting = found.graph, fitting_record(em, run, prior)
            by_target: dict[str, dict[str, Any]] = {}
            if favouring:
                graph, em, run, by_target = favouring.applied(graph, em, run, prior, rng)
                fitting |= {key: fitting_record(em, run, prior)[key] for key in _OF_THE_RESULT}
            net = em.network(run.estimate, {})  # while the rows are still at hand, for its counts
            arcs = bootstrap and arc_confidences(search, table, graph, bootstrap, rng, budget)
    warn_of_lost_arcs(found.arcs_lost)
    learning = record | {
        "score_value": score_of(em, run, reported),
        "rows": table.n_rows_read,
        "total_weight": table.total_weight,
        "stopped": found.stopped,
        "timed_out": found.stopped == OUT_OF_TIME,
        "structural_em_rounds": found.rounds,
        "arcs_lost": found.arcs_lost,
        "arcs_pruned": found.arcs_pruned,
        "left_out": dict(table.schema.left_out),
        **({"targets": by_target} if by_target else {}),
        **record_of_experiments(table, graph, constraints.allowed),
        **({"bootstrap": arcs} if bootstrap else {}),
    }
    net = Network(net.values(), {"learning": learning, "fitting": fitting})
    _warn_of_unfounded(net, table, by_target)
    return net


def _listed(targets: Names) -> list[object]:
    if isinstance(targets, bool):
        raise InvalidArgument(f"targets must be the names of columns, not {targets}.")
    return list(each_of(targets))


def _checked_lags(lags: int | None, targets: list[object], bootstrap: int, prior: Prior) -> int:
    """Also speak of the options that only a static network takes."""
    if bootstrap:
        raise InvalidArgument("bootstrap judges a static network's arcs only. Leave it out.")
    check_dynamic_prior(prior)
    warn_of_no_effect(learn, "on a dynamic network", targets=tuple(targets))
    return 1 if lags is None else whole("lags", lags, 0)


def _favouring(search: Search, table: Dataset, targets: list[object]) -> "Favouring | None":
    if not targets:
        return None
    from sepset.learning.graphs.favouring import Favouring  # SciPy's optimiser is slow to load

    favouring = Favouring.checked(search, table, targets)
    return favouring if favouring.targets else None


def _warn_of_unfounded(
    net: Network | DynamicNetwork, table: Dataset, shrunk: Collection[str]
) -> None:
    """Warn of Gaussian nodes whose numbers look as exact as any, but have little behind them."""
    if blank := [name for name in table.hidden if name in net.continuous]:
        warn(f"The data has no number for {listing(blank)}, so the mean and sd are arbitrary.")
    most = max(2, int(table.total_weight / ROWS_FOR_A_PARENT))
    if crowded := [
        name for name in net.continuous if len(net[name].parents) > most and name not in shrunk
    ]:
        warn(
            f"{table.total_weight:.4g} rows are too few for the parents of {listing(crowded)}, "
            "which fit them by chance and make the answers too sure. Set max_parents to "
            f"{most} or less."
        )


def _warn_of_unused(
    search: Search, has_gaps: bool, max_parents: int | None, is_random: bool
) -> None:
    """Warn of each option that was set, and that this search does not use."""
    method, why = search.method, f"with the method {search.method!r}"
    has_rounds = has_gaps and method != "pc"  # structural EM draws samples, scores and takes time
    unused: dict[str, object] = {}
    if method != "pc":
        unused |= {"test": search.test, "alpha": search.alpha}
    if method != "annealing":
        unused |= {"steps": search.steps, "prune": search.prune}
        if not (has_rounds or is_random):
            unused["seed"] = search.context.seed
    elif search.score not in ("bic", "sparse"):
        warn_of_no_effect(
            learn, "unless BIC or the sparse score ranks the graphs", prune=search.prune
        )
    if method in ("chow-liu", "pc", "exact") and not has_rounds:
        unused["start"] = () if search.start == search.constraints.required else search.start
    if method == "chow-liu":
        if max_parents:
            unused["max_parents"] = max_parents
        if not has_rounds and search.time_limit < inf:
            unused["time_limit"] = search.time_limit
    warn_of_no_effect(learn, why, **unused)
    is_other_than_likelihood = method == "chow-liu" and search.score != "log-likelihood"
    if search.score != "bic" and (method == "pc" or (is_other_than_likelihood and not has_rounds)):
        warn_of_no_effect(learn, f"on the search {why}, only on the record", score=search.score)
