"""The tables of a known graph, from a table of cases."""

from collections.abc import Collection
from typing import Any

from sepset.checks import also_named, flag, one_of, refuse_true, warn_of_no_effect, whole
from sepset.context import Context, Scheduler
from sepset.errors import InvalidArgument, listing, warn
from sepset.graph.dag import DAG, Graph, Names, dag_of, each_of
from sepset.labels import Labels
from sepset.learning.continuous.em import MixedEM
from sepset.learning.continuous.estimator import MixedEstimator
from sepset.learning.experiments.checks import always_set, refuse_over_time
from sepset.learning.experiments.em import ExperimentalEM, ExperimentalMixedEM
from sepset.learning.parameters.em import (
    EM,
    MAX_ITERATIONS,
    METHODS,
    TOLERANCE,
    Limits,
    warn_of_unknowable,
)
from sepset.learning.parameters.estimator import Estimator
from sepset.learning.parameters.restarts import best_fit
from sepset.learning.parameters.symmetry import symmetric_variables
from sepset.learning.parameters.templates import read_for
from sepset.learning.priors import DEFAULT_PRIOR, NetworkPrior, Prior, checked_prior
from sepset.learning.provenance import recorded
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.tables.binning import DEFAULT_BINS
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.dataset import Dataset
from sepset.tables.options import warn_of_no_numbers
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader, Weights
from sepset.tables.sources import TableLike, rereadable


@also_named(dbn="dag")
@recorded
def fit(
    dag: Graph,
    data: TableLike,
    prior: Prior = DEFAULT_PRIOR,
    method: str = "em",
    *,
    sequence: str | None = None,
    time: str | None = None,
    static: Names | None = None,
    weights: Weights = None,
    intervened: str | None = None,
    fixed: Names = (),
    states: StatesOption = None,
    bins: BinsOption = DEFAULT_BINS,
    continuous: Continuous = False,
    transform: bool = False,
    restarts: int | None = None,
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
) -> Any:
    """A network with this graph, and tables learned from `data`. No row is dropped for its gaps.

    `prior=None` is maximum likelihood. `method` is "em" or "hard-em". Given a network, it keeps
    the states, bins and compact forms, and the whole tables of the nodes that are `fixed`. Given a
    DAG, it reads columns as `learn` does, and `states` declares any that the data does not show.

    Given an influence diagram, it returns one with the chance tables learned. The decisions'
    columns say what was chosen in each case.

    Given a dynamic network, each row is a step, and `sequence` and `time` name the columns that say
    where it belongs. A node's table is the same at all its steps. A DAG with `past` names gives a
    dynamic network too, whose first steps do without the parents that they lack. `static` is then
    as in `learn`.

    With `continuous=True`, or a list of names, columns of numbers become `GaussianNode`s in place
    of bins, and a discrete child of one gets a `Softmax`. `transform` straightens skewed ones.

    `intervened` names a column that lists, for each row, the variables that an experiment set. Such
    a row says nothing of their own tables, and counts as usual for their children's.

    A variable with no column is hidden. EM then starts from the tables of the network, or for a
    DAG from those of a `NetworkPrior`, so that hidden states keep their meaning. With neither it
    tries 4 more random starts, unless `restarts` says otherwise. It stops when an iteration gains
    less than `tolerance` for each row. The result's `metadata["fitting"]` records how it went.

    EM warns and stops after `max_iterations`. `weights` is a column, or one number for each row.

    >>> import polars as pl, sepset as ss
    >>> days = pl.DataFrame({"rain": ["yes", "no", "no", "no"], "wet": ["yes", "no", None, "yes"]})
    >>> net = fit(ss.DAG([("rain", "wet")]), days, prior=None)
    >>> net["rain"].states, net["rain"].table
    (('no', 'yes'), array([0.75, 0.25]))
    """
    context = Context(threads, max_memory, max_work, progress, seed, scheduler)
    prior = checked_prior(prior)
    method = one_of("method", method, METHODS)
    context.random_key()  # a wrong seed is refused before the table is read
    refuse_true(restarts=restarts, tolerance=tolerance, max_iterations=max_iterations)
    restarts = None if restarts is None else whole("restarts", restarts, 0)
    limits = Limits.checked(tolerance, max_iterations)
    if isinstance(fixed, bool):
        raise InvalidArgument(f"fixed must be the names of nodes, not {fixed}.")
    reader = TableReader(
        CellRules(unknown, missing),
        weights,
        states,
        bins,
        context,
        continuous,
        flag("transform", transform),
        intervened=intervened,
    )
    data = rereadable(data)
    if is_dynamic_graph(dag, data, reader, sequence, time):
        refuse_over_time(intervened)
        from sepset.learning.dynamic.fitting import fit_sequences
        from sepset.learning.dynamic.templates import read_for_sequences

        one_of("For a dynamic network, method", method, ["em"])
        if is_given := isinstance(dag, DynamicNetwork):
            warn_of_no_effect(
                fit, "on a dynamic network", states=states, bins=bins, continuous=continuous,
                transform=transform, static=None if static is None else (),
            )  # fmt: skip
        elif list(each_of(fixed)):
            raise InvalidArgument(
                "fixed needs a DynamicNetwork to take the tables from, not a DAG."
            )
        else:
            warn_of_no_numbers(fit, continuous, transform=transform)
        panel, dbn = read_for_sequences(dag, data, reader, sequence, time, static)
        held = [dbn[str(name)].name for name in each_of(fixed)]
        return fit_sequences(dbn, panel, prior, context, held, is_given, restarts, limits)
    warn_of_no_effect(
        fit, "on a static network", sequence=sequence, time=time,
        static=None if static is None else (),
    )  # fmt: skip
    diagram = dag if isinstance(dag, InfluenceDiagram) else None
    held = dag_of(dag)._resolve_all(fixed)
    if diagram is not None:
        dag, held = diagram._as_observed(), [name for name in held if name not in diagram.utilities]
    if held and not isinstance(dag, Network):
        raise InvalidArgument("fixed needs a Network to take the tables from, not a DAG.")
    with reader.connected(data) as reader:
        table, template = read_for(dag, data, reader, prior)
        if diagram is not None:
            _check_choices_shown(diagram, table.hidden)
        shown = set(table.schema.nodes).difference(table.hidden)
        unknowable = sorted(
            set(table.hidden).difference(
                template.dag.ancestors(shown), held, getattr(diagram, "decisions", ())
            )
        )
        warn_of_no_numbers(fit, continuous, transform=transform)
        if unknowable and (template is dag or not isinstance(prior, NetworkPrior)):
            warn_of_unknowable(unknowable)
            held += unknowable
        if not isinstance(prior, NetworkPrior):
            unlearned = always_set(table, [*held, *getattr(diagram, "decisions", ())])
            # A blank Normal would be arbitrary. Fitted to no row, it has its column's mean and sd.
            held += [name for name in unlearned if template is dag or template[name]._states]
        em, trusted = em_for(template, table, prior, held, method), template is dag
        if table.hidden and isinstance(prior, NetworkPrior) and not trusted:
            em, trusted = em_for(em.from_prior(), table, prior, held, method), True
        if len(held) == len(template):
            warn_of_no_effect(fit, "when every table is fixed", prior=prior)
        _warn_of_starts(em, trusted, restarts, limits, seed)
        net = best_fit(em, prior, trusted, context, restarts, limits)
    return net if diagram is None else diagram._with_chance(net)


