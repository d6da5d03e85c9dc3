"""Testing a graph against a table: each arc that it lacks is a claim of independence."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from math import prod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sepset.checks import flag, one_of, warn_of_no_effect
from sepset.compiling import Floats
from sepset.context import Context, Scheduler
from sepset.errors import TooLarge, counted, warn
from sepset.graph.causal.marked import CausalGraph
from sepset.graph.d_separation import d_separated
from sepset.graph.dag import DAG, Graph, dag_of
from sepset.learning.continuous.f_tests import f_tests
from sepset.learning.continuous.softmax_fit import fitted_softmax
from sepset.learning.continuous.statistics import straightened
from sepset.learning.counting.in_parts import counter_for
from sepset.learning.counting.independence import upper_tails
from sepset.learning.parameters.templates import blank_network, known_variables
from sepset.learning.scoring import TESTS, n_fitted
from sepset.tables.binning import DEFAULT_BINS
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.dataset import Dataset
from sepset.tables.options import warn_of_no_numbers
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader, Weights
from sepset.tables.sources import TableLike
from sepset.tabular import frame_of

if TYPE_CHECKING:
    import polars as pl

_COLUMNS = {
    "a": str, "b": str, "given": str, "statistic": float, "degrees_of_freedom": int,
    "p_value": float, "p_adjusted": float, "rows": int,
}  # fmt: skip

Outcome = tuple[float, int, float]  # the statistic, its degrees of freedom and its p-value


class Claim(NamedTuple):
    """An independence among a table's nodes, by their numbers. `b` is the later in the graph."""

    given: tuple[int, ...]
    a: int
    b: int


def check_graph(
    dag: Graph,
    data: TableLike,
    *,
    test: str = "g2",
    weights: Weights = None,
    states: StatesOption = None,
    bins: BinsOption = DEFAULT_BINS,
    continuous: Continuous = False,
    transform: bool = False,
    unknown: Unknown = "error",
    missing: Missing = (),
    threads: int | None = None,
    max_memory: int | None = None,
    scheduler: Scheduler = None,
) -> "pl.DataFrame":
    """A Polars frame of the independences that a graph implies, each tested, worst first.

    There is a row for each pair that no arc joins: `a` is independent of the later `b`, `given` the
    parents of `b`. The tests are those of `independence_test`, each on the `rows` that show its
    variables. `p_adjusted` has Holm's correction: if the graph is right, the chance that any is
    below 0.05 is at most 5%. Columns are read as by `fit`.

    `test` is "g2" or "chi2".

    >>> import sepset as ss
    >>> flu = ss.example("flu")
    >>> wrong = flu.without_arc("Sinus", "Nose").dag
    >>> check_graph(wrong, ss.sample(flu, 1000, seed=1)).select("a", "b", "given").row(0)
    ('Nose', 'Sinus', 'Allergy, Flu')
    """
    graph, pearson = dag_of(dag), one_of("test", test, TESTS) == "chi2"
    context = Context(threads, max_memory, scheduler=scheduler)
    rules, transform = CellRules(unknown, missing), flag("transform", transform)
    reader = TableReader(rules, weights, states, bins, context, continuous, transform)
    warn_of_no_numbers(check_graph, continuous, transform=transform)
    if not len(graph):
        return frame_of(_COLUMNS, ())
    with reader.connected(data) as reader:
        unmeasured = graph.hidden if isinstance(graph, CausalGraph) else ()
        measured = [name for name in graph if name not in unmeasured]
        table = reader.of(data, measured, known_variables(dag, None), quietly=False)
        if not table.names:
            warn_of_no_effect(check_graph, "where every column is continuous", test=test)
        names, number = table.schema.nodes, table.schema.labels.position
        claims = [
            Claim(tuple(sorted(map(number.__getitem__, given))), number[a], number[b])
            for a, b, given in _implied(graph, {*table.hidden, *unmeasured})
        ]
        rows = dict(zip(claims, table.total(partial(_n_showing, claims)).tolist(), strict=True))
        found = _outcomes(table, [claim for claim in claims if rows[claim]], pearson)
    if untested := [claim for claim in claims if claim not in found]:
        warn(f"{counted(len(untested), 'independence')} could not be tested, for too many gaps.")
    ranked = sorted(found, key=lambda claim: (found[claim][2], -found[claim][0]))
    adjusted = _holm(np.array([found[claim][2] for claim in ranked])).tolist()
    figures = {claim: (*found[claim], p) for claim, p in zip(ranked, adjusted, strict=True)}
    lines = (
        (names[c.a], names[c.b], {names[v] for v in c.given}, *figures.get(c, [None] * 4), rows[c])
        for c in (*ranked, *untested)
    )
    return frame_of(_COLUMNS, lines)


