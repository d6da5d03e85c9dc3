"""Cross-validation: each fold of a table predicted by a network learned from the others."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from sepset.checks import also_named, flag, refuse_true, warn_of_no_effect, whole
from sepset.compiling import Ints
from sepset.context import Context
from sepset.errors import (
    DataError,
    InvalidArgument,
    collecting_warnings,
    counted,
    distinct_warnings,
    warn,
)
from sepset.graph.dag import DAG, Graph, Names, dag_of, each_of
from sepset.labels import Labels
from sepset.learning.experiments.checks import refuse_over_time
from sepset.learning.fitting import fit, is_dynamic_graph
from sepset.learning.graphs.learn import learn
from sepset.learning.parameters.templates import known_variables
from sepset.learning.provenance import passing_on_warnings
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork
from sepset.progress import ProgressOption
from sepset.tables.coding import CellRules
from sepset.tables.reading import Subset, TableReader
from sepset.tables.schema import Variable
from sepset.tables.sources import TableLike, rereadable
from sepset.validation.experiments import under_experiments
from sepset.validation.folds import dealt_folds, named_folds, warn_if_counts
from sepset.validation.held_out import HeldOut, gathered
from sepset.validation.predictions import Predictor
from sepset.validation.results import Validation

_OF_THE_CONTEXT = ("threads", "max_memory", "max_work", "scheduler")
# The seed deals the folds in any case, and the columns are matched before any fold is.
_TOPICS_SETTLED = ("seed", "unmatched columns")


@also_named(dbn="dag")
def cross_validate(
    data: TableLike,
    dag: Graph | None = None,
    targets: Names = (),
    folds: int | str = 10,
    *,
    favour: bool | Names = True,
    stratify: str | None = None,
    groups: str | None = None,
    sequence: str | None = None,
    time: str | None = None,
    lags: int | None = None,
    seed: int | None = 0,
    progress: ProgressOption = False,
    **options: Any,
) -> Validation:
    """Validate out of fold: as `evaluate`, with each row predicted by a network that never saw it.

    `options` go to `learn` or, with a `dag`, to `fit`. Each fold's states, bins, transforms and
    graph come from the other rows alone. `folds` is their number, or a column that names each
    row's. `stratify` names a column whose labels are to be spread evenly over the folds, and
    `groups` one whose rows are to stay together. `learn` gets the `targets` too, unless `favour`
    is False, or names others. With `intervened` it does not, and rows are predicted as in
    `evaluate`.

    With `sequence`, each sequence stays in one fold, and a dynamic network predicts one step ahead.
    `sequence`, `time` and `lags` are as in `learn` or `fit`. Only which columns are static is
    settled on the whole table, unless `static` names them.

    >>> import sepset as ss
    >>> cases = ss.sample(ss.example("flu"), 1000, seed=1)
    >>> found = cross_validate(cases, targets="Sinus", folds=5)
    >>> found["Sinus"].accuracy > found["Sinus"].accuracy.baseline
    True
    """
    learner = learn if dag is None else fit
    if strangers := sorted(options.keys() - signature(learner).parameters.keys()):
        raise InvalidArgument(
            f"{strangers[0]!r} is no option of cross_validate or of {learner.__name__}."
        )
    if isinstance(dag, str):
        raise InvalidArgument(f"dag must be a graph. To predict a column, write targets={dag!r}.")
    data = rereadable(data)
    wanted = list(each_of(targets))
    favoured = list(each_of(favour)) if isinstance(favour, Iterable) else flag("favour", favour)
    limits: dict[str, Any] = {key: options.get(key) for key in _OF_THE_CONTEXT}
    context = Context(progress=progress, seed=seed, **limits)
    rules = CellRules(options.get("unknown", "error"), options.get("missing", ()))
    reader = TableReader(
        rules,
        options.get("weights"),
        options.get("states"),
        options.get("bins"),
        context,
        options.get("continuous", False),
        intervened=(intervened := options.get("intervened")),
    )
    if dag is None:
        is_dynamic = not (sequence is None and time is None and lags is None)
    else:
        is_dynamic = is_dynamic_graph(dag, data, reader, sequence, time)
        warn_of_no_effect(cross_validate, "with a dag", favour=favoured, lags=lags)
    if is_dynamic:
        refuse_over_time(intervened)
        from sepset.validation.dynamic.scoring import check_sequences, held_out_sequences

        layout = check_sequences(reader, sequence, time)
        options |= {"sequence": sequence, "time": time} | ({"lags": lags} if dag is None else {})
        if dag is None and favoured is not False:
            warn_of_no_effect(cross_validate, "on a dynamic network", favour=favoured)
        favoured = False
    elif dag is not None:
        warn_of_no_effect(cross_validate, "on a static network", sequence=sequence, time=time)
        sequence = time = None
    elif not (wanted or favoured):
        warn_of_no_effect(cross_validate, "without targets", favour=favoured)
    apart = [
        name for name in (folds if isinstance(folds, str) else None, groups) if name is not None
    ]
    with reader.connected(data) as reader:
        others = [
            str(name) for name in (*apart, stratify, sequence, time, intervened) if name is not None
        ]
        variables = _variables(dag, options, is_dynamic)
        with passing_on_warnings() as first:
            table = HeldOut(reader.raw(data, variables, others, every=dag is None))
        if dag is not None:
            wanted = [*map(DAG(nodes=list(variables))._resolve, wanted)]
        names = [*map(table.column, wanted)]
        by_group = None if groups is None else table.whole_labels(groups, "group")
        if is_dynamic:
            by_group = _whole_sequences(table, str(sequence), folds, groups, by_group)
        dealing = _folds(table, folds, stratify, by_group, context.generator())
        if dag is None:
            options["ignore"] = [*each_of(options.get("ignore")), *map(table.column, apart)]
            headings = Labels(table.raw.headings)
            ignored = {found for each in options["ignore"] for found in headings.candidates(each)}
            every = [name for name in names if name not in ignored]
            every = every if intervened is None else []
            options["targets"] = every if favoured is True else favoured or ()
        train = partial(learn, data) if dag is None else partial(fit, dag, data)
        parts, said = [], dict[str, None]()
        with context.reporting("Validating") as report:
            for fold in range(n_folds := dealing.max() + 1):
                with collecting_warnings(_TOPICS_SETTLED) as warnings:
                    net = _trained(train, options, dealing, fold, seed, names)
                said |= dict.fromkeys(w for w in warnings if w not in first)
                if isinstance(net, DynamicNetwork):
                    found = [held_out_sequences(net, data, names, reader, layout, dealing == fold)]
                else:
                    predictor = Predictor.of(
                        net, names, table.raw.rules, table.raw.context, forgives=True
                    )
                    found = table.predictions(
                        under_experiments(predictor, table, intervened), dealing == fold
                    )
                parts += [(net, part) for part in found]
                report(fold + 1, n_folds)
        for message in distinct_warnings(said):
            warn(message)
        return gathered(table.weights, table.raw.headings, parts, dealing, by_group)


def _variables(
    dag: Graph | None, options: dict[str, Any], is_dynamic: bool
) -> dict[str, Variable | None]:
    if dag is None:
        return {}
    if isinstance(dag, DynamicNetwork):
        return {name: Variable.of(node) for name, node in dag.items()}
    if is_dynamic:
        return dict.fromkeys(lagged(name).variable for name in dag_of(dag))
    return dict.fromkeys(dag_of(dag)) | known_variables(dag, options.get("prior"))


def _whole_sequences(
    table: HeldOut, sequence: str, folds: object, groups: str | None, by_group: Ints | None
) -> Ints:
    """Return the rows that must stay together: each sequence's, or those of a group of them."""
    found, has_weight = table.whole_labels(sequence, "sequence"), table.weights > 0
    for column in (name for name in (folds, groups) if isinstance(name, str)):
        pairs = np.unique([found[has_weight], table.labels(column)[has_weight]], axis=1)
        if n_split := int((np.bincount(pairs[0]) > 1).sum()):
            raise DataError(
                f"The column {column!r} splits {counted(n_split, 'sequence')}. Give all the rows "
                "of a sequence the same label there."
            )
    return found if by_group is None else by_group