def is_dynamic_graph(
    dag: Graph, data: TableLike, reader: TableReader, sequence: object, time: object
) -> bool:
    """Whether it is a graph of sequences. A table may instead have columns with `past` names."""
    if not isinstance(dag, DAG):
        return isinstance(dag, DynamicNetwork)
    earlier = {name for name in dag if lagged(name).lag}
    if not earlier or sequence is not None or time is not None:
        return bool(earlier)
    return not any(map(Labels(reader.open(data, dag, {}).names).candidates, earlier))


def _check_choices_shown(diagram: InfluenceDiagram, hidden: Collection[str]) -> None:
    for name in (name for name in diagram.decisions if name in hidden):
        if children := [c for c in diagram.network.dag.children(name) if c not in hidden]:
            warn(
                f"No row says which option of {name!r} was taken, so what it does to "
                f"{listing(children)} is a guess. Add its column, or list those under `fixed`."
            )


def em_for(
    template: Network, data: Dataset, prior: Prior, fixed: Collection[str] = (), method: str = "em"
) -> EM:
    """Return the kind of EM that this network and this table call for."""
    if template.continuous:
        mixed = ExperimentalMixedEM if data.schema.regimes else MixedEM
        return mixed(MixedEstimator(template, prior, fixed, data), data, method)
    kind = ExperimentalEM if data.schema.regimes else EM
    return kind(Estimator(template, prior, fixed, data.context), data, method)


def _warn_of_starts(
    em: EM, trusted: bool, restarts: int | None, limits: Limits, seed: int | None
) -> None:
    """Warn of EM's options that do nothing here, and of restarts that may relabel states."""
    hidden, complete = em.data.hidden, "on a table with no gap and no hidden variable"
    if not em.data.has_gaps:
        warn_of_no_effect(fit, complete, method=em.method)
    if not em.iterates:
        warn_of_no_effect(
            fit, complete, restarts=restarts or None, tolerance=limits.tolerance,
            max_iterations=limits.max_iterations, seed=seed,
        )  # fmt: skip
    elif restarts and trusted and (latent := em.latent):
        warn(
            f"With restarts, the states of the hidden {listing(latent)} may swap their labels, and "
            "no longer mean what they do in the given network. Leave restarts out to keep them."
        )
    elif not restarts:
        if trusted and hidden:
            is_random = bool(symmetric_variables(em.estimator, set(hidden) & set(em.data.names)))
        else:
            is_random = bool(hidden or em.estimator.index.wide)
        if not is_random:
            warn_of_no_effect(fit, "here, where EM has no random start", seed=seed)