def _implied(dag: DAG, hidden: set[str]) -> Iterator[tuple[str, str, Collection[str]]]:
    order = [name for name in dag.topological_order if name not in hidden]
    for place, b in enumerate(order):
        parents = dag.parents(b)
        for a in (name for name in order[:place] if name not in parents):
            if hidden.isdisjoint(parents):
                yield a, b, parents
            elif (given := _observed_separator(dag, a, b, hidden)) is not None:
                yield a, b, given


def _observed_separator(dag: DAG, a: str, b: str, hidden: set[str]) -> set[str] | None:
    """If any observed variables separate two, their observed ancestors do. Spare ones then go."""
    if not d_separated(dag, a, b, given := dag.ancestors([a, b]) - hidden):
        return None
    for name in sorted(given):
        if d_separated(dag, a, b, given - {name}):
            given.remove(name)
    return given


def _n_showing(claims: Sequence[Claim], chunk: Chunk) -> np.ndarray:
    if not chunk.has_gaps:
        return np.full(len(claims), chunk.n_rows)
    gaps = np.packbits(chunk.gaps, axis=1)
    lacking = (np.bitwise_or.reduce(gaps[[*given, a, b]]) for given, a, b in claims)
    return np.array([chunk.n_rows - np.count_nonzero(np.unpackbits(own)) for own in lacking], int)


def _outcomes(data: Dataset, claims: Sequence[Claim], pearson: bool) -> dict[Claim, Outcome]:
    """Where it can, a test extends the local distribution that the graph gives `b`."""
    n_discrete, found = len(data.names), dict[Claim, Outcome]()
    data = data.map(straightened) if data.schema.continuous else data
    counted_claims, regressed = list[Claim](), list[Claim]()
    for claim in claims:
        if claim.b < n_discrete <= max(claim.given, default=-1):
            found[claim] = _softmax_test(data, claim)
        else:
            (counted_claims if max(claim.a, claim.b) < n_discrete else regressed).append(claim)
    if regressed:
        tests = [(z, b, a) if b < n_discrete else (z, a, b) for z, a, b in regressed]
        statistics, freedom, p_values, _ = (each.tolist() for each in f_tests(data, tests))
        outcomes = zip(statistics, map(round, freedom), p_values, strict=True)
        found |= zip(regressed, outcomes, strict=True)
    if counted_claims:
        found |= _count_tests(data, counted_claims, pearson)
    return {claim: found[claim] for claim in claims}


def _count_tests(data: Dataset, claims: Sequence[Claim], pearson: bool) -> dict[Claim, Outcome]:
    """One count of a family serves all its claims."""
    sizes, others = data.sizes.tolist(), defaultdict[tuple[int, ...], list[int]](list)
    for given, a, b in claims:
        if prod(sizes[v] for v in (*given, a, b)) >= 2**63:
            raise TooLarge(
                f"{data.names[b]!r} has too many combinations of parents for a test. Group its "
                "parents under intermediate nodes."
            )
        others[(*given, b)].append(a)
    discrete = data.map(Chunk.without_numbers) if data.schema.continuous else data
    sums = counter_for(discrete, len(others)).null_moments([*others], [*others.values()], pearson)
    tested = (Claim(family[:-1], a, family[-1]) for family, own in others.items() for a in own)
    return {
        c: (max(x, 0.0), prod(sizes[v] for v in c.given) * (sizes[c.a] - 1) * (sizes[c.b] - 1), p)
        for c, x, p in zip(tested, sums[:, 0].tolist(), upper_tails(sums).tolist(), strict=True)
    }


def _softmax_test(data: Dataset, claim: Claim) -> Outcome:
    """The likelihood ratio of a softmax with `a` among its terms, and one without."""
    from scipy.special import chdtrc

    family = [*claim.given, claim.a, claim.b]
    data = data.map(partial(Chunk.showing, columns=family))
    *parents, child = (data.schema.nodes[v] for v in family)
    nodes = [
        blank_network(data.schema, {**dict.fromkeys(own, ()), child: own})[child]
        for own in (parents[:-1], parents)
    ]
    small, large = (fitted_softmax(node, data, False, False).log_likelihood for node in nodes)
    statistic, freedom = max(2 * (large - small), 0.0), n_fitted(nodes[1]) - n_fitted(nodes[0])
    return statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else 1.0


def _holm(rising: Floats) -> Floats:
    """Return Holm's (1979) adjustment of sorted p-values."""
    return np.maximum.accumulate(rising * np.arange(len(rising), 0, -1)).clip(max=1)
