"""Latent class analysis: one hidden variable, given which all the columns are independent.

The likelihood has many local maxima. So EM runs briefly from many random starts, and the best third
go on, again and again until one is left.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from math import log, prod
from typing import Any

import numpy as np

from sepset.checks import flag, refuse_true, whole
from sepset.compiling import NONE
from sepset.context import Context, Scheduler
from sepset.errors import InvalidArgument, counted, warn
from sepset.graph.dag import Names
from sepset.learning.fitting import em_for
from sepset.learning.parameters.em import MAX_ITERATIONS, TOLERANCE, Limits
from sepset.learning.parameters.restarts import best_fit
from sepset.learning.parameters.templates import blank_network
from sepset.learning.priors import DEFAULT_PRIOR, NetworkPrior, Prior, checked_prior
from sepset.learning.provenance import recorded
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.tables.binning import DEFAULT_BINS
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.dataset import Dataset
from sepset.tables.options import warn_of_no_numbers
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader, Weights
from sepset.tables.schema import Schema, Variable
from sepset.tables.sources import TableLike

_BRIEF_ITERATIONS, _THINNING = 12, 3
_ROUGH = 30  # times the tolerance, until k is chosen
_MOST_CLASSES = 1000
_FEW_CELLS = 100_000  # a pass over these ends sooner than threads could start


@recorded
def latent_classes(
    data: TableLike,
    k: int | Iterable[int],
    *,
    name: str = "class",
    prior: Prior = DEFAULT_PRIOR,
    restarts: int = 20,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    weights: Weights = None,
    ignore: Names = (),
    states: StatesOption = None,
    bins: BinsOption = DEFAULT_BINS,
    continuous: Continuous = False,
    transform: bool = False,
    unknown: Unknown = "error",
    missing: Missing = (),
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
    progress: ProgressOption = False,
) -> Network:
    """A network in which a hidden variable with `k` states is the one parent of every column.

    It is called `name`, and its states are "1", "2" and so on, from the largest class down. `k` may
    be a range or a list, from which BIC picks. `metadata["fitting"]["classes"]` keeps each one's
    BIC, and `class_profiles` describes the classes. EM has `restarts` random starts after its
    first. Columns are read as by `learn`, and every row counts, gaps and all.

    `prior`, `tolerance` and `max_iterations` are as in `fit`.

    >>> import sepset as ss
    >>> signs = ss.sample(ss.example("car"), 500, seed=1).select("Radio", "Headlights", "Cranks")
    >>> latent_classes(signs, 2)["class"].states
    ('1', '2')
    """
    context = Context(threads, max_memory, max_work, progress, seed, scheduler)
    context.random_key()  # a wrong seed is refused before the table is read
    refuse_true(k=k, restarts=restarts, tolerance=tolerance, max_iterations=max_iterations)
    sizes, n_starts = _checked_sizes(k), 1 + whole("restarts", restarts, 0)
    limits = Limits.checked(tolerance, max_iterations)
    if not (isinstance(name, str) and name.strip()):
        raise InvalidArgument(f"name must be text, not {name!r}.")
    if isinstance(prior := checked_prior(prior), NetworkPrior):
        raise InvalidArgument("To start from a network's classes, pass that network to fit.")
    rules, transform = CellRules(unknown, missing), flag("transform", transform)
    reader = TableReader(rules, weights, states, bins, context, continuous, transform)
    with reader.connected(data) as reader, context.reporting("Fitting") as report:
        table = reader.every_column(data, ignore, {})
        warn_of_no_numbers(latent_classes, continuous, transform=transform)
        if table.n_rows * len(table.schema.nodes) < _FEW_CELLS:
            table = replace(table, context=replace(table.context, threads=1))
        if (taken := table.schema.labels.find(name)) is not None:
            column = table.schema.nodes[taken]
            raise InvalidArgument(
                f"The table has a column {column!r} already. Leave it out, by ignore={column!r}, "
                "or give the classes another name, such as name='group'."
            )
        done, nets, records = iter(range(1, 1 + len(sizes) * n_starts)), [], []
        for size in sizes:
            net, log_likelihood = _best_of_starts(
                _with_classes(table, name, size), prior, n_starts, limits, context,
                lambda: report(next(done), len(sizes) * n_starts),
            )  # fmt: skip
            nets.append(_largest_first(net, name))
            records.append(_record(size, net, log_likelihood, table))
        report(len(sizes) * n_starts, len(sizes) * n_starts)
        best = int(np.argmax([record["bic"] for record in records]))
        em = em_for(nets[best], _with_classes(table, name, sizes[best]), prior)
        net = best_fit(em, prior, True, context.for_steps(), 0, limits)
    fitting = net.metadata["fitting"]
    records[best] = _record(sizes[best], net, fitting["log_likelihood"], table)
    fitting |= {"starts": n_starts, "classes": records, "left_out": dict(table.schema.left_out)}
    if not net.continuous and net.n_parameters >= prod(table.sizes.tolist()):
        warn(
            f"{counted(len(table.names), 'column')} cannot settle {sizes[best]} classes: other "
            "classes would fit just as well. Use more columns, or a smaller k."
        )
    return Network(_largest_first(net, name).values(), {"fitting": fitting})


def _checked_sizes(k: object) -> list[int]:
    several = isinstance(k, Iterable) and not isinstance(k, str | bytes)
    given = k if isinstance(k, Iterable) and several else [k]
    if not (sizes := sorted({whole("k", each, 1, _MOST_CLASSES) for each in given})):
        raise InvalidArgument(f"k holds no number of classes: {k!r}. Try range(1, 7).")
    return sizes


def _with_classes(data: Dataset, name: str, k: int) -> Dataset:
    """Return the table with a column of gaps for the classes, first in the column order."""
    hidden = Variable(name, tuple(str(number) for number in range(1, k + 1)))
    variables = sorted([*data.variables, hidden], key=lambda variable: variable.name)
    schema = replace(
        data.schema, variables=variables, column_order=[name, *data.schema.column_order]
    )
    step = partial(_with_column, schema, variables.index(hidden), NONE if k > 1 else 0)
    return replace(data, schema=schema).map(step)


def _with_column(schema: Schema, place: int, code: int, chunk: Chunk) -> Chunk:
    return replace(chunk, schema=schema, codes=np.insert(chunk.codes, place, code, axis=0))


def _best_of_starts(
    data: Dataset,
    prior: Prior,
    n_starts: int,
    limits: Limits,
    context: Context,
    tick: Callable[[], object],
) -> tuple[Network, float]:
    """Return the best network and its log-likelihood. The starts do not depend on other `k`."""
    (name, *columns), (tolerance, most) = data.schema.column_order, limits
    template = blank_network(data.schema, {name: (), **dict.fromkeys(columns, (name,))})
    em, runs, rough = em_for(template, data, prior), [], _ROUGH * tolerance
    starts = em.starts(data.hidden, False, context.generator())
    for start in islice(starts, n_starts if name in data.hidden else 1):
        runs.append(em.run(start, rough, min(most, _BRIEF_ITERATIONS)))
        tick()
    while len(runs) > 1:
        runs = sorted(runs, key=lambda run: -run.objectives[-1])[: -(-len(runs) // _THINNING)]
        runs = [em.run(run.estimate, rough, min(most, 2 * _BRIEF_ITERATIONS)) for run in runs]
    best = em.run(runs[0].estimate, rough, most)
    return em.estimator.network(best.estimate), best.log_likelihoods[-1]


def _largest_first(net: Network, name: str) -> Network:
    """Classes of one size go by their profiles, so that no start decides the order."""
    node, numbers = net[name], net._gaussians
    profiles = [
        numbers[v]._local.parameters[:, :1] if v in numbers else -net[v].table.round(3)
        for v in sorted(net.dag.children(name))
    ]
    keys = np.column_stack([-node.table.round(4), *profiles])
    order = [node.states[state] for state in np.lexsort(keys.T[::-1])]
    if tuple(order) == node.states:
        return net
    return net.with_states(name, order).rename_states(
        name, dict(zip(order, node.states, strict=True))
    )


def _record(k: int, net: Network, log_likelihood: float, data: Dataset) -> dict[str, Any]:
    bic = log_likelihood - max(0.0, log(data.total_weight)) / 2 * net.n_parameters
    return {"k": k, "bic": bic, "log_likelihood": log_likelihood, "n_parameters": net.n_parameters}