def _folds(
    table: HeldOut,
    folds: int | str,
    stratify: str | None,
    groups: Ints | None,
    rng: np.random.Generator,
) -> Ints:
    if isinstance(folds, str):
        warn_of_no_effect(cross_validate, "where a column names the folds", stratify=stratify)
        return named_folds(table.weights, table.whole_labels(folds, "fold"), groups, folds)
    if isinstance(folds, Iterable):
        raise InvalidArgument("To give each row's fold, put them in a column and pass its name.")
    refuse_true(folds=folds)
    strata = None if stratify is None else table.labels(stratify)
    if groups is None:
        warn_if_counts(table.weights)
    return dealt_folds(table.weights, whole("folds", folds, 2), strata, groups, rng)


def _trained(
    train: Callable[..., Any],
    options: dict[str, Any],
    folds: Ints,
    fold: int,
    seed: int | None,
    targets: Sequence[str],
) -> Any:
    net = train(
        **options | {"weights": Subset(folds != fold, options.get("weights")), "seed": seed}
    )
    if lost := [name for name in targets if name not in net]:
        why = net.metadata.get("learning", {}).get("left_out", {}).get(lost[0], "it is no variable")
        raise DataError(f"The target {lost[0]!r} is not in the network of fold {fold + 1}: {why}.")
    return net
