"""A network as it is, measured on a table."""

from sepset.checks import also_named, warn_of_no_effect
from sepset.context import Context, Scheduler
from sepset.errors import DataError
from sepset.graph.dag import Names
from sepset.inference.variable_index import target_names
from sepset.learning.experiments.checks import refuse_over_time
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.network import Network, check_network
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.reading import TableReader, Weights
from sepset.tables.schema import variables_of
from sepset.tables.sources import TableLike
from sepset.validation.experiments import under_experiments
from sepset.validation.held_out import HeldOut, gathered
from sepset.validation.predictions import Predictor
from sepset.validation.results import Validation


@also_named(dbn="net")
def evaluate(
    net: Network | DynamicNetwork,
    data: TableLike,
    targets: Names = (),
    *,
    sequence: str | None = None,
    time: str | None = None,
    weights: Weights = None,
    intervened: str | None = None,
    unknown: Unknown = "error",
    missing: Missing = (),
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
) -> Validation:
    """How well a network fits a table, and predicts each target from a row's other cells.

    Nothing is fitted. The baseline is the network's own marginals, which ignore the row. To be
    fair, the rows must be others than it was learned from: `cross_validate` sees to that.

    With `intervened`, as in `fit`, each row is predicted under its own experiment, and the cells
    that were set are not predicted.

    A dynamic network predicts one step ahead: each target from the earlier steps and the static
    variables alone, never from its own row, and a static target from the other static variables.
    The log-likelihood is that of each row given the earlier rows. Standard errors count each
    sequence once. `sequence` and `time` name the columns that say where a row belongs.

    The result is a `Validation`. With no `targets` it has the log-likelihood alone.

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> evaluate(flu, ss.sample(flu, 1000, seed=1), "Sinus")
    1,000 rows; ± one standard error
    target  measure         model  ...
    """
    if not isinstance(net, DynamicNetwork):
        check_network(net)
    names = target_names(net, () if targets is None else targets)
    context = Context(threads, max_memory, max_work, scheduler=scheduler)
    reader = TableReader(
        CellRules(unknown, missing), weights, context=context, intervened=intervened
    )
    if isinstance(net, DynamicNetwork):
        refuse_over_time(intervened)
        from sepset.validation.dynamic.scoring import evaluated

        return evaluated(net, data, names, reader, sequence, time)
    warn_of_no_effect(evaluate, "on a static network", sequence=sequence, time=time)
    with reader.connected(data) as reader:
        table = HeldOut(
            reader.raw(data, variables_of(net), [] if intervened is None else [intervened])
        )
        if absent := [name for name in names if name not in table.raw.headings]:
            raise DataError(f"The target {absent[0]!r} has no column in {table.raw.label}.")
        predictor = Predictor.of(net, names, table.raw.rules, table.raw.context, forgives=False)
        parts = [
            (net, part)
            for part in table.predictions(under_experiments(predictor, table, intervened))
        ]
        return gathered(table.weights, table.raw.headings, parts)
